"""Singling out: a description that fits one row of the release also fits one real person alone."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.policy import Policy
from synthgate.engine.risk.classes import Classes, stacked
from synthgate.engine.risk.further.trial import NO_TRIAL, Trial, TrialRisk
from synthgate.engine.risk.intervals import Count
from synthgate.engine.study import Study

# How many sets of columns are tried, by the columns in a set. Large tables need fewer, as each
# set gives them so many predicates.
SETS = {1: 4, 4: 10, 16: 2}
ROWS_FOR_ALL_SETS = 300_000
RANGES = 20


class SinglingOut(TrialRisk):
    """Over the predicates that are true of one row of the release, for the strongest family.

    A predicate gives one column's exact value, or several columns' categories and ranges.
    """

    columns_in_predicate: int | None = None


def singling_out(study: Study, policy: Policy) -> SinglingOut:
    trial = Trial.of(study)
    if trial is None:
        return SinglingOut.not_applicable(NO_TRIAL)
    tables = trial.training, trial.holdout, trial.release
    rows, names, rng = sum(t.rows for t in tables), trial.by_detail(), study.rng("singling out")

    @cache
    def values(name: str, exact: bool) -> Classes:
        column = stacked(name, tables)
        if exact or not column.ordered:
            return Classes.of_values(column.values).compact()
        bins = Bins.fit(trial.training[name], RANGES + 1)
        return Classes(bins.apply(column), bins.count)

    def family(size: int, sets: int) -> SinglingOut:
        count = min(max(sets * ROWS_FOR_ALL_SETS // rows, 1), sets)
        chosen = [names[i : i + 1] for i in range(min(count, len(names)))]
        if size > 1:
            chosen = [rng.permutation(names)[:size].tolist() for _ in range(count)]
        tallies = [
            _tally(trial, Classes.joint((values(name, size == 1) for name in columns), rows))
            for columns in dict.fromkeys(tuple(sorted(columns)) for columns in chosen)
        ]
        members, others = _counts(trial, np.array(tallies))
        size = min(size, len(names))
        return SinglingOut.of(
            members, others, policy.confidence, len(SETS), columns_in_predicate=size
        )

    families = [family(size, sets) for size, sets in SETS.items()]
    # A family of a few predicates can score high by luck, so a sure finding comes first.
    return max(families, key=lambda f: (f.low, -(f.high or 0) + (f.value or 0)))


def _tally(trial: Trial, classes: Classes) -> tuple[int, int, int]:
    """The predicates; those that isolate a member; the holdout people whom one isolates.

    A holdout person is isolated when no training person fits the predicate, so that members and
    others hide among equally many people, whatever the size of the holdout.
    """
    unique = classes.take(slice(trial.others.rows.stop, None)).sizes() == 1
    members, others = (cohort.sizes(classes)[unique] for cohort in (trial.members, trial.others))
    return len(members), int(np.sum(members == 1)), int(others[members == 0].sum())


def _counts(trial: Trial, tallies: NDArray[np.intp]) -> tuple[Count, Count]:
    """Sets of columns share their people, so together they are worth only the largest of them."""
    _, members, others = tallies.sum(axis=0) / (tallies[:, 0].sum() or 1)
    ratio, worth = trial.others.count / trial.members.count, float(tallies[:, 0].max())
    others_worth = worth * ratio / (1 + ratio)
    return Count(members * worth, worth), Count(min(others / ratio, 1) * others_worth, others_worth)
