"""Distances between numeric rows, and the checks on rows and on precomputed matrices.

Kernels take points as (n_columns, n_rows) arrays.
"""

import math
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.spatial import distance
from sklearn.utils import gen_batches

from cuboidrules.jit.compiling import helper, kernel
from cuboidrules.jit.threads import short_spans
from cuboidrules.tables.memory import check_memory

FEWER_ROWS = (
    "Cluster a sample, as cluster_table does, or use a method whose memory is linear in the "
    "rows: KMeans, ZahnMST, CURE or TVTree."
)
_LARGEST_VALUE = 1e150  # Sums of squares must stay finite.
_ROUNDING = 1e-6  # Matrices made in float32, or through dot products, are only nearly symmetric.
_EXPONENTS = {
    "manhattan": 1.0, "cityblock": 1.0, "l1": 1.0, "euclidean": 2.0, "l2": 2.0,
    "chebyshev": math.inf,
}  # fmt: skip
_SCIPY_NAMES = {
    "symmetric_binary": "hamming",
    "asymmetric_binary": "jaccard",
    "nominal": "hamming",
}
_TILE = 256


def by_column(points: np.ndarray) -> np.ndarray:
    """A writable (n_columns, n_rows) copy: the layout over which the kernels vectorize."""
    return np.array(points.T, order="C")


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view, so that a kernel compiles once whether or not the input was writable."""
    view = array.view()
    view.flags.writeable = False
    return view


def check_points(points: np.ndarray) -> np.ndarray:
    if not -_LARGEST_VALUE <= points.min() <= points.max() <= _LARGEST_VALUE:
        row, column = np.argwhere(~(abs(points) <= _LARGEST_VALUE))[0]
        if np.isnan(points[row, column]):
            raise ValueError(
                f"Column {column} holds NaN, first in row {row}. For missing values, use "
                "cluster_table, or dissimilarity_matrix with metric='precomputed'."
            )
        raise ValueError(
            f"Column {column} holds infinity or a value beyond {_LARGEST_VALUE:g}, first in row "
            f"{row}. Replace it, or rescale the column."
        )
    return points


def check_matrix(matrix: np.ndarray) -> np.ndarray:
    """Accept any symmetric, non-negative matrix with a zero diagonal, metric or not."""
    if matrix.shape[0] != matrix.shape[1]:
        check_points(matrix)
        raise ValueError(
            f"metric='precomputed' needs a square matrix of dissimilarities, not {matrix.shape}."
        )
    lowest, highest = matrix.min(), matrix.max()
    if not -math.inf < lowest <= highest < math.inf:
        raise ValueError("The precomputed matrix holds NaN or infinity. Fill in every pair.")
    if lowest < 0:
        raise ValueError("Negative values in data: a precomputed dissimilarity is at least 0.")
    if not _is_nearly_symmetric(matrix):
        raise ValueError("The precomputed matrix is not symmetric. Pass (D + D.T) / 2.")
    if matrix.diagonal().max() > _ROUNDING * highest:
        raise ValueError(
            "The precomputed matrix has a diagonal that is not zero. Pass dissimilarities, "
            "not similarities."
        )
    return read_only(matrix)


def _is_nearly_symmetric(matrix: np.ndarray) -> bool:
    """Tile by tile, so that neither a copy nor a long stride is needed."""
    for rows, columns in combinations_with_replacement(gen_batches(len(matrix), _TILE), 2):
        one, other = matrix[rows, columns], matrix[columns, rows].T
        if (one != other).any() and not np.allclose(one, other, 2 * _ROUNDING, _ROUNDING**2):
            return False
    return True


def minkowski_exponent(metric: Any, p: float) -> float | None:
    """The exponent of a metric of the Minkowski family, and None for any other."""
    if metric != "minkowski":
        return _EXPONENTS.get(metric) if isinstance(metric, str) else None
    if not p >= 1:
        raise ValueError(f"The Minkowski exponent p must be at least 1, not {p!r}.")
    return float(p)


def distance_matrix(points: np.ndarray, metric: Any, p: float) -> np.ndarray:
    """The square matrix of distances, read-only."""
    n_rows, exponent = len(points), minkowski_exponent(metric, p)
    if exponent is None:
        check_memory(12 * n_rows**2, n_rows, FEWER_ROWS)
        return read_only(distance.squareform(condensed_distances(points, metric, p)))
    check_memory(8 * n_rows**2, n_rows, FEWER_ROWS)
    matrix, columns = np.empty((n_rows, n_rows)), by_column(points)
    for start, stop in short_spans(n_rows, n_rows * points.size):
        fill_matrix(columns, exponent, start, stop, matrix)
    return read_only(matrix)


def condensed_distances(points: np.ndarray, metric: Any, p: float) -> np.ndarray:
    """The upper triangle, in SciPy's layout. The caller checks the memory."""
    return _defined(distance.pdist(points, **_scipy_options(metric, p, points)), metric)


def cross_distances(points: np.ndarray, others: np.ndarray, metric: Any, p: float) -> np.ndarray:
    return _defined(distance.cdist(points, others, **_scipy_options(metric, p, points)), metric)


def _scipy_options(metric: Any, p: float, points: np.ndarray) -> dict[str, Any]:
    exponent = minkowski_exponent(metric, p)
    if exponent is not None:
        return {"metric": "minkowski", "p": exponent}
    if metric in ("symmetric_binary", "asymmetric_binary"):
        strays = np.argwhere((points != 0) & (points != 1))
        if len(strays):
            row, column = strays[0]
            raise ValueError(
                f"metric={metric!r} needs 0 or 1, but column {column} holds "
                f"{points[row, column]:g}. Use the nominal or the mixed dissimilarity."
            )
    return {"metric": _SCIPY_NAMES.get(metric, metric)}


def _defined(distances: np.ndarray, metric: Any) -> np.ndarray:
    if distances.size and not 0 <= distances.min() <= distances.max() < math.inf:
        raise ValueError(
            f"metric={metric!r} is negative, infinite or undefined for some pair of rows. "
            "Rescale the columns, or choose another metric."
        )
    return distances


@helper
def squared_distances(columns: np.ndarray, point: np.ndarray, count: int, out: np.ndarray) -> None:
    """Fill out[:count] with the squared Euclidean distances to the first `count` points."""
    out[:count] = 0.0
    for column in range(len(columns)):
        values, value = columns[column], point[column]
        for other in range(count):
            difference = values[other] - value
            out[other] += difference * difference


@helper
def distances_from(
    columns: np.ndarray, point: np.ndarray, count: int, exponent: float, out: np.ndarray
) -> None:
    """Fill out[:count] with the distances to the first `count` points."""
    if exponent == 2.0:
        squared_distances(columns, point, count, out)
        for other in range(count):
            out[other] = math.sqrt(out[other])
        return
    out[:count] = 0.0
    for column in range(len(columns)):
        values, value = columns[column], point[column]
        if exponent == 1.0:
            for other in range(count):
                out[other] += abs(values[other] - value)
        else:
            for other in range(count):
                out[other] = max(out[other], abs(values[other] - value))
    if 1.0 < exponent < math.inf:
        whole = int(min(exponent, 64.0))  # Whole powers are multiplied out, which is much faster.
        # Dividing by the largest difference keeps high powers from overflowing.
        for other in range(count):
            if out[other] > 0.0:
                total = 0.0
                for column in range(len(columns)):
                    ratio = abs(columns[column, other] - point[column]) / out[other]
                    total += ratio**whole if whole == exponent else ratio**exponent
                out[other] *= total ** (1.0 / exponent)


@kernel
def fill_matrix(
    columns: np.ndarray, exponent: float, start: int, stop: int, matrix: np.ndarray
) -> None:
    """Fill the rows start..stop of the square matrix. It is whole once all rows have been."""
    # Only powers take longer to compute again than to mirror, which strides through memory.
    mirrors = 1.0 < exponent < math.inf and exponent != 2.0
    for row in range(start, stop):
        count = row + 1 if mirrors else len(matrix)
        distances_from(columns, columns[:, row], count, exponent, matrix[row])
        for other in range(row if mirrors else 0):
            matrix[other, row] = matrix[row, other]
