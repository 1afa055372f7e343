"""Recording the figures of a training run on secret shares. The data never comes here."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from synthgate.engine.frozen import Frozen
from synthgate.service.audit.service import record
from synthgate.service.auth.dependencies import Analyst
from synthgate.service.context import AppContext

router = APIRouter(tags=["audit"])


class SecureRun(Frozen):
    """As the data's owner reports it. The service cannot check the figures."""

    model: Literal["logistic", "cnn"]
    accuracy: float = Field(ge=0, le=1)
    plaintext_accuracy: float = Field(ge=0, le=1)
    seconds: float = Field(ge=0)
    local: bool
    """True for a demonstration, with all parties on one machine."""


@router.post("/secure-runs", status_code=201)
def record_secure_run(context: AppContext, caller: Analyst, run: SecureRun) -> SecureRun:
    """Write a run of `synthgate secure train` to the audit trail."""
    with context.transaction() as tx:
        record(tx, caller, "secure_run.recorded", **dict(run))
    return run
