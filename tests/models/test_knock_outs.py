import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from policy_models import LENDER, PETS, bureau

from cuboidrules import RuleList, Scorecard, from_json
from cuboidrules.views.summary import summarize

X, Y = bureau()
CARD = Scorecard.from_text(LENDER).recount(X, Y)


@pytest.mark.parametrize("choice", [{"threshold": 1}, {"budget": 0.15}, {"costs": {"bad": 50}}])
@pytest.mark.parametrize("card", [CARD, CARD.scaled()], ids=["plain", "scaled"])
def test_they_outlast_decide_and_count_in_what_it_says(card, choice):
    decided = from_json(card.to_json()).decide(**choice)
    flags = decided.predict(X) == "bad"
    assert flags[X.age < 21].all()
    assert not flags[(X.age >= 21) & (X.home == "owner") & (X.months == -7)].any()
    stated = float(decided.provenance.decision.split("That flagged ")[1].split("%")[0])
    assert stated == pytest.approx(100 * flags.mean(), abs=0.5)


def test_they_spend_the_budget():
    assert 0.14 < np.mean(CARD.decide(budget=0.15).predict(X) == "bad") <= 0.15
    with pytest.raises(ValueError, match="knock-outs alone give 'bad'"):
        CARD.decide(budget=0.01)
    young = CARD.recount(X[X.age < 21], Y[X.age < 21])
    assert set(from_json(young.to_json()).decide(budget=1).predict(X[X.age < 21])) == {"bad"}


@pytest.mark.parametrize("text", [LENDER, PETS], ids=["two", "three"])
def test_the_confusion_is_that_of_predict(text):
    card = Scorecard.from_text(text)
    y = np.random.default_rng(0).choice(card.classes, len(X))
    card = from_json(card.recount(X, y).to_json())
    expected = pd.crosstab(y, card.predict(X)).to_numpy().tolist()
    for summary in (summarize(card), summarize(card, X, y)):
        assert summary.shown.outcome.confusion().tolist() == expected


def test_frames_have_them_first_and_terms_keep_their_numbers():
    for frame in (CARD.to_frame(), CARD.evaluate(X, Y)):
        assert frame.index.tolist() == list(range(-2, 6))
        assert frame["then"].dropna().tolist() == ["bad", "good"]
        assert frame.rows[[-2, 3]].tolist() == [(X.age < 21).sum(), (X.home == "rent").sum()]
        assert frame.rate[-2] == pytest.approx(np.mean(Y[X.age < 21] == "bad"))


def test_the_deciding_one_is_the_first_reason():
    rows = pd.DataFrame([(19, 2, "rent"), (19, -7, "owner"), (50, -7, "owner")], columns=X.columns)
    explained = CARD.explain(rows)
    assert explained.prediction.tolist() == ["bad", "bad", "good"]
    named = ["age < 21", "age < 21", "home = owner AND months = -7"]
    assert explained.reason_1.tolist() == [f"{text} (knock-out)" for text in named]
    assert explained.reason_2[0] == CARD.explain(rows.assign(age=25)).reason_1[0]
    assert (
        not explained[["reason_2", "reason_3"]][:2].map(lambda text: "age" in text).any(axis=None)
    )
    assert explained.share[1] == CARD.predict_proba(rows)[1, 0]


def test_a_column_that_only_they_test_is_needed():
    card = replace(CARD, terms=CARD.terms[:4], counts=None)
    assert set(card.columns) == set(X)
    with pytest.raises(ValueError, match="A knock-out needs it: age < 21"):
        card.predict(X.drop(columns="age"))
    with pytest.raises(ValueError, match="this is a scorecard"):
        RuleList.from_text(LENDER)


@pytest.mark.parametrize("seed", range(12))
def test_what_if_finds_the_nearest_way_past_them(seed):
    rng = np.random.default_rng(seed)

    def conditions():
        names = rng.choice(list("abc"), rng.integers(1, 3), replace=False)
        return " AND ".join(f"{n} {rng.choice(['<=', '>'])} {rng.integers(5)}" for n in names)

    lines = [f"IF {conditions()} THEN {rng.choice(['bad', 'good'])}" for _ in range(3)]
    lines += ["START at 0 points for bad", "PREDICT bad IF points >= 0 ELSE good"]
    lines[4:4] = [f"IF {conditions()} THEN {rng.integers(-30, 30)}" for _ in range(6)]
    card = Scorecard.from_text("\n".join(lines))
    grid = pd.DataFrame(itertools.product(range(6), repeat=3), columns=list("abc"))
    labels, cells = card.predict(grid), grid.to_numpy()
    gaps = abs(cells[:, np.newaxis] - cells).sum(axis=2) / 15
    nearest = np.where(labels[:, np.newaxis] != labels, gaps, np.inf).min(axis=1)
    # The metric's weights are kept to six digits.
    np.testing.assert_allclose(card.what_if(grid).distance.fillna(np.inf), nearest, rtol=1e-5)
