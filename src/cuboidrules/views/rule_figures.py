"""The figures beside each rule. They are in the order of `evaluate`, with ELSE or START last."""

from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.constants import FEWEST_CASES
from cuboidrules.models.literals import value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm
from cuboidrules.models.wording import count_text, figure_text, name_text
from cuboidrules.tables.targets import label_tuple
from cuboidrules.views.panels import DASH, ERROR, FIGURE, LIFT, PERCENT, TEXT, Column
from cuboidrules.views.summary import Summary


def printed_lines(model: Any) -> dict[int, int | None]:
    """Each line's place among the figures, in printed order, with its number if it has one."""
    if not isinstance(model, Scorecard):
        return {place: place for place in range(len(model) + 1)}
    first = len(model.knock_outs)
    unnumbered = dict.fromkeys([*range(first), first + len(model)])
    return unnumbered | {first + number: number for number in range(len(model))}


def points_headings(model: Any) -> dict[str, str]:
    """From each column of points in a scorecard's frames to its heading."""
    if model.classes is None or getattr(model, "points_for", None) is not None:
        return {"points": "points"}
    return {f"points for {value_text(c)}": f"points for {name_text(c)}" for c in model.classes}


def rule_figures(summary: Summary, stability: Any = None) -> dict[str, Column]:
    """By their headings."""
    model, found = summary.model, _counted(summary, summary.shown.figures) if summary.shown else {}
    if stability is None:
        return found
    if "stability" not in getattr(stability, "columns", ()) or len(stability) != len(model):
        raise ValueError("stability must be the frame that rule_stability gives for these rules.")
    shares = [*(None for _ in getattr(model, "knock_outs", ())), *stability["stability"], None]
    return found | {"Recurs": Column(shares, PERCENT)}


def line_evidence(summary: Summary) -> dict[int, str]:
    """By place, what the rows say of each straight line. It covers all, so it has no own rate."""
    card = summary.model
    if not (summary.is_card and summary.shown):
        return {}
    lines = {i: line for i, line in enumerate(card._lines) if isinstance(line, LinearTerm)}
    if summary.bands is None:
        return {place: _steps_text(summary, place) for place in lines}
    return {place: _ends_text(summary.bands, line) for place, line in lines.items()}


def _counted(summary: Summary, figures: pd.DataFrame) -> dict[str, Column]:
    shares = figures["coverage"]
    beside, bars = {"Share of rows": Column(shares, PERCENT)}, np.c_[0 * shares, shares]
    found = {"Rows": Column(figures["rows"], FIGURE, beside, bars=bars)}
    name = next(name for name in ("mean", "rate", "precision") if name in figures)
    if name == "mean":
        found["Mean"] = Column(figures["mean"])
    elif name == "precision":
        found["Precision"] = _with_interval(figures, name)
        found["Recall"] = Column(figures["recall"], PERCENT)
    elif summary.event is not None:
        found[f"Rate of {summary.event_name}"] = _with_interval(figures, name)
    else:
        labels = zip(label_tuple(figures["rate_of"]), figures["rows"], strict=True)
        names = [name_text(label) if n_rows >= 0 else None for label, n_rows in labels]
        found |= {"Class": Column(names, TEXT), "Its rate": _with_interval(figures, name)}
    if summary.earlier and name in (earlier := summary.earlier.figures):
        when, form = summary.earlier_name.capitalize(), FIGURE if name == "mean" else PERCENT
        beside = {f"{when} rows": Column(earlier["rows"])}
        found[f"{when} {name}"] = Column(earlier[name], form, beside, "in {}")
    for name, heading in {"lift": "Lift", "bias": "Bias", "mae": "MAE", "rmse": "RMSE"}.items():
        if name in figures and figures[name].notna().any():
            found[heading] = Column(figures[name], LIFT if name == "lift" else ERROR)
    return found


def _with_interval(figures: pd.DataFrame, name: str) -> Column:
    """The bar is the 95% interval, on a scale that spreads the rates of a rare event."""
    ends = figures[[f"{name}_low", f"{name}_high"]]
    low, high = (Column(ends[end], PERCENT) for end in ends)
    beside, bars = {"95% low": low, "95% high": high}, ends / (ends.max(axis=None) or 1)
    return Column(figures[name], PERCENT, beside, "{}" + DASH + "{}", bars.to_numpy())


def _ends_text(bands: pd.DataFrame, line: LinearTerm) -> str:
    """The outcome at either end of the line, in the outermost bands that have enough rows."""
    name, form = ("mean", FIGURE) if "mean" in bands else ("rate", PERCENT)
    is_telling = bands["is_range"] & (bands["rows"] >= FEWEST_CASES) & bands[name].notna()
    own = bands[is_telling & (bands["column"] == line.column)]
    own = own.loc[[b.upper >= line.lower and b.lower <= line.upper for b in own["condition"]]]
    if own.empty:
        return "Too few rows to tell."
    ends = own.iloc[sorted({0, len(own) - 1})][[name, "band", "rows"]].to_numpy()
    return "\n".join(
        f"{name.capitalize()} {form.text(level)} where {band} ({count_text(n_rows, 'row')})"
        for level, band, n_rows in ends
    )


def _steps_text(summary: Summary, place: int) -> str:
    """Without bands, the counts still tell how far along the line the rows of each class lie."""
    counts, card = summary.counts, summary.model
    steps, totals = counts.by_line.weights[place], counts.whole.weights[0]
    texts = [f"{figure_text(steps.sum() / totals.sum(), 3)} in all rows"]
    points = card._lines[place].points
    for code, label in enumerate(card.classes or ()):
        if (len(points) == 1 or points[code]) and totals[code] >= FEWEST_CASES:
            mean = figure_text(steps[code] / totals[code], 3)
            texts.append(f"{mean} in those of {summary.class_name(label)}")
    return f"Mean steps: {', '.join(texts)}."
