"""What every estimator starts from, and the samples that it draws."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cuboidrules.encoding.binning import build_index, choose_bins
from cuboidrules.encoding.distinct import distinct_rows, gather
from cuboidrules.encoding.symbols import unlist_rare
from cuboidrules.kernels.bits import pack
from cuboidrules.kernels.index import Bins, Index
from cuboidrules.kernels.threads import Threads
from cuboidrules.tables.table import Table

N_BANDS = 5


@dataclass(frozen=True)
class Sample:
    """Indexed rows in random order, with weights that stand for the whole table.

    A heavy row appears several times, so that counting bits comes close to summing weights.
    """

    rows: np.ndarray  # Positions in the training table.
    weights: np.ndarray
    target: np.ndarray  # Class codes, or values.
    outputs: np.ndarray  # uint32: the class, or the target's quantile band.
    n_outputs: int
    bins: Bins
    index: Index

    def __len__(self) -> int:
        return len(self.rows)

    def with_own_edges(self) -> "Sample":
        """A copy for a search that may move bin edges without touching this one's."""
        values, codes, at_most = self.index
        bins = self.bins._replace(edges=self.bins.edges.copy())
        return replace(self, bins=bins, index=Index(values, codes.copy(), at_most.copy()))

    @cached_property
    def of_output(self) -> np.ndarray:
        """Each output's rows, as bitsets."""
        if self.n_outputs <= 32:
            return pack(self.outputs == np.arange(self.n_outputs, dtype=np.uint32)[:, np.newaxis])
        rows = np.arange(len(self))
        bitsets = np.zeros((self.n_outputs, self.index.at_most.shape[1]), np.int64)
        np.bitwise_or.at(bitsets, (self.outputs, rows >> 6), 1 << (rows & 63))
        return bitsets


class Training:
    """A table with its target. `n_classes` is 0 for regression, and no weight is zero."""

    def __init__(
        self,
        table: Table,
        target: np.ndarray,
        weights: np.ndarray | None,
        n_classes: int,
        threads: Threads,
    ) -> None:
        self.target, self.weights, self.n_classes, self.threads = (
            target,
            weights,
            n_classes,
            threads,
        )
        self.table = unlist_rare(table, target, weights)
        self.distinct = distinct_rows(self.table, target, weights, n_classes, threads)
        if self.distinct.observations is not None:
            # An id is no less an id for being copied.
            observed = np.zeros(table.n_rows)
            observed[self.distinct.rows] = self.distinct.observations
            self.table = unlist_rare(self.table, target, observed)
        self.n_rows = float(self.distinct.weights.sum())

    def draw(self, limit: float, rng: np.random.Generator, bins: Bins | None = None) -> Sample:
        """Index about `limit` rows, or all if there are fewer. Rare classes are kept whole."""
        rows, weights = self.distinct.rows, self.distinct.weights
        copies = np.maximum(np.round(weights), 1).astype(np.intp)
        if copies.sum() > limit:
            rates = self._rates(limit)
            expected = weights * rates
            copies = np.where(expected < 1, rng.random(len(rows)) < expected, np.round(expected))
            copies = copies.astype(np.intp)
            weights = np.where(expected < 1, 1 / rates, weights)
        drawn = np.repeat(np.arange(len(rows)), copies)
        if len(drawn) > np.count_nonzero(copies):  # Otherwise the order is random already.
            rng.shuffle(drawn)
        return self.index(rows[drawn], weights[drawn] / copies[drawn], bins)

    def index(self, rows: np.ndarray, weights: np.ndarray, bins: Bins | None = None) -> Sample:
        """Index the given rows, which should be in random order."""
        target = self.target[rows]
        outputs = (target if self.n_classes else _bands(target)).astype(np.uint32)
        n_outputs = self.n_classes or int(outputs.max()) + 1
        values = gather(self.table, rows, self.threads)
        bins = bins or choose_bins(self.table.fields, values, outputs, self.n_classes)
        index = build_index(bins, values, self.threads)
        return Sample(rows, weights, target, outputs, n_outputs, bins, index)

    def _rates(self, limit: float) -> np.ndarray:
        """The share of each distinct row's weight to draw."""
        rate = min(limit / self.n_rows, 1.0)
        if not self.n_classes:
            return np.full(len(self.distinct.rows), rate)
        labels = self.target[self.distinct.rows]
        sizes = np.bincount(labels, self.distinct.weights)
        least = max(limit / (4 * self.n_classes), 20)
        rates = np.clip(least / sizes, rate, 1)[labels]
        # A class of few rows is kept whole, however light they are.
        is_few = (np.bincount(labels) <= least)[labels]
        return np.where(is_few, np.maximum(rates, 1 / self.distinct.weights), rates)


def _bands(values: np.ndarray) -> np.ndarray:
    """Quantile bands, numbered without gaps. A value that fills a band gets one of its own."""
    ordered = np.sort(values)
    cuts = ordered[np.arange(N_BANDS + 1) * (len(values) - 1) // N_BANDS]
    frequent = cuts[1:][cuts[1:] == cuts[:-1]]
    cuts = np.union1d(cuts[1:-1], np.nextafter(frequent, np.inf))
    bands = np.searchsorted(cuts, values, side="right")
    return (np.cumsum(np.bincount(bands) > 0) - 1)[bands]
