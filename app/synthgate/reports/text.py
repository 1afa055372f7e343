"""How names and figures are spelt for a reader, on a page or in a terminal."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

# Controls, which a terminal obeys and XML forbids, and the marks that reorder the text after them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
NOTHING = "\N{EN DASH}"
# Messages put one of our own settings or commands in backticks, and a user's name in quotes.
OUR_WORD = r"(?<![\w`])`(?P<ours>[\w/][\w ./:=()-]*)`(?![\w`])"
QUOTED_NAME = r"(?<!\w)'[^']*'(?!\w)"


def plain(text: str) -> str:
    """The text with each unprintable character written as its escape."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def sentence(message: str, names: Iterable[str] = ()) -> str:
    """A message with quotation marks for its backticks. Those in the user's `names` are kept."""
    kept = sorted((name for name in names if "`" in name), key=len, reverse=True)
    pattern = "|".join((*map(re.escape, kept), QUOTED_NAME, OUR_WORD))
    return plain(re.sub(pattern, lambda at: f"“{at['ours']}”" if at["ours"] else at[0], message))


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
        else f"{name} {value:.10g}"
        if isinstance(value, float)
        else f"{name} {json.dumps(value, ensure_ascii=False)}"
        for name, value in named.items()
        if value not in (None, [], {})
    )
    return shortened(listed(given), 2000)


def coarsening(transform: Mapping[str, Any]) -> str:
    """A transform, as its JSON gives it, with all that it was told to do."""
    told = {name: value for name, value in transform.items() if value is not None}
    column, action, stage = told.pop("column"), told.pop("action"), told.pop("stage")
    done = words(action).lower() + (f" ({settings(told)})" if told else "")
    return f"{column}: {done}" + (" after synthesis" if stage == "after" else "")
