"""Importances, the column that gives the target away, and labels that can be read."""

import re

import numpy as np
import pandas as pd
import pytest
from policy_models import loans
from sklearn.inspection import permutation_importance

import cuboidrules
from cuboidrules import CuboidClassifier, CuboidRegressor, CuboidScorecardClassifier

X, Y = loans(3000)
IS_BAD = Y == "bad"


def named(model):
    return re.findall(r"(\w+) alone nearly decides", " ".join(model.rules_.provenance.notes))


@pytest.mark.parametrize("family", ["Cuboid", "CuboidScorecard", "CuboidForest"])
@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
def test_importances_are_the_losses_under_permutation(family, task):
    model = getattr(cuboidrules, family + task)()
    model.set_params(**{"n_estimators": 8} if family == "CuboidForest" else {})
    y = Y if task == "Classifier" else IS_BAD + X.income / 500
    scoring = "neg_log_loss" if task == "Classifier" else "r2"
    losses = permutation_importance(model.fit(X, y), X, y, scoring=scoring, random_state=0)
    shares = losses.importances_mean / losses.importances_mean.sum()
    np.testing.assert_allclose(model.feature_importances_, shares, atol=0.04)


def test_importances_go_by_the_weights():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.random((4000, 3)).round(3), columns=["a", "b", "side"])
    is_left = rows.side < 0.5
    y = np.where(is_left, rows.a, rows.b) + rng.normal(0, 0.05, len(rows))
    a, b, _ = CuboidRegressor().fit(rows, y, np.where(is_left, 2.5, 0.5)).feature_importances_
    assert 3 < a / b < 8


@pytest.mark.parametrize(
    "leak",
    [
        X.amount * IS_BAD,
        X.amount.where(IS_BAD),
        np.where(IS_BAD, "written off", np.where(X.income > 200, "repaid", "open")),
        pd.Timestamp("2024-01-01") + pd.to_timedelta(X.income + 400 * IS_BAD, "D"),
        IS_BAD ^ (X.index % 200 == 0),
    ],
    ids=["amount", "missing", "status", "date", "nearly"],
)
@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_a_column_that_gives_the_class_away_is_named(learner, leak):
    model = learner().fit(X.assign(leak=leak), Y)
    assert named(model) == ["leak"]
    assert "# leak alone nearly decides the target." in str(model.rules_)


def test_each_such_column_is_named_though_the_rules_need_only_one():
    rare = X.index % 100 == 0
    model = CuboidClassifier().fit(X.assign(paid=X.amount * rare, closed=rare), rare)
    assert len(model.rules_.columns) == 1
    assert set(named(model)) == {"paid", "closed"}


def test_it_is_named_in_a_table_of_few_distinct_rows():
    rows = X[["records"]].assign(rich=X.income > 200, closed=IS_BAD)
    assert named(CuboidClassifier().fit(rows, Y)) == ["closed"]
    assert named(CuboidClassifier().fit(rows.assign(closed=IS_BAD ^ (X.index % 9 == 0)), Y)) == []


def test_a_column_that_gives_a_number_away_is_named():
    assert named(
        CuboidRegressor().fit(X.assign(tax=0.2 * X.amount).drop(columns="amount"), X.amount)
    ) == ["tax"]


def test_a_strong_column_and_a_customers_own_values_are_not():
    assert named(CuboidClassifier().fit(X.assign(strong=IS_BAD ^ (X.index % 12 == 0)), Y)) == []
    rows = X.index[:100].repeat(30)
    monthly = X.loc[rows].assign(month=np.arange(len(rows)) % 30)
    assert named(CuboidClassifier().fit(monthly, Y[rows], groups=rows)) == []


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
@pytest.mark.parametrize("y", [IS_BAD.astype(int), IS_BAD.map({True: "1", False: "0"})])
def test_a_class_that_is_a_number_is_called_a_class(learner, y):
    text = str(learner().fit(X, y).rules_.decide(threshold=0.2))
    assert "% class 1" in text
    assert "or more got class 1." in text
    assert not re.search(r'% "?1', text)


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_a_sentence_has_no_escaped_quotes(learner):
    rules = learner().fit(X, IS_BAD.map({True: ">50K", False: "<=50K"})).rules_
    rules = rules.decide(costs={">50K": 5})
    assert "5 for a misjudged >50K" in str(rules)
    assert '\\"' not in str(rules) + rules.to_python() + rules.to_sql()
    assert rules.from_text(str(rules)).provenance.decision == rules.provenance.decision
