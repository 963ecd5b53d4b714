"""`what_if`: the changes always work, none is nearer, and the new values make sense."""

import datetime
import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from policy_models import CARD, LIST, loans

from cuboidrules import (
    CuboidClassifier,
    CuboidScorecardClassifier,
    RuleList,
    Scorecard,
    from_json,
)
from cuboidrules.models.provenance import ColumnScale

pytestmark = pytest.mark.slow  # The first call compiles a kernel.


def applied(X, frame):
    """The rows that have changes, with them. Cells go in as they are: no column changes type."""
    X = X.copy()
    for label, changes in frame.changes.dropna().items():
        for column, value in changes.items():
            X.loc[label, column] = value
    return X[frame.changes.notna()]


def assert_works(model, X, **question):
    frame = model.what_if(X, **question)
    changed = applied(X, frame)
    assert changed.dtypes.equals(X.dtypes)
    assert list(model.predict(changed)) == list(frame.to[changed.index])
    return frame


def random_model(rng, kind):
    """Tangled rules on four columns of the digits 0 to 5, with weights and an exponent."""

    def conditions():
        signs = ["<", "<=", ">", ">=", "<", ">"]
        columns = rng.choice(list("abcd"), rng.integers(1, 4), replace=False)
        return " AND ".join(f"{c} {rng.choice(signs)} {rng.integers(1, 5)}" for c in columns)

    if kind == "list":
        rules = [f"IF {conditions()} THEN {rng.choice(list('xyz'))}" for _ in range(8)]
        model = RuleList.from_text("\n".join([*rules, "ELSE x", "USING classes: x, y, z"]))
    else:
        size = rng.choice([9, 400])
        terms = [f"IF {conditions()} THEN {rng.integers(-size, size):+}" for _ in range(9)]
        terms.append(f"FOR EACH 2 of b, from 1 to 5, ADD {rng.integers(-size, size):+}")
        ending = f"PREDICT x IF points >= {rng.integers(-size, size)} ELSE y"
        model = Scorecard.from_text("\n".join(["START at 0 points for x", *terms, ending]))
    scales = tuple(ColumnScale(c, rng.random() + 0.1, 5.0, whole=True) for c in "abcd")
    facts = replace(model.provenance, scales=scales, p=float(rng.choice([1, 2])))
    return replace(model, provenance=facts)


@pytest.mark.parametrize("kind", ["list", "scorecard"])
def test_no_row_of_that_class_is_nearer(kind):
    rng = np.random.default_rng(0)
    grid = pd.DataFrame(itertools.product(range(6), repeat=4), columns=list("abcd"))
    for _ in range(40):
        model, X = random_model(rng, kind), grid.sample(40, random_state=rng)
        fixed, to = list("abcd"[: rng.integers(3)]), rng.choice([None, "x", "y"])
        frame = model.what_if(X, to=to, fixed=fixed)
        gaps = abs(X.to_numpy()[:, np.newaxis] - grid.to_numpy()) / 5
        weights, p = [scale.weight for scale in model.provenance.scales], model.provenance.p
        everywhere = model.predict(grid)
        is_goal = everywhere == to if to else everywhere != model.predict(X)[:, np.newaxis]
        is_open = is_goal & ~gaps[..., : len(fixed)].any(axis=2)
        nearest = np.where(is_open, (gaps**p @ weights) ** (1 / p), np.inf).min(axis=1)
        assert list(frame.distance.fillna(np.inf)) == pytest.approx(list(nearest))
        assert list(frame.changes.isna()) == list(np.isinf(nearest))
        changed = applied(X, frame)
        assert changed.empty or list(model.predict(changed)) == list(frame.to[changed.index])


def mixed(n_rows, seed):
    rng = np.random.default_rng(seed)
    u = rng.random((9, n_rows))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta((u[2] * 700).astype(int), "D")
    X = pd.DataFrame(
        {
            "count": (u[0] * 30).astype(int),
            "ratio": np.where(rng.random(n_rows) < 0.1, np.nan, u[1]).astype(np.float32),
            "opened": days,
            "grade": pd.cut(u[3], np.linspace(0, 1, 5), labels=list("DCBA")),
            "share": [f"{share:.1%}" for share in u[4]],
            "price": [f"${price:,.2f}" for price in u[5] * 4000],
            "town": [f"town {int(code)}" for code in u[6] ** 3 * 50],
            "owner": u[7] > 0.5,
            "wait": pd.to_timedelta((u[8] * 500).astype(int), "min"),
        }
    )
    risk = (u[[0, 1, 2, 3, 4, 5, 7, 8]] > 0.5).sum(axis=0) + 2 * (X.town == "town 0")
    return X, np.where(risk + X.ratio.isna() + rng.normal(0, 0.3, n_rows) > 4.5, "bad", "good")


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_changes_work_on_every_kind_of_column_in_rows_that_training_never_had(learner):
    rules = learner(pos_label="bad").fit(*mixed(3000, 0)).rules_.decide(threshold=0.3)
    X = mixed(60, 1)[0].set_axis(range(500, 560))
    X.loc[500:503, ["opened", "grade", "share", "wait"]] = None
    X.loc[504:507, "town"] = "a new town"
    for free in [X.columns, *([name] for name in X)]:
        frame = assert_works(rules, X, fixed=X.columns.difference(free))
        assert all(set(changes) <= set(free) for changes in frame.changes.dropna())
    frame = rules.what_if(X)
    assert frame.changes.notna().all()
    pd.testing.assert_frame_equal(from_json(rules.to_json()).what_if(X), frame)
    pd.testing.assert_series_equal(rules.what_if(X[:1]).distance, frame.distance[:1])


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_the_distance_is_the_estimators_and_the_json_holds_no_rows_value(learner):
    X, y = loans(3000)
    X.loc[0, "income"], X.loc[1, "income"] = 0, 912_345
    estimator, new = learner().fit(X, y), loans(30, seed=1)[0]
    rules = estimator.rules_.decide(threshold=0.2)
    frame, metric = rules.what_if(new), estimator.metric_
    pairs = zip(metric.elementary(new), metric.elementary(applied(new, frame)), strict=True)
    assert list(frame.distance) == pytest.approx([metric.distance(*p) for p in pairs], rel=0.01)
    assert "912345" not in rules.to_json()


@pytest.mark.parametrize(
    ("condition", "cells", "new"),
    [
        ("x <= 100", [80] * 12, 101),
        ("x > 2.5", [7] * 12, 2),
        ("x <= 0.35", [0.1, 0.2, 0.31], 0.351),
        ("x > 0.355", [0.9, 0.8, 0.61], 0.355),
        ("x > 0.1", np.float32([0.9, 0.2]), np.float32(0.099)),
        ("x <= 1e20", [5.5], 1.0000000000000002e20),
        ("x < 2024-03-01", pd.to_datetime(["2024-01-05"]), pd.Timestamp("2024-03-01")),
        ("x >= 2024-03-01", [datetime.date(2024, 5, 1)], datetime.date(2024, 2, 29)),
        ("x >= 2024-03-01", ["25/05/2024"], "2024-02-29"),
        ("x > 1000.125", ["1.500,5", "2000,25"], "1000,1250"),
        ("x = yes", ["yes", "no"], "no"),
        ("x = yes", pd.Categorical(["yes"], ["yes", "no"]), "no"),
        ("x = yes", ["yes"], "other"),
        ("x = True", [True], False),
        ("x = 1", [1, 1], 0),
        ("x = 0", [0, 0], 1),
        ("x >= mid", pd.Categorical(["high"], ["low", "mid", "high"], ordered=True), "low"),
        ("x is missing", [np.nan], 0),
        ("x > 3 or missing", [np.inf, np.nan, *range(10)], 3),
    ],
)
def test_a_new_value_is_round_and_of_the_columns_type(condition, cells, new):
    model = RuleList.from_text(f"IF {condition} THEN bad ELSE good")
    value = assert_works(model, pd.DataFrame({"x": cells})).changes[0]["x"]
    assert value == new
    assert type(value) is type(new)


def test_no_whole_number_lies_in_a_narrow_rule():
    model = RuleList.from_text("IF 2.2 < x < 2.3 THEN good ELSE bad")
    assert model.what_if({"x": range(20)}).changes.isna().all()
    assert 2.2 < model.what_if({"x": [0.5, 900.5]}).changes[0]["x"] < 2.3


def test_a_value_is_removed_only_if_nothing_else_does_it():
    model = RuleList.from_text("IF a is missing THEN good IF b > 1000 THEN good ELSE bad")
    row = {"a": [1.5], "b": [0]}
    assert model.what_if(row).changes[0] == {"b": 1001}
    assert model.what_if(row, fixed="b").changes[0] == {"a": None}


def test_the_frame_says_what_is_needed():
    X = pd.DataFrame({"records": ["yes", "no"], "income": [80, 300], "seniority": [4, 0]})
    card = Scorecard.from_text(CARD)
    frame = card.what_if(X, to="good", fixed=["records", "seniority"])
    assert list(frame) == ["to", "changes", "description", "distance", "probability"]
    assert list(frame.description) == ["income from 80 to 101", "no change is needed"]
    assert list(frame.changes) == [{"income": 101}, {}]
    stuck = card.what_if(X, fixed=X.columns)
    assert list(stuck.to) == ["good", "bad"]
    assert list(stuck.changes) == [None, None]
    assert stuck.distance.isna().all()
    assert card.what_if(X[:0]).empty
    assert RuleList.from_text("ELSE good\nUSING classes: bad, good").what_if(X).changes.isna().all()


def test_an_arrays_columns_go_by_their_printed_names():
    X = np.random.default_rng(0).random((400, 3))
    rules = CuboidClassifier().fit(X, X[:, 1] > 0.5).rules_
    assert all(list(changes) == ["x1"] for changes in rules.what_if(X).changes)
    assert rules.what_if(X, fixed=[1]).changes.isna().all()
    assert_works(rules, pd.DataFrame(X[:9]))


def test_bad_questions_are_named():
    model, X = RuleList.from_text(LIST), loans(5)[0]
    with pytest.raises(ValueError, match=r"to names 'god'.*Did you mean 'good'"):
        model.what_if(X, to="god")
    with pytest.raises(ValueError, match=r"fixed names 'incme'.*Did you mean 'income'"):
        model.what_if(X, fixed=["incme"])
    with pytest.raises(ValueError, match="predicts a number"):
        RuleList.from_text("IF income > 1 THEN 2.5 ELSE 1.5").what_if(X)


def test_a_change_of_money_with_a_currency_code_reads_back():
    rules = RuleList.from_text("IF price > 100 THEN dear\nELSE cheap\nUSING unit of price: USD")
    [changes] = rules.what_if({"price": ["USD 150"]}).changes
    assert changes == {"price": "USD 100"}
    assert rules.predict(changes).tolist() == ["cheap"]
