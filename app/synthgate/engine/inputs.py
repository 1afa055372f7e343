"""What goes into a job, and what comes out."""

from dataclasses import dataclass

from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.result import Result
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.table import Table

Dataset = Table | Cohort


@dataclass(frozen=True)
class Inputs:
    real: Source
    synthetic: Source | None = None
    """A release to judge. Without one, the job makes its own."""
    holdout: Source | None = None
    population: Source | None = None
    earlier: tuple[Source, ...] = ()
    """Releases already made from the same training rows, to be attacked together with this one."""

    @property
    def by_part(self) -> dict[str, Source]:
        """The sources that were given, the real data first."""
        parts = ("real", "synthetic", "holdout", "population")
        given = {part: source for part in parts if (source := getattr(self, part))}
        return given | {f"earlier {n}": source for n, source in enumerate(self.earlier, 1)}


@dataclass(frozen=True)
class Outcome:
    result: Result
    release: Dataset
    """The very table or cohort that was judged."""
