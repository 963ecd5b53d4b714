"""What a search is given: rows, their weights, the metric, and the user's wishes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from cuboidrules import constants
from cuboidrules.cuboids.geometry import Space
from cuboidrules.cuboids.weighing import column_scales
from cuboidrules.encoding.binning import condition_width
from cuboidrules.encoding.evidence import design_effect
from cuboidrules.encoding.training import Sample
from cuboidrules.jit.bits import count_bits, pack
from cuboidrules.jit.threads import Threads
from cuboidrules.models.ordering import rarer_class
from cuboidrules.search.conditions.antecedents import CLUSTER_ROWS, MAX_COLUMNS
from cuboidrules.search.conditions.refining import N_SLICES, refine
from cuboidrules.search.conditions.tuning import (
    Allowed,
    Histograms,
    RowGains,
    blank_histograms,
    tune,
)
from cuboidrules.search.constraints import Constraints
from cuboidrules.tables.schema import Field

_FAR = 4.0  # Times the range of the values but the extremes.
_LEAST_PENALTY = 1e-4  # At no price at all, useless conditions would stay.


@dataclass(frozen=True)
class Problem:
    """One sample to find rules on. Lists and scorecards both start from it."""

    sample: Sample
    fields: tuple[Field, ...]
    weights: np.ndarray  # The sample's, or 0 for rows that take no part.
    n_classes: int  # 0 for regression.
    class_weights: np.ndarray | None
    space: Space
    constraints: Constraints
    penalty: float
    threads: Threads
    pregroups: np.ndarray | None = None  # No cluster mixes them.
    has_learned_weights: bool = True  # Else the user has weighed the columns.
    column_markups: np.ndarray | float = 1.0
    first_lot: float = 0.0  # The share of the rows where clusters start.
    is_read: bool = True  # A forest's list is not, so it pays nothing for its length.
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

    @property
    def noisy_share(self) -> float:
        """A table is noisy if models leave more of its loss. Few cases for each class tell less."""
        doubt = constants.ROWS_TO_TEACH * max(self.n_classes - 1, 1) / self.n_observations
        return constants.NOISY_SHARE + doubt

    @cached_property
    def error_costs(self) -> np.ndarray:
        """What misjudging a row of each class counts for. At most 1, so that prices still hold."""
        factors = self.class_weights
        return np.ones(self.n_classes) if factors is None else factors / factors.max()

    @cached_property
    def n_cuts(self) -> int:
        """About how many conditions there are to choose from."""
        bins = self.sample.bins
        return max(len(bins.edges) - 2 * len(bins.nominal), 8)

    @cached_property
    def breadth(self) -> float:
        """Around 1. Chance gains also grow with the number of conditions to try."""
        return math.log(self.n_cuts) / 5

    @cached_property
    def price_factor(self) -> float:
        is_tiny = min(self.n_observations / constants.TINY_TABLE, 1.0)
        return max(self.penalty, _LEAST_PENALTY) * is_tiny

    @cached_property
    def column_costs(self) -> np.ndarray:
        """Around 1. A column costs more if it has many cuts, or a low weight in the metric."""
        bins, weights = self.sample.bins, self.space.weights
        cuts = np.maximum(bins.start[1:] - bins.start[:-1] - 2.0 - bins.nominal, 1)
        n_varying = int(np.count_nonzero(self.sample.information)) or 1
        surprise = np.log(cuts / (0.5 + n_varying * weights)) / 4
        return np.maximum(1 + surprise - surprise @ weights, 0.5) * self.column_markups

    @cached_property
    def places(self) -> np.ndarray:
        """By code: the share of the sample that has a lower one, and the same with its own."""
        upto = count_bits(self.sample.index.at_most) / len(self.sample)
        below = np.roll(upto, 1)
        below[self.sample.bins.start[:-1]] = 0
        return np.array([below, upto], np.float32)

    @cached_property
    def stretches(self) -> np.ndarray:
        """Each column's range, on the metric's scale."""
        return column_scales("range", self.sample) / self.space.scales

    @cached_property
    def _allowed(self) -> tuple[Allowed, ...]:
        """The conditions that a rule may have if it raises the prediction, and if it lowers it."""
        columns, limit = self.sample.columns, self.constraints.max_conditions
        return tuple(
            Allowed(columns, bounds, self.column_costs, limit)
            for bounds in self.constraints.allowed_bounds
        )

    @cached_property
    def histograms(self) -> Histograms:
        """Scratch space for the thread that steers the search."""
        return blank_histograms(self.sample.bins, len(self.sample), self.condition_width)

    @cached_property
    def _refining_space(self) -> np.ndarray:
        return np.empty((2, len(self.sample) + N_SLICES))

    @cached_property
    def standard_target(self) -> np.ndarray:
        """A regression's values, with far ones damped, at mean 0 and variance 1."""
        return standardized(damped(self.sample.target), self.weights)[0]

    def log_loss(self, groups: np.ndarray | None = None) -> float:
        """In nats, if each group of rows, or else the whole table, is given its class shares."""
        groups = np.zeros(len(self.sample), np.intp) if groups is None else groups
        counts = np.bincount(groups * self.n_classes + self.sample.outputs, self.weights)
        sizes = np.bincount(groups, self.weights)
        return float(xlogy(sizes, sizes).sum() - xlogy(counts, counts).sum())

    def improve(
        self,
        antecedent: np.ndarray,
        gains: RowGains,
        reaching: np.ndarray,
        lowers: bool,
        price: float,
        least_refinement: float,
        is_unbounded: bool = False,
        columns: list[int] | None = None,
    ) -> bool:
        """Tune a rule's conditions, then refine its thresholds. True if anything has changed.

        A threshold must gain `least_refinement`, and moves by one bin at most unless unbounded.
        Only `columns` are looked at, if they are given.
        """
        bins, scratch = self.sample.bins, self.histograms
        rows = bins, self.sample.index, gains, reaching
        allowed = self._allowed[int(lowers)]
        if columns:
            allowed = allowed._replace(columns=np.array(columns))
        changed = tune(*rows, allowed, price, scratch, antecedent)
        if least_refinement < np.inf and self._has_coarse_bins:
            reach, space = len(bins.edges) if is_unbounded else 1, self._refining_space
            changed |= refine(*rows, least_refinement, reach, scratch, space, antecedent)
        return changed

    @cached_property
    def _has_coarse_bins(self) -> bool:
        return bool(self.sample.bins.coarse.any())

    def falling(self) -> Problem:
        """Of two classes, with a list that falls: for the event, or else for the rarer class."""
        if self.n_classes != 2 or self.constraints.is_falling:
            return self
        rare = rarer_class(np.bincount(self.sample.outputs, self.weights, 2))
        return replace(self, constraints=self.constraints.falling_for(rare))

    def blank_antecedents(self, *shape: int) -> np.ndarray:
        return np.empty((*shape, MAX_COLUMNS + CLUSTER_ROWS, self.condition_width), np.int64)

    @cached_property
    def condition_width(self) -> int:
        return condition_width(self.sample.bins)


def standardized(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """The values at mean 0 and variance 1, and what 1 then stands for."""
    # Shifted and scaled before any sum, so that equal, huge and tiny targets survive.
    standard = values - np.median(values)
    standard /= (unit := float(np.abs(standard).max()) or 1.0)
    standard -= np.average(standard, weights=weights)
    deviation = math.sqrt(np.average(standard**2, weights=weights)) or 1.0
    return standard / deviation, unit * deviation


def without_outliers(values: np.ndarray, far: float = _FAR) -> np.ndarray:
    """True values for the printed figures, but for lone ones that would drown all others."""
    centre = np.median(values)
    offsets = values - centre
    low, high = _inner_range(np.sort(offsets))
    return centre + offsets.clip(-far * (high - low), far * (high - low))


def _inner_range(ordered: np.ndarray) -> tuple[float, float]:
    """Of sorted values, without the extremes that are too few to have a rule of their own."""
    n_extremes = min(len(ordered) // constants.FEWEST_PRIVATE, constants.FEWEST_CASES - 1)
    return ordered[n_extremes], ordered[-1 - n_extremes]


def damped(values: np.ndarray) -> np.ndarray:
    """The values, with the far ones drawn in, so that a few cannot drown the rest."""
    offsets = values - (centre := np.median(values))
    ordered = np.sort(offsets)
    offsets = offsets.clip(*_inner_range(ordered))
    others = ordered[ordered != 0]
    if not len(others):
        return centre + offsets
    n_outer = len(others) // 20
    low, high = min(others[n_outer], 0), max(others[-1 - n_outer], 0)
    spread = high - low
    inside = offsets.clip(low - constants.FENCE * spread, high + constants.FENCE * spread)
    far = np.flatnonzero(inside != offsets)
    excess = offsets[far] - inside[far]
    inside[far] += np.sign(excess) * spread * np.log10(1 + np.abs(excess) / spread)
    return centre + inside
