import numpy as np
import pytest
from cuboid_twins import mixed_table
from cuboidrules.search.nearest.candidates import antecedents_of, find_candidates
from scipy.optimize import minimize_scalar

from cuboidrules import CuboidMetric
from cuboidrules.cuboids.cuboid import Cuboid, cuboids_of
from cuboidrules.encoding.training import Training
from cuboidrules.jit.bits import pack, unpack
from cuboidrules.jit.threads import Threads
from cuboidrules.search.nearest.task import Task
from cuboidrules.search.nearest.weighing import Tallies, sweep
from cuboidrules.tables.reading import read_table


@pytest.mark.parametrize("n_symbols", [4, 70])
def test_a_candidates_conditions_cover_the_rows_that_it_was_counted_on(n_symbols):
    X, y = mixed_table(300, seed=1, n_symbols=n_symbols)
    training = Training(read_table(X), y, None, 3, Threads())
    sample = training.index(np.arange(len(y)), np.ones(len(y)))
    metric = CuboidMetric().fit_sample(training.table.schema, sample)
    task, fields = Task(training, metric, (0, 1, 2), y, y), metric.schema_.fields
    candidates = find_candidates(task, sample)
    covered, rows = unpack(candidates.covered)[:, : len(y)], metric.elementary(X)
    assert len(np.unique(covered, axis=0)) == len(covered) > 10
    assert covered.sum(axis=1).min() >= 5
    store = cuboids_of(
        fields, list(antecedents_of(task, sample, candidates, np.arange(len(covered))))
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
        tallies = Tallies(labels, 1.0 * (events | is_log), weights, prior[labels], np.ones(200))
        found, penalties = np.zeros(1), np.array([factor * (loss(0) - best.fun)])
        for _ in range(3):
            sweep(pack(inside[None]), own[None], penalties, tallies, is_log, 100.0, found)
        assert found[0] == pytest.approx(expected, rel=1e-3)
