"""Dates and times as people write them, read and written for a whole array at once.

The calendar is NumPy's, so years before 1677 work, and 30 February is refused rather than rolled
over. A pattern uses strftime's letters, with `%-d` for no padding and `%^b` for capitals.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.levels import TEXT, flags, joined
from synthgate.engine.tables.notation.numerals import spell_numbers
from synthgate.engine.tables.table import DAY, Style
from synthgate.errors import InputError

DAY_FIRST, MONTH_FIRST, COMPACT = "%d/%m/%Y", "%m/%d/%Y", "%Y%m%d"
# Any separators may stand for those shown, and a time may follow. "" is a time alone.
FORMS = (
    *("%Y-%m-%d", DAY_FIRST, MONTH_FIRST, "%d %b %Y", "%b %d %Y", "%Y %b %d", COMPACT),
    *("%Y-%m", "%m/%Y", "%b %Y", ""),
)
# Counts from an epoch: the seconds in a unit, and the epoch in days since 1970.
SERIALS = {"excel": (DAY, -25569), "sas": (DAY, -3653), "unix": (1, 0)}
# Two-digit years fall in the century that ends here, unless they run on across its end.
LAST_YEAR = 2039
FIRST_SECOND, LAST_SECOND = -62135596800, 253402300799

MONTHS = "January February March April May June July August September October November December"
# How each month's name starts in English, German, French, Spanish, Portuguese, Italian, Dutch
# and Polish.
MONTH_STARTS = (
    *("jan|jän|ene|gen|sty", "feb|f[eé]v|lut", "març?|mär|mrz|mrt|maa", "apr|avr|abr|kwi"),
    *("ma[yigj]|mei", "jun|juin|giu|cze", "jul|juil|lug|lip", "aug|ao[uû]|ago|sie"),
    *("se[pt]|wrz(?:eś)?", "o[cktu]t|paź(?:dzier)?", "nov|lis", "d[eéi][cz]|gru"),
)
TOKEN = re.compile(r"(%[-^]?.)")
NAME = f"(?:{'|'.join(MONTH_STARTS)})[a-zń]{{0,7}}"
WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
ZONE = r"(?i)(z|utc|gmt|(utc|gmt)?[-+]\d\d(:?\d\d)?)$"
# "~" stands for the separator.
TIME = (
    r"(?P<H>\d\d?)~(?P<M>\d\d)(?:~(?P<S>\d\d)(?:[.,](?P<f>\d{1,9}))?)?"
    r"(?: ?(?P<p>[ap]\.? ?m\.?))? ?(?:z|utc|gmt)?(?:(?P<zs>[-+])(?P<zh>\d\d)(?::?(?P<zm>\d\d))?)?"
)


@dataclass(frozen=True, eq=False)
class Moments:
    """What a column's distinct texts say."""

    clock: NDArray[np.float64]
    """Seconds since 1970 by the clock that each was written in; NaN where it is not a date."""
    offsets: NDArray[np.float64]
    """The seconds by which that clock is ahead of UTC."""
    style: Style


def fitting_forms(sample: list[str]) -> list[str]:
    """The forms that some of these texts have, the commonest first."""
    sample = [text for text in sample if len(text) < 60 and re.search(r"\d\d", text)]
    if not sample:
        return []
    hits = {form: sum(bool(re.match(_regex(form), text)) for text in sample) for form in FORMS}
    return sorted((form for form in FORMS if hits[form]), key=lambda form: -hits[form])


def form_of(pattern: str) -> str:
    """The date part of a caller's pattern. Times are recognised without one."""
    if pattern in SERIALS:
        return pattern
    tokens = list(TOKEN.finditer(pattern))
    dated = [token for token in tokens if token[0][-1] not in "HIMSfpz"]
    form = pattern[dated[0].start() : dated[-1].end()] if dated else ""
    letters = "".join(token[-1] for token in TOKEN.findall(form))
    if not tokens or not re.fullmatch("[Yy][mbB]d?|d?[mbB][Yy]|[mbB]d[Yy]|[Yy]d[mbB]|", letters):
        raise InputError(
            "invalid_date_format",
            "`date_format` must be excel, sas, unix, or a pattern with a year and a month such as "
            "%d/%m/%Y. It may use %Y %y %m %b %B %d %H %I %M %S %f %p and %z.",
        )
    return form


def read_dates(text: pa.Array, form: str, last_year: int | None = None) -> Moments:
    """Read the texts that have this form, then any others in a form that has one meaning."""
    moments = _read_form(text, form, last_year)
    unread = np.flatnonzero(np.isnan(moments.clock))
    if len(unread) < len(text) and form:
        for other in fitting_forms(text.take(unread[:50]).to_pylist()):
            if other not in (form, DAY_FIRST, MONTH_FIRST, COMPACT, "") and "%d" in other:
                more = _read_form(text.take(unread), other, last_year)
                moments.clock[unread], moments.offsets[unread] = more.clock, more.offsets
                unread = unread[np.isnan(more.clock)]
    return moments


def from_serials(numbers: NDArray[np.float64], kind: str) -> Moments:
    unit, epoch = SERIALS[kind]
    seconds = np.round(numbers.clip(-1e12, 1e12) * unit + epoch * DAY, 3)
    seconds[(seconds < FIRST_SECOND) | (seconds > LAST_SECOND)] = np.nan
    return Moments(seconds, np.zeros_like(seconds), Style(date_format=kind))


def to_serials(seconds: NDArray[np.float64], kind: str) -> NDArray[np.float64]:
    unit, epoch = SERIALS[kind]
    return (seconds - epoch * DAY) / unit


def microseconds(seconds: NDArray[np.float64]) -> NDArray[np.int64]:
    """Whole microseconds, within the years 1 to 9999; 0 for NaN."""
    fraction, whole = np.modf(np.nan_to_num(seconds).clip(FIRST_SECOND, LAST_SECOND))
    return whole.astype(np.int64) * 10**6 + np.round(fraction * 1e6).astype(np.int64)


def with_grain(style: Style, seconds: NDArray[np.float64], timed: bool) -> Style:
    """The style with the coarsest grain that all the moments lie on."""
    micro = microseconds(seconds[~np.isnan(seconds)])
    decimals = next(d for d in range(7) if not (micro % 10 ** (6 - d)).any())
    steps = (DAY, 3600, 900, 60) if timed else ()
    step = next((step for step in steps if not (micro % (step * 10**6)).any()), 0)
    moments, months = micro.astype("M8[us]"), 0
    if len(micro) and (moments.astype("M8[M]") == moments).all():
        numbers = moments.astype("M8[M]").astype(np.int64)
        months = next(period for period in (12, 3, 1) if not (numbers % period).any())
    return replace(style, decimals=decimals, step=step, months=months)


def has_zone(style: Style) -> bool:
    return bool(re.search(ZONE, style.date_format))


def is_time_of_day(style: Style) -> bool:
    return bool(re.match("%-?[HI]", style.date_format))


def spell_dates(seconds: NDArray[np.float64], style: Style) -> pa.Array:
    """Each moment in the style's pattern; null for NaN."""
    if style.date_format in SERIALS:
        return spell_numbers(to_serials(seconds, style.date_format), Style())
    moments = pa.array(microseconds(seconds), pa.timestamp("us"), mask=np.isnan(seconds))
    pieces = TOKEN.split(style.date_format)
    digits = min(max(style.places, style.decimals, 1), 9)
    return joined(_field(moments, p, digits) if n % 2 else p for n, p in enumerate(pieces))


def _field(moments: pa.Array, token: str, digits: int) -> pa.Array:
    letter = token[-1]
    if letter in "bB":
        names = [name[: 3 if letter == "b" else None] for name in MONTHS.split()]
        text = pa.array(["", *names], TEXT).take(pc.month(moments))
        return pc.utf8_upper(text) if "^" in token else text
    if letter == "p":
        return pc.if_else(pc.less(pc.hour(moments), 12), "AM", "PM").cast(TEXT)
    if letter == "f":
        micro = pc.add(pc.multiply(pc.millisecond(moments), 1000), pc.microsecond(moments))
        text = pc.utf8_rpad(pc.utf8_lpad(micro.cast(TEXT), 6, "0"), 9, "0")
        return pc.utf8_slice_codeunits(text, 0, digits)
    parts = {"Y": pc.year, "m": pc.month, "d": pc.day, "H": pc.hour, "M": pc.minute, "S": pc.second}
    number = np.asarray(parts[{"y": "Y", "I": "H"}.get(letter, letter)](moments).fill_null(0))
    number = {"y": number % 100, "I": (number + 11) % 12 + 1}.get(letter, number)
    text = pa.array(number, mask=flags(moments.is_null())).cast(TEXT)
    return text if "-" in token else pc.utf8_lpad(text, 4 if letter == "Y" else 2, "0")


@lru_cache(256)
def _regex(form: str) -> str:
    """A regular expression, for Python and Arrow alike, with a group for each field."""
    if not form:
        return f"(?i)^{TIME.replace('~', ':')}$"
    letters = [token[-1] for token in TOKEN.findall(form)]
    named = bool({"b", "B"} & set(letters))
    packed = not named and len(form) == 2 * len(letters)
    short = r"\d\d" if packed or (len(letters) == 2 and letters[0] == "Y") else r"\d\d?"
    either = letters[-1] == "Y" and len(letters) == 3 and not packed
    fields = {
        "Y": r"(?P<Y>\d{4}|\d\d)" if either else r"(?P<Y>\d{4})",
        "y": r"(?P<Y>\d\d)",
        "m": f"(?P<m>{short})",
        "d": f"(?P<d>{short})" + ("(?:st|nd|rd|th)?" if named else ""),
    }
    gap = "" if packed else "(?:[-/., ]{0,2}| de )" if named else "[-/.] ?"
    if named and letters[0] in "bB":
        gap = "[-/., ]{1,2}"
    date = gap.join(fields.get(letter, f"(?P<b>{NAME})") for letter in letters)
    time = TIME.replace("~", "[:.]")  # Oracle's 13.05.00, which alone would be a date
    return f"(?i)^{WEEKDAY}{date}(?:(?:[T: ]|, |  ){time})?$"


def _read_form(text: pa.Array, form: str, last_year: int | None) -> Moments:
    matches = pc.extract_regex(text, _regex(form))
    found = flags(matches.is_valid())
    parts = dict(zip(matches.type.names, matches.filter(found).flatten(), strict=True))

    def number(name: str, default: int = 0) -> NDArray[np.int64]:
        if name not in parts or not pc.max(pc.binary_length(parts[name])).as_py():
            return np.full(found.sum(), default)
        return np.asarray(pc.utf8_lpad(parts[name], 1, "0").cast(pa.int64()))

    year, day, hour = number("Y", 1970), number("d", 1), number("H")
    if "Y" in parts:
        two_digits = np.asarray(pc.binary_length(parts["Y"])) == 2
        last_year = last_year or _century_end(np.unique(year[two_digits]))
        year = np.where(two_digits, last_year - (last_year - year) % 100, year)
    month = _month_numbers(parts["b"]) if "b" in parts else number("m", 1)
    first = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = first.astype("M8[D]") + (day - 1)
    valid = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == first) & (year > 0)
    if form == COMPACT or "d" not in parts:  # codes and amounts have these forms too
        valid &= (year >= 1800) & (year <= 2100)
    minute, second = number("M"), number("S")
    valid &= (hour < 24) & (minute < 60) & (second < 60)
    half = pc.utf8_lower(parts["p"])
    hour = np.where(
        flags(pc.equal(half, "")), hour, hour % 12 + 12 * flags(pc.starts_with(half, "p"))
    )
    places = pc.max(pc.binary_length(parts["f"])).as_py() or 0
    parts["f"] = pc.utf8_slice_codeunits(pc.utf8_rpad(parts["f"], 6, "0"), 0, 6)
    seconds = days.astype(np.int64) * DAY + hour * 3600 + minute * 60 + second

    # Databases end an open period a microsecond before the year 10000, which would round up.
    exact = np.minimum((seconds * 10**6 + number("f")) / 1e6, LAST_SECOND)

    clock, offsets = np.full(len(text), np.nan), np.zeros(len(text))
    clock[found] = np.where(valid, exact, np.nan)
    west = flags(pc.equal(parts["zs"], "-"))
    offsets[found] = np.where(west, -1, 1) * (number("zh") * 3600 + number("zm") * 60)
    pattern = _pattern(text.filter(found), form, parts) if found.any() else ""
    return Moments(clock, offsets, Style(date_format=pattern, places=places))


def _century_end(years: NDArray[np.int64]) -> int:
    """Births from 25 through 40 to 05 begin in 1925: the century ends at the widest gap."""
    end = LAST_YEAR % 100
    early, late = years[years <= end], years[years > end]
    if not len(early) or not len(late) or late[0] - early[-1] > 5:
        return LAST_YEAR
    around = np.concatenate([late[-1:] - 100, early, late[:1]])
    # Of equal gaps the last is taken, which moves the fewest years from the usual century.
    return 2000 + int(around[::-1][np.diff(around)[::-1].argmax()]) - 1


def _month_numbers(names: pa.Array) -> NDArray[np.int64]:
    encoded = pc.dictionary_encode(names)
    numbers = [
        next((n for n, start in enumerate(MONTH_STARTS, 1) if re.match(start, name.lower())), 0)
        for name in encoded.dictionary.to_pylist()
    ]
    return np.array(numbers, np.int64)[np.asarray(encoded.indices)]


def _pattern(text: pa.Array, form: str, parts: dict[str, pa.Array]) -> str:
    """The pattern to write with: the fullest example, with a token in place of each field."""
    example = text[int(np.argmax(pc.binary_length(text)))].as_py()
    match = re.match(_regex(form), example)
    assert match
    fields = [name for name in "YmbdHMSfp" if match.groupdict().get(name)]
    fields.sort(key=match.start)
    pattern, end = "", match.start(fields[0])
    for name in fields:
        token = name
        if name == "Y" and len(match[name]) == 2:
            token = "y"
        elif name == "b":
            token = "^" * match[name].isupper() + ("b" if len(match[name]) == 3 else "B")
        elif name in "mdH":
            unpadded = flags(pc.equal(pc.binary_length(parts[name]), 1)).any()
            token = "-" * int(unpadded) + ("I" if name == "H" and match["p"] else name)
        pattern += re.sub("(?i)st|nd|rd|th", "", example[end : match.start(name)]) + "%" + token
        end = match.end(name)
    return pattern + example[end:]
