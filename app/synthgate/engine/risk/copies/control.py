"""The positive control: plant ever larger leaks in this release, and see which one fails it."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from synthgate.engine.estimate import Estimate
from synthgate.engine.policy import Policy
from synthgate.engine.risk.attacks.view import View
from synthgate.engine.risk.classes import Classes
from synthgate.engine.risk.copies.copied import assess_copied
from synthgate.engine.risk.copies.lone import Lone
from synthgate.engine.risk.copies.near import near_copies, views
from synthgate.engine.risk.membership.scene import Rows, Scene

SHARES = (0.0005, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25)
# Rows repeat by nature where this share of rows made of shuffled columns are real rows too.
COARSE = 0.1


class Control(Estimate):
    """The smallest share of training people whose exact copies would have failed this release.

    It is 1 where not even a quarter would.
    """

    disguised: float | None = None
    """The same, for copies with one cell of each row swapped for another person's."""
    blind: bool = False
    """Copies go unseen because real people appear many times over, as if they were several."""


def positive_control(scene: Scene, policy: Policy) -> Control:
    rng, rows = scene.study.rng("control"), scene.whole_rows
    turn = rng.permutation(scene.members)[scene.study.training_people]
    leaks = {share: np.flatnonzero(turn < ceil(share * scene.members)) for share in SHARES}
    lone = Lone(scene, rows)

    def caught_exactly(planted: Rows) -> bool:
        size = scene.exact_size + len(planted) / len(rows.real)
        tally = lone.tally(np.concatenate([rows.release, rows.real[planted]]), size)
        check = tally.report("exact_copies", policy.confidence)
        return check.found or (check.raises_copied and (check.low or 0) > policy.copied_limit)

    def caught_disguised(planted: Rows) -> bool:
        swapped, donors = (
            rng.integers(n, size=len(planted)) for n in (len(scene.names), len(turn))
        )
        seen = [_planted(scene, view, planted, donors, swapped) for view in views(scene)]
        return _fails(scene, policy, seen)

    exact, disguised = (
        next((share for share, planted in leaks.items() if caught(planted)), 1.0)
        for caught in (caught_exactly, caught_disguised)
    )
    exact = min(exact, disguised)
    blind = exact == 1 and len(lone.rows) < len(rows.real) / 2 and not _coarse(scene)
    return Control(value=exact, low=exact, high=exact, disguised=disguised, blind=blind)


def _planted(scene: Scene, view: View, rows: Rows, donors: Rows, swapped: Rows) -> View:
    """The view with these rows in the release, each with one column from its donor."""
    metric = view.search.metric
    codes = np.where(
        metric.source[:, None] == swapped, metric.real[:, donors], metric.real[:, rows]
    )
    found = metric.index(codes).nearest(metric.real[:, scene.rows], metric.costs)
    return view._replace(to_release=np.minimum(view.to_release, found.distances[:, 0]))


def _fails(scene: Scene, policy: Policy, seen: Sequence[View]) -> bool:
    if near_copies(scene, policy, seen).found:
        return True
    if not scene.held_out:
        return False
    attacks = [view.by_person(str(i), scene) for i, view in enumerate(seen)]
    return (assess_copied(attacks, policy.confidence).low or 0) > policy.copied_limit


def _coarse(scene: Scene) -> bool:
    rng, rows = scene.study.rng("coarse"), len(scene.whole_rows.real)
    parts = (Classes(np.append(c.real, rng.permutation(c.real)), c.count) for c in scene.columns)
    real, shuffled = np.split(Classes.joint(parts, 2 * rows).ids, 2)
    return bool(np.isin(shuffled, real).mean() >= COARSE)
