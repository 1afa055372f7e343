"""All that is known of a release's disclosure risk. It holds no real row and no small cell."""

from typing import Any, Self

from synthgate.engine.estimate import Estimate
from synthgate.engine.frozen import Frozen
from synthgate.engine.policy import Policy
from synthgate.engine.risk import intervals
from synthgate.engine.risk.attribution.measure import Attribution
from synthgate.engine.risk.attribution.reidentification import Reidentification
from synthgate.engine.risk.copies.control import Control
from synthgate.engine.risk.copies.copied import Copied
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.further.inference import Inference
from synthgate.engine.risk.further.linkability import Linkability
from synthgate.engine.risk.further.singling_out import SinglingOut
from synthgate.engine.risk.further.synthpop import Synthpop
from synthgate.engine.risk.gain.measure import PrivacyGain
from synthgate.engine.risk.membership.data_copying import DataCopying
from synthgate.engine.risk.membership.distances import Distances
from synthgate.engine.risk.membership.evidence import Evidence
from synthgate.engine.risk.membership.exposure import Exposure
from synthgate.engine.risk.membership.scores import Membership

NOT_RUN = "Not computed for this job."


class Risk(Frozen):
    unified: Estimate
    """The larger of attribution and membership."""
    in_context: Estimate
    """The same with attribution scaled by the chance of an attack, which is 1 if it is public."""
    attribution: Attribution
    membership: Membership
    copied: Copied
    evidence: Evidence
    copy_checks: tuple[CopyCheck, ...] = ()
    control: Control = Control.not_applicable(NOT_RUN)
    exposure: Exposure | None = None
    distances: Distances | None = None
    reidentification: Reidentification = Reidentification.not_applicable(NOT_RUN)
    """Of the real data itself, not of the release."""
    singling_out: SinglingOut = SinglingOut.not_applicable(NOT_RUN)
    linkability: Linkability = Linkability.not_applicable(NOT_RUN)
    inference: Inference = Inference.not_applicable(NOT_RUN)
    synthpop: Synthpop = Synthpop.not_applicable(NOT_RUN)
    data_copying: DataCopying = DataCopying.not_applicable(NOT_RUN)
    privacy_gain: PrivacyGain = PrivacyGain.not_applicable(NOT_RUN)

    @classmethod
    def of(
        cls, policy: Policy, *, attribution: Attribution, membership: Membership, **measures: Any
    ) -> Self:
        """A report of these measures, with the unified figures worked out."""
        return cls(
            unified=_larger(attribution, 1.0, membership),
            in_context=_larger(attribution, policy.context.probability, membership),
            attribution=attribution,
            membership=membership,
            **measures,
        )


def _larger(attribution: Estimate, context: float, membership: Estimate) -> Estimate:
    if "failed" in (attribution.status, membership.status):
        return Estimate.failed("Attribution or membership could not be computed.")
    if attribution.status == membership.status == "not_applicable":
        return Estimate.not_applicable("Neither attribution nor membership could be measured.")
    known, member = (
        intervals.Bounds(figure.value or 0, figure.low or 0, figure.high or 0)
        for figure in (attribution, membership)
    )
    larger = intervals.highest(known.scaled(context), member)
    if membership.status == "computed":
        return Estimate(**larger._asdict())
    note = "This is attribution alone: membership could not be measured, and may be far higher."
    return Estimate(value=larger.value, low=larger.low, high=1, note=note)
