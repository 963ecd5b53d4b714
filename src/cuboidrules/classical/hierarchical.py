"""Hierarchies of clusters: made by merging, on SciPy, or by splitting.

The splits are those of DIANA (Kaufman and Rousseeuw, 1990, chapter 6), with running sums.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from cuboidrules.classical.base import (
    MetricClusterer,
    check_clusters,
    check_count,
    check_number,
    cluster_count,
    number_by_first_row,
)
from cuboidrules.classical.distances import FEWER_ROWS, condensed_distances, minkowski_exponent
from cuboidrules.constructors import with_constructor
from cuboidrules.extras import needs_extra
from cuboidrules.jit.compiling import helper, kernel
from cuboidrules.tables.memory import check_memory

_LINKAGES = ("single", "complete", "centroid", "average")
# Running sums carry the rounding errors of their largest value, so they are renewed when a
# cluster's size times diameter has shrunk this many times.
_RENEWAL = 32
_TIE = 1e-11  # Scores within this share of the diameter tie.


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """A hierarchy of clusters.

    Parameters
    ----------
    linkage : ndarray of shape (n_rows - 1, 4)
        SciPy's matrix: row i merges two nodes into node n_rows + i, at a height and size.
    """

    linkage: np.ndarray

    @property
    def n_rows(self) -> int:
        return len(self.linkage) + 1

    @property
    def heights(self) -> np.ndarray:
        return self.linkage[:, 2]

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> np.ndarray:
        """Each row's cluster at one level. Give one of the two parameters.

        Parameters
        ----------
        n_clusters : int, optional
            Exactly this many, also where heights tie.
        height : float, optional
            Make the merges up to and including this height.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        if (n_clusters is None) == (height is None):
            raise ValueError("Give either n_clusters or height.")
        if height is None:
            return self._labels(self.n_rows - check_clusters(n_clusters, self.n_rows))
        if (np.diff(self.heights) < 0).any():
            raise ValueError("The heights of this hierarchy fall. Cut it by n_clusters.")
        return self._labels(int(sum(self.heights <= check_number(height, "height"))))

    def levels(self) -> list[tuple[float, list[tuple[int, ...]]]]:
        """Every level, from single rows up. Merges at one height share a level.

        Returns
        -------
        list of (height, partition)
            A partition lists each cluster's rows.
        """
        check_memory(8 * self.n_rows**2, self.n_rows, "Use cut() for the levels that you need.")
        clusters: dict[int, tuple[int, ...]] = {row: (row,) for row in range(self.n_rows)}
        levels = [(0.0, sorted(clusters.values()))]
        for step, (one, other, height, _) in enumerate(self.linkage.tolist()):
            merged = clusters.pop(int(one)) + clusters.pop(int(other))
            clusters[self.n_rows + step] = tuple(sorted(merged))
            if step + 1 == len(self.linkage) or self.heights[step + 1] != height:
                levels.append((height, sorted(clusters.values())))
        return levels

    def plot(
        self, labels: Sequence[Any] | None = None, ax: Any = None, max_leaves: int = 40
    ) -> Any:
        """Draw the last merges. Needs the `plot` extra.

        Parameters
        ----------
        labels : sequence, optional
            A name for each row.
        ax : matplotlib Axes, optional
        max_leaves : int, default=40
            A leaf of several rows shows their number.

        Returns
        -------
        matplotlib Axes
        """
        if self.n_rows < 2:
            raise ValueError("A dendrogram needs at least two rows.")
        if ax is None:
            with needs_extra("plot", "Plotting"):
                from matplotlib import pyplot
            ax = pyplot.subplots(layout="constrained")[1]
        hierarchy.dendrogram(
            self.linkage,
            p=check_count(max_leaves, "max_leaves", least=2),
            truncate_mode="lastp",
            labels=None if labels is None else [str(label) for label in labels],
            color_threshold=0,
            ax=ax,
        )
        for label in ax.get_xticklabels():
            label.set_parse_math(False)
        ax.set_ylabel("Height")
        ax.spines[["top", "right"]].set_visible(False)
        return ax

    def _labels(self, n_merges: int) -> np.ndarray:
        top = list(range(self.n_rows + n_merges))
        children = self.linkage[:n_merges, :2].astype(np.int64).tolist()
        for step in reversed(range(n_merges)):
            one, other = children[step]
            top[one] = top[other] = top[self.n_rows + step]
        return number_by_first_row(np.array(top[: self.n_rows]))[0]


@with_constructor
class Agglomerative(MetricClusterer):
    """Starts from single rows and keeps merging the closest two clusters.

    Parameters
    ----------
    n_clusters : int, optional
        By default 8, or one for each distinct row if there are fewer.
    linkage : {"average", "single", "complete", "centroid"}, default="average"
    metric : str or callable, default="euclidean"
        A numeric metric of `dissimilarity_matrix`, a function of two rows, or "precomputed".
    p : float, default=2
        The exponent of "minkowski".
    threshold : float, optional
        In place of `n_clusters`: make the merges up to and including this height.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row.
    n_clusters_ : int
    dendrogram_ : Dendrogram
    """

    n_clusters: int | None = field(default=None, kw_only=False)
    linkage: str = "average"
    threshold: float | None = None

    def _fit(self, data: np.ndarray) -> None:
        n_clusters = cluster_count(self.n_clusters, data) if self.threshold is None else None
        self.dendrogram_ = Dendrogram(self._merge(data))
        self._store_labels(self.dendrogram_.cut(n_clusters, height=self.threshold))

    def _check_parameters(self) -> None:
        if self.linkage not in _LINKAGES:
            raise ValueError(f"linkage must be one of {_LINKAGES}, not {self.linkage!r}.")
        if self.linkage == "centroid" and minkowski_exponent(self.metric, self.p) != 2:
            raise ValueError("Centroid linkage needs numeric rows and metric='euclidean'.")
        if self.threshold is not None:
            check_number(self.threshold, "threshold")
            if self.n_clusters is not None:
                raise ValueError("Give either n_clusters or threshold, not both.")
            if self.linkage == "centroid":
                raise ValueError("Centroid heights can fall: give n_clusters, not threshold.")

    def _merge(self, data: np.ndarray) -> np.ndarray:
        n_rows = len(data)
        if n_rows == 1:
            return np.empty((0, 4))
        # Half a matrix, and SciPy's working copy of it.
        check_memory((4.5 if self.linkage == "single" else 8) * n_rows**2, n_rows, FEWER_ROWS)
        if self._is_precomputed:
            distances = squareform(data, checks=False)
        else:
            distances = condensed_distances(data, self.metric, self.p)
        return hierarchy.linkage(distances, self.linkage)


@with_constructor
class Divisive(MetricClusterer):
    """Starts from one cluster, and keeps splitting a splinter group off the widest.

    Parameters
    ----------
    n_clusters : int, optional
        By default 8, or one for each distinct row if there are fewer.
    metric : str or callable, default="euclidean"
        A numeric metric of `dissimilarity_matrix`, a function of two rows, or "precomputed".
    p : float, default=2
        The exponent of "minkowski".

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row.
    n_clusters_ : int
    dendrogram_ : Dendrogram
        The whole hierarchy, down to single rows.
    """

    n_clusters: int | None = field(default=None, kw_only=False)

    def _fit(self, data: np.ndarray) -> None:
        n_clusters = cluster_count(self.n_clusters, data)
        self.dendrogram_ = Dendrogram(_split_to_rows(self._matrix(data)))
        self._store_labels(self.dendrogram_.cut(n_clusters))


def _split_to_rows(matrix: np.ndarray) -> np.ndarray:
    """The linkage matrix, filled from its last row: a split is a merge in reverse."""
    n_rows = len(matrix)
    rows = np.arange(n_rows)
    parts = Parts(rows, np.empty(n_rows), np.empty(n_rows))
    measure(matrix, parts, 0, n_rows)
    linkage = np.empty((n_rows - 1, 4))
    diameter = float(parts.reach.max())
    # Widest first, then by first row. `slot` is where the parent's row of `linkage` names it.
    queue: list[tuple[Any, ...]] = [(-diameter, 0, 0, n_rows, n_rows * diameter, None)]
    for step in reversed(range(n_rows - 1)):
        priority, _, start, stop, bulk, slot = heapq.heappop(queue)
        height = abs(priority)
        if (stop - start) * height * _RENEWAL < bulk:
            measure(matrix, parts, start, stop)
            bulk = (stop - start) * height
        if slot is not None:
            linkage[slot] = n_rows + step
        linkage[step, 2:] = height, stop - start
        middle = split(matrix, parts, start, stop, height)
        for side, (low, high) in enumerate([(start, middle), (middle, stop)]):
            if high - low == 1:
                linkage[step, side] = rows[low]
            else:
                diameter = find_diameter(matrix, parts, low, high)
                heapq.heappush(queue, (-diameter, rows[low], low, high, bulk, (step, side)))
    linkage[:, :2].sort(axis=1)
    return linkage


class Parts(NamedTuple):
    """A partition of the rows. A cluster is a stretch of `rows`, in rising order.

    The other arrays go by row. They let a lopsided split cost far less than all pairs.
    """

    rows: np.ndarray
    totals: np.ndarray  # The summed distance to the rows of its cluster.
    reach: np.ndarray  # The largest such distance, or more if that row has left since.


@helper
def _measure_row(matrix: np.ndarray, parts: Parts, members: np.ndarray, row: int) -> None:
    total = reach = 0.0
    for other in members:
        distance = matrix[row, other] if other != row else 0.0
        total, reach = total + distance, max(reach, distance)
    parts.totals[row], parts.reach[row] = total, reach


@kernel
def measure(matrix: np.ndarray, parts: Parts, start: int, stop: int) -> None:
    """Compute a cluster's sums and reaches afresh."""
    members = parts.rows[start:stop]
    for row in members:
        _measure_row(matrix, parts, members, row)


@kernel
def find_diameter(matrix: np.ndarray, parts: Parts, start: int, stop: int) -> float:
    """A cluster's largest distance. Only rows whose old reach could beat it are measured again."""
    members = parts.rows[start:stop]
    diameter = 0.0
    while True:
        widest = members[0]
        for row in members:
            if parts.reach[row] > parts.reach[widest]:
                widest = row
        if parts.reach[widest] <= diameter:
            return diameter
        _measure_row(matrix, parts, members, widest)
        diameter = max(diameter, parts.reach[widest])


@kernel
def split(matrix: np.ndarray, parts: Parts, start: int, stop: int, diameter: float) -> int:
    """Move a cluster's splinter group to the front of its stretch. Gives where the rest starts."""
    size = stop - start
    members = parts.rows[start:stop].copy()
    totals = parts.totals[members]
    to_splinter, has_left = np.zeros(size), np.zeros(size, np.bool_)
    margin = _TIE * diameter
    n_left = 0
    while size - n_left >= 2:
        per_remaining, per_splinter = 1.0 / (size - n_left - 1), 1.0 / max(n_left, 1)
        best, bar = -1, margin if n_left else -math.inf
        for member in range(size):
            inside = to_splinter[member]
            score = (totals[member] - inside) * per_remaining - inside * per_splinter
            if score > bar and not has_left[member]:
                best, bar = member, score + margin
        if best < 0:
            break
        has_left[best] = True
        n_left += 1
        distances = matrix[members[best]]
        for member in range(size):
            if member != best:
                to_splinter[member] += distances[members[member]]
    middle = start + n_left
    front, back = start, middle
    for member in range(size):
        row = members[member]
        if has_left[member]:
            parts.rows[front], parts.totals[row] = row, to_splinter[member]
            front += 1
        else:
            parts.rows[back], parts.totals[row] = row, totals[member] - to_splinter[member]
            back += 1
    return middle
