from itertools import product

import classical_twins as twins
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from cuboidrules.classical import TVTree

ROWS = [(1, 1, 1), (2, 1, 9), (1, 2, 8), (8, 5, 5), (9, 5, 6), (8, 6, 5)]


def test_example():
    model = TVTree(tol=1).fit(ROWS)
    assert model.cuts_.tolist() == [(0, 0, 5), (1, 2, 4.5)]
    assert model.labels_.tolist() == [0, 1, 1, 2, 2, 2]
    assert model.active_.all()
    assert model.predict([(5, 0, 4.5), (5, 0, 4.6), (5.1, 0, 0)]).tolist() == [0, 1, 2]
    assert TVTree(tol=1, max_clusters=2).fit(ROWS).active_.sum(axis=1).tolist() == [2, 3]


@pytest.mark.parametrize(("seed", "grid"), list(product(range(8), [False, True])))
def test_tvtree_matches_brute_force(seed, grid):
    rows = twins.rows_with_duplicates(seed, grid=grid)
    per_column = np.arange(rows.shape[1])
    for tol, order, share, limit in [
        (None, 2, 0.1, None), (1, 3, 0.3, 6), (per_column, 4, 0, 9), (0, 2, 0.6, 5),
    ]:  # fmt: skip
        model = TVTree(tol=tol, order=order, min_share=share, max_clusters=limit).fit(rows)
        tol = 0.1 * np.ptp(rows, axis=0) if tol is None else tol
        assert model.labels_.tolist() == twins.tv_tree(rows, tol, order, share, limit)
        assert model.predict(rows).tolist() == model.labels_.tolist()


def test_neighbouring_floats_are_cut_apart():
    low = np.nextafter(1, 2)
    assert TVTree(tol=0).fit_predict(twins.column(low, np.nextafter(low, 2))).tolist() == [0, 1]


def test_too_few_leaves_warn():
    with pytest.warns(ConvergenceWarning, match="only 3 leaves"):
        TVTree(5, tol=1).fit(ROWS)


def test_n_clusters_gathers_whole_leaves():
    model = TVTree(2, tol=1).fit(ROWS)
    assert len(model.cuts_) == 2
    assert model.labels_.tolist() == model.predict(ROWS).tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_sparse_rows_match_brute_force(seed):
    rows = np.random.default_rng(seed).choice([-1.0, 0, 1], p=[0.05, 0.85, 0.1], size=(30, 10))
    labels = TVTree(tol=0, max_clusters=12).fit_predict(rows)
    assert labels.tolist() == twins.tv_tree(rows, 0, 2, 0.1, 12)
