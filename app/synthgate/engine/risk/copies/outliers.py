"""Copied outliers: a few copies of the most isolated people vanish in any average."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.policy import Policy
from synthgate.engine.risk.attacks.closest_record import nearer
from synthgate.engine.risk.copies.lone import Lone
from synthgate.engine.risk.copies.tally import CopyCheck, Tally, by_chance
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scene import Rows, Scene

MOST_ISOLATED = (0.1, 0.02, 0.005)
TIMES_NEARER = 4
UNUSUAL_ROWS, MATCHED_ROWS = 4_000, 1_000


def outliers(scene: Scene, policy: Policy) -> CopyCheck:
    rows = _suspects(scene)
    release, real = (found.distances for found in scene.by_size.around(rows))
    everybody = (scene.members, scene.held_out)

    def tally(isolation: float) -> Tally:
        def matched(near: NDArray[Any], far: NDArray[Any]) -> Rows:
            return rows[(far >= isolation) & (nearer(near, far) >= np.log(TIMES_NEARER))]

        copied, twinned = matched(release[:, 0], real[:, 0]), matched(real[:, 0], real[:, 1])
        members, holdout = map(Count, scene.counts(copied), everybody, strict=True)
        chance = by_chance(sum(scene.counts(twinned)), scene.people.count, scene.near_size)
        return Tally(members, holdout, chance, scene.study.own_split, scene.row_numbers(copied))

    tiers = np.quantile(scene.by_size.attacked.nearest[1], [1 - share for share in MOST_ISOLATED])
    tallies = [tally(isolation) for isolation in tiers]
    worst = max(tallies, key=lambda tally: tally.beyond_chance)
    return worst.report("outliers", policy.confidence)


def _suspects(scene: Scene) -> Rows:
    """The rows with the rarest values: among all, and among those matched exactly or twinned."""
    metric, lone = scene.by_size.metric, Lone(scene, scene.whole_rows)
    unusual = np.zeros(metric.real.shape[1], np.int32)
    for costs, codes in zip(metric.costs, metric.real, strict=True):
        unusual += costs.take(codes)
    # A coarse table is full of ties, which must not go to the members for coming first.
    rank = unusual + scene.study.rng("outliers").random(len(unusual))
    matched = np.concatenate([lone.matched(scene.whole_rows.release), lone.twinned_rows])
    chosen = [
        some[np.argsort(-rank[some])[:most]]
        for some, most in ((np.arange(len(rank)), UNUSUAL_ROWS), (matched, MATCHED_ROWS))
    ]
    return np.unique(np.concatenate(chosen))
