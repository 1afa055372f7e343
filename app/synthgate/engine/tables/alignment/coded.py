"""Another table's column of codes, read in the real column's vocabulary.

A copy must equal its original however it was saved, so values are matched exactly, then by their
plain spelling, then by what they mean.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.cells import Cells, Codebook
from synthgate.engine.tables.levels import TEXT, flags, positions, recoded, tally
from synthgate.engine.tables.notation import dates
from synthgate.engine.tables.notation.numerals import read_numbers
from synthgate.engine.tables.notation.spellings import are_among, are_markers, plain, truths
from synthgate.engine.tables.table import Column

GAP = pa.array([""], TEXT)
UNMATCHED = -1


@dataclass(frozen=True, eq=False)
class Matched:
    """A column under the real one's type and codes."""

    column: Column
    notices: tuple[str, ...] = ()
    merge: Callable[[Column], Column] | None = None
    """Removes from every table a distinction that this one has lost, so that a copy is equal."""


def translations(cells: Cells, real: Codebook) -> Iterator[Cells]:
    """The cells as they are, and with codes and labels exchanged where either file has labels."""
    labelled = (
        [cells, _translated(cells, cells.codebook.labels)] if cells.codebook.labels else [cells]
    )
    yield from labelled
    if real.labels:
        codes = {label: code for code, label in real.labels.items()}
        yield from (_translated(each, codes) for each in labelled)


def _translated(cells: Cells, mapping: Mapping[str, str]) -> Cells:
    keys = pc.utf8_lower(pc.utf8_trim_whitespace(pa.array(list(mapping), TEXT)))
    found = pc.index_in(pc.utf8_lower(cells.text), keys)
    return cells.respelt(
        pc.coalesce(pa.array(list(mapping.values()), TEXT).take(found), cells.text)
    )


def match_codes(real: Column, cells: Cells, codebook: Codebook) -> Matched:
    """New values are added after the real levels."""
    # An empty cell is treated as one more level, the first, on both sides.
    known = pa.concat_arrays([GAP, real.levels])
    held = tally(real.values + 1, len(known))
    found = [(each, _locate(each, known, held, codebook)) for each in translations(cells, codebook)]
    cells, at = max(found, key=lambda pair: overlap(held, pair[1], _counts(pair[0])))
    text, new = pa.concat_arrays([GAP, cells.text]), at == UNMATCHED
    at[new] = len(known) + np.arange(new.sum())
    levels = pa.concat_arrays([real.levels, text.filter(new)])
    column = replace(real, values=(at - 1).astype(np.int32).take(cells.codes + 1), levels=levels)

    present = tally(column.values + 1, len(levels) + 1)[: len(known)] > 0
    # Where too few real rows have a spelling, its absence says nothing.
    lost = ~present & (held * len(cells.codes) >= len(real.values))
    if not lost.any():
        return Matched(column)
    keys = _keys(known, codebook)
    group = positions(keys, keys)
    kept = np.zeros(len(known), np.intp)
    kept[group[present]] = np.flatnonzero(present)
    merged = (held > 0) & ~present & (np.bincount(group[present], minlength=len(known))[group] == 1)
    merged &= np.isin(group, group[lost])
    if not merged.any():
        return Matched(column)
    target = np.where(merged, kept[group], np.arange(len(known))) - 1
    notice = (
        f"Column {real.name!r} has real values that differ only in case, spacing, padding or the "
        "word for a gap. This table does not tell them apart, so they were compared as one."
    )
    return Matched(column, (notice,), lambda each: _merged(each, target))


def overlap(held: NDArray[np.intp], at: NDArray[np.int32], counts: NDArray[np.intp]) -> float:
    """The share of two tables' values that is common to both, from where each value was found."""
    theirs = np.bincount(at[at >= 0], counts[at >= 0], len(held))
    return float(np.minimum(held / (held.sum() or 1), theirs / (counts.sum() or 1)).sum())


def _counts(cells: Cells) -> NDArray[np.intp]:
    return np.append(cells.empty, cells.counts)


def _merged(column: Column, target: NDArray[np.intp]) -> Column:
    table = np.append(target, np.arange(len(target) - 1, len(column.levels)))
    return column.holding(table.take(column.values + 1))


def _keys(text: pa.Array, codebook: Codebook) -> pa.Array:
    keys = plain(text)
    if codebook.missing:
        keys = pc.if_else(are_among(text, codebook.missing), GAP[0], keys)
    return keys


def _locate(
    cells: Cells, known: pa.Array, held: NDArray[np.intp], codebook: Codebook
) -> NDArray[np.int32]:
    """Where the empty cell and each value stand among the known ones."""
    text = pa.concat_arrays([GAP, cells.text])
    at = positions(text, known).copy()
    if cells.empty and not held[0]:
        at[0] = UNMATCHED
    if (left := np.flatnonzero(at == UNMATCHED)).size:
        # Of several real spellings, take one that is otherwise lacking, and then the commonest.
        order = np.lexsort(
            (-held, np.isin(np.arange(len(known)), at[_counts(cells) > 0]), held == 0)
        )
        keys = _keys(known, codebook).take(order)
        at[left] = recoded(positions(_keys(text.take(left), cells.codebook), keys), order)
    for meaning in (_truth, _number, _moment, _letters, _ascii):
        if not (left := np.flatnonzero(at == UNMATCHED)).size:
            break
        theirs = meaning(text.take(left))
        if theirs.null_count < len(theirs):
            ours = meaning(known)
            first = positions(ours, ours)
            alone = np.bincount(first[first >= 0], minlength=len(known)) == 1
            at[left] = recoded(positions(theirs, ours), np.where(alone, np.arange(len(known)), -1))
    if held[0] and not cells.empty:
        at[(at == UNMATCHED) & (are_markers(text) | _are_sentinels(text))] = 0
    elif cells.empty and not held[at[0]]:
        lacking = (are_markers(known) | _are_sentinels(known)) & (held > 0)
        lacking[at[at >= 0]] = False
        at[0] = lacking.argmax() if lacking.sum() == 1 else 0
    return at


def _are_sentinels(text: pa.Array) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(text, r"^(-[1-9]|-?99+)$"))


def _truth(text: pa.Array) -> pa.Array:
    return pa.array(truths(text), from_pandas=True)


def _number(text: pa.Array) -> pa.Array:
    """Numbers to 14 digits, since a spreadsheet keeps only 15 of a long id."""
    numbers = read_numbers(text, ".")[0]
    numbers[np.isinf(numbers)] = np.nan
    long = np.abs(numbers) >= 1e15
    scale = 10 ** (np.floor(np.log10(np.abs(numbers[long]))) - 13)
    numbers[long] = np.floor(numbers[long] / scale + 0.01) * scale
    return pa.array(numbers, from_pandas=True)


def _moment(text: pa.Array) -> pa.Array:
    forms = dates.fitting_forms(text[:30].to_pylist())
    seconds = dates.read_dates(text, forms[0]).clock if forms else np.full(len(text), np.nan)
    return pa.array(seconds, from_pandas=True)


def _letters(text: pa.Array) -> pa.Array:
    """Without accents, or the punctuation that joins words and groups digits."""
    bare = pc.utf8_normalize(plain(text), "NFKD")
    bare = pc.replace_substring_regex(bare, r"\pM|[_ .,'’`\"/()]", "")  # noqa: RUF001
    bare = pc.replace_substring_regex(bare, r"(.)-(.)", r"\1\2")
    # The point in a number is no mere punctuation: 2.5 is not 25.
    return pc.if_else(pc.match_substring_regex(text, r"^[-+]?\d*[.,]\d*$|^\W*$"), None, bare)


def _ascii(text: pa.Array) -> pa.Array:
    """With other letters masked, as the wrong encoding leaves them."""
    masked = pc.replace_substring_regex(pc.utf8_lower(text), r"(?:[^ -~]|\?)+", "?")
    return pc.if_else(pc.match_substring_regex(masked, "[a-z].*[a-z]"), masked, None)
