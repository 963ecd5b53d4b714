"""What a condition must earn. docs/method.md gives the reasons for each part."""

import math

import numpy as np

from cuboidrules.kernels.index import Bins
from cuboidrules.kernels.revising import Price
from cuboidrules.search.draft import DraftList

K = dict(floor=.65, width=1., classes=.25, rel=.035, gained=.3, least=6, ceil=2., cuts=.25, prior=.25, steady=1., rfloor=4., rbase=.05, rrel=.02, rceil=4., rsteady=2.)
_NOISY = 0.3  # The error rate at which a table counts as fully noisy.


class Pricing:
    """Prices for one list on one sample. They follow the list's error as it grows."""

    def __init__(self, draft: DraftList, column_weights: np.ndarray, penalty: float) -> None:
        self.draft, self.penalty = draft, max(penalty, 1e-3)
        bins, weights = draft.sample.bins, draft.targets.weights
        self.n_rows = float(weights.sum())
        self.loss_of_else = draft.loss
        # Chance gains grow with the weight of one row, and with the number of cuts to try.
        self.row_weight = float(weights @ weights) / self.n_rows
        n_cuts = len(bins.edges) - 2 * len(bins.nominal)
        self.breadth = (math.log(max(n_cuts, 8)) / 5) ** K["width"]
        self.column_costs = _column_costs(bins, column_weights)

    def now(self, markup: float) -> Price:
        draft, n_rows = self.draft, self.n_rows
        loss = draft.loss
        gained = max(self.loss_of_else - loss, 0.0)
        ceiling = (n_rows / 1000) ** 0.1
        if draft.regression:
            error = max(1 - gained / n_rows, 0.0)
            floor = K["rfloor"] * (K["rbase"] + error)
            relative = K["rrel"] * min(n_rows, 4 * gained, 20 * error * n_rows)
            ceiling *= K["rceil"]
            sharpening = K["rsteady"] * error
        else:
            error = draft.n_errors / n_rows
            floor = K["floor"] * (1 + min(error, _NOISY) / _NOISY) * (2 / draft.sample.n_outputs) ** K["classes"]
            relative = min(max(min(K["rel"] * n_rows, K["gained"] * gained), K["least"]), 0.56 * loss)
            ceiling *= K["ceil"]
            sharpening = K["steady"] * min(20 * error, 1.0)
        factor = self.penalty * markup
        return Price(
            factor * floor * self.breadth * self.row_weight,
            factor * relative,
            factor * ceiling,
            0.01 + sharpening * self.row_weight,
            self.column_costs,
            draft.max_conditions,
        )


def _column_costs(bins: Bins, weights: np.ndarray) -> np.ndarray:
    """Around 1. A column costs more if it offers many cuts, or has a low weight in the metric."""
    n_cuts = np.maximum(bins.start[1:] - bins.start[:-1] - 2.0 - bins.nominal, 1)
    surprise = K["cuts"] * np.log(n_cuts) - K["prior"] * np.log(0.3 + 0.7 * len(weights) * weights)
    return np.maximum(1 + surprise - surprise @ weights, 0.5)
