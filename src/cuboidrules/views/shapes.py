"""Lays out the chart of one column's bands, which `shape.html` draws.

It is plain SVG, as matplotlib would take seconds for a scorecard of many columns.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.constants import FEWEST_CASES
from cuboidrules.cuboids.conditions import Condition, Interval, Missing
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.wording import name_text, place_text
from cuboidrules.tables.schema import Field
from cuboidrules.views.panels import FIGURE, PERCENT, Form, clipped

_LONGEST_LABEL = 20
_CHARACTERS_ACROSS = 50  # Labels that need more are slanted.


class Strip(NamedTuple):
    """One figure of each band. Levels run from 0 at the bottom to 1 at the top."""

    name: str
    levels: list[float | None]
    base: float  # The level that bars start from.
    ends: tuple[str, str]  # What the bottom and the top stand for.


class Shape(NamedTuple):
    labels: list[str]
    is_crowded: bool
    joined: list[int]  # The bands whose dot is joined to the one before, as they are neighbours.
    points: Strip
    outcome: Strip
    rows: Strip


def shape_of(card: Scorecard, bands: pd.DataFrame) -> Shape:
    field = card._fields[bands["column"].iloc[0]]
    labels = [clipped(_label(test, field), _LONGEST_LABEL) for test in bands["condition"]]
    name, form = ("mean", FIGURE) if card.classes is None else ("rate", PERCENT)
    outcomes = bands[name].where(bands["rows"] >= FEWEST_CASES)  # The others are mostly noise.
    is_on_line = (bands["is_range"] & outcomes.notna()).to_numpy()
    points_name, neutral = ("Factor", 1) if card._multiplies else ("Points", 0)
    return Shape(
        labels,
        len(labels) * max(map(len, labels)) > _CHARACTERS_ACROSS,
        (np.flatnonzero(is_on_line[1:] & is_on_line[:-1]) + 1).tolist(),
        _strip(points_name, bands["points"], neutral, FIGURE),
        _strip(name.capitalize(), outcomes, 0 if card.classes else outcomes.min(), form),
        _strip("Rows", bands["rows"], 0, FIGURE),
    )


def _strip(name: str, figures: pd.Series, base: float, form: Form) -> Strip:
    low, high = np.fmin(figures.min(), base), np.fmax(figures.max(), base)
    span = high - low or 1
    levels = [None if math.isnan(figure) else (figure - low) / span for figure in figures]
    return Strip(
        name, levels, (base - low) / span, (form.text(low), form.text(high) * bool(high > low))
    )


def _label(test: Condition, field: Field) -> str:
    """A band in a few characters. The table beside the chart has it in full."""
    if isinstance(test, Missing):
        return "any" if test.negated else "missing"
    if not isinstance(test, Interval):
        return "others" if test.negated else ", ".join(map(name_text, test.symbols))
    ends = [place_text(end, field) for end in (test.lower, test.upper) if math.isfinite(end)]
    if len(ends) != 1:
        return " to ".join(dict.fromkeys(ends)) or "any"
    if math.isfinite(test.lower):
        return f"{'≥' if test.lower_inclusive else '>'} {ends[0]}"
    return f"{'≤' if test.upper_inclusive else '<'} {ends[0]}"
