"""Parts a model's rows into segments: a list's by rule, and a scorecard's by band of scores."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.analysis.carrying import carried, reported_class
from cuboidrules.analysis.figures import shown_classes, wording
from cuboidrules.models.literals import number_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Sums, rescaled
from cuboidrules.models.wording import class_text
from cuboidrules.tables.table import Table

N_BANDS = 10


class Segments(NamedTuple):
    model: Any
    texts: list[str]
    sums: Sums  # Of the rows that the model has counted.
    shown: Any  # The class that each segment's rate is of.
    starts: np.ndarray | None = None  # The score at which each band but the first starts.

    def of_rows(self, table: Table) -> np.ndarray:
        if self.starts is None:
            return self.model.apply(table)
        scores, bands = _scores_as_counted(self.model, table), np.zeros(table.n_rows, np.intp)
        for start in self.starts:  # With few bands, far quicker than a binary search.
            bands += scores >= start
        return bands


def _scores_as_counted(card: Scorecard, table: Table) -> np.ndarray:
    """Rounding may move many rows across an edge at once, which would look like a shift."""
    if not (card.counts and card.counts.unscaled):
        return card._scores(table)
    start, terms, scalings = card.counts.unscaled
    scores = replace(card, start=(start,), terms=terms, counts=None)._scores(table)
    for shift, slope in scalings:
        scores = rescaled(scores, shift, slope)
    return scores


def segments_of(model: Any) -> Segments:
    """The model must have been counted."""
    counts = carried(model)
    if counts.bands is None:
        texts = wording(model)["conditions"]
        return Segments(model, texts, counts.by_line, shown_classes(model, counts))
    if model.classes is not None and model.points_for is None:
        every = np.arange(len(model.classes))
        sums = counts.bands.sums.grouped(counts.bands.scores.astype(np.intp), len(every))
        texts = [f"{class_text(label)} is likeliest" for label in model.classes]
        return Segments(model, texts, sums, every, every[1:])
    bands = counts.bands.coarsened(N_BANDS)
    ends = list(map(number_text, bands.scores[1:]))
    texts = [f"{low} <= points < {high}" for low, high in pairwise(ends)]
    texts = [f"points < {ends[0]}", *texts, f"points >= {ends[-1]}"] if ends else ["all points"]
    shown = model.classes and np.full(len(texts), reported_class(model))
    return Segments(model, texts, bands.sums, shown, bands.scores[1:])
