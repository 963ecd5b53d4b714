from collections import Counter

import list_twins as twins
import numpy as np
import pandas as pd
import pytest


def distinct(X, y, weights=None):
    """Each distinct row's content and weight, in the order that the search sees them."""
    found = twins.training_of(X, y, weights).distinct
    rows = np.column_stack([np.nan_to_num(X, nan=-1), y])[found.rows]
    return list(zip(map(tuple, rows.tolist()), found.weights.tolist(), strict=True))


@pytest.fixture
def grid():
    rng = np.random.default_rng(0)
    return rng.choice([0, 1, 2.5, np.nan], (400, 3)), rng.integers(0, 2, 400)


def test_equal_rows_merge_as_a_counter_does(grid):
    X, y = grid
    expected = Counter(map(tuple, np.column_stack([np.nan_to_num(X, nan=-1), y]).tolist()))
    assert sorted(distinct(X, y)) == sorted(expected.items())


def test_row_order_does_not_show(grid):
    X, y = grid
    assert distinct(X[::-1], y[::-1]) == distinct(X, y)


def test_whole_weights_on_rows_that_all_differ_equal_repeats(grid):
    X, y, repeats = np.random.default_rng(0).random((400, 3)), grid[1], np.arange(400) % 3 + 1
    repeated = distinct(X.repeat(repeats, axis=0), y.repeat(repeats))
    assert distinct(X, y, repeats.astype(float)) == repeated


def test_constant_and_id_columns_change_nothing(grid):
    X, y = pd.DataFrame(grid[0], columns=list("abc")), grid[1]
    wider = X.assign(constant=1, empty=np.nan, id=[f"r{row}" for row in range(400)])
    plain, padded = (twins.training_of(table, y).distinct for table in (X, wider))
    assert plain.rows.tolist() == padded.rows.tolist()


def test_a_column_that_varies_only_late_still_counts():
    X = np.zeros((1000, 1))
    X[-1] = np.nan
    assert sorted(distinct(X, np.zeros(1000, int))) == [((-1, 0), 1), ((0, 0), 999)]
