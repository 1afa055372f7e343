"""The main job on public tables, through HTTP."""

import pytest

from benchmarks.tables import ROLES, table_path

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared")]

FORMAT = ("name", "type", "date_format", "decimal_mark")


@pytest.mark.parametrize("name", ["adult", "diabetes130", "nhanes", "sd2011"])
def test_a_job_succeeds_with_no_settings_and_passes_with_its_roles(embedded, name):
    api, path = embedded.api, table_path(name)
    real = api.upload(path.read_bytes(), path.name)
    assert api.run(real)["result"]["assumptions"]

    roles = ROLES[name].model_dump(exclude_defaults=True)
    job = api.run(real, population_size=20 * real["rows"], **roles)
    assert job["verdict"] == "pass", job["result"]["reasons"]

    release = api.upload(api.download(job, override=""), "release.csv")
    assert release["rows"] == real["rows"]
    for ours, theirs in zip(release["columns"], real["columns"], strict=True):
        assert [ours[field] for field in FORMAT] == [theirs[field] for field in FORMAT]
        assert (ours["decimals"] or 0) <= (theirs["decimals"] or 0)
