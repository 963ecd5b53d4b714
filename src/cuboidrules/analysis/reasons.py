"""Says which columns of a scorecard gave each row its prediction, and by how many points."""

import math
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.explanation import read_in_memory, with_row_values, worded
from cuboidrules.analysis.pushes import Pushes
from cuboidrules.cuboids.conditions import Interval
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.wording import condition_text, conditions_text, count_text, figure_text
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array

_MOST_REASONS = 1000


def reasons_frame(card: Scorecard, X: Any, n_reasons: Any) -> pd.DataFrame:
    is_whole = isinstance(n_reasons, Integral) and not isinstance(n_reasons, bool)
    if not (is_whole and 1 <= n_reasons <= _MOST_REASONS):
        raise ValueError(
            f"n_reasons must be a whole number from 1 to {_MOST_REASONS:,}, not {n_reasons!r}."
        )
    table = read_in_memory(card, X)
    totals, knock_outs = card._all_totals(table), card._knock_outs_of(table)
    columns: dict[str, Any] = {"prediction": totals[:, 0].copy(), "points": totals[:, 0]}
    if card.classes is None:
        outcomes = _is_above_average(card, table).astype(np.intp)
    else:
        outcomes = card._overruled(card._codes(totals), knock_outs)
        cells = np.arange(table.n_rows), outcomes
        points = totals[cells] if card.points_for is None else totals[:, 0]
        columns["prediction"] = label_array(card.classes).take(outcomes)
        columns |= {"points": points.astype(np.int64), "share": card._shares(totals)[cells]}
    texts, chosen = _reasons(card, table, outcomes, knock_outs, int(n_reasons))
    for number, reasons in enumerate(chosen, start=1):
        columns[f"reason_{number}"] = worded(texts, reasons)
    return with_row_values(card, X, table, columns)


def _is_above_average(card: Scorecard, table: Table) -> np.ndarray:
    """Or above START, if the scorecard is not counted."""
    average = sum(part[:, 1].sum() for part in card._pushes.usual) if card.counts else 0
    effects = card._effects[:-1, 0]
    found = (effects @ multiples[:-1] >= average for _, multiples in card._multiples(table))
    return np.concatenate([np.empty(0, bool), *found])


def _reasons(
    card: Scorecard, table: Table, outcomes: np.ndarray, knock_outs: np.ndarray, n_reasons: int
) -> tuple[list[str], np.ndarray]:
    """Texts, and by rank and row the position of a reason among them. The first is empty."""
    pushes = card._pushes
    bands = np.empty((table.n_rows, len(card.columns)), np.intp, order="F")
    for column, own in enumerate(pushes.bands):
        bands[:, column] = own.of_rows(table)
    columns, sizes = _strongest(pushes, table, bands, outcomes, knock_outs, n_reasons)
    texts = [""]
    texts += (f"{conditions_text(r.conditions, card._fields)} (knock-out)" for r in card.knock_outs)
    chosen = np.zeros((n_reasons, table.n_rows), np.intp)
    for column in range(len(card.columns)):
        ranks, rows = np.nonzero((columns == column) & (sizes > 0))
        situations = bands[rows, column] * pushes.n_outcomes + outcomes[rows]
        codes, distinct = pd.factorize(_rounded(sizes[ranks, rows]))
        places, keys = pd.factorize(situations * len(distinct) + codes)
        chosen[ranks, rows] = len(texts) + places
        fact = cache(partial(_fact, pushes, column))
        for situation, code in (divmod(key, len(distinct)) for key in keys.tolist()):
            band, outcome = divmod(situation, pushes.n_outcomes)
            texts.append(f"{fact(band, outcome)} ({_size_text(card, distinct[code], outcome)})")
    decided = np.flatnonzero(knock_outs < len(card.knock_outs))
    chosen[:, decided] = np.vstack([1 + knock_outs[decided], chosen[:-1, decided]])
    return texts, chosen


def _strongest(
    pushes: Pushes,
    table: Table,
    bands: np.ndarray,
    outcomes: np.ndarray,
    knock_outs: np.ndarray,
    n_reasons: int,
) -> tuple[np.ndarray, np.ndarray]:
    """By rank and row: the columns that push hardest, and how hard."""
    card, n_ranked = pushes.card, min(n_reasons, len(pushes.bands))
    columns, sizes = np.empty((n_ranked, table.n_rows), np.intp), np.empty((n_ranked, table.n_rows))
    # A knock-out that decides has named its columns already.
    is_free = np.vstack([pushes.shares.T[: len(card.knock_outs)] == 0, np.ones(len(card.columns))])
    for rows, multiples in card._multiples(table):
        own = (
            pushes.of_rows(multiples[:-1].T, bands[rows], outcomes[rows])
            * is_free[knock_outs[rows]]
        )
        each = np.arange(len(own))
        for rank in range(n_ranked):
            columns[rank, rows] = first = own.argmax(axis=1)
            sizes[rank, rows], own[each, first] = own[each, first], 0
    return columns, sizes


def _rounded(sizes: np.ndarray) -> np.ndarray:
    """To three digits, so that a million rows share their texts."""
    units = 10.0 ** (np.floor(np.log10(sizes)) - 2)
    return (sizes / units).round() * units


def _fact(pushes: Pushes, column: int, band: int, outcome: int) -> str:
    """The row's band. It has one bound only, if all values on the other side push as hard."""
    bands, own = pushes.bands[column], pushes.by_band[column][:, outcome]
    test = bands.conditions[band]
    if isinstance(test, Interval) and band >= (first := len(bands.field.special_values)):
        below, above = ((side >= own[band]).all() for side in (own[first:band], own[band:-1]))
        if below and not above:
            test = replace(test, lower=-math.inf)
        elif above and not below:
            test = replace(test, upper=math.inf)
    text = condition_text(test, bands.field)
    # What is a merit by itself can still count against a row, in a rule of several columns.
    is_shared = pushes.shares[column] @ pushes.is_joint > 0
    is_merit = is_shared and own[band] <= pushes.usual.own[column, outcome]
    return f"{text}, in combination" if is_merit else text


def _size_text(card: Scorecard, size: float, outcome: int) -> str:
    if card.classes is not None:
        return count_text(round(size) if size >= 1 else float(f"{size:.1g}"), "point")
    if card._multiplies:
        return f"{math.expm1(size if outcome else -size):+.1%}"
    return f"{'-+'[outcome]}{figure_text(size, digits=3)}"
