import list_twins as twins
import numpy as np
import pytest
from list_twins import SMOOTH, STEPS

from cuboidrules.search.lists import rounds
from cuboidrules.search.lists.objective import LogLoss, Taught
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.lists.state import ListState
from cuboidrules.search.lists.veto import Veto, first_breach


def test_rows_fall_to_the_next_rule_by_hand():
    training = twins.training_of(np.arange(6.0)[:, None], [0, 0, 1, 1, 0, 0])
    state = twins.state_of(training, [{0: {1, 2}}, {0: {1}}, {0: {2, 3, 4}}])
    assert state.deciding.tolist() == [0, 0, 1, 1, 2, 2]  # No row reaches the second antecedent.
    state.take_out(0)
    assert state.deciding.tolist() == [1, 0, 0, 0, 1, 1]
    assert state.standing.totals.tolist() == [[1, 2], [3, 0]]


@pytest.mark.parametrize("seed", range(6))
def test_putting_in_and_taking_out_equal_a_recount(seed):
    (_, state), rng = twins.awkward_state(seed), np.random.default_rng(seed + 50)
    for antecedent in twins.random_antecedents(state.problem.sample.bins, rng, 4):
        (conditions,) = twins.packed(state.problem, [antecedent])
        state.put_in(conditions, state.place(conditions, Price(1.0, 0.0, 0.0)))
        twins.assert_state_is_true(state)
    while len(state):
        state.take_out(int(rng.integers(len(state))))
        twins.assert_state_is_true(state)


@pytest.mark.parametrize("seed", range(4))
def test_a_snapshot_undoes_any_moves(seed):
    _, state = twins.awkward_state(seed)
    before, antecedents, loss = state.snapshot(), twins.antecedents_in(state), state.loss
    for _ in range(2):  # Restoring does not use it up.
        rounds.revise(state, twins.flat_demand(0.1, least_refinement=0.01))
        assert twins.antecedents_in(state) != antecedents
        state.restore(before)
        assert (twins.antecedents_in(state), state.loss) == (antecedents, pytest.approx(loss))
        twins.assert_state_is_true(state)


def test_a_snapshot_moves_to_another_sample_and_loss():
    training = twins.awkward_training(0)
    small, whole = (twins.problem_of(training, sample=training.draw(n)) for n in (200, np.inf))
    antecedents = twins.random_antecedents(small.sample.bins, np.random.default_rng(0), 4)
    first = twins.state_of(training, antecedents, sample=small.sample)
    second = ListState(LogLoss(whole))
    second.restore(first.snapshot())
    assert twins.antecedents_in(second) == twins.antecedents_in(first) != []
    twins.assert_state_is_true(second)


def plain_gain(state, antecedent, unit):
    """The most that the objective falls by, over the admitted positions where it decides a row."""
    problem, present = state.problem, twins.antecedents_in(state)

    def objective(antecedents):
        deciding = twins.plain_deciding(problem, antecedents)
        used = [each for position, each in enumerate(antecedents) if position in deciding]
        cost = sum(twins.cost_of(problem, each) for each in used)
        return twins.list_losses(state.objective, antecedents).sum() + unit * cost

    trials = [[*present[:at], antecedent, *present[at:]] for at in range(len(present) + 1)]
    trials = [each for at, each in enumerate(trials) if at in twins.plain_deciding(problem, each)]
    trials = [
        each for each in trials if not state.veto.applies or twins.keeps_constraints(state, each)
    ]
    return objective(present) - min(map(objective, trials), default=np.inf)


def assert_scores_equal_the_plain_ones(state, n_candidates):
    problem, rng = state.problem, np.random.default_rng(99)
    candidates = twins.random_antecedents(problem.sample.bins, rng, n_candidates)
    candidates += twins.antecedents_in(state)  # These leave a rule empty, which refunds its cost.
    price = Price(0.7, 0.0, 0.0)
    gains = state.score(twins.packed(problem, candidates), len(problem.everyone), price)
    expected = [plain_gain(state, candidate, 0.7) for candidate in candidates]
    np.testing.assert_allclose(gains, expected, atol=1e-7)
    twins.assert_state_is_true(state)
    return gains


@pytest.mark.parametrize("seed", range(4))
def test_a_score_is_that_of_the_best_position(seed):
    assert_scores_equal_the_plain_ones(twins.awkward_state(seed)[1], 12)


def test_a_score_under_a_teachers_probabilities():
    taught = np.random.default_rng(0).dirichlet([1, 1, 1], 700).T.copy()
    training = twins.awkward_training(0)
    antecedents = [{STEPS: {3}}, {SMOOTH: {1, 2, 3}}]
    state = twins.state_of(training, antecedents, lambda problem: Taught(problem, taught))
    assert_scores_equal_the_plain_ones(state, 12)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "constraints",
    [
        {"least_rows": 60},
        {"is_falling": True},
        {"monotonic": {SMOOTH: 1, STEPS: -1}},
        {"least_rows": 30, "is_falling": True, "event": 0, "monotonic": {STEPS: 1}},
    ],
    ids=["least rows", "falling", "monotone", "all"],
)
def test_a_score_is_that_of_the_best_position_that_is_not_vetoed(constraints, seed):
    state = twins.awkward_state(seed, n_rules=0, n_classes=2, **constraints)[1]
    problem, rng = state.problem, np.random.default_rng(seed)
    candidates = twins.packed(problem, twins.random_antecedents(problem.sample.bins, rng, 20))
    rounds.insert(state, candidates, len(problem.everyone), twins.flat_demand(0.5), 4)
    assert len(state)
    assert set(np.isinf(assert_scores_equal_the_plain_ones(state, 25))) == {False, True}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([(0.9, 20, 1), (0.5, 20, 1), (0.1, 20, 0)], -1),
        ([(0.9, 20, 1), (0.5, 20, 1), (0.6, 20, 0)], 1),
        ([(0.5, 20, 1), (0.2, 20, 0), (0.6, 20, 0)], 0),  # Against any later rule.
        ([(0.1, 20, -1), (0.9, 20, 1), (0.5, 20, 0)], -1),
        ([(0.6, 20, -1), (0.9, 20, 1), (0.5, 20, 0)], 0),
        ([(0.5, 20, 1), (0.9, 0, 1), (0.5, 20, 0)], -1),  # An empty rule is about to go.
        ([(0.5, 5, 0), (0.5, 20, 0), (0.5, 20, 0)], -1),  # A fixed rule may be small.
        ([(0.5, 20, 0), (0.5, 9, 0), (0.5, 20, 0)], 1),
        ([(0.5, 20, 0), (0.5, 10, 0), (0.5, 9, 0)], 2),
        ([(0.5, 20, 0), (0.5, 20, 0), (0.5, 0, 0)], 2),
    ],
)
def test_the_veto_by_hand(rules, expected):
    """Each rule is its value, support and direction. The first is fixed, and the last is ELSE."""
    notes = np.array([(value, value, support, way, support) for value, support, way in rules])
    assert first_breach(Veto(10.0, 0, 1, 0, 0, 0), notes) == expected


def test_the_veto_also_orders_the_observed_rates():
    notes = np.array([(0.9, 0.4, 20, 1, 20), (0.1, 0.5, 20, 0, 20)])
    assert first_breach(Veto(10.0, 0, 0, 0, 0, 0), notes) == 0


@pytest.mark.parametrize(("least_rest", "expected"), [(80.0, -1), (81.0, 1)])
def test_the_veto_keeps_a_budget(least_rest, expected):
    notes = np.array([(0.9, 0.9, 20, 1, 20), (0.1, 0.1, 80, 0, 80)])
    assert first_breach(Veto(0.0, 0, 0, 0, 0, 0, least_rest), notes) == expected
