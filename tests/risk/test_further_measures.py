from dataclasses import replace

import numpy as np
import pytest

from benchmarks.attribution import population
from synthgate.engine.policy import PRESETS, Policy
from synthgate.engine.risk.attribution.measure import attribution
from synthgate.engine.risk.attribution.reidentification import reidentification
from synthgate.engine.risk.further.inference import inference
from synthgate.engine.risk.further.linkability import linkability
from synthgate.engine.risk.further.singling_out import singling_out
from synthgate.engine.risk.further.synthpop import synthpop_measures
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.tables.reading import read_tables
from synthgate.engine.tables.source import Source
from tests.building import table

POLICY = Policy()
ROLES = Roles(quasi_identifiers=["c0", "n0"], sensitive=["c1", "n1"])
TRIALS = [singling_out, linkability, inference]


def people(rows, seed):
    rng = np.random.default_rng(seed)
    codes = {f"c{i}": rng.integers(0, 8, rows) for i in range(4)}
    return table(**codes, **{f"n{i}": rng.normal(0, 9, rows).round(2) for i in range(4)})


def leaking(share, holdout=1500, seed=0):
    real, copied = people(3000, seed), int(3000 * share)
    release = people(3000 - copied, seed + 1).stacked(real.take(slice(copied)))
    return Study(real, release, people(holdout, seed + 2), ROLES)


@pytest.mark.parametrize("measure", TRIALS)
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_risk_is_the_share_of_people_copied(measure, share):
    risk = measure(leaking(share), POLICY)
    assert risk.value == pytest.approx(share, abs=0.05)
    assert risk.low <= share + 0.01


@pytest.mark.parametrize("holdout", [300, 12_000])
def test_singling_out_does_not_depend_on_the_size_of_the_holdout(holdout):
    assert singling_out(leaking(0, holdout), POLICY).low == 0
    assert singling_out(leaking(1, holdout), POLICY).value == 1


def test_reused_rare_numbers_single_people_out_though_no_row_is_copied():
    study = leaking(0)
    reused = table(n0=np.random.default_rng(0).permutation(study.training["n0"].values))
    release = study.release.holding(reused["n0"] if c.name == "n0" else c for c in study.release)
    risk = singling_out(replace(study, release=release), POLICY)
    assert risk.columns_in_predicate == 1
    assert risk.low > 0.1


def test_a_rule_that_holds_for_everybody_is_no_inference():
    def obeying(rows, seed):
        rng = np.random.default_rng(seed)
        smoker = rng.integers(0, 2, rows)
        return table(smoker=smoker, ill=smoker ^ (rng.random(rows) < 0.1), age=rng.random(rows))

    tables = (obeying(3000, seed) for seed in range(3))
    risk = inference(Study(*tables, Roles(sensitive=["ill"])), POLICY)
    assert risk.members > 0.75
    assert risk.low == 0


def test_inference_names_the_secret_that_leaks():
    study = leaking(1)
    fresh = people(3000, 9)["c1"]
    release = study.release.holding(fresh if c.name == "c1" else c for c in study.release)
    risk = inference(replace(study, release=release), POLICY)
    assert (risk.column, risk.columns["c1"].low) == ("n1", 0)


@pytest.mark.parametrize("measure", TRIALS)
def test_without_a_holdout_there_is_no_trial(measure):
    assert measure(replace(leaking(1), holdout=None), POLICY).status == "not_applicable"


@pytest.mark.parametrize("seed", range(40))
def test_any_small_study_gets_ordered_bounds(seed):
    rng = np.random.default_rng(seed)

    def rows(count):
        return table(
            patient=rng.integers(-1, 4, count),
            c0=rng.integers(-1, rng.integers(0, 3), count),
            c1=rng.integers(-1, 2, count),
            n0=rng.choice([np.nan, np.inf, -np.inf, 0, 1e300, 1e-3], count),
            n1=rng.choice([np.nan, np.inf, 0, 1, 2.5][: rng.integers(1, 6)], count),
        )

    real, release = rows(rng.choice([1, 2, 3, 30])), rows(rng.choice([0, 1, 3, 30]))
    study = Study(
        real,
        release.select(rng.permutation(release.names)[: rng.integers(1, 6)].tolist()),
        rows(rng.choice([0, 1, 30])) if seed % 4 else None,
        ROLES.model_copy(update={"person_id": "patient" if seed % 2 else None}),
        population=rows(40).select(["c0", "n0"]) if seed % 5 == 0 else None,
        population_size=[None, 60, 10**10][seed % 3],
    )
    policy = PRESETS["published" if seed % 7 == 0 else "default"]
    for measure in (attribution, reidentification, synthpop_measures, *TRIALS):
        risk = measure(study, policy)
        assert type(risk).model_validate_json(risk.model_dump_json()) == risk
        assert risk.status == "not_applicable" or 0 <= risk.low <= risk.value <= risk.high <= 1


def test_synthpop_measures_by_hand():
    real = table(key=[0, 1, 1, 2, 2, 3], secret=[0, 0, 1, 1, 1, 0])
    release = table(key=[0, 1, 1, 2, 2], secret=[0, 1, 1, 0, 1])
    roles = Roles(quasi_identifiers=["key"], sensitive=["secret"])
    found = synthpop_measures(Study(real, release, roles=roles), POLICY)
    assert (found.classes, found.uio, found.repu) == pytest.approx((4, 2 / 6, 1 / 6))
    assert found.targets[0].model_dump(exclude={"column"}) == pytest.approx(
        {"dorig": 4 / 6, "disco": 2 / 6, "capd": 5 / 6, "dcap": 3 / 6, "base_capd": 0.5}
    )


def test_sd2011_gives_the_figures_that_synthpop_published(shared):
    real, roles = population("sd2011")
    found = synthpop_measures(Study(real, real, roles=roles), POLICY)
    depress = found.targets[0]
    figures = found.uio, depress.dorig, depress.base_capd, depress.capd
    assert found.classes == 3459
    assert [round(100 * figure, 2) for figure in figures] == [48.38, 53.30, 9.81, 74.15]


@pytest.mark.slow
def test_the_ctgan_release_of_adult_singles_out_and_links_almost_nobody(shared):
    names = ("train_reconstructed", "syn_ctgan", "control")
    paths = [shared / "releases" / "adult" / f"adults_{name}.csv.gz" for name in names]
    study = Study(*read_tables(*(Source(path, path.name) for path in paths)))
    assert singling_out(study, POLICY).high < 0.04
    assert linkability(study, POLICY).high < 0.01
