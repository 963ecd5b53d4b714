"""Tests whether a model explains more than a search of its size would find in noise.

A price cannot say so: the best of thousands of candidates pays more often than a given one. The
test counts observations, whatever the weights, and for values it goes by ranks, whatever the tails.
"""

import math

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

from cuboidrules import constants
from cuboidrules.encoding.training import Sample
from cuboidrules.search.problem import Problem

_SPARSE_BIAS = 1.15  # At most by this much, small counts swell a likelihood ratio's mean.


def beats_chance(problem: Problem, surprise: float, n_conditions: float) -> bool:
    """Whether a model with this many conditions is too good for noise. See `surprise_of`.

    No model of a very small table could be, so such a table is only described.
    """
    if problem.n_observations <= constants.TINY_TABLE / 2:
        return True
    return surprise >= min(problem.penalty, 1.0) * chance_bar(problem, n_conditions)


def chance_bar(problem: Problem, n_conditions: float) -> float:
    """The surprise, in nats, that a search for so many conditions seldom finds in noise."""
    # The cuts of small columns are unlike each other, so each is a chance of its own.
    n_choices = 1 + constants.CHANCE_DISCOUNT * (n_conditions - 1)
    return n_choices * math.log(max(problem.n_cuts, 32)) + constants.CHANCE_ENTRY


def surprise_of(nats: float, degrees: float) -> float:
    """-log of the chance to gain so many nats of likelihood with these degrees of freedom."""
    tail = chdtrc(degrees, 2 * max(nats, 0))
    return -math.log(tail) if tail > 1e-300 else max(nats - degrees, -math.log(1e-300))


def surprise_of_groups(sample: Sample, groups: np.ndarray, n_classes: int) -> float:
    """The same, for telling the target apart by groups of rows. `n_classes` is 0 for values."""
    counts = _counts(sample, groups.astype(np.intp), n_classes)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    degrees = (len(counts) - 1) * (counts.shape[1] - 1)
    if not degrees:
        return 0.0
    pooled = counts.sum(axis=0, keepdims=True)
    nats = (
        _log_likelihood(counts) - _log_likelihood(pooled) - (_SPARSE_BIAS - 1) * (degrees - 1) / 2
    )
    # With many rare classes the degrees of freedom are far too many, and a Bayes factor serves.
    return max(surprise_of(nats, degrees), _evidence(counts) - _evidence(pooled))


def _counts(sample: Sample, groups: np.ndarray, n_classes: int) -> np.ndarray:
    """Observations by group and class. A value counts for two classes, as its rank says."""
    weights, n_groups = sample.weights, int(groups.max()) + 1
    squares = weights**2 / sample.observations
    if n_classes:
        cells = np.bincount(groups * n_classes + sample.outputs, weights, n_groups * n_classes)
        units = np.bincount(sample.outputs, squares, n_classes)
        counts = cells.reshape(n_groups, n_classes)
        return counts * (counts.sum(axis=0) / np.maximum(units, 1e-300))
    high = _unit_ranks(sample.target, weights)
    mean = high @ weights / weights.sum()
    dispersion = (high - mean) ** 2 @ squares / weights.sum() / max(mean * (1 - mean), 1e-300)
    halves = [np.bincount(groups, weights * share, n_groups) for share in (1 - high, high)]
    return np.column_stack(halves) / max(dispersion, 1e-300)


def _unit_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Mid-ranks, from 0 for the lowest value to 1 for the highest."""
    positions = np.unique(values, return_inverse=True)[1]
    masses = np.bincount(positions, weights)
    ranks = masses.cumsum() - masses / 2 - masses[0] / 2
    return (ranks / (ranks[-1] or 1)).take(positions)


def _log_likelihood(counts: np.ndarray) -> float:
    return float(xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum())


def _evidence(counts: np.ndarray) -> float:
    """The log probability of each group's labels, with its shares unknown: one pseudo-row each."""
    prior = 1 / counts.shape[1]
    by_class = gammaln(counts[counts > 1e-9] + prior) - gammaln(prior)
    return float(by_class.sum() - gammaln(counts.sum(axis=1) + 1).sum())
