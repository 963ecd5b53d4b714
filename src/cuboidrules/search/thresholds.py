"""Turns a body's codes into printed conditions, with the roundest thresholds that the data allows."""

import math

import numpy as np

from cuboidrules.kernels.bits import unpack
from cuboidrules.kernels.index import FIRST_SYMBOL_CODE, MISSING_CODE, UNLISTED_CODE, Bins
from cuboidrules.rules.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.tables.schema import Field, Kind

_TIME_UNITS = ("Y", "M", "D", "h", "m", "s", "ms")


def conditions_of(
    body: np.ndarray, gaps: np.ndarray, bins: Bins, fields: tuple[Field, ...]
) -> tuple[Condition, ...]:
    """One condition for each of a body's tests, given its bounds' gaps (see `bound_gaps`)."""
    conditions = []
    for position, column in enumerate(body[:, 0].tolist()):
        if column < 0:
            break
        edges = bins.edges[bins.start[column] : bins.start[column + 1]]
        passes = unpack(body[position, 1:])[: len(edges)].tolist()
        conditions.append(_condition(fields[column], passes, edges, bins.stepped[column], gaps[position].tolist()))
    return tuple(conditions)


def _condition(
    field: Field, passes: list[int], edges: np.ndarray, stepped: bool, gaps: list[list[float]]
) -> Condition:
    or_missing, n_passing = bool(passes[MISSING_CODE]), sum(passes[1:])
    if n_passing in (0, len(passes) - 1):
        return Missing(field.name, negated=n_passing > 0)
    if field.kind is Kind.NOMINAL:
        negated = bool(passes[UNLISTED_CODE])
        marks = zip(field.symbols, passes[FIRST_SYMBOL_CODE:], strict=True)
        listed = tuple(symbol for symbol, passing in marks if passing != negated)
        return SymbolSet(field.name, listed, negated, or_missing)
    first = passes.index(1, 1)
    end = first + n_passing
    if stepped and n_passing == 1 and first > 1 and end < len(passes):
        value = float(edges[first])
        return Interval(field.name, value, value, True, True, or_missing)
    lower, lower_inclusive, upper, upper_inclusive = -math.inf, False, math.inf, True
    if first > 1:
        lower, lower_inclusive = _cut(field.kind, *gaps[0], edges[first], edges, inside_above=True)
    if end < len(passes):
        upper, goes_above = _cut(field.kind, *gaps[1], edges[end], edges, inside_above=False)
        upper_inclusive = not goes_above
    return Interval(field.name, lower, upper, lower_inclusive, upper_inclusive, or_missing)


def _cut(
    kind: Kind, below: float, above: float, edge: float, edges: np.ndarray, inside_above: bool
) -> tuple[float, bool]:
    """A threshold between two values, and whether a value equal to it counts as above."""
    if math.isinf(below) or math.isinf(above):
        return float(edge), True
    if kind is Kind.ORDINAL:
        return (above, True) if inside_above else (below, False)
    if kind is Kind.TIME:
        return _roundest_time(below, above), True
    # A wide gap keeps its margins: a rounder number is not worth a cut beside a training value.
    margin = above / 4 - below / 4
    whole = below.is_integer() and above - below == 1
    if whole or margin < (edges[-1] / 4 - edges[1] / 4) / 50:
        margin = 0.0
    cut = roundest(below + margin, above - margin, prefer_high=inside_above)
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


def roundest(low: float, high: float, prefer_high: bool = False) -> float:
    """The number from low to high that has the fewest digits; of those, the most central."""
    if low <= 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    top = math.floor(math.log10(max(abs(low), abs(high))))
    ends = (high, low) if prefer_high else (low, high)
    for digits in range(max(-top, -307), 18 - top):
        if low < (central := round(middle, digits)) < high:
            return central
        for end in ends:
            if round(end, digits) == end:
                return end
    return ends[0]
