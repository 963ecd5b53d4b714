"""Branch and bound for the cheapest change to each row, in a list and in a scorecard.

Column c has the options `first[c]` to `first[c + 1]`, of which the first keeps the row's value.
Each option lies in a slot, and `passes[rule, slot]` says whether a rule lets that slot through.
`chosen` gets each column's option, and stays as it is where no change does it. Both kernels add
to `n_unsettled` the rows on which they gave up, with the best change found so far, and return it.
"""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.compiling import lean_kernel

# The problem is as hard as satisfiability, so a row's search is limited, and far more once some
# rows have shown that the rules are too tangled.
MOST_NODES, FEW_NODES, PATIENCE = 10_000_000, 20_000, 2
N_LEVELS = 128  # The bound counts points in at most so many levels.
_CLEARLY = 1 - 1e-12


@lean_kernel
def change_for_list(
    costs: np.ndarray,
    own_slots: np.ndarray,
    first: np.ndarray,
    slots: np.ndarray,
    first_slot: np.ndarray,
    passes: np.ndarray,
    tested: np.ndarray,
    is_wanted: np.ndarray,
    allowed: np.ndarray,
    stack: np.ndarray,
    picked: np.ndarray,
    chosen: np.ndarray,
    n_unsettled: int,
) -> int:
    """Move into each wanted rule. While an earlier one takes the row, branch on how to fail it.

    `tested[rule]` lists its columns and then -1. `allowed` holds the slots left at each depth, and
    `stack` the rule to be failed there, with the next of its columns to try.
    """
    n_columns = len(picked)
    for row in range(len(costs)):
        for column in range(n_columns):
            slots[first[column]] = own_slots[row, column]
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
                    if not allowed[depth, slots[first[column]]]:
                        least = np.inf
                        for option in range(first[column] + 1, first[column + 1]):
                            if allowed[depth, slots[option]] and costs[row, option] < least:
                                least, picked[column] = costs[row, option], option
                    total += least
                if total < best * _CLEARLY:
                    rule, place = 0, 0
                    while tested[rule, place] >= 0:
                        if passes[rule, slots[picked[tested[rule, place]]]]:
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
                while depth >= 0 and tested[stack[depth, 0], stack[depth, 1]] < 0:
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


class Workspace(NamedTuple):
    """Work space for a scorecard's row."""

    kept: np.ndarray  # Each column's options that no cheaper one beats, from `first[column]`.
    n_kept: np.ndarray
    most_gain: np.ndarray  # By slot: of the kept options that serve the rules no worse.
    counted_from: np.ndarray  # By rule: the column from which the bound counts its points.
    failed_at: np.ndarray  # By rule: the column at which the path fails it.
    least_costs: np.ndarray  # (n_columns + 1, N_LEVELS): to gain so much in the columns left.
    bounds: np.ndarray  # By kept option: no solution through it is cheaper.
    after: np.ndarray  # By kept option: the points still lacking.
    spent: np.ndarray  # By depth.
    picked: np.ndarray


@lean_kernel
def change_for_scorecard(
    costs: np.ndarray,
    order: np.ndarray,
    own_slots: np.ndarray,
    own_gains: np.ndarray,
    first: np.ndarray,
    slots: np.ndarray,
    gains: np.ndarray,
    first_slot: np.ndarray,
    is_no_worse: np.ndarray,
    passes: np.ndarray,
    points: np.ndarray,
    tested: np.ndarray,
    testing: np.ndarray,
    needed: float,
    scratch: Workspace,
    chosen: np.ndarray,
    n_unsettled: int,
) -> int:
    """Choose one option in each column, depth first, until the points reach `needed`.

    Terms on one column are in the options' `gains`. The rules here test several: `tested[rule]`
    lists their columns and `testing[column]` their rules, up to a -1. `is_no_worse[a, b]` says
    that slot a serves each of them as well as b. `order` sorts each column's options by cost.

    The bound is a knapsack, in which a helpful rule is credited to the column where it is dearest
    to meet, and a harmful one to each column that would break it. Without such rules it is exact.
    """
    kept, n_kept, most_gain, counted_from, failed_at, least_costs, bounds, after, spent, picked = (
        scratch
    )
    n_columns = len(picked)
    for row in range(len(costs)):
        lacking = needed
        for column in range(n_columns):
            slots[first[column]] = own_slots[row, column]
            gains[first[column]] = own_gains[row, column]
            lacking -= own_gains[row, column]
        for rule in range(len(points)):
            counted_from[rule], failed_at[rule], place, dearest = -1, n_columns, 0, 0.0
            while tested[rule, place] >= 0:
                column = tested[rule, place]
                rank = first[column]
                while rank < first[column + 1] and not passes[rule, slots[order[row, rank]]]:
                    rank += 1
                cost = costs[row, order[row, rank]] if rank < first[column + 1] else np.inf
                if cost > dearest:
                    counted_from[rule], dearest = column, cost
                place += 1
            if counted_from[rule] < 0:
                lacking -= points[rule]
            elif points[rule] < 0:
                counted_from[rule] = tested[rule, place - 1]

        unit = max(np.ceil(lacking / (N_LEVELS - 1)), 1.0)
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
                cost, slot = costs[row, option], slots[option]
                if cost == np.inf or gains[option] <= most_gain[slot]:
                    continue
                for other in range(first_slot[column], first_slot[column + 1]):
                    if is_no_worse[slot, other]:
                        most_gain[other] = max(most_gain[other], gains[option])
                kept[start + n_kept[column]] = option
                n_kept[column] += 1
                hope, place = gains[option] - gains[start], 0
                while testing[column, place] >= 0:
                    rule = testing[column, place]
                    if passes[rule, slot] and counted_from[rule] == column and points[rule] > 0:
                        hope += points[rule]
                    if not passes[rule, slot] and counted_from[rule] < 0 and points[rule] < 0:
                        hope -= points[rule]
                    place += 1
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
                    option, place = kept[rank], 0
                    left = lacking - gains[option] + gains[start]
                    while testing[depth, place] >= 0:
                        rule = testing[depth, place]
                        if failed_at[rule] >= depth:
                            is_counted = passes[rule, slots[option]] and counted_from[rule] <= depth
                            left -= points[rule] * (is_counted - (counted_from[rule] < depth))
                        place += 1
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
            place = 0
            while testing[depth, place] >= 0:
                rule = testing[depth, place]
                if failed_at[rule] >= depth:
                    failed_at[rule] = n_columns if passes[rule, slots[option]] else depth
                place += 1
            spent[depth + 1], lacking = spent[depth] + costs[row, option], after[following]
            depth, is_new = depth + 1, True
        n_unsettled += depth >= 0
    return n_unsettled
