"""What a scorecard's terms must gain, in nats. docs/method.md has the formula."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import CardEffort
from cuboidrules.search.problem import Problem
from cuboidrules.search.scorecard.terms import FixedTerm, Term


class TermPrices:
    """For a scorecard that has `gained` so much and has `loss` left. `noise` is a nat of that."""

    def __init__(
        self, problem: Problem, effort: CardEffort, gained: float, loss: float, noise: float
    ) -> None:
        self.problem, self.noise = problem, noise
        self.left, noisiness = noise, 1.0  # What the scorecard leaves, as a share or a variance.
        if problem.n_classes:
            self.left = loss / (gained + loss + 1e-9)
            noisiness = min(self.left / (2 * constants.NOISY_SHARE), 1)
        luck = problem.breadth * problem.row_weight
        share = constants.CLEAN_FLOOR + (1 - constants.CLEAN_FLOOR) * noisiness
        # Tied to the loss as well, it spares the last terms of a nearly exact sum.
        for_length = effort.length * (max(gained, 0) * max(loss, 0)) ** 0.5 / noise
        self.unit = problem.price_factor * (luck * effort.floor * share + for_length)
        self._nat = problem.price_factor * problem.row_weight * share
        self._entry = problem.breadth * effort.entry
        self._markup = 1 + effort.rule_markup * noisiness
        self._n_columns = int(np.count_nonzero(problem.sample.information))
        self.count_uses([])

    def count_uses(self, terms: Iterable[Term]) -> None:
        """A column's terms share the price of its entry, which pools their evidence."""
        self._uses = Counter(column for term in terms for column in term.columns)
        # The fewer of a table's columns matter, the less likely it is that one more does.
        odds = (max(self._n_columns - len(self._uses), 0) + 1) / (len(self._uses) + 1)
        self.entry = self._nat * max(self._entry + math.log(odds), 0)

    def to_stay(self, term: Term) -> float:
        shares = sum(1 / max(self._uses[column], 1) for column in term.columns)
        return self._price(term, term.n_users > 1, shares)

    def to_enter(self, term: Term) -> float:
        return self._price(term, term.n_users > 0, sum(not self._uses[c] for c in term.columns))

    def _price(self, term: Term, is_shared: bool, n_entries: float) -> float:
        problem = self.problem
        if isinstance(term, FixedTerm):
            return 0.0
        if is_shared:
            return self.unit * constants.NAMING_COST
        if term.is_pocket:
            # It has passed its own test. Wald's would underrate a nearly pure one.
            nats = 1 if problem.n_classes else constants.POCKET_PRICE
            return problem.price_factor * problem.row_weight * nats * term.cost
        markup = self._markup if len(term.columns) > 1 else 1
        return self.unit * markup * term.cost + self.entry * n_entries
