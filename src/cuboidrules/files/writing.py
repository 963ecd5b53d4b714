"""Writes tables as delimited text, Parquet or a workbook, so that no cell runs as a formula."""

import codecs
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet

from cuboidrules.saving.sheets import PERCENT_FORMAT, Sheet, figure_format, formatted, write_sheets
from cuboidrules.tables.texts import as_text
from cuboidrules.tables.words import text_bytes

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_576, 16_384
_SHARE_NAME = re.compile(r"probability|(training_)?(share|rate)")
_FORMULA = r"^(?: *[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"(?i)^ *[+-]+(?:[$€£¥]?[\d.,'\s\x{a0}\x{202f}]*(?:e[+-]?\d+)?\s?[%$€£¥]?|inf)$"

Batches = Iterable[Sequence[pa.Array]]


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


def write_workbook(file: BinaryIO, names: Sequence[str], batches: Batches, n_given: int) -> None:
    """The first `n_given` columns are the user's own. Only the others are shown rounded."""

    def rows() -> Iterator[Sequence[Any]]:
        n_rows = 1
        for columns in batches:
            n_rows += len(columns[0])
            if n_rows > _EXCEL_ROWS or len(names) > _EXCEL_COLUMNS:
                raise ValueError("The table is too large for a sheet. Write .csv or .parquet.")
            given = map(_sheet_cells, columns[:n_given])
            added = map(_result_cells, names[n_given:], columns[n_given:], strict=True)
            yield from zip(*given, *added, strict=True)

    write_sheets(file, [Sheet("Sheet1", names, rows())])


def _result_cells(name: str, column: pa.Array) -> list[Any]:
    cells = _sheet_cells(column)
    if not pa.types.is_floating(column.type):
        return cells
    figures = column.to_numpy(zero_copy_only=False)
    return formatted(cells, PERCENT_FORMAT if _SHARE_NAME.match(name) else figure_format(figures))


def _sheet_cells(column: pa.Array) -> list[Any]:
    """Text that is plainly a number becomes one, so that it can be summed. Codes stay text."""
    kind, types = column.type, pa.types
    if types.is_duration(kind):
        return list(column.cast(pa.duration("us"), safe=False).to_pylist())
    if types.is_boolean(kind) or types.is_floating(kind):
        # By way of text, a float32 keeps the digits that it is written with.
        exact = column.cast(pa.string()).cast(pa.float64()) if types.is_float32(kind) else column
        return [v if v is None or math.isfinite(v) else str(v) for v in exact.to_pylist()]
    if types.is_date(kind) or (types.is_timestamp(kind) and kind.tz is None):
        times = column if types.is_date(kind) else column.cast(pa.timestamp("us"), safe=False)
        # A sheet's calendar starts in 1900, and is wrong until its March.
        return [str(t) if t and str(t) < "1900-03" else t for t in times.to_pylist()]
    texts = as_text(column).fill_null("").to_pylist()
    plain = re.compile(r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?)?")
    if all(map(plain.fullmatch, texts)):
        return [float(text) if text else None for text in texts]
    return list(texts)
