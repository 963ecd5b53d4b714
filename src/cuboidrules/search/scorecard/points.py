"""Turns a search's weights into printed points: whole ones for classes, short ones for values."""

import math
from dataclasses import replace

import numpy as np

from cuboidrules import constants
from cuboidrules.jit.bits import count_bits
from cuboidrules.models.terms import POINTS_TO_DOUBLE, STEP_TOLERANCE, LinearTerm, PointsRule
from cuboidrules.models.terms import Term as PrintedTerm
from cuboidrules.search.conditions.antecedents import complements
from cuboidrules.search.conditions.thresholds import Wording, roundest
from cuboidrules.search.problem import without_outliers
from cuboidrules.search.scorecard.search import CardSearch
from cuboidrules.search.scorecard.terms import LineTerm, RuleTerm, Term

_PER_NAT = POINTS_TO_DOUBLE / math.log(2)
_CLOSE_FIT = 0.01


class PrintedPoints:
    """The terms, strongest first, and the start. With two classes, points are for `points_for`."""

    def __init__(self, search: CardSearch, points_for: int) -> None:
        self.search, problem = search, search.problem
        self.fields = fields = problem.fields
        self.problem, self.sample = problem, problem.sample
        ranges: dict[Term, tuple[float, ...]] = {
            t: self._settle_range(t) for t in search.terms if isinstance(t, LineTerm)
        }
        self.unit, self.slack = _PER_NAT, 0.0
        if problem.n_classes == 2 and points_for != problem.constraints.event:
            self.unit = -_PER_NAT
        if not problem.n_classes:
            self._aim_at_true_values()
        for _ in range(1 if problem.n_classes == 2 else 3):
            for additive in search.turns():
                additive.forget_features()
                additive.prune(lambda term: 0.0, _CLOSE_FIT if problem.n_classes else 1e-6)
        if not problem.n_classes:
            errors = search.sums[0].link.target - search.sums[0].own_scores()
            deviation = math.sqrt(problem.weights @ errors**2 / problem.n_rows)
            self.slack = self.unit * (
                deviation * min(constants.ROUNDING_SLACK, problem.n_rows**-0.5) + 1e-6
            )

        points = {term: np.zeros(len(search.sums)) for term in search.terms}
        for place, additive in enumerate(search.sums):
            for term, weight in zip(additive.terms, additive.weights[1:], strict=True):
                points[term][place] = weight * self.unit
        wording = Wording(problem)
        self.terms: list[PrintedTerm] = []
        self.column_gains, gains = np.zeros(len(fields)), search.gains()
        totals = np.zeros((len(search.sums), len(self.sample)))
        for term in sorted(gains, key=lambda term: -round(gains[term], 3)):
            printed, multiples = self._printed(term, points[term], ranges.get(term), wording)
            for place in np.flatnonzero(printed.points).tolist():
                totals[place] += printed.points[place] * multiples
            if any(printed.points):
                self.terms.append(printed)
                self.column_gains[term.columns] += gains[term] / len(term.columns)
        self.start = self._start(totals, points_for)

    def _printed(
        self, term: Term, points: np.ndarray, ends: tuple[float, ...] | None, wording: Wording
    ) -> tuple[PrintedTerm, np.ndarray]:
        """The term, and how many times each of the sample's rows gets its points."""
        if isinstance(term, RuleTerm):
            if term.size == 1 and 2 * count_bits(term.cover) > len(self.sample):
                # Points for the few read better than the opposite points for the many.
                for other in self.search.maker.rules(self._opposites(term)):
                    if other.size == 1 and other.key == term.key:
                        term, points = other, -points
                        break
            conditions = wording.conditions(term.antecedent, self.problem.everyone)
            return PointsRule(conditions, self._short(points)), term.values[: len(self.sample)]
        assert isinstance(term, LineTerm) and ends is not None
        (lower, upper, missing_as), field = ends, self.fields[term.column]
        values = self._raw(term.column, missing_as)
        slopes, is_whole = points / (upper - lower), bool((values == np.floor(values)).all())
        step = self._step(slopes, upper - lower, is_whole)
        lower = _multiple(math.floor(lower / step + 0.5), step) if step <= upper - lower else lower
        n_steps = max(round((upper - lower) / step), 1)
        upper = _multiple(n_steps, step, lower)
        line = LinearTerm(field.name, lower, upper, step, (), min(max(missing_as, lower), upper))
        multiples = np.floor((values.clip(line.lower, line.upper) - lower) / step + STEP_TOLERANCE)
        return replace(line, points=self._short(slopes * step, n_steps)), multiples

    def _opposites(self, rule: RuleTerm) -> np.ndarray:
        opposites = complements(self.sample.bins, rule.antecedent)
        return np.array(opposites, np.int64).reshape(-1, *rule.antecedent.shape)

    def _settle_range(self, term: LineTerm) -> tuple[float, ...]:
        """Give a line round ends, and its values from the raw ones. Also gives `missing_as`."""
        means = self.search.maker.means[term.column]
        ends = means[[term.first, term.last, 0]].tolist()
        if self.sample.bins.coarse[term.column]:
            leeway = (ends[1] - ends[0]) / 32
            ends = [roundest(end - leeway, end + leeway) for end in ends]
        values = self._raw(term.column, ends[2]).clip(ends[0], ends[1])
        term.values = ((values - ends[0]) / (ends[1] - ends[0])).astype(np.float32)
        return tuple(ends)

    def _raw(self, column: int, missing_as: float) -> np.ndarray:
        values = self.sample.index.values[column].take(self.sample.index.source)
        values[np.isnan(values)] = missing_as
        return values

    def _step(self, slopes: np.ndarray, span: float, is_whole: bool) -> float:
        """A round step. For classes, the one whose stairs of whole points stay nearest the line."""
        power = math.floor(math.log10(span))
        if not self.problem.n_classes:
            return max(float(f"1e{power - 2}"), float(is_whole))
        best, least_error = float(f"1e{power}"), math.inf
        for exponent in range(power, power - 4, -1):
            for digit in range(5, 0, -1):
                step = float(f"{digit}e{exponent}")
                if step <= span and (step >= 1 or not is_whole):
                    tilts = ((slopes * step).round() / step - slopes) * span
                    error = tilts @ tilts + slopes @ slopes * (step**2 - is_whole)
                    error += 4.0 * (digit in (3, 4))  # These are less easy to count in.
                    if error < least_error:
                        best, least_error = step, error
        return best

    def _short(self, points: np.ndarray, n_steps: int = 1) -> tuple[float, ...]:
        if self.problem.n_classes:
            return tuple(points.round().tolist())
        slack = self.slack / n_steps
        return (roundest(points.item() - slack, points.item() + slack),)

    def _aim_at_true_values(self) -> None:
        """The search saw damped values. The points are for the true ones, but for lone outliers."""
        self.values, weights = without_outliers(self.sample.target), self.problem.weights
        offsets = self.values - np.median(self.values)
        self.unit = float(np.abs(offsets).max()) or 1.0
        offsets = offsets / self.unit
        deviation = math.sqrt(offsets**2 @ weights / self.problem.n_rows) or 1.0
        self.search.sums[0].link.target = (offsets / deviation).astype(np.float32)
        self.unit *= deviation

    def _start(self, totals: np.ndarray, points_for: int) -> tuple[float, ...]:
        """With it, the rounded points predict the sample's mean, or its weighted class shares."""
        problem, weights = self.problem, self.problem.weights / self.problem.n_rows
        if not problem.n_classes:
            errors = self.values - totals[0]
            mean = errors[0] + weights @ (errors - errors[0])
            return self._short(np.array(mean)) if np.ptp(errors) else (float(mean),)
        if problem.n_classes == 1:
            return (0,)
        if problem.n_classes == 2:
            totals = np.vstack([totals * 0, totals][:: 1 if points_for else -1])
        odds = np.exp((totals - totals.max(axis=0)) / _PER_NAT)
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
            return (round(_PER_NAT * (logs[points_for] - logs[1 - points_for])),)
        return tuple((_PER_NAT * (logs - logs.max())).round().tolist())


def _multiple(count: int, step: float, start: float = 0.0) -> float:
    """start + count * step, without the dust of binary fractions."""
    return float(f"{start + count * step:.15g}")
