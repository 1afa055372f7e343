"""`auto`: the most faithful `trees` that meets the policy with room to spare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from synthgate.engine.progress import Progress
from synthgate.engine.synthesis import forecast
from synthgate.engine.synthesis.checks import modelled
from synthgate.engine.synthesis.record import Candidate
from synthgate.engine.synthesis.smoothing import NOISE_FROM, noise
from synthgate.engine.synthesis.trials import Trial, Trials

SMOOTHINGS = (1.0, 1.5, 2.0, 3.0, 4.5, 6.5, 9.0, 12.0, 16.0, 18.0, 21.0, 26.0, 32.0, 48.0, 80.0)
BLURRED = 21.0


@dataclass(frozen=True)
class Tuning:
    options: dict[str, Any]
    candidates: tuple[Candidate, ...] = ()
    advice: tuple[str, ...] = ()


def tune(trials: Trials, progress: Progress) -> Tuning:
    """Choose the options of `trees`."""
    done = 0.0

    def attempt(smoothing: float) -> Trial:
        nonlocal done
        progress(done, "Trying settings")
        done += (1 - done) / 2
        return trials.run(smoothing)

    smoothing, tried = climb(_plausible(trials), attempt)
    candidates = (
        trial.candidate.model_copy(update={"chosen": each == smoothing})
        for each, trial in sorted(tried.items())
    )
    chosen = tried[smoothing]
    return Tuning(chosen.candidate.options, tuple(candidates), _advice(chosen, smoothing))


def _plausible(trials: Trials) -> Sequence[float]:
    """Where trials are too noisy to show it, the smoothings at which the margins would be safe."""
    table, members = trials.study.training, trials.members
    if forecast.precise(members):
        return SMOOTHINGS
    names = modelled({column.name: column.type for column in table}, trials.study.roles)
    counts = forecast.free_counts(table.select(names))
    safe = [s for s in SMOOTHINGS if forecast.from_margins(counts, members, s) <= trials.room]
    return safe or SMOOTHINGS[-1:]


def climb(
    smoothings: Sequence[float], attempt: Callable[[float], Trial]
) -> tuple[float, dict[float, Trial]]:
    """The least smoothing that is safe, and every trial made on the way."""
    trials: dict[float, Trial] = {}

    def trial(smoothing: float) -> Trial:
        if smoothing not in trials:
            trials[smoothing] = attempt(smoothing)
        return trials[smoothing]

    hopeless = 0.0
    for smoothing in smoothings:
        if smoothing < min(hopeless, smoothings[-1]):
            continue
        if trial(smoothing).leaks:
            # Until counts are noisy, membership falls no faster than the smoothing's root grows.
            hopeless = min(smoothing * trial(smoothing).excess ** 2, NOISE_FROM)
            continue
        # Attribution comes mostly from who is in the data: blur for it only if that can be enough.
        if not trial(smoothing).attributes or trial(smoothings[-1]).attributes:
            return smoothing, trials
    # Nothing is safe, so give up no more utility than lowers the risk beyond doubt.
    risks = {smoothing: each.candidate.membership for smoothing, each in sorted(trials.items())}
    least = min(1 if risk.high is None else risk.high for risk in risks.values())
    return next(s for s, risk in risks.items() if (risk.value or 0) <= least), trials


def _advice(trial: Trial, smoothing: float) -> tuple[str, ...]:
    fewer = "Drop columns, starting with those that have the most distinct values, or add people."
    if trial.leaks:
        return (f"Even the strongest smoothing shows who was in the data. {fewer}",)
    if smoothing >= BLURRED:
        return (
            "With so many values for so few people, exact counts would show who is in the data. "
            f"The release's are as noisy as those of a sample {1 + noise(smoothing):g} times "
            f"smaller. {fewer}",
        )
    return ()
