"""Improves one rule's conditions, one column at a time, given what it gains by each row."""

from typing import NamedTuple

import numpy as np

from cuboidrules.encoding.conditions import (
    BITS,
    COLUMN,
    HAS_LOWER,
    HAS_UPPER,
    allow,
    allows,
    passing_rows,
    start_condition,
    toggle,
)
from cuboidrules.encoding.index import FIRST_SYMBOL_CODE, MISSING_CODE, UNLISTED_CODE, Bins, Index
from cuboidrules.jit.bits import as_int, copy, fill, list_bits, mask_of, word_of
from cuboidrules.jit.compiling import favour_size, helper, inlined, lean_kernel
from cuboidrules.search.conditions.antecedents import (
    EXTRA_COST,
    MAX_COLUMNS,
    MISSING_COST,
    NEGATION_COST,
    PRESENT_COST,
    describe,
    n_columns,
)
from cuboidrules.search.lists.loss import Rows

_MAX_STEPS = 32
_NO_GAIN = 1e-7


class RowGains(NamedTuple):
    """A rule gains amounts @ (rates[owner] - own) by covering a row.

    That is worked out only for the rows that a kernel visits, which are often few.
    """

    rows: Rows
    owner: np.ndarray  # uint32, (n_rows,)
    rates: np.ndarray  # float64, (n_owners, n_totals)
    own: np.ndarray  # float64, (n_totals,)


class Allowed(NamedTuple):
    """Which conditions a rule may have, and what they cost."""

    columns: np.ndarray  # int64, (n_columns,): of equal changes, the first column's is made
    bounds: np.ndarray  # int64, (n_columns,): the flags of the bounds that each may have
    column_costs: np.ndarray  # float64, (n_columns,)
    max_conditions: int


class Histograms(NamedTuple):
    """One thread's scratch space for tuning."""

    passing: np.ndarray  # int64, (MAX_COLUMNS, n_words): the rows that pass each condition
    counted: np.ndarray  # int64, (MAX_COLUMNS + 1, n_words): the rows that `gains` holds
    masks: np.ndarray  # int64, (3, n_words)
    rows: np.ndarray  # uint32, (n_rows,)
    gains: np.ndarray  # float64, (n_cells,): what the rule gains by passing each code
    trials: np.ndarray  # int64, (3, condition width)


def blank_histograms(bins: Bins, n_rows: int, width: int) -> Histograms:
    n_words = -(-n_rows // 64)
    return Histograms(
        passing=np.empty((MAX_COLUMNS, n_words), np.int64),
        counted=np.empty((MAX_COLUMNS + 1, n_words), np.int64),
        masks=np.empty((3, n_words), np.int64),
        rows=np.empty(n_rows, np.uint32),
        gains=np.empty(len(bins.edges)),
        trials=np.empty((3, width), np.int64),
    )


@inlined
def row_gain(gains: RowGains, row: int) -> float:
    favour_size()
    (first, amounts), owner, rates, own = gains
    gain = 0.0
    for amount in range(amounts.shape[1]):
        total = np.uint64(first[row] + amount)
        gain += amounts[row, amount] * (rates[owner[row], total] - own[total])
    return gain


@helper
def _best_interval(
    bins: Bins, gains: np.ndarray, price: float, room: int, bounds: int, condition: np.ndarray
) -> float:
    """Allow the run of bins, or special value, with the best net gain, and return that gain.

    Of equal runs it takes the widest, so that the other conditions get to see more rows.
    """
    favour_size()
    last, is_free = len(gains) - 1, bounds == HAS_LOWER | HAS_UPPER
    first, stepped = bins.lowest[condition[COLUMN]], bins.stepped[condition[COLUMN]]
    best, best_first, best_last = -np.inf, first, last
    for code in range(1, first):
        if gains[code] - price > best:
            best, best_first, best_last = gains[code] - price, code, code
    # `below` sums the bins so far. The best lower bound follows the lowest such sum.
    below, lowest, lowest_first = 0.0, np.inf, first
    for code in range(first, last):
        below += gains[code]
        if below - price > best - _NO_GAIN and bounds & HAS_UPPER:
            best, best_first, best_last = below - price, first, code
        if below - lowest - 2 * price > best - _NO_GAIN and room > 1 and is_free:
            best, best_first, best_last = below - lowest - 2 * price, lowest_first, code
        if stepped and gains[code] - price > best + _NO_GAIN and is_free:
            best, best_first, best_last = gains[code] - price, code, code
        if below < lowest - _NO_GAIN:
            lowest, lowest_first = below, code + 1
    if below + gains[last] - lowest - price > best + _NO_GAIN and bounds & HAS_LOWER:
        best, best_first, best_last = below + gains[last] - lowest - price, lowest_first, last
    allow(condition, best_first, best_last)
    return best


@helper
def _best_symbols(
    gains: np.ndarray, price: float, max_listed: int, negated: bool, condition: np.ndarray
) -> float:
    """Allow the best `in` or `not in` set, and return its gain net of its cost."""
    favour_size()
    sign = -1.0 if negated else 1.0
    total = -price * (1 - EXTRA_COST + NEGATION_COST * negated)
    n_listed, strongest = 0, as_int(FIRST_SYMBOL_CODE)
    for code in range(FIRST_SYMBOL_CODE, len(gains)):
        if sign * gains[code] > sign * gains[strongest]:
            strongest = code
    for code in range(FIRST_SYMBOL_CODE, len(gains)):
        if code == strongest or sign * gains[code] > price * EXTRA_COST:
            allow(condition, code, code)
            total += sign * gains[code] - price * EXTRA_COST
            n_listed += 1
    for _ in range(n_listed - max_listed):
        weakest = strongest
        for code in range(FIRST_SYMBOL_CODE, len(gains)):
            if allows(condition, code) and sign * gains[code] <= sign * gains[weakest]:
                weakest = code
        toggle(condition, weakest)
        total -= sign * gains[weakest] - price * EXTRA_COST
    if negated:
        for code in range(UNLISTED_CODE, len(gains)):
            toggle(condition, code)
            total += gains[code]
    return total


@helper
def _best_condition(
    bins: Bins,
    gains: np.ndarray,
    bounds: int,
    price: float,
    room: int,
    trial: np.ndarray,
    condition: np.ndarray,
) -> float:
    """Write the column's best condition that prints as at most `room`, and return its net gain."""
    favour_size()
    column, last, missing_gain = condition[COLUMN], len(gains) - 1, gains[MISSING_CODE]
    present_gain = 0.0
    for code in range(1, last + 1):
        present_gain += gains[code]
    best, first_code, last_code = present_gain + missing_gain, as_int(MISSING_CODE), last
    if present_gain - price * PRESENT_COST > best:
        best, first_code = present_gain - price * PRESENT_COST, 1
    if missing_gain - price * MISSING_COST > best and missing_gain > _NO_GAIN:
        best = missing_gain - price * MISSING_COST
        first_code = last_code = as_int(MISSING_CODE)
    start_condition(condition, column)
    allow(condition, first_code, last_code)
    or_missing = missing_gain > price * EXTRA_COST and room > 1
    for negated in range(1 + bins.nominal[column] if last > 1 else 0):
        start_condition(trial, column)
        if bins.nominal[column]:
            gain = _best_symbols(gains, price, room - or_missing, negated == 1, trial)
        else:
            gain = _best_interval(bins, gains, price, room - or_missing, bounds, trial)
        if or_missing:
            trial[BITS] |= 1
            gain += missing_gain - price * EXTRA_COST
        if gain > best + _NO_GAIN and not describe(bins, trial)[2] & ~bounds:
            best = gain
            copy(trial, condition)
    return best


@lean_kernel
def tune(
    bins: Bins,
    index: Index,
    row_gains: RowGains,
    reaching: np.ndarray,
    allowed: Allowed,
    price: float,
    histograms: Histograms,
    antecedent: np.ndarray,
) -> bool:
    """Apply the best change to one column's condition until none pays. Only `reaching` rows count.

    Returns True if the antecedent has changed.
    """
    favour_size()
    start, codes = bins.start, index.codes
    passing, counted, masks, rows, gains, trials = histograms
    failed, failed_twice, chosen = masks[0], masks[1], masks[2]
    trial, column_best, best_condition = trials[0], trials[1], trials[2]
    size, room = n_columns(antecedent), allowed.max_conditions
    for position in range(size):
        passing_rows(start, index, antecedent[position], passing[position])
        room -= describe(bins, antecedent[position])[0]
    fill(gains, 0.0)
    fill(counted[MAX_COLUMNS], 0)
    n_counted, dropped = 0, -1
    gained = harm = 0.0

    for step in range(_MAX_STEPS):
        for word in range(len(failed)):
            failed[word], failed_twice[word] = 0, ~reaching[word]
        for position in range(size):
            for word in range(len(failed)):
                failed_twice[word] |= failed[word] & ~passing[position, word]
                failed[word] |= ~passing[position, word]
        for position in range(n_counted, size):
            fill(counted[position], 0)
        n_counted = size

        # Rows that fail exactly one condition count in its column, and rows that fail none in
        # every column. Only rows that have changed sides since the last step are visited.
        for position in range(-1, size):
            former = counted[position]
            for word in range(len(failed)):
                fails = ~failed[word] if position < 0 else ~passing[position, word]
                chosen[word] = former[word] ^ (fails & ~failed_twice[word])
                former[word] ^= chosen[word]
            tested = np.uint64(antecedent[max(position, 0), COLUMN])
            for found in range(list_bits(chosen, rows)):
                row = rows[found]
                gain = row_gain(row_gains, row)
                sign = 2.0 * (former[word_of(row)] & mask_of(row) != 0) - 1.0
                if position < 0:
                    gained += sign * gain
                    harm -= sign * min(gain, 0.0)
                    for every in range(codes.shape[1]):
                        gains[start[every] + codes[row, every]] += sign * gain
                else:
                    gains[start[tested] + codes[row, tested]] += sign * gain

        if dropped >= 0:
            size = n_counted = size - 1
            copy(antecedent[size], antecedent[dropped])
            copy(passing[size], passing[dropped])
            copy(counted[size], counted[dropped])
        if size < MAX_COLUMNS:
            antecedent[size, COLUMN] = -1
        tolerance = _NO_GAIN * (1 + abs(gained))
        best_change, changed, freed = 0.0, -1, 0
        for column in allowed.columns:
            column_price = price * allowed.column_costs[column]
            position = 0
            while position < size and antecedent[position, COLUMN] != column:
                position += 1
            printed, cost = 0, 0.0
            if position < size:
                printed, cost, _ = describe(bins, antecedent[position])
            elif room <= 0 or size == MAX_COLUMNS or harm - column_price <= best_change:
                continue  # A new condition cannot gain more than the harm that the rule does.
            column_best[COLUMN] = column
            gain = _best_condition(
                bins,
                gains[start[column] : start[column + 1]],
                allowed.bounds[column],
                column_price,
                room + printed,
                trial,
                column_best,
            )
            change = gain - (gained - column_price * cost)
            if change > best_change + tolerance:
                best_change, changed, freed = change, position, printed
                copy(column_best, best_condition)
        if changed < 0 or step == _MAX_STEPS - 1:
            break
        size = max(size, changed + 1)
        copy(best_condition, antecedent[changed])
        passing_rows(start, index, best_condition, passing[changed])
        printed = describe(bins, best_condition)[0]
        room += freed - printed
        # A condition that everything passes stays for one more count, which takes its rows back.
        dropped = changed if printed == 0 else as_int(-1)
    return step > 0
