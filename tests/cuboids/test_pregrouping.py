import numpy as np
import pandas as pd
import pytest
from mixed_tables import customers
from sklearn import cluster
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from cuboidrules import classical
from cuboidrules.cuboids.sampled_clustering import pregroup
from cuboidrules.tables.reading import read_table

CLUSTERERS = [
    *(method() for method in classical.METHODS.values()),
    classical.KMedoids(5, metric="precomputed"),
    classical.DBSCAN(metric="precomputed"),
    cluster.KMeans(),
    cluster.AgglomerativeClustering(4, metric="precomputed", linkage="average"),
    cluster.HDBSCAN(copy=True),
    cluster.SpectralClustering(3, affinity="precomputed"),
    GaussianMixture(4),
    make_pipeline(classical.MADScaler(), cluster.MiniBatchKMeans(6)),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=lambda clusterer: type(clusterer).__name__)
def test_groups_keep_outputs_apart_even_tiny_ones(clusterer):
    table = read_table(customers()[0])
    outputs = np.arange(table.n_rows) % 2
    outputs[:4] = 5, 5, 5, 9
    before = repr(clusterer)
    groups = pregroup(clusterer, table, outputs, seed=1)
    assert (pd.Series(outputs).groupby(groups).nunique() == 1).all()
    assert np.unique(groups).tolist() == list(range(groups.max() + 1))
    assert len(set(groups[outputs == 0])) > 1
    np.testing.assert_array_equal(groups, pregroup(clusterer, table, outputs, seed=1))
    assert repr(clusterer) == before
    assert not hasattr(clusterer, "labels_")


def test_noise_is_one_more_group():
    table = read_table(np.array([0, 0, 0, 50, 100, 100, 100, 200.0])[:, None])
    groups = pregroup(classical.DBSCAN(0.1, min_samples=3), table, np.zeros(8, int), seed=0)
    assert groups.tolist() == [1, 1, 1, 0, 2, 2, 2, 0]


@pytest.mark.parametrize("method", [classical.Divisive, classical.KMedoids])
def test_a_large_table_is_grouped_through_a_sample(method, monkeypatch):
    monkeypatch.setenv("CUBOIDRULES_MEMORY_GB", "0.05")
    rng = np.random.default_rng(0)
    blob = rng.integers(3, size=30_000)
    table = read_table(20.0 * blob[:, None] + rng.normal(size=(len(blob), 2)))
    groups = pregroup(method(3), table, np.zeros_like(blob), seed=0)
    assert len(set(zip(groups, blob, strict=True))) == len(set(groups)) == 3


@pytest.mark.parametrize("wrong", ["kmeans", classical.KMeans, classical.MADScaler()])
def test_anything_but_a_clusterer_is_refused(wrong):
    with pytest.raises(ValueError, match="not a clusterer"):
        pregroup(wrong, read_table(np.eye(3)), np.zeros(3, int), seed=0)
