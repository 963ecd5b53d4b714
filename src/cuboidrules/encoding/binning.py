"""Chooses each column's codes, and indexes rows by them."""

import numpy as np

from cuboidrules.kernels.index import BLOCK_WORDS, FIRST_SYMBOL_CODE, Bins, Index, cut_columns, index_rows
from cuboidrules.kernels.threads import Threads
from cuboidrules.tables.schema import Field, Kind

_BINS = 63  # With the missing code, a line column's test is one word.
_MOST_BINS = 2047
MIN_BINS = 63
_QUANTILE_ROWS = 8192


def choose_bins(fields: tuple[Field, ...], values: np.ndarray, outputs: np.ndarray) -> Bins:
    """Quantile bins for line columns, from rows in random order; one code per symbol."""
    nominal = np.array([field.kind is Kind.NOMINAL for field in fields])
    n_codes = np.array([FIRST_SYMBOL_CODE + len(field.symbols) for field in fields])
    ordered = values[np.ix_(~nominal, _quantile_rows(outputs))]
    ordered = np.ascontiguousarray(ordered)
    ordered.sort(axis=1)
    most = n_bins(int(outputs.max()) + 1)
    if MIN_BINS < 63: most = int(np.clip(np.sqrt(len(outputs)), MIN_BINS, most))
    line_edges = np.zeros((len(ordered), most))
    n_edges = np.empty(len(ordered), np.int64)
    cut_columns(ordered, line_edges, n_edges)
    n_codes[~nominal] = 1 + n_edges

    start = np.zeros(len(fields) + 1, np.uint32)
    start[1:] = np.cumsum(n_codes)
    edges = np.zeros(start[-1])
    used = np.arange(most) < n_edges[:, np.newaxis]
    edges[(start[:-1][~nominal, np.newaxis] + 1 + np.arange(most))[used]] = line_edges[used]
    stepped = np.zeros(len(fields), dtype=bool)
    successive = (line_edges == np.floor(line_edges[:, :1]) + np.arange(most)) | ~used
    whole = (ordered == np.floor(ordered)) | np.isnan(ordered)
    stepped[~nominal] = successive.all(axis=1) & whole.all(axis=1) & (n_edges > 2) & (n_edges < most)
    return Bins(start, nominal, stepped, edges, np.zeros(len(fields), dtype=bool))


def n_bins(n_outputs: int) -> int:
    """The most bins in a line column. There are enough for one column to tell all classes apart."""
    return min(max(_BINS, 2 * n_outputs), _MOST_BINS)


def _quantile_rows(outputs: np.ndarray) -> np.ndarray:
    """Rows to take quantiles of. A rare output's repeat, so that bins are fine where it lies."""
    rows = np.arange(min(len(outputs), _QUANTILE_ROWS))
    sizes = np.bincount(outputs)
    least = len(rows) // (4 * len(sizes))
    rare = np.flatnonzero((sizes > 0) & (sizes * len(rows) < least * len(outputs)))
    if len(sizes) > 32:
        return rows
    return np.concatenate([rows, *(np.resize(np.flatnonzero(outputs == r), least) for r in rare)])


def build_index(bins: Bins, values: np.ndarray, threads: Threads) -> Index:
    n_words = -(-values.shape[1] // 64)
    index = Index(
        values,
        np.empty(values.shape[::-1], np.uint16),
        np.empty((len(bins.edges), n_words), np.int64),
    )

    def index_span(first: int, end: int) -> None:
        scratch = np.zeros((np.diff(bins.start).max() + 1, BLOCK_WORDS), np.int64)
        index_rows(bins, index, scratch, np.empty(64 * BLOCK_WORDS, np.uint64), first, end)

    threads.spread(index_span, n_words, 5 * values.size)
    return index
