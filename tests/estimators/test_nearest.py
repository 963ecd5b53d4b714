import json
import re
from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cuboid_twins import mixed_table
from generated_tables import customers, uniform
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from cuboidrules import NearestCuboidClassifier, NearestCuboidRegressor, RuleList, from_json

BOTH = pytest.mark.parametrize("estimator", [NearestCuboidClassifier, NearestCuboidRegressor])
PURITIES = pytest.mark.parametrize("purity", ["auto", 0.8, 1.0])


def noisy(estimator, n_rows, seed=0):
    X, y = customers(n_rows, seed, noise=0.1)
    if estimator is NearestCuboidRegressor:
        y = X.age * (1 + (y == "churn"))
    return X.assign(id=[f"c{seed}-{min(row, row % 90 + 60)}" for row in range(n_rows)]), y


def distances(model, X):
    rows, measure = model.metric_.elementary(X), model.metric_.distance
    return np.array([[measure(cluster.cuboid, row) for cluster in model.clusters_] for row in rows])


def saved(model):
    return model.rules_.to_json(include_rows=True)


@pytest.mark.slow
def test_clusters_are_pure_and_tight_and_hold_every_row():
    X, y = mixed_table(900, seed=0)  # More rows of a class than one group takes.
    model = NearestCuboidClassifier(purity=1).fit(X, y)
    rows, covered = model.metric_.elementary(X), distances(model, X) == 0
    assert sum(cluster.n_rows for cluster in model.clusters_) == len(X)
    assert covered.any(axis=1).all()
    for cluster, inside in zip(model.clusters_, covered.T, strict=True):
        assert inside.sum() >= cluster.n_rows
        is_one_point = len(X[inside].drop_duplicates()) == 1  # Equal rows may disagree.
        assert is_one_point or set(y[inside]) == {cluster.output}
        assert cluster.cuboid == reduce(or_, (rows[row] for row in np.flatnonzero(inside)))


def test_groups_merge_on_until_a_clean_class_is_one_cluster():
    X = uniform(20_000, 3)
    model = NearestCuboidClassifier().fit(X, X.x0 > 0.3)
    assert [cluster.n_rows for cluster in model.clusters_] == (X.x0 > 0.3).value_counts().tolist()


@BOTH
def test_covering_clusters_decide_and_explain_tells_the_distance(estimator):
    model = estimator(purity=1).fit(*noisy(estimator, 300))
    X = noisy(estimator, 400, seed=1)[0].set_axis(np.arange(400) // 2)
    X["id"] = "c0-70"
    apart, explained = distances(model, X), model.explain(X)
    outputs = np.array([cluster.output for cluster in model.clusters_])
    assert explained.index.equals(X.index)
    assert explained.prediction.tolist() == model.predict(X).tolist()
    assert explained.cluster.tolist() == model.apply(X).tolist()
    assert explained.distance.tolist() == apart[np.arange(len(X)), explained.cluster].tolist()
    assert ((explained.outside == "") == (explained.distance == 0)).all()
    if estimator is NearestCuboidClassifier:
        assert (outputs[explained.cluster] == explained.prediction).all()
    else:
        assert explained.distance.tolist() == apart.min(axis=1).tolist()

    X, _ = noisy(estimator, 300)
    for covers, predicted in zip(distances(model, X) == 0, model.predict(X), strict=True):
        assert min(outputs[covers]) <= predicted <= max(outputs[covers])


def test_rows_far_outside_go_to_the_nearest_end():
    x = np.arange(60.0)
    labels = np.where(x < 30, "low", np.where(x % 2, "odd", "even"))
    model = NearestCuboidClassifier().fit(x[:, None], labels)
    far = np.array([-np.inf, -1e18, -500, 500, 1e18, np.inf])[:, None]
    assert model.predict(far).tolist() == ["low"] * 3 + ["odd"] * 3


def test_many_small_clusters_do_not_outvote_a_near_large_one():
    X, y = make_blobs(2000, centers=[[0, 0], [8, 0], [9, 1]], random_state=0)
    model = NearestCuboidClassifier().fit(X[:150], y[:150])
    assert (model.predict(X[y == 0]) == 0).mean() > 0.995


def test_equal_rows_give_their_rates():
    X = pd.DataFrame({"group": ["a"] * 100 + ["b"] * 100})
    y = np.concatenate([np.arange(100) < 10, np.arange(100) < 70])
    shares = NearestCuboidClassifier(purity=1).fit(X, y).predict_proba(X[99:101])
    assert shares[:, 1] == pytest.approx([0.1, 0.7], abs=0.01)


def test_regression_follows_a_trend_between_clusters():
    X = uniform(1500, 5)
    y = X @ [5, 4, 3, -2, 1]
    model = NearestCuboidRegressor().fit(X[:500], y[:500])
    assert model.score(X[500:], y[500:]) > 0.93
    total = sum(cluster.output * cluster.n_rows for cluster in model.clusters_)
    assert total == pytest.approx(y[:500].sum())


@BOTH
@PURITIES
def test_row_order_threads_and_batches_change_nothing(estimator, purity):
    X, y = noisy(estimator, 1500)
    model, order = estimator(purity=purity).fit(X, y), np.random.default_rng(0).permutation(len(X))
    assert saved(estimator(purity=purity, n_jobs=2).fit(X.iloc[order], y.iloc[order])) == saved(
        model
    )
    new, _ = noisy(estimator, 5000, seed=1)
    assert model.predict(new)[-3:].tolist() == model.predict(new[-3:]).tolist()
    assert len(model.rules_.explain(new[:0])) == 0


@BOTH
def test_whole_weights_are_repeated_rows(estimator):
    X, y = noisy(estimator, 200)
    weights = np.random.default_rng(0).integers(4, size=len(X))
    weighted, rows = estimator().fit(X, y, weights), np.repeat(np.arange(len(X)), weights)
    repeated = estimator().fit(X.iloc[rows], y.iloc[rows])
    first, second = ([(c.output, c.cuboid) for c in m.clusters_] for m in (weighted, repeated))
    assert len(first) == len(second) and all(cluster in second for cluster in first)
    new, _ = noisy(estimator, 200, seed=1)
    predicted = [pd.Series(model.predict(new)) for model in (weighted, repeated)]
    pd.testing.assert_series_equal(*predicted, rtol=1e-12, atol=0)
    assert estimator(purity=1).fit(X, y, weights + 0.5).rules_.n_rows.sum() == len(X)


def test_weights_move_predictions_towards_a_class():
    X, y = uniform(1000, 4), np.arange(1000) % 4 == 0

    def share(weights=None, **parameters):
        model = NearestCuboidClassifier(purity=1, **parameters).fit(X[:400], y[:400], weights)
        return model.predict(X[400:]).mean()

    assert share(class_weight="balanced") > share() + 0.05
    assert share(np.where(y[:400], 10.5, 1)) > share() + 0.05


@BOTH
@PURITIES
def test_pregrouping_starts_other_merges(estimator, purity):
    X, y = noisy(estimator, 400)
    model = estimator(purity=purity, pregrouping=KMeans(3)).fit(X, y)
    assert model.clusters_ != estimator(purity=purity).fit(X, y).clusters_
    assert np.isin(model.apply(X), range(len(model.clusters_))).all()


def test_the_text_of_a_small_model():
    X = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9, 5.125], "c": list("abbccaz")})
    model = NearestCuboidClassifier(feature_weights="uniform").fit(X, list("nnnyyyq"))
    lines = [line.split("    #")[0] for line in str(model.rules_).splitlines()]
    assert lines[1] == "WITHIN 1 <= x <= 9 AND c in {a, b, c}"
    assert sorted(lines[2:4]) == ["IF x <= 3 AND c != c THEN n", "IF x >= 7 AND c != b THEN y"]
    assert lines[4].startswith("# Left out: 1 cluster of one or two rows")
    assert "5.125" not in repr(model.rules_)
    assert "IF x = 5.125 AND c = z THEN q" in model.rules_.to_text(include_rows=True)


@pytest.mark.parametrize("table", [mixed_table(120, 0), noisy(NearestCuboidClassifier, 300)])
@PURITIES
def test_printed_rules_cover_exactly_what_their_clusters_do(table, purity):
    X, y = table
    model = NearestCuboidClassifier(purity=purity).fit(X, y)
    rng = np.random.default_rng(0)
    probes = pd.concat([X] * 4, ignore_index=True)
    for name in probes:
        shuffled = probes[name].iloc[rng.permutation(len(probes))].set_axis(probes.index)
        probes[name] = probes[name].mask(rng.random(len(probes)) < 0.15, shuffled)
        if probes[name].dtype == "str":
            probes.loc[rng.random(len(probes)) < 0.05, name] = "unseen"

    def read(body):
        if body == "anywhere":
            return np.ones(len(probes), bool), 0
        rules = RuleList.from_text(f"IF {body} THEN a\nELSE b", like=X)
        return rules.apply(probes) == 0, rules.n_conditions

    text = model.rules_.to_text(include_rows=True)
    within, n_within = read([*re.findall("^WITHIN (.*)", text, re.MULTILINE), "anywhere"][0])
    fires, sizes = zip(*map(read, re.findall("^IF (.*) THEN", text, re.MULTILINE)), strict=True)
    np.testing.assert_array_equal((np.array(fires) & within).T, distances(model, probes) == 0)
    assert model.rules_.n_conditions == n_within + sum(sizes)


def test_a_heavy_row_is_still_a_record():
    X, y = np.array([[1.0], [2], [3], [987.654]]), [0, 0, 0, 1]
    rules = NearestCuboidClassifier().fit(X, y, [1, 1, 1, 50]).rules_
    for each in (rules, from_json(rules.to_json(include_rows=True))):
        assert "987" not in each.to_text()
        with pytest.raises(ValueError, match=r"1 cluster of one or two rows.*include_rows=True"):
            each.to_json()
    assert from_json(NearestCuboidClassifier().fit(X[:3], y[:3]).rules_.to_json())[0].n_rows == 3


@pytest.mark.parametrize(
    "model",
    [
        NearestCuboidClassifier(class_weight="balanced", p=np.inf),
        NearestCuboidRegressor(normalization="four_std", p=2),
    ],
)
@PURITIES
def test_json_gives_back_the_same_model(model, purity):
    model.set_params(purity=purity).fit(*noisy(type(model), 300))
    loaded, (new, _) = from_json(saved(model)), noisy(type(model), 300, seed=1)
    pd.testing.assert_frame_equal(loaded.explain(new), model.explain(new), check_exact=True)
    assert list(loaded) == model.clusters_
    assert loaded.to_text() == model.rules_.to_text()
    assert loaded.to_json(include_rows=True) == saved(model)


STORED = Path(__file__).parents[1] / "export" / "version1" / "nearest.json"


def test_a_stored_model_still_opens_and_votes_alike():
    rows = pd.DataFrame({"x": [2, 4, 6.5, None], "c": ["a", "b", "new", "c"]})
    shares = from_json(STORED.read_text()).predict_proba(rows)
    assert shares[:, 0] == pytest.approx([0.8696, 0.4822, 0.0972, 0.0972], abs=1e-4)


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("cuboid", [[1, 3]], "one component for each column"),
        ("cuboid", [[3, 1], [0]], "lower and an upper"),
        ("cuboid", [[1], [0]], "lower and an upper"),
        ("cuboid", [[None, 1], [0]], "null before"),
        ("cuboid", [[1, 3], [64]], "unknown symbol"),
        ("cuboid", [[1, 3], []], "cuboid"),
        ("then", "maybe", "not one of the classes"),
        ("weight", 0, "weight"),
        ("scales", [1], "one number for each column"),
        ("scales", [0, 1], "scales"),
        ("class_weights", [0, 0], "all zero"),
        ("clusters", [], "clusters"),
    ],
)
def test_damaged_json_is_refused(key, value, problem):
    document = json.loads(STORED.read_text())
    cluster = document["model"]["clusters"][0]
    (cluster if key in cluster else document["model"])[key] = value
    with pytest.raises(ValueError, match=problem):
        from_json(json.dumps(document))


@BOTH
@pytest.mark.parametrize(
    "column", [[1.0] * 4, [None] * 4, [-1e308, 0, 1, 1e308], [0, 1e-320, 0, 0]]
)
def test_odd_columns_fit_print_and_save(estimator, column):
    X = pd.DataFrame({"odd": column, "x": [1, 2, 3, 4]})
    rules = estimator().fit(X, [0, 0, 1, 1]).rules_
    assert from_json(rules.to_json(include_rows=True)).predict(X).tolist() == [0, 0, 1, 1]
    assert "THEN 1" in rules.to_text(include_rows=True)


@BOTH
def test_a_column_with_values_only_in_weightless_rows_changes_nothing(estimator):
    X = pd.DataFrame({"odd": [np.nan] * 4 + [7.0], "x": [1, 2, 8, 9, 9]})
    model = estimator().fit(X, [0, 0, 1, 1, 0], sample_weight=[1, 1, 1, 1, 0])
    assert model.predict(X) == pytest.approx([0, 0, 1, 1, 1], abs=0.05)
