"""Intervals by the evidence that rows hold, which under amounts or copies is less than it looks.

A set of rows is known by its weights, and by its squares: the sums of w² / observations. It is
worth weight² / squares independent cases.
"""

from dataclasses import replace
from typing import Any

import numpy as np
lazy from scipy.special import stdtrit

from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.sums import Counts, Moment, Sums, ratio

_Z = 1.959963984540054  # For a 95% interval.


def with_carried_evidence(model: PrintedModel, counts: Counts) -> Counts:
    """Give counts the squares that follow from the cases which the model has noted."""
    cases, totals = np.array(model.provenance.cases), counts.whole.weights[0]
    units = totals / np.where(cases > 0, cases, np.inf) if len(cases) == len(totals) else 1.0
    return counts.each(lambda sums: replace(sums, squares=sums.weights * units))


def effective_sizes(weights: np.ndarray, squares: np.ndarray) -> tuple[float, ...]:
    """The cases that each sum is worth, without the last digits, in which row order shows."""
    sizes = weights * (weights / np.where(squares > 0, squares, np.inf))
    return tuple(float(f"{size:.7g}") for size in sizes)


def effective_rows(weights: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The cases behind each line's mean (one column), or behind its rate (two columns)."""
    totals, all_squares = np.nansum(weights, axis=0), np.nansum(squares, axis=0)
    usual = np.where(totals > 0, ratio(all_squares, totals), ratio(all_squares.sum(), totals.sum()))
    # One usual case is added, as a line's few events may be light by chance.
    units = (squares + usual**2) / (weights + usual)
    rows = weights.sum(axis=1)
    # A rate varies mostly with the weights of its rarer side.
    return ratio(rows, (units * ratio(weights[:, ::-1], rows[:, np.newaxis])).sum(axis=1))


def rate_cases(sums: Sums, shown: Any) -> np.ndarray:
    """The cases behind each line's rate of its shown class."""
    both = np.array([sums.weights, sums.squares])
    own = both[:, np.arange(len(sums)), shown]
    return effective_rows(*np.stack([both.sum(axis=2) - own, own], axis=2))


def rate_interval(sums: Sums, shown: Any) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for each line's share of its shown class."""
    rate, cases = sums.rates(shown), rate_cases(sums, shown)
    centre = (rate * cases + _Z**2 / 2) / (cases + _Z**2)
    reach = _Z * np.sqrt(cases * rate * (1 - rate) + _Z**2 / 4) / (cases + _Z**2)
    return (centre - reach).clip(0, rate), (centre + reach).clip(rate, 1)


def mean_reach(std: np.ndarray, cases: np.ndarray, tail: float = 0.025) -> np.ndarray:
    """Half of Student's interval for a mean. Fewer than two cases have none."""
    freedom = np.where(cases > 1.999, cases - 1, np.nan)
    return -stdtrit(freedom, tail) * std / np.sqrt(freedom)


def mean_interval(sums: Sums, whole: Sums) -> tuple[np.ndarray, np.ndarray]:
    """Student's 95% interval, widened on the side of a long tail.

    Rows that lack their large claims have too low a mean, and too low a deviation as well. So as in
    Wilson's interval, the variance is taken at the limit: it grows by `skew` for each unit of the
    mean. That is the third central moment over the second, of the whole table's errors.
    """
    means, cases, skew = sums.means, effective_rows(sums.weights, sums.squares), _skew(whole)
    reach, shift = mean_reach(sums.stds, cases), ratio(_Z**2 * skew / 2, cases)
    far = np.abs(shift) + np.hypot(reach, shift)
    return means - (far if skew < 0 else reach), means + (far if skew > 0 else reach)


def _skew(whole: Sums) -> float:
    """The third central moment over the second, of the target less its prediction, if large."""
    powers = Moment.ERROR, Moment.SQUARED_ERROR, Moment.CUBED_ERROR
    mean, square, cube = (whole.average(power)[0] for power in powers)
    with np.errstate(all="ignore"):
        variance = square - mean**2
        skew = (mean**3 + 3 * mean * variance - cube) / variance
        is_long = variance > 1e-6 * square and skew**2 > variance  # A skewness beyond 1.
    return float(skew) if is_long and np.isfinite(skew) else 0.0
