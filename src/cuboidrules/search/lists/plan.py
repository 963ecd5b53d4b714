"""The plan of a list's search. Only this module asks what kind of table it has.

A table of classes is *noisy* if neither a first list nor a quick scorecard removes most of its
loss. That scorecard then teaches the list. Any other table is *plain*: its list follows the target.
"""

import math
from dataclasses import replace

from cuboidrules import constants
from cuboidrules.search.chance import beats_chance, chance_bar, surprise_of_groups
from cuboidrules.search.lists import finishing
from cuboidrules.search.lists.alerts import alert_list
from cuboidrules.search.lists.objective import Errors, LogLoss, Objective, SquaredError, Taught
from cuboidrules.search.lists.proposals import pocket_candidates
from cuboidrules.search.lists.rounds import add_pockets, grow, sweep
from cuboidrules.search.lists.state import ListState
from cuboidrules.search.problem import Problem
from cuboidrules.search.scorecard.search import CardSearch


def search_list(problem: Problem, whole: Problem | None = None) -> ListState:
    """Find a list. `whole` has all the rows of a large table, and `problem` a sample of them."""
    state = draft_list(problem)
    if teacher := teacher_if_noisy(state):
        state = _taught_list(problem.falling(), teacher)
        if whole:
            state = _continued(state, LogLoss(whole.falling()))
    else:
        sweep(state, constants.DRAFT.markups[-1])  # Else its rough thresholds would be patched.
        grow(state, constants.PLAIN_ROUNDS)
        if whole:
            state = _continued(state, plain_objective(whole))
        finishing.make_exact(state)
        finishing.choose_else(state)
        add_pockets(state, pocket_candidates(state))
    _hold_against_chance(state)
    return state


def search_alerts(problem: Problem) -> ListState:
    """Find a falling list whose rules all flag. Only its teacher is held against chance."""
    free = replace(problem, constraints=replace(problem.constraints, budget=math.inf))
    falling = replace(problem, constraints=replace(problem.constraints, is_falling=True))
    return alert_list(falling, quick_scorecard(draft_list(free)))


def plain_objective(problem: Problem) -> Objective:
    return Errors(problem) if problem.n_classes else SquaredError(problem)


def draft_list(problem: Problem) -> ListState:
    state = ListState(plain_objective(problem))
    grow(state, constants.DRAFT)
    return state


def teacher_if_noisy(draft: ListState) -> CardSearch | None:
    """A quick scorecard, if the table is noisy."""
    problem = draft.problem
    n_classes, n_cases = problem.n_classes, problem.n_observations
    if not 1 < n_classes <= constants.MOST_TAUGHT_CLASSES or n_cases < constants.TINY_TABLE:
        return None
    if problem.log_loss(draft.deciding) <= problem.noisy_share * problem.log_loss():
        return None
    # With very many rows, a list that can mend errors goes further than its teacher would.
    if problem.is_thinned and draft.standing.errors_mended > constants.MENDED_ERRORS:
        return None
    teacher = quick_scorecard(draft)
    return teacher if teacher.unexplained > problem.noisy_share else None


def quick_scorecard(draft: ListState) -> CardSearch:
    scorecard = CardSearch(draft.problem, constants.TEACHER)
    scorecard.run(draft.snapshot().antecedents)
    return scorecard


def _taught_list(problem: Problem, teacher: CardSearch) -> ListState:
    pupil = ListState(Taught(problem, teacher.predictions(), teacher.shrinkage))
    add_pockets(pupil, teacher.pockets)
    grow(pupil, constants.TAUGHT_ROUNDS)
    add_pockets(pupil, teacher.pockets)
    # As by Akaike's criterion, a unit of cost counts for a nat. The teacher's terms were chosen
    # for their luck, so it must lead by more, unless it has gained little in all.
    nat, near = problem.row_weight, (teacher.loss_of_start - teacher.loss) / 16
    to_beat = (
        teacher.loss + nat * teacher.cost + min(nat * (teacher.cost + chance_bar(problem, 1)), near)
    )
    if problem.log_loss(pupil.deciding) > to_beat + near:
        return pupil
    # The truth may be a list, which a sum only comes near. A pupil would learn those errors too.
    alone = pupil.under(LogLoss(problem))
    sweep(alone, refines=False)
    grow(alone, constants.DRAFT._replace(markups=(1,)))
    if problem.log_loss(alone.deciding) + nat * alone.cost <= to_beat + near:
        sweep(alone)  # Exact thresholds may make up the rest.
    return alone if problem.log_loss(alone.deciding) + nat * alone.cost <= to_beat else pupil


def _continued(state: ListState, objective: Objective) -> ListState:
    state = state.under(objective)
    grow(state, constants.LAST_ROUNDS)
    return state


def _hold_against_chance(state: ListState) -> None:
    """Raise the price until the list explains more than a search of its size would in noise."""
    markup = 1.0
    while len(state.learned) and not _beats_chance(state):
        markup *= 2
        sweep(state, markup)


def _beats_chance(state: ListState) -> bool:
    problem, groups = state.problem, (state.deciding - state.n_fixed + 1).clip(0)
    surprise = surprise_of_groups(problem.sample, groups, problem.n_classes)
    if state.n_fixed:  # What the fixed rules tell apart is not the search's doing.
        surprise -= surprise_of_groups(problem.sample, groups > 0, problem.n_classes)
    return beats_chance(problem, surprise, state.sizes[state.learned].sum())
