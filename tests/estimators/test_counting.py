"""A list's figures are those of the training rows that each rule decides."""

import numpy as np
import pandas as pd
import pytest
from generated_tables import defaults, losses, uniform

from cuboidrules import CuboidClassifier, CuboidRegressor, constants

FLAG = pd.DataFrame({"flag": np.arange(100) < 30})


@pytest.mark.parametrize("first_sample", [500, 5000], ids=["a sample first", "all rows"])
def test_counts_are_the_weights_of_the_rows_that_a_rule_decides(first_sample, monkeypatch):
    monkeypatch.setattr(constants, "FIRST_SAMPLE", first_sample)
    X, y = defaults(2000)
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    model = CuboidClassifier().fit(X, y, weights)
    expected = pd.crosstab(model.apply(X), y, weights, aggfunc="sum").fillna(0)
    assert len(model.rules_)
    counts = [rule.tally.counts for rule in [*model.rules_, model.rules_.default]]
    np.testing.assert_allclose(counts, expected)


def test_one_pseudo_row_smooths_the_shares_of_a_clean_rule():
    shares = CuboidClassifier().fit(FLAG, FLAG.flag).predict_proba(FLAG)[[0, -1], 1]
    assert shares == pytest.approx([30.5 / 31, 0.5 / 71])


def test_class_weights_reach_the_pseudo_row():
    model = CuboidClassifier(class_weight={False: 1, True: 3}).fit(FLAG, FLAG.flag)
    assert model.predict_proba(FLAG)[-1, 1] == pytest.approx(3 * 0.3 / (3 * 0.3 + 70.7))


def test_a_printed_mean_is_short_and_near_that_of_its_rows():
    X, y = losses(2000)
    model = CuboidRegressor().fit(X, y)
    predicted, by_rule = model.predict(X), y.groupby(model.apply(X))
    slack = constants.ROUNDING_SLACK * by_rule.transform("std")
    assert ((predicted - by_rule.transform("mean")).abs() <= slack).all()
    assert (predicted == predicted.round(1)).all()


def test_a_fixed_rule_with_no_rows_gets_the_tables_shares():
    X = uniform(400, 2)
    model = CuboidClassifier(fixed_rules="IF x1 > 5 THEN True").fit(X, X.x0 > 0.7)
    assert model.rules_[0].tally.n_rows == 0
    assert model.predict_proba(X.assign(x1=9.0))[0, 1] == pytest.approx((X.x0 > 0.7).mean())
