"""What the clusters are learned from, and the independent cases among its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.constants import FIRST_SAMPLE
from cuboidrules.cuboids.metric import CuboidMetric
from cuboidrules.encoding.evidence import DistinctRows, design_effect
from cuboidrules.encoding.training import Training, sampling_rates

# A value is an outlier past the tenth most extreme, by twice that one's distance from the median.
_EXTREME_RANK, _FENCE = 10, 2.0


@dataclass(frozen=True)
class Task:
    """One fit. Arrays have an entry for each row of the training table."""

    training: Training
    metric: CuboidMetric
    classes: tuple[Any, ...] | None
    outputs: np.ndarray  # Only rows of one output merge: the class, or the target's band.
    groups: np.ndarray  # Merging starts within these.
    report: Callable[[str], None] | None = None

    @cached_property
    def labels(self) -> np.ndarray:
        """The class codes. A regression has one class."""
        target = self.training.target
        return target.astype(np.uint32) if self.classes else np.zeros(len(target), np.uint32)

    @cached_property
    def unit(self) -> tuple[float, float]:
        """The centre and scale of `values`."""
        if self.classes:
            return 0.0, 1.0
        tamed = self._tamed[self.training.distinct.rows]
        largest = float(np.abs(tamed).max()) or 1.0  # So that squares do not overflow.
        return largest * float(np.mean(tamed / largest)), largest * float(np.std(tamed / largest))

    @cached_property
    def values(self) -> np.ndarray:
        """What mixed clusters average, for a row's label: 1, or the standardized target."""
        if self.classes:
            return np.ones(len(self.labels))
        centre, scale = self.unit
        return self._tamed / scale - centre / scale

    @property
    def n_labels(self) -> int:
        return len(self.classes or (0,))

    def totals(self, rows: np.ndarray) -> np.ndarray:
        """The rows' `values`, each in the column of its label."""
        totals = np.zeros((len(rows), self.n_labels))
        totals[np.arange(len(rows)), self.labels[rows]] = self.values[rows]
        return totals

    def mean(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The rows' class shares, or their mean value as an array of one."""
        totals = np.bincount(self.labels[rows], weights * self.values[rows], self.n_labels)
        return totals / weights.sum()

    @cached_property
    def independent(self) -> DistinctRows:
        """The distinct rows, of which one stands for all that a group has of its class."""
        distinct, groups = self.training.distinct, self.training.evidence.groups
        if groups is None:
            return distinct
        owners = pd.factorize((groups.codes * self.n_labels + self.labels)[distinct.rows])[0]
        rows = distinct.rows[np.unique(owners, return_index=True)[1]]
        ones = np.ones(len(rows))
        return DistinctRows(rows, np.bincount(owners, distinct.weights), ones, ones, ones)

    @cached_property
    def _tamed(self) -> np.ndarray:
        """The target with far outliers pulled in: one of them would drown every real effect."""
        target, distinct = self.training.target, self.independent
        repeats = np.minimum(distinct.observations.round(), _EXTREME_RANK).astype(np.intp)
        ordered = np.sort(np.repeat(target[distinct.rows], repeats))
        rank = min(_EXTREME_RANK, len(ordered) // 10)
        ends, median = ordered[[rank, -1 - rank]], ordered[len(ordered) // 2]
        if ends[0] == ends[1]:
            return target
        with np.errstate(over="ignore"):
            reach = _FENCE * np.abs(ends - median).max()
            return target.clip(ends[0] - reach, ends[1] + reach)


class Cases(NamedTuple):
    """Independent observations in random order. A row comes once for each that it stands for."""

    rows: np.ndarray  # Positions in the training table.
    weights: np.ndarray  # In rows of evidence.

    def take(self, chosen: np.ndarray) -> Cases:
        return Cases(self.rows[chosen], self.weights[chosen])

    def joined(self) -> DistinctRows:
        """With each row only once."""
        rows, firsts, owners, counts = np.unique(self.rows, True, True, True)
        order, weights = firsts.argsort(), np.bincount(owners, self.weights)
        cases = counts[order].astype(np.float64)
        return DistinctRows(rows[order], weights[order], cases, cases, cases)


def draw_cases(task: Task) -> Cases:
    """The table's observations, or a sample of a large table that keeps rare classes whole."""
    distinct, rng = task.independent, np.random.default_rng(0)
    labels = task.labels[distinct.rows]
    sizes = np.bincount(labels, distinct.observations)
    rates = sampling_rates(sizes, FIRST_SAMPLE)
    expected = distinct.observations * rates[labels]
    repeats = np.where(expected < 1, rng.random(len(expected)) < expected, expected.round())
    drawn = rng.permutation(np.repeat(np.arange(len(repeats)), repeats.astype(np.intp)))
    weights = distinct.weights[drawn] / np.where(expected < 1, expected, repeats)[drawn]
    weights /= design_effect(weights, np.ones(len(drawn)), labels[drawn])
    return Cases(distinct.rows[drawn], weights)
