"""What is to be read, the caller's corrections to our guesses, and the limits on size."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from synthgate.engine.frozen import Frozen
from synthgate.errors import LimitError

if TYPE_CHECKING:
    from pandas import DataFrame

ColumnType = Literal["integer", "number", "boolean", "date", "datetime", "category", "text"]
Role = Literal["identifier", "quasi_identifier", "sensitive", "other"]
DateFormat = Annotated[str, Field(min_length=1, max_length=60)]


class Spelling(Frozen):
    """How values are written. What is left out is guessed."""

    decimal_mark: Literal[".", ","] | None = None
    date_format: DateFormat | None = None
    """A pattern such as `%d/%m/%Y`; for one column also `excel`, `sas` or `unix`."""
    missing: tuple[str, ...] | None = None
    """What stands for no value, in columns of any type. An empty cell always does."""


class ColumnOptions(Spelling):
    """Corrections for one column."""

    type: ColumnType | None = None
    role: Role | None = None


class ReadOptions(Spelling):
    """Corrections for a file. What is left out is guessed."""

    kind: Literal["table", "dosages", "haplotypes"] | None = None
    """What a matrix of 0, 1 and 2 is: a table, or genotypes with a row a person or a haplotype."""
    encoding: str | None = None
    delimiter: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    header_row: NonNegativeInt | None = None
    """The line that holds the names, counted from 1, or 0 if there is none."""
    footer_rows: NonNegativeInt | None = None
    """How many rows at the end are totals or notes."""
    sheet: str | None = None
    person_id: str | None = None
    """The column that says whose row it is, or "" if each row is a person."""
    columns: dict[str, ColumnOptions] = Field(default_factory=dict)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError, ValueError:
            raise ValueError("unknown encoding: give one such as utf-8 or windows-1252") from None
        return name

    def corrected(self, changes: ReadOptions) -> Self:
        """These options with the fields set in `changes` replaced; None restores the guess."""
        ours, theirs = self.model_dump(), changes.model_dump(exclude_unset=True)
        for name, column in theirs.pop("columns", {}).items():
            ours["columns"][name] = ours["columns"].get(name, {}) | column
        return self.model_validate(ours | theirs)


class Limits(Frozen):
    """The largest input that is read."""

    bytes: PositiveInt = 2 * 2**30
    """Of the file, and of what it decompresses to."""
    rows: PositiveInt = 10_000_000
    columns: PositiveInt = 50_000
    cell_length: PositiveInt = 100_000
    cells: PositiveInt = 1_000_000_000
    """Rows times columns, as a small typed file can stand for a vast table."""

    def check(self, **sizes: int) -> None:
        """Refuse any size that is past the limit of the same name."""
        for name, size in sizes.items():
            if size > (limit := getattr(self, name)):
                unit = {"cell_length": "characters in a cell", "bytes": "bytes, decompressed"}
                raise LimitError(
                    f"limit_{name}",
                    f"The file is past the limit of {limit:,} {unit.get(name, name)}. "
                    f"Send a smaller one, or raise the `{name}` limit.",
                )

    def check_shape(self, rows: int, columns: int) -> None:
        self.check(rows=rows, columns=columns, cells=rows * columns)


DEFAULT_LIMITS = Limits()
NO_OPTIONS = ReadOptions()


@dataclass(frozen=True, eq=False)
class Source:
    """A file's bytes, its path or a DataFrame, with the corrections to read it by."""

    data: bytes | Path | DataFrame = field(repr=False)
    filename: str = ""
    options: ReadOptions = NO_OPTIONS
