"""`evaluate` and `monitor`: their figures, and that weights and copies do not pass for evidence."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from policy_models import LIST, counted, loans
from scipy import stats

from cuboidrules import RuleList, Scorecard, from_json

both = pytest.mark.parametrize("kind", ["list", "scorecard"])


def width(frame):
    return (frame.rate_high - frame.rate_low).dropna().to_numpy()


def test_a_rule_is_measured_in_place_alone_and_in_training():
    model, (X, y) = counted("list"), loans(1500, seed=1)
    line, poor, has_records = model.evaluate(X, y).loc[2], X.income <= 100, X.records == "yes"
    decided = y[poor & ~has_records] == "bad"
    interval = stats.binomtest(decided.sum(), len(decided)).proportion_ci(method="wilson")
    assert [line.rate_low, line.rate_high] == pytest.approx(list(interval))
    assert line.rows_alone == poor.sum()
    assert line.rate_alone == pytest.approx((y[poor] == "bad").mean())
    assert [line.training_rows, line.training_rate] == list(
        model.to_frame().loc[2, ["rows", "rate"]]
    )


def test_with_an_event_precision_and_recall_are_the_events():
    frame = replace(counted("list"), event="bad").evaluate(*loans(1500, seed=1))
    assert list(frame.precision) == list(frame.rate)
    assert frame.recall.sum() == pytest.approx(1)


@both
def test_copies_do_not_narrow_an_interval(kind):
    model, (X, y) = counted(kind), loans(400, seed=1)
    rows = np.arange(400).repeat(5)
    once = width(model.evaluate(X, y))
    assert width(model.evaluate(X.iloc[rows], y[rows])) == pytest.approx(once, rel=0.02)
    assert width(model.evaluate(X, y, np.full(400, 500))) == pytest.approx(once, rel=0.02)


@both
def test_rows_that_agree_only_in_the_tested_columns_are_no_copies(kind):
    X, y = loans(3000, seed=1)
    X = X.assign(income=X.income // 100 * 100)
    for table in (X, X[["records", "income", "seniority"]], X.drop(columns="amount").assign(y=y)):
        last = counted(kind).evaluate(table, y).iloc[-1]
        error = np.sqrt(last.rate * (1 - last.rate) / last.rows)
        assert last.rate_high - last.rate_low == pytest.approx(2 * 1.96 * error, rel=0.03)


@pytest.mark.parametrize("scale", [1, 1.37])
def test_the_counts_of_an_aggregated_table_are_evidence(scale):
    X, y = loans(5000, seed=1)
    model = RuleList.from_text("IF records = yes THEN bad ELSE good")
    cells = X.assign(y=y).value_counts(["records", "y"]).reset_index()
    aggregated = model.evaluate(cells[["records"]], cells.y, cells["count"] * scale)
    assert width(aggregated) == pytest.approx(width(model.evaluate(X, y)) / scale**0.5, rel=0.01)


@pytest.mark.slow
def test_intervals_under_amounts_cover_the_true_rate():
    model, rng = RuleList.from_text("IF x > 2 THEN bad ELSE good"), np.random.default_rng(0)
    covered = 0
    for _ in range(200):
        X, y = pd.DataFrame({"x": rng.random(150)}), np.where(rng.random(150) < 0.2, "bad", "good")
        last = model.evaluate(X, y, rng.lognormal(8, 1, 150).round()).iloc[-1]
        covered += last.rate_low < 0.2 < last.rate_high
    assert 180 <= covered < 200


@both
def test_shares_and_psi_need_no_outcomes(kind):
    model, X = from_json(counted(kind).to_json()), loans(4000)[0]
    assert model.monitor(X).psi.sum() == pytest.approx(0)
    frame = model.monitor(X.assign(income=X.income - 40))
    expected = (frame.share - frame.training_share) * np.log(frame.share / frame.training_share)
    assert list(frame.psi) == pytest.approx(list(expected))
    assert frame.psi.sum() > 0.02
    assert "drifted" not in frame
    assert np.isfinite(model.monitor(X[:1]).psi).all()


@both
def test_only_the_month_that_changed_has_drifted(kind):
    parts = {
        "jan": loans(3000, seed=1),
        "feb": loans(3000, seed=2, shift=25),
        None: loans(9, seed=3),
    }
    X = pd.concat([X.assign(month=month) for month, (X, _) in parts.items()])
    y = pd.concat([y for _, y in parts.values()])
    frame = counted(kind).monitor(X, y, by="month")
    assert set(frame.month[frame.drifted]) == {"feb"}
    assert list(frame.groupby("month", dropna=False).rows.sum()) == [3000, 3000, 9]
    pd.testing.assert_frame_equal(counted(kind).monitor(X, y, by=X.month), frame)


@both
@pytest.mark.slow
def test_false_alarms_are_few_under_weights_and_copies(kind):
    model, alarms = counted(kind), np.zeros(3)
    for seed in range(1, 31):
        X, y = loans(600, seed)
        rows = np.arange(600).repeat(20)
        frames = (
            model.monitor(X, y, by=np.arange(600) % 12),
            model.monitor(X, y, sample_weight=X.amount.round()),
            model.monitor(X.iloc[rows], y[rows]),
        )
        alarms += [frame.drifted.any() for frame in frames]
    assert alarms.max() <= 1


@both
def test_the_carried_counts_are_no_surer_than_their_evidence(kind):
    X, y = loans(300, seed=4)
    model = from_json(counted(kind).recount(X, y, X.amount.round()).to_json())
    assert sum(model.provenance.cases) < 300
    assert not model.monitor(*loans(20_000, seed=5)).drifted.any()


def test_outcomes_that_are_not_yet_known_are_left_out_of_rates():
    model, (X, y) = counted("list"), loans(2000, seed=1)
    frame = model.monitor(X, y.where(X.index < 1200))
    assert frame.rows.sum() == 2000
    assert list(frame.rate) == list(model.monitor(X[:1200], y[:1200]).rate)
    assert model.monitor(X, [None] * 2000).rate.isna().all()


@pytest.mark.parametrize(
    "model",
    [
        RuleList.from_text("IF income <= 100 THEN 1.5 ELSE 2.5"),
        Scorecard.from_text("START at 2.5\nIF income <= 100 THEN -1"),
    ],
)
def test_a_regressions_means_are_compared(model):
    def table(seed, shift):
        X = loans(2000, seed)[0]
        return X, np.random.default_rng(seed).normal(np.where(X.income <= 100, 1.5 + shift, 2.5))

    model, (X, y) = model.recount(*table(0, 0)), table(1, 0.6)
    frame, poor = model.monitor(X, y), y[X.income <= 100]
    assert list(frame.drifted) == [True, False]
    assert frame["mean"][0] == pytest.approx(poor.mean())
    line = model.evaluate(X, y).loc[0]
    interval = stats.ttest_1samp(poor, 0).confidence_interval()
    assert [line.mean_low, line.mean_high] == pytest.approx(list(interval))
    assert line.training_mean == pytest.approx(frame.training_mean[0])


@both
@pytest.mark.slow
@pytest.mark.parametrize("fetched", [0, 10_000])
def test_partitions_give_the_same_frames(kind, fetched, monkeypatch):
    monkeypatch.setattr("cuboidrules.analysis.counting._FETCHED_ROWS", fetched)
    dask = pytest.importorskip("dask.dataframe")
    model, (X, y) = counted(kind), loans(3000, seed=1, shift=20)
    X = X.assign(month=np.arange(3000) // 700)
    lazy = dask.from_pandas(X.assign(y=y), npartitions=3)
    parts = lazy[list(X)], lazy.y
    pd.testing.assert_frame_equal(
        model.evaluate(*parts, lazy.amount), model.evaluate(X, y, X.amount)
    )
    pd.testing.assert_frame_equal(model.monitor(*parts, "month"), model.monitor(X, y, "month"))
    pd.testing.assert_frame_equal(model.monitor(parts[0]), model.monitor(X))


def test_monitor_names_what_is_wrong():
    model, (X, y) = counted("list"), loans(50)
    with pytest.raises(ValueError, match="recount"):
        RuleList.from_text(LIST).monitor(X)
    with pytest.raises(ValueError, match=r"by is 'record'.*Did you mean 'records'"):
        model.monitor(X, by="record")
    with pytest.raises(ValueError, match="one value for each of 50 rows"):
        model.monitor(X, by=["records", "income"])
    with pytest.raises(ValueError, match="holds 'Bad'"):
        model.monitor(X, y.replace("bad", "Bad"))
    with pytest.raises(ValueError, match="no rows"):
        model.monitor(X[:0])


@pytest.mark.parametrize("shape", ["distinct", "copied", "aggregated"])
def test_a_probe_of_weighted_rows_finds_what_all_rows_show(shape, monkeypatch):
    model, (X, y) = counted("list"), loans(3000, seed=1)
    weights = np.random.default_rng(0).uniform(1, 9, len(X))
    if shape != "distinct":
        X, weights = pd.concat([X, X]), np.tile(weights, 2)
        y = np.concatenate([y, y if shape == "copied" else np.where(y == "bad", "good", "bad")])
    expected = model.evaluate(X, y, weights)
    monkeypatch.setattr("cuboidrules.analysis.cases._MANY_ROWS", 1000)
    pd.testing.assert_frame_equal(model.evaluate(X, y, weights), expected, rtol=1e-5)
