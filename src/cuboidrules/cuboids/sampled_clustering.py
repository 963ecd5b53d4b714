"""Runs any scikit-learn clusterer on a table of any size: on a sample, then on the other rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.spatial.distance import cdist
lazy from sklearn.base import clone
lazy from sklearn.metrics import pairwise_distances_argmin

from cuboidrules.tables.memory import check_memory
from cuboidrules.tables.numeric_encoding import NumericEncoding
from cuboidrules.tables.table import Table

_BLOCK_CELLS = 4_194_304  # Rows are encoded in blocks of 32 MB.
_OUTPUT_ROWS = 1_000  # Pre-grouping's sample. Quadratic methods take milliseconds at this size.
# Parameters by which scikit-learn's clusterers ask for a number of clusters, or for enough rows.
_CLUSTER_COUNTS = ("n_clusters", "n_components")
_ROW_COUNTS = ("min_samples", "min_cluster_size", "n_neighbors")


@dataclass(frozen=True, slots=True)
class SampledClustering:
    """A clusterer, fitted on an encoded sample. Noise has the label -1."""

    encoding: NumericEncoding
    clusterer: Any  # Unfitted if the rows were too few to need it.
    sample: np.ndarray
    sample_labels: np.ndarray
    predicts: bool

    def assign(self, table: Table) -> np.ndarray:
        """Each row's cluster: by the clusterer's `predict`, else the nearest sampled row's."""
        labels = np.empty(table.n_rows, dtype=np.int64)
        step = max(1, _BLOCK_CELLS // self.encoding.width)
        for start in range(0, table.n_rows, step):
            block = slice(start, start + step)
            points = self.encoding.encode(table.take(block))
            if self.predicts:
                labels[block] = self.clusterer.predict(points)
            else:
                labels[block] = self.sample_labels[pairwise_distances_argmin(points, self.sample)]
        return labels


def cluster_sample(
    clusterer: Any, encoding: NumericEncoding, table: Table, max_rows: int, seed: int
) -> tuple[SampledClustering, np.ndarray]:
    """Fit a clone of the clusterer on at most `max_rows` rows. Also gives every row's label."""
    clusterer = _seeded_clone(clusterer, seed)
    n_sampled = max([max_rows, *_counts(clusterer, _CLUSTER_COUNTS).values()])
    if table.n_rows <= n_sampled:
        clustering = _fit(clusterer, encoding, table)
        return clustering, clustering.sample_labels
    rows = np.sort(np.random.default_rng(seed).choice(table.n_rows, n_sampled, replace=False))
    clustering = _fit(clusterer, encoding, table.take(rows))
    labels = clustering.assign(table)
    labels[rows] = clustering.sample_labels
    return clustering, labels


def pregroup(clusterer: Any, table: Table, outputs: np.ndarray, seed: int) -> np.ndarray:
    """Each row's group, numbered from 0 without holes. No group mixes outputs.

    An output's noise rows form one more group. The clusterer itself is left untouched.
    """
    encoding = NumericEncoding.learn(table)
    by_output = np.argsort(outputs, kind="stable")
    groups = np.empty(table.n_rows, dtype=np.int64)
    n_groups = 0
    for rows in np.split(by_output, np.flatnonzero(np.diff(outputs[by_output])) + 1):
        _, labels = cluster_sample(clusterer, encoding, table.take(rows), _OUTPUT_ROWS, int(seed))
        found, numbers = np.unique(labels, return_inverse=True)
        groups[rows] = n_groups + numbers
        n_groups += len(found)
    return groups


def count_distinct(points: np.ndarray, at_most: int) -> int:
    """The number of distinct rows, counted only up to `at_most`."""
    seen = set()
    for row in points:
        seen.add((row + 0.0).tobytes())  # Adding zero turns -0.0 into 0.0.
        if len(seen) >= at_most:
            break
    return len(seen)


def _seeded_clone(clusterer: Any, seed: int) -> Any:
    if isinstance(clusterer, type) or not hasattr(clusterer, "fit_predict"):
        raise ValueError(
            f"{clusterer!r} is not a clusterer. Pass a scikit-learn clusterer object, "
            "such as cuboidrules.classical.KMeans()."
        )
    clusterer = clone(clusterer)
    seeds = _parameters(clusterer, ("random_state",))
    return clusterer.set_params(**{name: seed % 2**32 for name in seeds if seeds[name] is None})


def _parameters(clusterer: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """The named parameters, also those of a pipeline's steps."""
    parameters = clusterer.get_params(deep=True)
    return {path: value for path, value in parameters.items() if path.split("__")[-1] in names}


def _counts(clusterer: Any, names: tuple[str, ...]) -> dict[str, int]:
    found = _parameters(clusterer, names)
    return {
        path: int(count) for path, count in found.items() if isinstance(count, int | np.integer)
    }


def _fit(clusterer: Any, encoding: NumericEncoding, table: Table) -> SampledClustering:
    points = encoding.encode(table)
    wanted = max([1, *_counts(clusterer, _CLUSTER_COUNTS).values()])
    if count_distinct(points, wanted + 1) <= wanted:
        labels, predicts = np.unique(points, axis=0, return_inverse=True)[1].ravel(), False
    elif len(points) < max([0, *_counts(clusterer, _ROW_COUNTS).values()]):
        labels, predicts = np.full(len(points), -1), False
    else:
        given = _input_for(clusterer, points)
        labels = clusterer.fit_predict(given)
        predicts = given is points and hasattr(clusterer, "predict")
    return SampledClustering(encoding, clusterer, points, np.asarray(labels, np.int64), predicts)


def _input_for(clusterer: Any, points: np.ndarray) -> np.ndarray:
    """The points or, for a clusterer that expects a precomputed matrix, that matrix."""
    metric, affinity = (str(getattr(clusterer, name, "")) for name in ("metric", "affinity"))
    if metric != "precomputed" and not affinity.startswith("precomputed"):
        return points
    check_memory(8 * len(points) ** 2, len(points), "Lower max_rows.")
    distances = cdist(points, points)
    if affinity == "precomputed":  # Similarities, not distances.
        np.exp(np.divide(distances, -distances.mean(), out=distances), out=distances)
    return distances
