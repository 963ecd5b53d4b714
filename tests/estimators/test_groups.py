"""The rows of one customer are one case, however the table or the user says so."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from generated_tables import panel
from sklearn.base import is_classifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_validate

from cuboidrules import (
    CuboidClassifier,
    CuboidForestClassifier,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    NearestCuboidClassifier,
    NearestCuboidRegressor,
    from_json,
    rule_stability,
    size_path,
)

CLASSIFIERS = [CuboidClassifier, CuboidScorecardClassifier]
PRINTED = [*CLASSIFIERS, CuboidRegressor, CuboidScorecardRegressor]
VARYING = ["month", "usage"]

# Each gives the table and `groups`, of a panel and its customers.
TELLINGS = {
    "traits": lambda X, who: (X, None),
    "groups": lambda X, who: (X, who),
    "a number": lambda X, who: (X.assign(ClientNo=who + 5000), None),
    "an address": lambda X, who: (X.assign(contact=[f"c{n}@post.example" for n in who]), None),
    "a bare code": lambda X, who: (X[["bureau", *VARYING]].assign(k=[f"K{n}" for n in who]), None),
}


def target(learner, values):
    return (values > 0.7) * 1 if is_classifier(learner()) else values


def fitted(learner, telling="traits", **settings):
    X, values, who = panel(**settings)
    X, groups = TELLINGS[telling](X, who)
    return learner().fit(X, target(learner, values), groups=groups)


@pytest.mark.parametrize("telling", TELLINGS)
@pytest.mark.parametrize("learner", PRINTED)
def test_repeated_customers_give_no_rules_in_noise(learner, telling):
    assert sum(len(fitted(learner, telling, seed=seed).rules_) > 0 for seed in range(5)) <= 1


@pytest.mark.parametrize("telling", TELLINGS)
@pytest.mark.parametrize("learner", PRINTED)
def test_their_real_effect_is_found_and_the_model_says_what_it_took(learner, telling):
    rules = fitted(learner, telling, effect=1.5).rules_
    assert "bureau" in rules.columns and rules.n_conditions <= 4, rules
    assert "4,800 rows counted as 400 cases" in str(from_json(rules.to_json()))
    assert sum(rules.provenance.cases) == pytest.approx(400)
    assert "@post" not in rules.to_json() and '"K1' not in rules.to_json()


@pytest.mark.parametrize("telling", ["traits", "groups", "a number", "an address"])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_customers_whose_outcome_varies_are_cases_too(learner, telling):
    X, values, who = panel()
    y = values + np.random.default_rng(1).normal(0, 0.8, len(X)) > 0.7
    X, groups = TELLINGS[telling](X, who)
    assert learner().fit(X, y, groups=groups).rules_.n_conditions == 0


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_rare_event_among_a_customers_many_rows_is_still_learned(learner):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"card_id": rng.integers(300, size=30_000), "sum": rng.random(30_000)})
    y = rng.random(30_000) < np.where(X["sum"] > 0.95, 0.15, 0.002)
    assert learner().fit(X, y).rules_.columns == ("sum",)


@pytest.mark.parametrize("learner", [NearestCuboidClassifier, NearestCuboidRegressor])
def test_nearest_clusters_do_not_learn_customers_by_heart(learner):
    model = fitted(learner)
    assert len(model.clusters_) <= 2
    assert "counted as 400 cases" in str(model.rules_)


def test_a_forest_scores_out_of_bag_on_other_customers():
    X, values, _ = panel()
    assert CuboidForestClassifier(10, oob_score=True).fit(X, values > 0).oob_score_ < 0.6


@pytest.mark.parametrize("telling", TELLINGS)
def test_folds_keep_a_customer_together(telling):
    X, values, who = panel()
    X, groups = TELLINGS[telling](X, who)
    forest = CuboidForestClassifier(5)
    assert size_path(forest, X, values > 0, penalties=[0.2], cv=3, groups=groups).auc[0] < 0.6


def test_resamples_keep_a_customer_together():
    seen = []

    class Recording(CuboidClassifier):
        def fit(self, X, y, sample_weight=None, groups=None):
            seen.append(groups)
            return super().fit(X, y, sample_weight, groups)

    X, values, who = panel(effect=1.5)
    rule_stability(Recording(), X[["bureau", *VARYING]], values > 0.7, groups=who, n_resamples=1)
    sizes = np.unique(seen[-1], return_counts=True)[1]
    assert set(sizes) == {12} and len(sizes) == pytest.approx(0.632 * 400, abs=2)


@pytest.mark.parametrize("telling", ["traits", "a number", "an address"])
@pytest.mark.parametrize("learner", PRINTED)
def test_intervals_on_new_rows_count_customers(learner, telling):
    rules = fitted(learner, telling, effect=1.5).rules_
    X, values, who = panel(100, seed=1)
    X, y = TELLINGS[telling](X, who)[0], target(learner, values)
    ends = ["rate_low", "rate_high"] if rules.classes else ["mean_low", "mean_high"]
    by_month, once = (rules.evaluate(X[::n], y[::n]).iloc[-1][ends] for n in (1, 12))
    assert by_month.tolist() == pytest.approx(once.tolist(), abs=0.01)


def test_the_training_tables_intervals_know_of_groups_that_it_does_not_show():
    X, values, who = panel()
    X, y = X[VARYING], values > 0
    line = CuboidClassifier().fit(X, y, groups=who).rules_.evaluate(X, y).iloc[-1]
    assert line.rate_high - line.rate_low == pytest.approx(1.96 / 400**0.5, rel=0.02)


def test_groups_are_routed_by_default():
    X, values, who = panel()
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(
            CuboidClassifier(), X[VARYING], values > 0, params={"groups": who}, cv=GroupKFold(2),
            return_estimator=True,
        )  # fmt: skip
    assert "counted as 200 cases" in str(found["estimator"][0].rules_)


@pytest.mark.parametrize("learner", PRINTED)
def test_row_order_and_the_groups_names_change_nothing(learner):
    X, values, who = panel(effect=1.5)
    y, order = target(learner, values), np.random.default_rng(0).permutation(len(X))
    names = [f"g{number}" for number in who[order]]
    shuffled = learner().fit(X.iloc[order], y[order], groups=names).rules_
    assert str(shuffled) == str(learner().fit(X, y, groups=who).rules_)
    assert str(learner().fit(X.iloc[order], y[order]).rules_) == str(learner().fit(X, y).rules_)


def test_groups_of_one_row_make_every_row_a_case():
    X, values, _ = panel()
    rules = CuboidClassifier().fit(X, values > 0, groups=np.arange(len(X))).rules_
    assert sum(rules.provenance.cases) == len(X)
    assert "counted as" not in str(rules)


def test_groups_of_another_length_are_refused():
    X, values, who = panel(50)
    with pytest.raises(ValueError, match="groups has shape"):
        CuboidRegressor().fit(X, values, groups=who[1:])


@pytest.mark.parametrize("name", ["branch", "store_id", "k"])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_real_column_of_many_values_counts(learner, name):
    rng = np.random.default_rng(0)
    codes = rng.integers(150, size=6000)
    X = pd.DataFrame({name: [f"b{n}" for n in codes], "zone": codes % 7, "v": rng.random(6000)})
    risk = np.where(codes < 20, 0.8, 0.1)
    model = learner().fit(X, rng.random(6000) < risk)
    assert roc_auc_score(risk > 0.5, model.predict_proba(X)[:, 1]) > 0.9
    assert "counted as" not in str(model.rules_)


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_few_bad_groups_are_a_finding_even_if_they_are_pure(learner):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"k": [f"k{n % 300}" for n in range(6000)], "v": rng.random(6000)})
    y = X.k.isin(["k5", "k77"])
    assert learner().fit(X, y).score(X, y) == 1


def test_a_declared_column_is_no_identifier():
    X, values, who = panel(60, 30)
    X = X[VARYING].assign(customer=who)
    assert not CuboidClassifier().fit(X, values > 1).rules_.columns
    declared = CuboidClassifier(categorical_features=["customer"]).fit(X, values > 1)
    assert declared.rules_.columns == ("customer",)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize(
    ("name", "step"),
    [
        *[(name, 1) for name in ("X", "X.1", "S.No.", "RowNumber", "serial", "Case", "SlNo")],
        *[(name, 977) for name in ("POLICY_NO", "CLIENTNUM", "InvoiceNumber", "acct#", "userid")],
    ],
)
def test_a_running_number_is_no_input(name, step):
    X = pd.DataFrame({name: step * np.arange(1, 501), "v": np.random.default_rng(0).random(500)})
    assert not CuboidClassifier().fit(X, np.arange(500) < 150).rules_.columns


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.arange(500)),
        ("X", np.arange(40)),
        ("day", np.arange(500)),
        ("LOAN", 100 * (np.arange(500) // 3)),
        ("ReynoldsNumber", np.arange(500) ** 2),
        ("number of visits", np.arange(500)),
    ],
)
def test_a_quantity_is_an_input(name, values):
    X = pd.DataFrame({name: values, "v": np.random.default_rng(0).random(len(values))})
    assert CuboidClassifier().fit(X, values > np.median(values)).rules_.columns == (name,)
