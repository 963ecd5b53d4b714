from functools import partial

import numpy as np
import pytest
from cuboid_twins import boxes_of_rows, mixed_table, plain_distance, plain_merge

from cuboidrules import Cuboid, CuboidMetric
from cuboidrules.cuboids import covering
from cuboidrules.cuboids.cuboid import take_cuboids
from cuboidrules.cuboids.metric import elementary_cuboids
from cuboidrules.cuboids.neighbours import build_tree, nearest_items
from cuboidrules.jit.threads import Threads
from cuboidrules.tables.reading import read_table


def prepared(X, y, **parameters):
    metric = CuboidMetric(**parameters).fit(X, y)
    measure = partial(
        plain_distance, weights=metric.feature_weights_, scales=metric.scales_, p=metric.p
    )
    return metric, elementary_cuboids(metric.space, read_table(X)), measure


def twin_clusters(X, y, measure, strays, max_failures):
    boxes, clusters = boxes_of_rows(X), []
    for output in np.unique(y):
        rows = np.flatnonzero(y == output)

        def stands(box, output=output):
            inside = y[[measure(box, row) == 0 for row in boxes]]
            return (inside != output).sum() <= strays * (inside == output).sum()

        merged = plain_merge([boxes[row] for row in rows], measure, stands, max_failures)
        clusters += [rows[members].tolist() for members in merged]
    return sorted(clusters)


@pytest.mark.parametrize(("seed", "max_failures"), [(0, 1), (1, 3), (2, 99), (3, 99)])
@pytest.mark.parametrize("tolerance", [0.0, 0.5])
def test_exact_merging_matches_its_twin(seed, max_failures, tolerance, monkeypatch):
    monkeypatch.setattr(covering, "_MAX_FAILURES", max_failures)
    X, y = mixed_table(50, seed)
    metric, rows, measure = prepared(X, y)
    test = covering.exact_test(metric.space, rows, y, np.ones(len(y)), np.full(3, tolerance))
    _, owners = covering.cover_rows(metric.space, rows, y, y, test, Threads())
    found = sorted(np.flatnonzero(owners == owner).tolist() for owner in set(owners))
    assert found == twin_clusters(X, y, measure, tolerance, max_failures)


def test_widening_keeps_a_margin_from_other_rows():
    X, y = np.array([[0.0], [4], [5.5], [100]]), np.array([0, 0, 1, 1])
    metric, rows, _ = prepared(X, y, feature_weights="uniform")
    for widening, merges in ((0.3, True), (0.4, False)):
        test = covering.exact_test(metric.space, rows, y, np.ones(4), np.zeros(2), widening)
        _, owners = covering.cover_rows(metric.space, rows, y, y, test, Threads())
        assert (owners[0] == owners[1]) == merges


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("n_items", [1, 9, 300])
def test_the_tree_finds_what_a_full_search_finds(n_items, p):
    X, y = mixed_table(340, seed=5, n_symbols=150)
    metric, rows, _ = prepared(X.round(), y, normalization="quarter_std", p=p)
    cuboids = [Cuboid(metric.schema_.fields, rows, row) for row in range(len(X))]
    tree = build_tree(metric.space, take_cuboids(rows, np.arange(n_items)))
    asked = take_cuboids(rows, np.arange(300, 340))
    nearest, distances, least = nearest_items(metric.space, tree, asked, 5)
    full = np.array([[metric.distance(a, b) for b in cuboids[:n_items]] for a in cuboids[300:]])
    np.testing.assert_array_equal(nearest, full.argsort(axis=1, kind="stable")[:, :5])
    np.testing.assert_array_equal(distances, np.sort(full, axis=1)[:, :5])
    assert (least <= distances[:, 0] + 1e-12).all()
