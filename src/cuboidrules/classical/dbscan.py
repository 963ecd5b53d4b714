"""DBSCAN, on scikit-learn."""

from collections.abc import Iterator
from dataclasses import field
from typing import Any

import numpy as np
from sklearn import cluster

from cuboidrules.classical.base import MetricClusterer, check_count, check_number
from cuboidrules.classical.distances import cross_distances, minkowski_exponent
from cuboidrules.constructors import with_constructor
from cuboidrules.tables.memory import check_memory

_PROBES = 100
_CORE_SHARES = (0.98, 0.9, 0.7, 0.5, 0.3)
_CROWDED = 100  # Times min_samples. A radius that reaches so many rows was stretched by outliers.
_LEAST_SHARE = 0.05  # A smaller second cluster is no reason to prefer a radius.
_TREE_COLUMNS = 15  # With more, a search tree is slower than trying all pairs.


@with_constructor
class DBSCAN(MetricClusterer):
    """Joins core rows that reach each other. Other rows join a cluster in reach, or are noise.

    Parameters
    ----------
    eps : float, optional
        The reach. By default five radii are tried, which make 30% to 98% of the rows core rows, and
        the one whose second cluster is largest is kept.
    min_samples : int, default=5
        The rows that a core row reaches, itself included.
    metric : str or callable, default="euclidean"
        A numeric metric of `dissimilarity_matrix`, a function of two rows, or "precomputed".
    p : float, default=2
        The exponent of "minkowski".

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by their first row. Noise is -1.
    n_clusters_ : int
    core_sample_indices_ : ndarray
    eps_ : float
    """

    eps: float | None = field(default=None, kw_only=False)
    min_samples: int = 5

    def _fit(self, data: np.ndarray) -> None:
        n_rows, min_samples = len(data), check_count(self.min_samples, "min_samples")
        exponent = minkowski_exponent(self.metric, self.p)
        if exponent is None:
            data = self._matrix(data)
        if self.eps is None:
            rank = min(min_samples, n_rows) - 1
            reach = [np.partition(row, rank)[rank] for row in _probes(data, exponent)]
            radii = np.unique(np.quantile(reach, _CORE_SHARES))[::-1] * (1 + 1e-6)
        else:
            radii = np.array([check_number(self.eps, "eps")])
        in_reach = np.mean([(radii[:, None] >= row).sum(1) for row in _probes(data, exponent)], 0)
        tried = in_reach <= max(_CROWDED * min_samples, in_reach[-1])
        radii, n_pairs = radii[tried], n_rows * in_reach[tried][0]
        check_memory(16 * n_pairs, n_rows, "Lower eps, or cluster a sample as cluster_table does.")
        runs = [_run(data, exponent, radius, min_samples) for radius in radii]
        best = np.argmax([max(_second_size(run.labels_), _LEAST_SHARE * n_rows) for run in runs])
        self._store_labels(runs[best].labels_)
        self.eps_, self.core_sample_indices_ = float(radii[best]), runs[best].core_sample_indices_


def _probes(data: np.ndarray, exponent: float | None) -> Iterator[np.ndarray]:
    """For some of the rows, the distances to all. With no exponent, `data` is the matrix."""
    for row in np.random.default_rng(0).permutation(len(data))[:_PROBES]:
        if exponent is None:
            yield data[row]
        else:
            yield cross_distances(data[[row]], data, "minkowski", exponent)[0]


def _run(data: np.ndarray, exponent: float | None, radius: float, min_samples: int) -> Any:
    # scikit-learn refuses a radius of 0.
    model = cluster.DBSCAN(max(radius, np.finfo(float).tiny), min_samples=min_samples)
    if exponent is None:
        return model.set_params(metric="precomputed").fit(data)
    if exponent == np.inf:
        return model.set_params(metric="chebyshev").fit(data)
    # Trying all pairs goes through dot products, which blur distances that are small beside the
    # distance from the origin.
    if data.shape[1] > _TREE_COLUMNS and radius > 1e-3 * np.ptp(data, axis=0).max():
        return model.set_params(metric="minkowski", p=exponent).fit(data - data[0])
    return model.set_params(metric="minkowski", p=exponent, algorithm="kd_tree").fit(data)


def _second_size(labels: np.ndarray) -> int:
    return int(np.sort(np.bincount(labels[labels >= 0], minlength=2))[-2])
