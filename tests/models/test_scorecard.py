import json
import math
import pickle
import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward_rules import examples, seeded
from hypothesis import given

from cuboidrules import (
    CuboidScorecardClassifier,
    LinearTerm,
    PointsRule,
    RuleList,
    RuleTextError,
    Scorecard,
    from_json,
)

CREDIT = """\
START at -31 points for bad
IF records = yes THEN +60
IF (income <= 100 or missing) AND home != owner THEN +18
IF income > 200 THEN -25
FOR EACH 0.5 of seniority, from 0 to 15, ADD -2 (missing as 3)
PREDICT bad IF points >= 0 ELSE good"""
PETS = """\
START at 0 points for cat, 5 for dog, -10 for fish
IF records = yes THEN +30 for cat, -5 for dog
FOR EACH 20 of income, from 0 to 300, ADD +2 for fish"""
PRICE = """\
START at 12.5
IF home = owner THEN +3.1
FOR EACH 10 of income, from 50 to 250, ADD -0.7"""


def applicants(n_rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "records": rng.choice(["yes", "no"], n_rows, p=[0.2, 0.8]),
            "income": rng.integers(0, 320, n_rows).astype(float),
            "home": rng.choice(["owner", "rent", "other"], n_rows),
            "seniority": rng.uniform(-2, 20, n_rows).round(1),
        }
    )
    X.loc[::11, "income"] = X.loc[::7, "seniority"] = np.nan
    return X


def outcomes(card, X):
    rng = np.random.default_rng(1)
    if card.classes is None:
        return pd.Series(card.predict(X) + rng.normal(size=len(X)))
    drawn = (card.predict_proba(X).cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
    return pd.Series(np.array(card.classes)[drawn])


def counted(text):
    card, X = Scorecard.from_text(text), applicants()
    return card.recount(X, outcomes(card, X))


def credit_by_hand(row):
    years = 3 if math.isnan(row.seniority) else min(max(row.seniority, 0), 15)
    return (
        -31
        + 60 * (row.records == "yes")
        + 18 * (not row.income > 100 and row.home != "owner")
        - 25 * (row.income > 200)
        - 2 * (round(years * 10) // 5)
    )


def test_points_are_the_printed_text_added_by_hand():
    card, X = Scorecard.from_text(CREDIT), applicants(20_000)
    points = np.array([credit_by_hand(row) for row in X.itertuples()])
    assert card.points(X).tolist() == points.tolist()
    assert card.predict(X).tolist() == np.where(points >= 0, "bad", "good").tolist()
    np.testing.assert_allclose(card.predict_proba(X)[:, 0], 1 / (1 + 2 ** (-points / 20)))
    assert (card.apply(X) @ [60, 18, -25, -2] - 31 == points).all()
    assert card.n_conditions == 6


def test_a_step_that_floats_fall_short_of_is_whole():
    card = Scorecard.from_text("START at 0 FOR EACH 0.1 of x, from 0 to 1, ADD +1")
    x = [0.3, 0.7, 0.29, -5, 9, np.nan, np.inf]
    assert card.predict({"x": x}).tolist() == [3, 7, 2, 0, 10, 0, 10]
    assert list(map(card[0].steps, x)) == [3, 7, 2, 0, 10, 0, 10]


@pytest.mark.parametrize("points_for", ["a", "b"])
def test_even_odds_go_to_the_first_class(points_for):
    card = Scorecard.from_text("START at -1\nFOR EACH 1 of x, from 0 to 2, ADD 1")
    card = replace(card, classes=("a", "b"), points_for=points_for)
    X = {"x": [0, 1, 2]}
    assert card.predict(X).tolist() == ["ab"[i] for i in card.predict_proba(X).argmax(axis=1)]
    assert Scorecard.from_text(str(card)) == card


def test_a_cutoff_and_costs_change_outcomes_and_no_probability():
    X, card = applicants(), Scorecard.from_text(CREDIT)
    strict = Scorecard.from_text(CREDIT.replace(">= 0", "> -40"))
    assert strict == replace(card, cutoff=-39) == from_json(strict.to_json())
    assert ((strict.predict(X) == "bad") == (card.points(X) > -40)).all()

    costs = ((0.0, 1.0, 1.0), (1.0, 0.0, 1.0), (1.5, 1.5, 0.0))
    pets = replace(Scorecard.from_text(PETS), costs=costs)
    cheapest = (pets.predict_proba(X) @ costs).round(12).argmin(axis=1)
    assert pets.predict(X).tolist() == [pets.classes[code] for code in cheapest]
    assert Scorecard.from_text(str(pets)) == pets == from_json(pets.to_json())


def test_more_classes_take_the_softmax():
    card, X = Scorecard.from_text(PETS), {"records": ["yes", "no"], "income": [None, 299]}
    assert card.points(X).tolist() == [[30, 0, -10], [0, 5, 18]]
    assert card.predict(X).tolist() == ["cat", "fish"]
    odds = 2 ** (np.array([30, 0, -10]) / 20)
    np.testing.assert_allclose(card.predict_proba(X)[0], odds / odds.sum())
    assert card.n_conditions == 2


def test_more_terms_than_a_word_has_bits():
    lines = "".join(f"\nIF x > {cut} THEN +{cut}" for cut in range(150))
    x = np.arange(151)
    card = Scorecard.from_text("START at 0" + lines)
    assert card.predict({"x": x}).tolist() == (x * (x - 1) / 2).tolist()


@pytest.mark.parametrize("text", [CREDIT, PETS, PRICE], ids=["two", "three", "regression"])
def test_text_json_and_pickle_come_back(text):
    card, X = counted(text), applicants()
    printed = [line.partition("#")[0].strip() for line in str(card).splitlines()]
    assert "\n".join(filter(None, printed)) == text
    assert Scorecard.from_text(str(card)) == card
    for again in (from_json(card.to_json()), pickle.loads(pickle.dumps(card))):
        assert again == card
        assert str(again) == str(card)
        pd.testing.assert_frame_equal(again.explain(X), card.explain(X))
    assert len(card.explain(X.iloc[:0])) == len(card.predict(X.iloc[:0])) == 0


@seeded
@given(examples())
def test_awkward_names_and_labels_read_back(example):
    rules, classes = example.ordered, example.ordered.classes
    width = len(classes) if classes and len(classes) > 2 else 1
    terms = [PointsRule(r.conditions, (2**i,) * width) for i, r in enumerate(rules)]
    numeric = [field.name for field in rules.schema.fields if field.kind == "number"]
    terms += [LinearTerm(name, -1e-7, 50.0, 0.1, (-64,) * width, 0.3) for name in numeric]
    points_for = classes[1] if classes and width == 1 else None
    card = Scorecard(tuple(terms), (0,) * width, rules.schema, classes, points_for=points_for)
    holds = np.column_stack([card.apply(example.frame)[:, : len(rules)], [1] * len(example.frame)])
    assert holds.argmax(axis=1).tolist() == example.deciding
    assert from_json(card.to_json()) == card
    for like in (None, card):
        again = Scorecard.from_text(str(card), like)
        assert again.classes == classes
        assert (again.points(example.frame) == card.points(example.frame)).all()


def test_figures_are_those_of_the_covered_rows():
    card, X = Scorecard.from_text(CREDIT), applicants()
    y, weights = outcomes(card, X), np.arange(len(X)) % 3
    frame = card.evaluate(X, y, weights)
    covered = weights * (X.records == "yes")
    assert frame.rows[[0, 4]].tolist() == [(covered > 0).sum(), (weights > 0).sum()]
    assert frame.rate[0] == pytest.approx(np.average(y == "bad", weights=covered))
    assert frame.rate_low[0] < frame.rate[0] < frame.rate_high[0]
    assert frame.conditions[4] == "START"

    counts = card.recount(X, y, weights).counts
    by_score = pd.crosstab(card.points(X), y, weights, aggfunc="sum").fillna(0)
    by_score = by_score[by_score.sum(axis=1) > 0]
    assert counts.bands.scores.tolist() == by_score.index.tolist()
    assert counts.bands.sums.weights.tolist() == by_score.to_numpy().tolist()
    np.testing.assert_allclose(counts.by_line.line_weights[:-1], weights @ card.apply(X))


def test_regression_figures_and_bands():
    card, X = counted(PRICE), applicants()
    y, owns = outcomes(card, X), X.home == "owner"
    errors, frame = card.predict(X) - y, card.evaluate(X, y)
    expected = [y[owns].mean(), errors[owns].mean(), errors[owns].abs().mean()]
    assert frame.loc[0, ["mean", "bias", "mae"]].tolist() == pytest.approx(expected)
    assert frame.rmse[2] == pytest.approx((errors**2).mean() ** 0.5)
    bands = card.counts.bands
    of_rows = bands.scores[1:].searchsorted(card._scores(X), side="right")
    assert np.bincount(of_rows).tolist() == bands.sums.n_rows.tolist()
    assert 10 < len(bands.scores) <= 20


def test_reasons_are_measured_from_the_typical_row():
    rows = pd.DataFrame(
        [("yes", 50, "rent", 0), ("no", 250, "owner", 15), ("no", 150, "owner", None)],
        columns=applicants().columns,
        index=list("abc"),
    )
    card = counted(CREDIT)
    explained = card.explain(rows)
    assert explained.points.to_dict() == {"a": 47, "b": -116, "c": -43}
    assert explained.filter(like="reason").to_numpy().tolist() == [
        ["records = yes (48 points)", "seniority < 0.5 (31 points)", "income <= 100 (15 points)"],
        ["seniority >= 15 (29 points)", "income > 200 (19 points)", "records != yes (12 points)"],
        ["records != yes (12 points)", "home = owner, in combination (2 points)", ""],
    ]
    other = replace(card, event="good").explain(rows)
    assert other.filter(like="reason").equals(explained.filter(like="reason"))


@pytest.mark.slow
@pytest.mark.parametrize("text", [CREDIT, PETS, PRICE], ids=["two", "three", "regression"])
def test_partitions_add_up_to_the_whole(text):
    dd = pytest.importorskip("dask.dataframe")
    card, X = Scorecard.from_text(text), applicants()
    table = X.assign(y=outcomes(card, X), w=np.linspace(0, 1, len(X))).sort_values("y")
    lazy = dd.from_pandas(table, npartitions=4, sort=False)
    whole, parts = (json.loads(card.recount(t, t.y, t.w).to_json()) for t in (table, lazy))
    for name in ("by_term", "scores", "by_score"):
        own, joined = (np.array(each["model"]["counts"][name], float) for each in (whole, parts))
        np.testing.assert_allclose(joined, own, atol=1e-6)
    assert (card.points(lazy).compute().to_numpy() == card.points(table)).all()


def test_a_learned_scorecard_states_its_fit_and_carries_no_unused_symbols():
    X = applicants(3000).assign(shop=[f"shop {number % 100}" for number in range(3000)])
    y = np.where((X.shop == "shop 7") | (X.income < 100), "yes", "no")
    settings = {"min_rows": np.int64(5), "monotonic_cst": {"income": -1}, "pos_label": "yes"}
    card = CuboidScorecardClassifier(class_weight="balanced", **settings).fit(X, y).rules_
    assert set(re.findall(r"shop \d+", card.to_json())) == {"shop 7"}
    assert from_json(card.to_json()).provenance == card.provenance
    of_no, of_yes = (f"{0.5 / np.mean(y == label):.3g}" for label in ("no", "yes"))
    assert card.notes() == [
        "income alone nearly decides the target. "
        "If it is not known beforehand, fit again without the column income.",
        f"Class weights: {of_no} for no, {of_yes} for yes. "
        "Probabilities include them; printed rates do not.",
        "Every learned rule had at least 5 rows in training.",
        "The probability of yes never rises with a higher income.",
    ]
    assert (card.points(X.to_numpy()) == card.points(X)).all()
    assert card.recount(X, y) is card
    assert card.recount(X[:99], y[:99]).recounted


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("+60", "+6.5", "line 2.*whole"),
        ("+60", "bad", "line 2.*a number"),
        ("+60", "+1e300", "too large"),
        ("+60", "+60 for bda", "'bda' is not a class"),
        ("records", "record", "Did you mean 'records'"),
        ("of seniority", "of home", "line 5"),
        ("0.5 of", "0 of", "line 5.*positive step"),
        ("0 to 15", "15 to 0", "line 5.*lower to a higher"),
        ("\nPREDICT bad IF points >= 0 ELSE good", "", "other class has no name"),
        ("ELSE good", "ELSE bad", "listed twice"),
        (">= 0", "< 0", "points >= 0"),
        ("START at -31 points for bad\n", "", "opens with"),
    ],
)
def test_slips_in_the_text_are_placed(old, new, message):
    with pytest.raises(RuleTextError, match=message):
        Scorecard.from_text(CREDIT.replace(old, new), like=applicants())


def test_other_mistakes_are_named():
    card, X = Scorecard.from_text(CREDIT), applicants()
    with pytest.raises(ValueError, match="Rule 3 needs it: FOR EACH"):
        card.predict(X.drop(columns="seniority"))
    with pytest.raises(ValueError, match="'yes', which is none of"):
        card.evaluate(X, ["yes"] * len(X))
    with pytest.raises(RuleTextError, match=r"Scorecard\.from_text"):
        RuleList.from_text(f"# Ours\n{CREDIT}")


@pytest.mark.parametrize("text", [CREDIT, PETS, PRICE], ids=["two", "three", "regression"])
def test_damaged_json_is_refused_or_still_works(text):
    def places(node):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            if isinstance(child, dict | list) and key != "by_score":
                yield from places(child)

    rng, stored, X, n_loaded = random.Random(0), counted(text).to_json(), applicants(5), 0
    for _ in range(200):
        document = json.loads(stored)
        node, key = rng.choice(list(places(document["model"])))
        node[key] = rng.choice([None, True, -1, 0, 0.5, 1e308, "", "home", [], {}, [[]], [1]])
        try:
            card = from_json(json.dumps(document))
        except ValueError as error:
            assert str(error).startswith("This JSON cannot be loaded")
            continue
        n_loaded += 1
        assert len(card.predict(X)) == 5
    assert 0 < n_loaded < 100


def test_class_weights_outlive_the_text_and_do_not_count_twice_in_costs():
    card = replace(Scorecard.from_text(CREDIT), class_weights=(8 / 3, 2 / 3))
    read = Scorecard.from_text(card.to_text())
    assert read.class_weights == (2.667, 0.6667)
    assert Scorecard.from_text(card.to_text(), like=card) == card
    # The weights of 4 to 1 are in the points, so costs of 8 to 1 only halve the odds again.
    assert read.decide(costs={"bad": 8.1, "good": 1})._least_total == -20
    with pytest.raises(RuleTextError, match="cannot be negative"):
        Scorecard.from_text(f"{CREDIT}\nUSING weight of bad: -1")


def test_a_value_that_is_truly_short_of_a_fine_step_does_not_get_it():
    card = Scorecard.from_text("START at 0\nFOR EACH 0.001 of year, from 2016 to 2017, ADD +1")
    assert card.predict({"year": [2016.775956, 2016.776]}).tolist() == [775, 776]
