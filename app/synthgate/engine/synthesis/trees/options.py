"""The options of `trees`."""

from pydantic import Field

from synthgate.engine.frozen import Frozen


class TreesOptions(Frozen):
    """How closely `trees` follows the training rows."""

    smoothing: float = Field(default=1, ge=0.5, le=256)
    """Higher is safer and blurrier: it scales the evidence behind each effect and kept value."""
