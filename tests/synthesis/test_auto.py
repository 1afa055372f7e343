"""How `auto` chooses, and what it says when nothing passes."""

import numpy as np
import pandas as pd
import pytest

import synthgate
from benchmarks import synthesis as benchmark
from synthgate.engine.estimate import Estimate
from synthgate.engine.policy import Policy
from synthgate.engine.roles import Roles
from synthgate.engine.synthesis.auto import climb
from synthgate.engine.synthesis.checks import check_settings
from synthgate.engine.synthesis.fitting import fit_model
from synthgate.engine.synthesis.record import Candidate
from synthgate.engine.synthesis.release import make_release
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.synthesis.trials import Trial
from synthgate.engine.tables.writing import write_table
from synthgate.engine.threads import generator
from synthgate.errors import InputError
from tests.needs import need_extra
from tests.synthesis.patients import ROLES, patients, typed


def auto(frame, roles=ROLES, policy=None, **keywords):
    return make_release(typed(frame), SynthesisSettings(), roles, policy or Policy(), **keywords)


@pytest.mark.parametrize(
    ("leaking", "attributing", "chosen", "tried"),
    [
        ((), (), 1, [1]),
        ((1, 2), (), 4, [1, 2, 4]),
        ((), (1, 2), 4, [1, 2, 4, 8]),
        ((1,), (1, 2, 4, 8), 2, [1, 2, 8]),
        ((1, 2, 4, 8), (), 4, [1, 2, 4, 8]),
    ],
)
def test_the_climb_blurs_no_more_than_helps(leaking, attributing, chosen, tried):
    def attempt(smoothing):
        risk = Estimate(value=0.8 / smoothing, high=0.8 / smoothing + 0.11)
        candidate = Candidate.model_construct(membership=risk)
        return Trial(candidate, smoothing in leaking, smoothing in attributing)

    smoothing, trials = climb((1, 2, 4, 8), attempt)
    assert (smoothing, sorted(trials)) == (chosen, tried)


def test_the_climb_skips_settings_that_cannot_be_enough():
    def attempt(smoothing):
        return Trial(Candidate.model_construct(), smoothing < 6, False, (6 / smoothing) ** 0.3)

    smoothing, trials = climb((1, 2, 3, 4, 6, 8), attempt)
    assert (smoothing, sorted(trials)) == (6, [1, 3, 6])


def test_the_climb_never_leaps_into_noisy_counts():
    def attempt(smoothing):
        return Trial(Candidate.model_construct(), smoothing < 20, False, 9)

    assert sorted(climb((1, 9, 16, 20, 64), attempt)[1]) == [1, 16, 20]


def test_the_choice_is_recorded_and_can_be_fitted_again():
    real = patients(6000)
    made = auto(real, population_size=10**6, seed=3)
    (chosen,) = (candidate for candidate in made.record.candidates if candidate.chosen)
    assert chosen.passed
    assert chosen.risk < 0.09
    assert chosen.utility > 0.8
    assert (made.record.method, made.record.options) == ("trees", chosen.options)
    assert not made.record.advice

    again = fit_model(typed(real), made.settings, ROLES, generator(3, "fit"))
    drawn = again.sample(None, generator(3, "sample"))
    assert write_table(drawn, "csv") == write_table(made.table.select(drawn.names), "csv")


def test_a_stricter_policy_gets_more_smoothing():
    made = auto(patients(3000), policy=Policy(membership_threshold=0.015), population_size=10**6)
    assert made.record.options["smoothing"] > 2


def test_when_nothing_passes_it_says_what_to_coarsen():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"age": rng.integers(18, 90, 3000), "district": rng.integers(0, 60, 3000)})
    made = synthgate.synthesize(real, quasi_identifiers=["age", "district"], population_size=3000)
    record = made.result.synthesis
    assert not any(candidate.passed for candidate in record.candidates)
    assert record.options == {"smoothing": 1}
    assert "bands" in record.advice[0]


def test_a_table_far_wider_than_long_is_blurred_from_the_start():
    genes = pd.DataFrame(np.random.default_rng(0).lognormal(size=(60, 350)).round(1))
    made = auto(genes.add_prefix("gene"), Roles())
    assert (made.table.rows, len(made.table.columns)) == (60, 350)
    assert [candidate.options for candidate in made.record.candidates] == [{"smoothing": 80}]
    assert made.record.advice


def test_an_epsilon_selects_a_private_method_and_bars_rules_that_read_the_data():
    need_extra("dp", "opendp")
    types = {"a": "category", "b": "category"}
    assert check_settings(SynthesisSettings(epsilon=1), types, Roles())[0].private
    rules = [{"rule": "combination", "columns": ["a", "b"]}]
    with pytest.raises(InputError, match="differential privacy"):
        check_settings(SynthesisSettings(epsilon=1, rules=rules), types, Roles())


@pytest.mark.slow
@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize(("name", "auc", "closest"), [("adult", 0.52, 0.04), ("nist", 0.525, 0.05)])
def test_public_tables_are_faithful_at_a_low_risk(name, auc, closest):
    training, holdout, roles = benchmark.halves(name, np.random.default_rng(0))
    release, _ = benchmark.synthesise("auto", training, roles, 0, holdout)
    figures = benchmark.figures(name, training, holdout, release, roles)
    assert float(figures[0]) <= auc
    assert float(figures[4]) <= closest
    # NIST's holdout is of another year, which inflates every attack but must not fail a release.
    assert figures[5] in (["pass", "inconclusive"] if name == "nist" else ["pass"])
