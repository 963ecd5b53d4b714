"""Rows as small codes and as bitsets, so that counting is AND and popcount.

Each column's codes:

    line column     0 missing | 1, 2, ... bins, lowest first
    nominal column  0 missing | 1 unlisted symbols | 2, 3, ... symbols

A *test* is one int64 array: a column, then one bit for each of its codes that passes.
"""

from typing import NamedTuple

import numpy as np

from cuboidrules.kernels.bits import fill, lowest_bit
from cuboidrules.kernels.compiling import helper, kernel

MISSING_CODE = 0
UNLISTED_CODE = 1
FIRST_SYMBOL_CODE = 2
_BLOCK_WORDS = 8  # One cache line of every bitset.


class Bins(NamedTuple):
    """Where codes come from. Column j owns the cells start[j] to start[j + 1], one per code."""

    start: np.ndarray  # uint32, (n_columns + 1,)
    nominal: np.ndarray  # bool, (n_columns,)
    edges: np.ndarray  # float64, (n_cells,): the lowest value of each bin
    coarse: np.ndarray  # bool, (n_columns,): some bin holds more than one value


class Index(NamedTuple):
    values: np.ndarray  # float64, (n_columns, n_rows): NaN if missing; nominal: the table's code
    codes: np.ndarray  # uint16, (n_rows, n_columns)
    at_most: np.ndarray  # int64, (n_cells, n_words): the rows whose code is this one or lower


@helper
def _cut_column(ordered: np.ndarray, edges: np.ndarray) -> int:
    """Choose bin edges from sorted values, and return how many."""
    n_values = len(ordered)
    while n_values and np.isnan(ordered[n_values - 1]):
        n_values -= 1
    # A frequent value counts as one bin's worth, so the rest share the other bins.
    heavy = n_values / len(edges)
    mass, n_distinct, run = 0.0, 0, 0
    for position in range(n_values):
        run += 1
        if position + 1 == n_values or ordered[position + 1] != ordered[position]:
            mass += min(run, heavy)
            n_distinct += 1
            run = 0
    step = 0.0 if n_distinct <= len(edges) else mass / (len(edges) - 1)
    edges[0] = ordered[0] if n_values else 0.0
    n_edges, filled = 1, 0.0
    for position in range(n_values - 1):
        run += 1
        if ordered[position + 1] != ordered[position]:
            filled += min(run, heavy)
            run = 0
            if filled >= step and n_edges < len(edges):
                edges[n_edges] = ordered[position + 1]
                n_edges += 1
                filled = min(filled - step, step / 2)
    return n_edges


@kernel
def cut_columns(ordered: np.ndarray, edges: np.ndarray, n_edges: np.ndarray) -> None:
    """Fill `edges` (n_columns, most bins) and `n_edges` from columns sorted with NaN last."""
    for column in range(len(ordered)):
        n_edges[column] = _cut_column(ordered[column], edges[column])


@helper
def bin_of(edges: np.ndarray, value: float) -> int:
    """The code of a value, given its column's cells of `Bins.edges`."""
    code, span = 1, len(edges) - 1
    while span > 1:
        half = span >> 1
        code += half * (edges[np.uint64(code + half)] <= value)
        span -= half
    return code


@kernel
def index_rows(bins: Bins, index: Index, first_word: int, end_word: int) -> None:
    """Fill `codes` and the zeroed `at_most` for a span of rows, and raise `bins.coarse`."""
    values, codes, at_most = index
    for block in range(first_word, end_word, _BLOCK_WORDS):
        block_end = min(block + _BLOCK_WORDS, end_word)
        for column in range(len(values)):
            first, end = bins.start[column], bins.start[column + 1]
            edges = bins.edges[first:end]
            nominal, coarse = bins.nominal[column], False
            for row in range(block * 64, min(block_end * 64, len(codes))):
                value = values[column, row]
                if nominal:  # The table's codes are -1 for missing and -2 for unlisted.
                    code = int(value) + FIRST_SYMBOL_CODE if value >= 0 else -1 - int(value)
                elif np.isnan(value):
                    code = MISSING_CODE
                else:
                    code = bin_of(edges, value)
                    coarse |= edges[code] != value
                codes[row, column] = code
                at_most[first + code, row >> 6] |= 1 << (row & 63)
            if coarse:
                bins.coarse[column] = True
            for cell in range(first + 1, end):
                for word in range(block, block_end):
                    at_most[cell, word] |= at_most[cell - 1, word]


@helper
def start_test(test: np.ndarray, column: int) -> None:
    """Make a test that nothing passes."""
    fill(test, 0)
    test[0] = column


@helper
def allow(test: np.ndarray, first_code: int, last_code: int) -> None:
    for word in range(first_code >> 6, (last_code >> 6) + 1):
        low, high = max(first_code - word * 64, 0), min(last_code - word * 64, 63)
        test[1 + word] |= (-1 << low) & ~(-2 << high)


@helper
def allows(test: np.ndarray, code: int) -> bool:
    return (test[1 + (code >> 6)] >> (code & 63)) & 1 != 0


@helper
def passing_rows(
    start: np.ndarray, at_most: np.ndarray, test: np.ndarray, rows: np.ndarray
) -> None:
    """Write the bitset of the rows that pass a test, as far as `rows` is long."""
    fill(rows, 0)
    first = start[test[0]]
    # A run of codes is the difference of two cumulative bitsets, so XOR those at every change.
    for word in range(1, len(test)):
        above = test[word + 1] << 63 if word + 1 < len(test) else 0
        changes = test[word] ^ (((test[word] >> 1) & ~(-1 << 63)) | above)
        while changes:
            cumulative = at_most[first + (word - 1) * 64 + lowest_bit(changes)]
            changes &= changes - 1
            for position in range(len(rows)):
                rows[position] ^= cumulative[position]
