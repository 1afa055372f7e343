"""The policies and the audit trail."""

from fastapi import Response
from pydantic import ValidationError

from synthgate.errors import InputError, explain
from synthgate.reports.sections.record import policy_facts
from synthgate.service.audit import reading
from synthgate.service.audit.checking import verify_trail
from synthgate.service.audit.reading import EventFilter
from synthgate.service.paging import Paging
from synthgate.service.policies.service import list_policies
from synthgate.service.portal.pages import Reader, Reviewer, Visit, page_router

router = page_router()


@router.get("/policies")
def policies_page(visit: Reader) -> Response:
    with visit.context.transaction() as tx:
        policies = list_policies(tx, visit.caller)
    return visit.show("policies.html", policies=[(p, policy_facts(p)[1:]) for p in policies])


@router.get("/audit")
def audit_page(visit: Reviewer, window: Paging, verify: bool = False) -> Response:
    only, asked = _filter(visit)
    integrity = verify_trail(visit.context, visit.caller) if verify else None
    with visit.context.transaction() as tx:
        events = reading.list_events(tx, visit.caller, window, only)
    return visit.show("audit.html", events=events, integrity=integrity, form=asked)


@router.get("/audit/export")
def export(visit: Reviewer, format: reading.Format = "csv") -> Response:
    return reading.export(visit.context, visit.caller, _filter(visit)[0], format)


def _filter(visit: Visit) -> tuple[EventFilter, dict[str, str]]:
    """The filter, and the fields as they were typed. The last day counts to its end."""
    query = visit.request.query_params
    asked = {name: query[name].strip() for name in EventFilter.model_fields if query.get(name)}
    last_day = {"until": f"{asked['until']}T23:59:59.999999"} if "until" in asked else {}
    try:
        return EventFilter.model_validate(asked | last_day), asked
    except ValidationError as error:
        raise InputError("invalid_request", explain(error.errors())) from None
