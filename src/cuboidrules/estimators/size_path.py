"""Cross-validated score against size, so that users can choose their own trade."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate

from cuboidrules.estimators.base import Classifier

PENALTIES = (0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 8.0)


def size_path(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    penalties: Iterable[float] = PENALTIES,
    cv: Any = 5,
    scoring: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Cross-validate a list or a forest at each `penalty`, on the same folds.

    Returns a frame with one row per penalty: `penalty`, `n_conditions` and `n_rules` (means over
    the folds), `score` and `score_std`. The score is the estimator's own, accuracy or R², unless
    `scoring` names another. A whole-number `cv` means that many shuffled folds.
    """
    if "penalty" not in estimator.get_params(deep=False):
        raise ValueError(
            f"{type(estimator).__name__} has no penalty. Pass a CuboidClassifier, a "
            "CuboidRegressor or a cuboid forest."
        )
    if isinstance(cv, int | np.integer):
        splitter = StratifiedKFold if isinstance(estimator, Classifier) else KFold
        cv = splitter(cv, shuffle=True, random_state=0)
    folds = list(cv.split(np.zeros(len(y)), y) if hasattr(cv, "split") else cv)
    scorers = {
        "score": check_scoring(estimator, scoring),
        "n_conditions": lambda model, X, y: model.rules_.n_conditions,
        "n_rules": lambda model, X, y: sum(map(len, getattr(model, "estimators_", [model.rules_]))),
    }
    rows = []
    for penalty in penalties:
        results = cross_validate(
            clone(estimator).set_params(penalty=penalty),
            X,
            y,
            cv=folds,
            scoring=scorers,
            params=None if sample_weight is None else {"sample_weight": sample_weight},
            n_jobs=n_jobs,
            error_score="raise",
        )
        means = [results[f"test_{name}"].mean() for name in ("n_conditions", "n_rules", "score")]
        rows.append((penalty, *means, results["test_score"].std()))
    return pd.DataFrame(rows, columns=["penalty", "n_conditions", "n_rules", "score", "score_std"])
