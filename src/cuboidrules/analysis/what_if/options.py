"""The values that a column could be changed to: a sensible one on each side of every bound."""

import datetime
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.analysis.what_if.limits import Limit, read_cells, read_ranks
from cuboidrules.models.literals import number_text, time_text, value_text
from cuboidrules.models.provenance import ColumnScale
from cuboidrules.models.terms import LinearTerm, most_multiples
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.table import MISSING, UNLISTED
from cuboidrules.tables.units import is_measure

_MOST_STEPS = 500  # Of a linear term with more, every so many are tried.
TELLING_ROWS = 10  # Fewer numbers may be whole, or positive, by chance.
_DAY = 86_400e6


class Move(NamedTuple):
    """A tested column's own values, and its value under each option, as in a `Table`."""

    field: Field
    values: np.ndarray
    places: np.ndarray

    def applied(self, chosen: np.ndarray) -> np.ndarray:
        """The column once each row has its option, where 1 is the first new value."""
        values = self.values.astype(np.int64 if self.field.kind is Kind.NOMINAL else np.float64)
        values[chosen > 0] = self.places[chosen[chosen > 0] - 1]
        return values


@dataclass(frozen=True)
class Options:
    """One column's new values. Among equally near ones, the first is the best advice."""

    field: Field
    scale: ColumnScale
    values: np.ndarray  # The rows' own, as in a `Table`.
    shown: Any  # The same, as the user's table holds them.
    places: np.ndarray  # The new ones, as in a `Table`.
    cells: list[Any]  # The same, as the user's table would hold them.
    is_last_resort: np.ndarray
    heights: np.ndarray  # A row may take the options that are higher than its floor.
    floors: np.ndarray
    moves: list[Move]

    def gaps(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The cuboid metric's gaps. Symbols, and values without a place, are 1 from any other."""
        if self.field.kind is Kind.NOMINAL:
            return np.ones(np.broadcast_shapes(values.shape, places.shape))
        if self.field.kind is Kind.ORDINAL:
            values = np.where(values == UNLISTED, np.nan, values)
        if self.field.special_values:
            values = np.where(np.isin(values, self.field.special_values), np.nan, values)
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.abs(values - places) / self.scale.scale
        gaps[~np.isfinite(gaps)] = 1.0
        return gaps

    def changes(self, row: int, option: int) -> dict[str, Any]:
        """The row's new cells, by the model's names of their columns."""
        return {self.field.name: self.cells[option]}

    def phrases(self, rows: np.ndarray, picks: np.ndarray) -> list[str]:
        """`income from 80 to 101`, for each of the rows."""
        name = value_text(self.field.name)
        news = {pick: self.new_text(pick) for pick in np.unique(picks).tolist()}
        values, codes = np.unique(self.values[rows], return_inverse=True)
        olds = [self.text(value) for value in values.tolist()]
        return [
            f"{name} from {olds[code] or value_text(self.shown[row])} to {news[pick]}"
            for row, code, pick in zip(rows.tolist(), codes.tolist(), picks.tolist(), strict=True)
        ]

    def new_text(self, option: int) -> str:
        """An option in words. One symbol that no rule names is as good as another."""
        return self.text(self.places[option]) or (
            f"{value_text(self.cells[option])} (or any value that no rule names)"
        )

    def text(self, place: float) -> str:
        """A value in words, or nothing for a symbol that the model does not list."""
        field = self.field
        if math.isnan(place) or (field.kind is Kind.NOMINAL and place == MISSING):
            return "missing"
        if field.kind is not Kind.NUMBER and field.kind is not Kind.TIME:
            return "" if place == UNLISTED else value_text(field.symbols[int(place)])
        if math.isinf(place):
            return str(place)
        if field.kind is Kind.TIME:
            return time_text(place, field.zoned)
        if field.unit == "seconds":
            return str(pd.Timedelta(seconds=place))
        is_short = abs(place) < 1e38 and self.values.dtype == np.float32
        return _number_with_unit(float(str(np.float32(place))) if is_short else place, field)


def column_options(
    field: Field,
    scale: ColumnScale,
    values: np.ndarray,
    shown: Any,
    cuts: Sequence[float],
    limit: Limit,
    may_be_missing: bool,
) -> Options:
    """`values` are the rows' as the model reads them, and `shown` are the user's own cells."""
    if field.kind is Kind.NOMINAL or field.kind is Kind.ORDINAL:
        places, cells = _symbols(field, values, shown)
        is_odd = [False] * len(places)
    else:
        is_integer = values.dtype.kind in "iu" and len(values) >= TELLING_ROWS
        if is_integer and not scale.whole:  # Such a column could not take a fraction.
            scale = replace(scale, step=1.0, whole=True)
        ends = [math.nextafter(limit.low, -math.inf), limit.high]
        cuts = [*cuts, *(end for end in ends if abs(end) < 1e308)]
        places = _sensible_numbers(field, scale, cuts, values.dtype == np.float32)
        places.sort(key=lambda place: (place < 0 <= scale.typical, abs(place - scale.typical)))
        low, high = scale.span or (-math.inf, math.inf)
        is_odd = [not (low <= place <= high or place in scale.values) for place in places]
        cells = _numeric_cells(places, field, scale, values, shown)
        if values.dtype == np.float32:
            places = np.array(places, np.float32).tolist()
    if may_be_missing:
        places.append(MISSING if field.kind is Kind.NOMINAL else math.nan)
        cells.append(None)
        is_odd.append(True)
    ranks = _ranks(field, np.array(places, float), cells, limit)
    heights, floors = np.ones(len(places)), np.zeros(len(values))
    if limit.direction:
        heights = limit.direction * ranks
        floors = limit.direction * _ranks(field, values, shown, limit)
    kept = np.flatnonzero(limit.admits(ranks))
    move = Move(field, values, np.array(places, float)[kept])
    return Options(
        field=field,
        scale=scale,
        values=values,
        shown=shown,
        places=move.places,
        cells=[cells[option] for option in kept],
        is_last_resort=np.array(is_odd, bool)[kept],
        heights=heights[kept],
        floors=floors,
        moves=[move],
    )


def _ranks(field: Field, values: np.ndarray, cells: Any, limit: Limit) -> np.ndarray:
    """The values in the limit's order. Missing, special and unknown ones are NaN."""
    if field.kind is Kind.NOMINAL and limit.order:
        return read_ranks(cells, limit.order)
    outside = [UNLISTED] if field.kind is Kind.ORDINAL else field.special_values
    return np.where(np.isin(values, outside), np.nan, values.astype(np.float64))


def _sensible_numbers(
    field: Field, scale: ColumnScale, cuts: Sequence[float], is_single: bool
) -> list[float]:
    """A coded column's codes. Of any other, the numbers beside the cuts that it could hold."""
    special = set(field.special_values)
    if scale.values:
        return [at for at in scale.values if at not in special and not (scale.whole and at % 1)]
    around = (cut for at in special for cut in (at, math.nextafter(at, -math.inf)))
    places = _numbers(sorted({*cuts, *around}), scale, is_single)
    low, high = scale.span or (-math.inf, math.inf)
    # Beyond its range, a column with special values holds only those, and a flag nothing.
    if special or (scale.whole and (low, high) == (0, 1)):
        places = sorted({min(max(at, low), high) for at in places} - special)
    return [place for place in places if place >= 0 or low < 0]


def _symbols(field: Field, values: np.ndarray, shown: Any) -> tuple[list[float], list[Any]]:
    """Each symbol as the table spells it, and one that no rule names if there can be such."""
    codes, firsts = np.unique(values, return_index=True)
    found = dict(zip(codes.tolist(), firsts.tolist(), strict=True))
    spelled = {str(level): level for level in getattr(shown, "categories", ())}
    places: list[float] = list(range(len(field.symbols)))
    cells = [
        plain(shown[found[code]]) if code in found else spelled.get(str(symbol), symbol)
        for code, symbol in enumerate(field.symbols)
    ]
    if field.kind is Kind.NOMINAL and field.has_unlisted:
        seen = pd.Series(shown)[values == UNLISTED].astype(object).value_counts().index[:1]
        for cell in [*seen, *_further_symbols(field, shown)]:
            if read_cells([*cells, cell], field)[-1] == UNLISTED:
                return [*places, UNLISTED], [*cells, plain(cell)]
    return places, cells


def _further_symbols(field: Field, shown: Any) -> list[Any]:
    """Guesses at a symbol that is not listed, of the column's own type."""
    symbols: Any = field.symbols
    guesses = [each for each in getattr(shown, "categories", ()) if each not in symbols][:3]
    if symbols and all(isinstance(symbol, bool) for symbol in symbols):
        return [*guesses, False, True]
    if shown.dtype.kind in "fiu" or (symbols and not any(isinstance(s, str) for s in symbols)):
        return [*guesses, next(code for code in count() if code not in symbols)]
    names = (f"other {number}".removesuffix(" 1") for number in count(1))
    return [*guesses, next(name for name in names if name not in symbols)]


def plain(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind not in "Mm" else cell


def step_cuts(term: LinearTerm) -> Iterator[float]:
    """The last value before each further step."""
    n_steps = most_multiples(term)
    for step in {*range(1, n_steps, n_steps // _MOST_STEPS + 1), n_steps}:
        start = Fraction(repr(float(term.lower))) + step * Fraction(repr(float(term.step)))
        yield math.nextafter(float(start), -math.inf)


def _numbers(cuts: list[float], scale: ColumnScale, is_single: bool) -> list[float]:
    """The typical value, and the lowest and highest round one between each two cuts."""
    places = {scale.typical}
    for after, until in pairwise([-math.inf, *cuts, math.inf]):
        for cut, direction in ((after, 1), (until, -1)):
            for place in _beside(cut, direction, scale) if math.isfinite(cut) else ():
                with np.errstate(over="ignore"):
                    stored = float(np.float32(place)) if is_single else place
                if after < stored <= until and after < place <= until and math.isfinite(stored):
                    places.add(place)
                    break
    return sorted(places)


def _beside(cut: float, direction: int, scale: ColumnScale) -> Iterator[float]:
    """Round values just above a cut, or up to it, the best first."""
    if not scale.whole and _n_digits(bound := written_bound(cut)) < 13:
        yield bound
    # Coarser steps are for numbers so large that the usual one is lost in them.
    for power in [0, *([] if scale.whole else range(-1, -18, -1)), *range(1, 20)]:
        step = Fraction(repr(scale.step)) * Fraction(10) ** power
        nearest = Fraction(repr(cut)) // step + (direction > 0)
        yield from (float((nearest + further) * step) for further in (0, direction))


def written_bound(cut: float) -> float:
    """The bound that a cut comes from: `x < 3` is cut just below 3."""
    return min(cut, math.nextafter(cut, math.inf), key=_n_digits) + 0.0


def _n_digits(number: float) -> int:
    return len(Decimal(repr(number)).normalize().as_tuple().digits) if number else 0


def _numeric_cells(
    places: list[float], field: Field, scale: ColumnScale, values: np.ndarray, shown: Any
) -> list[Any]:
    column = pd.Series(shown)
    present = column.dropna()
    example = present.iloc[0] if len(present) else None
    if field.kind is Kind.TIME:
        if isinstance(example, str):
            return [time_text(place, field.zoned) for place in places]
        times = [pd.Timestamp(np.datetime64(round(place), "us")) for place in places]
        if field.zoned:
            zone = getattr(column.dtype, "tz", None) or "UTC"
            return [time.tz_localize("UTC").tz_convert(zone) for time in times]
        are_days = type(example) is datetime.date and scale.step == _DAY
        return [time.date() for time in times] if are_days else times
    if field.unit == "seconds" or isinstance(example, datetime.timedelta):
        spans = [pd.Timedelta(round(place * 1e6), "us") for place in places]
        return list(map(str, spans)) if isinstance(example, str) else spans
    if isinstance(example, str):
        return _number_texts(places, field, present.unique().tolist())
    if values.dtype == np.float32:
        return list(np.array(places, np.float32))
    if isinstance(example, bool | np.bool_):
        return [bool(place) if place in (0, 1) else place for place in places]
    return [int(place) if scale.whole and abs(place) < 2**53 else place for place in places]


def _number_texts(places: list[float], field: Field, texts: list[Any]) -> list[str]:
    """Numbers as a text column writes them, so that the whole column still reads as it did."""

    def spelled(place: float, mark: str) -> str:
        text = _number_with_unit(place, field)
        whole, _, decimals = text.removesuffix("%").partition(".")
        # Three decimals could be read as thousands.
        decimals += "0" * (len(decimals) == 3)
        return f"{whole}{mark * bool(decimals)}{decimals}{'%' * text.endswith('%')}"

    def reads_alike(mark: str) -> bool:
        before = read_cells(texts, field)
        try:
            after = read_cells([*texts, spelled(0.00125, mark)], field)
        except ValueError:
            return False
        return np.array_equal(after[:-1], before, equal_nan=True)

    mark = next(filter(reads_alike, ",." if field.notation == "," else ".,"), ".")
    return [spelled(place, mark) for place in places]


def _number_with_unit(number: float, field: Field) -> str:
    if field.unit == "%":
        return f"{number_text(float(Decimal(repr(float(number))) * 100))}%"
    if is_measure(field.unit):
        return f"{number_text(number)} {field.unit}"
    sign = "" if field.unit is None or field.unit == "plain" else field.unit
    return f"{sign}{' ' * sign.isalpha()}{number_text(number)}"
