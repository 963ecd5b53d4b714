"""Cuts each column that has terms of its own into bands, which hold every row once.

They follow from the scorecard alone, so the parts of a table and a saved model share them.
"""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet, is_about_special
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, Term
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.table import MISSING, UNLISTED, Table

_LINE_BANDS = 5  # A straight line's range is cut into about so many, or fewer.

Band = tuple[Condition, float]  # And a value in it, as a table holds it.
Edge = tuple[float, bool]  # A place, and whether it belongs to the band below.


class ColumnBands(NamedTuple):
    """A row is in the first band whose condition it passes."""

    field: Field
    terms: tuple[Term, ...]
    conditions: tuple[Condition, ...]
    examples: Table  # A row in each band: along a straight line, in its middle.

    def of_rows(self, table: Table) -> np.ndarray:
        matcher = Matcher([(test,) for test in self.conditions], self.examples.schema)
        return matcher.match(matcher.read(table))


def column_bands(card: Scorecard) -> Iterator[ColumnBands]:
    """In the order in which the columns' terms are printed."""
    own: dict[str, list[Term]] = {}
    for term in card:
        name, *others = {test.column for test in term.conditions}
        if not others:
            own.setdefault(name, []).append(term)
    fields = {field.name: field for field in card._tested_fields}
    for name, terms in own.items():
        field = fields[name]
        cut = _ranges if field.kind in (Kind.NUMBER, Kind.TIME) else _symbol_groups
        missing = Missing(name), MISSING if field.kind is Kind.NOMINAL else math.nan
        conditions, values = zip(*cut(field, terms), missing, strict=True)
        yield ColumnBands(field, tuple(terms), conditions, _table(field, values))


def _table(field: Field, values: Sequence[float]) -> Table:
    return Table(Schema((field,)), [np.array(values)], len(values))


def _ranges(field: Field, terms: Sequence[Term]) -> Iterator[Band]:
    for special in field.special_values:
        yield Interval(field.name, special, special, True, True), special
    edges = sorted({e for term in terms for e in _edges(term, field) if math.isfinite(e[0])})
    for (lower, is_out), (upper, is_in) in pairwise([(-math.inf, True), *edges, (math.inf, True)]):
        middle = lower / 2 + upper / 2 if edges else 0.0
        if middle in field.special_values:
            middle = math.nextafter(middle, upper)
        yield Interval(field.name, lower, upper, not is_out, is_in), middle


def _edges(term: Term, field: Field) -> Iterator[Edge]:
    if isinstance(term, LinearTerm):
        yield from ((place, False) for place in (term.lower, *_round_places(term), term.upper))
    for test in term.conditions:
        if isinstance(test, SymbolSet):
            places = set(map(float, test.symbols)) - set(field.special_values)
            yield from ((place, side) for place in places for side in (False, True))
        elif isinstance(test, Interval) and not is_about_special(test, field):
            yield from ((test.lower, not test.lower_inclusive), (test.upper, test.upper_inclusive))


def _round_places(line: LinearTerm) -> list[float]:
    """The multiples of 1, 2 or 5 times a power of ten that lie inside the line's range."""
    lower, upper = (Decimal(repr(float(end))) for end in (line.lower, line.upper))
    least = max((upper - lower) / _LINE_BANDS, Decimal(float(line.step).is_integer()))
    units = (Decimal(digit).scaleb(least.adjusted()) for digit in (1, 2, 5, 10))
    unit = next(unit for unit in units if unit >= least)
    return [float(n * unit) for n in range(math.floor(lower / unit) + 1, math.ceil(upper / unit))]


def _symbol_groups(field: Field, terms: Sequence[Term]) -> Iterator[Band]:
    """Symbols that pass the same terms share a band. The last also has those that are unlisted."""
    table = _table(field, [UNLISTED, *range(len(field.symbols))])
    blocks = Matcher([term.conditions for term in terms], table.schema).match_all(table)
    unlisted, *patterns = (tuple(own) for _, _, holds in blocks for own in holds.T.tolist())
    groups: dict[tuple[float, ...], list[int]] = {}
    for code, pattern in enumerate(patterns):
        if pattern != unlisted:
            groups.setdefault(pattern, []).append(code)
    for codes in groups.values():
        yield SymbolSet(field.name, tuple(field.symbols[code] for code in codes)), codes[0]
    named = tuple(field.symbols[code] for codes in groups.values() for code in codes)
    others = SymbolSet(field.name, named, negated=True) if named else Missing(field.name, True)
    yield others, UNLISTED
