"""Reads one column of NumPy, pandas, pyarrow or polars. Plain numbers are never copied."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cuboidrules.tables import cells
from cuboidrules.tables.cells import CellError
from cuboidrules.tables.schema import Kind
from cuboidrules.tables.table import MISSING

_MANY_ROWS = 10_000
_OBJECT_NUMBERS = ("floating", "integer", "mixed-integer-float")


class Column(NamedTuple):
    """A column as it came, before any schema.

    NOMINAL and ORDINAL values are MISSING or positions in `levels`, which holds the user's own
    cells, perhaps with some that no row has. Other values are numbers, as in `Kind`.
    """

    kind: Kind
    values: np.ndarray
    levels: Sequence[Any] = ()
    zoned: bool = False
    unit: str | None = None
    is_text: bool = False  # Nobody declared its cells to be symbols, so they may be quantities.
    remark: Mapping[str, Any] = {}  # How its text was written: see `kinds.Reading`.

    @property
    def is_coded(self) -> bool:
        return self.kind is Kind.NOMINAL or self.kind is Kind.ORDINAL

    def missing(self) -> np.ndarray:
        return self.values == MISSING if self.is_coded else np.isnan(self.values)

    def counts(self) -> np.ndarray:
        """The rows of each level."""
        return np.bincount(self.values[self.values >= 0], minlength=len(self.levels))

    def present(self) -> tuple[list[int], bool]:
        """The positions of the levels that some row has, and whether any row is missing."""
        seen = np.zeros(len(self.levels) + 1, dtype=bool)
        seen[self.values[:_MANY_ROWS].astype(np.intp, copy=False)] = True
        if len(self.values) > _MANY_ROWS:
            # Once every level has been seen, only a missing value is left to find.
            rest = self.values.min() if seen[:-1].all() else self.values.astype(np.intp, copy=False)
            seen[rest] = True
        return seen[:-1].nonzero()[0].tolist(), bool(seen[MISSING])


def library_of(value: Any) -> str:
    """The package that defines a value's type, found without importing any."""
    return type(value).__module__.partition(".")[0]


def read_column(array: Any, coded: bool = False) -> Column:
    """Read a one-dimensional array. With `coded`, numbers and times also become levels."""
    if isinstance(array, np.ndarray):
        return _from_numpy(array, coded)
    if isinstance(array, pd.api.extensions.ExtensionArray):
        return _from_pandas(array, coded)
    if library_of(array) != "polars":
        return _from_arrow(array, coded)
    if str(array.dtype) in ("Object", "Int128", "UInt128"):  # Arrow has no such types.
        return _from_objects(np.array(array.to_list(), dtype=object), coded)
    return _from_arrow(array.to_arrow(), coded)


def as_numeric(column: Column, booleans: bool = False) -> Column:
    """Levels that are all numbers, all durations or all times, as such. Others stay levels."""
    levels = column.levels
    kind, zoned, unit = Kind.NUMBER, False, None
    if all(cells.is_number(cell) or (booleans and isinstance(cell, bool)) for cell in levels):
        places, unit = list(map(float, levels)), "plain"
    elif all(map(cells.is_duration, levels)):
        places, unit = [pd.Timedelta(span) / pd.Timedelta(seconds=1) for span in levels], "seconds"
    elif all(map(cells.is_time, levels)):
        kind, zoned = Kind.TIME, cells.is_zoned(levels[0])
        if any(cells.is_zoned(level) != zoned for level in levels):
            raise ValueError(
                "mixes time stamps with and without a time zone. Give all of them one, or none."
            )
        places = list(map(cells.time_place, levels))
    else:
        return column
    return Column(kind, np.array([*places, np.nan]).take(column.values), (), zoned, unit)


def _from_numpy(array: np.ndarray, coded: bool) -> Column:
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError(
            "holds complex numbers. Complex data not supported: use the real and imaginary parts."
        )
    if kind == "V":
        raise CellError("records")
    if isinstance(array, np.ma.MaskedArray):
        return _from_numpy(np.where(array.mask, np.array(None), array.data.astype(object)), coded)
    if kind == "b":
        return Column(Kind.NOMINAL, (array != 0).view(np.int8), (False, True))
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if kind == "f" and array.itemsize not in (4, 8):
        array = array.astype(np.float64)
    if kind == "U" and len(array) >= _MANY_ROWS:
        return _from_fixed_text(array)
    if kind in "OUST":
        return _from_objects(array.astype(object, copy=False), coded)
    if coded:
        codes, levels = pd.factorize(array)
        return Column(Kind.NOMINAL, codes, list(levels) if kind in "Mm" else levels.tolist())
    if kind == "M":
        return Column(Kind.TIME, cells.microseconds(array))
    if kind == "m":
        return Column(Kind.NUMBER, array / np.timedelta64(1, "s"), unit="seconds")
    return Column(Kind.NUMBER, array, unit="plain")


def _from_fixed_text(array: np.ndarray) -> Column:
    """Group rows by a hash of their characters, which spares making a string of every cell."""
    characters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
    multipliers = np.random.default_rng(0).integers(
        2**32, size=characters.shape[1], dtype=np.uint32
    )
    codes, hashes = pd.factorize(np.einsum("ij,j->i", characters, multipliers | 1))
    examples = np.empty(len(hashes), dtype=np.intp)
    examples[codes] = np.arange(len(array))
    if not np.array_equal(characters[examples].take(codes, axis=0), characters):
        return _from_objects(array.astype(object), coded=True)  # Two texts share a hash.
    return Column(Kind.NOMINAL, codes, array[examples].tolist(), is_text=True)


def _from_objects(array: np.ndarray, coded: bool) -> Column:
    if not coded and pd.api.types.infer_dtype(array) in _OBJECT_NUMBERS:
        return _from_numpy(np.where(pd.isna(array), np.nan, array).astype(np.float64), coded)
    try:
        codes, levels = pd.factorize(array)
    except TypeError:
        nested = next(cell for cell in array if not pd.api.types.is_hashable(cell))
        raise CellError(f"a {type(nested).__name__}") from None
    column = Column(Kind.NOMINAL, codes, levels.tolist(), is_text=True)
    return column if coded else as_numeric(column)


def _from_pandas(array: Any, coded: bool) -> Column:
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        kind = Kind.ORDINAL if dtype.ordered else Kind.NOMINAL
        levels = dtype.categories.array
        if isinstance(levels, pd.arrays.ArrowStringArray):  # Five times as fast as `tolist`.
            return Column(kind, array.codes, levels.__arrow_array__().to_pylist())
        return Column(kind, array.codes, dtype.categories.tolist())
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _from_arrow(array.__arrow_array__(), coded)
    if isinstance(dtype, pd.PeriodDtype) and not coded:
        return _from_numpy(np.asarray(array.to_timestamp()), coded)
    if isinstance(dtype, pd.DatetimeTZDtype):
        if coded:
            return _from_arrow(pa.array(array), coded)
        return _from_numpy(np.asarray(array.tz_convert(None)), coded)._replace(zoned=True)
    # With gaps, NumPy would get floats, which round large codes, or an object for each boolean.
    if dtype.kind in ("biu" if coded else "b") and array.isna().any():
        codes, levels = array.factorize()
        return Column(Kind.NOMINAL, codes, levels.tolist())
    return _from_numpy(np.asarray(array), coded)


def _from_arrow(array: Any, coded: bool) -> Column:
    dtype, types = array.type, pa.types
    if types.is_nested(dtype):
        raise CellError(f"values of type {dtype}")
    if types.is_dictionary(dtype):
        return _from_dictionary(array, Kind.ORDINAL if dtype.ordered else Kind.NOMINAL)
    is_text = types.is_large_string(dtype) or types.is_string(dtype)
    is_code = coded and (types.is_integer(dtype) or types.is_temporal(dtype))
    if is_text or is_code or types.is_boolean(dtype):
        return _from_dictionary(array.dictionary_encode(), Kind.NOMINAL)._replace(is_text=is_text)
    if types.is_decimal(dtype) and not coded:
        # Arrow's direct cast can miss the nearest float, which moves a value across a threshold.
        array = array.cast(pa.string()).cast(pa.float64())
    column = _from_numpy(array.to_numpy(zero_copy_only=False), coded)
    return column._replace(zoned=getattr(dtype, "tz", None) is not None)


def _from_dictionary(array: Any, kind: Kind) -> Column:
    if hasattr(array, "chunks"):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    indices, levels = array.indices, array.dictionary.to_pylist()
    if indices.null_count or str(indices.type).startswith("u"):
        indices = indices.cast("int32").fill_null(MISSING)
    codes = indices.to_numpy()
    if array.dictionary.null_count or str(array.dictionary.type) in ("float", "double"):
        recoded, kept = pd.factorize(np.array([*levels, None], dtype=object))
        codes, levels = recoded.take(codes), kept.tolist()
    return Column(kind, codes, levels)
