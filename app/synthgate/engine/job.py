"""What every job shares, whether it is of a table or of a cohort."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from synthgate.engine.combined import judge_together
from synthgate.engine.estimate import Reason
from synthgate.engine.genomics.findings import CohortUtility
from synthgate.engine.inputs import Inputs
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress
from synthgate.engine.provenance import Provenance, Stopwatch, digest, versions
from synthgate.engine.result import Result
from synthgate.engine.risk.report import Risk
from synthgate.engine.spec import JobSpec
from synthgate.engine.synthesis.record import SynthesisRecord
from synthgate.engine.tables.source import Limits
from synthgate.engine.utility.measures import Utility


@dataclass(frozen=True, eq=False)
class Job:
    inputs: Inputs
    spec: JobSpec
    policy: Policy
    limits: Limits
    progress: Progress
    watch: Stopwatch = field(default_factory=Stopwatch)

    def result(
        self,
        risks: dict[str, Risk],
        utility: Utility | CohortUtility,
        synthesis: SynthesisRecord | None,
        assumptions: Sequence[str],
        doubts: Sequence[Reason] = (),
        reworded: Callable[[Reason], Reason] | None = None,
        **fields: Any,
    ) -> Result:
        """Judge what was measured. `risks` are by what was attacked, the release alone first."""
        risk, judgement = judge_together(risks, utility.score, self.policy, doubts)
        return Result(
            verdict=judgement.verdict,
            threshold=self.policy.threshold,
            reasons=tuple(map(reworded, judgement.reasons)) if reworded else judgement.reasons,
            assumptions=(*assumptions, *judgement.assumptions),
            risk=risk,
            utility=utility,
            policy=self.policy,
            synthesis=synthesis,
            provenance=Provenance(
                inputs={part: digest(source) for part, source in self.inputs.by_part.items()},
                seed=self.spec.seed,
                method=synthesis.method if synthesis else None,
                settings=self.spec.model_dump(mode="json"),
                versions=versions(),
                seconds=self.watch.seconds,
            ),
            **fields,
        )
