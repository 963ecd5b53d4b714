"""Turns codes into printed conditions, with the roundest thresholds that the data allows."""

import math
import sys

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.encoding.conditions import COLUMN, LOWER, UPPER
from cuboidrules.encoding.index import FIRST_SYMBOL_CODE, MISSING_CODE, UNLISTED_CODE
from cuboidrules.search.conditions.antecedents import conditions_in, passing_bits
from cuboidrules.search.conditions.gaps import Gap, bound_gaps
from cuboidrules.search.problem import Problem
from cuboidrules.tables.schema import Kind

_TIME_UNITS = ("Y", "M", "D", "h", "m", "s", "ms")
_WIDE_GAP = 1 / 64  # Of the column's span.
_SINGLE_PRECISION = 2 * float(np.finfo(np.float32).eps)


class Wording:
    """Gives the printed conditions of antecedents that were found on a sample."""

    def __init__(self, problem: Problem, is_closed: bool = False) -> None:
        """`is_closed` asks for inclusive bounds, as a cuboid has."""
        self.problem, self.is_closed = problem, is_closed
        self.monotonic = problem.constraints.monotonic.tolist()
        self.start = problem.sample.bins.start.tolist()

    def conditions(self, antecedent: np.ndarray, reaching: np.ndarray) -> tuple[Condition, ...]:
        """They pass the same rows among those that reach the rule."""
        gaps = bound_gaps(self.problem, antecedent, reaching)
        return tuple(map(self._condition, conditions_in(antecedent), gaps, strict=True))

    def _condition(self, packed: np.ndarray, gaps: tuple[Gap, ...]) -> Condition:
        column, bins = int(packed[COLUMN]), self.problem.sample.bins
        field, edges = (
            self.problem.fields[column],
            bins.edges[self.start[column] : self.start[column + 1]],
        )
        passing = passing_bits(packed)
        or_missing = bool(passing >> MISSING_CODE & 1)
        passing -= or_missing
        n_passing = passing.bit_count()
        if n_passing in (0, len(edges) - 1) and not packed[LOWER] | packed[UPPER]:
            return Missing(field.name, negated=n_passing > 0)
        if field.kind is Kind.NOMINAL:
            negated = bool(passing >> UNLISTED_CODE & 1)
            marks = (~passing if negated else passing) >> FIRST_SYMBOL_CODE
            listed = tuple(symbol for bit, symbol in enumerate(field.symbols) if marks >> bit & 1)
            return SymbolSet(field.name, listed, negated, or_missing)
        code = passing.bit_length() - 1
        if code < (lowest := bins.lowest[column]):
            value = field.special_values[code - 1]
            return Interval(field.name, value, value, True, True, or_missing)
        is_inner = bins.stepped[column] and lowest < code < len(edges) - 1
        is_flag = edges[1:].tolist() == [0, 1] and field.kind is Kind.NUMBER
        if n_passing == 1 and (is_inner or (is_flag and not self.monotonic[column])):
            value = float(edges[code])
            return Interval(field.name, value, value, True, True, or_missing)
        span = float(edges[-1] / 4 - edges[lowest] / 4)
        first, last = gaps
        lower, lower_inclusive = _cut(field.kind, first, span, is_lower=True)
        upper, upper_exclusive = _cut(field.kind, last, span, is_lower=False)
        if self.is_closed:  # A threshold on the nearest value outside moves to that inside.
            lower = first.above if lower == first.below > -math.inf else lower
            upper = last.below if upper == last.above < math.inf else upper
            lower_inclusive, upper_exclusive = True, False
        return Interval(field.name, lower, upper, lower_inclusive, not upper_exclusive, or_missing)


def _cut(kind: Kind, gap: Gap, quarter_span: float, is_lower: bool) -> tuple[float, bool]:
    """A threshold in a gap, and whether a value equal to it counts as above."""
    below, bound, above = gap
    if math.isinf(below) or math.isinf(above):
        return bound, math.isfinite(bound)
    if kind is Kind.ORDINAL:
        return (above, True) if is_lower else (below, False)
    if kind is Kind.TIME:
        return _roundest_time(below, above), True
    if above - below == 1 and below.is_integer():
        is_above = above % 10 == 0 or (is_lower and below % 10 != 0)
        return (above, True) if is_above else (below, False)
    # A wide gap keeps its margins: a rounder number is not worth a cut beside a training value.
    margin = above / 4 - below / 4
    margins = [margin, margin]
    if margin < quarter_span * _WIDE_GAP:
        # A database may hold 0.1 as 0.10000000149, so a cut keeps clear of such values.
        margins = [
            min(abs(end) * _SINGLE_PRECISION * (end % 0.25 != 0), margin) for end in (below, above)
        ]
    cut = roundest(*sorted((below + margins[0], above - margins[1])))  # Rounding can cross them.
    return cut, cut == above


def _roundest_time(below: float, above: float) -> float:
    """The most central start of a year, or else of a month, day, ..., in (below, above]."""
    ends = np.array([below, above]).astype(np.int64).astype("datetime64[us]")
    for unit in _TIME_UNITS:
        before, last = ends.astype(f"datetime64[{unit}]")
        if before < last:
            central = last - (last - before) // 2
            cut = float(central.astype("datetime64[us]").astype(np.int64))
            return cut if cut > below else above
    return above


def roundest(low: float, high: float) -> float:
    """The number from low to high that has the fewest digits; of those, the most central."""
    if low <= 0 <= high:
        return 0.0
    if low == high:
        return low
    middle = low / 2 + high / 2
    # Start from a step wider than the gap: its one multiple there, if any, is the roundest.
    digits = max(-math.floor(math.log10(high - low)) - 1, sys.float_info.min_10_exp)
    for finer in range(digits, digits + 3):
        if low <= (cut := round(middle, finer)) <= high:
            return cut
    return low
