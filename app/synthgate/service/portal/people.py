"""Giving and revoking access."""

from typing import Any, Literal

from fastapi import Response

from synthgate.service.auth import service
from synthgate.service.auth.models import ApiKey, Member
from synthgate.service.auth.schemas import KeyRequest, MemberRequest
from synthgate.service.paging import Paging, Window
from synthgate.service.portal.pages import MISTAKES, Admin, Visit, page_router, redirect

router = page_router("/people")

Kind = Literal["keys", "members"]


@router.get("")
def people_page(visit: Admin, window: Paging, kind: Kind = "keys") -> Response:
    return _page(visit, window, kind)


@router.post("")
def grant(visit: Admin, window: Paging, kind: Kind = "keys") -> Response:
    try:
        with visit.context.transaction() as tx:
            if kind == "members":
                service.add_member(tx, visit.caller, MemberRequest.model_validate(visit.filled))
                return redirect("/people", kind=kind)
            made = service.create_key(tx, visit.caller, KeyRequest.model_validate(visit.filled))
    except MISTAKES as mistake:
        return _page(visit, window, kind, **visit.complaint(mistake))
    return _page(visit, window, kind, made=made, form={})


@router.post("/{identity_id}/revoke")
def revoke(visit: Admin, identity_id: str, kind: Kind = "keys") -> Response:
    with visit.context.transaction() as tx:
        service.revoke(tx, visit.caller, Member if kind == "members" else ApiKey, identity_id)
    return redirect("/people", kind=kind)


def _page(visit: Visit, window: Window, kind: Kind, **values: Any) -> Response:
    listing = service.list_members if kind == "members" else service.list_keys
    with visit.context.transaction() as tx:
        people = listing(tx, visit.caller, window)
    return visit.show("people.html", people=people, kind=kind, **values)
