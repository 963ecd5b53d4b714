"""Fits and tries a learner on folds."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cuboidrules.cli.display import note
from cuboidrules.cli.examples import Examples
from cuboidrules.estimators.folds import Fold, fit_on, make_folds, quietly
from cuboidrules.views.scores import Outcome, outcome_of

_LARGE_ROWS = 50_000
_FOLDS = 5


class Trial(NamedTuple):
    """One fit on a fold's training rows, tried on its test rows."""

    model: Any
    outcome: Outcome
    seconds: float


def choose_folds(examples: Examples, cv: int | None, seed: int) -> tuple[list[Fold], str]:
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
    examples: Examples,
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
