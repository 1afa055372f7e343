"""Near copies: people to whom the release comes nearer than real people ever come to each other.

This is the check that needs no holdout. It also sees a small release that is mostly copies,
which `copied`, a share of all training people, would make light of.
"""

from collections.abc import Sequence

import numpy as np

from synthgate.engine.policy import Policy
from synthgate.engine.risk.attacks import closest_record, shared_values
from synthgate.engine.risk.attacks.view import View
from synthgate.engine.risk.copies.tally import CopyCheck, Tally, by_chance
from synthgate.engine.risk.membership.scene import Scene

# A match is one so near that only this share of real people have a real neighbour as near.
RARITY = 0.005


def views(scene: Scene) -> list[View]:
    return [closest_record.by_size(scene), closest_record.by_rank(scene), shared_values.view(scene)]


def near_copies(scene: Scene, policy: Policy, seen: Sequence[View] = ()) -> CopyCheck:
    seen = seen or views(scene)
    tallies = (_tally(scene, view, len(seen)) for view in seen)
    worst = max(tallies, key=lambda tally: (tally.beyond_chance, tally.people_beyond_chance))
    # The limit on copies holds for the release's own rows too, where they are the fewer.
    released = min(scene.study.release.rows, scene.near_size * len(scene.people.people))
    fewer = min(released / scene.study.training.rows, 1)
    allowed = policy.copied_limit * fewer * worst.members.total
    return worst.report("near_copies", policy.confidence, worst.people_beyond_chance > allowed)


def _tally(scene: Scene, view: View, tests: int) -> Tally:
    people, scores = view.by_person("near copies", scene), view.scores
    assert people.natural is not None
    cutoff = np.quantile(people.natural, 1 - RARITY, method="higher")
    chance = by_chance(int((people.natural > cutoff).sum()), len(people.natural), scene.near_size)
    matched = np.flatnonzero(scores > cutoff)
    rows = scene.row_numbers(scene.rows[matched[np.argsort(-scores[matched], kind="stable")]])
    return Tally(*people.above(cutoff), chance, scene.study.own_split, rows, tests)
