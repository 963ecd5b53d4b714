"""The report's small tables."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.models.literals import value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.wording import figure_text, percent_text
from cuboidrules.views.display import shown
from cuboidrules.views.scores import ClassOutcome
from cuboidrules.views.summary import Rows, Summary, shift_text, without_small_lines

_MOST_MISTAKES = 15
_BANDS = 10


class Panel(NamedTuple):
    heading: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: Collection[int] = ()  # The rows that deserve a look.


def mistakes(outcome: ClassOutcome, unit: str) -> Panel:
    """In place of a confusion matrix that would be too wide."""
    names, matrix = [value_text(label) for label in outcome.classes], outcome.confusion()
    wrong = zip(*np.nonzero(matrix - np.diag(matrix.diagonal())), strict=True)
    worst = sorted(wrong, key=lambda cell: -matrix[cell])[:_MOST_MISTAKES]
    rows = [(names[i], names[j], figure_text(matrix[i, j])) for i, j in worst]
    caption = f"With {len(names)} classes, only the most frequent mistakes are listed."
    return Panel("Mistakes", caption if rows else "None.", ["Actual", "Predicted", unit], rows)


def score_bands(summary: Summary) -> Iterator[Panel]:
    """The table from which a two-class scorecard's cut-off is chosen."""
    card, event = summary.model, summary.event
    if not (isinstance(card, Scorecard) and len(card) and summary.shown and event is not None):
        return
    counts, label = summary.shown.counts, summary.shown.figures["rate_of"].iloc[-1]
    bands = counts.banded(_BANDS)
    starts = [f"{start:.0f}" for start in bands.scores[1:]]
    spans = [f"{low} to {end - 1:.0f}" for low, end in zip(starts, bands.scores[2:], strict=False)]
    spans = [f"below {starts[0]}", *spans, f"{starts[-1]} or more"] if starts else ["any"]
    riskiest_first = slice(None, None, -1 if label == card.points_for else 1)
    sums = bands.by_score[riskiest_first]
    n_rows, events = bands.score_rows[riskiest_first], sums[:, event]
    columns = {
        "Points": spans[riskiest_first],
        "Rows": map(figure_text, n_rows),
        "Rate": map(percent_text, events / sums.sum(axis=1)),
        "Rows so far": map(percent_text, n_rows.cumsum() / n_rows.cumsum()[-1]),
        "Events so far": map(percent_text, events.cumsum() / (events.cumsum()[-1] or 1)),
    }
    source = "training" if summary.source == "training" else "this table's"
    caption = f"The rate of {summary.event_name} by total, riskiest first, in {source} rows."
    yield _panel("Score bands", caption, columns)


def stability(summary: Summary, rows: Rows | None) -> Iterator[Panel]:
    """How a new table differs from the one that the model counted."""
    if rows is None or summary.earlier is None:
        return
    frame = without_small_lines(summary.model.monitor(rows.X, rows.y, None, rows.sample_weight))
    earlier, is_card = summary.earlier_name.capitalize(), isinstance(summary.model, Scorecard)
    name, spell = ("mean", figure_text) if "mean" in frame else ("rate", percent_text)
    if is_card:
        lines = {
            "Band": [
                text.removeprefix("points ").replace(" <= points <", " to <")
                for text in frame["conditions"]
            ]
        }
    else:
        lines = {"Rule": [*map(str, frame.index[:-1]), "ELSE"]}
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
