"""Fits each column on the earlier ones, and draws rows column by column."""

from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.protocol import Training
from synthgate.engine.synthesis.trees.classifier import Classifier
from synthgate.engine.synthesis.trees.numbers import Numbers
from synthgate.engine.synthesis.trees.options import TreesOptions
from synthgate.engine.synthesis.trees.ordering import drawing_order
from synthgate.engine.synthesis.trees.predictors import (
    GROUPS,
    Predictor,
    likeliest,
    profiles,
    side_by_side,
)
from synthgate.engine.synthesis.trees.questions import Question, grouping, halving
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import in_threads

SAMPLE_ROWS = 30_000
PROFILE_CELLS = 4_000_000
MOST_PROFILED = 12
MOST_BALANCED = 32
# Rows are drawn in an even number of blocks, which depends on the rows and never on the threads.
LEAST_BLOCK, LARGEST_BLOCK = 6_000, 40_000


@dataclass(frozen=True, eq=False)
class _Binned:
    """The training rows as predictors, with the columns in the order of drawing."""

    table: Table
    people: NDArray[np.intp]
    smoothing: float
    target: str | None
    predictors: tuple[Predictor, ...]
    codes: tuple[NDArray[np.uint8], ...]
    shuffled: NDArray[np.intp]
    groups: NDArray[np.uint8]
    """Columns by the first of the shuffled rows."""

    @classmethod
    def of(cls, training: Training, smoothing: float) -> Self:
        people, target, rng = training.people, training.roles.target, training.rng
        table = drawing_order(training.table, target, rng)
        jobs = zip(table, rng.spawn(len(table.columns)), strict=True)
        fitted = in_threads(lambda job: Predictor.fit(job[0], people, smoothing, job[1]), jobs)
        predictors, codes = zip(*fitted, strict=True)
        shuffled = rng.permutation(table.rows)
        groups = np.array([p.groups[own[shuffled[:SAMPLE_ROWS]]] for p, own in fitted])
        return cls(table, people, smoothing, target, predictors, codes, shuffled, groups)


@dataclass(frozen=True, eq=False)
class Conditional:
    """The model of one column, given the earlier ones."""

    predictor: Predictor
    inputs: list[int]
    numbers: Numbers | None
    classes: NDArray[np.intp]
    """What each of the classifier's classes stands for: a class of `numbers`, or a code plus 1."""
    classifier: Classifier

    @classmethod
    def fit(cls, real: _Binned, index: int, rng: np.random.Generator) -> Self:
        column, predictor = real.table.columns[index], real.predictors[index]
        inputs = likeliest(real.groups, index)
        codes, bins = [real.codes[i] for i in inputs], [real.predictors[i].bins for i in inputs]
        numbers, labels = None, column.values + 1
        if predictor.ranges is not None:
            earlier = Table(tuple(real.table.columns[i] for i in inputs))
            numbers, labels = Numbers.fit(
                column, predictor.ranges, earlier, real.people, real.smoothing, rng
            )
            guess = numbers.guess(column, {other.name: other.values for other in earlier})
            if guess and numbers.guesses:
                codes, bins = [numbers.guesses.apply(guess), *codes], [numbers.guesses, *bins]
        counts = np.bincount(labels)
        classes = np.flatnonzero(counts)
        if numbers:
            questions = halving(counts[classes], classes.searchsorted(numbers.first_cuts).tolist())
        else:
            classes, questions = _grouped(real, inputs, labels, classes, counts[classes])

        places = np.zeros(len(counts), np.min_scalar_type(len(counts)))
        places[classes] = np.arange(len(classes))
        order = places[labels].argsort(kind="stable")
        matrix = side_by_side(codes, len(order), np.uint8).take(order, axis=0)
        repeats = _repeats(real.people[order], labels[order])
        slowly = column.name == real.target
        classifier = Classifier.fit(
            matrix, bins, counts[classes], repeats, questions, real.smoothing, slowly, rng
        )
        return cls(predictor, inputs, numbers, classes, classifier)


def _grouped(
    real: _Binned,
    inputs: list[int],
    labels: NDArray[Any],
    levels: NDArray[np.intp],
    counts: NDArray[np.intp],
) -> tuple[NDArray[np.intp], list[Question]]:
    rows = real.shuffled[: max(SAMPLE_ROWS, 50 * len(levels))]
    most = min(MOST_PROFILED, 1 + PROFILE_CELLS // (GROUPS * len(levels))) * (len(levels) > 2)
    groups = [real.predictors[i].groups[real.codes[i][rows]] for i in inputs[:most]]
    own = levels.searchsorted(labels[rows])
    order, questions = grouping(counts, profiles(own, len(levels), groups))
    return levels[order], questions


def _repeats(people: NDArray[np.intp], labels: NDArray[Any]) -> NDArray[np.float64]:
    """For each row, how many rows its person has in its class."""
    if people.max() + 1 == len(people):
        return np.ones(len(people))
    pairs = people * (int(labels.max()) + 1) + labels
    _, which, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    return counts[which].astype(np.float64)


@dataclass(frozen=True, eq=False)
class Trees:
    """A fitted `trees` synthesiser."""

    shape: Table
    """The training table without its rows."""
    rows: int
    conditionals: dict[str, Conditional]
    """In the order of drawing."""

    def sample(self, rows: int | None, rng: np.random.Generator) -> Table:
        rows = self.rows if rows is None else rows
        blocks = 1 if rows < 2 * LEAST_BLOCK else 2 * -(-rows // (2 * LARGEST_BLOCK))
        ends = (np.arange(blocks + 1) * rows // blocks).tolist()
        values = {column.name: np.empty(rows, column.values.dtype) for column in self.shape}

        def draw(job: tuple[int, np.random.Generator]) -> None:
            block = slice(ends[job[0]], ends[job[0] + 1])
            self._fill({name: own[block] for name, own in values.items()}, job[1])

        in_threads(draw, enumerate(rng.spawn(blocks)))
        return self.shape.holding(column.holding(values[column.name]) for column in self.shape)

    def _fill(self, values: dict[str, NDArray[Any]], rng: np.random.Generator) -> None:
        codes: list[NDArray[np.uint8]] = []
        groups: list[NDArray[np.uint8]] = []
        for name, model in self.conditionals.items():
            column, rows, numbers = self.shape[name], len(values[name]), model.numbers
            inputs, guess = [codes[i] for i in model.inputs], None
            if numbers and numbers.guesses and (guess := numbers.guess(column, values)):
                inputs = [numbers.guesses.apply(guess), *inputs]
            balanced = [
                np.zeros(rows, np.uint8),
                *(groups[i] for i in model.inputs[:MOST_BALANCED]),
            ]
            cells = side_by_side(balanced, rows, np.uint16)
            cells += GROUPS * np.arange(len(balanced), dtype=np.uint16)
            drawn = model.classifier.draw(side_by_side(inputs, rows, np.uint8), cells, rng)
            classes = model.classes[drawn]
            values[name][:] = (
                column.rounded(numbers.draw(classes, guess, rng)) if numbers else classes - 1
            )
            codes.append(model.predictor.bins.apply(column.holding(values[name])))
            groups.append(model.predictor.groups[codes[-1]])


def fit(training: Training, options: TreesOptions) -> Trees:
    real = _Binned.of(training, options.smoothing)
    rngs, done = training.rng.spawn(len(real.table.columns)), count(1)

    def fit_column(index: int) -> Conditional:
        conditional = Conditional.fit(real, index, rngs[index])
        training.progress(next(done) / len(rngs), "Fitting the synthesiser")
        return conditional

    # The last columns have the most predictors, so starting with them shares the work best.
    fitted = in_threads(fit_column, reversed(range(len(rngs))))[::-1]
    shape = training.table.take(np.arange(0))
    return Trees(shape, real.table.rows, dict(zip(real.table.names, fitted, strict=True)))
