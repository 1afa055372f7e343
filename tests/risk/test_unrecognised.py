"""Columns whose names say nothing could be known to an attacker, or be secrets."""

import pytest

import synthgate
from synthgate.engine.tables.writing import to_frame
from tests.risk.studies import checks, patients


def sample(seed):
    """The diagnosis follows from the region, so whoever is matched gives it away."""
    frame = to_frame(patients(1_200, seed))
    return frame.assign(diagnosis=frame["region"], hiv=frame.index % 50 == 0)


FRAMES = [sample(seed) for seed in (1, 3, 2)]
CODED = {"region": "v1", "ward": "kraj_bydliste", "diagnosis": "q3_score", "cost": "v4"}


def judged(names=CODED, **job):
    real, release, holdout = (frame.rename(columns=names) for frame in FRAMES)
    return synthgate.assess(real, release, holdout=holdout, **job)


@pytest.mark.parametrize("population_size", [None, 2_400])
def test_coded_names_do_not_lower_attribution(population_size):
    named = judged({}, quasi_identifiers=["age", "sex", "region"], sensitive=["diagnosis", "hiv"])
    result = judged(population_size=population_size)
    assert named.verdict != "pass"
    assert (result.verdict, checks(result)) == ("inconclusive", {"attribution"})
    assert "`quasi_identifiers`" in result.reasons[0].remedy
    assert "v4" in result.reasons[0].message


def test_a_release_that_is_safe_under_any_roles_passes():
    result = judged(population_size=10**6)
    assert result.verdict == "pass"
    assert "v4" in result.risk.attribution.unrecognised


def test_the_caller_s_roles_stand():
    result = judged(quasi_identifiers=["age", "sex"], sensitive=["hiv"])
    assert (result.verdict, result.risk.attribution.unrecognised) == ("pass", ())


def test_one_coded_column_could_be_the_secret():
    result = judged({"diagnosis": "v1"}, quasi_identifiers=["age", "sex", "region"])
    assert "v1" in result.risk.attribution.unrecognised
    assert result.risk.attribution.value > 0.09


def test_a_column_is_not_learnt_by_matching_on_it():
    real, release, holdout = (f[["age", "hiv", "ward"]].rename(columns=CODED) for f in FRAMES)
    result = synthgate.assess(real, release, holdout=holdout, population_size=2_400)
    assert result.risk.attribution.value < 0.02
