"""Grows clusters from single rows: each merges with its nearest row, again and again.

No merge is tested for purity, which noise would fail. Gaps go by ranks, so that a skewed column
counts like any other, and by the cuboid's own width, so that it stays narrow where its rows agree.
"""

from typing import Any, NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.conditions import allow, start_condition
from cuboidrules.encoding.index import MISSING_CODE, Bins
from cuboidrules.jit.bits import as_int, fill
from cuboidrules.jit.compiling import favour_size, helper, inlined, lean_kernel, pasted
from cuboidrules.search.conditions.antecedents import CLUSTER_ROWS, open_bounds
from cuboidrules.search.problem import Problem

_MOST_COLUMNS = 64  # Among more, no row is much nearer than another.
_HALVINGS = 12
_LOW, _HIGH, _WIDTH = range(3)


class Ranked(NamedTuple):
    """Rows as places in each column. All are float32, (n_columns, n_rows)."""

    below: np.ndarray  # The share of the table that has a lower code.
    upto: np.ndarray  # The same, with the row's own code.


class RankMetric(NamedTuple):
    """The metric's numbers, in float32. The arrays are by column."""

    weights: np.ndarray
    ordered_from: np.ndarray  # Places below this are symbols, special values or missing.
    least_width: float
    farthest: float  # Every distance is below it.
    p: float | None  # None for 1, so that no power is compiled and many rows go at once.


class Growing(NamedTuple):
    """One thread's scratch space, for one cluster."""

    near: np.ndarray  # int64, (NEIGHBOURS,): the rows that it may merge with
    places: Ranked  # Theirs.
    gaps: np.ndarray  # float32, like those: the share of the table that a row would add
    spans: np.ndarray  # float32, (n_columns, 3): a component's lowest and highest place, and width
    distances: np.ndarray  # float32, (n_rows,)


def merged_clusters(
    problem: Problem,
    weights: np.ndarray,
    rows: np.ndarray,
    outputs: np.ndarray,
    n_clusters: int,
    most_rows: int,
) -> np.ndarray:
    """Each cluster's rows, as they were merged. A cluster that runs out repeats its first.

    Of each output's `rows`, the first `n_clusters` start one, and the first `most_rows` may
    join them. No cluster mixes outputs or pre-groups. `weights` are those of the columns.
    """
    order = outputs.astype(np.uint16).argsort(kind="stable")  # These sort by radix.
    rows, groups = rows[order], outputs[order].astype(np.intp)
    ranks = np.arange(len(rows)) - groups.searchsorted(groups)
    is_kept = ranks < most_rows
    rows, groups, is_seed = rows[is_kept], groups[is_kept], ranks[is_kept] < n_clusters
    if problem.pregroups is not None:
        groups += problem.pregroups[rows] * (groups[-1] + 1)
        order = groups.argsort(kind="stable")
        rows, groups, is_seed = rows[order], groups[order], is_seed[order]
    seeds = np.flatnonzero(is_seed)
    ends = [groups.searchsorted(groups[seeds], side) for side in ("left", "right")]
    seeds_and_ends = np.column_stack([seeds, *ends])
    members = seeds.repeat(CLUSTER_ROWS).reshape(-1, CLUSTER_ROWS)
    metric, ranked = _ranked(problem, weights, rows)
    n_columns, n_near = len(metric.weights), constants.NEIGHBOURS

    def merge_span(first: int, end: int) -> None:
        scratch = Growing(
            np.empty(n_near, np.int64),
            Ranked(*np.empty((2, n_columns, n_near), np.float32)),
            np.empty((n_columns, n_near), np.float32),
            np.empty((n_columns, 3), np.float32),
            np.empty(len(rows), np.float32),
        )
        merge_nearest(metric, ranked, seeds_and_ends[first:end], scratch, members[first:end])

    problem.threads.spread(merge_span, len(seeds), len(seeds) * ranked.below.size // 8)
    return rows[members]


def _ranked(problem: Problem, weights: np.ndarray, rows: np.ndarray) -> tuple[RankMetric, Ranked]:
    sample, space, start = problem.sample, problem.space, problem.sample.bins.start
    heaviest = np.argsort(-weights[sample.columns], kind="stable")[:_MOST_COLUMNS]
    columns = sample.columns[heaviest]
    cells = start[columns, np.newaxis] + sample.index.codes[rows].T[columns]
    below, upto = problem.places
    unordered = upto[(start[:-1] + sample.bins.lowest - 1)[columns]]
    ordered_from = np.where(sample.bins.nominal[columns], np.float32(2), unordered)
    weights = weights[columns] * problem.stretches[columns] ** space.p
    weights = weights.astype(np.float32)
    least_width, farthest = np.float32(constants.LEAST_WIDTH), weights.sum() + np.float32(1e-9)
    numbers: Any = least_width, farthest, None if space.p == 1 else np.float32(space.p)
    metric = RankMetric(weights, ordered_from, *numbers)
    return metric, Ranked(below.take(cells), upto.take(cells))


@inlined
def _gap(below: Any, upto: Any, low: Any, high: Any) -> Any:
    """The share of the table that an interval gains by taking in a row."""
    return max(low - below, np.float32(0)) + max(upto - high, np.float32(0))


@inlined
def _part(gap: float, width: float, p: float | None) -> float:
    """The share of a merged component that is new, as it counts in the distance."""
    share = gap / (gap + width)
    if p is not None:
        return share**p
    return share


@pasted
def _measure_from_seed(
    metric: RankMetric, rows: Ranked, seed: int, first: int, distances: np.ndarray
) -> None:
    """Write the distances of the rows from `first` on. This loop takes most of the time."""
    fill(distances, 0.0)
    for column in range(len(metric.weights)):
        below, upto = rows.below[column][first:], rows.upto[column][first:]
        low, high = rows.below[column, seed], rows.upto[column, seed]
        weight, ordered_from = metric.weights[column], metric.ordered_from[column]
        width = metric.least_width + high - low
        for row in range(len(distances)):
            gap = _gap(below[row], upto[row], low, high)
            if min(below[row], low) < ordered_from:
                gap = min(gap, upto[row] - below[row])
            distances[row] += weight * _part(gap, width, metric.p)


@pasted
def _take_in(metric: RankMetric, row: int, distances: np.ndarray, cluster: Growing) -> None:
    """Widen the cuboid to one of its neighbours, and add to the distances of all."""
    for column in range(len(metric.weights)):
        below, upto = cluster.places.below[column], cluster.places.upto[column]
        gaps, span = cluster.gaps[column], cluster.spans[column]
        own, ordered_from = below[row], metric.ordered_from[column]
        span[_WIDTH] += gaps[row]
        if own < ordered_from:
            for other in range(len(distances)):
                gaps[other] = np.float32(0) if below[other] == own else gaps[other]
        elif gaps[row] > 0:
            low, high = min(span[_LOW], own), max(span[_HIGH], upto[row])
            span[_LOW], span[_HIGH] = low, high
            for other in range(len(distances)):
                gap = _gap(below[other], upto[other], low, high)
                gaps[other] = gaps[other] if below[other] < ordered_from else gap
        weight, width = metric.weights[column], span[_WIDTH]
        for other in range(len(distances)):
            distances[other] += weight * _part(gaps[other], width, metric.p)


@helper
def _count_below(distances: np.ndarray, limit: Any) -> int:
    count = np.int32(0)
    for row in range(len(distances)):
        count = np.int32(count + (distances[row] < limit))
    return as_int(count)


@helper
def _list_nearest(distances: np.ndarray, most: Any, near: np.ndarray) -> int:
    """Fill `near` with the rows at the least distances, which are all below `most`."""
    favour_size()
    low, high, n_below = np.float32(0), most, 1  # The seed is below 0.
    for _ in range(_HALVINGS):
        middle = (low + high) / np.float32(2)
        count = _count_below(distances, middle)
        low, high = (low, middle) if count > len(near) else (middle, high)
        n_below = n_below if count > len(near) else count
    n_near, n_tied = 0, len(near) - n_below
    for row in range(len(distances)):
        if distances[row] < high and (distances[row] < low or n_tied > 0):
            n_tied -= distances[row] >= low
            near[n_near] = row
            n_near += 1
    return n_near


@lean_kernel
def merge_nearest(
    metric: RankMetric, rows: Ranked, seeds: np.ndarray, cluster: Growing, members: np.ndarray
) -> None:
    """Fill each cluster's `members`. A line of `seeds` is its row, and the span of its group."""
    near, places, distances = cluster.near, cluster.places, cluster.distances
    for index in range(len(seeds)):
        seed, first, end = seeds[index, 0], seeds[index, 1], seeds[index, 2]
        _measure_from_seed(metric, rows, seed, first, distances[: end - first])
        distances[seed - first] = -1
        n_near, row = _list_nearest(distances[: end - first], metric.farthest, near), 0
        for other in range(n_near):
            near[other] += first
            row = other if near[other] == seed else row
        for column in range(len(metric.weights)):
            span = cluster.spans[column]
            span[_LOW], span[_HIGH], span[_WIDTH] = 1, 0, metric.least_width
            for other in range(n_near):
                below, upto = rows.below[column, near[other]], rows.upto[column, near[other]]
                places.below[column, other], places.upto[column, other] = below, upto
                cluster.gaps[column, other] = upto - below
        for step in range(1, min(members.shape[1], n_near)):
            near[row] = -1
            for other in range(n_near):
                distances[other] = np.inf if near[other] < 0 else 0.0
            _take_in(metric, row, distances[:n_near], cluster)
            least = np.float32(np.inf)
            for other in range(n_near):
                if distances[other] < least:
                    least, row = distances[other], other
            members[index, step] = near[row]


@helper
def component_of(
    bins: Bins, codes: np.ndarray, members: np.ndarray, column: int, condition: np.ndarray
) -> None:
    """Write the narrowest condition on a column that all of a cluster's rows pass."""
    favour_size()
    start_condition(condition, column)
    lowest, highest = len(bins.edges), 0
    for row in members:
        code = as_int(codes[row, column])
        allow(condition, code, code)
        if code != MISSING_CODE:
            lowest, highest = min(lowest, code), max(highest, code)
    if highest and not bins.nominal[column]:
        if lowest < min(bins.lowest[column], highest):  # A special value, beside another value.
            lowest, highest = 1, bins.start[column + 1] - bins.start[column] - 1
        allow(condition, lowest, highest)
        open_bounds(bins, as_int(0), condition)
