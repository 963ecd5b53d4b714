"""Text as people type it: stray spaces, marks for a missing value, and near misses of a name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.tables.naming import suggestion

# In a file, these are missing in any column.
MISSING_MARKS = frozenset(
    {"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "\\n"}
)
# Among numbers and dates, so are these. Among symbols, NA may be Namibia and None a real answer.
NULL_WORDS = frozenset({"na", "n/a", "nan", "null", "none"})
MISSING_VALUES = (
    MISSING_MARKS
    | NULL_WORDS
    | {
        *("n.a.", "n.a", "<na>", "-nan", "nat", "(null)", "nil", "missing", "unknown", "#nv"),
        *("0000-00-00", "0000-00-00 00:00:00"),
        *("-", "--", "---", ".", "..", "\N{EN DASH}", "\N{EM DASH}"),
    }
)
# Signs, and the codes of much-traded currencies. A code needs its space: USD100 may be an id.
_CODES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|INR|BRL|MXN|ZAR|KRW"
CURRENCY = rf"(?:(?:US|R|A|C)?\$|[€£¥₹₩₽]|\b(?:{_CODES})\b)"
# Roughly a number, a date or a duration, in any notation. Ranges such as 10-14 are none.
VALUE = (
    r"(?:[-+(\N{MINUS SIGN}\N{EN DASH}\s]|" + CURRENCY + ")*+"
    r"[.,]?\d[\d.,'\u2019 \xa0\u202f\u2009]*+(?:[eE][-+]?\d+)?(?:[-%) ]|" + CURRENCY + ")*"
    r"|[-+]?(?i:inf(?:inity)?)|-?\d+ days?.*"
    r"|(?:\d+[-/.]\d\d?[-/.]\d+|\d\d?:\d\d)(?:[-+T,:. ].*)?|\d{4}[-/M]\d\d|\d\d?[-/]\d{4}"
    r"|(?:1[89]|20)\d{6}[-Tt_ ]\d\d:?\d\d.*"
    r"|(?:\d\d?\w{0,2}\.?[- /]?)?"
    r"(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*\.?,?[- /]?\d.*"
)
_PADDING = " \t\r\n\0"
_ODD_SPACES, _UNSEEN = "\xa0\u202f\u2009", "\ufeff\u200b"
_PLAIN_SPACES = str.maketrans(_ODD_SPACES, " " * len(_ODD_SPACES), _UNSEEN)


def tidy(text: str) -> str:
    """Remove differences that cannot be seen: padding, kinds of space, split accents."""
    text = unicodedata.normalize("NFC", text).translate(_PLAIN_SPACES)
    # After `, ` a quote does not open the cell for a strict CSV parser, so it is still there.
    # Exports write ="007" to keep a spreadsheet from dropping the zeros.
    if quoted := re.fullmatch(r' +"(.*)" *|="([^"]*)"', text, re.DOTALL):
        text = (quoted[1] or quoted[2] or "").replace('""', '"')
    return text.strip(_PADDING)


def tidy_all(texts: pa.Array) -> pa.Array:
    data = text_bytes(texts)
    trimmed = pc.utf8_trim(texts, _PADDING)
    if data.isascii() and b' "' not in data and b'="' not in data:
        return trimmed
    composed = unicodedata.is_normalized("NFC", data.decode())
    suspects = f"[{_ODD_SPACES}{_UNSEEN}]" if composed else r"[^\x00-\x7f]"
    unusual = pc.match_substring_regex(texts, f'{suspects}|^( +|=)"')
    tidied = [tidy(text) for text in texts.filter(unusual).to_pylist()]
    return pc.replace_with_mask(trimmed, unusual, pa.array(tidied, pa.string()))


def unique_names(header: Sequence[str]) -> list[str]:
    """Name the unnamed columns by position, and number the repeats of a name."""
    names = [" ".join(tidy(cell).splitlines()) for cell in header]
    taken, seen = set(names), Counter[str]()
    for place, name in enumerate(names):
        seen[name] += 1
        if not name or seen[name] > 1:
            name = f"{name}_{seen[name]}" if name else f"column{place + 1}"
            while name in taken:
                name += "_"
            taken.add(name)
            names[place] = name
    return names


def find_name(wanted: str, names: Sequence[str], what: str = "column") -> str:
    """The one name that is `wanted` but for letter case and spacing; else suggest the nearest."""
    if wanted in names:
        return wanted
    for key in (_spacing_aside, lambda name: _spacing_aside(name).casefold()):
        if len(alike := [name for name in names if key(name) == key(wanted)]) == 1:
            return alike[0]
    hint = suggestion(wanted, names) or f" The {what}s are {listed(names, 12)}."
    raise ValueError(f"There is no {what} {wanted!r}.{hint}")


def listed(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items, on one line."""
    shown = [quoted(item) for item in items]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def quoted(item: object) -> str:
    text = str(item)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _spacing_aside(name: str) -> str:
    return " ".join(tidy(name).split())


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def spellings_in(texts: pa.Array, patterns: Mapping[str, str]) -> tuple[str, ...]:
    """The names of the patterns that some text has."""
    return tuple(name for name, pattern in patterns.items() if matches(texts, pattern).any())


def text_bytes(column: pa.Array) -> bytes:
    """All of a text column's cells run together, to rule out a character at the cost of a copy."""
    _, offsets, data = column.buffers()
    if data is None or not len(column):
        return b""
    bounds = np.frombuffer(offsets, np.int32)
    return data[bounds[column.offset] : bounds[column.offset + len(column)]].to_pybytes()
