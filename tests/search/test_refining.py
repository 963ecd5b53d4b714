import list_twins as twins
import numpy as np
import pytest

from cuboidrules.search.lists import rounds

SPREADS = {
    "even": lambda values: values,
    "skewed": lambda values: np.exp(60 * values),
    "huge": lambda values: (values - 0.5) * 1.7e308 * 2,
    "tiny": lambda values: np.round(values * 3000) * 5e-324,
    "adjacent": lambda values: 1 + np.round(values * 3000) * 2.0**-52,
}


@pytest.fixture(autouse=True)
def thirty_one_bins(monkeypatch):
    """The starting codes below assume them."""
    monkeypatch.setattr("cuboidrules.encoding.binning.n_bins", lambda *_: 31)


def swept(values, y, codes, least_refinement=0.01):
    state = twins.state_of(twins.training_of(values[:, None], y), [{0: codes}])
    rounds.revise(state, twins.flat_demand(0.1, least_refinement))
    twins.assert_state_is_true(state)
    return state


@pytest.mark.parametrize("cut", [37, 0])  # Zero has a packed form of its own.
def test_a_threshold_moves_to_the_first_row_shut_out(cut):
    values = np.arange(-315.0, 685)
    state = swept(values, values < cut, {1, 2, 3})
    assert cut not in state.problem.sample.bins.edges[1:]
    assert twins.antecedents_in(state)[0][0].high == cut
    assert twins.where(state.deciding == 0) == twins.where(values < cut)


def test_a_threshold_that_gains_too_little_stays_on_its_bins_edge():
    values = np.arange(-315.0, 685)
    (antecedent,) = twins.antecedents_in(swept(values, values < 37, {1, 2, 3}, 1000.0))
    assert isinstance(antecedent[0], set)


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("seed", range(3))
def test_both_bounds_reach_the_cuts_that_sorting_finds(spread, seed):
    rng = np.random.default_rng(seed)
    values = SPREADS[spread](rng.random(1000))
    low, high = np.sort(values)[[rng.integers(100, 300), rng.integers(600, 800)]]
    values[rng.random(1000) < 0.1] = np.nan
    inside = (low <= values) & (values <= high)
    assert twins.where(swept(values, inside, {14, 15, 16}).deciding == 0) == twins.where(inside)


def test_rules_may_cut_one_bin_in_different_places(monkeypatch):
    monkeypatch.setattr("cuboidrules.encoding.binning.n_bins", lambda *_: 4)
    values = np.arange(1000.0)
    y = np.digitize(values, [400, 600])
    state = twins.state_of(twins.training_of(values[:, None], y), [{0: {1}}, {0: {3}}])
    rounds.revise(state, twins.flat_demand(0.1, 0.01))
    assert set(state.problem.sample.index.codes[399:601, 0]) == {2}
    assert sorted(np.bincount(state.deciding)) == [200, 400, 400]


@pytest.mark.parametrize("seed", range(6))
def test_refining_leaves_the_other_rules_true(seed):
    (_, state), n_moved = twins.awkward_state(seed, n_rules=8), 0
    given = {each[1:] for each in refined_in(state)}
    for _ in range(2):
        rounds.revise(state, twins.flat_demand(0.05, 0.001))
        twins.assert_state_is_true(state)
        n_moved += len({each[1:] for each in refined_in(state)} - given)
    assert n_moved


def refined_in(state):
    conditions = [each for rule in twins.antecedents_in(state) for each in rule.values()]
    return [each for each in conditions if isinstance(each, twins.Refined)]
