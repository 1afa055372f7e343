"""`auto`: the most faithful `trees` that meets the policy with room to spare.

Candidates are fitted on some of the training people and attacked with the rest, so the holdout of
the final verdict plays no part in the choice.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from synthgate.engine.estimate import Estimate
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress
from synthgate.engine.risk.measures import screen
from synthgate.engine.study import Study
from synthgate.engine.synthesis import forecast
from synthgate.engine.synthesis.checks import modelled
from synthgate.engine.synthesis.fitting import fit_model
from synthgate.engine.synthesis.record import Candidate
from synthgate.engine.synthesis.registry import TREES
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.synthesis.trees.shares import noise
from synthgate.engine.tables.people import HOLDOUT_PEOPLE
from synthgate.engine.threads import at_once
from synthgate.engine.utility.measures import quick_score

SMOOTHINGS = (1.0, 1.4, 2.0, 3.0, 4.0, 6.0, 10.0, 16.0, 32.0, 64.0)
# Membership falls as people are added, so what is safe for part of a long table is safe for all.
MOST_ROWS, MOST_RELEASED = 50_000, 250_000
MOST_COLUMNS = 300
BLURRED = 6.0
# Checks that `forecast` reads as figures, and those of the evidence, which no setting changes.
NOT_FINDINGS = {"attribution", "membership", "copied", "holdout", "comparable", "control"}


@dataclass(frozen=True)
class Tuning:
    options: dict[str, Any]
    candidates: tuple[Candidate, ...] = ()
    advice: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    leaks: bool
    """It gives its members away, or comes too near to that."""
    attributes: bool
    """Attribution may be over the limit, for a population whose size is known."""


def tune(
    study: Study, settings: SynthesisSettings, policy: Policy, held: int, progress: Progress
) -> Tuning:
    """Choose the options of `trees`. `held` is how many people the verdict's holdout has."""
    split, members = _split(study, settings), int(study.training_people.max()) + 1
    # More rows give an attacker more to go on, so candidates are as large in proportion.
    ratio = (settings.rows or study.training.rows) / study.training.rows
    rows = min(max(round(split.training.rows * ratio), 1), MOST_RELEASED)
    share = (split.training_people.max() + 1) / members
    room = forecast.room(policy.membership_limit, members, held)
    names = modelled({column.name: column.type for column in study.training}, study.roles)
    counts = forecast.free_counts(study.training.select(names))
    plausible = [s for s in SMOOTHINGS if forecast.from_margins(counts, members, s) <= room]

    def attempt(smoothing: float) -> Trial:
        progress(next(made) / len(SMOOTHINGS), "Trying settings")
        options = {"smoothing": smoothing}
        tried = settings.model_copy(update={"method": TREES.name, "options": options})
        model = fit_model(split.training, tried, split.roles, split.rng("auto fit"))
        release = model.sample(rows, split.rng("auto sample"))
        return _judged(replace(split, release=release), options, policy, share, room)

    made = count()
    smoothing, trials = climb(plausible or SMOOTHINGS[-1:], attempt)
    candidates = (
        trial.candidate.model_copy(update={"chosen": tried == smoothing})
        for tried, trial in sorted(trials.items())
    )
    chosen = trials[smoothing]
    return Tuning(chosen.candidate.options, tuple(candidates), _advice(chosen, smoothing))


def climb(
    smoothings: Sequence[float], attempt: Callable[[float], Trial]
) -> tuple[float, dict[float, Trial]]:
    """The least smoothing that is safe, and every trial made on the way."""
    trials: dict[float, Trial] = {}

    def trial(smoothing: float) -> Trial:
        if smoothing not in trials:
            trials[smoothing] = attempt(smoothing)
        return trials[smoothing]

    for smoothing in smoothings:
        if trial(smoothing).leaks:
            continue
        # Attribution comes mostly from who is in the data: blur for it only if that can be enough.
        if not trial(smoothing).attributes or trial(smoothings[-1]).attributes:
            return smoothing, trials
    # Nothing is safe, so give up no more utility than lowers the risk beyond doubt.
    risks = {smoothing: each.candidate.membership for smoothing, each in sorted(trials.items())}
    least = min(1 if risk.high is None else risk.high for risk in risks.values())
    return next(s for s, risk in risks.items() if (risk.value or 0) <= least), trials


def _split(study: Study, settings: SynthesisSettings) -> Study:
    """Some of the training people to fit on, and others to stand for non-members."""
    table, person, rng = study.training, study.training_people, study.rng("auto")
    roles = study.roles
    named = {*roles.quasi_identifiers, *roles.sensitive, *roles.minted, roles.target}
    named |= {name for rule in settings.rules for name in rule.names}
    table = table.select(n for at, n in enumerate(table.names) if at < MOST_COLUMNS or n in named)
    place = rng.permutation(person.max() + 1)[person]
    taken = place <= max(person.max() * MOST_ROWS / table.rows, 2000)
    # Halves measure an attack most precisely.
    held = taken & (place % 2 == 1)
    fitted = table.take(taken & ~held)
    return replace(study, training=fitted, release=fitted, holdout=table.take(held), own_split=True)


def _judged(
    study: Study, options: dict[str, Any], policy: Policy, share: float, room: float
) -> Trial:
    """`share` is that of the training people whom the candidate was fitted on."""
    screening, utility = at_once(lambda: screen(study, policy), lambda: quick_score(study))
    checks = dict.fromkeys(reason.check for reason in screening.reasons)
    limits = {"membership": policy.membership_limit, "copied": policy.copied_limit}
    near = [n for n in limits if forecast.too_near(getattr(screening, n), limits[n], share)]
    members, held = study.training_people.max() + 1, study.holdout_people.max(initial=0) + 1
    if forecast.from_trial(screening.membership, members, held, share) > room:
        near.append("membership")
    candidate = Candidate(
        method=TREES.name,
        options=options,
        risk=screening.unified.value,
        attribution=_bare(screening.attribution),
        membership=_bare(screening.membership),
        copied=screening.copied.value,
        utility=utility,
        passed=not checks and not near,
        failed_checks=tuple(checks | dict.fromkeys(near)),
    )
    leaks = bool(near or checks.keys() - NOT_FINDINGS)
    # With few people a bound stays over its limit whatever is released, so only the figure counts.
    over = (screening.attribution.value or 0) * policy.context.probability > policy.threshold
    telling = over or held >= HOLDOUT_PEOPLE / 2
    attributes = "attribution" in checks and telling and not study.population_assumed
    return Trial(candidate, leaks, bool(attributes))


def _bare(figure: Estimate) -> Estimate:
    return Estimate(**figure.model_dump(include=set(Estimate.model_fields)))


def _advice(trial: Trial, smoothing: float) -> tuple[str, ...]:
    fewer = "Drop columns, starting with those that have the most distinct values, or add people."
    if trial.leaks:
        return (f"Even the strongest smoothing shows who was in the data. {fewer}",)
    if smoothing >= BLURRED:
        return (
            f"So few people hold so many values that their counts alone would show who they are, "
            f"so each count was made as noisy as in a sample {1 + noise(smoothing):g} times as "
            f"small. {fewer}",
        )
    return ()
