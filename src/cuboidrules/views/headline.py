"""The scores that head the report. A model is judged first by what its cut-off was chosen for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cuboidrules.models.sums import ratio
from cuboidrules.models.wording import figure_text, percent_text
from cuboidrules.views.panels import FIGURE, FINE_PERCENT, THREE_PLACES, Form
from cuboidrules.views.scores import ClassOutcome, Outcome, pooled, scores
from cuboidrules.views.summary import Summary

type _Meanings = dict[str, tuple[Form, str]]  # By the name of a score.


class Score(NamedTuple):
    name: str
    form: Form
    figure: float
    others: dict[str, float]  # The same score on other rows, by their name.
    meaning: str


def headline(summary: Summary, outcomes: Mapping[str, Sequence[Outcome]]) -> Iterator[Score]:
    """`outcomes` has the leading ones first, by their source's name."""
    (_, first), *others = ((name, _figures(summary, own)) for name, own in outcomes.items())
    whole, base_rate = pooled(next(iter(outcomes.values()))), ""
    if isinstance(whole, ClassOutcome):
        meanings = _class_meanings(summary, whole)
        if summary.event is not None:
            share = whole.totals[summary.event] / whole.n_rows
            base_rate = f"{summary.event_name} in {percent_text(share)}"
    else:
        meanings = {
            "R²": (THREE_PLACES, "share of variance explained"),
            "RMSE": (FIGURE, f"predicting the mean: {figure_text(whole.stds[0])}"),
            "MAE": (FIGURE, "mean absolute error"),
        }
    for name, (form, meaning) in meanings.items():
        if not math.isnan(first[name]):
            beside = {by: own[name] for by, own in others if np.isfinite(own.get(name, np.nan))}
            yield Score(name[0].upper() + name[1:], form, first[name], beside, meaning)
    n_rows = summary.n_rows if summary.has_amounts else np.sum(whole.n_rows)
    yield Score("Rows", FIGURE, n_rows, {}, base_rate)


def _figures(summary: Summary, outcomes: Sequence[Outcome]) -> dict[str, float]:
    found, whole = scores(outcomes), pooled(outcomes)
    if not isinstance(whole, ClassOutcome):
        return found
    matrix = whole.confusion()
    if (costs := summary.costs_over(whole.classes)) is not None:
        found["cost per row"] = (matrix * costs).sum() / whole.n_rows
    if (event := summary.event) is not None and len(matrix) == 2:
        found["Gini"] = 2 * found["AUC"] - 1
        found["flagged"] = matrix[:, event].sum() / whole.n_rows
        found["caught"] = float(ratio(matrix[event, event], matrix[event].sum()))
    return found


def _class_meanings(summary: Summary, whole: ClassOutcome) -> _Meanings:
    model, shares = summary.model, whole.totals / whole.n_rows
    ranking: _Meanings = {"AUC": (THREE_PLACES, "0.5 is chance, 1 is perfect")}
    if summary.event is not None:
        ranking["Gini"] = THREE_PLACES, "twice the AUC, less 1"
        ranking["KS"] = THREE_PLACES, "widest gap between classes"
    ranking["skill"] = THREE_PLACES, "gain in Brier score over the base rate"
    if len(set(model.class_weights or ())) > 1:
        ranking["skill"] = THREE_PLACES, "low, as class weights shift the probabilities"

    decision: _Meanings = {}
    if (costs := summary.costs_over(whole.classes)) is not None:
        single = shares @ costs
        best = summary.class_name(whole.classes[single.argmin()])
        meaning = f"best single answer ({best}): {figure_text(single.min())}"
        decision["cost per row"] = FIGURE, meaning
    if summary.event is not None and model.provenance.decision:
        unit = "weight" if summary.has_amounts else "rows"
        decision["flagged"] = FINE_PERCENT, f"of the {unit}, as {summary.event_name}"
        decision["caught"] = FINE_PERCENT, "of the events are flagged"
    if decision:
        return decision | ranking
    commonest = summary.class_name(whole.classes[shares.argmax()])
    return ranking | {
        "accuracy": (FINE_PERCENT, f"always {commonest}: {FINE_PERCENT.text(shares.max())}"),
        "balanced accuracy": (FINE_PERCENT, "each class counts equally"),
    }
