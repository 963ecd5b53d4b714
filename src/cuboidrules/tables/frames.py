"""Opens any table that users bring as labelled columns, without reading them yet."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.tables.columns import library_of

REMARKS = "cuboidrules"  # The key in `attrs`. It holds JSON, as pandas copies `attrs` all the time.
_SMALL_CELLS = 30_000


class Frame(NamedTuple):
    """A table's shape, its own column labels if it has any, and its columns by position."""

    n_rows: int
    n_columns: int
    labels: list[Any] | None
    array: Callable[[int], Any]
    # By column, what its values no longer show: "role" (index or input), and `Reading.remark`.
    remarks: Mapping[str, Mapping[str, Any]] = {}


def open_frame(X: Any, whole: bool = False) -> Frame:
    """Open an array, a list of rows or of dicts, a dict, or a pandas, polars or pyarrow table.

    `whole` says that every column will be read.
    """
    if isinstance(X, pd.DataFrame):
        return _open_pandas(X, whole)
    library = library_of(X)
    if library == "polars" and hasattr(X, "to_series"):
        return Frame(X.height, X.width, X.columns, X.to_series)
    if library == "pyarrow" and hasattr(X, "column_names"):
        remarks = {name: {"role": "index"} for name in stored_index(X.schema)}
        return Frame(X.num_rows, X.num_columns, X.column_names, X.column, remarks)
    if library == "scipy":
        raise TypeError("X is sparse, but dense data is required. Convert it with X.toarray().")
    if is_dask(X) or (library == "polars" and hasattr(X, "collect")):
        remedy = "compute" if is_dask(X) else "collect"
        raise TypeError(f"X is a lazy table, but this needs its rows. Pass X.{remedy}().")
    if isinstance(X, Mapping):
        if all(isinstance(cell, str | Real | date | None) for cell in X.values()):
            # Making a frame of one row would take longer than scoring it.
            return _open_array([list(X.values())])._replace(labels=list(X))
        is_one_row = not any(map(pd.api.types.is_list_like, X.values()))
        return open_frame(pd.DataFrame([X] if is_one_row else X))
    if isinstance(X, Sequence) and len(X) and isinstance(X[0], Mapping):
        return open_frame(pd.DataFrame(X))
    return _open_array(X)


def _open_pandas(X: pd.DataFrame, whole: bool) -> Frame:
    remarks = json.loads(X.attrs[REMARKS]) if REMARKS in X.attrs else {}
    labels = X.columns.tolist()
    # Making a Series of each column costs more than all the rest of reading a small table.
    if whole and X.size < _SMALL_CELLS and all(map(_is_plain, X.dtypes.to_numpy())):
        matrix = X.to_numpy()
        if not (np.abs(matrix) > 2**53).any():  # Larger codes may have been rounded.
            return Frame(len(X), len(labels), labels, matrix.T.__getitem__, remarks)
    by_label = X.columns.is_unique and X.columns.nlevels == 1
    series = (lambda at: X[labels[at]]) if by_label else (lambda at: X.iloc[:, at])
    return Frame(len(X), len(labels), labels, lambda at: unwrapped(series(at)), remarks)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.char in "dlq"


def unwrapped(series: pd.Series | pd.Index) -> Any:
    return series.values if isinstance(series.dtype, np.dtype) else series.array


def stored_index(schema: Any) -> list[str]:
    """The columns of an Arrow schema that were a pandas frame's index."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in indexes if isinstance(name, str)]


def is_dask(value: Any) -> bool:
    return library_of(value) == "dask"


def as_array(values: Any) -> np.ndarray:
    """Like `np.asarray`, but a list that mixes text and numbers keeps each cell's type."""
    if isinstance(values, Sequence):
        return np.array(values, dtype=object)
    return values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)


def _open_array(X: Any) -> Frame:
    array = as_array(X)
    if array.dtype.names and array.ndim == 1:
        names = list(array.dtype.names)
        return Frame(len(array), len(names), names, lambda position: array[names[position]])
    if array.ndim == 0:
        raise TypeError(
            f"X must be a table, such as a data frame or a 2D array, not {type(X).__name__}."
        )
    if array.ndim == 1 and len(array) and isinstance(array[0], list | tuple | np.ndarray):
        raise ValueError("The rows of X differ in length. Pad them with None.")
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D table, got a {array.ndim}D array instead. Reshape your data: "
            "X.reshape(-1, 1) or frame[[name]] for one column, "
            "X.reshape(1, -1) or frame.iloc[[row]] for one row."
        )
    return Frame(len(array), array.shape[1], None, lambda position: array[:, position])
