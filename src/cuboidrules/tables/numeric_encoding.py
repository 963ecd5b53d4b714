"""The one encoding that turns a mixed table with missing values into a clusterer's float matrix."""

from dataclasses import dataclass

import numpy as np

from cuboidrules.tables.row_ids import FEWEST_IDS, is_dense
from cuboidrules.tables.schema import Kind
from cuboidrules.tables.table import MISSING, Table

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
class _Standardized:
    """A numeric column, with missing values at the mean."""

    position: int
    mean: float
    scale: float

    def encode(self, column: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            scores = (column.astype(np.float64) / 2 - self.mean / 2) / self.scale * 2
        # Only new rows get this far out; their squares must stay finite.
        return np.where(np.isnan(scores), 0.0, scores.clip(-1e6, 1e6))


@dataclass(frozen=True, slots=True)
class _Flag:
    """1 where a nominal column holds `code` or, with no code, where any other column is missing."""

    position: int
    code: int | None

    def encode(self, column: np.ndarray) -> np.ndarray:
        return np.isnan(column) if self.code is None else column == self.code


@dataclass(frozen=True, slots=True)
class NumericEncoding:
    """Standardizes numbers, times and ordered levels, and flags missing and common symbols.

    Constant, empty and id columns give no coordinate; `ignored` names them.
    """

    coordinates: tuple[_Standardized | _Flag, ...]
    ignored: tuple[str, ...]

    @classmethod
    def learn(cls, table: Table) -> NumericEncoding:
        coordinates: list[_Standardized | _Flag] = []
        ids: list[_Standardized | _Flag] = []
        for position, (field, column) in enumerate(zip(table.fields, table.columns, strict=True)):
            if field.kind is Kind.NOMINAL:
                coordinates += [_Flag(position, code) for code in _common_codes(column)]
            else:
                is_id = field.kind is Kind.NUMBER and len(column) >= FEWEST_IDS and is_dense(column)
                (ids if is_id else coordinates).extend(_numeric_coordinates(position, column))
        coordinates = coordinates or ids
        used = {coordinate.position for coordinate in coordinates}
        ignored = [field.name for at, field in enumerate(table.fields) if at not in used]
        return cls(tuple(coordinates), tuple(ignored))

    @property
    def width(self) -> int:
        """At least 1: clusterers refuse a matrix without columns."""
        return max(1, len(self.coordinates))

    def encode(self, table: Table) -> np.ndarray:
        """A finite float64 matrix of shape (n_rows, width). The table has the learned columns."""
        table = table.finite()
        transposed = np.zeros((self.width, table.n_rows))
        for index, coordinate in enumerate(self.coordinates):
            transposed[index] = coordinate.encode(table.columns[coordinate.position])
        return np.ascontiguousarray(transposed.T)


def _common_codes(column: np.ndarray) -> list[int]:
    """The commonest codes, MISSING among them. A code that no two rows share groups nothing."""
    counts = np.bincount(column[column >= MISSING].astype(np.intp) - MISSING)
    if np.count_nonzero(counts == 1) > max(FEWEST_IDS, 0.9 * len(column)):
        return []
    commonest = np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]
    return [int(at) + MISSING for at in np.sort(commonest) if 1 < counts[at] < len(column)]


def _numeric_coordinates(position: int, column: np.ndarray) -> list[_Standardized | _Flag]:
    values = column.astype(np.float64)
    values = values[~np.isnan(values)]
    if not len(values):
        return []
    coordinates: list[_Standardized | _Flag] = []
    mean, deviation = mean_and_deviation(values)
    if deviation > 0:
        # A column that is nearly always 0 has a tiny deviation, and would outweigh all others.
        least = values.max() / _WIDEST_SPAN - values.min() / _WIDEST_SPAN
        coordinates.append(_Standardized(position, mean, max(deviation, float(least))))
    if len(values) < len(column):
        coordinates.append(_Flag(position, None))
    return coordinates
