"""The real people beside the release, and the neighbour searches that every attack shares.

Members and holdout people are pooled, and everything here treats them alike. So if the release
knows nothing of its members, no score can tell the two apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.classes import Cohort, varying
from synthgate.engine.risk.exposed import MOST_ROWS
from synthgate.engine.risk.membership.disguises import unmasked
from synthgate.engine.risk.search import metrics
from synthgate.engine.risk.search.metrics import Encoding, Floats, Metric
from synthgate.engine.risk.search.neighbours import Found
from synthgate.engine.risk.search.values import Values, whole_rows
from synthgate.engine.study import Study
from synthgate.engine.tables.table import Column, Table
from synthgate.engine.threads import in_threads

Rows = NDArray[np.intp]

TARGETS = 8_000
"""The most people attacked among members, and among the holdout. Everybody is searched."""
# With more cells than this to search, fewer people are attacked, down to FEWEST_TARGETS.
CELLS, FEWEST_TARGETS = 20_000_000, 4_000
ROWS_PER_PERSON, MEAN_ROWS_PER_PERSON = 10, 4


class Around(NamedTuple):
    """The nearest release rows, and the nearest other real people, of some real rows."""

    release: Found
    real: Found

    @property
    def nearest(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The distances to the very nearest of each."""
        return self.release.distances[:, 0], self.real.distances[:, 0]


class Search:
    """The release and the real people, ready to be searched under one metric."""

    def __init__(self, metric: Metric, person: Rows, attacked: Rows, neighbours: int) -> None:
        self.metric, self._person, self._neighbours = metric, person, neighbours
        self.release, self.real = in_threads(
            lambda rows: metric.index(*rows), [(metric.release, None), (metric.real, person)]
        )
        self.attacked = self.around(attacked)

    def around(self, rows: Rows) -> Around:
        query = (self.metric.real[:, rows], self.metric.costs, self._neighbours)
        return Around(self.release.nearest(*query), self.real.nearest(*query, self._person[rows]))


@dataclass(frozen=True, eq=False)
class Scene:
    """Real rows are numbered through the training rows and on through the holdout's."""

    study: Study
    most_targets: int = TARGETS
    done: dict[tuple[object, Study], Floats] = field(default_factory=dict)

    @cached_property
    def real(self) -> list[Table]:
        """The training rows and any holdout, as the job's transforms would leave them."""
        tables = (self.study.training, self.study.holdout)
        return [self.study.coarsen(table) for table in tables if table is not None and table.rows]

    @cached_property
    def people(self) -> Cohort:
        study = self.study
        return Cohort(
            0, np.concatenate([study.training_people, study.holdout_people + self.members])
        )

    @cached_property
    def members(self) -> int:
        """How many people were trained on. They are numbered first."""
        return int(self.study.training_people.max(initial=-1)) + 1

    @property
    def held_out(self) -> int:
        return self.people.count - self.members

    @cached_property
    def shared(self) -> list[str]:
        """The columns that vary among real people and that the release fills with like values."""
        training, release = self.real[0], self.study.release
        return [
            name
            for name in varying(training.names, *self.real, release)
            if training[name].ordered == release[name].ordered
            and not release[name].missing.all()
            and (name not in self.study.roles.minted or self._describes(training[name]))
        ]

    @cached_property
    def names(self) -> list[str]:
        """The columns that are compared. One that is blotted out would only hide a copy."""
        return varying(self.shared, self.study.release) or self.shared

    def _describes(self, column: Column) -> bool:
        """A declared identifier whose values are shared and released is an attribute after all."""
        held = np.unique(column.values[~column.missing])
        released = np.isin(self.study.release[column.name].values, held)
        return bool(len(held) < self.members / 2 and released.any())

    @cached_property
    def columns(self) -> list[Values]:
        """The compared columns. The release's own rows come first, and then other readings."""
        release = self.study.release.select(self.names)
        # Where Synthgate made the split it also made the release, and disguised nothing.
        releases = [release] if self.study.own_split else [release, *unmasked(release, self.real)]
        return in_threads(
            lambda name: Values.of([t[name] for t in self.real], [t[name] for t in releases]),
            self.names,
        )

    @cached_property
    def as_released(self) -> list[Values]:
        """The compared columns, without other readings of the release."""
        return [replace(c, release=c.release[: self.study.release.rows]) for c in self.columns]

    @cached_property
    def whole_rows(self) -> Values:
        return whole_rows(self.columns)

    @cached_property
    def exact_size(self) -> float:
        """The release's rows over the real rows, not counting rows that it repeats unduly."""
        return self.whole_rows.relative_size

    @cached_property
    def near_size(self) -> float:
        """The same, where rows that fall into the same bins are repeats."""
        metric = Metric.of(self.columns, metrics.hamming)
        pairs = zip(metric.real, metric.release, strict=True)
        return whole_rows([Values("bins", *pair, 256, None) for pair in pairs]).relative_size

    @cached_property
    def rows(self) -> Rows:
        """The real rows that are attacked, person by person."""
        rng, person = self.study.rng("targets"), self.people.people
        cells = (len(person) + self.study.release.rows) * len(self.names)
        most = min(self.most_targets, max(TARGETS * CELLS // cells, FEWEST_TARGETS))
        chosen = np.zeros(self.people.count, bool)
        for first, last in ((0, self.members), (self.members, self.people.count)):
            chosen[first + rng.choice(last - first, min(most, last - first), replace=False)] = True
        rows = rng.permutation(np.flatnonzero(chosen[person]))
        rows = rows[np.argsort(person[rows], kind="stable")]
        nth = np.arange(len(rows)) - person[rows].searchsorted(person[rows])
        affordable = np.bincount(nth).cumsum() <= 2 * most * MEAN_ROWS_PER_PERSON
        return rows[nth < min(affordable.sum(), ROWS_PER_PERSON)]

    @cached_property
    def first_rows(self) -> Rows:
        """Where in `rows` each attacked person begins."""
        return np.flatnonzero(np.diff(self.people.people[self.rows], prepend=-1))

    @cached_property
    def targets(self) -> Table:
        """The attacked rows themselves, in every column that both real tables have."""
        names = [name for name in self.real[0].names if name in self.real[-1]]
        count = self.real[0].rows
        trained, held = self.rows[self.rows < count], self.rows[self.rows >= count] - count
        return self.real[0].select(names).take(trained).stacked(self.real[-1].take(held))

    @cached_property
    def by_size(self) -> Search:
        return self.search(metrics.by_size, neighbours=4)

    @cached_property
    def by_rank(self) -> Search:
        return self.search(metrics.by_rank, neighbours=2)

    @cached_property
    def by_value(self) -> Search:
        return self.search(metrics.by_value, neighbours=2)

    def search(self, encoding: Encoding, neighbours: int, columns: Sequence[Values] = ()) -> Search:
        """On the compared columns, unless others are given."""
        metric = Metric.of(columns or self.columns, encoding)
        return Search(metric, self.people.people, self.rows, neighbours)

    def once(self, work: Callable[[Scene], Floats]) -> Floats:
        """The result of costly work that does not depend on who is attacked."""
        if (work, self.study) not in self.done:
            self.done[work, self.study] = work(self)
        return self.done[work, self.study]

    def by_person(self, scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each attacked person's highest score: the members', and the holdout's."""
        best = np.maximum.reduceat(scores, self.first_rows)
        member = self.rows[self.first_rows] < self.study.training.rows
        return best[member], best[~member]

    def counts(self, rows: NDArray[Any]) -> tuple[int, int]:
        """How many members, and how many holdout people, own any of these real rows."""
        marked = np.zeros(self.people.count, bool)
        marked[self.people.people[rows]] = True
        return int(marked[: self.members].sum()), int(marked[self.members :].sum())

    def row_numbers(self, rows: Rows) -> list[int]:
        """The first training rows among these, as the user counts them."""
        return self.study.row_numbers(rows[rows < self.study.training.rows][:MOST_ROWS])
