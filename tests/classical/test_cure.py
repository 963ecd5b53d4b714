from itertools import product

import classical_twins as twins
import pytest

from cuboidrules.classical import CURE, Agglomerative


def test_example():
    values = twins.column(0, 2, 7, 20, 24)
    assert CURE(1, n_representatives=2, shrink=0.5).fit(values).heights_.tolist() == [2, 4, 5.5, 16]
    model = CURE(2, n_representatives=2, shrink=0.5).fit(values)
    assert [sorted(points[:, 0]) for points in model.representatives_] == [[1.5, 5], [21, 23]]


@pytest.mark.parametrize(("seed", "shrink"), list(product(range(4), [0, 1])))
def test_the_extremes_are_single_and_centroid_linkage(seed, shrink):
    rows = twins.rows_with_duplicates(seed, 200)
    model = CURE(4, n_representatives=200, shrink=shrink).fit(rows)
    linked = Agglomerative(4, linkage=["single", "centroid"][shrink]).fit(rows)
    assert model.labels_.tolist() == linked.labels_.tolist()
    assert model.heights_ == pytest.approx(linked.dendrogram_.heights[:-3])


@pytest.mark.parametrize("seed", range(12))
def test_cure_matches_naive_merging(seed):
    rows, n_representatives = twins.rows_with_duplicates(seed), [1, 2, 5][seed % 3]
    labels, heights = twins.cure(rows, 3, n_representatives, 0.3)
    model = CURE(3, n_representatives=n_representatives).fit(rows)
    assert model.labels_.tolist() == labels
    assert model.heights_ == pytest.approx(heights)


@pytest.mark.parametrize(("seed", "k"), list(product(range(4), [3, 12, 27])))
def test_ties_go_to_the_lowest_rows(seed, k):
    rows = twins.rows_with_duplicates(seed, grid=True)
    labels = CURE(k, n_representatives=2, shrink=0).fit_predict(rows)
    assert labels.tolist() == twins.cure(rows, k, 2, 0)[0]
