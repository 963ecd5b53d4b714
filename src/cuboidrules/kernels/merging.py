"""Closest-first merging of same-output clusters, under a merge test."""

from typing import NamedTuple

import numpy as np

from cuboidrules.kernels.bits import count_both, intersect, lowest_bit, popcount
from cuboidrules.kernels.compiling import helper, kernel
from cuboidrules.kernels.cuboids import Cuboids, Space, distance, union
from cuboidrules.kernels.index import (
    FIRST_SYMBOL_CODE,
    MISSING_CODE,
    UNLISTED_CODE,
    Bins,
    allow,
    bin_of,
    passing_rows,
    start_test,
)


class Merges(NamedTuple):
    """Groups of clusters, and the tree that merging builds over each.

    With n clusters to start from, group g holds the nodes bounds[g] to bounds[g + 1], and its
    merges become the nodes from n + bounds[g] on.
    """

    cuboids: Cuboids  # 2n nodes
    bounds: np.ndarray  # int64, (n_groups + 1,)
    outputs: np.ndarray  # int64, (n_groups,)
    n_rows: np.ndarray  # int64, (2n,): 0 for a node that was never made
    parent: np.ndarray  # int64, (2n,): -1 until the node is merged into another


class MergeTest(NamedTuple):
    """A merge stands if the rows inside the new cuboid are pure enough."""

    of_output: np.ndarray  # int64, (n_outputs, n_words): each output's rows
    n_words: np.ndarray  # int64, (n_outputs,): how many words of rows its tests look at
    strays: np.ndarray  # float64, (n_outputs,): other rows allowed inside, per row of its own
    max_failures: int  # A cluster retires after this many failed tests.


@helper
def component_test(
    space: Space, bins: Bins, cuboids: Cuboids, node: int, column: int, test: np.ndarray
) -> None:
    """Write the test that passes the codes which a component touches."""
    start_test(test, column)
    if cuboids.missing[node, column]:
        allow(test, MISSING_CODE, MISSING_CODE)
    first_word = space.word_start[column]
    for word in range(first_word, space.word_start[column + 1]):
        symbols = np.int64(cuboids.words[node, word])
        while symbols:
            bit = (word - first_word) * 64 + lowest_bit(symbols)
            symbols &= symbols - 1
            code = UNLISTED_CODE if bit == space.unlisted_bit[column] else bit + FIRST_SYMBOL_CODE
            allow(test, code, code)
    lower, upper = cuboids.lower[node, column], cuboids.upper[node, column]
    if not bins.nominal[column] and lower <= upper:
        edges = bins.edges[bins.start[column] : bins.start[column + 1]]
        allow(test, bin_of(edges, lower), bin_of(edges, upper))


@helper
def _closest_pair(gaps: np.ndarray, n_clusters: int) -> tuple[int, int]:
    """The smallest finite entry below the diagonal, the first of equals; else (-1, -1)."""
    smallest, first, second = np.inf, -1, -1
    for i in range(n_clusters):
        for j in range(i):
            if gaps[i, j] < smallest:
                smallest, first, second = gaps[i, j], j, i
    return first, second


@helper
def _retire(gaps: np.ndarray, nodes: np.ndarray, cluster: int) -> None:
    nodes[cluster] = -1
    for other in range(len(nodes)):
        gaps[cluster, other] = gaps[other, cluster] = np.inf


@kernel
def merge_groups(
    space: Space,
    bins: Bins,
    at_most: np.ndarray,
    merge_test: MergeTest,
    merges: Merges,
    test: np.ndarray,
    first_group: int,
    end_group: int,
) -> None:
    """Merge within each group in a span. Writes only that span's part of `merges`."""
    cuboids, bounds, outputs, n_rows, parent = merges
    masks = np.empty((2, at_most.shape[1]), np.int64)
    for group in range(first_group, end_group):
        size = bounds[group + 1] - bounds[group]
        output = outputs[group]
        n_words = merge_test.n_words[output]
        inside, passing = masks[0][:n_words], masks[1][:n_words]
        gaps = np.empty((size, size), np.float64)
        books = np.empty((2, size), np.int64)
        nodes, failures = books[0], books[1]
        for i in range(size):
            nodes[i], failures[i] = bounds[group] + i, 0
            for j in range(i):
                gaps[i, j] = distance(space, cuboids, nodes[i], cuboids, nodes[j])

        merged = bounds[-1] + bounds[group]
        while True:
            first, second = _closest_pair(gaps, size)
            if first < 0:
                break
            union(cuboids, nodes[first], cuboids, nodes[second], cuboids, merged)
            n_members = n_rows[nodes[first]] + n_rows[nodes[second]]
            n_own = n_other = 0
            for column in range(len(space.weights)):
                component_test(space, bins, cuboids, merged, column, test)
                passing_rows(bins.start, at_most, test, passing if column else inside)
                if column:
                    intersect(passing, inside)
                n_other = 0
                for word in range(n_words):
                    n_other += popcount(inside[word] & ~merge_test.of_output[output, word])
                if n_other == 0:
                    break
            n_own = max(count_both(inside, merge_test.of_output[output]), 1)

            if n_other <= merge_test.strays[output] * n_own:
                n_rows[merged] = n_members
                parent[nodes[first]] = parent[nodes[second]] = merged
                nodes[first], failures[first] = merged, 0
                _retire(gaps, nodes, second)
                for other in range(size):
                    if nodes[other] >= 0 and other != first:
                        gaps[max(first, other), min(first, other)] = distance(
                            space, cuboids, merged, cuboids, nodes[other]
                        )
                merged += 1
            else:
                gaps[second, first] = np.inf
                for cluster in (first, second):
                    failures[cluster] += 1
                    if failures[cluster] >= merge_test.max_failures:
                        _retire(gaps, nodes, cluster)
