"""ClusterClassifier and cluster_table, on mixed tables with missing values."""

import numpy as np
import polars as pl
import pytest
from classical_twins import column
from mixed_tables import customers
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score

from cuboidrules.classical import (
    DBSCAN,
    METHODS,
    ClusterClassifier,
    KMeans,
    KMedoids,
    ZahnMST,
    cluster_table,
    make_clusterer,
)


@pytest.mark.parametrize(
    "clusterer", [*map(make_clusterer, METHODS), KMedoids(metric="precomputed")], ids=repr
)
def test_each_method_classifies_new_rows(clusterer):
    assert cross_val_score(ClusterClassifier(clusterer), *customers(), cv=3).mean() > 0.85


def test_clusters_and_noise_take_their_majority():
    X, y = column(0, 0, 0, 100, 100, 100, 50, 200), list("aabbbbcc")
    model = ClusterClassifier(DBSCAN(0.1, min_samples=3)).fit(X, y)
    assert model.class_counts_.tolist() == [[2, 1, 0], [0, 3, 0], [0, 0, 2]]
    assert model.predict(column(1, 99, 190)).tolist() == ["a", "b", "c"]
    assert model.predict_proba(column(1))[0] == pytest.approx([2 / 3, 1 / 3, 0])


def test_rows_outside_the_sample_are_counted():
    X, y = customers()
    model = ClusterClassifier(KMeans(3), max_rows=60).fit(pl.from_pandas(X), y)
    assert len(model.clusterer_.labels_) == 60
    assert model.class_counts_.sum() == len(y)
    assert model.score(X.assign(plan="unseen"), y) > 0.95


@pytest.mark.parametrize("method", ["kmeans", "k-medoids", "Agglomerative", "divisive", "CURE"])
@pytest.mark.parametrize("max_rows", [100, 1000])
def test_a_raw_table_is_clustered_by_name(method, max_rows):
    X, segments = customers()
    found = cluster_table(X, method, n_clusters=3, max_rows=max_rows)
    assert adjusted_rand_score(segments, found.labels) > 0.9
    assert list(dict.fromkeys(found.labels)) == [0, 1, 2]
    assert found.n_sampled == min(max_rows, len(X))
    assert found.ignored_columns == ("code", "rank", "country", "note")


def test_names_and_parameters_are_checked():
    assert isinstance(make_clusterer("ZahnMST"), ZahnMST)
    with pytest.raises(ValueError, match="Did you mean 'kmeans'"):
        make_clusterer("kmean")
    with pytest.raises(ValueError, match="dbscan takes no n_clusters"):
        make_clusterer("dbscan", n_clusters=2)
    with pytest.raises(ValueError, match="n_clusters"):
        cluster_table(np.eye(3), n_clusters=4)


def test_a_bare_clusterer_points_from_a_mixed_table_to_cluster_table():
    with pytest.raises(ValueError, match=r"'plan' holds text.*cluster_table"):
        KMedoids(2).fit(pl.DataFrame({"age": [1, 2, 3], "plan": ["a", "b", "a"]}))
