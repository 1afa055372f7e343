"""Arranges a column's classes as a binary tree of questions, so none needs a dense one-hot."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Question = tuple[int, int, int]
"""Of the classes from the first number up to the last, is it one from the middle number on?"""


def _questions(classes: int, middle_of: Callable[[int, int], int]) -> list[Question]:
    """Each question comes before those that follow from it."""
    questions, spans = [], [(0, classes)]
    while spans:
        low, high = spans.pop()
        if high - low > 1:
            middle = low + 1 if high - low == 2 else middle_of(low, high)
            questions.append((low, middle, high))
            spans += [(low, middle), (middle, high)]
    return questions


def halving(counts: NDArray[np.intp], first_cuts: Sequence[int]) -> list[Question]:
    """Part ordered classes at `first_cuts`, and from then on into halves of their rows."""
    before = np.append(0, counts.cumsum())

    def middle_of(low: int, high: int) -> int:
        imbalance = np.abs(2 * before[low + 1 : high] - before[low] - before[high])
        return next((c for c in first_cuts if low < c < high), low + 1 + int(imbalance.argmin()))

    return _questions(len(counts), middle_of)


def grouping(
    counts: NDArray[np.intp], profiles: NDArray[np.float64]
) -> tuple[NDArray[np.intp], list[Question]]:
    """Part levels along the principal direction of their profiles, so that alike ones stay
    together longest. Returns the order of the levels that the questions refer to."""
    order = np.arange(len(counts))

    def middle_of(low: int, high: int) -> int:
        levels = order[low:high]
        weights = counts[levels] / counts[levels].sum()
        # einsum, unlike BLAS, sums in the same order on any number of threads.
        centred = profiles[levels] - np.einsum("l,lp", weights, profiles[levels])
        spread = weights * np.einsum("lp,lp->l", centred, centred)
        if spread.max() < 1e-18:
            return (low + high) // 2
        scores = np.einsum("lp,p", centred, centred[spread.argmax()])
        for _ in range(3):
            scores = np.einsum("lp,p", centred, np.einsum("l,lp", weights * scores, centred))
        ranks = scores.argsort(kind="stable")
        order[low:high] = levels[ranks]
        share, moment = weights[ranks].cumsum()[:-1], (weights * scores)[ranks].cumsum()[:-1]
        # The cut that parts the scores best, leaning towards halves to keep the series short.
        return low + 1 + int((moment**2 / np.sqrt(share * (1 - share))).argmax())

    return order, _questions(len(counts), middle_of)
