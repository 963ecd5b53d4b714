"""Cuts each column into the slots that a list's conditions can tell apart.

The slots of all columns lie in one row of bits. A rule is then the set of slots that it lets
through, held in one Python integer, and logic on rules is logic on integers.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet, spelled_out
from cuboidrules.models.cuts import Cuts
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.table import MISSING

Body = Sequence[Condition]

# A column's first two slots. The others follow: one per symbol, or per span between cuts.
_UNLISTED, _MISSING, _N_SPECIAL = 0b01, 0b10, 2


class ColumnSlots:
    """One column's slots. `cuts` is None for symbols; else a span is `cut < value <= next`."""

    def __init__(self, field: Field, conditions: list[Condition], first: int) -> None:
        self.cuts: list[float] | None = None
        if field.kind is Kind.NUMBER or field.kind is Kind.TIME:
            spans = (span for condition in conditions for span in _spans(condition))
            self.cuts = sorted({cut for span in spans for cut in span if cut is not None})
        else:
            named = [s for test in conditions if isinstance(test, SymbolSet) for s in test.symbols]
            if not set(field.symbols).issuperset(named):
                field = replace(field, symbols=tuple(dict.fromkeys([*field.symbols, *named])))
        self.field = field  # It lists every symbol that a condition names.
        self.first, self.origin = first, first + _N_SPECIAL  # The origin is the slot of code 0.
        self.size = _N_SPECIAL + (len(field.symbols) if self.cuts is None else len(self.cuts) + 1)

    @property
    def possible(self) -> int:
        """The slots that some value falls into."""
        own = (1 << self.size) - 1
        return (own if self.cuts is None else own & ~_UNLISTED) << self.first

    def codes_of(self, values: np.ndarray) -> np.ndarray:
        """The slot of each value of a `Table`, counted from the origin."""
        return symbol_codes(values) if self.cuts is None else self._finder.spans_of(values)

    def passed(self, condition: Condition) -> int:
        """The slots that pass, as bits from the first. Bits past the last mean nothing."""
        if isinstance(condition, Missing):
            return ~_MISSING if condition.negated else _MISSING
        named = 0
        if self.cuts is None and isinstance(condition, SymbolSet):
            for symbol in condition.symbols:
                named |= 1 << (_N_SPECIAL + self._codes[symbol])
        else:
            for after, until in _spans(condition):
                named |= self._between(after, until)
        passed = ~named if isinstance(condition, SymbolSet) and condition.negated else named
        return passed | _MISSING if condition.or_missing else passed & ~_MISSING

    def _between(self, after: float | None, until: float | None) -> int:
        if after is None and until is None:
            return ~0
        n_slots = self.size - _N_SPECIAL
        if self.cuts is None:
            start = 0 if after is None else min(max(math.floor(after) + 1, 0), n_slots)
            stop = n_slots if until is None else min(math.floor(until) + 1, n_slots)
        else:
            start = 0 if after is None else bisect_left(self.cuts, after) + 1
            stop = n_slots if until is None else bisect_left(self.cuts, until) + 1
        return ((1 << max(stop - start, 0)) - 1) << (_N_SPECIAL + start)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {symbol: code for code, symbol in enumerate(self.field.symbols)}

    @cached_property
    def _finder(self) -> Cuts:
        return Cuts(self.cuts or ())


class SlotLayout(NamedTuple):
    """The tested columns in training order, and the slots that each rule lets through."""

    columns: list[ColumnSlots]
    passing: list[int]
    size: int


def cut_into_slots(antecedents: Sequence[Body], schema: Schema) -> SlotLayout:
    fields = {field.name: field for field in schema.fields}
    if absent := [test.column for own in antecedents for test in own if test.column not in fields]:
        raise ValueError(f"A rule tests the column {absent[0]!r}, which the schema lacks.")
    tests: dict[str, list[tuple[int, Condition]]] = {}
    for index, conditions in enumerate(antecedents):
        for condition in spelled_out(conditions, fields):
            tests.setdefault(condition.column, []).append((index, condition))
    columns, failing, size = [], [0] * len(antecedents), 0
    for field in (field for field in schema.fields if field.name in tests):
        column = ColumnSlots(field, [test for _, test in tests[field.name]], size)
        for index, condition in tests[field.name]:
            failing[index] |= (((1 << column.size) - 1) & ~column.passed(condition)) << size
        columns.append(column)
        size += column.size
    everything = (1 << size) - 1
    return SlotLayout(columns, [everything ^ failed for failed in failing], size)


def unpacked(passing: Sequence[int], n_slots: int) -> np.ndarray:
    """By rule and slot: whether it passes."""
    n_bytes = (n_slots + 7) // 8
    packed = np.frombuffer(b"".join(rule.to_bytes(n_bytes, "little") for rule in passing), np.uint8)
    return np.unpackbits(packed.reshape(len(passing), n_bytes), 1, n_slots, "little").view(bool)


def symbol_codes(values: np.ndarray) -> np.ndarray:
    """A column of symbols or levels as integers, with MISSING where a level is NaN."""
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), MISSING, values)
    return values.astype(np.intp)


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
