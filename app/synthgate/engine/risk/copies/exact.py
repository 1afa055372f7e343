"""Exact copies: unique real people whose whole row is in the release, however few they are."""

import numpy as np

from synthgate.engine.policy import Policy
from synthgate.engine.risk.copies.lone import Lone
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.membership.scene import Scene


def exact_copies(scene: Scene, policy: Policy) -> CopyCheck:
    rows, study = scene.whole_rows, scene.study
    lone = Lone(scene, rows)
    matched = lone.matched(rows.release)
    copied = np.zeros(rows.count, bool)
    copied[rows.real[matched[matched < study.training.rows]]] = True
    share = min(copied[rows.release].sum() / study.release.rows, 1)
    tally = lone.tally(rows.release, scene.exact_size)
    return tally.report("exact_copies", policy.confidence, share_of_release=share)
