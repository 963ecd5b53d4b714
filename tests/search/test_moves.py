import list_twins as twins
import numpy as np
import pytest
from list_twins import HOLED, SMOOTH, STEPS

from cuboidrules.search.lists import moves


def insert_random(state, rng, count, terms, patience=4, n_words=11):
    antecedents = twins.random_antecedents(state.problem.sample.bins, rng, count)
    return moves.insert(state, twins.packed(state.problem, antecedents), n_words, terms, patience)


def test_the_best_candidate_goes_in_and_its_double_does_not():
    x = np.arange(400.0) % 8
    state = twins.state_of(twins.training_of(x[:, None], x < 3))
    candidates = twins.packed(state.problem, [{0: {1}}, {0: {1, 2, 3}}, {0: {1, 2}}])
    assert moves.insert(state, candidates, 7, twins.flat_terms(), 5)
    assert not moves.insert(state, candidates, 7, twins.flat_terms(), 5)
    assert twins.antecedents_in(state) == [{0: {1, 2, 3}}]


@pytest.mark.parametrize("ranking_words", [3, 11])
@pytest.mark.parametrize("seed", range(4))
def test_every_move_leaves_the_state_true_and_inserting_pays(seed, ranking_words):
    (_, state), rng = twins.awkward_state(seed, n_rules=2), np.random.default_rng(99)
    terms, start = twins.flat_terms(0.4, least_refinement=0.1), state.loss + 0.4 * state.cost
    for _ in range(2):
        before = state.loss + 0.4 * state.cost
        insert_random(state, rng, 30, terms, n_words=ranking_words)
        twins.assert_state_is_true(state)
        assert state.loss + 0.4 * state.cost <= before + 1e-9
        moves.sweep(state, terms)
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
        terms = twins.flat_terms(unit, least_refinement=0.1)
        for move in (lambda s, t: insert_random(s, rng, 30, t), moves.sweep):
            move(state, terms)
            assert len(state)
            assert twins.keeps_constraints(state, twins.antecedents_in(state))
    twins.assert_state_is_true(state)


def test_repairing_drops_the_rule_that_is_out_of_order():
    x = np.arange(400) % 4
    y = np.arange(400) // 4 < np.array([90, 10, 60, 30])[x]
    state = twins.state_of(
        twins.training_of(x[:, None], y), [{0: {1}}, {0: {2}}, {0: {3}}], is_falling=True
    )
    moves.repair(state)
    assert twins.antecedents_in(state) == [{0: {1}}, {0: {3}}]


def test_a_full_list_takes_no_more_and_a_sweep_enforces_the_limit():
    state, terms = twins.state_of(twins.awkward_training(0), max_rules=1), twins.flat_terms(0.05)
    insert_random(state, np.random.default_rng(0), 80, terms, patience=80)
    assert state.is_full
    moves.sweep(state, terms)
    assert len(state) == 1
    twins.assert_state_is_true(state)


@pytest.mark.parametrize(
    ("codes", "expected"),
    [({1, 2, 3, 4, 5, 6}, {7, 8}), ({7, 8}, {7, 8}), ({2, 3, 4, 5, 6, 7}, {2, 3, 4, 5, 6, 7})],
    ids=["the common class", "the rare class", "no opposite"],
)
def test_the_last_rule_is_flipped_to_describe_the_rare_class(codes, expected):
    x = np.arange(400) % 8 + 1
    state = twins.state_of(twins.training_of(x[:, None], np.isin(x, list(codes))), [{0: codes}])
    moves.flip_last(state, twins.flat_terms())
    assert twins.antecedents_in(state) == [{0: expected}]
    twins.assert_state_is_true(state)
