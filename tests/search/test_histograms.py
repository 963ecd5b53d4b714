from itertools import combinations

import list_twins as twins
import numpy as np
import pytest
from list_twins import COLOUR, HOLED, SMOOTH, STEPS

from cuboidrules.search.candidates.histograms import best_line, best_splits
from cuboidrules.search.candidates.splitting import Region, split_regions

RIDGE = 0.5


def setting(seed):
    """A problem, some of its rows, and each row's gradient and curvature."""
    problem, rng = twins.problem_of(twins.awkward_training(2 * seed)), np.random.default_rng(seed)
    gradients = problem.weights * ((problem.sample.target == seed % 3) - 0.3)
    return problem, rng.random(700) < 0.7, gradients + 1j * problem.weights * 0.21


def split(problem, rows, derivatives, parent=None, side=0.0):
    words = twins.words_of(twins.where(rows), len(problem.everyone))
    conditions = None if parent is None else twins.packed(problem, [parent])[0]
    region = Region(words, conditions, 0.0, (side,))
    found, histograms = split_regions(problem, [region], derivatives, RIDGE, 0.1, 5)
    return list(map(twins.unpacked, found)), histograms[0]


def plain_gain(derivatives, part, region):
    """What points for a part gain, if the region's own are refitted."""
    gradients, curvatures = derivatives.real[region], derivatives.imag[region]
    centred = part[region] - np.average(part[region], weights=curvatures)
    return (gradients @ centred) ** 2 / (2 * (curvatures @ centred**2 + RIDGE))


def test_a_histogram_sums_the_rows_of_each_code():
    problem, rows, derivatives = setting(0)
    bins, expected = problem.sample.bins, np.zeros(len(problem.sample.bins.edges), complex)
    np.add.at(expected, bins.start[:-1] + problem.sample.index.codes[rows], derivatives[rows, None])
    np.testing.assert_allclose(split(problem, rows, derivatives)[1], expected)


@pytest.mark.parametrize("side", [-1.0, 0.0, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_each_columns_split_is_the_best_one(seed, side):
    problem, rows, derivatives = setting(seed)
    bins, codes = problem.sample.bins, problem.sample.index.codes
    conditions, gains = problem.blank_antecedents(1)[0][:7], np.empty(7)
    best_splits(bins, split(problem, rows, derivatives)[1], RIDGE, 0.0, side, conditions, gains)
    for column in (SMOOTH, HOLED, STEPS, COLOUR):
        part, size = (
            twins.passes(problem, twins.unpacked(conditions[[column]])),
            twins.n_codes(bins, column),
        )
        assert gains[column] == pytest.approx(plain_gain(derivatives, part, rows))
        others = [{*range(first, end)} for first in (0, 1) for end in range(1, size)]
        if column == COLOUR:
            others = [{code} for code in range(size)]
        rivals = [
            plain_gain(derivatives, np.isin(codes[:, column], [*each]), rows) for each in others
        ]
        assert gains[column] >= max(rivals) - 1e-6
        inside, overall = derivatives[part & rows].sum(), derivatives[rows].sum()
        assert side * (inside.real / inside.imag - overall.real / overall.imag) >= 0


def test_a_split_narrows_its_parent():
    problem, _, derivatives = setting(1)
    parent = {COLOUR: {3, 4}, STEPS: {2, 3, 4, 5}}
    rows = twins.passes(problem, parent)
    found = split(problem, rows, derivatives, parent, side=1.0)[0]
    assert len(found) > 2
    for antecedent in found:
        assert set() < twins.where(twins.passes(problem, antecedent)) < twins.where(rows)


@pytest.mark.parametrize("seed", range(4))
def test_the_best_line_equals_a_search_of_all_ranges(seed):
    rng = np.random.default_rng(seed)
    places = np.sort(rng.normal(size=14))
    places[0] = places[6]  # What a missing value counts as.
    curvatures = rng.uniform(1, 9, 14)
    gradients = curvatures * (places.clip(-0.5, 0.6) + rng.normal(size=14) / 9)

    def gain(ends):
        values = (places.clip(*places[[*ends]]) - places[ends[0]]) / np.ptp(places[[*ends]])
        centred = values - np.average(values, weights=curvatures)
        return (gradients @ centred) ** 2 / (2 * (curvatures @ centred**2 + RIDGE))

    def is_line(ends):
        """A narrow one is a threshold, unless it lies in a tail."""
        return ends[1] - ends[0] >= (2 if ends[0] == 1 or ends[1] == 13 else 13 / 4)

    best = max(filter(is_line, combinations(range(1, 14), 2)), key=gain)
    found = best_line(gradients + 1j * curvatures, places, RIDGE, np.zeros((5, 14)))
    assert found == pytest.approx((gain(best), *best))
