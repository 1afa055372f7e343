"""A table as CSV that no spreadsheet will run."""

import codecs
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from synthgate.engine.tables.levels import TEXT, joined
from synthgate.engine.tables.table import Column, Table
from synthgate.engine.tables.writing.batches import batches, run_on
from synthgate.engine.tables.writing.columns import distinct, spell
from synthgate.engine.threads import in_threads


def write_csv(table: Table) -> bytes:
    layout = table.layout
    delimiter = layout.delimiter or ","
    # Without the mark, Excel reads UTF-8 in the local code page.
    marked = layout.format == "csv" and layout.encoding not in (None, "utf-8")
    header = _quoted(_defused(pa.array(table.names, TEXT)), delimiter).to_pylist()
    parts = [codecs.BOM_UTF8 * marked, (delimiter.join(header) + layout.newline).encode()]
    for rows in batches(table):
        cells = in_threads(partial(_cells, delimiter=delimiter), table.take(rows))
        lines = pc.binary_join_element_wise(*cells, pa.scalar(delimiter, TEXT))
        # A row of gaps must not look like a blank line.
        gaps = delimiter * (len(cells) - 1)
        lines = pc.if_else(pc.equal(lines, gaps), pa.scalar('""' + gaps, TEXT), lines)
        parts.append(run_on(joined([lines, layout.newline])))
    return b"".join(parts)


def _cells(column: Column, delimiter: str) -> pa.Array:
    values, places = distinct(column)
    text = spell(column, values)
    marker = pa.array([column.style.missing], TEXT)
    if len(column.style.missing.strip("-")) > 0:
        marker = _defused(marker)
    text = _quoted(
        pa.concat_arrays([text if column.ordered else _defused(text), marker]), delimiter
    )
    return text.take(places.fill_null(len(text) - 1))


def _defused(text: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = pc.match_substring_regex(text, r"^\s*[-=+@＝＋－＠]")  # noqa: RUF001
    number = pc.match_substring_regex(text, r"^(?:-\d+|[-+]\d*[.,]\d+|\+\d{1,7})$")
    return pc.if_else(pc.and_not(formula, number), joined(["'", text]), text)


def _quoted(text: pa.Array, delimiter: str) -> pa.Array:
    """Quote for every common delimiter, as a spreadsheet may split on another than ours."""
    special = pc.match_substring_regex(text, rf'["\r\n;\t|\x{ord(delimiter):02x}]|, *[-=+@]')
    if not pc.any(special).as_py():
        return text
    return pc.if_else(special, joined(['"', pc.replace_substring(text, '"', '""'), '"']), text)
