"""A binary tree of bounding cuboids, which spares a search most of the cuboids under it."""

from typing import Any, NamedTuple

import numpy as np

from cuboidrules.cuboids.geometry import Cuboids, Space, distance, overlaps
from cuboidrules.jit.compiling import helper, kernel

_ROOT: Any = np.int64(1)  # Not a literal, for which each helper would be compiled again.


class BoxTree(NamedTuple):
    """Node 1 is the root, and node i has the children 2i and 2i + 1.

    With m buckets, node m + b holds the items bounds[b] to bounds[b + 1].
    """

    items: Cuboids
    numbers: np.ndarray  # int64, (n_items,): each item's position before it was sorted in
    bounds: np.ndarray  # int64, (m + 1,)
    boxes: Cuboids  # 2m nodes: each is the union of the items under it


def join_by_node(join: np.ufunc, values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each node of a tree with these buckets, join the values of the items under it."""
    levels = [join.reduceat(values, bounds[:-1])]
    while len(levels[-1]) > 1:
        levels.append(join(levels[-1][::2], levels[-1][1::2]))
    return np.concatenate([levels[-1], *reversed(levels)])  # Node 0 is never read.


class ExactRows(NamedTuple):
    """A merge test on raw values: the new cuboid may cover only so many rows of other outputs."""

    tree: BoxTree
    outputs: np.ndarray  # int64: each node's one output, or -1 if it has several; then each row's
    weights: np.ndarray  # float64: each row's, in the order of `tree.items`
    tolerance: np.ndarray  # float64, (n_outputs,): the negatives allowed for each positive
    widening: float  # See `overlaps`.


@helper
def passes_exactly(
    space: Space, rows: ExactRows, cuboids: Cuboids, cuboid: int, output: int
) -> bool:
    """Whether a cuboid covers few enough rows of other outputs."""
    (items, _, bounds, boxes), outputs, weights, tolerances, widening = rows
    n_buckets, node, tolerance = len(bounds) - 1, _ROOT, tolerances[output]
    skipped = output if tolerance == 0 else -2  # Without tolerance, positives need no counting.
    positives = negatives = 0.0
    while node:
        if outputs[node] != skipped and overlaps(space, cuboids, cuboid, boxes, node, widening):
            if node < n_buckets:
                node *= 2
                continue
            for item in range(bounds[node - n_buckets], bounds[node - n_buckets + 1]):
                own = outputs[2 * n_buckets + item]
                if own != skipped and overlaps(space, cuboids, cuboid, items, item, widening):
                    if tolerance == 0:
                        return False
                    positives += weights[item] * (own == output)
                    negatives += weights[item] * (own != output)
        while node & 1:  # Up past every right child, then across.
            node >>= 1
        node += node > 0
    return negatives <= tolerance * positives


@kernel
def find_nearest(
    space: Space,
    tree: BoxTree,
    rows: Cuboids,
    nearest: np.ndarray,
    distances: np.ndarray,
    least: np.ndarray,
) -> None:
    """Fill `nearest` and `distances` (n_rows, k), nearest first and then lowest number first.

    They must start as a number above all others, and infinity. `least` gets the root's distance.
    """
    items, numbers, bounds, boxes = tree
    n_buckets, last = len(bounds) - 1, nearest.shape[1] - 1
    waiting, at_least = np.empty(64, np.int64), np.empty(64, np.float64)
    for row in range(len(nearest)):
        found, gaps = nearest[row], distances[row]
        least[row] = distance(space, rows, row, boxes, _ROOT)
        waiting[0], at_least[0], n_waiting = _ROOT, least[row], 1
        while n_waiting:
            n_waiting -= 1
            node = waiting[n_waiting]
            if at_least[n_waiting] * (1 - 1e-12) > gaps[last]:  # Powers round either way.
                continue
            if node < n_buckets:
                left = distance(space, rows, row, boxes, 2 * node)
                right = distance(space, rows, row, boxes, 2 * node + 1)
                nearer = 2 * node + (right < left)
                waiting[n_waiting], at_least[n_waiting] = nearer ^ 1, max(left, right)
                waiting[n_waiting + 1], at_least[n_waiting + 1] = nearer, min(left, right)
                n_waiting += 2
                continue
            for item in range(bounds[node - n_buckets], bounds[node - n_buckets + 1]):
                gap, number = distance(space, rows, row, items, item), numbers[item]
                place = last
                while place >= 0 and (
                    gap < gaps[place] or (gap == gaps[place] and number < found[place])
                ):
                    if place < last:
                        found[place + 1], gaps[place + 1] = found[place], gaps[place]
                    found[place], gaps[place] = number, gap
                    place -= 1
