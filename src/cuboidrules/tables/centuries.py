"""Which hundred years the years of two digits stand for."""

import datetime
import re
import warnings

import numpy as np

USUAL_FIRST_YEAR = 1950  # As in spreadsheets on Windows.
_YEARS_AHEAD = 10  # Any date may lie a little ahead.
_LONGEST_TERM = 40  # In years, of a loan or a lease.
_BIRTH = re.compile(r"birth|born|(?<![a-z])dob|geburt|naiss|nacim|nasc", re.IGNORECASE)
_DEADLINE = re.compile(r"matur|expir|deadline|until|(?<![a-z])due", re.IGNORECASE)
_CLEAR_GAP = 10  # A shorter run of unused years does not show where a column ends.
_ROOM = 20  # Later rows may lie so many years beyond those of training.


def years_of(stamps: np.ndarray) -> np.ndarray:
    return stamps.astype("datetime64[Y]").astype(np.int64) + 1970


def choose_first_year(name: str, stamps: np.ndarray, is_short: np.ndarray) -> int:
    """The start of the hundred years that keep a column together. Short years come as usual."""
    years, today = np.unique(years_of(stamps)), datetime.date.today().year
    if years[-1] <= today and years[0] >= USUAL_FIRST_YEAR:
        return first_year_around(int(years[0]), int(years[-1]))
    years = np.unique(years % 100)
    gaps = np.diff(years, append=years[0] + 100)
    if gaps.max() < _CLEAR_GAP:
        return today - 99
    last, span = int(years[gaps.argmax()]), 100 - int(gaps.max())
    if is_short.all():
        latest = today + _years_ahead(name, (last - today) % 100, span)
    else:  # Years that are written in full show the century.
        latest = int(np.median(years_of(stamps[~is_short]))) + 99
    last = latest - (latest - last) % 100
    return first_year_around(last - span, last)


def _years_ahead(name: str, reach: int, span: int) -> int:
    """How far ahead a column may end. It would end in `reach` years, or a century before that."""
    if _BIRTH.search(name):
        return 0
    if _DEADLINE.search(name):
        return _LONGEST_TERM
    if not (_YEARS_AHEAD < reach <= _LONGEST_TERM and span <= _LONGEST_TERM):
        return _YEARS_AHEAD
    warnings.warn(
        f"Column {name!r} has years of two digits, which are taken to end {reach} years from now. "
        "If they lie a century earlier, write them with four digits.",
        stacklevel=2,
    )
    return reach


def first_year_around(first: int, last: int) -> int:
    """The start of a hundred years with these in the middle, unless the usual ones will do."""
    has_room = first - _ROOM >= USUAL_FIRST_YEAR and last + _ROOM < USUAL_FIRST_YEAR + 100
    if has_room or last - first >= 100 or not 100 < first < 9800:
        return USUAL_FIRST_YEAR
    return (first + last - 99) // 2


def in_century(stamps: np.ndarray, first_year: int) -> np.ndarray:
    """The time stamps, each moved by whole centuries into the hundred years from `first_year`."""
    months = stamps.astype("datetime64[M]")
    centuries = (years_of(stamps) - first_year) // 100
    return months - (1200 * centuries).astype("timedelta64[M]") + (stamps - months)
