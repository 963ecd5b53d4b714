import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.exceptions import DataConversionWarning

from cuboidrules.tables.targets import read_labels, read_values, read_weights, target_name

MAKERS = [list, np.array, pd.Series, pd.Categorical, pd.array, pl.Series, pa.array]


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize(
    ("low", "high"),
    [("a", "b"), ("1", "2"), (-1, 2**60), (0.0, 1.0), (False, True), (dt.date.min, dt.date.max)],
)
def test_labels_keep_their_type(make, low, high):
    classes, codes = read_labels(make([high, low, high]), 3)
    assert [(label, type(label)) for label in classes.tolist()] == [
        (low, type(low)),
        (high, type(high)),
    ]
    assert codes.tolist() == [1, 0, 1]


@pytest.mark.parametrize("dtype", ["int8", "float32", "U3", "M8[ns]"])
def test_numpy_labels_keep_their_dtype(dtype):
    y = np.array([2, 1]).astype(dtype)
    classes, codes = read_labels(y, 2)
    np.testing.assert_array_equal(classes[codes], y, strict=True)


def test_unused_categories_are_no_classes():
    assert read_labels(pd.Categorical([0.5], [0.5, 1.5]), 1)[0].tolist() == [0.5]


@pytest.mark.parametrize("y", [np.array([[1], [0]]), [[1], [0]], pl.DataFrame({"y": [1, 0]})])
def test_a_column_vector_warns(y):
    with pytest.warns(DataConversionWarning, match="A column-vector y was passed"):
        assert read_labels(y, 2)[1].tolist() == [1, 0]


@pytest.mark.parametrize("read", [read_labels, read_values])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y to be passed, but the target y is None"),
        ([1, 2, 3], "inconsistent numbers of samples"),
        (np.ones((2, 2)), "y should be a 1d array"),
        ("churn", r"Pass table\['churn'\] as y"),
        (pd.Series([1, None], name="churn"), "'churn' is missing .* first in row 1. Drop"),
        (pl.Series([1, None]), "missing"),
        (pa.array([1.0, np.nan]), "missing"),
        ([1, np.inf], "infinity"),
        (np.array([1j, 2]), "Complex data not supported"),
    ],
)
def test_bad_targets(read, y, message):
    with pytest.raises(ValueError, match=message):
        read(y, 2)


@pytest.mark.parametrize("make", [list, np.array, pd.array, pl.Series, pa.array])
def test_each_task_points_to_the_other(make):
    with pytest.raises(ValueError, match=r"Unknown label type: continuous.*regressor"):
        read_labels(make([0.5, 1.0]), 2)
    with pytest.raises(ValueError, match=r"must hold numbers.*classifier"):
        read_values(make(["a", "b"]), 2)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("cells", [[1, 0], [True, False]])
def test_values_are_float64(make, cells):
    np.testing.assert_array_equal(read_values(make(cells), 2), np.array([1.0, 0.0]), strict=True)


def test_target_name():
    named = [pd.Series([1], name="t"), pl.Series("t", [1]), pd.DataFrame({"t": [1]})]
    assert {target_name(y) for y in [*named, pa.table({"t": [1]})]} == {"t"}
    assert {target_name(y) for y in ([1], pd.Series([1]), pl.Series([1]), pa.array([1]))} == {None}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([2, 0, 5], [2, 0, 5]),
        ([0.5, 0, 1.5], [0.5, 0, 1.5]),
        ([0.25, 0, 0.75], [0.5, 0, 1.5]),
        ([1 / 49] * 49, [1] * 49),
        (2, [2, 2]),
    ],
)
def test_weights(given, expected):
    assert read_weights(given, len(expected)).tolist() == expected


def test_rescaling_ignores_row_order():
    weights = np.random.default_rng(0).lognormal(size=999)
    assert read_weights(weights, 999).tolist() == read_weights(weights[::-1], 999).tolist()[::-1]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([0, 0], "weight is zero"),
        ([1, -1], "-1.0 in row 1"),
        ([None, 1], "nan in row 0"),
        ([1, np.inf], "inf in row 1"),
        ([1], "one weight per row"),
        (np.ones((2, 2)), "one weight per row"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        read_weights(weights, 2)
