"""Figures stay true: after `recount`, and where weights are amounts."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import isotonic_regression

from cuboidrules import (
    CuboidClassifier,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    RuleList,
    from_json,
)
from cuboidrules.models.ordering import pooled_in_order

CLASSIFIERS = [CuboidClassifier, CuboidScorecardClassifier]


def loans(n_rows, seed=0):
    """Small loans fail more often."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"sum": rng.lognormal(8, 1, n_rows).round(), "late": rng.integers(9, size=n_rows)}
    )
    is_bad = 0.4 * X.late - np.log(X["sum"]) + 5 > rng.logistic(size=n_rows)
    return X, np.where(is_bad, "bad", "good")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("event", ["bad", None])
def test_recount_keeps_a_list_monotone_and_its_mean_probability_true(event, seed):
    X, y = loans(4000)
    new, outcomes = loans(120, seed + 1)
    if event is None:
        y, outcomes = y == "bad", outcomes == "bad"
    model = CuboidClassifier(pos_label=event, monotonic_cst={"late": 1, "sum": -1}, penalty=0.5)
    rules = from_json(model.fit(X, y).rules_.to_json()).recount(new, outcomes)
    code = rules.classes.index(event or True)
    grid = pd.MultiIndex.from_product([range(9), np.geomspace(9e4, 90, 60)], names=["late", "sum"])
    risks = rules.predict_proba(grid.to_frame())[:, code].reshape(9, 60)
    assert np.diff(risks, axis=0).min() >= 0 and np.diff(risks, axis=1).min() >= 0
    assert "never falls with a higher late" in str(rules)
    rate = np.mean(outcomes == (event or True))
    assert rules.predict_proba(new)[:, code].mean() == pytest.approx(rate, abs=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_recount_keeps_a_list_falling(seed):
    rules = CuboidClassifier(pos_label="bad").fit(*loans(4000)).rules_
    recounted = rules.recount(*loans(80, seed + 1)).recount(*loans(80, seed + 2))
    assert np.diff(recounted._shares[:, 0]).max() <= 0


@pytest.mark.parametrize("seed", range(10))
def test_pooling_a_falling_list_is_isotonic_regression(seed):
    rates, sizes = np.random.default_rng(seed).random((2, 12))
    expected = isotonic_regression(rates, weights=sizes, increasing=False).x
    assert pooled_in_order(rates, sizes, [1] * 11 + [0]) == pytest.approx(expected)


@pytest.mark.parametrize("amount", [None, 5000])
def test_a_small_rule_without_events_is_not_given_a_high_risk(amount):
    X, y = pd.DataFrame({"a": np.arange(2000.0)}), np.arange(2000) % 400 == 399
    weights, text = amount and np.full(2000, amount), "IF a < 6 THEN False"
    typed = RuleList.from_text(f"{text} ELSE False\nUSING classes: False, True")
    fixed = CuboidClassifier(fixed_rules=text).fit(X, y, weights).rules_
    assert typed.recount(X, y, weights)._shares[0, 1] == pytest.approx(5.5 / 2001 / 7)
    assert fixed._shares[0, 1] == pytest.approx(5 / 2000 / 7)


@pytest.mark.parametrize("choice", [{"budget": 0.1}, {"threshold": 0.4}, {"costs": {"bad": 3}}])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_the_decision_speaks_of_the_rows_that_were_counted_last(learner, choice):
    X, y = loans(4000)
    policy = learner(pos_label="bad").fit(X, y).rules_.decide(**choice)
    assert str(policy.recount(X, y)) == str(policy)
    late = X.late > 5
    recounted = policy.recount(X[:500], y[:500]).recount(X[late], y[late])
    [said] = re.findall(r"flagged ([\d.]+)%", str(recounted))
    assert float(said) == pytest.approx(100 * np.mean(policy.predict(X[late]) == "bad"), abs=0.5)
    assert str(recounted).count("chosen before the rows were recounted") == 1


@pytest.mark.parametrize("scale", [1, 0.37])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_budget_counts_rows_where_weights_are_amounts(learner, scale):
    X, y = loans(4000)
    rules = from_json(learner(pos_label="bad").fit(X, y, scale * X["sum"]).rules_.to_json())
    policy = rules.decide(budget=0.25)
    flagged = np.mean(policy.predict(X) == "bad")
    assert 0 < flagged <= 0.25
    assert float(re.search(r"flagged ([\d.]+)%", str(policy))[1]) == pytest.approx(
        100 * flagged, abs=0.5
    )


@pytest.mark.parametrize("learner", [*CLASSIFIERS, CuboidRegressor, CuboidScorecardRegressor])
def test_printed_rows_are_rows_and_rates_go_by_amounts(learner):
    X, labels = loans(3000)
    y, amounts = (labels == "bad") * 1, X["sum"].to_numpy()
    rules = from_json(learner().fit(X, y, amounts).rules_.to_json())
    is_last = rules.apply(X) == len(rules) if isinstance(rules, RuleList) else np.ones(3000, bool)
    for frame in (rules.to_frame(), rules.evaluate(X, y, amounts)):
        assert frame.rows.iloc[-1] == is_last.sum()
        level = frame["rate" if rules.classes else "mean"].iloc[-1]
        assert level == pytest.approx(np.average(y[is_last], weights=amounts[is_last]))
    assert f"# {is_last.sum():,} rows" in str(rules) and "weights are amounts" in str(rules)
    assert "weights are amounts" not in str(rules.recount(X, y))
    monitored = rules.monitor(X, y, sample_weight=amounts)
    assert monitored.rows.sum() == 3000 and monitored.psi.sum() == pytest.approx(0)
    assert f"{amounts.sum():,.0f}" not in rules.to_html(X, y, sample_weight=amounts)


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_an_aggregated_tables_counts_are_its_rows(learner):
    X, counts = pd.DataFrame({"unit": list("aabbcc")}), [9000, 1000, 700, 300, 100, 900]
    rules = learner().fit(X, [0, 1] * 3, counts).rules_
    assert "amounts" not in str(rules)
    assert rules.decide(budget=0.1).predict(X[::2]).tolist() == [0, 0, 1]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_means_interval_covers_under_a_long_tail(sign):
    rules, covered = RuleList.from_text("IF a < 0.1 THEN 0.5 ELSE 0.25"), []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        y = sign * (rng.random(800) < 0.1) * rng.lognormal(0, 1.2, 800)
        line = rules.evaluate({"a": rng.random(800)}, y).iloc[0]
        covered.append(line.mean_low <= sign * 0.1 * np.exp(0.72) <= line.mean_high)
    assert np.mean(covered) >= 0.9


def test_a_first_missing_value_gets_the_points_of_a_typical_one():
    X = pd.DataFrame({"v": np.random.default_rng(0).uniform(0, 100, 3000)})
    card = (
        CuboidScorecardRegressor().fit(X, X.v + np.random.default_rng(1).normal(0, 9, 3000)).rules_
    )
    assert card.predict({"v": [np.nan]})[0] == pytest.approx(50, abs=4)
