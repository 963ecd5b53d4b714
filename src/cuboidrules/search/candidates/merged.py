"""Candidate rules: bags of badly served rows, merged, then shortened."""

from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import Effort
from cuboidrules.encoding.conditions import COLUMN
from cuboidrules.jit.bits import count_bits
from cuboidrules.search.candidates.bags import MergeTest, merge_rows
from cuboidrules.search.candidates.shortening import (
    MAX_BOUNDS,
    PER_CLUSTER,
    Bounds,
    Examples,
    shorten,
)
from cuboidrules.search.problem import Problem

_BAGS_PER_OUTPUT = 8  # At most, however many groups there are.
_FEWEST_WORDS = 16


class Wanted(NamedTuple):
    """What the next rules should cover. The arrays are by output, or by row of the sample."""

    outputs: np.ndarray  # By row.
    seeds: np.ndarray  # By row: the flags of those to draw bags from.
    positives: np.ndarray
    negatives: np.ndarray
    members: np.ndarray  # The bitset of the rows that may lie in an output's clusters.
    negative_weight: np.ndarray
    lowers: np.ndarray  # Whether an output's rules lower the prediction: see `Constraints`.
    reaching: np.ndarray  # The bitset of the rows that reach each position of a list.
    deciding: np.ndarray  # By row: the position that decides it.


def propose(
    problem: Problem, wanted: Wanted, effort: Effort, start: float
) -> tuple[np.ndarray, int]:
    """Antecedents, and how many words of rows hold enough of their positives.

    Bags take the seed rows as they come, from the share `start` of the sample on.
    """
    sample, space, threads = problem.sample, problem.space, problem.threads
    all_words = len(problem.everyone)
    rows, bounds = _bags(problem, wanted, effort, int(start * len(sample)))
    if not len(rows):
        return problem.blank_antecedents(0), 1
    n_positives = count_bits(wanted.positives) + 1
    n_words = np.clip(all_words * constants.PROBED_POSITIVES // n_positives, _FEWEST_WORDS, None)
    n_words = np.minimum(n_words, all_words)
    tolerance = (1 / constants.MERGE_PRECISION - 1) / wanted.negative_weight
    others = problem.everyone & ~wanted.members
    test = MergeTest(wanted.members, others, n_words, tolerance, constants.MAX_FAILURES)
    merges = merge_rows(space, sample, wanted.outputs, rows, bounds, test, threads)

    constraints, probed = problem.constraints, int(n_words[merges.outputs].max())
    allowed = constraints.allowed_bounds[wanted.lowers.astype(np.intp)]
    least_share = constraints.least_rows / problem.total_support if constraints.least_rows else 0.0
    examples = Examples(
        wanted.positives, wanted.negatives, wanted.negative_weight,
        n_words, wanted.reaching, allowed, least_share,
    )  # fmt: skip
    positions = np.full(2 * len(rows), len(wanted.reaching) - 1)
    positions[: len(rows)] = wanted.deciding[rows]
    antecedents = problem.blank_antecedents(2 * len(rows), PER_CLUSTER)
    antecedents[:, :, 0, COLUMN] = -1
    n_bounds, width = 2 * len(space.weights) + 1, antecedents.shape[-1]

    def shorten_bags(first: int, end: int) -> None:
        scratch = Bounds(
            np.empty((n_bounds, width), np.int64),
            np.empty((n_bounds + 2, probed), np.int64),
            np.empty((MAX_BOUNDS + 1, MAX_BOUNDS + 1, width), np.int64),
            np.empty(MAX_BOUNDS + 2 * effort.bag_size * PER_CLUSTER, np.int64),
        )
        shorten(
            space, sample.bins, sample.index.at_most, sample.columns, merges, positions,
            examples, constraints.max_conditions,
            scratch, antecedents, first, end,
        )  # fmt: skip

    threads.spread(shorten_bags, len(merges.outputs), 4 * len(rows) * n_bounds * probed)
    found = antecedents[antecedents[:, :, 0, COLUMN] >= 0]
    return found, probed


def _bags(
    problem: Problem, wanted: Wanted, effort: Effort, first_row: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rows in order of bag, and the bags' bounds. No bag mixes outputs or pre-groups."""
    rows, n_outputs = np.flatnonzero(wanted.seeds), len(wanted.positives)
    first = rows.searchsorted(first_row)
    rows = np.concatenate([rows[first:], rows[:first]])
    groups: np.ndarray = wanted.outputs[rows].astype(np.uint16)  # These sort by radix.
    n_groups = n_outputs
    if problem.pregroups is not None:
        pairs = problem.pregroups[rows] * n_outputs + groups
        distinct, groups = np.unique(pairs, return_inverse=True)
        n_groups = max(len(distinct), 1)
    sizes = np.bincount(groups)
    kept = np.minimum(sizes, max(effort.n_bags // n_groups, 1) * effort.bag_size)
    ranks = np.arange(kept.sum()) - (kept.cumsum() - kept).repeat(kept)
    chosen = groups.argsort(kind="stable")[(sizes.cumsum() - sizes).repeat(kept) + ranks]
    starts = np.flatnonzero(ranks % effort.bag_size == 0)
    bounds = np.append(starts, len(chosen))
    most_bags = max(_BAGS_PER_OUTPUT * n_outputs, effort.n_bags)
    if len(starts) > most_bags:  # Keep the bags whose rows came first.
        is_kept = chosen[starts].argsort().argsort() < most_bags
        chosen = chosen[is_kept.repeat(np.diff(bounds))]
        bounds = np.append(0, np.diff(bounds)[is_kept].cumsum())
    return rows[chosen], bounds
