"""Finds where numbers lie among rising cuts, several times as fast as `np.searchsorted`."""

from collections.abc import Sequence

import numpy as np

from cuboidrules.jit.compiling import lean_kernel
from cuboidrules.tables.table import MISSING

_AT_ONCE = 4  # Cuts are padded with infinity to a multiple of this.
_MOST_SCANNED = 32  # Up to here, comparing with every cut in SIMD beats a binary search.


class Cuts:
    """They part the numbers into spans `cut < value <= next`."""

    def __init__(self, cuts: Sequence[float]) -> None:
        self._cuts = np.array([*cuts, *[np.inf] * (-len(cuts) % _AT_ONCE)], np.float64)

    def spans_of(self, values: np.ndarray) -> np.ndarray:
        """How many cuts lie below each value, or MISSING."""
        spans = np.empty(len(values), np.intp)
        _count_below(kernel_input(values), self._cuts, spans)
        return spans


def kernel_input(values: np.ndarray) -> np.ndarray:
    """A column as contiguous, read-only float64. Each other kind of array would compile again."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.setflags(write=False)
    return view


@lean_kernel
def _count_below(values: np.ndarray, cuts: np.ndarray, spans: np.ndarray) -> None:
    for row in range(len(values)):
        spans[row] = 0 if values[row] == values[row] else MISSING
    if len(cuts) <= _MOST_SCANNED:
        for at in range(0, len(cuts), _AT_ONCE):
            a, b, c, d = cuts[at], cuts[at + 1], cuts[at + 2], cuts[at + 3]
            for row in range(len(values)):
                value = values[row]
                spans[row] += int(value > a) + int(value > b) + int(value > c) + int(value > d)
        return
    # All rows take each step of the search together, so that no step waits or branches.
    remaining = len(cuts) + 1
    while remaining > 1:
        half = remaining // 2
        for row in range(len(values)):
            spans[row] += half * (values[row] > cuts[spans[row] + half - 1])
        remaining -= half
