import pickle

import list_twins as twins
import numpy as np
import pytest
from generated_tables import defaults, uniform

from cuboidrules import CuboidClassifier, constants
from cuboidrules.search.lists import finishing
from cuboidrules.search.lists.plan import search_list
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
    state = search_list(*(twins.problem_of(training, sample=training.draw(n)) for n in limits))
    twins.assert_state_is_true(state)
    losses = [
        twins.list_losses(state.objective, each) for each in (twins.antecedents_in(state), [])
    ]
    assert losses[0].sum() < losses[1].sum()


@pytest.mark.parametrize("name", TRAININGS)
def test_searches_only_read_the_sample(name):
    training = TRAININGS[name]()
    problem = twins.problem_of(training, sample=training.draw())
    before = pickle.dumps(problem.sample)
    search_list(problem)
    CardSearch(problem, constants.CARD).run()
    assert pickle.dumps(problem.sample) == before


def test_where_it_costs_nothing_the_rules_describe_the_rarer_class():
    X = uniform(3000, 3)
    for y in ((X.x0 > 0.6) & (X.x1 > 0.5), X.x0 < 0.2):
        for rare in (False, True):
            rules = CuboidClassifier().fit(X, y == rare).rules_
            assert {rule.output for rule in rules} == {rare}, rules


def test_a_change_of_else_that_does_not_pay_is_undone():
    X = uniform(2500, 4)
    y = ((X.x0 > 0.21) & (X.x1 > 0.27)) | ((X.x2 > 0.33) & (X.x3 > 0.22))
    state = search_list(twins.problem_of(twins.training_of(X, y)))
    before = twins.antecedents_in(state)
    finishing.choose_else(state)
    assert twins.antecedents_in(state) == before
    twins.assert_state_is_true(state)
