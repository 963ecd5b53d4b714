"""Runs a function on each partition of a Dask DataFrame."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
lazy import dask
lazy import dask.dataframe as dd

from cuboidrules.tables.frames import is_dask, open_frame
from cuboidrules.tables.naming import find_columns
from cuboidrules.tables.schema import Schema


def narrowed(X: Any, schema: Schema, names: Sequence[str], by_position: bool = True) -> Any:
    """Only the named columns, under the schema's names, so that Dask reads no others."""
    check_frame(X)
    positions = find_columns(open_frame(X._meta), schema, names, by_position)
    labels = [X.columns[position] for position in positions]
    renamed = {label: name for label, name in zip(labels, names, strict=True) if label != name}
    return X[labels].rename(columns=renamed) if renamed else X[labels]


def check_frame(X: Any) -> None:
    if not isinstance(getattr(X, "_meta", None), pd.DataFrame):
        raise TypeError(
            f"X must be a Dask DataFrame, not a Dask {type(X).__name__}. "
            "Convert it with .to_frame() or dask.dataframe.from_dask_array."
        )


def map_rows(X: Any, function: Callable[[Any], np.ndarray], labels: Any) -> Any:
    """A lazy Series named `labels` or, if the function gives rows, a frame with those columns."""

    def labelled(part: pd.DataFrame) -> Any:
        result = function(part)
        if result.ndim == 2:
            return pd.DataFrame(result, part.index, None if isinstance(labels, str) else [*labels])
        return pd.Series(result, part.index, result.dtype, labels)

    return X.map_partitions(labelled, meta=labelled(X._meta.iloc[:0]))


def summarize(function: Callable[..., Any], X: Any, *beside: Any, most: int = 0) -> list[Any]:
    """Compute `function(number, partition, *same partition of each series)` for every partition.

    A series that is None is passed on as None. Empty partitions are skipped. With `most`, only so
    many are read, evenly from the first to the last.
    """
    for series in beside:
        if series is not None and not (is_dask(series) and isinstance(series._meta, pd.Series)):
            raise TypeError(
                "With a Dask DataFrame, y, sample_weight and groups must be Dask Series from the "
                f'same table, such as frame["target"], not {type(series).__name__}.'
            )
    # Tuning joins the partitions of a narrow Parquet read, but not those of a persisted partner.
    with dask.config.set({"optimization.tune.active": False}):
        beside = tuple(series if series is None else _cut_like(X, series) for series in beside)
        lazy = X.map_partitions(_summary, function, *beside, meta=(None, object))
        # Fetched one by one: `lazy.compute()` would first pile them all up on a single worker.
        parts = lazy.to_delayed()
        if most:
            parts = [parts[at] for at in np.linspace(0, len(parts) - 1, most, dtype=int)]
        summaries = [summary for part in dask.compute(*parts) for summary in part]
    if not (summaries or most):
        raise ValueError("The Dask DataFrame has no rows, but a minimum of 1 is required.")
    return summaries


def _cut_like(X: Any, series: Any) -> Any:
    """The series with X's partitions. Persisted apart, the two may have been joined differently."""
    if series.npartitions == X.npartitions:
        return series
    wanted, given = (np.cumsum([0, *each.map_partitions(len).compute()]) for each in (X, series))
    parts, cut = series.to_delayed(), []
    for start, stop in pairwise(wanted):
        first = min(np.searchsorted(given, start, "right"), len(parts)) - 1
        joined = dask.delayed(pd.concat)(
            parts[first : max(np.searchsorted(given, stop), first + 1)]
        )
        cut.append(joined.iloc[start - given[first] : stop - given[first]])
    if wanted[-1] != given[-1]:
        raise ValueError(
            f"X has {wanted[-1]:,} rows, but {series.name!r} has {given[-1]:,}. "
            "Take both from the same Dask DataFrame."
        )
    return dd.from_delayed(cut, series._meta, X.divisions, verify_meta=False)


def _summary(
    part: Any, function: Callable[..., Any], *beside: Any, partition_info: Any = None
) -> pd.Series:
    for series in beside:
        if series is not None and not series.index.equals(part.index):
            raise ValueError(
                f"The rows of {series.name!r} do not line up with those of X. "
                "Take both from the same Dask DataFrame."
            )
    summaries = [function(partition_info["number"], part, *beside)] if len(part) else []
    return pd.Series(np.fromiter(summaries, dtype=object), dtype=object)
