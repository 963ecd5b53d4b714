"""The plan of a list's search: which objective, and which moves in which order."""

import numpy as np
from scipy.special import xlogy

from cuboidrules import constants
from cuboidrules.constants import Effort
from cuboidrules.search.chance import beats_chance, surprise_of_groups
from cuboidrules.search.lists import moves
from cuboidrules.search.lists.objective import Errors, LogLoss, Objective, SquaredError, n_errors
from cuboidrules.search.lists.rounds import Rounds
from cuboidrules.search.lists.state import ListState
from cuboidrules.search.problem import Problem
from cuboidrules.search.scorecard.search import CardSearch, one_blas_thread
from cuboidrules.tables.schema import Field

_AMPLE = 2000  # Rows, from which errors that are left tell little of chance.
_MIXED = 0.75  # The highest class share of a rule that chance may have paid for.
_MIXED_SIZE = 0.6  # In part of a large table, chance finds less for each condition.


def plain_objective(problem: Problem) -> Objective:
    return Errors(problem) if problem.n_classes else SquaredError(problem)


def search_list(problem: Problem, fields: tuple[Field, ...]) -> Rounds:
    """Find a list on the first sample. Its first round tells whether the table may be noisy."""
    rounds = Rounds(plain_objective(problem))
    if problem.n_classes:  # Values are hardly ever clean.
        rounds.grow(constants.FIRST_ROUND)
    if is_ample := problem.is_thinned and problem.n_classes > 0:
        rounds.grow(_effort(problem))
    # With ample rows, a list that can mend errors needs no teacher to find where.
    if _is_noisy(rounds.state) and not (is_ample and _mends_errors(rounds.state)):
        with one_blas_thread():
            rounds = _with_teacher(rounds, fields)
    if isinstance(rounds.objective, LogLoss) and rounds.objective.taught is None:
        rounds.grow(constants.NOISY_ROUNDS)
        if not _is_noisy(rounds.state):
            rounds, is_ample = Rounds(Errors(problem), rounds), False
    if rounds.objective.taught is None and not (is_ample or isinstance(rounds.objective, LogLoss)):
        rounds.grow(_effort(problem))
    _finish(rounds, is_first=True)
    return rounds


def extend_list(problem: Problem, earlier: Rounds) -> Rounds:
    """Go on with a list, on a larger sample. So many rows need no teacher."""
    objective, is_noisy = plain_objective(problem), _is_noisy(earlier.state)
    if isinstance(earlier.objective, LogLoss):
        objective = LogLoss(problem)
    elif problem.n_classes and is_noisy:
        objective = Errors(problem, constants.LATE_LOG_WEIGHT)
    rounds = Rounds(objective, earlier)
    rounds.refines = earlier.refines
    if is_noisy and len(earlier.state) > constants.SHORT_LIST:
        rounds.grow(constants.LONG_LATE_ROUNDS)
    else:
        rounds.sweep()
        rounds.grow(constants.LATE_ROUNDS)
    _finish(rounds, is_first=False)
    return rounds


def _effort(problem: Problem) -> Effort:
    if len(problem.sample) > constants.LARGE_TABLE:
        return constants.LARGE_ROUNDS
    return constants.CLASS_ROUNDS if problem.n_classes else constants.VALUE_ROUNDS


def _with_teacher(rounds: Rounds, fields: tuple[Field, ...]) -> Rounds:
    """Fit a scorecard. If it explains the table better than a list can, fit the list to it."""
    problem, state = rounds.problem, rounds.state
    effort = constants.TEACHER if problem.n_classes else constants.VALUE_TEACHER
    teacher = CardSearch(problem, fields, True, effort)
    teacher.run(teacher.maker.rules(state.snapshot().antecedents))
    if teacher.unexplained < _noise_limit(problem):
        return rounds
    taught, cost = teacher.predictions(), sum(term.cost for term in teacher.terms)
    errors = None if problem.n_classes else problem.standard_target - taught

    def objective(taught: np.ndarray | None) -> Objective:
        return LogLoss(problem, taught) if errors is None else SquaredError(problem, taught, errors)

    def lead(state: ListState) -> float:
        """The teacher's, in nats."""
        nats = _loss_of(state) - teacher.loss
        return nats / problem.row_weight / (1 if errors is None else teacher.unexplained)

    price = constants.LEAD_PRICE * problem.breadth
    if not teacher.terms or lead(state) < price * (cost - state.cost):
        return Rounds(objective(None), rounds)
    pupil = Rounds(objective(taught))
    pupil.grow(constants.TAUGHT_ROUNDS if problem.n_classes else constants.TAUGHT_VALUE_ROUNDS)
    if lead(pupil.state) < price * cost / 2:  # The table may be a list, which needs no teacher.
        alone = Rounds(objective(None), pupil)
        alone.sweep()
        if lead(alone.state) < price * (cost - alone.state.cost):
            return alone
    return pupil


def _noise_limit(problem: Problem) -> float:
    """The share of the loss that a noisy table leaves. A teacher needs rows to be any good."""
    n_cases = problem.n_observations
    if n_cases < constants.TINY_TABLE or problem.n_classes > constants.MOST_TAUGHT_CLASSES:
        return np.inf
    if not problem.n_classes:
        return constants.NOISY_VALUES
    return constants.NOISY_CLASSES + constants.ROWS_TO_TEACH * (problem.n_classes - 1) / n_cases


def _is_noisy(state: ListState) -> bool:
    start = _loss_by(state.problem, np.zeros(len(state.problem.sample), np.intp))
    return start > 1e-9 and _loss_of(state) > _noise_limit(state.problem) * start


def _mends_errors(state: ListState) -> bool:
    totals = state.standing.totals.sum(axis=0)
    return n_errors(state.standing) < (1 - constants.MENDED_ERRORS) * (totals.sum() - totals.max())


def _loss_of(state: ListState) -> float:
    return _loss_by(state.problem, state.deciding)


def _loss_by(problem: Problem, groups: np.ndarray) -> float:
    """A scorecard's loss on the true target, if each group of rows had points of its own."""
    weights, n_classes = problem.weights, problem.n_classes
    if not n_classes:
        sums = np.bincount(groups, weights * problem.standard_target)
        return float(problem.n_rows - sums @ (sums / np.bincount(groups, weights).clip(1e-9))) / 2
    cells = groups * n_classes + problem.sample.outputs
    counts, sizes = np.bincount(cells, weights), np.bincount(groups, weights)
    return float(xlogy(sizes, sizes).sum() - xlogy(counts, counts).sum())


def _finish(rounds: Rounds, is_first: bool) -> None:
    problem, state = rounds.problem, rounds.state
    is_noisy = isinstance(rounds.objective, LogLoss)
    rounds.free_thresholds()
    if is_first and problem.n_classes == 2 and not problem.constraints.is_ordered:
        # Where errors count and some are left, more searching would mostly fit more noise.
        is_clean = n_errors(state.standing) <= 0.005 * problem.n_rows or problem.n_rows > _AMPLE
        if rounds.objective.taught is None and (is_noisy or is_clean):
            rounds.swap_else(constants.SWAP_ROUNDS)
    if problem.n_classes == 2 and not problem.constraints.is_falling:
        moves.flip_last(state, rounds.terms())
    if rounds.objective.taught is None and not problem.is_only_described:
        markup = 1.0
        while len(state.learned) and not _beats_chance(state):
            markup *= 1.5
            rounds.sweep(markup)


def _beats_chance(state: ListState) -> bool:
    problem, groups = state.problem, np.maximum(state.deciding - state.n_fixed + 1, 0)
    surprise = surprise_of_groups(problem.sample, groups, problem.n_classes)
    if state.n_fixed:  # What the fixed rules tell apart is not the search's doing.
        surprise -= surprise_of_groups(problem.sample, groups > 0, problem.n_classes)
    bins, sizes = problem.sample.bins, state.sizes[state.learned]
    if not beats_chance(surprise, sizes.sum(), bins, problem.penalty):
        return False
    # Strong rules can carry a list whose others only mend errors in an evenly mixed remainder.
    totals = state.standing.totals[state.n_fixed :]
    is_mixed = totals.max(axis=1) <= _MIXED * totals.sum(axis=1)
    if not isinstance(state.objective, Errors) or len(set(totals[is_mixed].argmax(axis=1))) < 2:
        return True
    is_in = np.append(False, is_mixed).take(groups)
    surprise = surprise_of_groups(problem.sample, groups * is_in, problem.n_classes)
    if not is_in.all():
        surprise -= surprise_of_groups(problem.sample, is_in, problem.n_classes)
    size = max(sizes[is_mixed[:-1]].sum() * _MIXED_SIZE, 1)
    return problem.n_rows < _AMPLE / 2 or beats_chance(surprise, size, bins, problem.penalty)
