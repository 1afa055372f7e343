import numpy as np
import pytest

from benchmarks.methods import TABLES, forest_accuracy, halves
from synthgate.engine.learn.discriminator import auc
from synthgate.engine.policy import PRESETS
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.study import Study
from synthgate.engine.synthesis.neural.exact import exact_codec
from synthgate.engine.synthesis.neural.findings import logan_attacks, mode_collapse, predictability
from synthgate.engine.utility.measures import assess_utility
from synthgate.errors import SynthgateError
from tests.building import related_rows, shuffled, table
from tests.needs import need_extra
from tests.private.fitting import fit, joint_distance, numbers, sample, table_of

need_extra("neural", "jax", "optax", "dp_accounting", "opendp")

RELATED = ["group", "flagged", "outcome"]


def test_the_codec_keeps_point_masses_gaps_and_ranks():
    rng = np.random.default_rng(0)
    values = np.concatenate([[0] * 500, [np.nan] * 100, rng.lognormal(5, 1, 1400).round(2)])
    real = table_of(numbers("x", values, decimals=2))
    codec = exact_codec(real, 16)
    again = codec.decode(codec.encode(real, rng), rng)["x"].values
    assert np.array_equal(again[:600], values[:600], equal_nan=True)
    assert np.array_equal(again[600:], again[600:].round(2))
    assert np.corrcoef(np.log(again[600:]), np.log(values[600:]))[0, 1] > 0.9
    assert np.isin(again[600:], values).mean() < 0.1


def test_the_vae_learns_relations_repeats_with_its_seed_and_can_diverge():
    real = related_rows(2000, 0)
    first, second = (sample(fit("vae", real, steps=300)) for _ in range(2))
    assert all(np.array_equal(column.values, second[column.name].values) for column in first)
    assert joint_distance(real, first, RELATED) < joint_distance(real, shuffled(real), RELATED) / 3
    with pytest.raises(SynthgateError, match="diverged"):
        fit("vae", real, learning_rate=100)


@pytest.mark.slow
@pytest.mark.usefixtures("seeded_noise")
@pytest.mark.parametrize("method", ["dpgan", "dp_auto_gan"])
def test_private_networks_beat_independent_columns_on_adult(method, shared):
    path, roles, _ = TABLES["adult"]
    training, holdout = halves(path)
    release = sample(fit(method, training, 1))
    learnt, independent = (
        assess_utility(Study(training, each)).three_way.value
        for each in (release, shuffled(training))
    )
    assert learnt < independent
    if method == "dp_auto_gan":
        assert forest_accuracy(release.take(slice(8000)), holdout, roles.target) > 0.792


@pytest.mark.slow
def test_logan_finds_an_overfitted_gan():
    def people(seed):
        codes = np.random.default_rng(seed).integers(0, 6, (12, 150))
        return table(**{f"c{number}": row for number, row in enumerate(codes)})

    members, others = people(1), people(2)
    model = fit("medgan", members, steps=500)
    study = Study(members, sample(model, 600), others, own_split=True)
    risk = assess_risk(study, PRESETS["default"], extra_attacks=logan_attacks(model, study))
    found = {attack.name: attack for attack in risk.membership.attacks}
    assert found["logan_white_box"].advantage.low > 0.5
    assert found["logan_black_box"].advantage.low > 0.1

    strangers = model.scores(others.stacked(people(3)), np.random.default_rng(0))
    assert auc(*np.split(strangers, 2)) == pytest.approx(0.5, abs=0.12)


def test_mode_collapse_counts_what_is_missing():
    model = fit("vae", related_rows(2000, 0), steps=1)
    real, holdout, other = (related_rows(4000, seed) for seed in range(3))
    whole = mode_collapse(model, Study(real, other, holdout))
    assert (whole.categories.lost, whole.regions.lost, whole.columns) == (0, 0, ())

    found = mode_collapse(model, Study(real, other.take(other["group"].values != 3), holdout))
    assert (found.categories.modes, found.categories.lost, found.columns) == (8, 1, ("group",))
    assert found.categories.real_share == np.mean(real["group"].values == 3)
    assert found.regions.real_share == pytest.approx(0.25, abs=0.03)
    assert found.holdout_categories.lost == found.holdout_regions.lost == 0


def test_other_models_have_no_findings():
    study = Study(related_rows(10, 0), related_rows(10, 1))
    assert logan_attacks(object(), study) == predictability(object()) == ()
    assert mode_collapse(object(), study) is None
