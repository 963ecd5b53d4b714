import math
from fractions import Fraction
from itertools import product

import classical_twins as twins
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from cuboidrules.classical import Hierarchy, MADScaler, dissimilarity_matrix

TREE = {"root": [1, 2], 1: [11, 12], 2: [21], 11: [111, 112], 111: [1111], 112: [1121]}
MEDALS = ["gold", "silver", "bronze"]
ROWS = [(20, "red", "gold", 0), (30, "red", "silver", 0), (60, "blue", "bronze", 1)]
NAMES = ["age", "colour", "medal", "ill"]


def test_standardization():
    rows = np.array([[1, 0.1], [2, 0.1], [3, 0.1], [6, 0.1]])
    scaler = MADScaler().fit(rows)
    assert (scaler.mean_[0], scaler.scale_[0]) == (3, 1.5)
    assert_allclose(scaler.transform(rows), [[-4 / 3, 0], [-2 / 3, 0], [0, 0], [2, 0]])
    assert_allclose(scaler.transform([[9, 5]]), [[4, 0]])
    assert_allclose(scaler.inverse_transform(scaler.transform(rows)), rows)


@pytest.mark.parametrize("seed", range(4))
def test_standardization_matches_plain_loops(seed):
    rows = twins.rows_with_duplicates(seed)
    for values, scores in zip(rows.T, MADScaler().fit_transform(rows).T, strict=True):
        mean = sum(values) / len(values)
        deviation = sum(abs(value - mean) for value in values) / len(values)
        assert_allclose(scores, [(value - mean) / deviation for value in values])


@pytest.mark.parametrize(
    ("metric", "p", "expected"),
    [
        ("manhattan", 1, 7),
        ("euclidean", 2, 5),
        ("minkowski", 3, 4.497941),
        ("minkowski", 1.5, 5.584250),
        ("chebyshev", math.inf, 4),
    ],
)
def test_minkowski(metric, p, expected):
    assert dissimilarity_matrix([[1, 2], [4, 6]], metric, p=p)[0, 1] == pytest.approx(expected)
    rows = twins.rows_with_duplicates(3)
    assert_allclose(dissimilarity_matrix(rows, "minkowski", p=p), twins.distances(rows, p))


def test_binary():
    rows = [[1, 0, 0, 1, 0], [1, 1, 1, 1, 0], [0] * 5, [0] * 5]
    assert dissimilarity_matrix(rows, "symmetric_binary")[0, 1] == 2 / 5
    asymmetric = dissimilarity_matrix(rows, "asymmetric_binary")
    assert (asymmetric[0, 1], asymmetric[2, 3]) == (1 / 2, 0)
    assert_allclose(dissimilarity_matrix(rows, asymmetric=range(5)), asymmetric)


@pytest.mark.parametrize("metric", ["nominal", "mixed"])
def test_nominal(metric):
    rows = [("red", "S", "round"), ("red", "M", "flat")]
    assert dissimilarity_matrix(rows, metric)[0, 1] == pytest.approx(2 / 3)


def test_ordinal():
    expected = [[0, 0.5, 1], [0.5, 0, 0.5], [1, 0.5, 0]]
    assert_allclose(dissimilarity_matrix([[m] for m in MEDALS], ordinal={0: MEDALS}), expected)
    unused_level = pd.DataFrame({"medal": pd.Categorical(MEDALS[:2], MEDALS, ordered=True)})
    assert dissimilarity_matrix(unused_level)[0, 1] == 0.5
    assert not dissimilarity_matrix([["gold"], ["gold"]], ordinal={0: ["gold"]}).any()


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [(111, 1121, 1 / 4), (11, 11, 1 / 4), (11, 12, 1 / 2), (1, 11, 3 / 8), (1, 111, 11 / 32)],
)
def test_hierarchical_attribute(one, other, expected):
    tree = Hierarchy(TREE)
    assert tree.distance(one, other) == tree.distance(other, one) == expected
    in_matrix = dissimilarity_matrix([[one], [other]], hierarchies={0: TREE})[0, 1]
    assert in_matrix == tree.distance(one, other, zero_self=True) == expected * (one != other)


@pytest.mark.parametrize("seed", range(5))
def test_random_hierarchies_match_exact_recursion(seed):
    rng, children = np.random.default_rng(seed), {}
    for node in range(1, 15):
        children.setdefault(int(rng.integers(node)), []).append(node)
    values = rng.integers(15, size=20).tolist()
    expected = [[float(twins.tree_distance(children, a, b)) for b in values] for a in values]
    assert_allclose(Hierarchy(children).matrix(values, zero_self=False), expected)


@pytest.mark.parametrize(
    "tree", [{}, {1: [2], 3: [4]}, {0: [1, 2], 1: [2]}, {0: [], 1: [2], 2: [1]}]
)
def test_a_hierarchy_must_be_a_tree(tree):
    with pytest.raises(ValueError, match=r"root|twice"):
        Hierarchy(tree)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(ROWS, columns=NAMES), pl.DataFrame(ROWS, NAMES, orient="row")]
)
def test_mixed(frame):
    matrix = dissimilarity_matrix(frame, ordinal={"medal": MEDALS}, asymmetric=["ill"])
    assert_allclose(matrix, [[0, 1 / 4, 1], [1 / 4, 0, 13 / 16], [1, 13 / 16, 0]])


@pytest.mark.parametrize("seed", range(5))
def test_mixed_matches_exact_fractions(seed):
    rng = np.random.default_rng(seed)
    choices = [[0, 8], [-3, 0, 5], ["a", "b", "c"], MEDALS, ["no", "yes"], [1, 11, 111, 21], [7]]
    rows = [[options[rng.integers(len(options))] for options in choices] for _ in range(24)]
    for row in rows[12:]:
        row[rng.integers(1, 7)] = None
    rows += rows[10:14]
    weights = rng.integers(1, 4, size=7).tolist()
    rules = [
        *[lambda a, b: Fraction(abs(a - b), 8)] * 2,
        lambda a, b: a != b,
        lambda a, b: Fraction(abs(MEDALS.index(a) - MEDALS.index(b)), 2),
        lambda a, b: None if a == b == "no" else a != b,
        lambda a, b: 0 if a == b else twins.tree_distance(TREE, a, b),
        lambda a, b: 0,
    ]
    matrix = dissimilarity_matrix(
        rows, ordinal={3: MEDALS}, asymmetric={4: "yes"}, hierarchies={5: TREE}, weights=weights
    )
    for (i, one), (j, other) in product(enumerate(rows), repeat=2):
        cells = zip(rules, one, other, weights, strict=True)
        terms = [(rule(a, b), weight) for rule, a, b, weight in cells if None not in (a, b)]
        terms = [(gap, weight) for gap, weight in terms if gap is not None]
        expected = sum(gap * weight for gap, weight in terms) / sum(weight for _, weight in terms)
        assert matrix[i, j] == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([["tin"]], {"ordinal": {0: MEDALS}}, "'x0': 'tin' is not among its levels"),
        ([[3]], {"hierarchies": {0: TREE}}, "'x0': 3 is not in the hierarchy"),
        ([[1.0, None], [None, 2.0]], {}, "Rows 0 and 1 have no column to compare"),
        ([[0], [None]], {"asymmetric": [0]}, "no column to compare"),
        ([[2]], {"asymmetric": [0]}, "not 0 or 1"),
        ([[1]], {"asymmetric": ["ill"]}, "asymmetric lists 'ill'"),
        ([[1]], {"asymmetric": [0], "nominal": [0]}, "two kinds"),
        ([[1]], {"weights": [-1]}, "weights"),
        (np.empty((0, 2)), {}, "0 sample"),
        ([[np.nan]], {"metric": "euclidean"}, "NaN"),
        ([["a"], [None]], {"metric": "nominal"}, "missing values"),
        ([["a"]], {"metric": "euclidean"}, "needs rows of numbers"),
        ([[2]], {"metric": "symmetric_binary"}, "0 or 1"),
        ([[1]], {"metric": "minkowski", "p": 0.5}, "at least 1"),
        ([[0, 0], [1, 1]], {"metric": "cosine"}, "undefined"),
    ],
)
def test_bad_input_is_named(rows, options, message):
    with pytest.raises(ValueError, match=message):
        dissimilarity_matrix(rows, **options)


def test_a_column_named_like_an_id_counts_too():
    X = pd.DataFrame({"id": range(5), "a": [1, 3, 2, 5, 5]})
    renamed = X.rename(columns={"id": "b"})
    np.testing.assert_array_equal(dissimilarity_matrix(X), dissimilarity_matrix(renamed))
