"""The kernels that take rows through a question's stages. `Classifier` describes the arrays."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@njit(cache=True, nogil=True)
def find_cells(
    asked: NDArray[np.uint32],
    cells: NDArray[np.uint32],
    bins: NDArray[np.uint8],
    stage: NDArray[np.int64],
    links: NDArray[np.uint32],
    rights: NDArray[np.uint8],
) -> None:
    """Set each row's cell in one stage: its bin in a column, or its leaf in a tree."""
    column, first, depth = stage[0], stage[1], stage[2]
    if column >= 0:
        for place in range(len(asked)):
            cells[place] = bins[asked[place], column]
        return
    link, right = links[first:], rights[first:]
    cells[: len(asked)] = 0
    for _ in range(depth):
        for place in range(len(asked)):
            node = cells[place]
            bin = bins[asked[place], link[node, 0]]
            cells[place] = link[node, 1] + (right[node, bin >> 3] >> (bin & 7) & 1)


@njit(cache=True, nogil=True, error_model="numpy")
def apply_stages(
    asked: NDArray[np.uint32],
    odds: Floats,
    cells: NDArray[np.uint32],
    bins: NDArray[np.uint8],
    limited: int,
    limits: NDArray[np.int32],
    question: NDArray[np.int64],
    stages: NDArray[np.int64],
    links: NDArray[np.uint32],
    rights: NDArray[np.uint8],
    factors: NDArray[np.float32],
    tables: NDArray[np.float32],
) -> None:
    """Multiply each row's `odds` of a yes by all that the question knows. Overwrites `cells`."""
    for stage in stages[question[3] : question[4]]:
        find_cells(asked, cells, bins, stage, links, rights)
        factor = (tables if stage[0] >= 0 else factors)[stage[1] :]
        for place in range(len(asked)):
            # The first tree to be certain decides: later ones never saw such rows.
            if 0 < odds[place] < np.inf:
                odds[place] *= factor[cells[place]]
    if question[0] >= limited:
        for place in range(len(asked)):
            if limits[asked[place], 0] >= question[1]:
                odds[place] = np.inf
            elif limits[asked[place], 1] < question[1]:
                odds[place] = 0
