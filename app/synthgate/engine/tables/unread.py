"""Whether a part of a file that was not read could hold rows of people.

Each reader gives what it leaves out as lines of text, and keeps the places that `doubted` returns.
The judgement is by shape, and not by likeness to the real table: a list of names and addresses is
a leak even if the real table has neither.
"""

import re
from collections.abc import Iterable, Iterator

from synthgate.engine.tables.names import letters

# This many values, with no prose among them, are taken for rows.
FEWEST_VALUES = 20
# No title, note or licence is longer.
MOST_CHARACTERS = 200_000
# With more words, a cell is a phrase.
MOST_WORDS = 3
# JSON may have all its records on one line.
LINE_END = re.compile(r"[\r\n}]")
# A comma and a space between two words are a sentence's.
CELL_END = re.compile(r"(?<![^\W\d])[,;]|[,;](?! [^\W\d])|[|()\[\]{]|\s\s|\s-\s|(?<=\D:)")
WORD = re.compile(r"\w\S*")


def doubted(place: str, lines: Iterable[str | None], names: Iterable[str] = ()) -> tuple[str, ...]:
    """The place, if its lines could hold rows of a table with these or other column names.

    None stands for content that is not text, and so could hold anything.
    """
    kept, size = [], 0
    for text in lines:
        if text is None or (size := size + len(text)) > MOST_CHARACTERS:
            return (place,)
        kept += LINE_END.split(text)
    return (place,) if kept and max(_runs(kept, names), default=0) >= FEWEST_VALUES else ()


def as_line(cells: Iterable[str]) -> str:
    """A row of a grid. Two cells or more are a row of values, however long they are."""
    return "\t".join(" ".join(cell.split()) for cell in cells if cell)


def _runs(lines: list[str], names: Iterable[str]) -> Iterator[int]:
    """After each line, the values since the last line of prose."""
    undescribed, run = set(map(letters, names)), 0
    for line in filter(WORD.search, lines):
        cells = _cells(line)
        values = [cell for cell in cells if not cell.endswith(":")]
        phrases = sum(len(WORD.findall(cell)) > MOST_WORDS for cell in values)
        named = undescribed.intersection(map(letters, cells))
        undescribed -= named
        others = [key for key in map(letters, values) if key not in named]
        if named and len(others) < FEWEST_VALUES:
            # The first line to name a column describes it, as in a codebook or a schema.
            run += sum(map(str.isdigit, others))
        elif "\t" in line.strip() or 2 * phrases <= len(values):
            run += len(values)
        else:
            run = 0
        yield run


def _cells(line: str) -> list[str]:
    cells = line.split("\t") if "\t" in line.strip() else CELL_END.split(line)
    cells, words = [cell.strip() for cell in cells if WORD.search(cell)], WORD.findall(line)
    between_spaces = len(cells) == 1 and 3 * sum(word[0].isdigit() for word in words) >= len(words)
    return words if between_spaces else cells
