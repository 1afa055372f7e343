"""Probes for an orchestrator."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from synthgate.service.context import AppContext
from synthgate.service.installation import check_installation
from synthgate.service.problems import documented

router = APIRouter(tags=["operations"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def check_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", responses=documented(503))
def check_readiness(context: AppContext) -> Health:
    """The database and the file store answer, and the master key fits. Work needs nothing else."""
    check_installation(context)
    return Health()
