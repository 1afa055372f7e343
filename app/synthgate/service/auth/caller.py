"""The caller, and the one place that keeps a query within their project."""

import re
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Select, select

from synthgate.service.auth.models import Owned
from synthgate.service.context import Transaction
from synthgate.service.paging import ID_PATTERN
from synthgate.service.problems import NotFound

Role = Literal["admin", "analyst", "reviewer", "recipient"]


@dataclass(frozen=True)
class Caller:
    id: str
    name: str
    role: Role
    project_id: str


def visible[Row: Owned](caller: Caller, model: type[Row]) -> Select[Row]:
    """The start of every query made for a caller."""
    return select(model).where(model.project_id == caller.project_id)


def find[Row: Owned](
    tx: Transaction, caller: Caller, model: type[Row], id: str, kind: str = ""
) -> Row:
    """One row by its id. Another project's is answered as if it did not exist."""
    query = visible(caller, model).where(model.id == id)
    row = tx.scalar(query) if re.fullmatch(ID_PATTERN, id) else None
    if row is None:
        kind = kind or model.__name__.lower()
        raise NotFound(f"{kind}_not_found", f"This project has no {kind} with that id.")
    return row
