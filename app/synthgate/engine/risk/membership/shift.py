"""How far a holdout differs from the training people, which any attack mistakes for a leak."""

from dataclasses import replace
from typing import Any

import numpy as np

from synthgate.engine.estimate import Estimate
from synthgate.engine.learn.discriminator import auc, cross_scores
from synthgate.engine.risk import intervals
from synthgate.engine.risk.attacks import likelihood
from synthgate.engine.risk.attacks.classifier import some_columns
from synthgate.engine.risk.copies.tally import SIGNIFICANCE
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.metrics import Floats
from synthgate.engine.study import unchanged

HIGHEST_SHIFT = 0.55


def shift_of(training: Floats, holdout: Floats, confidence: float) -> dict[str, Any]:
    """`Evidence`'s fields on shift, from a classifier's score for each person being held out."""
    shift = intervals.area(auc(training, holdout), len(training), len(holdout), confidence)
    allowance = _sure_advantage(training, holdout)
    return {
        "shift": Estimate(**shift._asdict()),
        "shift_allowance": allowance,
        "holdout": "shifted" if allowance and shift.low > HIGHEST_SHIFT else "usable",
    }


def classifier_scores(scene: Scene) -> tuple[Floats, Floats]:
    rng, first = scene.study.rng("shift"), scene.first_rows
    rows = scene.targets.select(some_columns(scene, rng)).take(first)
    member = scene.rows[first] < scene.study.training.rows
    return cross_scores(rows.take(member), rows.take(~member), rng)


def placebo_advantage(scene: Scene) -> float:
    """What `likelihood` finds where there is no leak, as it sees more of a shift than a classifier.

    Half of the members stand in for the release, and the other half are attacked.
    """
    study, (training, holdout) = scene.study, scene.real
    released = (study.rng("placebo").permutation(scene.members) % 2 > 0)[study.training_people]
    placebo = Scene(
        replace(
            study,
            training=training.take(~released),
            release=training.select(scene.names).take(released),
            holdout=holdout,
            own_split=True,
            coarsen=unchanged,
        )
    )
    members, others = np.split(likelihood.by_person(placebo), [placebo.members], axis=1)
    return max(map(_sure_advantage, others, members, strict=True))


def _sure_advantage(lower: Floats, higher: Floats) -> float:
    """That of the best cut-off between two sides' scores, or 0 if chance could explain them."""
    if intervals.area(auc(lower, higher), len(lower), len(higher), 1 - SIGNIFICANCE).low <= 0.5:
        return 0.0
    below = [np.sort(side).searchsorted(higher) / len(side) for side in (lower, higher)]
    return float((below[0] - below[1]).max())
