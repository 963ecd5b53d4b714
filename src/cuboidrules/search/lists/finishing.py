"""Moves that greedy rounds cannot make. Each is tried, and undone unless it pays."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from cuboidrules import constants
from cuboidrules.models.ordering import rarer_class
from cuboidrules.search.conditions.antecedents import widen
from cuboidrules.search.lists.rounds import grow, replace_rule, sweep
from cuboidrules.search.lists.state import ListState

_TIE = 1e-6
_STRAY_ROWS = 8


def make_exact(state: ListState) -> None:
    """A few errors may come only of thresholds that are held near the bins' edges.

    So let those go anywhere, and keep that if it leaves next to no error.
    """
    n_errors = state.standing.n_errors
    if state.problem.n_classes and n_errors <= state.cost * state.problem.row_weight:
        with _trial(state, np.inf, most_errors=n_errors // 8):
            for _ in range(2):
                sweep(state, is_exact=True)
        if state.standing.n_errors <= _STRAY_ROWS and len(state.learned) <= constants.SHORT_LIST:
            _take_in_strays(state)


def _take_in_strays(state: ListState) -> None:
    """Widen each rule, by min and max, to its class's misjudged rows and those of tiny rules."""
    sample, position = state.problem.sample, state.n_fixed
    while position < len(state):
        totals, deciding = state.standing.totals, state.deciding
        winners, is_tiny = totals.argmax(axis=1), totals.sum(axis=1) <= _STRAY_ROWS
        is_own = sample.outputs == winners[position]
        is_stray = (is_tiny | (winners != winners[position]))[deciding] & (deciding != position)
        if (is_own & is_stray).any():
            rows = sample.index.source[is_own & (is_stray | (deciding == position))]
            antecedent = state.antecedents[state.listed[position]].copy()
            widen(sample.bins, antecedent, sample.index.values[:, rows])
            with _trial(state, most_errors=0):
                replace_rule(state, position, antecedent)
                sweep(state, is_exact=True)
        position += 1


def choose_else(state: ListState) -> None:
    """Of two classes, give ELSE to the one that leaves the shorter list, or else the commoner."""
    problem, totals = state.problem, state.standing.totals
    is_short = 0 < len(state.learned) <= constants.SHORT_LIST
    if problem.n_classes != 2 or problem.constraints.is_ordered or not is_short:
        return
    rates = totals[state.n_fixed : -1, 1] / totals[state.n_fixed : -1].sum(axis=1)
    described = set((rates > totals[:, 1].sum() / totals.sum()).tolist())
    rare = rarer_class(totals.sum(axis=0))
    for label, allowance in ((1 - rare, -_TIE), (rare, 0.01)):
        if described != {label}:
            with _trial(state, allowance):
                state.clear()
                grow(state, constants.PLAIN_ROUNDS, only=label)
                make_exact(state)


@contextmanager
def _trial(
    state: ListState, allowance: float = -_TIE, most_errors: float = np.inf
) -> Iterator[None]:
    """Undo the changes made within, if the objective rises by more than so many units of cost."""
    unit = state.price().at(state.cost)
    before, highest = state.snapshot(), state.loss + unit * (state.cost + allowance)
    yield
    if state.loss + unit * state.cost > highest or state.standing.n_errors > most_errors + _TIE:
        state.restore(before)
