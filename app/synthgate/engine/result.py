"""What a job finds."""

from typing import Literal

from synthgate.engine.estimate import Estimate, Reason, listed
from synthgate.engine.frozen import Frozen
from synthgate.engine.genomics.findings import CohortFindings, CohortUtility
from synthgate.engine.policy import Policy
from synthgate.engine.provenance import Provenance
from synthgate.engine.risk.report import Risk
from synthgate.engine.roles import Roles
from synthgate.engine.synthesis.neural.findings import ModeCollapse, Predictability
from synthgate.engine.synthesis.record import SynthesisRecord
from synthgate.engine.utility.measures import Utility


class Sizes(Frozen):
    training_rows: int
    holdout_rows: int
    release_rows: int
    population: int
    """People, as given or assumed."""
    earlier_releases: int = 0
    """How many earlier releases were attacked together with this one."""


class Repeat(Frozen):
    """The same method on another split. Evidence about the method, not about this release."""

    unified: Estimate
    copied: Estimate


class Result(Frozen):
    """The verdict on one release, and the evidence for it."""

    verdict: Literal["pass", "fail", "inconclusive"]
    threshold: float
    reasons: tuple[Reason, ...]
    assumptions: tuple[str, ...]
    """What was defaulted or guessed, in plain words."""
    risk: Risk
    utility: Utility | CohortUtility
    policy: Policy
    """The version of the policy that judged it."""
    roles: Roles
    sizes: Sizes
    synthesis: SynthesisRecord | None = None
    """How the release was made, if it was made here."""
    repeats: tuple[Repeat, ...] = ()
    """For a table too small to spare 1,000 people. They never change the verdict."""
    mode_collapse: ModeCollapse | None = None
    predictability: tuple[Predictability, ...] = ()
    genomic: CohortFindings | None = None
    """For a cohort. Its `sizes` count people."""
    provenance: Provenance

    def __repr__(self) -> str:
        """One line, as the whole result would fill a notebook."""
        checks = listed(list(dict.fromkeys(reason.check for reason in self.reasons)))
        figures = {"risk": self.risk.unified.value, "utility": self.utility.score}
        shown = (f", {name} {value:.3f}" for name, value in figures.items() if value is not None)
        return f"<Result: {self.verdict}{f' ({checks})' if checks else ''}{''.join(shown)}>"

    __str__ = __repr__
