"""The scores that head the report. A model is judged first by what its cut-off was chosen for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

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
    (_, first), *others = ((by, scores(own, summary.policy)) for by, own in outcomes.items())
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
        if not np.isnan(first[name]):
            beside = {by: own[name] for by, own in others if np.isfinite(own.get(name, np.nan))}
            yield Score(name[0].upper() + name[1:], form, first[name], beside, meaning)
    n_rows = summary.counts.whole.n_rows if summary.unit == "weight" else whole.n_rows
    yield Score("Rows", FIGURE, np.sum(n_rows), {}, base_rate)


def _class_meanings(summary: Summary, whole: ClassOutcome) -> _Meanings:
    ranking: _Meanings = {"AUC": (THREE_PLACES, "0.5 is chance, 1 is perfect")}
    if summary.event is not None:
        ranking["Gini"] = THREE_PLACES, "twice the AUC, less 1"
        ranking["KS"] = THREE_PLACES, "widest gap between classes"
    ranking["skill"] = THREE_PLACES, "gain in Brier score over the base rate"
    if len(set(summary.model.class_weights or ())) > 1:
        ranking["skill"] = THREE_PLACES, "low, as class weights shift the probabilities"

    policy = summary.policy
    baseline = whole.baseline(policy.costs)
    answer, single = (
        summary.class_name(whole.classes[baseline.predicted[0]]),
        scores([baseline], policy),
    )
    cost = FIGURE.text(single.get("cost per row"))
    answers: _Meanings = {
        "cost per row": (FIGURE, f"best single answer ({answer}): {cost}"),
        "flagged": (FINE_PERCENT, f"of the {summary.unit}, as {summary.event_name}"),
        "caught": (FINE_PERCENT, "of the events are flagged"),
        "accuracy": (FINE_PERCENT, f"always {answer}: {FINE_PERCENT.text(single['accuracy'])}"),
        "balanced accuracy": (FINE_PERCENT, "each class counts equally"),
    }
    answers = {name: answers[name] for name in policy.leading_scores}
    return ranking | answers if "accuracy" in answers else answers | ranking
