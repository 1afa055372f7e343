"""Rules that the user declares and that every synthetic row obeys."""

from datetime import UTC, date, datetime, time
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from synthgate.engine.frozen import Frozen


class _OfColumns(Frozen):
    columns: tuple[str, ...] = Field(min_length=2)

    @property
    def names(self) -> tuple[str, ...]:
        """Every column that the rule speaks of."""
        return self.columns


class Order(_OfColumns):
    """Each column is at most every later one, wherever both have a value."""

    rule: Literal["order"] = "order"


class Combination(_OfColumns):
    """The columns take only combinations of values that several real people have."""

    rule: Literal["combination"] = "combination"


class Sum(_OfColumns):
    """`total` is the sum of the columns, wherever they all have a value."""

    rule: Literal["sum"] = "sum"
    total: str

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.columns, self.total)


class Range(Frozen):
    """A number or date lies within these bounds, or is missing."""

    rule: Literal["range"] = "range"
    column: str
    min: float | date | datetime | None = None
    max: float | date | datetime | None = None

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        kinds = {isinstance(bound, date) for bound in (self.min, self.max) if bound is not None}
        if len(kinds) != 1:
            raise ValueError("a range needs a min, a max or both, as numbers or as dates")
        if self.bounds[0] > self.bounds[1]:
            raise ValueError("a range's min must not be above its max")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def of_dates(self) -> bool:
        return isinstance(self.min, date) or isinstance(self.max, date)

    @property
    def bounds(self) -> tuple[float, float]:
        """As numbers, or as seconds since 1970. A date includes the whole of its day."""
        return _number(self.min, time.min, "-inf"), _number(self.max, time.max, "inf")


def _number(bound: float | date | None, time_of_day: time, absent: str) -> float:
    if not isinstance(bound, date):
        return float(absent if bound is None else bound)
    moment = bound if isinstance(bound, datetime) else datetime.combine(bound, time_of_day)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


Rule = Annotated[Order | Combination | Range | Sum, Field(discriminator="rule")]
