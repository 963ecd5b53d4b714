"""CURE: clustering by scattered representatives."""

import heapq
import math
from typing import Any, Self

import numpy as np

from cuboidrules.classical.base import Clusterer, check_count, check_number, cluster_count
from cuboidrules.classical.distances import by_column
from cuboidrules.classical.kernels.representatives import Clusters, merge_clusters, nearest_cluster


class CURE(Clusterer):
    """Keeps merging the two clusters with the closest representatives, by Euclidean distance.

    A cluster has up to `n_representatives` well-scattered rows, each moved towards the centroid by
    the share `shrink`.

    Fitted: `labels_`, `n_clusters_`, `representatives_` (an array per cluster) and `heights_`
    (the distance of each merge, in order).
    """

    def __init__(
        self, n_clusters: int | None = None, *, n_representatives: int = 5, shrink: float = 0.3
    ) -> None:
        self.n_clusters = n_clusters
        self.n_representatives = n_representatives
        self.shrink = shrink

    def fit(self, X: Any, y: Any = None) -> Self:
        points = self._read(X)
        n_merges = len(points) - cluster_count(self.n_clusters, points)
        merging = _Merging(
            points,
            check_count(self.n_representatives, "n_representatives"),
            check_number(self.shrink, "shrink", most=1.0),
        )
        self.heights_ = np.array([merging.merge_closest() for _ in range(n_merges)])
        names = self._store_labels(merging.clusters.cluster_of)
        self.representatives_ = [merging.representatives_of(name) for name in names]
        return self


class _Merging:
    """Each cluster queues its nearest neighbour, and looks again only when that entry is due.

    Of any two clusters, the one that changed last has seen the other. So the closest pair is
    always queued, or lies behind an outdated entry that comes up before it.
    """

    def __init__(self, points: np.ndarray, n_representatives: int, shrink: float) -> None:
        self.count = n_rows = len(points)
        self.clusters = Clusters(
            by_column(points), np.arange(n_rows), by_column(points), np.arange(n_rows)
        )
        self.settings = n_representatives, shrink
        self.n_merges = 0
        self.changed_at = [0] * n_rows
        self.queue: list[tuple[float, int, int, int, int]] = []
        for cluster in range(n_rows):
            self._look_around(cluster)

    def merge_closest(self) -> float:
        while True:
            squared, low, high, cluster, seen_at = heapq.heappop(self.queue)
            if self.changed_at[low] <= seen_at and self.changed_at[high] <= seen_at:
                break
            if self.changed_at[cluster] <= seen_at:
                self._look_around(cluster)
        self.count = merge_clusters(self.clusters, self.count, low, high, *self.settings)
        self.n_merges += 1
        self.changed_at[low] = self.changed_at[high] = self.n_merges
        self._look_around(low)
        return math.sqrt(squared)

    def representatives_of(self, cluster: int) -> np.ndarray:
        slots = np.flatnonzero(self.clusters.owners[: self.count] == cluster)
        return self.clusters.representatives[:, slots].T

    def _look_around(self, cluster: int) -> None:
        squared, nearest = nearest_cluster(self.clusters, self.count, cluster)
        pair = min(cluster, nearest), max(cluster, nearest)
        heapq.heappush(self.queue, (squared, *pair, cluster, self.n_merges))
