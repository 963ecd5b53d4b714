"""An interval holds about its share of new rows, and is as wide as the row's own risk asks."""

from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from policy_models import counted

from cuboidrules import CuboidRegressor, CuboidScorecardRegressor, RuleList, from_json

LEARNERS = [CuboidRegressor, CuboidScorecardRegressor]
TARGETS = {
    "normal": lambda rng, mean: mean - 50 + rng.normal(0, 5, len(mean)),
    "skewed": lambda rng, mean: rng.gamma(2, mean / 2),
    "mostly zero": lambda rng, mean: (
        (rng.random(len(mean)) < mean / 400) * rng.lognormal(5, 1, len(mean))
    ),
}


def table(n_rows, kind="skewed", seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": rng.random(n_rows).round(3), "plan": rng.choice(list("abc"), n_rows)})
    return X, pd.Series(TARGETS[kind](rng, 10 + 60 * X["size"] ** 2 + 40 * (X.plan == "a")))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("kind", TARGETS)
def test_new_rows_are_covered_as_often_as_asked(learner, kind):
    rules = from_json(learner().fit(*table(4000, kind)).rules_.to_json())
    (X, y), earlier = table(20_000, kind, seed=1), None
    for coverage in (0.8, 0.9, 0.99):
        ends = rules.predict_interval(X, coverage)
        # A value that most rows share is taken in whole.
        most = 1 if kind == "mostly zero" else coverage + 0.03
        assert coverage - 0.03 < y.between(ends.low, ends.high).mean() < most
        assert pd.Series(rules.predict(X)).between(ends.low, ends.high).all()
        assert (ends.low.min() < 0) == (kind == "normal")
        if earlier is not None:
            assert ((ends.low <= earlier.low) & (ends.high >= earlier.high)).all()
        earlier = ends


@pytest.mark.parametrize("learner", LEARNERS)
def test_widths_follow_the_rows_spread_and_beat_one_width(learner):
    rules, (X, y) = learner().fit(*table(4000)).rules_, table(20_000, seed=1)
    ends, predicted = rules.predict_interval(X), rules.predict(X)
    assert (ends.high - ends.low).mean() < 0.9 * 2 * np.quantile(abs(y - predicted), 0.9)
    by_third = y.between(ends.low, ends.high).groupby(pd.qcut(predicted, 3), observed=True).mean()
    assert by_third.between(0.86, 0.94).all()


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_small_table_allows_for_its_own_fit(learner):
    X, y = table(5000, "normal", seed=99)
    fits = (learner().fit(*table(200, "normal", seed)).rules_ for seed in range(10))
    covered = [y.between(*rules.predict_interval(X).T.to_numpy()).mean() for rules in fits]
    assert 0.86 < np.mean(covered) < 0.94


def test_a_few_extreme_cases_leave_no_trace_in_the_quantiles():
    X, y = table(300)
    rules = RuleList.from_text("IF plan = a THEN 70.0 ELSE 30.0")
    y[:4] = 5000
    quantiles = np.array(rules.recount(X, y).provenance.error_quantiles)
    assert quantiles.max() < 2000


def test_one_customers_many_rows_leave_none_either():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"a": rng.normal(size=415)}), np.r_[rng.normal(100, 1, 400), [777] * 15]
    rules = CuboidRegressor().fit(X, y, groups=np.minimum(np.arange(415), 400)).rules_
    assert rules.predict_interval(X, 0.999).high.max() < 300


def test_rules_that_were_read_from_text_allow_for_their_fit_too():
    X, y = table(400)
    rules = CuboidRegressor().fit(X, y).rules_
    again = RuleList.from_text(str(rules)).recount(X, y)
    np.testing.assert_allclose(again.predict_interval(X), rules.predict_interval(X), rtol=1e-3)


def test_a_tiny_table_gives_no_intervals():
    X, y = table(19)
    with pytest.raises(ValueError, match="errors of 20 cases or more"):
        CuboidRegressor().fit(X, y).rules_.predict_interval(X)


def test_weights_that_count_rows_give_what_the_rows_do():
    X, y = table(600)
    rules = RuleList.from_text("IF plan = a THEN 70.0 ELSE 30.0")
    counts = np.random.default_rng(0).integers(0, 2, len(X))
    weighted, kept = rules.recount(X, y, counts), rules.recount(X[counts > 0], y[counts > 0])
    assert weighted.predict_interval(X).equals(kept.predict_interval(X))


def test_the_index_stays_and_partitions_agree():
    X, y = table(900)
    X.index = y.index = X.index + 100
    rules = RuleList.from_text("IF plan = a THEN 70.0 ELSE 30.0")
    whole = rules.recount(X, y).predict_interval(X)
    lazy_X, lazy_y = (dd.from_pandas(own, npartitions=3) for own in (X, y))
    parts = rules.recount(lazy_X, lazy_y).predict_interval(lazy_X).compute()
    assert whole.index.equals(X.index)
    np.testing.assert_allclose(parts[["low", "high"]], whole)


def test_a_target_without_noise_has_no_width():
    X = table(100)[0]
    ends = CuboidRegressor().fit(X, 5.0 * (X.plan == "a")).rules_.predict_interval(X)
    np.testing.assert_allclose(ends, np.tile(5.0 * (X.plan == "a"), (2, 1)).T, atol=1e-9)


def test_what_cannot_be_answered_is_refused():
    X, y = table(300)
    rules = CuboidRegressor().fit(X, y).rules_
    for coverage in (0, 1, 90, "0.9", np.nan):
        with pytest.raises(ValueError, match="coverage must be between 0 and 1"):
            rules.predict_interval(X, coverage)
    older = replace(rules, provenance=replace(rules.provenance, error_quantiles=()))
    for uncounted in (rules.drop(0), older):
        with pytest.raises(ValueError, match="recount"):
            uncounted.predict_interval(X)
        assert uncounted.recount(X, y).predict_interval(X).notna().all(axis=None)
    with pytest.raises(ValueError, match="is for regression"):
        counted("list").predict_interval(X)
