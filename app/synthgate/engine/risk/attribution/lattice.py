"""The ways in which an attacker may coarsen or drop quasi-identifiers, and a search over them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.risk.classes import Classes
from synthgate.engine.tables.source import ColumnType
from synthgate.engine.tables.table import DATE_TYPES, Column, Table
from synthgate.engine.tables.transforms import Transform, fit_transforms
from synthgate.engine.threads import generator, in_threads

Node = tuple[int, ...]
"""For each quasi-identifier, its rung: 0 is exact and the last is dropped."""

BANDS = (128, 32, 14, 6)  # roughly how many bands span a number's values, on each rung
CODE = r"^.{0,4}\d.{0,15}$"
YEAR = 365.25
POOLED_SHARE = 0.01
# A rung that keeps more of the values than this is too like the one before to be worth a visit.
MOST_KEPT = 0.7
MOST_VISITS = 100


@dataclass(frozen=True, eq=False)
class Rung:
    """One column at one coarseness."""

    transform: Transform | None
    keys: NDArray[np.uint64]
    """For each distinct value, a random number that it shares with the rest of its group."""


@dataclass(frozen=True, eq=False)
class Ladder:
    """One column from exact to dropped."""

    name: str
    type: ColumnType
    values: Classes
    """Each row's distinct value."""
    rungs: tuple[Rung, ...]

    @classmethod
    def of(cls, column: Column, training: Table, person_id: str | None, seed: int) -> Self:
        """`column` runs on past the training rows, through the other tables."""
        name, values = column.name, Classes.of_values(column.values)
        distinct = Table((column.holding(column.values[values.examples()]),))
        counts = values.take(slice(training.rows)).sizes()
        real = distinct.take(counts > 0)[name]
        keys = generator(seed, f"keys of {name}").integers(2**64, size=values.count, dtype="u8")
        rungs, kept = [Rung(None, keys)], len(real.values)
        for settings in _coarsenings(real, counts[counts > 0]):
            transform = Transform(column=name, **settings)
            coarse = fit_transforms([transform], training, person_id)(distinct)
            groups = Classes.of_values(coarse[name].values)
            left = int(np.count_nonzero(groups.take(counts > 0).sizes()))
            if 1 < left <= MOST_KEPT * kept:
                rungs.append(Rung(transform, keys[groups.ids]))
                kept = left
        rungs.append(Rung(Transform(column=name, action="drop"), np.zeros_like(keys)))
        return cls(name, column.type, values.compact(), tuple(rungs))

    def described(self, rung: int) -> str:
        transform = self.rungs[rung].transform
        if transform is None:
            return self.name
        if transform.width and self.type in DATE_TYPES and transform.width > YEAR:
            return f"{self.name} in bands of {transform.width / YEAR:.0f} years"
        if transform.width:
            unit = " days" if self.type in DATE_TYPES else ""
            return f"{self.name} in bands of {transform.width:.12g}{unit}"
        if transform.unit:
            return f"{self.name} to the {transform.unit}"
        if transform.length:
            return f"{self.name} cut to length {transform.length}"
        if transform.min_count:
            return f"{self.name} with values of under {transform.min_count} people pooled"
        return f"{self.name} dropped"


def _coarsenings(real: Column, counts: NDArray[np.intp]) -> Iterator[dict[str, Any]]:
    """Settings of transforms that suit these distinct values, from fine to coarse."""
    if real.type in DATE_TYPES:
        if real.type == "datetime":
            yield from ({"action": "shorten", "unit": unit} for unit in ("hour", "day"))
        yield {"action": "band", "width": 7}
        yield from ({"action": "shorten", "unit": unit} for unit in ("month", "quarter", "year"))
        yield from ({"action": "band", "width": days} for days in (1826, 3653))
    elif real.ordered:
        yield from ({"action": "band", "width": width} for width in _widths(real))
    elif real.type != "boolean":
        yield from ({"action": "shorten", "length": length} for length in _prefixes(real))
        least = max(int(_round(POOLED_SHARE * counts.sum())), 10)
        if np.mean(counts >= least) < MOST_KEPT:
            yield {"action": "pool", "min_count": least}


def _widths(real: Column) -> list[float]:
    values = real.values[np.isfinite(real.values)]
    spread = np.ptp(np.quantile(values, [0.05, 0.95])) if len(values) else 0
    widths = {_round(spread / bands) for bands in BANDS} if 0 < spread < 1e15 else set()
    return sorted(width for width in widths if width >= (2 if real.type == "integer" else 1e-12))


def _prefixes(real: Column) -> list[int]:
    """Lengths to cut codes to. Most codes, unlike names, are short and have an early digit."""
    levels = real.levels.take(real.values[~real.missing])
    if not len(levels) or pc.mean(pc.match_substring_regex(levels, CODE)).as_py() < 0.5:
        return []
    longest = pc.max(pc.utf8_length(levels)).as_py()
    return list(range(min(longest - 1, 8), 0, -1))


def _round(number: float) -> float:
    """The nearest of 1, 2, 5, 10, 20 and so on."""
    step = round(3 * np.log10(number))
    return float(f"{(1, 2, 5)[step % 3]}e{step // 3}")


class Lattice:
    """Every choice of one rung on each ladder."""

    def __init__(self, ladders: Sequence[Ladder], rows: int) -> None:
        self.ladders = ladders
        self.exact: Node = (0,) * len(ladders)
        self.dropped: Node = tuple(len(ladder.rungs) - 1 for ladder in ladders)
        # Every node's classes are unions of the exact ones, so one row of each stands for all.
        self._cells = Classes.joint((ladder.values for ladder in ladders), rows)
        examples = self._cells.examples()
        self._values = [ladder.values.ids[examples].astype(np.uint32) for ladder in ladders]

    def classes(self, node: Node) -> Classes:
        if node == self.exact:
            return self._cells
        return Classes.of_values(self._keys(node)).take(self._cells.ids)

    def sample(self, node: Node, one_in: int) -> tuple[NDArray[np.intp], Classes]:
        """Some classes picked at random: all of their rows, and the class of each."""
        keys = self._keys(node)
        rows = np.flatnonzero((keys <= np.uint64((2**64 - 1) // one_in)).take(self._cells.ids))
        return rows, Classes.of_values(keys[self._cells.ids[rows]])

    def _keys(self, node: Node) -> NDArray[np.uint64]:
        """A hash of each exact class at this node: the sum of its groups' random numbers."""
        keys = np.zeros(self._cells.count, np.uint64)
        for column in self.known(node):
            _add(keys, self._values[column], self.ladders[column].rungs[node[column]].keys)
        return keys

    def known(self, node: Node) -> list[int]:
        return [column for column, rung in enumerate(node) if rung < self.dropped[column]]

    def names(self, node: Node) -> list[str]:
        return [self.ladders[column].name for column in self.known(node)]

    def worst(self, risk: Callable[[Node], float], finest: Node) -> Node:
        """The riskiest node found that is nowhere finer than `finest`; of equals, the finer.

        One climb starts from the best of the nodes that coarsen all columns alike. The other
        starts from no column and adds them, which finds a leak that noise in many columns hides.
        """
        alike = [
            tuple(
                max(first, min(rung, last - 1))
                for first, last in zip(finest, self.dropped, strict=True)
            )
            for rung in range(max(self.dropped, default=1))
        ]
        starts = (max(alike, key=risk), self.dropped)
        return max(in_threads(partial(self._climb, risk, finest), starts), key=risk)

    def _climb(self, risk: Callable[[Node], float], finest: Node, node: Node) -> Node:
        """Give each column in turn its riskiest rung, until none changes or the visits run out."""
        visited, settled, column = {node}, 0, 0
        while settled < len(node) and len(visited) < MOST_VISITS:
            rungs = range(finest[column], self.dropped[column] + 1)
            others = [moved(node, column, rung) for rung in rungs]
            visited.update(others)
            best = max([node, *others], key=risk)
            settled = settled + 1 if best == node else 1
            node, column = best, (column + 1) % len(node)
        return node

    def described(self, node: Node) -> tuple[str, ...]:
        """What an attacker at this node knows, in words."""
        ladders = [(self.ladders[column], node[column]) for column in self.known(node)]
        return tuple(ladder.described(rung) for ladder, rung in ladders)


def moved(node: Node, column: int, rung: int) -> Node:
    return (*node[:column], rung, *node[column + 1 :])


@njit(cache=True, nogil=True)
def _add(keys: NDArray[np.uint64], values: NDArray[np.uint32], of: NDArray[np.uint64]) -> None:
    for cell in range(len(keys)):
        keys[cell] += of[values[cell]]
