"""Merges all rows into clusters: in bounded groups of neighbours, round after round."""

from collections.abc import Callable

import numpy as np

from cuboidrules.cuboids.box_tree import ExactRows
from cuboidrules.cuboids.cuboid import take_cuboids
from cuboidrules.cuboids.geometry import Cuboids, Space
from cuboidrules.cuboids.merging import Merges, merge_groups
from cuboidrules.cuboids.neighbours import build_tree, halve, places_of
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
        merges = merge_within(space, test, cuboids, outputs, order, bounds, _MAX_FAILURES, threads)
        roots, root_of = np.unique(_roots(merges.parent)[: len(order)], return_inverse=True)
        cuboids, owner = take_cuboids(merges.cuboids, roots), root_of[np.argsort(order)][owner]
        outputs = groups = outputs[order][np.unique(root_of, return_index=True)[1]]
        if report:
            report(f"merged {len(order):,} clusters into {len(roots):,}")
        all_have_met = len(bounds) - 1 == len(np.unique(outputs))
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
    levels, starts = [outputs[tree.numbers].astype(np.int64)], tree.bounds[:-1]
    while len(starts):
        lowest, highest = (pick.reduceat(levels[-1], starts) for pick in (np.minimum, np.maximum))
        levels.append(np.where(lowest == highest, lowest, -1))
        starts = np.arange(0, len(lowest) - 1, 2)
    by_node = np.concatenate([[-1], *reversed(levels)])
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


def merge_within(
    space: Space,
    test: ExactRows,
    cuboids: Cuboids,
    outputs: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    max_failures: int,
    threads: Threads,
) -> Merges:
    """Merge the clusters order[bounds[g]:bounds[g + 1]], for each group g."""
    nodes = take_cuboids(cuboids, np.tile(order, 2))  # The second half is room for the merges.
    n_members = np.repeat(np.array([1, 0], np.int64), len(order))
    of_groups = outputs[order[bounds[:-1]]].astype(np.int64)
    merges = Merges(nodes, bounds, of_groups, n_members, np.full(len(n_members), -1))
    threads.spread(
        lambda first, end: merge_groups(space, test, max_failures, merges, first, end),
        len(bounds) - 1,
        8.0 * len(space.weights) * (np.diff(bounds) ** 2).sum(),
    )
    return merges


def _roots(parent: np.ndarray) -> np.ndarray:
    """The node that each node ended in."""
    roots = np.where(parent < 0, np.arange(len(parent)), parent)
    while not np.array_equal(further := roots[roots], roots):
        roots = further
    return roots
