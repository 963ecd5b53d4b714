"""Gathers what the page and the workbook both say about a list or a scorecard."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cuboidrules.models.wording import name_text
from cuboidrules.views.cutoffs import cutoff_panels
from cuboidrules.views.drift import drift_panels
from cuboidrules.views.fingerprint import fingerprint
from cuboidrules.views.headline import headline
from cuboidrules.views.rule_figures import rule_figures
from cuboidrules.views.scores import Outcome, Validation
from cuboidrules.views.summary import SOURCES, Summary

_SOURCE_NAMES = {"training": "training", "doubtful": "probably training", "held out": "held out"}


class Review:
    """Only the command line has a `validation` and further `settings` to add."""

    def __init__(
        self,
        summary: Summary,
        stability: Any = None,
        validation: Validation | None = None,
        settings: Iterable[str] = (),
    ) -> None:
        model, kind = summary.model, "Scorecard" if summary.is_card else "Rules"
        self.summary, self.fingerprint = summary, fingerprint(model)
        self.title = f"{kind} for {name_text(model.target)}" if model.target else kind
        self.source = SOURCES[summary.source]  # Of the figures, in brief and in full.
        if validation:
            self.source = (
                f"Held-out scores: {validation.method[0].lower()}{validation.method[1:]}",
                "They come from models fitted in the same way, on rows that those had not seen. "
                "The figures of rules, bands and cut-offs come from the training rows, and flatter "
                "them.",
            )
        self.is_held_out = bool(validation) or summary.source == "held out"
        self.outcomes = _outcomes(summary, validation)
        self.scores = list(headline(summary, self.outcomes)) if self.outcomes else []
        self.figures = rule_figures(summary, stability)
        self.legend = " ".join(_legend(summary, stability is not None))
        self.settings = [*_settings(summary), *settings]
        if summary.table[2] is not None:
            self.settings.append("Every score and rate is under the sample weights.")
        self.cutoffs, self.drift = cutoff_panels(summary), list(drift_panels(summary))
        self.unused = [
            field.name for field in model.schema.fields if field.name not in model.columns
        ]


def _outcomes(summary: Summary, validation: Validation | None) -> dict[str, Sequence[Outcome]]:
    """By the name of their source. The page leads with the first."""
    found = {"held out": validation.outcomes} if validation else {}
    if summary.shown and summary.shown.outcome:
        found[_SOURCE_NAMES.get(summary.source, "this table")] = [summary.shown.outcome]
        if summary.earlier and summary.earlier.outcome:
            found[summary.earlier_name] = [summary.earlier.outcome]
    return found


def _legend(summary: Summary, has_stability: bool) -> Iterator[str]:
    if summary.shown:
        verb = "covers" if summary.is_card else "decides"
        yield f"Rows are those that the rule {verb}."
        if "rate" in summary.shown.figures:
            yield "Beside each rate is its 95% interval. Lift is the rate over the whole table's."
        elif "precision" in summary.shown.figures:
            yield (
                "Precision is the share of them that it gets right, with a 95% interval. Recall is "
                "the share of the THEN class that it finds. Lift is the precision over that "
                "class's share of the whole table."
            )
        else:
            yield "Bias is their prediction minus their mean. RMSE is the root mean squared error."
        if "rate" in summary.shown.figures and summary.event is None:
            yield "Class is the one that the rate is of."
    if has_stability:
        yield "Recurs is the share of refits on resamples with a rule for nearly the same rows."


def _settings(summary: Summary) -> Iterator[str]:
    """A reviewer must also be told what was not set."""
    model, provenance = summary.model, summary.model.provenance
    if summary.event is not None:
        yield f"The event is {summary.event_name}."
    yield from model.notes()
    if not provenance.learned:
        yield "The model was read from text, which does not say how it was made."
        return
    if model.classes and len(set(model.class_weights or ())) < 2:
        yield "No class weights were set."
    if not provenance.monotonic:
        yield "No monotone constraint is in force."
    if model.classes and not provenance.decision:
        yield "No cut-off was chosen from a threshold, costs or a budget."
