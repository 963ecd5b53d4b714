import math
from dataclasses import replace

import list_twins as twins
import numpy as np
import pytest

from cuboidrules import constants
from cuboidrules.search.conditions.tuning import RowGains, row_gain
from cuboidrules.search.lists.objective import Errors, LogLoss
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.lists.state import ListState

TWO_ROWS = np.zeros((2, 1))


def test_the_loss_of_classes_by_hand():
    state = twins.state_of(twins.training_of(TWO_ROWS, [0, 1], np.array([3.0, 1.0])))
    log_loss = -3 * math.log(3.5 / 5) - math.log(1.5 / 5)
    assert state.loss == pytest.approx(constants.ERROR_WEIGHT + constants.LOG_WEIGHT * log_loss)
    assert state.standing.n_errors == 1


def test_class_weights_change_which_rows_are_errors():
    problem = twins.problem_of(twins.training_of(TWO_ROWS, [0, 1], np.array([3.0, 1.0])))
    weighted = ListState(Errors(replace(problem, class_weights=np.array([0.5, 2.5]))))
    three_cheap_errors_for_one = constants.ERROR_WEIGHT * (3 * 0.2 - 1)
    assert weighted.loss - ListState(Errors(problem)).loss == pytest.approx(
        three_cheap_errors_for_one
    )


def test_log_loss_leans_on_the_overall_shares():
    training = twins.training_of(TWO_ROWS, [0, 1], np.array([3.0, 1.0]))
    state = twins.state_of(training, objective=LogLoss)
    assert state.loss == pytest.approx(-3 * math.log(0.75) - math.log(0.25))


def test_the_loss_of_values_is_in_units_of_their_variance():
    X, y = np.array([[0], [0], [1], [1]]), [10.0, 30, 50, 70]
    assert twins.state_of(twins.training_of(X, y)).loss == pytest.approx(4)
    assert twins.state_of(twins.training_of(X, y), [{0: {1}}]).loss == pytest.approx(400 / 500)


@pytest.mark.parametrize("seed", range(4))
def test_a_row_gains_the_difference_of_its_losses(seed):
    _, state = twins.awkward_state(seed)
    antecedents, objective, slots = twins.antecedents_in(state), state.objective, state.slots
    under_first = twins.row_losses(objective, twins.passes(state.problem, antecedents[0]))
    gains = RowGains(objective.rows, slots.owner, slots.rates, slots.rates[state.listed[0]])
    found = [twins.callable_from_python(row_gain)(gains, row) for row in range(700)]
    expected = twins.list_losses(objective, antecedents) - under_first
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_the_price_falls_from_its_ceiling_to_its_floor():
    price = Price(1.0, 12.0, 2.0)
    assert 3 == price.at(0) > price.at(50) > price.at(100) > price.at(np.inf) == 1
