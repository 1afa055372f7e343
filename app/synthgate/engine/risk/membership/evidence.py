"""Checks on the evidence itself: is the holdout fit to judge by, and can the release be read?"""

from typing import Any, Literal, Self

import numpy as np
import pyarrow.compute as pc

from synthgate.engine.estimate import Estimate
from synthgate.engine.frozen import Frozen
from synthgate.engine.risk import intervals
from synthgate.engine.risk.attacks.closest_record import nearer
from synthgate.engine.risk.classes import Classes, Cohort, varying
from synthgate.engine.risk.copies.tally import SIGNIFICANCE
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.membership.shift import classifier_scores, shift_of
from synthgate.engine.tables.table import Column, Table

Holdout = Literal["usable", "missing", "incomplete", "overlapping", "shifted", "trained_on"]

HIGHEST_OVERLAP = HIGHEST_UNREAD = 0.005
FEWEST_COLUMNS = 3
TIMES_NEARER = 2
# Hyphens and points belong to numbers, dates and UUIDs.
BREAK, MOST_BREAKS = r"[^\pL\pN.-]+", 3
# Versions 3 and 5 are hashes of something.
RANDOM_UUID = r"(?i)^[0-9a-f]{8}-[0-9a-f]{4}-[1467][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$"


class Evidence(Frozen):
    """What the figures rest on. Only a usable holdout and a comparable release can pass."""

    members: int
    holdout_people: int
    holdout: Holdout
    population_assumed: bool = False
    shift: Estimate = Estimate.not_applicable("Only a holdout that the caller supplies is tested.")
    """The AUC of a classifier that tells the holdout from the training rows; 0.5 is best."""
    shift_allowance: float = 0.0
    """The advantage that the shift alone could give an attack."""
    compared_columns: int = 0
    too_few_columns: bool = False
    absent: tuple[str, ...] = ()
    """Real columns that the release lacks or leaves empty."""
    foreign: tuple[str, ...] = ()
    """Columns in which most released values are unlike any real one."""
    unread: tuple[str, ...] = ()
    """Columns in which many released cells could not be read."""
    packed: tuple[str, ...] = ()
    """Columns with cells of many more parts than any real one: a whole row could be inside."""
    unmatched: tuple[str, ...] = ()
    """Release columns that match no real one that varies. They could hold anything."""
    failure: str | None = None
    """Why these checks could not be finished."""

    @classmethod
    def failed(cls, members: int, holdout_people: int, note: str) -> Self:
        return cls(members=members, holdout_people=holdout_people, holdout="usable", failure=note)


def weigh_evidence(scene: Scene, confidence: float) -> Evidence:
    study, real = scene.study, scene.real[0]
    wanted = [name for name in varying(real.names, real) if name not in study.roles.minted]
    shared = set(scene.shared)
    evidence = Evidence(
        members=scene.members,
        holdout_people=scene.held_out,
        holdout=_holdout(scene, wanted),
        population_assumed=study.population_assumed,
        compared_columns=len(scene.names),
        too_few_columns=len(shared) < max(min(FEWEST_COLUMNS, len(wanted)), 1),
        absent=tuple(name for name in wanted if name not in shared),
    )
    if study.own_split:
        return evidence
    present = (name for name in wanted if name in shared)
    doubts: dict[str, Any] = {
        "foreign": tuple(name for name in present if _foreign(study.release[name], real[name])),
        "unread": tuple(
            c.name for c in study.release if c.name in real and _unread(c, real[c.name])
        ),
        "packed": tuple(column.name for column in study.release if _packed(column, study.training)),
        "unmatched": tuple(column.name for column in study.release if _unmatched(column, scene)),
    }
    if evidence.holdout == "usable" and scene.names:
        doubts |= shift_of(*classifier_scores(scene), confidence)
    return evidence.model_copy(update=doubts)


def _unmatched(released: Column, scene: Scene) -> bool:
    study, name = scene.study, released.name
    if name in study.roles.minted or varying([name], study.training):
        return False
    if not varying([name], study.release) or _labels_rows(released, scene):
        return False
    if name not in study.training:
        return True
    # A column that is constant among the members may have the odd other value among anybody else.
    usual = released.missing | np.isin(released.values, study.training[name].values[:1])
    return bool(1 - usual.mean() > HIGHEST_UNREAD)


def _labels_rows(column: Column, scene: Scene) -> bool:
    """An index that a spreadsheet or a data frame left behind, or random UUIDs."""
    rows = len(column.values)
    if not column.ordered:
        used = column.levels.take(column.values[~column.missing])
        return bool(pc.all(pc.match_substring_regex(used, RANDOM_UUID)).as_py())
    return bool(
        column.type == "integer"
        and len(np.unique(column.values)) == rows
        and np.ptp(column.values) < 2 * (rows + len(scene.people.people))
    )


def _unread(released: Column, real: Column) -> bool:
    too_many = released.unread > HIGHEST_UNREAD * len(released.values)
    return too_many or (released.ordered != real.ordered and not released.missing.all())


def _packed(released: Column, real: Table) -> bool:
    def most_breaks(column: Column) -> int:
        if column.ordered:
            return 0
        used = column.levels.take(np.flatnonzero(np.bincount(column.values + 1)[1:]))
        return pc.max(pc.count_substring_regex(used, BREAK)).as_py() or 0

    breaks = most_breaks(released)
    return breaks > MOST_BREAKS and (
        released.name not in real or breaks > MOST_BREAKS + 2 * most_breaks(real[released.name])
    )


def _foreign(released: Column, real: Column) -> bool:
    given, truth = released.values[~released.missing], real.values[~real.missing]
    if real.type == "text" or not len(truth):
        return False
    if real.ordered:
        return bool(((given < truth.min()) | (given > truth.max())).mean() > 0.5)
    counts = np.bincount(truth, minlength=given.max() + 1)
    return bool((counts[given] == 0).mean() > 0.5 + (counts == 1).sum() / len(truth))


def _holdout(scene: Scene, wanted: list[str]) -> Holdout:
    study = scene.study
    if len(scene.real) < 2:
        return "missing"
    if any(name in study.release and name not in scene.real[1] for name in wanted):
        return "incomplete"
    if not study.own_split and (_shares_people(scene) or _shares_rows(scene)):
        return "overlapping"
    return "usable"


def _shares_people(scene: Scene) -> bool:
    study, name = scene.study, scene.study.roles.person_id
    if name is None or name not in study.training or not study.holdout or name not in study.holdout:
        return False
    held = study.holdout[name]
    shared = np.isin(held.values, study.training[name].values) & ~held.missing
    return bool(shared.mean() > HIGHEST_OVERLAP)


def _shares_rows(scene: Scene) -> bool:
    """Holdout people have a twin, or near twin, in training more often than training people do."""
    if not scene.names:
        return False
    rows, training = scene.whole_rows, Cohort(0, scene.study.training_people)
    others = training.sizes(Classes(rows.real, rows.count))[rows.real]
    others[training.rows] -= 1
    twins = map(Count, scene.counts(others > 0), (scene.members, scene.held_out), strict=True)
    found = scene.by_size.attacked.real
    close = nearer(*found.distances[:, :2].T) >= np.log(TIMES_NEARER)
    near_twins = map(Count.of, scene.by_person(close & (found.rows[:, 0] < training.rows.stop)))
    return any(
        intervals.excess(holdout, members, 1 - SIGNIFICANCE).low > HIGHEST_OVERLAP
        for members, holdout in (twins, near_twins)
    )
