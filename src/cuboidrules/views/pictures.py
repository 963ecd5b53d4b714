"""The report's plots, as SVG. They are drawn from counts and bins, never from single rows."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from cuboidrules.constants import FEWEST_CASES
from cuboidrules.models.wording import percent_text
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.targets import read_values, read_weights
from cuboidrules.views import charts, scores
from cuboidrules.views.plots import named_importances, named_weights
from cuboidrules.views.summary import Summary

_WIDTH = 4.8  # Inches. The text stays readable when a phone shrinks it.
_TOP_COLUMNS = 12
# Text stays text, so the browser finds fonts for any script. The salt makes pages repeatable.
_STYLE: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "cuboidrules"}]


class Picture(NamedTuple):
    heading: str
    caption: str
    svg: str  # In base64.


def report_pictures(
    summary: Summary, outcomes: Mapping[str, Sequence[Any]], feature_weights: Any, size_path: Any
) -> list[Picture]:
    """`outcomes` has the leading ones first, by their source's name."""
    with style.context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        pictures = [*_of_event(summary, outcomes), *_of_model(summary, feature_weights)]
        pictures += _residuals(summary.model, *summary.table)
        if size_path is not None:
            has_auc = "auc" in getattr(size_path, "columns", ()) and size_path["auc"].notna().all()
            svg = _svg(3.2, charts.draw_size_path, size_path, "auc" if has_auc else "score")
            caption = "What shorter and longer models score. The band is one standard deviation."
            pictures.append(Picture("Score against size", caption, svg))
    return pictures


def _of_event(summary: Summary, outcomes: Mapping[str, Sequence[Any]]) -> Iterator[Picture]:
    event, wholes = summary.event, {name: scores.pooled(own) for name, own in outcomes.items()}
    if event is None:
        return
    first = next(iter(wholes.values()))
    if first.shares is None or not first.totals.all():
        return
    wholes = {n: w for n, w in wholes.items() if w.classes == first.classes and w.totals.all()}
    label = summary.event_name
    curves = {name: scores.gains(outcomes[name], event) for name in wholes}
    found = next(iter(curves.values()))[1]
    caption = (
        f"The riskiest 10% of the rows hold {percent_text(found[10])} of the events, "
        f"and the riskiest 30% hold {percent_text(found[30])}."
    )
    base_rate = first.totals[event] / first.n_rows
    yield Picture("Gains", caption, _svg(3.4, charts.draw_gains, curves, base_rate))
    # A bin needs some rows of the rarer class, or its rate is noise.
    n_bins = int(np.clip(first.totals.min() / 10, 3, 10))
    bins = {name: scores.calibration(whole, event, n_bins) for name, whole in wholes.items()}
    caption = "Groups of rows by predicted probability. On the dotted line it is exactly right."
    if len(set(summary.model.class_weights or ())) > 1:
        caption += " Class weights move these probabilities away from it on purpose."
    yield Picture("Calibration", caption, _svg(3.4, charts.draw_calibration, bins, label))


def _of_model(summary: Summary, feature_weights: Any) -> Iterator[Picture]:
    model = summary.model
    if summary.shown and not summary.is_card:
        height = 1.2 + 0.24 * min(len(model) + 1, charts.MOST_RULES)
        quality = next(
            name for name in ("rate", "precision", "rmse") if name in summary.shown.figures
        )
        svg = _svg(height + 0.3 * bool(summary.earlier), charts.draw_rules, summary, 0, ncols=2)
        caption = "The share of rows that each rule decides, and how they turned out."
        yield Picture(f"Coverage and {quality.replace('rmse', 'error')}", caption, svg)

    def by_column(shares: Any, label: str) -> str:
        height = 0.8 + 0.26 * min(len(shares), _TOP_COLUMNS)
        return _svg(height, charts.draw_weights, shares, _TOP_COLUMNS, label)

    if len(shares := named_importances(model)):
        caption = (
            "How much worse the model is without each column: the rise in loss when the column is "
            "shuffled, as shares of 1."
        )
        yield Picture("Importances", caption, by_column(shares, "Importance"))
    if feature_weights is not None:
        svg = by_column(named_weights(feature_weights, model.schema), "Weight in the metric")
        caption = "How much each column counted when rows were merged. This is not its importance."
        yield Picture("Feature weights", caption, svg)


def _residuals(model: Any, X: Any, y: Any, sample_weight: Any) -> Iterator[Picture]:
    if model.classes or X is None or is_dask(X):
        return
    predicted = model.predict(X)
    if (n_rows := len(predicted)) >= FEWEST_CASES:
        residuals, weights = read_values(y, n_rows) - predicted, read_weights(sample_weight, n_rows)
        caption = "How far the predictions are off. The outer bars include all beyond them."
        yield Picture("Residuals", caption, _svg(3.4, charts.draw_residuals, residuals, weights))


def _svg(height: float, draw: Callable[..., Any], *arguments: Any, ncols: int = 1) -> str:
    figure, saved = Figure((_WIDTH, height), layout="constrained"), BytesIO()
    draw(figure.subplots(ncols=ncols), *arguments)
    figure.savefig(saved, format="svg", metadata={"Date": None, "Creator": None})
    return b64encode(saved.getvalue()).decode()
