"""How names and figures are spelt for a reader, on a page or in a terminal."""

import json
import re
from collections.abc import Iterable, Mapping

# Controls, which a terminal obeys and XML forbids, and the marks that reorder the text after them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
NOTHING = "\N{EN DASH}"


def plain(text: str) -> str:
    """The text with each unprintable character written as its escape."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def figure(value: float | None) -> str:
    """Three decimals, and a fourth for the small shares that the limit on copies is set in."""
    if value is None:
        return NOTHING
    if 0 < value < 0.00005:
        return "<0.0001"
    return f"{value:.4f}" if 0 < abs(value) < 0.01 else f"{value:,.3f}" if value else "0"


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share:.1%}"


def interval(low: float | None, high: float | None) -> str:
    return NOTHING if low is None or high is None else f"{figure(low)} to {figure(high)}"


def words(name: str) -> str:
    """One of our own field names as a label. Never a user's name, which stays as written."""
    return name.replace("quasi_", "quasi-").replace("_", " ").capitalize()


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(str, names)) or "None"


def settings(named: Mapping[str, object]) -> str:
    """Names and values on one line, less those that are empty."""
    given = (
        f"{name} ({settings(value)})"
        if isinstance(value, dict)
        else f"{name} {json.dumps(value, ensure_ascii=False)}"
        for name, value in named.items()
        if value not in (None, [], {})
    )
    return shortened(listed(given), 2000)
