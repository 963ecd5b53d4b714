"""DBSCAN, on scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn import cluster
from sklearn.neighbors import NearestNeighbors

from cuboidrules.classical.base import MetricClusterer, check_count, check_number
from cuboidrules.classical.distances import minkowski_exponent
from cuboidrules.tables.memory import check_memory

_PROBES = 200
_CORE_SHARE = 0.8


class DBSCAN(MetricClusterer):
    """Joins core rows: those with `min_samples` rows within `eps`, themselves included.

    Other rows join a cluster in reach, or are noise (-1). With `eps=None` the radius is chosen so
    that about 80% of the rows are core rows. `metric` and `p` are as in `KMedoids`.

    Fitted: `labels_`, `n_clusters_`, `core_sample_indices_` and `eps_`.
    """

    def __init__(
        self,
        eps: float | None = None,
        *,
        min_samples: int = 5,
        metric: Any = "euclidean",
        p: float = 2,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.p = p

    def fit(self, X: Any, y: Any = None) -> Self:
        data = self._read(X)
        n_rows, min_samples = len(data), check_count(self.min_samples, "min_samples")
        exponent = minkowski_exponent(self.metric, self.p)
        options: dict[str, Any]
        if exponent is None:
            data, options = self._matrix(data), {"metric": "precomputed"}
        else:
            # The brute-force search goes through dot products, and misjudges rows exactly at eps.
            options = {"algorithm": "kd_tree", "metric": "chebyshev"}
            if exponent < np.inf:
                options.update(metric="minkowski", p=exponent)
        search = NearestNeighbors(**options).fit(data)
        probes = data[np.random.default_rng(0).permutation(n_rows)[:_PROBES]]
        if self.eps is None:
            reach = search.kneighbors(probes, min(min_samples, n_rows))[0][:, -1]
            self.eps_ = float(np.quantile(reach, _CORE_SHARE)) * (1 + 1e-9)
        else:
            self.eps_ = check_number(self.eps, "eps")
        radius = max(self.eps_, np.finfo(float).tiny)  # scikit-learn refuses 0.
        in_reach = search.radius_neighbors(probes, radius, return_distance=False)
        n_pairs = n_rows * np.mean([len(rows) for rows in in_reach])
        check_memory(16 * n_pairs, n_rows, "Lower eps, or cluster a sample as cluster_table does.")
        found = cluster.DBSCAN(radius, min_samples=min_samples, **options).fit(data)
        self._store_labels(found.labels_)
        self.core_sample_indices_ = found.core_sample_indices_
        return self
