"""Mixed clusters: few and wide, overlapping, each with class shares and a fitted weight."""

import math
from collections.abc import Sequence

import numpy as np

from cuboidrules import constants
from cuboidrules.cuboids.conditions import Condition
from cuboidrules.cuboids.cuboid import cuboids_of
from cuboidrules.jit.bits import unpack
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.nearest import ClusterRules
from cuboidrules.search.conditions.thresholds import Wording
from cuboidrules.search.lists.objective import SquaredError, Taught
from cuboidrules.search.lists.proposals import merged_candidates, split_candidates
from cuboidrules.search.lists.state import ListState
from cuboidrules.search.nearest.task import Task, printable_shares, three_digits
from cuboidrules.search.nearest.weighing import Ballots, add_up, sweep
from cuboidrules.search.problem import Problem, without_outliers
from cuboidrules.search.scorecard.search import CardSearch
from cuboidrules.search.scorecard.terms import RuleTerm

_IDLE_WEIGHT = 1e-4  # During the fit the table's mean has this weight, so that no sum is zero.
_MOST_UNCOVERED = 0.01  # If more rows lie in no other cluster, the one without bounds stays.


def mixed_clusters(task: Task, scorecard: CardSearch) -> ClusterRules:
    """Weigh the candidates of a list, and count those that keep a weight."""
    problem, candidates = scorecard.problem, _candidates(scorecard) if scorecard.terms else []
    weights = _fit_weights(task, problem, candidates)
    wording, chosen = Wording(problem, is_closed=True), np.flatnonzero(weights)
    antecedents = [
        wording.conditions(candidates[index - 1].antecedent, problem.everyone) if index else ()
        for index in chosen
    ]
    if task.report:
        task.report(f"kept {len(chosen):,} of {len(weights):,} mixed clusters")
    weights = three_digits(weights[chosen] / np.median(weights[chosen]))
    return _counted(task, antecedents, weights, _pocket_flags(candidates)[chosen])


def _pocket_flags(candidates: list[RuleTerm]) -> np.ndarray:
    return np.array([False, *(term.is_pocket for term in candidates)])


def _candidates(scorecard: CardSearch) -> list[RuleTerm]:
    """Shortest first, and no two for the same rows."""
    problem = scorecard.problem
    objective = (
        Taught(problem, scorecard.predictions()) if problem.n_classes else SquaredError(problem)
    )
    state, effort = ListState(objective), constants.MIXED_ROUND
    found = [
        *(term.antecedent for term in scorecard.terms if isinstance(term, RuleTerm)),
        *merged_candidates(state, effort, None)[0],
        *split_candidates(state, effort.n_splits, None, state.price()),
    ]
    terms = sorted(scorecard.maker.rules(np.array(found)), key=lambda term: term.cost)
    by_rows = {term.cover.tobytes(): term for term in reversed(terms)}
    return list(by_rows.values())[::-1]


def _fit_weights(task: Task, problem: Problem, candidates: list[RuleTerm]) -> np.ndarray:
    """The weight of a cluster without bounds, and then of each candidate."""
    covered = np.array([problem.everyone, *(term.cover for term in candidates)])
    costs = np.array([term.cost for term in candidates])
    row_weights = problem.weights / problem.row_weight
    labels = problem.sample.outputs * bool(task.classes)
    values = np.ones(len(labels)) if task.classes else problem.standard_target
    prior = np.bincount(labels, row_weights * values, problem.n_classes) / row_weights.sum()
    weights, voters = np.r_[1.0, 0 * costs], np.full(len(labels), 1 + _IDLE_WEIGHT)
    ballots = Ballots(labels, values, row_weights, prior[labels] * voters, voters)
    totals, sizes = np.zeros((len(covered), len(prior))), np.zeros(len(covered))
    add_up(covered, ballots, totals, sizes)
    estimates = task.shrunk(totals, sizes, prior, _pocket_flags(candidates))
    is_log = bool(task.classes)
    for price in constants.CLUSTER_PRICES:
        sweep(covered, estimates, np.r_[-np.inf, price * costs], ballots, is_log, weights)
    reached = unpack(np.bitwise_or.reduce(covered[1:][weights[1:] > 0]))[: len(labels)]
    if np.average(reached, weights=row_weights) >= 1 - _MOST_UNCOVERED:
        prices = np.r_[np.inf, np.where(weights[1:] > 0, -np.inf, np.inf)]
        sweep(covered, estimates, prices, ballots, is_log, weights)
    return weights


def _counted(
    task: Task,
    antecedents: Sequence[Sequence[Condition]],
    weights: np.ndarray,
    is_pocket: np.ndarray,
) -> ClusterRules:
    """Give clusters the figures of all the rows that they cover."""
    table, distinct = task.training.table, task.training.distinct
    target, unit = task.training.target[distinct.rows], 1.0
    if task.classes:
        outcomes = target[:, np.newaxis] == np.arange(len(task.classes))
    else:
        target = without_outliers(target)
        unit = float(np.abs(target).max()) or 1.0  # So that no sum overflows.
        outcomes = target[:, np.newaxis] / unit
    matcher = Matcher(antecedents, table.schema)
    sums = np.zeros((len(antecedents) + 1, 2 + outcomes.shape[1]))
    for rows, _, holds in matcher.match_all(matcher.read(table).take(distinct.rows)):
        own = distinct.weights[rows, np.newaxis]
        sums += holds @ np.column_stack([distinct.n_rows[rows], own, own * outcomes[rows]])
    order = np.argsort(-sums[:-1, 0], kind="stable")
    prior = sums[-1, 2:] / sums[-1, 1]
    estimates, shares = task.shrunk(sums[order, 2:], sums[order, 1], prior, is_pocket[order]), None
    if task.classes:
        shares = printable_shares(estimates)
        outputs = shares.argmax(axis=1)
    else:
        decimals = 3 - math.floor(math.log10(unit * outcomes.std()))
        outputs = np.array([round(unit * value, decimals) for value in estimates[:, 0].tolist()])
    return ClusterRules(
        task.metric,
        cuboids_of(table.fields, [antecedents[index] for index in order]),
        outputs,
        sums[order, 0].round().astype(np.int64),
        weights[order],
        np.zeros(len(order), bool),
        task.classes,
        shares=shares,
        fitted_votes=True,
    )
