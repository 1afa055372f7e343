"""The test that every check for copies ends in: are members matched far more often than chance?

Chance is measured twice. The holdout shows how often the release matches people it never saw.
The real rows show how often they match each other, which needs no holdout and so also exposes
a holdout that was trained on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import expm1
from typing import Any, Literal

from synthgate.engine.estimate import Estimate
from synthgate.engine.risk import intervals
from synthgate.engine.risk.intervals import Count

SIGNIFICANCE, SUSPICION = 0.001, 0.02
TIMES = 3
NOBODY = Count(0, 0)

CheckName = Literal[
    "exact_copies", "near_copies", "outliers", "repeated_rows", "rare_values", "identifiers"
]


class CopyCheck(Estimate):
    """The share of the people tested whom the release matches, beyond chance."""

    check: CheckName
    found: bool = False
    """Whether it fails the release."""
    suspected: bool = False
    """Exact copies that are too few to be sure of, and too unlikely by chance for a pass."""
    people: int = 0
    """The training people matched, among those tested."""
    expected: float = 0.0
    """How many of them chance alone would match."""
    p_value: float = 1.0
    holdout_copied: bool = False
    """The release matches holdout people far beyond chance, so it was made from them too."""
    share_of_release: float | None = None
    """For exact copies: the share of release rows that equal a unique training row."""
    columns: tuple[str, ...] = ()
    """The release's columns in which it was found, where it lies in single columns."""
    rows: tuple[int, ...] = ()
    """Some of the matched rows, by their number in the uploaded table."""
    raises_copied: bool = False
    """It counts whole rows, and finds surely more than chance, so `copied` is at least this."""


def by_chance(twinned: int, tested: int, relative_size: float) -> Count:
    """How often fresh real rows would match `tested` people, if the real rows match `twinned`.

    This is Good and Turing's estimate; `relative_size` is the release's rows over the real rows.
    The count has one hit for each pair of twins, as that is all the evidence there is.
    """
    if not tested:
        return NOBODY
    if not twinned:
        return Count(0, tested / (2 * relative_size))
    return Count(twinned / 2, twinned / 2 / -expm1(-relative_size * twinned / tested))


def several_times(count: Count, control: Count) -> bool:
    """Whether the odds of a match are several times the control's."""
    odds = count.hits * (control.total - control.hits)
    return odds > 0 and odds >= TIMES * control.hits * (count.total - count.hits)


def far_above(count: Count, control: Count, significance: float) -> bool:
    return several_times(count, control) and intervals.fisher(count, control) < significance


@dataclass(frozen=True, eq=False)
class Tally:
    """The people matched among members, in the holdout, and by the real rows' own chance."""

    members: Count
    holdout: Count
    chance: Count
    own_split: bool = False
    """The holdout cannot have been trained on."""
    rows: Sequence[int] = ()
    """Some matched training rows, as the user numbers them."""
    tests: int = 1
    """How many such tallies the check looks at."""

    @cached_property
    def holdout_copied(self) -> bool:
        return not self.own_split and far_above(
            self.holdout, self.chance, SIGNIFICANCE / self.tests
        )

    @property
    def control(self) -> Count:
        return self.holdout if self.holdout.total and not self.holdout_copied else self.chance

    @cached_property
    def beyond_chance(self) -> bool:
        return self.holdout_copied or self._members_stand_out(SIGNIFICANCE / self.tests)

    def _members_stand_out(self, significance: float) -> bool:
        # A few copies are too few to show against the holdout alone, but may against both controls.
        both = Count(self.holdout.hits + self.chance.hits, self.holdout.total + self.chance.total)
        return several_times(self.members, self.control) and any(
            far_above(self.members, control, significance) for control in (self.control, both)
        )

    @property
    def people_beyond_chance(self) -> float:
        sides = (self.members, self.holdout) if self.holdout_copied else (self.members,)
        return sum(side.hits - side.total * self.control.rate for side in sides)

    def report(
        self, check: CheckName, confidence: float, matters: bool = True, **more: Any
    ) -> CopyCheck:
        """`matters` is false where a check allows as many matches as these, chance or not."""
        found, p_value = (
            self.beyond_chance and matters,
            intervals.fisher(self.members, self.control),
        )
        # In a coarse table exact matches are common, so even a large leak may not multiply them.
        sure = check == "exact_copies" and self.control is self.holdout and p_value < SIGNIFICANCE
        suspected = check == "exact_copies" and not found and self._members_stand_out(SUSPICION)
        return CopyCheck(
            **intervals.excess(self.members, self.control, confidence)._asdict(),
            **more,
            check=check,
            found=found,
            suspected=suspected,
            people=round(self.members.hits),
            expected=round(self.members.total * self.control.rate, 1),
            p_value=p_value,
            raises_copied=sure or (found and check in ("exact_copies", "near_copies")),
            holdout_copied=self.holdout_copied,
            rows=tuple(self.rows) if found or suspected else (),
        )
