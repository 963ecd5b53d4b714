import list_twins as twins
import numpy as np
import pytest
from list_twins import HOLED, SMOOTH, STEPS

from cuboidrules.search.lists import rounds


def insert_random(state, rng, count, demand, patience=4, n_words=11):
    antecedents = twins.random_antecedents(state.problem.sample.bins, rng, count)
    return rounds.insert(state, twins.packed(state.problem, antecedents), n_words, demand, patience)


def test_the_best_candidate_goes_in_and_its_double_does_not():
    x = np.arange(400.0) % 8
    state = twins.state_of(twins.training_of(x[:, None], x < 3))
    candidates = twins.packed(state.problem, [{0: {1}}, {0: {1, 2, 3}}, {0: {1, 2}}])
    assert rounds.insert(state, candidates, 7, twins.flat_demand(), 5)
    assert not rounds.insert(state, candidates, 7, twins.flat_demand(), 5)
    assert twins.antecedents_in(state) == [{0: {1, 2, 3}}]


@pytest.mark.parametrize("ranking_words", [3, 11])
@pytest.mark.parametrize("seed", range(4))
def test_every_move_leaves_the_state_true_and_inserting_pays(seed, ranking_words):
    (_, state), rng = twins.awkward_state(seed, n_rules=2), np.random.default_rng(99)
    demand, start = twins.flat_demand(0.4, least_refinement=0.1), state.loss + 0.4 * state.cost
    for _ in range(2):
        before = state.loss + 0.4 * state.cost
        insert_random(state, rng, 30, demand, n_words=ranking_words)
        twins.assert_state_is_true(state)
        assert state.loss + 0.4 * state.cost <= before + 1e-9
        rounds.revise(state, demand)
        twins.assert_state_is_true(state)
    assert state.loss + 0.4 * state.cost < start


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "constraints",
    [
        {"least_rows": 50},
        {"is_falling": True, "max_rules": 2},
        {"monotonic": {SMOOTH: 1, HOLED: -1, STEPS: -1}, "least_rows": 10},
    ],
    ids=["least rows", "falling", "monotone"],
)
def test_every_move_keeps_the_constraints(constraints, seed):
    state = twins.awkward_state(seed, n_rules=0, n_classes=2, **constraints)[1]
    rng = np.random.default_rng(seed)
    for unit in (0.2, 3.0):
        demand = twins.flat_demand(unit, least_refinement=0.1)
        for move in (lambda s, t: insert_random(s, rng, 30, t), rounds.revise):
            move(state, demand)
            assert len(state)
            assert twins.keeps_constraints(state, twins.antecedents_in(state))
    twins.assert_state_is_true(state)


def test_repairing_drops_the_rule_that_is_out_of_order():
    x = np.arange(400) % 4
    y = np.arange(400) // 4 < np.array([90, 10, 60, 30])[x]
    state = twins.state_of(
        twins.training_of(x[:, None], y), [{0: {1}}, {0: {2}}, {0: {3}}], is_falling=True
    )
    state.repair()
    assert twins.antecedents_in(state) == [{0: {1}}, {0: {3}}]


def test_a_full_list_takes_no_more_and_a_sweep_enforces_the_limit():
    state, demand = twins.state_of(twins.awkward_training(0), max_rules=1), twins.flat_demand(0.05)
    insert_random(state, np.random.default_rng(0), 80, demand, patience=80)
    assert state.is_full
    rounds.revise(state, demand)
    assert len(state) == 1
    twins.assert_state_is_true(state)
