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
def _newton_step(
    ballots: Ballots, rows: np.ndarray, estimates: np.ndarray, added: float, is_log: bool
) -> tuple[float, float]:
    """How fast the loss falls, and how that rate bends, once a cluster's weight has `added`."""
    labels, values, weights, votes, voters = ballots
    slope, curvature = 0.0, 1e-300
    for row in rows:
        own = estimates[labels[row]]
        total, predicted = voters[row] + added, votes[row] + added * own
        change = (own * total - predicted) / (total * (predicted if is_log else total))
        error = 1.0 if is_log else values[row] - predicted / total
        slope += weights[row] * change * error
        curvature += weights[row] * change * change
    return slope, curvature


@helper
def _gain(
    ballots: Ballots, rows: np.ndarray, estimates: np.ndarray, cast: float, new: float, is_log: bool
) -> float:
    """What a cluster saves with a `new` weight, against none. The ballots hold it with `cast`."""
    labels, values, weights, votes, voters = ballots
    gain = 0.0
    for row in rows:
        own = estimates[labels[row]]
        before = (votes[row] - cast * own) / (voters[row] - cast)
        after = (votes[row] + (new - cast) * own) / (voters[row] + new - cast)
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
        own, cast, penalty = estimates[cluster], weights[cluster], penalties[cluster]
        if cast == 0 and penalty == np.inf:
            continue
        rows, weight = scratch[: list_bits(covered[cluster], scratch)], cast
        for _ in range(_NEWTON_STEPS):
            slope, curvature = _newton_step(ballots, rows, own, weight - cast, is_log)
            rough_gain = weight * (slope + curvature * weight / 2)
            if weight == 0 and (slope <= 0 or slope * slope < penalty * curvature):
                break
            weight = min(max(weight + slope / curvature, weight / 4), _HEAVIEST)
        is_in_doubt = weight > 0 and rough_gain <= 2 * penalty  # The exact gain takes logarithms.
        if is_in_doubt and _gain(ballots, rows, own, cast, weight, is_log) <= penalty:
            weight = 0.0
        if weight != cast:
            for row in rows:
                ballots.votes[row] += (weight - cast) * own[ballots.labels[row]]
                ballots.voters[row] += weight - cast
        weights[cluster] = weight
