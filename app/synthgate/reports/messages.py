"""The engine's messages in a result, made fit to read."""

from collections.abc import Iterable

from synthgate.engine.result import Result
from synthgate.reports.text import sentence


def sentences(result: Result, messages: Iterable[str]) -> list[str]:
    roles = result.roles
    margins = getattr(result.utility, "margins", None)  # a cohort has none
    names = {*roles.quasi_identifiers, *roles.sensitive, *roles.identifiers}
    names.update(column.name for column in getattr(margins, "columns", ()))
    return [sentence(message, names) for message in messages]
