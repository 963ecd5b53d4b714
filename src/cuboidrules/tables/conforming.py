"""Makes a scored column mean what it meant in training, or refuses it.

A frame from `read_file` was read without the model. Its remarks say what was decided then, so that
it can be undone here, and the frame scores as its file would.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cuboidrules.tables.cells import as_symbols, cell_text, is_number, microseconds
from cuboidrules.tables.centuries import in_century
from cuboidrules.tables.columns import Column, as_numeric
from cuboidrules.tables.dates import Dates
from cuboidrules.tables.kinds import Notation, are_fractions, parsed_column
from cuboidrules.tables.numbers import Numbers
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.symbols import Check, changed_kind, find_symbols, recode, refuse_changes
from cuboidrules.tables.table import MISSING, UNLISTED
from cuboidrules.tables.texts import Texts
from cuboidrules.tables.units import is_measure, singular
from cuboidrules.tables.words import tidy

_AS_TEXT = "Name the column in read_file's `text`."
_AS_TRAINED = "Read the table as it was read for training."
_UNITS = {"plain": "plain numbers", "%": "percentages", "seconds": "durations"}


def conform(column: Column, field: Field, check: Check | None) -> np.ndarray:
    """The column's values or codes under the field."""
    if field.kind is Kind.NUMBER or field.kind is Kind.TIME:
        return _quantities(_in_trained_notation(column, field), field)
    if not column.is_coded:
        return np.where(column.missing(), np.int8(MISSING), np.int8(UNLISTED))
    if column.remark:
        column = _as_written(column, field)
    levels = as_symbols(column.levels)
    found = find_symbols(levels, field, loosely="marks" in column.remark)
    if check and field.symbols and found is not levels:
        refuse_changes(column, field, found, check)
    return recode(column.values, found, field)


def _quantities(column: Column, field: Field) -> np.ndarray:
    if column.is_coded:
        column = as_numeric(column, booleans=True)
    if column.is_coded:
        as_symbols(column.levels)  # Refuses cells that are no single value.
        kind = "number" if field.kind is Kind.NUMBER else "date"
        texts = Texts.of_column(field.name, column)
        column = parsed_column(texts, kind, Notation(delimiter=None), field)
    is_alike = column.kind is field.kind and column.zoned == field.zoned
    if is_alike and field.unit in (None, column.unit):
        return column.values
    if column.missing().all():
        return np.full(len(column.values), np.nan)
    if column.kind is not field.kind:
        words = ("numbers", "dates")
        raise changed_kind(*(words if field.kind is Kind.NUMBER else words[::-1]))
    if not is_alike:
        has, had, remedy = ("a", "none", "None") if column.zoned else ("no", "one", "zone")
        raise ValueError(
            f"has {has} time zone, but the model's times have {had}. "
            f"Convert it first, as with .dt.tz_localize({remedy})."
        )
    _require_unit(column.values, column.unit or "", field)
    return column.values


def _require_unit(values: np.ndarray, unit: str, field: Field) -> None:
    """A currency sign may come or go, and a word may go. Any other change alters the meaning."""
    trained = field.unit or ""
    if is_measure(unit) and singular(unit) == singular(trained):
        return
    if (unit, trained) == ("plain", "%"):
        fits = are_fractions(values, np.abs(field.extent or 1).max())
        if not fits.all():
            raise ValueError(
                f"held percentages in training, but has {cell_text(float(values[fits.argmin()]))} "
                "with no percent sign. Write 12% as '12%', or as the fraction 0.12."
            )
    elif "plain" not in (unit, trained) or {unit, trained} & {"%", "seconds"} or is_measure(unit):
        found, expected = (_UNITS.get(each, f"amounts in {each}") for each in (unit, trained))
        raise ValueError(f"holds {found}, but training had {expected}. Convert it first.")


def _in_trained_notation(column: Column, field: Field) -> Column:
    """Move short years into the model's century. Another guess at the notation cannot be undone."""
    remark, notation = column.remark, column.remark.get("notation", ".")
    if remark.get("guessed") and field.notation not in (None, "ymd", notation):
        raise ValueError(
            f"was read in the notation {notation!r}, but training had "
            f"{field.notation!r}. Pass `decimal` or `date_order` to read_file."
        )
    if column.kind is not Kind.TIME or not remark.get("first_year"):
        return column
    moved = microseconds(in_century(column.values.astype("datetime64[us]"), field.first_year))
    if remark.get("full_years") and not np.array_equal(moved, column.values, equal_nan=True):
        raise ValueError(
            f"mixes years of two and four digits, some of them outside the model's hundred years "
            f"from {field.first_year} on. {_AS_TEXT}"
        )
    return column._replace(values=moved)


def _as_written(column: Column, field: Field) -> Column:
    """Give back the symbols that `read_file` took for quantities, or for missing values."""
    remark, texts = column.remark, [symbol for symbol in field.symbols if isinstance(symbol, str)]
    if remark.get("padded") and len(set(map(tidy, texts))) < len(texts):
        raise ValueError(
            f"had symbols in training that differ in padding, which read_file drops. {_AS_TRAINED}"
        )
    if column.levels and texts and (remark.get("unit") or remark.get("spellings")):
        column = column._replace(levels=_equal_texts(column, texts))
    marks = set(find_symbols(remark.get("marks", ()), field, loosely=True))
    if len(marks) > 1 and (listed := marks.intersection(field.symbols)):
        raise ValueError(
            f"had the symbol {min(listed)!r} in training, which read_file takes for missing. "
            f"{_AS_TRAINED}"
        )
    if not marks or None in marks:
        return column
    codes = np.where(column.missing(), len(column.levels), column.values.astype(np.intp))
    return column._replace(values=codes, levels=[*column.levels, min(marks)])


def _equal_texts(column: Column, texts: list[str]) -> Sequence[Any]:
    """For each level the text of the same value, such as "1200 CC" for 1200."""
    given = as_numeric(column._replace(values=np.arange(len(column.levels))))
    unit, notation = column.remark.get("unit", "plain"), column.remark.get("notation")
    cells = pa.array(map(tidy, texts), pa.string())
    if given.kind is Kind.TIME:
        places = microseconds(Dates(cells).stamps["mdy" if notation == "mdy" else "dmy"])
    elif unit == "seconds":
        places = pd.to_timedelta(cells.to_pylist(), errors="coerce").total_seconds().to_numpy()
    elif is_number(column.levels[0]) and not given.is_coded:
        numbers, mark = Numbers(cells, expected=True), notation or "."
        fits = numbers.fits[mark] & (singular(numbers.unit) == singular(unit))
        places = np.full(len(texts), np.nan)
        places[fits] = Numbers(cells.filter(fits), expected=True).values(mark)
    else:
        return column.levels
    text_at = dict(zip(places.tolist(), texts, strict=True))
    if len(text_at) < len(texts):
        raise ValueError(f"held symbols in training, some of them of equal value. {_AS_TEXT}")
    others = as_symbols(column.levels)
    if is_measure(unit):
        others = [f"{number} {unit}" for number in others]
    return list(map(text_at.get, given.values.tolist(), others, strict=True))
