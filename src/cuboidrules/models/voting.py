"""How the clusters that cover a row, or are nearest to it, decide it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cuboidrules.cuboids.cuboid import take_cuboids
from cuboidrules.cuboids.geometry import UNBOUNDED, Cuboids, mark_covered
from cuboidrules.cuboids.metric import elementary_cuboids
from cuboidrules.cuboids.neighbours import nearest_items
from cuboidrules.jit.compiling import kernel
from cuboidrules.tables.table import Table
lazy from cuboidrules.models.nearest import ClusterRules

_BLOCK_ROWS = 4096  # Bounds the memory, and the wait for Ctrl-C.
# The answers of stored models depend on these.
_FURTHEST = 1e9  # In scales. Further out, rounding would make all clusters equally far.
N_VOTERS = 16
_SMOOTHING = 0.01  # Of one row, spread over the classes, so that no share is zero.
_BACKGROUND = 0.9  # This share of the furthest voter's vote is taken from every vote.


class Voters(NamedTuple):
    """Each row's nearest clusters, nearest and then largest first. All are (n_rows, n_voters)."""

    clusters: np.ndarray
    distances: np.ndarray
    # The distance beyond that to the box around all clusters. What every cluster lacks, such as an
    # unseen symbol, says nothing for any of them.
    excess: np.ndarray


class Verdict(NamedTuple):
    """What the clusters say about some rows."""

    estimates: np.ndarray  # (n_rows, n_classes) probabilities, or (n_rows, 1) values
    clusters: np.ndarray  # The deciding one, if it was asked for.
    distances: np.ndarray  # To the deciding one.


def blocks(model: ClusterRules, table: Table) -> Iterator[Cuboids]:
    """The rows as elementary cuboids, some thousands at a time."""
    table, space, boxes = table.finite(), model.metric.space, model.tree.boxes
    with np.errstate(over="ignore", invalid="ignore"):
        reach = _FURTHEST * space.scales
        lowest = np.maximum(boxes.lower[1] - reach, -UNBOUNDED)
        highest = np.minimum(boxes.upper[1] + reach, UNBOUNDED)
    for start in range(0, max(table.n_rows, 1), _BLOCK_ROWS):
        rows = elementary_cuboids(space, table.take(slice(start, start + _BLOCK_ROWS)))
        has_value = (rows.lower <= rows.upper) & (lowest <= highest)
        for bound in (rows.lower, rows.upper):
            np.clip(bound, lowest, highest, out=bound, where=has_value)
        yield rows


def cover(model: ClusterRules, rows: Cuboids) -> np.ndarray:
    """Whether each cluster (down) covers each row (across)."""
    covered = np.ones((len(model), len(rows.lower)), bool)
    mark_covered(model.metric.space, rows, model.cuboids, model.bounded, covered)
    return covered


def vote(model: ClusterRules, rows: Cuboids, traced: bool = False) -> Verdict:
    """Let the clusters decide some elementary cuboids."""
    if not model.fitted_votes:
        return _vote_of_nearest(model, rows, traced)
    covered, n_rows = cover(model, rows), len(rows.lower)
    votes = np.column_stack([model.estimates, np.ones(len(model))]) * model.weights[:, np.newaxis]
    totals = np.zeros((votes.shape[1], n_rows))
    _add_votes(covered, votes, totals)
    outside = np.flatnonzero(totals[-1] == 0)
    totals[:, outside] = 1
    estimates = _with_class_weights(model, np.ascontiguousarray((totals[:-1] / totals[-1]).T))
    verdict = Verdict(estimates, np.zeros(n_rows, np.int64), np.zeros(n_rows))
    if traced:
        agrees = _agrees(model, np.arange(len(model)), estimates)
        # Any cluster that agrees comes before any that does not.
        ranks = (model.weights.argsort(kind="stable").argsort() + 1) + len(model) * agrees
        verdict.clusters[:] = (ranks * covered.T).argmax(axis=1)
    if len(outside):
        nearest = _vote_of_nearest(model, take_cuboids(rows, outside), traced=True)
        for whole, part in zip(verdict, nearest, strict=True):
            whole[outside] = part
    return verdict


@kernel
def _add_votes(covered: np.ndarray, votes: np.ndarray, totals: np.ndarray) -> None:
    # Not a matrix product, whose last digits would depend on the other rows of the batch.
    for cluster in range(len(covered)):
        for part in range(len(totals)):
            own = votes[cluster, part]
            for row in range(covered.shape[1]):
                totals[part, row] += own * covered[cluster, row]


def find_voters(model: ClusterRules, rows: Cuboids, count: int = N_VOTERS) -> Voters:
    clusters, distances, least = nearest_items(model.metric.space, model.tree, rows, count)
    return Voters(clusters, distances, np.maximum(distances - least[:, np.newaxis], 0))


def _vote_of_nearest(model: ClusterRules, rows: Cuboids, traced: bool) -> Verdict:
    voters = find_voters(model, rows)
    if model.classes is None:
        estimates = _values(model, rows, voters)[:, np.newaxis]
    else:
        estimates = _class_shares(model, voters)
    places = _agrees(model, voters.clusters, estimates).argmax(axis=1) if traced else 0
    chosen = np.arange(len(estimates)), places
    return Verdict(estimates, voters.clusters[chosen], voters.distances[chosen])


def _agrees(model: ClusterRules, clusters: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Which of each row's clusters have its predicted class. In regression, all do."""
    predicted = estimates.argmax(axis=1, keepdims=True)
    return (model.targets[clusters] == predicted) | (model.classes is None)


def _class_shares(model: ClusterRules, voters: Voters) -> np.ndarray:
    """Clusters that cover a row count with all their rows. The nearest share one more row."""
    assert model.classes is not None
    n_rows, n_classes = len(voters.clusters), len(model.classes)
    covering = np.maximum(model.weights[voters.clusters], 1) * (voters.excess == 0)
    votes = covering + nearness(model, voters)
    if model.shares is not None:
        pairs = zip(votes.T, voters.clusters.T, strict=True)
        parts = (own[:, np.newaxis] * model.shares[clusters] for own, clusters in pairs)
        return _with_class_weights(model, sum(parts, np.zeros((n_rows, n_classes))))
    cells = n_classes * np.arange(n_rows)[:, np.newaxis] + model.targets[voters.clusters]
    totals = np.bincount(cells.ravel(), votes.ravel(), n_rows * n_classes).reshape(-1, n_classes)
    return _with_class_weights(model, totals + _SMOOTHING / n_classes)


def _with_class_weights(model: ClusterRules, totals: np.ndarray) -> np.ndarray:
    if model.classes is None:
        return totals
    if model.class_weights is not None:
        totals = totals * model.class_weights
    return totals / totals.sum(axis=1, keepdims=True)


def _values(model: ClusterRules, rows: Cuboids, voters: Voters) -> np.ndarray:
    """The mean of the covering clusters, else of the nearest, each carried across its gap."""
    covering = model.weights[voters.clusters] * (voters.excess == 0)
    votes = np.where(voters.excess[:, :1] == 0, covering, nearness(model, voters))
    votes /= votes.sum(axis=1, keepdims=True)
    outputs = model.targets[voters.clusters]
    # Relative to the nearest, so that one voter's output comes back to the last digit.
    means = outputs[:, 0] + (votes * (outputs - outputs[:, :1])).sum(axis=1)
    if model.slopes is not None:
        means += (mean_gaps(model, rows, voters, votes) * model.slopes).sum(axis=1)
    return np.clip(means, outputs.min(axis=1), outputs.max(axis=1))


def nearness(model: ClusterRules, voters: Voters) -> np.ndarray:
    """Votes that sum to 1. They fall with distance, and rise slowly with a cluster's weight.

    A covering cluster counts as no nearer than the first that does not cover the row.
    """
    excess = voters.excess
    nearest = np.where(excess > 0, excess, np.finfo(float).max).min(axis=1, keepdims=True)
    votes = nearest / np.maximum(excess, nearest)
    # Else a crowd of far clusters would outvote a single near one.
    votes -= _BACKGROUND * votes[:, -1:]
    votes *= np.sqrt(np.sqrt(model.weights[voters.clusters]))
    return votes / votes.sum(axis=1, keepdims=True)


def mean_gaps(model: ClusterRules, rows: Cuboids, voters: Voters, votes: np.ndarray) -> np.ndarray:
    """How far each row lies above its voters' intervals, (n_rows, n_columns), on average."""
    gaps = np.zeros(rows.lower.shape)
    lowest, highest = model.tree.boxes.lower[1], model.tree.boxes.upper[1]
    for column in np.flatnonzero(lowest < highest):
        lower = model.cuboids.lower[voters.clusters, column]
        upper = model.cuboids.upper[voters.clusters, column]
        value = np.clip(rows.lower[:, [column]], lowest[column], highest[column])
        comparable = (lower <= upper) & (rows.lower[:, [column]] <= rows.upper[:, [column]])
        edge = np.where(comparable, np.clip(value, lower, upper), value)
        scale = model.metric.scales_[column]
        gaps[:, column] = (votes * (value / scale - edge / scale)).sum(axis=1)
    return gaps
