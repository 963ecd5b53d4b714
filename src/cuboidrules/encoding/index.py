"""Rows as small codes and as bitsets, so that counting is AND and popcount.

Each column's codes:

    ordered column  0 missing | 1, 2, ... its special values, if any, and then bins, lowest first
    nominal column  0 missing | 1 unlisted symbols | 2, 3, ... symbols
"""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.bits import fill, mask_of, word_of
from cuboidrules.jit.compiling import favour_size, lean_kernel, pasted

MISSING_CODE = 0
UNLISTED_CODE = 1
FIRST_SYMBOL_CODE = 2
BLOCK_WORDS = 32  # Rows are indexed in blocks whose bitsets stay in the fastest cache.


class Bins(NamedTuple):
    """Where codes come from. Column j owns the cells start[j] to start[j + 1], one per code."""

    start: np.ndarray  # uint32, (n_columns + 1,)
    nominal: np.ndarray  # bool, (n_columns,)
    stepped: np.ndarray  # bool, (n_columns,): each bin is one of some evenly spaced values
    edges: np.ndarray  # float64, (n_cells,): the lowest value of each bin; -inf if it is special
    coarse: np.ndarray  # bool, (n_columns,): some bin holds more than one value
    lowest: np.ndarray  # int64, (n_columns,): the first code after the special values


class Index(NamedTuple):
    values: np.ndarray  # float64, (n_columns, any): NaN if missing; nominal: the table's code
    source: np.ndarray  # uint32, (n_rows,): each row's place in `values`
    codes: np.ndarray  # uint16, (n_rows, n_columns)
    at_most: np.ndarray  # int64, (n_cells, n_words): the rows whose code is this one or lower


@pasted
def _cut_column(ordered: np.ndarray, edges: np.ndarray) -> tuple[int, int]:
    """Choose bin edges from sorted values. Returns how many, and how many values differ."""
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
    return n_edges, n_distinct


@lean_kernel
def cut_column(ordered: np.ndarray, edges: np.ndarray) -> tuple[int, bool, bool]:
    """Fill `edges` from values sorted with NaN last. Gives their number, `stepped` and `coarse`."""
    favour_size()
    n_edges, n_distinct = _cut_column(ordered, edges)
    stepped = 2 < n_edges == n_distinct
    for edge in range(n_edges if stepped else 0):
        # An equality is safe only on numbers that a database's narrow floats hold exactly.
        is_exact = edges[edge] * 4 == np.floor(edges[edge] * 4)
        stepped &= is_exact and edges[edge] == edges[0] + edge * (edges[1] - edges[0])
    return n_edges, stepped, n_distinct > n_edges


@lean_kernel
def code_column(
    edges: np.ndarray, values: np.ndarray, scratch: np.ndarray, codes: np.ndarray
) -> None:
    """Write each value's code, given its column's cells of `Bins.edges`. `scratch` is uint64."""
    for first in range(0, len(values), len(scratch)):
        block = values[first : first + len(scratch)]
        fill(scratch, 1)
        # A binary search whose steps all rows take together, so that none waits or branches.
        span = len(edges) - 1
        while span > 1:
            half = np.uint64(span >> 1)
            for row in range(len(block)):
                scratch[row] += half * np.uint64(edges[scratch[row] + half] <= block[row])
            span -= span >> 1
        for row in range(len(block)):
            codes[np.uint64(first + row)] = scratch[row] * np.uint64(block[row] == block[row])


@lean_kernel
def index_rows(
    start: np.ndarray,
    by_column: np.ndarray,
    index: Index,
    scratch: np.ndarray,
    first_word: int,
    end_word: int,
) -> None:
    """Fill `codes` and `at_most` for a span of rows, from codes laid out like `index.values`.

    `scratch` is zeroed int64, (most codes + 1, BLOCK_WORDS).
    """
    _, source, codes, at_most = index
    for block in range(first_word, end_word, BLOCK_WORDS):
        n_words = min(BLOCK_WORDS, end_word - block)
        sources = source[block * 64 : (block + n_words) * 64]
        for column in range(len(by_column)):
            first, end = start[column], start[column + 1]
            for row in range(len(sources)):
                code = by_column[column, sources[row]]
                codes[np.uint64(block * 64 + row), column] = code
                scratch[code, word_of(row)] |= mask_of(row)
            for cell in range(end - first):
                for word in range(n_words):
                    scratch[cell + 1, word] |= scratch[cell, word]
                    at_most[first + cell, np.uint64(block + word)] = scratch[cell, word]
                    scratch[cell, word] = 0
            fill(scratch[end - first], 0)
