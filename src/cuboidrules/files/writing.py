"""Writes files whole or not at all, and tables so that no cell runs as a formula."""

import codecs
import datetime as dt
import io
import math
import os
import re
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet
lazy import xlsxwriter

from cuboidrules.tables.texts import as_text
from cuboidrules.tables.words import text_bytes

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_FORMULA = r"^(?: *[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"(?i)^ *[+-]+(?:[$€£¥]?[\d.,'\s\x{a0}\x{202f}]*(?:e[+-]?\d+)?\s?[%$€£¥]?|inf)$"

Batches = Iterable[Sequence[pa.Array]]


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and move the result there only if the block ends well."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_delimited(
    file: BinaryIO, names: Sequence[str], batches: Batches, delimiter: str, encoding: str = "utf-8"
) -> None:
    """Quoted only where needed. Nothing is written until the first batch has come."""
    batches = iter(batches)
    first = next(batches)
    file.write(codecs.BOM_UTF8 if encoding == "utf-8-sig" else b"")
    for columns in chain([[pa.array([name]) for name in names], first], batches):
        cells = [_delimited_cells(column, delimiter) for column in columns]
        cells[-1] = pc.binary_join_element_wise(cells[-1], "", "\n")
        data = text_bytes(pc.binary_join_element_wise(*cells, delimiter))
        try:
            file.write(data if encoding.startswith("utf-8") else data.decode().encode(encoding))
        except UnicodeError:
            message = f"The results do not fit {encoding}. Pass --encoding {encoding} for UTF-8."
            raise ValueError(message) from None


def _delimited_cells(column: pa.Array, delimiter: str) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _delimited_cells(column.dictionary, delimiter).take(column.indices).fill_null("")
    cells = as_text(column).fill_null("")
    data = text_bytes(cells)
    if any(start in data for start in b"=+-@\t\r"):
        runs = pc.match_substring_regex(cells, _FORMULA)
        if runs.true_count:
            runs = pc.and_not(runs, pc.match_substring_regex(cells, _SIGNED_NUMBER))
            cells = pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
    if any(special in data for special in f'{delimiter}"\r\n'.encode()):
        needs_quotes = pc.match_substring_regex(cells, rf'["\r\n\x{ord(delimiter):02x}]')
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(needs_quotes, quoted, cells)
    return cells


def write_parquet(file: BinaryIO, names: Sequence[str], batches: Batches) -> None:
    tables = (pa.table(list(columns), names=list(names)) for columns in batches)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def write_workbook(file: BinaryIO, names: Sequence[str], batches: Batches) -> None:
    # The writer spools rows to files of its own, which it leaves behind when it fails.
    with tempfile.TemporaryDirectory(prefix="cuboidrules-") as scratch:
        packed = io.BytesIO()  # An archive that fails on a full disk complains again at exit.
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch})
        sheet = book.add_worksheet()
        # Left to itself, the writer makes formulas and links of text.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        styles = {
            dt.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            dt.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            dt.timedelta: book.add_format({"num_format": "[h]:mm:ss"}),
        }
        sheet.write_row(0, 0, names, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, min(len(names), _EXCEL_COLUMNS) - 1, 18)
        row = 0
        try:
            for columns in batches:
                if row + len(columns[0]) >= _EXCEL_ROWS or len(names) > _EXCEL_COLUMNS:
                    raise ValueError("The table is too large for a sheet. Write .csv or .parquet.")
                for values in zip(*map(_sheet_cells, columns), strict=True):
                    row += 1
                    for place, value in enumerate(values):
                        if value is not None and value != "":
                            sheet.write(row, place, value, styles.get(type(value)))
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    file.write(packed.getbuffer())


def _sheet_cells(column: pa.Array) -> list[Any]:
    """Text that is plainly a number becomes one, so that it can be summed. Codes stay text."""
    kind, types = column.type, pa.types
    if types.is_duration(kind):
        return list(column.cast(pa.duration("us"), safe=False).to_pylist())
    if types.is_boolean(kind) or types.is_floating(kind):
        return [v if v is None or math.isfinite(v) else str(v) for v in column.to_pylist()]
    if types.is_date(kind) or (types.is_timestamp(kind) and kind.tz is None):
        times = column if types.is_date(kind) else column.cast(pa.timestamp("us"), safe=False)
        # A sheet's calendar starts in 1900, and is wrong until its March.
        return [str(t) if t and str(t) < "1900-03" else t for t in times.to_pylist()]
    texts = as_text(column).fill_null("").to_pylist()
    if any(len(text) > _EXCEL_CHARACTERS for text in texts):
        raise ValueError("A cell is too long for a sheet. Write .csv or .parquet.")
    plain = re.compile(r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?)?")
    if all(map(plain.fullmatch, texts)):
        return [float(text) if text else None for text in texts]
    return list(texts)
