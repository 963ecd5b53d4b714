"""Gives each row a lot: a number from 0 to 1 that looks random, and that needs no seed.

Samples and merging take the lowest lots first. A lot follows from the row's bins in the most
telling columns, so it survives a change of row order, column order or units. Dropping another row
or a weak column changes few lots.
"""

import numpy as np

from cuboidrules.encoding.hashing import mix_in
from cuboidrules.encoding.index import Bins

GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly over the fractions.
_CELL_COLUMNS = 3
_MOST_SORTED = 262_144  # Values.


def draw_lots(
    bins: Bins,
    values: np.ndarray,
    codes: np.ndarray,
    columns: np.ndarray,
    outputs: np.ndarray,
    target: np.ndarray,
) -> np.ndarray:
    """A hash of the row's cell, and of its rank there. `columns` has the most telling first."""
    keys, n_bits = outputs.astype(np.int64), int(outputs.max()).bit_length()
    cell_bits = n_bits
    for rank, column in enumerate(columns.tolist()):
        width = int(bins.start[column + 1] - bins.start[column] - 1).bit_length()
        if n_bits + width > 63:
            break
        keys <<= width
        keys |= codes[column]
        n_bits += width
        cell_bits = n_bits if rank < _CELL_COLUMNS else cell_bits
    order = keys.argsort()
    keys = keys[order]
    # Rows with equal keys are ranked by their values. Sorting all rows so would take far longer.
    is_tied = np.append(keys[1:] == keys[:-1], False)
    tied = np.flatnonzero(is_tied | np.roll(is_tied, 1))
    rows, most = order[tied], max(_MOST_SORTED // max(len(tied), 1), 1)
    unsettled = columns[bins.coarse[columns] | (np.arange(len(columns)) >= rank)][:most]
    order[tied] = rows[
        np.lexsort([target[rows], *values[np.ix_(unsettled[::-1], rows)], keys[tied]])
    ]
    cells = keys >> (n_bits - cell_bits)
    starts = np.flatnonzero(np.concatenate(([True], cells[1:] != cells[:-1])))
    ranks = np.arange(len(keys)) - starts.repeat(np.diff(starts, append=len(keys)))
    hashes, lots = np.zeros(len(keys), np.uint64), np.empty(len(keys))
    mix_in(np.array([cells, ranks], np.float64), hashes)
    lots[order] = hashes / 2.0**64
    return lots
