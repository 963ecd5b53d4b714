import numpy as np
import pandas as pd
import pytest
from policy_models import FLOORED, LENDER, PETS, bureau

from cuboidrules import Scorecard, from_json
from cuboidrules.views.summary import summarize

X, Y = bureau()
CARD = Scorecard.from_text(LENDER).recount(X, Y)


def unrounded(points, odds, double):
    return points + double * (-CARD.points(X) / 20 - np.log2(odds))


@pytest.mark.parametrize("scale", [(600, 50, 20), (500, 1, 40), (0, 0.1, 100)])
@pytest.mark.parametrize("choice", [{}, {"threshold": 0.2}, {"budget": 0.3}])
def test_whole_multiples_change_no_prediction_reason_or_count(scale, choice):
    card = CARD.decide(**choice) if choice else CARD
    scaled = card.scaled(*scale)
    assert (scaled.points_for, scaled.event) == ("good", "bad")
    assert abs(scaled.points(X) - unrounded(*scale)).max() <= 0.5
    odds = scale[1] * 2 ** ((scaled.points(X) - scale[0]) / scale[2])
    np.testing.assert_allclose(scaled.predict_proba(X)[:, 0], 1 / (1 + odds))
    same = ["prediction", "reason_1", "reason_2", "reason_3"]
    told = [own.explain(X)[same].map(lambda text: text.split(" (")[0]) for own in (scaled, card)]
    assert (told[0].to_numpy() == told[1].to_numpy()).all()
    assert scaled.counts.bands.scores.tolist() == np.unique(scaled.points(X)).tolist()
    assert scaled.recount(X, Y) is scaled
    assert scaled.what_if(X[:99]).description.equals(card.what_if(X[:99]).description)
    assert Scorecard.from_text(str(scaled)) == scaled == from_json(scaled.to_json())
    assert (scaled.scaled(0, 1, 20).predict(X) == card.predict(X)).all()


@pytest.mark.parametrize("double", [3, 7, 10, 15, 25, 30, 50])
def test_a_small_slope_outlives_rounding(double):
    scaled = CARD.scaled(double=double)
    errors = scaled.points(X) - unrounded(600, 50, double)
    # Rounding each of the line's 70 steps would cost up to 35 points.
    assert abs(errors).max() <= 4
    one_point = np.log(2) / 4 / double  # Of probability, at even odds.
    assert abs(scaled.predict_proba(X) - CARD.predict_proba(X)).mean() < one_point


def test_rounded_counts_say_so_until_they_are_recounted():
    scaled = from_json(CARD.scaled(double=15).to_json())
    assert "counted before scaling" in str(scaled)
    pd.testing.assert_series_equal(scaled.by_column().rows, scaled.by_column(X, Y).rows)
    with pytest.warns(UserWarning, match="recount"):
        scaled.decide(budget=0.2)
    for card in (from_json(scaled.to_json()), scaled.scaled(500, 20, 13)):
        assert card.monitor(X).psi.sum() == pytest.approx(0)
    fresh = scaled.recount(X, Y)
    assert fresh.monitor(X).psi.sum() == pytest.approx(0)
    assert "counted before scaling" not in str(fresh)
    assert fresh.counts.bands.scores.tolist() == np.unique(scaled.points(X)).tolist()
    assert summarize(scaled, X, Y).earlier is None


def test_decide_cuts_a_scaled_card_by_its_probabilities():
    scaled = CARD.scaled(double=30)
    is_free = (X.age >= 21) & (X.months != -7)
    flags = scaled.decide(threshold=0.3).predict(X) == "bad"
    assert (flags == (scaled.predict_proba(X)[:, 0] >= 0.3))[is_free].all()


def test_mistakes_are_named():
    for name, value in [("points", np.nan), ("odds", 0), ("double", -20), ("double", "20")]:
        with pytest.raises(ValueError, match=f"^{name} must be a number"):
            CARD.scaled(**{name: value})
    for text in (FLOORED, PETS):
        with pytest.raises(ValueError, match="scaled is for two classes"):
            Scorecard.from_text(text).scaled()
