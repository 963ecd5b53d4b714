"""Tries a learner on folds, and sets its scores beside those of always guessing the same."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.cli.display import note
from cuboidrules.cli.inputs import Rows
from cuboidrules.views.scores import Outcome, Policy, outcome_of, pooled, scores, value_outcome
lazy from cuboidrules.estimators.folds import Fold, fit_on, make_folds, quietly

_LARGE_ROWS = 50_000
_FOLDS = 5


class Trial(NamedTuple):
    """One fit on a fold's training rows, tried on its test rows."""

    model: Any
    outcome: Outcome
    seconds: float


def choose_folds(rows: Rows, cv: int | None, seed: int) -> tuple[list[Fold], str]:
    """The folds, and a phrase that describes them."""
    X, y, weights, groups, classes = rows
    folds, kept = make_folds(X, y, weights, groups, bool(classes), cv or _FOLDS, seed)
    if kept == "copies":
        note("Rows with equal inputs look like copies, so they stay in one fold.")
    by = " by case" * (kept == "groups") if groups is None else f" by {groups.name}"
    if cv is None and len(y) > _LARGE_ROWS:
        return folds[:1], f"One hold-out of {len(folds[0].test.rows):,} rows{by}"
    return folds, f"{len(folds)}-fold cross-validation{by}"


def trials(
    estimator: Any,
    rows: Rows,
    folds: Sequence[Fold],
    advance: Callable[[int], None],
    finish: Callable[[Any], Any] = lambda fitted: fitted,
) -> Iterator[Trial]:
    """`finish` makes the model to be scored of a fitted estimator."""
    for train, test in folds:
        training = train.of(rows.X, rows.y)
        start = time.perf_counter()
        fitted = quietly(fit_on, estimator, *training, train.groups)
        seconds = time.perf_counter() - start
        outcome = outcome_of(finish(fitted), *test.of(rows.X, rows.y), rows.classes)
        yield Trial(fitted, outcome, seconds)
        advance(1)


def score_frame(
    outcomes: Mapping[str, Sequence[Any]], rows: Rows, has_event: bool, policy: Policy | None = None
) -> pd.DataFrame:
    """A row for each model by its `name`, and last for the baseline. No outcomes give NaN."""
    policy, whole = policy or Policy(), pooled(max(outcomes.values(), key=len))
    if rows.classes:
        names = [*policy.leading_scores, "AUC", *(["KS", "skill"] if has_event else [])]
        name = "majority baseline" if policy.costs is None else "cheapest baseline"
        baseline = whole.baseline(policy.costs)
    else:
        values, names, name = rows.y.to_numpy(float), ["R²", "MAE"], "mean baseline"
        baseline = value_outcome(values, np.average(values, weights=rows.weights), rows.weights)
    outcomes = {**outcomes, name: [baseline]}
    frame = pd.DataFrame([scores(own, policy) if own else {} for own in outcomes.values()])
    frame = frame[names].rename(columns={"MAE": "mean absolute error"})
    frame.insert(0, "name", list(outcomes))
    return frame
