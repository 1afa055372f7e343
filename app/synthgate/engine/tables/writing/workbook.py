"""A table as an Excel workbook (ECMA-376), with the XML of a whole column built at once.

The libraries that write workbooks take a cell at a time, which is some twenty times slower.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from html import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthgate.engine.tables.levels import TEXT, flags, joined
from synthgate.engine.tables.notation import dates
from synthgate.engine.tables.table import DATE_TYPES, Column, Table
from synthgate.engine.tables.writing.batches import batches, run_on
from synthgate.engine.tables.writing.columns import (
    ISO,
    distinct,
    holds_truths,
    seconds_per_unit,
    spell,
)
from synthgate.errors import LimitError

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL = 1_048_575, 16_384, 32_767
# With more, the sheet could pass 2 GiB and need a kind of zip that not all spreadsheets read.
WORKBOOK_CELLS = 40_000_000
# Excel counts a 29 February 1900, so earlier dates are written as text.
FIRST_EXCEL_DAY = 61
EXCEL_TOKENS = {"Y": "yyyy", "y": "yy", "m": "mm", "b": "mmm", "B": "mmmm", "d": "dd", "H": "hh"}
EXCEL_TOKENS |= {"I": "hh", "M": "mm", "S": "ss", "f": "000", "p": "AM/PM"}
# Lower numbers belong to Excel's own formats.
FIRST_FORMAT = 164
# What XML cannot hold, and an underscore that would be read as the start of its escape.
UNWRITABLE = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
ESCAPE = "x[0-9A-Fa-f]{4}_"

PROLOGUE = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"
BOOK = "xl/workbook.xml"
PARTS = {
    "worksheet": "xl/worksheets/sheet1.xml",
    "sharedStrings": "xl/sharedStrings.xml",
    "styles": "xl/styles.xml",
}


@dataclass
class Shared:
    """The strings and number formats that a sheet's cells refer to by number."""

    strings: list[pa.Array] = field(default_factory=list)
    count: int = 0
    formats: dict[str, int] = field(default_factory=dict)

    def text_cells(self, text: pa.Array) -> pa.Array:
        """Cells that hold these as text, whatever they look like."""
        self.strings.append(_escaped(text))
        numbers = pa.array(self.count + np.arange(len(text))).cast(TEXT)
        self.count += len(text)
        return joined(['<c t="s"><v>', numbers, "</v></c>"])

    def number_cells(self, numbers: pa.Array, format: str) -> pa.Array:
        style = self.formats.setdefault(format, len(self.formats) + 1)
        return joined([f'<c s="{style}"><v>', numbers.cast(TEXT), "</v></c>"])


def write_xlsx(table: Table) -> bytes:
    if table.rows > EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS:
        raise _too_large(f"{EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns")
    if table.rows * len(table.columns) > WORKBOOK_CELLS:
        raise _too_large(f"{WORKBOOK_CELLS:,} cells here")
    shared, sink = Shared(), io.BytesIO()
    header = shared.text_cells(pa.array(table.names, TEXT))
    columns = [_cells(column, shared) for column in table]
    # A part opened by name is dated 1980, so the bytes do not depend on the clock.
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, xml in _small_parts(shared).items():
            with book.open(name, "w") as part:
                part.write((PROLOGUE + xml).encode())
        with book.open(PARTS["sharedStrings"], "w") as part:
            part.write(f"{PROLOGUE}<sst {MAIN}>".encode())
            for text in shared.strings:
                part.write(run_on(joined(['<si><t xml:space="preserve">', text, "</t></si>"])))
            part.write(b"</sst>")
        with book.open(PARTS["worksheet"], "w") as part:
            part.write(f'{PROLOGUE}{_sheet_start(table)}<row r="1">'.encode())
            part.write(bytes(run_on(header)) + b"</row>")
            for rows in batches(table):
                lines = pa.array(np.arange(rows.start, rows.stop) + 2).cast(TEXT)
                cells = [xml.take(places[rows]) for xml, places in columns]
                part.write(run_on(joined(['<row r="', lines, '">', *cells, "</row>"])))
            part.write(b"</sheetData></worksheet>")
    return sink.getvalue()


def _cells(column: Column, shared: Shared) -> tuple[pa.Array, pa.Array]:
    """The XML of each distinct cell, and each row's place among them."""
    values, places = distinct(column)
    if holds_truths(column):
        truths = pc.equal(pc.utf8_lower(values), "true").cast(pa.int8()).cast(TEXT)
        xml = joined(['<c t="b"><v>', truths, "</v></c>"])
    elif column.ordered:
        numbers = _excel_numbers(column, values)
        xml = shared.number_cells(numbers, _number_format(column))
        if numbers.null_count:
            text = spell(column, values.filter(numbers.is_null()))
            xml = pc.replace_with_mask(xml, numbers.is_null(), shared.text_cells(text))
    else:
        xml = shared.text_cells(values)
    marker = column.style.missing
    gap = shared.text_cells(pa.array([marker], TEXT)) if marker else pa.array(["<c/>"], TEXT)
    return pa.concat_arrays([xml, gap]), places.fill_null(len(xml))


def _excel_numbers(column: Column, values: pa.Array) -> pa.Array:
    """Numbers and dates as Excel holds them, or null where it cannot."""
    numbers, style = np.asarray(values), column.style
    if column.type not in DATE_TYPES:
        fits = np.abs(numbers) < (1e15 if column.type == "integer" else 1e308)
        return pa.array(numbers, mask=~fits)
    days = dates.to_serials(numbers * seconds_per_unit(column), "excel")
    beyond = dates.has_zone(style) or dates.is_time_of_day(style) or style.decimals > 3
    return pa.array(days, mask=np.full(len(days), beyond or (days < FIRST_EXCEL_DAY).any()))


def _escaped(text: pa.Array) -> pa.Array:
    for long in text.filter(pc.greater(pc.binary_length(text), EXCEL_CELL)).to_pylist():
        if len(long.encode("utf-16-le")) > 2 * EXCEL_CELL:  # Excel counts an emoji twice
            raise _too_large(f"{EXCEL_CELL:,} characters in a cell")
    odd = flags(pc.match_substring_regex(text, f"{UNWRITABLE}|_{ESCAPE}"))
    if odd.any():
        mended = [
            re.sub(f"{UNWRITABLE}|_(?={ESCAPE})", lambda found: f"_x{ord(found[0]):04X}_", cell)
            for cell in text.filter(odd).to_pylist()
        ]
        text = pc.replace_with_mask(text, odd, pa.array(mended, TEXT))
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
        text = pc.replace_substring(text, character, entity)
    return text


def _number_format(column: Column) -> str:
    style = column.style
    if column.type in DATE_TYPES:
        pattern = style.date_format if "%" in style.date_format else ISO[column.type]
        pieces = dates.TOKEN.split(re.sub(dates.ZONE, "", pattern).replace(",%f", ".%f"))
        # Excel would take the letters of "T" or "de" for codes.
        return "".join(
            EXCEL_TOKENS[piece[-1]] if n % 2 else re.sub(" ?[A-Za-z]+ ?", " ", piece)
            for n, piece in enumerate(pieces)
        ).strip()
    if not (style.places or style.thousands or style.prefix or style.suffix):
        return "0" if column.type == "integer" else "General"
    decimals = min(max(style.places, style.decimals), 15)
    digits = ("#,##0" if style.thousands else "0") + "." * bool(decimals) + "0" * decimals
    return f'"{style.prefix}"{digits}"{style.suffix}"'.replace('""', "")


def _sheet_start(table: Table) -> str:
    # Excel shows a date or a number that is too wide for its column as ####.
    widths = "".join(
        f'<col min="{n}" max="{n}" width="{22 if c.type == "datetime" else 14}" customWidth="1"/>'
        for n, c in enumerate(table, 1)
    )
    letters, number = "", len(table.columns)
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    span = f'<dimension ref="A1:{letters}{table.rows + 1}"/>'
    return f"<worksheet {MAIN}>{span}<cols>{widths}</cols><sheetData>"


def _small_parts(shared: Shared) -> dict[str, str]:
    types = "".join(
        f'<Override PartName="/{name}" ContentType="{MEDIA}.{kind}+xml"/>'
        for kind, name in ({"sheet.main": BOOK} | PARTS).items()
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>'
        ),
        "_rels/.rels": _relations({"officeDocument": BOOK}, ""),
        BOOK: (
            f'<workbook {MAIN} xmlns:r="{RELATIONS}">'
            '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": _relations(PARTS, "xl/"),
        PARTS["styles"]: _styles(list(shared.formats)),
    }


def _relations(parts: dict[str, str], folder: str) -> str:
    links = "".join(
        f'<Relationship Id="rId{n}" Type="{RELATIONS}/{kind}" '
        f'Target="{name.removeprefix(folder)}"/>'
        for n, (kind, name) in enumerate(parts.items(), 1)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _styles(formats: list[str]) -> str:
    """The plain style, then one for each format. Excel requires the font, fills and border."""
    numbered = dict(enumerate(formats, FIRST_FORMAT))
    codes = "".join(
        f'<numFmt numFmtId="{n}" formatCode="{escape(code)}"/>' for n, code in numbered.items()
    )
    look = 'fontId="0" fillId="0" borderId="0"'
    styles = "".join(
        f'<xf numFmtId="{n}" {look} xfId="0" applyNumberFormat="1"/>' for n in (0, *numbered)
    )
    return (
        f"<styleSheet {MAIN}>"
        + f'<numFmts count="{len(formats)}">{codes}</numFmts>' * bool(formats)
        + '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        f'<cellStyleXfs count="1"><xf numFmtId="0" {look}/></cellStyleXfs>'
        f'<cellXfs count="{len(formats) + 1}">{styles}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
        "</styleSheet>"
    )


def _too_large(limit: str) -> LimitError:
    return LimitError("limit_xlsx", f"A workbook holds at most {limit}. Ask for csv or parquet.")
