"""Rounds of merging, shortening, inserting and sweeping, and the moves that are made of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import Effort
from cuboidrules.encoding.lots import GOLDEN
from cuboidrules.jit.bits import count_bits
from cuboidrules.search.candidates.merged import Wanted, propose
from cuboidrules.search.candidates.splitting import Region, split_regions
from cuboidrules.search.lists import moves
from cuboidrules.search.lists.moves import Terms
from cuboidrules.search.lists.objective import (
    LEAST_REFINEMENT,
    Errors,
    Objective,
    Standing,
    n_errors,
)
from cuboidrules.search.lists.placing import ELSE, Price
from cuboidrules.search.lists.state import ListState

_NO_ERRORS = 1e-6
_FEW_ROWS = 5


class Rounds:
    """Grows one list under one objective. `start` is the share of the rows where bags begin."""

    def __init__(
        self,
        objective: Objective,
        earlier: Rounds | None = None,
        start: float = 0.0,
        is_read: bool = True,
    ) -> None:
        self.objective, self.problem = objective, objective.problem
        self.state, self.start, self.is_read = ListState(objective), start, is_read
        self.n_rounds, self.is_free = 0, False
        # Under a teacher's smooth rates, finer thresholds gain nothing.
        self.refines = objective.taught is None and self.problem.sample.bins.coarse.any()
        if earlier:
            self.n_rounds = earlier.n_rounds
            self.state.restore(earlier.state.snapshot())
            moves.repair(self.state)

    @property
    def wants_more_rows(self) -> bool:
        """Whether the rows outside the sample would add much, beside a teacher."""
        return self.objective.taught is None or self.problem.is_thinned

    def terms(self, markup: float = 1.0) -> Terms:
        """The prices for the list as it stands. One that no one reads pays nothing for length."""
        standing, factor = self.state.standing, self.problem.price_factor * markup
        floor, relative, ceiling, rebate = self.objective.price(standing)
        price = Price(factor * floor, factor * relative * self.is_read, factor * ceiling, rebate)
        if self.is_free:
            return Terms(price, LEAST_REFINEMENT, is_free=True)
        return Terms(price, self.objective.least_refinement(standing) if self.refines else np.inf)

    def grow(self, effort: Effort, only: int | None = None) -> None:
        """One round for each markup. With `only` one of two classes, ELSE is for the other."""
        state, swept_at = self.state, None
        for number, markup in enumerate(effort.markups):
            terms = self.terms(markup)
            candidates, n_words = self._candidates(
                effort._replace(n_bags=0) if number < effort.n_unmerged else effort,
                only,
                terms.price,
            )
            has_grown = moves.insert(state, candidates, n_words, terms, effort.patience)
            if has_grown or markup != swept_at:
                self.sweep(markup)
                swept_at = markup
            self.n_rounds += 1
            if self.problem.report:
                sizes = f"{len(state)} rules on {len(self.problem.sample):,} rows"
                self.problem.report(f"round {self.n_rounds}: {sizes}")

    def sweep(self, markup: float = 1.0) -> None:
        moves.sweep(self.state, self.terms(markup))

    def swap_else(self, effort: Effort) -> None:
        """Give ELSE to the other of two classes, and keep that if it says the same more briefly.

        Where both cost the same, the rules describe the rarer class.
        """
        state, totals = self.state, self.state.standing.totals
        if not 0 < len(state.learned) <= constants.SHORT_LIST:
            return
        rates = totals[state.n_fixed :, 1] / totals[state.n_fixed :].sum(axis=1).clip(1e-9)
        described = set((rates[:-1] > totals[:, 1].sum() / totals.sum()).tolist())
        rare = int(totals[:, 1].sum() <= totals[:, 0].sum())
        for label, margin in ((1 - rare, -1e-6), (rare, 0.01)):
            if described != {label}:
                with self._trial(margin):
                    state.clear()
                    self.grow(effort, only=label)
                    self.free_thresholds()

    def free_thresholds(self) -> None:
        """A few errors, or a tiny rule, may come only of thresholds that are held to the bins.

        So let them go anywhere, and keep that if it leaves next to no error.
        """
        state, row_weight = self.state, self.problem.row_weight
        if not (isinstance(self.objective, Errors) and self.refines):
            return
        self.is_free = True
        if _NO_ERRORS < (errors := n_errors(state.standing)) <= state.cost * row_weight:
            with self._trial(np.inf, most_errors=errors // 8):
                for share in (1, 2, 4, 8):
                    self.sweep()
                    if not _NO_ERRORS < n_errors(state.standing) <= errors / share:
                        break
        if n_errors(state.standing) <= _FEW_ROWS:
            for antecedent, position in moves.generalizations(state, 2 * _FEW_ROWS):
                before = state.cost
                with self._trial(-1e-6, most_errors=0):
                    moves.replace(state, position, antecedent, self.terms())
                    self.sweep()
                if state.cost != before:
                    break
        if n_errors(state.standing) < _NO_ERRORS and 2 < len(state.learned) <= constants.SHORT_LIST:
            # The smallest rule may only shield another's loose bound.
            with self._trial(-1e-6, most_errors=0):
                state.take_out(state.n_fixed + int(state.slots.support[state.learned].argmin()))
                moves.repair(state)
                self.sweep()
        self.is_free = False

    @contextmanager
    def _trial(self, margin: float, most_errors: float = np.inf) -> Iterator[None]:
        """Undo the changes made within, if the objective rises by over `margin` units of cost."""
        state, unit = self.state, self.terms().price.at(self.state.cost)
        before, highest = state.snapshot(), state.loss + unit * (state.cost + margin)
        yield
        is_inexact = n_errors(state.standing) > most_errors + _NO_ERRORS
        if is_inexact or state.loss + unit * state.cost > highest:
            state.restore(before)

    def _candidates(self, effort: Effort, only: int | None, price: Price) -> tuple[np.ndarray, int]:
        """Rules cut from merged clusters, and splits of the rules that decide most rows."""
        problem, state = self.problem, self.state
        standing, deciding, reaching = state.standing, state.deciding, state.reaching()
        found, n_words = [problem.blank_antecedents(0)], 1
        if effort.n_bags:
            start = (self.start + GOLDEN * self.n_rounds) % 1
            wanted = self._wanted(only, standing, deciding, reaching)
            found[0], n_words = propose(problem, wanted, effort, start)
        if effort.n_splits:
            slots, listed = state.slots, state.listed.tolist()
            largest = np.argsort(-slots.support[listed[state.n_fixed :]], kind="stable")
            regions, side = (
                [],
                problem.constraints.event if problem.constraints.is_falling else only,
            )
            sides = (1.0, -1.0) if side is None else (2.0 * side - 1,)
            for position in (state.n_fixed + largest[: effort.n_splits]).tolist():
                slot = listed[position]
                rows, parent = slots.covers[slot] & reaching[position], state.antecedents[slot]
                parent = None if slot == ELSE else parent
                regions.append(Region(rows, parent, slots.costs[slot], sides))
            unit = price.at(state.cost)
            for derivatives in self.objective.derivatives(standing, deciding):
                found.append(
                    split_regions(problem, regions, derivatives, 0.5, unit, effort.n_splits)[0]
                )
        return np.concatenate(found), min(
            max(n_words, effort.n_ranked // 64), len(problem.everyone)
        )

    def _wanted(
        self, only: int | None, standing: Standing, deciding: np.ndarray, reaching: np.ndarray
    ) -> Wanted:
        objective, state, (negative_weight, lowers) = self.objective, self.state, self._by_output
        if only is not None:
            standing.totals[-1, only] = 0  # As if ELSE gave the other class.
        positives, negatives, seeds = objective.examples(standing, deciding)
        if only is not None:
            seeds = seeds & (objective.outputs == only)
        elif self.problem.constraints.is_falling:
            seeds = seeds & (objective.outputs != self._safest)
        if state.n_fixed:
            seeds = seeds & (deciding >= state.n_fixed)
        return Wanted(
            objective.outputs, seeds, positives, negatives, objective.of_output,
            negative_weight, lowers, reaching, deciding,
        )  # fmt: skip

    @cached_property
    def _values(self) -> tuple[np.ndarray, np.ndarray]:
        """Each output's weight, and its mean value."""
        (n_weights, value, _), totals = self.objective.ordered_totals, self.objective.output_totals
        weights = totals[:, :n_weights].sum(axis=1) + 1e-9  # An output may have no rows.
        return weights, totals[:, value] / weights

    @cached_property
    def _safest(self) -> int:
        return int(self._values[1].argmin())

    @cached_property
    def _by_output(self) -> tuple[np.ndarray, np.ndarray]:
        """Other rows' mean weight over that of its own, and whether its value is a low one."""
        weights, values = self._values
        sizes = count_bits(self.objective.of_output) + 1e-9
        others = (weights.sum() - weights + 1e-9) / (sizes.sum() - sizes + 1e-9)
        is_low = values < values @ weights / weights.sum()
        return others * sizes / weights, is_low & (not self.problem.constraints.is_falling)
