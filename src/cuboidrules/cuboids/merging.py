"""Closest-first merging of same-output clusters, under a merge test."""

from typing import NamedTuple

import numpy as np

from cuboidrules.cuboids.box_tree import ExactRows, passes_exactly
from cuboidrules.cuboids.geometry import Cuboids, Space, distance, union
from cuboidrules.jit.compiling import kernel, pasted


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


@pasted
def _closest_pair(gaps: np.ndarray, nodes: np.ndarray, partners: np.ndarray) -> tuple[int, int]:
    """The two live clusters with the smallest finite gap, the first of equals; else (-1, -1).

    Gaps are below the diagonal, so row 0 is free. It holds a lower bound for each row's gaps, which
    is exact if the gap to the row's partner equals it. Only the row with the least is searched.
    """
    while True:
        smallest, second = np.inf, -1
        for i in range(len(nodes)):
            if gaps[0, i] < smallest:
                smallest, second = gaps[0, i], i
        if second < 0:
            return -1, -1
        first = partners[second]
        if first >= 0 and nodes[first] >= 0 and gaps[second, first] == smallest:
            return first, second
        smallest = np.inf
        for j in range(second):
            if gaps[second, j] < smallest and nodes[j] >= 0:
                smallest, partners[second] = gaps[second, j], j
        gaps[0, second] = smallest


@kernel
def merge_groups(
    space: Space,
    exact: ExactRows,
    max_failures: int,
    merges: Merges,
    first_group: int,
    end_group: int,
) -> None:
    """Merge within each group in a span. Writes only that span's part of `merges`."""
    cuboids, bounds, outputs, n_rows, parent = merges
    for group in range(first_group, end_group):
        size, output = bounds[group + 1] - bounds[group], outputs[group]
        gaps = np.empty((size, size), np.float64)
        books = np.empty((3, size), np.int64)
        nodes, failures, partners = books[0], books[1], books[2]
        for i in range(size):
            nodes[i], failures[i], partners[i], gaps[0, i] = bounds[group] + i, 0, -1, -1.0
            for j in range(i):
                gaps[i, j] = distance(space, cuboids, nodes[i], cuboids, nodes[j])

        merged = bounds[-1] + bounds[group]
        while True:
            first, second = _closest_pair(gaps, nodes, partners)
            if first < 0:
                break
            union(cuboids, nodes[first], cuboids, nodes[second], cuboids, merged)
            if passes_exactly(space, exact, cuboids, merged, output):
                n_rows[merged] = n_rows[nodes[first]] + n_rows[nodes[second]]
                parent[nodes[first]] = parent[nodes[second]] = merged
                nodes[first], failures[first], partners[first] = merged, 0, -1
                nodes[second], gaps[0, second] = -1, np.inf
                for other in range(size):
                    if nodes[other] >= 0 and other != first:
                        gap = distance(space, cuboids, merged, cuboids, nodes[other])
                        later = max(first, other)
                        gaps[later, min(first, other)] = gap
                        if gap <= gaps[0, later]:
                            gaps[0, later], partners[later] = gap, -1
                merged += 1
            else:
                gaps[second, first] = np.inf
                for cluster in (first, second):
                    failures[cluster] += 1
                    if failures[cluster] >= max_failures:
                        nodes[cluster], gaps[0, cluster] = -1, np.inf
