"""Cuts columns into bands, which hold every row once.

They follow from the model alone, so the parts of a table and a saved model share them.
"""

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet, is_about_special
from cuboidrules.models.cuts import Cuts
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.privacy import FEW_SYMBOLS
from cuboidrules.models.provenance import ColumnScale
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.slots import Body, cut_into_slots, symbol_codes, unpacked
from cuboidrules.models.terms import FLOAT32_ERROR, LinearTerm, Term, most_multiples
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.table import MISSING, UNLISTED, Table

_LINE_BANDS = 5  # In tables, a straight line's range is cut into about so many, or fewer.

Band = tuple[Condition, float]  # And a value in it, as a table holds it.
Edge = tuple[float, bool]  # A place, and whether it belongs to the band below.


class ColumnBands(NamedTuple):
    """A row is in the first band whose condition it passes."""

    field: Field
    terms: tuple[Term, ...]  # Those of a scorecard that test this column alone.
    conditions: tuple[Condition, ...]
    examples: Table  # A row in each band: along a straight line, in its middle.
    thresholds: frozenset[float]  # The edges that are bounds of conditions.

    def of_rows(self, table: Table) -> np.ndarray:
        return bands_of_rows(self.conditions, table, self.thresholds)


def bands_of_rows(
    conditions: Sequence[Condition], table: Table, exact: Container[float] = ()
) -> np.ndarray:
    """Each row's position in one column's bands, which are in the order that `_cut` gives."""
    position = [field.name for field in table.fields].index(conditions[0].column)
    field, values = table.fields[position], table.columns[position]
    missing, n_special = len(conditions) - 1, len(field.special_values)
    if field.kind in (Kind.NOMINAL, Kind.ORDINAL):
        groups = (test.symbols for test in conditions[:-2] if isinstance(test, SymbolSet))
        named = {symbol: band for band, symbols in enumerate(groups) for symbol in symbols}
        by_code = [*(named.get(symbol, missing - 1) for symbol in field.symbols), missing - 1]
        return np.array([*by_code, missing]).take(symbol_codes(values))
    ranges = (test for test in conditions[n_special:-2] if isinstance(test, Interval))
    cuts = Cuts(list(accumulate((_last_value(test, exact) for test in ranges), max)))
    bands = np.arange(n_special, missing + 1).take(cuts.spans_of(values))
    for band, special in enumerate(field.special_values):
        bands[values == np.float64(special)] = band
    return bands


def _last_value(band: Interval, exact: Container[float]) -> float:
    """A number that float32 has rounded off an edge is on it, as along a line, unless `exact`."""
    edge = band.upper
    if edge not in exact and abs(edge) < 2**24 and float(np.float32(edge)) != edge:
        edge += abs(edge) * FLOAT32_ERROR * (1 if band.upper_inclusive else -1)
    return edge if band.upper_inclusive else math.nextafter(edge, -math.inf)


def column_bands(card: Scorecard) -> Iterator[ColumnBands]:
    """Of each column that has terms of its own, in the order in which those are printed."""
    fields = {field.name: field for field in card._tested_fields}
    for name, terms in _own_terms(card).items():
        yield _cut(fields[name], terms, [term.conditions for term in terms], _LINE_BANDS)


def tested_bands(
    model: PrintedModel, scales: Iterable[ColumnScale] = (), line_bands: int = _LINE_BANDS
) -> Iterator[ColumnBands]:
    """Of each tested column, by every condition on it, and by symbol if there are few.

    With its scale, a column is also cut where a change of unit would show.
    """
    tests: dict[str, list[Condition]] = {name: [] for name in model.columns}
    for test in chain(*model._antecedents, *map(_landmarks, scales)):
        tests.get(test.column, []).append(test)
    own = _own_terms(getattr(model, "terms", ()))
    for field in model._tested_fields:
        name = field.name
        if len(field.symbols) <= FEW_SYMBOLS:
            tests[name] += [SymbolSet(name, (symbol,)) for symbol in field.symbols]
        yield _cut(field, own.get(name, []), [(test,) for test in tests[name]], line_bands)


def _own_terms(terms: Iterable[Term]) -> dict[str, list[Term]]:
    own: dict[str, list[Term]] = {}
    for term in terms:
        name, *others = tested_by(term)
        if not others:
            own.setdefault(name, []).append(term)
    return own


def tested_by(term: Term) -> list[str]:
    return list(dict.fromkeys(test.column for test in term.conditions))


def _landmarks(scale: ColumnScale) -> Iterator[Interval]:
    yield Interval(scale.column, scale.typical, lower_inclusive=True)
    if scale.span:
        yield Interval(scale.column, *scale.span, True, True)
        # Of a column that is mostly 0, the median tells nothing, but powers of ten do.
        for power in (1, 2, 3) if scale.typical == 0 < scale.span[1] else ():
            edge = float(Decimal(repr(scale.span[1])).scaleb(-power))
            yield Interval(scale.column, edge, lower_inclusive=True)


def _cut(
    field: Field, terms: Sequence[Term], bodies: Sequence[Body], line_bands: int
) -> ColumnBands:
    """The bands that these conditions tell apart, and some along each straight line."""
    edges: set[Edge] = set()
    if field.kind in (Kind.NUMBER, Kind.TIME):
        edges = {edge for body in bodies for test in body for edge in _edges(test, field)}
        lines = (term for term in terms if isinstance(term, LinearTerm))
        along = {(at, False) for line in lines for at in _places(line, line_bands)}
        bands = _ranges(field, edges | along)
    else:
        bands = _symbol_groups(field, bodies)
    missing = Missing(field.name), MISSING if field.kind is Kind.NOMINAL else math.nan
    conditions, values = zip(*bands, missing, strict=True)
    thresholds = frozenset(place for place, _ in edges)
    examples = Table(Schema((field,)), [np.array(values)], len(values))
    return ColumnBands(field, tuple(terms), conditions, examples, thresholds)


def _ranges(field: Field, wanted: Iterable[Edge]) -> Iterator[Band]:
    for special in field.special_values:
        yield Interval(field.name, special, special, True, True), special
    edges = sorted(edge for edge in wanted if math.isfinite(edge[0]))
    if not edges:
        yield Missing(field.name, negated=True), math.inf
        return
    for (lower, is_out), (upper, is_in) in pairwise([(-math.inf, True), *edges, (math.inf, True)]):
        middle = lower / 2 + upper / 2
        if middle in field.special_values:
            middle = math.nextafter(middle, upper)
        yield Interval(field.name, lower, upper, not is_out, is_in), middle


def _edges(test: Condition, field: Field) -> Iterator[Edge]:
    if isinstance(test, SymbolSet):
        places = set(map(float, test.symbols)) - set(field.special_values)
        yield from ((place, side) for place in places for side in (False, True))
    elif isinstance(test, Interval) and not is_about_special(test, field):
        yield from ((test.lower, not test.lower_inclusive), (test.upper, test.upper_inclusive))


def _places(line: LinearTerm, n_bands: int) -> list[float]:
    """Each of a few steps. Or the ends, and the multiples of 1, 2 or 5 times a power of ten."""
    lower, upper = (Decimal(repr(float(end))) for end in (line.lower, line.upper))
    if (n_steps := most_multiples(line)) <= 2 * n_bands:
        step = Decimal(repr(float(line.step)))
        return [float(lower + n * step) for n in range(n_steps + 1)]
    least = max((upper - lower) / n_bands, Decimal(float(line.step).is_integer()))
    units = (Decimal(digit).scaleb(least.adjusted()) for digit in (1, 2, 5, 10))
    unit = next(unit for unit in units if unit >= least)
    inside = range(math.floor(lower / unit) + 1, math.ceil(upper / unit))
    return [line.lower, *(float(n * unit) for n in inside), line.upper]


def _symbol_groups(field: Field, bodies: Sequence[Body]) -> Iterator[Band]:
    """Symbols that pass the same tests share a band. The last also has those that are unlisted."""
    slots = cut_into_slots(bodies, Schema((field,)))
    unlisted, _, *patterns = map(bytes, unpacked(slots.passing, slots.size).T)
    groups: dict[bytes, list[int]] = {}
    for code, pattern in enumerate(patterns):
        if pattern != unlisted:
            groups.setdefault(pattern, []).append(code)
    for codes in groups.values():
        yield SymbolSet(field.name, tuple(field.symbols[code] for code in codes)), codes[0]
    named = tuple(field.symbols[code] for codes in groups.values() for code in codes)
    others = SymbolSet(field.name, named, negated=True) if named else Missing(field.name, True)
    yield others, UNLISTED
