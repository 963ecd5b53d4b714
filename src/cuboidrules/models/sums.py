"""What each rule's rows add up to. Sums over parts of a table add up to the whole table's."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cuboidrules.jit.summing import group_sums
from cuboidrules.models.cases import Weighing
from cuboidrules.models.privacy import are_too_few
from cuboidrules.models.rule import ClassTally, ValueTally
from cuboidrules.tables.cells import in_order


@dataclass(frozen=True)
class ClassSums:
    """The weight of the rows by deciding rule and class: `counts` is (n_rules, n_classes)."""

    classes: tuple[Any, ...]
    counts: np.ndarray
    rows: np.ndarray | None = None  # By rule, if the weights are amounts.

    @classmethod
    def of(
        cls,
        deciding: np.ndarray,
        n_rules: int,
        classes: tuple[Any, ...],
        codes: np.ndarray,
        weighing: Weighing,
    ) -> ClassSums:
        cells = deciding * len(classes)
        cells += codes
        counts = _weight_by(cells, weighing.weights, n_rules * len(classes))
        return cls(classes, counts.reshape(n_rules, -1), _rows_by(deciding, weighing, n_rules))

    @property
    def weights(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def n_rows(self) -> np.ndarray:
        return self.weights if self.rows is None else self.rows

    def over(self, classes: tuple[Any, ...]) -> ClassSums:
        """The same counts laid out by `classes`, which include the present ones."""
        position = {label: index for index, label in enumerate(classes)}
        counts = np.zeros((len(self.counts), len(classes)))
        counts[:, [position[label] for label in self.classes]] = self.counts
        return ClassSums(classes, counts, self.rows)

    def __add__(self, other: ClassSums) -> ClassSums:
        classes = tuple(in_order(dict.fromkeys(self.classes + other.classes)))
        counts = self.over(classes).counts + other.over(classes).counts
        return ClassSums(classes, counts, _added_rows(self, other))

    def scaled(self, factor: float) -> ClassSums:
        return replace(self, counts=self.counts * factor)

    def tallies(self, shares: np.ndarray) -> list[ClassTally]:
        rows = [None] * len(shares) if self.rows is None else self.rows.tolist()
        counts, own = (map(tuple, each.tolist()) for each in (self.counts, shares))
        return list(map(ClassTally, counts, own, rows, strict=True))


@dataclass(frozen=True)
class ValueSums:
    """By deciding rule: the rows' weight, their target's mean, and its squares about that mean."""

    weights: np.ndarray
    means: np.ndarray  # 0 where there are no rows.
    squares: np.ndarray
    absolute_errors: np.ndarray  # Summed against each rule's THEN; 0 if none was given.
    cases: np.ndarray
    rows: np.ndarray | None = None  # If the weights are amounts.

    @classmethod
    def of(
        cls,
        deciding: np.ndarray,
        n_rules: int,
        values: np.ndarray,
        weighing: Weighing,
        outputs: np.ndarray | None = None,
    ) -> ValueSums:
        def total(terms: np.ndarray) -> np.ndarray:
            weights = weighing.weights
            return group_sums(deciding, terms if weights is None else terms * weights, n_rules)

        def about(centres: np.ndarray) -> np.ndarray:
            offsets = centres.take(deciding)
            return np.subtract(values, offsets, out=offsets)

        weights = _weight_by(deciding, weighing.weights, n_rules)
        means = total(values) / np.where(weights > 0, weights, 1)
        offsets = about(means)
        squares = total(np.square(offsets, out=offsets))
        errors = (
            np.zeros(n_rules) if outputs is None else total(np.abs(about(outputs), out=offsets))
        )
        cases = _weight_by(deciding, weighing.cases, n_rules)
        return cls(weights, means, squares, errors, cases, _rows_by(deciding, weighing, n_rules))

    @property
    def n_rows(self) -> np.ndarray:
        return self.weights if self.rows is None else self.rows

    @property
    def are_private(self) -> np.ndarray:
        """Which rules have too few cases for their figures to be kept."""
        return are_too_few(self.cases, self.cases.sum())

    @property
    def stds(self) -> np.ndarray:
        stds = np.sqrt(self.squares / np.where(self.weights > 0, self.weights, 1))
        # A spread within the mean's own rounding error is none.
        return np.where(stds <= 4 * np.spacing(np.abs(self.means)), 0, stds)

    def __add__(self, other: ValueSums) -> ValueSums:
        # Chan, Golub and LeVeque's update: plain sums of squares would cancel for large means.
        weights = self.weights + other.weights
        share = other.weights / np.where(weights > 0, weights, 1)
        shift = other.means - self.means
        return ValueSums(
            weights,
            self.means + shift * share,
            self.squares + other.squares + shift**2 * self.weights * share,
            self.absolute_errors + other.absolute_errors,
            self.cases + other.cases,
            _added_rows(self, other),
        )

    def scaled(self, factor: float) -> ValueSums:
        names = "weights", "squares", "absolute_errors"
        return replace(self, **{name: getattr(self, name) * factor for name in names})

    def tallies(self) -> list[ValueTally]:
        amounts = [None] * len(self.means) if self.rows is None else self.weights.tolist()
        figures = (each.tolist() for each in (self.n_rows, self.means, self.stds))
        return [
            replace(tally, mean=math.nan, std=math.nan) if is_private else tally
            for tally, is_private in zip(
                map(ValueTally, *figures, amounts, strict=True), self.are_private, strict=True
            )
        ]


Sums = ClassSums | ValueSums


def _weight_by(groups: np.ndarray, weights: np.ndarray | None, n_groups: int) -> np.ndarray:
    if weights is None:
        return np.bincount(groups, minlength=n_groups).astype(np.float64)
    return group_sums(groups, weights, n_groups)


def _rows_by(groups: np.ndarray, weighing: Weighing, n_groups: int) -> np.ndarray | None:
    return np.bincount(groups, weighing.rows, n_groups) if weighing.are_amounts else None


def _added_rows(first: Sums, second: Sums) -> np.ndarray | None:
    return None if first.rows is None and second.rows is None else first.n_rows + second.n_rows
