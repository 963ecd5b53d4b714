"""Lays one column along an axis: where its rows go, and which stretches a box covers."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, get_epoch, num2date
from matplotlib.ticker import MaxNLocator

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.export.checks import Check, as_check
from cuboidrules.models.literals import time_text, value_text
from cuboidrules.models.wording import figure_text
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.table import MISSING
from cuboidrules.views.panels import clipped

Span = tuple[float, float]

_MOST_SLOTS = 16
_DAY = 86_400e6


class NumericScale:
    """Numbers and times. Missing values, if any, get a strip before the lowest value."""

    def __init__(self, field: Field, values: np.ndarray) -> None:
        self.field = field
        values = values.astype(np.float64)
        finite = values[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
        if low == high:
            reach = _DAY if field.kind is Kind.TIME else max(1.0, abs(low) / 100)
            low, high = low - reach, high + reach
        margin = 0.04 * (high - low)
        self._present = (low - margin, high + margin)
        self._strip = (low - 5 * margin, low - 2 * margin) if np.isnan(values).any() else None
        self.limits = ((self._strip or self._present)[0] - margin / 2, high + 1.5 * margin)
        # Open sides run off the plot, unless the strip of missing values is in the way.
        self._open = (low - (1 if self._strip else 3) * margin, high + 3 * margin)
        self.places = np.nan_to_num(np.clip(values, low, high), nan=low - 3.5 * margin)
        self.jitter = np.where(np.isnan(values), margin, 0.0)

    def spans(self, condition: Condition | None) -> list[Span]:
        low, high = self._open
        strip = [self._strip] if self._strip else []
        if condition is None:
            return [((self._strip or self._open)[0], high)]
        if isinstance(condition, Missing):
            return [self._open] if condition.negated else strip
        if isinstance(condition, Interval):
            ends = [(condition.lower, condition.upper)]
        else:
            ends = (
                [self._open] if condition.negated else [(float(s),) * 2 for s in condition.symbols]
            )
        inside = [(max(start, low), min(stop, high)) for start, stop in ends]
        hair = (high - low) / 150  # A box around a single value must still show.
        shown = [(a - hair, b + hair) if a == b else (a, b) for a, b in inside if a <= b]
        return shown + strip * condition.or_missing

    def ticks(self) -> tuple[list[float], list[str]]:
        low, high = self._present
        if self.field.kind is Kind.TIME:
            epoch = float(np.datetime64(get_epoch(), "us").astype(np.int64))
            ends = num2date([(low - epoch) / _DAY, (high - epoch) / _DAY])
            days = AutoDateLocator(minticks=3, maxticks=7).tick_values(*ends)
            places = [round(day * _DAY + epoch, -3) for day in days]
            labels = [time_text(place, self.field.zoned) for place in places]
        else:
            places = [*MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)]
            digits = math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))) + 3
            labels = [figure_text(p if abs(p) > 1e-9 * (high - low) else 0, digits) for p in places]
        kept = [tick for tick in zip(places, labels, strict=True) if low <= tick[0] <= high]
        kept = [(sum(self._strip) / 2, "missing"), *kept] if self._strip else kept
        return [place for place, _ in kept], [label for _, label in kept]


class SlotScale:
    """Symbols and levels, one slot each. Those that do not fit share a slot, as do missing ones."""

    def __init__(self, field: Field, values: np.ndarray, named: Collection[Any]) -> None:
        """`named` symbols are the first to get a slot."""
        self.field = field
        codes = np.nan_to_num(values, nan=MISSING).astype(np.intp)
        counts = np.bincount(codes[codes >= 0], minlength=len(field.symbols))
        wanted = [
            code
            for code, symbol in enumerate(field.symbols)
            if field.kind is Kind.ORDINAL or symbol in named or counts[code]
        ]
        wanted.sort(key=lambda code: (field.symbols[code] not in named, -counts[code]))
        kept = sorted(wanted if field.kind is Kind.ORDINAL else wanted[:_MOST_SLOTS])
        self._symbols = [field.symbols[code] for code in kept]

        # The negative codes index the last two entries.
        slot_of = np.full(len(field.symbols) + 2, len(kept))
        slot_of[kept], slot_of[MISSING] = np.arange(len(kept)), -1
        slots = slot_of[codes]
        self._has_missing = bool((slots < 0).any())
        self._has_other = bool((slots == len(kept)).any())
        self.limits = (-0.55 - self._has_missing, len(kept) + self._has_other - 0.45)
        self.places, self.jitter = slots.astype(np.float64), np.full(len(slots), 0.3)

    def spans(self, condition: Condition | None) -> list[Span]:
        check = Check(self.field, negated=True, or_missing=True)
        check = check if condition is None else as_check(condition, self.field)
        listed = set(check.symbols)
        covered = [
            self._has_missing and check.or_missing,
            *((symbol in listed) != check.negated for symbol in self._symbols),
            self._has_other and (check.negated or not listed <= set(self._symbols)),
        ]
        edges = np.flatnonzero(np.diff([False, *covered, False])).reshape(-1, 2)
        return [(first - 1.45, end - 1.55) for first, end in edges]

    def ticks(self) -> tuple[list[float], list[str]]:
        labels = [clipped(value_text(symbol), 16) for symbol in self._symbols]
        labels = ["missing"] * self._has_missing + labels + ["(other)"] * self._has_other
        step = math.ceil(len(labels) / (_MOST_SLOTS + 2))
        return [float(i - self._has_missing) for i in range(0, len(labels), step)], labels[::step]


Scale = NumericScale | SlotScale


def scale_for(field: Field, values: np.ndarray, conditions: Sequence[Condition]) -> Scale:
    if field.kind in (Kind.NUMBER, Kind.TIME):
        return NumericScale(field, values)
    named = {s for test in conditions if isinstance(test, SymbolSet) for s in test.symbols}
    return SlotScale(field, values, named)
