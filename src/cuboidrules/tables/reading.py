"""Reads a table for training, which decides its schema, or for prediction, by a schema."""

import warnings
from collections.abc import Container, Sequence
from typing import Any, Final

import numpy as np

from cuboidrules.tables.cells import CellError, as_symbols, cell_text
from cuboidrules.tables.centuries import USUAL_FIRST_YEAR, first_year_around, years_of
from cuboidrules.tables.columns import Column, read_column
from cuboidrules.tables.conforming import conform
from cuboidrules.tables.frames import Frame, open_frame
from cuboidrules.tables.kinds import READERS, Notation, find_kind, may_hold_values, parsed_column
from cuboidrules.tables.naming import chosen_positions, column_names, find_columns
from cuboidrules.tables.row_ids import is_row_id
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.symbols import find_symbols, learn_symbols, recode, with_spellings_joined
from cuboidrules.tables.table import MISSING, UNLISTED, Table
from cuboidrules.tables.texts import Texts, UnclearCellError
from cuboidrules.tables.words import listed

# Columns of a row-major array share cache lines, so all are checked one block of rows at a time.
_BLOCK_ROWS = 16_384
_CONVERTERS = " with pd.to_numeric or pd.to_datetime"


def read_table(X: Any, categorical_features: Any = None, keeps_ids: bool = False) -> Table:
    """Read training data. An empty column becomes nominal with no symbols: it has no kind yet."""
    if isinstance(X, Table):
        return X
    frame = open_frame(X, whole=True)
    shape = (frame.n_rows, frame.n_columns)
    if 0 in shape:
        lacking = "feature(s)" if frame.n_rows else "sample(s)"
        raise ValueError(
            f"Found array with 0 {lacking} (shape={shape}) while a minimum of 1 is required."
        )
    names, named = column_names(frame)
    nominal = chosen_positions(categorical_features, frame, names)
    columns = _typed_columns(frame, dict(enumerate(names)), nominal)
    irregular = _not_all_finite(columns, frame.n_rows)
    pairs, left_out = [], []
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        role = frame.remarks.get(name, {}).get("role")
        may_be_id = named and not role and column.unit == "plain"
        is_index = role == "index" and position not in nominal
        if not keeps_ids and (is_index or (may_be_id and is_row_id(name, column.values, names))):
            left_out.append(name)
            pairs.append(_constant(Field(name, Kind.NOMINAL, has_unlisted=True), UNLISTED, column))
        elif not column.is_coded:
            pairs.append(_learn_numeric(name, column, position in irregular))
        else:
            try:
                pairs.append(learn_symbols(name, column))
            except CellError as error:
                raise _naming(name, error) from None
    if left_out:
        warnings.warn(
            f"Left out {listed(left_out)}: row numbers and ids are no inputs. To learn from such a "
            "column, rename it.",
            stacklevel=2,
        )
    fields, values = zip(*pairs, strict=True)
    return Table(Schema(fields, named), values, frame.n_rows)


def read_like(
    X: Any,
    schema: Schema,
    names: Sequence[str] | None = None,
    by_position: bool = True,
    is_strict: bool = True,
) -> Table:
    """Read the named columns (by default all) as the schema knows them, in the order named.

    A `Table` is not read again: its columns are picked, and recoded only if its symbols differ.
    `by_position=False` refuses to take an array's columns for the schema's named ones.
    `is_strict=False` takes a column whose symbols were all respelled, as unlisted ones.
    """
    fields = schema.fields
    if names is not None:
        known = {field.name: field for field in fields}
        fields = tuple(known[name] for name in names)
    if isinstance(X, Table):
        return Table(Schema(fields, schema.named), _pick(X, fields), X.n_rows)
    frame = open_frame(X, whole=len(fields) > 6)
    positions = find_columns(frame, schema, [field.name for field in fields], by_position)
    # New symbols are a mistake only in the columns that are named, as those that rules test are.
    check: Final = "type" if names is None else "spelling"
    columns = []
    for field, position in zip(fields, positions, strict=True):
        try:
            column = _read(frame, position, field.name, coded=bool(field.symbols))
            columns.append(conform(column, field, check if is_strict else None))
        except (CellError, ValueError) as error:
            raise _naming(field.name, error) from None
    return Table(Schema(fields, schema.named), columns, frame.n_rows)


def describe_columns(X: Any, wanted: Container[str]) -> dict[str, Field | None]:
    """Every column's name, with a field for the wanted ones, for rules that were typed.

    The table is no training table, so the fields allow for missing values and further symbols.
    """
    frame = open_frame(X)
    fields: dict[str, Field | None] = dict.fromkeys(column_names(frame)[0])
    for position, name in enumerate(fields):
        if name in wanted:
            [column] = _typed_columns(frame, {position: name}, set())
            if column.kind is Kind.NOMINAL:  # Declared levels must not depend on the rows.
                column = with_spellings_joined(column)
            symbols = tuple(
                dict.fromkeys(s for s in as_symbols(column.levels) if str(s).strip(" "))
            )
            # A reader gives a column of nothing but missing values any dtype.
            kind = Kind.NOMINAL if not symbols and column.missing().all() else column.kind
            fields[name] = Field(
                name, kind, symbols, column.zoned, True, kind is Kind.NOMINAL, **_writing(column)
            )
    return fields


def _naming(name: str, error: Exception) -> Exception:
    if isinstance(error, UnclearCellError):
        return ValueError(f"{error.problem} Correct it, or convert the column{_CONVERTERS}.")
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"Column {name!r} {error}")


def _read(frame: Frame, position: int, name: str, coded: bool) -> Column:
    column = read_column(frame.array(position), coded)
    if column.levels and isinstance(column.levels[0], bytes):  # As older databases store text.
        column = column._replace(levels=list(map(cell_text, column.levels)))
    if remark := frame.remarks.get(name):
        is_plain = column.kind is Kind.NUMBER and column.unit == "plain"
        unit = remark.get("unit", "plain") if is_plain else column.unit
        return column._replace(unit=unit, remark=remark)
    return column


def _writing(column: Column) -> dict[str, Any]:
    """The properties of a `Field` that say how the column's text is written."""
    first_year = USUAL_FIRST_YEAR
    if column.kind is Kind.TIME and not column.missing().all():
        ends = np.array([np.nanmin(column.values), np.nanmax(column.values)])
        around = first_year_around(*years_of(ends.astype("datetime64[us]")).tolist())
        first_year = column.remark.get("first_year") or around
    return {
        "notation": column.remark.get("notation"),
        "first_year": first_year,
        "spellings": tuple(column.remark.get("spellings", ())),
    }


def _typed_columns(frame: Frame, names: dict[int, str], nominal: set[int]) -> list[Column]:
    """The columns, with text that is plainly numbers or dates read as such."""
    columns: list[Column] = []
    texts = {}
    for position, name in names.items():
        try:
            column = _read(frame, position, name, coded=position in nominal)
        except (CellError, ValueError) as error:
            raise _naming(name, error) from None
        if position in nominal:
            column = column._replace(kind=Kind.NOMINAL)
        elif column.is_text and may_hold_values(column.levels):
            texts[len(columns)] = Texts.of_column(name, column)
        columns.append(column)
    if not texts:
        return columns
    notation = Notation()
    notation.look_at(texts.values)
    for position, text in texts.items():
        levels = columns[position].levels
        kind = find_kind(text, typed=all(isinstance(level, str) for level in levels)).kind
        try:
            if kind in READERS:
                columns[position] = parsed_column(text, kind, notation, None)
        except UnclearCellError as error:
            warnings.warn(
                f"{error.problem} So each value is taken as a symbol. Convert the column"
                f"{_CONVERTERS}, or list it in categorical_features.",
                stacklevel=3,
            )
    return columns


def _not_all_finite(columns: list[Column], n_rows: int) -> set[int]:
    floats = {at: c.values for at, c in enumerate(columns) if c.values.dtype.kind == "f"}
    found = set()
    for start in range(0, n_rows, _BLOCK_ROWS):
        for position, values in floats.items():
            block = values[start : start + _BLOCK_ROWS]
            if np.count_nonzero(np.isfinite(block)) < len(block):
                found.add(position)
    return found


def _constant(field: Field, code: int, column: Column) -> tuple[Field, np.ndarray]:
    return field, np.full(len(column.values), code, dtype=np.int8)


def _learn_numeric(name: str, column: Column, is_irregular: bool) -> tuple[Field, np.ndarray]:
    values, extent = column.values, None
    has_missing = is_irregular and bool(np.isnan(values).any())
    if has_missing and np.isnan(values[0]) and np.isnan(values).all():
        return _constant(Field(name, Kind.NOMINAL, had_missing=True), MISSING, column)
    if column.unit == "%" or (is_irregular and np.isinf(values).any()):
        extent = _extent(values[np.isfinite(values)])
        values = values.astype(np.float64).clip(*extent)
    field = Field(
        name,
        column.kind,
        zoned=column.zoned,
        had_missing=has_missing,
        unit=column.unit,
        extent=extent,
        **_writing(column),
    )
    return field, values


def _extent(finite: np.ndarray) -> tuple[float, float]:
    """Near enough to keep the range, and far enough for a threshold to part infinity from all."""
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    margin = max(high / 10 - low / 10, abs(high) / 1e6) if low < high else abs(high) / 10 or 1.0
    largest = float(np.finfo(np.float64).max)
    return max(low - margin, -largest), min(high + margin, largest)


def _pick(table: Table, fields: Sequence[Field]) -> list[np.ndarray]:
    own = {field.name: position for position, field in enumerate(table.fields)}
    columns = []
    for field in fields:
        symbols, values = table.fields[own[field.name]].symbols, table.columns[own[field.name]]
        if field.kind is Kind.NOMINAL and symbols is not field.symbols:
            values = recode(values, find_symbols(symbols, field), field)
        columns.append(values)
    return columns
