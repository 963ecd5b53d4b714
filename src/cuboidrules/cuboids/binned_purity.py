"""The merge test of the rule search, which counts rows in the bins that a cuboid touches."""

from typing import NamedTuple

import numpy as np

from cuboidrules.cuboids.geometry import Cuboids, Space
from cuboidrules.encoding.conditions import BITS, allow, bin_of, passing_codes, start_condition
from cuboidrules.encoding.index import FIRST_SYMBOL_CODE, UNLISTED_CODE, Bins
from cuboidrules.jit.bits import count_both, intersect, lowest_bit
from cuboidrules.jit.compiling import helper, pasted


class BinnedRows(NamedTuple):
    """A merge stands if the new cuboid holds few enough negatives for its positives."""

    bins: Bins
    at_most: np.ndarray
    positives: np.ndarray  # int64, (n_outputs, n_words)
    negatives: np.ndarray  # the same
    n_words: np.ndarray  # int64, (n_outputs,): how many words of rows to look at
    tolerance: np.ndarray  # float64, (n_outputs,): the negatives allowed for each positive
    condition: np.ndarray  # Scratch space for one condition.
    masks: np.ndarray  # Scratch space for two bitsets.


@helper
def component_condition(
    space: Space, bins: Bins, cuboids: Cuboids, node: int, column: int, condition: np.ndarray
) -> None:
    """Write the condition that passes the codes which a component touches."""
    start_condition(condition, column)
    condition[BITS] = cuboids.missing[node, column]
    first_word = space.word_start[column]
    for word in range(first_word, space.word_start[column + 1]):
        symbols = np.int64(cuboids.words[node, word])
        while symbols:
            bit = (word - first_word) * 64 + lowest_bit(symbols)
            symbols &= symbols - 1
            code = UNLISTED_CODE if bit == space.unlisted_bit[column] else bit + FIRST_SYMBOL_CODE
            allow(condition, code, code)
    lower, upper = cuboids.lower[node, column], cuboids.upper[node, column]
    if not bins.nominal[column] and lower <= upper:
        edges = bins.edges[bins.start[column] : bins.start[column + 1]]
        allow(condition, bin_of(edges, lower), bin_of(edges, upper))


@pasted
def is_pure_enough(
    space: Space, rows: BinnedRows, cuboids: Cuboids, node: int, output: int
) -> bool:
    bins, at_most, positives, negatives, n_words, tolerance, condition, masks = rows
    inside, passing = masks[0][: n_words[output]], masks[1][: n_words[output]]
    n_negatives = 0
    for column in range(len(space.weights)):
        component_condition(space, bins, cuboids, node, column, condition)
        passing_codes(bins.start, at_most, condition, passing if column else inside)
        if column:
            intersect(passing, inside)
        n_negatives = count_both(inside, negatives[output])
        if n_negatives == 0:
            return True
    return n_negatives <= tolerance[output] * max(count_both(inside, positives[output]), 1)
