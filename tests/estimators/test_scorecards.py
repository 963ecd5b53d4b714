import math
import re
from fractions import Fraction

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from generated_tables import applicants, customers, defaults, losses, uniform, without_rows
from sklearn.base import is_classifier
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

from cuboidrules import (
    CuboidClassifier,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    LinearTerm,
    PointsRule,
    RuleList,
    Scorecard,
)

TASKS = [(CuboidScorecardClassifier, defaults), (CuboidScorecardRegressor, losses)]
tasks = pytest.mark.parametrize(("learner", "table"), TASKS, ids=["classes", "values"])


def grades(n_rows, seed=0):
    X, y = losses(n_rows, seed)
    return X, pd.cut(y, [-np.inf, 250, 400, 550, np.inf], labels=list("abcd")).astype(str)


all_tasks = pytest.mark.parametrize(
    ("learner", "table"),
    [*TASKS, (CuboidScorecardClassifier, grades)],
    ids=["classes", "values", "four classes"],
)


def lines_in(card):
    return [term for term in card if isinstance(term, LinearTerm)]


def test_planted_rules_come_back_with_their_points():
    X, _ = customers(20_000)
    points = -40 + 40 * ((X.age > 50) & (X.plan == "trial")) + 30 * X.income.isna()
    points -= 20 * X.paperless
    y = np.random.default_rng(1).random(len(X)) < 1 / (1 + 2 ** (-points / 20))
    card = CuboidScorecardClassifier(pos_label=True).fit(X, y).rules_
    assert (len(card), card.n_conditions) == (3, 4), card
    assert np.abs(card.points(X) - points).max() <= 6


@pytest.mark.parametrize("seed", range(3))
def test_clean_steps_add_up_exactly(seed):
    X = uniform(3000, 6, seed)
    y = 7.5 + 100 * ((X.x0 > 0.6) & (X.x1 < 0.5)) - 20 * (X.x2 > 0.8)
    model = CuboidScorecardRegressor().fit(X, y)
    assert model.rules_.n_conditions == 3, model.rules_
    np.testing.assert_allclose(model.predict(X), y, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_clean_list_is_learned_too(seed, noise):
    model = CuboidScorecardClassifier().fit(*customers(3000, seed, noise))
    assert model.score(*customers(2000, seed + 50)) == 1, model.rules_
    assert model.rules_.n_conditions <= 12, model.rules_


def test_a_clean_threshold_is_one_rule():
    X = uniform(3000, 4)
    model = CuboidScorecardClassifier().fit(X, X.x1 > 0.5)
    assert (model.score(X, X.x1 > 0.5), model.rules_.n_conditions) == (1, 1), model.rules_


@pytest.mark.parametrize(
    "X", [pd.DataFrame({"x0": range(200)}), uniform(3000, 4)], ids=["whole", "any"]
)
def test_a_clean_line_is_one_term(X):
    model = CuboidScorecardRegressor().fit(X, 2.0 * X.x0 + 5)
    assert len(model.rules_) == 1, model.rules_
    assert model.score(X, 2.0 * X.x0 + 5) > 0.999


def test_a_planted_line_comes_back_with_its_slope_and_ends():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"years": rng.integers(0, 40, 5000), "idle": rng.random(5000)})
    truth = 200 - 3 * X.years.clip(10, 25)
    model = CuboidScorecardRegressor().fit(X, truth + rng.normal(0, 5, 5000))
    (line,) = model.rules_
    assert (line.column, line.lower, line.upper) == (
        "years",
        pytest.approx(10, abs=1),
        pytest.approx(25, abs=1),
    )
    assert line.points[0] / line.step == pytest.approx(-3, rel=0.1)
    beyond = pd.DataFrame({"years": [-100, line.lower, line.upper, 1000], "idle": 0.5})
    low, at_lower, at_upper, high = model.predict(beyond)
    assert (low, high) == (at_lower, at_upper)


@pytest.mark.parametrize("unit", [1, 1e-4, 1e7])
def test_log_odds_that_are_straight_get_lines(unit):
    rng = np.random.default_rng(0)
    X = uniform(10_000, 4)
    odds = 4 * X.x0 - 3 * X.x1 - 0.5
    model = CuboidScorecardClassifier().fit(X * unit, odds > rng.logistic(size=len(X)))
    assert sorted(line.column for line in lines_in(model.rules_)) == ["x0", "x1"], model.rules_
    assert np.abs(model.predict_proba(X * unit)[:, 1] - 1 / (1 + np.exp(-odds))).mean() < 0.025


@tasks
def test_without_linear_terms_there_are_only_rules(learner, table):
    X, y = table(3000)
    assert lines_in(learner().fit(X, y).rules_)
    card = learner(linear_terms=False).fit(X, y).rules_
    assert {type(term) for term in card} == {PointsRule}
    assert "years" in card.columns


def test_a_sum_of_small_effects_is_ranked_nearly_as_by_the_truth():
    (new, y), risk = defaults(20_000, 1), applicants(20_000, 1)[1]
    card, listed = (
        roc_auc_score(y == "bad", learner().fit(*defaults(4000)).predict_proba(new)[:, 0])
        for learner in (CuboidScorecardClassifier, CuboidClassifier)
    )
    assert card > max(listed, roc_auc_score(y == "bad", risk) - 0.015)


@pytest.mark.parametrize("table", [defaults, grades])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_points_for_classes_are_whole(table, class_weight):
    card = CuboidScorecardClassifier(class_weight=class_weight).fit(*table(2000)).rules_
    points = [*card.start, *(each for term in card for each in term.points)]
    assert len(card) > 3
    assert all(each == round(each) for each in points)
    assert all(any(term.points) for term in card)


def added_by_hand(text, X):
    """Totals from the printed lines alone, in exact decimal arithmetic."""
    number = r"([-+]?[\d.]+(?:e[-+]?\d+)?)"
    totals, levels = np.zeros(len(X), object), "".join(re.findall("USING levels.*", text))
    for line in (line.partition("#")[0].strip() for line in text.splitlines()):
        if found := re.match(f"START at {number}", line):
            totals += Fraction(found[1])
        elif found := re.fullmatch(f"(IF .*) THEN {number}", line):
            holds = RuleList.from_text(f"{found[1]} THEN 1 ELSE 0\n{levels}").apply(X) == 0
            totals[holds] += Fraction(found[2])
        elif line.startswith("FOR EACH"):
            pattern = rf"FOR EACH {number} of (\w+), from {number} to {number}, ADD {number}"
            step, column, *rest = re.fullmatch(
                rf"{pattern}(?: \(missing as {number}\))?", line
            ).groups()
            lower, upper, points, missing = (Fraction(each or rest[0]) for each in rest)
            for row, cell in enumerate(X[column].tolist()):
                value = min(max(Fraction(repr(cell)) if cell == cell else missing, lower), upper)
                totals[row] += points * math.floor((value - lower) / Fraction(step))
        else:
            assert not line or line.startswith(("PREDICT", "USING"))
    return totals.astype(float)


@pytest.mark.parametrize("seed", range(3))
@tasks
def test_adding_up_the_text_by_hand_gives_predict(learner, table, seed):
    model, new = learner().fit(*table(3000, seed)), applicants(400, 50)[0]
    text = model.rules_.to_text()
    totals = added_by_hand(text, new)
    if is_classifier(model):
        assert "PREDICT bad IF points >= 0 ELSE good" in text
        assert model.predict(new).tolist() == np.where(totals >= 0, "bad", "good").tolist()
        np.testing.assert_allclose(model.predict_proba(new)[:, 0], 1 / (1 + 2 ** (-totals / 20)))
    else:
        np.testing.assert_allclose(model.predict(new), totals, rtol=1e-12)


@all_tasks
def test_the_text_reads_back_as_the_same_model(learner, table):
    model, new = learner().fit(*table(2000)), applicants(1000, 50)[0]
    typed = Scorecard.from_text(model.rules_.to_text(), model.rules_)
    np.testing.assert_array_equal(typed.predict(new), model.predict(new))


def test_points_are_for_the_event_or_else_for_the_rarer_class():
    X, y = defaults(2000)
    cards = [CuboidScorecardClassifier(pos_label=e).fit(X, y) for e in (None, "bad", "good")]
    assert [card.rules_.points_for for card in cards] == ["bad", "bad", "good"]
    for card in cards[1:]:
        assert np.abs(card.predict_proba(X) - cards[0].predict_proba(X)).mean() < 0.03


@pytest.mark.slow
def test_ten_classes():
    X, y = load_digits(return_X_y=True)
    model = CuboidScorecardClassifier().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.85
    np.testing.assert_array_equal(model.rules_.points(X).argmax(axis=1), model.predict(X))


@pytest.mark.slow
def test_forty_classes_by_symbol():
    y = np.arange(1200) % 40
    X = uniform(1200, 2).assign(code=[f"c{label}" for label in y])
    assert CuboidScorecardClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("table", [defaults, grades])
@pytest.mark.parametrize("weighted", [False, True])
def test_mean_probabilities_are_the_class_shares(table, weighted):
    X, y = table(3000)
    weights = np.where(y == y[0], 3.0, 1.0) if weighted else np.ones(len(y))
    shares = CuboidScorecardClassifier().fit(X, y, weights).predict_proba(X)
    expected = np.average(pd.get_dummies(y), axis=0, weights=weights)
    np.testing.assert_allclose(np.average(shares, axis=0, weights=weights), expected, atol=0.01)


def test_weights_decide_between_two_stories():
    X = uniform(2000, 3)
    is_first = np.arange(2000) % 2 == 0
    y = 10.0 * (np.where(is_first, X.x0, X.x1) > 0.5)
    for heavy, name in ((is_first, "x0"), (~is_first, "x1")):
        model = CuboidScorecardRegressor().fit(X, y, np.where(heavy, 1, 0.02))
        assert X.columns[model.feature_importances_.argmax()] == name
        assert model.score(X[heavy], y[heavy]) > 0.95


@tasks
def test_whole_weights_are_repeated_rows_and_zero_weights_no_rows(learner, table):
    X, y = table(1500)
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.arange(len(X)).repeat(weights)
    repeated = learner().fit(X.iloc[rows], y.iloc[rows]).rules_.to_text()
    assert without_rows(learner().fit(X, y, weights).rules_.to_text()) == without_rows(repeated)


def test_a_class_weight_multiplies_the_odds():
    X, y = defaults(3000)
    plain = CuboidScorecardClassifier().fit(X, y).rules_
    weighted = CuboidScorecardClassifier(class_weight={"bad": 4, "good": 1}).fit(X, y).rules_
    assert np.mean(weighted.points(X) - plain.points(X)) == pytest.approx(40, abs=3)
    assert "Class weights" in weighted.to_text()


@pytest.mark.parametrize(("max_rules", "max_conditions"), [(1, 1), (3, 2), (6, 1)])
@all_tasks
def test_size_limits_are_hard(learner, table, max_rules, max_conditions):
    model = learner(max_rules=max_rules, max_conditions=max_conditions, penalty=0.2)
    card = model.fit(*table(3000)).rules_
    assert max(max_rules - 1, 1) <= len(card) <= max_rules
    assert max(term.n_conditions for term in card) <= max_conditions


@all_tasks
def test_a_higher_penalty_gives_fewer_conditions(learner, table):
    sizes = [learner(penalty=p).fit(*table(3000)).rules_.n_conditions for p in (0.1, 1, 10)]
    assert sizes[0] > sizes[1] > sizes[2] > 0


@pytest.mark.parametrize("seed", range(2))
@all_tasks
def test_seed_threads_and_the_order_of_rows_and_columns_do_not_matter(learner, table, seed):
    X, y = table(2500, seed)
    order = np.random.default_rng(seed).permutation(len(X))
    fits = [
        learner(random_state=5, n_jobs=2).fit(X, y),
        learner().fit(X.iloc[order], y.iloc[order]),
        learner().fit(X[X.columns[::-1]], y),
    ]
    expected = learner().fit(X, y).rules_.to_text()
    assert [model.rules_.to_text() for model in fits] == [expected] * len(fits)


@tasks
def test_id_constant_and_empty_columns_are_harmless(learner, table):
    X, y = table(2500)
    padded = X.assign(id=[f"row{number}" for number in X.index], same=1.5, empty=np.nan)
    model = learner().fit(padded, y)
    assert set(model.rules_.columns) <= set(X)
    assert model.score(padded, y) == pytest.approx(learner().fit(X, y).score(X, y), abs=0.01)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "spread",
    [lambda x: 1 + (300 * x).round() * 2.0**-52, lambda x: np.exp(300 * x - 150)],
    ids=["adjacent floats", "many orders of magnitude"],
)
def test_a_column_that_no_line_can_follow_gets_rules(spread):
    X = uniform(500, 1)
    assert CuboidScorecardRegressor().fit(spread(X), X.x0).score(spread(X), X.x0) > 0.9


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_regression_does_not_depend_on_the_unit(scale, offset):
    X, y = losses(2000)
    moved = y * scale + offset
    expected = CuboidScorecardRegressor().fit(X, y).score(X, y)
    assert CuboidScorecardRegressor().fit(X, moved).score(X, moved) == pytest.approx(expected, 0.02)


@pytest.mark.parametrize(
    ("learner", "value"), [(CuboidScorecardClassifier, "a"), (CuboidScorecardRegressor, 0.1)]
)
def test_a_constant_target_gives_the_start_alone(learner, value):
    model = learner().fit(uniform(50, 2), [value] * 50)
    assert len(model.rules_) == 0
    assert model.predict(uniform(2, 2)).tolist() == [value] * 2


@pytest.mark.parametrize("value", ["yes", 1, None])
@tasks
def test_linear_terms_is_true_or_false(learner, table, value):
    with pytest.raises(ValueError, match="linear_terms"):
        learner(linear_terms=value).fit(*table(50))


@pytest.mark.slow
@all_tasks
def test_a_dask_frame_gives_what_pandas_gives(learner, table):
    X, y = table(2000)
    lazy = dd.from_pandas(X.assign(y=y), npartitions=3)
    model, expected = learner().fit(lazy[[*X]], lazy.y), learner().fit(X, y.rename("y"))
    assert model.rules_.to_text() == expected.rules_.to_text()
    assert model.predict(lazy[[*X]]).compute().tolist() == expected.predict(X).tolist()
