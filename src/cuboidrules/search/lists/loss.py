"""The losses of a list, as the kernels see them. `objective` builds them.

Each row adds a few *amounts* to the *totals* of the rule that decides it. For classes, the totals
are the weight of each class. For values, they are the weight, the target and its square.
A rule's loss is totals @ rates, where the *rates* follow from its output.
"""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.bits import copy
from cuboidrules.jit.compiling import favour_size, helper, inlined

CLASSES, SQUARED, LINEAR = range(3)
_NOTHING = 1e-9  # What is left of a total after adding and subtracting the same weights.


class Rows(NamedTuple):
    """Row i adds amounts[i, j] to the total first[i] + j."""

    first: np.ndarray  # uint32, (n_rows,)
    amounts: np.ndarray  # float64, (n_rows, n_amounts)


class Loss(NamedTuple):
    kind: int
    log_weight: float  # Classes: what a nat of log loss counts for.
    error_costs: np.ndarray  # float64, (n_classes,): what a misjudged row of each class counts for
    pseudo_counts: np.ndarray  # float64, (n_classes,): they smooth the shares, and sum to 1
    slopes: np.ndarray = np.empty(0)  # float64, (n_totals,): the rates of a linear loss


@inlined
def add_row(rows: Rows, row: int, factor: float, totals: np.ndarray, rule: int) -> None:
    favour_size()
    for amount in range(rows.amounts.shape[1]):
        totals[rule, np.uint64(rows.first[row] + amount)] += factor * rows.amounts[row, amount]


@helper
def scatter_of(totals: np.ndarray, noise: float) -> float:
    """How many times the list's variance a rule's values have, if more. Luck grows with it."""
    if noise == 0 or totals[0] <= _NOTHING:
        return 1.0
    mean = totals[1] / totals[0]
    return max((totals[2] / totals[0] - mean * mean) / noise, 1.0)


@helper
def loss_of(loss: Loss, totals: np.ndarray) -> float:
    """Linear; or squared error, less the squares that no rule changes; or errors and log loss."""
    favour_size()
    if loss.kind == LINEAR:
        total = 0.0
        for place in range(len(totals)):
            total += totals[place] * loss.slopes[place]
        return total
    if loss.kind == SQUARED:
        return -totals[1] * totals[1] / totals[0] if totals[0] > _NOTHING else 0.0
    weight = at_stake = largest = log_likelihood = 0.0
    for label in range(len(loss.error_costs)):
        count = totals[label]
        if count > _NOTHING:
            weight += count
            at_stake += count * loss.error_costs[label]
            largest = max(largest, count * loss.error_costs[label])
            log_likelihood += count * np.log(count + loss.pseudo_counts[label])
    return at_stake - largest + loss.log_weight * (weight * np.log(weight + 1) - log_likelihood)


@helper
def fill_rates(loss: Loss, totals: np.ndarray, rates: np.ndarray) -> None:
    """Write what a unit of each total loses under the output that these totals give."""
    favour_size()
    if loss.kind == LINEAR:
        copy(loss.slopes, rates)
        return
    if loss.kind == SQUARED:
        mean = totals[1] / totals[0] if totals[0] > _NOTHING else 0.0
        rates[0], rates[1] = mean * mean, -2 * mean
        return
    weight, winner, costs = 0.0, 0, loss.error_costs
    for label in range(len(costs)):
        weight += totals[label]
        if totals[label] * costs[label] > totals[winner] * costs[winner]:
            winner = label
    last_count, log_loss = -1.0, 0.0
    for label in range(len(costs)):
        count = max(totals[label], 0.0) + loss.pseudo_counts[label]
        if count != last_count:  # Of many classes, most are absent.
            last_count, log_loss = count, loss.log_weight * np.log((weight + 1) / count)
        rates[label] = costs[label] * (label != winner) + log_loss
