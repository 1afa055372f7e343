"""What a job asks of synthesis."""

from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from synthgate.engine.frozen import Frozen
from synthgate.engine.synthesis.protocol import Method
from synthgate.engine.synthesis.registry import AUTO, METHODS
from synthgate.engine.synthesis.rules import Rule
from synthgate.errors import explain

MOST_ROWS = 100_000_000


class SynthesisSettings(Frozen):
    """How to make the release."""

    method: str = "auto"
    """One of the names that `GET /v1/methods` lists."""
    rows: int | None = Field(default=None, ge=1, le=MOST_ROWS)
    """By default as many as the real data has; a noisy count under differential privacy."""
    epsilon: float | None = Field(default=None, gt=0)
    """The privacy budget to spend. For private methods and `auto` only."""
    delta: float | None = Field(default=None, gt=0, lt=1)
    options: dict[str, Any] = Field(default_factory=dict)
    """The method's own options."""
    rules: tuple[Rule, ...] = ()
    """What every synthetic row must obey."""

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        if self.method not in METHODS:
            raise ValueError(f"unknown method {self.method!r}; use one of {', '.join(METHODS)}")
        method = METHODS[self.method]
        if self.epsilon is None and method.private:
            raise ValueError(f"{method.name} is differentially private, so it needs an epsilon")
        if self.epsilon is None and self.delta is not None:
            raise ValueError("delta needs an epsilon")
        if self.epsilon is not None and method is AUTO:
            return self
        if self.epsilon is not None and not method.private:
            raise ValueError(
                f"{method.name} gives no differential privacy; drop epsilon or use auto"
            )
        parse_options(method, self.options)
        return self


def parse_options(method: Method, options: dict[str, Any]) -> Frozen:
    """The method's options, or a ValueError that names each faulty one."""
    try:
        return method.options.model_validate(options)
    except ValidationError as error:
        raise ValueError(f"Bad options for {method.name}: {explain(error.errors())}") from None
