"""What a user asks of a model's shape holds on the finished model. See also `test_monotone`."""

import numpy as np
import pandas as pd
import pytest
from generated_tables import applicants, customers, defaults, losses, uniform
from sklearn.base import is_classifier

from cuboidrules import (
    CuboidClassifier,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    PointsRule,
    RuleList,
    from_json,
)

LISTS = [CuboidClassifier, CuboidRegressor]
SCORECARDS = [CuboidScorecardClassifier, CuboidScorecardRegressor]
DIRECTIONS = {"income": -1, "years": -1, "grade": 1, "since": 1, "records": 1}
FIXED = "IF years <= 1 AND records = True THEN bad\nIF income > 250 THEN good"


def table_for(learner, n_rows, seed=0):
    return (defaults if is_classifier(learner()) else losses)(n_rows, seed)


def some_weights(rng, n_rows):
    kinds = [None, None, rng.lognormal(0, 1, n_rows), rng.integers(5, 200, n_rows) * 100]
    return kinds[rng.integers(len(kinds))]


def everything(rules):
    return [*rules, rules.default]


def assert_falls(model, X, y, weights=None, first=0):
    """Observed rates, printed ones, probabilities and THENs all fall, from the rule `first` on."""
    rules, event = from_json(model.rules_.to_json()), model.pos_label
    code, deciding = rules.classes.index(event), rules.apply(X)
    hits = np.bincount(deciding, (y == event) * (1 if weights is None else weights))
    tallies = [rule.tally for rule in everything(rules)]
    for values in (
        hits / np.bincount(deciding, weights),
        [tally.counts[code] / tally.weight for tally in tallies],
        pd.Series(model.predict_proba(X)[:, code]).groupby(deciding).mean().to_numpy(),
        [float(rule.output == event) for rule in everything(rules)],
    ):
        assert (np.diff(values[first:]) <= 1e-9).all(), rules


def rows_of_each_rule(model, X):
    applied = model.apply(X)
    if isinstance(model.rules_, RuleList):
        return np.bincount(applied, minlength=len(model.rules_) + 1)
    return applied[:, [isinstance(term, PointsRule) for term in model.rules_]].sum(axis=0)


@pytest.mark.parametrize("seed", range(24))
def test_a_list_with_an_event_falls(seed):
    rng = np.random.default_rng(seed)
    X, y = defaults(rng.choice([300, 1000, 4000]), seed)
    weights = some_weights(rng, len(X))
    model = CuboidClassifier(
        pos_label=["bad", "good"][seed % 2],
        class_weight=[None, "balanced", {"bad": 1, "good": 4}][seed % 3],
        penalty=rng.choice([0.2, 1]),
        max_rules=rng.choice([None, None, 3]),
        monotonic_cst={"years": [-1, 1][seed % 2]} if seed % 4 == 3 else None,
    ).fit(X, y, weights)
    assert len(model.rules_) or (weights is not None and len(X) == 300)
    assert_falls(model, X, y, weights)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("event", "n_conditions"), [("churn", 4), ("stay", 6)])
def test_a_falling_list_describes_the_event_of_planted_rules(event, n_conditions, noise):
    model = CuboidClassifier(pos_label=event).fit(*customers(3000, noise=noise))
    assert model.score(*customers(2000, seed=1)) == 1, model.rules_
    assert {rule.output for rule in model.rules_} == {event}
    assert model.rules_.n_conditions <= n_conditions, model.rules_


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("learner", LISTS + SCORECARDS)
def test_every_rule_has_min_rows(learner, seed):
    rng = np.random.default_rng(seed)
    X, y = table_for(learner, rng.choice([700, 3000]), seed)
    min_rows = [40, 0.05, 150, 0.2][seed % 4]
    model = learner(min_rows=min_rows, penalty=0.3)
    if is_classifier(model):
        model.set_params(pos_label=rng.choice([None, "bad"]))
        model.set_params(class_weight=rng.choice([None, "balanced"]))
    model.fit(X, y, some_weights(rng, len(X)))
    sizes = rows_of_each_rule(model, X)
    assert sizes.min() >= (min_rows * len(X) if min_rows < 1 else min_rows), model.rules_
    assert len(sizes) > 1 or learner in SCORECARDS


@pytest.mark.parametrize("learner", LISTS + SCORECARDS)
def test_min_rows_widens_a_rule_that_is_too_small(learner):
    """About a hundred rows have the target. Their rule takes in few more than it must."""
    sizes = []
    for seed in range(6):
        X = uniform(2000, 3, seed)
        model = learner(min_rows=150).fit(X, (X.x0 > 0.95).astype(int))
        assert "x0" in model.rules_.columns
        assert (rows_of_each_rule(model, X) >= 150).all()
        sizes.append(rows_of_each_rule(model, X).min(initial=len(X)))
    assert learner in SCORECARDS or np.mean(sizes) < 190, sizes


def test_min_rows_counts_the_cases_of_an_aggregated_table():
    X, y = pd.DataFrame({"group": np.repeat(list("abc"), 2)}), [0, 1] * 3
    model = CuboidClassifier(min_rows=100).fit(X, y, [900, 100, 100, 400, 1, 30])
    assert len(model.rules_)
    assert min(rule.tally.n_rows for rule in everything(model.rules_)) >= 100


@pytest.mark.parametrize("learner", LISTS)
@pytest.mark.parametrize("min_rows", [0.6, 5000])
def test_min_rows_that_leaves_no_model_is_stated(learner, min_rows):
    rules = learner(min_rows=min_rows).fit(*table_for(learner, 500)).rules_
    assert len(rules) == 0
    assert f"min_rows={min_rows}" in rules.to_text()


@pytest.mark.parametrize("learner", LISTS + SCORECARDS)
def test_the_text_states_the_constraints(learner):
    model = learner(min_rows=30, monotonic_cst={"years": -1})
    if is_classifier(model):
        model.set_params(pos_label="bad", class_weight="balanced")
    text = model.fit(*table_for(learner, 800)).rules_.to_text()
    assert "at least 30 rows" in text
    assert "never rises with a higher years" in text
    assert ("Class weights" in text) == is_classifier(model)


def test_directions_may_be_given_by_position():
    X, y = losses(800)
    by_position = [DIRECTIONS.get(name, 0) for name in X]
    fits = [CuboidRegressor(monotonic_cst=each).fit(X, y) for each in (DIRECTIONS, by_position)]
    assert fits[0].rules_.to_text() == fits[1].rules_.to_text()


@pytest.mark.parametrize("learner", LISTS + SCORECARDS)
def test_a_direction_against_the_only_effect_leaves_no_rule(learner):
    X = uniform(1000, 1)
    assert len(learner(monotonic_cst=[-1]).fit(X, (X.x0 > 0.5) * 1).rules_) == 0
    assert learner(monotonic_cst=[1]).fit(X, (X.x0 > 0.5) * 1).score(X, (X.x0 > 0.5) * 1) > 0.99


@pytest.mark.parametrize("seed", range(12))
def test_fixed_rules_stay_first_and_as_written(seed):
    rng = np.random.default_rng(seed)
    X, y = defaults(2500, seed)
    weights = some_weights(rng, len(X))
    model = CuboidClassifier(
        fixed_rules=FIXED + ["", "\n", "\nELSE bad"][seed % 3],
        pos_label="bad" if seed % 2 else None,
        min_rows=100 if seed % 4 < 2 else None,
        max_rules=rng.choice([None, 4]),
        class_weight=rng.choice([None, "balanced"]),
    ).fit(X, y, weights)
    rules = from_json(model.rules_.to_json())
    assert [str(rule) for rule in rules[:2]] == FIXED.splitlines()
    assert 2 < len(rules) <= (model.max_rules or np.inf)
    first = (X.years <= 1) & X.records
    assert (model.predict(X)[first] == "bad").all()
    assert (model.predict(X)[~first & (X.income > 250)] == "good").all()
    assert rows_of_each_rule(model, X)[2:].min() >= (model.min_rows or 1)
    if model.pos_label:
        assert_falls(model, X, y, weights, first=2)


def test_the_rest_is_learned_from_the_rows_that_fixed_rules_leave():
    X, y = customers(1500)
    y[X.paperless] = np.random.default_rng(0).choice(["churn", "stay"], X.paperless.sum())
    model = CuboidClassifier(fixed_rules="IF paperless = True THEN stay").fit(X, y)
    assert model.score(X[~X.paperless], y[~X.paperless]) == 1
    assert model.rules_.n_conditions == 1 + 4, model.rules_


def test_fixed_rules_that_explain_all_leave_nothing_to_learn():
    X = uniform(2000, 5)
    y = np.random.default_rng(1).random(2000) < np.where(X.x0 > 0.7, 0.8, 0.2)
    assert len(CuboidClassifier(fixed_rules="IF x0 > 0.7 THEN True").fit(X, y).rules_) == 1


@pytest.mark.parametrize(
    "fixed",
    [
        "IF age > 500 THEN churn",  # No row.
        "IF age > 0 THEN churn",  # All rows.
        "IF age > 50 THEN stay\nIF age > 60 THEN churn",  # Shadowed.
        "IF income is missing THEN stay",  # Against the table.
        "IF joined >= 2021-06-01 AND size >= M THEN churn",
        'IF plan = "platinum" THEN churn',  # A symbol that the table lacks.
    ],
)
@pytest.mark.parametrize("pos_label", [None, "churn"])
def test_a_fixed_rule_stays_whatever_it_covers(fixed, pos_label):
    X, y = customers(600, noise=0.1)
    model = CuboidClassifier(fixed_rules=fixed, pos_label=pos_label).fit(X, y)
    lines = fixed.replace('"', "").splitlines()
    assert [str(rule) for rule in model.rules_[: len(lines)]] == lines
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    typed = RuleList.from_text(model.rules_.to_text(), model.rules_)
    np.testing.assert_array_equal(typed.predict(X), model.predict(X))
    assert len(model.clusters_) == len(model.rules_) - len(lines)


def test_a_fixed_rule_may_name_a_symbol_too_rare_to_learn():
    X, y = customers(400)
    X["client"] = [f"client{number}" for number in range(400)]
    model = CuboidClassifier(fixed_rules="IF client in {client7, client9} THEN churn").fit(X, y)
    assert np.flatnonzero(model.apply(X) == 0).tolist() == [7, 9]
    assert model.rules_[0].tally.n_rows == 2
    assert "client8" not in model.rules_.to_json()


def test_a_learned_list_may_be_the_fixed_start_of_a_longer_one():
    X, y = defaults(3000)
    short = CuboidClassifier(max_rules=2).fit(X, y).rules_
    for fixed in (short, short.to_text(), list(short)):
        longer = CuboidClassifier(fixed_rules=fixed).fit(X, y).rules_
        assert list(map(str, longer[:2])) == list(map(str, short))
        assert len(longer) > 2


def test_a_fixed_number_is_not_replaced_by_the_mean():
    X, y = losses(1500)
    model = CuboidRegressor(fixed_rules="IF records = True THEN 1234.5").fit(X, y)
    assert (model.predict(X[X.records]) == 1234.5).all()
    assert model.score(X[~X.records], y[~X.records]) > 0.15


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("learner", "fixed"),
    [
        (CuboidClassifier, "IF years <= 3 THEN bad"),
        (CuboidClassifier, "IF years > 20 THEN good\nIF home = other THEN bad"),
        (CuboidRegressor, "IF years <= 3 THEN 520.5"),
        (CuboidRegressor, "IF years > 20 THEN 300.5\nIF years <= 1 THEN 600.5"),
    ],
)
def test_directions_hold_across_fixed_rules(learner, fixed, seed):
    model = learner(fixed_rules=fixed, monotonic_cst={"years": -1})
    if is_classifier(model):
        model.set_params(pos_label="bad")
    model.fit(*table_for(learner, 2000, seed))
    new = applicants(200, seed + 50)[0]
    outcome = (lambda X: model.predict_proba(X)[:, 0]) if is_classifier(model) else model.predict
    assert (np.diff([outcome(new.assign(years=n)) for n in range(26)], axis=0) <= 0).all()
    assert [str(rule) for rule in model.rules_[: 1 + fixed.count("\n")]] == fixed.splitlines()


@pytest.mark.parametrize(
    "fixed", ["IF years > 20 THEN 900", "IF years > 20 THEN 300\nIF years <= 5 THEN 100"]
)
def test_fixed_rules_that_go_against_a_direction_are_refused(fixed):
    with pytest.raises(ValueError, match=r"fixed_rules.*monotonic_cst"):
        CuboidRegressor(fixed_rules=fixed, monotonic_cst={"years": -1}).fit(*losses(500))


@pytest.mark.slow
def test_constraints_hold_on_a_table_that_is_searched_by_a_sample():
    X, y = defaults(90_000)
    model = CuboidClassifier(
        pos_label="bad",
        min_rows=0.02,
        monotonic_cst=DIRECTIONS,
        fixed_rules="IF home = other THEN good",
    ).fit(X, y)
    assert len(model.rules_) > 3
    assert_falls(model, X, y, first=1)
    assert rows_of_each_rule(model, X).min() >= 1800
    new = applicants(300, seed=1)[0]
    risks = [model.predict_proba(new.assign(income=n))[:, 0] for n in np.arange(0.0, 400, 10)]
    assert (np.diff(risks, axis=0) <= 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("learner", [CuboidRegressor, *SCORECARDS])
def test_min_rows_holds_on_all_rows_and_not_only_on_the_sample(learner):
    X = uniform(300_000, 4)
    y = sum(X[name] > 0.9901 for name in X).clip(0, 1)
    assert (rows_of_each_rule(learner(min_rows=3000).fit(X, y), X) >= 3000).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pos_label": "Bad"}, r"pos_label is 'Bad'.*'bad', 'good'"),
        ({"pos_label": 1}, "pos_label is 1"),
        *(({"min_rows": value}, "min_rows") for value in (0, -1, 2.5, "5", True, np.nan, np.inf)),
        ({"monotonic_cst": {"income": -1}}, "monotonic_cst needs pos_label"),
        ({"pos_label": "bad", "monotonic_cst": {"incme": -1}}, r"'incme'.*'income'"),
        ({"pos_label": "bad", "monotonic_cst": {"home": 1}}, r"'home'.*no order"),
        ({"pos_label": "bad", "monotonic_cst": {"income": 2}}, r"'income' must be 1, -1 or 0"),
        ({"pos_label": "bad", "monotonic_cst": {"income": "up"}}, r"'income' must be 1, -1 or 0"),
        ({"pos_label": "bad", "monotonic_cst": [1, 0]}, "each of the 7 columns"),
        ({"pos_label": "bad", "monotonic_cst": "income"}, "monotonic_cst must be a dict"),
    ],
)
@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_a_setting_that_contradicts_the_table_is_named(learner, settings, message):
    with pytest.raises(ValueError, match=message):
        learner(**settings).fit(*defaults(200))


@pytest.mark.parametrize("settings", [{"pos_label": 1}, {"monotonic_cst": [1, 0]}])
@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_an_event_needs_two_classes(learner, settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} needs two classes.* 3"):
        learner(**settings).fit(uniform(60, 2), np.arange(60) % 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fixed_rules": 5}, "fixed_rules must be text"),
        ({"fixed_rules": "IF incme > 5 THEN bad"}, r"fixed_rules.*'incme'.*'income'"),
        ({"fixed_rules": "IF income > 5 THEN bda"}, r"fixed_rules.*'bda'"),
        ({"fixed_rules": "IF income > 5 THEN bad\nIF years THEN bad"}, r"fixed_rules.*line 2"),
        ({"fixed_rules": "IF incme > 5 THEN bad\nELSE good"}, r"fixed_rules.*'incme'"),
        (
            {"fixed_rules": "IF years > 9 THEN ask\nELSE bad\nUSING classes: bad, good, ask"},
            r"fixed_rules.*'ask'",
        ),
        ({"fixed_rules": "IF home > 5 THEN bad"}, r"fixed_rules.*home"),
        ({"fixed_rules": FIXED, "max_rules": 1}, r"fixed_rules has 2.*max_rules=1"),
        (
            {"fixed_rules": "IF 2 < years < 9 THEN bad", "monotonic_cst": {"years": -1}},
            "fixed_rules and monotonic_cst contradict",
        ),
    ],
)
def test_fixed_rules_that_cannot_stand_are_named(settings, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        CuboidClassifier(pos_label="bad", **settings).fit(*defaults(200))


def test_fixed_rules_may_use_up_max_rules():
    assert len(CuboidClassifier(fixed_rules=FIXED, max_rules=2).fit(*defaults(900)).rules_) == 2


@pytest.mark.parametrize("learner", LISTS + SCORECARDS)
def test_importances_are_shares_of_the_columns_in_use(learner):
    X = uniform(4000, 5)
    risk = 0.1 + 0.6 * (X.x3 > 0.5) + 0.2 * (X.x1 > 0.5)
    model = learner().fit(X, (np.random.default_rng(1).random(4000) < risk) * 1)
    importances = pd.Series(model.feature_importances_, X.columns)
    assert importances.sum() == pytest.approx(1)
    assert importances.x3 > 2 * importances.x1 > 0
    assert set(importances.index[importances > 0]) == set(model.rules_.columns)


@pytest.mark.parametrize("learner", LISTS + SCORECARDS)
def test_a_model_with_no_rule_has_no_importances(learner):
    model = learner().fit(np.zeros((50, 2)), np.arange(50) % 2)
    assert model.feature_importances_.tolist() == [0, 0]
