"""What people put around a table: titles, a second header, blank rows, totals and notes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.cells import Cells, Sheet
from synthgate.engine.tables.notation.dates import fitting_forms
from synthgate.engine.tables.notation.numerals import NUMERAL
from synthgate.engine.tables.notation.spellings import MARKERS
from synthgate.engine.tables.notices import counted
from synthgate.engine.tables.source import ReadOptions
from synthgate.engine.tables.unread import as_line, doubted
from synthgate.errors import InputError

# The header is looked for in this many rows, judged on this many columns.
HEAD_ROWS = 60
HEAD_COLUMNS = 40
FOOT_ROWS = 30
# So many rows on each side of the header may hold more names: groups, questions or units.
NAME_ROWS = 2
TOTAL = re.compile(
    r"(?i)(grand |sub|eind)?(total[es]?|sum|summe|(ins)?gesamt(summe|ergebnis)?|totaal|totaux"
    r"|suma|soma|somme|razem|ogółem|average|mean|mittelwert|moyenne)\b.{0,20}"
)
# What a database's console draws under the header, and what it or DOS ends a table with.
RULE = re.compile(r"-|[-+=: ]*--[-+=: ]*")
END = re.compile(r"\+-[-+]*\+|\\\.|[\x00\x1a]+|\(\d+ \w+( \w+)?\)|\d+ rows? (in set|selected).*")


@dataclass(frozen=True)
class Head:
    """Where a table starts among the first rows of a file."""

    names: list[str]
    row: int
    """The header's line, or 0 if there is none."""
    body: int
    """How many rows stand before the data."""
    notices: tuple[str, ...]
    unread: tuple[str, ...]


def head_size(options: ReadOptions) -> int:
    return max(HEAD_ROWS, (options.header_row or 0) + 1)


def find_head(rows: Sequence[Sequence[str]], lines: Sequence[int], asked: int | None) -> Head:
    """Pick the header from a file's first rows, which start on the given lines."""
    rows = [list(map(str.strip, row)) for row in rows]
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError("empty_file", "The file is empty: it has no header and no rows.")
    if asked is None:
        header, body = _guess(rows, filled)
    elif asked == 0:
        header, body = None, filled[0]
    elif asked in lines and any(rows[lines.index(asked)]):
        header, body = lines.index(asked), lines.index(asked) + 1
    else:
        raise InputError("invalid_header_row", f"`header_row` is {asked}, but no row starts there.")

    names = [""] * len(rows[body]) if header is None else list(rows[header])
    above = (as_line(rows[at]) for at in filled if at < body and not _has_names(rows, at, header))
    unread = doubted("the rows above the table", above, names)
    if header is None:
        notice = "The first row looks like data, so the columns were numbered. If it holds their "
        notice += f"names, set `header_row` to {lines[body]}."
        return Head(names, 0, body, () if asked == 0 else (notice,), unread)
    notices: tuple[str, ...] = ()
    if header > filled[0]:
        titles = counted(header, "row")
        notices += (f"Left out {titles} above the header, which is on line {lines[header]}.",)
    if extra := [at for at in filled if header < at < body]:
        notices += (
            f"Left out {counted(len(extra), 'further header row')}, from line {lines[extra[0]]}.",
        )
    return Head(names, lines[header], body, notices, unread)


def _has_names(rows: Sequence[Sequence[str]], at: int, header: int | None) -> bool:
    """Whether the row is the header, or one of words beside it."""
    if header is None or abs(at - header) > NAME_ROWS:
        return False
    return at == header or not any(map(NUMERAL.match, filter(None, rows[at])))


def _kind(cell: str) -> str:
    if not cell or cell.lower() in MARKERS or RULE.fullmatch(cell):
        return ""
    if NUMERAL.match(cell):
        return "number"
    return "date" if fitting_forms([cell]) else "word"


def _guess(rows: Sequence[Sequence[str]], filled: list[int]) -> tuple[int | None, int]:
    """The header's row, if any, and the first row of data."""
    # A header may leave the cell above an index blank.
    counts = {
        at: sum(map(bool, rows[at])) + (not rows[at][0] and all(rows[at][1:])) for at in filled
    }
    usual = median_low([count for count in counts.values() if count > 1] or [1])
    start = next(at for at in filled if counts[at] > usual / 2)
    below = [at for at in filled if at > start]
    cells = {at: dict(enumerate(rows[at][:HEAD_COLUMNS])) for at in (start, *below)}
    kind_of = cache(_kind)
    kinds = {at: {n: kind_of(cell) for n, cell in row.items()} for at, row in cells.items()}
    typed = {}
    for n in range(HEAD_COLUMNS):
        seen = [kinds[at][n] for at in below if kinds[at].get(n)]
        for kind in ("number", "date"):
            if seen.count(kind) > len(seen) / 2:
                typed[n] = kind

    def recurs(at: int, n: int) -> bool:
        return any(cells[later].get(n) == cells[at][n] for later in below if later > at)

    def captions(at: int) -> list[str]:
        """The row's words over columns of numbers or dates; none if it has data there."""
        over = [n for n in typed if kinds[at].get(n)]
        wordy = all(kinds[at][n] == "word" and not recurs(at, n) for n in over)
        return [cells[at][n] for n in over] if wordy else []

    block = [start]
    for at in below:
        if not captions(at) and (counts[at] > 1 or kinds[at].get(0) != "word"):
            break
        block.append(at)
    # "# " starts a comment if a whole header follows, and otherwise a name such as "# of beds".
    plain = [at for at in block if not rows[at][0].startswith("# ")]
    headers = plain if any(_fullness(rows[at]) >= usual for at in plain) else block
    header = max(headers, key=lambda at: (_fullness(rows[at]), at + 1 in counts))
    body = header + 1
    for at in block[block.index(header) + 1 :]:
        found = captions(at)
        # One word over one column is as likely a slip in the first row of data.
        if len(found) < 2 and not (found and (found[0][0] in "([" or counts[at] < usual)):
            break
        body = at + 1
    if body < len(rows) and _is_rule(rows[body]) and len(below) > 1:
        body += 1  # a rule, or units for columns that have none

    over = [n for n in typed if kinds[header].get(n)]
    if over and all(kinds[header][n] == typed[n] for n in over):
        repeated = any(recurs(header, n) for n, kind in kinds[header].items() if kind == "word")
        if repeated or not _counts_up([cells[header][n] for n in over]):
            above = [at for at in filled if at < header]
            return (above[-1], header) if above and above[-1] == header - 1 else (None, header)
    return header, body


def _is_rule(row: Sequence[str]) -> bool:
    return any(row) and all(map(RULE.fullmatch, filter(None, row)))


def _fullness(row: Sequence[str]) -> int:
    return len(set(row) - {""})


def _counts_up(cells: list[str]) -> bool:
    """Years, or 0, 1, 2: numbers that name columns."""
    if not all(re.fullmatch("[0-9]{1,4}", cell) for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    years = all(1900 <= number <= 2100 for number in numbers)
    steps = {later - number for number, later in pairwise(numbers)}
    return (years and 0 not in steps) or (steps <= {1} and numbers[0] == 0) or steps == {1}


def trimmed(
    sheet: Sheet, options: ReadOptions, gaps: Callable[[], NDArray[np.bool_]] | None = None
) -> Sheet:
    """The sheet without rows and columns that are not data. `gaps` marks blank rows that are."""
    columns, notices = sheet.columns, list(sheet.notices)
    filled = np.zeros(len(sheet.lines), np.int32)
    for cells in columns:
        filled += cells.codes >= 0
    blank = filled == 0
    if gaps and blank.any():
        blank &= ~gaps()
    repeats = _repeated_headers(columns)
    footer = np.zeros_like(blank)
    rows = np.flatnonzero(~blank)
    size = (
        _footer_size(columns, rows, filled) if options.footer_rows is None else options.footer_rows
    )
    footer[rows[max(len(rows) - size, 0) :]] = True
    inside = blank & (np.arange(len(blank)) < rows.max(initial=0))
    for marked, noun, rest in (
        (inside, "blank row", ""),
        (repeats, "repeat", " of the header"),
        (footer, "row", " of totals or notes at the end (`footer_rows` corrects this)"),
    ):
        if marked.any():
            line = sheet.lines[marked.argmax()]
            notices.append(f"Left out {counted(marked.sum(), noun)}{rest}, from line {line:,}.")
    wanted = ~(blank | repeats | footer)
    if len(short := np.compress(wanted[sheet.lines.searchsorted(sheet.short)], sheet.short)):
        notices.append(
            f"Found {counted(len(short), 'row')} with fewer cells than the header, the first on "
            f"line {short.min():,}. The last cells were read as missing."
        )
    below = ([cells.cell(row) for cells in columns] for row in map(int, footer.nonzero()[0]))
    notes = (as_line(row) for row in below if not TOTAL.fullmatch(next(filter(None, row), "")))
    unread = sheet.unread + doubted("the rows below the table", notes, (c.name for c in columns))
    if not wanted.all():
        columns = [cells.take(wanted) for cells in columns]
    # Where the file has no header, an empty column among others keeps its place.
    last = max((n for n, cells in enumerate(columns) if len(cells.values)), default=-1)
    headless = not sheet.layout.header_row
    kept = [c for n, c in enumerate(columns) if c.name or len(c.values) or (headless and n < last)]
    if len(kept) < len(columns):
        notices.append(
            f"Left out {counted(len(columns) - len(kept), 'empty column')} with no name."
        )
    lines = sheet.lines[wanted]
    return replace(sheet, columns=kept, lines=lines, notices=tuple(notices), unread=unread)


def _repeated_headers(columns: list[Cells]) -> NDArray[np.bool_]:
    """Rows that repeat the names, as where files were joined or a report has pages."""
    named = [cells for cells in columns[:HEAD_COLUMNS] if cells.name]
    repeats = np.full(len(columns[0].codes), len(named) > 1)
    for cells in named:
        if cells.numeric or (code := cells.values.index(cells.name).as_py()) < 0:
            return np.zeros_like(repeats)
        repeats &= cells.codes == code
    return repeats


def _footer_size(columns: list[Cells], rows: NDArray[np.intp], filled: NDArray[np.int32]) -> int:
    """How many of the last rows that are not blank are totals or notes."""
    width = sum(bool(cells.name or len(cells.values)) for cells in columns)
    size = 0
    sure = False
    for count, (above, row) in enumerate(reversed(list(pairwise(rows[-FOOT_ROWS:]))), 1):
        held = [cells for cells in columns[:HEAD_COLUMNS] if cells.codes[row] >= 0]
        if not held or width < 2:
            break
        first, text = held[0], held[0].cell(row)
        if len(held) == 1 and END.fullmatch(text):
            size = count
            continue
        if _kind(text) != "word" or first.counts[first.codes[row]] > 1:
            break
        if TOTAL.fullmatch(text) and all(_kind(c.cell(row)) in ("", "number") for c in held[1:]):
            size = count
            continue
        if filled[row] > min(max(width // 3, 1 + (width > 2)), 3):
            break
        # A row that holds only a name or an id is data, unless something marks it as a note.
        misplaced = _kind(first.cell(rows[0])) in ("number", "date")
        prose = text.count(" ") >= 3 or text[0] in "#*(`" or text.endswith(":") or ": " in text
        alone = filled[row] <= max(width // 3, 1)
        sure |= row - above > 1 or (alone and (misplaced or prose))
        if sure:
            size = count
    return size
