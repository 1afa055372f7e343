"""Column names: tidying them, and finding them again after another program has respelt them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from synthgate.errors import InputError

# SAS transport files cut names to 8 characters, SAS and Stata to 32, SPSS to 64.
CUT_LENGTHS = (64, 32, 8)
# Letters that Unicode does not split into a plain one and an accent.
STROKED = str.maketrans({"ł": "l", "Ł": "L", "ø": "o", "Ø": "O", "ß": "ss"})


def placeholder(position: int) -> str:
    """The name of a column that has none."""
    return f"column_{position + 1}"


def tidy_names(header: Sequence[str]) -> list[str]:
    """Trim the names, fill in blank ones and refuse two that differ only in case or spacing."""
    names = [name.strip() or placeholder(position) for position, name in enumerate(header)]
    seen: dict[str, int] = {}
    for position, name in enumerate(names):
        if (first := seen.setdefault(_folded(name), position)) != position:
            raise InputError(
                "duplicate_column",
                f"Columns {first + 1} and {position + 1} have names that collide: "
                f"{names[first][:80]!r} and {name[:80]!r}. Rename one, or correct `header_row`.",
                column=name[:80],
            )
    return names


def match_names(real: Iterable[str], other: Iterable[str]) -> dict[str, str]:
    """The real name for each of the other table's names that has one, closest spelling first."""
    real, other = list(real), list(other)
    if len(real) == len(other) and any(map(_unnamed, (real, other))):
        return dict(zip(other, real, strict=True))
    keys: list[Callable[[str], str]] = [_folded, letters, _without_added_prefix]
    matched: dict[str, str] = {}
    for key in keys:
        matched |= _pairs(real, other, matched, key)
    for length in CUT_LENGTHS:
        cut = _pairs(real, other, matched, lambda name, n=length: letters(name[:n]))  # type: ignore[misc]
        matched |= {a: b for a, b in cut.items() if length in (len(a), len(b))}
    return matched


def words(name: str) -> list[str]:
    """The lower-case words of a name: `patientID_2` has patient, id and 2."""
    return [w.lower() for w in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", _plain(name))]


def letters(name: str) -> str:
    """A name without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", _plain(name).casefold())


def _pairs(
    real: list[str], other: list[str], matched: dict[str, str], key: Callable[[str], str]
) -> dict[str, str]:
    """Pair the names still unmatched where exactly one on each side has the key."""
    if len(matched) == min(len(real), len(other)):
        return {}
    taken = set(matched.values())
    groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name in real:
        if name not in taken:
            groups[key(name)][0].append(name)
    for name in other:
        if name not in matched:
            groups[key(name)][1].append(name)
    return {b[0]: a[0] for shared, (a, b) in groups.items() if shared and len(a) == len(b) == 1}


def _unnamed(names: list[str]) -> bool:
    return all(name == placeholder(position) for position, name in enumerate(names))


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _plain(name: str) -> str:
    if name.isascii():
        return name
    split = unicodedata.normalize("NFKD", name.translate(STROKED))
    return "".join(c for c in split if not unicodedata.combining(c))


def _without_added_prefix(name: str) -> str:
    """R and Stata put a letter before a name that starts with a digit."""
    return re.sub(r"^[xv](?=\d)", "", letters(name))
