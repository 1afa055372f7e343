"""`auto` for cohorts: the most faithful `recomb` that should pass the policy.

Each setting is tried on the training people alone, so the holdout stays untouched for the verdict.
They are halved, and a release is made from each half. Every person is then a member of one
release and not of the other, which cancels most of the noise that one split would have.
"""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from synthgate.engine.estimate import Estimate
from synthgate.engine.genomics.models import RECOMB, recomb
from synthgate.engine.genomics.models.options import RecombOptions
from synthgate.engine.genomics.models.strands import Lesson
from synthgate.engine.genomics.privacy.attacks import all_attacks
from synthgate.engine.genomics.privacy.copies import near_copies
from synthgate.engine.genomics.privacy.hidden import successes
from synthgate.engine.genomics.privacy.lineup import Lineup
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.genomics.utility.measures import quick_score
from synthgate.engine.learn.discriminator import auc
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress
from synthgate.engine.risk.intervals import area_error
from synthgate.engine.synthesis.record import Candidate

# From the most faithful to the safest: each crowd, evidence and drift.
LADDER = (
    (10, 3, 1),
    (10, 12, 2),
    (10, 25, 3),
    (16, 25, 12),
    (16, 25, 40),
    (32, 25, 120),
    (64, 25, 400),
)
# With this much drift, the custodian is told what the pass has cost.
COSTLY_DRIFT = 40
# Small cohorts are halved several times, to be scored about this many people in all.
SCORED_PEOPLE, MOST_ROUNDS = 3000, 3
SCORED_GENOTYPES = 5 * 10**7
# In standard errors, for the luck of the final split.
ROOM = 0.5


class Tuning(NamedTuple):
    options: RecombOptions
    candidates: tuple[Candidate, ...]
    advice: tuple[str, ...]


class _Trial(NamedTuple):
    candidate: Candidate
    attack: str


def tune(study: CohortStudy, people: int, policy: Policy, progress: Progress) -> Tuning:
    """Bisects the ladder. `people` is the size of the release to come."""
    trials: dict[int, _Trial] = {}
    everybody = Lineup(CohortStudy(study.training, study.training, seed=study.seed))
    low, high = 0, len(LADDER)
    while low < high:
        progress(len(trials) / len(LADDER).bit_length(), "Trying settings")
        rung = (low + high) // 2
        trials[rung] = _try(study, everybody, _options(rung), people, policy)
        low, high = (low, rung) if trials[rung].candidate.passed else (rung + 1, high)
    chosen = min(low, len(LADDER) - 1)
    candidates = (
        trials[n].candidate.model_copy(update={"chosen": n == chosen}) for n in sorted(trials)
    )
    return Tuning(_options(chosen), tuple(candidates), _advice(study, trials, chosen))


def _options(rung: int) -> RecombOptions:
    crowd, evidence, drift = LADDER[rung]
    return RecombOptions(crowd=crowd, evidence=evidence, drift=drift)


def _try(
    study: CohortStudy, everybody: Lineup, options: RecombOptions, people: int, policy: Policy
) -> _Trial:
    real, rng = study.training, study.rng("auto")
    rounds = min(-(-SCORED_PEOPLE // real.rows), SCORED_GENOTYPES // (real.rows * real.sites))
    areas: dict[str, list[float]] = {}
    inferred, copied = [], []
    for _ in range(int(np.clip(rounds, 1, MOST_ROUNDS))):
        half = rng.permutation(real.rows) % 2 == 0
        for side in (half, ~half):
            sample = recomb.fit(Lesson(real.take(side), rng), options)
            release = sample(int(np.clip(people // 2, 2, 4 * side.sum())), rng)
            lineup = everybody.split(side, release)
            attacks = all_attacks(lineup)
            for attack in attacks:
                if attack.published or policy.basis != "published":
                    members, others = lineup.sides(attack.scores)
                    areas.setdefault(attack.name, []).append(auc(others, members))
            if (success := successes(lineup)) is not None:
                members, others = lineup.sides(success)
                inferred.append(members.mean() - others.mean())
            check = near_copies(lineup, attacks, policy)
            copied.append((check.value or 0) * check.found)

    # A person's mark on a release shrinks with the root of the people that it was made from.
    strongest = max(areas, key=lambda name: np.mean(areas[name]))
    membership = max(2 * float(ndtr(ndtri(np.mean(areas[strongest])) / 2)) - 1, 0)
    attribution = max(float(np.mean(inferred or [0])) / sqrt(2), 0)
    # The highest of several noisy figures overstates, by about one standard error.
    luck = area_error(real.rows // 2, real.rows // 2) / sqrt(len(copied))
    failed = {
        "membership": membership - luck > _within(policy.membership_limit, study, policy),
        "attribution": attribution * policy.context.probability
        > _within(policy.threshold, study, policy),
        "near_copies": min(copied) > 0,
    }
    candidate = Candidate(
        method=RECOMB.name,
        options=options.model_dump(exclude_defaults=True),
        risk=max(membership, attribution),
        attribution=Estimate(value=attribution),
        membership=Estimate(value=membership),
        copied=float(np.mean(copied)),
        utility=quick_score(replace(lineup.study, holdout=None)),
        passed=not any(failed.values()),
        failed_checks=tuple(check for check, fails in failed.items() if fails),
    )
    return _Trial(candidate, strongest)


def _within(limit: float, study: CohortStudy, policy: Policy) -> float:
    """The risk at which the verdict's upper bound should still be within the limit."""
    # The verdict measures its advantage as if on half of the people.
    error = sqrt(2 / study.training.rows + 2 / max(study.holdout_people, 1)) / 2
    return max(limit - (float(ndtri(policy.confidence)) + ROOM) * error, limit / 4)


def _advice(study: CohortStudy, trials: dict[int, _Trial], chosen: int) -> tuple[str, ...]:
    candidate, real = trials[chosen].candidate, study.training
    if candidate.passed and _options(chosen).drift < COSTLY_DRIFT:
        return ()
    first = trials[min(trials)]
    outcome = (
        "A pass takes noise that costs much of the utility"
        if candidate.passed
        else f"No setting is safe enough, and the safest still has a risk of {candidate.risk:.2g}"
    )
    return (
        f"{outcome}. With less noise the risk is {first.candidate.risk:.2g}; the strongest "
        f"attack is {first.attack.replace('_', ' ')}. Each independent variant says a little "
        f"about who took part, and {real.rows:,} training people are too few to hide among at "
        f"{real.sites:,} variants. Release fewer variants, such as one region, or add people.",
    )
