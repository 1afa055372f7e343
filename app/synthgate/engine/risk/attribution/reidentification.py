"""Re-identification risk of the real data itself, before any synthesis."""

from synthgate.engine.estimate import Estimate
from synthgate.engine.policy import Policy
from synthgate.engine.risk.attribution.population import Basis, Crowds, RealRows
from synthgate.engine.risk.classes import Classes
from synthgate.engine.risk.intervals import mean
from synthgate.engine.study import Study


class Reidentification(Estimate):
    """The mean of 1/F, where F people of the population share a person's quasi-identifiers.

    It is the risk of releasing the real rows without their identifiers, and decides nothing.
    """

    maximum: float | None = None
    """The highest 1/F."""
    uniques: float | None = None
    """The share of people who are alone in their class in the training data."""
    classes: int | None = None
    population_to_sample: float | None = None
    """The classes over N: the risk to a person picked from the population."""
    population: Basis | None = None
    """F was counted in a population table, estimated from N, or assumed from the real rows."""


def reidentification(study: Study, policy: Policy) -> Reidentification:
    names = study.roles.quasi_identifiers
    if not names:
        return Reidentification.not_applicable("No column is a quasi-identifier.")
    real = RealRows.of(study, names)
    parts = (Classes.of_values(real.column(name).values) for name in names)
    crowds, people = Crowds(real, Classes.joint(parts, real.rows)), real.training
    risks, sizes = crowds.risks(people), crowds.sizes(people)
    low, high = (people.per_person(r) for r in crowds.bounds(people, policy.confidence))
    return Reidentification(
        value=people.mean(risks),
        low=mean(low, policy.confidence).low,
        high=mean(high, policy.confidence).high,
        maximum=risks.max(),
        uniques=people.mean(sizes == 1),
        classes=crowds.classes,
        population_to_sample=crowds.sampled * people.mean(1 / sizes),
        population=real.basis,
    )
