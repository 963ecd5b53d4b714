"""Cuts merged cuboids down to the columns in which they are narrowest."""

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.conditions import (
    COLUMN,
    allows,
    passing_codes,
)
from cuboidrules.encoding.index import Bins, Index
from cuboidrules.jit.bits import copy, count_both, intersect, list_bits
from cuboidrules.jit.compiling import favour_size, lean_kernel
from cuboidrules.search.candidates.merging import component_of
from cuboidrules.search.conditions.antecedents import describe, open_bounds
from cuboidrules.search.problem import Problem

_MOST_ROWS = 256  # A larger box is not added up, unless no narrower one is cut from its cluster.


def narrow(
    problem: Problem, clusters: np.ndarray, amounts: np.ndarray, lowers: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's narrowest components, and the sums of `amounts` in the first 2, 3, ...

    `amounts` may end after any whole word of the sample's rows.
    """
    sample, constraints, width = problem.sample, problem.constraints, problem.condition_width
    depth = min(constants.POCKET_COLUMNS, len(sample.columns), constraints.max_conditions)
    # One more, in which the next component is tried.
    components = np.zeros((len(clusters), depth + 1, width), np.int64)
    sums = np.zeros((len(clusters), depth - 1, amounts.shape[1]))
    shares, allowed = np.subtract(*problem.places[::-1]), constraints.allowed_bounds[int(lowers)]

    def narrow_span(first: int, end: int) -> None:
        masks = np.empty((2, -(-len(amounts) // 64)), np.int64)
        scratch = np.empty(depth + 1), masks, np.empty(len(sample), np.uint32)
        keep_narrowest(
            sample.bins, sample.index, sample.columns, shares, allowed, amounts,
            clusters[first:end], *scratch, components[first:end], sums[first:end],
        )  # fmt: skip

    problem.threads.spread(narrow_span, len(clusters), len(clusters) * len(amounts) // 8)
    return components, sums


@lean_kernel
def keep_narrowest(
    bins: Bins,
    index: Index,
    columns: np.ndarray,
    shares: np.ndarray,
    allowed: np.ndarray,
    amounts: np.ndarray,
    clusters: np.ndarray,
    widths: np.ndarray,
    masks: np.ndarray,
    rows: np.ndarray,
    components: np.ndarray,
    sums: np.ndarray,
) -> None:
    """A component's width is the share of the table that passes it."""
    favour_size()
    depth, inside, passing = len(widths) - 1, masks[0], masks[1]
    for cluster in range(len(clusters)):
        kept, n_kept = components[cluster], 0
        for column in columns:
            component, width = kept[depth], 0.0
            component_of(bins, index.codes, clusters[cluster], column, component)
            open_bounds(bins, ~allowed[column], component)
            for code in range(bins.start[column + 1] - bins.start[column]):
                width += shares[bins.start[column] + code] * allows(component, code)
            if describe(bins, component)[0] and (n_kept < depth or width < widths[depth - 1]):
                place = min(n_kept, depth - 1)
                while place and width < widths[place - 1]:
                    copy(kept[place - 1], kept[place])
                    widths[place] = widths[place - 1]
                    place -= 1
                copy(component, kept[place])
                widths[place], n_kept = width, min(n_kept + 1, depth)
        kept[n_kept, COLUMN] = -1
        for place in range(n_kept):
            passing_codes(bins.start, index.at_most, kept[place], passing if place else inside)
            if place:
                intersect(passing, inside)
            if place and (place == n_kept - 1 or count_both(inside, inside) <= _MOST_ROWS):
                for found in range(list_bits(inside, rows)):
                    for amount in range(amounts.shape[1]):
                        sums[cluster, place - 1, amount] += amounts[rows[found], amount]
