"""How often each rule comes back when the rows are drawn again."""

import math
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier

from cuboidrules.analysis.intervals import ratio
from cuboidrules.encoding.evidence import Evidence
from cuboidrules.estimators.base import _seed, require_number
from cuboidrules.estimators.folds import fit_on, quietly
from cuboidrules.estimators.training_rows import TrainingRows, read_rows
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm
from cuboidrules.tables.table import Table

DRAWN = 1 - 1 / math.e  # The share of rows in a bootstrap sample, here without its copies.
SAME_ROWS = 0.8  # Two rules are alike if they share this much of the rows that either has.
_COMPARED_ROWS = 16_384


def rule_stability(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_resamples: int = 20,
    sample_weight: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Refit on resamples, and count how often a rule with nearly the same rows recurs.

    A resample holds 63% of each class's cases, none of them twice. Rules are alike if they share
    80% of the rows that either covers or, in a list, decides. A rule is also like its opposite,
    and a linear term like one on the same column that slopes the same way.

    Parameters
    ----------
    estimator : a list or scorecard estimator
        If it is fitted, its `rules_` are judged. Otherwise a copy is first fitted to all rows.
    X : table
    y : array-like of shape (n_rows,)
    n_resamples : int, default=20
    sample_weight : array-like of shape (n_rows,), optional
    groups : array-like of shape (n_rows,), optional
        Rows with the same value are one case, as in `fit`.
    random_state : int, generator or None, default=0
    n_jobs : int, optional
        The refits to run at once.

    Returns
    -------
    DataFrame
        A line for each rule or term: `conditions`, `stability` (the share of refits that had one
        like it), and `overlap` (the share of rows in common with the closest one, on average).
    """
    # Forests and nearest cuboids have no min_rows.
    if not hasattr(estimator, "get_params") or "min_rows" not in estimator.get_params(deep=False):
        raise TypeError(
            "rule_stability refits a list or scorecard estimator, such as CuboidClassifier(), "
            f"not a {type(estimator).__name__}."
        )
    require_number("n_resamples", n_resamples, 1, whole=True)
    if not hasattr(estimator, "rules_"):
        estimator = fit_on(estimator, X, y, sample_weight, groups)
    estimator.rules_._read(X)  # For its error, if a column is absent.
    rng = np.random.default_rng(_seed(random_state))
    has_classes, nominal = is_classifier(estimator), estimator.categorical_features
    read = quietly(read_rows, X, y, sample_weight, groups, has_classes, nominal)
    table, cases = read.table, read.find_cases()
    refit = clone(estimator)
    if (refit.min_rows or 0) >= 1:
        refit.set_params(min_rows=math.ceil(refit.min_rows * DRAWN))
    models = Parallel(n_jobs, prefer="threads")(
        delayed(_fit_resample)(refit, read, cases, draws) for draws in rng.spawn(n_resamples)
    )
    rows = np.sort(rng.permutation(table.n_rows)[:_COMPARED_ROWS])
    compared, weights = table.take(rows), cases.observations[rows]
    overlaps = np.array([_overlaps(estimator.rules_, m, compared, weights) for m in models])
    frame = estimator.rules_.to_frame()[["conditions"]][:-1].query("rule >= 0")  # No knock-outs.
    return frame.assign(
        stability=(overlaps >= SAME_ROWS).mean(axis=0), overlap=overlaps.mean(axis=0)
    )


def _fit_resample(
    estimator: Any, read: TrainingRows, cases: Evidence, rng: np.random.Generator
) -> RuleList | Scorecard:
    """A case's rows are drawn together, and counts are thinned."""
    _, examples, units = np.unique(cases.units, return_index=True, return_inverse=True)
    shuffled = pd.Series(rng.random(len(examples))).groupby(read.strata[examples])
    is_drawn = shuffled.rank() <= np.ceil(DRAWN * shuffled.transform("size"))
    shares, weights = is_drawn.to_numpy(np.float64)[units], read.weights
    if weights is not None:
        counts = np.round(cases.observations).clip(1, 2**62).astype(np.int64)
        shares = np.where(counts > 1, rng.binomial(counts, DRAWN) / counts, shares)
        weights = np.where(counts == weights, np.round(weights * shares), weights * shares)
    rows = np.flatnonzero(shares)
    y = read.target[rows] if read.classes is None else read.classes[read.target[rows]]
    weights, groups = None if weights is None else weights[rows], cases.groups and units[rows]
    return fit_on(estimator, read.table.take(rows), y, weights, groups).rules_


def _overlaps(model: Any, other: Any, table: Table, weights: np.ndarray) -> np.ndarray:
    """For each of the model's rules, Jaccard's index with the other's closest."""
    best, total = np.zeros(len(model)), weights.sum()
    for own, theirs in zip(_row_sets(model, table), _row_sets(other, table), strict=True):
        # Any two rules that cover most rows would seem alike, so those left out are compared.
        own = (own ^ (own @ weights > total / 2)[:, np.newaxis]) * weights
        sizes = own.sum(axis=1, keepdims=True)
        for side in (theirs, ~theirs):
            shared = own @ side.T
            index = np.nan_to_num(ratio(shared, sizes + side @ weights - shared))
            best = np.maximum(best, index.max(axis=1, initial=0))
    if isinstance(model, Scorecard):
        slopes = {_slope(term) for term in other if isinstance(term, LinearTerm)}
        for place, term in enumerate(model):
            if isinstance(term, LinearTerm):
                best[place] = _slope(term, model.points_for != other.points_for) in slopes
    return best


def _row_sets(model: RuleList | Scorecard, table: Table) -> list[np.ndarray]:
    """By rule and row: what each rule covers, and in a list what each decides."""
    table = model._read(table)
    covers = np.hstack([holds[:-1] > 0 for _, _, holds in model._matcher.match_all(table)])
    if isinstance(model, Scorecard):
        return [covers[len(model.knock_outs) :]]
    return [covers, model.apply(table) == np.arange(len(model))[:, np.newaxis]]


def _slope(term: LinearTerm, is_turned: bool = False) -> tuple[str, int, bool]:
    """The column, the class that it moves most, and which way."""
    strongest = int(np.abs(term.points).argmax())
    return term.column, strongest, (term.points[strongest] > 0) != is_turned
