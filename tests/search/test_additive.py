"""A scorecard's sum of terms, and its two losses."""

import list_twins as twins
import numpy as np
import pytest

from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.links import Identity, Logistic
from cuboidrules.search.scorecard.terms import TermMaker

FLAGS = np.array([(a, b, c) for a in (0, 1) for b in (0, 1) for c in (0, 1)] * 25)
ONES = np.ones(len(FLAGS), np.float32)


def rules(*antecedents, **constraints):
    problem = twins.problem_of(twins.training_of(FLAGS, FLAGS[:, 0]), **constraints)
    return TermMaker(problem, has_lines=False).rules(twins.packed(problem, antecedents))


def fitted(link, pool):
    additive = Additive(link, 0.0)
    additive.ridge = 1e-6
    additive.add(pool, lambda term: 1.0, len(pool))
    additive.prune(lambda term: 1.0, 1e-6)
    return additive


@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        (Logistic, lambda y, scores: np.logaddexp(0, scores) - y * scores),
        (Identity, lambda y, scores: (y - scores) ** 2 / 2),
    ],
)
def test_gains_and_derivatives_are_those_of_the_loss(kind, loss):
    rng = np.random.default_rng(0)
    y, weights, scores = rng.integers(0, 2, 50), rng.uniform(0.5, 2, 50), rng.normal(size=50)
    link, step = kind(y, weights), 1e-3
    below, at, above, far = (weights * loss(y, scores + more) for more in (-step, 0, step, 0.7))
    np.testing.assert_allclose(link.gains(scores, 0.7), at - far, atol=1e-5)
    expected = (below - above) / (2 * step), (below + above - 2 * at) / step**2
    np.testing.assert_allclose(link.derivatives(scores), expected, atol=1e-5)


def test_only_terms_that_pay_are_added_and_they_get_their_weights():
    pool = rules({0: {2}}, {1: {2}}, {2: {2}})
    additive = fitted(Identity(1 + 3 * FLAGS[:, 0] - 2 * FLAGS[:, 1], ONES), pool)
    assert set(additive.terms) == set(pool[:2])
    assert sorted(additive.weights) == pytest.approx([-2, 1, 3], abs=1e-3)


def test_logistic_weights_are_log_odds():
    y = np.arange(200) // 8 < np.where(FLAGS[:, 0], 20, 5)
    additive = fitted(Logistic(y, ONES), rules({0: {2}}))
    assert additive.weights == pytest.approx(np.log([1 / 4, 16]), abs=1e-3)


def test_pruning_drops_a_term_that_a_later_one_makes_needless():
    wide, exact = rules({0: {2}}, {0: {2}, 1: {2}})
    additive = fitted(Identity(FLAGS[:, 0] * FLAGS[:, 1], ONES), [wide])
    assert additive.terms == [wide]
    additive.add([exact], lambda term: 1.0, 1)
    additive.prune(lambda term: 1.0, 1e-6)
    assert (additive.terms, wide.n_users) == ([exact], 0)


@pytest.mark.parametrize(("direction", "n_terms"), [(1, 1), (-1, 0)])
def test_a_term_against_its_direction_stays_out(direction, n_terms):
    pool = rules({0: {2}}, monotonic={0: direction})
    assert len(fitted(Identity(FLAGS[:, 0], ONES), pool).terms) == n_terms


def test_a_rule_and_its_opposite_are_one_term():
    rule, opposite, other = rules({0: {2}}, {0: {1}}, {1: {2}})
    assert rule.key == opposite.key != other.key


@pytest.mark.parametrize("limit", [{"least_rows": 51}, {"max_conditions": 1}])
def test_a_rule_beyond_a_limit_is_no_term(limit):
    assert [rule.size for rule in rules({0: {2}}, {0: {2}, 1: {2}}, **limit)] == [1]
