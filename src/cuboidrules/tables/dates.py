"""Dates and time stamps as they are written: 2024-01-31, 1/31/24, 31 Jan 2024, 20240131T083000.

2024-01, 01/2024 and Jan-24 are the first day of their month. Seasons such as 2010-11 are no dates.
"""

from calendar import Month
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.tables.centuries import USUAL_FIRST_YEAR
from cuboidrules.tables.words import matches, spellings_in

_MONTHS = [month.name.lower() for month in Month]  # In English, whatever the locale.
_MONTH = "|".join([*_MONTHS, "sept", *(month[:3] for month in _MONTHS)])
_CLOCK = (
    r"(?:(?:[t:]|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_CENTURY_YEAR = r"(?P<year>(?:1[89]|20)\d\d)"  # A month has no day to show that it is a date.
_FIXED_SHAPES = [
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.]{_DAY}",
    rf"{_DAY}(?:st|nd|rd|th|\.)?[- /]?(?P<month>{_MONTH})\.?,?[- /]?{_YEAR}",
    rf"(?P<month>{_MONTH})\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
    rf"{_CENTURY_YEAR}[-/m](?P<month>\d\d)(?P<day>)",
    rf"(?P<day>)(?P<month>\d\d?)[-/]{_CENTURY_YEAR}",
    rf"(?P<day>)(?P<month>{_MONTH})\.?[- /]{_CENTURY_YEAR}",
    rf"(?P<day>)(?P<month>{_MONTH})-(?P<year>\d\d)",  # As spreadsheets save a month: Apr-23.
]
_ORDERED_SHAPES = {
    "dmy": rf"{_DAY}[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
    "mdy": rf"(?P<month>\d\d?)[-/.]{_DAY}[-/.]{_YEAR}",
}
_COMPACT_DAY = r"^((?:1[89]|20)\d\d)(\d\d)(\d\d)[-t_ ](\d\d:?\d\d)"
# Each step brings 20240131T083000 nearer to 2024-01-31t08:30:00.
_EXPANSIONS = {
    _COMPACT_DAY: r"\1-\2-\3t\4",
    r"(\dt\d\d)(\d\d)(\d\d)": r"\1:\2:\3",
    r"(\dt\d\d)(\d\d)": r"\1:\2",
}
_ISO = r"^\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d(?::?\d\d)?)?)?$"
# For `Field.spellings`, in lower case. "short years" and "not ISO" are found otherwise.
_SPELLINGS = {
    "month names": _MONTH,
    "no day": r"^(?:\d+|[a-z]+\.?)[-/m ]\d+$",
    "compact": r"^\d{8}|\dt\d{4}",
    "12-hour clock": r"\d ?[ap]m",
    "zone words": "utc|gmt",
}
_ZONED = r"(?i):\d\d[.,\d]* ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)$"
_VERSION = r"^(?:\d\.\d\d?|\d\d\.\d)\.\d\d$"  # 1.2.10 is no date.
_SECOND = 1_000_000
_NO_DATE = np.datetime64("NaT", "us")


class Dates:
    """Texts that may be dates, with the day or the month first.

    In `stamps`, the years that `is_short` marks are still those from 1950 to 2049.
    """

    def __init__(self, texts: pa.Array) -> None:
        self.texts = texts
        self.is_short = np.zeros(len(texts), dtype=bool)
        try:
            stamps = pc.cast(texts, pa.timestamp("us")).to_numpy()
            self.stamps = dict.fromkeys(_ORDERED_SHAPES, stamps)
            self.zoned = np.zeros(len(texts), dtype=bool)
        except pa.ArrowInvalid:
            lowered = pc.if_else(matches(texts, _VERSION), "", pc.ascii_lower(texts))
            if matches(lowered, _SPELLINGS["compact"]).any():
                for pattern, expanded in _EXPANSIONS.items():
                    lowered = pc.replace_substring_regex(lowered, pattern, expanded)
            fixed = np.full(len(texts), _NO_DATE)
            for shape in _FIXED_SHAPES:
                fixed = self._fill(fixed, lowered, shape)
            self.stamps = {
                order: self._fill(fixed, lowered, shape) for order, shape in _ORDERED_SHAPES.items()
            }
            self.zoned = matches(lowered, _ZONED)

    def _fill(self, stamps: np.ndarray, texts: pa.Array, shape: str) -> np.ndarray:
        """A copy of `stamps`, with the texts of one shape filled in."""
        stamps = stamps.copy()
        if not np.isnat(stamps).any():
            return stamps
        parts = pc.extract_regex(texts, f"^{shape}{_CLOCK}$")
        found = parts.is_valid().to_numpy(zero_copy_only=False)
        if found.any():
            parts = parts.drop_null()
            self.is_short[found] = matches(parts.field("year"), r"^\d\d$")
            stamps[found] = _stamps(parts, self.is_short[found])
        return stamps

    @cached_property
    def fits(self) -> dict[str, np.ndarray]:
        return {order: ~np.isnat(stamps) for order, stamps in self.stamps.items()}

    def ambiguous(self) -> np.ndarray:
        return self.fits["dmy"] & self.fits["mdy"] & (self.stamps["dmy"] != self.stamps["mdy"])

    def usual_style(self, delimiter: str | None) -> str | None:
        """Nobody who writes dates with dots puts the month first."""
        dotted = matches(self.texts, r"^\d+\.")
        return "dmy" if dotted[self.ambiguous()].all() else None

    def are_seasons(self) -> bool:
        """Whether every text is like 2010-11, and so means two years."""
        found = pc.extract_regex(self.texts, r"^\d\d(?P<year>\d\d)[-/](?P<next>\d\d)$")
        if found.null_count or len(found) < 2:
            return False
        return bool(((_whole(found.field(1)) - _whole(found.field(0))) % 100 == 1).all())

    def notation(self, order: str) -> str:
        return "ymd" if np.array_equal(*self.stamps.values()) else order

    def spellings(self) -> tuple[str, ...]:
        lowered = pc.ascii_lower(self.texts)
        others = lowered.filter(~matches(lowered, _ISO))
        if not len(others):
            return ()
        short = ["short years"] if self.is_short.any() else []
        return ("not ISO", *short, *spellings_in(others, _SPELLINGS))

    def describe(self, order: str, first_year: int | None) -> str:
        details = []
        if not np.array_equal(*self.stamps.values()):
            details.append("day first" if order == "dmy" else "month first")
        if first_year:
            details.append(f"years from {first_year} to {first_year + 99}")
        return ", ".join(details)


def from_numbers(numbers: np.ndarray) -> np.ndarray:
    """Read 20240131 as digits, and 45322.5 as a spreadsheet's count of days. Others give NaT."""
    packed = np.where((numbers >= 1e7) & (numbers < 1e8) & (numbers % 1 == 0), numbers, 0)
    digits = packed.astype(np.int64)
    stamps = _calendar(digits // 10_000, digits // 100 % 100, digits % 100)
    # From 1910 to 2118. Smaller numbers are more likely to be years.
    serial = (numbers >= 3654) & (numbers < 80_000)
    milliseconds = np.round(numbers[serial] * 86_400_000).astype("timedelta64[ms]")
    stamps[serial] = np.datetime64("1899-12-30") + milliseconds
    return stamps


def _stamps(parts: pa.StructArray, is_short: np.ndarray) -> np.ndarray:
    def number(name: str) -> np.ndarray:
        return _whole(parts.field(name))

    year = number("year")
    year = np.where(is_short, USUAL_FIRST_YEAR + (year - USUAL_FIRST_YEAR) % 100, year)
    month = parts.field("month")
    if month[0].as_py().isalpha():
        names = pa.array([name[:3] for name in _MONTHS])
        month = pc.add(pc.index_in(pc.utf8_slice_codeunits(month, 0, 3), names), 1).cast("string")
    hour, minute, second = number("hour"), number("minute"), number("second")
    valid = (hour <= 24) & (minute < 60) & (second <= 60)
    day = number("day") + matches(parts.field("day"), "^$")
    half = parts.field("half")
    hour = np.where(matches(half, "m"), hour % 12 + 12 * matches(half, "p"), hour)
    zone = _padded(pc.replace_substring_regex(parts.field("zone"), r"\D", ""), 4)
    east = (zone // 100 * 60 + zone % 100) * np.where(matches(parts.field("zone"), "-"), -1, 1)
    clock = ((hour * 60 + minute - east) * 60 + second) * _SECOND + _padded(parts.field("part"), 6)
    stamps = _calendar(year, _whole(month), day) + clock.astype("timedelta64[us]")
    return np.where(valid, stamps, _NO_DATE)


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months + (day - 1).astype("timedelta64[D]")
    valid = (year >= 1) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(valid, days.astype("datetime64[us]"), _NO_DATE)


def _whole(digits: pa.Array) -> np.ndarray:
    return pc.cast(pc.utf8_lpad(digits, 1, "0"), pa.int64()).to_numpy()


def _padded(digits: pa.Array, width: int) -> np.ndarray:
    return _whole(pc.utf8_slice_codeunits(pc.utf8_rpad(digits, width, "0"), 0, width))
