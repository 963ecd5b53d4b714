"""Excel and OpenDocument sheets."""

import datetime as dt
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from cuboidrules.files.layout import HEAD_ROWS, find_layout, table_rows
from cuboidrules.files.options import ReadOptions
from cuboidrules.files.source import Cells, Source
from cuboidrules.tables.cells import cell_text
from cuboidrules.tables.words import counted, find_name, listed

# A formula's cell, and its value. One that gives empty text has t="str".
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*"str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)


def open_workbook(path: Path, options: ReadOptions) -> Source:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, options.sheet)
        name, grid = sheet.name, sheet.to_python(skip_empty_area=False) if sheet.height else []
    except CalamineError as error:
        raise ValueError(f"This is no workbook that can be opened ({error}).") from error
    head = [
        [cell_text(cell) or "" for cell in row]
        for row in grid[: HEAD_ROWS + (options.header_row or 0)]
    ]
    notes: dict[str, str] = {}
    layout = find_layout(head, options, notes)
    if options.sheet is None and (others := [other for other in book.sheet_names if other != name]):
        notes["sheets"] = f"The workbook also has {listed(others)} (--sheet chooses)."
    if n_merged := _fill_merged(grid, sheet, layout.first_row - 1):
        notes["merged"] = f"Repeated {counted(n_merged, 'merged cell')} in each row spanned."
    body = grid[layout.first_row - 1 :]
    columns = [_column([row[place] for row in body]) for place in range(len(layout.header))]
    cells = Cells(columns, np.arange(len(body)) + layout.first_row)
    [cells] = table_rows([cells], layout, notes)
    has_blanks = any(column.null_count for column in cells.columns)
    unsaved = _unsaved_formulas(path, book.sheet_names.index(name) + 1, cells.rows, has_blanks)
    # A table need not start in column A.
    used = [
        place
        for place, column in enumerate(cells.columns)
        if layout.header[place] or column.null_count < len(column)
    ]
    cells = Cells([cells.columns[place] for place in used], cells.rows)
    header = [layout.header[place] for place in used]
    unreadable = {
        used.index(place): f"row {row}: a formula has no saved value. Open the workbook in a "
        "spreadsheet program and save it, or --ignore the column."
        for place, row in unsaved.items()
        if place in used
    }
    return Source.of_cells(f"sheet {name!r}", header, cells, notes=notes, unreadable=unreadable)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The named sheet, or else the first visible one that is not dwarfed by another."""
    names = book.sheet_names
    if wanted is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown or names
    elif wanted not in names and str(wanted).isdigit() and 1 <= int(wanted) <= len(names):
        names = [names[int(wanted) - 1]]
    else:
        names = [find_name(str(wanted), names, "sheet")]
    sheets = [_load_sheet(book, name) for name in names]
    sizes = [(sheet.height - 1) * (sheet.width - 0.9) if sheet.height else 0 for sheet in sheets]
    return next(s for s, size in zip(sheets, sizes, strict=True) if 5 * size >= max(sizes))


def _load_sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument.
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _fill_merged(grid: list[list[Any]], sheet: CalamineSheet, start: int) -> int:
    """A cell that is merged over several rows is stored in the first alone, but stands for all."""
    n_filled = 0
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
            if start <= top < min(bottom, len(grid)) and left == right < len(grid[top]):
                n_filled += 1
                for row in grid[top + 1 : bottom + 1]:
                    row[left] = grid[top][left]
    return n_filled


def _column(values: Sequence[Any]) -> pa.Array:
    """Keep the cells' type where they share one. A mixed column is read like a CSV's."""
    cells = [None if value == "" else value for value in values]
    types = set(map(type, cells)) - {type(None)}
    if types and (types <= {int, float} or types in ({bool}, {dt.date})):
        return pa.array(cells)
    if types and types <= {dt.date, dt.datetime}:
        return pa.array(np.array(cells, dtype="datetime64[us]"), from_pandas=True)
    if dt.timedelta in types and types <= {dt.timedelta, dt.time}:
        return pa.array(pd.to_timedelta(list(map(cell_text, cells))))
    return pa.array(map(cell_text, cells), pa.string())


def _unsaved_formulas(path: Path, sheet: int, rows: np.ndarray, has_blanks: bool) -> dict[int, int]:
    """For each column, the first row of a formula that a program wrote and nothing calculated."""
    columns: dict[bytes, dict[int, bytes]] = defaultdict(dict)
    asks_to_calculate, wanted = False, set(rows.tolist())
    with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as book:
        asks_to_calculate = b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
        if has_blanks or asks_to_calculate:
            xml = book.read(f"xl/worksheets/sheet{sheet}.xml")
            for letters, row, value in _FORMULA.findall(xml) if b"<f" in xml else ():
                if int(row) in wanted:
                    columns[letters][int(row)] = value
    found = {}
    for letters, values in columns.items():
        place = sum(26**power * (code - 64) for power, code in enumerate(letters[::-1])) - 1
        # XlsxWriter stores 0 for each formula, unless it is told the results.
        are_zeros = asks_to_calculate and set(values.values()) == {b"0"}
        if unsaved := [row for row, value in values.items() if are_zeros or not value]:
            found[place] = unsaved[0]
    return found
