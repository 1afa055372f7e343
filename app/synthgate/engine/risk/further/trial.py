"""Training people against holdout people: the test behind the Article 29 Working Party's risks.

An attack that works as well on the holdout has learnt about the population, and about no person.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.estimate import Estimate
from synthgate.engine.risk.classes import Classes, Cohort, rounded_like, varying
from synthgate.engine.risk.intervals import Count, excess
from synthgate.engine.study import Study
from synthgate.engine.tables.table import Table

# People attacked on each side: fewer in a large release, all of which is searched for each.
FEWEST_PEOPLE, MOST_PEOPLE, MOST_PAIRS = 1000, 5000, 250_000_000
MOST_COLUMNS = 30
NO_TRIAL = "It takes a holdout, and a release with rows and a real column that varies."


class TrialRisk(Estimate):
    """(members - holdout) / (1 - holdout): the attack's success beyond what it has on anybody."""

    members: float | None = None
    """The attack's rate of success on training people."""
    holdout: float | None = None
    """Its rate on holdout people."""

    @classmethod
    def of(
        cls, members: Count, others: Count, confidence: float, tries: int = 1, **fields: Any
    ) -> Self:
        """The lower bound allows for this being the highest of `tries` figures."""
        low = excess(members, others, 1 - (1 - confidence) / tries).low
        bounds = excess(members, others, confidence)._replace(low=low)
        return cls(**bounds._asdict(), members=members.rate, holdout=others.rate, **fields)


@dataclass(frozen=True, eq=False)
class Trial:
    """The three tables on the columns that an attacker can use, coarsened as the release was."""

    training: Table
    holdout: Table
    release: Table
    members: Cohort
    others: Cohort

    @classmethod
    def of(cls, study: Study) -> Self | None:
        """A wide table keeps its columns that have a role, and others picked at random."""
        if not (study.holdout and study.holdout.rows and study.release.rows):
            return None
        tables = study.coarsen(study.training), study.coarsen(study.holdout), study.release
        names = varying(study.compared, *tables)
        named = {*study.roles.quasi_identifiers, *study.roles.sensitive}
        rest = study.rng("trial columns").permutation([n for n in names if n not in named])
        kept = named.union(rest[:MOST_COLUMNS].tolist())
        training, holdout, release = (t.select(n for n in names if n in kept) for t in tables)
        release = rounded_like(training, release)
        members = Cohort(0, study.training_people)
        others = Cohort(members.rows.stop, study.holdout_people)
        return cls(training, holdout, release, members, others) if names else None

    def targets(self, rng: np.random.Generator) -> tuple[Table, NDArray[np.intp], int]:
        """One row each of some members and then others; their places; how many are members."""
        most = min(max(MOST_PAIRS // self.release.rows, FEWEST_PEOPLE), MOST_PEOPLE)
        members, others = (_one_each(cohort, most, rng) for cohort in (self.members, self.others))
        table = self.training.take(members).stacked(self.holdout.take(others))
        return table, np.append(members, others + self.others.start), len(members)

    def by_detail(self) -> list[str]:
        """The columns, from the one with the most distinct values in the release."""
        head = self.release.take(slice(20_000))
        return sorted(head.names, key=lambda name: -Classes.of_values(head[name].values).count)


def _one_each(cohort: Cohort, most: int, rng: np.random.Generator) -> NDArray[np.intp]:
    chosen = rng.choice(cohort.count, min(cohort.count, most), replace=False)
    rows = rng.permutation(np.flatnonzero(np.isin(cohort.people, chosen, kind="table")))
    return rows[np.unique(cohort.people[rows], return_index=True)[1]]
