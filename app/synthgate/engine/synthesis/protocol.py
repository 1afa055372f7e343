"""What a synthesis method must provide."""

import importlib.util
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from synthgate.engine.frozen import Frozen
from synthgate.engine.progress import Progress, silent
from synthgate.engine.roles import Roles
from synthgate.engine.tables.table import Table
from synthgate.errors import InputError


@dataclass(frozen=True)
class Training:
    """What a method may learn from."""

    table: Table
    """The training rows, without identifiers."""
    people: np.ndarray
    """Each row's person, numbered from 0."""
    rng: np.random.Generator
    roles: Roles = field(default_factory=Roles)
    epsilon: float | None = None
    delta: float | None = None
    progress: Progress = silent
    orders: tuple[tuple[str, str], ...] = ()
    """Pairs of columns, the first never above the second. Rows that break one are mended later."""


class Model(Protocol):
    """A fitted synthesiser."""

    def sample(self, rows: int | None, rng: np.random.Generator) -> Table:
        """New rows, in the training table's columns, types and precision.

        With `rows` None, as many as it was trained on: a noisy count for a private method.
        """


Fit = Callable[[Training, Any], Model]
Kind = Literal["statistical", "private", "neural", "partial", "genomic"]


@dataclass(frozen=True)
class Method:
    """A registry entry. It names its code, so listing the methods imports none of their extras."""

    name: str
    kind: Kind
    summary: str
    options: type[Frozen]
    entry: str
    """`module:function` of `fit(training, options) -> Model`."""
    private: bool = False
    """Gives differential privacy, so needs an `epsilon` and spends the dataset's budget."""
    extra: str | None = None
    imports: tuple[str, ...] = ()
    """The modules that show the extra to be installed."""

    @property
    def available(self) -> bool:
        return all(importlib.util.find_spec(module) for module in self.imports)

    def require(self) -> None:
        """Refuse a method whose extra is not installed."""
        if not self.available:
            raise InputError(
                "extra_missing",
                f"The method {self.name} needs the `{self.extra}` extra: "
                f"pip install 'synthgate[{self.extra}]'.",
            )

    @property
    def fit(self) -> Fit:
        fit: Fit = pkgutil.resolve_name(self.entry)
        return fit
