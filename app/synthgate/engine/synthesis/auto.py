"""`auto`: the most faithful `trees` that meets the policy with room to spare."""

from dataclasses import dataclass
from typing import Any

from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress
from synthgate.engine.study import Study
from synthgate.engine.synthesis.record import Candidate
from synthgate.engine.synthesis.settings import SynthesisSettings


@dataclass(frozen=True)
class Tuning:
    options: dict[str, Any]
    candidates: tuple[Candidate, ...] = ()
    advice: tuple[str, ...] = ()


def tune(study: Study, settings: SynthesisSettings, policy: Policy, progress: Progress) -> Tuning:
    return Tuning({})
