"""Finds the gap in the raw values around each bound."""

import numpy as np

from cuboidrules.encoding.conditions import (
    COLUMN,
    passing_rows,
    run_of,
    set_thresholds,
    thresholds_of,
)
from cuboidrules.encoding.index import Bins, Index
from cuboidrules.jit.bits import as_int, copy
from cuboidrules.jit.compiling import favour_size, lean_kernel
from cuboidrules.search.conditions.antecedents import n_columns
from cuboidrules.search.conditions.refining import list_near
from cuboidrules.search.conditions.tuning import Histograms


@lean_kernel
def bound_gaps(
    bins: Bins,
    index: Index,
    antecedent: np.ndarray,
    reaching: np.ndarray,
    histograms: Histograms,
    gaps: np.ndarray,
) -> None:
    """Fill `gaps` (MAX_COLUMNS, lower and upper bound, 3) with each bound's leeway.

    That is the nearest value below it among the rows that reach the rule, the bound itself, and the
    nearest value from it on. The thresholds can move anywhere in their gaps, all at once, and
    decide the same rows.
    """
    favour_size()
    values, source, _, at_most = index
    size, widest = n_columns(antecedent), histograms.trials[0]
    for position in range(size):
        passing_rows(bins.start, index, antecedent[position], histograms.passing[position])
    for position in range(size):
        column, run = antecedent[position, COLUMN], run_of(antecedent[position])
        if bins.nominal[column] or run[0] < bins.lowest[column]:
            continue
        edges = bins.edges[bins.start[column] : bins.start[column + 1]]
        thresholds = thresholds_of(edges, antecedent[position])
        for upper in range(2):
            threshold = gaps[position, upper, 1] = thresholds[upper]
            for above in range(2):
                # Walk away from the bound, bin by bin, to the first one with rows.
                sign, nearest, code = 2 * above - 1, np.inf, run[upper] - upper
                is_bound = abs(threshold) < np.inf
                while is_bound and nearest == np.inf and bins.lowest[column] <= code < len(edges):
                    cell = bins.start[column] + code
                    lower_rows, upper_rows = at_most[cell - 1], at_most[cell]
                    n_near = list_near(lower_rows, upper_rows, reaching, size, position, histograms)
                    for found in range(n_near):
                        value = values[column, source[histograms.rows[found]]]
                        if as_int(value >= threshold) == above:
                            nearest = min(nearest, sign * value)
                    code += sign
                gaps[position, upper, 2 * above] = sign * nearest
        # Later bounds must shut out the rows that these could now let in.
        copy(antecedent[position], widest)
        low = np.nextafter(gaps[position, 0, 0], np.inf)
        set_thresholds(edges, widest, low, gaps[position, 1, 2])
        passing_rows(bins.start, index, widest, histograms.passing[position])
