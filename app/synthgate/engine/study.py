"""Everything that a measure of risk or utility is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.roles import Roles
from synthgate.engine.tables.people import people
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import generator


def unchanged(table: Table) -> Table:
    return table


@dataclass(frozen=True, eq=False)
class Study:
    """A release beside the real tables, all under one schema and one vocabulary."""

    training: Table
    """The real rows that the release was made from."""
    release: Table
    """May lack some of the real columns, and may have others."""
    holdout: Table | None = None
    """Real rows that the synthesiser never saw."""
    roles: Roles = field(default_factory=Roles)
    population: Table | None = None
    """The whole population, where it is known. Has at least the quasi-identifiers."""
    population_size: int | None = None
    """People in the population, or None where the caller did not say."""
    training_rows: NDArray[np.intp] | None = None
    """Where each training row stands in the uploaded table, from 0. None if that is all of it."""
    own_split: bool = False
    """Synthgate drew the holdout itself, at random and before any training."""
    coarsen: Callable[[Table], Table] = unchanged
    """Repeats the job's transforms on real rows, as an attacker who knows them would."""
    seed: int = 0
    possible: tuple[Roles, ...] = ()
    """The roles that columns with unrecognised names could have. Attribution assumes the worst."""

    @cached_property
    def compared(self) -> list[str]:
        """The real columns that the release has too, without identifiers."""
        minted = self.roles.minted
        return [n for n in self.training.names if n in self.release and n not in minted]

    @cached_property
    def training_people(self) -> NDArray[np.intp]:
        return people(self.training, self.roles.person_id)

    @cached_property
    def holdout_people(self) -> NDArray[np.intp]:
        if self.holdout is None:
            return np.arange(0)
        return people(self.holdout, self.roles.person_id)

    @cached_property
    def people_in_population(self) -> int:
        """N: as given, or the population table's size, or else the real people themselves."""
        if self.population_size is not None:
            return self.population_size
        if self.population is not None:
            return int(people(self.population, self.roles.person_id).max()) + 1
        real = (self.training_people, self.holdout_people)
        return sum(int(person.max(initial=-1)) + 1 for person in real)

    @property
    def population_assumed(self) -> bool:
        return self.population_size is None and self.population is None

    def row_numbers(self, rows: NDArray[np.intp]) -> list[int]:
        """These training rows as the user counts them: from 1, in the upload."""
        places = rows if self.training_rows is None else self.training_rows[rows]
        return [int(place) + 1 for place in places]

    def rng(self, purpose: str) -> np.random.Generator:
        return generator(self.seed, purpose)
