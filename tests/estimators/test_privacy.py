"""From 20 cases on, a model holds nothing that comes from one person, or a few."""

import json

import numpy as np
import pandas as pd
import pytest

from cuboidrules import (
    CuboidClassifier,
    CuboidForestClassifier,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    NearestCuboidClassifier,
    PointsRule,
    RuleList,
    Scorecard,
    from_json,
)

SECRET = 987_654.32


def staff(n_people, n_months=1, seed=0):
    """The first person is the only one of grade 12, and earns far more."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"years": rng.integers(30, size=n_people), "grade": rng.integers(1, 7, n_people)}
    )
    y = (20_000 + 700 * X.years + 5000 * X.grade + rng.normal(0, 2000, n_people)).to_numpy(
        copy=True
    )
    X.loc[0, "grade"], y[0] = 12, SECRET
    who = np.arange(n_people).repeat(n_months)
    return X.iloc[who].assign(hours=rng.normal(160, 9, len(who))), y[who], who


def is_told(model, *table):
    texts = model.to_json(), str(model), model.to_html(*table), model.to_frame().to_csv()
    return any(figure in text for text in texts for figure in ("98765", "987,654", "987,7"))


@pytest.mark.parametrize("n_months", [1, 12])
@pytest.mark.parametrize("n_people", [20, 23, 60, 300])
@pytest.mark.parametrize("settings", [{}, {"penalty": 0.1}, {"min_rows": 8}, {"min_rows": 0.01}])
def test_every_rule_of_a_list_is_about_five_people(n_people, n_months, settings):
    X, y, who = staff(n_people, n_months)
    rules = CuboidRegressor(**settings).fit(X, y, groups=who).rules_
    assert pd.Series(who).groupby(rules.apply(X)).nunique().min() >= 5


@pytest.mark.parametrize("n_months", [1, 12])
@pytest.mark.parametrize("n_people", [20, 23, 60, 300])
@pytest.mark.parametrize("penalty", [1, 0.1])
def test_so_is_every_term_and_band_of_a_scorecard(n_people, n_months, penalty):
    X, y, who = staff(n_people, n_months)
    card = CuboidScorecardRegressor(penalty=penalty).fit(X, y, groups=who).rules_
    card, people = from_json(card.to_json()), pd.Series(who)
    bands = card.counts.bands.scores[1:].searchsorted(card._scores(X), side="right")
    assert people.groupby(bands).nunique().min() >= 5
    for term, multiples in zip(card, card.apply(X).T, strict=True):
        sides = multiples > 0, multiples < multiples.max()
        assert min(people[side].nunique() for side in sides) >= 5, term


def test_min_rows_below_five_is_the_users_choice():
    X = pd.DataFrame({"v": np.arange(40.0)})
    y = 10.0 * (X.v > 19) + 10 * (X.v > 36)
    assert np.bincount(CuboidRegressor(min_rows=1).fit(X, y).apply(X)).min() == 3
    assert np.bincount(CuboidRegressor().fit(X, y).apply(X)).min() >= 5


@pytest.mark.parametrize("fixed", ["IF grade > 10 THEN 90000", "IF grade < 10 THEN 50000"])
def test_a_fixed_rule_does_not_single_anyone_out(fixed):
    X, y, _ = staff(60)
    assert not is_told(CuboidRegressor(fixed_rules=fixed).fit(X, y).rules_)


def test_recounting_a_list_keeps_the_rows_of_a_small_rule_and_not_their_mean():
    X, y, _ = staff(60)
    rules = RuleList.from_text("IF grade > 10 THEN 90000.5 ELSE 50000").recount(X, y)
    assert not is_told(rules) and not is_told(rules, X, y)
    assert str(from_json(rules.to_json())).splitlines()[0].endswith("# 1 row")
    assert rules.evaluate(X, y)["mean"][0] == SECRET
    assert rules.monitor(X, y)["mean"].tolist() == pytest.approx([SECRET, y[1:].mean()])


@pytest.mark.parametrize("condition", ["grade > 10", "grade < 10"])
def test_recounting_a_scorecard_keeps_no_sum_that_tells_of_one_row(condition):
    X, y, _ = staff(60)
    card = Scorecard.from_text(f"START at 0\nIF {condition} THEN +90000").recount(X, y)
    stored = json.loads(card.to_json())["model"]["counts"]
    assert stored["by_term"][0][1:] == [None] * 5 and len(stored["by_score"]) == 1
    assert isinstance(card[0], PointsRule) and str(from_json(card.to_json())) == str(card)
    assert not is_told(card, X, y)


@pytest.mark.parametrize("told_by", ["one row", "a weight", "copies", "groups"])
@pytest.mark.parametrize(
    "model",
    [
        CuboidClassifier(),
        CuboidClassifier(fixed_rules="IF reason = price THEN True"),
        CuboidScorecardClassifier(),
        CuboidForestClassifier(3),
        NearestCuboidClassifier(),
    ],
    ids=repr,
)
def test_no_symbol_of_one_case_is_kept(model, told_by):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"reason": rng.choice(["price", "move"], 200), "v": rng.random(200)})
    y = rng.random(200) < np.where(X.reason == "price", 0.9, 0.1)
    X.loc[0, "reason"] = "my illness"
    rows = np.arange(200).repeat(1 + 5 * (told_by in ("copies", "groups")))
    X, beside = X.iloc[rows], {}
    if told_by == "groups":
        X, beside = X.assign(v=rng.random(len(rows))), {"groups": rows}
    elif told_by == "a weight":
        beside = {"sample_weight": rng.integers(5, 9, 200)}
    rules = model.fit(X, y[rows], **beside).rules_
    assert "reason" in rules.columns and "illness" not in rules.to_json()


def test_typed_rules_keep_no_symbols_of_the_table_that_they_were_checked_against():
    X = pd.DataFrame({"reason": ["price", "move"] * 50 + ["my illness"]})
    rules = RuleList.from_text("IF reason = price THEN a ELSE b", like=X)
    assert "illness" not in rules.to_json() + str(rules)
