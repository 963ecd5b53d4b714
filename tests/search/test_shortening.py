"""From badly served rows to candidates: merged clusters, and their few telling bounds."""

import math
from types import SimpleNamespace

import list_twins as twins
import numpy as np
import pandas as pd
import pytest
from list_twins import HOLED, SMOOTH, STEPS

from cuboidrules.constants import Effort
from cuboidrules.search.candidates.merged import propose
from cuboidrules.search.candidates.shortening import MAX_BOUNDS
from cuboidrules.search.conditions.antecedents import members_of
from cuboidrules.search.lists import proposals


@pytest.fixture
def proposed(monkeypatch):
    """Runs one round's merging and shortening, and gives what went in and came out."""
    seen = SimpleNamespace()

    def noting(problem, wanted, *rest):
        seen.wanted = wanted
        return propose(problem, wanted, *rest)

    def run(state, only=None):
        found, _ = proposals.merged_candidates(state, Effort(n_clusters=96), only)
        seen.candidates = [(twins.unpacked(each), sorted({*members_of(each)})) for each in found]
        return seen

    monkeypatch.setattr(proposals, "propose", noting)
    return run


def test_a_negatives_weight_is_the_ratio_of_the_mean_weights(proposed):
    problem = (state := twins.state_of(twins.awkward_training(0))).problem
    owns = [problem.sample.outputs == output for output in range(3)]
    expected = [problem.weights[~own].mean() / problem.weights[own].mean() for own in owns]
    np.testing.assert_allclose(proposed(state).wanted.negative_weight, expected)


def test_only_the_bounds_that_matter_are_kept_by_hand(proposed):
    X = pd.DataFrame([(a, b, c) for a in range(4) for b in range(4) for c in range(3)])
    state = twins.state_of(twins.training_of(X, (X[0] >= 2) & (X[1] <= 1)))
    found = proposed(state, only=1).candidates
    assert [each for each, rows in found if len(rows) == 12][:1] == [{0: {3, 4}, 1: {1, 2}}]


def plain_bounds(sample, rows):
    for column in sample.columns.tolist():
        codes = set(sample.index.codes[rows, column].tolist())
        present, missing = codes - {0}, codes & {0}
        if sample.bins.nominal[column] or not present:
            yield {column: codes}
        else:
            yield {column: missing | set(range(min(present), twins.n_codes(sample.bins, column)))}
            yield {column: missing | set(range(1, max(present) + 1))}


def plain_prefixes(problem, rows, positives, negatives, negative_weight):
    """The rows covered after each step of adding the bound with the best FOIL gain."""

    def good_and_precision(cover):
        good = (positives & cover).sum() + 0.5
        return good, math.log(good / (good + (negatives & cover).sum() * negative_weight + 0.5))

    cover = twins.passes(problem, {})
    bounds = [twins.passes(problem, bound) for bound in plain_bounds(problem.sample, rows)]
    for _ in range(MAX_BOUNDS):
        bounds = [bound for bound in bounds if (negatives & cover & ~bound).any()]
        before = good_and_precision(cover)[1]
        scores = [good_and_precision(cover & bound) for bound in bounds]
        cover = cover & bounds[np.argmax([good * (after - before) for good, after in scores])]
        yield twins.where(cover)


@pytest.mark.parametrize("seed", range(4))
def test_a_candidate_is_a_greedy_prefix_of_its_clusters_bounds(proposed, seed):
    _, state = twins.awkward_state(seed, n_rules=2)
    problem, found = state.problem, proposed(state)
    deciding = twins.plain_deciding(problem, twins.antecedents_in(state))
    assert len(found.candidates) > 10
    for antecedent, rows in found.candidates:
        (output,) = set(problem.sample.outputs[rows])
        positives, negatives = (
            (deciding >= deciding[rows].min())
            & np.isin(range(700), [*twins.positions_in(bits[output])])
            for bits in (found.wanted.positives, found.wanted.negatives)
        )
        cover, weight = twins.where(twins.passes(problem, antecedent)), found.wanted.negative_weight
        assert cover >= set(rows)
        assert cover in plain_prefixes(problem, rows, positives, negatives, weight[output])


@pytest.mark.parametrize("limit", [1, 3])
def test_candidates_keep_to_the_limit(proposed, limit):
    state = twins.state_of(twins.awkward_training(0), max_conditions=limit)
    assert (
        max(twins.size_of(state.problem, each) for each, _ in proposed(state).candidates) == limit
    )


def test_candidates_have_only_the_bounds_that_their_direction_allows(proposed):
    directions = {SMOOTH: 1, HOLED: 1, STEPS: -1}
    state = twins.state_of(twins.awkward_training(0, n_classes=2), monotonic=directions)
    sample, agreements = state.problem.sample, set()
    for antecedent, rows in proposed(state).candidates:
        for column in antecedent.keys() & directions.keys():
            has_lower, has_upper = twins.plain_bounds(sample.bins, column, antecedent[column])
            way = directions[column] * (1 if sample.outputs[rows[0]] else -1)
            agreements |= {way * has_lower, -way * has_upper} - {0}
    assert agreements == {1}
