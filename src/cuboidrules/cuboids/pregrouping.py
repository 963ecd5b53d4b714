"""Groups each output's rows with a classical clusterer, so that merging starts among like rows."""

from typing import Any

import numpy as np

from cuboidrules.cuboids.sampled_clustering import cluster_sample
from cuboidrules.tables.numeric_encoding import NumericEncoding
from cuboidrules.tables.table import Table

_SAMPLE_ROWS = 1_000  # Per output. Quadratic methods take milliseconds at this size.


def pregroup(clusterer: Any, table: Table, outputs: np.ndarray, seed: int) -> np.ndarray:
    """Each row's group, numbered from 0 without holes. No group mixes outputs.

    An output's noise rows form one more group. The clusterer itself is left untouched.
    """
    encoding = NumericEncoding.learn(table)
    by_output = np.argsort(outputs, kind="stable")
    groups = np.empty(table.n_rows, dtype=np.int64)
    n_groups = 0
    for rows in np.split(by_output, np.flatnonzero(np.diff(outputs[by_output])) + 1):
        _, labels = cluster_sample(clusterer, encoding, table.take(rows), _SAMPLE_ROWS, int(seed))
        found, numbers = np.unique(labels, return_inverse=True)
        groups[rows] = n_groups + numbers
        n_groups += len(found)
    return groups
