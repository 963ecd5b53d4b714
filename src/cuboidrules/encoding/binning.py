"""Chooses each column's codes, and indexes rows by them."""

import numpy as np

from cuboidrules.kernels.index import FIRST_SYMBOL_CODE, Bins, Index, cut_columns, index_rows
from cuboidrules.kernels.threads import Threads
from cuboidrules.tables.schema import Field, Kind

MAX_BINS = 63  # With the missing code, a line column's test is one word.
MIN_BINS = 63
_QUANTILE_ROWS = 8192


def choose_bins(fields: tuple[Field, ...], values: np.ndarray, outputs: np.ndarray) -> Bins:
    """Quantile bins for line columns, from rows in random order; one code per symbol."""
    nominal = np.array([field.kind is Kind.NOMINAL for field in fields])
    n_codes = np.array([FIRST_SYMBOL_CODE + len(field.symbols) for field in fields])
    ordered = values[np.ix_(~nominal, _quantile_rows(outputs))]
    ordered = np.ascontiguousarray(ordered)
    ordered.sort(axis=1)
    most = int(np.clip(np.sqrt(len(outputs)), MIN_BINS, MAX_BINS))
    line_edges = np.empty((len(ordered), most))
    n_edges = np.empty(len(ordered), np.int64)
    cut_columns(ordered, line_edges, n_edges)
    n_codes[~nominal] = 1 + n_edges

    start = np.zeros(len(fields) + 1, np.uint32)
    start[1:] = np.cumsum(n_codes)
    edges = np.zeros(start[-1])
    used = np.arange(most) < n_edges[:, np.newaxis]
    edges[(start[:-1][~nominal, np.newaxis] + 1 + np.arange(most))[used]] = line_edges[used]
    return Bins(start, nominal, edges, np.zeros(len(fields), dtype=bool))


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
        np.zeros((len(bins.edges), n_words), np.int64),
    )
    threads.spread(lambda first, end: index_rows(bins, index, first, end), n_words, 5 * values.size)
    return index
