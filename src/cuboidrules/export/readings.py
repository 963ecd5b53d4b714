"""How a model reads each column, as far as exports follow it, and what they therefore expect."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from cuboidrules.export.notations import written_unit
from cuboidrules.tables.schema import Field, Kind, Symbol
from cuboidrules.tables.spelling import Match, matches_of
from cuboidrules.tables.symbols import KnownSymbols

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)")
_BAND = re.compile(rf"[(\[](?:{_NUMBER.pattern}|-inf), (?:{_NUMBER.pattern}|inf)[)\]]")
_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?: 00:00:00)?")


class Input(Field):
    """A column that an export reads. What takes a pass over all its symbols is worked out once."""

    @cached_property
    def symbol_type(self) -> type:
        """The type in which symbols compare. It is `int` only where a double would round some."""
        types = set(map(type, self.symbols))
        if self.kind is Kind.NUMBER:
            return float
        if str in types or not types:
            return str
        if types == {int} and any(abs(int(symbol)) >= 2**53 for symbol in self.symbols):
            return int
        return bool if types == {bool} else float

    @cached_property
    def matches(self) -> dict[str, Match]:
        return matches_of(self.symbols)

    @cached_property
    def _known(self) -> tuple[set[Symbol], KnownSymbols]:
        return set(self.symbols), KnownSymbols(self, loosely=False)

    @cached_property
    def marks(self) -> frozenset[str]:
        """The texts, trimmed and in lower case, that are missing where they are not symbols."""
        return self._known[1].marks | {""}

    @cached_property
    def symbols_like_marks(self) -> list[str]:
        return self.symbols_like(self.marks)

    @property
    def is_written(self) -> bool:
        """Whether training read a number from text that a plain cast may not take."""
        has_unit = self.unit not in (None, "plain")
        return self.kind is Kind.NUMBER and (has_unit or bool(self.notation))

    def cells(self, symbols: Sequence[Symbol]) -> list[Symbol]:
        """The symbols, and the usual other cells that `predict` takes for them: 2.0 for "2"."""
        if self.kind is Kind.NUMBER:
            return list(symbols)
        (known, finder), found = self._known, []
        for symbol in symbols:
            others = (other for other in _respellings(symbol) if other not in known)
            found += [symbol, *(other for other in others if finder.find(other) == symbol)]
        return list(dict.fromkeys(found))

    def text_keys(self, symbols: Sequence[Symbol]) -> dict[Match, list[str]]:
        """The same if the column is read as text: for each way to compare, what is looked for."""
        others = (cell for cell in self.cells(symbols) if isinstance(cell, str))
        keys: dict[Match, dict[str, None]] = defaultdict(dict)
        for text in [*map(str, symbols), *others]:
            match = self.matches.get(text, Match.FOLDED)
            keys[match][match.key(text)] = None
        return {match: list(texts) for match, texts in keys.items()}

    def code_numbers(self, symbols: Sequence[Symbol]) -> list[float]:
        """The numbers that stand for the symbols, where text codes are stored as numbers."""
        numbers = (cell for cell in self.cells(symbols) if not isinstance(cell, str | bool))
        return [float(number) for number in numbers if abs(number) < 2**53]

    def symbols_like(self, keys: Collection[str]) -> list[str]:
        """The listed texts that, trimmed and in lower case, are among the keys."""
        return [s for s in self.symbols if isinstance(s, str) and Match.FOLDED.key(s) in keys]

    def expectation(self) -> str:
        """What the column must hold for every export to read it as `predict` does."""
        if self.kind is Kind.TIME:
            times = "times with a zone" if self.zoned else "dates or times without a zone"
            example = {"dmy": "31/12/2024", "mdy": "12/31/2024"}.get(self.notation or "")
            return f"{times} (training had text like {example})" if example else times
        if self.kind is Kind.NUMBER:
            units = {"%": "fractions (12% as 0.12)", "seconds": "durations in seconds"}
            sign = written_unit(self)
            return units.get(self.unit or "") or (f"amounts in {sign}" if sign else "numbers")
        held: dict[type, str] = {str: "text" if self.symbols else "any values", bool: "booleans"}
        return held.get(self.symbol_type, "numeric codes")


def _respellings(symbol: Symbol) -> Iterator[Symbol]:
    text = str(symbol)
    if text.lower() in ("true", "false"):
        yield from (text.lower(), text.title(), text.upper(), text.lower() == "true")
        yield from ("1", "1.0") if text.lower() == "true" else ("0", "0.0")
    elif _NUMBER.fullmatch(text) or isinstance(symbol, float):
        value = Decimal(text)
        is_whole = value.is_finite() and value == value.to_integral_value()
        number = int(value) if is_whole else float(value)
        yield from (number, str(number), str(float(value)))
    elif _BAND.fullmatch(text):  # One missing value turns the edges of `pd.cut` into floats.
        yield _NUMBER.sub(lambda edge: edge[0].removesuffix(".0"), text)
        yield _NUMBER.sub(lambda edge: str(float(edge[0])), text)
    elif day := _DAY.fullmatch(text):
        yield from (day[1], f"{day[1]} 00:00:00")
