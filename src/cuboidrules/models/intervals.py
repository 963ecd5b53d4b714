"""Intervals by the evidence that rows hold, which under amounts or copies is less than it looks.

A set of rows is known by its weights, and by its squares: the sums of w² / observations. It is
worth weight² / squares independent cases.
"""

from typing import Any

import numpy as np
lazy from scipy.special import stdtrit

lazy from cuboidrules.models.printed import PrintedModel

_Z = 1.959963984540054  # For a 95% interval.


def carried_squares(model: PrintedModel, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The squares of a model's own counts. `totals` are those of all rows, for each class."""
    cases = np.array(model.provenance.cases)
    if len(cases) != weights.shape[1]:
        return weights
    return weights * (totals / np.where(cases > 0, cases, np.inf))


def one_against_rest(sums: np.ndarray, shown: Any) -> np.ndarray:
    """From sums by line and class to two columns: the other classes, and each line's shown one."""
    own = sums[np.arange(len(sums)), shown]
    return np.column_stack([sums.sum(axis=1) - own, own])


def effective_rows(weights: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The cases behind each line's mean (one column), or behind its rate (two columns)."""
    totals, all_squares = np.nansum(weights, axis=0), np.nansum(squares, axis=0)
    usual = np.where(totals > 0, ratio(all_squares, totals), ratio(all_squares.sum(), totals.sum()))
    # One usual case is added, as a line's few events may be light by chance.
    units = (squares + usual**2) / (weights + usual)
    rows = weights.sum(axis=1)
    # A rate varies mostly with the weights of its rarer side.
    return ratio(rows, (units * ratio(weights[:, ::-1], rows[:, np.newaxis])).sum(axis=1))


def rate_interval(weights: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for the share of the second of two columns."""
    rate, cases = ratio(weights[:, 1], weights.sum(axis=1)), effective_rows(weights, squares)
    centre = (rate * cases + _Z**2 / 2) / (cases + _Z**2)
    reach = _Z * np.sqrt(cases * rate * (1 - rate) + _Z**2 / 4) / (cases + _Z**2)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def mean_reach(std: np.ndarray, cases: np.ndarray, tail: float = 0.025) -> np.ndarray:
    """Half of Student's interval for a mean. Fewer than two cases have none."""
    freedom = np.where(cases > 1.999, cases - 1, np.nan)
    return -stdtrit(freedom, tail) * std / np.sqrt(freedom)


def mean_interval(
    means: np.ndarray, stds: np.ndarray, cases: np.ndarray, skew: float
) -> tuple[np.ndarray, np.ndarray]:
    """Student's 95% interval, widened on the side of a long tail.

    Rows that lack their large claims have too low a mean, and too low a deviation as well. So as in
    Wilson's interval, the variance is taken at the limit: it grows by `skew` for each unit of the
    mean. That is the third central moment over the second, of the whole table's errors.
    """
    reach, shift = mean_reach(stds, cases), ratio(_Z**2 * skew / 2, cases)
    far = np.abs(shift) + np.hypot(reach, shift)
    return means - (far if skew < 0 else reach), means + (far if skew > 0 else reach)


def ratio(top: Any, bottom: Any) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)
