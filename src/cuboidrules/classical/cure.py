"""CURE (Guha, Rastogi and Shim, 1998): clustering by scattered representatives.

A cluster is named by its first row.
"""

import heapq
import math
from dataclasses import field
from typing import NamedTuple

import numpy as np

from cuboidrules.classical.base import Clusterer, check_count, check_number, cluster_count
from cuboidrules.classical.distances import by_column, squared_distances
from cuboidrules.constructors import with_constructor
from cuboidrules.jit.compiling import helper, kernel

_TIE = 1.0 + 1e-12  # Squared distances within this factor tie: a centroid is rounded.


@with_constructor
class CURE(Clusterer):
    """Keeps merging the two clusters with the closest representatives, by Euclidean distance.

    Parameters
    ----------
    n_clusters : int, optional
        By default 8, or one for each distinct row if there are fewer.
    n_representatives : int, default=5
        The most rows, well scattered, that stand for a cluster.
    shrink : float, default=0.3
        The share of the way to the centroid that each is moved.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row.
    n_clusters_ : int
    representatives_ : list of ndarray
        An array for each cluster.
    heights_ : ndarray
        The distance of each merge, in order.
    """

    n_clusters: int | None = field(default=None, kw_only=False)
    n_representatives: int = 5
    shrink: float = 0.3

    def _fit(self, points: np.ndarray) -> None:
        n_merges = len(points) - cluster_count(self.n_clusters, points)
        n_representatives = check_count(self.n_representatives, "n_representatives")
        shrink = check_number(self.shrink, "shrink", most=1.0)
        clusters = Clusters(by_column(points), np.arange(len(points)), by_column(points))
        self.heights_ = _merge_closest(clusters, n_merges, n_representatives, shrink)
        self._store_labels(clusters.cluster_of)
        stands = np.isfinite(clusters.representatives[0])
        chosen, labels = clusters.representatives.T[stands], self.labels_[stands]
        self.representatives_ = [chosen[labels == label] for label in range(self.n_clusters_)]


def _merge_closest(
    clusters: Clusters, n_merges: int, n_representatives: int, shrink: float
) -> np.ndarray:
    """Make the merges, and give their distances.

    Each cluster queues its nearest neighbour, and looks again only when that entry is due.
    Of any two clusters, the one that changed last has seen the other. So the closest pair is
    always queued, or lies behind an outdated entry that comes up before it.
    """
    changed_at = [0] * len(clusters.cluster_of)
    heights: list[float] = []
    queue: list[tuple[float, int, int, int, int]] = []

    def look_around(cluster: int) -> None:
        squared, nearest = nearest_cluster(clusters, cluster)
        pair = min(cluster, nearest), max(cluster, nearest)
        heapq.heappush(queue, (squared, *pair, cluster, len(heights)))

    for cluster in range(len(changed_at)):
        look_around(cluster)
    while len(heights) < n_merges:
        squared, low, high, cluster, seen_at = heapq.heappop(queue)
        if changed_at[low] <= seen_at and changed_at[high] <= seen_at:
            merge_clusters(clusters, low, high, n_representatives, shrink)
            heights.append(math.sqrt(squared))
            changed_at[low] = changed_at[high] = len(heights)
            look_around(low)
        elif changed_at[cluster] <= seen_at:
            look_around(cluster)
    return np.array(heights)


class Clusters(NamedTuple):
    """The current clusters. All arrays go by row."""

    points: np.ndarray  # (n_columns, n_rows)
    cluster_of: np.ndarray
    representatives: np.ndarray  # Where the row has moved to. Any other row starts with infinity.


@kernel
def nearest_cluster(clusters: Clusters, cluster: int) -> tuple[float, int]:
    """The squared distance to the nearest other cluster, and that cluster."""
    _, cluster_of, representatives = clusters
    distances = np.empty(len(cluster_of))
    least, nearest = math.inf, -1
    for own in range(cluster, len(cluster_of)):
        if cluster_of[own] == cluster and representatives[0, own] < math.inf:
            squared_distances(representatives, representatives[:, own], len(distances), distances)
            for row in range(len(distances)):
                if distances[row] <= least:
                    other = cluster_of[row]
                    if other != cluster and (distances[row] < least or other < nearest):
                        least, nearest = distances[row], other
    return least, nearest


@helper
def _farthest(distances: np.ndarray) -> int:
    farthest, bar = 0, -1.0
    for member in range(len(distances)):
        if distances[member] > bar:
            farthest, bar = member, distances[member] * _TIE
    return farthest


@kernel
def merge_clusters(
    clusters: Clusters, one: int, other: int, n_representatives: int, shrink: float
) -> None:
    """Merge `other` into `one`, the lower, and choose its representatives."""
    points, cluster_of, representatives = clusters
    rows, size = np.empty_like(cluster_of), 0
    for row in range(one, len(rows)):
        if cluster_of[row] == one or cluster_of[row] == other:
            rows[size], cluster_of[row], representatives[0, row] = row, one, math.inf
            size += 1
    members, centroid = np.empty((len(points), size)), np.empty(len(points))
    for column, values in enumerate(points):
        total = 0.0  # From the first row on, so that a constant column keeps every digit.
        for member in range(size):
            members[column, member] = value = values[rows[member]]
            total += value - values[one]
        centroid[column] = values[one] + total / size

    to_chosen, to_last = np.empty(size), np.empty(size)
    squared_distances(members, centroid, size, to_chosen)
    for turn in range(min(size, n_representatives)):
        chosen = _farthest(to_chosen)
        for column in range(len(points)):
            value, middle = members[column, chosen], centroid[column]
            moved = middle if shrink == 1.0 else value + shrink * (middle - value)
            representatives[column, rows[chosen]] = moved
        squared_distances(members, members[:, chosen], size, to_last)
        for member in range(size):
            to_chosen[member] = min(to_chosen[member], to_last[member]) if turn else to_last[member]
        to_chosen[chosen] = -1.0
