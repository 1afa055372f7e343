"""The synthesis methods that a job can ask for."""

from typing import Any

from fastapi import APIRouter

from synthgate.engine.frozen import Frozen
from synthgate.engine.synthesis.protocol import Kind
from synthgate.engine.synthesis.registry import METHODS
from synthgate.service.auth.dependencies import Anyone
from synthgate.service.paging import Page

router = APIRouter(tags=["jobs"])


class MethodView(Frozen):
    name: str
    kind: Kind
    summary: str
    private: bool
    """Gives differential privacy, so needs `epsilon`."""
    available: bool
    """False until `extra` is installed."""
    extra: str | None
    options: dict[str, Any]
    """The JSON Schema of `synthesis.options`."""


def method_views() -> list[MethodView]:
    return [
        MethodView(
            name=method.name,
            kind=method.kind,
            summary=method.summary,
            private=method.private,
            available=method.available,
            extra=method.extra,
            options=method.options.model_json_schema(),
        )
        for method in METHODS.values()
    ]


@router.get("/methods")
def list_methods(_: Anyone) -> Page[MethodView]:
    """Every method, with its options and whether it is installed."""
    return Page(items=method_views())
