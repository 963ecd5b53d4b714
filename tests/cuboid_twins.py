"""Plain twins of the cuboid kernels. A box is one set per column, of values and maybe None."""

import itertools

import numpy as np
import pandas as pd

from cuboidrules.cuboids.cuboid import SymbolComponent


def mixed_table(n_rows, seed, n_symbols=4):
    """Few distinct values, so that rows often lie exactly on a bound. Every column has gaps."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "whole": rng.integers(9, size=n_rows).astype(float),
            "symbol": [f"s{code:03}" for code in rng.integers(n_symbols, size=n_rows)],
            "real": rng.normal(size=n_rows),
            "flag": rng.choice(["no", "yes"], n_rows),
        }
    )
    y = ((X.whole > 4) ^ (X.real > 0.5)).astype(int) + (rng.random(n_rows) < 0.15)
    return X.mask(rng.random(X.shape) < 0.08), y.to_numpy()


def boxes_of_rows(X):
    return [[{None if pd.isna(cell) else cell} for cell in row] for row in X.to_numpy(object)]


def box_of_cuboid(cuboid):
    box = []
    for part in cuboid.values():
        values = part.symbols if isinstance(part, SymbolComponent) else (part.lower, part.upper)
        box.append({v for v in values if not pd.isna(v)} | ({None} if part.missing else set()))
    return box


def plain_union(*boxes):
    united = []
    for sides in zip(*boxes, strict=True):
        values = set().union(*sides)
        numbers = [value for value in values if isinstance(value, float)]
        united.append({min(numbers), max(numbers)} | (values & {None}) if numbers else values)
    return united


def plain_gap(a, b, scale):
    if a & b:
        return 0.0
    first, second = ([v for v in side if isinstance(v, float)] for side in (a, b))
    if not (first and second):
        return 1.0
    gap = max(0, min(first) - max(second), min(second) - max(first)) / scale
    return min(gap, 1.0) if None in a | b else gap


def plain_distance(a, b, weights, scales, p=1):
    gaps = map(plain_gap, a, b, scales, strict=True)
    return sum(weight * gap**p for weight, gap in zip(weights, gaps, strict=True)) ** (1 / p)


def plain_merge(boxes, measure, stands, max_failures):
    """Try the closest untested pair until none is left. Gives each cluster's members."""
    members = {place: (place,) for place in range(len(boxes))}
    failures, failed = dict.fromkeys(members.values(), 0), set()

    def box(cluster):
        return plain_union(*(boxes[member] for member in cluster))

    while True:
        live = [place for place in members if failures[members[place]] < max_failures]
        pairs = [
            (measure(box(members[first]), box(members[second])), second, first)
            for first, second in itertools.combinations(live, 2)
            if (members[first], members[second]) not in failed
        ]
        if not pairs:
            return sorted(sorted(cluster) for cluster in members.values())
        _, second, first = min(pairs)
        a, b = members[first], members[second]
        if stands(box(a + b)):
            members[first], failures[a + b] = a + members.pop(second), 0
        else:
            failed.add((a, b))
            failures[a] += 1
            failures[b] += 1
