"""The one place that decides what a column of text holds, in frames and files, and reads it.

What 1.234 and 01/02/2024 mean in a column is settled once for the whole table, by `Notation`.
"""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cuboidrules.tables.centuries import choose_first_year, in_century
from cuboidrules.tables.columns import Column, read_column
from cuboidrules.tables.dates import from_numbers
from cuboidrules.tables.numbers import Numbers
from cuboidrules.tables.schema import Field
from cuboidrules.tables.texts import Texts, UnclearCellError
from cuboidrules.tables.units import FEW_MEASURES, is_measure, may_share_unit
from cuboidrules.tables.words import MISSING_MARKS, NULL_WORDS, VALUE, matches

ColumnKind = Literal["number", "text", "boolean", "date", "ordered", "empty"]

# Above this share of numbers or dates, the other cells are taken for slips, not for symbols.
_MOSTLY = 0.8
_FEW_VALUES = 6  # So few numbers beside a word, as in 2, 3, 4, more, are symbols too.
_FEW_CODES = 30  # And so many beside a code, as in 1, 2, ..., 9, 10+.
_CODE = r"^(\pL+[-\d.]*\d\pL*|\d+[\pL+]|\p{Lu}\p{Lu}?|[<>]=? ?\d+|\d+[- ]\d+)$"
_DURATION = r"^(-?\d+ days?(,? \+?\d+:\d\d:\d\d)?|\d+:\d\d:\d\d)(\.\d+)?$"
_SAMPLED = 40
_A_LINE_OF_VALUE = re.compile(rf'^[ ="]*(?:{VALUE})["\s\0]*$', re.MULTILINE)
Topic = Literal["numbers", "dates"]

_STYLES = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
}
_QUESTIONS = {
    "numbers": ("decimals or thousands", "Pass --decimal . or --decimal ,"),
    "dates": ("the day or the month first", "Pass --date-order dmy or mdy."),
}


class Reading(NamedTuple):
    """How a column was read. `remark` holds what its values no longer show, fit for JSON.

    "unit", "notation", "first_year" and "spellings" are as in `Field`. The others let a model
    read a file's frame as it would have read the file:

    - "guessed": cells such as 1.234 would have other values in the other notation.
    - "full_years": not all years had two digits.
    - "marks": the texts that were taken for missing.
    - "padded": symbols have lost their padding.
    """

    kind: ColumnKind
    detail: str = ""
    remark: Mapping[str, Any] = {}


_OF_DURATIONS = Reading(
    "number", "durations, in seconds", {"unit": "seconds", "spellings": ("durations",)}
)


def may_hold_values(cells: Sequence[Any] | pa.Array) -> bool:
    """A quick look at distinct cells, which spares words and lettered ids the slow tests."""
    sample = cells[:: len(cells) // _SAMPLED + 1]
    texts = list(map(str, sample.to_pylist() if isinstance(sample, pa.Array) else sample))
    return _A_LINE_OF_VALUE.search("\n".join(texts)) is not None or may_share_unit(texts)


def find_kind(column: Texts, typed: bool) -> Reading:
    """With `typed`, the table could have held numbers and booleans, so text may be on purpose."""
    values = column.values
    if not len(values):
        is_empty = not typed and column.missing(MISSING_MARKS | NULL_WORDS - {"none"}).all()
        return Reading("empty" if is_empty else "text")
    if not typed and len(values) <= 6 and matches(values, "(?i)^(true|false)$").all():
        return Reading("boolean")
    if not may_hold_values(values):
        return Reading("text")
    if typed and matches(column.written.drop_null(), r"^[-+]?\d+(\.0)?$").all():
        return Reading("text")
    is_number = np.logical_or(*column.numbers.fits.values())
    if is_measure(column.numbers.unit) and not is_number.all():  # Such as one in another unit.
        return Reading("text", f"{column.first(~is_number)[1]} is not in {column.numbers.unit}")
    if column.share(is_number) > 0.5:
        if matches(values, r"^0\d+$").any() and not matches(values, r"^-|[.,]\d*[1-9]").any():
            return Reading("text", "codes with leading zeros")
        if matches(values, r"^\d{16,}$").all() and not matches(values, r"\d{17}000$").all():
            return Reading("text", "codes too long for numbers")
        return _unless_symbols("number", column, is_number)
    are_spans = len(values) > FEW_MEASURES or matches(values, "day").any()  # Else a few time slots.
    if are_spans and matches(values, _DURATION).all():
        return Reading("number")
    is_date = np.logical_or(*column.dates.fits.values())
    if not is_date.any() or column.dates.are_seasons():
        return Reading("text")
    return _unless_symbols("date", column, is_date)


def _unless_symbols(kind: ColumnKind, column: Texts, fits: np.ndarray) -> Reading:
    if fits.all():
        return Reading(kind)
    is_code = matches(column.values.filter(~fits), _CODE)
    are_few = fits.sum() <= _FEW_CODES and matches(column.values.filter(fits), r"^\d+$").all()
    are_codes = is_code.sum() >= 3 or (are_few and is_code.all())
    if column.share(fits) >= _MOSTLY and fits.sum() > _FEW_VALUES and not are_codes:
        return Reading(kind)  # Converting will name the stray cell.
    return Reading("text", f"{column.first(~fits)[1]} is no {kind}")


def read_numbers(column: Texts, notation: Notation, field: Field | None) -> tuple[Any, Reading]:
    """Numbers or durations, one for each row."""
    numbers = column.numbers
    if numbers.plain is None and matches(column.values, _DURATION).all():
        spans = pd.to_timedelta(column.values.to_pylist()).to_numpy()
        return column.spread(spans, "NaT"), _OF_DURATIONS
    takes_unit = field is not None and (field.unit is None or is_measure(field.unit))
    if takes_unit and not np.logical_or(*numbers.fits.values()).all():
        numbers = column.numbers = Numbers(column.values, expected=True)
    decimal = notation.style("numbers", column, field)
    values = numbers.values(decimal)
    if numbers.unit == "%":
        largest = np.abs([*values[numbers.percent], *((field and field.extent) or ())]).max()
        column.require(numbers.percent | are_fractions(values, largest), "a percentage")
    values = column.spread(values, np.nan)
    if ((values == np.floor(values)) & (np.abs(values) <= 2**53)).all():
        values = values.astype(np.int64)
    remark = {
        "unit": numbers.unit,
        "notation": decimal,
        "spellings": numbers.spellings(),
        "guessed": ("numbers", column.name) in notation.guessed,
    }
    return values, Reading("number", numbers.describe(decimal), remark)


def are_fractions(values: np.ndarray, largest: float) -> np.ndarray:
    """Which numbers are on the scale of known percentages. One that lost its sign is far above."""
    return ~(np.abs(values) > 1.5 * largest) | np.isinf(values)


def read_dates(column: Texts, notation: Notation, field: Field | None) -> tuple[Any, Reading]:
    if notation.takes_day_counts and np.logical_or(*column.numbers.fits.values()).all():
        stamps = from_numbers(column.numbers.values(notation.style("numbers", column)))
        column.require(~np.isnat(stamps), "a date")
        reading = Reading("date", "from numbers", {"spellings": ("day counts",)})
        return column.spread(stamps, "NaT"), reading if len(stamps) else Reading("date")
    order, dates = notation.style("dates", column, field), column.dates
    stamps, first_year = dates.stamps[order], None
    if dates.is_short.any():
        first_year = (
            field.first_year if field else choose_first_year(column.name, stamps, dates.is_short)
        )
        stamps = np.where(dates.is_short, in_century(stamps, first_year), stamps)
    times = pd.DatetimeIndex(column.spread(stamps, "NaT"))
    if dates.zoned.any():
        column.require(dates.zoned, "like the other cells: it has no time zone")
        times = times.tz_localize("UTC")
    remark = {
        "notation": dates.notation(order),
        "first_year": first_year,
        "full_years": bool(first_year) and not dates.is_short.all(),
        "spellings": dates.spellings(),
        "guessed": ("dates", column.name) in notation.guessed,
    }
    return times.array, Reading("date", dates.describe(order, first_year), remark)


READERS = {"number": read_numbers, "date": read_dates}


def parsed_column(texts: Texts, kind: str, notation: Notation, field: Field | None) -> Column:
    values, reading = READERS[kind](texts, notation, field)
    return read_column(values)._replace(unit=reading.remark.get("unit"), remark=reading.remark)


@dataclass
class Notation:
    """Chooses a decimal mark or a date order from the best evidence that there is.

    In order: the user's word, the column's own cells, the other columns, the column's cells
    further down the file, training, and custom. Without any, it asks. The defaults suit a frame.
    A scored cell must not change its value with its batch, so there a conflict is refused.
    """

    delimiter: str | None = ","
    given: Mapping[str, str | None] = field(default_factory=dict)
    habitual: Mapping[str, str | None] = field(default_factory=dict)  # The training file's.
    whole_column: Callable[[str], Iterable[Texts]] = lambda name: ()
    takes_day_counts: bool = False  # A spreadsheet may have turned dates into numbers.

    def __post_init__(self) -> None:
        self.settled: dict[tuple[Topic, str], str] = {}
        self.guessed: set[tuple[Topic, str]] = set()  # Where another style gives other values.
        self.look_at(tuple)

    def look_at(self, columns: Callable[[], Iterable[Texts]]) -> None:
        """Give the columns of the batch that is read next, as far as they may hold values."""
        self._shared_clue = cache(lambda topic: _shared_clue(columns(), topic))

    def style(self, topic: Topic, column: Texts, known: Field | None = None) -> str:
        """The column's style. A cell that does not fit it is refused."""
        texts, key = getattr(column, topic), (topic, column.name)
        column.require(np.logical_or(*texts.fits.values()), f"a {topic[:-1]}")
        style = self.settled.get(key) or self.given.get(topic) or _clue(column, topic)
        if not self.given.get(topic) and (ambiguous := texts.ambiguous()).any():
            style = self._unsaid_style(topic, column, known, style, ambiguous)
        if style is None:
            return next(iter(texts.fits))
        self.settled[key] = style
        column.require(texts.fits[style], f"a {topic[:-1]} with {_STYLES[style]}")
        return style

    def _unsaid_style(
        self,
        topic: Topic,
        column: Texts,
        known: Field | None,
        shown: str | None,
        ambiguous: np.ndarray,
    ) -> str:
        """The style of ambiguous cells, if their column has `shown` this one."""
        texts, (doubt, remedy) = getattr(column, topic), _QUESTIONS[topic]
        trained = known.notation if known and known.notation in texts.fits else None
        if (trained, self.delimiter) == (".", ";"):  # Semicolons suggest another country's file.
            trained = None
        remembered = trained or self.habitual.get(topic)
        if not trained or self.habitual.get(topic):  # Else training's columns may have differed.
            shown = shown or self._shared_clue(topic)
        usual = remembered or texts.usual_style(self.delimiter)
        # Sorted dates can stay ambiguous for long. Numbers seldom do, but many columns may be,
        # and each search is a pass over the file. A later cell that disagrees is refused.
        if not shown and not (usual and topic == "numbers"):
            clues = (_clue(batch, topic) for batch in self.whole_column(column.name))
            shown = next(filter(None, clues), None)
        style = shown or usual
        first = type(texts)(texts.texts.slice(int(ambiguous.argmax()), 1))
        alone = remembered or first.usual_style(self.delimiter)
        if style is None or (known and alone not in (None, style)):
            place, text = column.first(ambiguous)
            reason = f" The model reads {_STYLES[alone]}, but other cells differ." if style else ""
            raise UnclearCellError(f"{place}: {text} may have {doubt}.{reason}", remedy)
        is_custom = style == "." and not (shown or remembered or known)
        if is_custom and (ambiguous & matches(texts.texts, r"\.")).sum() > FEW_MEASURES:
            place, text = column.first(ambiguous)
            warnings.warn(
                f"{place}: {text} and the like are read as decimals. If their dots part thousands, "
                "remove them, or read the file with --decimal ,",
                stacklevel=2,
            )
        if (style, self.delimiter) != (",", ";"):
            self.guessed.add((topic, column.name))
        return style

    def common_style(self, topic: Topic) -> str | None:
        """The style of the columns so far, if they have shown one and agree."""
        styles = {style for (about, _), style in self.settled.items() if about == topic}
        return styles.pop() if len(styles) == 1 else None


def _clue(column: Texts, topic: Topic) -> str | None:
    """The style that fits more of the column than the other does."""
    shares = {style: column.share(fits) for style, fits in getattr(column, topic).fits.items()}
    return max(shares, key=shares.__getitem__) if len(set(shares.values())) > 1 else None


def _shared_clue(columns: Iterable[Texts], topic: Topic) -> str | None:
    found = ((getattr(column, topic), _clue(column, topic)) for column in columns)
    clues = {clue for texts, clue in found if clue and texts.fits[clue].all()}
    return clues.pop() if len(clues) == 1 else None
