"""Finds equal rows, and orders rows by their content alone."""

import numpy as np

from cuboidrules.encoding.hashing import mix_in
from cuboidrules.jit.threads import Threads
from cuboidrules.tables.table import Table

_CHUNK_CELLS = 262_144


def gather(table: Table, rows: np.ndarray | slice, threads: Threads | None = None) -> np.ndarray:
    """Some rows as one float64 array, (n_columns, n_rows)."""
    n_rows = len(range(table.n_rows)[rows]) if isinstance(rows, slice) else len(rows)
    values = np.empty((len(table.columns), n_rows))

    def fill(first: int, end: int) -> None:
        for position in range(first, end):
            values[position] = table.columns[position][rows]

    (threads or Threads()).spread(fill, len(values), 4 * values.size)
    return values


def runs_of_equal_rows(prints: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in an order that looks random, and where each run of equal ones starts."""
    prints = prints.copy()
    mix_in(np.array(target, dtype=np.float64)[np.newaxis], prints)
    order = np.argsort(prints)
    prints = prints[order]
    return order, np.flatnonzero(np.concatenate(([True], prints[1:] != prints[:-1])))


def fingerprints(table: Table, threads: Threads) -> np.ndarray:
    """A hash of each row."""
    # Constant columns are skipped, so that adding one, or an id column, changes nothing.
    head = gather(table, slice(0, 256))
    varies = (head != head[:, :1]).any(axis=1) & ~np.isnan(head).all(axis=1)
    if table.n_rows > head.shape[1]:
        for position in np.flatnonzero(~varies).tolist():
            column = table.columns[position]
            varies[position] = (column != column[0]).any() and not np.isnan(column).all()
    columns = [column for column, kept in zip(table.columns, varies, strict=True) if kept]
    varying = Table(table.schema, columns, table.n_rows)
    prints = np.zeros(table.n_rows, np.uint64)
    chunk = max(_CHUNK_CELLS // max(len(columns), 1), 1024)

    def mix_chunks(first: int, end: int) -> None:
        for start in range(first * chunk, end * chunk, chunk):
            span = slice(start, start + chunk)
            mix_in(gather(varying, span), prints[span])

    threads.spread(mix_chunks, -(-table.n_rows // chunk), table.n_rows * len(columns))
    return prints
