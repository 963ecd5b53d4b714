"""How a model reads each column, as far as exports follow it, and what they therefore expect."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

from cuboidrules.export.notations import written_unit
from cuboidrules.tables.schema import Field, Kind, Symbol
from cuboidrules.tables.spelling import Match, matches_of
from cuboidrules.tables.symbols import KnownSymbols

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)")
_BAND = re.compile(rf"[(\[](?:{_NUMBER.pattern}|-inf), (?:{_NUMBER.pattern}|inf)[)\]]")
_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?: 00:00:00)?")


def symbol_type(field: Field) -> type:
    """The type in which symbols compare. It is `int` only where a double would round some."""
    types = set(map(type, field.symbols))
    if field.kind is Kind.NUMBER:
        return float
    if str in types or not types:
        return str
    if types == {int} and any(abs(int(symbol)) >= 2**53 for symbol in field.symbols):
        return int
    return bool if types == {bool} else float


def spellings(field: Field, symbols: Sequence[Symbol]) -> list[Symbol]:
    """The symbols, and the usual other cells that `predict` takes for them, such as 2.0 for "2"."""
    if field.kind is Kind.NUMBER:
        return list(symbols)
    known, finder = set(field.symbols), KnownSymbols(field, loosely=False)
    found = []
    for symbol in symbols:
        others = (other for other in _respellings(symbol) if other not in known)
        found += [symbol, *(other for other in others if finder.find(other) == symbol)]
    return list(dict.fromkeys(found))


def text_keys(field: Field, symbols: Sequence[Symbol]) -> dict[Match, list[str]]:
    """The same for a column that is read as text: for each way to compare, what is looked for."""
    matches = matches_of(field.symbols)
    others = (cell for cell in spellings(field, symbols) if isinstance(cell, str))
    keys: dict[Match, dict[str, None]] = defaultdict(dict)
    for text in [*map(str, symbols), *others]:
        match = matches.get(text, Match.FOLDED)
        keys[match][match.key(text)] = None
    return {match: list(texts) for match, texts in keys.items()}


def code_numbers(field: Field, symbols: Sequence[Symbol]) -> list[float]:
    """The numbers that stand for the symbols, where a column of text codes is stored as numbers."""
    numbers = (cell for cell in spellings(field, symbols) if not isinstance(cell, str | bool))
    return [float(number) for number in numbers if abs(number) < 2**53]


def missing_marks(field: Field) -> frozenset[str]:
    """The texts, trimmed and in lower case, that are missing where they are not symbols."""
    return KnownSymbols(field, loosely=False).marks | {""}


def symbols_like(field: Field, keys: Collection[str]) -> list[str]:
    """The listed texts that, trimmed and in lower case, are among the keys."""
    return [s for s in field.symbols if isinstance(s, str) and Match.FOLDED.key(s) in keys]


def is_written(field: Field) -> bool:
    """Whether training read a number from text that a plain cast may not take."""
    return field.kind is Kind.NUMBER and (field.unit not in (None, "plain") or bool(field.notation))


def expectation(field: Field) -> str:
    """What a column must hold for every export to read it as `predict` does."""
    if field.kind is Kind.TIME:
        times = "times with a zone" if field.zoned else "dates or times without a zone"
        examples = {"dmy": "31/12/2024", "mdy": "12/31/2024"}
        example = examples.get(field.notation or "")
        return f"{times} (training had text like {example})" if example else times
    if field.kind is Kind.NUMBER:
        units = {"%": "fractions (12% as 0.12)", "seconds": "durations in seconds"}
        sign = written_unit(field)
        return units.get(field.unit or "") or (f"amounts in {sign}" if sign else "numbers")
    if not field.symbols:
        return "any values"
    held: dict[type, str] = {str: "text", bool: "booleans"}
    return held.get(symbol_type(field), "numeric codes")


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
