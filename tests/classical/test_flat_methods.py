from itertools import combinations, product

import classical_twins as twins
import numpy as np
import pytest
from classical_twins import VALUES, column
from sklearn.exceptions import ConvergenceWarning

from cuboidrules.classical import DBSCAN, KMeans, KMedoids


@pytest.mark.parametrize(
    ("init", "means", "error"),
    [
        ([[1], [9]], [2, 13.4], 175.2),
        ([25, 1], [48 / 7, 25], 916 / 7),
        ("k-means++", [48 / 7, 25], 916 / 7),
    ],
)
def test_kmeans_example(init, means, error):
    model = KMeans(2, init=init).fit(VALUES)
    assert model.cluster_centers_[:, 0] == pytest.approx(means)
    assert model.inertia_ == pytest.approx(error)
    assert model.predict(VALUES).tolist() == model.labels_.tolist()


@pytest.mark.parametrize("seed", range(6))
def test_kmeans_matches_plain_loop(seed):
    rows = twins.rows_with_duplicates(seed)
    start = np.unique(rows, axis=0)[[0, 9, -1]]
    assert KMeans(init=start).fit(rows).labels_.tolist() == twins.lloyd(rows, start)


@pytest.mark.parametrize("method", [KMeans, KMedoids])
def test_too_few_distinct_rows_warn(method):
    with pytest.warns(ConvergenceWarning, match="distinct"):
        model = method(3).fit(column(1, 1, 2, 2))
    assert model.inertia_ == 0


def test_kmedoids_example():
    model = KMedoids(2).fit(VALUES)
    assert model.cluster_centers_[:, 0].tolist() == [2, 11]
    assert model.inertia_ == 20
    assert model.predict(column(0, 6.5, 7)).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("seed", "k"), list(product(range(6), [1, 2, 5])))
def test_no_swap_improves_on_the_medoids(seed, k):
    rows = twins.rows_with_duplicates(seed, 70, grid=seed % 2)
    d = twins.distances(rows, 1)
    model = KMedoids(k, metric="manhattan", n_init=1, random_state=seed).fit(rows)
    medoids = set(model.medoid_indices_)
    assert len(medoids) == k
    assert model.inertia_ == pytest.approx(twins.medoid_cost(d, medoids))
    assert model.predict(rows).tolist() == model.labels_.tolist()
    for leaving, entering in product(medoids, range(len(rows))):
        assert twins.medoid_cost(d, medoids - {leaving} | {entering}) >= model.inertia_ - 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_kmedoids_finds_the_best_subset_of_a_few_rows(seed):
    d = twins.distances(twins.rows_with_duplicates(seed, 12))
    best = min(twins.medoid_cost(d, medoids) for medoids in combinations(range(12), 3))
    assert KMedoids(3, metric="precomputed").fit(d).inertia_ == pytest.approx(best)


def test_dbscan_example():
    model = DBSCAN(eps=1, min_samples=3).fit(VALUES)
    assert VALUES[model.core_sample_indices_, 0].tolist() == [2, 10, 11]
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1, 1, -1]


@pytest.mark.parametrize(("seed", "offset"), list(product(range(8), [0, 1e9])))
def test_dbscan_matches_components_of_core_rows(seed, offset):
    rows = twins.rows_with_duplicates(seed, grid=True) + offset
    eps = seed % 4
    cores, labels = twins.dbscan(twins.distances(rows), eps, 4)
    model = DBSCAN(eps, min_samples=4).fit(rows)
    assert (model.core_sample_indices_.tolist(), model.labels_.tolist()) == (cores, labels)


def test_the_default_radius_follows_the_scale_of_the_data():
    rows = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0], [12]], 100, axis=0)
    model = DBSCAN().fit(rows)
    assert model.n_clusters_ == 2
    assert DBSCAN().fit_predict(rows * 1024).tolist() == model.labels_.tolist()


@pytest.mark.parametrize("eps", [0, 2])
def test_dbscan_is_exact_on_wide_rows_far_from_the_origin(eps):
    rows = np.tile(twins.rows_with_duplicates(1, grid=True), 8) / 2 + 1e9
    rows = np.column_stack([rows, np.full(len(rows), 0.1)])
    labels = twins.dbscan(twins.distances(rows), eps, 2)[1]
    assert DBSCAN(eps, min_samples=2).fit_predict(rows).tolist() == labels
