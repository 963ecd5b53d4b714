import json

import numpy as np
import pandas as pd
import pytest
from policy_models import LENDER, PETS, PRICES, bureau

from cuboidrules import RuleList, Scorecard, from_json

X, Y = bureau()
CARD = Scorecard.from_text(LENDER)


def rows_of(band):
    text = f"IF {band} THEN a ELSE b" + "\nUSING special values of months: -7, -8" * ("mon" in band)
    return RuleList.from_text(text).apply(X) == 0


def test_the_figures_are_those_of_the_printed_bands():
    frame = CARD.by_column(X, Y)
    assert list(frame) == ["column", "band", "points", "rows", "rate", "woe", "iv"]
    assert list(zip(frame.band, frame.points, strict=True)) == [
        ("months = -7", -60),
        ("months = -8", 0),
        ("0 <= months < 6", 22),
        ("6 <= months < 20", -13),
        ("20 <= months < 40", -30),
        ("40 <= months < 60", -50),
        ("60 <= months < 70", -65),
        ("months >= 70", -70),
        ("months is missing", -30),
        ("home = rent", 21),
        ("home != rent", 0),
    ]
    covers, is_bad = np.array([*map(rows_of, frame.band)]), (Y == "bad").to_numpy()
    assert (covers.sum(axis=0) == 2).all()
    bad, good = (covers[:, own].mean(axis=1) for own in (is_bad, ~is_bad))
    woe = np.log(good / bad)
    expected = [
        covers.sum(axis=1),
        covers[:, is_bad].sum(axis=1) / frame.rows,
        woe,
        (good - bad) * woe,
    ]
    np.testing.assert_allclose(frame[["rows", "rate", "woe", "iv"]].T, expected)
    pd.testing.assert_frame_equal(from_json(CARD.recount(X, Y).to_json()).by_column(), frame)


def test_a_band_without_events_has_finite_evidence():
    frame = CARD.by_column(X, Y.where(X.home != "rent", "good")).set_index("band")
    assert 5 < frame.woe["home = rent"] < 9


def test_a_regression_has_means_and_keeps_none_of_a_few_cases():
    card, table = Scorecard.from_text(PRICES), X.assign(age=[18, 18, *X.age[2:] + 5])
    y = np.random.default_rng(0).gamma(2, card.predict(table) / 2)
    frame = card.by_column(table, y).set_index("band")
    assert list(frame) == ["column", "points", "rows", "mean"]
    assert frame.points[["home = rent", "months = -7", "age < 19"]].tolist() == [1.12, 1, 2]
    assert frame["mean"]["age < 19"] == pytest.approx(y[:2].mean())
    stored = from_json(card.recount(table, y).to_json()).by_column().set_index("band")
    # The other band and the total would give the small one away.
    assert stored.index[stored["mean"].isna()].tolist() == ["age < 19", "age >= 19"]
    pd.testing.assert_frame_equal(stored.fillna(frame), frame)


@pytest.mark.slow
def test_partitions_add_up():
    dd = pytest.importorskip("dask.dataframe")
    table = pd.concat([X.assign(y=Y)] * 40, ignore_index=True).sort_values(["y", "age"])
    lazy = dd.from_pandas(table, npartitions=3, sort=False)
    pd.testing.assert_frame_equal(CARD.by_column(lazy, lazy.y), CARD.by_column(table, table.y))
    whole, parts = (json.loads(CARD.recount(t, t.y).to_json())["model"] for t in (table, lazy))
    assert parts["counts"] == whole["counts"]


def test_a_file_without_the_figures_asks_for_recount():
    document = json.loads(CARD.recount(X, Y).to_json())
    del document["model"]["counts"]["by_column"]
    for card in (CARD, from_json(json.dumps(document))):
        with pytest.raises(ValueError, match="recount"):
            card.by_column()
        assert card.recount(X, Y).by_column().rows.sum() == 2 * len(X)


def test_other_mistakes_are_named_and_no_terms_give_no_lines():
    with pytest.raises(ValueError, match="has 3 classes"):
        Scorecard.from_text(PETS).by_column()
    with pytest.raises(ValueError, match="both X and y"):
        CARD.by_column(X)
    empty = Scorecard.from_text("START at 0 points for bad\nPREDICT bad IF points > 0 ELSE good")
    assert empty.by_column().shape == empty.by_column(X, Y).shape == (0, 7)
