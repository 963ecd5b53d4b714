"""Merges all rows into clusters: in bounded groups of neighbours, round after round."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cuboidrules.cuboids.box_tree import ExactRows, join_by_node, passes_exactly
from cuboidrules.cuboids.cuboid import take_cuboids
from cuboidrules.cuboids.geometry import Cuboids, Space, distance, union
from cuboidrules.cuboids.neighbours import build_tree, halve, places_of
from cuboidrules.jit.compiling import kernel, pasted
from cuboidrules.jit.threads import Threads

_GROUP_SIZE = 256  # Merging a group takes the square of its size.
_MAX_FAILURES = 32
_WORTH_A_ROUND = 0.9  # Another round follows one that left at most this share of the clusters.


def cover_rows(
    space: Space,
    rows: Cuboids,
    outputs: np.ndarray,
    groups: np.ndarray,
    test: ExactRows,
    threads: Threads,
    report: Callable[[str], None] | None = None,
) -> tuple[Cuboids, np.ndarray]:
    """Merge elementary clusters, at first within `groups`. Gives the cuboids, and each row's."""
    cuboids, owner = rows, np.arange(len(outputs))
    is_pregrouped = not np.array_equal(groups, outputs)
    while True:
        order, bounds = _bounded_groups(space, cuboids, groups)
        firsts, parents = order[bounds[:-1]], np.arange(len(order))
        merged = take_cuboids(cuboids, np.append(order, firsts))
        merges = Merges(merged, bounds, outputs[firsts].astype(np.int64), parents)
        merge = partial(merge_groups, space, test, _MAX_FAILURES, merges)
        threads.spread(merge, len(firsts), 8.0 * len(space.weights) * (np.diff(bounds) ** 2).sum())
        roots, root_of = np.unique(_roots(parents), return_inverse=True)
        cuboids, owner = take_cuboids(merged, roots), root_of[np.argsort(order)][owner]
        outputs = groups = outputs[order[roots]]
        if report:
            report(f"merged {len(order):,} clusters into {len(roots):,}")
        all_have_met = len(firsts) == len(np.unique(outputs))
        if all_have_met or (len(roots) > _WORTH_A_ROUND * len(order) and not is_pregrouped):
            return cuboids, owner
        is_pregrouped = False


def exact_test(
    space: Space,
    rows: Cuboids,
    outputs: np.ndarray,
    weights: np.ndarray,
    tolerance: np.ndarray,
    widening: float = 0.0,
) -> ExactRows:
    """The merge test that counts these rows, with a `tolerance` for each output."""
    tree = build_tree(space, rows)
    own = outputs[tree.numbers].astype(np.int64)
    lowest, highest = (join_by_node(join, own, tree.bounds) for join in (np.minimum, np.maximum))
    by_node = np.concatenate([np.where(lowest == highest, lowest, -1), own])
    return ExactRows(tree, by_node, weights[tree.numbers], tolerance, widening)


def _bounded_groups(
    space: Space, cuboids: Cuboids, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The clusters in order of group, and the groups' bounds. Large ones are split."""
    order = np.argsort(groups, kind="stable")
    ends = [*np.flatnonzero(np.diff(groups[order])) + 1, len(order)]
    places, bounds = places_of(space, cuboids), [0]
    for end in ends:
        members = order[bounds[-1] : end]
        within, parts = halve(places[:, members], space.weights, _GROUP_SIZE)
        members[:] = members[within]
        bounds.extend(bounds[-1] + parts[1:])
    return order, np.array(bounds)


def _roots(parents: np.ndarray) -> np.ndarray:
    """The cluster that each cluster ended in."""
    roots = parents
    while not np.array_equal(further := roots[roots], roots):
        roots = further
    return roots


class Merges(NamedTuple):
    """Groups of clusters, which merge in place. Group g is from bounds[g] to bounds[g + 1]."""

    cuboids: Cuboids  # The clusters, and then one spare for each group to try merges in.
    bounds: np.ndarray  # int64, (n_groups + 1,)
    outputs: np.ndarray  # int64, (n_groups,)
    parents: np.ndarray  # int64, (n_clusters,): the cluster that took each one in, or itself


@pasted
def _closest_pair(gaps: np.ndarray, least: np.ndarray, chances: np.ndarray) -> tuple[int, int]:
    """Of the clusters with chances left, the first closest two; else (-1, -1).

    Gaps are below the diagonal. `least` has a lower bound for each row, so few rows are searched.
    """
    while True:
        second, bound = -1, np.inf
        for row in range(len(least)):
            if least[row] < bound and chances[row]:
                second, bound = row, least[row]
        if second < 0:
            return -1, -1
        first, smallest = -1, np.inf
        for other in range(second):
            if gaps[second, other] < smallest and chances[other]:
                first, smallest = other, gaps[second, other]
        if smallest == bound:
            return first, second
        least[second] = smallest


@kernel
def merge_groups(
    space: Space, test: ExactRows, max_failures: int, merges: Merges, first_group: int, end: int
) -> None:
    """Merge within each group in a span. Writes only that span's part of `merges`."""
    cuboids, bounds, outputs, parents = merges
    for group in range(first_group, end):
        start, size, trial = bounds[group], bounds[group + 1] - bounds[group], bounds[-1] + group
        gaps, least = np.empty((size, size)), np.zeros(size)
        chances = np.full(size, max_failures)  # A cluster rests once it has failed so many tests.
        for i in range(size):
            for j in range(i):
                gaps[i, j] = distance(space, cuboids, start + i, cuboids, start + j)
        while True:
            first, second = _closest_pair(gaps, least, chances)
            if first < 0:
                break
            union(cuboids, start + first, cuboids, start + second, cuboids, trial)
            if not passes_exactly(space, test, cuboids, trial, outputs[group]):
                gaps[second, first] = np.inf
                chances[first] -= 1
                chances[second] -= 1
                continue
            union(cuboids, trial, cuboids, trial, cuboids, start + first)
            parents[start + second] = start + first
            chances[first], chances[second] = max_failures, 0
            for other in range(size):
                if chances[other] and other != first:
                    gap = distance(space, cuboids, trial, cuboids, start + other)
                    later = max(first, other)
                    gaps[later, min(first, other)], least[later] = gap, min(gap, least[later])
