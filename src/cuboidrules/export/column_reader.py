"""Gives the typed tests on one column their meaning, from what is known or else from the text."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet, is_about_special
from cuboidrules.export.errors import excerpt, nearest
from cuboidrules.export.grammar import Test, Word
from cuboidrules.models.literals import MISSING_WORDS, read_number, read_time, value_text
from cuboidrules.tables.cells import as_symbols, in_order
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.schema import Field, Kind, Symbol

_MOST_COMPARED = 200  # Among more symbols, such as ids, some are always near.


class ColumnReader:
    """Turns the tests on one column into conditions over `field`.

    `known` is the column as a model or a table has it. `levels` are those that the text declares.
    """

    def __init__(self, tests: Sequence[Test], levels: Sequence[Word], known: Field | None) -> None:
        self._name = tests[0].column.text
        self._title = f"column {excerpt(self._name)!r}"
        self._is_guessed = False
        self.field = self._choose_field(tests, levels, known)
        self._ranks = {symbol: rank for rank, symbol in enumerate(self.field.symbols)}
        self._by_text = {str(symbol): symbol for symbol in self.field.symbols}

    def condition(self, test: Test) -> Condition:
        if not test.values:
            return Missing(self._name, negated=test.operator == "is not missing")
        is_numeric = self.field.kind is not Kind.NOMINAL and not self.field.order_unknown
        is_point = is_numeric and test.operator == "in" and len(test.values) == 1
        if not (test.is_bound or is_point):
            if self.field.kind is Kind.TIME:
                raise test.column.error(f"{self._title} holds dates. Use =, <, > or a range.")
            symbols = tuple(dict.fromkeys(map(self._symbol, test.values)))
            return SymbolSet(self._name, symbols, test.operator == "not in", test.or_missing)

        place, inclusive = self._place(test.values[0]), test.operator not in ("<", ">")
        interval = Interval(self._name, or_missing=test.or_missing)
        if not test.operator.startswith("<"):
            interval = replace(interval, lower=place, lower_inclusive=inclusive)
        if not test.operator.startswith(">"):
            interval = replace(interval, upper=place, upper_inclusive=inclusive)
        return interval

    def _choose_field(
        self, tests: Sequence[Test], levels: Sequence[Word], known: Field | None
    ) -> Field:
        # Nothing is known of the training rows, so no missing value or symbol counts as new.
        blank = Field(self._name, Kind.NOMINAL, had_missing=True, has_unlisted=True)
        if levels:
            symbols = tuple(as_symbols([word.symbol for word in levels]))
            if len(set(symbols)) < len(symbols):
                raise levels[0].error(f"a level of {self._title} is listed twice.")
            had_missing = (known or blank).had_missing
            return Field(self._name, Kind.ORDINAL, symbols, had_missing=had_missing)

        bounds = [test.values[0] for test in tests if test.is_bound]
        if known is None or known.order_unknown:
            return self._guess(blank, tests, bounds)
        if known.kind is not Kind.NOMINAL or (known.symbols and not bounds):
            return known
        # Codes that are numbers can still be bounded, and an empty column could be anything.
        guessed = self._guess(known, tests, bounds)
        if any(isinstance(symbol, str) for symbol in known.symbols):
            raise bounds[0].error(
                f"{self._title} holds symbols in no order. List them, as in {{a, b}}, or add a "
                f"last line such as USING levels of {value_text(self._name)}: low < mid < high"
            )
        return guessed

    def _guess(self, blank: Field, tests: Sequence[Test], bounds: list[Word]) -> Field:
        self._is_guessed = True
        words = [word for test in tests for word in test.values]
        dates = [word for word in words if not word.quoted and read_time(word.text)]
        if bounds and read_number(bounds[0].text) is not None:
            return replace(blank, kind=Kind.NUMBER, symbols=(), has_unlisted=False)
        if (bounds or dates) and (time := read_time((bounds or dates)[0].text)):
            return replace(blank, kind=Kind.TIME, symbols=(), has_unlisted=False, zoned=time[1])
        symbols = tuple(in_order(dict.fromkeys(as_symbols([word.symbol for word in words]))))
        if not bounds:
            return replace(blank, symbols=symbols, has_unlisted=True)
        is_word = any(map(str.isalpha, bounds[0].text)) and bounds[0].text.lstrip("+-") != "inf"
        if not (bounds[0].quoted or is_word):
            raise bounds[0].error(
                f"{excerpt(bounds[0].text)!r} is not a number like 1234.5, nor a date like "
                "2024-01-31. If it is a level, put it in quotes."
            )
        return replace(blank, kind=Kind.ORDINAL, symbols=symbols, order_unknown=True)

    def _place(self, word: Word) -> float:
        if self.field.kind is Kind.ORDINAL:
            return float(self._ranks[self._symbol(word)])
        subject = f"{excerpt(word.text)!r} is not"
        if self.field.kind is Kind.NUMBER:
            number = read_number(word.text)
            if number is None or math.isinf(number):
                raise word.error(f"{subject} a finite number like 1234.5, as {self._title} needs.")
            return number
        time = read_time(word.text)
        if time is None:
            raise word.error(f"{subject} a date like 2024-01-31, as {self._title} needs.")
        if time[1] != self.field.zoned:
            has, example = ("a", " UTC") if self.field.zoned else ("no", "")
            raise word.error(
                f"{self._title} has {has} time zone. Write its times as 2024-01-31 00:00{example}."
            )
        return time[0]

    def _symbol(self, word: Word) -> Symbol:
        if self.field.kind is Kind.NUMBER:
            return as_symbols([self._place(word)])[0]
        if not word.quoted and word.text.lower() in MISSING_WORDS and self._is_guessed:
            raise word.error(
                f"test for a missing value with 'is missing', or put {word.text} in quotes."
            )
        symbol = as_symbols([word.symbol])[0]
        if symbol in self._ranks:
            return symbol
        if word.text in self._by_text:  # `code = 3` on a column of text, or the reverse.
            return self._by_text[word.text]

        typed = excerpt(word.text)
        if self.field.kind is Kind.ORDINAL:
            raise word.error(
                f"{self._title} has no level {typed!r}.{nearest(typed, self._by_text)}"
            )
        holds_text = all(isinstance(known, str) for known in self._ranks)
        if not (word.quoted or self.field.withheld) and (holds_text or isinstance(symbol, str)):
            self._doubt_symbol(word)
        return word.text if holds_text else symbol

    def _doubt_symbol(self, word: Word) -> None:
        """An unknown symbol is an error if all are known; otherwise a near miss draws a warning."""
        typed = excerpt(word.text)
        problem = f"{self._title} has no symbol {typed!r}."
        if not self.field.has_unlisted:
            raise word.error(
                f"{problem}{nearest(typed, self._by_text)} Put a new symbol in quotes."
            )
        if len(self._by_text) <= _MOST_COMPARED and (hint := suggestion(typed, self._by_text)):
            warnings.warn(str(word.error(problem + hint)), stacklevel=2)


def merged(conditions: Iterable[Condition], fields: Mapping[str, Field]) -> tuple[Condition, ...]:
    """One rule's conditions, with the bounds, or the symbol sets, on each column made into one."""
    groups: dict[tuple[str, type], list[Any]] = {}
    for condition in conditions:
        groups.setdefault((condition.column, type(condition)), []).append(condition)
    kept: list[Condition] = []
    for (column, kind), group in groups.items():
        if len(group) == 1 or kind is Missing or fields[column].order_unknown:
            kept += group
        elif kind is SymbolSet:
            kept += _all_sets(group)
        else:
            # Ranges that meet in a special value must not become the test that lets it in.
            joined = _all_intervals(group)
            kept += group if is_about_special(joined, fields[column]) else [joined]
    return tuple(kept)


def _all_intervals(intervals: list[Interval]) -> Interval:
    lower, excluded = max((each.lower, not each.lower_inclusive) for each in intervals)
    upper, included = min((each.upper, each.upper_inclusive) for each in intervals)
    or_missing = all(each.or_missing for each in intervals)
    return Interval(intervals[0].column, lower, upper, not excluded, included, or_missing)


def _all_sets(sets: list[SymbolSet]) -> list[SymbolSet]:
    column, or_missing = sets[0].column, all(each.or_missing for each in sets)
    barred = dict.fromkeys(symbol for each in sets if each.negated for symbol in each.symbols)
    required = [each.symbols for each in sets if not each.negated]
    if not required:
        return [SymbolSet(column, tuple(barred), True, or_missing)]
    common = set(required[0]).intersection(*required).difference(barred)
    symbols = tuple(symbol for symbol in required[0] if symbol in common)
    # An empty set has no spelling, so a contradiction stays as it was written.
    return [SymbolSet(column, symbols, False, or_missing)] if symbols else sets
