"""Clusters around centres: k-means, on scikit-learn, and k-medoids.

The swap search follows FasterPAM (Schubert and Rousseeuw, 2021). As there, one sweep over the rows
prices a candidate against every medoid, and a swap is made as soon as one is found. We price a
block of candidates at once, which vectorizes.
"""

import math
from dataclasses import field
from typing import Any, NamedTuple

import numpy as np
from sklearn import cluster
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state

from cuboidrules.classical.base import (
    Clusterer,
    MetricClusterer,
    check_count,
    cluster_count,
    warn_of_few_clusters,
)
from cuboidrules.classical.distances import cross_distances
from cuboidrules.constructors import with_constructor
from cuboidrules.cuboids.sampled_clustering import count_distinct
from cuboidrules.jit.compiling import helper, kernel

_NARROWEST, _WIDEST = 16, 1024
_ROUNDING = 1e-13  # A gain below this share of the cost may be a rounding error.


@with_constructor
class KMeans(Clusterer):
    """Assigns rows to the nearest mean and recomputes the means, until no row moves.

    Parameters
    ----------
    n_clusters : int, optional
        By default 8, or one for each distinct row if there are fewer.
    init : {"k-means++", "random"} or array-like, default="k-means++"
        Given starting means are run once.
    n_init : int, default=10
        The number of starts. The best is kept.
    max_iter : int, default=300
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row.
    n_clusters_ : int
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
    inertia_ : float
        The summed squared distance to the means.
    n_iter_ : int
    """

    n_clusters: int | None = field(default=None, kw_only=False)
    init: Any = "k-means++"
    n_init: int = 10
    max_iter: int = 300
    random_state: Any = 0

    def _fit(self, points: np.ndarray) -> None:
        n_clusters, init, n_init = self.n_clusters, self.init, self.n_init
        if not isinstance(init, str) and not callable(init):
            init, n_init = np.array(init, dtype=np.float64).reshape(len(init), -1), 1
            n_clusters = len(init) if n_clusters is None else n_clusters
        means = cluster.KMeans(
            cluster_count(n_clusters, points),
            init=init,
            n_init=n_init,
            max_iter=self.max_iter,
            tol=0,
            random_state=self.random_state,
        ).fit(points)
        self.cluster_centers_ = means.cluster_centers_[self._store_labels(means.labels_)]
        self.inertia_, self.n_iter_ = means.inertia_, means.n_iter_

    def predict(self, X: Any) -> np.ndarray:
        """The nearest mean's cluster.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        points = self._read(X, reset=False)
        # Distances come from dot products, which lose precision far from the origin.
        origin = self.cluster_centers_.mean(axis=0)
        return pairwise_distances_argmin(points - origin, self.cluster_centers_ - origin)


@with_constructor
class KMedoids(MetricClusterer):
    """Swaps centres with other rows while the summed distance falls.

    Parameters
    ----------
    n_clusters : int, optional
        By default 8, or one for each distinct row if there are fewer.
    metric : str or callable, default="euclidean"
        A numeric metric of `dissimilarity_matrix`, a function of two rows, or "precomputed".
    p : float, default=2
        The exponent of "minkowski".
    n_init : int, default=10
        The number of starts. The best is kept.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row.
    n_clusters_ : int
    medoid_indices_ : ndarray of shape (n_clusters,)
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
        Absent with a precomputed matrix.
    inertia_ : float
        The summed distance to the medoids.
    """

    n_clusters: int | None = field(default=None, kw_only=False)
    n_init: int = 10
    random_state: Any = 0

    def _fit(self, data: np.ndarray) -> None:
        n_clusters = cluster_count(self.n_clusters, data)
        n_init = check_count(self.n_init, "n_init")
        if count_distinct(data, n_clusters) < n_clusters:
            warn_of_few_clusters(f"There are fewer than {n_clusters} distinct rows.")
        matrix, random = self._matrix(data), check_random_state(self.random_state)
        starts = [_spread_rows(matrix, n_clusters, random) for _ in range(n_init)]
        costs = [improve_medoids(matrix, medoids) for medoids in starts]
        medoids = np.sort(starts[np.argmin(costs)])
        labels = matrix[medoids].argmin(axis=0)
        labels[medoids] = np.arange(n_clusters)  # Equal medoids each keep a cluster.
        self.medoid_indices_ = medoids[self._store_labels(labels)]
        self.inertia_ = float(min(costs))
        if not self._is_precomputed:
            self.cluster_centers_ = data[self.medoid_indices_]

    def predict(self, X: Any) -> np.ndarray:
        """The nearest medoid's cluster.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            With a precomputed metric, the distances to the training rows.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        data = self._read(X, reset=False)
        by_row = np.argsort(self.medoid_indices_)  # Ties go to the lowest row, as in `fit`.
        if self._is_precomputed:
            distances = data[:, self.medoid_indices_[by_row]]
        else:
            distances = cross_distances(data, self.cluster_centers_[by_row], self.metric, self.p)
        return by_row[distances.argmin(axis=1)]


def _spread_rows(matrix: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """Draw different rows, each with a chance in proportion to its distance from those before."""
    rows = np.empty(count, dtype=np.int64)
    chances = np.ones(len(matrix))
    for position, draw in enumerate(random.random_sample(count)):
        totals = chances.cumsum()
        if totals[-1] > 0:
            row = totals.searchsorted((1 - draw) * totals[-1])
        else:
            row = np.setdiff1d(np.arange(len(matrix)), rows[:position])[0]
        rows[position] = row
        chances = np.minimum(chances, matrix[row]) if position else matrix[row].copy()
        chances[row] = 0.0
    return rows


class Assignment(NamedTuple):
    """Each row's two nearest medoids: positions in the list of medoids, and distances."""

    nearest: np.ndarray
    second: np.ndarray
    to_nearest: np.ndarray
    to_second: np.ndarray


@helper
def _offer(assignment: Assignment, row: int, position: int, distance: float) -> None:
    nearest, second, to_nearest, to_second = assignment
    if distance < to_nearest[row]:
        second[row], to_second[row] = nearest[row], to_nearest[row]
        nearest[row], to_nearest[row] = position, distance
    elif distance < to_second[row]:
        second[row], to_second[row] = position, distance


@helper
def _reassign(
    matrix: np.ndarray, medoids: np.ndarray, changed: int, assignment: Assignment
) -> float:
    """Update the rows after the medoid at position `changed` was replaced. Gives the cost."""
    cost = 0.0
    for row in range(len(matrix)):
        if assignment.nearest[row] == changed or assignment.second[row] == changed:
            assignment.to_nearest[row] = assignment.to_second[row] = math.inf
            for position in range(len(medoids)):
                _offer(assignment, row, position, matrix[medoids[position], row])
        else:
            _offer(assignment, row, changed, matrix[medoids[changed], row])
        cost += assignment.to_nearest[row]
    return cost


@helper
def _price_swaps(
    matrix: np.ndarray,
    assignment: Assignment,
    start: int,
    width: int,
    gains: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Adding row start + c saves gains[c]. Then removing medoid m costs losses[m, c]."""
    gains[:width] = losses[:, :width] = 0.0
    for row in range(len(matrix)):
        distances, loss = matrix[row, start:], losses[assignment.nearest[row]]
        to_nearest, to_second = assignment.to_nearest[row], assignment.to_second[row]
        for candidate in range(width):
            distance = distances[candidate]
            kept = min(distance, to_nearest)
            gains[candidate] += to_nearest - kept
            loss[candidate] += min(distance, to_second) - kept


@kernel
def improve_medoids(matrix: np.ndarray, medoids: np.ndarray) -> float:
    """Swap medoids, in place, until no swap lowers the summed distance. Gives that sum."""
    n_rows = len(matrix)
    assignment = Assignment(
        np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64), np.empty(n_rows), np.empty(n_rows)
    )
    gains, losses = np.empty(_WIDEST), np.empty((len(medoids), _WIDEST))
    leaving = start = n_fruitless = 0
    cost = _reassign(matrix, medoids, leaving, assignment)
    block = _NARROWEST
    while n_fruitless < n_rows:
        width = min(block, n_rows - start)
        _price_swaps(matrix, assignment, start, width, gains, losses)
        best, entering = _ROUNDING * cost, -1
        for position in range(len(medoids)):
            for candidate in range(width):
                saving = gains[candidate] - losses[position, candidate]
                if saving > best:
                    best, leaving, entering = saving, position, start + candidate
        # Narrow blocks waste less when swaps are frequent; wide ones read memory faster.
        n_fruitless += width
        block = min(2 * block, _WIDEST)
        if entering >= 0:
            left, medoids[leaving] = medoids[leaving], entering
            new_cost = _reassign(matrix, medoids, leaving, assignment)
            if new_cost < cost:
                cost, n_fruitless, block = new_cost, 0, max(block // 8, _NARROWEST)
            else:  # The matrix is only nearly symmetric; such swaps could go round in circles.
                medoids[leaving] = left
                _reassign(matrix, medoids, leaving, assignment)
        start = (start + width) % n_rows
    return cost
