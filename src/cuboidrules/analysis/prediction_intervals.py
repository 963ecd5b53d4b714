"""Intervals for a row's own value, from how a regression's errors were spread in each segment."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import ndtr, ndtri

from cuboidrules.analysis.cases import Weighing, weigh_rows
from cuboidrules.analysis.counting import by_parts, columns_to_count
from cuboidrules.analysis.segments import Segments, segments_of
from cuboidrules.constants import FEWEST_CASES, FEWEST_PRIVATE
from cuboidrules.models.cuts import Cuts
from cuboidrules.models.printed import PrintedModel, with_provenance
from cuboidrules.models.sums import Moment, ratio
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.targets import read_values

_NORMAL_SCORES = np.linspace(-3, 3, 13)  # A model keeps the errors' quantiles at these levels.
# Errors are counted in bins, so that the parts of a table add up. In units of a segment's usual
# error, the bins are about 1% wide.
_EDGES = np.sinh(np.linspace(-12, 12, 2049)) / 100
_BORROWED_CASES = 100  # Each segment gets so many more, spread as those of the whole table are.
# A condition that was searched for fits about as much noise as three coefficients do.
_FREEDOM = 3


def with_error_quantiles[Printed: PrintedModel](
    model: Printed, X: Any, y: Any, weights: Any, is_unseen: bool, weighing: Weighing | None
) -> Printed:
    """The regression has been counted on this table. The arguments are those of `profiled`."""
    segments = segments_of(model)
    sizes = _usual_errors(segments)
    X, needs_evidence = columns_to_count(model, X, y, weights)
    weighing = weighing if needs_evidence else Weighing()
    parts, _ = by_parts(partial(_count_errors, segments, sizes, weighing), X, y, weights)
    counts, has_negatives = zip(*parts, strict=True)
    cases = np.sum(counts, axis=0)
    n_cases = round(cases.sum(), 3)
    if n_cases < FEWEST_PRIVATE:
        return with_provenance(model, error_quantiles=())
    lent = min(_BORROWED_CASES / n_cases, 1)
    cases = (cases + lent * cases.sum(axis=0)) / (1 + lent)  # No case counts more than once.
    if not is_unseen:  # Akaike's final prediction error.
        spent = min((1 + _FREEDOM * model.n_conditions) / n_cases, 0.8)
        sizes = sizes * ((1 + spent) / (1 - spent)) ** 0.5
    quantiles = (size * _quantiles(own) for size, own in zip(sizes, cases, strict=True))
    rounded = tuple(tuple(float(f"{error:.4g}") for error in own) for own in quantiles)
    return with_provenance(model, error_quantiles=rounded, has_negatives=any(has_negatives))


def interval_frame(model: PrintedModel, X: Any, coverage: Any) -> pd.DataFrame:
    if model.classes is not None:
        raise ValueError("predict_interval is for regression, but these rules predict a class.")
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")
    quantiles = model.provenance.error_quantiles
    if not quantiles or len((segments := segments_of(model)).texts) != len(quantiles):
        raise ValueError(
            f"Intervals need the errors of {FEWEST_PRIVATE} cases or more, which these rules lack. "
            "Count them first: rules = rules.recount(X, y)."
        )
    reaches = np.array([_reach(own, float(coverage)) for own in quantiles])
    ends = model._by_row(X, partial(_ends, segments, reaches), ("low", "high"))
    index = X.index if isinstance(X, pd.DataFrame) else None
    return ends if is_dask(X) else pd.DataFrame(ends, index, ["low", "high"])


def _usual_errors(segments: Segments) -> np.ndarray:
    """Each segment's root mean squared error, drawn towards that of all rows."""
    squares, rows = segments.sums.average(Moment.SQUARED_ERROR), segments.sums.n_rows
    rows = np.where(np.isnan(squares), 0, rows)  # A model keeps no figure of a few cases.
    totals = np.nan_to_num(squares) * rows
    overall = np.nan_to_num(ratio(totals.sum(), rows.sum()))
    return np.sqrt((totals + FEWEST_CASES * overall) / (rows + FEWEST_CASES))


def _count_errors(
    segments: Segments, sizes: np.ndarray, weighing: Weighing | None, X: Any, y: Any, weights: Any
) -> tuple[np.ndarray, bool]:
    """Cases by segment and bin, and whether any target is below 0."""
    model, n_bins = segments.model, len(_EDGES) - 1
    table = model._read(X)
    values, own = read_values(y, table.n_rows), segments.of_rows(table)
    errors = (values - model.predict(table)) / np.where(sizes > 0, sizes, 1)[own]
    cells = own * n_bins + Cuts(_EDGES[1:-1].tolist()).spans_of(errors)
    cases = (weighing or weigh_rows(model, X, values, weights)).cases
    counts = np.bincount(cells, cases, len(sizes) * n_bins)
    is_negative = values < 0 if weights is None else (values < 0) & (weights > 0)
    return counts.reshape(-1, n_bins).astype(np.float64), bool(is_negative.any())


def _quantiles(cases: np.ndarray) -> np.ndarray:
    """Where too few cases would lie beyond one, it is extended as in a normal distribution."""
    furthest = -ndtri(min(FEWEST_CASES / cases.sum(), 0.3))
    levels = ndtr(_NORMAL_SCORES.clip(-furthest, furthest))
    bins = np.searchsorted((cases.cumsum() / cases.sum()).round(9), levels)
    # A bin's outer edge takes in a value that many rows share, such as no claim.
    quantiles = _EDGES[bins + (_EDGES[bins] >= 0)]
    median = quantiles[len(quantiles) // 2]
    return _extended(quantiles, median, _NORMAL_SCORES, furthest)


def _extended(
    quantiles: np.ndarray, median: float, scores: np.ndarray, furthest: float
) -> np.ndarray:
    """Beyond the furthest normal score, the distance from the median grows with the score."""
    return median + (quantiles - median) * np.maximum(abs(scores) / furthest, 1)


def _reach(quantiles: Any, coverage: float) -> tuple[float, float]:
    """How far an interval reaches below and above the prediction, which it always holds.

    The misses are shared between its sides as in the shortest interval of 90%. The same shares
    serve every coverage, so that a surer interval holds a less sure one.
    """
    median = quantiles[len(quantiles) // 2]

    def at(levels: np.ndarray) -> np.ndarray:
        scores = ndtri(levels)
        inside = np.interp(scores, _NORMAL_SCORES, quantiles)
        return _extended(inside, median, scores, _NORMAL_SCORES[-1])

    def ends(misses: float, below: Any) -> tuple[Any, Any]:
        return np.minimum(at(misses * below), 0), np.maximum(at(1 - misses * (1 - below)), 0)

    shares = np.linspace(0.02, 0.98, 17)
    lows, highs = ends(0.1, shares)
    return ends(1 - coverage, shares[(highs - lows).argmin()])


def _ends(segments: Segments, reaches: np.ndarray, X: Any) -> np.ndarray:
    model = segments.model
    table = model._read(X)
    predicted = model.predict(table)[:, np.newaxis]
    ends = predicted + reaches.take(segments.of_rows(table), axis=0)
    return ends if model.provenance.has_negatives else np.maximum(ends, np.minimum(predicted, 0))
