"""All that the parties learn about a run, and the computation that it stands for."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

from synthgate.engine.frozen import Frozen
from synthgate.secure.fixed import Fixed
from synthgate.secure.models import MODELS, ModelName, Weights

MAX_ROWS = 1000
MAX_CELLS = 10_000_000
MAX_CLASSES = 20
MAX_EPOCHS = 1000


class Job(Frozen):
    protocol: Literal[1] = 1
    """Raised with any change to the models or the messages, which all members must agree on."""
    model: ModelName
    epochs: int = Field(ge=1, le=MAX_EPOCHS)
    training_rows: int = Field(ge=1)
    test_rows: int = Field(ge=1)
    features: int = Field(ge=1)
    outputs: int = Field(ge=1, le=MAX_CLASSES)

    @property
    def rows(self) -> int:
        return self.training_rows + self.test_rows

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.rows > MAX_ROWS or self.rows * self.features > MAX_CELLS:
            raise ValueError("the table is too large")
        return self

    def steps(self, x: Fixed, targets: Fixed) -> Iterator[Weights]:
        """Train on the first rows. The last step yields the weights and the other rows' scores."""
        model = MODELS[self.model]
        for weights in model.fit(x[: self.training_rows], targets, self.epochs):
            yield weights
        yield weights | {"scores": model.score(weights, x[self.training_rows :])}
