"""Says which terms of a scorecard drive each row's points."""

from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import reported_class
from cuboidrules.analysis.explanation import N_REASONS, read_in_memory, with_row_values, worded
from cuboidrules.analysis.misses import Misses
from cuboidrules.cuboids.conditions import SymbolSet
from cuboidrules.models.literals import value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule, Term
from cuboidrules.models.wording import Fields, condition_text, conditions_text
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array

_N_CANDIDATES = N_REASONS + 2  # Two terms may give the same reason.


def reasons_frame(card: Scorecard, X: Any) -> pd.DataFrame:
    table = read_in_memory(card, X)
    totals = card._all_totals(table)
    columns: dict[str, Any] = {"prediction": totals[:, 0].copy(), "points": totals[:, 0]}
    codes = np.zeros(table.n_rows, np.intp)
    knock_outs = card._knock_outs_of(table) if card.knock_outs else codes
    if card.classes is not None:
        codes = card._overruled(card._codes(totals), knock_outs)
        cells = np.arange(table.n_rows), codes
        points = totals[cells] if card.points_for is None else totals[:, 0]
        columns["prediction"] = label_array(card.classes).take(codes)
        columns |= {"points": points.astype(np.int64), "share": card._shares(totals)[cells]}

    chosen = np.empty((_N_CANDIDATES, table.n_rows), dtype=np.intp)
    for rows, multiples in card._multiples(table):
        chosen[:, rows] = _strongest(card, multiples[:-1], codes[rows])
    decided = np.flatnonzero(knock_outs < len(card.knock_outs))
    chosen[:, decided] = np.vstack([3 * knock_outs[decided], chosen[:-1, decided]])
    for number, reasons in enumerate(_reasons(card, table, chosen), start=1):
        columns[f"reason_{number}"] = reasons
    return with_row_values(card, X, table, columns)


def _reasons(card: Scorecard, table: Table, chosen: np.ndarray) -> list[pd.Categorical]:
    """The first different reasons in words. A rule that a row misses is told by what it lacks."""
    texts = [text for term in card._lines for text in _reason_texts(term, card._fields)]
    missable = [3 * i + 1 for i, term in enumerate(card._lines) if isinstance(term, PointsRule)]
    missed = np.isin(chosen, missable)
    for index, term in enumerate(card._lines):
        if isinstance(term, LinearTerm):
            values, field = (
                table.columns[card.columns.index(term.column)],
                card._fields[term.column],
            )
            if (is_missing := np.isnan(values)).any():
                chosen[(chosen // 3 == index) & is_missing] = 3 * index + 2
            for special in field.special_values:
                chosen[(chosen // 3 == index) & (values == special)] = len(texts)
                texts.append(condition_text(SymbolSet(field.name, (special,)), field))
    if missed.any():
        misses = Misses(card, range(len(card._lines)))
        keys, lines = np.empty_like(chosen, dtype=np.int64), chosen // 3 * missed
        for rows, found, _ in misses.find(table):
            keys[:, rows] = np.take_along_axis(found, lines[:, rows], axis=0)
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


def _strongest(card: Scorecard, multiples: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each row's reasons, as positions among all lines' `_reason_texts`, or -1 for none."""
    chosen = np.full((_N_CANDIDATES, len(codes)), -1)
    points = card._effects[:-1]
    if card.classes is None:
        towards = points[:, 0]
    elif card.points_for is None:
        towards = (points - points.mean(axis=1, keepdims=True)).T[codes]
    else:
        is_for_event = card.classes[reported_class(card)] == card.points_for
        towards = points[:, 0] if is_for_event else -points[:, 0]
    # Without counts, the typical row is the one that START alone scores.
    weights = card.counts.by_line.line_weights if card.counts else None
    typical = 0 if weights is None else weights[:-1] / weights[-1]
    excess = np.subtract(multiples.T, typical, order="C")
    pushes, rows = excess * towards, np.arange(len(codes))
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
