import itertools
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.attribution import counted, drawn, mean, population
from synthgate.engine.policy import PRESETS, Context, Policy, Recipient
from synthgate.engine.risk.attribution.matching import Matcher
from synthgate.engine.risk.attribution.measure import attribution
from synthgate.engine.risk.attribution.reidentification import reidentification
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.tables.reading import read_tables
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.transforms import Transform, fit_transforms
from tests.building import table

POLICY = Policy()
CERTAIN = Policy(context=Context(verification_rate=1, error_rate=0))
ROLES = Roles(quasi_identifiers=["age", "height", "town"], sensitive=["illness"])


def read(*frames):
    return read_tables(*(Source(frame) for frame in frames))


def townspeople(rows, seed):
    rng = np.random.default_rng(seed)
    return table(
        age=rng.uniform(20, 80, rows).round(),
        height=rng.normal(170, 10, rows).round(1),
        town=rng.integers(0, 12, rows),
        illness=rng.integers(0, 30, rows),
    )


@pytest.fixture(scope="module")
def copy():
    real = townspeople(2000, 0)
    return Study(real, real, townspeople(1000, 1), ROLES, population_size=10_000)


def test_the_worked_example():
    years = [1985, 1988, 1982, 1983, 1989, 1981, 1982, 1987, 1981, 1986, 1980]
    real, other, everybody = read(
        pd.DataFrame({"sex": list("FFM"), "born": [1983, 1989, 1981], "drug": list("abc")}),
        pd.DataFrame({"sex": list("FMF"), "born": [1983, 1986, 1987], "drug": list("def")}),
        pd.DataFrame({"sex": list("MMMFFMMFMFM"), "born": years}),
    )
    roles = Roles(quasi_identifiers=["sex", "born"], sensitive=["drug"])
    study = Study(real, real, roles=roles, population=everybody)
    assert reidentification(study, POLICY).value == pytest.approx(0.833, abs=5e-4)
    assert attribution(study, CERTAIN).value == pytest.approx(0.833, abs=5e-4)
    assert attribution(study, CERTAIN).population_to_sample == pytest.approx(3 / 11)
    assert attribution(study, POLICY).value == pytest.approx(0.505, abs=1e-3)
    assert attribution(study, POLICY).published.value == pytest.approx(0.505, abs=1e-3)
    assert attribution(replace(study, release=other), POLICY).value == 0


def learns(real, name, truth, guess):
    """The definition, one pair of cells at a time."""
    values = real[name].to_numpy()
    if np.isnan(truth):
        return np.isnan(guess) and np.isnan(values).mean() < 0.5
    known = values[~np.isnan(values)]
    reach = 0.25 * 1.48 * np.median(np.abs(known - np.median(known))) * (name == "income")
    return abs(guess - truth) <= reach and np.mean(np.abs(values - truth) <= reach) < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_every_node_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)

    def people(rows):
        gaps = rng.choice([0, np.nan], (2, rows), p=[0.85, 0.15])
        columns = {"a": rng.integers(0, 3, rows), "b": rng.integers(0, 2, rows) + gaps[0]}
        secrets = {"drug": rng.poisson(0.6, rows), "income": rng.normal(0, 9, rows) + gaps[1]}
        return pd.DataFrame(columns | secrets).round(3)

    everybody, release = people(60), people(10)
    real = everybody[:12]
    roles = Roles(quasi_identifiers=["a", "b"], sensitive=["drug", "income"])
    study = Study(table(**real), table(**release), roles=roles, population=table(**everybody))
    matcher = Matcher.of(study, CERTAIN)
    for kept in itertools.product([True, False], repeat=2):
        names, risks = list(itertools.compress("ab", kept)), []
        for _, row in real.iterrows():
            alike = [
                frame[(frame[names].fillna(-1) == row[names].fillna(-1)).all(axis=1)]
                for frame in (real, everybody, release)
            ]
            taught = [
                any(learns(real, name, row[name], match[name]) for name in roles.sensitive)
                for _, match in alike[2].iterrows()
            ]
            chance = np.mean(taught) if taught else 0
            risks.append((chance / len(alike[0]) / 60, chance / len(alike[1]) / 12))
        node = tuple(
            0 if keep else last for keep, last in zip(kept, matcher.lattice.dropped, strict=True)
        )
        found = matcher.exposure(node)
        directions = found.population_to_sample, found.sample_to_population
        assert directions == pytest.approx(np.sum(risks, axis=0))


def test_large_classes_are_sampled_without_bias():
    rng = np.random.default_rng(0)
    real = table(sex=np.arange(4000) % 2, drug=rng.integers(0, 4, 4000))
    ordered = real.take(np.argsort(real["drug"].values))
    roles = Roles(quasi_identifiers=["sex"], sensitive=["drug"])
    risk = attribution(Study(real, ordered, roles=roles), CERTAIN)
    assert risk.value == pytest.approx(0.25 / 2000, rel=0.1)


@pytest.mark.parametrize(("columns", "expected"), [(20, 1), (21, 0)])
def test_a_twentieth_of_the_sensitive_columns_must_be_learnt(columns, expected):
    secrets = {f"s{i}": np.arange(5) for i in range(columns)}
    wrong = {name: values + 9 * (name != "s0") for name, values in secrets.items()}
    roles = Roles(quasi_identifiers=["code"], sensitive=list(secrets))
    study = Study(*(table(code=np.arange(5), **s) for s in (secrets, wrong)), roles=roles)
    risk = attribution(study, CERTAIN)
    assert (risk.value, risk.published.value) == (expected, expected)


def test_the_published_test_for_numbers_misses_a_copy_and_flags_a_shuffle():
    rng, code = np.random.default_rng(0), np.arange(200)
    roles = Roles(quasi_identifiers=["code"], sensitive=["gain"])
    sparse = table(code=code, gain=np.where(code < 80, code + 1.0, 0))
    risk = attribution(Study(sparse, sparse, roles=roles), CERTAIN)
    assert risk.published.value == 0
    assert risk.value > 0.35
    gains = rng.normal(size=200).round(3)
    real, shuffled = (table(code=code, gain=g) for g in (gains, rng.permutation(gains)))
    risk = attribution(Study(real, shuffled, roles=roles), CERTAIN)
    assert risk.value < 0.25 < 0.88 < risk.published.value


def test_the_published_policy_takes_the_excess_of_the_published_figure(copy):
    study = replace(copy, roles=Roles(quasi_identifiers=["age", "town"], sensitive=["height"]))
    own, published = (attribution(study, PRESETS[name]) for name in ("default", "published"))
    assert published.value == own.value
    assert published.published.value >= own.published.value > own.value
    assert own.excess.value == pytest.approx(own.value - own.baseline.value)
    assert published.excess.value != own.excess.value


def test_noise_in_every_quasi_identifier_does_not_hide_a_copy():
    rng = np.random.default_rng(0)
    known = {f"q{i}": rng.uniform(0, 100, 3000).round(3) for i in range(12)}
    noisy = {name: (values + rng.normal(0, 0.3, 3000)).round(3) for name, values in known.items()}
    secret = rng.integers(0, 50, 3000)
    roles = Roles(quasi_identifiers=list(known), sensitive=["secret"])
    study = Study(table(**known, secret=secret), table(**noisy, secret=secret), roles=roles)
    matcher = Matcher.of(study, CERTAIN)
    assert matcher.risk(matcher.lattice.exact) == 0
    assert attribution(study, CERTAIN).value > 0.75


@pytest.mark.parametrize("population_size", [None, 200_000])
def test_the_search_of_a_large_table_on_sampled_classes(monkeypatch, population_size):
    real = townspeople(20_000, 0)
    release = townspeople(15_000, 1).stacked(real.take(slice(5000)))
    study = Study(real, release, townspeople(5000, 2), ROLES, population_size=population_size)
    whole = attribution(study, POLICY)
    monkeypatch.setattr("synthgate.engine.risk.attribution.matching.SEARCHED_ROWS", 9000)
    matcher = Matcher.of(study, POLICY)
    node = matcher.worst()
    assert 0 < abs(matcher.risk(node) / matcher.exposure(node).value - 1) < 0.15
    assert attribution(study, POLICY).value == pytest.approx(whole.value, rel=0.03)


def test_dates_and_codes_are_coarsened():
    rng, rows = np.random.default_rng(0), 1500
    months = pd.to_datetime("1950-01-01") + pd.to_timedelta(rng.integers(0, 20_000, rows), "D")
    areas, illness = rng.integers(10, 40, rows), rng.integers(0, 40, rows)

    def frame():
        born = months.to_period("M").to_timestamp() + pd.to_timedelta(
            rng.integers(0, 28, rows), "D"
        )
        postcode = [f"K{area}{rng.integers(10, 99)}" for area in areas]
        return pd.DataFrame({"born": born, "postcode": postcode, "illness": illness.astype(str)})

    roles = Roles(quasi_identifiers=["born", "postcode"], sensitive=["illness"])
    risk = attribution(Study(*read(frame(), frame()), roles=roles), CERTAIN)
    assert risk.known == ("born to the month", "postcode cut to length 3")
    assert risk.value > 0.9


def test_noise_below_the_real_precision_hides_nothing():
    ages, ill = np.arange(40.0), np.arange(40.0) % 4 // 3
    real, release = table(age=ages, ill=ill), table(age=ages - 1e-4, ill=ill + 1e-4)
    roles = Roles(quasi_identifiers=["age"], sensitive=["ill"])
    assert attribution(Study(real, release, roles=roles), CERTAIN).value == 0.25


def test_a_transformed_release_is_matched_as_an_attacker_would(copy):
    coarsen = fit_transforms([Transform(column="height", action="band", width=0.7)], copy.training)
    study = replace(copy, release=coarsen(copy.training), coarsen=coarsen)
    risk = attribution(study, POLICY)
    assert 0.3 < risk.value < attribution(copy, POLICY).value
    assert risk.known == ("age", "height", "town")


def test_constant_and_empty_columns_change_nothing(copy):
    def padded(rows):
        extra = table(site=np.zeros(rows.rows, int), blank=np.full(rows.rows, np.nan))
        return rows.holding([*rows, *extra])

    roles = Roles(
        quasi_identifiers=["site", "blank", *ROLES.quasi_identifiers],
        sensitive=["site", "blank", "illness"],
    )
    tables = map(padded, (copy.training, copy.release, copy.holdout))
    study = Study(*tables, roles, population_size=10_000)
    assert attribution(study, POLICY) == attribution(copy, POLICY)
    assert reidentification(study, POLICY) == reidentification(copy, POLICY)


def test_repeated_visits_change_nothing(copy):
    def visits(rows):
        once = rows.holding([*rows, *table(patient=np.arange(rows.rows, dtype=float))])
        return once.stacked(once.take(slice(300)), once.take(slice(300)))

    roles = ROLES.model_copy(update={"person_id": "patient"})
    study = replace(copy, training=visits(copy.training), holdout=visits(copy.holdout), roles=roles)
    assumed = {"population_size": None}
    once, often = (attribution(replace(s, **assumed), POLICY) for s in (copy, study))
    assert (often.value, often.high) == pytest.approx((once.value, once.high))


def test_without_a_released_secret_every_match_counts(copy):
    risk = attribution(replace(copy, release=copy.release.select(["age", "height"])), CERTAIN)
    roles = Roles(quasi_identifiers=["age", "height"])
    assert risk.value == pytest.approx(reidentification(replace(copy, roles=roles), POLICY).value)
    assert "every match counts" in risk.note


def test_without_a_quasi_identifier_it_does_not_apply(copy):
    study = replace(copy, roles=Roles())
    assert attribution(study, POLICY).status == "not_applicable"
    assert reidentification(study, POLICY).status == "not_applicable"


def test_an_independent_sample_scores_its_baseline(copy):
    risk = attribution(replace(copy, release=townspeople(2000, 2), population_size=None), POLICY)
    assert risk.excess.low == 0
    assert risk.value == pytest.approx(risk.baseline.value, abs=0.005)
    assert risk.causes.advice is None
    assert attribution(replace(copy, holdout=None), POLICY).baseline.status == "not_applicable"


def test_causes_point_at_the_leaked_people(copy):
    leaked = copy.training["town"].values == 3
    release = townspeople(2000, 2).stacked(copy.training.take(leaked))
    study = replace(copy, release=release, training_rows=2 * np.arange(2000))
    causes = attribution(study, POLICY).causes
    assert (causes.subgroups[0].column, causes.subgroups[0].group) == ("town", "level 3")
    assert causes.subgroups[0].people == leaked.sum()
    assert all(group.people >= 10 for group in causes.subgroups)
    assert [leaked[(row.row - 1) // 2] for row in causes.rows] == [True] * 20
    assert causes.columns[0].column == "height"
    assert [secret.column for secret in causes.secrets] == ["illness"]


def test_following_the_advice_brings_attribution_within_the_limit(copy):
    advice = attribution(copy, POLICY).causes.advice
    pasted = [Transform(**step) for step in advice.model_dump(mode="json")["transforms"]]
    coarsen = fit_transforms(pasted, copy.training)
    after = attribution(replace(copy, release=coarsen(copy.release), coarsen=coarsen), POLICY)
    assert after.high <= POLICY.threshold < attribution(copy, POLICY).low
    assert after.value == pytest.approx(advice.expected, rel=0.05)
    assert {step.action for step in pasted} == {"band"}


def test_a_trusted_recipient_needs_less_coarsening(copy):
    recipient = Recipient(controls="high", motive="high", prevalence=0, breach=0.27)
    trusted = Policy(context=Context(recipient=recipient))
    advice = attribution(copy, trusted).causes.advice
    assert POLICY.threshold < advice.expected < POLICY.threshold / 0.27


@pytest.mark.slow
@pytest.mark.parametrize("name", ["adult", "diabetes130", "nhanes", "sd2011"])
def test_independent_samples_of_public_tables_are_within_the_limit(shared, name):
    everybody, roles = population(name)
    study = drawn(everybody, roles, 1 / 3, 0, 0)
    risk = attribution(replace(study, population_size=20 * study.training.rows), POLICY)
    assert risk.high < POLICY.threshold / 2


@pytest.mark.slow
@pytest.mark.parametrize("leak", [0, 0.25, 1])
def test_bounds_cover_the_truth(shared, leak):
    everybody, roles = population("fulton_pums")
    studies = [drawn(everybody, roles, 0.05, leak, seed) for seed in range(30)]
    exact = [attribution(counted(study, everybody), POLICY, explain=False) for study in studies]
    truth = mean(exact)
    for risks in (exact, [attribution(study, POLICY, explain=False) for study in studies]):
        assert sum(risk.low <= truth <= risk.high for risk in risks) >= math.ceil(0.9 * 30)
