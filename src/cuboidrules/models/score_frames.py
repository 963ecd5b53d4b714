"""A scorecard as frames: its terms with their figures, and each row's reasons."""

from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.models.explanation import N_REASONS, read_in_memory, with_row_values, worded
from cuboidrules.models.figures import by_rule, line_squares, mean_figures, rate_figures
from cuboidrules.models.intervals import ratio
from cuboidrules.models.literals import value_text
from cuboidrules.models.measuring import Measures
from cuboidrules.models.misses import Misses
from cuboidrules.models.score_counts import Moment, ScoreCounts
from cuboidrules.models.terms import LinearTerm, PointsRule, Term
from cuboidrules.models.wording import Fields, conditions_text, term_text
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.models.scorecard import Scorecard

_N_CANDIDATES = N_REASONS + 2  # Two terms may give the same reason.


def terms_frame(card: Scorecard) -> pd.DataFrame:
    """One row for each term and for START. Figures are NaN until the scorecard is counted."""
    columns = _wording(card) | {"n_conditions": [*(term.n_conditions for term in card), 0]}
    figures = term_figures(card, card.counts)
    columns |= {n: figures[n] for n in ("rows", "mean", "rate_of", "rate", "lift") if n in figures}
    clusters = [getattr(term, "cluster", None) for term in card]
    return by_rule(card, columns | {"cluster": pd.array([*clusters, None], dtype="Int64")})


def evaluation_frame(
    card: Scorecard, counts: ScoreCounts, measures: Measures | None = None
) -> pd.DataFrame:
    """Without `measures`, the counts are the scorecard's own."""
    figures = term_figures(card, counts, measures)
    if measures is not None:
        level = "mean" if card.classes is None else "rate"
        # No rule takes rows from another, so each stands alone already.
        figures |= {f"{name}_alone": figures[name] for name in ("rows", level)}
        if card.counts is not None:
            trained = term_figures(card, card.counts)
            figures |= {f"training_{name}": trained[name] for name in ("rows", "coverage", level)}
    return by_rule(card, _wording(card) | figures)


def term_figures(
    card: Scorecard, counts: ScoreCounts | None, measures: Measures | None = None
) -> dict[str, Any]:
    """Figures of the rows that each rule covers, and last of all rows. A linear term has none."""
    sums = np.full((len(card) + 1, len(card.classes or Moment)), np.nan)
    is_rule = np.array([*(isinstance(term, PointsRule) for term in card), True])
    if counts is not None:
        sums[is_rule] = counts.by_term[is_rule]
    weights = sums[:, [Moment.ROWS]] if card.classes is None else sums
    squares = line_squares(card, weights, weights[-1], measures)
    squares = np.where(is_rule[:, np.newaxis], squares, np.nan)
    rows = weights.sum(axis=1)
    printed = rows if counts is None else np.where(is_rule, counts.term_rows, np.nan)
    figures = {"rows": printed, "coverage": ratio(printed, printed[-1])}
    if card.classes is None:
        means = ratio(sums, weights)
        offsets = means[:, Moment.TARGET]
        stds = np.sqrt(np.maximum(means[:, Moment.SQUARED_TARGET] - offsets**2, 0))
        return figures | {
            **mean_figures(rows, squares, offsets + card.start[0], stds, measures),
            "bias": means[:, Moment.ERROR],
            "mae": means[:, Moment.ABSOLUTE_ERROR],
            "rmse": np.sqrt(means[:, Moment.SQUARED_ERROR]),
        }
    if card.points_for is None and card.event is None:
        shown = abs(card.points_matrix).argmax(axis=1)  # The class that each term is most about.
    else:
        shown = np.full(len(rows), card.reported_class())
    figures["rate_of"] = label_array(card.classes).take(shown)
    figures |= rate_figures("rate", sums, squares, shown)
    return figures | {"lift": ratio(figures["rate"] * rows[-1], sums[-1, shown])}


def _wording(card: Scorecard) -> dict[str, Any]:
    columns: dict[str, Any] = {"conditions": [*(term_text(t, card.fields) for t in card), "START"]}
    points = card.points_matrix if card.classes is None else card.points_matrix.astype(np.int64)
    return columns | dict(zip(_points_names(card), points.T, strict=True))


def _points_names(card: Scorecard) -> list[str]:
    if card.classes is None or card.points_for is not None:
        return ["points"]
    return [f"points for {value_text(label)}" for label in card.classes]


def explanation_frame(card: Scorecard, X: Any) -> pd.DataFrame:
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
    texts = [text for term in card for text in _reason_texts(term, card.fields)]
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
    points = card.points_matrix[:-1]
    if card.classes is None:
        towards = points[:, 0]
    elif card.points_for is None:
        towards = (points - points.mean(axis=1, keepdims=True)).T[card._codes(totals)]
    else:
        is_for_event = card.classes[card.reported_class()] == card.points_for
        towards = points[:, 0] if is_for_event else -points[:, 0]
    # Without counts, the typical row is the one that START alone scores.
    excess = np.subtract(multiples.T, 0 if card.counts is None else card.counts.typical, order="C")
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
