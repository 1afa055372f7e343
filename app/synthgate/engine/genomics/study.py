"""Everything that a measure of a synthetic cohort is given."""

from dataclasses import dataclass

import numpy as np

from synthgate.engine.genomics.bits import Indices
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.threads import generator


@dataclass(frozen=True, eq=False)
class CohortStudy:
    """A release beside the real people, all at the same variants."""

    training: Cohort
    release: Cohort
    holdout: Cohort | None = None
    own_split: bool = False
    """Synthgate drew the holdout itself, at random and before any training."""
    made_here: bool = False
    training_rows: Indices | None = None
    """Where each training person stands in the upload, from 0. None if that is all of it."""
    population_size: int | None = None
    absent: int = 0
    """Real variants that the release lacks."""
    unmatched: int = 0
    """Variants of the release that match no real one."""
    unassessed: int = 0
    """Other variants that go unjudged: skipped in reading, or in an earlier release alone."""
    seed: int = 0

    @property
    def holdout_people(self) -> int:
        return self.holdout.rows if self.holdout else 0

    @property
    def people_in_population(self) -> int:
        return self.population_size or self.training.rows + self.holdout_people

    def rng(self, purpose: str) -> np.random.Generator:
        return generator(self.seed, purpose)
