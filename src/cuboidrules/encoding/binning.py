"""Chooses each column's codes, and indexes rows by them."""

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.conditions import BITS
from cuboidrules.encoding.index import (
    BLOCK_WORDS,
    FIRST_SYMBOL_CODE,
    MISSING_CODE,
    UNLISTED_CODE,
    Bins,
    Index,
    code_column,
    cut_column,
    index_rows,
)
from cuboidrules.jit.threads import Threads
from cuboidrules.tables.schema import Field, Kind

_BINS = 63  # With the missing code, an interval's bits fill one word.
_FEWEST_BINS, _MOST_BINS = 16, 2048


def bin_columns(
    fields: tuple[Field, ...],
    values: np.ndarray,
    outputs: np.ndarray,
    n_classes: int,
    threads: Threads,
) -> tuple[Bins, np.ndarray]:
    """Quantile bins for ordered columns and one code per symbol; and the codes of `values`.

    `n_classes` is 0 for regression, whose `outputs` are bands. Row order does not matter.
    """
    nominal = np.array([field.kind is Kind.NOMINAL for field in fields])
    stepped, coarse = np.zeros((2, len(fields)), dtype=bool)
    edges: list[np.ndarray] = [np.empty(0)] * len(fields)
    codes = np.empty(values.shape, np.uint16)
    most, repeated = n_bins(len(outputs), n_classes), _rare_rows(outputs)

    def bin_span(first: int, end: int) -> None:
        scratch = np.empty(min(64 * BLOCK_WORDS, len(outputs)), np.uint64)
        for column in range(first, end):
            cells = values[column]
            if nominal[column]:
                edges[column] = np.zeros(FIRST_SYMBOL_CODE + len(fields[column].symbols))
                by_symbol = np.arange(FIRST_SYMBOL_CODE, len(edges[column]) + 2, dtype=np.uint16)
                by_symbol[-2:] = UNLISTED_CODE, MISSING_CODE  # The table's are -2 and -1.
                by_symbol.take(cells.astype(np.intp), out=codes[column], mode="wrap")
                continue
            ordered, own = np.concatenate([cells, cells[repeated]]), np.zeros(1 + most)
            if special_values := fields[column].special_values:
                ordered[np.isin(ordered, special_values)] = np.nan
            ordered.sort()
            n_edges, stepped[column], coarse[column] = cut_column(ordered, own[1:])
            edges[column] = own[: 1 + n_edges]
            code_column(edges[column], cells, scratch, codes[column])
            for special in reversed(special_values):
                edges[column] = np.insert(edges[column], 1, -np.inf)
                codes[column] += codes[column] != MISSING_CODE
                codes[column, cells == special] = 1

    threads.spread(bin_span, len(fields), 8 * values.size)
    start = np.cumsum([0, *map(len, edges)], dtype=np.uint32)
    lowest = np.array([1 + len(field.special_values) for field in fields], np.int64)
    bins = Bins(start, nominal, stepped, np.concatenate(edges), coarse, lowest)
    return bins, codes


def n_bins(n_rows: float, n_classes: int) -> int:
    """The most bins in an ordered column. `n_classes` is 0 for regression.

    A small table gets few bins, which makes thresholds between classes steadier, but a tiny one
    keeps every value. Many classes get enough for one column to tell them all apart.
    """
    if not n_classes or n_rows <= constants.TINY_TABLE:
        return _BINS
    by_rows = min(max(n_rows**0.5, _FEWEST_BINS), _BINS)
    return int(min(max(by_rows, 2 * n_classes), _MOST_BINS))


def _rare_rows(outputs: np.ndarray) -> np.ndarray:
    """A rare output's rows, over and over, so that quantile bins are fine where it lies."""
    sizes = np.bincount(outputs)
    repeats = len(outputs) // (4 * len(sizes) * np.maximum(sizes, 1))
    repeats *= (sizes >= _FEWEST_BINS) & (len(sizes) <= _BINS // 2)
    rows = np.flatnonzero(repeats.take(outputs))
    return rows.repeat(repeats.take(outputs[rows]))


def most_codes(bins: Bins) -> int:
    return int((bins.start[1:] - bins.start[:-1]).max())


def condition_width(bins: Bins) -> int:
    """The length of one packed condition."""
    return BITS + -(-most_codes(bins) // 64)


def build_index(
    bins: Bins, values: np.ndarray, codes: np.ndarray, source: np.ndarray, threads: Threads
) -> Index:
    """Index the rows `source` of some values and their codes."""
    n_words = -(-len(source) // 64)
    index = Index(
        values,
        source.astype(np.uint32),
        np.empty((len(source), len(values)), np.uint16),
        np.empty((len(bins.edges), n_words), np.int64),
    )

    def index_span(first: int, end: int) -> None:
        scratch = np.zeros((most_codes(bins) + 1, BLOCK_WORDS), np.int64)
        index_rows(bins.start, codes, index, scratch, first, end)

    threads.spread(index_span, n_words, 4 * index.codes.size)
    return index
