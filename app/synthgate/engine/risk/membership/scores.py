"""Membership disclosure: from the scores that attacks give people, to one figure with bounds.

Nothing here knows of tables, so any kind of data that can be scored by person is judged alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import hypot
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from synthgate.engine.estimate import Estimate
from synthgate.engine.frozen import Frozen
from synthgate.engine.learn.discriminator import auc
from synthgate.engine.risk import intervals
from synthgate.engine.risk.intervals import Bounds, Count

ALPHAS = (0.001, 0.01, 0.05, 0.1)
ROC_RATES = np.unique(np.concatenate([np.geomspace(0.001, 0.1, 13), np.linspace(0.1, 1, 19)]))
# The shares of people whom a cut-off may flag: evenly spaced, and closer at both ends.
_TAIL = np.geomspace(0.0005, 0.02, 12)
CUTOFF_SHARES = np.concatenate([_TAIL, np.linspace(0.03, 0.97, 95), 1 - _TAIL])
# Relative F1 divides by almost nothing when almost everybody is a member.
HIGHEST_MEMBER_SHARE = 0.9
# People are dealt into groups, and each choice of half of the groups is one row of flags.
GROUPS = 8
HALVES = np.array(
    [flags for flags in product((0.0, 1.0), repeat=GROUPS) if 2 * sum(flags) == GROUPS]
)


@dataclass(frozen=True, eq=False)
class Scores:
    """One attack's score for each person, higher for a likelier member.

    Every attack of one assessment must score the same people in the same order.
    """

    name: str
    members: NDArray[Any]
    others: NDArray[Any]
    finds_copies: bool = False
    proven_cutoff: float | None = None
    natural: NDArray[Any] | None = None
    """For an attack that finds copies: the scores that real people give each other."""

    @cached_property
    def ranked_others(self) -> NDArray[Any]:
        return np.sort(self.others)

    def above(self, cutoff: float) -> tuple[Count, Count]:
        return Count.of(self.members > cutoff), Count.of(self.others > cutoff)

    def cutoff(self, false_positive_rate: float) -> float:
        """The lowest score that no more than this share of non-members exceed."""
        allowed = int(false_positive_rate * len(self.others) + 1e-9)
        return float(self.ranked_others[-allowed - 1]) if allowed < len(self.others) else -np.inf


class Point(Frozen):
    """The shares of non-members and of members that one cut-off flags."""

    fpr: float
    tpr: float


class AttackResult(Frozen):
    name: str
    advantage: Estimate
    auc: float
    p_value: float
    """The chance of so high an AUC if the attack knew nothing (Mann and Whitney's test)."""
    power: tuple[Point, ...]
    """The share of members found at false positive rates of 0.1%, 1%, 5% and 10%, as far as the
    holdout resolves them."""
    roc: tuple[Point, ...]
    proven: Point | None = None
    """The rates at the cut-off that the attack's theory gives, where it gives one."""


class Membership(Estimate):
    """How well the strongest attack tells members from others: advantage or relative F1."""

    advantage: float | None = None
    """The true positive rate less the false positive rate."""
    relative_f1: float | None = None
    """The gain in F1 over calling everybody a member, at the members' share of the population."""
    precision: float | None = None
    """The chance that a person whom the attack flags is a member."""
    attack: str | None = None
    published: Estimate = Estimate.not_applicable("The published attack was not run.")
    """Relative F1 of the Hamming attack on the quasi-identifiers, at its best distance."""
    attacks: tuple[AttackResult, ...] = ()


class _Flagged(NamedTuple):
    """People above each cut-off, of shape (group, members or others, cut-off), and of how many."""

    hits: NDArray[np.intp]
    totals: NDArray[np.intp]


def assess_membership(
    attacks: Sequence[Scores],
    member_share: float,
    confidence: float,
    rng: np.random.Generator,
    published: Scores | None = None,
) -> Membership:
    """Choose an attack and a cut-off on half of the people, and measure on the rest.

    `member_share` is the training people's share of the population.
    """
    share = min(member_share, HIGHEST_MEMBER_SHARE)
    sides = (attacks[0].members, attacks[0].others)
    groups = [rng.permutation(len(side)) % GROUPS for side in sides]
    flagged = [_flagged(scores, groups) for scores in attacks]
    every = _Flagged(np.concatenate([f.hits for f in flagged], axis=2), flagged[0].totals)

    held_out = len(attacks[0].others)
    counts = _cross_fitted(every, _advantage)
    advantage = intervals.difference(*counts, confidence)
    f1_counts = _cross_fitted(every, lambda tpr, fpr: _relative_f1(tpr, fpr, share, held_out))
    f1 = _relative_f1_bounds(*f1_counts, share, held_out, confidence)
    tpr, fpr = (count.rate for count in (f1_counts if f1.value > advantage.value else counts))
    results = [_result(*attack, confidence) for attack in zip(attacks, flagged, strict=True)]
    results.sort(key=lambda result: -(result.advantage.value or 0))
    figures = {"published": _published(published, share, confidence)} if published else {}
    return Membership(
        **intervals.highest(advantage, f1).clipped()._asdict(),
        **figures,
        advantage=advantage.value,
        relative_f1=f1.value,
        precision=share * tpr / (share * tpr + (1 - share) * max(fpr, 1 / held_out)),
        attack=results[0].name,
        attacks=tuple(results),
    )


def _flagged(scores: Scores, groups: Sequence[NDArray[np.intp]]) -> _Flagged:
    sides = (scores.members, scores.others)
    ranked = np.sort(np.concatenate(sides))
    cutoffs = np.unique(ranked[(CUTOFF_SHARES * len(ranked)).astype(int)])

    def above(side: NDArray[Any], group: NDArray[np.intp]) -> NDArray[np.intp]:
        """Each group's size, and then its people above each cut-off."""
        cells = cutoffs.searchsorted(side) * GROUPS + group
        counts = np.bincount(cells, minlength=(len(cutoffs) + 1) * GROUPS).reshape(-1, GROUPS)
        return counts[::-1].cumsum(axis=0)[::-1].T

    hits = np.stack(list(map(above, sides, groups, strict=True)), axis=1)
    return _Flagged(hits, hits[..., 0])


def _cross_fitted(flagged: _Flagged, merit: Callable[[Any, Any], Any]) -> tuple[Count, Count]:
    """The members and others flagged in a half, at the cut-off that the other half chose.

    The mean over every half takes away the luck of one split. It still counts as one half, as
    each person's luck sways the choice made for the others.
    """
    hits, totals = (np.tensordot(HALVES, counts, 1) for counts in flagged)
    chosen = merit(*(hits / np.maximum(totals, 1)[..., None]).swapaxes(0, 1)).argmax(axis=1)
    rest = flagged.hits.sum(axis=0) - hits
    measured = rest[np.arange(len(HALVES)), :, chosen].mean(axis=0)
    members, others = map(Count, measured.tolist(), totals.mean(axis=0).tolist(), strict=True)
    return members, others


def _advantage(tpr: Any, fpr: Any) -> Any:
    return tpr - fpr


def _relative_f1(tpr: Any, fpr: Any, share: float, held_out: float = np.inf) -> Any:
    """A false positive rate below one in `held_out` people cannot be told from that."""
    fpr = np.maximum(fpr, 1 / held_out)
    f1 = 2 * share * tpr / (share * tpr + (1 - share) * fpr + share)
    naive = 2 * share / (1 + share)
    return (f1 - naive) / (1 - naive)


def _relative_f1_bounds(
    members: Count, others: Count, share: float, held_out: int, confidence: float
) -> Bounds:
    tpr, fpr = (intervals.proportion(count, confidence) for count in (members, others))
    value = float(_relative_f1(tpr.value, fpr.value, share, held_out))

    def reach(true: float, false: float) -> float:
        by_true = _relative_f1(true, fpr.value, share, held_out) - value
        return hypot(by_true, _relative_f1(tpr.value, false, share) - value)

    return Bounds(value, value - reach(tpr.low, fpr.high), value + reach(tpr.high, fpr.low))


def _published(scores: Scores, share: float, confidence: float) -> Estimate:
    """As published: the best cut-off is chosen and measured on the same people."""
    cutoffs = np.append(-np.inf, np.union1d(scores.members, scores.others))
    best = max(
        _relative_f1_bounds(*scores.above(c), share, len(scores.others), confidence)
        for c in cutoffs
    )
    return Estimate(**best.clipped()._asdict())


def _result(scores: Scores, flagged: _Flagged, confidence: float) -> AttackResult:
    sides = scores.ranked_others, np.sort(scores.members)

    def points(*cutoffs: float) -> list[Point]:
        rates = (1 - side.searchsorted(cutoffs, "right") / len(side) for side in sides)
        others, members = (rate.round(5).tolist() for rate in rates)
        return [Point(fpr=fpr, tpr=tpr) for fpr, tpr in zip(others, members, strict=True)]

    advantage = intervals.difference(*_cross_fitted(flagged, _advantage), confidence)
    area = auc(scores.others, scores.members)
    error = intervals.area_error(len(scores.members), len(scores.others))
    resolved = [alpha for alpha in ALPHAS if alpha * len(scores.others) >= 1]
    power = zip(resolved, points(*map(scores.cutoff, resolved)), strict=True)
    curve = points(np.inf, *np.unique(list(map(scores.cutoff, ROC_RATES)))[::-1])
    return AttackResult(
        name=scores.name,
        advantage=Estimate(**advantage.clipped()._asdict()),
        auc=area,
        p_value=float(ndtr((0.5 - area) / error)),
        power=tuple(Point(fpr=alpha, tpr=point.tpr) for alpha, point in power),
        roc=tuple(dict.fromkeys(curve)),
        proven=None if scores.proven_cutoff is None else points(scores.proven_cutoff)[0],
    )
