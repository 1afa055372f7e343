"""The options of the private methods."""

import datetime
from collections.abc import Mapping
from typing import Self

from pydantic import Field, model_validator

from synthgate.engine.frozen import Frozen
from synthgate.engine.tables.source import ColumnType
from synthgate.engine.tables.table import DATE_TYPES, DAY, ORDERED_TYPES
from synthgate.errors import InputError, LimitError

MOST_COLUMNS = 200
MOST_DECIMALS = 15


Bound = float | datetime.datetime


class PublicDomain(Frozen):
    """What is known of one column without looking at the data: its bounds, or its values."""

    min: Bound | None = None
    """A number, or an ISO 8601 date or time. Lower values are raised to it."""
    max: Bound | None = None
    decimals: int | None = Field(None, ge=0, le=MOST_DECIMALS)
    """Beside bounds: the digits after the point. Estimated privately if left out."""
    values: tuple[str | bool | float, ...] | None = Field(None, min_length=1, max_length=100_000)
    """Every value that the release may hold, spelt as in the data."""

    @model_validator(mode="after")
    def _bounds_or_values(self) -> Self:
        if self.values is not None:
            if (self.min, self.max, self.decimals) != (None, None, None):
                raise ValueError("give either min and max, or values, not both")
        elif self.min is None or type(self.min) is not type(self.max):
            raise ValueError("give values, or min and max as two numbers or two dates")
        elif (bounds := self.bounds("datetime"))[0] > bounds[1]:
            raise ValueError("min is above max")
        return self

    def bounds(self, type: ColumnType) -> tuple[float, float]:
        """The bounds in the units of a column of this type."""

        def number(bound: Bound | None) -> float:
            if isinstance(bound, datetime.datetime):
                seconds = bound.replace(tzinfo=bound.tzinfo or datetime.UTC).timestamp()
                return seconds // DAY if type == "date" else seconds
            assert bound is not None
            return bound

        return number(self.min), number(self.max)

    def fits(self, type: ColumnType) -> bool:
        if type in DATE_TYPES:
            return isinstance(self.min, datetime.datetime)
        if type not in ORDERED_TYPES:
            return self.values is not None
        return all(isinstance(value, float) for value in self.values or (self.min,))


class NarrowOptions(Frozen):
    """The options of a method whose work grows with the square of the number of columns."""

    def check(self, types: Mapping[str, ColumnType]) -> None:
        if len(types) > MOST_COLUMNS:
            raise LimitError(
                "too_many_columns",
                f"This method takes at most {MOST_COLUMNS} columns, and the table has "
                f"{len(types)}. Leave some out, or use the method trees.",
            )


class PrivateOptions(NarrowOptions):
    """What every private method takes."""

    domain: dict[str, PublicDomain] = Field(default_factory=dict)
    """Public bounds or values by column. Those of other columns are estimated from the budget."""
    rows_per_person: int = Field(1, ge=1, le=100)
    """The most rows of one person that are used. The noise grows in proportion."""
    bins: int = Field(16, ge=2, le=100)
    """The most ranges of a number or date that the model tells apart."""

    def check(self, types: Mapping[str, ColumnType]) -> None:
        super().check(types)
        for name, domain in self.domain.items():
            if name not in types:
                message = f"options.domain names the column {name!r}, which is not synthesised."
                raise InputError("unknown_column", message, name)
            if not domain.fits(types[name]):
                message = (
                    f"options.domain does not suit {name!r}, a column of type {types[name]}. Give "
                    "values for categories, numbers for numbers, and ISO 8601 bounds for dates."
                )
                raise InputError("invalid_domain", message, name)


class AimOptions(PrivateOptions):
    model_cells: int = Field(50_000, ge=1000, le=2_000_000)
    """The most cells that the graphical model may grow to. Time grows with it."""


class PrivBayesOptions(PrivateOptions):
    parents: int = Field(2, ge=1, le=3)
    """The most columns that any one column is drawn from."""
