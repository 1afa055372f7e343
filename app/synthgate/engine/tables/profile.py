"""What a dataset holds, with every guess shown. A profile holds no cell's value."""

from typing import TYPE_CHECKING

from synthgate.engine.frozen import Frozen
from synthgate.engine.tables.source import NO_OPTIONS, ColumnType, ReadOptions, Role

if TYPE_CHECKING:
    from synthgate.engine.tables.table import Table


class ColumnProfile(Frozen):
    """One column's type, role and counts."""

    name: str
    type: ColumnType
    role: Role
    reason: str
    """Why it has that role."""
    missing: int
    distinct: int
    decimals: int | None = None
    decimal_mark: str | None = None
    date_format: str | None = None
    missing_marker: str = ""
    nearly_constant: bool = False
    """Under 1% of the rows hold another value than its commonest."""
    fragile_type: bool = False
    """Its type, or its order of day and month, is a guess that rests on one or two people."""
    unrecognised: bool = False
    """It has no role only because its name was not understood, so it could have any."""


class Guesses(Frozen):
    """How the file was read. Each but `format` and `sheets` can be corrected."""

    format: str
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


class CohortProfile(Frozen):
    """What a file of genotypes holds. Its rows are people, and it has no columns."""

    variants: int
    """Each alternate allele of a site counts as one."""
    chromosomes: int
    """0 where the file gives no positions."""
    phased: bool
    missing: float
    """The share of alleles that were not called."""
    genetic_map: bool
    populations: int


class Profile(Frozen):
    """A dataset's shape, suggested roles and reading."""

    rows: int
    columns: tuple[ColumnProfile, ...]
    person_id: str | None = None
    person_id_reason: str | None = None
    people: int
    guesses: Guesses
    notices: tuple[str, ...] = ()
    cohort: CohortProfile | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def named(self, role: Role) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role == role)

    def __getitem__(self, name: str) -> ColumnProfile:
        return self.columns[self.names.index(name)]


def profile(table: Table, options: ReadOptions = NO_OPTIONS) -> Profile:
    """Count and suggest roles, keeping those that `options` gives."""
    # Imported here, as the API process needs the models above but no array library.
    from synthgate.engine.tables.suggestions.roles import describe

    return describe(table, options)
