import math
from fractions import Fraction

import list_twins as twins
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuboidrules.cuboids.conditions import Interval, Missing
from cuboidrules.search.conditions.thresholds import roundest
from cuboidrules.search.lists import rounds
from cuboidrules.search.lists.counting import FoundList

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
LARGEST = np.finfo(float).max


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-3, 8, 0),
        (0.47, 0.58, 0.5),
        (2.31, 2.37, 2.34),
        (940, 1700, 1000),
        (-0.0123, -0.0118, -0.012),
        (0.1 + 0.2, 0.1 + 0.2, 0.1 + 0.2),
    ],
)
def test_roundest_by_hand(low, high, expected):
    assert roundest(float(low), float(high)) == expected


@seeded
@given(st.integers(1, 99_999), st.integers(0, 3000), st.integers(-12, 12), st.sampled_from([1, -1]))
def test_roundest_equals_a_search_of_all_decimals(first, span, exponent, sign):
    def zeros(number):
        return len(str(number)) - len(str(number).rstrip("0"))

    def value(number):
        return float(sign * number * Fraction(10) ** exponent)

    numbers = range(first, first + span + 1)
    most = max(map(zeros, numbers))
    distances = {n: abs(2 * (n - first) - span) for n in numbers if zeros(n) == most}
    best = [value(n) for n in distances if distances[n] == min(distances.values())]
    assert roundest(*sorted([value(first), value(first + span)])) in best


@seeded
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
def test_roundest_stays_in_any_gap(ends):
    assert min(ends) <= roundest(min(ends), max(ends)) <= max(ends)


def holds(condition, field, cell):
    is_missing = cell == -1 if field.kind == "nominal" else math.isnan(cell)
    if isinstance(condition, Missing):
        return is_missing != condition.negated
    if is_missing:
        return condition.or_missing
    if isinstance(condition, Interval):
        on_bound = (cell == condition.lower and condition.lower_inclusive) or (
            cell == condition.upper and condition.upper_inclusive
        )
        return on_bound or condition.lower < cell < condition.upper
    return (cell >= 0 and field.symbols[int(cell)] in condition.symbols) != condition.negated


def printed_in(state):
    return FoundList.of(state).antecedents[:-1]


def assert_printed_rules_decide_alike(training, state):
    fields, problem, printed = training.table.fields, state.problem, printed_in(state)
    names, cells = [field.name for field in fields], twins.values_of(problem.sample).T.tolist()
    deciding = state.deciding
    for row in np.flatnonzero(problem.weights):
        named = dict(zip(names, zip(fields, cells[row], strict=True), strict=True))
        matches = [all(holds(each, *named[each.column]) for each in rule) for rule in printed]
        assert [*matches, True].index(True) == deciding[row]
    for conditions, antecedent in zip(printed, twins.antecedents_in(state), strict=True):
        for condition, pair in zip(conditions, antecedent.items(), strict=True):
            assert condition.n_conditions <= twins.plain_size(problem.sample.bins, *pair)[0]


@pytest.mark.parametrize("seed", range(8))
def test_printed_conditions_decide_the_rows_that_the_search_did(seed):
    training, state = twins.awkward_state(seed, n_rules=8)
    assert_printed_rules_decide_alike(training, state)
    rounds.revise(state, twins.flat_demand(0.05, least_refinement=0.001))
    assert_printed_rules_decide_alike(training, state)


def test_a_flag_prints_as_an_equality_unless_it_has_a_direction():
    training = twins.training_of(pd.DataFrame({"smoker": [0, 1]}), [0, 1])
    free, monotone = (
        printed_in(twins.state_of(training, [{0: {2}}], monotonic={0: direction}))[0][0]
        for direction in (0, 1)
    )
    assert free == Interval("smoker", 1, 1, True, True)
    assert monotone.upper == np.inf


@pytest.mark.parametrize(
    "values",
    [
        [-LARGEST, -1e308, 1e308, LARGEST],
        [-LARGEST, LARGEST],
        [1e308, 1.5e308, 1.79e308, LARGEST],
        np.arange(-4, 9) * 5e-324,
        np.array([-13, -7, -2, 3, 5, 10, 17]) * 5e-324,
        1 + np.arange(9) * 2.0**-52,
        1 + np.array([0, 2, 5, 9, 11, 14]) * 2.0**-52,
        2.0**53 + np.array([-2, -1, 0, 2, 4, 8]),
        [-1e-20, 0, 1e-20, 1],
        [-1, 1e-20, 1],
        [9, 10, 11, 20, 21],
        pd.Categorical(list("cab"), list("cab"), ordered=True),
        np.array([-1, 0, 1, 1000, 10**6, 10**12, 10**15], "datetime64[us]"),
    ],
    ids=lambda values: f"{values[0]}..{values[-1]}",
)
def test_every_cut_between_hard_values_is_printed_truly(values):
    training = twins.training_of(pd.DataFrame({"x": values}), [0] * len(values))
    codes = range(1, twins.n_codes(twins.sample_of(training).bins, 0))
    for cut in range(1, len(codes)):
        for side in (codes[:cut], codes[cut:]):
            assert_printed_rules_decide_alike(training, twins.state_of(training, [{0: set(side)}]))
