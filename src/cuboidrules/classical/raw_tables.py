"""Runs any method, perhaps by name, on a raw table: to segment it, or to classify its rows."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from cuboidrules.classical.base import check_clusters, check_count, number_by_first_row
from cuboidrules.classical.centres import KMeans, KMedoids
from cuboidrules.classical.cure import CURE
from cuboidrules.classical.dbscan import DBSCAN
from cuboidrules.classical.hierarchical import Agglomerative, Divisive
from cuboidrules.classical.tvtree import TVTree
from cuboidrules.classical.zahn import ZahnMST
from cuboidrules.constructors import with_constructor
from cuboidrules.cuboids.sampled_clustering import cluster_sample
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.numeric_encoding import NumericEncoding
from cuboidrules.tables.reading import read_like, read_table
from cuboidrules.tables.targets import read_labels

METHODS: dict[str, Any] = {
    "kmeans": KMeans,
    "kmedoids": KMedoids,
    "dbscan": DBSCAN,
    "agglomerative": Agglomerative,
    "divisive": Divisive,
    "zahn": ZahnMST,
    "cure": CURE,
    "tvtree": TVTree,
}


@dataclass(frozen=True, eq=False)
class Clustering:
    """The result of `cluster_table`.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        Clusters are numbered by their first row. Noise is -1.
    clusterer : the clone that saw the encoded rows
    n_sampled : int
        The rows that it saw. The others joined a cluster afterwards.
    ignored_columns : tuple of str
        Constant, empty and id columns.
    """

    labels: np.ndarray
    clusterer: Any
    n_sampled: int
    ignored_columns: tuple[str, ...]


def make_clusterer(method: str, **parameters: Any) -> Any:
    """Make a clusterer by name.

    Parameters
    ----------
    method : str
        A name in `METHODS`, or a class name. Case and hyphens do not matter.
    **parameters
        The clusterer's own.

    Returns
    -------
    clusterer
    """
    known = METHODS | {kind.__name__.lower(): kind for kind in METHODS.values()}
    name = "".join(filter(str.isalnum, method.lower()))
    if name not in known:
        raise ValueError(
            f"There is no method {method!r}.{suggestion(name, METHODS)} "
            f"The methods are {', '.join(METHODS)}."
        )
    clusterer = known[name]()
    allowed = clusterer.get_params()
    if unknown := [parameter for parameter in parameters if parameter not in allowed]:
        raise ValueError(f"{method} takes no {unknown[0]}. It takes {', '.join(allowed)}.")
    return clusterer.set_params(**parameters)


def cluster_table(
    X: Any,
    method: Any = "kmeans",
    *,
    categorical_features: Any = None,
    max_rows: int = 10_000,
    random_state: int = 0,
    **parameters: Any,
) -> Clustering:
    """Cluster a raw table.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Numbers, text, dates and missing values.
    method : str or scikit-learn clusterer, default="kmeans"
        A name is one of `METHODS`.
    categorical_features : list, optional
        Columns to treat as nominal: names, positions or a mask.
    max_rows : int, default=10000
        Of a longer table, a sample is clustered and the other rows are assigned.
    random_state : int, default=0
        Seeds the sample, and a clusterer that is named or has no seed.
    **parameters
        Those of a named method.

    Returns
    -------
    Clustering
    """
    if isinstance(method, str):
        method = make_clusterer(method, **parameters)
        if "random_state" in method.get_params():
            method.set_params(random_state=random_state)
    elif parameters:
        raise ValueError(f"Set {', '.join(parameters)} on the clusterer itself.")
    table = read_table(X, categorical_features)
    check_clusters(getattr(method, "n_clusters", None) or 1, table.n_rows)
    encoding = NumericEncoding.learn(table)
    found, labels = cluster_sample(
        method, encoding, table, check_count(max_rows, "max_rows"), random_state
    )
    labels, _ = number_by_first_row(labels)
    return Clustering(labels, found.clusterer, len(found.sample), encoding.ignored)


@with_constructor
class ClusterClassifier(ClassifierMixin, BaseEstimator):
    """Clusters the rows of a raw table without their classes, then labels each cluster.

    Parameters
    ----------
    clusterer : scikit-learn clusterer, optional
        By default `KMeans()`. Noise counts as one more cluster.
    categorical_features : list, optional
        Columns to treat as nominal: names, positions or a mask.
    max_rows : int, default=5000
        The most rows that the clusterer sees. Other rows and new ones go by its `predict` or, if it
        has none, by the nearest row that it saw.
    random_state : int, RandomState or None, default=0
        Seeds the sample, and a clusterer that has no seed.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    clusterer_ : the fitted clone of `clusterer`
    n_clusters_ : int
    class_counts_ : ndarray of shape (n_clusters + 1, n_classes)
        Noise comes last.
    """

    clusterer: Any = field(default=None, kw_only=False)
    categorical_features: Any = None
    max_rows: int = 5_000
    random_state: Any = 0

    def fit(self, X: Any, y: Any) -> Self:
        """Cluster the rows, and count each cluster's classes.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Numbers, text, dates and missing values.
        y : array-like of shape (n_rows,)

        Returns
        -------
        self
        """
        table = read_table(X, self.categorical_features)
        validate_data(self, X, y, skip_check_array=True)
        self.classes_, codes = read_labels(y, table.n_rows)
        self._schema = table.schema
        self._clustering, labels = cluster_sample(
            KMeans(random_state=None) if self.clusterer is None else self.clusterer,
            NumericEncoding.learn(table),
            table,
            check_count(self.max_rows, "max_rows"),
            int(check_random_state(self.random_state).randint(2**31 - 1)),
        )
        self.clusterer_, self.n_clusters_ = self._clustering.clusterer, int(labels.max()) + 1
        self.class_counts_ = np.zeros((self.n_clusters_ + 1, len(self.classes_)), dtype=np.int64)
        np.add.at(self.class_counts_, (labels, codes), 1)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The class shares in each row's cluster, or in all rows if that cluster was empty.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        check_is_fitted(self)
        n_axes = len(getattr(X, "shape", ()))
        if n_axes == 2:  # `read_like` has the better message for anything else.
            validate_data(self, X, reset=False, skip_check_array=True)
        table = read_like(X, self._schema).finite()
        counts = self.class_counts_[self._clustering.assign(table).clip(max=self.n_clusters_)]
        counts[~counts.any(axis=1)] = self.class_counts_.sum(axis=0)
        return counts / counts.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """The majority class of each row's cluster; of equals, the first.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
