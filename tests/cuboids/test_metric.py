import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from bitarray import frozenbitarray
from cuboid_twins import box_of_cuboid, boxes_of_rows, mixed_table, plain_distance, plain_union

from cuboidrules import Cluster, CuboidMetric

SHAPES = pd.DataFrame({"size": [1, 3, 2, 7, 7, 0, 10], "colour": list("accabaa")})


def uniform(X, **parameters):
    return CuboidMetric(feature_weights="uniform", **parameters).fit(X)


def test_the_worked_example():
    metric = uniform(SHAPES)
    a, b, *others = metric.elementary(SHAPES[:5])
    merged = a | b
    assert (merged["size"].lower, merged["size"].upper) == (1, 3)
    assert merged["colour"].bits == frozenbitarray("101")
    assert [metric.distance(merged, row) for row in others] == pytest.approx([0, 0.2, 0.7])
    assert a["size"].upper == 1, "a union must leave its parts alone"


@pytest.mark.parametrize("p", [1, 2, 3.5])
@pytest.mark.parametrize(
    ("normalization", "scale"),
    [
        ("range", np.ptp),
        ("quarter_std", lambda v: v.std() / 4),
        ("four_std", lambda v: 4 * v.std()),
    ],
)
def test_union_and_distance_match_their_twins(normalization, scale, p):
    X, _ = mixed_table(150, seed=1, n_symbols=200)
    metric = CuboidMetric(normalization, [1, 2, 3, 4], p).fit(X)
    scales = [scale(X.whole.dropna().to_numpy()), 1, scale(X.real.dropna().to_numpy()), 1]
    rows = list(zip(metric.elementary(X), boxes_of_rows(X), strict=True))
    merged = [
        (a | b, plain_union(c, d)) for (a, c), (b, d) in zip(rows[:25], rows[-25:], strict=True)
    ]
    assert all(box_of_cuboid(cuboid) == box for cuboid, box in rows + merged)
    for (a, first), (b, second) in itertools.product(merged, rows[:40] + merged):
        expected = plain_distance(first, second, [0.1, 0.2, 0.3, 0.4], scales, p)
        assert metric.distance(a, b) == metric.distance(b, a)
        assert metric.distance(a, b) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("n_symbols", [1, 63, 64, 65, 128, 5000])
def test_bit_strings_have_any_length(n_symbols):
    X = pd.DataFrame({"code": [f"s{code:04}" for code in range(n_symbols)]})
    metric = uniform(X)
    rows = metric.elementary(X)
    ends = rows[0] | rows[-1]
    assert len(ends["code"].bits) == n_symbols
    assert set(ends["code"].bits.search(1)) == {0, n_symbols - 1}
    assert sum(metric.distance(ends, row) == 0 for row in rows) == min(n_symbols, 2)


def test_bits_follow_the_order_of_the_schema():
    X = pd.DataFrame({"colour": ["red", "blue"]})
    metric = uniform(X)
    assert metric.schema_.fields[0].symbols == ("blue", "red")
    assert metric.elementary(X)[0]["colour"].bits == frozenbitarray("01")


@pytest.mark.parametrize("p", [1, 2, 50, np.inf])
@pytest.mark.parametrize("size", [1e-300, 1.0, 1e300])
def test_the_float_beside_a_bound_is_not_covered(size, p):
    X = pd.DataFrame({"x": [0, size], "y": [0.0, 1.0]})
    metric = CuboidMetric(feature_weights=[0, 1], p=p).fit(X)
    a, b = metric.elementary(X)
    probes = [0, size, np.nextafter(0, -1), np.nextafter(size, np.inf), np.inf, -np.inf, np.nan]
    rows = metric.elementary(pd.DataFrame({"x": probes, "y": 0.5}))
    assert [metric.distance(a | b, row) > 0 for row in rows] == [False] * 2 + [True] * 5


def test_what_training_never_had_is_one_away():
    levels = ["S", "M", "L"]
    X = pd.DataFrame(
        {"x": [0, 1.0], "c": ["a", "b"], "o": pd.Categorical(["S", "L"], levels, True)}
    )
    metric = uniform(X)
    a, b = metric.elementary(X)
    new = pd.DataFrame({"x": [np.nan, 1, 1], "c": ["a", "z", "a"], "o": ["M", "M", "XL"]})
    distances = [metric.distance(a | b, row) for row in metric.elementary(new)]
    assert distances == pytest.approx([1 / 3] * 3)


def test_a_constant_column_divides_by_one():
    metric = uniform(pd.DataFrame({"x": [5.0, 5.0]}), normalization="quarter_std")
    assert metric.distance(*metric.elementary(pd.DataFrame({"x": [5.0, 7.0]}))) == 2


@pytest.mark.parametrize("numeric_target", [False, True])
def test_ids_and_noise_weigh_little_but_never_nothing(numeric_target):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "signal": rng.random(600),
            "id": [f"row{row}" for row in range(600)],
            "postcode": rng.integers(200, size=600).astype(str),
            "noise": rng.random(600),
            "constant": 1,
        }
    )
    weights = CuboidMetric().fit(X, X.signal if numeric_target else X.signal > 0.5).feature_weights_
    assert weights.sum() == pytest.approx(1)
    assert 0 < weights[1:].min() < weights[1:].max() < 0.02


def test_weights_are_in_the_ratio_of_the_information():
    y = np.random.default_rng(0).integers(4, size=20_000)
    X = pd.DataFrame({"two bits": y.astype(str), "one bit": y // 2})
    assert CuboidMetric().fit(X, y).feature_weights_ == pytest.approx([2 / 3, 1 / 3], abs=0.005)


def test_cuboids_are_values():
    a, b, c = uniform(SHAPES).elementary(SHAPES[:3])
    assert a | b == b | a == a | b | c != a
    assert pickle.loads(pickle.dumps(Cluster("x", a | b, 2))) == Cluster("x", a | b, 2)
    gappy = pd.DataFrame({"x": [np.nan, np.nan, 1.0]})
    first, second, _ = uniform(gappy).elementary(gappy)
    assert first == second
    assert repr(first) == "Cuboid(x: missing)"


def test_mistakes_are_named():
    metric = uniform(SHAPES)
    a = metric.elementary(SHAPES)[0]
    other = uniform(SHAPES[["size"]]).elementary(SHAPES)[0]
    with pytest.raises(ValueError, match="different columns"):
        a | other
    with pytest.raises(ValueError, match="different columns"):
        metric.distance(a, other)
    with pytest.raises(KeyError, match="sise"):
        a["sise"]
    with pytest.raises(ValueError, match="needs y"):
        CuboidMetric().fit(SHAPES)
    with pytest.raises(AttributeError, match="not fitted"):
        CuboidMetric().elementary(SHAPES)
