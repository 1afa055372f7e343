"""Exact copies: unique real people whose whole row is in the release, however few they are."""

import numpy as np

from synthgate.engine.policy import Policy
from synthgate.engine.risk.copies.lone import Lone
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.scene import Scene


def exact_copies(scene: Scene, policy: Policy) -> CopyCheck:
    rows, study = scene.whole_rows, scene.study
    tally = Lone(scene, rows).tally(rows.release)
    copied = np.zeros(rows.count, bool)
    copied[rows.real[tally.rows[tally.rows < study.training.rows]]] = True
    share = min(copied[rows.release].sum() / study.release.rows, 1)
    found = tally.beyond_chance(scene)
    return tally.report(scene, "exact_copies", found, policy.confidence, share_of_release=share)
