"""What a search is given: rows, their weights, the metric, and the user's wishes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cuboidrules import constants
from cuboidrules.cuboids.geometry import Space
from cuboidrules.encoding.binning import condition_width
from cuboidrules.encoding.evidence import design_effect
from cuboidrules.encoding.training import Sample
from cuboidrules.jit.bits import pack
from cuboidrules.jit.threads import Threads
from cuboidrules.search.chance import n_cuts
from cuboidrules.search.conditions.antecedents import MAX_COLUMNS
from cuboidrules.search.conditions.refining import N_SLICES
from cuboidrules.search.conditions.tuning import Allowed, Histograms, blank_histograms
from cuboidrules.search.constraints import Constraints

_LEAST_PENALTY = 1e-3  # At no price at all, useless conditions would stay.


@dataclass(frozen=True)
class Problem:
    """One sample to find rules on. Lists and scorecards both start from it."""

    sample: Sample
    weights: np.ndarray  # The sample's, or 0 for rows that take no part.
    n_classes: int  # 0 for regression.
    class_weights: np.ndarray | None
    space: Space
    constraints: Constraints
    penalty: float
    threads: Threads
    pregroups: np.ndarray | None = None  # No bag mixes them.
    column_markups: np.ndarray | float = 1.0
    report: Callable[[str], None] | None = None

    @cached_property
    def everyone(self) -> np.ndarray:
        """The rows that take part, as a bitset."""
        return pack(self.weights > 0)

    @cached_property
    def n_rows(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def n_observations(self) -> float:
        return float(self.sample.observations @ (self.weights > 0))

    @cached_property
    def total_support(self) -> float:
        return float(self.constraints.row_support(self.sample).sum())

    @cached_property
    def row_weight(self) -> float:
        """What a row of evidence weighs: above 1 in a thinned sample. Chance gains follow it."""
        labels = self.sample.outputs * (self.n_classes > 0)
        return design_effect(self.weights, self.sample.observations, labels)

    @property
    def is_thinned(self) -> bool:
        """Whether the sample holds less than half of the table's evidence."""
        return self.row_weight > 2

    @cached_property
    def error_costs(self) -> np.ndarray:
        """What misjudging a row of each class counts for. At most 1, so that prices still hold."""
        factors = self.class_weights
        return np.ones(self.n_classes) if factors is None else factors / factors.max()

    @cached_property
    def breadth(self) -> float:
        """Around 1. Chance gains also grow with the number of conditions to try."""
        return math.log(n_cuts(self.sample.bins)) / 5

    @cached_property
    def price_factor(self) -> float:
        is_tiny = min(self.n_observations / constants.TINY_TABLE, 1.0)
        return max(self.penalty, _LEAST_PENALTY) * is_tiny

    @property
    def is_only_described(self) -> bool:
        """Whether the table is so small that no model of it could beat chance."""
        return self.n_observations <= constants.TINY_TABLE / 2

    @cached_property
    def column_costs(self) -> np.ndarray:
        """Around 1. A column costs more if it has many cuts, or a low weight in the metric."""
        bins, weights = self.sample.bins, self.space.weights
        cuts = np.maximum(bins.start[1:] - bins.start[:-1] - 2.0 - bins.nominal, 1)
        n_varying = int(np.count_nonzero(self.sample.information)) or 1
        surprise = np.log(cuts / (0.3 + 0.7 * n_varying * weights)) / 4
        return np.maximum(1 + surprise - surprise @ weights, 0.5) * self.column_markups

    @cached_property
    def allowed(self) -> tuple[Allowed, ...]:
        """The conditions that a rule may have if it raises the prediction, and if it lowers it."""
        columns, limit = self.sample.columns, self.constraints.max_conditions
        return tuple(
            Allowed(columns, bounds, self.column_costs, limit)
            for bounds in self.constraints.allowed_bounds
        )

    @cached_property
    def histograms(self) -> Histograms:
        """Scratch space for the thread that steers the search."""
        return blank_histograms(self.sample.bins, len(self.sample), self._width)

    @cached_property
    def refining_space(self) -> np.ndarray:
        return np.empty((2, len(self.sample) + N_SLICES))

    @cached_property
    def standard_target(self) -> np.ndarray:
        """A regression's values, with far ones damped, at mean 0 and variance 1."""
        values, weights = self.sample.target, self.weights
        # Shifted and scaled before any sum, so that equal, huge and tiny targets survive.
        standard = _damped(values - np.median(values))
        standard /= np.abs(standard).max() or 1
        standard -= standard @ weights / self.n_rows
        return standard / (np.sqrt(standard**2 @ weights / self.n_rows) or 1)

    def blank_antecedents(self, *shape: int) -> np.ndarray:
        return np.empty((*shape, MAX_COLUMNS, self._width), np.int64)

    @cached_property
    def _width(self) -> int:
        return condition_width(self.sample.bins)


def inner_range(ordered: np.ndarray) -> tuple[float, float]:
    """Of sorted values, without the extremes that are too few to have a rule of their own."""
    n_extremes = min(len(ordered) // constants.FEWEST_PRIVATE, constants.FEWEST_CASES - 1)
    return ordered[n_extremes], ordered[-1 - n_extremes]


def _damped(offsets: np.ndarray) -> np.ndarray:
    """Offsets from the median, with the far ones drawn in, so that a few cannot drown the rest."""
    ordered = np.sort(offsets)
    offsets = offsets.clip(*inner_range(ordered))
    others = ordered[ordered != 0]
    if not len(others):
        return offsets
    low, high = min(others[len(others) // 20], 0), max(others[-1 - len(others) // 20], 0)
    spread = high - low
    inside = offsets.clip(low - constants.FENCE * spread, high + constants.FENCE * spread)
    far = np.flatnonzero(inside != offsets)
    excess = offsets[far] - inside[far]
    inside[far] += np.sign(excess) * spread * np.log10(1 + np.abs(excess) / spread)
    return inside
