"""How far new figures lie from the carried ones, and whether chance could explain it."""

from typing import Any

import numpy as np
lazy from scipy.special import betaincinv

from cuboidrules.models.intervals import (
    carried_squares,
    effective_rows,
    mean_reach,
    one_against_rest,
    ratio,
)
from cuboidrules.models.monitoring.baseline import Baseline
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.models.printed import PrintedModel

FALSE_ALARMS = 0.05  # The chance that any line of a frame is flagged, if nothing has changed.


def psi_parts(
    before: np.ndarray, after: np.ndarray, n_before: float, n_after: np.ndarray
) -> np.ndarray:
    """An empty line counts as half a row, so that its logarithm is finite."""
    larger = np.maximum(before, after)
    top = np.where(after > 0, after, np.minimum(ratio(0.5, n_after), larger))
    bottom = np.where(before > 0, before, np.minimum(0.5 / n_before, larger))
    return np.where(larger == 0, 0.0, (after - before) * np.log(ratio(top, bottom)))


def compare_rates(
    model: PrintedModel, baseline: Baseline, sums: np.ndarray, squares: np.ndarray
) -> dict[str, Any]:
    counts, tail = baseline.counts, _tail(sums.sum(axis=2))
    carried = carried_squares(model, counts, counts.sum(axis=0))
    counts, carried = (one_against_rest(each, baseline.shown) for each in (counts, carried))
    before, *trained = _exact_interval(counts, carried, tail)
    new = _exact_interval(sums.reshape(-1, 2), squares.reshape(-1, 2), tail)
    after, low, high = (figure.reshape(sums.shape[:2]) for figure in new)
    return {
        "rate_of": label_array(model.classes or ()).take(baseline.shown),
        "training_rate": before,
        "rate": after,
        # The intervals must part. A closer test would flag rules for having been chosen as extreme.
        "drifted": (low > trained[1]) | (high < trained[0]),
    }


def _exact_interval(weights: np.ndarray, squares: np.ndarray, tail: float) -> list[np.ndarray]:
    """The rate, and Clopper and Pearson's limits, which hold far in the tail for a few events."""
    rate, cases = ratio(weights[:, 1], weights.sum(axis=1)), effective_rows(weights, squares)
    hits, misses = rate * cases, (1 - rate) * cases
    low = np.where(hits == 0, 0, betaincinv(hits, misses + 1, tail))
    return [rate, low, np.where(misses == 0, 1, betaincinv(hits + 1, misses, 1 - tail))]


def compare_means(
    model: PrintedModel, baseline: Baseline, sums: np.ndarray, squares: np.ndarray
) -> dict[str, Any]:
    counts, rows = baseline.counts, sums[..., 0]
    shifts, tail = ratio(sums[..., 1], rows), _tail(rows)
    stds = np.sqrt(np.maximum(ratio(sums[..., 2], rows) - shifts**2, 0))
    # A sample of a skewed target that lacks its large values has too small a deviation as well.
    stds = np.maximum(stds, baseline.stds)
    trained = effective_rows(counts, carried_squares(model, counts, counts.sum(axis=0)))
    cases = effective_rows(rows.reshape(-1, 1), squares.reshape(-1, 1)).reshape(rows.shape)
    reach = mean_reach(stds, trained, tail) + mean_reach(stds, cases, tail)
    return {
        "training_mean": np.where(counts[:, 0] > 0, baseline.means, np.nan),
        "mean": np.nan_to_num(baseline.means) + shifts,
        "drifted": abs(shifts) > reach + 1e-9 * np.abs(baseline.means),
    }


def _tail(rows: np.ndarray) -> float:
    """Bonferroni's share of the false alarms, for one side of one line."""
    return FALSE_ALARMS / 2 / max(int(np.count_nonzero(rows)), 1)
