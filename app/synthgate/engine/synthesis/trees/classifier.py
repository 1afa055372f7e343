"""The chances of a column's classes given earlier columns, as a series of yes-or-no questions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.trees.drawing import draw_classes
from synthgate.engine.synthesis.trees.growing import grow_tree, sweep_columns

P = dict(schedule="TSttttttttS", ev=12., first=20., sw=4., rate=0.7, rate1=1., d1=10, d=5, pull=1., most=48, index=1, order="prim", cells=16, tight=.15, cap=50000)

Question = tuple[int, int, int]
"""Of the classes from the first number up to the last, is it one from the middle number on?"""


@dataclass(frozen=True, eq=False)
class Classifier:
    """Boosted odds for each question, packed for the drawing kernel."""

    questions: NDArray[np.int64]
    """Each question, then the range of its stages."""
    bases: NDArray[np.float64]
    """Each question's odds before any stage."""
    stages: NDArray[np.int64]
    """(column, start in `tables`, 0) for a table; (-1, first node, depth) for a tree."""
    links: NDArray[np.uint32]
    rights: NDArray[np.uint8]
    factors: NDArray[np.float32]
    tables: NDArray[np.float32]

    @classmethod
    def fit(cls, bins, sizes, ordered, counts, repeats, questions, smoothing) -> Self:
        """`bins` has a row for each training row, sorted by class, and `counts` rows a class."""
        offsets = np.append(0, np.cumsum(sizes)).astype(np.uint32)
        starts = np.append(0, np.cumsum(counts)).tolist()
        packed, bases, stages = [], [], []
        links, rights = [np.empty((0, 2), np.uint32)], [np.empty((0, 32), np.uint8)]
        factors, tables = [np.empty(0)], [np.empty(0)]
        nodes = entries = 0
        for low, middle, high in questions:
            start, cut, end = starts[low], starts[middle], starts[high]
            first = len(stages)
            noes, yeses = cut - start, end - cut
            bases.append(yeses / noes)
            if len(sizes) and 4 * min(noes, yeses) > P["ev"] * smoothing:
                rows = slice(start, end)
                if max(noes, yeses) > P["cap"]:
                    a, b = min(noes, P["cap"]), min(yeses, P["cap"])
                    rows = np.append(start + np.arange(a) * noes // a, cut + np.arange(b) * yeses // b)
                    noes, yeses = a, b
                against = np.empty(noes + yeses)
                against[:noes], against[noes:] = yeses / noes, noes / yeses
                data = bins[rows], offsets, ordered, noes, repeats[rows], against
                table = np.ones(offsets[-1])
                grown, swept, dry = True, 0, False
                for step in P["schedule"]:
                    if step == "S":
                        if grown:
                            changed = sweep_columns(*data, P["sw"] * smoothing, table)
                            swept += changed
                            grown = changed > 1
                        continue
                    if dry:
                        continue
                    if step == "T":
                        tree = grow_tree(*data, P["first"] * smoothing, P["rate1"], P["d1"])
                    else:
                        tree = grow_tree(*data, P["ev"] * smoothing, P["rate"], P["d"])
                    if not tree[3]:
                        bases[-1] *= tree[2][0]
                        dry = step == "t"
                        continue
                    grown = True
                    stages.append((-1, nodes, tree[3]))
                    links.append(tree[0]); rights.append(tree[1]); factors.append(tree[2])
                    nodes += len(tree[2])
                if swept:
                    for column in np.flatnonzero(np.add.reduceat(table != 1, offsets[:-1].astype(int))):
                        stages.append((column, entries, 0))
                        tables.append(table[offsets[column] : offsets[column + 1]])
                        entries += len(tables[-1])
            packed.append((low, middle, high, first, len(stages)))
        return cls(
            np.array(packed, np.int64).reshape(-1, 5),
            np.array(bases, np.float64),
            np.array(stages, np.int64).reshape(-1, 3),
            np.concatenate(links),
            np.concatenate(rights),
            np.concatenate(factors, dtype=np.float32),
            np.concatenate(tables, dtype=np.float32),
        )

    def draw(self, bins, cells, rng) -> NDArray[np.int32]:
        return draw_classes(bins, cells, *vars(self).values(), rng.integers(2**32), P["pull"])
