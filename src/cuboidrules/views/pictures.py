"""The report's plots, as SVG. They are drawn from counts and bins, never from single rows."""

import warnings
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from cuboidrules.constants import FEWEST_CASES
from cuboidrules.models.wording import figure_text, percent_text
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.targets import read_values, read_weights
from cuboidrules.views import charts, scores
from cuboidrules.views.panels import clipped
from cuboidrules.views.plots import named_importances, named_weights
from cuboidrules.views.style import BLUE, GREY, INK, ORANGE, as_percent, tidy
from cuboidrules.views.summary import Summary

_WIDTH = 4.8  # Inches. The text stays readable when a phone shrinks it.
_TOP_COLUMNS = 12
# Text stays text, so the browser finds fonts for any script. The salt makes pages repeatable.
_STYLE: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "cuboidrules"}]
# The figures that a page is about, and then the earlier ones beside them.
_LOOKS = [
    {"color": ORANGE, "linewidth": 2, "zorder": 3},
    {"color": INK, "linewidth": 1, "linestyle": "--"},
]

type _Plot = tuple[str, str, Any]  # A heading, a caption, and the axes.


def report_pictures(
    summary: Summary, outcomes: Mapping[str, Sequence[Any]], feature_weights: Any, size_path: Any
) -> list[tuple[str, str, str]]:
    """Each one's heading, caption and SVG in base64. `outcomes` has the leading ones first."""
    with style.context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plots = [*_of_event(summary, outcomes), *_of_model(summary, feature_weights)]
        plots += _residuals(summary.model, *summary.table)
        if size_path is not None:
            has_auc = "auc" in getattr(size_path, "columns", ()) and size_path["auc"].notna().all()
            charts.draw_size_path(ax := _axes(3.2), size_path, "auc" if has_auc else "score")
            caption = "What shorter and longer models score. The band is one standard deviation."
            plots.append(("Score against size", caption, ax))
        return [(heading, caption, _svg(ax.figure)) for heading, caption, ax in plots]


def _of_event(summary: Summary, outcomes: Mapping[str, Sequence[Any]]) -> Iterator[_Plot]:
    if (event := summary.event) is None:
        return
    wholes = {name: scores.pooled(own) for name, own in outcomes.items()}
    first = next(iter(wholes.values()))
    if first.shares is None or not first.totals.all():
        return
    names = [
        name for name, own in wholes.items() if own.classes == first.classes and own.totals.all()
    ]
    curves = {name: scores.gains(outcomes[name], event) for name in names}
    yield _gains(curves, first.totals[event] / first.n_rows)
    # A bin needs some rows of the rarer class, or its rate is noise.
    n_bins = int(np.clip(first.totals.min() / 10, 3, 10))
    yield _calibration(summary, {n: scores.calibration(wholes[n], event, n_bins) for n in names})


def _gains(curves: Mapping[str, Any], base_rate: float) -> _Plot:
    ax, found = _axes(), next(iter(curves.values()))[1]
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle=":", label="chance")
    ax.plot([0, base_rate, 1], [0, 1, 1], color=GREY, linewidth=1, alpha=0.5, label="perfect")
    for (name, curve), look in zip(curves.items(), _LOOKS, strict=False):
        ax.plot(*curve, label=name, **look)
    ax.legend(frameon=False, loc="lower right", reverse=True)
    as_percent(ax.xaxis, ax.yaxis, n_ticks=7)
    tidy(ax, "Rows, riskiest first", "Events found", grid="both")
    caption = (
        f"The riskiest 10% of the rows hold {percent_text(found[10])} of the events, "
        f"and the riskiest 30% hold {percent_text(found[30])}."
    )
    return "Gains", caption, ax


def _calibration(summary: Summary, bins: Mapping[str, np.ndarray]) -> _Plot:
    ax, top = _axes(), min(1.1 * max(own[:2].max() for own in bins.values()), 1)
    ax.plot([0, top], [0, top], color=GREY, linewidth=1, linestyle=":")
    for (name, (expected, actual, _)), look in zip(bins.items(), _LOOKS, strict=False):
        ax.plot(expected, actual, marker="o", markersize=4, label=name, **look)
    ax.legend(frameon=False, loc="upper left")
    as_percent(ax.xaxis, ax.yaxis, n_ticks=7)
    event = clipped(summary.event_name, 24)
    tidy(ax, f"Predicted probability of {event}", f"Actual rate of {event}", grid="both")
    caption = "Groups of rows by predicted probability. On the dotted line it is exactly right."
    if len(set(summary.model.class_weights or ())) > 1:
        caption += " Class weights move these probabilities away from it on purpose."
    return "Calibration", caption, ax


def _of_model(summary: Summary, feature_weights: Any) -> Iterator[_Plot]:
    model = summary.model
    if summary.shown and not summary.is_card:
        height = 1.2 + 0.24 * min(len(model) + 1, charts.MOST_RULES)
        charts.draw_rules(axes := _axes(height + 0.3 * bool(summary.earlier), ncols=2), summary, 0)
        quality = next((n for n in ("rate", "precision") if n in summary.shown.figures), "error")
        caption = "The share of rows that each rule decides, and how they turned out."
        yield f"Coverage and {quality}", caption, axes[0]

    def by_column(shares: Any, label: str) -> Any:
        ax = _axes(0.8 + 0.26 * min(len(shares), _TOP_COLUMNS))
        charts.draw_weights(ax, shares, _TOP_COLUMNS, label)
        return ax

    if len(shares := named_importances(model)):
        caption = (
            "How much worse the model is without each column: the rise in loss when the column is "
            "shuffled, as shares of 1."
        )
        yield "Importances", caption, by_column(shares, "Importance")
    if feature_weights is not None:
        ax = by_column(named_weights(feature_weights, model.schema), "Weight in the metric")
        caption = "How much each column counted when rows were merged. This is not its importance."
        yield "Feature weights", caption, ax


def _residuals(model: Any, X: Any, y: Any, sample_weight: Any) -> Iterator[_Plot]:
    """A histogram with round edges, whose outer bars take in the tails: no outlier shows."""
    if model.classes or X is None or is_dask(X) or (n_rows := len(y)) < FEWEST_CASES:
        return
    residuals = read_values(y, n_rows) - model.predict(X)
    ax, reach = _axes(), np.quantile(np.abs(residuals), 0.99, method="lower") or 1.0
    n_bins, weights = int(np.clip(np.sqrt(n_rows), 6, 40)), read_weights(sample_weight, n_rows)
    edges = MaxNLocator(n_bins, symmetric=True).tick_values(-reach, reach)
    ax.hist(np.clip(residuals, edges[0], edges[-1]), edges, weights=weights, color=BLUE, rwidth=0.9)
    ax.axvline(0, color=GREY, linewidth=1)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.xaxis.set_major_formatter(lambda value, _: figure_text(value))
    tidy(ax, "Actual minus predicted", "Rows", grid="y")
    yield (
        "Residuals",
        "How far the predictions are off. The outer bars include all beyond them.",
        ax,
    )


def _axes(height: float = 3.4, ncols: int = 1) -> Any:
    return Figure((_WIDTH, height)).subplots(ncols=ncols)


def _svg(figure: Figure) -> str:
    # A figure that has a layout engine of its own is drawn twice when it is saved.
    ConstrainedLayoutEngine().execute(figure)
    figure.savefig(saved := BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return b64encode(saved.getvalue()).decode()
