"""What all the clusterers promise alike."""

import tracemalloc

import classical_twins as twins
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from cuboidrules import classical
from cuboidrules.classical import (
    CURE,
    DBSCAN,
    Agglomerative,
    Divisive,
    KMeans,
    KMedoids,
    TVTree,
    ZahnMST,
)

METHODS = list(classical.METHODS.values())
METRIC_METHODS = [KMedoids, DBSCAN, Agglomerative, Divisive, ZahnMST]
ESTIMATORS = [kind() for kind in [*METHODS, classical.MADScaler, classical.ClusterClassifier]]


@parametrize_with_checks([*ESTIMATORS, classical.ClusterClassifier(Agglomerative())])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "rows", [[[1.0]], [[1.0], [2.0]], np.ones((20, 3)), twins.rows_with_duplicates(1)]
)
def test_defaults_work_and_number_clusters_by_first_row(method, rows):
    model = method().fit(rows)
    in_order = list(dict.fromkeys(label for label in model.labels_ if label >= 0))
    assert in_order == list(range(model.n_clusters_))


@pytest.mark.parametrize("method", METRIC_METHODS)
@pytest.mark.parametrize(
    "metric",
    ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", lambda a, b: abs(a - b).max()],
)
def test_a_precomputed_matrix_gives_the_same_clusters(method, metric):
    rows = twins.rows_with_duplicates(2)
    matrix = classical.dissimilarity_matrix(rows, metric, p=3)
    untouched = matrix.copy()
    labels = method(metric="precomputed").fit_predict(matrix)
    assert labels.tolist() == method(metric=metric, p=3).fit_predict(rows).tolist()
    np.testing.assert_array_equal(matrix, untouched)


@pytest.mark.parametrize("method", METRIC_METHODS)
@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[0, -1], [-1, 0]], "Negative"),
        ([[0, 1], [np.nan, 0]], "NaN"),
        ([[0, np.inf], [np.inf, 0]], "infinity"),
        ([[1, 0.5], [0.5, 1]], "diagonal"),
    ],
)
def test_a_bad_matrix_is_refused(method, matrix, message):
    with pytest.raises(ValueError, match=message):
        method(metric="precomputed").fit(matrix)


@pytest.mark.parametrize("method", [method for method in METHODS if method is not DBSCAN])
@pytest.mark.parametrize("k", [0, -1, 9, 2.5])
def test_k_must_lie_between_one_and_the_rows(method, k):
    with pytest.raises(ValueError, match="n_clusters"):
        method(k).fit(twins.VALUES)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KMedoids(n_init=0), "n_init"),
        (KMedoids(metric="taxi"), "taxi"),
        (DBSCAN(-1), "eps"),
        (Agglomerative(linkage="nearest"), "linkage"),
        (Agglomerative(2, threshold=1), "not both"),
        (Agglomerative(linkage="centroid", threshold=1), "n_clusters"),
        (Agglomerative(linkage="centroid", metric="precomputed"), "euclidean"),
        (ZahnMST(depth=0), "depth"),
        (ZahnMST(factor=np.nan), "factor"),
        (CURE(shrink=1.1), "shrink"),
        (CURE(n_representatives=0), "n_representatives"),
        (TVTree(order=1), "order"),
        (TVTree(tol=-1), "tol"),
        (TVTree(tol=[1, 2]), "tol"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(twins.VALUES)


@pytest.mark.parametrize(
    "run",
    [
        KMedoids().fit,
        Agglomerative().fit,
        Divisive().fit,
        ZahnMST(metric="cosine").fit,
        DBSCAN(eps=10).fit,
        classical.dissimilarity_matrix,
    ],
)
def test_too_many_pairs_are_refused_with_the_remedy(run, monkeypatch):
    monkeypatch.setenv("CUBOIDRULES_MEMORY_GB", "0.01")
    with pytest.raises(classical.MatrixTooLargeError, match=r"2,000 rows need .* sample"):
        run(np.random.default_rng(0).random((2000, 2)))


def test_the_default_limit_refuses_eight_terabytes():
    with pytest.raises(MemoryError, match="1,000,000 rows"):
        Divisive().fit(np.arange(1e6)[:, None])


@pytest.mark.parametrize("model", [KMeans(n_init=1), ZahnMST(), CURE(), TVTree()], ids=repr)
def test_memory_is_linear_in_the_rows(model):
    rows = np.random.default_rng(0).normal(size=(3000, 3))
    clone(model).fit(rows[:50])  # Loads the kernels.
    tracemalloc.start()
    clone(model).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 700 * len(rows)


@pytest.mark.parametrize("model", [KMeans(2), TVTree()], ids=repr)
def test_dask_tells_fitted_clusterers_apart(model):
    tokenize = pytest.importorskip("dask.base").tokenize
    one, other = (clone(model).fit(twins.VALUES * factor) for factor in (1, 9))
    assert tokenize(one) != tokenize(other)
