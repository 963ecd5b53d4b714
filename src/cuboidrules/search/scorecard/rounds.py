"""One sum's turn: candidates are added, and then its terms are pruned and tuned."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from cuboidrules import constants
from cuboidrules.search.candidates.pockets import beats_chance_as_box
from cuboidrules.search.conditions.antecedents import members_of, set_origin
from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.prices import TermPrices
from cuboidrules.search.scorecard.proposals import Proposer
from cuboidrules.search.scorecard.shapes import cancelling, clash, turning, unsupported
from cuboidrules.search.scorecard.terms import FixedTerm, RuleTerm, Term

LOOSE_FIT = 0.25  # While terms come and go, weights need be no nearer their best.
_MOST_SHARED = 64  # Other classes' terms that a class looks at in a round.


@dataclass(frozen=True)
class Turn:
    """A sum that may be changed, while the other classes' scores stay."""

    additive: Additive
    label: int  # The class that it is for.
    n_round: int
    listed: dict[object, Term]  # The terms that any class had when the turn began, by key.
    proposer: Proposer
    prices: TermPrices
    is_thorough: bool
    shaped: frozenset[int]  # The columns whose shape the user has set.

    def merged(self) -> list[RuleTerm]:
        """Add the pockets at once, before parts of them take their place. Gives the other boxes."""
        boxes = self.proposer.cuboids(self.additive, self.label)
        pockets = [box for box in boxes if box.is_pocket]
        self._offer(pockets, len(pockets))
        return [box for box in boxes if not box.is_pocket]

    def confirm_pockets(self) -> None:
        """A pocket may only have shown where the shapes were wrong. It is then a plain rule."""
        additive, problem = self.additive, self.proposer.problem
        scores, nat = additive.scores(), self.prices.noise * problem.row_weight
        for place, term in enumerate(additive.terms, 1):
            if isinstance(term, RuleTerm) and term.is_pocket and term.n_users == 1:
                losses = -additive.link.gains(scores, -float(additive.weights[place]))
                nats = float(additive.features[place] @ losses) / nat
                term.is_pocket = beats_chance_as_box(problem, term.antecedent, term.size, nats)
                set_origin(term.antecedent, members_of(term.antecedent), term.is_pocket)

    def split(self, is_for_shapes: bool, offered: Sequence[Term] = ()) -> int:
        """Offer splits, lines and other classes' terms too. Gives the number that stay."""
        additive, proposer, own = self.additive, self.proposer, set(self.additive.terms)
        rules = [i for i, term in enumerate(additive.terms) if isinstance(term, RuleTerm)]
        # Each round splits other rules, if there are many.
        first = self.n_round * constants.CARD_PARENTS % max(len(rules), 1)
        parents = [] if is_for_shapes else (rules[first:] + rules[:first])[: constants.CARD_PARENTS]
        price = self.prices.unit * self.prices.noise
        pool = proposer.splits_and_lines(additive, parents, price, self.is_thorough)
        step = len(self.listed) // _MOST_SHARED + 1
        shared = [
            t for t in list(self.listed.values())[self.n_round % step :: step] if t not in own
        ]
        pool += proposer.most_promising(additive, shared, constants.CARD_SPLITS)
        has_rivals = self.proposer.problem.n_classes > 2
        n_added = self._offer([*pool, *offered], constants.CARD_ADDED // (1 + has_rivals))
        if not n_added:  # The ridge has changed, and so have the other classes.
            self.prune()
        return n_added

    def _offer(self, pool: Sequence[Term], most: int) -> int:
        additive, own = self.additive, set(self.additive.terms)
        if self.is_thorough:
            pool = [term for term in self.proposer.sound(pool) if not self._clashes(term)]
        known = {term.key: term for term in pool[::-1]} | self._all_terms()
        pool = [term for term in dict.fromkeys(known[term.key] for term in pool) if term not in own]
        self.prices.count_uses(self._all_terms().values())
        excludes = clash if self.is_thorough else None
        if not pool or not additive.add(pool, self.prices.to_enter, most, excludes):
            return 0
        self.prune()
        n_added = len(set(additive.terms) - own)
        if self.is_thorough and n_added:
            self.tune(skipped=() if self.n_round % 2 else own)
        return n_added

    def prune(self) -> None:
        """Drop the terms that do not pay and, if thorough, those that are unsound."""
        additive, before = self.additive, None
        while additive.terms is not before:
            before = additive.terms
            self.prices.count_uses(self._all_terms().values())
            additive.prune(self.prices.to_stay, LOOSE_FIT)
            if not self.is_thorough:
                break
            if (unsound := self._unsound()) is not None:
                additive.keep(np.arange(len(additive.terms)) != unsound)

    def _unsound(self) -> int | None:
        """A turn in a column's shape must pay for the column's entry once more."""
        additive, prices = self.additive, self.prices
        turns = turning(additive, self.proposer.problem.sample.bins.nominal)
        gains = additive.gains / prices.noise
        weak = [i for i in turns if gains[i] < prices.to_stay(additive.terms[i]) + prices.entry]
        weak += unsupported(additive, self.proposer.maker)
        return min(weak, key=lambda index: gains[index]) if weak else cancelling(additive)

    def reshape(self) -> None:
        """Replace a column's whole shape by one step or one line, where that pays."""
        additive, prices = self.additive, self.prices
        for column in dict.fromkeys(term.shaped for term in additive.terms):
            shape = [term for term in self._all_terms().values() if term.shaped == column]
            is_own = all(term.n_users == 1 and term in additive.terms for term in shape)
            if is_own and shape and column in self.proposer.maker.line_columns:
                other, gain = self.proposer.other_shape(additive, shape, prices)
                saved = sum(term.cost for term in shape) - (other.cost if other else np.inf)
                if other and gain + saved * prices.unit * prices.noise > 1e-3 * prices.noise:
                    additive.keep(np.array([term not in shape for term in additive.terms]))
                    additive.add([other], lambda term: 0.0, 1)
                    additive.refit(LOOSE_FIT)

    def tune(self, skipped: Collection[Term] = ()) -> None:
        """Take each term out, improve it, and put it back. One that classes share stays."""
        additive, scores = self.additive, self.additive.scores()
        is_kept = np.ones(len(additive.terms), bool)
        for position, term in enumerate(additive.terms):
            if term.n_users > 1 or term.is_pocket or isinstance(term, FixedTerm) or term in skipped:
                continue
            weight, values = np.float32(additive.weights[position + 1]), additive.features
            scores -= weight * values[position + 1]
            better = self.proposer.improved(additive, position, scores, self.prices)
            if better and not self._clashes(better, term):
                twin = self._all_terms().get(better.key, term)
                if twin is term:
                    additive.replace(position, better)
                else:  # It only repeats another, to escape the ridge.
                    is_kept[position] = twin not in additive.terms
            scores += weight * values[position + 1]
        if not is_kept.all():
            additive.keep(is_kept)
        self.prune()

    def _all_terms(self) -> dict[object, Term]:
        terms = (*self.listed.values(), *self.additive.terms)
        return {term.key: term for term in terms if term.n_users}

    def _clashes(self, term: Term, replaced: Term | None = None) -> bool:
        if term.shaped is None or term.shaped in self.shaped:
            return term.shaped is not None
        return any(
            other.shaped == term.shaped
            and other.n_users
            and other is not replaced
            and clash(term, other)
            for other in (*self.listed.values(), *self.additive.terms)
        )
