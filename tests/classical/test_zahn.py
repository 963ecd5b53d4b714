from itertools import product

import classical_twins as twins
import pytest
from classical_twins import column

from cuboidrules.classical import Agglomerative, ZahnMST


def test_the_tested_edge_is_no_neighbour_of_itself():
    values = column(0, 5, 11, 91, 101, 113)
    model = ZahnMST(depth=2).fit(values)
    assert model.weights_[model.is_cut_].tolist() == [80]
    assert ZahnMST(depth=2, factor=80 / 8.26).fit(values).n_clusters_ == 2
    assert ZahnMST(depth=2, factor=80 / 8.25).fit(values).n_clusters_ == 1


def test_the_cut_differs_from_single_link():
    values = column(0, 1, 2, 6, 7, 8, 11, 16, 22, 27)
    assert ZahnMST().fit_predict(values).tolist() == [0] * 3 + [1] * 7
    assert Agglomerative(2, linkage="single").fit_predict(values).tolist() == [0] * 8 + [1] * 2


def test_equal_rows_are_joined_by_an_edge():
    assert ZahnMST().fit(column(0, 0, 5)).weights_.sum() == 5


@pytest.mark.parametrize(("seed", "grid"), list(product(range(8), [False, True])))
def test_zahn_matches_kruskal_and_plain_cuts(seed, grid):
    rows = twins.rows_with_duplicates(seed, grid=grid)
    d = twins.distances(rows)
    for factor, depth, k in [(2, 1, None), (1.2, 2, None), (1.5, 3, 4), (3, 1, 27)]:
        model = ZahnMST(k, factor=factor, depth=depth).fit(rows)
        assert model.labels_.tolist() == twins.zahn(d, factor, depth, k)
    assert sorted(map(tuple, model.edges_.tolist())) == sorted(twins.kruskal(d))
    single_link = Agglomerative(linkage="single").fit(rows).dendrogram_.heights
    assert model.weights_[::-1] == pytest.approx(single_link)
