"""Draws figures about rules, columns and sizes onto given axes."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, Term
from cuboidrules.models.wording import class_text, conditions_text, figure_text, name_text
from cuboidrules.views import style
from cuboidrules.views.panels import clipped
from cuboidrules.views.style import BLUE, GREY, INK, MOST_IN_LEGEND, ORANGE, PALETTE, tidy
from cuboidrules.views.summary import SOURCES, Summary, term_reaches

MOST_RULES = 40
_AT_THE_END = {
    "loc": "lower right",
    "bbox_to_anchor": (1, 1),
}  # A legend may reach back over labels.


def draw_rules(axes: Sequence[Any], summary: Summary, wording: int) -> None:
    """A list's coverage or a scorecard's points on the first axes, rates or errors on the second.

    `wording` is how many characters of each rule's conditions its label shows.
    """
    if summary.shown is None:
        raise ValueError("These rules have no counts to plot. Pass X and y, or recount them.")
    model, figures, (left, right) = summary.model, summary.shown.figures, axes
    source = SOURCES[summary.source][0].lower()
    if summary.is_card:
        kept = _draw_points(left, model, wording)
    else:
        kept = _largest(left, figures["rows"].to_numpy())
        left.barh(np.arange(len(kept)), figures["coverage"].iloc[kept], height=0.65, color=BLUE)
        style.as_percent(left.xaxis)
        _label_rows(left, [_rule_label(model, index, wording) for index in kept])
        tidy(left, f"Coverage of\n{source}", grid="x")

    figures, places = figures.loc[kept], np.arange(len(kept))
    if "rmse" in figures:
        right.barh(places, figures["rmse"], height=0.65, color=ORANGE)
        right.xaxis.set_major_locator(MaxNLocator(3))
        tidy(right, "Root mean\nsquared error", grid="x")
    else:
        name = "rate" if "rate" in figures else "precision"
        right.hlines(places, figures[f"{name}_low"], figures[f"{name}_high"], colors=ORANGE)
        right.scatter(figures[name], places, c=ORANGE, s=24, zorder=3, label=source, clip_on=False)
        if summary.earlier and name in summary.earlier.figures:
            earlier = summary.earlier.figures[name].loc[kept]
            right.scatter(
                earlier, places, 70, INK, marker="|", zorder=4, label=summary.earlier_name
            )
            style.legend_above(right, **_AT_THE_END)
        right.set_xlim(0, min(right.get_xlim()[1], 1))
        style.as_percent(right.xaxis)
        label = name.capitalize()
        if summary.event is not None:
            label = f"Rate of {clipped(summary.event_name, 18)}"
        tidy(right, f"{label},\nwith 95% interval", grid="x")
    right.set_ylim(left.get_ylim())
    right.tick_params(left=False, labelleft=False)


def _draw_points(ax: Any, card: Scorecard, wording: int) -> np.ndarray:
    """What each term adds; a linear one, at the end of its range. Gives the terms drawn."""
    reaches = term_reaches(card)
    kept = _largest(ax, abs(reaches).max(axis=1))
    reaches, places = reaches[kept], np.arange(len(kept))
    if card.classes is not None and len(card.start) > 1:
        for own, label, colour in zip(reaches.T, card.classes, cycle(PALETTE), strict=False):
            name = clipped(name_text(label), 14)
            ax.scatter(own[own != 0], places[own != 0], 24, colour, label=f" {name}", zorder=3)
        if len(card.start) <= MOST_IN_LEGEND:
            style.legend_above(ax, ncols=2, **_AT_THE_END)
    else:
        ax.barh(places, reaches[:, 0], height=0.65, color=np.where(reaches[:, 0] > 0, ORANGE, BLUE))
    ax.axvline(0, color=GREY, linewidth=1)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    texts = (_term_label(card, card[index]) for index in kept)
    _label_rows(ax, [f"{i}: {clipped(text, wording)}" for i, text in zip(kept, texts, strict=True)])
    label = card.points_for
    subject = "" if label is None else f" for {clipped(class_text(label, card.target), 24)}"
    if card._multiplies:
        ax.xaxis.set_major_formatter(lambda effect, _: figure_text(np.exp(effect), digits=3))
    tidy(ax, "Factor" if card._multiplies else f"Points{subject}", grid="x")
    return kept


def draw_weights(ax: Any, weights: pd.Series, top: int, label: str) -> None:
    largest = weights.sort_values(ascending=False, kind="stable").iloc[:top]
    bars = ax.barh(np.arange(len(largest)), largest, height=0.65, color=BLUE)
    ax.bar_label(bars, [f"{weight:.3f}" for weight in largest], padding=3, fontsize="small")
    ax.margins(x=0.15)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    _label_rows(ax, [clipped(name_text(name), 28) for name in largest.index])
    part = f" (largest {len(largest)} of {len(weights):,})" if len(largest) < len(weights) else ""
    tidy(ax, f"{label}{part}", grid="x")


def draw_size_path(ax: Any, path: pd.DataFrame, name: str) -> None:
    needed = ["penalty", "n_conditions", name, f"{name}_std"]
    if not set(needed) <= set(getattr(path, "columns", ())):
        raise ValueError(f"Pass the frame that size_path returns, with the columns {needed}.")
    path = path.sort_values(["n_conditions", "penalty"], ascending=[True, False])
    sizes, scores, spread = path["n_conditions"], path[name], path[f"{name}_std"]
    ax.plot(sizes, scores, marker="o", color=BLUE)
    ax.fill_between(sizes, scores - spread, scores + spread, color=BLUE, alpha=0.15, linewidth=0)
    # Penalties that gave one and the same point share a label.
    points = path.groupby(["n_conditions", name], sort=False)["penalty"].agg(["min", "max"])
    for number, (point, ends) in enumerate(points.iterrows()):
        text = "\N{EN DASH}".join(f"{penalty:g}" for penalty in dict.fromkeys(ends))
        offset = (0, -14 if number % 2 else 7)
        ax.annotate(text, point, offset, textcoords="offset points", ha="center", size="small")
    if sizes.max() > 20 * sizes.min() > 0:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.margins(0.1)
    label = f"Cross-validated {'AUC' if name == 'auc' else name}"
    tidy(ax, "Conditions (points are labelled by penalty)", label, grid="y")


def _largest(ax: Any, sizes: np.ndarray) -> np.ndarray:
    """Of a very long model, the rules that matter most, in their order."""
    if len(sizes) > MOST_RULES:
        ax.set_title(f"The {MOST_RULES} largest of {len(sizes)}", fontsize="medium")
    return np.sort(np.argsort(-sizes, kind="stable")[:MOST_RULES])


def _rule_label(model: Any, index: int, wording: int) -> str:
    rule = model._all_rules[index]
    conditions = conditions_text(rule.conditions, model._fields)
    said = f"{index}: {clipped(conditions, wording)}" if wording else f"rule {index}"
    then = class_text(rule.output, model.target) if model.classes else value_text(rule.output)
    return f"{said if conditions else 'ELSE'} \u2192 {clipped(then, 18)}"


def _term_label(card: Scorecard, term: Term) -> str:
    if not isinstance(term, LinearTerm):
        return conditions_text(term.conditions, card._fields)
    return f"{value_text(term.column)}, {number_text(term.lower)} to {number_text(term.upper)}"


def _label_rows(ax: Any, labels: Sequence[str]) -> None:
    """Name the bars of a horizontal chart, the first on top."""
    ax.set_yticks(range(len(labels)), labels, **style.AS_TEXT)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
