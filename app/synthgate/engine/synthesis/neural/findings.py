"""What the assessment adds for neural and partial methods. Any model may be passed in."""

from synthgate.engine.risk.attacks.protocol import Attack
from synthgate.engine.study import Study
from synthgate.engine.synthesis.neural.collapse import ModeCollapse, measure_mode_collapse
from synthgate.engine.synthesis.neural.logan import black_box, white_box
from synthgate.engine.synthesis.neural.model import NeuralModel
from synthgate.engine.synthesis.neural.partial import PartialModel, Predictability
from synthgate.engine.synthesis.protocol import Model

__all__ = ["ModeCollapse", "Predictability", "logan_attacks", "mode_collapse", "predictability"]


def logan_attacks(model: Model, study: Study) -> tuple[Attack, ...]:
    if not isinstance(model, NeuralModel):
        return ()
    return (black_box(study), white_box(model)) if model.criticise else (black_box(study),)


def mode_collapse(model: Model, study: Study) -> ModeCollapse | None:
    return measure_mode_collapse(study) if isinstance(model, NeuralModel) else None


def predictability(model: Model) -> tuple[Predictability, ...]:
    return model.predictability if isinstance(model, PartialModel) else ()
