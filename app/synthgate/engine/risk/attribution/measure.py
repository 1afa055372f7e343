"""Attribution disclosure (El Emam, Mosquera and Bass 2020), against a stronger attacker."""

from synthgate.engine.estimate import Estimate
from synthgate.engine.policy import Policy
from synthgate.engine.risk.attribution.causes import Causes, causes
from synthgate.engine.risk.attribution.lattice import Node
from synthgate.engine.risk.attribution.matching import NO_ROLES, Matcher
from synthgate.engine.risk.attribution.population import Basis
from synthgate.engine.risk.intervals import Bounds, subtract
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study

NO_KNOWLEDGE = "No column is a quasi-identifier, so an attacker has nothing to match people on."
NO_HOLDOUT = Estimate.not_applicable("It takes a holdout to see what anyone could infer anyway.")
NOT_ASKED = Estimate.not_applicable("Not computed.")


class Attribution(Estimate):
    """The chance that an attacker matches a real person to the release and learns something new.

    It is the larger of the two directions, for the worst choice of quasi-identifiers that a search
    finds. The policy's threshold limits it, once it is multiplied by the chance of an attack.
    """

    population_to_sample: float | None = None
    """The risk from an attacker who starts with a person of the population."""
    sample_to_population: float | None = None
    """The risk from an attacker who starts with a row and looks for its person."""
    maximum: float | None = None
    """The highest risk to one record."""
    baseline: Estimate = NOT_ASKED
    """The same figure for holdout people: what anyone could infer anyway."""
    excess: Estimate = NOT_ASKED
    """The figure that the policy decides on, less its baseline."""
    published: Estimate = NOT_ASKED
    """With the paper's own test of what is learnt."""
    known: tuple[str, ...] = ()
    """The quasi-identifiers that gave the figure, as the attacker coarsened them."""
    unrecognised: tuple[str, ...] = ()
    """Columns with no role that were taken to be known or sensitive, whichever is worse."""
    population: Basis | None = None
    causes: Causes | None = None


def attribution(study: Study, policy: Policy, *, explain: bool = True) -> Attribution:
    """Without `explain`, only what the policy decides on is worked out."""
    if not study.roles.quasi_identifiers:
        absent = Estimate.not_applicable(NO_KNOWLEDGE)
        return Attribution.not_applicable(
            NO_KNOWLEDGE, baseline=absent, excess=absent, published=absent
        )
    guess, matcher, deciding = _strongest(study, policy)
    unrecognised = guess.quasi_identifiers or guess.sensitive
    node, exposure, bounds = matcher.strongest
    baseline = chance = _baseline(matcher)
    published = NOT_ASKED
    if policy.basis == "published":
        published, chance = _reported(deciding.strongest.bounds), _baseline(deciding)
    elif explain:
        published = _reported(_published(matcher.as_published(), node))
    return Attribution(
        **bounds._asdict(),
        note=_note(study, matcher),
        population_to_sample=exposure.population_to_sample,
        sample_to_population=exposure.sample_to_population,
        maximum=exposure.rows.max(),
        baseline=_reported(baseline),
        excess=_reported(chance and subtract(deciding.strongest.bounds, chance)),
        published=published,
        known=matcher.lattice.described(node),
        unrecognised=unrecognised,
        population=matcher.real.basis,
        causes=causes(study, deciding, not unrecognised) if explain else None,
    )


def _strongest(study: Study, policy: Policy) -> tuple[Roles, Matcher, Matcher]:
    """The worst of the possible roles, their attacker, and the one on whom the policy decides."""
    found, limit = [], policy.threshold / policy.context.probability
    for guess in (NO_ROLES, *study.possible):
        matcher = Matcher.of(study, policy, guess)
        deciding = matcher.as_published() if policy.basis == "published" else matcher
        found.append((guess, matcher, deciding))
        # So a release that is over the limit on the roles alone is not judged on a guess.
        if deciding.strongest.bounds.high > limit:
            break
    return max(found, key=lambda each: each[2].strongest.bounds.high)


def _baseline(matcher: Matcher) -> Bounds | None:
    holdout = matcher.real.holdout
    if not holdout.count:
        return None
    return matcher.exposure(matcher.strongest.node, holdout).bounds(matcher.policy.confidence)


def _published(matcher: Matcher, worst: Node) -> Bounds:
    """A figure that decides nothing gets no search of its own."""
    exposures = [matcher.exposure(node) for node in dict.fromkeys([matcher.lattice.exact, worst])]
    highest = max(exposures, key=lambda exposure: exposure.value)
    return highest.bounds(matcher.policy.confidence, len(exposures))


def _reported(bounds: Bounds | None) -> Estimate:
    return Estimate(**bounds.clipped()._asdict()) if bounds else NO_HOLDOUT


def _note(study: Study, matcher: Matcher) -> str | None:
    if matcher.sensitive:
        return None
    named = "The release has no sensitive column that varies"
    cause = named if study.roles.sensitive else "No column is sensitive"
    return f"{cause}, so every match counts as a disclosure."
