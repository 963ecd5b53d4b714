"""The replacements that turn training's text into plain numbers and ISO times.

The patterns keep to what Python, Java and the SQL engines share: no lookaround, and `\\1` for a
group. They are chosen by `Field.spellings`, and an export fails on a cell that they leave unread.
"""

from collections.abc import Collection

from cuboidrules.tables.schema import Field
from cuboidrules.tables.units import is_measure, singular

Replacement = tuple[str, str]

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
DURATION = r"^((-?\d+) days?)?,? ?\+?((\d+):(\d\d):(\d\d[.\d]*))?$"
SECONDS_BY_GROUP = {2: 86_400, 4: 3600, 5: 60, 6: 1}

_NUMBER_REPAIRS = {
    "brackets": [("(", "-"), (")", "")],
    "apostrophes": [("'", "")],
    "non-ASCII signs": [("\u2212", "-"), ("\u2013", "-"), ("\u2019", "")],
    "spaced thousands": [("\xa0", ""), ("\u202f", ""), ("\u2009", "")],
}
# A year that may have two digits is marked with @, until it has its century.
_DATE_REWRITES = {
    "compact": [
        (r"^(\d{4})(\d\d)(\d\d)[-T_ ]", r"\1-\2-\3T"),
        (r"(\dT\d\d)(\d\d)(\d\d)", r"\1:\2:\3"),
        (r"(\dT\d\d)(\d\d)", r"\1:\2"),
    ],
    "dmy": [(r"^(\d\d?)[-/.](\d\d?)[-/.](\d+)", r"@\3-\2-\1")],
    "mdy": [(r"^(\d\d?)[-/.](\d\d?)[-/.](\d+)", r"@\3-\1-\2")],
    "month names": [
        (r"^(\d\d?)(ST|ND|RD|TH|\.)?[- /]?([A-Z]{3})[A-Z]*\.?,?[- /]?(\d+)", r"@\4-\3-\1"),
        (r"^([A-Z]{3})[A-Z]*\.? (\d\d?)(ST|ND|RD|TH)?,? (\d+)", r"@\4-\1-\2"),
        (r"^([A-Z]{3})[A-Z]*\.?[- /](\d+)$", r"@\2-\1-1"),
        *((f"-{name}-", f"-{number}-") for number, name in enumerate(MONTHS, 1)),
    ],
    "no day": [(r"^(\d\d?)[-/](\d{4})$", r"\2-\1-1"), (r"^(\d{4})[-/M](\d\d)$", r"\1-\2-1")],
}
_CLOCK_REWRITES = {
    "not ISO": [
        (r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-"),
        (r"^(\d{4}-\d+-\d+)[T:, ]+", r"\1 "),
        (r"(:\d\d),", r"\1."),
    ],
    "12-hour clock": [
        (r" 12(:[0-9:.]+) ?AM", r" 00\1"),
        *((f" 0?{hour}(:[0-9:.]+) ?PM", rf" {hour + 12}\1") for hour in range(1, 12)),
        (" ?[AP]M", ""),
    ],
    "zone words": [(" ?(UTC|GMT)$", "+00:00")],
}
ALL_SPELLINGS = {*_NUMBER_REPAIRS, *_DATE_REWRITES, *_CLOCK_REWRITES} - {"dmy", "mdy"}


def written_unit(field: Field) -> str | None:
    """The sign or word beside each number."""
    return None if field.unit in ("plain", "seconds") else field.unit


def number_repairs(field: Field, spellings: Collection[str]) -> list[Replacement]:
    """Plain replacements that make a number of its text. Moving the point keeps 1.1% exact."""
    unit, needed = written_unit(field), {*spellings}
    repairs = []
    if unit and is_measure(unit):
        repairs += [(f"{singular(unit)}s", ""), (singular(unit), "")]
    elif unit:
        repairs.append((unit, "e-2" if unit == "%" else ""))
        needed.add("brackets")  # Sooner or later, an amount is negative.
    if field.notation == ",":
        repairs += [(".", ""), (",", ".")]
        needed |= {"spaced thousands"} if unit else set()  # Such spaces stand before its sign too.
    else:
        repairs.append((",", ""))
    return [*repairs, *_chosen(_NUMBER_REPAIRS, needed), (" ", "")]


def other_style(field: Field) -> str:
    """A pattern for a number that has the other decimal mark, which those repairs would drop."""
    mark, own = (r"\.", ",") if field.notation == "," else (",", r"\.")
    no_thousands = r"(\d(\D|$)|\d\d([^0-9.,]|$)|\d{4})"
    return rf"{mark}{no_thousands}|{own}\d+{mark}\d|(^|\D)0{mark}\d"


def other_style_runs(field: Field) -> list[str]:
    """The same as runs of character classes, for engines without regular expressions."""
    mark, own = ".," if field.notation == "," else ",."
    runs = ["M#[^0-9]", "M##[^0-9M]", "M####", "O###M#", "[^0-9]0M#"]
    return [run.replace("M", mark).replace("O", own).replace("#", "[0-9]") for run in runs]


def time_rewrites(field: Field, spellings: Collection[str]) -> list[Replacement]:
    """Patterns that make ISO text, not yet padded with zeros, of a trimmed time in upper case."""
    needed = {field.notation or "", *spellings}
    rewrites = _chosen(_DATE_REWRITES, needed)
    if needed & {"dmy", "mdy", "month names"}:
        century, (tens, units) = field.first_year // 100, divmod(field.first_year % 100, 10)
        later_tens = rf"|[{tens + 1}-9]\d" * (tens < 9)
        rewrites += [
            (f"^@({tens}[{units}-9]{later_tens})-", rf"{century:02}\1-"),
            (r"^@(\d\d)-", rf"{century + 1:02}\1-"),
            ("^@", ""),
        ]
    rewrites += _chosen(_CLOCK_REWRITES, needed)
    # Some engines demand seconds, and a zone that is an offset.
    rewrites.append((r"([ T]\d+:\d\d)($|[-+Z ])", r"\1:00\2"))
    return rewrites + [(" ?Z$", "+00:00"), (" ([-+])", r"\1")] * field.zoned


def _chosen(table: dict[str, list[Replacement]], needed: Collection[str]) -> list[Replacement]:
    return [pair for name, pairs in table.items() if name in needed for pair in pairs]
