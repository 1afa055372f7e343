"""Simulated people, and the verdict on a release of them."""

import numpy as np

from synthgate.engine.policy import Policy
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.verdict import judge
from tests.building import table

ROLES = Roles(quasi_identifiers=("age", "sex", "region"), sensitive=("diagnosis",))


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.uniform(18, 90, rows).round()
    return table(
        age=age,
        sex=rng.integers(0, 2, rows),
        region=rng.integers(0, 6, rows),
        diagnosis=np.minimum(rng.geometric(0.15, rows), 40),
        ward=rng.integers(0, 9, rows),
        weight=rng.normal(60 + age / 4, 12).round(1),
        stay=rng.poisson(4, rows).astype(float),
        cost=rng.lognormal(8, 1, rows).round(2),
    )


def study_of(release=None, people=2_000, **changes):
    """Training rows, a holdout and, unless one is given, a release, all drawn independently."""
    training, holdout, fresh = (patients(people, seed) for seed in (1, 2, 3))
    made = fresh if release is None else release(training, holdout, fresh)
    fields = {"holdout": holdout, "roles": ROLES, "population_size": 100 * people} | changes
    return Study(training, made, **fields)


def verdict_on(study, policy=Policy()):  # noqa: B008
    risk = assess_risk(study, policy)
    return judge(risk, None, policy), risk


def checks(judgement):
    return {reason.check for reason in judgement.reasons}


def changed(source, **values):
    """The table with some columns' values replaced, or with new columns."""
    kept = [c.holding(values.pop(c.name)) if c.name in values else c for c in source]
    return source.holding([*kept, *table(**values)])
