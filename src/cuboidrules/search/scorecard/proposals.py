"""Candidate terms for one sum, and better versions of those that it has."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.binning import most_codes
from cuboidrules.encoding.conditions import COLUMN
from cuboidrules.search.candidates.histograms import best_line
from cuboidrules.search.candidates.pockets import class_surprises, find_pockets, value_surprises
from cuboidrules.search.candidates.splitting import Region, split_regions
from cuboidrules.search.conditions.antecedents import NO_CLUSTER, set_origin
from cuboidrules.search.conditions.tuning import RowGains
from cuboidrules.search.lists.loss import Rows
from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.links import Identity, expit
from cuboidrules.search.scorecard.prices import TermPrices
from cuboidrules.search.scorecard.shapes import lines_by_column, pieces_of, without_idle
from cuboidrules.search.scorecard.terms import LineTerm, RuleTerm, Term, TermMaker


class Proposer:
    """Gains and prices here are in units of the loss."""

    def __init__(self, maker: TermMaker) -> None:
        self.maker, self.problem = maker, maker.problem
        self._zeros = np.zeros(len(self.problem.sample), np.uint32)
        self._sums = tuple(np.zeros((5, most_codes(self.problem.sample.bins))))

    def splits_and_lines(
        self, additive: Additive, parents: list[int], price: float, is_thorough: bool
    ) -> list[Term]:
        """The best splits of all rows and of the rules at `parents`, and the best lines.

        A thorough search also tries exceptions to those rules, and bends of the present lines.
        """
        n_sides = 2 if parents and is_thorough else 1
        derivatives = np.empty(len(self._zeros), np.complex128)
        derivatives.real, derivatives.imag = additive.link.derivatives(additive.scores())
        regions = [Region(self.problem.everyone, None, 0.0, (0.0,) * n_sides)]
        for position in parents:
            rule, side = additive.terms[position], np.sign(additive.weights[position + 1])
            assert isinstance(rule, RuleTerm)
            # The side with the rule's sign may replace it. The lighter is an exception to it.
            sides = (float(side), 0.0)[:n_sides]
            regions.append(Region(rule.cover, rule.antecedent, rule.cost, sides))
        splits, histograms = split_regions(
            self.problem,
            regions,
            derivatives,
            additive.ridge,
            price,
            n_sides * constants.CARD_SPLITS,
        )
        found: list[tuple[float, int, int, int, int]] = []
        for column in self.maker.line_columns:
            cells = self.maker.cells_of(column, histograms[0])
            gain, first, last = self._best_line(cells, column, additive.ridge)
            if gain > constants.SCREENING * price and self.maker.has_line_support(
                column, first, last
            ):
                found.append(
                    (-round(gain, constants.TIE_DECIMALS), len(found), column, first, last)
                )
        lines = [self.maker.line(*line[2:]) for line in sorted(found)[: constants.CARD_SPLITS // 2]]
        bends = self._best_bends(additive, histograms[0]) if is_thorough else []
        return [*lines, *self.maker.rules(splits), *bends]

    def _best_bends(self, additive: Additive, histogram: np.ndarray) -> list[LineTerm]:
        """Lines that would add a knot to a column's shape, or a piece beside it."""
        bends: list[tuple[int, int, int]] = []
        merits = [np.empty(0)]
        for lines in lines_by_column(additive.terms):
            column = lines[0].column
            if spans := self._bends(lines):
                sums = self.maker.ramps(column, spans) @ self.maker.cells_of(column, histogram)
                merits.append(sums.real**2 / (sums.imag + additive.ridge) / (2 + lines[0].cost))
                bends += [(column, *span) for span in spans]
        ranks = np.argsort(-np.concatenate(merits).round(constants.TIE_DECIMALS), kind="stable")
        return [self.maker.line(*bends[rank]) for rank in ranks[: constants.CARD_SPLITS // 2]]

    def _bends(self, lines: list[LineTerm]) -> list[tuple[int, int]]:
        column, pieces = lines[0].column, pieces_of(lines)
        places = self.maker.places[column].tolist()
        spans = [(1, pieces[0][0]), (pieces[-1][1], len(places) - 1)]
        spans += [(below[1], above[0]) for below, above in pairwise(pieces)]
        for first, last in pieces:
            knots = {(first * part + last * (4 - part)) // 4 for part in (1, 2, 3)} - {first}
            spans += [span for knot in sorted(knots) for span in ((first, knot), (knot, last))]
        return [
            (first, last)
            for first, last in spans
            if places[last] - places[first] > 1e-6
            and self.maker.has_line_support(column, first, last)
        ]

    def cuboids(self, additive: Additive, label: int) -> list[RuleTerm]:
        """Rules cut from merged clusters of the rows that the sum does not expect."""
        problem, scores = self.problem, additive.scores().astype(np.float64)
        if not isinstance(additive.link, Identity):
            kinds = [class_surprises(problem, label, expit(scores))]
            if problem.n_classes == 2:
                kinds.append(class_surprises(problem, 1 - label, expit(-scores)))
        else:
            kinds = list(value_surprises(problem, scores, additive.link.errors(scores)))
        return self.maker.rules(np.concatenate([find_pockets(problem, kind) for kind in kinds]))

    @staticmethod
    def most_promising(additive: Additive, terms: list[Term], n_terms: int) -> list[Term]:
        """Those that would gain most for their cost, if no other weight changed."""
        if len(terms) <= n_terms:
            return terms
        gradients, curvatures = additive.link.derivatives(additive.scores())
        values = np.array([term.values[: len(gradients)] for term in terms], np.float32)
        gains = (values @ gradients) ** 2 / (values @ curvatures + additive.ridge)
        ranks = np.argsort(-gains / [2 + term.cost for term in terms], kind="stable")
        return [terms[rank] for rank in ranks[:n_terms]]

    def improved(
        self, additive: Additive, position: int, scores: np.ndarray, prices: TermPrices
    ) -> Term | None:
        """A better version of a term, given the scores without it."""
        term, weight = additive.terms[position], float(additive.weights[position + 1])
        if isinstance(term, RuleTerm):
            # A step of a column's shape stays one.
            columns = term.columns if len(term.columns) == 1 else None
            return self._tuned(additive, term.antecedent.copy(), scores, weight, prices, columns)
        gradients, curvatures = additive.link.derivatives(scores + weight * term.values)
        gradients += weight * curvatures * term.values
        line = self._line(additive, term.columns[0], gradients, curvatures)
        return line if line and line.key != term.key else None

    def other_shape(
        self, additive: Additive, shape: list[Term], prices: TermPrices
    ) -> tuple[Term | None, float]:
        """The best single term in place of a column's shape, and what it gains over that."""
        rows, columns = [1 + additive.terms.index(term) for term in shape], shape[0].columns
        weights, scores = additive.weights[rows], additive.scores()
        effects = weights.astype(np.float32) @ additive.features[rows]
        gradients, curvatures = additive.link.derivatives(scores)
        gradients += curvatures * effects
        options: list[Term | None] = [self._line(additive, columns[0], gradients, curvatures)]
        if isinstance(shape[0], LineTerm):
            blank = self.problem.blank_antecedents()
            blank[0, COLUMN] = -1
            set_origin(blank, NO_CLUSTER)
            options += [
                self._tuned(additive, blank, scores - effects, weights.sum(), prices, columns)
            ]
        if not (others := [term for term in options if term]):
            return None, 0.0
        values = np.array([effects, *(term.values[: len(effects)] for term in others)], np.float32)
        values -= np.average(values, axis=1, weights=curvatures + 1e-30, keepdims=True)
        before, *after = (values @ gradients) ** 2 / (2 * values**2 @ curvatures + 1e-30)
        return others[int(np.argmax(after))], float(max(after) - before)

    def _line(
        self, additive: Additive, column: int, gradients: np.ndarray, curvatures: np.ndarray
    ) -> LineTerm | None:
        codes, n_codes = self.maker.codes[column], len(self.maker.means[column])
        sums = [np.bincount(codes, amounts, n_codes) for amounts in (gradients, curvatures)]
        _, first, last = self._best_line(sums[0] + 1j * sums[1], column, additive.ridge)
        is_found = first and self.maker.has_line_support(column, first, last)
        return self.maker.line(column, first, last) if is_found else None

    def _tuned(
        self,
        additive: Additive,
        antecedent: np.ndarray,
        scores: np.ndarray,
        weight: float,
        prices: TermPrices,
        columns: list[int] | None,
    ) -> Term | None:
        """The rule with better conditions for this weight, if there are any that are admitted."""
        problem = self.problem
        amounts = additive.link.gains(scores, float(weight)).astype(np.float64).reshape(-1, 1)
        gains = RowGains(Rows(self._zeros, amounts), self._zeros, np.ones((1, 1)), np.zeros(1))
        price = constants.TUNE_MARKUP * prices.unit * prices.noise
        least = constants.REFINEMENT * prices.left * problem.row_weight + 1e-6
        rows = gains, problem.everyone
        if problem.improve(antecedent, *rows, bool(weight < 0), price, least, columns=columns):
            return next(iter(self.sound(self.maker.rules(antecedent[np.newaxis]))), None)
        return None

    def sound(self, terms: Sequence[Term]) -> list[Term]:
        """The same, without idle conditions."""
        return [
            kept
            for term in terms
            for kept in (without_idle(self.maker, term) if isinstance(term, RuleTerm) else [term])
        ]

    def _best_line(self, cells: np.ndarray, column: int, ridge: float) -> tuple[float, int, int]:
        # Numbers cannot run away as odds do, and the ridge would only pull the ends in.
        ridge = ridge / 2 if self.problem.n_classes else 0.0
        return best_line(cells, self.maker.places[column], ridge, self._sums)
