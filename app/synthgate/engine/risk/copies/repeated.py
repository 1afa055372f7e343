"""Copies of rows that the real data holds more than once, which a synthesiser learns first.

A record that was entered twice passes for two people who hide each other, so the other checks
overlook it. Here each repeated row counts once, and is isolated if no other row is near.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.policy import Policy
from synthgate.engine.risk.attacks.closest_record import nearer
from synthgate.engine.risk.copies.tally import NOBODY, CopyCheck, Tally
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scene import Around, Rows, Scene

MOST_ROWS = 4_000
TIMES_NEARER = 2


def repeated_rows(scene: Scene, policy: Policy) -> CopyCheck:
    rows = _one_of_each(scene)
    if len(scene.real) < 2 or not len(rows):
        note = "It takes a holdout, and a real row that is repeated."
        return CopyCheck.not_applicable(note, check="repeated_rows")
    matched = rows[_matched(scene.by_size.around(rows))]
    hits, everybody = scene.counts(matched), (scene.members, scene.held_out)
    members, holdout = map(Count, hits, everybody, strict=True)
    # Rows that repeat by nature are often matched, but no more often for members.
    by_side = Tally(members, holdout, NOBODY, rows=scene.row_numbers(matched))
    # Only the training data may have records entered twice, but chance matches them no more often.
    by_row = replace(
        by_side,
        members=Count(hits[0], scene.counts(rows)[0]),
        holdout=Count.of(scene.by_person(_matched(scene.by_size.attacked))[1]),
    )
    return by_side.report("repeated_rows", policy.confidence, by_row.beyond_chance)


def _one_of_each(scene: Scene) -> Rows:
    """For some repeated rows, one of their holders, picked at random so as to favour no side."""
    rng, whole = scene.study.rng("repeated rows"), scene.whole_rows
    rows = rng.permutation(np.flatnonzero((whole.holders(scene.people) > 1)[whole.real]))
    return rng.permutation(rows[np.unique(whole.real[rows], return_index=True)[1]])[:MOST_ROWS]


def _matched(around: Around) -> NDArray[np.bool_]:
    near, others = around.release.distances[:, 0], around.real.distances
    far = np.where(others > 0, others, others[:, -1:]).min(axis=1)
    return (near == 0) | (nearer(near, far) >= np.log(TIMES_NEARER))
