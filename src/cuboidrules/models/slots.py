"""Cuts each column into the slots that a list's conditions can tell apart.

The slots of all columns lie in one row of bits. A rule is then the set of slots that it lets
through, held in one Python integer, and logic on rules is logic on integers.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet, spelled_out
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.table import MISSING

Body = Sequence[Condition]

# A column's first two slots. The others follow: one per symbol, or per span between cuts.
_UNLISTED, _MISSING, _N_SPECIAL = 0b01, 0b10, 2


class ColumnSlots(NamedTuple):
    """One column's slots. `cuts` is None for symbols; else a span is `cut < value <= next`."""

    field: Field  # It lists every symbol that a condition names.
    cuts: list[float] | None
    first: int
    size: int

    @property
    def possible(self) -> int:
        """The slots that some value falls into."""
        own = (1 << self.size) - 1
        return (own if self.cuts is None else own & ~_UNLISTED) << self.first

    def slots_of(self, values: np.ndarray) -> np.ndarray:
        """Where each value of a `Table` falls, counted from the column's first slot."""
        places = values.astype(np.float64)
        is_missing = np.isnan(places)
        spans = places if self.cuts is None else np.searchsorted(self.cuts, places)
        return np.where(is_missing, MISSING, spans).astype(np.int64) + _N_SPECIAL


class SlotLayout(NamedTuple):
    """The tested columns in training order, and the slots that each rule lets through."""

    columns: list[ColumnSlots]
    passing: list[int]
    size: int


def cut_into_slots(antecedents: Sequence[Body], schema: Schema) -> SlotLayout:
    fields = {field.name: field for field in schema.fields}
    if absent := [test.column for own in antecedents for test in own if test.column not in fields]:
        raise ValueError(f"A rule tests the column {absent[0]!r}, which the schema lacks.")
    antecedents = [list(spelled_out(conditions, fields)) for conditions in antecedents]
    tests: dict[str, list[tuple[int, Condition]]] = {}
    for index, conditions in enumerate(antecedents):
        for condition in conditions:
            tests.setdefault(condition.column, []).append((index, condition))
    columns, failing, size = [], [0] * len(antecedents), 0
    for field in schema.fields:
        if field.name not in tests:
            continue
        column = _column_slots(field, [test for _, test in tests[field.name]], size)
        columns.append(column)
        size += column.size
    by_name = {column.field.name: column for column in columns}
    codes = {
        name: {symbol: code for code, symbol in enumerate(column.field.symbols)}
        for name, column in by_name.items()
    }
    for index, conditions in enumerate(antecedents):
        for condition in conditions:
            column = by_name[condition.column]
            passed = _passed(condition, column, codes[condition.column])
            failing[index] |= (((1 << column.size) - 1) & ~passed) << column.first
    everything = (1 << size) - 1
    return SlotLayout(columns, [everything ^ failed for failed in failing], size)


def _column_slots(field: Field, conditions: list[Condition], first: int) -> ColumnSlots:
    if field.kind is Kind.NUMBER or field.kind is Kind.TIME:
        spans = (span for condition in conditions for span in _spans(condition))
        cuts = sorted({cut for span in spans for cut in span if cut is not None})
        return ColumnSlots(field, cuts, first, _N_SPECIAL + len(cuts) + 1)
    named = [
        symbol for test in conditions if isinstance(test, SymbolSet) for symbol in test.symbols
    ]
    if not set(field.symbols).issuperset(named):
        field = replace(field, symbols=tuple(dict.fromkeys([*field.symbols, *named])))
    return ColumnSlots(field, None, first, _N_SPECIAL + len(field.symbols))


def _spans(condition: Condition) -> Iterator[tuple[float | None, float | None]]:
    """What a condition names among numbers, as spans `after < value <= until`. None is open."""
    if isinstance(condition, Interval):
        after = _below(condition.lower) if condition.lower_inclusive else condition.lower
        until = condition.upper if condition.upper_inclusive else _below(condition.upper)
        yield (
            after if math.isfinite(condition.lower) else None,
            until if math.isfinite(condition.upper) else None,
        )
    elif isinstance(condition, SymbolSet):
        for place in map(float, condition.symbols):
            yield _below(place), place


def _below(place: float) -> float:
    return math.nextafter(place, -math.inf)


def _passed(condition: Condition, column: ColumnSlots, codes: dict[Any, int]) -> int:
    """The column's slots that pass, as bits from its first. Bits past its last mean nothing."""
    if isinstance(condition, Missing):
        return ~_MISSING if condition.negated else _MISSING
    named = 0
    if column.cuts is None and isinstance(condition, SymbolSet):
        for symbol in condition.symbols:
            named |= 1 << (_N_SPECIAL + codes[symbol])
    else:
        for after, until in _spans(condition):
            named |= _between(after, until, column)
    passed = ~named if isinstance(condition, SymbolSet) and condition.negated else named
    return passed | _MISSING if condition.or_missing else passed & ~_MISSING


def _between(after: float | None, until: float | None, column: ColumnSlots) -> int:
    if after is None and until is None:
        return ~0
    n_slots = column.size - _N_SPECIAL
    if column.cuts is None:
        start = 0 if after is None else min(max(math.floor(after) + 1, 0), n_slots)
        stop = n_slots if until is None else min(math.floor(until) + 1, n_slots)
    else:
        start = 0 if after is None else bisect_left(column.cuts, after) + 1
        stop = n_slots if until is None else bisect_left(column.cuts, until) + 1
    return ((1 << max(stop - start, 0)) - 1) << (_N_SPECIAL + start)
