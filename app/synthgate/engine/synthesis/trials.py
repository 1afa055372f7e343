"""Tries a smoothing on half of the training people, and attacks it with the other half.

So the holdout of the final verdict plays no part in what `auto` chooses.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from synthgate.engine.estimate import Estimate
from synthgate.engine.policy import Policy
from synthgate.engine.risk.measures import screen
from synthgate.engine.study import Study
from synthgate.engine.synthesis import forecast
from synthgate.engine.synthesis.fitting import fit_model
from synthgate.engine.synthesis.record import Candidate
from synthgate.engine.synthesis.registry import TREES
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import at_once
from synthgate.engine.utility.measures import quick_score

# Membership falls as people are added, so what is safe for part of a long table is safe for all.
MOST_ROWS, MOST_RELEASED, FEWEST_PEOPLE = 50_000, 250_000, 2_000
MOST_COLUMNS = 300
FORECAST = ("membership", "copied")
# Checks that are read as figures, and those of the evidence, which no setting changes.
NOT_FINDINGS = {*FORECAST, "attribution", "holdout", "comparable", "control"}


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    leaks: bool
    """It gives its members away, or comes too near to that."""
    attributes: bool
    """Attribution may be over the limit, for a population whose size is known."""
    excess: float = 1
    """The membership foreseen, over the room that there is for it."""


@dataclass(frozen=True, eq=False)
class Trials:
    study: Study
    settings: SynthesisSettings
    policy: Policy
    held: int
    """How many people the verdict's holdout has."""

    @cached_property
    def members(self) -> int:
        return int(self.study.training_people.max()) + 1

    @cached_property
    def room(self) -> float:
        return forecast.room(self.policy.membership_limit, self.members, self.held)

    @cached_property
    def halves(self) -> Study:
        """Equal halves measure an attack most precisely."""
        study, table, roles = self.study, self.study.training, self.study.roles
        named = {*roles.quasi_identifiers, *roles.sensitive, *roles.minted, roles.target}
        named |= {name for rule in self.settings.rules for name in rule.names}
        names = (name for at, name in enumerate(table.names) if at < MOST_COLUMNS or name in named)
        table = table.select(names)
        place = study.rng("auto").permutation(self.members)[study.training_people]
        taken = place < max(self.members * MOST_ROWS / table.rows, FEWEST_PEOPLE)
        fitted, others = (table.take(taken & (place % 2 == half)) for half in (0, 1))
        return replace(study, training=fitted, release=fitted, holdout=others, own_split=True)

    def run(self, smoothing: float) -> Trial:
        options, policy = {"smoothing": smoothing}, self.policy
        study = replace(self.halves, release=self._release(options))
        fitted = study.training_people.max() + 1
        fades = forecast.fading(fitted / self.members, smoothing)
        hopeless = forecast.highest_auc(study, self.room / fades)
        found, utility = at_once(
            lambda: screen(study, policy, hopeless), lambda: quick_score(study)
        )

        excess = forecast.from_trial(study, found) * fades / self.room
        copies = forecast.too_many_copies(found.copied, policy.copied_limit, fades)
        near = [
            check for check, is_near in zip(FORECAST, (excess > 1, copies), strict=True) if is_near
        ]
        # The forecast stands in for the trial's own bounds, if the verdict can bound anything.
        foreseen = FORECAST if self.held >= forecast.FEWEST_HELD else ()
        failed = [reason.check for reason in found.reasons if reason.check not in foreseen]
        candidate = Candidate(
            method=TREES.name,
            options=options,
            risk=found.unified.value,
            attribution=_bare(found.attribution),
            membership=_bare(found.membership),
            copied=found.copied.value,
            utility=utility,
            passed=not failed and not near,
            failed_checks=tuple(dict.fromkeys([*failed, *near])),
        )
        # With few people a bound stays over its limit whatever is released: only the figure counts.
        over = (found.attribution.value or 0) * policy.context.probability > policy.threshold
        telling = (over or fitted >= forecast.FEWEST_HELD) and not study.population_assumed
        leaks = bool(near or set(failed) - NOT_FINDINGS)
        return Trial(candidate, leaks, bool("attribution" in failed and telling), excess)

    def _release(self, options: dict[str, float]) -> Table:
        halves = self.halves
        settings = self.settings.model_copy(update={"method": TREES.name, "options": options})
        model = fit_model(halves.training, settings, halves.roles, halves.rng("auto fit"))
        # More rows give an attacker more to go on, so a candidate is as large in proportion.
        ratio = (settings.rows or self.study.training.rows) / self.study.training.rows
        rows = min(max(round(halves.training.rows * ratio), 1), MOST_RELEASED)
        return model.sample(rows, halves.rng("auto sample"))


def _bare(figure: Estimate) -> Estimate:
    return Estimate(**figure.model_dump(include=set(Estimate.model_fields)))
