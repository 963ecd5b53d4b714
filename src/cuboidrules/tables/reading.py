"""Reads a table for training, which decides its schema, or for prediction, by a schema."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.tables.cells import CellError, as_symbols, in_order
from cuboidrules.tables.columns import Column, onto_line, read_column
from cuboidrules.tables.frames import open_frame
from cuboidrules.tables.naming import chosen_positions, column_names, find_columns
from cuboidrules.tables.schema import Field, Kind, Schema, Symbol
from cuboidrules.tables.table import MISSING, UNLISTED, Table

# Columns of a row-major array share cache lines, so all are checked one block of rows at a time.
_BLOCK_ROWS = 16_384
_MANY_SYMBOLS = 2**15
_MANY_NUMBERS = 15
_NUMBER = re.compile(r" *[-+]?[.\d]*\d(e[-+]?\d+)? *", re.IGNORECASE)


def read_table(X: Any, categorical_features: Any = None) -> Table:
    """Read training data. An empty column becomes nominal with no symbols: it has no kind yet."""
    if isinstance(X, Table):
        return X
    frame = open_frame(X)
    shape = (frame.n_rows, frame.n_columns)
    if 0 in shape:
        lacking = "feature(s)" if frame.n_rows else "sample(s)"
        raise ValueError(
            f"Found array with 0 {lacking} (shape={shape}) while a minimum of 1 is required."
        )
    names, named = column_names(frame)
    nominal = chosen_positions(categorical_features, frame, names)
    read: list[Any] = []
    for position, name in enumerate(names):
        try:
            column = read_column(frame.array(position), coded=position in nominal)
            if position in nominal:
                column = column._replace(kind=Kind.NOMINAL)
            read.append(_learn_symbols(name, column) if column.is_coded else column)
            if column.is_coded and position not in nominal:
                _warn_of_spoiled_numbers(read[-1][0], frame.array(position))
        except (CellError, ValueError) as error:
            raise _naming(name, error) from None
    gappy = _with_gaps_or_infinity(read, frame.n_rows)
    pairs = [
        _learn_line(name, column, position in gappy) if isinstance(column, Column) else column
        for position, (name, column) in enumerate(zip(names, read, strict=True))
    ]
    fields, columns = zip(*pairs, strict=True)
    return Table(Schema(fields, named), columns, frame.n_rows)


def read_like(
    X: Any, schema: Schema, names: Sequence[str] | None = None, by_position: bool = True
) -> Table:
    """Read the named columns (by default all) as the schema knows them, in the order named.

    A `Table` is not read again: its columns are picked, and recoded only if its symbols differ.
    `by_position=False` refuses to take an array's columns for the schema's named ones.
    """
    fields = schema.fields
    if names is not None:
        known = {field.name: field for field in fields}
        fields = tuple(known[name] for name in names)
    if isinstance(X, Table):
        return Table(Schema(fields, schema.named), _pick(X, fields), X.n_rows)
    frame = open_frame(X)
    positions = find_columns(frame, schema, [field.name for field in fields], by_position)
    columns = []
    for field, position in zip(fields, positions, strict=True):
        try:
            column = read_column(frame.array(position), coded=bool(field.symbols))
            columns.append(_conform(column, field))
        except (CellError, ValueError) as error:
            raise _naming(field.name, error) from None
    return Table(Schema(fields, schema.named), columns, frame.n_rows)


def _naming(name: str, error: Exception) -> Exception:
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"Column {name!r} {error}")


def _learn_symbols(name: str, column: Column) -> tuple[Field, np.ndarray]:
    present, had_missing = column.present()
    levels = as_symbols(list(column.levels))
    if column.kind is Kind.NOMINAL and len(present) == len(levels) >= _MANY_SYMBOLS:
        with suppress(TypeError, UnicodeError):  # Arrow takes only text that UTF-8 can hold.
            texts, codes = _sorted_texts(levels)
            field = Field(name, column.kind, texts, had_missing=had_missing)
            return field, np.append(codes, np.int32(MISSING)).take(column.values)
    if column.kind is Kind.ORDINAL:
        symbols = tuple(dict.fromkeys(levels))
    else:
        symbols = tuple(in_order(dict.fromkeys(map(levels.__getitem__, present))))
    if np.inf in symbols or -np.inf in symbols:
        raise ValueError("holds infinity. Replace it with a finite number, or NaN for a gap.")
    field = Field(name, column.kind, symbols, had_missing=had_missing)
    return field, _recode(column.values, levels, field)


def _warn_of_spoiled_numbers(field: Field, array: Any) -> None:
    """One `?` makes a reader take a column of numbers for text, whose order no rule can use."""
    if len(field.symbols) < _MANY_NUMBERS or isinstance(array, pd.Categorical):
        return
    # Symbols are sorted, and words come before or after all digits.
    ends = dict.fromkeys(field.symbols[:_MANY_NUMBERS] + field.symbols[-_MANY_NUMBERS:])
    words = [cell for cell in ends if isinstance(cell, str) and not _NUMBER.fullmatch(cell)]
    if field.kind is Kind.NOMINAL and 1 <= len(words) <= 2:
        warnings.warn(
            f"Column {field.name!r} holds numbers but also {words[0]!r}, so each value is taken "
            'as a symbol. Convert it with pd.to_numeric(errors="coerce"), or list it in '
            "categorical_features.",
            stacklevel=2,
        )


def _sorted_texts(levels: list[Symbol]) -> tuple[tuple[Symbol, ...], np.ndarray]:
    """The distinct texts in order, and each level's place among them. Quick for a million ids."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pa.array(levels, pa.large_string())
    codes = pc.rank(texts, tiebreaker="dense").to_numpy().astype(np.int32) - 1
    examples = np.empty(codes.max() + 1, dtype=np.intp)
    examples[codes] = np.arange(len(codes))
    return tuple(texts.take(examples).to_pylist()), codes


def _with_gaps_or_infinity(read: list[Any], n_rows: int) -> set[int]:
    floats = {
        position: column.values
        for position, column in enumerate(read)
        if isinstance(column, Column) and column.values.dtype.kind == "f"
    }
    found = set()
    for start in range(0, n_rows, _BLOCK_ROWS):
        for position, values in floats.items():
            block = values[start : start + _BLOCK_ROWS]
            if np.count_nonzero(np.isfinite(block)) < len(block):
                found.add(position)
    return found


def _learn_line(name: str, column: Column, is_gappy: bool) -> tuple[Field, np.ndarray]:
    values = column.values
    if is_gappy:
        if np.isinf(values).any():
            raise ValueError(
                f"Column {name!r} holds infinity, first in row {np.isinf(values).argmax()}. "
                "Replace it with a finite number, or NaN for a gap."
            )
        if np.isnan(values[0]) and np.isnan(values).all():
            empty = np.full(len(values), MISSING, dtype=np.int8)
            return Field(name, Kind.NOMINAL, had_missing=True), empty
    return Field(name, column.kind, zoned=column.zoned, had_missing=is_gappy), values


def _recode(codes: np.ndarray, levels: Sequence[Symbol], field: Field) -> np.ndarray:
    """Turn positions in `levels` into the field's codes or, if it is ordinal, its ranks."""
    n_symbols = len(field.symbols)
    dtype: Any = np.int8 if n_symbols < 2**7 else np.int16 if n_symbols < 2**15 else np.int32
    gap: float = MISSING
    if field.kind is Kind.ORDINAL:
        dtype, gap = np.float32, np.nan
    elif tuple(levels) == field.symbols:
        return codes.astype(dtype, copy=False)
    code_of = {symbol: code for code, symbol in enumerate(field.symbols)}
    # The negative codes index the last two entries.
    lookup = [*(code_of.get(level, UNLISTED) for level in levels), UNLISTED, gap]
    return np.array(lookup, dtype=dtype).take(codes)


def _pick(table: Table, fields: Sequence[Field]) -> list[np.ndarray]:
    own = {field.name: position for position, field in enumerate(table.fields)}
    columns = []
    for field in fields:
        symbols, values = table.fields[own[field.name]].symbols, table.columns[own[field.name]]
        if field.kind is Kind.NOMINAL and symbols is not field.symbols:
            values = _recode(values, symbols, field)
        columns.append(values)
    return columns


def _conform(column: Column, field: Field) -> np.ndarray:
    if field.kind is Kind.NUMBER or field.kind is Kind.TIME:
        return _conform_line(column, field)
    if not field.symbols:
        return np.where(column.gaps(), np.int8(MISSING), np.int8(UNLISTED))
    levels = as_symbols(list(column.levels))
    types = set(map(type, field.symbols))
    expected = "text" if types == {str} else "booleans" if types == {bool} else "numbers"
    if types == {str} or str not in types:
        # A few stray cells are unseen symbols. A whole column of another type is a mistake.
        strays = [isinstance(level, str) != (str in types) for level in levels]
        if types == {bool}:
            strays = [level not in (0, 1) for level in levels]
        if any(strays):
            present, _ = column.present()
            if present and all(strays[position] for position in present):
                raise _changed_kind(expected, column)
    return _recode(column.values, levels, field)


def _conform_line(column: Column, field: Field) -> np.ndarray:
    if column.is_coded and set(map(type, column.levels)) == {bool}:
        column = column._replace(levels=list(map(int, column.levels)))
    if column.is_coded:
        column = onto_line(column)
    if column.kind is field.kind and column.zoned == field.zoned:
        return column.values
    if column.gaps().all():
        return np.full(len(column.values), np.nan)
    if column.kind is field.kind:
        has, had = ("a", "none") if column.zoned else ("no", "one")
        remedy = "None" if column.zoned else "zone"
        raise ValueError(
            f"has {has} time zone, but the model's times have {had}. "
            f"Convert it first, as with .dt.tz_localize({remedy})."
        )
    raise _changed_kind("numbers" if field.kind is Kind.NUMBER else "dates", column)


def _changed_kind(expected: str, column: Column) -> ValueError:
    found = "dates" if column.kind is Kind.TIME else "numbers"
    if column.is_coded:
        cells = [column.levels[position] for position in column.present()[0]]
        texts = (cell for cell in cells if isinstance(cell, str))
        cell = cells[0] if expected == "text" else next(texts, cells[0])
        found = f"{'text' if isinstance(cell, str) else 'values'} such as {cell!r}"
    remedy = {
        "numbers": "pd.to_numeric",
        "dates": "pd.to_datetime",
        "text": '.astype("string")',
        "booleans": ".map to True and False",
    }[expected]
    return ValueError(
        f"changed kind: the model expects {expected}, but it holds {found}. "
        f"Convert it first, as with {remedy}."
    )
