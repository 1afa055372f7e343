"""The kernel that answers a column's questions for synthetic rows."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.synthesis.trees.odds import Floats, apply_stages

# Keep the last rows of a cell, and a handful of rows, from being steered too hard.
CELL_SLACK = 0.3
SHARE_SLACK = 2.0


@njit(cache=True, nogil=True, error_model="numpy")
def _answer(
    asked: NDArray[np.uint32],
    odds: Floats,
    share: float,
    cells: NDArray[np.uint16],
    excess: NDArray[np.float32],
    to_come: NDArray[np.float32],
    spare: NDArray[np.uint32],
) -> int:
    """Draw each row's answer, move the yeses to the end of `asked`, and count the noes.

    The odds are first scaled to give `share` yeses, so that errors in earlier columns do not
    pile up. Then, as in drawing without replacement, each chance is steered against the
    excess of yeses so far in the row's cells. That takes most sampling noise out of every margin
    and every pair of columns, and uses nothing more of the real rows.
    """
    excess[:], to_come[:] = 0, CELL_SLACK
    surplus, room = 0.0, SHARE_SLACK
    for place in range(len(asked)):
        chance = 1 - 1 / (1 + odds[place])
        variance = np.float32(chance * (1 - chance))
        surplus, room = surplus + chance - share, room + chance * (1 - chance)
        if variance > 0:
            for cell in cells[asked[place]]:
                to_come[cell] += variance
    scale = np.exp(-min(max(surplus / room, -1), 1))
    noes = yeses = 0
    for place in range(len(asked)):
        row, chance = asked[place], 1 - 1 / (1 + odds[place])
        variance, answer = np.float32(chance * (1 - chance)), chance > 0.5
        if variance > 0:
            chance, pressure = 1 - 1 / (1 + odds[place] * scale), np.float32(0)
            for cell in cells[row]:
                pressure += excess[cell] / to_come[cell]
            steered = chance - chance * (1 - chance) * min(max(pressure, -1), 1)
            answer = np.random.random() < steered  # noqa: NPY002
            for cell in cells[row]:
                excess[cell] += np.float32(answer - chance)
                to_come[cell] = max(to_come[cell] - variance, np.float32(CELL_SLACK))
        asked[noes] = spare[yeses] = row
        noes, yeses = noes + 1 - answer, yeses + answer
    for place in range(yeses):
        asked[noes + place] = spare[place]
    return noes


@njit(cache=True, nogil=True, error_model="numpy")
def draw_classes(
    bins: NDArray[np.uint8],
    cells: NDArray[np.uint16],
    cell_count: int,
    seed: int,
    limited: int,
    limits: NDArray[np.int32],
    questions: NDArray[np.int64],
    priors: Floats,
    stages: NDArray[np.int64],
    links: NDArray[np.uint32],
    rights: NDArray[np.uint8],
    factors: NDArray[np.float32],
    tables: NDArray[np.float32],
) -> NDArray[np.int32]:
    """Each row's class. `Reach` describes `limited` and `limits`, and `Classifier` the rest."""
    np.random.seed(seed)  # noqa: NPY002  (numba keeps this state for each thread)
    count = len(bins)
    classes, odds = np.zeros(count, np.int32), np.empty(count)
    rows, nodes = np.empty(count, np.uint32), np.empty(count, np.uint32)
    for row in range(count):
        rows[row] = row
    excess, to_come = np.empty(cell_count, np.float32), np.empty(cell_count, np.float32)
    # Where each class begins in `rows`, which end up sorted by class.
    starts = np.zeros(len(questions) + 2, np.int64)
    starts[-1] = count
    for question in range(len(questions)):
        low, middle, high = questions[question, 0], questions[question, 1], questions[question, 2]
        asked = rows[starts[low] : starts[high]]
        odds[: len(asked)] = priors[question, 1]
        apply_stages(
            asked, odds, nodes, bins, limited, limits, questions[question], stages, links, rights,
            factors, tables,
        )  # fmt: skip
        noes = _answer(asked, odds, priors[question, 0], cells, excess, to_come, nodes)
        starts[middle] = starts[low] + noes
        for row in asked[noes:]:
            classes[row] = middle
    return classes
