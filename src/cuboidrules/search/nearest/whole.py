"""Whole clusters: every row merges into one, which keeps the exact bounds of its rows."""

from dataclasses import replace

import numpy as np

from cuboidrules import constants
from cuboidrules.cuboids.covering import cover_rows, exact_test
from cuboidrules.cuboids.cuboid import take_cuboids
from cuboidrules.cuboids.geometry import Cuboids
from cuboidrules.cuboids.metric import elementary_cuboids
from cuboidrules.cuboids.neighbours import build_tree, nearest_items
from cuboidrules.models import voting
from cuboidrules.models.nearest import MOST_ROWS_IN_RECORD, ClusterRules
from cuboidrules.search.nearest.task import Task, printable_shares

_N_BANDS = 6
_LEAST_LIFT = 2.0  # Of the odds of a cluster's output, over those in all rows.
_WIDENING = 0.5  # A regression's merge test widens each side by this share of the width.
_SLOPE_ROWS = 4096
_RIDGE_ROWS = 16
_TRIAL_ROWS = 4096
_LEAST_KAPPA = 0.25
_KAPPA_ROWS = 8  # It takes so many rows outside the largest output to trust even a kappa of 1.


def whole_clusters(task: Task, purity: float = 1.0) -> ClusterRules:
    """Merge all the rows, while at least `purity` of those that a cuboid covers have its output."""
    training, distinct, space = task.training, task.training.distinct, task.metric.space
    rows, outputs = _rows_and_outputs(task, distinct.rows)
    target, groups = training.target[distinct.rows], task.groups_of(distinct.rows, outputs)
    # Without the test on lift, a class whose share is above `purity` would swallow the table.
    sizes = np.bincount(outputs, distinct.weights)
    by_lift = (sizes.sum() - sizes) / np.where(sizes > 0, sizes, 1) / _LEAST_LIFT
    # A little over, so that a share of exactly `purity` passes however it is rounded.
    tolerance = np.minimum((1 - purity) / purity * (1 + 1e-9), by_lift)
    widening = 0.0 if task.classes else _WIDENING
    test = exact_test(space, rows, outputs, distinct.weights, tolerance, widening)
    cuboids, owners = cover_rows(space, rows, outputs, groups, test, training.threads, task.report)

    n_rows = np.bincount(owners, distinct.n_rows).round().astype(np.int64)
    # By weight, as the order breaks ties among voters, and whole weights must act as copies do.
    sizes = np.bincount(owners, distinct.weights).round(constants.TIE_DECIMALS)
    largest_first = np.argsort(-sizes, kind="stable")
    owners = np.argsort(largest_first)[owners]
    weights = np.bincount(owners, distinct.weights)
    targets = target[np.unique(owners, return_index=True)[1]]
    if not task.classes:  # From one member on, so that equal values keep every digit.
        offsets = distinct.weights / weights[owners] * (target - targets[owners])
        targets += np.bincount(owners, offsets)
    # Neither a weight nor a copy makes one person's row safe to show.
    n_people = np.minimum(distinct.observations, distinct.copies)
    model = ClusterRules(
        task.metric,
        take_cuboids(cuboids, largest_first),
        targets,
        n_rows[largest_first],
        weights,
        np.bincount(owners, n_people).round() <= MOST_ROWS_IN_RECORD,
        task.classes,
    )
    if not task.classes:
        some = np.arange(min(len(owners), _SLOPE_ROWS))
        slopes = _slopes(model, take_cuboids(rows, some), owners[some], target[some])
        return replace(model, slopes=slopes)
    if purity < 1:
        return replace(model, shares=_covered_shares(task, model, outputs, rows))
    return model


def clusters_beat_chance(task: Task) -> bool:
    """Whether pure clusters of some rows tell the outputs of as many others, by Cohen's kappa."""
    space, threads = task.metric.space, task.training.threads
    rows, outputs = _rows_and_outputs(task, task.training.distinct.rows[:_TRIAL_ROWS])
    seen, held_out = (take_cuboids(rows, np.arange(half, len(outputs), 2)) for half in (0, 1))
    known, true, sizes = outputs[::2], outputs[1::2], np.bincount(outputs)
    if not (n_rare := len(true) * (1 - sizes.max() / sizes.sum())):
        return False
    test = exact_test(space, seen, known, np.ones(len(known)), np.zeros(len(sizes)))
    cuboids, owners = cover_rows(space, seen, known, known, test, threads)
    nearest = nearest_items(space, build_tree(space, cuboids), held_out, 1)[0][:, 0]
    predicted = known[np.unique(owners, return_index=True)[1]][nearest]
    by_chance = sizes[predicted].mean() / sizes.sum()
    kappa = (np.mean(predicted == true) - by_chance) / (1 - by_chance)
    return kappa > max(_LEAST_KAPPA, np.sqrt(_KAPPA_ROWS / n_rare))


def _rows_and_outputs(task: Task, rows: np.ndarray) -> tuple[Cuboids, np.ndarray]:
    target = task.training.target[rows]
    outputs = (target if task.classes else _target_bands(target)).astype(np.int64)
    return elementary_cuboids(task.metric.space, task.training.table.take(rows)), outputs


def _target_bands(values: np.ndarray) -> np.ndarray:
    """Bands halfway between equal counts and equal widths, so that a long tail is cut too."""
    distinct, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) <= _N_BANDS:
        return positions
    ranks = (np.cumsum(counts) - counts / 2) / len(values)
    spans = distinct / 2 - distinct[0] / 2
    bands = (_N_BANDS * (ranks + spans / spans[-1]) / 2).astype(np.int64)
    return np.unique(bands, return_inverse=True)[1][positions]


def _covered_shares(
    task: Task, model: ClusterRules, labels: np.ndarray, rows: Cuboids
) -> np.ndarray:
    """The class shares among the rows that each cluster covers and has a vote on."""
    voters, weights = voting.find_voters(model, rows), task.training.distinct.weights
    prior = np.bincount(labels, weights) / weights.sum()
    cells = len(prior) * voters.clusters + labels[:, np.newaxis]
    covered = (voters.distances == 0) * weights[:, np.newaxis]
    totals = np.bincount(cells.ravel(), covered.ravel(), len(model) * len(prior))
    by_cluster = totals.reshape(len(model), -1)
    return printable_shares(task.shrunk(by_cluster, by_cluster.sum(axis=1), prior))


def _slopes(
    model: ClusterRules, rows: Cuboids, owners: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """The slopes that best mend the vote on training rows, when their own clusters abstain."""
    if len(model) == 1:
        return np.zeros(len(model.columns))
    voters = voting.find_voters(model, rows, voting.N_VOTERS + 1)
    others = np.argsort(voters.clusters == owners[:, np.newaxis], axis=1, kind="stable")[:, :-1]
    voters = voting.Voters(*(np.take_along_axis(array, others, axis=1) for array in voters))
    votes = voting.nearness(model, voters)
    errors = targets - (votes * model.targets[voters.clusters]).sum(axis=1)
    gaps = voting.mean_gaps(model, rows, voters, votes)
    products = gaps.T @ gaps
    ridge = np.diag(products.diagonal() * _RIDGE_ROWS / len(gaps) + 1e-9)
    # Rounded, because the number of BLAS threads shows in the last digits.
    mantissas, exponents = np.frexp(np.linalg.solve(products + ridge, gaps.T @ errors))
    return np.ldexp(mantissas.round(constants.TIE_DECIMALS), exponents)
