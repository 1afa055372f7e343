"""Every measure of a synthetic cohort's risk, in the report that judges tables too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from synthgate.engine.estimate import Estimate
from synthgate.engine.genomics.privacy.attacks import Attack, all_attacks
from synthgate.engine.genomics.privacy.copies import copy_scores, near_copies, positive_control
from synthgate.engine.genomics.privacy.evidence import weigh_evidence
from synthgate.engine.genomics.privacy.headings import listed_variants, sample_names
from synthgate.engine.genomics.privacy.hidden import hidden_variants
from synthgate.engine.genomics.privacy.lineup import Lineup
from synthgate.engine.guard import guarded
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress, silent
from synthgate.engine.risk.attribution.measure import Attribution
from synthgate.engine.risk.copies.control import Control
from synthgate.engine.risk.copies.copied import Copied
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.membership.distances import Distances, histogram
from synthgate.engine.risk.membership.evidence import Evidence
from synthgate.engine.risk.membership.presence import NO_HOLDOUT, allowing_for, copied_with
from synthgate.engine.risk.membership.scores import Membership, Scores, assess_membership
from synthgate.engine.risk.report import Risk


def assess_risk(lineup: Lineup, policy: Policy, progress: Progress = silent, **more: Any) -> Risk:
    """`more` are further fields of the report."""
    progress(0, "Checking the evidence")
    evidence = guarded(
        partial(weigh_evidence, lineup, policy.confidence),
        partial(Evidence.failed, lineup.members, lineup.study.holdout_people),
    )
    if evidence.holdout == "overlapping":
        lineup = Lineup(replace(lineup.study, holdout=None))

    progress(0.2, "Attacking membership")
    attacks: list[Attack] = []
    if failure := guarded(lambda: attacks.extend(all_attacks(lineup)), lambda note: note):
        membership, copied = Membership.failed(failure), Copied.failed(failure)
        more |= {"attribution": Attribution.failed(failure), "evidence": evidence}
        return Risk.of(policy, membership=membership, copied=copied, **more)

    progress(0.8, "Looking for copies")
    check = guarded(
        partial(near_copies, lineup, attacks, policy),
        partial(CopyCheck.failed, check="near_copies"),
    )
    if check.holdout_copied and evidence.holdout == "usable":
        evidence = evidence.model_copy(update={"holdout": "trained_on"})
    control = Control.not_applicable("A leak was found without planting one.")
    if not check.found:
        control = guarded(partial(positive_control, lineup, policy), Control.failed)
    membership = guarded(partial(_membership, lineup, attacks, policy), Membership.failed)
    hidden = partial(hidden_variants, lineup, evidence, policy.confidence)
    return Risk.of(
        policy,
        attribution=guarded(hidden, Attribution.failed),
        membership=allowing_for(membership, evidence),
        copied=guarded(
            lambda: copied_with(copy_scores(lineup, attacks), [check], evidence, policy),
            Copied.failed,
        ),
        evidence=evidence,
        copy_checks=(check, *_headings(lineup, policy)),
        control=control,
        distances=guarded(partial(_distances, lineup), lambda note: None),
        **more,
    )


def _headings(lineup: Lineup, policy: Policy) -> Iterator[CopyCheck]:
    """Of a release that was brought. Synthgate chooses the names and the list of its own."""
    if not lineup.study.made_here:
        for name, check in (("identifiers", sample_names), ("rare_values", listed_variants)):
            yield guarded(partial(check, lineup, policy), partial(CopyCheck.failed, check=name))


def _membership(lineup: Lineup, attacks: Sequence[Attack], policy: Policy) -> Membership:
    study = lineup.study
    if not study.holdout:
        return Membership.not_applicable(NO_HOLDOUT)

    def strongest(attacks: Sequence[Attack]) -> Membership:
        scores = [Scores(a.name, *lineup.sides(a.scores), False, a.proven_cutoff) for a in attacks]
        share = lineup.members / study.people_in_population
        return assess_membership(scores, share, policy.confidence, study.rng("halves"))

    plain = strongest([attack for attack in attacks if attack.published])
    published = Estimate(value=plain.value, low=plain.low, high=plain.high)
    return strongest(attacks).model_copy(update={"published": published})


def _distances(lineup: Lineup) -> Distances | None:
    release, real = next(iter(lineup.distances.values()))
    return histogram(*lineup.sides(-lineup.by_person(-release)), max(np.median(real[:, 0]), 1.0))
