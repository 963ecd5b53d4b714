"""What every estimator starts from, and the samples that it draws."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.binning import bin_columns, build_index, n_bins
from cuboidrules.encoding.distinct import gather
from cuboidrules.encoding.evidence import Evidence, rounded
from cuboidrules.encoding.groups import Groups
from cuboidrules.encoding.index import Bins, Index
from cuboidrules.encoding.information import mutual_information
from cuboidrules.encoding.lots import GOLDEN, draw_lots
from cuboidrules.jit.bits import pack
from cuboidrules.jit.threads import Threads
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import read_weights

MOST_CELLS = 24_000_000  # At most so many are binned. Every row still counts in printed figures.
_CHUNK_ROWS = 262_144
_FEW_COPIES = 4096


@dataclass(frozen=True)
class Binned:
    """Rows in bins, with weights that stand for the whole table."""

    rows: np.ndarray  # Positions in the training table.
    weights: np.ndarray  # In rows of evidence.
    observations: np.ndarray  # How many independent cases each row is.
    copies: np.ndarray  # How many of the table's rows it stands for.
    target: np.ndarray  # Class codes, or values.
    outputs: np.ndarray  # uint32: the class, or the target's quantile band.
    n_outputs: int
    bins: Bins
    information: np.ndarray  # Each column's mutual information with the output.
    columns: np.ndarray  # The most telling first. Ties between columns go by this order.

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Pool(Binned):
    """The distinct rows that samples are drawn from."""

    values: np.ndarray  # float64, (n_columns, n_rows)
    codes: np.ndarray  # uint16, the same shape

    @cached_property
    def lots(self) -> np.ndarray:
        return draw_lots(
            self.bins, self.values, self.codes, self.columns, self.outputs, self.target
        )


@dataclass(frozen=True)
class Sample(Binned):
    """Indexed rows in random order. Nothing changes it, so searches and threads may share it.

    A row of several cases appears several times, so that bits count about as weights do.
    """

    index: Index


class Training:
    """A table with its target. `n_classes` is 0 for regression, and no weight is zero."""

    def __init__(
        self,
        table: Table,
        target: np.ndarray,
        weights: np.ndarray | None,
        n_classes: int,
        threads: Threads,
        groups: Groups | None = None,
        inputs: Collection[str] = (),
    ) -> None:
        self.target, self.n_classes, self.threads = target, n_classes, threads
        self.weights = read_weights(weights, table.n_rows)  # As the printed figures count them.
        self.evidence = Evidence(table, target, weights, n_classes, groups, inputs, threads)
        self.table, self.distinct = self.evidence.table, self.evidence.distinct
        self._pool: Pool | None = None
        self.n_rows = float(self.distinct.weights.sum())
        # What one row of evidence counts for in the printed figures.
        printed = table.n_rows if self.weights is None else self.weights.sum()
        self.printed_unit = float(rounded(np.array(printed / self.n_rows)))

    def draw(self, limit: float = np.inf, most_binned: float = np.inf) -> Sample:
        """Index about `limit` rows, or all if there are fewer. Rare classes are kept whole."""
        pool = self._pool = self._pool or self._bin_pool(min(most_binned, self._most_rows))
        source, factors, lots = self._thin_out(pool.target, pool.weights, pool.lots, limit)
        weights = pool.weights[source] * factors
        # Repeats of a few distinct rows are indexed in proportion, and not in full.
        room = min(max(4 * len(source), _FEW_COPIES), max(limit, len(source)))
        cases = np.minimum(weights, pool.observations[source])
        repeats = (cases * min(room / cases.sum(), 1.0)).round().clip(1).astype(np.intp)
        drawn = np.arange(len(source)).repeat(repeats)
        if len(drawn) > len(source):
            turns = np.arange(len(drawn)) - (repeats.cumsum() - repeats)[drawn]
            lots = (lots[drawn] + GOLDEN * turns) % 1
        drawn = drawn[lots.argsort()]
        source, shares = source[drawn], 1 / repeats[drawn]
        return self._indexed(
            pool,
            source,
            weights[drawn] * shares,
            pool.observations[source] * shares,
            pool.copies[source] * shares * factors[drawn],
        )

    @property
    def pool(self) -> Pool:
        """The rows that samples are drawn from."""
        self._pool = self._pool or self._bin_pool(self._most_rows)
        return self._pool

    def index(self, rows: np.ndarray, weights: np.ndarray) -> Sample:
        """Index the given rows as they come, each as one observation."""
        ones = np.ones(len(rows))
        pool = self._bin(rows, weights, ones, ones)
        return self._indexed(pool, np.arange(len(rows)), weights, ones, ones)

    @cached_property
    def _most_rows(self) -> int:
        most_bins = n_bins(self.n_rows, self.n_classes)
        cells = sum(1 + (len(field.symbols) or most_bins) // 64 for field in self.table.fields)
        return max(MOST_CELLS // max(cells, 20), 10_000)

    def _bin_pool(self, limit: float) -> Pool:
        distinct = self.distinct
        kept, factors, _ = self._thin_out(self.target[distinct.rows], distinct.weights, None, limit)
        return self._bin(
            distinct.rows[kept],
            distinct.weights[kept] * factors,
            distinct.observations[kept],
            distinct.copies[kept] * factors,
        )

    def _bin(
        self, rows: np.ndarray, weights: np.ndarray, observations: np.ndarray, copies: np.ndarray
    ) -> Pool:
        target, fields, threads = self.target[rows], self.table.fields, self.threads
        outputs = target if self.n_classes else quantile_bands(target, constants.N_BANDS)
        outputs = outputs.astype(np.uint32)
        n_outputs = self.n_classes or int(outputs.max()) + 1
        values = gather(self.table, rows, threads)
        bins, codes = bin_columns(fields, values, outputs, self.n_classes, threads)
        information = mutual_information(bins, codes, outputs, weights, threads)
        columns = np.lexsort((np.array([field.name for field in fields]), -information))
        per_row = rows, weights, observations, copies, target, outputs
        return Pool(*per_row, n_outputs, bins, information, columns, values, codes)

    def _indexed(
        self,
        pool: Pool,
        source: np.ndarray,
        weights: np.ndarray,
        observations: np.ndarray,
        copies: np.ndarray,
    ) -> Sample:
        index = build_index(pool.bins, pool.values, pool.codes, source, self.threads)
        return Sample(
            pool.rows[source], weights, observations, copies, pool.target[source],
            pool.outputs[source], pool.n_outputs, pool.bins, pool.information, pool.columns, index,
        )  # fmt: skip

    def _thin_out(
        self, target: np.ndarray, weights: np.ndarray, lots: np.ndarray | None, limit: float
    ) -> list[Any]:
        """About `limit` rows, the factor by which each one's weight grows, and their new lots.

        Rows that come in random order need no lots.
        """
        if len(weights) <= limit:
            return [np.arange(len(weights)), np.ones(len(weights)), lots]
        labels = target if self.n_classes else np.zeros(len(target), np.int8)
        sizes = np.bincount(labels)
        rates = sampling_rates(sizes, limit) * sizes / np.bincount(labels, weights).clip(1e-300)
        rates[sampling_rates(sizes, limit) == 1] = np.inf
        parts = []
        for start in range(0, len(labels), _CHUNK_ROWS):  # In parts, to spare memory.
            part = slice(start, start + _CHUNK_ROWS)
            chances = np.minimum(weights[part] * rates[labels[part]], 1)
            own = (
                GOLDEN * np.arange(start, start + len(chances)) % 1 if lots is None else lots[part]
            )
            kept = np.flatnonzero(own < chances)
            parts.append((start + kept, 1 / chances[kept], own[kept] / chances[kept]))
        return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


def rows_by_group(groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Each group's rows, as bitsets."""
    if n_groups <= 32:
        return pack(groups == np.arange(n_groups, dtype=groups.dtype)[:, np.newaxis])
    rows, bitsets = np.arange(len(groups)), np.zeros((n_groups, -(-len(groups) // 64)), np.int64)
    np.bitwise_or.at(bitsets, (groups, rows // 64), 1 << rows % 64)
    return bitsets


def sampling_rates(sizes: np.ndarray, limit: float) -> np.ndarray:
    """The share of each class to draw, for about `limit` rows that keep rare classes whole."""
    least = max(limit / (4 * len(sizes)), 20)
    return np.clip(least / np.maximum(sizes, 1), min(limit / max(sizes.sum(), 1), 1.0), 1)


def quantile_bands(values: np.ndarray, n_bands: int) -> np.ndarray:
    """Quantile bands, numbered without gaps. A value that fills a band gets one of its own."""
    ordered = np.sort(values)
    cuts = ordered[np.arange(n_bands + 1) * (len(values) - 1) // n_bands]
    frequent = cuts[1:][cuts[1:] == cuts[:-1]]
    cuts = np.union1d(cuts[1:-1], np.nextafter(frequent, np.inf))
    bands = np.searchsorted(cuts, values, side="right")
    return (np.cumsum(np.bincount(bands) > 0) - 1)[bands]
