"""The settings and the result of the privacy-gain game, apart from the code that plays it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from synthgate.engine.estimate import Estimate
from synthgate.engine.frozen import Frozen


class PrivacyGainSettings(Frozen):
    """Each target costs twice `fits` fits of the job's synthesiser."""

    outliers: Annotated[int, Field(ge=0, le=50)] = 5
    """How many of the people with the rarest values to attack."""
    random: Annotated[int, Field(ge=0, le=50)] = 5
    """How many people picked at random to attack."""
    rows: Annotated[int, Field(ge=50, le=20_000)] = 1000
    """The rows of each shadow model's training data and of each of its samples, at most."""
    fits: Annotated[int, Field(ge=4, le=200)] = 20
    """Shadow models fitted with each target, and as many without."""
    samples: Annotated[int, Field(ge=1, le=20)] = 10
    """Synthetic tables drawn from each shadow model."""
    features: Literal["naive", "histogram", "correlation", "closeness", "all"] = "all"

    @model_validator(mode="after")
    def _attacks_somebody(self) -> Self:
        if not self.outliers + self.random:
            raise ValueError("`outliers` and `random` cannot both be 0")
        return self


class TargetGain(Frozen):
    """One attacked person."""

    row: int
    """Their first row's number in the uploaded table, from 1."""
    kind: Literal["outlier", "random"]
    gain: Estimate


class PrivacyGain(Estimate):
    """Privacy gain (Stadler, Oprisanu and Troncoso 2022): evidence on the method, not the table.

    A gain is (1 - P[the attacker is right]) / 2, so 0 is exposed and 0.25 a coin flip. The value
    is a risk like any other: the attacker's advantage, 1 - 4 gain, on the more exposed kind.
    """

    outliers: Estimate | None = None
    """The mean gain of the outliers."""
    random: Estimate | None = None
    """The mean gain of the people picked at random."""
    targets: tuple[TargetGain, ...] = ()
    settings: PrivacyGainSettings | None = None
