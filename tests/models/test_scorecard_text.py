"""A scorecard's text is the model: with factors, floors, scales, knock-outs and special values."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward_rules import scorecards, seeded
from hypothesis import given
from policy_models import FLOORED, LENDER, PETS, PRICES, bureau

from cuboidrules import Interval, LinearTerm, PointsRule, Rule, RuleTextError, Scorecard, from_json
from cuboidrules.export.score_parsing import loss_of_fixed_terms, parse_fixed_terms

X, Y = bureau()


def counted(text):
    card = Scorecard.from_text(text)
    return card.recount(X, Y if text is LENDER else card.predict(X))


def steps(months, lower, step, missing_as):
    months = missing_as if math.isnan(months) else months
    return 0 if months in (-7, -8) else (min(max(months, lower), 70) - lower) // step


def test_points_and_knock_outs_by_hand():
    points, labels = [], []
    for age, months, home in X.itertuples(index=False):
        total = -10 - steps(months, 0, 1, 30) - 60 * (months == -7) + 25 * (0 <= months < 6)
        points.append(total := total + 21 * (home == "rent") + 15 * (age < 30 and home != "owner"))
        is_spared = home == "owner" and months == -7
        labels.append("bad" if age < 21 or (total >= 0 and not is_spared) else "good")
    card = Scorecard.from_text(LENDER)
    assert card.points(X).tolist() == points
    assert card.predict(X).tolist() == labels
    assert (card.predict_proba(X) == replace(card, knock_outs=()).predict_proba(X)).all()
    assert (len(card), card.apply(X).shape[1], card.n_conditions, card.loss) == (5, 5, 9, None)


def test_factors_multiply_by_hand():
    products = [
        120 * 1.12 ** (home == "rent") * 0.95 ** steps(months, -10, 10, 30) * 2 ** (age < 19)
        for age, months, home in X.itertuples(index=False)
    ]
    card = Scorecard.from_text(PRICES)
    assert (card.loss, card.start, card[0].points) == ("poisson", (120,), (1.12,))
    np.testing.assert_allclose([card.predict(X), card.points(X)], [products] * 2, rtol=1e-14)
    for sign in ("x ", "X", "*"):
        assert Scorecard.from_text(PRICES.replace("\xd7 ", sign)) == card


def test_a_floor_holds_the_sum_up():
    card = Scorecard.from_text(FLOORED)
    sums = 12.5 + 3.1 * (X.home == "rent") - 2 * ((X.age.clip(20, 70) - 20) // 5)
    assert sums.min() < 0
    assert (card.loss, card.predict(X).tolist()) == ("squared_error", sums.clip(0).tolist())
    assert card.evaluate(X, sums.clip(0)).rmse.iloc[-1] == 0
    assert card.explain(X).prediction.min() == 0


@pytest.mark.parametrize(
    "text", [LENDER, PETS, PRICES, FLOORED], ids=["two", "3", "times", "floor"]
)
def test_text_json_and_pickle_keep_all(text):
    card = counted(text)
    printed = [line.partition("#")[0].strip() for line in str(card).splitlines()]
    assert "\n".join(filter(None, printed)) == text
    for again in (from_json(card.to_json()), pickle.loads(pickle.dumps(card))):
        assert (again, str(again), again.to_json()) == (card, str(card), card.to_json())
        pd.testing.assert_frame_equal(again.explain(X), card.explain(X))
    assert len(card.explain(X.iloc[:0])) == len(card.predict(X.iloc[:0])) == 0
    assert card.monitor(X).psi.abs().max() < 1e-12


@seeded
@given(scorecards())
def test_awkward_scorecards_read_back_and_count_each_row_once(example):
    card, frame = example
    predicted = card.predict(frame)
    assert from_json(card.to_json()) == card
    for like in (None, card):
        again = Scorecard.from_text(str(card), like)
        assert again.predict(frame).tolist() == predicted.tolist()
        assert (again.points(frame) == card.points(frame)).all()
    assert card.explain(frame).prediction.tolist() == predicted.tolist()
    if len(card.start) == 1:
        saved = from_json(card.recount(frame, predicted).to_json())
        assert set(saved.by_column().groupby("column").rows.sum()) <= {len(frame)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PRICES.replace("\xd7 2", "+2"), "line 4.*not both"),
        (PRICES.replace("\xd7 2", "\xd7 0"), "line 4.*above 0"),
        (PRICES.replace("120", "-1"), "line 1.*above 0"),
        (PRICES.replace("0.95", "1e30"), "too far from 1"),
        (PRICES + "\nUSING floor: 0", "line 6.*only a regression that adds"),
        (FLOORED + "\nUSING scale: 600 points at odds of 50, 20 to double", "line 5.*two classes"),
        (LENDER + "\nUSING scale: 600 points at odds of 0, 20 to double", "above 0"),
        ("IF age < 21 THEN 5\n" + FLOORED, "line 1.*A regression has none"),
        (LENDER.replace("THEN bad", "THEN bda"), "line 1.*Did you mean 'bad'"),
        (LENDER.replace("THEN +21", "THEN bad"), "line 7.*stands before START"),
        (LENDER.replace("of months:", "of month:"), "Did you mean 'months'"),
        (LENDER.replace("-7, -8", "-7, never"), "a special value must be a finite number"),
    ],
    ids=lambda value: value[-24:],
)
def test_slips_are_placed(text, message):
    with pytest.raises(RuleTextError, match=message):
        Scorecard.from_text(text)


def test_fixed_terms_are_knock_outs_given_terms_and_terms_to_fit():
    like = replace(Scorecard.from_text(LENDER), terms=(), knock_outs=())
    text = """
    IF 25 <= age < 40
    FOR EACH 2 of age, from 40 to 70
    IF age < 21 THEN bad  # By law.
    IF age > 70 THEN +15 IF age > 75 THEN 4 for good
    FOR EACH 1 of months, from 0 to 9, ADD -2 (missing as 3)
    IF months = -7"""
    knock_outs, terms, schema = parse_fixed_terms(text, like)
    assert knock_outs == (Rule((Interval("age", upper=21, upper_inclusive=False),), "bad"),)
    assert [term.points for term in terms] == [(), (), (15,), (-4,), (-2,), ()]
    assert terms[0] == PointsRule((Interval("age", 25, 40, True, False),), ())
    assert (terms[1], schema) == (LinearTerm("age", 40, 70, 2, ()), like.schema)
    whole = counted(LENDER)
    assert parse_fixed_terms(str(whole), like)[:2] == (whole.knock_outs, whole.terms)
    assert parse_fixed_terms("# None.", like)[:2] == ((), ())
    with pytest.raises(RuleTextError, match="before scaling"):
        parse_fixed_terms(str(whole.scaled()), like)


@pytest.mark.parametrize(
    ("classes", "then", "output", "points"),
    [
        ((0, 1), "1", 1, None),
        ((0, 1), "+1", None, 1),
        ((0, 1), "7", None, 7),
        ((0.0, 1.0), "1", 1.0, None),
        (("0", "1"), "1", "1", None),
        ((False, True), "True", True, None),
        ((-1, 1), "-1", None, -1),
        ((-1, 1), '"-1"', -1, None),
        (("1st", "x"), "1st", "1st", None),
        (("1st", "x"), "x", "x", None),
    ],
)
def test_fixed_numbers_are_classes_only_without_a_sign(classes, then, output, points):
    like = Scorecard((), (0,), Scorecard.from_text(LENDER).schema, classes, points_for=classes[1])
    knock_outs, terms, _ = parse_fixed_terms(f"IF age < 21 THEN {then}", like)
    assert [rule.output for rule in knock_outs] == [output] * (output is not None)
    assert [term.points for term in terms] == [(points,)] * (points is not None)


def test_fixed_terms_tell_factors_from_amounts():
    like, rule = Scorecard.from_text(FLOORED), "IF age < 21"
    losses = [loss_of_fixed_terms(rule + then) for then in ("", " THEN x 1.2", " THEN 3")]
    assert losses == [None, "poisson", "squared_error"]
    assert parse_fixed_terms(f"{rule} THEN x 1.2", like)[1][0].points == (1.2,)
    with pytest.raises(RuleTextError, match="not both"):
        parse_fixed_terms(f"{rule} THEN x 1.2\n{rule} THEN +3", like)
    with pytest.raises(RuleTextError, match="only a regression"):
        parse_fixed_terms(f"{rule} THEN x 1.2", Scorecard.from_text(LENDER))
