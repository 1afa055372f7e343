"""What the rows that share a value have in common, which tells a person's key from other codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.suggestions import lexicon
from synthgate.engine.tables.suggestions.evidence import ENOUGH_VALUES, Evidence
from synthgate.engine.tables.table import DATE_TYPES, Column

SLIPS = 0.02
# Of the rows with neighbouring values: fewer differ in a trait that merely follows the value.
UNRELATED = 0.2
MOST_COMPARED = 100


@dataclass(frozen=True, eq=False)
class Runs:
    """A table's rows in the order of one column, and otherwise in their own."""

    order: NDArray[np.intp]
    again: NDArray[np.bool_]
    """Whether each row but the first has the value of the one before."""

    @classmethod
    def of(cls, key: Column) -> Self:
        rows = np.flatnonzero(~key.missing)
        order = rows[np.argsort(key.values[rows], kind="stable")]
        return cls(order, np.diff(key.values[order]) == 0)

    def steps(self, trait: Column) -> NDArray[np.float64]:
        """How the trait changes from each row to the next. NaN where either lacks it."""
        return np.diff(np.where(trait.missing, np.nan, trait.values)[self.order])

    def fixes(self, trait: Column, slips: float = SLIPS) -> bool:
        """Rows with the same value have the same trait, and those with the next value do not."""
        steps = self.steps(trait)
        within, between = (
            steps[side & ~np.isnan(steps)] != 0 for side in (self.again, ~self.again)
        )
        enough = len(within) >= ENOUGH_VALUES and len(between) > 0
        return bool(enough and within.mean() <= slips and between.mean() >= UNRELATED)

    def ages(self, age: Column, others: Sequence[Column]) -> bool:
        """Rows with the same value are of one age, or grow older in step with the file or a clock.

        Those of one stratum of a survey are only of about the same age.
        """
        if self.fixes(age, UNRELATED):
            return True
        if not age.ordered:
            return False
        steps = self.steps(age)
        older = self.again & (abs(steps) > 0)
        clocks = [np.diff(self.order), *(self.steps(c) for c in others if _unrelated(c, age))]
        return int(older.sum()) >= ENOUGH_VALUES and any(
            np.mean(steps[older] * clock[older] > 0) >= 1 - SLIPS for clock in clocks
        )


def _unrelated(column: Column, age: Column) -> bool:
    """Unlike an age in months."""
    known = ~column.missing & ~age.missing
    if not column.ordered or known.sum() < ENOUGH_VALUES:
        return False
    (first, shared), (_, second) = np.cov(column.values[known], age.values[known])
    return bool(shared**2 < first * second / 2)


def personal_keys(codes: Sequence[Evidence], evidence: Sequence[Evidence]) -> list[Evidence]:
    """Those codes whose rows share their sex, and their date of birth or their age."""
    sexes = [known for known in evidence if known.holds_sex]
    traits = [known for known in evidence if known.public_topic in (lexicon.BIRTH, lexicon.AGE)]
    if not sexes:
        return []
    sex, others = sexes[0], [known.column for known in evidence[:MOST_COMPARED]]

    def keeps(code: Evidence, runs: Runs, trait: Evidence) -> bool:
        if trait.column.type in DATE_TYPES:
            return code.distinct >= trait.distinct >= ENOUGH_VALUES and runs.fixes(trait.column)
        # A code for each age and sex has no more values than they have together.
        finer = code.distinct > trait.distinct * sex.distinct
        return finer and trait.distinct > 2 and runs.ages(trait.column, others)

    def personal(code: Evidence) -> bool:
        runs = Runs.of(code.column)
        return runs.fixes(sex.column) and any(keeps(code, runs, trait) for trait in traits)

    return [code for code in codes if traits and code.distinct >= ENOUGH_VALUES and personal(code)]


def count_or_key(known: Evidence, columns: Sequence[Column]) -> Evidence:
    """`num_employee` is a count, unless its rows stand together or share a trait."""
    if not known.maybe_count or known.filled - known.distinct < ENOUGH_VALUES:
        return known
    runs = Runs.of(known.column)
    together = np.mean(np.diff(runs.order)[runs.again] == 1) > 0.5
    traits = (column for column in columns[:MOST_COMPARED] if column is not known.column)
    return known if together or any(map(runs.fixes, traits)) else replace(known, counts=True)
