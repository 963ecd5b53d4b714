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
        rows = np.arange(len(points))
        clusters = Clusters(by_column(points), rows, by_column(points), rows.copy())
        self.heights_, count = _merge_closest(clusters, n_merges, n_representatives, shrink)
        names = self._store_labels(clusters.cluster_of)
        representatives, owners = clusters.representatives.T[:count], clusters.owners[:count]
        self.representatives_ = [representatives[owners == name] for name in names]


def _merge_closest(
    clusters: Clusters, n_merges: int, n_representatives: int, shrink: float
) -> tuple[np.ndarray, int]:
    """Make the merges. Gives their distances, and the count of representatives that are left.

    Each cluster queues its nearest neighbour, and looks again only when that entry is due.
    Of any two clusters, the one that changed last has seen the other. So the closest pair is
    always queued, or lies behind an outdated entry that comes up before it.
    """
    count = len(clusters.owners)
    changed_at = [0] * count
    heights: list[float] = []
    queue: list[tuple[float, int, int, int, int]] = []

    def look_around(cluster: int) -> None:
        squared, nearest = nearest_cluster(clusters, count, cluster)
        pair = min(cluster, nearest), max(cluster, nearest)
        heapq.heappush(queue, (squared, *pair, cluster, len(heights)))

    for cluster in range(count):
        look_around(cluster)
    while len(heights) < n_merges:
        squared, low, high, cluster, seen_at = heapq.heappop(queue)
        if changed_at[low] <= seen_at and changed_at[high] <= seen_at:
            count = merge_clusters(clusters, count, low, high, n_representatives, shrink)
            heights.append(math.sqrt(squared))
            changed_at[low] = changed_at[high] = len(heights)
            look_around(low)
        elif changed_at[cluster] <= seen_at:
            look_around(cluster)
    return np.array(heights), count


class Clusters(NamedTuple):
    """The current clusters. They never have more representatives than there are rows."""

    points: np.ndarray  # (n_columns, n_rows)
    cluster_of: np.ndarray  # By row.
    representatives: np.ndarray  # (n_columns, n_rows); the first `count` slots are in use.
    owners: np.ndarray  # By slot.


@kernel
def nearest_cluster(clusters: Clusters, count: int, cluster: int) -> tuple[float, int]:
    """The squared distance to the nearest other cluster, and that cluster."""
    representatives, owners = clusters.representatives, clusters.owners
    distances = np.empty(count)
    least, nearest = math.inf, -1
    for own in range(count):
        if owners[own] == cluster:
            squared_distances(representatives, representatives[:, own], count, distances)
            for slot in range(count):
                if distances[slot] <= least:
                    owner = owners[slot]
                    if owner != cluster and (distances[slot] < least or owner < nearest):
                        least, nearest = distances[slot], owner
    return least, nearest


@helper
def _free_slots(clusters: Clusters, count: int, one: int, other: int) -> int:
    """Fill the slots of two clusters from the end. Gives the new count."""
    for slot in range(count - 1, -1, -1):
        if clusters.owners[slot] == one or clusters.owners[slot] == other:
            count -= 1
            clusters.owners[slot] = clusters.owners[count]
            for values in clusters.representatives:
                values[slot] = values[count]
    return count


@helper
def _farthest(distances: np.ndarray) -> int:
    farthest, bar = 0, -1.0
    for member in range(len(distances)):
        if distances[member] > bar:
            farthest, bar = member, distances[member] * _TIE
    return farthest


@kernel
def merge_clusters(
    clusters: Clusters, count: int, one: int, other: int, n_representatives: int, shrink: float
) -> int:
    """Merge `other` into `one`, the lower, and choose its representatives. Gives the new count."""
    count = _free_slots(clusters, count, one, other)
    n_columns, n_rows = clusters.points.shape
    rows, size = np.empty(n_rows, np.int64), 0
    for row in range(one, n_rows):
        rows[size] = row
        size += (clusters.cluster_of[row] == one) | (clusters.cluster_of[row] == other)
    for row in rows[:size]:
        clusters.cluster_of[row] = one

    members, centroid = np.empty((n_columns, size)), np.empty(n_columns)
    for column in range(n_columns):
        values, total, is_constant = clusters.points[column], 0.0, True
        for member in range(size):
            members[column, member] = value = values[rows[member]]
            total += value
            is_constant &= value == values[one]
        centroid[column] = values[one] if is_constant else total / size

    to_chosen, to_last = np.empty(size), np.empty(size)
    squared_distances(members, centroid, size, to_chosen)
    for turn in range(min(size, n_representatives)):
        chosen = _farthest(to_chosen)
        for column in range(n_columns):
            value, middle = members[column, chosen], centroid[column]
            moved = middle if shrink == 1.0 else value + shrink * (middle - value)
            clusters.representatives[column, count] = moved
        clusters.owners[count] = one
        count += 1
        squared_distances(members, members[:, chosen], size, to_last)
        for member in range(size):
            to_chosen[member] = min(to_chosen[member], to_last[member]) if turn else to_last[member]
        to_chosen[chosen] = -1.0
    return count
