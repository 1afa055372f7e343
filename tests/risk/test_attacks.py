"""Each attack finds the leak that it exists for."""

import numpy as np
import pytest
from scipy import stats

from synthgate.engine.learn.discriminator import auc
from synthgate.engine.policy import Policy
from synthgate.engine.risk.attacks import dwork, homer, kept_columns, likely_source
from synthgate.engine.risk.attacks.protocol import Attack
from synthgate.engine.risk.attacks.registry import ATTACKS
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.risk.membership.data_copying import data_copying, z_score
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from tests.building import shuffled, table
from tests.risk.studies import changed, study_of, verdict_on


def areas(study):
    scene = Scene(study)
    scores = (attack.run(scene) for attack in ATTACKS)
    return {each.name: auc(each.others, each.members) for each in scores if each}


def test_no_attack_tells_members_from_an_independent_sample():
    assert all(abs(area - 0.5) < 0.035 for area in areas(study_of()).values())


def test_the_neighbour_attacks_find_a_copy():
    found = areas(study_of(lambda training, holdout, fresh: training))
    for name in ("closest_record", "closest_record_by_rank", "shared_values", "hamming"):
        assert found[name] > 0.97
    assert found["density_ratio"] > 0.9


def test_the_published_attack_finds_a_copy_where_quasi_identifiers_are_telling():
    roles = Roles(quasi_identifiers=("age", "region", "diagnosis", "ward", "weight"))
    study = study_of(lambda training, *_: training, people=300, roles=roles)
    assert assess_risk(study, Policy()).membership.published.value > 0.3


def test_rare_values_give_members_away_though_no_row_is_copied():
    found = areas(study_of(lambda training, holdout, fresh: shuffled(training)))
    assert found["rare_values"] > 0.95
    assert found["closest_record"] < 0.55


def test_the_classifier_finds_a_release_that_dwells_on_its_members():
    study = study_of(lambda training, *_: training.take(np.arange(6_000) % 150), people=150)
    assert areas(study)["classifier"] > 0.65


def test_histograms_give_members_away_where_means_and_neighbours_do_not():
    rng = np.random.default_rng(0)
    people = table(**{f"code {i}": rng.integers(0, 60, 4_000) for i in range(12)})
    training, holdout = people.take(slice(2_000)), people.take(slice(2_000, None))
    study = Study(training, shuffled(training), holdout, own_split=True)
    found = areas(study)
    # The best test of k counts of n people parts members from others by the root of k / n.
    assert found.pop("frequencies") > stats.norm.cdf(np.sqrt(12 * 59 / 2_000 / 2)) - 0.05
    assert max(found["homer"], found["dwork"], found["closest_record"]) < 0.58
    assert verdict_on(study)[0].verdict == "fail"


def test_means_alone_give_members_away_when_there_are_many_columns():
    rng = np.random.default_rng(0)
    rows = 1 * (rng.random((300, 600)) < rng.uniform(0.3, 0.7, 600))
    people = table(**{f"site {i}": column for i, column in enumerate(rows.T)})
    training, holdout = people.take(slice(60)), people.take(slice(60, None))
    scene = Scene(Study(training, shuffled(training), holdout, own_split=True))
    for attack in (a for a in ATTACKS if a.name in ("homer", "dwork")):
        scores = attack.run(scene)
        assert auc(scores.others, scores.members) > 0.85
    assert scores.proven_cutoff == pytest.approx((8 * 600 * np.log(20)) ** 0.5)
    assert (scores.others > scores.proven_cutoff).mean() <= 0.05


def test_the_tracing_statistics_follow_their_formulas():
    person, population, release = np.array([[1.0, -1.0]]), np.array([0, 0.5]), np.array([0.5, 0.25])
    assert homer.statistic(person, population, release) == pytest.approx([0.5 + 0.25])
    assert dwork.statistic(person, population, release) == pytest.approx([0.5 - 0.375])


def test_an_extra_attack_competes_for_the_strongest():
    study = study_of()

    def oracle(scene):
        return 1 * np.isin(scene.targets["cost"].values, study.training["cost"].values)

    extra = [Attack("oracle", oracle), Attack("not for this job", lambda scene: None)]
    membership = assess_risk(study, Policy(), extra_attacks=extra).membership
    assert membership.attack == "oracle"
    assert membership.value > 0.95


def test_data_copying_tells_copying_from_underfitting():
    def c_t(release):
        return data_copying(Scene(study_of(release))).value

    assert abs(c_t(None)) < 2
    assert c_t(lambda training, holdout, fresh: training) < -10
    assert c_t(lambda _, __, fresh: changed(fresh, weight=fresh["weight"].values + 40)) > 5


def test_the_z_score_corrects_for_ties():
    released, holdout = np.random.default_rng(0).integers(0, [[4], [5]], (2, 80))
    test = stats.mannwhitneyu(released, holdout, alternative="less", use_continuity=False)
    assert z_score(released, holdout) == pytest.approx(stats.norm.ppf(test.pvalue))


def test_people_who_are_tied_are_equally_likely_sources():
    rng = np.random.default_rng(0)
    training, holdout, release = (
        table(**dict(zip("abc", rng.integers(0, 7, (3, 1_000)), strict=True))) for _ in range(3)
    )
    scene = Scene(Study(training, release, holdout))
    scores, rows = likely_source.score(scene), scene.whole_rows.real[scene.rows]
    assert scores.any()
    assert all(np.ptp(scores[rows == row]) < 1e-9 for row in np.unique(rows))


@pytest.mark.parametrize("rows", [1_000, 900])
def test_a_few_real_columns_are_found_among_many_synthetic_ones(rows):
    rng = np.random.default_rng(0)
    training, holdout, fresh = (
        table(**{f"c{n}": rng.integers(0, 15, 1_000) for n in range(60)}) for _ in range(3)
    )
    assert kept_columns.score(Scene(Study(training, fresh, holdout))) is None
    partial = changed(fresh, **{name: training[name].values for name in ("c3", "c20", "c41")})
    study = Study(training, partial.take(rng.permutation(1_000)[:rows]), holdout)
    judgement, risk = verdict_on(study)
    assert (judgement.verdict, risk.membership.attack) == ("fail", "kept_columns")
