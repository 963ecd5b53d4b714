"""The steps of the list search that Python calls: scoring, inserting and sweeping."""

from typing import NamedTuple

import numpy as np

from cuboidrules.kernels.bits import copy
from cuboidrules.kernels.bodies import body_size, copy_body, covered_rows, n_tests
from cuboidrules.kernels.compiling import helper, kernel
from cuboidrules.kernels.index import Bins, Index
from cuboidrules.kernels.losses import Targets
from cuboidrules.kernels.placing import (
    Draft,
    Tally,
    best_position,
    free_slot,
    put_in,
    reaching_rows,
    take_out,
)
from cuboidrules.kernels.sharpening import sharpen
from cuboidrules.kernels.tuning import Bench, passing_others, tune

SCORE, POLISH, INSERT, SWEEP, LOAD, REMOVE = range(6)


class Price(NamedTuple):
    """One unit of cost is worth floor + min(relative / (3 + the list's cost), ceiling)."""

    floor: float
    relative: float
    ceiling: float


class Listed(NamedTuple):
    """What each slot of a draft holds, or a queue of candidates."""

    bodies: np.ndarray  # int64, (n, MAX_TESTS, test width)
    origins: np.ndarray  # int64, (n,): the cluster that the body was cut from
    worths: np.ndarray  # float64, (n,): the last measured gain, net of its cost


@helper
def _unit_price(price: Price, draft: Draft, cost: float) -> float:
    for position in range(draft.n_rules[0]):
        cost += draft.costs[draft.order[position]]
    return price.floor + min(price.relative / (3 + cost), price.ceiling)


@kernel
def revise(
    action: int,
    bins: Bins,
    index: Index,
    targets: Targets,
    draft: Draft,
    listed: Listed,
    queue: Listed,
    items: np.ndarray,
    price: Price,
    max_conditions: int,
    max_rules: int,
    patience: int,
    tally: Tally,
    bench: Bench,
    masks: np.ndarray,
    slices: np.ndarray,
) -> int:
    cover, reaching, rates = masks[0], masks[1], tally.sums[3]
    if action == SCORE:
        cover, reaching = cover[:patience], reaching[:patience]
    n_changes = 0
    turn = 0
    while turn < len(items) or action == INSERT:
        runner_up = -np.inf
        if action == INSERT:
            item = items[0]
            for other in items[1:]:
                runner_up = max(runner_up, min(queue.worths[other], queue.worths[item]))
                if queue.worths[other] > queue.worths[item]:
                    item = other
            if queue.worths[item] == -np.inf or patience <= 0 or draft.n_rules[0] >= max_rules:
                break
        else:
            item = items[turn]
        turn += 1
        body = queue.bodies[item]

        position, gain = draft.n_rules[0], np.inf
        if action == SWEEP or action == REMOVE:
            position = 0
            while position < draft.n_rules[0] and draft.order[position] != item:
                position += 1
            if position == draft.n_rules[0]:
                continue
            reaching_rows(draft, position, reaching)
            copy(draft.rates[item], rates)
            take_out(targets, draft, position, reaching, bench.masks, tally)
            if action == REMOVE:
                continue
        cost = body_size(bins, body)[1]
        unit = _unit_price(price, draft, cost)
        if action != SWEEP:
            copy(draft.covers[0], cover)
            covered_rows(bins.start, index.at_most, body, reaching, cover)
            if action != LOAD:
                position, gain = best_position(targets, draft, cover, unit, tally, rates)
                queue.worths[item] = gain - unit * cost
                if action == SCORE or queue.worths[item] < runner_up or gain == -np.inf:
                    continue
            reaching_rows(draft, position, reaching)

        for attempt in range(0 if action == LOAD else 3):
            changed = tune(
                bins, index, targets, draft.owner, draft.rates, rates, reaching, unit,
                max_conditions, bench, body,
            )  # fmt: skip
            if action != POLISH:
                changed |= sharpen(
                    bins, index, targets, draft, listed.bodies, rates, reaching, bench, slices, body
                )
            if not changed and (attempt or action != SWEEP):
                break
            n_changes += changed
            copy(draft.covers[0], cover)
            passing_others(bench.passing, n_tests(body), -1, cover)
            cost = body_size(bins, body)[1]
            former = position
            position, gain = best_position(targets, draft, cover, unit, tally, rates)
            if position != former:
                reaching_rows(draft, position, reaching)
            if not changed:
                break

        worth = gain - _unit_price(price, draft, cost) * cost
        if action == POLISH:
            queue.worths[item] = worth
            continue
        if action == INSERT:
            queue.worths[item] = -np.inf
        if worth <= 0 or n_tests(body) == 0:
            patience -= 1
            n_changes += action == SWEEP
            continue
        slot = free_slot(draft)
        copy_body(body, listed.bodies[slot])
        listed.origins[slot], listed.worths[slot] = queue.origins[item], worth
        draft.costs[slot] = cost
        copy(cover, draft.covers[slot])
        put_in(targets, draft, position, reaching, tally)
    return n_changes
