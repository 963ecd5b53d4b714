"""Clustering by a telescopic-vector tree: cuts that make columns nearly constant."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import field
from typing import Any, NamedTuple

import numpy as np
from sklearn import cluster

from cuboidrules.classical.base import (
    Clusterer,
    check_count,
    check_number,
    cluster_count,
    warn_of_few_clusters,
)
from cuboidrules.classical.distances import by_column
from cuboidrules.constructors import with_constructor
from cuboidrules.jit.compiling import helper, kernel

_DEFAULT_TOLERANCE = 0.1  # Of each column's range.
_CUT = np.dtype([("part", np.int64), ("column", np.int64), ("value", np.float64)])


@with_constructor
class TVTree(Clusterer):
    """Cuts the rows until every column of a part is active: its values lie within `tol`.

    Parameters
    ----------
    n_clusters : int, optional
        Gathers whole leaves into this many clusters, as in BIRCH. By default each leaf is one.
    order : int, default=2
        The most children of a node. Its cuts are those that leave the most active columns.
    tol : float or array-like, optional
        One number, or one for each column. By default a tenth of each range.
    min_share : float, default=0.1
        The share of the rows that a cut leaves on each side, if it can.
    max_clusters : int, optional
        Cutting stops at this many leaves.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row.
    n_clusters_ : int
    tol_ : ndarray of shape (n_columns,)
    active_ : bool ndarray of shape (n_clusters, n_columns)
    cuts_ : ndarray with the fields part, column and value
        Part 0 is the root. Cut i sends values up to its own to part 2i + 1, and the others to part
        2i + 2.
    """

    n_clusters: int | None = field(default=None, kw_only=False)
    order: int = 2
    tol: Any = None
    min_share: float = 0.1
    max_clusters: int | None = None

    def _fit(self, points: np.ndarray) -> None:
        n_clusters = None if self.n_clusters is None else cluster_count(self.n_clusters, points)
        limit = len(points) if self.max_clusters is None else self.max_clusters
        self.tol_ = self._tolerances(points)
        cutting = _Cutting(points, self.tol_, check_number(self.min_share, "min_share", most=1.0))
        cutting.grow(check_count(self.order, "order", least=2), check_count(limit, "max_clusters"))
        self.cuts_ = np.array(cutting.cuts, dtype=_CUT)
        leaves, leaf_of = np.unique(self._descend(points), return_inverse=True)
        if n_clusters is not None and n_clusters > len(leaves):
            warn_of_few_clusters(f"The tree has only {len(leaves)} leaves.")
        gathers = n_clusters is not None and n_clusters < len(leaves)
        self._store_labels(_gather(points, leaf_of, n_clusters) if gathers else leaf_of)
        self._label_of_part = np.full(2 * len(self.cuts_) + 1, -1)
        self._label_of_part[leaves[leaf_of]] = self.labels_
        starts = np.sort(self.labels_).searchsorted(np.arange(self.n_clusters_))
        points = points[np.argsort(self.labels_)]
        spans = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
        self.active_ = spans <= self.tol_

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of the leaf that each row reaches by following the cuts.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        leaves = self._descend(self._read(X, reset=False))
        return self._label_of_part[leaves]

    def _tolerances(self, points: np.ndarray) -> np.ndarray:
        if self.tol is None:
            return _DEFAULT_TOLERANCE * np.ptp(points, axis=0)
        given, n_columns = np.asarray(self.tol, dtype=np.float64), points.shape[1]
        if given.shape not in ((), (n_columns,)) or not (given >= 0).all():
            raise ValueError(
                f"tol must be at least 0, given once or for each of the {n_columns} columns, "
                f"not {self.tol!r}."
            )
        return np.full(n_columns, given)

    def _descend(self, points: np.ndarray) -> np.ndarray:
        cut_of = np.full(2 * len(self.cuts_) + 1, -1)
        cut_of[self.cuts_["part"]] = np.arange(len(self.cuts_))
        parts, rows = np.zeros(len(points), dtype=np.int64), np.arange(len(points))
        while len(rows := rows[cut_of[parts[rows]] >= 0]):
            cuts = cut_of[parts[rows]]
            goes_right = points[rows, self.cuts_["column"][cuts]] > self.cuts_["value"][cuts]
            parts[rows] = 2 * cuts + 1 + goes_right
        return parts


def _gather(points: np.ndarray, leaf_of: np.ndarray, n_clusters: int | None) -> np.ndarray:
    """Each row's cluster, by k-means on the leaves' centroids, weighted by their sizes."""
    sizes = np.bincount(leaf_of)
    centroids = np.column_stack([np.bincount(leaf_of, column) / sizes for column in points.T])
    means = cluster.KMeans(n_clusters, n_init=10, random_state=0)
    return means.fit_predict(centroids, sample_weight=sizes)[leaf_of]


class _Part(NamedTuple):
    """Some rows. Parts sort largest first, then by first row."""

    minus_size: int
    first_row: int
    number: int
    order: np.ndarray  # (n_columns, size): the rows, sorted by each column.


class _Cutting:
    def __init__(self, points: np.ndarray, tolerances: np.ndarray, min_share: float) -> None:
        self.columns, self.tolerances, self.min_share = by_column(points), tolerances, min_share
        self.cuts: list[tuple[int, int, float]] = []

    def grow(self, n_children: int, limit: int) -> None:
        nodes = [_Part(-self.columns.shape[1], 0, 0, np.argsort(self.columns))]
        while nodes and len(self.cuts) + 1 < limit:
            children = [heapq.heappop(nodes)]
            n_cuts = min(len(self.cuts) + n_children, limit) - 1
            while children and len(self.cuts) < n_cuts:
                for side in self._cut(heapq.heappop(children)):
                    heapq.heappush(children, side)
            for child in children:
                heapq.heappush(nodes, child)

    def _cut(self, part: _Part) -> Iterator[_Part]:
        """The two sides of the best cut, or nothing for a leaf."""
        order, size = part.order, -part.minus_size
        fewest = math.ceil(self.min_share * size - 1e-9)  # A tenth of 30 is not above 3.
        column, n_left = best_cut(self.columns, order, self.tolerances, fewest)
        if column < 0:
            return
        values = self.columns[column]
        below, above = values[order[column, n_left - 1]], values[order[column, n_left]]
        value = (below + above) / 2  # Between neighbouring floats, this may round up.
        self.cuts.append((part.number, column, value if value < above else below))
        for is_right, n_rows in enumerate((n_left, size - n_left)):
            if n_rows > 1:
                side = np.empty((len(order), n_rows), np.int64)
                first_row = fill_side(order, values, below, is_right, side)
                yield _Part(-n_rows, first_row, 2 * len(self.cuts) - 1 + is_right, side)


@helper
def _active_length(values: np.ndarray, rows: np.ndarray, tolerance: float) -> int:
    """How many of the rows, from the first on, stay within the tolerance of each other."""
    low = high = values[rows[0]]
    for length in range(1, len(rows)):
        low, high = min(low, values[rows[length]]), max(high, values[rows[length]])
        if high - low > tolerance:
            return length
    return len(rows)


@kernel
def best_cut(
    columns: np.ndarray, order: np.ndarray, tolerances: np.ndarray, fewest: int
) -> tuple[int, int]:
    """The column to cut a part on and the size of its left side, or -1 if all columns are active.

    Cuts that leave `fewest` rows on each side beat all others.
    """
    n_columns, size = order.shape
    inactive = [
        column
        for column, values in enumerate(columns)
        if values[order[column, -1]] - values[order[column, 0]] > tolerances[column]
    ]
    # How the number of active columns changes as the left side grows to each size.
    changes = np.empty(size + 1, np.int64)
    place = np.empty(columns.shape[1], np.int64)
    best, best_column, best_size = -1, -1, 0
    for column in inactive:
        rows, values = order[column], columns[column]
        first_cut, last_cut = size, 0
        for n_left in range(size):
            changes[n_left], place[rows[n_left]] = 0, n_left
            if n_left and values[rows[n_left - 1]] < values[rows[n_left]]:
                first_cut, last_cut = min(first_cut, n_left), n_left
        for other in inactive:
            # A side that always holds a column's two extremes needs no scan, which would be long
            # in a sparse table.
            low, high = place[order[other, 0]], place[order[other, -1]]
            on_left = on_right = 0
            if max(low, high) >= first_cut:
                on_left = _active_length(columns[other], rows[:last_cut], tolerances[other])
            if min(low, high) < last_cut:
                on_right = _active_length(columns[other], rows[first_cut:][::-1], tolerances[other])
            changes[on_left + 1] -= 1
            changes[size - on_right] += 1
        n_active = len(inactive)  # Columns that were active already count alike for every cut.
        for n_left in range(1, size):
            n_active += changes[n_left]
            if values[rows[n_left - 1]] < values[rows[n_left]]:
                smaller = min(n_left, size - n_left)
                merit = ((smaller >= fewest) * (2 * n_columns + 1) + n_active) * size + smaller
                if merit > best:
                    best, best_column, best_size = merit, column, n_left
    return best_column, best_size


@kernel
def fill_side(
    order: np.ndarray, values: np.ndarray, cut: float, is_right: int, side: np.ndarray
) -> int:
    """Fill `side` with the rows on one side of a cut, still sorted. Gives the first of them."""
    for column, rows in enumerate(order):
        kept, n_taken = side[column], 0
        for row in rows:
            if n_taken < len(kept):
                kept[n_taken] = row
                n_taken += (values[row] > cut) == is_right
    return side[0].min()
