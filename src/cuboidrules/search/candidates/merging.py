"""Grows clusters from single rows: each merges with its nearest row, again and again.

No merge is tested for purity, which noise would fail. Gaps go by ranks, so that a skewed column
counts like any other, and by the cuboid's own width, so that it stays narrow where its rows agree.
"""

from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.conditions import allow, start_condition
from cuboidrules.encoding.index import MISSING_CODE, Bins
from cuboidrules.jit.bits import as_int, fill
from cuboidrules.jit.compiling import helper, inlined, lean_kernel
from cuboidrules.search.conditions.antecedents import CLUSTER_ROWS
from cuboidrules.search.problem import Problem

_MOST_COLUMNS = 64  # Among more, no row is much nearer than another.
_HALVINGS = 16


class Ranked(NamedTuple):
    """Rows as places in each column. All are float32, (n_columns, n_rows)."""

    below: np.ndarray  # The share of the table that has a lower code.
    upto: np.ndarray  # The same, with the row's own code.


class RankMetric(NamedTuple):
    """The metric's numbers. The arrays are float32, by column."""

    weights: np.ndarray
    ordered_from: np.ndarray  # Places below this are symbols, or missing.
    least_width: float
    p: float


class Growing(NamedTuple):
    """One thread's scratch space, for one cluster."""

    near: np.ndarray  # int64, (NEIGHBOURS,): the rows that it may merge with
    places: Ranked  # Theirs.
    gaps: np.ndarray  # float32, (n_columns, n_rows): the share of the table that a row would add
    spans: np.ndarray  # float32, (n_columns, 3): a component's lowest and highest place, and width
    distances: np.ndarray  # float32, (n_rows,)


def merged_clusters(
    problem: Problem, rows: np.ndarray, outputs: np.ndarray, n_clusters: int, most_rows: int
) -> np.ndarray:
    """Each cluster's rows, as they were merged. A cluster that runs out repeats its first.

    Of each output's `rows`, the first `n_clusters` start one, and the first `most_rows` may
    join them. No cluster mixes outputs or pre-groups.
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
    metric, ranked = _ranked(problem, rows)
    n_columns, n_near = len(metric.weights), constants.NEIGHBOURS

    def merge_span(first: int, end: int) -> None:
        scratch = Growing(
            np.empty(n_near, np.int64),
            Ranked(*np.empty((2, n_columns, n_near), np.float32)),
            np.empty((n_columns, len(rows)), np.float32),
            np.empty((n_columns, 3), np.float32),
            np.empty(len(rows), np.float32),
        )
        merge_nearest(metric, ranked, seeds_and_ends[first:end], scratch, members[first:end])

    problem.threads.spread(merge_span, len(seeds), len(seeds) * ranked.below.size // 8)
    return rows[members]


def _ranked(problem: Problem, rows: np.ndarray) -> tuple[RankMetric, Ranked]:
    sample, space, start = problem.sample, problem.space, problem.sample.bins.start
    heaviest = np.argsort(-space.weights[sample.columns], kind="stable")[:_MOST_COLUMNS]
    columns = sample.columns[heaviest]
    cells = start[columns, np.newaxis] + sample.index.codes[rows].T[columns]
    below, upto = problem.places
    ordered_from = np.where(sample.bins.nominal[columns], np.float32(2), upto[start[columns]])
    # The root, as a pocket's columns tell little one by one, and so have low weights.
    weights = np.sqrt(space.weights[columns]) * problem.stretches[columns] ** space.p
    metric = RankMetric(weights.astype(np.float32), ordered_from, constants.LEAST_WIDTH, space.p)
    return metric, Ranked(below.take(cells), upto.take(cells))


@inlined
def _take_in(
    below: np.ndarray,
    upto: np.ndarray,
    ordered_from: float,
    row: int,
    span: np.ndarray,
    gaps: np.ndarray,
) -> None:
    """Widen one component to a row, and renew the others' gaps to it."""
    own, none = below[row], np.float32(0)
    span[2] += gaps[row]
    if own < ordered_from:
        for other in range(len(gaps)):
            gaps[other] = none if below[other] == own else gaps[other]
    else:
        low, high = min(span[0], own), max(span[1], upto[row])
        span[0], span[1] = low, high
        for other in range(len(gaps)):
            gap = max(low - below[other], none) + max(upto[other] - high, none)
            gaps[other] = gaps[other] if below[other] < ordered_from else gap


@helper
def _measure(
    metric: RankMetric, rows: Ranked, first: int, end: int, row: int, size: int, cluster: Growing
) -> None:
    """Take in a row, which makes `size`. Add to the distances of those from `first` to `end`."""
    distances = cluster.distances[: end - first]
    for column in range(len(metric.weights)):
        below, upto = rows.below[column][first:end], rows.upto[column][first:end]
        gaps, span = cluster.gaps[column][: end - first], cluster.spans[column]
        if size == 1:
            span[0], span[1], span[2] = 1, 0, metric.least_width
            for other in range(len(gaps)):
                gaps[other] = upto[other] - below[other]
        if gaps[row] > 0:
            _take_in(below, upto, metric.ordered_from[column], row, span, gaps)
        weight, width = metric.weights[column], span[2]
        if metric.p == 1:
            for other in range(len(gaps)):
                distances[other] += weight * gaps[other] / (gaps[other] + width)
        else:
            for other in range(len(gaps)):
                distances[other] += weight * (gaps[other] / (gaps[other] + width)) ** metric.p


@helper
def _list_nearest(distances: np.ndarray, most: float, near: np.ndarray) -> int:
    """Fill `near` with the rows at the least distances, which are all below `most`."""
    low, high = np.float32(0), np.float32(most)
    for _ in range(_HALVINGS):
        middle, count = (low + high) / np.float32(2), 0
        for row in range(len(distances)):
            count += distances[row] < middle
        low, high = (low, middle) if count > len(near) else (middle, high)
    n_near = 0
    for least, limit in ((np.float32(-1), low), (low, high)):
        for row in range(len(distances)):
            if distances[row] < limit and distances[row] >= least and n_near < len(near):
                near[n_near] = row
                n_near += 1
    return n_near


@lean_kernel
def merge_nearest(
    metric: RankMetric, rows: Ranked, seeds: np.ndarray, cluster: Growing, members: np.ndarray
) -> None:
    """Fill each cluster's `members`. A line of `seeds` is its row, and the span of its group."""
    near, places, distances = cluster.near, cluster.places, cluster.distances
    farthest = 0.0
    for weight in metric.weights:
        farthest += weight
    for index in range(len(seeds)):
        seed, first, end = seeds[index, 0], seeds[index, 1], seeds[index, 2]
        fill(distances[: end - first], 0.0)
        distances[seed - first] = -1
        _measure(metric, rows, first, end, seed - first, as_int(1), cluster)
        n_near, row = _list_nearest(distances[: end - first], farthest, near), 0
        for other in range(n_near):
            near[other] += first
            row = other if near[other] == seed else row
            for column in range(len(metric.weights)):
                places.below[column, other] = rows.below[column, near[other]]
                places.upto[column, other] = rows.upto[column, near[other]]
        for step in range(1, min(members.shape[1], n_near)):
            near[row] = -1
            for other in range(n_near):
                distances[other] = np.inf if near[other] < 0 else 0.0
            _measure(metric, places, as_int(0), n_near, row, step, cluster)
            for other in range(n_near - 1, -1, -1):
                row = other if distances[other] <= distances[row] else row
            members[index, step] = near[row]


@helper
def component_of(
    bins: Bins, codes: np.ndarray, members: np.ndarray, column: int, condition: np.ndarray
) -> None:
    """Write the narrowest condition on a column that all of a cluster's rows pass."""
    start_condition(condition, column)
    lowest, highest = len(bins.edges), 0
    for row in members:
        code = np.int64(codes[row, column])
        allow(condition, code, code)
        if code != MISSING_CODE:
            lowest, highest = min(lowest, code), max(highest, code)
    if highest and not bins.nominal[column]:
        allow(condition, lowest, highest)
