from itertools import combinations

import list_twins as twins
import numpy as np
import pandas as pd
import pytest
from list_twins import COLOUR, HOLED, SHOP, SMOOTH, STEPS

from cuboidrules.search.conditions.tuning import RowGains, tune
from cuboidrules.search.lists import rounds
from cuboidrules.search.lists.loss import Rows


def test_bounds_move_and_conditions_come_and_go_by_hand():
    X = pd.DataFrame(
        [(x, s, idle) for x in range(8) for s in "abcde" for idle in range(6)], columns=list("xsi")
    )
    y = X.x.between(2, 4) & X.s.isin(["a", "d"])
    state = twins.state_of(twins.training_of(X, y), [{0: {3, 4}, 1: {2}, 2: {1, 2, 3}}])
    rounds.revise(state, twins.flat_demand(0.1))
    assert twins.antecedents_in(state) == [{0: {3, 4, 5}, 1: {2, 5}}]


def tuned(problem, antecedent, gains, reaching, unit, lowers=False):
    """Tune with these gains by row, and no list around it."""
    sample, zeros = problem.sample, np.zeros(len(gains), np.uint32)
    row_gains = RowGains(Rows(zeros, gains.reshape(-1, 1)), zeros, np.ones((1, 1)), np.zeros(1))
    rows = twins.words_of(twins.where(reaching), len(problem.everyone))
    (conditions,) = twins.packed(problem, [antecedent])
    shared = sample.bins, sample.index, row_gains, rows, problem._allowed[lowers]
    for _ in range(10):
        if not tune(*shared, unit, problem.histograms, conditions):
            return twins.unpacked(conditions)
    pytest.fail("Tuning goes round in circles.")


def other_conditions(bins, column, codes):
    """Every condition on a column. For many symbols, those with one symbol or one change."""
    present = set(range(1, twins.n_codes(bins, column)))
    if not bins.nominal[column]:
        sets = [set(range(*ends)) for ends in combinations(range(1, len(present) + 2), 2)]
    else:
        symbols = present - {1}
        sizes = range(1, len(symbols) + 1) if len(symbols) < 8 else [1]
        sets = [set(some) for size in sizes for some in combinations(symbols, size)]
        sets += [present - some for some in sets] + [present]
        sets += [(codes - {0}) ^ {symbol} for symbol in symbols]
    return [{0}, *filter(None, sets), *(some | {0} for some in sets)]


@pytest.mark.parametrize(
    "directions", [{}, {SMOOTH: 1, HOLED: -1, STEPS: 1}], ids=["free", "masked"]
)
@pytest.mark.parametrize("seed", range(6))
def test_no_allowed_change_to_one_column_improves_a_tuned_rule(seed, directions):
    rng, lowers = np.random.default_rng(seed), seed % 2 == 1
    problem = twins.problem_of(twins.awkward_training(2 * seed), monotonic=directions)
    bins, reaching = problem.sample.bins, rng.random(700) < 0.8
    gains = np.where(problem.sample.target == seed % 3, 1, -0.6) * problem.weights
    start = {COLOUR: {2, 3}} if directions else twins.random_antecedent(bins, rng)
    found = tuned(problem, start, gains, reaching, 0.8, lowers)

    def net_gain(antecedent):
        covered = twins.passes(problem, antecedent) & reaching
        return gains[covered].sum() - 0.8 * twins.cost_of(problem, antecedent)

    def is_allowed(column, condition):
        way = directions.get(column, 0) * (-1 if lowers else 1)
        return not way or not twins.plain_bounds(bins, column, condition)[way > 0]

    assert net_gain(found) > net_gain(start)
    assert all(is_allowed(*pair) for pair in found.items())
    for column in range(len(bins.nominal)):
        others = other_conditions(bins, column, twins.refined(found.get(column, set())).codes)
        best = max(net_gain(found | {column: each}) for each in others if is_allowed(column, each))
        assert best <= net_gain(found) + 1e-4


@pytest.mark.parametrize("limit", [1, 2, 3])
@pytest.mark.parametrize("seed", range(2))
def test_tuning_keeps_to_the_limit(seed, limit):
    starts = [{HOLED: {0}}, {STEPS: {3}}, {COLOUR: {3}}, {SHOP: {70}}]
    state = twins.state_of(twins.awkward_training(seed), starts, max_conditions=limit)
    rounds.revise(state, twins.flat_demand(0.01))
    assert max(twins.size_of(state.problem, each) for each in twins.antecedents_in(state)) == limit
