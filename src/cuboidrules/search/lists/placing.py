"""The list under search: where a rule belongs in it, and putting rules in and taking them out."""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.bits import copy, fill, list_bits
from cuboidrules.jit.compiling import favour_size, inlined, lean_kernel, pasted
from cuboidrules.search.candidates.covers import COST, DIRECTION
from cuboidrules.search.conditions.antecedents import MIXED
from cuboidrules.search.lists.loss import (
    LINEAR,
    Loss,
    Rows,
    add_row,
    fill_rates,
    loss_of,
    scatter_of,
)
from cuboidrules.search.lists.veto import Veto, first_breach, note_rule

ELSE = 0  # The slot of the rule that covers every row and always comes last.


class Slots(NamedTuple):
    """An ordered list. A rule keeps its slot while it moves."""

    order: np.ndarray  # int64, (n_slots,): slots by position, then ELSE, then the free ones
    n_rules: np.ndarray  # int64, (1,): IF rules, which is also the position of ELSE
    covers: np.ndarray  # int64, (n_slots, n_words): the rows that pass each antecedent
    owner: np.ndarray  # uint32, (n_rows,): the slot that decides each row
    row_support: np.ndarray  # uint32, (n_rows,): see `Veto.least_support`; never 0
    support: np.ndarray  # int64, (n_slots,): the same, summed over the rows that each decides
    totals: np.ndarray  # float64, (n_slots, n_totals)
    rates: np.ndarray  # the same
    losses: np.ndarray  # float64, (n_slots,)
    costs: np.ndarray  # float64, (n_slots,)
    directions: np.ndarray  # int64, (n_slots,): see `veto`


class Scratch(NamedTuple):
    """One thread's space. `taken` and `support_taken` are all zero between calls."""

    rows: np.ndarray  # uint32, (n_rows,)
    taken: np.ndarray  # float64, (n_slots, n_totals)
    support_taken: np.ndarray  # int64, (n_slots,)
    # The last two are the assessed rule's totals and rates.
    sums: np.ndarray  # float64, (4, n_totals)
    masks: np.ndarray  # int64, (2, n_words): the first has the rows that reach it
    notes: np.ndarray  # float64, (n_slots + 1, len(NOTES)): see `note_rule`


class Price(NamedTuple):
    """What a unit of cost must gain. The fields are those of `Prices`, in units of the loss."""

    floor: float
    length: float
    ceiling: float
    noise: float = 0.0  # The variance in the floor, if the target is a number.

    def at(self, list_cost: float) -> float:
        return self.floor + for_length(self, list_cost)


@lean_kernel
def for_length(price: Price, list_cost: float) -> float:
    """The part of the price that falls as the list grows: a doubling costs the same each time."""
    return min(price.length / (4 + list_cost), price.ceiling)


@inlined
def _has_loss(loss: Loss, slot: int) -> bool:
    """Under a budget, the rows that are left to ELSE neither cost nor earn."""
    return loss.kind != LINEAR or slot != ELSE


@pasted
def _best_position(
    loss: Loss,
    rows: Rows,
    slots: Slots,
    veto: Veto,
    price: Price,
    cover: np.ndarray,
    cost: float,
    direction: int,
    scratch: Scratch,
) -> tuple[int, float, float]:
    """Where a rule lowers the objective most, the last of equals; its net gain; its unit price.

    A rule that it leaves empty refunds its cost. A cover that is cut short stands for all rows, and
    gives an estimate. The gain is -inf if every position is vetoed.
    """
    order, n_rules, taken = slots.order, slots.n_rules[0], scratch.taken
    scale = slots.covers.shape[1] / len(cover)
    for found in range(list_bits(cover, scratch.rows)):
        row = scratch.rows[found]
        add_row(rows, row, scale, taken, slots.owner[row])
        scratch.support_taken[slots.owner[row]] += slots.row_support[row]
    own, left, best_own = scratch.sums[0], scratch.sums[1], scratch.sums[2]
    fill(own, 0.0)
    fill(best_own, 0.0)
    list_cost = cost
    for position in range(n_rules + 1):
        slot = order[position]
        list_cost += slots.costs[slot]
        if veto.applies:
            totals, support = slots.totals[slot], float(slots.support[slot])
            note_rule(veto, totals, support, slots.directions[slot], scratch.notes[position])
    length = for_length(price, list_cost)
    best_unit = plain_unit = price.floor + length
    saved, own_support, best_gain, best = 0.0, 0.0, -np.inf, n_rules
    for position in range(n_rules, -1, -1):
        slot = order[position]
        support_taken = scratch.support_taken[slot]
        if not veto.applies and support_taken == 0:
            continue
        for total in range(len(own)):
            own[total] += taken[slot, total]
            left[total] = slots.totals[slot, total] - taken[slot, total]
            taken[slot, total] = 0.0
        scratch.support_taken[slot] = 0
        own_support += scale * support_taken
        if _has_loss(loss, slot):
            saved += slots.losses[slot] - loss_of(loss, left)
        if support_taken == slots.support[slot]:
            saved += plain_unit * slots.costs[slot]
        unit = price.floor * scatter_of(own, price.noise) + length
        gain = saved - loss_of(loss, own) - unit * cost
        if veto.applies:
            support = max(slots.support[slot] - scale * support_taken, 0.0)
            note_rule(veto, left, support, slots.directions[slot], scratch.notes[position + 1])
            own_direction = direction if direction else veto.direction
            note_rule(veto, own, own_support, own_direction, scratch.notes[position])
            if gain <= best_gain or position < veto.n_fixed or own_support == 0:
                continue
            if direction == MIXED or direction * veto.direction < 0:
                continue
            # Only all rows can tell whether the constraints hold.
            if scale == 1 and first_breach(veto, scratch.notes[: n_rules + 2]) >= 0:
                continue
        if gain > best_gain + 1e-9:
            best, best_gain, best_unit = position, gain, unit
            copy(own, best_own)
    return best, best_gain, best_unit


@lean_kernel
def assess(
    loss: Loss,
    rows: Rows,
    slots: Slots,
    veto: Veto,
    price: Price,
    covers: np.ndarray,
    measures: np.ndarray,
    scratch: Scratch,
    gains: np.ndarray,
) -> tuple[int, float]:
    """Write the net gain of some rules at their best positions. See `covers_of`.

    It leaves the list alone, so threads may share it. Of the last rule it returns the position and
    the unit price, and leaves the rest in `scratch`.
    """
    favour_size()
    position, unit, reaching = 0, 0.0, scratch.masks[0]
    for item in range(len(covers)):
        cover, cost, direction = covers[item], measures[item, COST], int(measures[item, DIRECTION])
        position, gains[item], unit = _best_position(
            loss, rows, slots, veto, price, cover, cost, direction, scratch
        )
    fill_rates(loss, scratch.sums[2], scratch.sums[3])
    copy(slots.covers[ELSE], reaching)
    for earlier in range(position):
        for word in range(len(reaching)):
            reaching[word] &= ~slots.covers[slots.order[earlier], word]
    return position, unit


@lean_kernel
def hand_over(
    loss: Loss, rows: Rows, slots: Slots, moving: np.ndarray, position: int, scratch: Scratch
) -> None:
    """Give each row of a bitset to the first rule that covers it, from `position` on.

    The rules that change get new outputs, and those left with no rows go. `moving` is spoiled.
    """
    favour_size()
    caught, is_changed = scratch.masks[1], scratch.support_taken
    for later in range(position, slots.n_rules[0] + 1):
        heir, any_left = slots.order[later], 0
        for word in range(len(moving)):
            caught[word] = moving[word] & slots.covers[heir, word]
            moving[word] ^= caught[word]
            any_left |= moving[word]
        is_changed[heir] |= later == position
        for found in range(list_bits(caught, scratch.rows)):
            row = scratch.rows[found]
            former = slots.owner[row]
            add_row(rows, row, -1.0, slots.totals, former)
            add_row(rows, row, 1.0, slots.totals, heir)
            slots.support[former] -= slots.row_support[row]
            slots.support[heir] += slots.row_support[row]
            is_changed[former] = is_changed[heir] = 1
            slots.owner[row] = heir
        if not any_left:
            break
    for later in range(slots.n_rules[0], -1, -1):
        slot = slots.order[later]
        if is_changed[slot]:
            is_changed[slot] = 0
            if _has_loss(loss, slot):
                slots.losses[slot] = loss_of(loss, slots.totals[slot])
                fill_rates(loss, slots.totals[slot], slots.rates[slot])
        if slots.support[slot] == 0 and slot != ELSE:
            _free(slots, later)


@pasted
def _free(slots: Slots, position: int) -> None:
    slot = slots.order[position]
    for later in range(position, slots.n_rules[0]):
        slots.order[later] = slots.order[later + 1]
    slots.order[slots.n_rules[0]] = slot
    slots.n_rules[0] -= 1
