"""The model of one column, given the earlier ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.protocol import Training
from synthgate.engine.synthesis.rarity import sharing
from synthgate.engine.synthesis.trees.booster import Booster
from synthgate.engine.synthesis.trees.classifier import UNLIMITED, Classifier, Examples, Reach
from synthgate.engine.synthesis.trees.numbers import Context, Numbers
from synthgate.engine.synthesis.trees.ordering import drawing_order
from synthgate.engine.synthesis.trees.predictors import (
    GROUPS,
    Predictor,
    likeliest,
    profiles,
    side_by_side,
)
from synthgate.engine.synthesis.trees.questions import Question, grouping, halving
from synthgate.engine.synthesis.trees.shares import shown_counts
from synthgate.engine.synthesis.trees.trend import Trend
from synthgate.engine.tables.table import Column, Table
from synthgate.engine.threads import in_threads

SAMPLE_ROWS = 30_000
PROFILE_CELLS = 4_000_000
MOST_PROFILED = 12
MOST_BALANCED = 32


@dataclass(frozen=True, eq=False)
class Binned:
    """The training rows as predictors, with the columns in the order of drawing."""

    table: Table
    people: NDArray[np.intp]
    smoothing: float
    target: str | None
    orders: dict[str, list[tuple[str, str]]]
    """Each order, under whichever of its two columns is drawn later."""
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
        places = {name: at for at, name in enumerate(table.names)}
        orders: dict[str, list[tuple[str, str]]] = {name: [] for name in places}
        for pair in training.orders:
            orders[max(pair, key=places.__getitem__)].append(pair)
        return cls(table, people, smoothing, target, orders, predictors, codes, shuffled, groups)


@dataclass(frozen=True, eq=False)
class Conditional:
    predictor: Predictor
    inputs: list[int]
    numbers: Numbers | None
    trend: Trend | None
    classes: NDArray[np.intp]
    """What each of the classifier's classes stands for: a class of `numbers`, or a code plus 1."""
    classifier: Classifier

    @classmethod
    def fit(cls, real: Binned, index: int, rng: np.random.Generator) -> Self:
        column, predictor = real.table.columns[index], real.predictors[index]
        inputs = likeliest(real.groups, index)
        codes, bins = [real.codes[i] for i in inputs], [real.predictors[i].bins for i in inputs]
        numbers, reach, series = None, UNLIMITED, []
        if predictor.ranges is None:
            labels = column.values + 1
            classes, questions = _grouped(real, inputs, labels)
        else:
            terms = Table(tuple(real.table.columns[i] for i in inputs))
            numbers = Numbers.of(column, predictor.ranges, real.orders[column.name])
            # Only the columns that it reads, as a table may have many thousands.
            known = real.table.select(
                (column.name, *terms.names, *numbers.floors, *numbers.ceilings)
            )
            numbers, labels = numbers.fit(known, terms, real.people, real.smoothing, rng)
            counts = np.bincount(labels)
            classes = np.flatnonzero(counts)
            questions = halving(counts[classes], classes.searchsorted(numbers.first_cuts).tolist())
            context = numbers.context({other.name: other.values for other in known})
            reach, series = numbers.reach(classes, context), list(numbers.series(classes))
            if numbers.guesses:
                codes, bins = [*numbers.predictors(context), *codes], [numbers.guesses, *bins]

        places = np.zeros(classes.max() + 1, np.min_scalar_type(len(classes)))
        places[classes] = np.arange(len(classes))
        order = places[labels].argsort(kind="stable")
        examples = Examples(
            side_by_side(codes, len(order), np.uint8).take(order, axis=0),
            np.bincount(labels)[classes],
            _repeats(real.people[order], labels[order]),
            reach.taken(order),
        )
        shown = shown_counts(examples.counts, series, real.smoothing, rng)
        slowly, trend = column.name == real.target, None
        if numbers:
            first = int(classes.searchsorted(numbers.first_ascending))
            trend = Trend.fit(examples, first, Booster(bins, real.smoothing, slowly, "trend"))
        booster = Booster(bins, real.smoothing, slowly)
        if trend:
            examples = examples._replace(codes=trend.before(examples.codes))
            booster = Booster([trend.bins, *bins], real.smoothing, False, "beside trend")
        classifier = Classifier.fit(examples, shown, questions, booster)
        return cls(predictor, inputs, numbers, trend, classes, classifier)

    @property
    def first_ascending(self) -> int:
        """The class from which on they are numbers in order; past the last, for a category."""
        first = self.numbers.first_ascending if self.numbers else np.inf
        return int((self.classes < first).sum())

    @property
    def movers(self) -> NDArray[np.intp]:
        """The predictors that move a number up or down."""
        return self.trend.classifier.predictors + 1 if self.trend else self.classifier.predictors

    def draw(
        self,
        values: Mapping[str, NDArray[Any]],
        codes: Sequence[NDArray[np.uint8]],
        groups: Sequence[NDArray[np.uint8]],
        rng: np.random.Generator,
    ) -> NDArray[Any]:
        """This column's values, from the earlier columns' values, bins and groups."""
        matrix, reach, context = self._given(values, codes)
        rows = len(matrix)
        balanced = [np.zeros(rows, np.uint8), *(groups[i] for i in self.inputs[:MOST_BALANCED])]
        cells = side_by_side(balanced, rows, np.uint16)
        cells += GROUPS * np.arange(len(balanced), dtype=np.uint16)
        drawn = self.classes[self.classifier.draw(matrix, cells, reach, rng)]
        return self.numbers.draw(drawn, context, rng) if self.numbers and context else drawn - 1

    def seen(
        self, column: Callable[[str], Column], codes: Sequence[NDArray[np.uint8]]
    ) -> tuple[NDArray[np.uint8], Reach, NDArray[np.intp]]:
        """Whole rows as the classifier sees them: predictors, reach, and class or else -1."""
        name = self.predictor.bins.name
        values = {
            n: column(n).values for n in (name, *(self.numbers.reads if self.numbers else ()))
        }
        (matrix, reach, context), own = self._given(values, codes), values[name]
        labels = own + 1
        if self.numbers and context:
            labels = self.numbers.classes_of(own, context, self.classes)
        places = np.full(max(labels.max(), self.classes.max()) + 1, -1)
        places[self.classes] = np.arange(len(self.classes))
        return matrix, reach, places[labels]

    def _given(
        self, values: Mapping[str, NDArray[Any]], codes: Sequence[NDArray[np.uint8]]
    ) -> tuple[NDArray[np.uint8], Reach, Context | None]:
        """Rows by predictors, which are any trend and formula and then the `inputs`."""
        rows, inputs = len(values[self.predictor.bins.name]), [codes[i] for i in self.inputs]
        if not self.numbers:
            return side_by_side(inputs, rows, np.uint8), UNLIMITED, None
        context = self.numbers.context(values)
        matrix = side_by_side([*self.numbers.predictors(context), *inputs], rows, np.uint8)
        matrix = self.trend.before(matrix) if self.trend else matrix
        return matrix, self.numbers.reach(self.classes, context), context


def _grouped(
    real: Binned, inputs: list[int], labels: NDArray[Any]
) -> tuple[NDArray[np.intp], list[Question]]:
    """A category's levels, with alike ones side by side, and the questions that part them."""
    counts = np.bincount(labels)
    levels = np.flatnonzero(counts)
    rows = real.shuffled[: max(SAMPLE_ROWS, 50 * len(levels))]
    most = min(MOST_PROFILED, 1 + PROFILE_CELLS // (GROUPS * len(levels))) * (len(levels) > 2)
    groups = [real.predictors[i].groups[real.codes[i][rows]] for i in inputs[:most]]
    own = levels.searchsorted(labels[rows])
    order, questions = grouping(counts[levels], profiles(own, len(levels), groups))
    return levels[order], questions


def _repeats(people: NDArray[np.intp], labels: NDArray[Any]) -> NDArray[np.float64]:
    """For each row, how many rows its person has in its class."""
    if people.max() + 1 == len(people):
        return np.ones(len(people))
    return sharing(people * (int(labels.max()) + 1) + labels).astype(np.float64)
