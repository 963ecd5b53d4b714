import list_twins as twins
import numpy as np
import pytest
from cuboid_twins import mixed_table
from scipy.optimize import minimize_scalar

from cuboidrules import CuboidMetric, constants
from cuboidrules.cuboids.cuboid import Cuboid, cuboids_of
from cuboidrules.jit.bits import pack, unpack
from cuboidrules.search.conditions.thresholds import Wording
from cuboidrules.search.nearest.mixed import _candidates
from cuboidrules.search.nearest.weighing import Ballots, sweep
from cuboidrules.search.scorecard.search import CardSearch


@pytest.mark.parametrize("n_symbols", [4, 70])
def test_a_candidates_conditions_cover_the_rows_that_it_was_counted_on(n_symbols):
    X, y = mixed_table(300, seed=1, n_symbols=n_symbols)
    training = twins.training_of(X, y)
    problem = twins.problem_of(training, least_rows=5, least_cases=5)
    metric = CuboidMetric().fit_sample(training.table.schema, problem.sample)
    scorecard = CardSearch(problem, constants.TEACHER)
    scorecard.run()
    candidates, wording = _candidates(scorecard), Wording(problem, is_closed=True)
    covered = np.array([unpack(term.cover)[: len(y)] for term in candidates])
    assert len(np.unique(covered, axis=0)) == len(covered) > 10
    assert covered.sum(axis=1).min() >= 5
    fields, rows = metric.schema_.fields, metric.elementary(X)
    store = cuboids_of(
        fields, [wording.conditions(term.antecedent, problem.everyone) for term in candidates]
    )
    for position, own in enumerate(covered):
        cuboid = Cuboid(fields, store, position)
        assert [metric.distance(cuboid, row) == 0 for row in rows] == own.tolist()


@pytest.mark.parametrize("is_log", [True, False])
def test_sweeps_find_the_best_weight_if_it_pays(is_log):
    rng = np.random.default_rng(0)
    inside, weights = np.arange(200) < 80, rng.uniform(0.5, 1.5, 200)
    events = rng.random(200) < np.where(inside, 0.55, 0.3)
    labels = (events & is_log).astype(np.uint32)
    prior, own = np.array([[0.7, 0.3], [0.2, 0.8]] if is_log else [[0.3], [0.8]])

    def loss(weight):
        rates = (0.3 + weight * inside * 0.8) / (1 + weight * inside)
        if is_log:
            return -weights @ np.log(np.where(events, rates, 1 - rates))
        return weights @ (events - rates) ** 2 / 2

    best = minimize_scalar(loss, bounds=(0, 100))
    for factor, expected in ((0.9, best.x), (1.1, 0)):
        ballots = Ballots(labels, 1.0 * (events | is_log), weights, prior[labels], np.ones(200))
        found, penalties = np.zeros(1), np.array([factor * (loss(0) - best.fun)])
        for _ in range(3):
            sweep(pack(inside[None]), own[None], penalties, ballots, is_log, found)
        assert found[0] == pytest.approx(expected, rel=1e-3)
