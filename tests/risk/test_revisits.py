"""People with several rows and no id: the holdout then has members, and hides every leak."""

import numpy as np
import pytest

import synthgate
from benchmarks.planting import public_table
from benchmarks.tables import ROLES
from synthgate.engine import assessment
from synthgate.engine.revisits import revisits
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from tests.risk.studies import checks
from tests.risk.visits import TRAITS, people, visits
from tests.tables.files import read

PEOPLE = people(1_500, 0)
VISITS = visits(PEOPLE, 4, 1)


def doubts(frame, known=("born", "sex", "town", "age"), possible=()):
    real = read(frame.reset_index(drop=True))
    roles = Roles(quasi_identifiers=[name for name in known if name in frame])
    return revisits(Study(real, real, roles=roles, possible=(Roles(quasi_identifiers=possible),)))


def judged(training, release, holdout, **job):
    real, release, holdout = (f.reset_index(drop=True) for f in (training, release, holdout))
    return synthgate.assess(real, release, holdout=holdout, population_size=10**6, **job)


def test_a_release_of_everybody_s_traits_does_not_pass():
    sides = VISITS[np.arange(len(VISITS)) % 4 > 0], visits(PEOPLE, 1, 2), VISITS[::4]
    result = judged(*sides)
    assert (result.verdict, checks(result)) == ("inconclusive", {"person_id"})
    assert all(name in result.reasons[0].message for name in ("born", "sex"))
    assert judged(*sides, person_id=False).verdict == "pass"


@pytest.mark.parametrize("ids", [False, True])
def test_a_holdout_of_the_training_people_s_other_visits_is_no_holdout(ids):
    training, release, holdout = (visits(PEOPLE, 1, seed) for seed in range(3))
    if ids:
        training["patient_id"], holdout["patient_id"] = np.arange(3_000).reshape(2, -1)
    result = judged(training, release, holdout, person_id="patient_id" if ids else None)
    assert checks(result) & {"person_id", "holdout"}


def test_the_job_s_own_split_is_doubted_and_a_broken_search_yields_no_pass(monkeypatch):
    real = VISITS[:600].reset_index(drop=True)
    assert "person_id" in checks(synthgate.synthesize(real, method="trees").result)
    monkeypatch.setattr(assessment, "revisits", lambda study: 1 / 0)
    assert "person_id" in checks(judged(*(visits(people(50, n), 1, n) for n in range(3))))


@pytest.mark.parametrize("without", ["born", "sex", "town height age"])
def test_any_telling_traits_will_do(without):
    assert doubts(VISITS.drop(columns=without.split()))


def test_the_sex_may_have_a_coded_name_and_values():
    coded = VISITS[["born", "pulse"]].assign(v2=1 + (VISITS["sex"] == "F"))
    assert doubts(coded, possible=["v2"])


def test_one_person_in_twenty_is_enough():
    assert doubts(visits(PEOPLE, 1 + (PEOPLE.index % 20 == 0), 1))


@pytest.mark.parametrize("seed", range(3))
def test_households_and_derived_columns_are_not_people(seed):
    rng, alone = np.random.default_rng(seed), visits(people(4_000, seed), 1, seed)
    home = rng.integers(0, 1_500, len(alone))
    frame = alone.assign(
        town=alone["town"].to_numpy()[home],
        rent=rng.integers(300, 3_000, 1_500)[home],
        decade=alone["age"] // 10,
        title=np.where(alone["sex"] == "M", "Mr", rng.choice(["Ms", "Mrs"], len(alone))),
    )
    assert not doubts(frame)


def test_people_whom_an_id_ties_together_raise_no_doubt():
    real = read(VISITS.reset_index(names="patient"))
    roles = Roles(quasi_identifiers=TRAITS, person_id="patient")
    assert not revisits(Study(real, real, roles=roles))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*ROLES, "national2019"])
def test_no_public_table_is_doubted(shared, name):
    real, roles = public_table(name)
    assert not revisits(Study(real, real, roles=roles))
