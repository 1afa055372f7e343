"""The attacker of attribution disclosure, who matches known people to rows of the release."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.policy import Policy
from synthgate.engine.risk.attribution.lattice import Ladder, Lattice, Node
from synthgate.engine.risk.attribution.learning import Lessons
from synthgate.engine.risk.attribution.population import Crowds, RealRows
from synthgate.engine.risk.classes import Classes, Cohort, rounded_like, varying
from synthgate.engine.risk.intervals import Bounds, mean
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import in_threads

SEARCHED_ROWS = 50_000
NO_ROLES = Roles()


@dataclass(frozen=True, eq=False)
class Exposure:
    """The risk to each row of a cohort, from an attacker who knows one set of columns."""

    cohort: Cohort
    crowds: Crowds
    release: Classes
    chances: NDArray[np.float64]
    """L times I times R."""

    @cached_property
    def _to_sample(self) -> NDArray[np.float64]:
        return self.chances * self.crowds.sampled / self.crowds.sizes(self.cohort)

    @cached_property
    def _to_population(self) -> NDArray[np.float64]:
        return self.chances * self.crowds.risks(self.cohort)

    @cached_property
    def population_to_sample(self) -> float:
        return self.cohort.mean(self._to_sample)

    @cached_property
    def sample_to_population(self) -> float:
        return self.cohort.mean(self._to_population)

    @property
    def value(self) -> float:
        return max(self.population_to_sample, self.sample_to_population)

    @property
    def rows(self) -> NDArray[np.float64]:
        """Each row's risk in the riskier direction."""
        return self._to_population if self.value == self.sample_to_population else self._to_sample

    def bounds(self, confidence: float, tries: int = 1) -> Bounds:
        """The lower bound allows for this being the highest of `tries` figures."""
        low = high = self.rows
        if self.rows is self._to_population:
            risks = self.crowds.bounds(self.cohort, confidence, self.release)
            low, high = (self.chances * risk for risk in risks)
        return Bounds(
            self.value,
            mean(self.cohort.per_person(low), 1 - (1 - confidence) / tries).low,
            mean(self.cohort.per_person(high), confidence).high,
        )


class Finding(NamedTuple):
    """The strongest attack on the training people."""

    node: Node
    exposure: Exposure
    bounds: Bounds


@dataclass(frozen=True, eq=False)
class Matcher:
    """One way of learning from matches, at any node of the lattice."""

    policy: Policy
    real: RealRows
    release: Table
    lattice: Lattice
    sensitive: Sequence[str]
    possible: Sequence[str] = ()
    """Further columns that could be sensitive."""
    published: bool = False
    _risks: dict[Node, float] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, study: Study, policy: Policy, possible: Roles = NO_ROLES) -> Self:
        """Real rows are coarsened as the release was, since an attacker would do the same."""
        roles, training = study.roles, study.coarsen(study.training)
        # People can be counted only on the columns that a population table has.
        counted = study.population or training
        keys = [*roles.quasi_identifiers, *(n for n in possible.quasi_identifiers if n in counted)]
        known, sensitive, secrets = (
            varying((name for name in names if name not in roles.minted), training, study.release)
            for names in (keys, roles.sensitive, possible.sensitive)
        )
        names = dict.fromkeys([*known, *sensitive, *secrets])
        real = RealRows.of(study, names).changed(study.coarsen)
        order = study.rng("attribution").permutation(study.release.rows)
        release = rounded_like(training, study.release.select(names).take(order))

        def ladder(name: str) -> Ladder:
            return Ladder.of(real.column(name, release), training, roles.person_id, study.seed)

        lattice = Lattice(in_threads(ladder, known), real.rows + study.release.rows)
        return cls(policy, real, release, lattice, sensitive, secrets)

    @cached_property
    def _lessons(self) -> Lessons:
        tables = self.real.tables[: 2 if self.real.holdout.count else 1]
        return Lessons(self.sensitive, [*tables, self.release], self.published, self.possible)

    @cached_property
    def strongest(self) -> Finding:
        node = self.worst()
        exposure = self.exposure(node)
        return Finding(node, exposure, exposure.bounds(self.policy.confidence, self.tries))

    @property
    def tries(self) -> int:
        return len(self._risks)

    def as_published(self) -> Self:
        return replace(self, published=True)

    def seeking(self, name: str) -> Self:
        return replace(self, sensitive=[name], possible=())

    def exposure(self, node: Node, cohort: Cohort | None = None) -> Exposure:
        """Of the training rows, unless another cohort is given."""
        cohort, classes = cohort or self.real.training, self.lattice.classes(node)
        release = classes.take(slice(self.real.rows, None))
        chances = self._lessons.chances(
            classes.take(cohort.rows), cohort.rows, release, slice(None), self.lattice.names(node)
        )
        return Exposure(cohort, Crowds(self.real, classes), release, self._weight(node) * chances)

    def worst(self, finest: Node | None = None) -> Node:
        return self.lattice.worst(self._unweighted, finest or self.lattice.exact)

    def risk(self, node: Node) -> float:
        """Exact on small tables. On large ones it is from a sample of whole classes."""
        if node not in self._risks:
            one_in = (self.real.rows + self.release.rows) // SEARCHED_ROWS
            exact = one_in <= 1
            self._risks[node] = self.exposure(node).value if exact else self._sampled(node, one_in)
        return self._risks[node]

    def _sampled(self, node: Node, one_in: int) -> float:
        """No class adds more than one person's worth to the sum, so a sample of them is precise."""
        rows, classes = self.lattice.sample(node, one_in)
        real = self.real.among(rows)
        cohort, released = real.training, slice(real.rows, None)
        if not cohort.count:
            return 0.0
        release, release_rows = classes.take(released), rows[released] - self.real.rows
        own, known = classes.take(cohort.rows), self.lattice.names(node)
        chances = self._lessons.chances(own, rows[cohort.rows], release, release_rows, known)
        exposure = Exposure(cohort, Crowds(real, classes), release, self._weight(node) * chances)
        return float(exposure.rows.sum()) * one_in / len(self.real.training.people)

    def _unweighted(self, node: Node) -> float:
        """So that leaving out a column that changes no class does not count as a better attack."""
        return round(self.risk(node) / self._weight(node), 12)

    def _weight(self, node: Node) -> float:
        return self.policy.context.match_weight(len(self.lattice.known(node)))
