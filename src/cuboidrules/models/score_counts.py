"""What a table's rows add up to under a scorecard. Counts of parts add up to the whole table's."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.models.cases import Weighing, weigh_rows
from cuboidrules.models.privacy import are_too_few
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_tuple, read_labels, read_values
lazy from cuboidrules.models.scorecard import Scorecard

ROWS, CASES = range(2)  # The columns of sizes.


class Moment(IntEnum):
    """The columns of a regression's sums. Targets are taken from START, lest squares cancel."""

    ROWS = 0
    TARGET = 1
    SQUARED_TARGET = 2
    ERROR = 3  # The prediction minus the target.
    ABSOLUTE_ERROR = 4
    SQUARED_ERROR = 5


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """Sums over rows, under their sample weights: a column for each class, or for each `Moment`.

    Attributes
    ----------
    by_term : ndarray of shape (n_terms + 1, n_sums)
        The rows that each rule covers, and last all rows. Under a linear term, a row counts once
        for each of its steps.
    scores : ndarray of shape (n_scores,)
        Rising values of `Scorecard.scores`. Each starts a band that reaches up to the next.
    by_score : ndarray of shape (n_scores, n_sums)
    is_regression : bool
    term_sizes, score_sizes : ndarray of shape (n_lines, 2)
        For each line of `by_term` and of `by_score`: its rows, unweighted, and its cases.
    has_amounts : bool
        Whether the weights are amounts, and not counts of rows.
    """

    by_term: np.ndarray
    scores: np.ndarray
    by_score: np.ndarray
    is_regression: bool
    term_sizes: np.ndarray
    score_sizes: np.ndarray
    has_amounts: bool

    @property
    def term_rows(self) -> np.ndarray:
        """The printed rows of each line of `by_term`."""
        return self.term_sizes[:, ROWS] if self.has_amounts else self.rows(self.by_term)

    @property
    def score_rows(self) -> np.ndarray:
        """The printed rows of each line of `by_score`."""
        return self.score_sizes[:, ROWS] if self.has_amounts else self.rows(self.by_score)

    def rows(self, sums: np.ndarray) -> np.ndarray:
        """The weight of the rows in each line of `by_term` or `by_score`."""
        return sums[:, Moment.ROWS] if self.is_regression else sums.sum(axis=1)

    @property
    def typical(self) -> np.ndarray:
        """How many times each term applies to a row, on average."""
        rows = self.rows(self.by_term)
        return rows[:-1] / rows[-1]

    def is_like(self, other: ScoreCounts) -> bool:
        """Whether both are of one table. These may have gaps, for privacy."""
        is_close = np.isclose(other.by_term, self.by_term, 1e-9, 1e-6)
        return bool((is_close | np.isnan(self.by_term)).all())

    def band_of(self, scores: np.ndarray) -> np.ndarray:
        """The line of `by_score` for each score. The first band is open below."""
        return np.searchsorted(self.scores[1:], scores, side="right")

    def banded(self, n_bands: int) -> ScoreCounts:
        """The same counts in at most so many bands, of about as many rows each."""
        if len(self.scores) <= n_bands:
            return self
        rows = self.score_rows
        bands = np.minimum((rows.cumsum() - rows / 2) * n_bands // rows.sum(), n_bands - 1)
        return self._joined(np.unique(bands, return_index=True)[1])

    def private(self, is_line: np.ndarray) -> ScoreCounts:
        """A regression's counts, with no figure of the target that comes from too few cases."""
        cases, total = self.term_sizes[:, CASES], self.term_sizes[-1, CASES]
        # The few that a rule leaves out show as well, and a line's last step may hold one row.
        is_private = are_too_few(cases, total) | are_too_few(total - cases, total) | is_line
        by_term = self.by_term.copy()
        by_term[is_private, Moment.TARGET :] = np.nan
        firsts, held, left = [0], 0.0, total
        for band, own in enumerate(self.score_sizes[:-1, CASES].tolist(), start=1):
            held, left = held + own, left - own
            if not are_too_few(np.array([held, left]), total).any():
                firsts, held = [*firsts, band], 0.0
        return replace(self._joined(np.array(firsts)), by_term=by_term)

    def _joined(self, firsts: np.ndarray) -> ScoreCounts:
        by_band, sizes = (np.add.reduceat(own, firsts) for own in (self.by_score, self.score_sizes))
        return replace(self, scores=self.scores[firsts], by_score=by_band, score_sizes=sizes)

    def scaled(self, factor: float) -> ScoreCounts:
        return replace(self, by_term=self.by_term * factor, by_score=self.by_score * factor)

    def __add__(self, other: ScoreCounts) -> ScoreCounts:
        scores = np.union1d(self.scores, other.scores)
        by_score, sizes = np.zeros((len(scores), self.by_term.shape[1])), np.zeros((len(scores), 2))
        for part in (self, other):
            bands = np.searchsorted(scores, part.scores)
            by_score[bands] += part.by_score
            sizes[bands] += part.score_sizes
        return ScoreCounts(
            self.by_term + other.by_term,
            scores,
            by_score,
            self.is_regression,
            self.term_sizes + other.term_sizes,
            sizes,
            self.has_amounts or other.has_amounts,
        )


def count_labelled(card: Scorecard, X: Any, y: Any, weights: Any) -> ScoreCounts:
    """Count rows whose target is as the user gave it."""
    table = card.read(X)
    if card.classes is None:
        values = read_values(y, table.n_rows)
        return count_rows(card, table, values, weigh_rows(card, X, values, weights))
    labels, codes = read_labels(y, table.n_rows)
    code_of = {label: code for code, label in enumerate(card.classes)}
    target = np.array([code_of.get(label, -1) for label in label_tuple(labels)]).take(codes)
    is_unknown = target < 0 if weights is None else (target < 0) & (weights > 0)
    if is_unknown.any():
        raise ValueError(
            f"The target holds {label_tuple(labels)[codes[is_unknown.argmax()]]!r}, which is none "
            f"of the scorecard's classes {', '.join(map(repr, card.classes[:20]))}. "
            "Convert the target to those labels, or drop such rows."
        )
    target = np.maximum(target, 0)
    weighing = Weighing() if weights is None else weigh_rows(card, X, target, weights)
    return count_rows(card, table, target, weighing)


def count_rows(
    card: Scorecard, table: Table, target: np.ndarray, weighing: Weighing
) -> ScoreCounts:
    """`table` is from `card.read`. `target` holds positions in the classes, or values."""
    n_sums = len(card.classes or Moment)
    by_term, scores = np.zeros((len(card) + 1, n_sums)), np.empty(table.n_rows)
    errors = np.empty(table.n_rows if card.classes is None else 0)
    weights = np.ones(table.n_rows) if weighing.weights is None else weighing.weights
    sizes = np.sign(weights), weights if weighing.cases is None else weighing.cases
    term_sizes = np.zeros((len(card) + 1, 2))
    for rows, multiples in card._multiples(table):
        totals = card._totals(multiples)
        scores[rows] = card._scores(totals)
        if card.classes is None:
            errors[rows] = totals[:, 0] - target[rows]
            sums = _moments(target[rows] - card.start[0], errors[rows], weights[rows])
        else:
            sums = (target[rows] == np.arange(n_sums)[:, np.newaxis]) * weights[rows]
        by_term += multiples @ sums.T
        term_sizes += multiples @ np.column_stack([own[rows] for own in sizes])

    bands, distinct = pd.factorize(scores, sort=True)
    by_score: np.ndarray
    if card.classes is None:
        moments = _moments(target - card.start[0], errors, weights)
        by_score = np.column_stack([np.bincount(bands, moment) for moment in moments])
    else:
        cells = np.bincount(bands * n_sums + target, weights, len(distinct) * n_sums)
        by_score = cells.reshape(-1, n_sums)
    occurs = by_score.any(axis=1)  # A row of weight 0 is no row.
    score_sizes = np.column_stack([np.bincount(bands, own) for own in sizes])[occurs]
    by_band = distinct[occurs], by_score[occurs]
    return ScoreCounts(
        by_term, *by_band, card.classes is None, term_sizes, score_sizes, weighing.are_amounts
    )


def _moments(offsets: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    moments = np.array([np.ones(len(errors)), offsets, offsets**2, errors, abs(errors), errors**2])
    moments *= weights
    return moments
