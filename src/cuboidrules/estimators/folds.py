"""Folds whose test rows tell nothing to the training rows."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from cuboidrules.encoding.groups import Groups
from cuboidrules.estimators.training_rows import read_rows

_MOST_CASES = 1e15  # Within what a multinomial draw takes.


class Part(NamedTuple):
    """The training or the test rows of a fold."""

    rows: np.ndarray
    weights: np.ndarray | None
    groups: np.ndarray | None = None  # As the user gave them. Others are found again by each fit.

    def of(self, X: Any, y: Any) -> tuple[Any, Any, np.ndarray | None]:
        return _safe_indexing(X, self.rows), _safe_indexing(y, self.rows), self.weights


class Fold(NamedTuple):
    train: Part
    test: Part

    @classmethod
    def of(cls, train: Any, test: Any, weights: np.ndarray | None, groups: Any = None) -> Fold:
        codes = None if groups is None else Groups.given(groups, len(groups)).codes
        beside = [
            [None if own is None else own[r] for own in (weights, codes)] for r in (train, test)
        ]
        return cls(Part(train, *beside[0]), Part(test, *beside[1]))


def make_folds(
    X: Any,
    y: Any,
    weights: np.ndarray | None,
    groups: Any,
    classifying: bool,
    n_folds: int,
    seed: int = 0,
    categorical_features: Any = None,
) -> tuple[list[Fold], str]:
    """At most `n_folds` shuffled folds, and what they keep together: "groups", "copies" or "".

    Where repeats are separate cases, equal rows part freely, and a count is shared among folds.
    """
    read = quietly(read_rows, X, y, weights, groups, classifying, categorical_features)
    strata, evidence = read.strata, read.find_cases()
    rows = np.arange(len(strata)) if weights is None else np.flatnonzero(weights)
    rng, kept = np.random.default_rng(seed), "groups" if evidence.groups else "copies"
    if weights is not None and evidence.has_counts:
        return _sharing_counts(rows, weights[rows], evidence.observations, n_folds, rng), ""
    sizes = np.unique(evidence.units, return_counts=True)[1]
    if len(sizes) < 2 and groups is not None:
        raise ValueError("All rows are in one group, so none can be held out.")
    if len(sizes) > 1 and sizes.max() > 1:
        places = _deal(evidence.units, strata, min(n_folds, len(sizes)), rng)
        pairs = [(places != fold, places == fold) for fold in range(places.max() + 1)]
    else:
        n_folds, kept = min(n_folds, len(rows)), ""
        stratified = classifying and np.bincount(strata).max() >= n_folds
        splitter = (StratifiedKFold if stratified else KFold)(
            n_folds, shuffle=True, random_state=seed
        )
        pairs = quietly(list, splitter.split(rows, strata))
    return [Fold.of(rows[train], rows[test], weights, groups) for train, test in pairs], kept


def fit_on(estimator: Any, X: Any, y: Any, weights: np.ndarray | None, groups: Any = None) -> Any:
    """A fitted clone. Weights are passed only if there are any, and groups if it takes them."""
    beside = {} if weights is None else {"sample_weight": weights}
    if groups is not None and has_fit_parameter(estimator, "groups"):
        beside["groups"] = groups
    return clone(estimator).fit(X, y, **beside)


def quietly(function: Callable[..., Any], *arguments: Any) -> Any:
    """Without warnings about the table, which each fold would repeat."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return function(*arguments)


def _deal(
    units: np.ndarray, strata: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Each row's fold. Units are dealt out in turn, class by class and largest first."""
    _, first, owners, sizes = np.unique(units, True, True, True)
    order = np.lexsort((rng.random(len(first)), -sizes, strata[first]))
    places = np.empty(len(first), np.intp)
    places[order] = np.arange(len(first)) % n_folds
    return places[owners]


def _sharing_counts(
    rows: np.ndarray,
    weights: np.ndarray,
    cases: np.ndarray,
    n_folds: int,
    rng: np.random.Generator,
) -> list[Fold]:
    """Each case draws its own fold. Holding out a whole count would leave only its opposite."""
    n_cases = cases.round().clip(1, _MOST_CASES).astype(np.int64)
    drawn = rng.multinomial(n_cases, np.full(n_folds, 1 / n_folds))

    def part(own: np.ndarray) -> Part:
        shared = weights * own / n_cases
        return Part(rows[shared > 0], shared[shared > 0])

    folds = [Fold(part(n_cases - own), part(own)) for own in drawn.T]
    return [fold for fold in folds if len(fold.train.rows) and len(fold.test.rows)]
