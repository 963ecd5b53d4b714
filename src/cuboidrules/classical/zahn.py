"""Zahn's clustering (1971): cuts the edges of a tree that far outweigh their neighbours.

The minimum spanning tree is grown by Prim's method, in memory linear in the rows.
"""

from dataclasses import field
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cuboidrules.classical.base import MetricClusterer, check_count, check_number, cluster_count
from cuboidrules.classical.distances import by_column, distances_from, minkowski_exponent, read_only
from cuboidrules.constructors import with_constructor
from cuboidrules.jit.compiling import helper, kernel
from cuboidrules.jit.threads import short_spans


@with_constructor
class ZahnMST(MetricClusterer):
    """Cuts the inconsistent edges of the minimum spanning tree, heaviest first.

    Parameters
    ----------
    n_clusters : int, optional
        Cutting stops there, and takes the heaviest edge when none is inconsistent.
    factor : float, default=2
        An edge is inconsistent if it outweighs this many times the mean of its neighbours.
    depth : int, default=1
        Its neighbours are the other edges within this many steps of its ends.
    metric : str or callable, default="euclidean"
        A numeric metric of `dissimilarity_matrix`, a function of two rows, or "precomputed". The
        Minkowski metrics need no matrix.
    p : float, default=2
        The exponent of "minkowski".

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row.
    n_clusters_ : int
    edges_, weights_, is_cut_ : ndarray
        The tree, from its heaviest edge down. An edge is a pair of rows.
    """

    n_clusters: int | None = field(default=None, kw_only=False)
    factor: float = 2
    depth: int = 1

    def _fit(self, data: np.ndarray) -> None:
        n_rows = len(data)
        n_cuts = -1 if self.n_clusters is None else cluster_count(self.n_clusters, data) - 1
        factor = check_number(self.factor, "factor", most=1e100)
        depth = check_count(self.depth, "depth")
        self.edges_, self.weights_ = self._span(data)
        ends = self.edges_.ravel()
        halves = np.argsort(ends, kind="stable")
        tree = Tree(ends, self.weights_, halves, ends[halves].searchsorted(np.arange(n_rows + 1)))
        self.is_cut_ = cut_edges(tree, factor, depth, n_cuts)
        kept = self.edges_[~self.is_cut_]
        graph = coo_array((np.ones(len(kept)), tuple(kept.T)), shape=(n_rows, n_rows))
        self._store_labels(connected_components(graph, directed=False)[1])

    def _span(self, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_rows, exponent = len(data), minkowski_exponent(self.metric, self.p)
        if exponent is None:
            columns, matrix = np.empty((0, n_rows)), self._matrix(data)
        else:
            columns, matrix = by_column(data), read_only(np.empty((0, 0)))
        growth = Growth(np.arange(n_rows), np.zeros(n_rows, np.int64), np.full(n_rows, np.inf))
        for start, stop in short_spans(n_rows - 1, n_rows * (n_rows + columns.size)):
            grow_tree(columns, matrix, exponent or 0.0, growth, start, stop)
        edges = np.sort(np.column_stack([growth.rows, growth.anchors])[:-1], axis=1)
        weights = growth.weights[:-1]
        order = np.lexsort((edges[:, 1], edges[:, 0], -weights))
        return edges[order], weights[order]


class Growth(NamedTuple):
    """Rows outside the tree come first, each with its shortest edge to the tree.

    A row that joins moves behind them, and its edge becomes an edge of the tree.
    """

    rows: np.ndarray
    anchors: np.ndarray
    weights: np.ndarray


@helper
def _edge_order(growth: Growth, slot: int) -> int:
    """Among equal weights, edges go by their lower row, then by their higher one."""
    row, anchor = growth.rows[slot], growth.anchors[slot]
    return min(row, anchor) * len(growth.rows) + max(row, anchor)


@kernel
def grow_tree(
    columns: np.ndarray, matrix: np.ndarray, exponent: float, growth: Growth, start: int, stop: int
) -> None:
    """Add the edges start..stop. `columns` is permuted along with the rows.

    Distances come from the matrix, unless that is empty.
    """
    rows, anchors, weights = growth
    distances = np.empty(len(rows))
    for step in range(start, stop):
        n_outside = len(rows) - 1 - step
        newest = rows[n_outside]
        if len(matrix):
            for slot in range(n_outside):
                distances[slot] = matrix[newest, rows[slot]]
        else:
            distances_from(columns, columns[:, n_outside], n_outside, exponent, distances)
        best, lightest = 0, np.inf
        for slot in range(n_outside):
            distance, weight = distances[slot], weights[slot]
            if distance <= weight and (distance < weight or newest < anchors[slot]):
                weights[slot], anchors[slot], weight = distance, newest, distance
            if weight <= lightest and (
                weight < lightest or _edge_order(growth, slot) < _edge_order(growth, best)
            ):
                best, lightest = slot, weight
        last = n_outside - 1
        rows[best], rows[last] = rows[last], rows[best]
        anchors[best], anchors[last] = anchors[last], anchors[best]
        weights[best], weights[last] = weights[last], weights[best]
        for values in columns:
            values[best], values[last] = values[last], values[best]


class Tree(NamedTuple):
    """Edges from heaviest to lightest. Half-edges 2e and 2e + 1 are the two ends of edge e."""

    ends: np.ndarray  # The row at each half-edge.
    weights: np.ndarray
    halves: np.ndarray  # Half-edges sorted by row.
    starts: np.ndarray  # Row r has halves[starts[r]:starts[r + 1]].


@helper
def _find_neighbours(
    tree: Tree, is_cut: np.ndarray, edge: int, depth: int, found: np.ndarray
) -> int:
    """Fill found[2:count] with the far halves of the edges within `depth` steps. Gives count."""
    found[0], found[1] = 2 * edge, 2 * edge + 1
    done, count = 0, 2
    for _ in range(depth):
        reached = count
        if done == reached:
            break
        for arrival in found[done:reached]:
            row = tree.ends[arrival]
            for half in tree.halves[tree.starts[row] : tree.starts[row + 1]]:
                if half != arrival and not is_cut[half >> 1]:
                    found[count] = half ^ 1
                    count += 1
        done = reached
    return count


@kernel
def cut_edges(tree: Tree, factor: float, depth: int, n_wanted: int) -> np.ndarray:
    """Which edges are cut: exactly `n_wanted` or, if that is negative, all inconsistent ones."""
    n_edges = len(tree.weights)
    is_cut = np.zeros(n_edges, np.bool_)
    is_consistent = np.zeros(n_edges, np.bool_)  # Known to be, since its neighbours last changed.
    found = np.empty(n_edges + 1, np.int64)
    edge = heaviest = n_cut = 0
    while n_cut != n_wanted:
        if edge < n_edges and tree.weights[edge] > 0.0:
            if is_cut[edge] or is_consistent[edge]:
                edge += 1
                continue
            count = _find_neighbours(tree, is_cut, edge, depth, found)
            total = 0.0
            for half in found[2:count]:
                total += tree.weights[half >> 1]
            # The margin keeps rounding from cutting an edge of exactly `factor` times the mean.
            if tree.weights[edge] * (count - 2) <= factor * total * (1.0 + 1e-12):
                is_consistent[edge] = True
                continue
            is_cut[edge] = True
        elif n_wanted >= 0:
            while is_cut[heaviest]:
                heaviest += 1
            count = _find_neighbours(tree, is_cut, heaviest, depth, found)
            is_cut[heaviest] = True
        else:
            break
        n_cut += 1
        for half in found[2:count]:
            is_consistent[half >> 1] = False
            edge = min(edge, half >> 1)
    return is_cut
