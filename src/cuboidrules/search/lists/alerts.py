"""Learns a list under a budget: all its rules flag, and they hold as much as that share allows.

A flagged row earns its target and costs a *cut-off*, the Lagrange multiplier of the budget. The
cut-off falls from round to round, while the veto keeps the list within the budget.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np

from cuboidrules import constants
from cuboidrules.jit.bits import pack
from cuboidrules.search.lists.loss import LINEAR, Loss, Rows
from cuboidrules.search.lists.objective import Objective, Standing, Taught
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.lists.rounds import add_pockets, grow
from cuboidrules.search.lists.state import ListState
from cuboidrules.search.problem import Problem
from cuboidrules.search.scorecard.search import CardSearch


class Alerts(Objective):
    """What flagged rows cost less what they hold, by a blend of the target and a teacher.

    The totals are the weight, the target, the blend and the rows. Output 1 is for the rows that the
    teacher would flag.
    """

    n_outputs = 2
    ordered_totals = 1, 1, 1

    def __init__(self, problem: Problem, teacher: CardSearch) -> None:
        super().__init__(problem)
        sample, weights, self.teacher = problem.sample, problem.weights, teacher
        taught, observed = teacher.predictions(), problem.standard_target
        if problem.n_classes:
            event = problem.constraints.event
            taught, observed = taught[event], sample.outputs == event
        blend = constants.TRUST * taught + (1 - constants.TRUST) * observed
        self.sizes = sample.copies * (problem.n_rows / sample.copies.sum())
        amounts = np.column_stack([weights, weights * observed, weights * blend, self.sizes])
        self.rows, self.n_totals = Rows(np.zeros_like(sample.outputs), amounts), amounts.shape[1]

        worths = taught.round(constants.TIE_DECIMALS)
        for rule in problem.constraints.fixed_rules:
            worths[rule.covers[sample.rows]] = worths.min()
        order = np.argsort(-worths, kind="stable")
        room = problem.constraints.budget * problem.n_rows
        within = order[: self.sizes[order].cumsum().searchsorted(room) + 1]
        self.outputs = np.zeros_like(sample.outputs)
        self.outputs[within] = 1
        sums, sizes = (
            np.bincount(self.outputs, own, 2) for own in (worths * self.sizes, self.sizes)
        )
        rest, flagged = sums / sizes.clip(1e-9)
        self.lift = max(flagged - rest, 1e-9)
        self.at_stake = self.lift * room
        # Rules cannot follow the teacher exactly, so they fill the budget only at a lower cut-off.
        cutoffs = np.linspace(worths[within[-1]], rest, constants.ALERT_TURNS, endpoint=False)
        self.cutoffs = cutoffs.clip(rest + self.lift / 32)  # Rows that hold nothing stay unflagged.

    def at_cutoff(self, cutoff: float) -> Alerts:
        other = copy(self)
        other.loss = Loss(LINEAR, 0.0, np.empty(0), np.empty(0), np.array([0, 0, -1, cutoff]))
        return other

    def price(self, standing: Standing, markup: float) -> Price:
        """A condition must add a share of what the whole budget can gain."""
        floor = constants.ALERT_PRICE * self.at_stake
        return Price(self.problem.price_factor * markup * floor, 0.0, 0.0)

    def least_refinement(self, standing: Standing) -> float:
        return constants.ALERT_PRICE * self.at_stake / 8

    def examples(self, standing: Standing, deciding: np.ndarray) -> tuple[np.ndarray, ...]:
        """Of the rows that are not flagged yet: those that the teacher would flag, and the rest."""
        is_left = deciding == len(standing.totals) - 1
        positives = self.of_output & pack(is_left)
        return positives, positives[::-1].copy(), is_left & (self.outputs == 1)

    def derivatives(self, standing: Standing, deciding: np.ndarray) -> Iterator[np.ndarray]:
        yield 4 * self.lift * self.sizes * (self.outputs + 1j)

    def priors(self, deciding: np.ndarray, n_rules: int) -> np.ndarray | None:
        if not self.problem.n_classes:
            return None
        taught = Taught(self.problem, self.teacher.predictions(), self.teacher.shrinkage)
        return taught.priors(deciding, n_rules)


def alert_list(problem: Problem, teacher: CardSearch) -> ListState:
    alerts = Alerts(problem, teacher)
    state = ListState(alerts.at_cutoff(alerts.cutoffs[0]))
    for cutoff in alerts.cutoffs if teacher.terms else ():  # Else nothing has beaten chance.
        state = state.under(alerts.at_cutoff(cutoff))
        add_pockets(state, teacher.pockets)
        grow(state, constants.ALERT_ROUND)
    return state
