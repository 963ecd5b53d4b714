"""Nearest-cuboid models on noisy, weighted, copied and skewed tables."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from cuboid_twins import mixed_table
from generated_tables import customers, uniform

from cuboidrules import NearestCuboidClassifier, NearestCuboidRegressor, RuleList, from_json


def risks(n_rows, seed):
    """A table, its labels, and their true probabilities."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=["a", "b", "c", "idle"])
    X["plan"] = rng.choice(["basic", "plus", "trial"], n_rows)
    truth = 1 / (1 + np.exp(1.5 - X.a - (X.b > 0) * X.c - (X.plan == "trial")))
    X["b"] = X.b.mask(rng.random(n_rows) < 0.05)
    return X, np.where(rng.random(n_rows) < truth, "bad", "good"), truth.to_numpy()


@pytest.fixture(scope="module")
def mixed():
    return NearestCuboidClassifier().fit(*risks(2000, 0)[:2])


def covers(model, X):
    """Whether each cluster (across) covers each row, by the public distance."""
    rows, measure = model.metric_.elementary(X), model.metric_.distance
    return np.array([[measure(own.cuboid, row) == 0 for own in model.clusters_] for row in rows])


def test_a_noisy_table_gets_few_clusters_and_true_probabilities(mixed):
    pure = NearestCuboidClassifier(purity=1).fit(*risks(2000, 0)[:2])
    X, _, truth = risks(5000, 1)
    errors = [np.abs(model.predict_proba(X)[:, 0] - truth).mean() for model in (mixed, pure)]
    assert errors[0] < min(0.08, errors[1] / 2)
    assert mixed.rules_.n_conditions < pure.rules_.n_conditions / 5
    assert mixed.rules_.n_rows.min() >= 5


def test_the_printed_clusters_give_the_probabilities(mixed):
    X = risks(500, 1)[0]
    X.loc[:20, "plan"], X.loc[10:30, "a"], X.loc[40:42, "c"] = "unseen", np.nan, np.inf

    def holds(conditions):
        if conditions == "anywhere":
            return np.ones(len(X), bool)
        return RuleList.from_text(f"IF {conditions} THEN y\nELSE n", like=X).apply(X) == 0

    text, votes, voters = str(mixed.rules_), 0, 0
    within = holds([*re.findall("^WITHIN (.*)", text, re.MULTILINE), "anywhere"][0])
    for rule, weight, bad in re.findall(r"IF (.*) THEN .* weight (\S+): (\S+)% bad", text):
        own = float(weight) * (holds(rule) & within)
        votes, voters = votes + own * float(bad) / 100, voters + own
    covered = voters > 0
    assert covered.mean() > 0.95
    shares = mixed.predict_proba(X)[covered, 0]
    np.testing.assert_allclose(shares, votes[covered] / voters[covered], rtol=1e-10)


def test_mixed_clusters_count_the_rows_that_they_cover(mixed):
    rows = mixed.metric_.elementary(risks(2000, 0)[0])
    for cluster in mixed.clusters_[::15]:
        assert (
            sum(mixed.metric_.distance(cluster.cuboid, row) == 0 for row in rows) == cluster.n_rows
        )


def test_the_deciding_cluster_is_the_heaviest_that_agrees(mixed):
    X = risks(60, 1)[0]
    explained, outputs = mixed.explain(X), np.array([own.output for own in mixed.clusters_])
    for covering, row in zip(covers(mixed, X), explained.itertuples(), strict=True):
        agreeing = covering & (outputs == row.prediction)
        assert agreeing[row.cluster]
        assert mixed.rules_.weights[row.cluster] == mixed.rules_.weights[agreeing].max()
        assert (row.distance, row.outside) == (0, "")


def test_a_row_that_no_mixed_cluster_covers_goes_by_the_nearest():
    x = np.r_[np.linspace(0, 1, 300), np.linspace(10, 11, 300)][:, np.newaxis]
    document = json.loads(NearestCuboidClassifier().fit(x, x[:, 0] > 5).rules_.to_json())
    document["model"]["fitted_votes"] = True
    for cluster in document["model"]["clusters"]:
        cluster["shares"] = [0.2, 0.8] if cluster["then"] else [0.9, 0.1]
    rules, rows = from_json(json.dumps(document)), np.array([[0.5], [1.2], [9.8], [10.5]])
    assert rules.predict_proba(rows)[:, 1] == pytest.approx([0.1, 0.1, 0.8, 0.8], abs=0.01)
    assert rules.explain(rows).outside.tolist() == ["", "x0", "x0", ""]


def test_class_weights_change_the_outputs_and_not_the_cuboids(mixed):
    X, y, _ = risks(2000, 0)
    balanced = NearestCuboidClassifier(class_weight="balanced").fit(X, y)
    assert [own.cuboid for own in balanced.clusters_] == [own.cuboid for own in mixed.clusters_]
    assert (balanced.predict(X) == "bad").mean() > (mixed.predict(X) == "bad").mean() + 0.1
    outputs = np.array([own.output for own in balanced.clusters_])
    assert (outputs[balanced.apply(X)] == balanced.predict(X)).all()
    assert "Class weights" in str(balanced.rules_)


@pytest.mark.parametrize("n_rows", [150, 1000])
def test_clean_tables_keep_their_pure_clusters(n_rows):
    X = uniform(n_rows, 5)
    for table in (customers(n_rows), (X, (X.x0 > 0.5) ^ (X.x1 > 0.5)), (X, X.x2 < 0.3)):
        auto, pure = (NearestCuboidClassifier(purity=p).fit(*table) for p in ("auto", 1))
        assert auto.rules_.to_json(include_rows=True) == pure.rules_.to_json(include_rows=True)


@pytest.mark.parametrize("pattern", ["checkerboard", "parity"])
def test_a_clean_pattern_that_no_short_rule_shows_is_not_taken_for_noise(pattern):
    X = np.random.default_rng(0).random((1000, 8))
    X = X[:, :2] if pattern == "checkerboard" else X.round()
    y = (np.floor(6 * X) if pattern == "checkerboard" else X[:, :4]).sum(axis=1) % 2
    model = NearestCuboidClassifier().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.8
    assert "better than chance" not in str(model.rules_)


@pytest.mark.parametrize("purity", [0.7, 0.9])
def test_a_given_purity_holds_in_every_cluster(purity):
    X, y = mixed_table(300, seed=0)
    kept = ~X.duplicated(keep=False)
    X, y = X[kept], y[kept]
    model = NearestCuboidClassifier(purity=purity).fit(X, y)
    covered = covers(model, X)
    shares = [
        np.mean(y[own] == c.output) for c, own in zip(model.clusters_, covered.T, strict=True)
    ]
    assert purity <= min(shares) < 1
    assert covered.any(axis=1).all()
    assert model.rules_.n_rows.sum() == len(X)
    assert len(model.rules_) < len(NearestCuboidClassifier(purity=1).fit(X, y).rules_)


@pytest.mark.parametrize("purity", [0, 1.01, -1, "high", None, True, float("nan")])
def test_a_bad_purity_is_named(purity):
    with pytest.raises(ValueError, match="purity"):
        NearestCuboidRegressor(purity=purity).fit([[1], [2]], [1, 2])


def plain(rng, X):
    return NearestCuboidClassifier().fit(X, rng.random(len(X)) < 0.3)


def with_amounts(rng, X):
    amounts = 100 * rng.integers(5, 200, len(X))
    return NearestCuboidClassifier().fit(X, rng.random(len(X)) < 0.3, amounts)


def oversampled(rng, X):
    y = rng.random(len(X)) < 0.1
    return NearestCuboidClassifier().fit(X.repeat(1 + 8 * y, axis=0), y.repeat(1 + 8 * y))


def resampled(rng, X):
    rows = rng.integers(len(X), size=len(X))
    return NearestCuboidClassifier().fit(X[rows], (rng.random(len(X)) < 0.3)[rows])


def skewed(rng, X):
    return NearestCuboidRegressor().fit(X, rng.lognormal(0, 1.5, len(X)))


def sparse_counts(rng, X):
    return NearestCuboidRegressor().fit(X, rng.poisson(0.05, len(X)))


@pytest.mark.parametrize(
    "fit", [plain, with_amounts, oversampled, resampled, skewed, sparse_counts]
)
def test_noise_gives_one_cluster(fit):
    models = [fit(rng, rng.normal(size=(300, 4))) for rng in map(np.random.default_rng, range(8))]
    assert sum("better than chance" in str(m.rules_) and len(m.rules_) == 1 for m in models) >= 7


def test_one_cluster_gives_the_weighted_class_shares():
    rng = np.random.default_rng(0)
    X, y, amounts = rng.normal(size=(400, 3)), rng.random(400) < 0.2, rng.integers(50, 900, 400)
    shares = NearestCuboidClassifier().fit(X, y, amounts).predict_proba(X)[:, 1]
    assert shares == pytest.approx(np.average(y, weights=amounts), abs=0.001)


@pytest.mark.parametrize("scale", [1, 1.37])
def test_counts_of_an_aggregated_table_are_evidence(scale):
    rates = np.array([0.02, 0.1, 0.2, 0.4])
    X = pd.DataFrame({"group": np.repeat(list("abcd"), 2)})
    counts = 2000 * np.c_[1 - rates, rates].ravel()
    model = NearestCuboidClassifier().fit(X, [0, 1] * 4, scale * counts.round())
    assert model.predict_proba(X[::2])[:, 1] == pytest.approx(rates, abs=0.01)


def test_one_huge_target_hides_no_effect_and_is_not_shown():
    X, rng = uniform(1000, 3), np.random.default_rng(1)
    truth = 55 + 10 * (X.x0 > 0.5)
    y = np.r_[912345.67, (truth + rng.normal(0, 5, 1000))[1:]]
    model = NearestCuboidRegressor().fit(X, y)
    assert np.abs(model.predict(X) - truth).mean() < 1.5
    assert "912345" not in model.rules_.to_json()


@pytest.mark.parametrize("purity", ["auto", 1])
def test_weights_and_copies_show_no_person(purity):
    X, y, _ = risks(300, 0)
    X["email"] = [f"user{row}@corp.example" for row in range(300)]
    amounts = np.random.default_rng(0).integers(100, 5000, 300)
    for table in ((X, y, amounts), (pd.concat([X] * 3), np.tile(y, 3))):
        model = NearestCuboidClassifier(purity=purity).fit(*table)
        assert "@corp" not in model.rules_.to_json(include_rows=True)
        assert b"@corp" not in pickle.dumps(model)
    # Three copies of two people are still a record of them.
    assert model.rules_.is_record.tolist() == (model.rules_.n_rows <= 6).tolist()


def test_a_saved_model_holds_only_the_names_that_it_prints():
    X, y, _ = risks(1200, 0)
    X["shop"] = [f"shop-{row % 60}-x" for row in range(1200)]
    y[X.shop == "shop-7-x"] = "bad"
    model = NearestCuboidClassifier().fit(X, y)
    texts = str(model.rules_), model.rules_.to_json(), str(pickle.dumps(model))
    printed, *saved = (set(re.findall(r"shop-\d+-x", text)) for text in texts)
    assert "shop-7-x" in printed
    assert len(printed) < 30
    assert saved == [printed, printed]
    assert model.predict_proba(X[X.shop == "shop-7-x"])[:, 0].mean() > 0.6


def test_mixed_bounds_are_round():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"visits": rng.integers(9, size=900), "smoker": rng.integers(2, size=900)})
    X["seen"] = pd.Timestamp("2024") + pd.to_timedelta(300 * rng.random(900), "D")
    rates = 0.1 + 0.25 * (X.smoker + (X.visits > 4) + (X.seen > "2024-06-01"))
    text = str(NearestCuboidClassifier().fit(X, rng.random(900) < rates).rules_)
    rules = " ".join(re.findall("^IF (.*) THEN", text, re.MULTILINE))
    assert all(part in rules for part in ("smoker = 1", "visits >= 5", "seen"))
    assert "." not in rules


def test_a_tiny_table_says_that_it_is_only_described():
    X = pd.DataFrame({"x": range(12)})
    rules = NearestCuboidClassifier().fit(X, X.x > 5).rules_
    assert "too small" in str(from_json(rules.to_json()))
    assert rules.predict(X).tolist() == (X.x > 5).tolist()


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("shares", [0.5, 0.6], "sum to 1"),
        ("shares", [1], "one number for each class"),
        ("if", [{"column": "a", ">": 1}], "inclusive"),
        ("if", [{"column": "a", ">=": 2, "<=": 1}], "above its upper"),
        ("if", [{"column": "a", ">=": 1}, {"column": "a", "<=": 2}], "two conditions"),
        ("if", [{"column": "plan", "in": ["gold"]}], "unknown symbol"),
        ("if", [{"column": "a", "in": [1]}], "unknown symbol"),
        ("if", [{"column": "z", "missing": True}], "not among the columns"),
    ],
)
def test_a_damaged_cluster_is_refused(mixed, key, value, problem):
    document = json.loads(mixed.rules_.to_json())
    document["model"]["clusters"][1][key] = value
    with pytest.raises(ValueError, match=problem):
        from_json(json.dumps(document))


@pytest.mark.parametrize("n_events", [1, 2, 5])
def test_a_few_events_in_noise_get_no_cluster_of_their_own(n_events):
    X = uniform(400, 3)
    shares = NearestCuboidClassifier().fit(X, np.arange(400) < n_events).predict_proba(X)
    assert shares[:, 1] == pytest.approx(n_events / 400)
