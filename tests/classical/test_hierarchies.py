from itertools import product

import classical_twins as twins
import numpy as np
import pytest
from classical_twins import FIVE_POINTS
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.datasets import load_iris

from cuboidrules.classical import Agglomerative, Divisive

# Eurostat's 1993 figures for twelve countries, as in `agriculture` of R's cluster package.
AGRICULTURE = np.transpose(
    [
        [16.8, 21.3, 18.7, 5.9, 11.4, 17.8, 10.9, 16.6, 21.0, 16.4, 7.8, 14.0],
        [2.7, 5.7, 3.5, 22.2, 10.9, 6.0, 14.0, 8.5, 3.5, 4.3, 17.4, 2.3],
    ]
)


def spelled_levels(model):
    return [
        (height, " ".join("".join("ABCDE"[row] for row in cluster) for cluster in partition))
        for height, partition in model.fit(FIVE_POINTS).dendrogram_.levels()
    ]


@pytest.mark.parametrize(
    ("linkage", "upper_levels"),
    [
        ("single", [(2, "ABCD E"), (3, "ABCDE")]),
        ("complete", [(3, "ABE CD"), (5, "ABCDE")]),
        ("average", [(2.5, "ABCD E"), (3.5, "ABCDE")]),
    ],
)
def test_five_points_merge(linkage, upper_levels):
    levels = spelled_levels(Agglomerative(linkage=linkage, metric="precomputed"))
    assert levels == [(0, "A B C D E"), (1, "AB CD E"), *upper_levels]


@pytest.mark.parametrize(
    ("linkage", "labels"), [("single", [0, 0, 0, 0, 1]), ("complete", [0, 0, 1, 1, 2])]
)
def test_a_threshold_includes_merges_at_its_height(linkage, labels):
    model = Agglomerative(linkage=linkage, metric="precomputed", threshold=2)
    assert model.fit_predict(FIVE_POINTS).tolist() == labels


def test_a_cut_gives_exactly_k_clusters_under_ties():
    dendrogram = Agglomerative(metric="precomputed").fit(FIVE_POINTS).dendrogram_
    assert [len(set(dendrogram.cut(k))) for k in range(1, 6)] == [1, 2, 3, 4, 5]


def test_centroid_heights_can_fall():
    dendrogram = Agglomerative(2, linkage="centroid").fit([(0, 0), (10, 0), (5, 9)]).dendrogram_
    assert dendrogram.heights == pytest.approx([10, 9])
    assert dendrogram.cut(2).tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="fall"):
        dendrogram.cut(height=9.5)


@pytest.mark.parametrize(
    ("seed", "linkage"), list(product(range(4), ["single", "complete", "centroid", "average"]))
)
def test_agglomerative_matches_naive_merging(seed, linkage):
    rows = twins.rows_with_duplicates(seed, 20)
    labels, heights = twins.agglomerate(rows, 3, linkage)
    model = Agglomerative(3, linkage=linkage).fit(rows)
    assert model.labels_.tolist() == labels
    assert model.dendrogram_.heights[:-2] == pytest.approx(heights)


def test_five_points_split():
    levels = spelled_levels(Divisive(metric="precomputed"))
    assert levels == [(0, "A B C D E"), (1, "AB CD E"), (4, "ABCD E"), (5, "ABCDE")]


def test_divisive_agrees_with_r():
    assert np.bincount(Divisive(3).fit_predict(load_iris().data)).tolist() == [53, 60, 37]
    heights = Divisive().fit(AGRICULTURE).dendrogram_.heights
    assert heights[-2:] == pytest.approx([12.567418, 24.035391])


@pytest.mark.parametrize("seed", range(16))
def test_divisive_matches_exact_splitting_at_every_level(seed):
    # Whole numbers keep the twin's ties exact. A far outlier would spoil running sums.
    rows = twins.rows_with_duplicates(seed, 24, grid=seed % 3 > 0)
    rows[7] += 1e15 * (seed % 5 == 0) * (seed % 3 == 0)
    rows = rows if seed % 3 else np.round(rows * 1000)
    partitions, heights = twins.diana(twins.distances(rows, 1))
    dendrogram = Divisive(metric="manhattan").fit(rows).dendrogram_
    assert is_valid_linkage(dendrogram.linkage)
    # The twin's `sum` rounds the outlier's distances differently.
    assert dendrogram.heights[::-1].tolist() == pytest.approx(heights, rel=1e-15)
    assert [dendrogram.cut(k).tolist() for k in range(1, 25)] == partitions


def test_the_plot_shows_labels_as_text():
    names = ["$a^$", "B", "C", "D", "E"]
    ax = Figure().subplots()
    Divisive(metric="precomputed").fit(FIVE_POINTS).dendrogram_.plot(names, ax)
    ax.figure.draw_without_rendering()
    assert sorted(label.get_text() for label in ax.get_xticklabels()) == names


def test_the_plot_of_a_deep_tree_is_truncated():
    chain = np.arange(1500.0)[:, None] ** 2
    ax = Agglomerative(linkage="single").fit(chain).dendrogram_.plot(ax=Figure().subplots())
    assert len(ax.get_xticklabels()) == 40
