"""One HTML page for the review of a list or scorecard: nothing to fetch, and no rows of data."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from cuboidrules import __version__
from cuboidrules.models.wording import figure_text, name_text, percent_text
from cuboidrules.views.display import TEMPLATES, rule_table
from cuboidrules.views.evidence import bands_caption, column_panels
from cuboidrules.views.panels import TEXT, Column, Panel
from cuboidrules.views.review import Review
from cuboidrules.views.scores import ClassOutcome, pooled
from cuboidrules.views.summary import Summary, summarize
lazy from cuboidrules.views.pictures import report_pictures

_WIDEST_MATRIX = 12
_MOST_MISTAKES = 15


def report_html(
    model: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any,
    held_out: bool | None,
    stability: Any,
    **extras: Any,
) -> str:
    """The page, as `to_html` describes it."""
    return page_html(Review(summarize(model, X, y, sample_weight, held_out), stability), **extras)


def page_html(
    review: Review, title: str | None = None, feature_weights: Any = None, size_path: Any = None
) -> str:
    summary, outcomes = review.summary, review.outcomes
    leading = pooled(next(iter(outcomes.values()))) if outcomes else None
    confusion = mistakes = pictures = None
    if isinstance(leading, ClassOutcome) and len(leading.classes) <= _WIDEST_MATRIX:
        confusion = _confusion(leading, summary, next(iter(outcomes)))
    elif isinstance(leading, ClassOutcome):
        mistakes = _mistakes(leading, summary.unit.capitalize())
    if find_spec("matplotlib"):  # The rest of the page works in the plain install.
        pictures = report_pictures(summary, outcomes, feature_weights, size_path)
    return TEMPLATES.get_template("report.html").render(
        review=review,
        title=title or review.title,
        task="Regression" if summary.model.classes is None else "Classification",
        table=rule_table(summary, review.figures),
        unused=list(map(name_text, review.unused)),
        confusion=confusion,
        mistakes=mistakes,
        bands_caption=bands_caption(summary),
        by_column=list(column_panels(summary)),
        pictures=pictures,
        version=__version__,
    )


def _confusion(outcome: ClassOutcome, summary: Summary, source: str) -> dict[str, Any]:
    names, matrix = [name_text(label) for label in outcome.classes], outcome.confusion()
    event, noun = summary.event, summary.unit
    verb = "are" if noun == "rows" else "is"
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


def _mistakes(outcome: ClassOutcome, unit: str) -> Panel:
    """In place of a confusion matrix that would be too wide."""
    names, matrix = [name_text(label) for label in outcome.classes], outcome.confusion()
    wrong = zip(*np.nonzero(matrix - np.diag(matrix.diagonal())), strict=True)
    worst = sorted(wrong, key=lambda cell: -matrix[cell])[:_MOST_MISTAKES]
    columns = {
        "Actual": Column((names[actual] for actual, _ in worst), TEXT),
        "Predicted": Column((names[predicted] for _, predicted in worst), TEXT),
        unit: Column(matrix[cell] for cell in worst),
    }
    caption = f"With {len(names)} classes, only the most frequent mistakes are listed."
    return Panel("Mistakes", caption if worst else "None.", columns)
