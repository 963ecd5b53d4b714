"""Cross-validated score against size, so that users can choose their own trade."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.utils.parallel import Parallel, delayed

from cuboidrules.estimators.folds import Fold, fit_on, make_folds, quietly
from cuboidrules.tables.targets import label_tuple, read_labels, read_raw_weights
from cuboidrules.views.scores import outcome_of, scores

PENALTIES = (0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 8.0)


def size_path(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    penalties: Iterable[float] = PENALTIES,
    cv: Any = 5,
    groups: Any = None,
    scoring: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Cross-validate a list, scorecard or forest at each `penalty`, on the same folds.

    Parameters
    ----------
    estimator : estimator with a `penalty`
    X : table
    y : array-like of shape (n_rows,)
    penalties : iterable of float, optional
        By default eight, from 0.5 to 8.
    cv : int, splitter or iterable of (train, test), default=5
        A number gives so many shuffled folds, with the rows of one case in one fold.
    groups : array-like of shape (n_rows,), optional
        Rows with the same value, such as one customer's, stay in one fold and count as one case.
    scoring : str or callable, optional
        As in scikit-learn. By default accuracy or R².
    sample_weight : array-like of shape (n_rows,), optional
        Weighs both the fits and the scores.
    n_jobs : int, optional
        How many fits run at once.

    Returns
    -------
    DataFrame
        One row for each `penalty`, with `n_conditions`, `n_rules`, `score` and, for a classifier,
        `auc`, as means over the folds. `score_std` and `auc_std` are their deviations.
    """
    if "penalty" not in estimator.get_params(deep=False):
        raise ValueError(
            f"{type(estimator).__name__} has no penalty. Pass the estimator of a rule list, a "
            "scorecard or a cuboid forest."
        )
    classes = label_tuple(read_labels(y, len(y))[0]) if is_classifier(estimator) else None
    weights = None if sample_weight is None else read_raw_weights(sample_weight, len(y))
    if isinstance(cv, int | np.integer):
        if cv < 2:
            raise ValueError(f"cv must be at least 2 folds, not {cv}.")
        nominal = getattr(estimator, "categorical_features", None)
        folds = make_folds(X, y, weights, groups, classes is not None, int(cv), 0, nominal)[0]
    else:
        pairs = cv.split(np.zeros(len(y)), y, groups) if hasattr(cv, "split") else cv
        folds = [
            pair if isinstance(pair, Fold) else Fold.of(pair[0], pair[1], weights, groups)
            for pair in pairs
        ]
    scorer, penalties = check_scoring(estimator, scoring), list(penalties)
    figures = Parallel(n_jobs)(
        delayed(_figures)(clone(estimator).set_params(penalty=penalty), X, y, fold, scorer, classes)
        for penalty in penalties
        for fold in folds
    )
    by_penalty = pd.DataFrame(figures).groupby(np.arange(len(figures)) // len(folds))
    means, spreads = by_penalty.mean(), by_penalty.std(ddof=0).add_suffix("_std")
    names = ["n_conditions", "n_rules", "score", "score_std", "auc", "auc_std"]
    path = means.join(spreads).filter(names).reset_index(drop=True)
    path.insert(0, "penalty", penalties)
    return path


def _figures(
    estimator: Any, X: Any, y: Any, fold: Fold, scorer: Any, classes: Sequence[Any] | None
) -> dict[str, float]:
    model = quietly(fit_on, estimator, *fold.train.of(X, y), fold.train.groups)
    X, y, weights = fold.test.of(X, y)
    # A plain function of the model, X and y is a valid scorer too.
    takes_weights = weights is not None and len(inspect.signature(scorer).parameters) > 3
    figures = {
        "n_conditions": model.rules_.n_conditions,
        "n_rules": sum(map(len, getattr(model, "estimators_", [model.rules_]))),
        "score": scorer(model, X, y, **({"sample_weight": weights} if takes_weights else {})),
    }
    if classes is not None:
        figures["auc"] = scores([outcome_of(model, X, y, weights, classes)])["AUC"]
    return figures
