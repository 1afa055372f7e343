"""Files and DataFrames as typed tables, all those of a job under one schema and vocabulary."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import filterfalse

import pyarrow as pa
import pyarrow.compute as pc

from synthgate.engine.tables.alignment.coded import Matched, match_codes
from synthgate.engine.tables.alignment.ordered import match_values
from synthgate.engine.tables.cells import Cells, Codebook, Sheet
from synthgate.engine.tables.formats import open_sheet
from synthgate.engine.tables.inference.candidates import Habits
from synthgate.engine.tables.inference.columns import Typed, infer
from synthgate.engine.tables.levels import flags
from synthgate.engine.tables.names import match_names, tidy_names
from synthgate.engine.tables.notation.dates import SERIALS, form_of
from synthgate.engine.tables.notation.spellings import are_among
from synthgate.engine.tables.notices import counted, shortened
from synthgate.engine.tables.source import (
    DEFAULT_LIMITS,
    ColumnOptions,
    Limits,
    ReadOptions,
    Source,
)
from synthgate.engine.tables.table import DATE_TYPES, Column, Table
from synthgate.errors import InputError


@dataclass(frozen=True, eq=False)
class Reference:
    """The first column of a name, which later tables' columns of that name are read by."""

    typed: Typed
    codebook: Codebook
    markers: tuple[str, ...]

    def with_levels(self, levels: pa.Array) -> Reference:
        column = replace(self.typed.column, levels=levels)
        return replace(self, typed=replace(self.typed, column=column))


def read_table(source: Source, limits: Limits = DEFAULT_LIMITS) -> Table:
    """Read one table. Any fault in it is an `InputError`."""
    return read_tables(source, limits=limits)[0]


def read_tables(real: Source, *others: Source, limits: Limits = DEFAULT_LIMITS) -> list[Table]:
    """Read the real table, then the others by its names, types and codes.

    A copy comes out equal to its original, whatever program, format or locale saved it. Columns
    that the real table lacks are kept, after those that it has.
    """
    schema = Schema()
    tables = [schema.add(_open(source, limits), source.options) for source in (real, *others)]
    pa.default_memory_pool().release_unused()
    return list(map(schema.settled, tables)) if others else tables


@dataclass
class Schema:
    """The columns of the tables read so far."""

    real_names: list[str] = field(default_factory=list)
    references: dict[str, Reference] = field(default_factory=dict)
    merges: list[tuple[str, Callable[[Column], Column]]] = field(default_factory=list)

    def add(self, sheet: Sheet, options: ReadOptions) -> Table:
        """Type a sheet: the columns seen before by their references, and the others afresh."""
        asked = _options_by_column(sheet, options)
        names = match_names(self.references, asked)
        columns, notices = {}, list(sheet.notices)
        fresh = [cells for cells in sheet.columns if cells.name not in names]
        known = [cells for cells in sheet.columns if cells.name in names]
        sheet.columns.clear()  # so that each column's cells are freed once it is typed
        for cells in _draining(known):
            name = names[cells.name]
            matched = _match(self.references[name], cells, asked[cells.name])
            columns[name] = matched.column
            notices += matched.notices
            self.references[name] = self.references[name].with_levels(matched.column.levels)
            self.merges += [(name, matched.merge)] if matched.merge else []
        for name, reference in _infer(fresh, sheet, asked).items():
            if name in options.columns and options.columns[name].date_format:
                _require_dates(reference.typed.column)
            columns[name] = reference.typed.column
            notices += reference.typed.notices
            self.references[name] = reference
        self.real_names = self.real_names or list(columns)
        if extra := list(filterfalse(set(self.real_names).__contains__, columns)):
            listed = ", ".join(map(repr, extra[:10]))
            notices.insert(0, f"The real data lacks {counted(len(extra), 'column')}: {listed}.")
        ordered = tuple(columns[name] for name in self.references if name in columns)
        return Table(ordered, shortened(notices), sheet.layout, sheet.unread)

    def settled(self, table: Table) -> Table:
        """The table with every table's levels, and without what any of them cannot tell apart."""
        columns = {
            column.name: replace(column, levels=self.references[column.name].typed.column.levels)
            for column in table
        }
        for name, merge in self.merges:
            if name in columns:
                columns[name] = merge(columns[name])
        return table.holding(columns.values())


def _draining(columns: list[Cells]) -> Iterator[Cells]:
    columns.reverse()
    while columns:
        yield columns.pop()


def _require_dates(column: Column) -> None:
    if column.type not in DATE_TYPES:
        message = f"Column {column.name!r} does not fit its `date_format`. Correct or remove that."
        raise InputError("wrong_type", message, column=column.name)


def _open(source: Source, limits: Limits) -> Sheet:
    sheet = open_sheet(source, limits)
    if not sheet.columns:
        raise InputError("empty_file", "The file is empty: it has no columns.")
    if not len(sheet.lines):
        raise InputError("no_rows", "The file has only a header: there are no rows of data.")
    limits.check_shape(len(sheet.lines), len(sheet.columns))
    names = tidy_names([cells.name for cells in sheet.columns])
    limits.check(cell_length=max(map(len, names)))
    for position, (name, cells) in enumerate(zip(names, sheet.columns, strict=True)):
        if cells.values.nbytes > limits.cell_length and not cells.numeric:
            limits.check(cell_length=pc.max(pc.utf8_length(cells.values)).as_py())
        if name != cells.name:
            sheet.columns[position] = replace(cells, name=name)
    return sheet


def _options_by_column(sheet: Sheet, options: ReadOptions) -> dict[str, ColumnOptions]:
    """Each column's corrections, with the file's where it has none of its own."""
    if options.date_format and form_of(options.date_format) in SERIALS:
        message = f"Give the date format {options.date_format!r} for a column, not for the file."
        raise InputError("invalid_date_format", message)
    shared = ColumnOptions(**options.model_dump(include={"decimal_mark", "date_format", "missing"}))
    asked = dict.fromkeys((cells.name for cells in sheet.columns), shared)
    for name in [*options.columns, *filter(None, [options.person_id])]:
        if name not in asked:
            message = f"The options name {name[:80]!r}, which is not a column of the file."
            raise InputError("unknown_column", message, column=name[:80])
    for name, own in options.columns.items():
        asked[name] = shared.model_copy(update=own.model_dump(exclude_none=True))
        if own.date_format:
            form_of(own.date_format)
    return asked


def _infer(
    columns: list[Cells], sheet: Sheet, asked: dict[str, ColumnOptions]
) -> dict[str, Reference]:
    """Type the columns. Those that fit two readings follow the others."""
    continental = sheet.layout.delimiter == ";"
    habits = Habits("," if continental else ".")
    references, doubtful = {}, []
    for cells in _draining(columns):
        typed = infer(cells, asked[cells.name], habits, sheet.lines)
        references[cells.name] = Reference(typed, cells.codebook, asked[cells.name].missing or ())
        doubtful += [cells] if typed.twin is not None else []
    habits = habits.shown_by(
        [r.typed.column.style for r in references.values() if r.typed.twin is None]
    )
    for cells in doubtful if habits.mark_shown or habits.order_shown else ():
        typed = infer(cells, asked[cells.name], habits, sheet.lines)
        references[cells.name] = replace(references[cells.name], typed=typed)
    return references


def _match(real: Reference, cells: Cells, asked: ColumnOptions) -> Matched:
    column = real.typed.column
    if markers := (*real.markers, *(asked.missing or ())):
        cells = cells.without(are_among(cells.text, markers))
    if column.style.missing and not cells.numeric:
        cells = cells.without(flags(pc.equal(cells.values, column.style.missing)))
    if column.ordered:
        return match_values(real.typed, cells, real.codebook, asked)
    return match_codes(column, cells.as_text(), real.codebook)
