import list_twins as twins
import numpy as np
import pytest

from cuboidrules.search.conditions.gaps import bound_gaps

INF = np.inf


def gaps_of(state, position):
    """For each ordered column of a rule: the values on either side of its lower and upper bound."""
    antecedent, reaching = state.snapshot().antecedents[position], state.reaching()[position]
    found = filter(None, bound_gaps(state.problem, antecedent, reaching))
    return [[[gap.below, gap.above] for gap in pair] for pair in found]


def test_rows_that_do_not_reach_a_rule_leave_room_by_hand():
    X = np.array([[1, 0], [3, 1], [6, 0], [8, 0], [9, 1], [20, 0], [np.nan, 0]])
    state = twins.state_of(twins.training_of(X, [0] * 7), [{1: {2}}, {0: {3, 4}}])
    assert gaps_of(state, 0) == [[[0, 1], [-INF, INF]]]
    assert gaps_of(state, 1) == [[[1, 6], [8, 20]]]


def test_two_bounds_cannot_both_give_way_to_one_row():
    X = np.array([[5.0, 5], [0, 5], [5, 0], [3, 3]])
    state = twins.state_of(twins.training_of(X, [0] * 4), [{0: {3}, 1: {3}}])
    assert [lower for lower, _ in gaps_of(state, 0)] == [[0, 5], [3, 5]]


def plain_gaps(problem, antecedent, reaching):
    """Once a condition is done, it passes all that lies within its gaps."""
    bins, values = problem.sample.bins, twins.values_of(problem.sample)
    passing = {column: twins.passes(problem, {column: each}) for column, each in antecedent.items()}
    for column, condition in antecedent.items():
        codes, low, high = twins.refined(condition)
        if bins.nominal[column] or not (present := codes - {0}):
            continue
        edges = [-INF, -INF, *twins.edges_of(bins, column)[2:], INF]
        rest = [rows for other, rows in passing.items() if other != column]
        seen = values[column, np.all([reaching, *rest], axis=0)]
        gaps = [
            [seen[seen < bound].max(initial=-INF), seen[seen >= bound].min(initial=INF)]
            if np.isfinite(bound)
            else [-INF, INF]
            for bound in (max(low, edges[min(present)]), min(high, edges[max(present) + 1]))
        ]
        passing[column] |= (gaps[0][0] < values[column]) & (values[column] < gaps[1][1])
        yield gaps


@pytest.mark.parametrize("seed", range(10))
def test_gaps_equal_the_plain_ones(seed):
    _, state = twins.awkward_state(seed, n_rules=8)
    antecedents = twins.antecedents_in(state)
    deciding = twins.plain_deciding(state.problem, antecedents)
    for position, antecedent in enumerate(antecedents):
        expected = list(plain_gaps(state.problem, antecedent, deciding >= position))
        assert gaps_of(state, position) == expected
