"""What the clusterers share: reading their input, and counting and numbering clusters."""

import math
import numbers
import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from cuboidrules.classical.distances import check_matrix, check_points, distance_matrix
from cuboidrules.constructors import with_constructor
from cuboidrules.cuboids.sampled_clustering import count_distinct
from cuboidrules.tables.reading import read_table
from cuboidrules.tables.schema import Kind

DEFAULT_CLUSTERS = 8


class Clusterer(ClusterMixin, BaseEstimator):
    """A clusterer of numeric rows."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Finite numbers. With `metric="precomputed"`, the square matrix of dissimilarities.
        y : ignored

        Returns
        -------
        self
        """
        self._check_parameters()
        self._fit(self._read(X))
        return self

    def _check_parameters(self) -> None:
        """Refuse parameters that no input could suit."""

    def _fit(self, points: np.ndarray, /) -> None:
        raise NotImplementedError

    def _read(self, X: Any, reset: bool = True) -> np.ndarray:
        """The rows to fit or, without `reset`, to predict."""
        if not reset:
            check_is_fitted(self)
        try:
            points = validate_data(
                self, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite=False
            )
        except TypeError, ValueError:
            _refuse_raw_columns(X)
            raise
        return check_points(points)

    def _store_labels(self, labels: np.ndarray) -> np.ndarray:
        """Number clusters by first row. Gives the old label of each new one."""
        self.labels_, old_labels = number_by_first_row(labels)
        self.n_clusters_ = len(old_labels)
        return old_labels


@with_constructor
class MetricClusterer(Clusterer):
    """A clusterer that needs only dissimilarities, and so can take them precomputed."""

    metric: Any = "euclidean"
    p: float = 2

    @property
    def _is_precomputed(self) -> bool:
        return self.metric == "precomputed"

    def _read(self, X: Any, reset: bool = True) -> np.ndarray:
        if not (self._is_precomputed and reset):
            return super()._read(X, reset)
        matrix = validate_data(self, X, dtype=np.float64, order="C", ensure_all_finite=False)
        return check_matrix(matrix)

    def _matrix(self, data: np.ndarray) -> np.ndarray:
        return data if self._is_precomputed else distance_matrix(data, self.metric, self.p)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._is_precomputed
        return tags


def _refuse_raw_columns(X: Any) -> None:
    if not hasattr(X, "columns"):
        return
    for field in read_table(X).fields:
        if field.kind is Kind.TIME or any(isinstance(symbol, str) for symbol in field.symbols):
            raise ValueError(
                f"Column {field.name!r} holds {'text' if field.symbols else 'dates'}, but this "
                "clusterer takes numbers. For a mixed table, use cluster_table(X, clusterer)."
            ) from None


def check_count(value: Any, name: str, least: int = 1) -> int:
    return int(check_scalar(value, name, numbers.Integral, min_val=least))


def check_number(value: Any, name: str, least: float = 0.0, most: float = math.inf) -> float:
    if not least <= check_scalar(value, name, numbers.Real) <= most:  # Also refuses NaN.
        raise ValueError(f"{name} must be between {least:g} and {most:g}, not {value!r}.")
    return float(value)


def cluster_count(n_clusters: Any, data: np.ndarray) -> int:
    """The number of clusters to make. None means 8, or as many as there are distinct rows."""
    if n_clusters is None:
        return count_distinct(data, DEFAULT_CLUSTERS)
    return check_clusters(n_clusters, len(data))


def check_clusters(n_clusters: Any, n_rows: int) -> int:
    if not isinstance(n_clusters, numbers.Integral) or not 1 <= int(n_clusters) <= n_rows:
        raise ValueError(
            f"n_clusters must be a whole number from 1 to the number of rows "
            f"(n_samples={n_rows}), not {n_clusters!r}."
        )
    return int(n_clusters)


def warn_of_few_clusters(reason: str) -> None:
    warnings.warn(f"{reason} Lower n_clusters.", ConvergenceWarning, stacklevel=3)


def number_by_first_row(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """New labels, in which noise stays -1, and the old label of each new one."""
    new_labels, old_labels = pd.arrays.IntegerArray(labels, mask=labels < 0).factorize()
    return new_labels, old_labels.to_numpy()
