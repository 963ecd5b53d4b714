"""Cuboids as arrays, with the one distance and the one union that every estimator uses."""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.bits import mask_of, word_of
from cuboidrules.jit.compiling import helper, inlined, kernel

UNBOUNDED = 1.7976931348623157e308  # An open side: finite, so that no difference is NaN.
# Gaps are kept between these, so that none rounds to zero and no sum overflows.
_LEAST_GAP, _MOST_GAP = 1e-300, 1e300
_MOST_WIDENING = 0.5  # Below 1, so that widening takes in no further symbol or missing value.


class Cuboids(NamedTuple):
    """An interval that covers no value has lower = inf and upper = -inf."""

    lower: np.ndarray  # float64, (n_cuboids, n_columns); unused for nominal columns
    upper: np.ndarray  # the same
    words: np.ndarray  # uint64, (n_cuboids, n_words): the nominal columns' symbol bits
    missing: np.ndarray  # bool, (n_cuboids, n_columns): the component covers a missing value


# How a union joins each of those arrays.
JOINS = (np.minimum, np.maximum, np.bitwise_or, np.logical_or)


class Space(NamedTuple):
    """The metric's numbers."""

    weights: np.ndarray  # float64, (n_columns,)
    scales: np.ndarray  # float64, (n_columns,)
    word_start: np.ndarray  # int64, (n_columns + 1,): only nominal columns have words
    unlisted_bit: np.ndarray  # int64, (n_columns,): the bit for unlisted symbols; -1 if not nominal
    p: float


@kernel
def fill_elementary(space: Space, values: np.ndarray, rows: np.ndarray, cuboids: Cuboids) -> None:
    """Make the first, zeroed, cuboids hold one row each of `values` (n_columns, n_rows)."""
    for cuboid in range(len(rows)):
        for column in range(len(values)):
            value = values[column, rows[cuboid]]
            first_word = space.word_start[column]
            if first_word == space.word_start[column + 1]:
                missing = np.isnan(value)
                cuboids.lower[cuboid, column] = np.inf if missing else value
                cuboids.upper[cuboid, column] = -np.inf if missing else value
            else:
                missing = value == -1
                bit = space.unlisted_bit[column] if value == -2 else int(value)
                if bit >= 0:
                    cuboids.words[cuboid, first_word + word_of(bit)] = np.uint64(mask_of(bit))
            cuboids.missing[cuboid, column] = missing


@helper
def union(a: Cuboids, i: int, b: Cuboids, j: int, merged: Cuboids, k: int) -> None:
    """Write the smallest cuboid that holds a[i] and b[j] to merged[k]."""
    for column in range(a.lower.shape[1]):
        merged.lower[k, column] = min(a.lower[i, column], b.lower[j, column])
        merged.upper[k, column] = max(a.upper[i, column], b.upper[j, column])
        merged.missing[k, column] = a.missing[i, column] | b.missing[j, column]
    for word in range(a.words.shape[1]):
        merged.words[k, word] = a.words[i, word] | b.words[j, word]


@inlined
def _gap(space: Space, a: Cuboids, i: int, b: Cuboids, j: int, column: int) -> float:
    """How far apart two components are, on the column's scale."""
    # Unsigned indices spare the check for counting from the end.
    here, there = (np.uint64(i), np.uint64(column)), (np.uint64(j), np.uint64(column))
    first_word, end_word = space.word_start[here[1]], space.word_start[np.uint64(column + 1)]
    if first_word == end_word:
        gap = max(a.lower[here] - b.upper[there], b.lower[there] - a.upper[here])
        scaled = min(max(gap / space.scales[here[1]], _LEAST_GAP), _MOST_GAP)
        # An infinite gap means that one side covers no value.
        gap = 1.0 if gap == np.inf else scaled * (gap > 0)
    else:
        shared = a.words[here[0], np.uint64(first_word)] & b.words[there[0], np.uint64(first_word)]
        for word in range(first_word + 1, end_word):
            shared |= a.words[i, word] & b.words[j, word]
        gap = np.float64(shared == 0)
    if a.missing[here] | b.missing[there]:
        # The missing value is 1 from any other, so nothing is further from a side that covers it.
        return 0.0 if a.missing[here] & b.missing[there] else min(gap, 1.0)
    return gap


@inlined
def overlaps(space: Space, a: Cuboids, i: int, b: Cuboids, j: int, widening: float) -> bool:
    """Whether the distance is 0, once a[i]'s intervals grow each way by a share of their width."""
    for column in range(len(space.weights)):
        gap = _gap(space, a, i, b, j, column)
        if gap > 0:
            width = (a.upper[i, column] - a.lower[i, column]) / space.scales[column]
            if gap > _MOST_WIDENING or widening == 0 or gap > widening * width:
                return False
    return True


@inlined
def distance(space: Space, a: Cuboids, i: int, b: Cuboids, j: int) -> float:
    """The weighted Minkowski overlap distance. It is 0 only if every component overlaps."""
    total = largest = 0.0
    if space.p == 1.0:
        for column in range(len(space.weights)):
            total += space.weights[column] * _gap(space, a, i, b, j, column)
        return total
    for column in range(len(space.weights)):
        gap = _gap(space, a, i, b, j, column)
        if gap > largest:  # Powers are taken relative to the largest gap, so none overflows.
            total, largest = total * (largest / gap) ** space.p + space.weights[column], gap
        elif gap > 0:
            total += space.weights[column] * (gap / largest) ** space.p
    return largest * total ** (1 / space.p)


@kernel
def measure_pair(space: Space, a: Cuboids, i: int, b: Cuboids, j: int) -> float:
    return distance(space, a, i, b, j)


@kernel
def mark_outside(
    space: Space, rows: Cuboids, cuboids: Cuboids, chosen: np.ndarray, outside: np.ndarray
) -> None:
    """Fill `outside` (n_rows, n_columns): where each row's chosen cuboid does not cover it."""
    for row in range(len(chosen)):
        for column in range(len(space.weights)):
            outside[row, column] = _gap(space, rows, row, cuboids, chosen[row], column) > 0


@kernel
def mark_covered(
    space: Space, rows: Cuboids, cuboids: Cuboids, bounded: np.ndarray, covered: np.ndarray
) -> None:
    """Clear `covered` (n_cuboids, n_rows) where a row lies outside a cuboid.

    Only the pairs of cuboid and column in `bounded` are looked at.
    """
    for pair in range(len(bounded)):
        cuboid, column = bounded[pair, 0], bounded[pair, 1]
        for row in range(covered.shape[1]):
            if covered[cuboid, row]:
                covered[cuboid, row] = _gap(space, rows, row, cuboids, cuboid, column) == 0
