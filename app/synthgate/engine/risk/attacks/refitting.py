"""Refits a fitted `trees` to the release and to each half of the real people, and compares them."""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.synthesis.trees.conditional import Conditional
from synthgate.engine.synthesis.trees.model import Trees
from synthgate.engine.synthesis.trees.odds import Floats, apply_stages, find_cells
from synthgate.engine.tables.table import Column
from synthgate.engine.threads import in_threads

Ratios = NDArray[np.float16]

RELEASE = 2
"""A row's source is this, or its half: 0 or 1."""
# The information that pulls each change of odds towards none, and the share of it that is made.
PRIOR, RATE = 10.0, 0.8
QUARTERS = 4


def column_ratios(
    model: Trees, column: Callable[[str], Column], source: NDArray[np.uint8]
) -> list[tuple[Ratios, Ratios]]:
    """For each column, each real row's log likelihood ratio given the columns before it: in all,
    and the part that comes from moving a number up or down. The release's rows come last."""
    sizes, real = np.bincount(source), np.count_nonzero(source < RELEASE)
    bins = [conditional.predictor.bins for conditional in model.conditionals.values()]
    codes = in_threads(lambda each: each.apply(column(each.name)), bins)
    groups = [_groups(own, each.ordered) for own, each in zip(codes, bins, strict=True)]

    def of_column(conditional: Conditional) -> tuple[Ratios, Ratios]:
        matrix, reach, classes = conditional.seen(column, codes)
        derived = (_groups(own, True) for own in matrix.T[: -len(conditional.inputs) or None])
        grouped = np.array([*derived, *(groups[i] for i in conditional.inputs)], np.uint32)
        order = classes.astype(np.int16).argsort(kind="stable")
        starts = classes[order].searchsorted(np.arange(len(conditional.classes) + 1))
        matrix, sources, reach = matrix.take(order, axis=0), source[order], reach.taken(order)
        ratios, residuals = log_ratios(
            matrix, grouped.reshape(-1, 256), starts, sources, sizes, conditional.first_ascending,
            reach.first, reach.limits, *conditional.classifier,
        )  # fmt: skip

        moved, asked = np.zeros(len(source)), np.flatnonzero(residuals).astype(np.uint32)
        if len(asked):
            # Scaled like the answers to an even question.
            errors = residuals[asked] / (2 * np.sqrt(np.mean(residuals[asked] ** 2)))
            left, weights = errors.copy(), np.full(len(asked), 1 / 4)
            for at in conditional.movers:
                cells = grouped[at][matrix[asked, at]]
                _refit_cells(asked, cells, errors, left, weights, sources, sizes, moved)
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        whole, part = (own[places[:real]].astype(np.float16) for own in (ratios + moved, moved))
        return whole, part

    return in_threads(of_column, model.conditionals.values())


def _groups(codes: NDArray[np.uint8], ordered: bool) -> NDArray[np.intp]:
    """Each bin's group. A number's effect is smooth, so the bins of each quarter share one."""
    if not ordered:
        return np.arange(256)
    counts = np.bincount(codes, minlength=256)[1:]
    return np.append(0, 1 + (counts.cumsum() - counts // 2) * QUARTERS // (counts.sum() + 1))


@njit(cache=True, nogil=True, error_model="numpy")
def _refit_cells(
    asked: NDArray[np.uint32],
    cells: NDArray[np.uint32],
    errors: Floats,
    left: Floats,
    weights: Floats,
    source: NDArray[np.uint8],
    sizes: NDArray[np.intp],
    ratios: Floats,
) -> None:
    """Shift each cell's odds for each source, and add what that says of each row to `ratios`.

    `errors` are the answers less their chances, `left` what earlier shifts have left of those, and
    `weights` their variances. `sizes` are the rows of each source.
    """
    used = 0
    for place in range(len(asked)):
        used = max(used, int(cells[place]) + 1)
    sums = np.zeros((used, RELEASE + 1, 2))
    for place in range(len(asked)):
        sums[cells[place], source[asked[place]], 0] += left[place]
        sums[cells[place], source[asked[place]], 1] += weights[place]
    for table in range(RELEASE + 1):
        prior = PRIOR * max(sizes[table], 1) * 2 / (sizes[0] + sizes[1])
        for cell in range(used):
            sums[cell, table, 0] *= RATE / (sums[cell, table, 1] + prior)
    for place in range(len(asked)):
        cell, own = cells[place], source[asked[place]]
        left[place] -= sums[cell, own, 0] * weights[place]
        other = sums[cell, np.uint8(own == 0), 0]
        ratios[asked[place]] += errors[place] * (sums[cell, RELEASE, 0] - other)


@njit(cache=True, nogil=True, error_model="numpy")
def log_ratios(
    bins: NDArray[np.uint8],
    groups: NDArray[np.uint32],
    starts: NDArray[np.intp],
    source: NDArray[np.uint8],
    sizes: NDArray[np.intp],
    ascending: int,
    limited: int,
    limits: NDArray[np.int32],
    questions: NDArray[np.int64],
    priors: Floats,
    stages: NDArray[np.int64],
    links: NDArray[np.uint32],
    rights: NDArray[np.uint8],
    factors: NDArray[np.float32],
    tables: NDArray[np.float32],
) -> tuple[Floats, Floats]:
    """How much likelier each real row's class is by the release's model than by the other half's;
    and how far it ranks above the expected one, among the classes from `ascending` on.

    Rows are sorted by class, and `starts` says where each class begins. `groups` joins each
    predictor's bins. `Reach` describes `limited` and `limits`, and `Classifier` the rest.
    """
    count = len(bins)
    ratios, errors, left = np.zeros(count), np.empty(count), np.empty(count)
    rows, cells, weights = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count)
    residuals = np.zeros(count)
    for number in range(len(questions)):
        question, first = questions[number], starts[questions[number, 0]]
        asked = rows[: starts[question[2]] - first]
        for place in range(len(asked)):
            asked[place], errors[place] = first + place, priors[number, 1]
        apply_stages(
            asked, errors, cells, bins, limited, limits, question, stages, links, rights, factors,
            tables,
        )  # fmt: skip
        doubtful = 0
        for place in range(len(asked)):
            row, chance = asked[place], 1 - 1 / (1 + errors[place])
            error = (row >= starts[question[1]]) - chance
            asked[doubtful], errors[doubtful], left[doubtful] = row, error, error
            weights[doubtful] = (chance * (1 - chance) + error**2) / 2
            residuals[row] += error * len(asked) * (question[0] >= ascending and 0 < chance < 1)
            doubtful += 0 < chance < 1
        asked = asked[:doubtful]

        # First the odds that all rows share, and then each stage's.
        cells[:doubtful] = 0
        _refit_cells(asked, cells, errors, left, weights, source, sizes, ratios)
        for stage in stages[question[3] : question[4]]:
            find_cells(asked, cells, bins, stage, links, rights)
            if stage[0] >= 0:
                for place in range(doubtful):
                    cells[place] = groups[stage[0], cells[place]]
            _refit_cells(asked, cells, errors, left, weights, source, sizes, ratios)
    return ratios, residuals
