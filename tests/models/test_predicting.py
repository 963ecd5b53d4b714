import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from awkward_rules import examples, seeded
from counted_lists import learned_list
from hypothesis import given, settings

from cuboidrules import Interval, Missing, Rule, RuleForest, RuleList, SymbolSet
from cuboidrules.models.cuts import Cuts
from cuboidrules.tables.reading import read_table
from cuboidrules.tables.targets import read_labels


def numbered(bodies, X):
    rules = tuple(Rule(tuple(body), float(index)) for index, body in enumerate(bodies))
    return RuleList(rules, Rule((), -1.0), read_table(X).schema)


def learned(bodies, X, y, weights=None, class_weights=None):
    classes, codes = read_labels(y, len(y))
    return learned_list(bodies, read_table(X), codes, weights, classes, class_weights, "y")


@pytest.mark.slow
@settings(seeded, max_examples=100)
@given(examples())
def test_awkward_lists_agree_with_testing_cell_by_cell(example):
    rules = example.ordered
    arrow = pa.Table.from_pandas(example.frame)
    for X in (example.frame, arrow, pl.from_arrow(arrow)):
        assert rules.apply(X).tolist() == example.deciding
        assert rules.predict(X).tolist() == example.outputs
        assert rules.explain(X)["rule"].tolist() == example.deciding


@pytest.mark.parametrize("n_rules", [0, 1, 63, 64, 65, 500])
@pytest.mark.parametrize("n_rows", [0, 1, 257, 30_000])
def test_long_lists_agree_with_numpy(n_rules, n_rows):
    rng = np.random.default_rng(n_rules)
    X = rng.integers(300, size=(n_rows, 3)).astype(np.float32)
    X[rng.random(X.shape) < 0.05] = np.nan
    lowers = rng.integers(300, size=(n_rules, 3)).tolist()
    bodies = [[Interval(f"x{j}", low, low + 60) for j, low in enumerate(box)] for box in lowers]
    expected = np.full(n_rows, n_rules)
    for index, box in reversed(list(enumerate(np.array(lowers)))):
        expected[((box < X) & (box + 60 >= X)).all(axis=1)] = index
    X.flags.writeable = False
    np.testing.assert_array_equal(numbered(bodies, np.ones((1, 3))).apply(X), expected)


def test_float32_is_compared_as_float64():
    rules = numbered([[Interval("x0", upper=0.1)]], [[1.0]])
    assert rules.apply(np.array([[0.1]], dtype=np.float32)).tolist() == [1]
    assert rules.apply([[0.1], [-np.inf], [np.inf]]).tolist() == [0, 0, 1]


def test_an_unseen_level_fails_intervals_and_is_not_missing():
    X = {"size": pd.Categorical(["s"], ["s", "m", "l"], ordered=True)}
    bodies = [[Interval("size", upper=1, or_missing=True)], [SymbolSet("size", ("l",), True)]]
    assert numbered(bodies, X).apply({"size": ["s", None, "xl", "l"]}).tolist() == [0, 0, 1, 2]


def test_symbol_sets_on_numbers_and_repeated_columns():
    bodies = [[SymbolSet("x0", (1, 3), negated=True), Interval("x0", upper=3)]]
    rows = [[1], [2], [3], [4], [None]]
    assert numbered(bodies, [[1]]).apply(rows).tolist() == [1, 0, 1, 1, 1]


def test_an_absent_column_names_its_rule():
    rules = numbered([[Interval("agee", 30)]], {"agee": [1]})
    with pytest.raises(ValueError, match=r"no column 'agee'.*mean 'age'.*Rule 0.*IF agee > 30"):
        rules.predict({"age": [1]})


def test_written_rules_do_not_guess_the_order_of_an_arrays_columns():
    rules = RuleList.from_text("IF b > 0 AND a > 5 THEN yes\nELSE no")
    with pytest.raises(ValueError, match="X has no column names"):
        rules.predict(np.ones((1, 2)))
    assert RuleList.from_text("IF x2 > 0 THEN yes\nELSE no").apply([[0, 0, 1]]).tolist() == [0]


def test_text_that_is_read_like_a_model_knows_its_columns():
    model = learned([[Interval("a", 1), Interval("b", 1)]], {"a": [1, 2], "b": [1, 2]}, [0, 1])
    rules = RuleList.from_text("IF b > 5 AND a < 5 THEN 1\nELSE 0", like=model)
    assert rules.predict([[0, 9]]).tolist() == [1]


def test_predicting_leaves_the_pickle_as_it_was():
    rules = learned([[Interval("x0", 1)]], [[1], [2]], ["a", "b"])
    before = pickle.dumps(rules)
    rules.predict([[1]])[0] = "changed"
    assert pickle.dumps(rules) == before
    assert pickle.loads(before).predict([[1], [2]]).tolist() == ["a", "b"]


def test_shares_are_weighted_and_smoothed_but_counts_are_not():
    rules = learned([], [[0]] * 4, list("aaab"), class_weights=[0.5, 2.5])
    assert rules.default.tally.counts == (3, 1)
    assert rules.predict_proba([[0]]).tolist() == [[2 / 5, 3 / 5]]
    assert rules.predict([[0]]).tolist() == ["b"]


def test_ties_go_to_the_first_class():
    assert learned([], [[0], [0]], [7, 3]).default.output == 3


def test_rules_without_rows_go_and_an_empty_else_gives_way():
    bodies = [[Interval("x0", 2)], [Interval("x0", 1)], [Missing("x0")], [Interval("x0", 0)]]
    rules = learned(bodies, [[1], [2], [3]], list("baa"), weights=np.array([1.0, 1, 0]))
    assert [rule.cluster for rule in rules] == [0]
    assert (rules.default.output, rules.default.conditions) == ("b", ())


def test_untested_symbols_are_not_kept():
    X = {"name": ["Ann", "Bo"], "plan": ["x", "y"]}
    rules = learned([[SymbolSet("plan", ("x",))]], X, [0, 1])
    assert b"Ann" not in pickle.dumps(rules)


@pytest.mark.parametrize(
    ("values", "output"),
    [([0.1] * 3, 0.1), ([1_000_120.25] * 7, 1_000_120.25), ([10, 20, 40], 23.3), ([-1, 1.001], 0)],
)
def test_a_regression_then_is_a_short_mean(values, output):
    table = read_table([[0]] * len(values))
    rules = learned_list([], table, np.array(values, float))
    assert rules.default.output == output


def test_counting_ignores_row_order():
    rng = np.random.default_rng(0)
    X, y, weights = rng.random((999, 1)), rng.normal(1e6, 3, 999), rng.random(999)
    first, second = (
        learned_list([[Interval("x0", 0.5)]], read_table(X[rows]), y[rows], weights[rows])
        for rows in (slice(None), rng.permutation(999))
    )
    assert first == second


def test_a_forest_averages_lists_that_test_different_columns():
    X = pd.DataFrame({"plan": list("xxyy"), "town": list("pqpq"), "unused": list("abcd")})
    y = list("aaab")
    lists = [learned([[SymbolSet(c, (s,))]], X, y) for c, s in [("plan", "y"), ("town", "q")]]
    forest = pickle.loads(pickle.dumps(RuleForest(lists)))
    expected = (lists[0].predict_proba(X) + lists[1].predict_proba(X)) / 2
    np.testing.assert_allclose(forest.predict_proba(X[["town", "plan"]]), expected)
    assert forest.predict(X).tolist() == list("aaaa")
    assert forest.apply(X).tolist() == [[1, 1], [1, 0], [0, 1], [0, 0]]
    assert forest.n_conditions == 2
    with pytest.raises(ValueError, match="same columns and classes"):
        RuleForest([lists[0], numbered([], X)])


def test_a_test_for_gaps_does_not_carry_a_columns_addresses():
    X = pd.DataFrame({"email": [None, *(f"person{n}@example.org" for n in range(50))] * 2})
    rules = learned([[Missing("email")]], X, X["email"].isna())
    assert "person" not in rules.to_json()
    assert (rules.predict(X) == X["email"].isna()).all()
    assert set(rules.explain(X)["flags"]) == {""}


@pytest.mark.parametrize("n_cuts", [0, 1, 4, 5, 32, 33, 100])
def test_cuts_agree_with_a_sorted_search(n_cuts):
    cuts = np.arange(n_cuts, dtype=np.float64)
    values = np.concatenate([cuts, cuts + 0.5, [-np.inf, np.inf, np.nan]])
    expected = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    assert Cuts(cuts.tolist()).spans_of(values).tolist() == expected.tolist()
