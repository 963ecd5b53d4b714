"""The one encoding that turns a mixed table with missing values into a clusterer's float matrix."""

from dataclasses import dataclass

import numpy as np

from cuboidrules.tables.row_ids import FEWEST_IDS, is_dense
from cuboidrules.tables.schema import Kind
from cuboidrules.tables.table import MISSING, Table, missing_in

_MOST_SYMBOLS = 32
_WIDEST_SPAN = 8.0  # About the span of a standardized bell curve.


def mean_and_deviation(values: np.ndarray) -> tuple[float, float]:
    """The mean, and the mean absolute deviation from it, which is exactly 0 for a constant."""
    # Sorted, the sums do not depend on row order. Scaled by a power of two, they cannot overflow.
    values = np.sort(values)
    if values[0] == values[-1]:
        return float(values[0]), 0.0
    exponent = np.frexp(max(-values[0], values[-1]))[1]
    values = np.ldexp(values, -exponent)
    mean = values.mean()
    return float(np.ldexp(mean, exponent)), float(np.ldexp(abs(values - mean).mean(), exponent))


@dataclass(frozen=True, slots=True)
class NumericEncoding:
    """Standardizes numbers, times and ordered levels, and flags missing and common symbols.

    Constant, empty and id columns give no coordinate; `ignored` names them.
    """

    scales: dict[int, tuple[float, float]]  # By position, a numeric column's mean and scale.
    flags: dict[int, list[int]]  # By position, the codes that get a coordinate of 0 or 1.
    ignored: tuple[str, ...]

    @classmethod
    def learn(cls, table: Table) -> NumericEncoding:
        scales: dict[int, tuple[float, float]] = {}
        ids: dict[int, tuple[float, float]] = {}
        flags = {}
        for at, (field, column) in enumerate(zip(table.fields, table.columns, strict=True)):
            if field.kind is Kind.NOMINAL:
                flags[at] = _common_codes(column)
                continue
            values = column[~np.isnan(column)].astype(np.float64)
            flags[at] = [MISSING] if 0 < len(values) < len(column) else []
            if len(values) and values.min() < values.max():
                is_id = field.kind is Kind.NUMBER and len(column) >= FEWEST_IDS and is_dense(column)
                (ids if is_id else scales)[at] = _mean_and_scale(values)
        scales = scales if scales or any(flags.values()) else ids
        ignored = [f.name for at, f in enumerate(table.fields) if not (at in scales or flags[at])]
        return cls(scales, flags, tuple(ignored))

    @property
    def width(self) -> int:
        """At least 1: clusterers refuse a matrix without columns."""
        return max(1, len(self.scales) + sum(map(len, self.flags.values())))

    def encode(self, table: Table) -> np.ndarray:
        """A finite float64 matrix of shape (n_rows, width). The table has the learned columns."""
        coordinates = []
        for at, (field, column) in enumerate(
            zip(table.fields, table.finite().columns, strict=True)
        ):
            if at in self.scales:
                coordinates.append(_standardized(column, *self.scales[at]))
            for code in self.flags[at]:
                coordinates.append(missing_in(field, column) if code == MISSING else column == code)
        return np.array(coordinates or [np.zeros(table.n_rows)], dtype=np.float64).T.copy()


def _standardized(column: np.ndarray, mean: float, scale: float) -> np.ndarray:
    """Missing values lie at the mean."""
    with np.errstate(over="ignore"):
        scores = (column.astype(np.float64) / 2 - mean / 2) / scale * 2
    # Only new rows get this far out; their squares must stay finite.
    return np.where(np.isnan(scores), 0.0, scores.clip(-1e6, 1e6))


def _mean_and_scale(values: np.ndarray) -> tuple[float, float]:
    mean, deviation = mean_and_deviation(values)
    # A column that is nearly always 0 has a tiny deviation, and would outweigh all others.
    return mean, max(deviation, float(values.max() / _WIDEST_SPAN - values.min() / _WIDEST_SPAN))


def _common_codes(column: np.ndarray) -> list[int]:
    """The commonest codes, MISSING among them. A code that no two rows share groups nothing."""
    counts = np.bincount(column[column >= MISSING].astype(np.intp) - MISSING)
    if np.count_nonzero(counts == 1) > max(FEWEST_IDS, 0.9 * len(column)):
        return []
    commonest = np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]
    return [int(at) + MISSING for at in np.sort(commonest) if 1 < counts[at] < len(column)]
