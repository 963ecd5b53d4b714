import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from counted_lists import learned_list
from scipy.stats import binomtest

from cuboidrules import Interval, Missing, Rule, RuleList, SymbolSet
from cuboidrules.tables.reading import read_table
from cuboidrules.tables.targets import read_labels

X = pd.DataFrame({"age": [60, 61, 62, 63, 20, 21, 22, 23, 24, 25], "plan": list("aaaabbaaaa")})
Y = np.array(["churn"] * 3 + ["stay"] * 7)
BODIES = [[Interval("age", 50)], [SymbolSet("plan", ("b",))]]


@pytest.fixture
def rules():
    classes, codes = read_labels(Y, 10)
    return learned_list(BODIES, read_table(X), codes, None, classes, None, "status")


@pytest.fixture
def regression():
    values = np.array([9.0, 11, 9, 11, 5, 5, 1, 1, 1, 1])
    return learned_list(BODIES, read_table(X), values)


def test_a_list_is_a_sequence_of_its_if_rules(rules):
    assert (len(rules), rules.n_conditions) == (2, 2)
    assert [rule.output for rule in rules] == [rules[0].output, rules[-1].output]
    with pytest.raises(AttributeError):
        rules[0].output = "stay"


def test_explain(rules):
    new = pd.DataFrame({"plan": ["b", "z", None], "age": [70, None, 1]}, index=[5, 5, 2])
    explained = rules.explain(new)
    assert explained.index.tolist() == [5, 5, 2]
    assert explained.iloc[0].to_dict() == {
        "rule": 0,
        "prediction": "churn",
        "share": 0.7,
        "reason": "IF age > 50 THEN churn",
        "flags": "",
        "age": 70,
        "plan": "b",
    }
    assert explained["flags"].tolist()[1:] == [
        "age is missing, as never in training; plan holds a symbol unseen in training",
        "plan is missing, as never in training",
    ]
    pd.testing.assert_frame_equal(
        rules.explain(pl.from_pandas(new)), explained.reset_index(drop=True)
    )
    explained.iloc[0, -2] = 0
    assert new["age"].iloc[0] == 70
    assert rules.explain(new[:0]).shape == (0, 7)


def test_explain_keeps_a_column_that_is_named_like_its_own():
    table = read_table({"rule": [1, 9]})
    rules = learned_list([[Interval("rule", 5)]], table, np.ones(2))
    explained = rules.explain({"rule": [9]})
    assert (explained["rule"][0], explained["rule (value)"][0]) == (0, 9)


def test_evaluate(rules):
    figures = rules.evaluate(X, Y)
    assert figures["rows"].tolist() == [4, 2, 4]
    assert figures["precision"].tolist() == [0.75, 1, 1]
    assert figures["recall"].tolist() == pytest.approx([1, 2 / 7, 4 / 7])
    assert set(figures["rate_of"]) == {"churn"}
    assert figures["lift"].tolist() == pytest.approx([2.5, 0, 0])
    interval = binomtest(3, 4).proportion_ci(method="wilson")
    assert figures.loc[0, ["precision_low", "precision_high"]].tolist() == pytest.approx(interval)


def test_evaluate_with_idle_rules_and_new_labels(rules):
    figures = rules.evaluate(X[:4], ["churn", "moved", "moved", "stay"])
    np.testing.assert_array_equal(figures["precision"], [0.25, np.nan, np.nan])
    assert figures["lift"][0] == 1
    with pytest.raises(ValueError, match="none of the rules' classes"):
        rules.evaluate(X, Y == "churn")


def test_whole_weights_give_the_rates_of_repeated_rows_and_each_row_once(rules):
    weights = np.arange(10)
    repeated = X.index.repeat(weights)
    weighted, copied = rules.evaluate(X, Y, weights), rules.evaluate(X.loc[repeated], Y[repeated])
    rates = ["precision", "recall", "rate", "lift", "rate_alone"]
    pd.testing.assert_frame_equal(weighted[rates], copied[rates])
    assert weighted.rows.tolist() == np.bincount(rules.apply(X[1:])).tolist()


def test_evaluate_a_regression(regression):
    figures = regression.evaluate(X[:6], [10, 10, 10, 14, 5, 5])
    assert figures.loc[0, ["rows", "mean", "bias", "mae", "rmse"]].tolist() == [4, 11, -1, 1, 2]
    assert figures.loc[2, ["mean", "rmse"]].isna().all()
    with pytest.raises(ValueError, match="no class shares"):
        regression.predict_proba(X)


def test_to_frame(rules, regression):
    frame = rules.to_frame()
    assert frame["conditions"].tolist() == ["age > 50", "plan = b", "ELSE"]
    assert frame["rate"].tolist() == [0.75, 0, 0]
    assert frame["cluster"].tolist() == [0, 1, pd.NA]
    assert regression.to_frame()["std"].tolist() == [1, 0, 0]


def test_recount_keeps_each_then_and_flags_doubts(rules):
    assert rules.recount(X, Y) == rules
    later = rules.recount(X[:4], ["stay"] * 4)
    assert later.predict(X).tolist() == rules.predict(X).tolist()
    assert later.to_frame()["note"].tolist()[:2] == ["the majority is stay", "no rows reached it"]
    assert "the majority is stay" in later.to_text()


def test_recount_learns_classes_that_no_then_names(rules):
    assert rules.recount(X[:2], ["moved", "stay"]).classes == ("churn", "moved", "stay")


def test_whole_number_thens_can_be_recounted_as_a_regression():
    rules = RuleList.from_text("IF age > 50 THEN 60\nELSE 20")
    assert rules.recount(X, X["age"] + 0.5)[0].tally.mean == 62
    assert rules.recount({"age": range(100)}, range(100))[0].tally.mean == 75
    assert rules.recount(X[:2], [60, 40]).classes == (20, 40, 60)


def test_edits_return_new_lists_without_stale_figures(rules):
    added = Rule((Missing("age"),), "churn")
    edits = [
        (rules.drop(0), ["plan"]),
        (rules.drop(0, -1), []),
        (rules.move(1, 0), ["plan", "age"]),
        (rules.add(added), ["age", "plan", "age"]),
        (rules.add(added, at=1), ["age", "age", "plan"]),
        (rules.replace(-1, added), ["age", "age"]),
    ]
    for edited, columns in edits:
        assert [rule.conditions[0].column for rule in edited] == columns
        assert "rows" not in edited.to_text()
        assert edited.to_frame()["rows"].isna().all()
        with pytest.raises(ValueError, match="recount"):
            edited.predict_proba(X)
        assert edited.recount(X, Y).to_frame()["rows"].sum() == 10
    assert rules[0].tally.counts == (3, 1)


def test_an_added_rule_may_name_a_new_symbol_of_an_untested_column(rules):
    edited = rules.drop(1).add(Rule((SymbolSet("plan", ("gold",)),), "churn"))
    assert edited.apply({"age": [1, 1], "plan": ["gold", "a"]}).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Rule((Interval("agee", 30),), "stay"), "no column 'agee'. Did you mean 'age'"),
        (Rule((Interval("age", 30),), "stays"), "Did you mean 'stay'"),
        (Rule((Interval("plan", 30),), "stay"), "'plan' has no order"),
        (Rule((SymbolSet("age", ("old",)),), "stay"), "cannot hold 'old'"),
        (Rule((), "stay"), "at least one condition"),
    ],
)
def test_bad_additions(rules, rule, message):
    with pytest.raises(ValueError, match=message):
        rules.add(rule)


def test_else_cannot_be_dropped(rules):
    with pytest.raises(IndexError, match="ELSE always stays last"):
        rules.drop(2)


def test_a_shadowed_rule_is_pointed_out(rules):
    edited = rules.add(Rule((Interval("age", 70),), "stay")).recount(X, Y)
    assert edited.unreachable() == [2]
    assert edited.to_frame()["note"][2] == "can never fire"


@pytest.mark.parametrize("seed", range(40))
def test_unreachable_rules_are_those_that_no_possible_row_reaches(seed):
    rng = np.random.default_rng(seed)

    def condition():
        column, flip, gap = rng.choice(["a", "b", "s"]).item(), *(rng.random(2) < 0.5).tolist()
        if rng.random() < 0.1:
            return Missing(column, flip)
        if column == "s":
            return SymbolSet(column, (rng.choice(["p", "q"]).item(),), flip, gap)
        side = rng.choice(["lower", "upper"])
        bound = {side: int(rng.integers(2)), f"{side}_inclusive": flip}
        return Interval(column, or_missing=gap, **bound)

    line = [None, -1, 0, 0.5, 1, 2]
    rows = itertools.product(line, line, [None, "p", "q", "other"])
    every_row = pd.DataFrame(rows, columns=["a", "b", "s"])
    written = tuple(Rule((condition(), condition()), 1.0) for _ in range(15))
    rules = RuleList(written, Rule((), 0.0), read_table(every_row).schema)
    assert rules.unreachable() == sorted(set(range(16)) - set(rules.apply(every_row).tolist()))


def test_a_rule_can_be_added_as_text(rules, regression):
    edited = rules.replace(0, "if age > 61 then churn").add("IF plan = a THEN stay", at=0)
    assert edited.to_frame()["conditions"].tolist() == ["plan = a", "age > 61", "plan = b", "ELSE"]
    assert [rule.cluster for rule in edited] == [None, None, 1]
    assert regression.add("IF age < 23 THEN 7").predict(X)[6] == 7
    assert rules.drop(0, 1).add("IF age > 61 THEN churn").apply(X).sum() == 8
    with pytest.raises(ValueError, match=r"(?i)line 1.*Did you mean 'age'"):
        rules.add("IF agee > 1 THEN stay")
    with pytest.raises(ValueError, match="one rule at a time"):
        rules.add("IF age > 1 THEN stay\nIF age > 2 THEN stay")


def test_a_typed_list_takes_new_columns_and_forgets_dropped_ones():
    typed = RuleList.from_text("IF height > 2 THEN churn\nELSE stay")
    edited = typed.add("IF age > 50 THEN churn").drop(0).add("IF plan = b THEN moved")
    assert {field.name for field in edited.schema.fields} == {"age", "plan"}
    assert edited.predict(X[3:7]).tolist() == ["churn", "moved", "moved", "stay"]


def test_a_rule_prints_as_its_line():
    rules = RuleList.from_text("IF day >= 2024-01-31 AND age > 50 THEN churn ELSE stay")
    assert list(map(str, rules)) == ["IF day >= 2024-01-31 AND age > 50 THEN churn"]
    assert str(rules.default) == "ELSE stay"
    assert rules[0] == rules.rules[0]
