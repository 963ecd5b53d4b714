"""Branch and bound for the cheapest change to each row, in a list and in a scorecard.

Column c has the options `first[c]` to `first[c + 1]`, of which the first keeps the row's value.
`costs`, `slots` and `gains` are by row and option. `chosen` gets each column's option, and stays as
it is where no change does it. Both kernels add to `n_unsettled` the rows on which they gave up,
with the best change found so far, and return it.
"""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.compiling import kernel

# The problem is as hard as satisfiability, so a row's search is limited, and far more once some
# rows have shown that the rules are too tangled.
MOST_NODES, FEW_NODES, PATIENCE = 10_000_000, 20_000, 2
_N_LEVELS = 128  # The bound counts points in at most so many levels.
_CLEARLY = 1 - 1e-12


class Layout(NamedTuple):
    """How the rules meet the columns. A line of members is cut off at its number of them."""

    first: np.ndarray  # Each column's first option, and last the number of all.
    first_slot: np.ndarray
    passes: np.ndarray  # By rule and slot: whether it lets that through.
    tested: np.ndarray  # By rule: its columns.
    n_tested: np.ndarray


@kernel
def change_for_list(
    costs: np.ndarray,
    slots: np.ndarray,
    layout: Layout,
    is_wanted: np.ndarray,
    chosen: np.ndarray,
    n_unsettled: int,
) -> int:
    """Move into each wanted rule. While an earlier one takes the row, branch on how to fail it."""
    first, first_slot, passes, tested, n_tested = layout
    n_columns = len(first) - 1
    allowed = np.empty_like(passes)  # The slots that are left at each depth.
    stack = np.empty((len(passes), 2), np.int64)  # The rule to fail there, and its next column.
    picked = np.empty(n_columns, np.int64)
    for row in range(len(costs)):
        best, gave_up = np.inf, False
        for goal in range(len(passes)):
            if not is_wanted[goal]:
                continue
            for slot in range(passes.shape[1]):
                allowed[0, slot] = passes[goal, slot]
            depth = n_nodes = 0
            while depth >= 0 and n_nodes < (MOST_NODES if n_unsettled < PATIENCE else FEW_NODES):
                n_nodes += 1
                total = 0.0
                for column in range(n_columns):
                    least, picked[column] = 0.0, first[column]
                    if not allowed[depth, slots[row, first[column]]]:
                        least = np.inf
                        for option in range(first[column] + 1, first[column + 1]):
                            if allowed[depth, slots[row, option]] and costs[row, option] < least:
                                least, picked[column] = costs[row, option], option
                    total += least
                if total < best * _CLEARLY:
                    rule, place = 0, 0
                    while place < n_tested[rule]:
                        if passes[rule, slots[row, picked[tested[rule, place]]]]:
                            place += 1
                        else:
                            rule, place = rule + 1, 0
                    if is_wanted[rule]:
                        best = total
                        for column in range(n_columns):
                            chosen[row, column] = picked[column]
                    else:
                        stack[depth, 0], stack[depth, 1] = rule, 0
                        depth += 1
                depth -= 1
                while depth >= 0 and stack[depth, 1] == n_tested[stack[depth, 0]]:
                    depth -= 1
                if depth >= 0:
                    rule = stack[depth, 0]
                    column = tested[rule, stack[depth, 1]]
                    stack[depth, 1] += 1
                    for slot in range(passes.shape[1]):
                        allowed[depth + 1, slot] = allowed[depth, slot]
                    # This branch fails the column, so the later ones need only pass it.
                    for slot in range(first_slot[column], first_slot[column + 1]):
                        allowed[depth + 1 if passes[rule, slot] else depth, slot] = False
                    depth += 1
            gave_up |= depth >= 0
        n_unsettled += gave_up
    return n_unsettled


class Points(NamedTuple):
    """A scorecard's rules of several columns, with points that lead to the wanted class."""

    points: np.ndarray
    needed: float
    is_no_worse: np.ndarray  # [a, b]: slot a serves each rule as well as b.
    testing: np.ndarray  # By column: its rules.
    n_testing: np.ndarray


@kernel
def change_for_scorecard(
    costs: np.ndarray,
    slots: np.ndarray,
    gains: np.ndarray,
    order: np.ndarray,
    layout: Layout,
    joint: Points,
    chosen: np.ndarray,
    n_unsettled: int,
) -> int:
    """Choose one option in each column, depth first, until the points reach what is needed.

    Terms on one column are in the options' `gains`. `order` sorts each column's options by cost.

    The bound is a knapsack, in which a helpful rule is credited to the column where it is dearest
    to meet, and a harmful one to each column that would break it. Without such rules it is exact.
    """
    first, first_slot, passes, tested, n_tested = layout
    points, needed, is_no_worse, testing, n_testing = joint
    n_columns, n_options = len(first) - 1, first[-1]
    # Each column's options that no cheaper one beats, from `first[column]`.
    kept, n_kept = np.empty(n_options, np.int64), np.empty(n_columns, np.int64)
    # By kept option: a bound on the solutions through it, and the points still lacking.
    bounds, after = np.empty(n_options), np.empty(n_options)
    # By rule: the column from which the bound counts its points, and that where the path fails it.
    counted_from, failed_at = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    most_gain = np.empty(first_slot[-1])  # By slot: of the kept options that serve no worse.
    least_costs = np.full((n_columns + 1, _N_LEVELS), np.inf)  # Of so much, in the columns left.
    least_costs[:, 0] = 0
    spent, picked = np.zeros(n_columns), np.empty(n_columns, np.int64)
    for row in range(len(costs)):
        lacking = needed
        for column in range(n_columns):
            lacking -= gains[row, first[column]]
        for rule in range(len(points)):
            counted_from[rule], failed_at[rule], dearest = -1, n_columns, 0.0
            for column in tested[rule, : n_tested[rule]]:
                rank = first[column]
                while rank < first[column + 1] and not passes[rule, slots[row, order[row, rank]]]:
                    rank += 1
                cost = costs[row, order[row, rank]] if rank < first[column + 1] else np.inf
                if cost > dearest:
                    counted_from[rule], dearest = column, cost
            if counted_from[rule] < 0:
                lacking -= points[rule]
            elif points[rule] < 0:
                counted_from[rule] = tested[rule, n_tested[rule] - 1]

        unit = max(np.ceil(lacking / (_N_LEVELS - 1)), 1.0)
        top = int(np.ceil(lacking / unit))
        for column in range(n_columns - 1, -1, -1):
            start, here, beyond = first[column], least_costs[column], least_costs[column + 1]
            for level in range(top + 1):
                here[level] = beyond[level]
            for slot in range(first_slot[column], first_slot[column + 1]):
                most_gain[slot] = -np.inf
            n_kept[column] = 0
            for rank in range(start, first[column + 1]):
                option = order[row, rank]
                cost, slot, gain = costs[row, option], slots[row, option], gains[row, option]
                if cost == np.inf or gain <= most_gain[slot]:
                    continue
                for other in range(first_slot[column], first_slot[column + 1]):
                    if is_no_worse[slot, other]:
                        most_gain[other] = max(most_gain[other], gain)
                kept[start + n_kept[column]] = option
                n_kept[column] += 1
                hope = gain - gains[row, start]
                for rule in testing[column, : n_testing[column]]:
                    if passes[rule, slot] and counted_from[rule] == column and points[rule] > 0:
                        hope += points[rule]
                    if not passes[rule, slot] and counted_from[rule] < 0 and points[rule] < 0:
                        hope -= points[rule]
                if hope > 0:
                    shift = int(min(np.ceil(hope / unit), top))
                    for level in range(1, top + 1):
                        here[level] = min(here[level], cost + beyond[max(level - shift, 0)])

        best, depth, n_nodes, is_new = np.inf, 0, 0, True
        while depth >= 0 and n_nodes < (MOST_NODES if n_unsettled < PATIENCE else FEW_NODES):
            start, n_nodes = first[depth], n_nodes + 1
            following = start
            for rank in range(start, start + n_kept[depth]):
                if is_new:
                    option = kept[rank]
                    left, slot = (
                        lacking - gains[row, option] + gains[row, start],
                        slots[row, option],
                    )
                    for rule in testing[depth, : n_testing[depth]]:
                        if failed_at[rule] >= depth:
                            is_counted = passes[rule, slot] and counted_from[rule] <= depth
                            was_counted = counted_from[rule] < depth
                            left -= points[rule] * (int(is_counted) - int(was_counted))
                    level = int(min(max(np.ceil(left / unit), 0), top))
                    after[rank] = left
                    bounds[rank] = spent[depth] + costs[row, option] + least_costs[depth + 1, level]
                if bounds[rank] < bounds[following]:
                    following = rank
            bound, bounds[following], is_new = bounds[following], np.inf, False
            if not bound < best * _CLEARLY:
                depth -= 1
                continue
            option = picked[depth] = kept[following]
            if depth == n_columns - 1:
                best = bound
                for column in range(n_columns):
                    chosen[row, column] = picked[column]
                continue
            for rule in testing[depth, : n_testing[depth]]:
                if failed_at[rule] >= depth:
                    failed_at[rule] = n_columns if passes[rule, slots[row, option]] else depth
            spent[depth + 1], lacking = spent[depth] + costs[row, option], after[following]
            depth, is_new = depth + 1, True
        n_unsettled += depth >= 0
    return n_unsettled
