import math
from dataclasses import replace

import list_twins as twins
import numpy as np
import pytest
from generated_tables import uniform
from scipy import stats

from cuboidrules.search.chance import beats_chance, surprise_of, surprise_of_groups

GROUPS = np.arange(200) // 100


def sample_with(y):
    return twins.sample_of(twins.training_of(uniform(len(y), 2), y))


@pytest.mark.parametrize(("nats", "degrees"), [(0, 1), (3, 1), (10, 4)])
def test_surprise_is_that_of_a_likelihood_ratio_test(nats, degrees):
    assert surprise_of(nats, degrees) == pytest.approx(-stats.chi2.logsf(2 * nats, degrees))


def test_surprise_stays_finite_and_rising_where_the_tail_underflows():
    assert surprise_of(600, 1) < surprise_of(5000, 1) < surprise_of(6000, 1) < math.inf


def test_two_groups_of_two_classes_get_a_g_test():
    y = np.arange(200) % 100 < np.where(GROUPS, 60, 30)
    test = stats.chi2_contingency([[70, 30], [40, 60]], correction=False, lambda_="log-likelihood")
    assert surprise_of_groups(sample_with(y), GROUPS, 2) == pytest.approx(-math.log(test.pvalue))
    assert surprise_of_groups(sample_with(y), 0 * GROUPS, 2) == 0


def test_values_count_by_their_ranks():
    y = np.random.default_rng(0).normal(size=200) + GROUPS
    plain, skewed = (
        surprise_of_groups(sample_with(each), GROUPS, 0) for each in (y, np.exp(5 * y))
    )
    assert plain == pytest.approx(skewed)
    assert plain > 10


def test_the_bar_rises_with_the_conditions_and_falls_with_the_penalty():
    problem = twins.problem_of(twins.training_of(uniform(200, 2), GROUPS))
    assert beats_chance(problem, 10, 1)
    assert not beats_chance(problem, 10, 3)
    assert beats_chance(replace(problem, penalty=0.5), 10, 3)


def test_a_very_small_table_is_only_described():
    assert beats_chance(twins.problem_of(twins.training_of(uniform(12, 2), GROUPS[94:106])), 0, 5)
