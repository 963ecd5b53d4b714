"""What `evaluate` needs beyond plain counts: the evidence, and each rule's rows by itself."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.models.cases import weigh_rows
from cuboidrules.tables.frames import is_dask, open_frame
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import (
    WeightTotals,
    label_tuple,
    read_labels,
    read_raw_weights,
    read_values,
)
lazy from cuboidrules.distributed.partitions import summarize
lazy from cuboidrules.models.printed import PrintedModel

_FETCHED_ROWS = 100_000  # At most so many rows of a Dask DataFrame are brought together.


@dataclass(frozen=True)
class Measures:
    """Sums for each line, with ELSE or START last, and for each class or else all rows."""

    squares: np.ndarray  # Of the rows that a list's rule decides, or a scorecard's covers.
    alone: np.ndarray  # The weight that it covers. A regression has its target's sum beside it.
    rows_alone: np.ndarray  # The rows that it covers.
    skew: float  # See `mean_interval`.


def measure(
    model: PrintedModel, classes: Any, is_ordered: bool, X: Any, y: Any, sample_weight: Any
) -> Measures:
    """`classes` are all that y has. In an ordered model a row belongs to its first rule."""
    count = partial(_measure_part, model, classes, is_ordered)
    parts, factor = by_parts(count, X, y, sample_weight)
    *sums, are_amounts = zip(*parts, strict=True)
    squares, alone, rows, powers = (np.sum(each, axis=0) for each in sums)
    rows = rows if any(are_amounts) else rows * factor
    return Measures(squares * factor * factor, alone * factor, rows, _skew(powers))


def add_up(
    model: PrintedModel, count: Callable[..., Any], X: Any, y: Any, sample_weight: Any
) -> Any:
    """`count(X, y, weights)` over all rows. Its results must add, and have `scaled`."""
    if is_dask(X):
        tested = model.read(X)  # Also for its error, if a column is absent.
        X = tested if sample_weight is None and model.classes is not None else X
    parts, factor = by_parts(count, X, y, sample_weight)
    return reduce(operator.add, parts).scaled(factor)


def cases_in(model: PrintedModel, classes: Any, X: Any, y: Any, sample_weight: Any) -> Any:
    """How much evidence a table holds, as `Provenance.cases`."""
    measures = measure(model, classes, False, X, y, sample_weight)
    squares = measures.squares[-1]
    return effective_sizes(measures.alone[-1, : len(squares)], squares)


def with_provenance[Printed: PrintedModel](model: Printed, **facts: Any) -> Printed:
    fields: Any = model  # Every model is a dataclass, though its base is not.
    return replace(fields, provenance=replace(model.provenance, **facts))


def effective_sizes(weights: np.ndarray, squares: np.ndarray) -> tuple[float, ...]:
    """The cases that each sum is worth, without the last digits, in which row order shows."""
    sizes = weights * (weights / np.where(squares > 0, squares, np.inf))
    return tuple(float(f"{size:.7g}") for size in sizes)


def by_parts(
    count: Callable[..., Any], X: Any, y: Any, sample_weight: Any
) -> tuple[list[Any], float]:
    """`count(X, y, weights)` of a table or of each Dask partition, and what rescales weights.

    It hands over every column and the weights as given, as evidence needs.
    """
    count = partial(_count_part, count)
    if not is_dask(X):
        parts = [count(X, y, sample_weight, is_all=True)]
    else:
        beside = {"y": y, "sample_weight": sample_weight}
        given = {name: series for name, series in beside.items() if series is not None}
        visit = partial(_count_or_fetch, count, list(given), _FETCHED_ROWS // X.npartitions)
        found = summarize(visit, X, *given.values())
        parts = [part for part in found if not isinstance(part, dict)]
        if small := [part for part in found if isinstance(part, dict)]:
            parts.append(count(**{name: pd.concat([p[name] for p in small]) for name in small[0]}))
    results, totals = zip(*parts, strict=True)
    return list(results), reduce(operator.add, totals).rescaling


def _count_or_fetch(count: Any, names: list[str], most_rows: int, number: int, *data: Any) -> Any:
    """Copies can be told only within a part, so small partitions are counted together."""
    named = dict(zip(["X", *names], data, strict=True))
    return named if len(named["X"]) <= most_rows else count(**named)


def _count_part(
    count: Any, X: Any, y: Any = None, sample_weight: Any = None, is_all: bool = False
) -> tuple[Any, WeightTotals]:
    n_rows = X.n_rows if isinstance(X, Table) else open_frame(X).n_rows
    if not n_rows:
        raise ValueError("X has no rows, but a minimum of 1 is required.")
    if sample_weight is None:
        return count(X, y, None), WeightTotals(n_rows, n_rows, True)
    weights = read_raw_weights(sample_weight, n_rows)
    if is_all and 0 < weights.max() < 1e-100:
        weights = weights / weights.max() / 2  # Their squares would vanish.
    return count(X, y, weights), WeightTotals.of(weights)


def _measure_part(
    model: PrintedModel, classes: Any, is_ordered: bool, X: Any, y: Any, weights: Any
) -> tuple[Any, ...]:
    table, n_lines = model.read(X), len(model.antecedents) + 1
    if classes is None:
        target, codes = read_values(y, table.n_rows), np.zeros(table.n_rows, dtype=np.intp)
    else:
        labels, found = read_labels(y, table.n_rows)
        code_of = {label: code for code, label in enumerate(classes)}
        # Any other label has no weight, or counting would have refused it.
        target = codes = np.array([code_of.get(each, 0) for each in label_tuple(labels)])[found]
    each = np.arange(len(classes or [0]))[:, np.newaxis]
    weighing, ones = weigh_rows(model, X, target, weights), np.ones(table.n_rows)
    weights, row_squares, counted = (
        ones if each is None else each for each in (weights, weighing.squares, weighing.rows)
    )
    counted = counted if weighing.are_amounts else weights

    squares, rows_alone = np.zeros((n_lines, len(each))), np.zeros(n_lines)
    alone = np.zeros((n_lines, len(classes) if classes else 2))
    for rows, _, holds in model._matcher.match_all(table):
        is_in = codes[rows] == each
        sums = is_in if classes else np.vstack([is_in, target[rows]])
        alone += holds @ (sums * weights[rows]).T
        rows_alone += holds @ counted[rows]
        if not is_ordered:
            squares += holds @ (is_in * row_squares[rows]).T
    if is_ordered:
        cells = model._matcher.match(table) * len(each) + codes
        squares += np.bincount(cells, row_squares, squares.size).reshape(squares.shape)

    powers = np.zeros(4)
    if classes is None:
        with np.errstate(over="ignore", invalid="ignore"):
            powers = weights @ np.vander(target - model.predict(table), 4, increasing=True)
    return squares, alone, rows_alone, powers, weighing.are_amounts


def _skew(powers: np.ndarray) -> float:
    """The third central moment over the second, from the sums of the powers 0 to 3, if large."""
    with np.errstate(all="ignore"):
        _, mean, square, cube = powers / powers[0]
        variance = square - mean**2
        skew = (cube - 3 * mean * variance - mean**3) / variance
        is_long = variance > 1e-6 * square and skew**2 > variance  # A skewness beyond 1.
    return float(skew) if is_long and np.isfinite(skew) else 0.0
