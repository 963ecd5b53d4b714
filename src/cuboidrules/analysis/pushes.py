"""How far each column of a scorecard pushes a row towards an outcome, which reasons are ranked by.

An outcome is a class, or in a regression a lower (0) or a higher (1) prediction.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cuboidrules.models.column_bands import ColumnBands, tested_bands, tested_by
from cuboidrules.models.scorecard import Scorecard

_TIE = 1e-6  # Of equal pushes the earlier column's is larger, however a PMML scorer rounds.
_SHARE_BITS = 24  # Shares of so many binary places add up to whole points exactly.


class Pushes:
    """Arrays by line follow `card._lines`, and those by column `card.columns`."""

    def __init__(self, card: Scorecard) -> None:
        self.card, self.bands = card, list(tested_bands(card))
        effects = card._effects[:-1]
        if len(card.start) > 1:
            self.by_line = effects - effects.mean(axis=1, keepdims=True)
        else:
            is_for_first = card.classes is not None and card.points_for == card.classes[0]
            self.by_line = effects * ([1, -1] if is_for_first else [-1, 1])
        self.shares = np.zeros((len(card.columns), len(effects)))
        for index, line in enumerate(card._lines):
            columns = list(map(card.columns.index, tested_by(line)))
            self.shares[columns, index] = list(_equal_shares(len(columns)))
        self.by_band = list(map(self._by_band, self.bands))

        # What a row is compared with, by column and outcome. Without counts it is the least push.
        is_own = self.shares == 1
        self.is_shared = (self.shares * ~is_own) @ abs(effects).sum(axis=1) > 0
        self.own_baselines = np.reshape(
            [own.min(axis=0) for own in self.by_band], (-1, self.n_outcomes)
        )
        unit = _TIE if card.classes else _TIE**2 * abs(effects).max(initial=0)
        ties = unit * np.arange(1, len(card.columns) + 1)[:, np.newaxis]
        self.least = self.own_baselines + (self.shares * ~is_own) @ self.by_line.clip(max=0) + ties
        self.baselines = self.least
        if card.counts is not None:
            weights = card.counts.by_line.line_weights
            usual = self.by_line * (weights[:-1] / weights[-1])[:, np.newaxis]
            self.baselines, self.own_baselines = self.shares @ usual + ties, is_own @ usual

    @property
    def n_outcomes(self) -> int:
        return self.by_line.shape[1]

    def of_rows(self, multiples: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """By row and column: the push towards the row's outcome, beyond the baseline."""
        pushes = (multiples.T * self.by_line.T[outcomes]) @ self.shares.T
        beyond = pushes - self.baselines.T[outcomes]
        # Under a strict cut-off, a row is declined though it beats the average in every column.
        unexplained = np.flatnonzero(beyond.max(axis=1, initial=0) <= 0)
        beyond[unexplained] = pushes[unexplained] - self.least.T[outcomes[unexplained]]
        return beyond

    def _by_band(self, bands: ColumnBands) -> np.ndarray:
        """The push of a column's own terms, by band and outcome."""
        lines = [self.card._lines.index(term) for term in bands.terms]
        alone = replace(self.card, terms=bands.terms, knock_outs=(), counts=None)
        return alone.apply(bands.examples) @ self.by_line[lines]


def _equal_shares(n_columns: int) -> Iterator[float]:
    share = 2**_SHARE_BITS // n_columns / 2**_SHARE_BITS
    yield 1 - share * (n_columns - 1)
    yield from [share] * (n_columns - 1)
