"""Undoes what `read_file` decided without the model, so that its frame scores as the file would."""

import numpy as np
import pyarrow as pa

from cuboidrules.tables.cells import as_symbols, is_number, is_time, microseconds, time_place
from cuboidrules.tables.centuries import in_century
from cuboidrules.tables.columns import Column
from cuboidrules.tables.dates import Dates
from cuboidrules.tables.numbers import Numbers
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.symbols import find_symbols
from cuboidrules.tables.units import is_measure, singular
from cuboidrules.tables.words import tidy

_AS_TEXT = "Name the column in read_file's `text`."
_AS_TRAINED = "Read the table as it was read for training."


def reread(column: Column, field: Field) -> Column:
    """The column as the field would have read its text. Where that is lost, it is refused."""
    remark = column.remark
    if field.kind is Kind.NUMBER or field.kind is Kind.TIME:
        notation = remark.get("notation", ".")
        if remark.get("guessed") and field.notation not in (None, "ymd", notation):
            raise ValueError(
                f"was read in the notation {notation!r}, but training had "
                f"{field.notation!r}. Pass `decimal` or `date_order` to read_file."
            )
        is_moved = column.kind is Kind.TIME and remark.get("first_year")
        return _in_own_century(column, field) if is_moved else column
    if not column.is_coded:
        return column
    if remark.get("padded") and len({tidy(s) for s in _texts(field)}) < len(_texts(field)):
        raise ValueError(
            f"had symbols in training that differ in padding, which read_file drops. {_AS_TRAINED}"
        )
    if column.levels and _texts(field) and (remark.get("unit") or remark.get("spellings")):
        column = _as_written(column, field)
    return _with_marks(column, field) if remark.get("marks") else column


def _texts(field: Field) -> list[str]:
    return [symbol for symbol in field.symbols if isinstance(symbol, str)]


def _in_own_century(column: Column, field: Field) -> Column:
    stamps = np.nan_to_num(column.values).astype("datetime64[us]")
    moved = np.where(column.missing(), np.nan, microseconds(in_century(stamps, field.first_year)))
    if column.remark.get("full_years") and not np.array_equal(moved, column.values, equal_nan=True):
        raise ValueError(
            f"mixes years of two and four digits, some of them outside the model's hundred years "
            f"from {field.first_year} on. {_AS_TEXT}"
        )
    return column._replace(values=moved)


def _with_marks(column: Column, field: Field) -> Column:
    """Put back a mark, such as "?", that the field takes for a symbol."""
    symbols = set(find_symbols(column.remark["marks"], field, loosely=True))
    if len(symbols) > 1 and (listed := symbols.intersection(field.symbols)):
        raise ValueError(
            f"had the symbol {min(listed)!r} in training, which read_file takes for missing. "
            f"{_AS_TRAINED}"
        )
    if None in symbols:
        return column
    codes = np.where(column.missing(), len(column.levels), column.values.astype(np.intp))
    return column._replace(values=codes, levels=[*column.levels, min(symbols)])


def _as_written(column: Column, field: Field) -> Column:
    """Turn quantities back into the field's symbols, such as 1200 into "1200 CC"."""
    texts, unit = _texts(field), column.remark.get("unit", "plain")
    cells, notation = pa.array(map(tidy, texts), pa.string()), column.remark.get("notation")
    if all(map(is_number, column.levels)):
        numbers, mark = Numbers(cells, expected=True), notation or "."
        fits = numbers.fits[mark] & (singular(numbers.unit) == singular(unit))
        places = np.full(len(texts), np.nan)
        places[fits] = Numbers(cells.filter(fits), expected=True).values(mark)
        given = list(map(float, column.levels))
    elif all(map(is_time, column.levels)):
        places = microseconds(Dates(cells).stamps["mdy" if notation == "mdy" else "dmy"])
        given = list(map(time_place, column.levels))
    else:
        return column
    symbol_at = dict(zip(places.tolist(), texts, strict=True))
    if len(symbol_at) < len(texts):
        raise ValueError(f"held symbols in training, some of them of equal value. {_AS_TEXT}")
    others = as_symbols(column.levels)
    if is_measure(unit):
        others = [f"{number} {unit}" for number in others]
    return column._replace(levels=list(map(symbol_at.get, given, others, strict=True)))
