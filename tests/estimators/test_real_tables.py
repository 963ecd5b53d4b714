"""Accuracy and size on the tables that scikit-learn ships. A change to the learner must keep them.

The limits leave a few points of accuracy, and about half as many conditions again, to chance.
"""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.model_selection import RepeatedKFold, cross_validate

from cuboidrules import (
    CuboidClassifier,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "name", "least_score", "most_conditions"),
    [
        (CuboidClassifier, "iris", 0.925, 8),
        (CuboidClassifier, "wine", 0.9, 10),
        (CuboidClassifier, "breast_cancer", 0.925, 14),
        (CuboidClassifier, "digits", 0.86, 150),
        (CuboidRegressor, "diabetes", 0.29, 18),
        (CuboidScorecardClassifier, "iris", 0.925, 8),
        (CuboidScorecardClassifier, "wine", 0.9, 10),
        (CuboidScorecardClassifier, "breast_cancer", 0.945, 13),
        (CuboidScorecardClassifier, "digits", 0.905, 130),
        (CuboidScorecardRegressor, "diabetes", 0.4, 8),
    ],
)
def test_accuracy_and_size(learner, name, least_score, most_conditions):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    folds = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0)
    results = cross_validate(learner(), X, y, cv=folds, return_estimator=True, error_score="raise")
    assert results["test_score"].mean() >= least_score
    assert np.mean([fit.rules_.n_conditions for fit in results["estimator"]]) <= most_conditions


def test_a_scorecard_that_nearly_separates_the_classes_keeps_its_terms():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    folds = RepeatedKFold(n_splits=5, n_repeats=12, random_state=0)
    assert cross_validate(CuboidScorecardClassifier(), X, y, cv=folds)["test_score"].min() > 0.88
