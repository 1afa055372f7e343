"""Near copies: people to whom the release comes nearer than real people ever come to each other.

This is the check that needs no holdout. It also sees a small release that is mostly copies,
which `copied`, a share of all training people, would make light of.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.policy import Policy
from synthgate.engine.risk.attacks import closest_record, shared_values
from synthgate.engine.risk.copies.tally import CopyCheck, Tally, by_chance
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.scene import Scene, Search

# A match is one so near that only this share of real people have a real neighbour as near.
RARITY = 0.005


class View(NamedTuple):
    """The attacked rows' distances under one metric."""

    search: Search
    nearer: Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]
    to_release: NDArray[np.int32]

    @property
    def scores(self) -> NDArray[Any]:
        return self.nearer(self.to_release, self.search.attacked.real.distances[:, 0])


def views(scene: Scene) -> list[View]:
    return [
        View(search, attack.nearer, search.attacked.release.distances[:, 0])
        for search, attack in (
            (scene.by_size, closest_record),
            (scene.by_rank, closest_record),
            (scene.by_value, shared_values),
        )
    ]


def near_copies(scene: Scene, policy: Policy, seen: Sequence[View] = ()) -> CopyCheck:
    seen = seen or views(scene)
    tallies = (_tally(scene, view, len(seen)) for view in seen)
    worst = max(tallies, key=lambda tally: (tally.beyond_chance, tally.people_beyond_chance))
    # The limit on copies holds for the release's own rows too, where they are the fewer.
    fewer = min(scene.study.release.rows / scene.study.training.rows, 1)
    allowed = policy.copied_limit * fewer * worst.members.total
    return worst.report("near_copies", policy.confidence, worst.people_beyond_chance > allowed)


def _tally(scene: Scene, view: View, tests: int) -> Tally:
    # The nearest real person stands in for a release, against the second nearest.
    first, second = view.search.attacked.real.distances[:, :2].T
    natural = np.concatenate(scene.by_person(view.nearer(first, second)))
    cutoff, scores = np.quantile(natural, 1 - RARITY, method="higher"), view.scores
    members, holdout = (Count.of(side > cutoff) for side in scene.by_person(scores))
    size = view.search.metric.release.shape[1] / view.search.metric.real.shape[1]
    chance = by_chance(int((natural > cutoff).sum()), len(natural), size)
    matched = np.flatnonzero(scores > cutoff)
    rows = scene.row_numbers(scene.rows[matched[np.argsort(-scores[matched], kind="stable")]])
    return Tally(members, holdout, chance, scene.study.own_split, rows, tests)
