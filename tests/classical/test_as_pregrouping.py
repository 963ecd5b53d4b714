"""The cuboid learners take every method as `pregrouping`, on mixed tables with gaps."""

import numpy as np
import pytest
from mixed_tables import customers
from sklearn import cluster

import cuboidrules
from cuboidrules.classical import METHODS, KMedoids

CLASSIFIERS = ["CuboidClassifier"]
REGRESSORS = ["CuboidRegressor"]
CLUSTERERS = [
    *(kind() for kind in METHODS.values()),
    KMedoids(metric="precomputed"),
    cluster.MeanShift(bandwidth=1),
]


@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_classes_are_learned_in_any_row_order(learner, clusterer):
    X, y = customers()
    y[:2] = "rare"  # Fewer rows than clusters.
    model = getattr(cuboidrules, learner)(pregrouping=clusterer)
    text = model.fit(X, y).rules_.to_text()
    assert model.score(*customers(seed=1)) > 0.9
    assert model.fit(X[::-1], y[::-1]).rules_.to_text() == text
    assert not hasattr(clusterer, "labels_")


@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
@pytest.mark.parametrize("learner", REGRESSORS)
def test_numbers_are_learned(learner, clusterer):
    def spending(seed):
        X, segments = customers(seed=seed)
        noise = np.random.default_rng(seed).normal(size=len(X))
        return X, 10 * np.unique(segments, return_inverse=True)[1] + noise

    model = getattr(cuboidrules, learner)(pregrouping=clusterer).fit(*spending(0))
    assert model.score(*spending(1)) > 0.8
