"""Partial synthesis: redraw the sensitive columns, and move the others until they hide the truth.

Each round trains a fresh attacker and takes one projected gradient step from the true class towards
the redrawn one. Values are discrete, so a step is a jump of one column, or one block of tied
columns, to another bin. Its chance is the gain along the gradient times the bin's likelihood given
the rest of the row. That keeps rows valid, and keeps a label as predictable as it was.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from synthgate.engine.progress import silent
from synthgate.engine.synthesis.neural.blocks import Blocks
from synthgate.engine.synthesis.neural.exact import exact_codec
from synthgate.engine.synthesis.neural.layers import Weights, bind, stack, through
from synthgate.engine.synthesis.neural.model import ROWS_AT_ONCE
from synthgate.engine.synthesis.neural.one_hot import OneHot
from synthgate.engine.synthesis.neural.options import AdversarialOptions
from synthgate.engine.synthesis.neural.partial import (
    PartialModel,
    Predictability,
    balanced_accuracy,
    classes_of,
    judged_classes,
)
from synthgate.engine.synthesis.neural.training import Batch, Learner, shuffled_batches, train
from synthgate.engine.synthesis.private.codec import Codes, draw
from synthgate.engine.synthesis.protocol import Training
from synthgate.engine.tables.table import Table
from synthgate.errors import InputError

BINS, HIDDEN, BATCH = 24, 32, 512
STEPS, RATE, DECAY = 100, 0.02, 0.3
STEP_SIZE = 0.5
ROUNDS_PER_CHECK = 4


def fit(training: Training, options: AdversarialOptions) -> PartialModel:
    table, rng = training.table, training.rng
    secrets = table.select(name for name in training.roles.sensitive if name in table)
    others = table.select(name for name in table.names if name not in secrets)
    if not secrets.columns or not others.columns:
        message = "adversarial_noise needs at least one sensitive column, and one that is not."
        raise InputError("sensitive_required", message)
    truth = np.stack([classes_of(column) for column in secrets])
    chance = np.array([1 / len(judged_classes(classes)) for classes in truth])

    def accuracies(known: Table) -> NDArray[np.float64]:
        return np.array([balanced_accuracy(known, row, training.people, rng) for row in truth])

    donors = rng.permutation(table.rows)
    mover = _Mover(others, truth, truth[:, donors], options.changed_share, rng)
    before, moved = accuracies(others), others
    hidden = np.all(before <= chance + options.tolerance)
    for turn in range(1, options.rounds + 1):
        if hidden:
            break
        training.progress(turn / options.rounds, "Hiding the sensitive columns")
        mover.step()
        if turn % ROUNDS_PER_CHECK == 0 or turn == options.rounds:
            moved = mover.table()
            hidden = np.all(accuracies(moved) <= chance + options.tolerance)

    # Measured anew, since the check that ended the rounds may have been a lucky one.
    figures = zip(secrets.names, chance, before, accuracies(moved), strict=True)
    found = tuple(Predictability(column=n, chance=c, before=b, after=a) for n, c, b, a in figures)
    codec = exact_codec(secrets, 100)
    redrawn = codec.decode(codec.encode(secrets, rng)[:, donors], rng)
    notes = ["Every row is a real person's with some cells changed, so membership stays exposed."]
    if not hidden:
        notes.append(
            "The other columns still predict a sensitive one better than the tolerance allows. "
            "Raise options.changed_share or options.rounds, or drop the columns that give it away."
        )
    whole = table.holding(redrawn[n] if n in redrawn else moved[n] for n in table.names)
    return PartialModel(whole, found, tuple(notes))


class _Mover:
    """The codes of the other columns, on their way from the true classes to the redrawn ones."""

    def __init__(
        self, real: Table, truth: NDArray, redrawn: NDArray, share: float, rng: np.random.Generator
    ) -> None:
        self.real, self.rng, self.codec = real, rng, exact_codec(real, BINS)
        self.blocks = Blocks.of(self.codec.encode(real, rng))
        self.codes = self.blocks.codes.copy()
        self.networks = _Networks(OneHot(self.blocks.sizes), OneHot(tuple(truth.max(1) + 1)))
        balance = np.concatenate([len(row) / np.bincount(row) / (row.max() + 1) for row in truth])
        self.rows = {"original": self.blocks.codes.T, "truth": truth.T, "redrawn": redrawn.T}
        self.constants = {
            "log_shares": np.log(np.concatenate([np.bincount(c) / len(c) for c in self.codes])),
            "balance": balance,
            "costs": np.array([len(columns) for columns in self.blocks.columns]),
            "budget": max(round(share * len(real.columns)), 1),
        }
        widths = (self.networks.known.width + self.networks.secret.width, self.networks.known.width)
        nothing = jax.tree.map(np.zeros_like, stack("context", widths, rng))
        self.context = self._trained("context", nothing, np.arange(real.rows), 2 * STEPS)

    def step(self) -> None:
        known = self.networks.known
        fresh = stack("attacker", (known.width, HIDDEN, self.networks.secret.width), self.rng)
        # On its own training rows, the gradient would chase what the attacker has memorised.
        seen, unseen = np.array_split(self.rng.permutation(self.real.rows), 2)
        weights = self.context | self._trained("attacker", fresh, seen, STEPS)
        for start in range(0, len(unseen), ROWS_AT_ONCE):
            chosen = unseen.take(range(start, start + ROWS_AT_ONCE), mode="wrap")
            batch = {name: each[chosen] for name, each in self._rows().items()}
            rates = np.asarray(_jump_rates(self.networks, weights, batch | self.constants))
            rates = rates[: len(unseen) - start].astype(np.float64)
            staying = np.maximum(1 - rates.sum(1, keepdims=True), 0)
            place = draw(np.hstack([rates, staying]), np.arange(len(rates)), self.rng)
            jumping = np.flatnonzero(place < known.width)
            column = known.column[place[jumping]]
            self.codes[column, chosen[jumping]] = place[jumping] - known.starts[column]

    def table(self) -> Table:
        """Every number is redrawn within its bin, where the attackers here are blind."""
        return self.codec.decode(self.blocks.apart(self.codes), self.rng)

    def _rows(self) -> dict[str, Codes]:
        return self.rows | {"codes": self.codes.T.copy()}

    def _trained(self, network: str, weights: Weights, rows: NDArray, steps: int) -> Weights:
        batches = rows[shuffled_batches(len(rows), (steps, BATCH), self.rng)]
        step, data = _Step(self.networks, network), self._rows() | self.constants
        learner = train(step, Learner.of(weights), data, batches, self.rng, silent, "An attacker")
        return learner.weights


@dataclass(frozen=True)
class _Networks:
    known: OneHot
    secret: OneHot

    def guess(self, weights: Weights, vectors: Array) -> Array:
        """The attacker's log-chances of the classes, as if these were equally common."""
        return self.secret.log_chances(through(bind(weights), "attacker", 2, vectors))

    def context(self, weights: Weights, vectors: Array, classes: Array, data: Any) -> Array:
        """The log-chances of each column's bins, given the row's other columns and its classes."""
        matrix, bias = weights["context0"]
        columns = np.append(self.known.column, np.full(self.secret.width, -1))
        inputs = jnp.hstack([vectors - jnp.exp(data["log_shares"]), classes])
        logits = inputs @ (matrix * (columns[:, None] != self.known.column)) + bias
        return self.known.log_chances(logits + data["log_shares"])


@dataclass(frozen=True)
class _Step:
    networks: _Networks
    trains: str

    def __call__(self, learner: Learner, batch: Batch, data: Any) -> tuple[Learner, Array]:
        vectors = self.networks.known.vectors(data["codes"][batch.rows])
        classes = self.networks.secret.vectors(data["truth"][batch.rows])
        attacker = self.trains == "attacker"

        def loss_of(weights: Weights) -> Array:
            if attacker:
                return -(classes * data["balance"] * self.networks.guess(weights, vectors)).mean()
            return -(vectors * self.networks.context(weights, vectors, classes, data)).mean()

        loss, slope = jax.value_and_grad(loss_of)(learner.weights)
        rate, decay = (RATE, DECAY) if attacker else (4 * RATE, 0)
        return learner.stepped(slope, rate * (1 - batch.done), decay=decay), loss


@partial(jax.jit, static_argnums=0)
def _jump_rates(networks: _Networks, weights: Weights, data: Any) -> Array:
    """For each row and bin, the chance of jumping there in this round."""
    known = networks.known
    vectors = known.vectors(data["codes"])
    truth, redrawn = (networks.secret.vectors(data[name]) for name in ("truth", "redrawn"))
    slope = jax.grad(lambda x: ((redrawn - truth) * networks.guess(weights, x)).sum())(vectors)
    gain = slope - known.totals(slope * vectors)

    changed = data["codes"] != data["original"]
    affordable = changed | ((changed @ data["costs"])[:, None] + data["costs"] <= data["budget"])
    allowed = known.spread(affordable.astype(jnp.float32))
    likely = jnp.exp(networks.context(weights, vectors, redrawn, data))
    return STEP_SIZE * allowed * likely * jnp.maximum(gain, 0)
