"""Fits the weights of clusters, whose weighted mean over those that cover a row predicts it.

The loss is the log loss or half the squared error. It needs only two sums for each row: of the
weights that cover it, and of their votes for its own label.
"""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.bits import list_bits
from cuboidrules.jit.compiling import helper, kernel

_NEWTON_STEPS = 2
_HEAVIEST = 128.0  # Weights start from 1.


class Ballots(NamedTuple):
    """One entry for each row."""

    labels: np.ndarray  # uint32: the column of the clusters' estimates that is about this row
    values: np.ndarray  # float64: what that estimate should be
    weights: np.ndarray  # float64: in rows of evidence
    votes: np.ndarray  # float64: the weighted estimates of the clusters that cover it, summed
    voters: np.ndarray  # float64: their weights, summed


@kernel
def add_up(covered: np.ndarray, ballots: Ballots, totals: np.ndarray, sizes: np.ndarray) -> None:
    """Add each cluster's weighted values, by label, to `totals`, and its weight to `sizes`."""
    labels, values, weights, _, _ = ballots
    rows = np.empty(len(labels), np.uint32)
    for cluster in range(len(covered)):
        own, size = totals[cluster], 0.0
        for row in rows[: list_bits(covered[cluster], rows)]:
            own[labels[row]] += weights[row] * values[row]
            size += weights[row]
        sizes[cluster] = size


@helper
def _cast(ballots: Ballots, rows: np.ndarray, estimates: np.ndarray, weight: float) -> None:
    for row in rows:
        ballots.votes[row] += weight * estimates[ballots.labels[row]]
        ballots.voters[row] += weight


@helper
def _newton_step(
    ballots: Ballots, rows: np.ndarray, estimates: np.ndarray, weight: float, is_log: bool
) -> tuple[float, float]:
    """How fast the loss falls as a cluster's weight grows, and how that rate bends."""
    labels, values, weights, votes, voters = ballots
    slope, curvature = 0.0, 1e-300
    for row in rows:
        own = estimates[labels[row]]
        total, predicted = voters[row] + weight, votes[row] + weight * own
        change = (own * total - predicted) / (total * (predicted if is_log else total))
        error = 1.0
        if not is_log:
            error = values[row] - predicted / total
        slope += weights[row] * change * error
        curvature += weights[row] * change * change
    return slope, curvature


@helper
def _gain(
    ballots: Ballots, rows: np.ndarray, estimates: np.ndarray, weight: float, is_log: bool
) -> float:
    labels, values, weights, votes, voters = ballots
    gain = 0.0
    for row in rows:
        before = votes[row] / voters[row]
        after = (votes[row] + weight * estimates[labels[row]]) / (voters[row] + weight)
        if is_log:
            gain += weights[row] * np.log(after / before)
        else:
            gain += weights[row] * (after - before) * (values[row] - (after + before) / 2)
    return gain


@kernel
def sweep(
    covered: np.ndarray,
    estimates: np.ndarray,
    penalties: np.ndarray,
    ballots: Ballots,
    is_log: bool,
    weights: np.ndarray,
) -> None:
    """Give each cluster in turn its best weight, or 0 if that gains no more than its penalty."""
    scratch = np.empty(len(ballots.labels), np.uint32)
    for cluster in range(len(covered)):
        own, weight, penalty = estimates[cluster], weights[cluster], penalties[cluster]
        if weight == 0 and penalty == np.inf:
            continue
        rows = scratch[: list_bits(covered[cluster], scratch)]
        if weight > 0:
            _cast(ballots, rows, own, -weight)
        for _ in range(_NEWTON_STEPS):
            slope, curvature = _newton_step(ballots, rows, own, weight, is_log)
            if weight == 0 and (slope <= 0 or slope * slope < penalty * curvature):
                break
            weight = min(max(weight + slope / curvature, weight / 4), _HEAVIEST)
        if weight > 0 and _gain(ballots, rows, own, weight, is_log) > penalty:
            _cast(ballots, rows, own, weight)
            weights[cluster] = weight
        else:
            weights[cluster] = 0
