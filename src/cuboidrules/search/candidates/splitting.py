"""Candidate rules that split the rows of a present one, where the loss's gradient differs most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.conditions import BITS, COLUMN, LOWER
from cuboidrules.search.candidates.histograms import best_splits, fill_histogram
from cuboidrules.search.conditions.antecedents import MAX_COLUMNS, NO_CLUSTER, RULE_COST, set_origin
from cuboidrules.search.problem import Problem


class Region(NamedTuple):
    """Rows to split, and the antecedent that a split's condition is added to."""

    rows: np.ndarray
    antecedent: np.ndarray | None
    cost: float
    sides: tuple[float, ...]  # See `best_splits`.


def split_regions(
    problem: Problem,
    regions: Sequence[Region],
    derivatives: np.ndarray,
    ridge: float,
    price: float,
    most: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The most promising antecedents, and each region's histogram. See `fill_histogram`."""
    bins, codes, columns = problem.sample.bins, problem.sample.index.codes, problem.sample.columns
    candidates = problem.blank_antecedents(most)
    n_sides = len(regions[0].sides)
    histograms = np.zeros((len(regions), len(bins.edges)), np.complex128)
    conditions = np.empty((len(regions), n_sides, len(columns), candidates.shape[-1]), np.int64)
    gains = np.empty(conditions.shape[:-1])

    def split(first: int, end: int) -> None:
        rows = np.empty(len(derivatives), np.uint32)
        for i in range(first, end):
            fill_histogram(bins.start, codes, regions[i].rows, derivatives, rows, histograms[i])
            for j, side in enumerate(regions[i].sides):
                best_splits(bins, histograms[i], ridge, price, side, conditions[i, j], gains[i, j])

    problem.threads.spread(split, len(regions), codes.size)
    # A split may pay more than it seems to, once it is tuned and the rest is refitted.
    costs = np.array([region.cost or RULE_COST for region in regions])[:, None, None]
    net = (gains - constants.SCREENING * price * (costs + problem.column_costs))[..., columns]
    best = np.argsort(-net.round(constants.TIE_DECIMALS), axis=None, kind="stable")[:most]
    n_found = 0
    for i, j, rank in np.transpose(np.unravel_index(best[net.flat[best] > 0], net.shape)).tolist():
        condition, candidate = conditions[i, j, columns[rank]], candidates[n_found]
        tested = []
        if (parent := regions[i].antecedent) is not None:
            candidate[:], tested = parent, [*parent[:, COLUMN].tolist(), -1]
            del tested[tested.index(-1) :]
        if condition[COLUMN] in tested:
            own = candidate[tested.index(condition[COLUMN])]
            own[LOWER:BITS], own[BITS:] = 0, own[BITS:] & condition[BITS:]
        elif len(tested) < MAX_COLUMNS - 1:
            candidate[len(tested)], candidate[len(tested) + 1, COLUMN] = condition, -1
        n_found += 1
    set_origin(candidates, NO_CLUSTER)
    return candidates[:n_found], histograms
