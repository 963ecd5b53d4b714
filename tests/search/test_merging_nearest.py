"""Clusters that grow from one row, against a plain twin."""

from dataclasses import replace

import list_twins as twins
import numpy as np
import pytest

from cuboidrules import constants
from cuboidrules.search.candidates.merging import merged_clusters


def plain_distances(problem, members, p):
    """From a cluster to each row: the share of each merged component that would be new."""
    sample, total = problem.sample, 0.0
    for column, codes in enumerate(sample.index.codes.T.astype(int)):

        def width(own, codes=codes, column=column):
            present = own[own > 0]
            if not sample.bins.nominal[column] and len(present):
                own = [*own, *range(present.min(), present.max() + 1)]
            return np.isin(codes, own).mean() + constants.LEAST_WIDTH

        widths = np.array([width(np.append(codes[members], code)) for code in codes])
        total += problem.space.weights[column] * (1 - width(codes[members]) / widths) ** p
    return total


@pytest.mark.parametrize("p", [1.0, 2.0])
def test_each_cluster_takes_in_its_nearest_row(p):
    problem = twins.problem_of(twins.awkward_training(0, n_rows=120))
    problem = replace(problem, space=problem.space._replace(p=p))
    rows, outputs = np.arange(120), problem.sample.outputs
    for members in merged_clusters(
        problem, problem.space.weights, rows, outputs, 1, constants.NEIGHBOURS
    ):
        own = np.flatnonzero(outputs == outputs[members[0]])[: constants.NEIGHBOURS]
        for size in range(1, min(len(own), len(members))):
            distances = plain_distances(problem, members[:size], p)
            least = distances[np.setdiff1d(own, members[:size])].min()
            assert members[size] not in members[:size]
            assert distances[members[size]] == pytest.approx(least, abs=1e-5)


def test_a_cluster_keeps_to_the_rows_near_its_first_and_to_its_group():
    values = np.arange(400.0)
    problem = twins.problem_of(twins.training_of(values[:, None], values.astype(int) % 2))
    rows, outputs = np.roll(np.arange(400), -200), np.arange(400) % 2
    even, odd = merged_clusters(problem, problem.space.weights, rows, outputs, 1, 400)
    assert (even[0], odd[0], {*even % 2}, {*odd % 2}) == (200, 201, {0}, {1})
    assert len({*even}) == len(even) and np.ptp(even) <= 4 * len(even)
    grouped = replace(problem, pregroups=(values > 203) + 2 * (values < 200))
    assert {*merged_clusters(grouped, grouped.space.weights, rows, outputs, 1, 400)[0]} == {
        200,
        202,
    }
