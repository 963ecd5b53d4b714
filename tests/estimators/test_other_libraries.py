"""What the libraries around an estimator do with it."""

import subprocess
import sys

import numpy as np
import pytest
import skops.io
from generated_tables import customers
from sklearn.base import is_classifier
from sklearn.model_selection import cross_val_predict

import cuboidrules
from cuboidrules import CuboidClassifier

FAMILIES = ["Cuboid", "CuboidScorecard", "CuboidForest", "NearestCuboid"]


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
@pytest.mark.parametrize("family", FAMILIES)
def test_skops_keeps_a_model_whole(family, task):
    X, labels = customers(300, noise=0.1)
    model = getattr(cuboidrules, family + task)()
    model.set_params(**{"n_estimators": 2} if "Forest" in family else {})
    model.fit(X, labels if is_classifier(model) else (labels == "churn") + X.age / 50)
    saved = skops.io.dumps(model)
    loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    whole = {"include_rows": True} if family == "NearestCuboid" else {}
    assert loaded.rules_.to_json(**whole) == model.rules_.to_json(**whole)
    assert getattr(loaded, "clusters_", None) == getattr(model, "clusters_", None)


def test_recoded_labels_get_an_error_whose_remedy_works():
    X, y = customers(300)
    with pytest.raises(ValueError, match=r"cross_val_predict.*y == 'churn'"):
        cross_val_predict(CuboidClassifier(pos_label="churn"), X, y, method="predict_proba")
    risks = cross_val_predict(
        CuboidClassifier(pos_label=1), X, y == "churn", method="predict_proba"
    )
    assert np.mean((risks[:, 1] > 0.5) == (y == "churn")) > 0.9


def test_of_minus_one_and_one_the_event_is_one():
    X, y = customers(600, noise=0.1)
    model = CuboidClassifier(monotonic_cst={"age": 1}).fit(X, np.where(y == "churn", 1, -1))
    assert "probability of class 1 never falls" in str(model.rules_)


@pytest.mark.slow
def test_other_numba_code_compiles_as_if_we_were_not_there():
    program = """
import numba.experimental
from cuboidrules import CuboidClassifier

@numba.experimental.jitclass([("total", numba.float64)])
class Sum:
    def __init__(self):
        self.total = 2.5

print(Sum().total)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2.5\n", "")
