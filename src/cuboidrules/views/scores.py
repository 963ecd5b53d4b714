"""Overall scores, for the report, the command line and `size_path` alike.

AUC, KS and the Brier score are worked out here, from counts by group of rows. Importing
`sklearn.metrics` would add most of a second to the report and to `evaluate`, which need nothing
else of scikit-learn. Tests hold these scores equal to its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from cuboidrules.analysis.cases import Weighing
from cuboidrules.analysis.summing import Observed, sums_by_group
from cuboidrules.models.sums import Moment, Sums, added, ratio
from cuboidrules.tables.targets import label_tuple, read_labels, read_values


@dataclass(frozen=True)
class ClassOutcome:
    """What a model said about groups of rows, such as a rule's, and what those rows were."""

    classes: tuple[Any, ...]
    counts: np.ndarray  # (n_groups, n_classes): the weight of each actual class.
    predicted: np.ndarray  # Positions in `classes`.
    shares: np.ndarray | None = None  # Predicted, (n_groups, n_classes).

    @property
    def totals(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    @property
    def n_rows(self) -> float:
        return float(self.counts.sum())

    def confusion(self) -> np.ndarray:
        """Rows by actual class, then by predicted class."""
        return np.array([np.bincount(self.predicted, n, len(self.classes)) for n in self.counts.T])

    def ranked(self, code: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each predicted share of one class, highest first, with its rows of that class and not."""
        assert self.shares is not None
        shares, places = np.unique(-self.shares[:, code], return_inverse=True)
        own = self.counts[:, code]
        others = self.counts @ (np.arange(len(self.classes)) != code)
        return -shares, np.bincount(places, own), np.bincount(places, others)

    def baseline(self, costs: np.ndarray | None = None) -> Self:
        """Always the table's own class shares, and the commonest class or else the cheapest."""
        totals = self.totals[np.newaxis]
        best = totals.argmax(axis=1) if costs is None else (totals @ costs).argmin(axis=1)
        return replace(self, counts=totals, predicted=best, shares=totals / totals.sum())


class Policy(NamedTuple):
    """What a model's answers are judged by."""

    event: int | None = None  # Of two classes, the position of the one that rates are about.
    costs: np.ndarray | None = None  # [true, predicted]
    has_cutoff: bool = False

    @property
    def leading_scores(self) -> list[str]:
        """A cut-off gives up accuracy on purpose, so it is judged by what it was chosen for."""
        names = [] if self.costs is None else ["cost per row"]
        if self.has_cutoff and self.event is not None:
            names += ["flagged", "caught"]
        return names or ["accuracy", "balanced accuracy"]


Outcome = ClassOutcome | Sums  # A regression's has one line.


def value_outcome(values: np.ndarray, predicted: Any, weights: np.ndarray | None) -> Sums:
    observed = Observed(None, values, Weighing(weights), predicted)
    return sums_by_group(np.zeros(len(values), np.intp), 1, observed)


class Validation(NamedTuple):
    """What models that were fitted in the same way said about rows that they had not seen."""

    method: str
    outcomes: Sequence[Outcome]


def outcome_of(
    model: Any, X: Any, y: Any, weights: np.ndarray | None, classes: Sequence[Any] | None
) -> Outcome:
    """Try any model or estimator on rows. `classes` has every label, or is None for regression."""
    predicted = model.predict(X)
    n_rows = len(predicted)
    if classes is None:
        return value_outcome(read_values(y, n_rows), predicted, weights)
    code_of = {label: code for code, label in enumerate(classes)}

    def positions(labels: Any) -> np.ndarray:
        return np.array([code_of[label] for label in label_tuple(labels)])

    def codes(column: Any) -> np.ndarray:
        labels, places = read_labels(column, n_rows)
        return positions(labels).take(places)

    counts, shares = np.zeros((2, n_rows, len(classes)))
    counts[np.arange(n_rows), codes(y)] = 1 if weights is None else weights
    if not hasattr(model, "predict_proba"):
        return ClassOutcome(tuple(classes), counts, codes(predicted))
    known = model.classes_ if hasattr(model, "classes_") else model.classes
    shares[:, positions(known)] = model.predict_proba(X)
    return ClassOutcome(tuple(classes), counts, codes(predicted), shares)


def pooled(outcomes: Sequence[Any]) -> Any:
    """The outcome of all folds together."""
    if isinstance(first := outcomes[0], Sums):
        return added(outcomes)
    names = ["counts", "predicted", *([] if first.shares is None else ["shares"])]
    return replace(first, **{n: np.concatenate([getattr(o, n) for o in outcomes]) for n in names})


def scores(outcomes: Sequence[Outcome], policy: Policy | None = None) -> dict[str, float]:
    """Scores of one table, or of all test folds. Those that the outcomes cannot give are NaN.

    AUC and KS are means over the folds, since the shares of different models do not rank together.
    """
    whole, (event, costs, _) = pooled(outcomes), policy or Policy()
    if isinstance(whole, Sums):
        error, variance = whole.average(Moment.SQUARED_ERROR)[0], whole.stds[0] ** 2
        return {
            "R²": 1 - error / variance if variance > 0 else math.nan,
            "RMSE": math.sqrt(error),
            "MAE": whole.average(Moment.ABSOLUTE_ERROR)[0],
        }
    matrix, n_rows = whole.confusion(), whole.n_rows
    recalls = ratio(matrix.diagonal(), whole.totals)
    ranking = list(filter(None, map(_ranking, outcomes)))
    auc, ks = np.mean(ranking, axis=0) if ranking else (math.nan, math.nan)
    found = {
        "accuracy": matrix.trace() / n_rows,
        "balanced accuracy": np.nanmean(recalls),
        "AUC": auc,
        "KS": ks if len(matrix) == 2 else math.nan,
        "skill": _skill(whole),
    }
    if costs is not None:
        found["cost per row"] = (matrix * costs).sum() / n_rows
    if event is not None and len(matrix) == 2:
        flagged = matrix[:, event].sum() / n_rows
        found |= {"Gini": 2 * auc - 1, "flagged": flagged, "caught": recalls[event]}
    return found


def gains(outcomes: Sequence[ClassOutcome], event: int) -> tuple[np.ndarray, np.ndarray]:
    """Each percent of the rows, riskiest first, and the share of the event that they hold."""
    depths, curves = np.linspace(0, 1, 101), []
    for outcome in outcomes:
        _, events, others = outcome.ranked(event)
        if events.any():
            rows, found = np.r_[0, (events + others).cumsum()], np.r_[0, events.cumsum()]
            curves.append(np.interp(depths, rows / rows[-1], found / found[-1]))
    return depths, np.mean(curves, axis=0)


def calibration(outcome: ClassOutcome, event: int, n_bins: int) -> np.ndarray:
    """The mean predicted share, actual rate and weight of bins of about equal weight."""
    shares, events, others = outcome.ranked(event)
    rows = events + others
    bins = ((rows.cumsum() - rows / 2) * n_bins / rows.sum()).astype(np.intp).clip(max=n_bins - 1)
    sums = np.array([np.bincount(bins, terms) for terms in (shares * rows, events, rows)])
    expected, actual, sizes = sums[:, sums[2] > 0]
    return np.array([expected / sizes, actual / sizes, sizes])


def _ranking(outcome: Any) -> tuple[float, float] | None:
    """AUC and KS: their means over the classes present, each against the rest."""
    present = np.flatnonzero(outcome.totals)
    if outcome.shares is None or len(present) < 2:
        return None
    found = []
    for code in present[-1:] if len(outcome.classes) == 2 else present:
        own, others = (rows / rows.sum() for rows in outcome.ranked(code)[1:])
        found.append((others @ (own.cumsum() - own / 2), abs((own - others).cumsum()).max()))
    auc, ks = np.mean(found, axis=0)
    return auc, ks


def _skill(outcome: ClassOutcome) -> float:
    """One minus the Brier score, over that of the table's own class shares."""
    if outcome.shares is None or np.count_nonzero(outcome.totals) < 2:
        return math.nan
    return 1 - _brier(outcome) / _brier(outcome.baseline())


def _brier(outcome: Any) -> float:
    squares = (outcome.shares**2).sum(axis=1, keepdims=True)
    return float((outcome.counts * (squares - 2 * outcome.shares + 1)).sum())
