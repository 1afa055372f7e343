"""LOGAN (Hayes et al. 2019): a discriminator that has overfitted rates members as more real."""

import numpy as np

from synthgate.engine.risk.attacks.protocol import Attack
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.study import Study
from synthgate.engine.synthesis.neural.model import NeuralModel
from synthgate.engine.synthesis.neural.options import NeuralOptions
from synthgate.engine.synthesis.private.codec import Floats
from synthgate.engine.synthesis.protocol import Training

BLACK_BOX_STEPS = 400


def white_box(model: NeuralModel) -> Attack:
    """The attacker holds the model's own discriminator."""
    return Attack(
        "logan_white_box", lambda scene: model.scores(scene.targets, scene.study.rng("logan"))
    )


def black_box(study: Study) -> Attack:
    """The attacker has only the release, and trains a GAN of their own on it."""

    def score(scene: Scene) -> Floats:
        from synthgate.engine.synthesis.neural import medgan  # needs JAX

        names = [name for name in study.compared if study.release[name].type != "text"]
        release, rng = study.release.select(names), study.rng("logan")
        training = Training(release, np.arange(release.rows), rng)
        return medgan.fit(training, NeuralOptions(steps=BLACK_BOX_STEPS)).scores(scene.targets, rng)

    return Attack("logan_black_box", score)
