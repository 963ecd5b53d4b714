"""Says which terms of a scorecard drive each row's points."""

from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import reported_class
from cuboidrules.analysis.explanation import N_REASONS, read_in_memory, with_row_values, worded
from cuboidrules.analysis.misses import Misses
from cuboidrules.models.literals import value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule, Term
from cuboidrules.models.wording import Fields, conditions_text
from cuboidrules.tables.table import Table

_N_CANDIDATES = N_REASONS + 2  # Two terms may give the same reason.


def reasons_frame(card: Scorecard, X: Any) -> pd.DataFrame:
    table = read_in_memory(card, X)
    totals = np.empty((table.n_rows, len(card.start)))
    chosen = np.empty((_N_CANDIDATES, table.n_rows), dtype=np.intp)
    for rows, multiples in card._multiples(table):
        totals[rows] = card._totals(multiples)
        chosen[:, rows] = _strongest(card, multiples[:-1], totals[rows])

    columns: dict[str, Any] = {"prediction": card._outcomes(totals), "points": totals[:, 0]}
    if card.classes is not None:
        cells = np.arange(table.n_rows), card._codes(totals)
        points = totals[cells] if card.points_for is None else totals[:, 0]
        columns |= {"points": points.astype(np.int64), "share": card._shares(totals)[cells]}
    for number, reasons in enumerate(_reasons(card, table, chosen), start=1):
        columns[f"reason_{number}"] = reasons
    return with_row_values(card, X, table, columns)


def _reasons(card: Scorecard, table: Table, chosen: np.ndarray) -> list[pd.Categorical]:
    """The first different reasons in words. A rule that a row misses is told by what it lacks."""
    texts = [text for term in card for text in _reason_texts(term, card._fields)]
    is_missed = np.zeros(len(texts) + 1, dtype=bool)
    for index, term in enumerate(card):
        is_missed[3 * index + 1] = isinstance(term, PointsRule)
        if isinstance(term, LinearTerm):
            is_missing = np.isnan(table.columns[card.columns.index(term.column)])
            if is_missing.any():
                chosen[(chosen // 3 == index) & is_missing] = 3 * index + 2
    if (missed := is_missed[chosen]).any():
        misses, keys = Misses(card, range(len(card))), np.empty_like(chosen, dtype=np.int64)
        for rows, found, _ in misses.find(table):
            keys[:, rows] = np.take_along_axis(found, chosen[:, rows] // 3, axis=0)
        codes, distinct = pd.factorize(keys[missed])
        chosen[missed] = len(texts) + codes
        texts += [misses.words([key]) for key in distinct.tolist()]
    same, distinct = pd.factorize(np.array([*texts, ""], dtype=object))
    chosen = same[chosen]
    for place in range(1, N_REASONS):
        for _ in range(_N_CANDIDATES - place):
            repeats = np.flatnonzero(
                (chosen[place] == chosen[:place]).any(axis=0) & (chosen[place] != same[-1])
            )
            chosen[place:-1, repeats], chosen[-1, repeats] = chosen[place + 1 :, repeats], same[-1]
    return [worded(distinct.tolist(), reasons) for reasons in chosen[:N_REASONS]]


def _strongest(card: Scorecard, multiples: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each row's reasons, as positions among all terms' `_reason_texts`, or -1 for none."""
    chosen = np.full((_N_CANDIDATES, len(totals)), -1)
    points = card._points_matrix[:-1]
    if card.classes is None:
        towards = points[:, 0]
    elif card.points_for is None:
        towards = (points - points.mean(axis=1, keepdims=True)).T[card._codes(totals)]
    else:
        is_for_event = card.classes[reported_class(card)] == card.points_for
        towards = points[:, 0] if is_for_event else -points[:, 0]
    # Without counts, the typical row is the one that START alone scores.
    weights = card.counts.by_line.line_weights if card.counts else None
    typical = 0 if weights is None else weights[:-1] / weights[-1]
    excess = np.subtract(multiples.T, typical, order="C")
    pushes, rows = excess * towards, np.arange(len(totals))
    for place in range(min(_N_CANDIDATES, len(card))):
        terms = pushes.argmax(axis=1)
        chosen[place] = np.where(pushes[rows, terms] > 0, 3 * terms + (excess[rows, terms] < 0), -1)
        pushes[rows, terms] = 0
    return chosen


def _reason_texts(term: Term, fields: Fields) -> tuple[str, str, str]:
    """For a row that has more of the term than is typical, less of it, or a missing value."""
    if isinstance(term, LinearTerm):
        name = value_text(term.column)
        return f"{name} is high", f"{name} is low", f"{name} is missing"
    return conditions_text(term.conditions, fields), "", ""
