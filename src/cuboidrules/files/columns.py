"""A file's cells as pandas columns."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.tables.kinds import READERS, ColumnKind, Reading, find_kind
from cuboidrules.tables.spelling import is_blank
from cuboidrules.tables.symbols import KnownSymbols
from cuboidrules.tables.texts import Texts
from cuboidrules.tables.words import MISSING_MARKS, NULL_WORDS, listed, matches

_MANY_ROWS = 20
_GAP_WORDS = NULL_WORDS - {"none"}  # None is too often a real answer.
_REGION = r"^([A-Z]{2}|EMEA|APAC|LATAM)$"  # Beside these, NA is Namibia or North America.
_TYPE_NAMES: dict[ColumnKind, tuple[str, ...]] = {
    "number": ("int", "uint", "halffloat", "float", "double", "decimal", "duration"),
    "date": ("timestamp", "date"),
    "boolean": ("bool",),
    "empty": ("null",),
}


def own_kind(cells: pa.Array) -> ColumnKind | None:
    """The kind that a column's type declares, or None for text."""
    if pa.types.is_dictionary(cells.type):
        return "ordered" if cells.type.ordered else "text"
    name = str(cells.type)
    return next((kind for kind, starts in _TYPE_NAMES.items() if name.startswith(starts)), None)


def read_typed(cells: pa.Array) -> Any:
    """A column whose type is the kind that is wanted."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("us"))
    elif pa.types.is_decimal(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.string()).cast(pa.float64())
    types = {pa.bool_(): pd.BooleanDtype()} if cells.null_count else {}
    return cells.to_pandas(types_mapper=types.get).array


def read_booleans(column: Texts) -> Any:
    truths = column.spread(matches(column.values, "^[tT]").astype(np.int8), -1)
    return pd.arrays.BooleanArray(truths == 1, truths < 0) if truths.min() < 0 else truths == 1


def null_words(columns: Iterable[Texts]) -> set[str]:
    """The words, such as NA, that stand for a missing value among these numbers and dates."""
    valued = (column for column in columns if find_kind(column, typed=False).kind in READERS)
    return {word for column in valued for word in _GAP_WORDS if column.has(word)}


def new_symbols(
    column: Texts, exact: bool, file_words: Callable[[], set[str]]
) -> tuple[pd.Categorical, dict[str, Any]]:
    """The symbols and their remark. With `exact`, for typed formats, cells stay as they are."""
    words = {word for word in _GAP_WORDS if not exact and column.has(word) and word in file_words()}
    if words and matches(column.values, _REGION).any():
        words.discard("na")
    missing = column.declared_missing if exact else column.missing(MISSING_MARKS | words)
    texts = pc.if_else(missing, None, column.written if exact else column.texts)
    symbols = pc.unique(texts).drop_null().sort()
    codes = pc.index_in(texts, symbols).fill_null(-1).to_numpy()
    values = pd.Categorical.from_codes(codes[column.codes], pd.Index(symbols.to_pandas()))
    if exact:
        return values, {}
    written = column.written.filter(missing).to_pylist()
    return values, {
        "notation": "?" if any(mark and not is_blank(mark) for mark in written) else None,
        "marks": marks_of(column, missing),
        "padded": pc.not_equal(texts, column.written).true_count > 0,
    }


def marks_of(column: Texts, missing: np.ndarray) -> list[str]:
    """The texts that were taken for missing, though the user did not name them."""
    marks = sorted(column.written.filter(missing & ~column.declared_missing).to_pylist())
    return marks + [""] * bool(marks and column.declared_missing.any())


def known_symbols(column: Texts, known: KnownSymbols) -> pd.Categorical:
    """The categories are the known symbols, in order, and then any others."""
    symbols = known.field.symbols
    spelled = pa.array(map(str, symbols), pa.string())
    codes = pc.index_in(column.written, spelled).fill_null(-1).to_numpy().copy()
    codes[column.declared_missing] = -1
    unknown = np.flatnonzero((codes < 0) & ~column.declared_missing)
    code_of: dict[Any, int] = {None: -1} | {symbol: code for code, symbol in enumerate(symbols)}
    texts = column.texts if known.loosely else column.written
    for place, text in zip(unknown, texts.take(unknown).to_pylist(), strict=True):
        symbol = text if text in code_of else known.find(text)
        codes[place] = code_of.setdefault(symbol, len(code_of) - 1)
    return pd.Categorical.from_codes(codes[column.codes], pd.Index([*code_of][1:], dtype=object))


def doubt(values: Any, reading: Reading) -> str:
    """Point out a column that was read by its looks, but may have been meant otherwise."""
    is_plain = reading.remark.get("unit", "plain") == "plain"
    if reading.kind == "number" and is_plain and len(values) >= _MANY_ROWS:
        numbers = np.asarray(values, dtype=np.float64)
        least, most = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        # The years 1995 to 2036, as a spreadsheet's count of days or as digits.
        if 34_700 <= least < most <= 50_000 or 19_950_101 <= least < most <= 20_361_231:
            return "if these are dates, pass --date"
    if reading.kind == "text" and 1 < len(values.categories) < 1000:
        symbols = values.categories.astype(str)
        if (alike := symbols.str.casefold().duplicated(keep=False)).any():
            return f"{listed(symbols[alike], 4)} differ only in case"
    return ""
