"""Rules that the user declares and that every synthetic row obeys."""

from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from synthgate.engine.frozen import Frozen


class Order(Frozen):
    """Each column is at most the next, wherever both have a value."""

    rule: Literal["order"] = "order"
    columns: tuple[str, ...] = Field(min_length=2)


class Combination(Frozen):
    """The columns take only combinations of values that the real data has."""

    rule: Literal["combination"] = "combination"
    columns: tuple[str, ...] = Field(min_length=2)


class Range(Frozen):
    """A number or date lies within these bounds, or is missing."""

    rule: Literal["range"] = "range"
    column: str
    min: float | date | datetime | None = None
    max: float | date | datetime | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a range needs a min, a max or both")
        return self


class Sum(Frozen):
    """`total` is the sum of the columns, wherever they all have a value."""

    rule: Literal["sum"] = "sum"
    columns: tuple[str, ...] = Field(min_length=2)
    total: str


Rule = Annotated[Order | Combination | Range | Sum, Field(discriminator="rule")]
