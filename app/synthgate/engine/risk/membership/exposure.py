"""What gives members away: the columns, the subgroups and the rows."""

from collections.abc import Iterator

import numpy as np

from synthgate.engine.frozen import Frozen
from synthgate.engine.learn.cells import SMALL_CELL, Cells
from synthgate.engine.risk import intervals
from synthgate.engine.risk.copies.tally import SIGNIFICANCE
from synthgate.engine.risk.exposed import MOST_ROWS, MOST_SUBGROUPS, ExposedRow, Subgroup
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.membership.scores import ROC_RATES, Scores

MOST_COLUMNS = 10


class ExposedColumn(Frozen):
    column: str
    advantage: float
    """How much more often the release has a member's own value than a holdout person's: in the
    row most like theirs, or, for a value that is theirs alone, anywhere."""


class Exposure(Frozen):
    """Each list runs from the strongest cause down, and leaves out what could be chance."""

    columns: tuple[ExposedColumn, ...] = ()
    subgroups: tuple[Subgroup, ...] = ()
    """Their `risk` is the strongest attack's advantage within the group."""
    rows: tuple[ExposedRow, ...] = ()
    """A row of each person whom it flags most surely. Their `risk` is the share of members with
    such a score that chance does not explain."""


def exposure(scene: Scene, strongest: Scores) -> Exposure:
    def advantage(cutoff: float) -> intervals.Bounds:
        return intervals.difference(*strongest.above(cutoff), 1 - SIGNIFICANCE / len(ROC_RATES))

    cutoff = max(map(strongest.cutoff, ROC_RATES), key=lambda cutoff: advantage(cutoff).low)
    if advantage(cutoff).low <= 0:
        return Exposure()
    groups = (g for g in _subgroups(scene, strongest, cutoff) if g.risk > advantage(cutoff).value)
    return Exposure(
        columns=tuple(sorted(_columns(scene), key=lambda c: -c.advantage)[:MOST_COLUMNS]),
        subgroups=tuple(sorted(groups, key=lambda group: -group.risk)[:MOST_SUBGROUPS]),
        rows=tuple(_rows(scene, strongest)),
    )


def _columns(scene: Scene) -> Iterator[ExposedColumn]:
    confidence = 1 - SIGNIFICANCE / len(scene.names)
    for column in scene.columns:
        own = column.real[scene.rows]
        released = np.bincount(column.release, minlength=column.count) > 0
        lone = (released & (column.holders(scene.people) == 1))[own]
        beside = column.release[scene.by_value.attacked.release.rows[:, 0]] == own
        gap = max(
            intervals.difference(Count.of(members), Count.of(others), confidence)
            for members, others in map(scene.by_person, (lone, beside))
        )
        if gap.low > 0:
            yield ExposedColumn(column=column.name, advantage=gap.value)


def _subgroups(scene: Scene, scores: Scores, cutoff: float) -> Iterator[Subgroup]:
    names = [name for name in scene.study.roles.quasi_identifiers if name in scene.targets]
    for column in scene.targets.select(names).take(scene.first_rows):
        name, cells = column.name, Cells.of(column, np.arange(len(column.values)))
        members, others = np.split(cells.apply(column), [len(scores.members)])
        for cell, label in enumerate(cells.labels):
            inside = Scores(name, scores.members[members == cell], scores.others[others == cell])
            gap = intervals.difference(*inside.above(cutoff), 1 - SIGNIFICANCE)
            if min(len(inside.members), len(inside.others)) >= SMALL_CELL and gap.low > 0:
                yield Subgroup(column=name, group=label, people=len(inside.members), risk=gap.value)


def _rows(scene: Scene, scores: Scores) -> Iterator[ExposedRow]:
    highest = np.argsort(-scores.members, kind="stable")[:MOST_ROWS]
    numbers = scene.row_numbers(scene.rows[scene.first_rows[highest]])
    for number, score in zip(numbers, scores.members[highest], strict=True):
        members, others = (scores.members >= score).mean(), (scores.others >= score).mean()
        if members > others:
            yield ExposedRow(row=number, risk=1 - others / members)
