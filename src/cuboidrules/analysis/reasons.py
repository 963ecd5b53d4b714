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
    texts = [""]
    texts += (f"{conditions_text(r.conditions, card._fields)} (knock-out)" for r in card.knock_outs)
    chosen = np.zeros((n_reasons, table.n_rows), np.int32)
    for outcome in np.flatnonzero(np.bincount(outcomes)).tolist() if card.columns else ():
        rows = np.flatnonzero(outcomes == outcome)
        causes, sizes = _strongest(card, table.take(rows), outcome, knock_outs[rows], n_reasons)
        places, own = _worded(card, outcome, causes.ravel(), sizes.ravel())
        chosen[: len(sizes), rows] = len(texts) + places.reshape(sizes.shape)
        texts += own
    decided = np.flatnonzero(knock_outs < len(card.knock_outs))
    chosen[:, decided] = np.vstack([1 + knock_outs[decided], chosen[:-1, decided]])
    return texts, chosen


def _strongest(
    card: Scorecard, table: Table, outcome: int, knock_outs: np.ndarray, n_reasons: int
) -> tuple[np.ndarray, np.ndarray]:
    """By rank and row: what pushes hardest, as `band * n_columns + column`, and how hard."""
    pushes, n_columns = card._pushes, len(card.columns)
    shape = min(n_reasons, n_columns), table.n_rows
    causes, sizes = np.empty(shape, np.intp), np.empty(shape)
    # A knock-out that decides has named its columns already.
    is_free = np.vstack([pushes.shares.T[: len(card.knock_outs)] == 0, np.ones(n_columns)])
    all_bands = np.array([own.of_rows(table).astype(np.int32) for own in pushes.bands])
    for rows, multiples in card._multiples(table):
        bands, own = all_bands[:, rows], is_free.take(knock_outs[rows], axis=0)
        own *= pushes.of_rows(multiples[:-1], bands, outcome).T
        each = np.arange(len(own))
        for rank in range(len(sizes)):
            first = own.argmax(axis=1)
            causes[rank, rows] = bands[first, each] * n_columns + first
            sizes[rank, rows], own[each, first] = own[each, first], 0
    return causes, sizes


def _worded(
    card: Scorecard, outcome: int, causes: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Each push's place among the texts, which are built once however many rows share them."""
    exact, distinct = pd.factorize(sizes)
    codes, rounded = pd.factorize(_rounded(distinct))
    amounts = [_size_text(card, size, outcome) if size else "" for size in rounded.tolist()]
    places, keys = pd.factorize(causes * len(amounts) + codes.take(exact))
    fact, texts = cache(partial(_fact, card._pushes, outcome)), []
    for cause, code in (divmod(key, len(amounts)) for key in keys.tolist()):
        texts.append(amounts[code] and f"{fact(cause)} ({amounts[code]})")
    return places, texts


def _rounded(sizes: np.ndarray) -> np.ndarray:
    """To three digits, and to 0 where nothing pushes."""
    units = 10.0 ** (np.floor(np.log10(np.where(sizes > 0, sizes, 1))) - 2)
    return (sizes.clip(0) / units).round() * units


def _fact(pushes: Pushes, outcome: int, cause: int) -> str:
    """The row's band. It has one bound only, if all values on the other side push as hard."""
    band, column = divmod(cause, len(pushes.bands))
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
