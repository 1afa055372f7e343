"""The trained classifier as its owner keeps it, with the scaling that its input needs."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError

from synthgate.engine.frozen import Frozen
from synthgate.errors import InputError
from synthgate.secure.fixed import INPUT_BITS, Clear, Fixed
from synthgate.secure.models import MODELS, ModelName

MOST_DAMPING = 0.75


class Scaling(Frozen):
    """Brings any numbers into the range of fixed point. It sees no label and drops no feature."""

    centre: list[float]
    factor: list[float]
    damping: float = MOST_DAMPING
    """The share of each sample's overall level that is taken away."""

    @classmethod
    def fit(cls, training: NDArray[np.float64]) -> Self:
        values = np.ma.masked_invalid(np.arcsinh(training))
        centre = values.mean(axis=0).filled(0)
        varies = values.max(axis=0) > values.min(axis=0)
        factor = (1 / np.ma.masked_where(~varies, values.std(axis=0))).filled(0)
        # A sample's overall level moves all genes at once, and makes descent unstable. It is damped
        # towards the spread that chance gives it, and never removed, as it may be the signal.
        level = _standardised(training, centre, factor, 0).sum(axis=1).std()
        chance = np.sqrt(np.count_nonzero(factor))
        damping = min(1 - chance / level, MOST_DAMPING) if level > chance else 0
        factor /= _standardised(training, centre, factor, damping).std() or 1
        return cls(centre=centre.tolist(), factor=factor.tolist(), damping=damping)

    def apply(self, values: NDArray[np.float64]) -> Fixed:
        """Standardise, cap each row's mean square at 1, and round to the places that are shared."""
        scaled = _standardised(values, self.centre, self.factor, self.damping)
        scaled /= np.maximum(np.sqrt(np.mean(scaled**2, axis=1, keepdims=True)), 1)
        return Fixed(np.rint(scaled * 2**INPUT_BITS), INPUT_BITS, Clear())


def _standardised(
    values: NDArray[np.float64], centre: ArrayLike, factor: ArrayLike, damping: float
) -> NDArray[np.float64]:
    scaled = np.ma.masked_invalid(np.arcsinh(values) - centre).filled(0) * factor
    return scaled - damping * scaled.mean(axis=1, keepdims=True)


def targets_of(labels: NDArray[np.intp], classes: int) -> Fixed:
    """One output for two classes; otherwise one for each class against the rest."""
    return Fixed.clear(labels[:, None] == np.arange(classes == 2, classes))


def labels_of(scores: NDArray[np.float64]) -> NDArray[np.intp]:
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


class Classifier(Frozen):
    version: Literal[1] = 1
    model: ModelName
    classes: list[str]
    features: list[str]
    scaling: Scaling
    weights: dict[str, list[list[float]]]
    held_out: dict[int, str]
    """The class predicted on shares for each held-out row; the first row of data is 1."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(
                "bad_classifier", f"{path} is not a file from `synthgate secure train --out`."
            ) from None

    def predict(self, values: NDArray[np.float64]) -> list[str]:
        weights = {name: Fixed.clear(np.array(matrix)) for name, matrix in self.weights.items()}
        scores = MODELS[self.model].score(weights, self.scaling.apply(values))
        return [self.classes[label] for label in labels_of(scores.numbers())]
