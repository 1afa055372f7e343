"""A whole run as its owner sees it: the model in the clear, then on shares, then the figures."""

import time
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.frozen import Frozen
from synthgate.engine.progress import Progress, silent
from synthgate.secure.classifier import Classifier, Scaling, labels_of, targets_of
from synthgate.secure.credentials import Credentials
from synthgate.secure.job import Job
from synthgate.secure.local import local_parties
from synthgate.secure.models import MODELS, ModelName, Weights
from synthgate.secure.owner import compute_on_shares
from synthgate.secure.samples import Samples


class Figures(Frozen):
    """All that may be recorded outside the owner's machine."""

    model: ModelName
    accuracy: float
    plaintext_accuracy: float
    seconds: float
    """From starting or calling the parties to holding the result."""
    local: bool


@dataclass(frozen=True)
class Training:
    figures: Figures
    job: Job
    classifier: Classifier
    score_gap: float
    """The largest difference in held-out log-odds between shares and the clear."""


def train(
    samples: Samples,
    model: ModelName,
    credentials: Credentials | None,
    *,
    epochs: int | None = None,
    timeout: float = 60,
    progress: Progress = silent,
) -> Training:
    """Train with the parties that the credentials name or, with none, as a local demonstration."""
    cut = samples.training_rows
    scaling = Scaling.fit(samples.values[:cut])
    inputs = scaling.apply(samples.values), targets_of(samples.labels[:cut], len(samples.classes))
    job = Job(
        model=model,
        epochs=epochs or MODELS[model].epochs,
        training_rows=cut,
        test_rows=len(samples.labels) - cut,
        features=len(samples.features),
        outputs=inputs[1].shape[1],
    )
    # The clear run goes first, as it stops a job that would overflow before anything is sent.
    steps = 0
    for clear in job.steps(*inputs):  # noqa: B007 - the last state is the result
        steps += 1

    shares_done = iter(np.arange(1, steps + 1) / steps)
    progress(0, "Sending shares")
    started = time.perf_counter()
    with nullcontext(credentials) if credentials else local_parties(timeout) as owner:
        integers = compute_on_shares(
            owner, job, inputs, timeout, lambda: progress(next(shares_done, 1), "Training")
        )
        seconds = time.perf_counter() - started

    weights = _shaped_like(clear, integers)
    scores, clear_scores = weights.pop("scores"), clear["scores"].numbers()
    predicted = labels_of(scores)
    figures = Figures(
        model=model,
        accuracy=np.mean(predicted == samples.labels[cut:]),
        plaintext_accuracy=np.mean(labels_of(clear_scores) == samples.labels[cut:]),
        seconds=round(seconds, 2),
        local=credentials is None,
    )
    classifier = Classifier(
        model=model,
        classes=samples.classes,
        features=samples.features,
        scaling=scaling,
        weights={name: matrix.tolist() for name, matrix in weights.items()},
        held_out={
            row + 1: samples.classes[label]
            for row, label in sorted(zip(samples.rows[cut:].tolist(), predicted, strict=True))
        },
    )
    return Training(figures, job, classifier, float(np.abs(scores - clear_scores).max()))


def _shaped_like(clear: Weights, integers: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """The parties ran the same steps, so their matrices have the clear run's shapes and scales."""
    parts = np.split(integers, np.cumsum([matrix.value.size for matrix in clear.values()])[:-1])
    return {
        name: replace(matrix, value=part.reshape(matrix.shape)).numbers()
        for (name, matrix), part in zip(clear.items(), parts, strict=True)
    }
