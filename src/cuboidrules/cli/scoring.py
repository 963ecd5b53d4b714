"""Scores on unseen rows, beside what guessing the majority or the mean would get."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import KFold, StratifiedKFold

from cuboidrules.cli.display import figure, fixed, percent
from cuboidrules.cli.examples import Examples

_LARGE_ROWS = 50_000
_FOLDS = 5

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Outcome:
    """What a model said about some rows."""

    truth: Examples
    predictions: np.ndarray
    shares: pd.DataFrame | None = None  # A column for each class.


class Trial(NamedTuple):
    """One fit on a split's training rows, tried on its test rows."""

    model: Any
    outcome: Outcome
    seconds: float


def outcome_of(model: Any, examples: Examples, classes: Sequence[Any] | None) -> Outcome:
    """Give `classes` if the model has shares of them."""
    shares = None
    if classes is not None:
        shares = pd.DataFrame(model.predict_proba(examples.X), columns=pd.Index(list(classes)))
    return Outcome(examples, np.asarray(model.predict(examples.X)), shares)


def choose_splits(examples: Examples, cv: int | None, seed: int) -> tuple[list[Split], str]:
    """Training and test rows, and a phrase that describes them."""
    n_rows = len(examples.y)
    n_folds = min(cv or _FOLDS, n_rows)
    codes = pd.factorize(examples.y)[0]
    stratified = examples.classifying and np.bincount(codes).max() >= n_folds
    splitter = (StratifiedKFold if stratified else KFold)(n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = list(splitter.split(codes, codes))
    if cv is None and n_rows > _LARGE_ROWS:
        return splits[:1], f"One hold-out of {len(splits[0][1]):,} rows"
    return splits, f"{n_folds}-fold cross-validation"


def fit_on(estimator: Any, examples: Examples) -> Any:
    weights = {} if examples.weights is None else {"sample_weight": examples.weights}
    return clone(estimator).fit(examples.X, examples.y, **weights)


def trials(
    estimator: Any,
    examples: Examples,
    splits: Sequence[Split],
    advance: Callable[[int], None] = lambda steps: None,
) -> Iterator[Trial]:
    for train, test in splits:
        training = examples.take(train)
        start = time.perf_counter()
        model = fit_on(estimator, training)
        seconds = time.perf_counter() - start
        classes = model.classes_ if hasattr(model, "predict_proba") else None
        yield Trial(model, outcome_of(model, examples.take(test), classes), seconds)
        advance(1)


def baseline_row(examples: Examples, splits: Sequence[Split]) -> list[str]:
    if examples.classifying:
        name, dummy = "majority baseline", DummyClassifier()
    else:
        name, dummy = "mean baseline", DummyRegressor()
    y = pd.Series(pd.factorize(examples.y, sort=True)[0]) if examples.classifying else examples.y
    coded = Examples(examples.X.iloc[:, :0], y, examples.weights, examples.classifying)
    return [name, *scores([trial.outcome for trial in trials(dummy, coded, splits)])]


def score_names(classifying: bool) -> list[str]:
    return (
        ["accuracy", "balanced accuracy", "AUC"] if classifying else ["R²", "mean absolute error"]
    )


def scores(outcomes: Sequence[Outcome]) -> list[str]:
    """Over all test rows together; but AUC by fold, as shares of different models do not rank."""
    truth = np.concatenate([outcome.truth.y.to_numpy() for outcome in outcomes])
    predictions = np.concatenate([outcome.predictions for outcome in outcomes])
    weights = np.concatenate([_weights(outcome.truth) for outcome in outcomes])
    if not outcomes[0].truth.classifying:
        r2 = (
            metrics.r2_score(truth, predictions, sample_weight=weights) if np.ptp(truth) else np.nan
        )
        error = metrics.mean_absolute_error(truth, predictions, sample_weight=weights)
        return [fixed(r2), figure(error)]
    right = weights * (truth.astype(object) == predictions.astype(object))
    codes = pd.factorize(truth)[0]
    totals = np.bincount(codes, weights)
    recalls = np.bincount(codes, right)[totals > 0] / totals[totals > 0]
    areas = [area for area in map(_area_under_curve, outcomes) if not math.isnan(area)]
    area = float(np.mean(areas)) if areas else math.nan
    return [percent(right.sum() / weights.sum()), percent(recalls.mean()), fixed(area)]


def _weights(examples: Examples) -> np.ndarray:
    return np.ones(len(examples.y)) if examples.weights is None else examples.weights


def _area_under_curve(outcome: Outcome) -> float:
    """The mean over the classes present, each against the rest."""
    weights = _weights(outcome.truth)
    codes, labels = pd.factorize(outcome.truth.y)
    present = np.flatnonzero(np.bincount(codes, weights))
    if outcome.shares is None or len(present) < 2:
        return math.nan
    shares = dict(outcome.shares.items())
    areas = [
        metrics.roc_auc_score(codes == code, shares[labels[code]], sample_weight=weights)
        if labels[code] in shares
        else 0.5
        for code in present
    ]
    return float(np.mean(areas))
