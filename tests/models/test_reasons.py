"""Reasons are true of the row, and name what it lacks."""

import re

import numpy as np
import pandas as pd
import pytest
from policy_models import FLOORED, LENDER, PETS, PRICES, bureau, loans

from cuboidrules import CuboidScorecardClassifier, RuleList, Scorecard


def test_else_names_what_keeps_a_row_out_of_the_other_class():
    model = RuleList.from_text("""
        IF records = yes THEN bad
        IF income > 200 THEN good
        IF income > 100 AND 2 <= seniority < 30 THEN good
        ELSE bad""")
    X = {"records": ["no"] * 4, "income": [80, 150, None, 300], "seniority": [5, 40, 1, 1]}
    assert list(model.explain(X).reason) == [
        "ELSE bad, as income <= 100",
        "ELSE bad, as income <= 200 AND seniority >= 30",
        "ELSE bad, as income is missing AND seniority < 2",
        "IF income > 200 THEN good",
    ]


def test_an_unseen_level_is_neither_high_nor_low():
    model = RuleList.from_text("IF grade >= b THEN good ELSE bad\nUSING levels of grade: a < b < c")
    reasons = model.explain({"grade": ["a", "z"]}).reason
    assert list(reasons) == ["ELSE bad, as grade < b", "ELSE bad, as grade is an unseen level"]


def test_a_scorecard_names_the_condition_that_a_helpful_rule_misses_and_only_once():
    card = Scorecard.from_text("""
        START at 10 points for bad
        IF income > 30 AND records = no THEN -60
        IF income > 25 AND records = no THEN -50
        IF seniority >= 3 THEN -20
        IF amount > 9000 THEN +5
        PREDICT bad IF points >= 0 ELSE good""").recount(*loans(1000))
    row = {"income": 90, "records": "yes", "seniority": 1, "amount": 9500}
    reasons = card.explain(row).filter(like="reason").iloc[0]
    facts = [reason.split(" (")[0] for reason in reasons]
    assert facts == ["records != no, in combination", "seniority < 3", "amount > 9000"]


def test_every_stated_fact_holds_for_its_row():
    rng = np.random.default_rng(0)
    tests = ["a > 2", "a <= 1", "1 < b <= 3", "b = 2", "c in {x, y}", "c != x", "a is missing"]
    tests += ["(b >= 3 or missing)", "(c = z or missing)", "b is not missing"]
    X = pd.DataFrame({name: rng.choice([0, 1, 2, 3, 4, np.nan], 200) for name in "ab"})
    X["c"] = rng.choice(np.array(["x", "y", "z", None]), 200)
    for _ in range(8):
        rules = [f"IF {' AND '.join(rng.choice(tests, 2, False))} THEN good" for _ in range(4)]
        frame = RuleList.from_text("\n".join([*rules, "ELSE bad"])).explain(X)
        for reason, rows in frame[frame.rule == 4].groupby("reason", observed=True):
            facts = RuleList.from_text(f"IF {reason.partition(', as ')[2]} THEN yes ELSE no")
            assert (facts.apply(X.loc[rows.index]) == 0).all()


def reasons_of(card, rows, **settings):
    return card.explain(rows, **settings).filter(like="reason_").astype(str)


def column_of(reason):
    return re.search("age|months|home|income|seniority|records|amount|$", reason)[0]


def test_a_column_is_one_reason_with_the_points_of_all_its_terms():
    card = Scorecard.from_text("""
        START at -100 points for bad
        IF use > 30 THEN +20
        IF use > 60 THEN +19
        IF use > 85 THEN +17
        IF home = rent THEN +37
        IF searches >= 2 AND age < 30 THEN +50
        PREDICT bad IF points >= 0 ELSE good""")
    row = {"use": 95, "home": "rent", "searches": 3, "age": 25}
    assert reasons_of(card, row, n_reasons=5).iloc[0].tolist() == [
        "use > 85 (56 points)",
        "home = rent (37 points)",
        "searches >= 2, in combination (25 points)",
        "age < 30, in combination (25 points)",
        "",
    ]
    assert list(reasons_of(card, row, n_reasons=1)) == ["reason_1"]


@pytest.mark.parametrize("n_reasons", [0, 1.5, True, None, 10**9])
def test_a_bad_number_of_reasons_is_refused(n_reasons):
    with pytest.raises(ValueError, match="n_reasons must be a whole number"):
        Scorecard.from_text(LENDER).explain(bureau(5)[0], n_reasons)


def test_the_first_reason_is_the_column_that_pushes_hardest_towards_the_prediction():
    X, y = loans(3000)
    card = CuboidScorecardClassifier(pos_label="bad", max_conditions=1).fit(X, y).rules_
    by_term = pd.DataFrame(card.apply(X) * [term.points[0] for term in card])
    by_column = by_term.T.groupby([term.conditions[0].column for term in card]).sum().T
    pushes = (by_column - by_column.mean()).mul(np.where(card.predict(X) == "bad", 1, -1), axis=0)
    told = reasons_of(card, X)["reason_1"][pushes.max(axis=1) > 1]
    assert len(told) > 2000
    assert told.map(column_of).equals(pushes.idxmax(axis=1)[told.index].astype(str))
    points = told.str.extract(r"\((\d+) point")[0].astype(int)
    assert abs(points - pushes.max(axis=1)[told.index]).max() < 0.56


def test_reasons_do_not_depend_on_the_class_that_points_are_for():
    X, y = bureau()
    card = Scorecard.from_text(LENDER).recount(X, y)
    assert card.scaled().points_for == "good"
    assert reasons_of(card.scaled(), X).equals(reasons_of(card, X))


def test_an_uncounted_scorecard_of_merits_explains_a_decline_by_what_is_lacking():
    card = Scorecard.from_text("""
        START at -40 points for good
        IF home = own THEN +30
        IF home = family THEN +12
        IF years >= 5 THEN +25
        PREDICT good IF points >= 0 ELSE bad""")
    told = reasons_of(card, {"home": ["family", "own"], "years": [1, 1]})
    assert told.to_numpy().tolist() == [
        ["years < 5 (25 points)", "home = family (18 points)", ""],
        ["years < 5 (25 points)", "", ""],
    ]


def test_a_row_that_beats_the_average_still_learns_why_a_strict_cut_off_declines_it():
    X, y = bureau()
    card = Scorecard.from_text(LENDER).recount(X, y).decide(budget=0.9)
    assert (reasons_of(card, X)["reason_1"][card.predict(X) == "bad"] != "").all()


def test_a_regression_says_what_raises_a_high_prediction_and_what_lowers_a_low_one():
    X = pd.DataFrame({"home": ["rent", "owner"] * 10, "age": [20, 70] * 10})
    card = Scorecard.from_text(FLOORED).recount(X, [15.0, 1.0] * 10)
    assert reasons_of(card, X[:2], n_reasons=2).to_numpy().tolist() == [
        ["age < 25 (+10)", "home = rent (+1.55)"],
        ["age >= 70 (-10)", "home != rent (-1.55)"],
    ]


@pytest.mark.parametrize("text", [LENDER, PETS, PRICES, FLOORED])
def test_every_reason_of_a_scorecard_holds_for_its_row_and_names_another_column(text):
    X, card = bureau(500)[0], Scorecard.from_text(text)
    told = reasons_of(card.recount(X, card.predict(X)), X)
    for columns in told.map(column_of).to_numpy().tolist():
        assert len(set(named := [*filter(None, columns)])) == len(named)
    facts = told.stack().str.replace(r"(, in combination)? \(.*", "", regex=True)
    codes = "\nUSING special values of months: -7, -8"
    for fact, own in facts[facts != ""].groupby(facts):
        rules = RuleList.from_text(f"IF {fact} THEN yes ELSE no" + codes * ("months" in fact))
        assert (rules.apply(X.loc[own.index.get_level_values(0)]) == 0).all(), fact
