"""A condition on one column, packed into one int64 array for the kernels.

    column | lower threshold | upper threshold | one bit for each code that passes ...

A threshold is 0 while its bound lies on a bin's edge. Else it holds the bits of a float inside the
first or last bin, and the values from the lower up to, but without, the upper pass.
"""

import numpy as np

from cuboidrules.encoding.index import Index
from cuboidrules.jit.bits import fill, lowest_bit, mask_of, popcount, word_of
from cuboidrules.jit.compiling import favour_size, helper, lean_kernel

COLUMN, LOWER, UPPER, BITS = range(4)
HAS_LOWER, HAS_UPPER = 1, 2  # Flags for a condition's bounds.


@helper
def start_condition(condition: np.ndarray, column: int) -> None:
    """Make a condition that nothing passes."""
    fill(condition, 0)
    condition[COLUMN] = column


@helper
def allow(condition: np.ndarray, first_code: int, last_code: int) -> None:
    favour_size()
    for word in range(word_of(first_code), word_of(last_code) + 1):
        low, high = max(first_code - word * 64, 0), min(last_code - word * 64, 63)
        condition[BITS + word] |= (np.int64(-1) << low) & ~(np.int64(-2) << high)


@helper
def allows(condition: np.ndarray, code: int) -> bool:
    return condition[BITS + word_of(code)] & mask_of(code) != 0


@helper
def toggle(condition: np.ndarray, code: int) -> None:
    condition[BITS + word_of(code)] ^= mask_of(code)


@helper
def run_of(condition: np.ndarray) -> tuple[int, int]:
    """The first bin that an interval touches, and the one after the last; or (0, 0)."""
    favour_size()
    first = n_allowed = 0
    for word in range(len(condition) - 1, BITS - 1, -1):
        bins = condition[word] & ~1 if word == BITS else condition[word]
        if bins:
            first = (word - BITS) * 64 + lowest_bit(bins)
            n_allowed += popcount(bins)
    return first, first + n_allowed


@helper
def bin_of(edges: np.ndarray, value: float) -> int:
    """The code of a value, given its column's cells of `Bins.edges`."""
    code, span = 1, len(edges) - 1
    while span > 1:
        half = span >> 1
        code += half * (edges[np.uint64(code + half)] <= value)
        span -= half
    return code + (edges[code] == -np.inf)  # No range takes in a special value.


@lean_kernel
def thresholds_of(edges: np.ndarray, condition: np.ndarray) -> tuple[float, float]:
    """The values that pass an interval: low <= value < high."""
    first, end = run_of(condition)
    low = edges[first] if first > 1 and edges[first - 1] > -np.inf else -np.inf
    high = edges[end] if end < len(edges) else np.inf
    if condition[LOWER]:
        low = np.int64(condition[LOWER]).view(np.float64)
    if condition[UPPER]:
        high = np.int64(condition[UPPER]).view(np.float64)
    return low, high


@lean_kernel
def set_thresholds(edges: np.ndarray, condition: np.ndarray, low: float, high: float) -> None:
    """Make an interval pass low <= value < high. Missing values pass as before."""
    or_missing = condition[BITS] & 1
    start_condition(condition, condition[COLUMN])
    condition[BITS] = or_missing
    first, last = bin_of(edges, low), bin_of(edges, high)
    # Zero is stored as -0.0, whose bits are not 0.
    if low > edges[first]:
        condition[LOWER] = np.float64(low if low else -0.0).view(np.int64)
    if edges[last] < high < np.inf:
        condition[UPPER] = np.float64(high if high else -0.0).view(np.int64)
    allow(condition, first, last - (high <= edges[last]))


@helper
def passing_codes(
    start: np.ndarray, at_most: np.ndarray, condition: np.ndarray, rows: np.ndarray
) -> None:
    """Write the bitset of the rows whose code passes, as far as `rows` is long."""
    fill(rows, 0)
    first = start[condition[COLUMN]]
    # A run of codes is the difference of two cumulative bitsets, so XOR those at every change.
    for word in range(BITS, len(condition)):
        above = condition[word + 1] << 63 if word + 1 < len(condition) else 0
        changes = condition[word] ^ (((condition[word] >> 1) & ~(-1 << 63)) | above)
        while changes:
            cumulative = at_most[first + (word - BITS) * 64 + lowest_bit(changes)]
            changes &= changes - 1
            for position in range(len(rows)):
                rows[position] ^= cumulative[position]


@helper
def passing_rows(start: np.ndarray, index: Index, condition: np.ndarray, rows: np.ndarray) -> None:
    """Write the bitset of the rows that pass a condition, as far as `rows` is long."""
    favour_size()
    values, source, _, at_most = index
    passing_codes(start, at_most, condition, rows)
    column = condition[COLUMN]
    for side in range(2):
        if condition[LOWER + side]:
            threshold = np.int64(condition[LOWER + side]).view(np.float64)
            first, end = run_of(condition)
            cell = start[column] + (end - 1 if side else first)
            for word in range(len(rows)):
                remaining = at_most[cell, word] ^ at_most[cell - 1, word]
                while remaining:
                    bit = lowest_bit(remaining)
                    remaining &= remaining - 1
                    is_above = values[column, source[word * 64 + bit]] >= threshold
                    rows[word] &= ~(np.int64(is_above == side) << bit)
