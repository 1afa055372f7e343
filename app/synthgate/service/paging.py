"""Lists, newest first, a page at a time."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import BaseModel, StringConstraints
from sqlalchemy import Select

from synthgate.service.context import Transaction

ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]


class Page[Item](BaseModel):
    items: list[Item]
    next: str | None = None
    """The `cursor` of the next page, if there is one."""


class Window(BaseModel):
    limit: int = 50
    cursor: str | None = None


async def _window(
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")] = 50,
    cursor: Annotated[Id | None, Query(description="`next` of the page before.")] = None,
) -> Window:
    return Window(limit=limit, cursor=cursor)


Paging = Annotated[Window, Depends(_window)]


def page[Item](
    tx: Transaction, query: Select[Any], window: Window, view: Callable[[Any], Item]
) -> Page[Item]:
    """One page of a query for a `Record`. It costs the same however far down the list it is."""
    key = query.column_descriptions[0]["entity"].id
    if window.cursor:
        query = query.where(key < window.cursor)
    rows = tx.scalars(query.order_by(key.desc()).limit(window.limit + 1)).all()
    shown = rows[: window.limit]
    return Page(items=list(map(view, shown)), next=shown[-1].id if len(rows) > len(shown) else None)
