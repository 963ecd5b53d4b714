"""Adds up rows in memory: by the group that each is in, or by the lines that cover it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.analysis.cases import Weighing
from cuboidrules.jit.summing import group_sums
from cuboidrules.jit.threads import one_blas_thread
from cuboidrules.models.sums import Moment, Sums, ratio


class Observed(NamedTuple):
    """What is known of each row."""

    classes: tuple[Any, ...] | None
    target: np.ndarray  # Positions in the classes, or values.
    weighing: Weighing = Weighing()
    predicted: np.ndarray | None = None  # A regression's, if errors are wanted.


def sums_by_group(
    groups: np.ndarray, n_groups: int, observed: Observed, origin: float | None = None
) -> Sums:
    """Weights and means come out the same in any row order. The default origin is the mean."""
    classes, target, weighing, _ = observed
    width, row_weights = len(classes or [0]), weighing.weights
    cells = groups if classes is None else groups * width + target

    def by_cell(amounts: np.ndarray | None, is_exact: bool = True) -> np.ndarray:
        if is_exact and amounts is not None:
            return group_sums(cells, amounts, n_groups * width).reshape(-1, width)
        return np.bincount(cells, amounts, n_groups * width).reshape(-1, width).astype(float)

    def weighted(values: np.ndarray) -> np.ndarray:
        return values if row_weights is None else values * row_weights

    weights = by_cell(row_weights)
    squares, rows, cases = (
        weights if amounts is None else by_cell(amounts, is_exact=False)
        for amounts in (weighing.squares, weighing.rows, weighing.cases)
    )
    origins, moments = np.full(n_groups, origin or 0.0), np.empty((n_groups, 0))
    if classes is None:
        if origin is None:
            origins = np.nan_to_num(ratio(by_cell(weighted(target)), weights)[:, 0])
        moments = np.full((n_groups, len(Moment)), np.nan)
        for moment, values in enumerate(_moments(observed, origins.take(groups))):
            moments[:, [moment]] = by_cell(weighted(values), is_exact=moment < Moment.ERROR)
    sizes = rows.sum(axis=1), cases.sum(axis=1)
    return Sums(classes, weights, squares, *sizes, moments, origins, weighing.are_amounts)


def sums_by_cover(
    blocks: Iterable[tuple[slice, np.ndarray]], observed: Observed, origin: float
) -> Sums:
    """Each block has some rows, and how many times each line covers each of them."""
    classes, target, weighing, _ = observed
    ones, width = np.ones(len(target)), len(classes or [0])
    weights = ones if weighing.weights is None else weighing.weights
    others = weighing.squares, weighing.rows, weighing.cases
    squares, *sizes = (weights if amounts is None else amounts for amounts in others)
    moments = [] if classes else _moments(observed, origin)
    totals: Any = 0.0
    with one_blas_thread(), np.errstate(invalid="ignore", over="ignore"):
        for rows, multiples in blocks:
            is_in = target[rows] == np.arange(width)[:, np.newaxis] if classes else ones[rows]
            amounts = [is_in * weights[rows], is_in * squares[rows], *(own[rows] for own in sizes)]
            totals += multiples @ np.vstack(amounts + [m[rows] * weights[rows] for m in moments]).T
    by_class, by_square, by_size, by_moment = np.hsplit(totals, np.cumsum([width, width, 2]))
    origins = np.full(len(totals), origin, np.float64)
    (n_rows, cases), has_amounts = by_size.T, weighing.are_amounts
    return Sums(classes, by_class, by_square, n_rows, cases, by_moment, origins, has_amounts)


def _moments(observed: Observed, origins: Any) -> list[np.ndarray]:
    """In the order of `Moment`. Without predictions there are no errors."""
    offsets = observed.target - origins
    if observed.predicted is None:
        return [offsets, offsets**2]
    errors = observed.predicted - observed.target
    with np.errstate(over="ignore"):
        return [offsets, offsets**2, errors, np.abs(errors), errors**2, errors**2 * errors]
