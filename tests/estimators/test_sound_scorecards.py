"""What an expert asks of a scorecard: one shape a column, no idle or cancelling terms, factors."""

import itertools

import numpy as np
import pandas as pd
import pytest
from generated_tables import defaults, losses, uniform
from scipy.special import expit

from cuboidrules import (
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    Interval,
    LinearTerm,
    PointsRule,
    Scorecard,
    from_json,
    rule_stability,
)


def tangled(seed):
    """Curves, a near copy of a column, symbols and an interaction."""
    rng, X = np.random.default_rng(seed), uniform(5000, 4, seed)
    X["twin"] = X.x0 + rng.normal(0, 0.03, len(X))
    X["kind"] = rng.choice(list("abcdefg"), len(X))
    X["baths"] = rng.choice([1, 1.5, 2, 2.5, 3, 4], len(X))
    effect = np.log(X.x0 + 0.02) + 6 * (X.x1 - 0.4) ** 2 + (X.x2 > 0.5) * (X.x3 > 0.3) + X.baths / 2
    effect += X.kind.map(dict(zip("abcdefg", [0, 0, 0, 0.5, 0.5, 1, 2], strict=True)))
    return X, effect, rng


@pytest.fixture(scope="module", params=itertools.product(range(2), ["amounts", "two", "three"]))
def fitted(request):
    (seed, kind), learner = request.param, CuboidScorecardClassifier
    X, effect, rng = tangled(seed)
    if kind == "amounts":
        return CuboidScorecardRegressor().fit(X, effect + rng.normal(0, 0.3, len(X))).rules_, X
    cuts = [2] if kind == "two" else [1, 3]
    return learner().fit(X, np.digitize(effect + rng.logistic(size=len(X)), cuts)).rules_, X


def columns_of(term):
    return {condition.column for condition in term.conditions}


@pytest.mark.slow
def test_each_column_has_one_shape_and_its_terms_stand_together_in_order(fitted):
    card, _ = fitted
    singles = [term for term in card if len(columns_of(term)) == 1]
    assert list(card[: len(singles)]) == singles
    shapes = [(name, list(own)) for name, own in itertools.groupby(singles, columns_of)]
    assert len(shapes) == len({frozenset(name) for name, _ in shapes}) > 3
    for name, shape in shapes:
        assert len({type(term) for term in shape}) == 1, card
        if isinstance(shape[0], LinearTerm):
            assert all(a.upper <= b.lower for a, b in itertools.pairwise(shape)), card
        if name == {"kind"} and len(shape) > 1:
            symbols = [symbol for term in shape for symbol in term.conditions[0].symbols]
            assert len(symbols) == len(set(symbols)), card


@pytest.mark.slow
def test_no_condition_is_idle_and_no_terms_cancel(fitted):
    card, X = fitted
    for term in (term for term in card if len(term.conditions) > 1):
        shorter = itertools.combinations(term.conditions, len(term.conditions) - 1)
        terms = (term, *(PointsRule(conditions, term.points) for conditions in shorter))
        sizes = Scorecard(terms, card.start, card.schema, card.classes, None, None, card.points_for)
        own, *others = sizes.apply(X).sum(axis=0)
        assert own <= 0.9 * min(others), term
    if len(card.start) == 1:
        correlations = pd.DataFrame(card.apply(X) * [term.points[0] for term in card]).corr()
        for i, j in np.argwhere(correlations < -0.8):
            assert len(columns_of(card[i]) | columns_of(card[j])) == 1, card


def test_printed_pieces_follow_a_curve_in_natural_steps():
    X, effect, rng = tangled(0)
    model = CuboidScorecardRegressor().fit(X, effect + rng.normal(0, 0.1, len(X)))
    lines = [term for term in model.rules_ if isinstance(term, LinearTerm)]
    assert sum(line.column == "x0" for line in lines) > 1
    assert {line.step for line in lines if line.column == "baths"} == {0.5}
    assert model.score(X, effect) > 0.99


@pytest.mark.slow
def test_rising_effects_seldom_wiggle_and_noise_columns_seldom_enter():
    n_wiggling = n_noisy = 0
    for seed in range(20):
        X = uniform(3000, 10, seed)
        log_odds = 2 * X.x0 + X.x1**2 + (X.x2 > 0.6) - 2.5
        y = np.random.default_rng(seed + 99).logistic(size=len(X)) < log_odds
        card = CuboidScorecardClassifier(pos_label=True).fit(X, y).rules_
        n_noisy += not set(card.columns) <= {"x0", "x1", "x2"}
        rows = X.iloc[[0] * 100]
        sweeps = [card.points(rows.assign(**{x: np.linspace(0, 1, 100)})) for x in ("x0", "x1")]
        n_wiggling += np.diff(sweeps).min() < 0
    assert n_wiggling <= 2 and n_noisy <= 4


def prices(n_rows, seed=0):
    rng, X = np.random.default_rng(seed), uniform(n_rows, 3, seed)
    mean = 100 * 3 ** (X.x0 > 0.5) * 2 ** (X.x1 > 0.3) * np.exp(X.x2)
    return X, rng.gamma(20, mean / 20), mean


def test_a_product_gets_factors_and_a_sum_gets_amounts_with_a_floor():
    X, y, mean = prices(3000)
    card = CuboidScorecardRegressor().fit(X, y).rules_
    assert (card.loss, card.floor, len(card)) == ("poisson", None, 3), str(card)
    np.testing.assert_allclose(np.median(card.predict(X) / mean), 1, rtol=0.02)
    assert np.mean(abs(card.predict(X) / mean - 1)) < 0.04
    assert (from_json(card.to_json()).predict(X) == card.predict(X)).all()
    X, y = losses(3000)
    for shift, floor in ((1000, 0), (-500, None)):
        card = CuboidScorecardRegressor().fit(X, y + shift).rules_
        assert (card.loss, card.floor) == ("squared_error", floor)


def test_exposure_is_a_weight_on_a_rate():
    rng, X = np.random.default_rng(1), uniform(30_000, 3)
    rate, years = 0.1 * 2.5 ** (X.x0 > 0.7) * 0.5 ** (X.x1 > 0.5), rng.uniform(0.05, 1, len(X))
    claims = rng.poisson(rate * years)
    predicted = CuboidScorecardRegressor(loss="poisson").fit(X, claims / years, years).predict(X)
    assert predicted @ years == pytest.approx(claims.sum(), rel=0.02)
    assert np.mean(abs(predicted / rate - 1)) < 0.1


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_heavy_tailed_claims_keep_their_total(loss):
    for seed in range(5):
        rng, X = np.random.default_rng(seed), uniform(5000, 2, seed + 99)
        y = (rng.random(len(X)) < 0.03 + 0.05 * X.x0) * (1 + rng.pareto(1.2, len(X)))
        predicted = CuboidScorecardRegressor(loss=loss).fit(X, y).predict(X)
        assert predicted.mean() == pytest.approx(y.mean(), rel=0.03) and predicted.min() >= 0


@pytest.mark.parametrize("pos_label", ["bad", "good"])
def test_decision_function_is_the_log_odds_of_the_second_class(pos_label):
    X, y = defaults(1000)
    model = CuboidScorecardClassifier(pos_label=pos_label).fit(X, y)
    np.testing.assert_allclose(expit(model.decision_function(X)), model.predict_proba(X)[:, 1])


@pytest.mark.parametrize("pos_label", [None, "bad", "good"])
def test_fixed_rules_knock_out_give_points_and_set_bands(pos_label):
    (X, y), sign = defaults(6000), -1 if pos_label == "good" else 1
    fixed = f"""IF income < 25 THEN bad
        IF records = True THEN {40 * sign:+}
        IF 5 <= years < 15
        IF years >= 15"""
    model = CuboidScorecardClassifier(fixed_rules=fixed, pos_label=pos_label).fit(X, y)
    card = model.rules_
    assert set(model.predict(X[X.income < 25])) == {"bad"}
    points = {name: [t.points[0] for t in card if columns_of(t) == {name}] for name in X}
    assert points["records"] == [40 * sign]
    assert points["years"] == pytest.approx([-17 * sign, -40 * sign], abs=7)
    assert (Interval("years", 5, 15, True, False),) in [term.conditions for term in card]
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx((y == "bad").mean(), abs=0.01)
    assert (Scorecard.from_text(str(card), like=X).predict(X) == model.predict(X)).all()


def test_given_factors_choose_the_loss_and_the_rest_is_fitted_around_them():
    X, y, mean = prices(3000)
    fixed = "IF x0 > 0.5 THEN × 3\nFOR EACH 0.1 of x2, from 0 to 1"  # noqa: RUF001
    card = CuboidScorecardRegressor(fixed_rules=fixed).fit(X, y).rules_
    factors = {term.conditions[0].column: term.points[0] for term in card}
    assert (
        factors == pytest.approx({"x0": 3, "x1": 1 / 2, "x2": 1.105}, rel=0.03) and len(card) == 3
    )
    assert np.mean(abs(card.predict(X) / mean - 1)) < 0.04


def test_given_amounts_stay_and_fitted_bands_stay_even_in_noise():
    X, luck = uniform(2000, 3), np.random.default_rng(1).normal(size=2000)
    fixed = "IF x0 > 0.5 THEN +700\nIF x1 > 0.5"
    card = CuboidScorecardRegressor(fixed_rules=fixed).fit(X, 700 * (X.x0 > 0.5) + luck).rules_
    assert sorted(term.points[0] for term in card) == pytest.approx([0, 700], abs=0.2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": "gamma"}, "loss must be"),
        ({"loss": "poisson"}, "loss='poisson' .* lowest value is -"),
        ({"loss": "poisson", "fixed_rules": "IF years > 3 THEN +5"}, "loss=.* and fixed_rules"),
        ({"fixed_rules": "IF yeers > 3"}, "fixed_rules cannot be read.*years"),
        ({"fixed_rules": "IF years > 3\nIF years > 9", "max_rules": 1}, "2 rules, but max_rules"),
        (
            {"fixed_rules": "IF years > 3 THEN +5", "monotonic_cst": {"years": -1}},
            "fixed_rules and monotonic_cst contradict",
        ),
        (
            {"fixed_rules": "IF 3 < years < 9", "monotonic_cst": {"years": -1}},
            "fixed_rules and monotonic_cst contradict",
        ),
    ],
)
def test_settings_that_contradict_are_named(settings, message):
    X, y = losses(200)
    with pytest.raises(ValueError, match=f"(?s){message}"):
        CuboidScorecardRegressor(**settings).fit(X, y - 500)


def test_a_band_of_one_person_gets_no_points():
    X = uniform(200, 2)
    model = CuboidScorecardRegressor(fixed_rules=f"IF x0 >= {X.x0.max()}")
    card = model.fit(X, 10 * X.x1 + 5 * (X.x0 == X.x0.max())).rules_
    assert [term.points for term in card if columns_of(term) == {"x0"}] == [(0,)]


def test_a_constant_target_may_multiply():
    card = CuboidScorecardRegressor(loss="poisson").fit(uniform(50, 2), [4.0] * 50).rules_
    assert (card.start, len(card)) == ((4,), 0)


def test_stability_is_of_the_terms_and_not_of_knock_outs():
    X, y = defaults(1000)
    model = CuboidScorecardClassifier(fixed_rules="IF income < 20 THEN bad").fit(X, y)
    frame = rule_stability(model, X, y, n_resamples=2)
    assert frame.index.tolist() == list(range(len(model.rules_)))


def test_a_common_symbol_stays_a_group_and_ends_have_few_digits():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.choice(list("abcde"), 4000, p=[0.6, 0.1, 0.1, 0.1, 0.1])})
    X["weeks"] = rng.integers(1, 40, 4000) * 5 / 7
    y = 3 * (X.kind == "a") + 7 * (X.kind == "b") + X.weeks + rng.normal(size=4000)
    card = CuboidScorecardRegressor(loss="squared_error").fit(X, y).rules_
    assert not any(term.conditions[0].negated for term in card if isinstance(term, PointsRule))
    ends = [
        end for term in card if isinstance(term, LinearTerm) for end in (term.lower, term.upper)
    ]
    assert ends and ends == [round(end, 1) for end in ends]


@pytest.mark.parametrize("offset", [1e3, 1e6, 1e9, 1e12])
def test_a_small_effect_on_a_large_mean_is_found(offset):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.random(3000), "age": rng.random(3000)})
    truth = offset + 10.0 * (X.debt > 0.7)
    model = CuboidScorecardRegressor().fit(X, truth + rng.normal(size=3000))
    assert model.score(X, truth) > 0.99
