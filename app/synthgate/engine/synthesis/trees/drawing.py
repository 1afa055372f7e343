"""The kernel that answers a column's questions for synthetic rows."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@njit(cache=True, nogil=True, error_model="numpy")
def draw_classes(
    bins: NDArray[np.uint8],
    cells: NDArray[np.uint16],
    questions: NDArray[np.int64],
    bases: Floats,
    stages: NDArray[np.int64],
    links: NDArray[np.uint32],
    rights: NDArray[np.uint8],
    factors: NDArray[np.float32],
    tables: NDArray[np.float32],
    seed: int,
    pull: float,
) -> NDArray[np.int32]:
    """Each row's class. See `Classifier` for the arrays."""
    count = len(bins)
    np.random.seed(seed)  # noqa: NPY002  (numba keeps this state for each thread)
    classes = np.zeros(count, np.int32)
    rows, spare = np.empty(count, np.uint32), np.empty(count, np.uint32)
    for row in range(count):
        rows[row] = row
    starts = np.zeros(len(questions) + 2, np.int64)
    starts[-1] = count
    odds, at = np.empty(count), np.empty(count, np.uint32)
    size = 1
    for cell in cells.ravel():
        size = max(size, cell + 1)
    excess, to_come = np.empty(size, np.float32), np.empty(size, np.float32)
    for question in range(len(questions)):
        low, middle, high = questions[question, 0], questions[question, 1], questions[question, 2]
        asked = rows[starts[low] : starts[high]]
        odds[: len(asked)] = bases[question]
        for stage in range(questions[question, 3], questions[question, 4]):
            column, first, depth = stages[stage, 0], stages[stage, 1], stages[stage, 2]
            if column >= 0:
                table = tables[first:]
                for place in range(len(asked)):
                    odds[place] *= table[bins[asked[place], column]]
                continue
            link, right, factor = links[first:], rights[first:], factors[first:]
            at[: len(asked)] = 0
            for _ in range(depth):
                for place in range(len(asked)):
                    node = at[place]
                    bin = bins[asked[place], link[node, 0]]
                    at[place] = link[node, 1] + (right[node, bin >> 3] >> (bin & 7) & 1)
            for place in range(len(asked)):
                # The first tree to be certain decides: later ones never saw such rows.
                if 0 < odds[place] < np.inf:
                    odds[place] *= factor[at[place]]

        excess[:] = 0
        to_come[:] = pull
        for place in range(len(asked)):
            chance = odds[place] = 1 - 1 / (1 + odds[place])
            for cell in cells[asked[place]]:
                to_come[cell] += chance * (1 - chance)
        noes = yeses = 0
        for place in range(len(asked)):
            row, chance = asked[place], odds[place]
            answer = chance == 1
            if 0 < chance < 1:
                variance, pressure = np.float32(chance * (1 - chance)), np.float32(0)
                for cell in cells[row]:
                    pressure += excess[cell] / to_come[cell]
                steered = chance - variance * min(max(pressure, -1), 1)
                answer = np.random.random() < steered  # noqa: NPY002
                for cell in cells[row]:
                    excess[cell] += np.float32(answer - chance)
                    to_come[cell] -= variance
            asked[noes] = spare[yeses] = row
            noes, yeses = noes + 1 - answer, yeses + answer
        for place in range(yeses):
            asked[noes + place] = spare[place]
            classes[spare[place]] = middle
        starts[middle] = starts[low] + noes
    return classes
