"""A model's conditions in the columns' own values, as SQL, Python and PMML test them."""

import math
import operator
from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet, spelled_out
from cuboidrules.export.readings import Input
from cuboidrules.models.levels import unknown_order_error
from cuboidrules.models.printed import PrintedModel
from cuboidrules.tables.schema import Field, Kind, Symbol

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
# The years 1 to 9999, which are all that Python, MySQL and SQLite can hold.
_CALENDAR = range((datetime.min - _EPOCH) // _MICROSECOND, (datetime.max - _EPOCH) // _MICROSECOND)

Bound = tuple[str, float | datetime]  # A sign, and a number or a time (in UTC, if zoned).


@dataclass(frozen=True, slots=True)
class Check[F: Field = Input]:
    """A condition, free of ranks and microseconds.

    A value that is present passes if it meets all bounds of one of the `spans` or, where there
    are none, if it is among the `symbols` (if `negated`: not among them). Both may be empty.
    """

    field: F
    spans: tuple[tuple[Bound, ...], ...] = ()
    symbols: tuple[Symbol, ...] = ()
    negated: bool = False
    or_missing: bool = False


def tested_fields(model: PrintedModel) -> dict[str, Input]:
    """The columns that an export reads, by name. Each lists every symbol that a rule names."""
    if model._unordered_fields:
        raise unknown_order_error(model._unordered_fields[0])
    return {field.name: Input(**vars(field)) for field in model._tested_fields}


def line_checks(model: PrintedModel) -> list[tuple[Check, ...]]:
    """The checks of each line but ELSE or START."""
    fields = tested_fields(model)
    return [
        tuple(as_check(test, fields[test.column]) for test in spelled_out(conditions, fields))
        for conditions in model._antecedents
    ]


def plain_label(label: Any) -> Symbol:
    """A label as text, a number or a boolean. Any other kind, such as a date, becomes text."""
    if isinstance(label, np.generic) and label.dtype.kind in "biufU":
        label = label.item()
    return label if type(label) in (str, int, float, bool) else str(label)


def half_open(sign: str, time: datetime) -> tuple[str, datetime]:
    """The bound with `>=` or `<`, for readers that see the nanoseconds that `predict` drops."""
    if sign in (">", "<="):
        return {">": ">=", "<=": "<"}[sign], time + _MICROSECOND
    return sign, time


def as_check[F: Field](condition: Condition, field: F) -> Check[F]:
    """The condition with levels for ranks, and times for microseconds."""
    if isinstance(condition, Missing):
        return Check(field, negated=condition.negated, or_missing=not condition.negated)
    check = Check(field, or_missing=condition.or_missing)
    if isinstance(condition, SymbolSet):
        if field.kind is Kind.TIME:
            return _with_spans(check, _around_points(condition))
        as_symbol = float if field.kind is Kind.NUMBER else plain_label
        symbols = tuple(map(as_symbol, condition.symbols))
        return replace(check, symbols=symbols, negated=condition.negated)
    sides = _sides(condition)
    if field.kind is Kind.ORDINAL and sides:
        levels = tuple(
            plain_label(level)
            for rank, level in enumerate(field.symbols)
            if all(_COMPARISONS[sign](rank, place) for sign, place in sides)
        )
        return replace(check, symbols=levels)
    return _with_spans(check, [sides])


def _with_spans[F: Field](check: Check[F], spans: list[list[tuple[str, float]]]) -> Check[F]:
    kept = []
    for sides in spans:
        bounds = [_time_bound(*side) if check.field.kind is Kind.TIME else side for side in sides]
        if False not in bounds:
            kept.append(tuple(bound for bound in bounds if not isinstance(bound, bool)))
    return replace(check, spans=tuple(kept)) if all(kept) else replace(check, negated=True)


def _around_points(points: SymbolSet) -> list[list[tuple[str, float]]]:
    """The spans that hold just the points or, if negated, that lie between them."""
    places = sorted(map(float, points.symbols))
    if not points.negated:
        return [[(">=", place), ("<=", place)] for place in places]
    ends = pairwise([-math.inf, *places, math.inf])
    return [_sides(Interval(points.column, *pair, upper_inclusive=False)) for pair in ends]


def _sides(interval: Interval) -> list[tuple[str, float]]:
    sides = [
        (">=" if interval.lower_inclusive else ">", float(interval.lower)),
        ("<=" if interval.upper_inclusive else "<", float(interval.upper)),
    ]
    return [(sign, place) for sign, place in sides if math.isfinite(place)]


def _time_bound(sign: str, place: float) -> Bound | bool:
    """The same test on whole microseconds, or its answer if that is the same for every date.

    `predict` compares microseconds as float64, which rounds them before 1685 and after 2255.
    Searching for the microsecond at which the answer turns keeps the export equal even there.
    """
    holds = _COMPARISONS[sign]
    at_first = holds(float(_CALENDAR[0]), place)
    turn = bisect_left(_CALENDAR, True, key=lambda time: holds(float(time), place) != at_first)
    if turn == len(_CALENDAR):
        return at_first
    if sign in (">", "<="):
        turn -= 1
    return sign, _EPOCH + _CALENDAR[turn] * _MICROSECOND
