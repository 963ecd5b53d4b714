"""One HTML page for the review of a list or scorecard: nothing to fetch, and no rows of data."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from cuboidrules import __version__
from cuboidrules.analysis.by_column import bands_frame
from cuboidrules.analysis.carrying import ROUGH_COUNTS, without_small_bands
from cuboidrules.models.literals import value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.wording import figure_text, percent_text
from cuboidrules.tables.frames import is_dask
from cuboidrules.views.display import render, rule_table, shown
from cuboidrules.views.scores import ClassOutcome, Outcome, Validation, pooled, scores
from cuboidrules.views.summary import (
    SOURCES,
    Summary,
    shift_text,
    summarize,
    without_small_lines,
)
lazy from cuboidrules.views.pictures import report_pictures

_WIDEST_MATRIX = 12
_WEIGHTED = "Every score and rate is under the sample weights."
_SOURCE_NAMES = {"training": "training", "doubtful": "probably training", "held out": "held out"}
_MOST_MISTAKES = 15
_BANDS = 10


def report_html(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    held_out: bool | None = None,
    title: str | None = None,
    feature_weights: Any = None,
    size_path: Any = None,
    stability: Any = None,
    validation: Validation | None = None,
    settings: Sequence[str] = (),
) -> str:
    """The page, as `to_html` describes it. The command line adds the last two arguments."""
    summary = summarize(model, X, y, sample_weight, held_out)
    model, rows = summary.model, (X, y, sample_weight)
    outcomes, source = _outcomes(summary, validation), SOURCES[summary.source]
    if validation:
        source = (
            f"Held-out scores: {validation.method[0].lower()}{validation.method[1:]}",
            "They come from models fitted in the same way, on rows that those had not seen. "
            "The figures of single rules come from the training rows, and flatter the rules.",
        )
    leading = pooled(next(iter(outcomes.values()))) if outcomes else None
    confusion, tables = (
        None,
        [*_score_bands(summary), *_population(summary, *rows), *_columns(summary)],
    )
    if isinstance(leading, ClassOutcome) and len(leading.classes) <= _WIDEST_MATRIX:
        confusion = _confusion(leading, summary, next(iter(outcomes)))
    elif isinstance(leading, ClassOutcome):
        tables.insert(0, _mistakes(leading, "Weight" if summary.has_amounts else "Rows"))

    pictures = None
    if find_spec("matplotlib"):  # The rest of the page works in the plain install.
        in_memory = None if X is None or is_dask(X) else rows
        pictures = report_pictures(summary, outcomes, in_memory, feature_weights, size_path)
    kind = "Scorecard" if isinstance(model, Scorecard) else "Rules"
    return render(
        "report.html",
        title=title or (f"{kind} for {model.target}" if model.target else kind),
        task="Regression" if model.classes is None else "Classification",
        source=source,
        is_held_out=bool(validation) or summary.source == "held out",
        scores=list(_tiles(outcomes, leading, summary)) if outcomes else [],
        table=rule_table(summary, stability),
        legend=" ".join(_legend(summary, stability is not None)),
        settings=[*_settings(summary), *settings, *[_WEIGHTED] * (sample_weight is not None)],
        confusion=confusion,
        panels=tables,
        pictures=pictures,
        version=__version__,
    )


def _outcomes(summary: Summary, validation: Validation | None) -> dict[str, Sequence[Outcome]]:
    """By the name of their source. The page leads with the first."""
    found = {"held out": validation.outcomes} if validation else {}
    if summary.shown and summary.shown.outcome:
        found[_SOURCE_NAMES.get(summary.source, "this table")] = [summary.shown.outcome]
        if summary.earlier and summary.earlier.outcome:
            found[summary.earlier_name] = [summary.earlier.outcome]
    return found


def _tiles(
    outcomes: Mapping[str, Sequence[Outcome]], leading: Any, summary: Summary
) -> Iterator[tuple[str, str, list[str]]]:
    """Each score's name, figure and remarks."""
    (_, first), *others = ((name, scores(own)) for name, own in outcomes.items())
    meanings: dict[str, tuple[Any, str]]
    three, rows = "{:z.3f}".format, []
    if isinstance(leading, ClassOutcome):
        labels, shares = [*map(value_text, leading.classes)], leading.totals / leading.n_rows
        always = f"always {labels[shares.argmax()]}: {_fine_percent(shares.max())}"
        meanings = {
            "AUC": (three, "0.5 is chance, 1 is perfect"),
            "KS": (three, "widest gap between classes"),
            "skill": (three, "gain in Brier score over the base rate"),
            "accuracy": (_fine_percent, always),
            "balanced accuracy": (_fine_percent, "each class counts equally"),
        }
        if len(set(summary.model.class_weights or ())) > 1:
            meanings["skill"] = three, "low, as class weights shift the probabilities"
        if summary.event is not None:
            rows = [f"{summary.event_name} in {percent_text(shares[summary.event])}"]
    else:
        spread = figure_text(leading.stds[0])
        meanings = {
            "R²": (three, "share of variance explained"),
            "RMSE": (figure_text, f"predicting the mean: {spread}"),
            "MAE": (figure_text, "mean absolute error"),
        }
    for name, (spell, meaning) in meanings.items():
        if not math.isnan(first[name]):
            beside = [f"{by}: {spell(own[name])}" for by, own in others if np.isfinite(own[name])]
            yield name[0].upper() + name[1:], spell(first[name]), [*beside, meaning]
    yield (
        "Rows",
        figure_text(summary.n_rows if summary.has_amounts else np.sum(leading.n_rows)),
        rows,
    )


def _confusion(outcome: ClassOutcome, summary: Summary, source: str) -> dict[str, Any]:
    names, matrix = [value_text(label) for label in outcome.classes], outcome.confusion()
    event = summary.event
    noun, verb = ("weight", "is") if summary.has_amounts else ("rows", "are")
    caption = f"{noun.capitalize()} by actual and predicted class ({source})."
    if event is not None and (n_flagged := matrix[:, event].sum()):
        caught = matrix[event, event]
        found = percent_text(caught / (matrix[event].sum() or 1))
        caption += (
            f" {percent_text(n_flagged / matrix.sum())} of the {noun} {verb} flagged. Their event "
            f"rate is {percent_text(caught / n_flagged)}, and they hold {found} of the events."
        )
    elif event is not None:
        caption += " No row is flagged: that takes a lower cut-off."
    cells = [[(figure_text(n), n / (row.sum() or 1)) for n in row] for row in matrix]
    return {"classes": names, "matrix": cells, "caption": caption}


def _legend(summary: Summary, has_stability: bool) -> Iterator[str]:
    if summary.shown:
        verb = "covers" if isinstance(summary.model, Scorecard) else "decides"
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


def _fine_percent(share: float) -> str:
    return f"{share:.1%}" if 0.01 <= share <= 0.99 else percent_text(share)


class Panel(NamedTuple):
    """A small table."""

    heading: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: Collection[int] = ()  # The rows that deserve a look.


def _mistakes(outcome: ClassOutcome, unit: str) -> Panel:
    """In place of a confusion matrix that would be too wide."""
    names, matrix = [value_text(label) for label in outcome.classes], outcome.confusion()
    wrong = zip(*np.nonzero(matrix - np.diag(matrix.diagonal())), strict=True)
    worst = sorted(wrong, key=lambda cell: -matrix[cell])[:_MOST_MISTAKES]
    rows = [(names[i], names[j], figure_text(matrix[i, j])) for i, j in worst]
    caption = f"With {len(names)} classes, only the most frequent mistakes are listed."
    return Panel("Mistakes", caption if rows else "None.", ["Actual", "Predicted", unit], rows)


def _score_bands(summary: Summary) -> Iterator[Panel]:
    """The table from which a two-class scorecard's cut-off is chosen."""
    card, event = summary.model, summary.event
    if not (isinstance(card, Scorecard) and len(card) and summary.shown and event is not None):
        return
    assert summary.shown.counts.bands
    bands = summary.shown.counts.bands.coarsened(_BANDS)
    label = summary.shown.figures["rate_of"].iloc[-1]
    starts = [f"{start:.0f}" for start in bands.scores[1:]]
    spans = [f"{low} to {end - 1:.0f}" for low, end in zip(starts, bands.scores[2:], strict=False)]
    spans = [f"below {starts[0]}", *spans, f"{starts[-1]} or more"] if starts else ["any"]
    riskiest_first = slice(None, None, -1 if label == card.points_for else 1)
    sums = bands.sums.weights[riskiest_first]
    n_rows, events = bands.sums.n_rows[riskiest_first], sums[:, event]
    columns = {
        "Points": spans[riskiest_first],
        "Rows": map(figure_text, n_rows),
        "Rate": map(percent_text, events / sums.sum(axis=1)),
        "Rows so far": map(percent_text, n_rows.cumsum() / n_rows.cumsum()[-1]),
        "Events so far": map(percent_text, events.cumsum() / (events.cumsum()[-1] or 1)),
    }
    source = "training" if summary.source == "training" else "this table's"
    caption = f"The rate of {summary.event_name} by total, riskiest first, in {source} rows."
    caption += " Rows that a knock-out decides are among them." * bool(card.knock_outs)
    yield _panel("Score bands", caption, columns)


def _columns(summary: Summary) -> Iterator[Panel]:
    """A scorecard's bands, for each column that has terms of its own."""
    card, counts = summary.model, summary.shown and summary.shown.counts
    if not (counts and counts.by_column and len(card.classes or ()) != 1):
        return
    counts = replace(counts, by_column=without_small_bands(card, counts.by_column))
    for name, own in bands_frame(card, counts).groupby("column", sort=False):
        columns = {
            "Band": own["band"],
            "Factor" if card._multiplies else "Points": map(figure_text, own["points"]),
            "Rows": map(figure_text, own["rows"]),
        }
        caption = "What its own terms give: along a straight line, in the middle of the band."
        if card.classes is None:
            columns["Mean"] = map(shown, own["mean"])
        else:
            columns["Rate"] = [shown(rate, percent_text) for rate in own["rate"]]
            columns["WoE"] = [shown(woe, "{:z.2f}".format) for woe in own["woe"]]
            value = shown(own["iv"].sum(skipna=False), "{:.3f}".format)
            caption += f" Its information value is {value}."
        yield _panel(f"Bands of {value_text(name)}", caption, columns)


def _population(summary: Summary, X: Any, y: Any, sample_weight: Any) -> Iterator[Panel]:
    """How a new table differs from the one that the model counted."""
    if X is None or summary.earlier is None or ROUGH_COUNTS in summary.model.provenance.notes:
        return
    frame = without_small_lines(summary.model.monitor(X, y, None, sample_weight))
    earlier = summary.earlier_name.capitalize()
    name, spell = ("mean", figure_text) if "mean" in frame else ("rate", percent_text)
    lines = {"Rule": [*map(str, frame.index[:-1]), "ELSE"]}
    if isinstance(summary.model, Scorecard):
        bands = (text.removeprefix("points ") for text in frame["conditions"])
        lines = {"Band": [band.replace(" <= points <", " to <") for band in bands]}
    columns = lines | {
        f"{earlier} share": map(percent_text, frame["training_share"]),
        "Share": map(percent_text, frame["share"]),
        "PSI": map("{:.3f}".format, frame["psi"]),
        f"{earlier} {name}": [shown(value, spell) for value in frame[f"training_{name}"]],
        name.capitalize(): [shown(value, spell) for value in frame[name]],
    }
    drifted = np.flatnonzero(frame["drifted"]).tolist()
    verdict = " They are in bold." if drifted else f" No {name} has moved by more than chance."
    yield _panel("Population stability", shift_text(frame) + verdict, columns, drifted)


def _panel(heading: str, caption: str, columns: dict[str, Any], marked: Any = ()) -> Panel:
    return Panel(heading, caption, list(columns), list(zip(*columns.values(), strict=True)), marked)
