import numpy as np
import pandas as pd
import pytest
from generated_tables import panel

from cuboidrules import CuboidClassifier, CuboidForestClassifier, CuboidRegressor
from cuboidrules.distributed import sampling

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 10_000)


def customers(n_rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 90, n_rows), "noise": rng.random(n_rows)})
    frame["plan"] = rng.choice(["basic", "gold", "trial"], n_rows)
    risky = (frame["age"] > 50) & (frame["plan"] != "gold")
    frame["status"] = np.where(rng.random(n_rows) < np.where(risky, 0.9, 0.05), "churn", "stay")
    frame["spend"] = 1e9 + 10 * risky + rng.normal(size=n_rows)
    frame["whole"], frame["fraction"] = rng.integers(3, size=n_rows), rng.random(n_rows)
    return frame


INPUTS = ["age", "noise", "plan"]
TASKS = [(CuboidClassifier, "status"), (CuboidRegressor, "spend")]


def ragged(frame):
    """Partitions with no rows, with one class alone, and with categories of their own."""
    frame = frame.sort_values(["status", "plan"])
    parts = [frame[:0], frame[:7], frame[7:300], frame[:0], frame[300:]]
    meta = dd.utils.clear_known_categories(frame[:0].astype({"plan": "category"}))
    return dd.from_map(lambda part: part.astype({"plan": "category"}), parts, meta=meta)


@pytest.mark.parametrize(("estimator", "target"), TASKS)
@pytest.mark.parametrize("weight", [None, "whole", "fraction"])
def test_a_small_table_gives_what_pandas_gives(estimator, target, weight):
    frame = customers(1000)
    local, lazy = [(t[INPUTS], t[target], weight and t[weight]) for t in (frame, ragged(frame))]
    rules = estimator().fit(*local).rules_
    assert estimator().fit(*lazy).rules_.to_text() == rules.to_text()
    pd.testing.assert_frame_equal(rules.evaluate(*lazy), rules.evaluate(*local), atol=1e-6)
    assert rules.recount(*lazy).to_text() == rules.to_text()


@pytest.mark.parametrize("model", [CuboidClassifier(), CuboidForestClassifier(n_estimators=2)])
def test_predictions_are_lazy_and_keep_the_index(model):
    frame = customers(1000)
    model.fit(frame[INPUTS], frame["status"])
    lazy = ragged(frame)
    predicted = model.predict(lazy[INPUTS]).compute().sort_index()
    assert predicted.tolist() == model.predict(frame[INPUTS]).tolist()
    shares = model.rules_.predict_proba(lazy).compute().sort_index()
    assert shares.columns.tolist() == ["churn", "stay"]
    np.testing.assert_array_equal(shares, model.predict_proba(frame[INPUTS]))


def test_a_list_with_no_rules_still_predicts_every_row():
    lazy = dd.from_pandas(pd.DataFrame({"x": [1] * 10, "y": list("aaabbbbbbb")}), 3)
    rules = CuboidClassifier().fit(lazy[["x"]], lazy["y"]).rules_
    assert rules.default.tally.counts == (3, 7)
    assert rules.apply(lazy).compute().tolist() == [0] * 10


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_sampled_fit_is_counted_on_every_row(small_sample, class_weight):
    frame = customers(60_000)
    lazy = dd.from_pandas(frame, 5)
    model = CuboidClassifier(class_weight=class_weight).fit(lazy[INPUTS], lazy["status"])
    assert model.rules_ == model.rules_.recount(frame, frame["status"])
    assert model.score(frame[INPUTS], frame["status"]) > 0.925


def test_a_class_too_rare_for_a_plain_sample_is_found(small_sample):
    frame = pd.DataFrame(np.random.default_rng(0).random((500_000, 3)), columns=list("abc"))
    frame["y"] = (frame["a"] > 0.99) & (frame["b"] < 0.02)
    lazy = dd.from_pandas(frame, 4)
    rules = CuboidClassifier().fit(lazy[list("abc")], lazy["y"]).rules_
    found = rules.predict(frame)
    assert found[frame["y"]].mean() > 0.95
    assert frame["y"][found].mean() > 0.6


def test_gaps_and_symbols_outside_the_sample_were_still_in_training(small_sample):
    frame = customers(60_000)
    frame.loc[5, ["age", "plan"]] = [np.nan, "odd"]
    lazy = dd.from_pandas(frame, 3)
    rules = CuboidClassifier().fit(lazy[INPUTS], lazy["status"]).rules_
    assert rules.explain(frame[5:6])["flags"][5] == "plan holds a symbol rare or unseen in training"


def test_bad_input():
    frame = customers(100)
    lazy = dd.from_pandas(frame, 2)
    X, y = lazy[INPUTS], lazy["status"]
    rules = CuboidClassifier().fit(X, y).rules_
    for call, message in [
        (lambda: rules.evaluate(X, frame["status"]), "must be Dask Series"),
        (lambda: rules.evaluate(X, y.partitions[0]), "rows, but 'status' has"),
        (lambda: rules.evaluate(X, y[lazy["age"] > 50]), "do not line up"),
        (lambda: rules.predict(lazy[["noise"]]), "no column 'age'"),
        (lambda: rules.explain(X), "compute"),
        (lambda: CuboidClassifier().fit(X, y.where(lazy["age"] > 20)), "'status' is missing"),
        (lambda: CuboidClassifier().fit(X, None), "y is None"),
        (lambda: CuboidClassifier().fit(X, y, lazy["whole"] * 0), "weight is zero"),
        (lambda: CuboidClassifier().fit(lazy["age"], y), "must be a Dask DataFrame"),
        (lambda: CuboidForestClassifier().fit(X, y), "compute"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


@pytest.mark.parametrize("persisted", ["X", "y"])
def test_inputs_and_target_may_be_persisted_apart(tmp_path, persisted):
    for number in range(6):
        part = pd.DataFrame(np.random.default_rng(number).random((50, 5)), columns=list("abcde"))
        part.assign(y=part["a"] > 0.5).to_parquet(tmp_path / f"{number}.parquet")
    lazy = dd.read_parquet(tmp_path)
    given = {"X": lazy.drop(columns="y"), "y": lazy["y"]}
    given[persisted] = given[persisted].persist()
    assert list(CuboidClassifier().fit(**given).rules_.columns) == ["a"]


def test_groups_and_amounts_mean_what_they_do_in_memory():
    X, values, who = panel(200, 6, effect=2)
    frame = X[["bureau", "usage"]].assign(y=values > 1, who=who, amount=X.salary)
    lazy, model = dd.from_pandas(frame, npartitions=3), CuboidClassifier()
    texts = [
        str(model.fit(own[["bureau", "usage"]], own.y, own.amount, own.who).rules_)
        for own in (frame, lazy)
    ]
    assert texts[0] == texts[1]
    assert "counted as 200 cases" in texts[0] and "weights are amounts" in texts[0]


def test_a_sampled_fit_judges_a_batch_by_all_its_rows(small_sample):
    frame = customers(400_000)
    lazy = dd.from_pandas(frame, 4)
    rules = CuboidClassifier().fit(lazy[INPUTS], lazy["status"]).rules_
    batch = customers(200).assign(age=lambda own: own["age"] + 25)
    assert rules.monitor(batch)["verdict"].iloc[0] in ("a moderate shift", "a large shift")


@pytest.mark.parametrize("n_copies", [0, 4])
def test_copies_at_the_end_of_many_partitions_are_no_evidence(n_copies, monkeypatch):
    monkeypatch.setattr("cuboidrules.analysis.counting._FETCHED_ROWS", 0)
    frame = customers(1200)[[*INPUTS, "status"]]
    rules = CuboidClassifier().fit(frame[INPUTS], frame["status"]).rules_
    parts = [frame[start : start + 100] for start in range(0, 1200, 100)]
    parts[-1] = pd.concat([parts[-1]] * (1 + n_copies))
    lazy, local = dd.from_map(lambda part: part, parts), pd.concat(parts)
    expected = rules.evaluate(local, local["status"])
    pd.testing.assert_frame_equal(rules.evaluate(lazy, lazy["status"]), expected, atol=1e-6)
