import pickle

import list_twins as twins
import numpy as np
import pytest
from generated_tables import defaults, uniform

from cuboidrules import CuboidClassifier, constants
from cuboidrules.search.lists.plan import extend_list, search_list
from cuboidrules.search.lists.rounds import Rounds
from cuboidrules.search.scorecard.search import CardSearch


def noisy_training():
    X, y = defaults(1500)
    return twins.training_of(X, y == "bad")


TRAININGS = {
    "classes": lambda: twins.awkward_training(0, 1500),
    "two classes": lambda: twins.awkward_training(2, 1500, n_classes=2),
    "values": lambda: twins.awkward_training(1, 1500),
    "noisy": noisy_training,
}


@pytest.mark.parametrize("limits", [[np.inf], [500, np.inf]], ids=["one sample", "two samples"])
@pytest.mark.parametrize("name", TRAININGS)
def test_a_search_ends_with_a_true_and_useful_list(name, limits):
    training = TRAININGS[name]()
    first, *larger = (twins.problem_of(training, sample=training.draw(limit)) for limit in limits)
    rounds = search_list(first, training.table.fields)
    rounds = extend_list(*larger, rounds) if larger else rounds
    state = rounds.state
    twins.assert_state_is_true(state, rounds.terms().price.rebate)
    losses = [
        twins.list_losses(state.objective, each) for each in (twins.antecedents_in(state), [])
    ]
    assert losses[0].sum() < losses[1].sum()
    gains, tested = state.column_gains(), set().union(*twins.antecedents_in(state))
    assert gains.sum() == pytest.approx(state.snapshot().gains.sum())
    assert twins.where(gains) == tested


@pytest.mark.parametrize("name", TRAININGS)
def test_searches_only_read_the_sample(name):
    training = TRAININGS[name]()
    problem, fields = twins.problem_of(training, sample=training.draw()), training.table.fields
    before = pickle.dumps(problem.sample)
    search_list(problem, fields)
    CardSearch(problem, fields, True, constants.CARD).run()
    assert pickle.dumps(problem.sample) == before


def two_boxes(seed):
    """Rules for the True class need four conditions, and those for the other eight."""
    X = uniform(2500, 4, seed)
    return X, ((X.x0 > 0.21) & (X.x1 > 0.27)) | ((X.x2 > 0.33) & (X.x3 > 0.22))


def three_small_classes(seed):
    X = uniform(80, 3, seed)
    return X, np.select([(X.x0 > 0.55) & (X.x1 < 0.5), (X.x0 < 0.45) & (X.x1 > 0.45)], [1, 2], 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("move", "table", "n_tables"),
    [("swap_else", two_boxes, 10), ("free_thresholds", three_small_classes, 60)],
)
def test_a_move_recovers_planted_rules_that_are_missed_without_it(
    move, table, n_tables, monkeypatch
):
    def n_missed():
        tables = map(table, range(n_tables))
        fits = [(CuboidClassifier().fit(X, y), X, y) for X, y in tables]
        return sum(model.score(X, y) < 1 or model.rules_.n_conditions > 4 for model, X, y in fits)

    with_it = n_missed()
    monkeypatch.setattr(Rounds, move, lambda *_: None)
    assert n_missed() >= with_it + 3
    assert with_it <= n_tables // 10


def test_where_it_costs_nothing_the_rules_describe_the_rarer_class():
    X = uniform(3000, 3)
    for y in ((X.x0 > 0.6) & (X.x1 > 0.5), X.x0 < 0.2):
        for rare in (False, True):
            rules = CuboidClassifier().fit(X, y == rare).rules_
            assert {rule.output for rule in rules} == {rare}, rules


def test_a_swap_that_does_not_pay_is_undone():
    X, y = two_boxes(0)
    training = twins.training_of(X, y)
    rounds = search_list(twins.problem_of(training), training.table.fields)
    before = twins.antecedents_in(rounds.state)
    rounds.swap_else(constants.CLASS_ROUNDS)
    assert twins.antecedents_in(rounds.state) == before
    twins.assert_state_is_true(rounds.state)
