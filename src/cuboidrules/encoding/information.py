"""Mutual information between each column and the output."""

import numpy as np

from cuboidrules.encoding.binning import most_codes
from cuboidrules.encoding.index import Bins
from cuboidrules.jit.compiling import favour_size, lean_kernel
from cuboidrules.jit.threads import Threads

_PRIOR_ROWS = 2.0


def mutual_information(
    bins: Bins, codes: np.ndarray, outputs: np.ndarray, weights: np.ndarray, threads: Threads
) -> np.ndarray:
    """Each column's leave-one-out estimate, in nats. `codes` is (n_columns, n_rows).

    Each row's output is predicted from the other rows in its cell, so a column of ids scores
    nothing. Only a constant column scores exactly 0.
    """
    prior = np.bincount(outputs, weights) / weights.sum()
    n_groups = int(min(max(len(outputs) ** 0.5 / 3, 4), 32))
    pooled = np.where(bins.nominal, 1, (np.diff(bins.start) + n_groups - 2) // n_groups).tolist()
    n_codes, information = np.diff(bins.start).tolist(), np.empty(len(codes))

    def measure(first: int, end: int) -> None:
        counts = np.zeros((most_codes(bins), len(prior)))
        for column in range(first, end):
            own = counts[: n_codes[column]]
            information[column] = _nats(codes[column], outputs, weights, prior, pooled[column], own)

    threads.spread(measure, len(codes), codes.size)
    information[(codes == codes[:, :1]).all(axis=1)] = 0
    # Rounded, because the order of the rows shows in a sum's last digits.
    return (information / weights.sum()).round(10)


@lean_kernel
def _nats(
    codes: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    pooled: int,
    counts: np.ndarray,
) -> float:
    """Every `pooled` bins form one cell. `counts` (n_codes, n_outputs) is zero before and after."""
    favour_size()
    for row in range(len(codes)):
        counts[codes[row], outputs[row]] += weights[row]
    nats = 0.0
    for code in range(len(counts)):
        is_last, size = code % pooled == 0 or code == len(counts) - 1, 0.0
        for output in range(len(prior)):
            size += counts[code, output]
        for output in range(len(prior)):
            count, counts[code, output] = counts[code, output], 0.0
            if not is_last:
                counts[code + 1, output] += count
            elif count > 0:
                own = min(count, 1.0)
                share = (count - own + _PRIOR_ROWS * prior[output]) / (size - own + _PRIOR_ROWS)
                nats += count * np.log(share / prior[output])
    return nats
