"""Moves a rule's thresholds to the best cuts between raw values, so that bins never limit them."""

import numpy as np

from cuboidrules.encoding.conditions import (
    COLUMN,
    LOWER,
    passing_rows,
    run_of,
    set_thresholds,
    thresholds_of,
)
from cuboidrules.encoding.index import Bins, Index
from cuboidrules.jit.bits import fill, intersect, list_bits
from cuboidrules.jit.compiling import favour_size, lean_kernel, pasted
from cuboidrules.search.conditions.antecedents import n_columns
from cuboidrules.search.conditions.tuning import Histograms, RowGains, row_gain

N_SLICES = 16
_MAX_ZOOMS = 64


@pasted
def _best_cut(
    values: np.ndarray, gains: np.ndarray, size: int, slices: np.ndarray
) -> tuple[float, float]:
    """A t with a high sum of the gains where value >= t, and that sum. Spoils its inputs.

    Instead of sorting, it cuts the span into slices and zooms in on the best boundary. The cut
    is inf if no row should be above it.
    """
    sums, lowest = slices[0], slices[1]
    best_cut, best, beyond = np.inf, 0.0, 0.0
    for _ in range(_MAX_ZOOMS):
        low, high = np.inf, -np.inf
        for found in range(size):
            low, high = min(low, values[found]), max(high, values[found])
        if size == 0:
            break
        half_span = max(high / 2 - low / 2, 5e-324)
        fill(sums, 0.0)
        fill(lowest, np.inf)
        for found in range(size):
            value = values[found]
            part = int((value / 2 - low / 2) / half_span * (N_SLICES - 1))
            sums[part] += gains[found]
            lowest[part] = min(lowest[part], value)
        # Zoom in on the best boundary and the occupied slice on either side of it.
        running, peak, peak_part = beyond, beyond, N_SLICES
        for part in range(N_SLICES - 1, -1, -1):
            running += sums[part]
            if running > peak + 1e-9:
                peak, peak_part = running, part
        if peak > best and peak_part < N_SLICES:
            best, best_cut = peak, lowest[peak_part]
        keep_from, keep_to = -np.inf, np.inf
        for part in range(N_SLICES):
            if part > peak_part:
                beyond += sums[part]
                keep_to = min(keep_to, lowest[part])
            elif part < peak_part and lowest[part] < np.inf:
                keep_from = lowest[part]
        kept = 0
        for found in range(size):
            if keep_from <= values[found] < keep_to:
                values[kept], gains[kept] = values[found], gains[found]
                kept += 1
        if kept == size:
            break
        size = kept
    return best_cut, best


@lean_kernel
def refine(
    bins: Bins,
    index: Index,
    row_gains: RowGains,
    reaching: np.ndarray,
    least_gain: float,
    reach: int,
    histograms: Histograms,
    space: np.ndarray,
    antecedent: np.ndarray,
) -> bool:
    """Refine the bounds of an antecedent that `tune` has just left. True if any moved.

    A bound moves by at most `reach` bins. `space` is float64, (2, n_rows + N_SLICES).
    """
    favour_size()
    values, source, _, at_most = index
    size, near, moved = n_columns(antecedent), histograms.masks[0], False
    for position in range(size):
        condition = antecedent[position]
        column = condition[COLUMN]
        edges = bins.edges[bins.start[column] : bins.start[column + 1]]
        bottom = bins.lowest[column]
        for upper in range(2 * bins.coarse[column]):
            low, high = thresholds_of(edges, condition)
            first, end = run_of(condition)
            if first < bottom or (high == np.inf if upper else low == -np.inf):
                continue
            # The bins on either side of the bound, and the one that a refined bound lies in.
            edge, is_refined = end if upper else first, condition[LOWER + upper] != 0
            lowest = max(edge - reach - is_refined * upper, bottom)
            highest = min(edge + reach - 1 + is_refined * (1 - upper), len(edges) - 1)
            below, up_to = bins.start[column] + lowest - 1, bins.start[column] + highest
            for word in range(len(near)):
                near[word] = reaching[word] & (at_most[up_to, word] ^ at_most[below, word])
            for other in range(size):
                if other != position:
                    intersect(histograms.passing[other], near)
            sign, n_kept, present = 2.0 * upper - 1.0, 0, 0.0
            for found in range(list_bits(near, histograms.rows)):
                row = histograms.rows[found]
                value = values[column, source[row]]
                if value >= low if upper else value < high:
                    gain = -row_gain(row_gains, row)
                    space[0, n_kept], space[1, n_kept] = sign * value, gain
                    n_kept += 1
                    present += gain * (value >= high if upper else value < low)
            # The cut lies next to the first row that it shuts out, so the other bounds see more.
            cut, gain = _best_cut(space[0], space[1], n_kept, space[:, -N_SLICES:])
            due = present + least_gain
            if cut == np.inf:  # No row is worth shutting out. At the column's end, the bound goes.
                is_at_end = highest == len(edges) - 1 if upper else lowest == bottom
                due = present - 1e-9 if is_at_end else np.inf
            low, high = (low, cut) if upper else (np.nextafter(-cut, np.inf), high)
            is_left = low > edges[bottom] or high < np.inf  # Only tuning drops a whole condition.
            if gain >= due and is_left and max(low, edges[bottom]) < high:
                set_thresholds(edges, condition, low, high)
                passing_rows(bins.start, index, condition, histograms.passing[position])
                moved = True
    return moved
