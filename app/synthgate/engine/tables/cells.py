"""A file's cells before they are typed. Every format is read into these."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.levels import TEXT, positions, recoded, tally
from synthgate.engine.tables.notation.numerals import (
    spell_numbers,
)
from synthgate.engine.tables.source import Limits
from synthgate.engine.tables.table import Layout, Style

BATCH_CELLS = 500_000


@dataclass(frozen=True)
class Codebook:
    """What a statistics package records about a column's codes."""

    labels: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    """Codes that stand for no answer. They are kept as values."""
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Cells:
    """One column as codes into its distinct values, so that each value is parsed once."""

    name: str
    codes: NDArray[np.int32]
    """-1 for an empty cell."""
    values: pa.Array
    """Distinct trimmed texts, or float64 numbers, which may repeat. Each is used by some row."""
    style: Style = field(default_factory=Style)
    categorical: bool = False
    codebook: Codebook = Codebook()

    @classmethod
    def of(cls, name: str, array: pa.Array | pa.ChunkedArray) -> Self:
        """Encode text or float64, plain or already a dictionary."""
        encoded = pc.dictionary_encode(array)
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
        indices = encoded.indices
        codes = np.asarray(indices.fill_null(-1) if indices.null_count else indices, np.int32)
        cells = cls(name, codes, encoded.dictionary)
        if cells.numeric:
            return cells.without(np.isnan(cells.values))
        trimmed = tidied(cells.values)
        if trimmed.equals(cells.values) and pc.min(pc.binary_length(trimmed)).as_py() != 0:
            return replace(cells, values=trimmed.cast(TEXT))
        return cells.respelt(trimmed.cast(TEXT))

    @property
    def numeric(self) -> bool:
        return bool(pa.types.is_float64(self.values.type))

    @cached_property
    def text(self) -> pa.Array:
        return spell_numbers(np.asarray(self.values), Style()) if self.numeric else self.values

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return tally(self.codes, len(self.values))

    @property
    def empty(self) -> int:
        return len(self.codes) - int(self.counts.sum())

    def cell(self, row: int) -> str:
        code = self.codes[row]
        return "" if code < 0 else cell_text(self.values[code].as_py())

    def spread(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """One number for each distinct value, as one for each row."""
        return np.append(numbers, np.nan).take(self.codes)

    def respelt(self, text: pa.Array) -> Self:
        """With other text for each value. Values now alike become one, and "" is empty."""
        values = pc.unique(text.filter(pc.not_equal(text, "")))
        return replace(self, codes=recoded(self.codes, positions(text, values)), values=values)

    def as_text(self) -> Self:
        return self.respelt(self.text) if self.numeric else self

    def without(self, unwanted: NDArray[np.bool_]) -> Self:
        """With the cells that hold the marked values emptied."""
        if not unwanted.any():
            return self
        codes = recoded(self.codes, np.where(unwanted, -1, (~unwanted).cumsum() - 1))
        return replace(self, codes=codes, values=self.values.filter(~unwanted))

    def used(self) -> Self:
        return self.without(self.counts == 0)

    def take(self, rows: NDArray[np.bool_]) -> Self:
        return replace(self, codes=self.codes[rows]).used()


@dataclass(frozen=True, eq=False)
class Sheet:
    """The columns of one file."""

    columns: list[Cells]
    layout: Layout
    lines: NDArray[np.int64]
    """Each row's line in the file."""
    notices: tuple[str, ...] = ()
    short: NDArray[np.int64] | tuple[()] = ()
    """The lines that had fewer cells than the header."""
    unread: tuple[str, ...] = ()
    """As in `Table`."""


def tidied(text: pa.Array) -> pa.Array:
    """Text without differences that nobody sees: outer spaces, no-break spaces, split accents."""
    if np.frombuffer(text.buffers()[2] or b"", np.uint8).max(initial=0) > 127:
        text = pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\N{NO-BREAK SPACE}", " ")
    return pc.utf8_trim_whitespace(text)


def cell_text(value: Any) -> str:
    """A cell of a workbook, a JSON record or a column of Python objects, as text."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    if isinstance(value, bytes):
        return value.hex()
    return str(value)


def gather(rows: Iterable[Sequence[Any]], names: Sequence[str], limits: Limits) -> list[Cells]:
    """Turn rows of Python values, one for each name, into columns, a batch at a time."""
    chunks: list[list[pa.Array]] = [[] for _ in names]
    rows, width, count = iter(rows), len(names), 0
    while batch := list(chain.from_iterable(islice(rows, BATCH_CELLS // width + 1))):
        count += len(batch)
        limits.check(cells=count)
        for position, parts in enumerate(chunks):
            parts.append(_as_array(batch[position::width]))
    return [Cells.of(name, _as_one_type(parts)) for name, parts in zip(names, chunks, strict=True)]


def _as_array(values: list[Any]) -> pa.Array:
    """Numbers if all are, and none would lose a digit; otherwise text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        with suppress(pa.ArrowInvalid, OverflowError):
            return pa.array(values, pa.float64())
    return pa.array(values if kinds == {str} else list(map(cell_text, values)), TEXT)


def _as_one_type(parts: list[pa.Array]) -> pa.ChunkedArray:
    if all(part.type != TEXT for part in parts):
        return pa.chunked_array(parts, pa.float64())
    return pa.chunked_array(
        [part if part.type == TEXT else spell_numbers(np.asarray(part), Style()) for part in parts]
    )
