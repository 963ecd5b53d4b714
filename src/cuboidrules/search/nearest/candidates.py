"""Mixed clusters to choose from: rows merge under a tolerant test, and idle bounds are opened."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.cuboids.covering import exact_test, merge_within
from cuboidrules.cuboids.cuboid import take_cuboids
from cuboidrules.cuboids.geometry import Cuboids
from cuboidrules.cuboids.metric import elementary_cuboids
from cuboidrules.encoding.index import FIRST_SYMBOL_CODE, MISSING_CODE, UNLISTED_CODE
from cuboidrules.encoding.training import Sample
from cuboidrules.jit.bits import pack, unpack
from cuboidrules.search.conditions.thresholds import roundest
from cuboidrules.search.nearest import constants
from cuboidrules.search.nearest.opening import Bounds, choose_bounds, fill_covered
from cuboidrules.search.nearest.shares import lift_tolerance
from cuboidrules.search.nearest.task import Task
from cuboidrules.tables.schema import Field, Kind

_MIN_ROWS = 5  # A smaller cluster would come close to showing its rows.
_TIME_UNITS = (86_400e6, 3_600e6, 60e6, 1e6)  # A day, an hour, a minute and a second.


@dataclass(frozen=True)
class Candidates:
    """Opened cuboids, no two of which cover the same rows. The first has no bounds."""

    bounds: Bounds  # Of the merged cuboids.
    cuboids: np.ndarray  # The merged cuboid that each was opened from.
    paths: np.ndarray  # The bounds that it keeps, then -1.
    costs: np.ndarray  # About its number of conditions.
    covered: np.ndarray  # Its rows of the sample, as a bitset.


def find_candidates(task: Task, sample: Sample) -> Candidates:
    merged, outputs = _merge_bags(task, sample)
    bounds, at_most = _in_codes(task, sample, merged), sample.index.at_most
    positives = _positives(task, sample)
    paths = np.full((len(outputs), constants.MOST_BOUNDS), -1)
    prints = np.zeros_like(paths)
    task.training.threads.spread(
        lambda *span: choose_bounds(
            bounds, at_most, positives, outputs, _MIN_ROWS, paths, prints, *span
        ),
        len(outputs),
        bounds.costs.size * constants.MOST_BOUNDS * at_most.shape[1],
    )
    # Every start of a path is a candidate. Of those with equal rows, the cheapest stays.
    cuboids, steps = np.nonzero(paths >= 0)
    costs = (
        np.take_along_axis(bounds.costs, paths, axis=1).cumsum(axis=1)[cuboids, steps]
        / constants.BOUND_PENALTY
    )
    order = np.argsort(costs, kind="stable")
    kept = order[np.sort(np.unique(prints[cuboids, steps][order], return_index=True)[1])]
    cuboids, steps, costs = np.r_[0, cuboids[kept]], np.r_[-1, steps[kept]], np.r_[0, costs[kept]]
    paths = np.where(np.arange(constants.MOST_BOUNDS) <= steps[:, np.newaxis], paths[cuboids], -1)
    covered = np.empty((len(cuboids), at_most.shape[1]), np.int64)
    fill_covered(bounds, at_most, cuboids, paths, covered)
    return Candidates(bounds, cuboids, paths, costs, covered)


def _merge_bags(task: Task, sample: Sample) -> tuple[Cuboids, np.ndarray]:
    """Merge some rows of each output, in small bags. Gives each cuboid on the way, and its output.

    Rows that are drawn at random lie far apart, so their cuboids are wide from the start.
    """
    space, labels = task.metric.space, sample.outputs.astype(np.int64)
    sizes = np.bincount(labels, minlength=sample.n_outputs)
    by_output = np.argsort(labels, kind="stable")
    is_drawn = _ranks(sizes) < max(constants.MERGED_ROWS // len(sizes), constants.BAG_SIZE)
    drawn = by_output[is_drawn]
    drawn = drawn[np.lexsort((task.groups[sample.rows[drawn]], labels[drawn]))]
    outputs = labels[drawn]
    n_drawn = np.bincount(outputs, minlength=len(sizes))
    rows = elementary_cuboids(space, task.training.table.take(sample.rows[drawn]))
    test = exact_test(space, rows, outputs, np.ones(len(drawn)), lift_tolerance(n_drawn))
    bags = np.append(np.flatnonzero(_ranks(n_drawn) % constants.BAG_SIZE == 0), len(drawn))
    order, threads = np.arange(len(drawn)), task.training.threads
    merges = merge_within(space, test, rows, outputs, order, bags, constants.MAX_FAILURES, threads)
    kept = np.flatnonzero((merges.n_rows > 1) | ((merges.n_rows == 1) & (merges.parent < 0)))
    return take_cuboids(merges.cuboids, kept), np.tile(outputs, 2)[kept]


def _ranks(sizes: np.ndarray) -> np.ndarray:
    """Each item's place within its run, for runs of these sizes."""
    return np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)


def _positives(task: Task, sample: Sample) -> np.ndarray:
    """The rows that count for each output. For a band, so do those further from the middle."""
    rows = np.array([pack(sample.outputs == output) for output in range(sample.n_outputs)])
    if task.classes:
        return rows
    low, high = np.array_split(rows, 2)
    return np.vstack([np.bitwise_or.accumulate(low), np.bitwise_or.accumulate(high[::-1])[::-1]])


def _in_codes(task: Task, sample: Sample, cuboids: Cuboids) -> Bounds:
    start, word_start = sample.bins.start.astype(np.int64), task.metric.space.word_start
    codes = np.zeros((len(cuboids.lower), 2 * (len(start) - 1)), np.int32)
    passes, costs = np.zeros((len(codes), start[-1]), bool), np.full(codes.shape, np.inf)
    passes[:, start[:-1] + MISSING_CODE] = cuboids.missing
    for column, field in enumerate(task.metric.schema_.fields):
        own, missing = passes[:, start[column] : start[column + 1]], cuboids.missing[:, column]
        if field.kind is Kind.NOMINAL:
            words = cuboids.words[:, word_start[column] : word_start[column + 1]]
            bits, n_symbols = unpack(np.ascontiguousarray(words)), len(field.symbols)
            own[:, FIRST_SYMBOL_CODE:], own[:, UNLISTED_CODE] = (
                bits[:, :n_symbols],
                bits[:, n_symbols],
            )
            n_covered = own[:, FIRST_SYMBOL_CODE:].sum(axis=1)
            if not field.has_unlisted:  # Then `not in` covers the same rows, and may be shorter.
                own[:, UNLISTED_CODE] = 2 * n_covered > n_symbols
            n_named = np.where(own[:, UNLISTED_CODE], n_symbols - n_covered, n_covered)
            # Among many symbols, some always look good. So each pays for being singled out.
            each = max(constants.BOUND_PENALTY / 2, math.log(max(n_symbols, 1)))
            costs[:, 2 * column] = constants.BOUND_PENALTY / 2 * (1 + missing) + each * np.maximum(
                n_named, 1
            )
            continue
        edges = sample.bins.edges[start[column] + 2 : start[column + 1]]
        lower, upper = cuboids.lower[:, column], cuboids.upper[:, column]
        below = np.where(lower > upper, len(edges) + 1, edges.searchsorted(lower, "right"))
        codes[:, 2 * column], codes[:, 2 * column + 1] = (
            below,
            1 + edges.searchsorted(upper, "right"),
        )
        cost = constants.BOUND_PENALTY * (1 + missing / 2)
        # A bound that passes every value can still keep missing ones out.
        costs[:, 2 * column] = np.where((below > 0) | (field.had_missing & ~missing), cost, np.inf)
        is_bound = (lower <= upper) & (codes[:, 2 * column + 1] <= len(edges))
        costs[:, 2 * column + 1] = np.where(is_bound, cost, np.inf)
    return Bounds(start, sample.bins.nominal, codes, passes, costs)


def antecedents_of(
    task: Task, sample: Sample, candidates: Candidates, chosen: np.ndarray
) -> Iterator[list[Condition]]:
    """The chosen candidates' conditions. A bound is the roundest number in its gap."""
    fields, (start, _, codes, passes, _) = task.metric.schema_.fields, candidates.bounds

    @cache
    def values_of(column: int) -> np.ndarray:
        values = np.unique(task.training.table.columns[column][sample.rows].astype(np.float64))
        return values[~np.isnan(values)]

    def interval(column: int, below: int | None, top: int | None, missing: bool) -> Condition:
        field, values = fields[column], values_of(column)
        edges = sample.bins.edges[start[column] + 1 : start[column + 1]]
        if below in (0, len(edges)) and top is None:
            return Missing(field.name, negated=not missing)
        first = int(values.searchsorted(edges[below])) if below else 0
        end = int(values.searchsorted(edges[top])) if top else len(values)
        if len(values) == 2:  # A flag.
            return Interval(field.name, values[first], values[first], True, True, missing)
        lower = _round_towards(field, values[first], values[first - 1]) if below else -math.inf
        upper = _round_towards(field, values[end - 1], values[end]) if top else math.inf
        return Interval(field.name, lower, upper, True, True, missing)

    for cuboid, path in zip(candidates.cuboids[chosen], candidates.paths[chosen], strict=True):
        kept = {bound: int(codes[cuboid, bound]) for bound in path[path >= 0].tolist()}
        conditions = []
        for column in {bound // 2 for bound in kept}:
            own = passes[cuboid, start[column] : start[column + 1]].tolist()
            if fields[column].kind is Kind.NOMINAL:
                conditions.append(_symbol_set(fields[column], own))
            else:
                ends = kept.get(2 * column), kept.get(2 * column + 1)
                conditions.append(interval(column, *ends, own[MISSING_CODE]))
        yield conditions


def _symbol_set(field: Field, passes: list[bool]) -> Condition:
    negated = passes[UNLISTED_CODE]
    named = compress(field.symbols, (own != negated for own in passes[FIRST_SYMBOL_CODE:]))
    return SymbolSet(field.name, tuple(named), negated, passes[MISSING_CODE])


def _round_towards(field: Field, inside: float, outside: float) -> float:
    """A round bound that takes in the value `inside`, and not the next one, `outside`."""
    low, high = sorted((float(inside), math.nextafter(outside, inside)))
    if field.kind is Kind.NUMBER and abs(inside - outside) != 1:  # Counts keep whole bounds.
        return roundest(low, high)
    units = _TIME_UNITS if field.kind is Kind.TIME else ()
    rounding = math.ceil if outside > inside else math.floor
    cuts = (rounding(inside / unit) * unit for unit in units)
    return next((cut for cut in cuts if low <= cut <= high), float(inside))
