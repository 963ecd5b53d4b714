"""Sorts cuboids so that neighbours stand together, and searches them through a tree of boxes."""

import numpy as np

from cuboidrules.cuboids.box_tree import BoxTree, find_nearest, join_by_node
from cuboidrules.cuboids.cuboid import take_cuboids
from cuboidrules.cuboids.geometry import JOINS, UNBOUNDED, Cuboids, Space

_BUCKET_SIZE = 8


def build_tree(space: Space, cuboids: Cuboids) -> BoxTree:
    order, bounds = halve(places_of(space, cuboids), space.weights, _BUCKET_SIZE)
    items = take_cuboids(cuboids, order)
    boxes = (join_by_node(join, own, bounds) for join, own in zip(JOINS, items, strict=True))
    return BoxTree(items, order, bounds, Cuboids(*boxes))


def nearest_items(
    space: Space, tree: BoxTree, rows: Cuboids, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's `count` nearest cuboids, their distances, and its distance to their union."""
    shape = (len(rows.lower), min(count, len(tree.numbers)))
    nearest, distances = np.full(shape, len(tree.numbers)), np.full(shape, np.inf)
    least = np.empty(shape[0])
    find_nearest(space, tree, rows, nearest, distances, least)
    return nearest, distances, least


def places_of(space: Space, cuboids: Cuboids) -> np.ndarray:
    """One number for each component, (n_columns, n_cuboids), on its column's scale.

    That is an interval's middle, or the position of the first symbol. Missing comes first.
    """
    places = np.empty(cuboids.lower.shape[::-1], np.float32)
    for column, scale in enumerate(space.scales):
        words = cuboids.words[:, space.word_start[column] : space.word_start[column + 1]]
        if words.size:
            word = (words != 0).argmax(axis=1)
            bits = words[np.arange(len(words)), word]
            places[column] = np.where(bits, 64 * word + np.log2(np.maximum(bits & -bits, 1)), -1)
        else:
            lower, upper = cuboids.lower[:, column], cuboids.upper[:, column]
            # An interval with an open side stands at its other side.
            lower = np.where(lower == -UNBOUNDED, upper, lower)
            upper = np.where(upper == UNBOUNDED, lower, upper)
            with np.errstate(invalid="ignore", over="ignore"):
                middle = np.where(lower == UNBOUNDED, np.nan, lower / 2 / scale + upper / 2 / scale)
            places[column] = np.nan_to_num(middle - np.fmin.reduce(middle), nan=-1)
    return places


def halve(places: np.ndarray, weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut items in two, again and again, across the column in which they are furthest apart.

    Gives their new order, and the bounds of the 2^k parts, none of which has over `most` items.
    """
    n_items = places.shape[1]
    order, bounds = np.arange(n_items), np.array([0, n_items])
    while (sizes := np.diff(bounds)).max() > most:
        widest, keys = np.full(len(sizes), -1.0), np.empty(n_items, np.float32)
        for column, weight in zip(places, weights, strict=True):
            values = column[order]
            centres = np.add.reduceat(values, bounds[:-1]) / sizes
            # Symbols are at most 1 apart, whatever their positions.
            offsets = np.minimum(np.abs(values - np.repeat(centres, sizes)), 0.5)
            spread = weight * np.add.reduceat(offsets, bounds[:-1])
            np.copyto(keys, values, where=np.repeat(spread > widest, sizes))
            widest = np.maximum(widest, spread)
        order = order[np.lexsort((keys, np.repeat(np.arange(len(sizes)), sizes)))]
        bounds = np.arange(2 * len(sizes) + 1) * n_items // (2 * len(sizes))
    return order, bounds
