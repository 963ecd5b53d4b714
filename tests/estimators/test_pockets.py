"""Small dense pockets get rules of their own, and only merging finds them."""

import numpy as np
import pandas as pd
import pytest
from generated_tables import uniform

from cuboidrules import (
    CuboidClassifier,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    NearestCuboidClassifier,
    NearestCuboidRegressor,
)
from cuboidrules.search.candidates import merging

pytestmark = pytest.mark.slow
CLASSIFIERS = [CuboidClassifier, CuboidScorecardClassifier, NearestCuboidClassifier]
N_ROWS = 8000


def ring(seed, kind="even"):
    """Three times the training rows. About 45 of these lie in a box on three of ten columns."""
    X = uniform(3 * N_ROWS, 10, seed)
    inside = X.x1.between(0.4, 0.6) & X.x4.between(0.2, 0.4) & X.x7.between(0.6, 0.74)
    if kind == "skewed":
        X = np.exp(12 * X)
    elif kind == "symbols":
        X[["x1", "x4", "x5"]] = (5 * X[["x1", "x4", "x5"]]).astype(int).astype(str).add("s")
    return X, inside.to_numpy()


def risk_in_ring(learner, seed, kind="even"):
    X, inside = ring(seed, kind)
    y = np.random.default_rng(seed + 99).random(len(X)) < np.where(inside, 0.9, 0.08)
    model = learner().fit(X[:N_ROWS], y[:N_ROWS])
    return model.predict_proba(X[N_ROWS:][inside[N_ROWS:]])[:, 1].mean()


@pytest.mark.parametrize("kind", ["even", "skewed", "symbols"])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_pocket_gets_its_own_rate(learner, kind):
    assert np.mean([risk_in_ring(learner, seed, kind) for seed in range(4)]) > 0.65


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_without_merging_pockets_are_missed(learner, monkeypatch):
    merged = np.mean([risk_in_ring(learner, seed) for seed in range(6)])
    monkeypatch.setattr(merging, "merge_nearest", lambda *arguments: None)
    assert np.mean([risk_in_ring(learner, seed) for seed in range(6)]) < merged - 0.2


@pytest.mark.parametrize("shift", [4, -4])
@pytest.mark.parametrize(
    "learner", [CuboidRegressor, CuboidScorecardRegressor, NearestCuboidRegressor]
)
def test_a_pocket_of_high_or_low_values_gets_its_own_mean(learner, shift):
    X, inside = ring(0)
    y = shift * inside + X.x0 + np.random.default_rng(1).normal(size=len(X))
    predicted = learner().fit(X[:N_ROWS], y[:N_ROWS]).predict(X[N_ROWS:][inside[N_ROWS:]])
    assert (predicted.mean() - 0.5) / shift > 0.6


def test_a_pocket_beside_a_clean_rule_is_found():
    X, inside = ring(0)
    y = ((X.x0 > 0.6) | inside) ^ (np.random.default_rng(1).random(len(X)) < 0.02)
    model = CuboidClassifier().fit(X[:N_ROWS], y[:N_ROWS])
    assert model.predict(X[inside & (X.x0 < 0.6)]).mean() > 0.7


def test_a_pockets_rule_comes_from_a_merged_cluster_inside_it():
    X, inside = ring(0)
    y = np.random.default_rng(1).random(len(X)) < np.where(inside, 0.9, 0.08)
    model = CuboidClassifier().fit(X[:N_ROWS], y[:N_ROWS])
    rule, cluster = model.rules_[0], model.clusters_[model.rules_[0].cluster]
    assert {condition.column for condition in rule.conditions} >= {"x1", "x4", "x7"}
    assert cluster.output and 2 <= cluster.n_rows <= 12 < rule.tally.n_rows


@pytest.mark.parametrize("learner", CLASSIFIERS[:2])
def test_chance_supplies_no_pocket_beside_real_effects(learner):
    for seed in range(10):
        X = uniform(4000, 10, seed)
        y = np.random.default_rng(seed + 99).random(len(X)) < 0.03 + 0.15 * X.x0
        assert learner().fit(X, y).predict_proba(X)[:, 1].max() < 0.45


def test_a_few_heavy_rows_are_no_pocket():
    for seed in range(10):
        rng, X = np.random.default_rng(seed), uniform(3000, 6, seed)
        y, weights = rng.random(len(X)) < 0.03 + 0.15 * X.x0, pd.Series(rng.lognormal(0, 1.5, 3000))
        assert CuboidScorecardClassifier().fit(X, y, weights).predict_proba(X)[:, 1].max() < 0.6
