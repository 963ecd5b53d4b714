"""How far each column of a scorecard pushes a row towards an outcome, which reasons are ranked by.

An outcome is a class, or in a regression a lower (0) or a higher (1) prediction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cuboidrules.models.column_bands import ColumnBands, tested_bands, tested_by
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, count_steps

_LINE_BANDS = 20  # So that the bound in a reason lies close to the row's value.
_TIE = 1e-6  # Of equal pushes the earlier column's is larger, however a PMML scorer rounds.
_SHARE_BITS = 24  # Shares of so many binary places add up to whole points exactly.


class Baseline(NamedTuple):
    """The pushes that a row's are compared with."""

    own: np.ndarray  # Of each column's own terms, by outcome.
    joint: np.ndarray  # Of each line, by outcome. It is 0 but for rules of several columns.


class Pushes:
    """Arrays by line follow `card._lines`, and those by column `card.columns`."""

    def __init__(self, card: Scorecard) -> None:
        self.card, self.bands = card, list(tested_bands(card, line_bands=_LINE_BANDS))
        effects = card._effects[:-1]
        if len(card.start) > 1:
            self.by_line = effects - effects.mean(axis=1, keepdims=True)
        else:
            is_for_first = card.classes is not None and card.points_for == card.classes[0]
            self.by_line = effects * ([1, -1] if is_for_first else [-1, 1])
        self.n_outcomes = self.by_line.shape[1]

        self.shares = np.zeros((len(card.columns), len(effects)))
        for index, line in enumerate(card._lines):
            columns = list(map(card.columns.index, tested_by(line)))
            self.shares[columns, index] = list(_equal_shares(len(columns)))
        is_own = self.shares == 1
        self.is_joint = ~is_own.any(axis=0) & effects.any(axis=1)
        self.passes = list(map(self._passes, self.bands))
        self.by_band = [
            (p * own) @ self.by_line for p, own in zip(self.passes, is_own, strict=True)
        ]

        unit = _TIE if card.classes else _TIE**2 * abs(effects).max(initial=0)
        ties = unit * np.arange(1, len(card.columns) + 1)[:, np.newaxis]
        least = np.reshape([own.min(axis=0) for own in self.by_band], (-1, self.n_outcomes))
        self.least = Baseline(least + ties, self.by_line.clip(max=0) * self.is_joint[:, np.newaxis])
        self.usual = self.least  # Without counts, the average row is not known.
        if card.counts is not None:
            weights = card.counts.by_line.line_weights
            means = self.by_line * (weights[:-1] / weights[-1])[:, np.newaxis]
            self.usual = Baseline(is_own @ means + ties, means * self.is_joint[:, np.newaxis])

    def of_rows(self, multiples: np.ndarray, bands: np.ndarray, outcome: int) -> np.ndarray:
        """By column and row. The arguments are by line and row, and by column and row."""
        pushes = self._beyond(self.usual, multiples, bands, outcome)
        # Under a strict cut-off, a row is declined though it beats the average in every column.
        rows = np.flatnonzero(pushes.max(axis=0, initial=0) <= 0)
        pushes[:, rows] = self._beyond(self.least, multiples[:, rows], bands[:, rows], outcome)
        return pushes

    def _beyond(
        self, baseline: Baseline, multiples: np.ndarray, bands: np.ndarray, outcome: int
    ) -> np.ndarray:
        joint = self.shares * baseline.joint[:, outcome]
        pushes = (self.shares * self.by_line[:, outcome]) @ multiples
        pushes -= (joint.sum(axis=1) + baseline.own[:, outcome])[:, np.newaxis]
        # A column that meets its part of a rule is no reason why the row misses that rule.
        for column, line in np.argwhere(joint).tolist():
            is_met = self.passes[column][:, line].take(bands[column]) > multiples[line]
            pushes[column] += is_met * joint[column, line]
        return pushes

    def _passes(self, bands: ColumnBands) -> np.ndarray:
        """By band and line: whether it meets the line's test of this column, or its steps."""
        field, lines, examples = bands.field, self.card._lines, bands.examples
        parts = [[test for test in line.conditions if test.column == field.name] for line in lines]
        blocks = Matcher(parts, examples.schema).match_all(examples)
        passes = np.hstack([holds[:-1].copy() for _, _, holds in blocks])
        for index, line in enumerate(lines):
            if isinstance(line, LinearTerm) and line.column == field.name:
                count_steps(line, examples.columns[0], passes[index], field.special_values)
        return passes.T


def _equal_shares(n_columns: int) -> Iterator[float]:
    share = 2**_SHARE_BITS // n_columns / 2**_SHARE_BITS
    yield 1 - share * (n_columns - 1)
    yield from [share] * (n_columns - 1)
