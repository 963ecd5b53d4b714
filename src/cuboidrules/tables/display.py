"""A table's own values as pandas columns, for showing them back to the user."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.tables.columns import Column, read_column
from cuboidrules.tables.frames import open_frame
from cuboidrules.tables.naming import find_columns
from cuboidrules.tables.schema import Kind, Schema


def shown_columns(X: Any, schema: Schema, names: Sequence[str], by_position: bool) -> list[Any]:
    """Copies of the named columns, so that a change to them cannot reach X."""
    frame = open_frame(X)
    arrays = map(frame.array, find_columns(frame, schema, names, by_position))
    if isinstance(X, pd.DataFrame):
        return [array.copy() for array in arrays]
    return [_decoded(read_column(array)) for array in arrays]


def _decoded(column: Column) -> Any:
    if column.is_coded:
        return pd.Series(column.levels).array.take(column.values, allow_fill=True)
    if column.kind is Kind.TIME:
        times = pd.DatetimeIndex(np.round(column.values).astype("datetime64[us]"))
        return (times.tz_localize("UTC") if column.zoned else times).array
    return column.values.copy()
