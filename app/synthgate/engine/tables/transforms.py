"""Coarsening that a user asks for, to make a release safer."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from synthgate.engine.frozen import Frozen
from synthgate.engine.tables.source import ColumnType
from synthgate.errors import InputError

if TYPE_CHECKING:
    from synthgate.engine.tables.table import Table

# The settings of each action. All but `drop` and `pool` need one.
SETTINGS = {
    "drop": (),
    "band": ("width",),
    "top_code": ("upper", "lower"),
    "shorten": ("length", "unit"),
    "pool": ("min_count",),
}


class Transform(Frozen):
    """One change to one column. The column keeps its name and its type."""

    column: str
    action: Literal["drop", "band", "top_code", "shorten", "pool"]
    stage: Literal["before", "after"] = "before"
    """Before synthesis, or on the finished release."""
    width: float | None = Field(None, ge=1e-12, le=1e15)
    """`band`: each value becomes the multiple of this at or below it. In days for dates."""
    upper: float | date | None = None
    """`top_code`: greater values become this."""
    lower: float | date | None = None
    """`top_code`: smaller values become this."""
    length: int | None = Field(None, ge=1, le=1000)
    """`shorten`: the leading characters or digits of a code that are kept."""
    unit: Literal["year", "quarter", "month", "day", "hour"] | None = None
    """`shorten`: a date becomes the start of its year, month and so on."""
    min_count: PositiveInt | None = None
    """`pool`: values that fewer people hold are pooled. 10 if left out."""

    @model_validator(mode="after")
    def _has_its_own_settings(self) -> Self:
        own = SETTINGS[self.action]
        given = {n for names in SETTINGS.values() for n in names if getattr(self, n) is not None}
        if foreign := sorted(given - set(own)):
            raise ValueError(f"`{self.action}` takes no `{foreign[0]}`")
        if not given and self.action not in ("drop", "pool"):
            raise ValueError(f"`{self.action}` needs " + " or ".join(f"`{name}`" for name in own))
        if self.length and self.unit:
            raise ValueError("`shorten` takes `length` for a code or `unit` for a date, not both")
        if self.lower is not None and self.upper is not None:
            alike = type(self.lower) is type(self.upper)
            if not alike or self.lower > self.upper:  # type: ignore[operator]
                raise ValueError("`lower` must be of the same kind as `upper`, and not above it")
        return self

    def check(self, type: ColumnType) -> None:
        """Refuse a column of a type that this transform cannot change."""
        dates, numbers = ("date", "datetime"), ("integer", "number")
        bound = self.lower if self.upper is None else self.upper
        suited: tuple[str, ...]
        if self.action in ("drop", "pool"):
            return
        if self.unit or isinstance(bound, date):
            suited = dates
        elif self.length:
            suited = ("category", "text", "integer")
        elif (self.width or bound or 0) % 1:
            suited = ("number",)
        else:
            suited = numbers + dates if self.width else numbers
        if type not in suited:
            raise InputError(
                "invalid_transform",
                f"With these settings, `{self.action}` suits a column of type "
                f"{' or '.join(suited)}, but {self.column!r} is {type}.",
                column=self.column,
            )


def fit_transforms(
    transforms: Iterable[Transform], training: Table, person_id: str | None = None
) -> Callable[[Table], Table]:
    """The transforms, in order, as one idempotent function for any table of the job."""
    # Imported here, as the API process needs the model above but no array library.
    from synthgate.engine.tables.coarsening import Coarsening

    return Coarsening.fit(transforms, training, person_id)
