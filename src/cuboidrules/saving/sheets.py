"""Writes workbooks whose numbers are numbers, and whose text never becomes a formula or a link."""

import datetime as dt
import io
import math
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from textwrap import wrap
from typing import Any, BinaryIO, NamedTuple

import numpy as np
lazy import xlsxwriter

PERCENT_FORMAT = "0.00%"
_TIME_FORMATS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
_LONGEST_TEXT = 32_767
_GENERAL_LENGTH = 11  # Without a format, a sheet rounds a number to so many characters.
_WIDEST, _WIDEST_HEADING, _FILTER_BUTTON, _MARGIN = 60, 12, 2, 3  # In characters.
_LINE_HEIGHT, _HIGHEST_ROW = 15.5, 409  # In points.
_HEADING = {"bold": True, "bg_color": "#e8edf2", "bottom": 1, "align": "center"}
_TEXT = {"align": "left", "indent": 1}  # Or it would touch a number on its left.
_MARKED = {"bold": True, "bg_color": "#fdf0d9"}
_WRAPPING = {"text_wrap": True, "valign": "top"}


class Formatted(NamedTuple):
    """A number that is shown rounded."""

    value: float
    number_format: str


class Sheet(NamedTuple):
    """A cell is text, a number, `Formatted`, a time, or None."""

    name: str
    headings: Sequence[str]
    rows: Iterable[Sequence[Any]]
    marked: Collection[int] = ()  # The rows to highlight.
    is_for_reading: bool = False  # Long text then wraps, and a printed page holds all columns.


def formatted(cells: Iterable[Any], number_format: str) -> list[Any]:
    return [Formatted(cell, number_format) if isinstance(cell, float) else cell for cell in cells]


def figure_format(figures: np.ndarray) -> str:
    """The decimals that give a typical one of these figures four digits. Whole ones get none."""
    sizes = abs(figures[np.isfinite(figures) & (figures != 0)])
    decimals = 3 - math.floor(math.log10(np.median(sizes))) if (sizes % 1).any() else 0
    return _with_decimals("#,##0", decimals)


def write_sheets(file: BinaryIO, sheets: Iterable[Sheet]) -> None:
    """Each sheet gets a frozen header, a filter, and columns as wide as their cells."""
    # The writer spools rows to files of its own, which it leaves behind when it fails.
    with tempfile.TemporaryDirectory(prefix="cuboidrules-") as scratch:
        packed = io.BytesIO()  # An archive that fails on a full disk complains again at exit.
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch})
        style = cache(lambda **properties: book.add_format(properties))
        try:
            for sheet in sheets:
                _fill(book.add_worksheet(sheet.name), sheet, style)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            for page in book.worksheets():
                with suppress(OSError):
                    page.row_data_fh.close()
    file.write(packed.getbuffer())


def _fill(page: Any, sheet: Sheet, style: Callable[..., Any]) -> None:
    page.add_write_handler(str, _write_text)
    wrapping, heading_width = {}, _WIDEST
    if sheet.is_for_reading:
        wrapping, heading_width = _WRAPPING, _WIDEST_HEADING
        _make_room(page, 0, sheet.headings, heading_width)
        page.set_landscape()
        page.fit_to_pages(1, 0)
        page.repeat_rows(0)
    page.write_row(0, 0, sheet.headings, style(**_HEADING, **wrapping))
    widths, row = [min(len(text), heading_width) + _FILTER_BUTTON for text in sheet.headings], 0
    for row, cells in enumerate(sheet.rows, start=1):
        look = wrapping | _MARKED if row - 1 in sheet.marked else wrapping
        if sheet.is_for_reading:
            _make_room(page, row, cells, _WIDEST)
        for place, cell in enumerate(cells):
            if cell is not None and cell != "":
                value, number_format, width = _laid_out(cell)
                own = _TEXT if isinstance(value, str) else {"num_format": number_format}
                page.write(row, place, value, style(**own, **look))
                widths[place] = max(widths[place], width)
    for place, width in enumerate(widths):
        page.set_column(place, place, min(width, _WIDEST) + _MARGIN)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, row, len(widths) - 1)


def _make_room(page: Any, row: int, cells: Sequence[Any], width: int) -> None:
    """Not every program makes a row higher for text that wraps."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    heights = [sum(len(wrap(line, width)) for line in text.splitlines()) for text in texts]
    page.set_row(row, min(_LINE_HEIGHT * max([1, *heights]), _HIGHEST_ROW))


def _write_text(page: Any, row: int, place: int, text: str, style: Any) -> Any:
    """Left to itself, the writer makes formulas and links of text, and cuts it short."""
    if len(text) > _LONGEST_TEXT:
        raise ValueError("A cell is too long for a sheet. Write another kind of file.")
    return page.write_string(row, place, text, style)


def _laid_out(cell: Any) -> tuple[Any, str, int]:
    """The value, its number format, and about how many characters it takes."""
    if isinstance(cell, Formatted):
        return *cell, len(f"{cell.value:,.0f}") + len(cell.number_format.lstrip("#,"))
    if not isinstance(cell, float):
        return cell, _TIME_FORMATS.get(type(cell), "General"), len(str(cell))
    digits = f"{cell:.15g}"  # All that a sheet keeps.
    if len(digits) <= _GENERAL_LENGTH:
        return cell, "General", len(digits)
    mantissa, _, exponent = digits.partition("e")
    in_full = _with_decimals("0", len(mantissa.partition(".")[2]))
    return cell, f"{in_full}E+00" if exponent else in_full, len(digits)


def _with_decimals(whole_part: str, decimals: int) -> str:
    return f"{whole_part}.{'0' * decimals}" if decimals > 0 else whole_part
