"""Tries a learner on folds, and words its scores beside those of always guessing the same."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.cli.display import figure, fixed, note, percent
from cuboidrules.cli.inputs import LabelledRows
from cuboidrules.views.scores import (
    ClassOutcome,
    Outcome,
    outcome_of,
    pooled,
    scores,
    value_outcome,
)
lazy from cuboidrules.estimators.folds import Fold, fit_on, make_folds, quietly

_LARGE_ROWS = 50_000
_FOLDS = 5
_FORMS: dict[str, Callable[[float], str]] = {
    "accuracy": percent,
    "balanced accuracy": percent,
    "MAE": figure,
}


class Trial(NamedTuple):
    """One fit on a fold's training rows, tried on its test rows."""

    model: Any
    outcome: Outcome
    seconds: float


def choose_folds(examples: LabelledRows, cv: int | None, seed: int) -> tuple[list[Fold], str]:
    """The folds, and a phrase that describes them."""
    X, y, groups = examples.X, examples.y, examples.groups
    folds, kept = make_folds(
        X, y, examples.weights, groups, examples.classifying, cv or _FOLDS, seed
    )
    if kept == "copies":
        note("Rows with equal inputs look like copies, so they stay in one fold.")
    by = " by case" * (kept == "groups") if groups is None else f" by {groups.name}"
    if cv is None and len(y) > _LARGE_ROWS:
        return folds[:1], f"One hold-out of {len(folds[0].test.rows):,} rows{by}"
    return folds, f"{len(folds)}-fold cross-validation{by}"


def trials(
    estimator: Any,
    examples: LabelledRows,
    folds: Sequence[Fold],
    advance: Callable[[int], None],
    finish: Callable[[Any], Any] = lambda fitted: fitted,
) -> Iterator[Trial]:
    """`finish` makes the model to be scored of a fitted estimator."""
    classes = examples.classes
    for train, test in folds:
        training = train.of(examples.X, examples.y)
        start = time.perf_counter()
        fitted = quietly(fit_on, estimator, *training, train.groups)
        seconds = time.perf_counter() - start
        outcome = outcome_of(finish(fitted), *test.of(examples.X, examples.y), classes)
        yield Trial(fitted, outcome, seconds)
        advance(1)


def score_rows(
    outcomes: Mapping[str, Sequence[Outcome]], examples: LabelledRows, has_event: bool
) -> tuple[list[str], list[list[str]]]:
    """Headings, and a row for each model and last for the baseline. No outcomes give dashes."""
    names = ["accuracy", "balanced accuracy", "AUC"] if examples.classifying else ["R²", "MAE"]
    names += ["KS", "skill"] if has_event else []
    whole: Any = pooled(max(outcomes.values(), key=len))
    baseline: dict[str, Sequence[Outcome]]
    if isinstance(whole, ClassOutcome):
        baseline = {"majority baseline": [whole.baseline()]}
    else:
        values = examples.y.to_numpy(float)
        mean = np.average(values, weights=examples.weights)
        baseline = {"mean baseline": [value_outcome(values, mean, examples.weights)]}
    rows = []
    for label, own in {**outcomes, **baseline}.items():
        found = scores(own) if own else dict.fromkeys(names, np.nan)
        rows.append([label, *(_FORMS.get(name, fixed)(found[name]) for name in names)])
    return [name.replace("MAE", "mean absolute error") for name in names], rows
