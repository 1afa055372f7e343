"""Probes for an orchestrator."""

import time
from typing import Literal

from fastapi import APIRouter, Request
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
def check_readiness(context: AppContext, request: Request) -> Health:
    """The database and the file store answer, and the master key fits. Work needs nothing else."""
    state = request.app.state  # it takes no key, so a flood of it must not reach the store
    if time.monotonic() > getattr(state, "ready_until", 0):
        check_installation(context)
        state.ready_until = time.monotonic() + 1
    return Health()
