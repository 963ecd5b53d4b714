"""How far new figures lie from the carried ones, and whether chance could explain it.

`lines` gives, for each line of the new sums, the carried one that it is compared with.
"""

from typing import Any

import numpy as np
lazy from scipy.special import betaincinv, chdtrc, xlogy

from cuboidrules.analysis.intervals import effective_rows, mean_reach, rate_cases
from cuboidrules.models.sums import Sums, ratio
from cuboidrules.tables.targets import label_array

FALSE_ALARMS = 0.05  # The chance that any line of a frame is flagged, if nothing has changed.


def log_ratios(before: np.ndarray, after: np.ndarray, n_before: Any, n_after: Any) -> np.ndarray:
    """Of two shares by line. An empty line counts as half a row, to keep the logarithm finite."""
    larger = np.maximum(before, after)
    top = np.where(after > 0, after, np.minimum(ratio(0.5, n_after), larger))
    bottom = np.where(before > 0, before, np.minimum(ratio(0.5, n_before), larger))
    return np.where(larger == 0, 0.0, np.log(ratio(top, bottom)))


def chance_of_shift(before: np.ndarray, after: np.ndarray) -> float:
    """The p-value for two samples, counted by band, if they come from one population.

    The G-test is too eager where a band expects a few cases, and Pearson's where it expects almost
    none. So the smaller of their statistics counts.
    """
    cases = np.array([before, after])[:, before + after > 0]
    expected = np.outer(cases.sum(axis=1), cases.sum(axis=0)) / (cases.sum() or 1)
    if cases.shape[1] < 2 or not expected.all():
        return 1.0
    g_statistic = 2 * xlogy(cases, cases / expected).sum()
    pearson = ((cases - expected) ** 2 / expected).sum()
    return float(chdtrc(cases.shape[1] - 1, abs(min(g_statistic, pearson))))


def compare_rates(shown: np.ndarray, own: Sums, new: Sums, lines: np.ndarray) -> dict[str, Any]:
    before, lowest, highest = (each[lines] for each in _exact_interval(own, shown, _tail(new)))
    after, low, high = _exact_interval(new, shown[lines], _tail(new))
    return {
        "rate_of": label_array(own.classes or ()).take(shown[lines]),
        "training_rate": before,
        "rate": after,
        # The intervals must part. A closer test would flag rules for having been chosen as extreme.
        "drifted": (low > highest) | (high < lowest),
    }


def compare_means(own: Sums, new: Sums, lines: np.ndarray) -> dict[str, Any]:
    # A sample of a skewed target that lacks its large values has too small a deviation as well.
    before, stds = own.means[lines], np.maximum(new.stds, own.stds[lines])
    old_cases, new_cases = (effective_rows(each.weights, each.squares) for each in (own, new))
    reach = sum(mean_reach(stds, each, _tail(new)) for each in (old_cases[lines], new_cases))
    return {
        "training_mean": before,
        "mean": new.means,
        "drifted": abs(new.means - before) > reach + 1e-9 * np.abs(before),
    }


def _exact_interval(sums: Sums, shown: np.ndarray, tail: float) -> list[np.ndarray]:
    """The rate, and Clopper and Pearson's limits, which hold far in the tail for a few events."""
    rate, cases = sums.rates(shown), rate_cases(sums, shown)
    hits, misses = rate * cases, (1 - rate) * cases
    low = np.where(hits == 0, 0, betaincinv(hits, misses + 1, tail))
    return [rate, low, np.where(misses == 0, 1, betaincinv(hits + 1, misses, 1 - tail))]


def _tail(sums: Sums) -> float:
    """Bonferroni's share of the false alarms, for one side of one line."""
    return FALSE_ALARMS / 2 / max(int(np.count_nonzero(sums.line_weights)), 1)
