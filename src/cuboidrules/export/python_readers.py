"""The source with which exported Python reads its cells."""

import textwrap
from collections.abc import Collection, Sequence

from cuboidrules.export.notations import (
    ALL_SPELLINGS,
    DURATION,
    SECONDS_BY_GROUP,
    number_repairs,
    other_style,
    time_rewrites,
)
from cuboidrules.export.readings import Input
from cuboidrules.tables.schema import Kind, Symbol
from cuboidrules.tables.spelling import Match
from cuboidrules.tables.words import MISSING_VALUES

_MARKS = textwrap.fill(
    ", ".join(ascii(mark).replace(" ", "\0") for mark in sorted(MISSING_VALUES)),
    width=96,
    initial_indent="    ",
    subsequent_indent="    ",
    break_on_hyphens=False,
).replace("\0", " ")

_IS_MISSING = f"""\
_MARKS = {{
{_MARKS}
}}


def _is_missing(value):
    if isinstance(value, str):
        return value.strip().lower() in _MARKS
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True
"""
_SYMBOL = '''\
def _symbol(value, known=(), marks=("",)):
    """Text, numbers and booleans stand for themselves, and anything else for its text."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        # Outer spaces and the case of ASCII letters count only where they tell symbols apart.
        for key in (str, _trimmed, _folded):
            if len(found := [text for text in known if key(text) == key(value)]) == 1:
                return found[0]
        return None if _folded(value) in marks else value
    if _is_missing(value):
        return None
    if hasattr(value, "__float__"):
        return value if value % 1 == 0 else float(value)
    if getattr(value, "tzinfo", None) and isinstance(value, datetime):
        value = value.astimezone(timezone.utc)
    return str(value).removesuffix(" 00:00:00")


def _trimmed(text):
    return text.strip(" ")


def _folded(text):
    return text.strip(" ").encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
'''
_NUMBER = f'''\
def _number(value, repairs=(), other_style=None):
    """A float64. A duration counts its seconds, and text is repaired by these replacements."""
    if _is_missing(value):
        return None
    if not isinstance(value, str):
        return value.total_seconds() if isinstance(value, timedelta) else float(value)
    text = unicodedata.normalize("NFKC", value).strip()
    if duration := re.fullmatch(r"{DURATION}", text):
        seconds = {SECONDS_BY_GROUP}
        return sum(float(duration[group] or 0) * seconds[group] for group in seconds)
    if other_style and re.search(other_style, text):
        text = text.translate(str.maketrans(".,", ",."))
    for old, new in repairs:
        text = text.replace(old, new)
    return None if _is_missing(text) else float(re.sub("^(.+)-$", r"-\\1", text))
'''
_FRACTION = '''\
def _fraction(row, name, *reading, largest):
    """A percentage. One that has lost its sign lies far above those of training."""
    number = _number(row[name], *reading)
    if number and "%" not in str(row[name]) and largest < abs(number) < float("inf"):
        raise ValueError(f"Column {name!r} needs 12% as '12%' or 0.12, but has {row[name]!r}.")
    return number
'''
_TIME = '''\
def _time(row, name, zoned, rewrites=()):
    """A date, time stamp, period or text, to the microsecond, and in UTC if zoned."""
    if _is_missing(row[name]):
        return None
    text = " ".join(str(getattr(row[name], "start_time", row[name])).upper().split())
    for pattern, new in [*rewrites, (r"(?<=[- T])(\\d)(?!\\d)", r"0\\1"), (" UTC", "Z")]:
        text = re.sub(pattern, new, text)
    time = datetime.fromisoformat(f"{text}-01" if len(text) == 7 else text)
    if (time.tzinfo is not None) != zoned:
        raise ValueError(f"Column {name!r} must {'' if zoned else 'not '}have a time zone.")
    return time.astimezone(timezone.utc).replace(tzinfo=None) if zoned else time
'''


def reading(field: Input, named: Sequence[Symbol]) -> str:
    """The call that reads one cell of `row`. `named` are the symbols that the model tests for."""
    if field.kind is Kind.TIME:
        rewrites = time_rewrites(field, ALL_SPELLINGS) if field.notation else []
        lines = "".join(f"\n        {pair!r}," for pair in rewrites)
        listed = f", rewrites=[{lines}\n    ]" if rewrites else ""
        return f"_time(row, {field.name!r}, zoned={field.zoned}{listed})"
    arguments = [f"row[{field.name!r}]"]
    if field.kind is Kind.NUMBER:
        notation = f", {number_repairs(field, ALL_SPELLINGS)}, {other_style(field)!r}"
        if field.unit != "%":
            return f"_number({arguments[0]}{notation * field.is_written})"
        largest = float(1.5 * max(map(abs, field.extent or [1])))
        return f"_fraction(row, {field.name!r}{notation}, {largest=})"
    marks, texts = field.marks, [s for s in field.cells(named) if isinstance(s, str)]
    alike = field.symbols_like(marks | {*map(Match.FOLDED.key, texts)})
    arguments.append(f"known={[*dict.fromkeys(map(str, alike + texts))]!r}")
    if len(marks) > 1:
        arguments.append(f"marks={'_MARKS' if marks == MISSING_VALUES else sorted(marks)}")
    return f"_symbol({', '.join(arguments)})"


def imports(fields: Collection[Input]) -> list[str]:
    """The lines that import what the helpers need."""
    kinds = {field.kind for field in fields}
    lines = ["import re"] * bool(kinds & {Kind.NUMBER, Kind.TIME})
    lines += ["import unicodedata"] * (Kind.NUMBER in kinds)
    names = ["timedelta"] * (Kind.NUMBER in kinds)
    names = ["datetime", *names, "timezone"] if kinds - {Kind.NUMBER} else names
    return lines + [f"from datetime import {', '.join(names)}"] * bool(names)


def helpers(fields: Collection[Input]) -> list[str]:
    """The source of each helper that those calls reach."""
    kinds = {field.kind for field in fields}
    needed = {
        _IS_MISSING: bool(kinds),
        _SYMBOL: bool(kinds - {Kind.NUMBER, Kind.TIME}),
        _NUMBER: Kind.NUMBER in kinds,
        _FRACTION: any(field.unit == "%" for field in fields),
        _TIME: Kind.TIME in kinds,
    }
    return [source for source, is_needed in needed.items() if is_needed]
