"""Dates and durations as they are written, read by SQLite, which has no regular expressions."""

from string import ascii_uppercase, digits

from cuboidrules.export.dialects import SQLITE_FAILURE
from cuboidrules.export.notations import MONTHS
from cuboidrules.tables.schema import Field


def _after_number(text: str) -> str:
    return f"LTRIM({text}, '{digits}')"


def _at_number(text: str) -> str:
    return f"LTRIM({text}, ' -/.,{ascii_uppercase}')"


# Each starts at one of the first three numbers of `t`, and counts as that number.
_FIRST = _at_number("t")
_SECOND = _at_number(_after_number(_FIRST))
_THIRD = _at_number(_after_number(_SECOND))
_FOUR_DIGITS = "[0-9]" * 4
_CLOCK = "LTRIM(SUBSTR(t, 11), ' T:,-_')"
_COMPACT_CLOCK = (
    f"CASE WHEN {_CLOCK} GLOB '{_FOUR_DIGITS}*' THEN SUBSTR(t, 1, 13) || ':' || SUBSTR(t, 14, 2) "
    "|| CASE WHEN SUBSTR(t, 16) GLOB '[0-9]*' THEN ':' ELSE '' END || SUBSTR(t, 16) ELSE t END"
)
_HOUR = f"CASE WHEN t GLOB '*[AP]M*' THEN {_CLOCK} % 12 + 12 * (t GLOB '*PM*') ELSE {_CLOCK} END"
_PLAIN_CLOCK = (
    f"CASE WHEN t GLOB '????-??-??*:*' THEN SUBSTR(t, 1, 10) || PRINTF(' %02d', {_HOUR}) || RTRIM("
    f"REPLACE(REPLACE(REPLACE({_after_number(_CLOCK)}, 'AM', ''), 'PM', ''), ',', '.')) ELSE t END"
)
_IS_ISO = "{0} GLOB '????-*' AND DATE(SUBSTR({0} || '-01', 1, 10)) AND {0} NOT GLOB '*[AP]M*'"


def iso_time(field: Field, text: str, reading: str) -> str:
    """The `reading`, which takes ISO text, of a trimmed text. It fails on one that is not read."""
    checked = f"CASE WHEN {_IS_ISO} THEN {reading} ELSE {SQLITE_FAILURE} END"
    needed = {field.notation, *field.spellings}
    if not needed & {"not ISO", "dmy", "mdy"}:
        return checked.format(text)
    rows = f"SELECT UPPER({text}) AS t"
    for step in [_iso_date(field), *[_COMPACT_CLOCK] * ("compact" in needed), _PLAIN_CLOCK]:
        # With an offset, SQLite does not copy a step into each use that the next makes of it.
        rows = f"SELECT {step} AS t FROM ({rows}) LIMIT 1 OFFSET 0"
    return f"(SELECT {checked.format('t')} FROM ({rows}))"


def _iso_date(field: Field) -> str:
    def date(year: str, month: str, day: str, last: str) -> str:
        in_century = f"({year} % 100 + {-field.first_year % 100}) % 100 + {field.first_year}"
        year = f"CASE WHEN {year} GLOB '{_FOUR_DIGITS}*' THEN {year} ELSE {in_century} END"
        return f"PRINTF('%04d-%02d-%02d', {year}, {month}, {day}) || {_after_number(last)}"

    month = " ".join(f"WHEN t GLOB '*{name}*' THEN {n}" for n, name in enumerate(MONTHS, 1))
    month, is_named = f"CASE {month} END", "SUBSTR(t, 1, 8) GLOB '*[A-Z][A-Z][A-Z]*'"
    shapes = {
        "compact": {
            f"t GLOB '{_FOUR_DIGITS * 2}?*'": (
                "SUBSTR(t, 1, 4) || '-' || SUBSTR(t, 5, 2) || '-' || SUBSTR(t, 7)"
            )
        },
        "month names": {
            f"{is_named} AND {_SECOND} = ''": date(_FIRST, month, "1", _FIRST),
            is_named: date(_SECOND, month, _FIRST, _SECOND),
        },
        "not ISO": {
            f"t GLOB '{_FOUR_DIGITS}[-/.M]*'": date("t", _SECOND, f"MAX({_THIRD} % 100, 1)", _THIRD)
        },
        "no day": {
            f"t GLOB '*[-/]{_FOUR_DIGITS}' AND {_THIRD} = ''": date(_SECOND, "t", "1", _SECOND)
        },
        "dmy": {f"t NOT GLOB '{_FOUR_DIGITS}*'": date(_THIRD, _SECOND, "t", _THIRD)},
        "mdy": {f"t NOT GLOB '{_FOUR_DIGITS}*'": date(_THIRD, "t", _SECOND, _THIRD)},
    }
    whens = (
        f"WHEN {test} THEN {iso}"
        for name, cases in shapes.items()
        if name == field.notation or name in field.spellings
        for test, iso in cases.items()
    )
    return f"CASE {' '.join(whens)} ELSE t END"


def seconds(text: str, number: str) -> str:
    """The seconds of a text such as 2 days 03:00:00, or else the number."""
    clock = f"LTRIM(SUBSTR({text}, INSTR({text}, 'day')), 'days,+ ')"
    colon = f"INSTR({clock}, ':')"
    total = (
        f"86400.0 * {text} * ({text} GLOB '*day*') + 3600 * {clock} "
        f"+ 60 * SUBSTR({clock}, {colon} + 1) + SUBSTR({clock}, {colon} + 4)"
    )
    return f"CASE WHEN {text} GLOB '*day*' OR {text} GLOB '*:*:*' THEN {total} ELSE {number} END"
