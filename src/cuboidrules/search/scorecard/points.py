"""Turns a search's weights into printed points: whole ones for classes, short ones for values."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.cuboids.conditions import Interval
from cuboidrules.jit.bits import count_bits
from cuboidrules.models.terms import LinearTerm, PointsRule, count_steps
from cuboidrules.models.terms import Term as PrintedTerm
from cuboidrules.search.conditions.antecedents import complements
from cuboidrules.search.conditions.thresholds import Wording, roundest
from cuboidrules.search.problem import without_outliers
from cuboidrules.search.scorecard.groups import regrouped
from cuboidrules.search.scorecard.links import Logistic, Poisson, value_link
from cuboidrules.search.scorecard.pieces import Pieces
from cuboidrules.search.scorecard.search import CardSearch
from cuboidrules.search.scorecard.shapes import lines_by_column
from cuboidrules.search.scorecard.terms import FixedTerm, RuleTerm

_CLOSE_FIT = 0.01
_ABSURD = 1000.0  # A value this many times beyond the others' range is no tail, but a slip.


class Printed(NamedTuple):
    term: PrintedTerm
    multiples: np.ndarray  # How many times each of the sample's rows gets its points.


class PrintedPoints:
    """The terms, in the order of the text, and the start.

    With two classes, points are for `points_for`.
    """

    def __init__(self, search: CardSearch, points_for: int) -> None:
        self.search, self.problem, problem = search, search.problem, search.problem
        self.sample, self.multiplies = problem.sample, isinstance(search.sums[0].link, Poisson)
        self.sign = -1 if problem.n_classes == 2 and points_for != problem.constraints.event else 1
        shapes = [Pieces(search.maker, lines) for lines in lines_by_column(search.terms)]
        self.effects = {
            t: np.zeros(len(search.sums)) for t in (*search.terms, *search.wishes.fitted)
        }
        self.deviation: float | None = None
        self._refit()
        for place, additive in enumerate(search.sums):
            for term, weight in zip(additive.terms, additive.weights[1:], strict=True):
                self.effects[term][place] = self.sign * weight * additive.link.unit

        self.column_gains, gains = np.zeros(len(problem.fields)), search.gains()
        for term, gain in gains.items():
            self.column_gains[term.columns] += gain / len(term.columns)
        wording = Wording(problem)
        rules = [term for term in gains if isinstance(term, RuleTerm)]
        rules.sort(key=lambda rule: -round(gains[rule], 3))
        pairs = [(rule, self.effects[rule]) for rule in rules]
        pairs = regrouped(
            search.maker,
            pairs,
            problem.constraints.max_rules - sum(len(shape.spans) for shape in shapes),
        )
        learned = [self._rule(rule, effects, wording) for rule, effects in pairs]
        learned += [piece for shape in shapes for piece in self._pieces(shape)]
        printed = [*map(self._fixed, search.wishes.fitted)]
        printed += [each for each in learned if self._effects_of(each.term).any()]

        given = search.wishes.given
        totals = np.zeros((len(search.sums), len(self.sample))) + (
            0 if given is None else self.sign * given
        )
        for each in printed:
            effects = self._effects_of(each.term)
            for place in np.flatnonzero(effects).tolist():
                totals[place] += effects[place] * each.multiples
        self.terms = sorted(
            [*search.wishes.written, *(each.term for each in printed)], key=self._place
        )
        self.start = (
            self._class_start(totals, points_for)
            if problem.n_classes
            else self._value_start(totals[0])
        )

    def _refit(self) -> None:
        """Fit the weights closely, to lines with round ends and to the true values."""
        problem, first = self.problem, self.search.sums[0]
        if not problem.n_classes:
            values = without_outliers(self.sample.target)
            first.link = value_link(values, problem.weights, self.multiplies)
        for _ in range(1 if problem.n_classes == 2 else 3):
            for additive in (turn.additive for turn in self.search.turns()):
                additive.renew()
                additive.prune(lambda term: 0.0, _CLOSE_FIT if problem.n_classes else 1e-5)
        if not problem.n_classes:
            variance = 2 * first.link.loss(first.scores()) / problem.n_rows
            self.deviation = first.link.unit * max(min(variance, 1), 1e-12) ** 0.5
            share = min(constants.ROUNDING_SLACK, problem.n_rows**-0.5)
            self.slack = self.deviation * share + first.link.unit * 1e-6

    def _place(self, term: PrintedTerm) -> tuple:
        """Each column's terms together, the weightiest column first. Then the other rules."""
        condition, names = term.conditions[0], [field.name for field in self.problem.fields]
        if any(other.column != condition.column for other in term.conditions):
            return (1,)
        ranged = term if isinstance(term, LinearTerm) else condition
        ends = (
            (ranged.lower, ranged.upper)
            if isinstance(ranged, LinearTerm | Interval)
            else (math.inf, math.inf)
        )
        gain = self.column_gains[names.index(condition.column)]
        return 0, -round(gain, 3), condition.column, ends

    def _rule(self, rule: RuleTerm, effects: np.ndarray, wording: Wording) -> Printed:
        # The opposite of one group of symbols would overlap the column's other groups.
        n_terms = sum(term.columns == rule.columns for term in self.effects)
        is_group = self.sample.bins.nominal[rule.columns[0]] and n_terms > 1
        if rule.size == 1 and not is_group and 2 * count_bits(rule.cover) > len(self.sample):
            # Points for the few read better than the opposite points for the many.
            opposites = np.array(complements(self.sample.bins, rule.antecedent), np.int64)
            for other in self.search.maker.rules(opposites.reshape(-1, *rule.antecedent.shape)):
                if other.size == 1 and other.key == rule.key:
                    rule, effects = other, -effects
                    break
        conditions = wording.conditions(rule.antecedent, self.problem.everyone)
        return Printed(
            PointsRule(conditions, self._short(effects)), rule.values[: len(self.sample)]
        )

    def _pieces(self, shape: Pieces) -> Iterator[Printed]:
        for line, rise in shape.stairs(self.effects, self.deviation):
            n_steps = line.steps(line.upper)
            points = self._short(rise / n_steps, n_steps)
            multiples = count_steps(line, shape.values, np.empty(len(shape.values)))
            yield Printed(replace(line, points=points), multiples)

    def _fixed(self, term: FixedTerm) -> Printed:
        points = self._short(self.effects[term] / term.n_steps, term.n_steps)
        return Printed(replace(term.written, points=points), (term.values * term.n_steps).round())

    def _short(self, effects: np.ndarray, n_steps: int = 1) -> tuple[float, ...]:
        if self.problem.n_classes:
            return tuple(map(round, effects.tolist()))
        ends = effects.item() + np.array([-self.slack, self.slack]) / n_steps
        return (roundest(*(np.exp(ends) if self.multiplies else ends).tolist()),)

    def _effects_of(self, term: PrintedTerm) -> np.ndarray:
        return np.log(term.points) if self.multiplies else np.array(term.points, float)

    def _value_start(self, totals: np.ndarray) -> tuple[float, ...]:
        """With it, the rounded points predict the sample's true mean, however heavy its tail."""
        values, shares = (
            without_outliers(self.sample.target, _ABSURD),
            self.problem.weights / self.problem.n_rows,
        )
        if self.multiplies:
            start = shares @ values / (shares @ np.exp(totals))
            spread = np.ptp(values) / values.max()
            slack = start * min(self.slack, spread * constants.ROUNDING_SLACK / 4)
            return (roundest(start - slack, start + slack),)
        errors = values - totals
        start, slack = errors[0] + shares @ (errors - errors[0]), self.slack * bool(np.ptp(errors))
        if values.min() >= 0:
            slack = min(slack, shares @ values * constants.ROUNDING_SLACK / 4)
        return (float(roundest(start - slack, start + slack)),)

    def _class_start(self, totals: np.ndarray, points_for: int) -> tuple[float, ...]:
        """With it, the rounded points predict the sample's weighted class shares."""
        problem, weights = self.problem, self.problem.weights / self.problem.n_rows
        if problem.n_classes == 1:
            return (0,)
        if problem.n_classes == 2:
            totals = np.vstack([totals * 0, totals][:: 1 if points_for else -1])
        odds = np.exp((totals - totals.max(axis=0)) / Logistic.unit)
        shares = np.bincount(self.sample.target, weights, problem.n_classes) + 1e-12
        logs = np.array([additive.weights[0] for additive in self.search.sums])
        if problem.n_classes == 2:
            logs = np.append(0, logs)[:: 1 if problem.constraints.event else -1]
        for _ in range(8):
            factors = np.exp(logs - logs.max())
            logs += np.log(shares / (factors * (odds @ (weights / (factors @ odds))) + 1e-300))
        if problem.class_weights is not None:
            logs += np.log(problem.class_weights.clip(1e-12))
        if problem.n_classes == 2:
            return (round(Logistic.unit * (logs[points_for] - logs[1 - points_for])),)
        return tuple(map(round, Logistic.unit * (logs - logs.max())))
