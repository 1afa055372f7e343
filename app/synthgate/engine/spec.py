"""What a caller asks of a job."""

from typing import Literal

from pydantic import Field

from synthgate.engine.frozen import Frozen
from synthgate.engine.risk.gain.findings import PrivacyGainSettings
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.transforms import Transform


class JobSpec(Frozen):
    """A job's settings. Roles that are left out are taken from the dataset's suggestions."""

    quasi_identifiers: tuple[str, ...] | None = None
    """What an attacker could know about a person, such as age, sex and postcode."""
    sensitive: tuple[str, ...] | None = None
    """What an attacker must not learn."""
    identifiers: tuple[str, ...] | None = None
    """Names, record numbers and the like. A release gets unrelated values in their place."""
    person_id: str | Literal[False] | None = None
    """The column that says whose row it is, or false if each row is a person."""
    target: str | None = None
    """The column that users of the release will predict."""
    population_size: int | None = Field(default=None, ge=1, le=10**12)
    """How many people the real data was drawn from."""
    synthesis: SynthesisSettings = SynthesisSettings()
    transforms: tuple[Transform, ...] = ()
    """Coarsening to apply before synthesis, or to the release after it."""
    privacy_gain: PrivacyGainSettings | None = None
    """Also attack the method with shadow models. `{}` takes the default settings."""
    seed: int = Field(default=0, ge=0, lt=2**63)
