import pytest

import synthgate
from benchmarks.tables import ROLES, nist_path, table_path

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared")]


@pytest.mark.parametrize("name", ROLES)
def test_every_table_runs_with_no_settings(name):
    result = synthgate.synthesize(table_path(name)).result
    figures = [*dict(result.risk).values(), *dict(result.utility).values()]
    assert "failed" not in {getattr(figure, "status", None) for figure in figures}
    # A table of about a hundred people is blurred until little is left.
    assert result.utility.score > (0.3 if result.sizes.holdout_rows >= 1000 else 0)


def test_the_score_ranks_nists_releases_as_published_figures_do():
    from synthgate.engine.study import Study
    from synthgate.engine.tables.reading import read_tables
    from synthgate.engine.utility.measures import quick_score

    ranked = ["cart_cf21", "aindo_synth", "anonos_sdk", "mostlyai_sd_platform"]
    names = ["national2019", *ranked, "sdv_ctgan_epochs1000"]
    real, *releases = read_tables(*(synthgate.Source(nist_path(n), f"{n}.csv.gz") for n in names))
    real = real.select(releases[0].names)
    scores = [quick_score(Study(real, release)) for release in releases]
    assert min(scores[:2]) > scores[2] > scores[3] > scores[4]
