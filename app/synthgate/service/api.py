"""The web application."""

import json
from contextlib import suppress
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi_offline import FastAPIOffline

from synthgate.errors import InputError
from synthgate.service import health, methods, metrics, secure_runs
from synthgate.service.approvals import routes as approvals
from synthgate.service.audit import routes as audit
from synthgate.service.auth import routes as auth
from synthgate.service.auth.refusals import guard_access
from synthgate.service.budgets import routes as budgets
from synthgate.service.certificates import routes as certificates
from synthgate.service.context import Context
from synthgate.service.datasets import routes as datasets
from synthgate.service.jobs import reports
from synthgate.service.jobs import routes as jobs
from synthgate.service.middleware import RequestMiddleware
from synthgate.service.policies import routes as policies
from synthgate.service.portal import routes as portal
from synthgate.service.problems import answer_errors_with_problems, documented
from synthgate.service.releases import routes as releases
from synthgate.service.tasks.waiting import Watcher
from synthgate.service.webhooks import routes as webhooks

DESCRIPTION = """Is this synthetic dataset safe to release, and is it still useful?

Upload a real table to `/v1/datasets`, post its id to `/v1/jobs`, and read `result.verdict`.
Send a key as `Authorization: Bearer KEY`. Errors are RFC 9457 problem documents."""

VERSIONED = [
    datasets.router,
    jobs.router,
    releases.router,
    reports.router,
    methods.router,
    policies.router,
    budgets.router,
    approvals.router,
    certificates.router,
    audit.router,
    secure_runs.router,
    webhooks.router,
    auth.router,
]
UNVERSIONED = [
    health.router,
    metrics.router,
    portal.router,
]


async def _whole_characters(request: Request) -> None:
    """Python reads JSON that holds half a surrogate pair, which can then be stored nowhere."""
    if request.scope["route"].body_field:
        with suppress(ValueError, RecursionError):  # validation refuses these
            try:
                json.dumps(await request.json(), ensure_ascii=False).encode()
            except UnicodeEncodeError:
                message = "The body holds half of a surrogate pair. Send whole characters."
                raise InputError("invalid_request", message) from None


def create_app(context: Context) -> FastAPI:
    app = FastAPIOffline(
        title="Synthgate",
        version=version("synthgate"),
        description=DESCRIPTION,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        strict_content_type=False,  # so that `curl -d` works; no cookie opens these routes
        telemetry={"tracing": False, "logs": False},  # both would export exceptions' messages
    )
    app.state.context = context
    app.state.watcher = Watcher(context)
    app.state.metrics = metrics.Metrics()
    v1 = APIRouter(
        prefix="/v1",
        dependencies=[Depends(_whole_characters)],
        responses=documented(400, 401, 403, 413, 422, 429, 503),
    )
    for router in VERSIONED:
        v1.include_router(router)
    for router in (v1, *UNVERSIONED):
        app.include_router(router)
    answer_errors_with_problems(app)
    guard_access(app)
    app.add_middleware(RequestMiddleware, durations=app.state.metrics.durations)
    return app
