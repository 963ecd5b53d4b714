"""A scorecard's evidence by column: its bands, with their points, rows and outcomes."""

from collections.abc import Iterator

import pandas as pd

from cuboidrules.models.column_bands import column_bands
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.wording import name_text
from cuboidrules.views.panels import NAME, PERCENT, TEXT, THREE_PLACES, TWO_PLACES, Column, Panel
from cuboidrules.views.shapes import Shape, shape_of
from cuboidrules.views.summary import Summary


def bands_caption(summary: Summary) -> str:
    """How to read the bands, or why a scorecard has none."""
    card = summary.model
    if not (summary.is_card and summary.shown):
        return ""
    if summary.bands is None:
        lacks_counts = len(card.classes or ()) in (0, 2) and summary.shown.counts.by_column is None
        advice = "This scorecard carries no counts by column. Call recount(X, y) to get them."
        return advice if lacks_counts and any(column_bands(card)) else ""
    given = "The factor is" if card._multiplies else "Points are"
    caption = (
        f"The bands of each column that has terms of its own, in {summary.rows_name}. {given} what "
        "those terms give: along a straight line, in the middle of the band. "
    )
    if card.classes is None:
        return caption + "A mean that would give away fewer than five cases is left out."
    return caption + (
        f"The rate is that of {summary.event_name}. The weight of evidence (WoE) is higher where "
        "that is rarer. IV adds up to the column's information value."
    )


def bands_panel(summary: Summary, bands: pd.DataFrame) -> Panel:
    """All columns in one table."""
    columns = {"Column": Column(bands["column"], NAME), **_figures(summary.model, bands)}
    return Panel("Bands", bands_caption(summary), columns)


def column_panels(summary: Summary) -> Iterator[tuple[Panel, Shape]]:
    """A table and a chart for each column."""
    card = summary.model
    for name, own in () if summary.bands is None else summary.bands.groupby("column", sort=False):
        caption = ""
        if "iv" in own:
            caption = f"Information value {THREE_PLACES.text(own['iv'].sum(skipna=False))}."
        yield Panel(name_text(name), caption, _figures(card, own)), shape_of(card, own)


def _figures(card: Scorecard, bands: pd.DataFrame) -> dict[str, Column]:
    columns = {
        "Band": Column(bands["band"], TEXT),
        "Factor" if card._multiplies else "Points": Column(bands["points"]),
        "Rows": Column(bands["rows"]),
    }
    if card.classes is None:
        return columns | {"Mean": Column(bands["mean"])}
    return columns | {
        "Rate": Column(bands["rate"], PERCENT),
        "WoE": Column(bands["woe"].where(bands["rows"] > 0), TWO_PLACES),
        "IV": Column(bands["iv"], THREE_PLACES),
    }
