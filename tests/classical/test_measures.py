import math

import classical_twins as twins
import numpy as np
import pytest

from cuboidrules.classical import centroid, cluster_distance, diameter, radius


def test_one_cluster():
    corners = [(0, 0), (6, 0), (0, 8), (6, 8)]
    assert centroid(corners).tolist() == [3, 4]
    assert radius(corners) == 5
    assert diameter(corners) == pytest.approx(math.sqrt(200 / 3))
    assert radius([(1, 2)]) == diameter([(1, 2)]) == 0


@pytest.mark.parametrize(
    ("kind", "expected"), [("min", 6), ("max", 17), ("mean", math.sqrt(126.25)), ("average", 12)]
)
def test_two_clusters(kind, expected):
    assert cluster_distance([(0, 0), (0, 8)], [(6, 0), (15, 0)], kind) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_measures_match_plain_loops(seed, monkeypatch):
    monkeypatch.setattr("cuboidrules.classical.measures._BLOCK_PAIRS", 50)
    rows = twins.rows_with_duplicates(seed)
    d = np.array(twins.distances(rows))
    to_centre = [math.dist(row, sum(rows) / 30) ** 2 for row in rows]
    assert radius(rows) == pytest.approx(math.sqrt(sum(to_centre) / 30))
    assert diameter(rows) == pytest.approx(math.sqrt((d**2).sum() / (30 * 29)))
    for kind, combine in [("single", np.min), ("complete", np.max), ("average", np.mean)]:
        assert cluster_distance(rows[:11], rows[11:], kind) == pytest.approx(combine(d[:11, 11:]))


def test_centroids_need_euclidean_distance():
    with pytest.raises(ValueError, match="euclidean"):
        cluster_distance([[0]], [[1]], "mean", metric="manhattan")
