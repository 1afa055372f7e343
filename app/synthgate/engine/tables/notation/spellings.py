"""The many spellings of one value: of no value, of true and false, and of a level."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.levels import TEXT, flags, positions

# What programs write for no value.
GAPS = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "(null)", "#n/a", "#na"}
    | {"#nv", "#n/d", "#n/d!", "#n/b", "[null]", "<null>"}
    | {"#null!", r"\n", ".", "..", "-", "--", "?", "\N{EM DASH}", "\N{EN DASH}"}
)
# Among numbers or dates these are missing too, as are Stata's and SAS's `.a` to `.z`.
MARKERS = GAPS | {
    *("n", "x", "m", "u", "nd", "nr", "nk", "dk", "ns", "unk", "k.a.", "n.d.", "*", "**", "_"),
    *("...", "---", "unknown", "missing", "refused", "blank", "(blank)", "(missing)", "suppressed"),
    *("not applicable", "not available", "not known", "not recorded", "not stated", "no data"),
    *("don't know", "no answer", "0000-00-00", "0000-00-00 00:00:00"),
    *("unbekannt", "keine angabe", "inconnu", "nsp", "nc", "desconocido", "ns/nc", "n/d", "s/d"),
    *("desconhecido", "ignorado", "sconosciuto", "onbekend", "nvt", "n.v.t.", "brak", "b.d.", ":"),
    *("#value!", "#div/0!", "#ref!", "#num!", "#name?", "#wert!", "#valeur!", "#¡valor!"),
    *("#valor!", "#valore!", "#waarde!", "#arg!", "#¡div/0!", "#deel/0!", "#dziel/0!"),
    *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"),
}
# False, then true.
BOOLEANS = (
    *(("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("nein", "ja"), ("non", "oui")),
    *(("falsch", "wahr"), ("faux", "vrai"), ("falso", "verdadero"), ("onwaar", "waar")),
    *(("falso", "vero"), ("falso", "verdadeiro"), ("fałsz", "prawda"), ("nee", "ja")),
    *(("no", "sí"), ("no", "sì"), ("no", "si"), ("não", "sim"), ("nie", "tak")),
)

_GAPS, _MARKERS = (pa.array(sorted(words), TEXT) for words in (GAPS, MARKERS))
_TRUTHS = pa.array([word for pair in (*BOOLEANS, ("0", "1")) for word in pair], TEXT)


def are_markers(text: pa.Array) -> NDArray[np.bool_]:
    return flags(pc.is_in(pc.utf8_lower(text), _MARKERS))


def truths(text: pa.Array) -> NDArray[np.float64]:
    """1 for a word for true, 0 for a word for false, and otherwise NaN."""
    found = positions(plain(text), _TRUTHS)
    return np.where(found < 0, np.nan, found % 2)


def plain(text: pa.Array) -> pa.Array:
    """Text without what saving it in another program may change.

    That is letter case, spacing, an apostrophe against formulas, and the padding and decimal mark
    of a number. A word for no value becomes "".
    """
    text = pc.utf8_lower(pc.utf8_upper(pc.utf8_normalize(text, "NFKC")))
    for pattern, replacement in (
        (r"\s+", " "),
        (r"^(?:'|=\"(.*)\"$)", r"\1"),
        (r"^\+?(-?)0*(\d+)(?:[.,]0*)?$", r"\1\2"),
        (r"^\+?(-?)0*(\d+)[.,](\d*[1-9])0*$", r"\1\2.\3"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    text = pc.replace_substring(text, "ß", "ss")
    return pc.if_else(pc.is_in(text, _GAPS), pa.scalar("", TEXT), text)


def are_among(text: pa.Array, wanted: tuple[str, ...]) -> NDArray[np.bool_]:
    """Which texts are one of those wanted, however spelt: `-8.0` is `-8`."""
    given = pa.array(wanted, TEXT)
    keys = plain(given)
    loosely = pc.is_in(plain(text), keys.filter(pc.not_equal(keys, "")))
    return flags(pc.or_(loosely, pc.is_in(pc.utf8_lower(text), pc.utf8_lower(given))))
