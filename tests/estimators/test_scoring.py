import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

from cuboidrules import CuboidClassifier, CuboidForestClassifier, NearestCuboidClassifier

X = np.arange(40.0)[:, None]
Y = np.repeat(["cat", "dog"], 20)


@pytest.mark.parametrize(
    "estimator", [CuboidClassifier, CuboidForestClassifier, NearestCuboidClassifier]
)
@pytest.mark.parametrize("container", [np.array, list, pd.Series, pd.Categorical])
def test_score_is_accuracy(estimator, container):
    model = estimator().fit(X, Y)
    truth, weights = container(["dog", "eel", *Y[2:]]), np.linspace(0, 2, 40)
    expected = accuracy_score(truth, model.predict(X), sample_weight=weights)
    assert model.score(X, truth) == accuracy_score(truth, model.predict(X)) < 1
    assert model.score(X, truth, weights) == pytest.approx(expected)
    assert model.predict(X).dtype == Y.dtype


def test_score_refuses_labels_of_another_type():
    with pytest.raises((TypeError, ValueError), match=r"string|str"):
        CuboidClassifier().fit(X, Y).score(X, np.arange(40) % 2)
