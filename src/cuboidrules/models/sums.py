"""What the rows of each line of a model add up to. Those of a table's parts give the whole's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.models.terms import Term
from cuboidrules.tables.cells import in_order

_ARRAYS = ("weights", "squares", "rows", "cases", "moments")


class Moment(IntEnum):
    """The weighted sums of a regression. An error is the prediction minus the target."""

    TARGET = 0  # Taken from the line's origin, lest squares cancel.
    SQUARED_TARGET = 1
    ERROR = 2
    ABSOLUTE_ERROR = 3
    SQUARED_ERROR = 4
    CUBED_ERROR = 5


@dataclass(frozen=True, eq=False)
class Sums:
    """Arrays with an entry for each line: a rule, a term or a band. What is not known is NaN."""

    classes: tuple[Any, ...] | None
    weights: np.ndarray  # (n_lines, n_classes), or one column in a regression.
    squares: np.ndarray  # The same of w² / cases, which tells the evidence: see `intervals`.
    rows: np.ndarray  # Unweighted.
    cases: np.ndarray
    moments: np.ndarray  # (n_lines, len(Moment)), or no columns for classes.
    origins: np.ndarray
    has_amounts: bool = False  # Whether the weights are amounts, and not counts of rows.

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def line_weights(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    @property
    def n_rows(self) -> np.ndarray:
        """The rows as they are printed."""
        return self.rows if self.has_amounts else self.line_weights

    def average(self, moment: Moment) -> np.ndarray:
        return ratio(self.moments[:, moment], self.line_weights)

    @property
    def means(self) -> np.ndarray:
        return self.origins + self.average(Moment.TARGET)

    @property
    def stds(self) -> np.ndarray:
        variances = self.average(Moment.SQUARED_TARGET) - self.average(Moment.TARGET) ** 2
        stds = np.sqrt(variances.clip(0))
        # A spread within the mean's own rounding error is none.
        return np.where(stds <= 4 * np.spacing(np.abs(self.means)), 0, stds)

    def rates(self, shown: Any) -> np.ndarray:
        """Each line's share of its shown class."""
        return ratio(self.weights[np.arange(len(self)), shown], self.line_weights)

    def over(self, classes: tuple[Any, ...] | None) -> Sums:
        """The same sums, laid out by these classes."""
        if classes is None or classes == self.classes:
            return self
        own = {label: code for code, label in enumerate(self.classes or ())}
        columns = [own.get(label, -1) for label in classes]
        padded = np.pad([self.weights, self.squares], ((0, 0), (0, 0), (0, 1)))
        weights, squares = padded[:, :, columns]
        return replace(self, classes=classes, weights=weights, squares=squares)

    def scaled(self, factor: float) -> Sums:
        weights, moments = self.weights * factor, self.moments * factor
        squares = self.squares * factor * factor
        return replace(self, weights=weights, squares=squares, moments=moments)

    def divided(self, divisors: np.ndarray) -> Sums:
        """Each line by its own number."""
        return self._each(lambda array: (array.T / divisors).T)

    def take(self, lines: Any) -> Sums:
        return replace(self._each(lambda array: array[lines]), origins=self.origins[lines])

    def blanked(self, lines: np.ndarray) -> Sums:
        """With nothing known of these lines."""
        return self._each(lambda array: np.where(lines, np.nan, array.T).T)

    def grouped(self, groups: np.ndarray, n_groups: int) -> Sums:
        """Add each line to its group's."""

        def added(array: np.ndarray) -> np.ndarray:
            totals = np.zeros((n_groups, *array.shape[1:]))
            np.add.at(totals, groups, array)
            return totals

        origins, by_weight = np.zeros(n_groups), np.argsort(self.line_weights, kind="stable")
        origins[groups[by_weight]] = self.origins[by_weight]  # That of the heaviest line stays.
        return replace(self._about(origins[groups])._each(added), origins=origins)

    def total(self) -> Sums:
        """One line for all."""
        return self.grouped(np.zeros(len(self), np.intp), 1)

    @np.errstate(over="ignore", invalid="ignore")  # An edited file may hold any number.
    def _about(self, origins: np.ndarray) -> Sums:
        if self.classes is not None:
            return self
        moments, shifts = self.moments.copy(), (self.origins - origins) * (self.line_weights > 0)
        moved = self.line_weights * shifts
        moments[:, Moment.SQUARED_TARGET] += shifts * (2 * moments[:, Moment.TARGET] + moved)
        moments[:, Moment.TARGET] += moved
        return replace(self, moments=moments, origins=origins)

    def _each(self, function: Callable[[np.ndarray], np.ndarray]) -> Sums:
        changed: dict[str, Any] = {name: function(getattr(self, name)) for name in _ARRAYS}
        return replace(self, **changed)


def stacked(parts: Sequence[Sums]) -> Sums:
    """The lines of all parts, over all their classes."""
    classes = parts[0].classes
    if any(part.classes != classes for part in parts):
        classes = tuple(in_order({label for part in parts for label in part.classes or ()}))
    parts = [part.over(classes) for part in parts]
    weights, squares, rows, cases, moments, origins = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("weights", "squares", "n_rows", "cases", "moments", "origins")
    )
    has_amounts = any(part.has_amounts for part in parts)
    return Sums(classes, weights, squares, rows, cases, moments, origins, has_amounts)


def added(parts: Sequence[Sums]) -> Sums:
    """The sums of a table, from those of its parts on the same lines."""
    n_lines = len(parts[0])
    return stacked(parts).grouped(np.tile(np.arange(n_lines), len(parts)), n_lines)


@dataclass(frozen=True, eq=False)
class Bands:
    """Rows by a scorecard's score. Each of the rising `scores` starts a band."""

    scores: np.ndarray
    sums: Sums

    def each(self, function: Callable[[Sums], Sums]) -> Bands:
        return Bands(self.scores, function(self.sums))

    def coarsened(self, n_bands: int) -> Bands:
        """At most so many bands, of about as many rows each."""
        if len(self.scores) <= n_bands:
            return self
        rows = self.sums.n_rows
        bands = np.minimum((rows.cumsum() - rows / 2) * n_bands // rows.sum(), n_bands - 1)
        return self.joined(bands)

    def joined(self, keys: np.ndarray) -> Bands:
        """One band for those with equal keys, in the order of the keys."""
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        return Bands(self.scores[firsts], self.sums.grouped(groups, len(firsts)))


class Unscaled(NamedTuple):
    """The points by which a scorecard's rows were banded, before `scaled` rounded them."""

    start: float
    terms: tuple[Term, ...]
    scalings: tuple[tuple[float, float], ...] = ()  # The shift and slope of each since.


def rescaled(scores: np.ndarray, shift: float, slope: float) -> np.ndarray:
    return np.floor(shift + slope * scores + 0.5)


@dataclass(frozen=True, eq=False)
class Counts:
    """One table under a list or a scorecard."""

    # The rows that each rule of a list decides. Or those that each knock-out and term covers, and
    # last all rows; under a straight line, a row counts once for each of its steps.
    by_line: Sums
    alone: Sums | None = None  # The rows that meet each rule, if they have been counted.
    bands: Bands | None = None  # Of a scorecard.
    # If it has knock-outs: the rows that each decides, and last those that are left to the points.
    by_knock_out: tuple[Bands, ...] = ()
    by_column: Sums | None = None  # The rows of all its `column_bands`, if they have been counted.
    unscaled: Unscaled | None = None

    @property
    def whole(self) -> Sums:
        """One line for all rows."""
        return self.by_line.total() if self.bands is None else self.by_line.take([-1])

    def each(self, function: Callable[[Sums], Sums]) -> Counts:
        alone = self.alone and function(self.alone)
        bands = self.bands and self.bands.each(function)
        by_knock_out = tuple(own.each(function) for own in self.by_knock_out)
        by_column = self.by_column and function(self.by_column)
        return Counts(function(self.by_line), alone, bands, by_knock_out, by_column, self.unscaled)

    def is_like(self, other: Counts) -> bool:
        """Whether both are of one table: equal sums on every line are its fingerprint."""
        own, others = (
            np.column_stack([s.weights, *([] if s.classes else [s.means, s.stds])])
            for s in (self.by_line, other.by_line)
        )
        if self.by_line.classes != other.by_line.classes or np.isnan(self.by_line.weights).any():
            return False
        # Privacy may have left a gap in either.
        return not (abs(own - others) > 1e-7 * abs(others).max(axis=1, keepdims=True)).any()


def ratio(top: Any, bottom: Any) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)
