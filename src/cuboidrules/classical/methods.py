"""The methods by name, and one call that clusters a raw table with any of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuboidrules.classical.agglomerative import Agglomerative
from cuboidrules.classical.base import check_count, cluster_count, number_by_first_row
from cuboidrules.classical.cure import CURE
from cuboidrules.classical.dbscan import DBSCAN
from cuboidrules.classical.divisive import Divisive
from cuboidrules.classical.kmeans import KMeans
from cuboidrules.classical.kmedoids import KMedoids
from cuboidrules.classical.tvtree import TVTree
from cuboidrules.classical.zahn import ZahnMST
from cuboidrules.cuboids.sampled_clustering import cluster_sample
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.numeric_encoding import NumericEncoding
from cuboidrules.tables.reading import read_table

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
    """The result of `cluster_table`."""

    labels: np.ndarray  # Numbered by first row; -1 is noise.
    clusterer: Any  # The clone that saw the encoded rows.
    n_sampled: int  # The rows that it saw. The others joined a cluster afterwards.
    ignored_columns: tuple[str, ...]  # Constant, empty and id columns.


def make_clusterer(method: str, **parameters: Any) -> Any:
    """A clusterer by its name in `METHODS` or its class name; case and hyphens do not matter."""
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
    """Cluster a raw table: numbers, text, dates and gaps.

    `method` is a name in `METHODS`, with its `parameters`, or any scikit-learn clusterer. Of a
    table longer than `max_rows`, a sample is clustered and the other rows are assigned.
    """
    if isinstance(method, str):
        method = make_clusterer(method, **parameters)
        if "random_state" in method.get_params():
            method.set_params(random_state=random_state)
    elif parameters:
        raise ValueError(f"Set {', '.join(parameters)} on the clusterer itself.")
    table = read_table(X, categorical_features)
    cluster_count(getattr(method, "n_clusters", None) or 1, np.empty(table.n_rows))
    encoding = NumericEncoding.learn(table)
    found, labels = cluster_sample(
        method, encoding, table, check_count(max_rows, "max_rows"), random_state
    )
    labels, _ = number_by_first_row(labels)
    return Clustering(labels, found.clusterer, len(found.sample), encoding.ignored)
