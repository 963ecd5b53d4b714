"""Weights, copies and skewed targets do not pass for evidence, and real repeats do."""

import numpy as np
import pandas as pd
import pytest
from generated_tables import customers, uniform
from sklearn.base import is_classifier
from sklearn.metrics import roc_auc_score

from cuboidrules import (
    CuboidClassifier,
    CuboidForestClassifier,
    CuboidForestRegressor,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    PointsRule,
)

CLASSIFIERS = [CuboidClassifier, CuboidScorecardClassifier]
REGRESSORS = [CuboidRegressor, CuboidScorecardRegressor]
N_ROWS = 1000

# Each takes a generator and the target, and gives the rows to use and their weights.
ALL = np.arange(N_ROWS)
DISGUISES = {
    "plain": lambda rng, y: (ALL, None),
    "amounts": lambda rng, y: (ALL, rng.integers(2, 400, N_ROWS) * 50),
    "amounts with cents": lambda rng, y: (ALL, rng.integers(2, 400, N_ROWS) * 50 + 0.01),
    "lognormal weights": lambda rng, y: (ALL, rng.lognormal(0, 1.5, N_ROWS)),
    "small whole weights": lambda rng, y: (ALL, rng.integers(1, 6, N_ROWS)),
    "a few huge weights": lambda rng, y: (ALL, np.where(ALL < 8, 5000, 1)),
    "five copies": lambda rng, y: (ALL.repeat(5), None),
    "a part copied": lambda rng, y: (ALL.repeat(np.where(ALL < 200, 6, 1)), None),
    "bootstrap": lambda rng, y: (rng.integers(0, N_ROWS, N_ROWS), None),
    "large bootstrap": lambda rng, y: (rng.integers(0, N_ROWS, 10 * N_ROWS), None),
    "oversampled": lambda rng, y: (ALL.repeat(np.where(y > np.quantile(y, 0.7), 12, 1)), None),
    "copied amounts": lambda rng, y: (ALL.repeat(2), rng.integers(1, 90, N_ROWS).repeat(2) * 100),
}
SKEWED = {
    "incomes": lambda rng, n: rng.lognormal(10, 1.5, n),
    "sparse counts": lambda rng, n: rng.poisson(0.04, n),
    "claims": lambda rng, n: (rng.random(n) < 0.08) * rng.pareto(1.5, n) * 1000,
    "both tails": lambda rng, n: rng.standard_cauchy(n),
    "outliers": lambda rng, n: np.where(np.arange(n) < 3, 9999, rng.normal(55, 5, n)),
}


def n_with_rules(fit, n_fits=20):
    return sum(len(fit(np.random.default_rng([seed, 7])).rules_) > 0 for seed in range(n_fits))


def people(rng, n_rows=N_ROWS):
    return customers(n_rows, rng.integers(10**6))[0]


def target_for(learner, rng, effect=0.0):
    """A fifth of the rows have the event, or the values are normal."""
    values = effect + rng.normal(size=N_ROWS)
    return (values > 0.85) * 1 if is_classifier(learner()) else values


@pytest.mark.slow
@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS)
def test_noise_gives_no_rules_however_it_is_weighted_or_copied(learner, disguise):
    def fit(rng):
        X, y = people(rng), target_for(learner, rng)
        rows, weights = DISGUISES[disguise](rng, y)
        return learner().fit(X.iloc[rows], y[rows], weights)

    assert n_with_rules(fit) <= 2


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS)
def test_a_plain_effect_is_found_however_it_is_weighted_or_copied(learner, disguise):
    rng = np.random.default_rng(0)
    X = people(rng)
    y = target_for(learner, rng, 1.5 * (X.age > 60).to_numpy())
    rows, weights = DISGUISES[disguise](rng, y)
    rules = learner().fit(X.iloc[rows], y[rows], weights).rules_
    assert "age" in rules.columns
    assert rules.n_conditions <= 6, rules


@pytest.mark.slow
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("rate", [0.01, 0.05])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_rare_event_in_noise_gives_no_rules(learner, rate, class_weight):
    model = learner(class_weight=class_weight)
    assert n_with_rules(lambda rng: model.fit(people(rng, 2000), rng.random(2000) < rate)) <= 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", SKEWED)
@pytest.mark.parametrize("learner", REGRESSORS)
def test_a_skewed_target_gives_no_rules_in_noise(learner, kind):
    assert n_with_rules(lambda rng: learner().fit(people(rng, 3000), SKEWED[kind](rng, 3000))) <= 2


@pytest.mark.slow
@pytest.mark.parametrize("learner", REGRESSORS)
def test_an_effect_on_a_skewed_target_holds_on_new_rows(learner):
    def table(n_rows, seed):
        X = uniform(n_rows, 10, seed)
        return X, np.random.default_rng(seed + 99).lognormal(0, 1, n_rows) * (1 + 2 * (X.x4 > 0.7))

    scores = [learner().fit(*table(2000, seed)).score(*table(40_000, 50)) for seed in range(5)]
    assert np.median(scores) > 0.1  # The true rule gets about 0.13.


@pytest.mark.parametrize("outlier", [9999, -1e12])
@pytest.mark.parametrize("learner", REGRESSORS)
def test_one_outlier_costs_no_real_rule(learner, outlier):
    X = uniform(2000, 5)
    y = np.random.default_rng(1).normal(50, 3, 2000) + 10 * (X.x0 > 0.5) + 6 * (X.x1 > 0.7)
    y[0] = outlier
    assert {"x0", "x1"} <= set(learner().fit(X, y).rules_.columns)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("learner", [*REGRESSORS, CuboidForestRegressor])
def test_no_regression_rule_is_about_fewer_than_five_people(learner, seed):
    rng = np.random.default_rng(seed)
    X = people(rng, [100, 400, 1200][seed % 3])
    y = rng.lognormal(11, 0.6, len(X)) + 40_000 * (X.age > 50).to_numpy()
    y[:2] = 8_765_432.1, 3_456_789.1
    model = learner(n_estimators=4) if learner is CuboidForestRegressor else learner(penalty=0.2)
    model.fit(X, y, rng.lognormal(0, 1, len(X)) if seed > 2 else None)
    if learner is CuboidScorecardRegressor:
        sizes = model.apply(X)[:, [isinstance(t, PointsRule) for t in model.rules_]].sum(axis=0)
        assert (sizes >= 5).all()
    else:
        for rules in getattr(model, "estimators_", [model.rules_]):
            assert np.bincount(rules.apply(X)).min() >= 5
    assert "8765432" not in model.rules_.to_json()


@pytest.mark.parametrize("scale", [1, 1.37, 0.1])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_the_counts_of_an_aggregated_table_are_cases(learner, scale):
    rates = np.linspace(0.03, 0.3, 8)
    X, y = pd.DataFrame({"branch": np.repeat(list("abcdefgh"), 2)}), [0, 1] * 8
    counts = (4000 * np.column_stack([1 - rates, rates])).round().ravel()
    model = learner().fit(X, y, counts * scale)
    np.testing.assert_allclose(model.predict_proba(X[::2])[:, 1], rates, atol=0.06)
    assert "too small" not in model.rules_.to_text()


@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS)
def test_a_table_of_few_small_columns_is_as_good_as_its_aggregate(learner):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 3, (6000, 3)), columns=list("abc"))
    y = (rng.random(6000) < 0.2 + 0.1 * (X.a == 2)) * 1
    cells = X.assign(y=y).value_counts().reset_index()
    whole, aggregated = learner().fit(X, y), learner().fit(cells[[*X]], cells.y, cells["count"])
    assert whole.rules_.columns == ("a",)
    assert aggregated.rules_.to_text() == whole.rules_.to_text()


@pytest.mark.slow
@pytest.mark.parametrize("disguise", ["plain", "amounts", "lognormal weights"])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_noise_in_few_small_columns_gives_no_rules(learner, disguise):
    def fit(rng):
        X, y = rng.integers(0, 3, (N_ROWS, 3)), target_for(learner, rng)
        return learner().fit(X, y, DISGUISES[disguise](rng, y)[1])

    assert n_with_rules(fit, 40) <= 4


@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize("most", [4, 300])
def test_a_slight_change_of_the_weights_is_a_slight_change_of_the_model(learner, most):
    X, y = customers(1500, noise=0.15)
    y, weights = (y == "churn") * 1, np.random.default_rng(0).integers(1, most, len(X))
    whole, nudged = (learner().fit(X, y, weights + nudge) for nudge in (0, 1e-3))
    assert abs(whole.rules_.n_conditions - nudged.rules_.n_conditions) <= 2
    assert np.abs(whole.predict(X) - nudged.predict(X)).mean() < 0.02


@pytest.mark.parametrize("disguise", ["amounts", "small whole weights", "five copies", "bootstrap"])
@pytest.mark.parametrize("learner", [*CLASSIFIERS, *REGRESSORS, CuboidForestClassifier])
def test_no_id_gets_into_a_model(learner, disguise):
    rng = np.random.default_rng(0)
    X = people(rng).assign(email=[f"person{number}@mail.example" for number in ALL])
    y = target_for(learner, rng, 1.5 * (X.age > 60).to_numpy())
    rows, weights = DISGUISES[disguise](rng, y)
    rules = learner(penalty=0.3).fit(X.iloc[rows], y[rows], weights).rules_
    assert "@mail" not in rules.to_text() + rules.to_json()


@pytest.mark.slow
@pytest.mark.parametrize("disguise", ["amounts", "five copies", "oversampled"])
def test_a_forest_is_no_surer_of_noise_for_weights_or_copies(disguise):
    rng = np.random.default_rng(0)
    X, y = people(rng), target_for(CuboidForestClassifier, rng)
    rows, weights = DISGUISES[disguise](rng, y)
    plain = CuboidForestClassifier().fit(X, y)
    disguised = CuboidForestClassifier().fit(X.iloc[rows], y[rows], weights)
    fits = [roc_auc_score(y, model.predict_proba(X)[:, 1]) for model in (plain, disguised)]
    assert fits[1] < fits[0] + 0.1


@pytest.mark.slow
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_small_risky_group_is_mostly_found(learner):
    def is_found(seed):
        X = uniform(2000, 10, seed)
        y = np.random.default_rng(seed + 99).random(2000) < np.where(X.x2 > 0.9, 0.08, 0.01)
        return "x2" in learner().fit(X, y).rules_.columns

    assert sum(map(is_found, range(40))) >= 28


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_balancing_the_classes_brings_in_no_idle_column(learner):
    X = uniform(20_000, 10)
    y = np.random.default_rng(1).random(20_000) < np.where(X.x6 < 0.3, 0.15, 0.1)
    assert learner(class_weight="balanced").fit(X, y).rules_.columns == ("x6",)


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_probabilities_from_few_rows_hold_on_new_ones(learner):
    def table(n_rows, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows, 5))
        return X, X[:, :3].sum(axis=1) > rng.logistic(size=n_rows)

    new, outcomes = table(20_000, 99)
    models = [learner().fit(*table(300, seed)) for seed in range(10)]
    claimed = np.mean([model.predict_proba(new).max(axis=1).mean() for model in models])
    assert claimed == pytest.approx(np.mean([m.score(new, outcomes) for m in models]), abs=0.04)


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_copies_do_not_narrow_the_intervals_of_a_large_table(learner):
    """Above 20,000 rows, `evaluate` looks for copies in a sample first."""
    rules = learner().fit(*customers(1000, noise=0.1)).rules_
    X, y = customers(5000, seed=1, noise=0.1)
    rows = np.arange(len(X)).repeat(5)
    once, copied = rules.evaluate(X, y), rules.evaluate(X.iloc[rows], y.iloc[rows])
    widths = [(each.rate_high - each.rate_low).dropna().tolist() for each in (once, copied)]
    assert widths[0]
    assert widths[1] == pytest.approx(widths[0], rel=0.02)


@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS)
def test_a_model_of_a_tiny_table_says_so(learner):
    def text(n_rows, n_copies=1, weights=None):
        X = pd.concat([uniform(n_rows, 3)] * n_copies)
        return learner().fit(X, (X.x0 > 0.5) * 1, weights).rules_.to_text()

    assert "too small" in text(12)
    assert "too small" in text(12, weights=np.full(12, 5000))
    assert "too small" in text(12, n_copies=3)
    assert "too small" not in text(200)


@pytest.mark.parametrize("limit", ["max_rules", "max_conditions"])
@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS)
def test_a_model_that_a_limit_cut_short_says_so(learner, limit):
    X, y = customers(1000)
    cut, whole = (learner(**{limit: n}).fit(X, (y == "churn") * 1).rules_ for n in (1, 50))
    assert f"{limit}=1" in cut.to_text()
    assert limit not in whole.to_text()
