"""Numbers as people write them, read and written for a whole array at once."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.levels import TEXT, flags, joined
from synthgate.engine.tables.table import Style, round_to

# From here on, float64 does not hold every whole number.
EXACT = 2**53
MINUS = "-\N{MINUS SIGN}\N{EN DASH}"
GAPS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
GROUPING = GAPS + "'\N{RIGHT SINGLE QUOTATION MARK}"
CURRENCY = "[$€£¥₹]|[A-Z]{1,2}[$]|USD|EUR|GBP|CHF|CAD|AUD|kr[.]?|zł"
FULL_WIDTH = r"[\x{ff10}-\x{ff19}]"
OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    group = f"[{OTHER_MARK[mark]}{GROUPING}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    if mark == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    digits = rf"(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+"
    return (
        rf"^(?P<lead>[{MINUS}+(])?(?P<prefix>(?:{CURRENCY})[{GAPS}]?)?(?P<sign>[{MINUS}(])?"
        rf"(?P<digits>(?:{digits})(?:[eE][-+]?\d{{1,3}})?|(?i:inf|infinity))"
        rf"(?P<suffix>[{GAPS}]?(?:%|{CURRENCY}))?(?P<trail>[-)])?$"
    )


PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}
NUMERAL = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", p) for p in PATTERNS.values()), re.ASCII)


def read_numbers(text: pa.Array, mark: str) -> tuple[NDArray[np.float64], Style]:
    """Each text's number or NaN, and how the numbers are written."""
    if mark == ".":
        try:
            numbers = np.asarray(text.cast(pa.float64()))
            finite = np.isfinite(numbers)
            return numbers + 0.0, Style(
                places=places(text if finite.all() else text.filter(finite), mark)
            )
        except pa.ArrowInvalid:
            pass
    if (wide := flags(pc.match_substring_regex(text, FULL_WIDTH))).any():
        text = pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text)
    parts = pc.extract_regex(text, PATTERNS[mark])
    found = flags(parts.is_valid())
    lead, prefix, sign, digits, suffix, trail = parts.filter(found).flatten()
    bare = pc.replace_substring_regex(digits, f"[{OTHER_MARK[mark]}{GROUPING}]", "")
    sizes = np.asarray(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
    signs = joined([lead, sign, trail])
    negative = flags(pc.is_in(signs, pa.array([*MINUS, "()"], TEXT)))
    positive = flags(pc.is_in(signs, pa.array(["", "+"], TEXT)))
    numbers = np.full(len(text), np.nan)
    numbers[found] = np.select([negative, positive], [-sizes, sizes], np.nan) + 0.0
    grouped = digits.filter(pc.not_equal(digits, bare))[:1].to_pylist()
    style = Style(
        decimal_mark=mark,
        thousands=re.sub(r"\d", "", grouped[0])[0] if grouped else "",
        places=places(bare.filter(np.isfinite(sizes)), mark),
        prefix=_commonest(prefix),
        suffix=_commonest(suffix),
    )
    return numbers, style


def number_readings(text: pa.Array, mark: str | None) -> list[tuple[NDArray[np.float64], Style]]:
    """The numbers under the mark given, or else under a point and, if they differ, a comma."""
    found = [read_numbers(text, mark or ".")]
    numbers, style = found[0]
    if not mark and (np.isnan(numbers).any() or style.thousands or may_be_grouped(text)):
        with_comma = read_numbers(text, ",")
        if not np.array_equal(numbers, with_comma[0], equal_nan=True):
            found.append(with_comma)
    return found


def read_bounds(text: pa.Array) -> NDArray[np.float64]:
    """`20-29` is 24.5, `90+` is 90 and `12 kg` is 12; NaN for a word or a code such as `V27`."""
    number = r"-?\d{1,15}(?:[.,]\d{1,15})?"
    pattern = rf"^(?:\D*?[ <>=~≤≥(\[])?(?P<low>{number})(?:[^\d.,]+?(?P<high>{number}))?\D*$"
    parts = pc.extract_regex(pc.replace_substring(text, ", ", " "), pattern).flatten()
    low, high = (
        read_numbers(pc.replace_substring(p.fill_null(""), ",", "."), ".")[0] for p in parts
    )
    return np.where(np.isnan(high), low, round_to(low / 2 + high / 2, 12))


def are_codes(text: pa.Array, numbers: NDArray[np.float64]) -> bool:
    """Whether reading these as numbers would lose something: padding, digits or a dialling code."""
    zeros = flags(pc.starts_with(text, "0")) & ~np.isnan(numbers)
    if zeros.any() and pc.any(pc.greater_equal(text.filter(zeros), "00")).as_py():
        return True
    long = (numbers >= 1e7) | (numbers <= -1e7)
    if not long.any():
        return False
    digits = flags(pc.match_substring_regex(text.filter(np.abs(numbers) >= EXACT), r"^-?\d+$"))
    return bool(
        digits.any() or flags(pc.match_substring_regex(text.filter(long), r"^\+[\d ]+$")).any()
    )


def may_be_grouped(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether the points in the first of these numbers could all separate thousands."""
    pointed = [cell for cell in text[:40].to_pylist() if "." in cell]
    return bool(pointed) and all(
        re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", cell) for cell in pointed
    )


def precision(numbers: NDArray[np.float64]) -> int:
    """The fewest decimals that hold every number exactly."""
    left, decimals = numbers[np.isfinite(numbers)], 0
    # The first few values rule out most candidates at little cost.
    for part in (left[:500], left) if len(left) > 500 else (left,):
        while decimals <= 22 and (round_to(part, decimals) != part).any():
            decimals += 1
    if decimals <= 22:
        return decimals
    return min(17 - int(np.log10(np.abs(left[left != 0]).min())), 300)


def spell_numbers(numbers: NDArray[np.float64], style: Style) -> pa.Array:
    """The shortest text that reads back as each number, in the style; null for NaN."""
    sizes = np.abs(numbers)
    text = pa.array(sizes, from_pandas=True).cast(TEXT)
    whole = (sizes == np.floor(sizes)) & (sizes >= 1e10) & (sizes < EXACT)
    awkward = flags(pc.match_substring(text, "e")) & (sizes > 1e-20) & (sizes < EXACT) & ~whole
    if whole.any():
        text = pc.replace_with_mask(text, whole, pa.array(sizes[whole].astype(np.int64)).cast(TEXT))
    if awkward.any():
        plain = [np.format_float_positional(size) for size in sizes[awkward]]
        text = pc.replace_with_mask(text, awkward, pa.array(plain, TEXT))
    if style.places or style.thousands or style.decimal_mark != ".":
        parts = pc.extract_regex(text, r"^(?P<units>\d+)\.?(?P<fraction>\d*)$")
        units, fraction = parts.flatten()
        fraction = pc.utf8_rpad(fraction, style.places, "0")
        marks = pc.if_else(pc.equal(fraction, ""), "", style.decimal_mark).cast(TEXT)
        styled = joined([_grouped(units, style.thousands), marks, fraction])
        text = pc.coalesce(styled, pc.replace_substring(text, ".", style.decimal_mark))
    signs = pc.if_else(pa.array(numbers < 0), "-", "").cast(TEXT)
    return joined([signs, style.prefix, text, style.suffix])


def _grouped(units: pa.Array, separator: str) -> pa.Array:
    if not separator:
        return units
    backwards = pc.replace_substring_regex(pc.utf8_reverse(units), r"(\d{3})", rf"\1{separator}")
    return pc.utf8_ltrim(pc.utf8_reverse(backwards), separator)


def fraction_lengths(text: pa.Array, mark: str) -> NDArray[np.int32]:
    """How many characters follow the mark in each text; for a null, more than in any."""
    at = np.asarray(pc.find_substring(text, mark).fill_null(-(2**30)))
    return np.where(at == -1, 0, np.asarray(pc.binary_length(text).fill_null(0)) - at - 1)


def places(text: pa.Array, mark: str, lengths: NDArray[np.int32] | None = None) -> int:
    """The decimals that even the shortest number is written with."""
    lengths = fraction_lengths(text, mark) if lengths is None else lengths
    if not len(lengths) or lengths[shortest := int(lengths.argmin())] <= 0:
        return 0
    fraction = (text[shortest].as_py() or "").partition(mark)[2]
    return len(fraction) if fraction.isdigit() else 0


def _commonest(affixes: pa.Array) -> str:
    return next((affix for affix, _ in Counter(affixes[:100].to_pylist()).most_common(1)), "")
