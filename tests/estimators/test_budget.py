"""Lists that are learned for a budget of alerts."""

import sqlite3

import numpy as np
import pytest
from generated_tables import applicants, defaults, losses, uniform

from cuboidrules import CuboidClassifier, CuboidRegressor, RuleList, from_json


@pytest.mark.parametrize("budget", [0.02, 0.1, 0.6])
def test_the_rules_all_flag_and_fill_the_budget_with_the_riskiest(budget):
    X, y = defaults(8000)
    rules = CuboidClassifier(budget=budget).fit(X, y).rules_
    assert {rule.output for rule in rules} == {"bad"} and rules.default.output == "good"
    assert 0.9 * budget <= (rules.predict(X) == "bad").mean() <= budget
    new, log_odds = applicants(40_000, 1)
    risk, flagged = 1 / (1 + np.exp(-log_odds)), rules.predict(new) == "bad"
    assert risk[flagged].mean() > 0.85 * np.sort(risk)[-flagged.sum() :].mean()
    for copy in (from_json(rules.to_json()), RuleList.from_text(str(rules), like=X)):
        assert ((copy.predict(new) == "bad") == flagged).all()
    assert f"Budget {budget}" in str(rules)


def test_it_counts_rows_whatever_they_weigh():
    (X, y), amounts = defaults(3000), np.random.default_rng(0).lognormal(size=3000)
    model = CuboidClassifier(budget=0.05).fit(X, y, sample_weight=amounts)
    assert 0.04 <= (model.predict(X) == "bad").mean() <= 0.05


def test_a_regression_fills_it_with_the_highest_values():
    X, y = losses(6000)
    rules = CuboidRegressor(budget=0.05).fit(X, y).rules_
    flagged = rules.apply(X) < len(rules)
    assert 0.045 <= flagged.mean() <= 0.05
    assert y[flagged].mean() > y.quantile(0.85)


def test_the_flagged_rows_are_one_sql_condition():
    X = uniform(4000, 4)
    y = np.random.default_rng(1).random(len(X)) < X.x0 * X.x1 / 2 + (X.x2 > 0.97) / 2
    rules = CuboidClassifier(budget=0.08).fit(X, y).rules_
    database = sqlite3.connect(":memory:")
    X.to_sql("claims", database)
    query = f'SELECT "index" FROM claims WHERE {rules.to_sql(dialect="sqlite", output="where")}'
    assert [row for (row,) in database.execute(query)] == np.flatnonzero(rules.predict(X)).tolist()
    assert len(rules) > 1
    database.close()


def test_it_is_not_filled_with_rows_that_are_sure_to_be_no_events():
    X = uniform(3000, 3)
    flagged = CuboidClassifier(budget=0.2).fit(X, X.x0 > 0.95).predict(X)
    assert flagged[X.x0 > 0.95].all() and not flagged[X.x0 < 0.94].any()


def test_noise_gets_no_alerts():
    y = np.random.default_rng(1).random(3000) < 0.1
    assert not CuboidClassifier(budget=0.05).fit(uniform(3000, 5), y).predict(uniform(99, 5)).any()


def test_the_event_may_be_the_commoner_class_and_other_limits_hold():
    X, y = defaults(4000)
    limits = {"max_rules": 2, "max_conditions": 2, "min_rows": 100}
    model = CuboidClassifier(budget=0.1, pos_label="good", **limits).fit(X, y)
    assert (y[model.predict(X) == "good"] == "good").mean() > (y == "good").mean() + 0.15
    assert 1 <= len(model.rules_) <= 2 and max(rule.n_conditions for rule in model.rules_) <= 2
    assert np.bincount(model.apply(X)).min() >= 100


def test_fixed_rules_spend_it_if_they_flag():
    X, y = defaults(4000)
    fixed = "IF years >= 15 THEN good\nIF years = 0 THEN bad"
    model = CuboidClassifier(budget=0.1, fixed_rules=fixed).fit(X, y)
    assert 0.09 <= (model.predict(X) == "bad").mean() <= 0.1
    with pytest.raises(ValueError, match=r"budget is 0\.01, but the fixed_rules alone flag"):
        model.set_params(budget=0.01).fit(X, y)


@pytest.mark.parametrize("budget", [0, 1, 5, "5%", True, float("nan")])
def test_a_budget_is_a_share(budget):
    with pytest.raises(ValueError, match="budget must be a share"):
        CuboidClassifier(budget=budget).fit(*defaults(100))


def test_a_budget_needs_two_classes():
    with pytest.raises(ValueError, match="budget needs two classes, but the target has 3"):
        CuboidClassifier(budget=0.1).fit(uniform(90, 2), [0, 1, 2] * 30)
