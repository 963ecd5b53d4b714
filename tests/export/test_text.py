import datetime

import numpy as np
import pandas as pd
import pytest
from awkward_rules import AWKWARD, examples, seeded
from hypothesis import given, settings
from hypothesis import strategies as st

from cuboidrules import CuboidClassifier, RuleList
from cuboidrules.cuboids.conditions import Interval, Missing, SymbolSet
from cuboidrules.models.forest import RuleForest
from cuboidrules.models.literals import read_time, time_text, value_text
from cuboidrules.models.rule import ClassTally, Rule, ValueTally
from cuboidrules.models.wording import condition_text, percent_text
from cuboidrules.tables.schema import Field, Kind, Schema

SCHEMA = Schema(
    (
        Field("age", Kind.NUMBER),
        Field("plan", Kind.NOMINAL, ("basic", "gold", "trial")),
        Field("income", Kind.NUMBER),
    )
)
OLD = (Interval("age", lower=50), SymbolSet("plan", ("basic", "trial")))
SIZE = Field("size", Kind.ORDINAL, ("small", "medium", "large"))


def counted(conditions, output, *counts):
    return Rule(conditions, output, ClassTally(counts, tuple(n / sum(counts) for n in counts)))


def churn_list(*rules):
    return RuleList(rules[:-1], rules[-1], SCHEMA, ("churn", "stay"))


def test_two_classes_show_the_rarer_ones_rate_and_lift():
    rules = churn_list(
        counted(OLD, "churn", 193, 19),
        counted((Missing("income"),), "churn", 28, 7),
        counted((), "stay", 30, 723),
    )
    assert rules.to_text().splitlines() == [
        "IF age > 50 AND plan in {basic, trial} THEN churn    # 212 rows, 91% churn, lift 3.6",
        "ELSE IF income is missing THEN churn                 # 35 rows, 80% churn, lift 3.2",
        "ELSE stay                                            # 753 rows, 4% churn, lift 0.16",
    ]
    assert str(rules) == repr(rules) == rules.to_text()


def test_small_rates_differ_and_one_class_ranks_risk():
    text = churn_list(counted(OLD, "stay", 4, 996), counted((), "stay", 9, 8991)).to_text()
    assert "1,000 rows, 0.4% churn" in text
    assert "9,000 rows, 0.1% churn" in text
    assert "rank risk" in text
    assert "decide" in text


def test_a_list_without_rules_says_so():
    assert "No rule was found" in churn_list(counted((), "stay", 3, 7)).to_text()


def test_regression_prints_outputs_exactly():
    rule = Rule(OLD[:1], 0.1 + 0.2, ValueTally(1, 0.31234567, 0))
    rules = RuleList((rule,), Rule((), 2.0, ValueTally(1200, 2.0004, 1.2345)), SCHEMA)
    assert rules.to_text().splitlines() == [
        "IF age > 50 THEN 0.30000000000000004    # 1 row, mean 0.3123, std 0",
        "ELSE 2.0                                # 1,200 rows, mean 2, std 1.23",
    ]


def test_a_forest_prints_lists_that_read_back():
    member = churn_list(counted(OLD, "churn", 9, 1), counted((), "stay", 1, 29))
    heading, first, second = str(RuleForest((member, member))).split("\n\n")
    assert "2 lists" in heading
    assert second.startswith("# List 2 of 2")
    assert RuleList.from_text(first)[0].conditions == OLD


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1, "100%"), (0.5, "50%"), (0.021, "2.1%"), (0.9996, "99.96%"), (1e-5, "0.001%")],
)
def test_percentages_never_round_to_none_or_all(share, text):
    assert percent_text(share) == text


@pytest.mark.parametrize(
    ("condition", "field", "text"),
    [
        (Interval("age", 30, 50, or_missing=True), SCHEMA.fields[0], "30 < age <= 50 or missing"),
        (Interval("age", 3, 3, True, True), SCHEMA.fields[0], "age = 3"),
        (Interval("age", 1_000_120, lower_inclusive=True), SCHEMA.fields[0], "age >= 1000120"),
        (SymbolSet("plan", ("gold",), negated=True), SCHEMA.fields[1], "plan != gold"),
        (Interval("size", lower=0.5), SIZE, "size >= medium"),
        (Interval("size", upper=1.5, upper_inclusive=False), SIZE, "size <= medium"),
        (Interval("size", lower=7), SIZE, "size > large"),
        (Interval("size", upper=-1), SIZE, "size < small"),
        (Interval("day", upper=86_400e6), Field("day", Kind.TIME), "day <= 1970-01-02"),
        (
            Interval("t", 1.5),
            Field("t", Kind.TIME, zoned=True),
            "t > 1970-01-01 00:00:00.0000015 UTC",
        ),
    ],
)
def test_conditions(condition, field, text):
    assert condition_text(condition, field) == text


@pytest.mark.parametrize("name", ["class", "net change", "petal width (cm)", "O'Brien", "\xe1"])
def test_plain_names_print_unchanged(name):
    assert value_text(name) == name


@pytest.mark.parametrize(
    "symbol", ["1", "007", "1e5", "true", "NaN", "If", "a or b", "2020-01-01", ""]
)
def test_text_that_looks_like_something_else_is_quoted(symbol):
    assert value_text(symbol) == f'"{symbol}"'


@seeded
@given(st.floats(-9e18, 9e18), st.booleans())
def test_times_read_back_exactly(place, zoned):
    assert read_time(time_text(place, zoned)) == (place, zoned)


@pytest.mark.slow
@settings(seeded, max_examples=400)
@given(
    st.lists(st.sampled_from([*AWKWARD, *" (:1)'\\\0\ud800\u202e\ufeff"]) | st.text(), max_size=3)
)
def test_any_text_survives_as_name_symbol_and_label(pieces):
    text = "".join(pieces)
    test = SymbolSet(text, (text,))
    schema = Schema((Field(text, Kind.NOMINAL, (text,)),))
    printed = RuleList((Rule((test,), text),), Rule((), text), schema, (text,)).to_text()
    assert len(printed.splitlines()) == 2
    assert RuleList.from_text(printed).rules == (Rule((test,), text),)


@pytest.mark.slow
@settings(seeded, max_examples=200)
@given(examples())
def test_printed_rules_read_back_and_predict_the_same(example):
    original = example.ordered
    for like in (None, original, example.frame.iloc[:0]):
        again = RuleList.from_text(original.to_text(), like)
        assert again.apply(example.frame).tolist() == example.deciding
        assert repr(again.predict(example.frame)) == repr(original.predict(example.frame))
        assert repr(again.classes) == repr(original.classes)
        assert again.n_conditions == original.n_conditions


@pytest.mark.parametrize(
    "classes",
    [
        ("b", "a", "c"),
        (0.0, 1.0),
        (1, "1"),
        (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
        tuple(np.array(["2020-01-01", "2021-01-01T08:00"], "datetime64[ns]")),
        tuple(pd.date_range("2020-01-01", periods=2, tz="UTC")),
    ],
)
def test_labels_keep_their_type_and_order(classes):
    rules = RuleList((Rule(OLD, classes[1]),), Rule((), classes[0]), SCHEMA, classes)
    again = RuleList.from_text(rules.to_text()).classes
    assert again == classes
    assert list(map(type, again)) == list(map(type, classes))


def test_unnamed_columns_are_found_by_number():
    schema = Schema(tuple(Field(f"x{index}", Kind.NUMBER) for index in range(3)), named=False)
    rule = Rule((Interval("x1", lower=0), Interval("x0", upper=0)), 1)
    again = RuleList.from_text(RuleList((rule,), Rule((), 0), schema, (0, 1)).to_text())
    X = np.array([[-1, 1, 9], [1, -1, 9]])
    assert again.predict(X).tolist() == again.predict(X[:, :2]).tolist() == [1, 0]


def test_a_column_of_text_and_numbers_reads_back_row_by_row():
    schema = Schema((Field("code", Kind.NOMINAL, (1, 2, "?")),))
    rules = RuleList((Rule((SymbolSet("code", (1,)),), "a"),), Rule((), "b"), schema, ("a", "b"))
    again = RuleList.from_text(rules.to_text())
    rows = [pd.DataFrame({"code": [code]}) for code in (1, 2, "?")]
    assert [again.predict(row)[0] for row in rows] == ["a", "b", "b"]


@pytest.mark.parametrize(
    ("field", "condition", "line"),
    [
        (
            Field("x", Kind.NOMINAL, ("A", "a", "b")),
            SymbolSet("x", ("a",)),
            "other symbols of x: A",
        ),
        (Field("x", Kind.NOMINAL, ("", "a")), Missing("x"), 'other symbols of x: ""'),
        (Field("x", Kind.NUMBER, unit="km/h"), Interval("x", lower=5), "unit of x: km/h"),
        (
            Field("x", Kind.TIME, first_year=1910, spellings=("short years",)),
            Interval("x", lower=0),
            "century of x: 1910",
        ),
    ],
)
def test_what_changes_the_reading_of_a_column_is_printed(field, condition, line):
    rules = RuleList((Rule((condition,), "no"),), Rule((), "yes"), Schema((field,)), ("no", "yes"))
    for model in (rules, RuleList.from_text(str(rules))):
        assert f"USING {line}" in str(model).splitlines()


def test_text_keeps_the_decimal_comma_of_training():
    X = {"v": [f"{number},5" for number in range(200)]}
    rules = CuboidClassifier().fit(pd.DataFrame(X), [number > 100 for number in range(200)]).rules_
    assert RuleList.from_text(str(rules)).predict({"v": ["2.500", "2,5"]}).tolist() == [True, False]
