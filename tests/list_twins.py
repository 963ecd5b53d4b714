"""Plain versions of the list learner's parts, and the tables and states to compare them on.

Here an antecedent is a dict from each tested column to the codes that pass: a set, or `Refined`.
"""

import math
from functools import cache
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd

from cuboidrules.cuboids.metric import CuboidMetric
from cuboidrules.encoding.conditions import BITS, COLUMN, LOWER, UPPER
from cuboidrules.encoding.training import Training
from cuboidrules.jit.threads import Threads
from cuboidrules.search.conditions import antecedents as costs
from cuboidrules.search.conditions.antecedents import NO_CLUSTER, set_origin
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.lists.loss import SQUARED
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.lists.plan import plain_objective
from cuboidrules.search.lists.rounds import Demand
from cuboidrules.search.lists.state import ListState, Snapshot
from cuboidrules.search.problem import Problem
from cuboidrules.tables.reading import read_table

SMOOTH, HOLED, STEPS, COLOUR, SHOP = range(5)  # The columns of `awkward_training` that vary.


class Refined(NamedTuple):
    """The rows with these codes, but for values outside low <= value < high."""

    codes: set
    low: float = -np.inf
    high: float = np.inf


def refined(condition):
    return condition if isinstance(condition, Refined) else Refined(condition)


@cache
def callable_from_python(helper):
    return numba.njit(lambda *arguments: helper(*arguments))


def words_of(positions, n_words):
    number = sum(1 << int(position) for position in positions)
    return np.frombuffer(number.to_bytes(8 * n_words, "little"), "<i8").copy()


def positions_in(words):
    digits = f"{int.from_bytes(words.tobytes(), 'little'):b}"
    return {position for position, digit in enumerate(reversed(digits)) if digit == "1"}


def where(flags):
    return set(np.flatnonzero(flags).tolist())


# Tables, problems and states.


def training_of(X, y, weights=None):
    """Float targets mean regression. Any others are class codes."""
    y = np.asarray(y)
    y, n_classes = (y, 0) if y.dtype.kind == "f" else (y.astype(np.intp), int(y.max()) + 1)
    return Training(read_table(X), y, weights, n_classes, Threads())


def sample_of(training):
    """Every row, in the table's order."""
    n_rows, weights = training.table.n_rows, training.weights
    return training.index(np.arange(n_rows), np.ones(n_rows) if weights is None else weights)


def awkward_training(seed, n_rows=700, n_classes=3):
    """Missing values, constants, symbols that span words, and weights. Odd seeds give values."""
    rng = np.random.default_rng(seed)
    shop = rng.integers(0, 140, n_rows)
    X = pd.DataFrame(
        {
            "smooth": rng.normal(size=n_rows),
            "holed": np.where(rng.random(n_rows) < 0.2, np.nan, rng.random(n_rows)),
            "steps": rng.integers(0, 6, n_rows),
            "colour": pd.Series(rng.choice(list("rgby"), n_rows)).mask(rng.random(n_rows) < 0.1),
            "shop": [f"s{number:03}" for number in shop],
            "constant": 3.0,
            "empty": np.nan,
        }
    )
    y = np.select(
        [
            (X.smooth.abs() < 0.6) & X.colour.isin(["r", "g"]),
            X.holed.isna() | (X.holed > 0.83),
            (X.steps == 2) | (shop % 45 == 0),
        ],
        [1, 2, 1],
    )
    y = np.where(rng.random(n_rows) < 0.05, rng.integers(0, 3, n_rows), y) % n_classes
    target = y + rng.normal(size=n_rows) / 9 if seed % 2 else y
    return training_of(X, target, rng.uniform(0.2, 2, n_rows))


def problem_of(training, weights=None, monotonic=None, sample=None, **constraints):
    """`monotonic` is a dict from a column's position to its direction."""
    sample = sample or sample_of(training)
    directions = [(monotonic or {}).get(column, 0) for column in range(len(sample.columns))]
    return Problem(
        sample=sample,
        fields=training.table.fields,
        weights=sample.weights if weights is None else weights,
        n_classes=training.n_classes,
        class_weights=None,
        space=CuboidMetric().fit_sample(training.table.schema, sample).space,
        constraints=Constraints(np.array(directions), **constraints),
        penalty=1.0,
        threads=Threads(),
    )


def state_of(training, antecedents=(), objective=plain_objective, **settings):
    """A list that holds these antecedents as they are, but for those that decide no row."""
    state = ListState(objective(problem_of(training, **settings)))
    state.restore(Snapshot(packed(state.problem, antecedents), np.zeros(len(antecedents))))
    return state


def awkward_state(seed, n_rules=5, n_classes=3, **settings):
    """Random rules on an awkward table, some of whose rows take no part."""
    training, rng = awkward_training(seed, n_classes=n_classes), np.random.default_rng(seed)
    weights = training.weights * (rng.random(len(training.target)) < 0.9)
    sample = sample_of(training)
    antecedents = random_antecedents(sample.bins, rng, n_rules)
    return training, state_of(training, antecedents, weights=weights, sample=sample, **settings)


def flat_demand(unit=1.0, least_refinement=np.inf):
    return Demand(Price(unit, 0.0, 0.0), least_refinement)


def random_antecedents(bins, rng, count):
    return [random_antecedent(bins, rng) for _ in range(count)]


def random_antecedent(bins, rng):
    antecedent = {}
    for column in rng.choice(5, rng.integers(1, 3), replace=False).tolist():
        size, edges = n_codes(bins, column), edges_of(bins, column)
        if bins.nominal[column]:
            listed = set(rng.choice(range(2, size), size // 3).tolist())
            codes = listed if rng.random() < 0.5 else set(range(1, size)) - listed
        else:
            first, end = np.sort(rng.choice(range(1, size + 1), 2, replace=False)).tolist()
            codes = set(range(first, end))
        antecedent[column] = codes | {0} if rng.random() < 0.3 and len(codes) < size - 1 else codes
        if bins.coarse[column] and end < size and rng.random() < 0.5:
            low = edges[first] + 0.3 * (edges[first + 1] - edges[first])
            high = edges[end] - 0.3 * (edges[end] - edges[end - 1])
            ends = [(low, np.inf), (-np.inf, high), (low, high)][rng.integers(3)]
            antecedent[column] = Refined(antecedent[column], *ends)
    return antecedent


# Between plain and packed antecedents.


def packed(problem, antecedents):
    blank = problem.blank_antecedents(len(antecedents))
    blank[:] = -1
    set_origin(blank, NO_CLUSTER)
    for conditions, antecedent in zip(blank, antecedents, strict=True):
        for condition, (column, plain) in zip(conditions, antecedent.items(), strict=False):
            codes, *ends = refined(plain)
            condition[COLUMN], condition[BITS:] = column, words_of(codes, len(condition) - BITS)
            condition[[LOWER, UPPER]] = np.where(np.isinf(ends), 0, np.array(ends).view(np.int64))
    return blank


def unpacked(conditions):
    antecedent = {}
    for condition in conditions:
        if condition[COLUMN] < 0:
            break
        assert condition[COLUMN] not in antecedent, "A column is tested twice."
        codes, bits = positions_in(condition[BITS:]), condition[[LOWER, UPPER]]
        ends = np.where(bits, bits.view(np.float64), [-np.inf, np.inf]).tolist()
        antecedent[int(condition[COLUMN])] = Refined(codes, *ends) if bits.any() else codes
    return antecedent


def antecedents_in(state):
    return [unpacked(conditions) for conditions in state.snapshot().antecedents]


# The twins.


def n_codes(bins, column):
    return int(bins.start[column + 1] - bins.start[column])


def edges_of(bins, column):
    return bins.edges[bins.start[column] : bins.start[column + 1]]


def values_of(sample):
    return sample.index.values[:, sample.index.source]


def plain_codes(bins, values):
    """Each cell's code, (n_rows, n_columns), from the raw values."""
    columns = []
    for column, cells in enumerate(values):
        if bins.nominal[column]:
            columns.append(np.select([cells == -1, cells == -2], [0, 1], cells + 2))
        else:
            cuts = edges_of(bins, column)[2:]
            columns.append(np.where(np.isnan(cells), 0, 1 + (cells[:, None] >= cuts).sum(axis=1)))
    return np.array(columns, int).T


def assert_index_is_true(sample):
    bins, codes = sample.bins, plain_codes(sample.bins, values_of(sample))
    np.testing.assert_array_equal(sample.index.codes, codes)
    for column in range(codes.shape[1]):
        for code in range(n_codes(bins, column)):
            at_most = sample.index.at_most[bins.start[column] + code]
            assert positions_in(at_most) == where(codes[:, column] <= code)


def passes(problem, antecedent):
    """The rows that take part, and pass every condition."""
    passing, index = problem.weights > 0, problem.sample.index
    for column, condition in antecedent.items():
        (codes, low, high), values = refined(condition), index.values[column, index.source]
        passing = passing & np.isin(index.codes[:, column], list(codes))
        passing &= ~(values < low) & ~(values >= high)
    return passing


def plain_deciding(problem, antecedents):
    """Each row's first matching position, or -1 if it takes no part."""
    covers = [passes(problem, antecedent) for antecedent in [*antecedents, {}]]
    return np.select(covers, range(len(covers)), -1)


def plain_bounds(bins, column, condition):
    """Whether an ordered column's condition has a lower bound, and whether an upper one."""
    codes, low, high = refined(condition)
    present, last = codes - {0}, n_codes(bins, column) - 1
    if not present:
        return False, False
    return min(present) > 1 or low > -np.inf, max(present) < last or high < np.inf


def plain_size(bins, column, condition):
    """How many conditions it prints as, and what it costs."""
    codes, present = refined(condition).codes, set(range(1, n_codes(bins, column)))
    or_missing, codes = 0 in codes, codes - {0}
    if not codes:
        return 1, costs.MISSING_COST
    if codes == present and not isinstance(condition, Refined):
        return (0, 0.0) if or_missing else (1, costs.PRESENT_COST)
    if bins.nominal[column]:
        size = len(present - codes if 1 in codes else codes) + or_missing
        return size, 1 + costs.EXTRA_COST * (size - 1) + costs.NEGATION_COST * (1 in codes)
    is_equality = bins.stepped[column] and len(codes) == 1
    n_bounds = 1 if is_equality else sum(map(int, plain_bounds(bins, column, condition)))
    return n_bounds + or_missing, n_bounds + costs.EXTRA_COST * or_missing


def size_of(problem, antecedent):
    return sum(plain_size(problem.sample.bins, *pair)[0] for pair in antecedent.items())


def cost_of(problem, antecedent):
    bins, factors = problem.sample.bins, problem.column_costs
    own = [
        factors[column] * plain_size(bins, column, each)[1] for column, each in antecedent.items()
    ]
    return costs.RULE_COST + sum(own)


def amounts_of(objective):
    """What each row adds to each of its rule's totals."""
    first, amounts = objective.rows
    dense = np.zeros((len(first), objective.n_totals))
    for place, column in enumerate(amounts.T):
        dense[np.arange(len(first)), first + place] = column
    return dense


def row_losses(objective, rows):
    """Every row's weighted loss under the output that `rows` would give a rule.

    Squared error leaves out the squares of the values, which no rule changes.
    """
    loss, amounts = objective.loss, amounts_of(objective)
    totals = np.array([math.fsum(column) for column in amounts[rows].T])
    if loss.kind == SQUARED:
        weights = amounts[:, 0]
        values = amounts[:, 1] / np.where(weights > 0, weights, 1)
        mean = totals[1] / totals[0] if rows.any() else 0.0
        return weights * ((values - mean) ** 2 - values**2)
    counts = totals[: len(loss.error_costs)]
    shares = (counts + loss.pseudo_counts) / (counts.sum() + 1)
    is_wrong = np.arange(len(counts)) != np.argmax(counts * loss.error_costs)
    by_class = loss.error_costs * is_wrong - loss.log_weight * np.log(shares)
    return amounts[:, : len(counts)] @ by_class


def list_losses(objective, antecedents):
    """Every row's weighted loss under a list."""
    deciding = plain_deciding(objective.problem, antecedents)
    losses = np.zeros(len(deciding))
    for position in range(len(antecedents) + 1):
        rows = deciding == position
        losses[rows] = row_losses(objective, rows)[rows]
    return losses


def keeps_constraints(state, antecedents):
    """Whether a list of two classes or of values is admitted. Rules with no rows do not count."""
    problem, wishes = state.problem, state.problem.constraints
    deciding = plain_deciding(problem, antecedents)
    target = problem.sample.target == wishes.event if problem.n_classes else problem.standard_target
    if not (deciding == len(antecedents)).any():
        return False
    rules = []
    for position, antecedent in enumerate([*antecedents, {}]):
        if (rows := deciding == position).any():
            ways = {1} if wishes.is_falling else set()
            for column, condition in antecedent.items():
                bounds, sign = (
                    plain_bounds(problem.sample.bins, column, condition),
                    wishes.monotonic[column],
                )
                ways |= {sign * bounds[0], -sign * bounds[1]} - {0}
            if len(ways) > 1 or rows.sum() < wishes.least_rows:
                return False
            rules.append((sum(ways), np.average(target[rows], weights=problem.weights[rows])))
    return all(
        way * (value - later) >= -1e-9
        for position, (way, value) in enumerate(rules)
        for _, later in rules[position + 1 :]
    )


def assert_state_is_true(state):
    """Everything that the kernels keep up step by step equals a recount."""
    slots, problem, antecedents = state.slots, state.problem, antecedents_in(state)
    assert sorted(slots.order) == list(range(len(slots.order)))
    deciding = plain_deciding(problem, antecedents)
    losses, amounts = list_losses(state.objective, antecedents), amounts_of(state.objective)
    for position, antecedent in enumerate([*antecedents, {}]):
        slot, rows = state.listed[position], deciding == position
        assert positions_in(slots.covers[slot]) == where(passes(problem, antecedent))
        assert (state.deciding[rows] == position).all()
        assert slots.support[slot] == slots.row_support[rows].sum()
        totals = amounts[rows].sum(axis=0)
        np.testing.assert_allclose(slots.totals[slot], totals, atol=1e-8)
        np.testing.assert_allclose(slots.losses[slot], losses[rows].sum(), atol=1e-7)
        np.testing.assert_allclose(slots.rates[slot] @ totals, losses[rows].sum(), atol=1e-7)
        if position < len(antecedents):
            assert rows.any(), "A rule decides no row."
            assert state.sizes[slot] == size_of(problem, antecedent)
            assert math.isclose(slots.costs[slot], cost_of(problem, antecedent))
