"""A scorecard as analysts tabulate it: the bands of each column, with points, rows and evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import carried, reported_class
from cuboidrules.analysis.counting import count_table
from cuboidrules.analysis.drift import log_ratios
from cuboidrules.analysis.figures import whole_if_possible
from cuboidrules.models.column_bands import ColumnBands, column_bands
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Counts, Sums, ratio
from cuboidrules.models.wording import condition_text


def by_column_frame(card: Scorecard, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
    if card.classes is not None and card.points_for is None:
        raise ValueError(
            "by_column is for two classes and for regression, but this scorecard has "
            f"{len(card.classes)} classes."
        )
    if (X is None) != (y is None):
        raise ValueError("Pass both X and y, or neither to use the counts that the rules carry.")
    if X is None:
        return bands_frame(card, carried(card))
    return bands_frame(*count_table(card, X, y, sample_weight, in_full=False))


def bands_frame(card: Scorecard, counts: Counts) -> pd.DataFrame:
    columns = list(column_bands(card))
    if columns and counts.by_column is None:
        raise ValueError(
            "This scorecard carries no counts by column. Count it first: card = card.recount(X, y)."
        )
    sums = counts.by_column or counts.by_line.take(slice(0))
    frame = pd.DataFrame(
        {
            "column": [own.field.name for own in columns for _ in own.conditions],
            "band": [condition_text(test, own.field) for own in columns for test in own.conditions],
            "points": [points for own in columns for points in _points(card, own).tolist()],
            "rows": whole_if_possible(sums.n_rows),
            **(_evidence(card, sums, counts.whole) if card.classes else {"mean": sums.means}),
        }
    )
    # Whole numbers leave some bands empty, and so does a column that is never missing.
    known = carried(card).by_column or sums
    return frame[(sums.n_rows > 0) | (known.n_rows > 0)].reset_index(drop=True)


def _points(card: Scorecard, bands: ColumnBands) -> np.ndarray:
    start = (1.0 if card._multiplies else 0,)
    alone = replace(card, terms=bands.terms, start=start, floor=None, knock_outs=())
    return alone.points(bands.examples)


def _evidence(card: Scorecard, sums: Sums, whole: Sums) -> dict[str, np.ndarray]:
    event = reported_class(card)
    order = [event, 1 - event]
    events, others = ratio(sums.weights, whole.weights).T[order]
    woe = log_ratios(events, others, *(whole.weights[0] * whole.n_rows / whole.line_weights)[order])
    return {"rate": sums.rates(event), "woe": woe, "iv": (others - events) * woe}
