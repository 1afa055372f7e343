"""The classifiers. Their steps depend on the sizes of the table and never on its values.

Both expect rows whose mean square is at most 1, and one 0/1 target column for each output.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from synthgate.secure.fixed import Fixed

ModelName = Literal["logistic", "cnn"]
Weights = dict[str, Fixed]

MOMENTUM = 15 / 16
POSITIONS = 8
FILTERS = 4
BATCH_ROWS = 40
KERNEL_RATE = 2
DENSE_RATE = 1 / 4
VARIANCE_FLOOR = 1 / 16


@dataclass(frozen=True)
class Model:
    fit: Callable[[Fixed, Fixed, int], Iterator[Weights]]
    """Yields its state after each step, and last of all the weights that `score` takes."""
    score: Callable[[Weights, Fixed], Fixed]
    """The log-odds of each row and output."""
    epochs: int


def sigmoid(x: Fixed) -> Fixed:
    """Five straight pieces, within 0.04 of the logistic function."""
    x = x.rounded()
    inner = _relu(x + 1.5) - _relu(x - 1.5)
    outer = _relu(x + 4.25) - _relu(x - 4.25)
    return (inner * (5 / 32) + outer * (1 / 16)).rounded()


def inverse_root(x: Fixed) -> Fixed:
    """Newton's iteration for 1 / sqrt(x), which converges for x from 1/16 to 128 squared."""
    root = x.constant(np.full(x.shape, 1 / 128))
    for _ in range(19):
        root = (root * 1.5 - (x * root).rounded() * root * root * 0.5).rounded()
    return root


def _relu(x: Fixed) -> Fixed:
    return x * x.is_positive()


def _fit_logistic(x: Fixed, targets: Fixed, epochs: int) -> Iterator[Weights]:
    """Nesterov's descent in dual form: the weights stay a combination of the training rows.

    After one Gram matrix, an epoch costs the same whatever the number of features.
    """
    rows, features = x.shape
    gram = x @ x.T + features / 4  # the constant gives the intercept
    # Near the longest step that is stable on any centred table: the sigmoid's slope is at most
    # 7/32, and the Gram matrix's norm at most rows x features.
    rate = 5.5 / (rows * features)
    dual = ahead = x.constant(np.zeros(targets.shape))
    for _ in range(epochs):
        error = sigmoid((gram @ ahead) * rate) - targets
        dual, last = ahead - error, dual
        ahead = (dual + (dual - last) * MOMENTUM).rounded()
        yield {"dual": ahead}
    yield {"dense": (x.T @ dual) * rate, "bias": dual.sum() * rate * (features / 4)}


def _score_logistic(weights: Weights, x: Fixed) -> Fixed:
    return x @ weights["dense"] + weights["bias"]


def _windows(x: Fixed) -> Fixed:
    """One row for each sample and position. The windows cover every feature and barely overlap."""
    features = x.shape[1]
    size = math.ceil(features / POSITIONS)
    starts = np.arange(POSITIONS) * (features - size) // (POSITIONS - 1)
    return x[:, (starts[:, None] + np.arange(size)).ravel()].reshape(-1, size)


def _convolve(windows: Fixed, kernel: Fixed) -> Fixed:
    # A power of two near the kernel's size adds the fewest bits to be rounded away.
    return ((windows @ kernel) * 2.0 ** -kernel.shape[0].bit_length()).rounded()


def _moments(z: Fixed) -> tuple[Fixed, Fixed]:
    """Each filter's mean and inverse standard deviation."""
    mean = z.mean()
    centred = z - mean
    return mean, inverse_root((centred * centred).mean() + VARIANCE_FLOOR)


def cnn_gradients(weights: Weights, windows: Fixed, targets: Fixed) -> Weights:
    """Backpropagation of the summed log loss; the kernel's is by the scaled kernel."""
    z = _convolve(windows, weights["kernel"])
    mean, scale = _moments(z)
    centred = z - mean
    active = centred.is_positive()
    hidden = (centred * active * scale).reshape(targets.shape[0], -1)
    error = sigmoid(hidden @ weights["dense"] + weights["bias"]) - targets

    back = (error @ weights["dense"].T).reshape(-1, FILTERS) * active
    slope = ((back * centred).mean() * scale * scale).rounded()
    by_z = ((back - back.mean() - centred * slope) * scale).rounded()
    return {"kernel": windows.T @ by_z, "dense": hidden.T @ error, "bias": error.sum()}


def _fit_cnn(x: Fixed, targets: Fixed, epochs: int) -> Iterator[Weights]:
    """Convolution, batch normalisation, ReLU and a dense layer, by minibatch descent.

    ReLUs and roundings are the cost, so the stride is wide, and the kernel is never rounded.
    """
    rows, outputs = targets.shape
    windows = _windows(x)
    size = windows.shape[1]
    start = np.random.default_rng(0)  # public, and the same at every party
    kernel = x.constant(start.uniform(-1, 1, (size, FILTERS)) * math.sqrt(size))
    dense = x.constant(start.uniform(-0.25, 0.25, (POSITIONS * FILTERS, outputs)))
    weights = {"kernel": kernel, "dense": dense, "bias": x.constant(np.zeros((1, outputs)))}
    batch_rows = math.ceil(rows / math.ceil(rows / BATCH_ROWS))
    for _ in range(epochs):
        for first in range(0, rows, batch_rows):
            last = first + batch_rows
            batch = windows[first * POSITIONS : last * POSITIONS]
            gradient = cnn_gradients(weights, batch, targets[first:last])
            rate = DENSE_RATE / batch_rows
            weights = {
                "kernel": weights["kernel"] - gradient["kernel"] * KERNEL_RATE,
                "dense": (weights["dense"] - gradient["dense"] * rate).rounded(),
                "bias": (weights["bias"] - gradient["bias"] * rate).rounded(),
            }
            yield weights
    mean, scale = _moments(_convolve(windows, weights["kernel"]))
    yield weights | {"mean": mean, "scale": scale}


def _score_cnn(weights: Weights, x: Fixed) -> Fixed:
    hidden = _relu(_convolve(_windows(x), weights["kernel"]) - weights["mean"]) * weights["scale"]
    return hidden.reshape(x.shape[0], -1) @ weights["dense"] + weights["bias"]


MODELS: dict[ModelName, Model] = {
    "logistic": Model(_fit_logistic, _score_logistic, epochs=30),
    "cnn": Model(_fit_cnn, _score_cnn, epochs=10),
}
