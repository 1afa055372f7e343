from datetime import datetime

from pydantic import ConfigDict, Field

from synthgate.engine.frozen import Frozen
from synthgate.engine.synthesis.private.budget import Spend

TOTAL_DELTA = 1e-4
"""Room for ten jobs at the customary 1e-5."""


class BudgetRequest(Frozen):
    epsilon: float = Field(ge=0)
    delta: float = Field(default=TOTAL_DELTA, ge=0, lt=1)


class ChargeView(Spend):
    model_config = ConfigDict(from_attributes=True)

    job_id: str
    created_at: datetime


class Ledger(Frozen):
    """It covers every upload of the same file to this project."""

    budget: Spend
    spent: Spend
    charges: tuple[ChargeView, ...]
    other_jobs: int
    """Releases of this file without differential privacy, which no budget bounds."""
