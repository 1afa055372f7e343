"""The limits that a release is judged by, and the circumstances in which it is shared."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from synthgate.engine.frozen import Frozen

Share = Annotated[float, Field(ge=0, le=1)]
Limit = Annotated[float, Field(gt=0, le=1)]
Level = Literal["low", "medium", "high"]
FurtherMeasure = Literal["singling_out", "linkability", "inference"]

# Ontario IPC, De-identification Guidelines for Structured Data (2016): the chance of a deliberate
# attempt by controls and then by motive, and the number of people whom one recipient knows.
DELIBERATE_ATTEMPT: dict[Level, dict[Level, float]] = {
    "high": {"low": 0.05, "medium": 0.1, "high": 0.2},
    "medium": {"low": 0.2, "medium": 0.3, "high": 0.4},
    "low": {"low": 0.4, "medium": 0.5, "high": 0.6},
}
ACQUAINTANCES = 150


class Recipient(Frozen):
    """Who gets a release that is not public. Nothing is defaulted, as each field lowers a risk."""

    controls: Level
    """The strength of the recipient's privacy and security controls, contracts included."""
    motive: Level
    """The recipient's motive and capacity to re-identify people."""
    prevalence: Share
    """The share of the general population who belong to the kind of people in the data."""
    breach: Share
    """The chance of a data breach in the recipient's sector."""

    @property
    def deliberate(self) -> float:
        return DELIBERATE_ATTEMPT[self.controls][self.motive]

    @property
    def inadvertent(self) -> float:
        """The chance that the recipient knows somebody in the data."""
        return 1 - (1 - self.prevalence) ** ACQUAINTANCES


class Context(Frozen):
    """How likely an attack is, and how far an attacker can trust a match."""

    recipient: Recipient | None = None
    """None for a public release, where an attack is certain."""
    verification_rate: Share = 0.23
    """The share of suspected matches that an attacker manages to verify."""
    error_rate: Annotated[float, Field(ge=0, lt=1)] = 0.0426
    """The chance that one quasi-identifier is recorded wrongly."""

    @property
    def probability(self) -> float:
        """The chance of an attack. It scales attribution, and never membership or copies."""
        if self.recipient is None:
            return 1.0
        return max(self.recipient.deliberate, self.recipient.inadvertent, self.recipient.breach)

    def match_weight(self, quasi_identifiers: int) -> float:
        """Halfway between the chance that a match is free of errors and verified, and 1."""
        return (1 + self.verification_rate * (1 - self.error_rate) ** quasi_identifiers) / 2


class Policy(Frozen):
    """What a release must meet to pass. A stored policy never changes: it gets a new version."""

    name: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")] = "default"
    version: Annotated[int, Field(ge=1)] = 1
    description: Annotated[str, Field(max_length=1000)] = ""
    basis: Literal["strengthened", "published"] = "strengthened"
    """Decide on Synthgate's own attribution and membership, or on El Emam's published figures."""
    threshold: Limit = 0.09
    """The limit on attribution, times the chance of an attack, and on membership."""
    membership_threshold: Limit | None = None
    """A limit of its own for membership, in place of `threshold`."""
    copied_limit: Limit = 0.005
    """The limit on the share of training people with a copy or near copy."""
    confidence: Annotated[float, Field(ge=0.8, le=0.999)] = 0.95
    """The level of each one-sided bound."""
    required: tuple[FurtherMeasure, ...] = ()
    """Measures that must be computed and within `threshold`, besides attribution, membership and
    copies, which always must."""
    minimum_utility: Share | None = None
    """The lowest utility score that passes."""
    context: Context = Context()

    @model_validator(mode="after")
    def _required_once(self) -> Self:
        if len(set(self.required)) < len(self.required):
            raise ValueError("`required` names a measure twice")
        return self

    @property
    def membership_limit(self) -> float:
        return self.membership_threshold or self.threshold


def _ontario(invasion: Level, threshold: float) -> Policy:
    description = f"The Ontario IPC's limit for a {invasion} invasion of privacy; a public release."
    return Policy(name=f"ipc_{invasion}", description=description, threshold=threshold)


PRESETS: dict[str, Policy] = {
    policy.name: policy
    for policy in (
        Policy(description="The limit used by the EMA and Health Canada; a public release."),
        _ontario("low", 0.1),
        _ontario("medium", 0.075),
        _ontario("high", 0.05),
        Policy(
            name="published",
            description="El Emam's own figures and customary limits. Copies still fail.",
            basis="published",
            membership_threshold=0.2,
        ),
    )
}
