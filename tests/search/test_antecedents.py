import list_twins as twins
import numpy as np
import pytest
from list_twins import COLOUR, HOLED, SMOOTH, STEPS, Refined

from cuboidrules.search.candidates.covers import cover_all
from cuboidrules.search.conditions.antecedents import (
    EXTRA_COST,
    MISSING_COST,
    MIXED,
    NEGATION_COST,
    PRESENT_COST,
    RULE_COST,
    complements,
)


@pytest.fixture(scope="module")
def problem():
    return twins.problem_of(twins.awkward_training(0), monotonic={SMOOTH: 1, STEPS: -1})


def measured(problem, antecedent, column_costs):
    """Its size, cost and direction, and the rows that it covers."""
    covers, measures = np.empty((2, len(problem.everyone)), np.int64), np.empty((1, 3))
    shared = problem.sample.bins, problem.sample.index, column_costs, problem.constraints.monotonic
    cover_all(*shared, twins.packed(problem, [antecedent]), problem.everyone, covers, measures)
    return *measures[0].tolist(), twins.positions_in(covers[0])


@pytest.mark.parametrize(
    ("antecedent", "size", "cost", "direction"),
    [
        ({}, 0, 0, 0),
        ({SMOOTH: {1, 2}}, 1, 1, -1),
        ({SMOOTH: {3}}, 2, 2, MIXED),
        ({SMOOTH: Refined({1, 2}, low=-2.0)}, 2, 2, MIXED),
        ({HOLED: {0}}, 1, MISSING_COST, 0),
        ({HOLED: {0, 2, 3}}, 3, 2 + EXTRA_COST, 0),
        ({STEPS: {3}}, 1, 1, MIXED),
        ({STEPS: {1, 2}}, 1, 1, 1),
        ({STEPS: {5, 6}, SMOOTH: {1}}, 2, 2, -1),
        ({STEPS: {1, 2}, SMOOTH: {1}}, 2, 2, MIXED),
        ({STEPS: {1, 2, 3, 4, 5, 6}}, 1, PRESENT_COST, 0),
        ({STEPS: {0, 1, 2, 3, 4, 5, 6}}, 0, 0, 0),
        ({COLOUR: {2, 3, 4}}, 3, 1 + 2 * EXTRA_COST, 0),
        ({COLOUR: {1, 2, 3, 4}, HOLED: {1}}, 2, 2 + NEGATION_COST, 0),
    ],
)
def test_sizes_costs_and_directions_by_hand(problem, antecedent, size, cost, direction):
    found = measured(problem, antecedent, np.full(7, 3.0))[:3]
    assert found == pytest.approx((size, RULE_COST + 3 * cost, direction))


def test_sizes_costs_and_covers_equal_the_plain_ones(problem):
    for antecedent in twins.random_antecedents(problem.sample.bins, np.random.default_rng(0), 200):
        size, cost, _, cover = measured(problem, antecedent, problem.column_costs)
        assert size == twins.size_of(problem, antecedent)
        assert cost == pytest.approx(twins.cost_of(problem, antecedent))
        assert cover == twins.where(twins.passes(problem, antecedent))


def test_a_complement_covers_the_other_rows(problem):
    bins, n_checked = problem.sample.bins, 0
    for antecedent in twins.random_antecedents(bins, np.random.default_rng(0), 300):
        column, condition = next(iter(antecedent.items()))
        others = ~twins.passes(problem, {column: condition})
        present = problem.sample.index.codes[:, column] > 0
        opposites = complements(bins, twins.packed(problem, [{column: condition}])[0])
        covers = [twins.where(twins.passes(problem, twins.unpacked(each))) for each in opposites]
        if bins.nominal[column] or not all(twins.plain_bounds(bins, column, condition)):
            assert covers[-1] == twins.where(others)
            assert covers[0] == twins.where(others & present) or len(covers) == 1
            n_checked += isinstance(condition, Refined)
        else:
            assert covers == []
    assert n_checked
