"""Numbers as they are written: 1,234.5, 1.234,5, 1 234,5, (12), 12-, $12, 12% and 12 kg."""

import unicodedata
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.tables.units import are_measures, common_unit, is_measure, singular
from cuboidrules.tables.words import CURRENCY, NULL_WORDS, matches, spellings_in, text_bytes

# For `Field.spellings`. The decimal mark and the unit have properties of their own.
_SPELLINGS = {
    "brackets": r"\(",
    "trailing minus": r"\d.*-$",
    "non-ASCII signs": "[\u2212\u2013\u2019\uff01-\uff5e]",
    "spaced thousands": r"\d \d",
    "apostrophes": "\\d['\u2019]\\d",
}
_SAMPLED = 200
_SEVERAL = 5


def _pattern(decimal: str, thousands: str) -> str:
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+" for mark in (thousands, " ", "'"))
    lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    whole = rf"(?:\d+|{grouped}|{lakhs})"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"
    return rf"(?i)^[+-]?(?:{digits}|inf(?:inity)?|nan)$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


class Numbers:
    """Texts that may be numbers, under either decimal mark.

    A unit counts where many texts share it. If they are `expected` to be numbers, one is enough.
    """

    def __init__(self, texts: pa.Array, expected: bool = False) -> None:
        self.written = self.texts = texts
        self.percent = np.zeros(len(texts), dtype=bool)
        self.unit = "plain"
        try:
            self.plain = pc.cast(texts, pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            self.plain = None
            self._undress()
            if self.unit == "plain":
                self._take_off_unit(expected)

    def _undress(self) -> None:
        """Take off what surrounds the digits, and bring the sign to the front."""
        texts = self.texts
        if not text_bytes(texts).isascii():
            signs = str.maketrans("\u2212\u2013\u2019", "--'")
            plain = [unicodedata.normalize("NFKC", t).translate(signs) for t in texts.to_pylist()]
            texts = pa.array(plain, pa.string())
        # Amounts in two currencies are not on one scale, so only the first is taken off.
        found = pc.extract_regex(texts, f"(?P<sign>{CURRENCY})").drop_null()
        if len(found):
            self.unit = found[0]["sign"].as_py()
            sign = rf"\Q{self.unit}\E"
            texts = pc.replace_substring_regex(texts, f" *{sign} *", "", max_replacements=1)
        texts = pc.replace_substring_regex(texts, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
        self.percent = matches(texts, "%$")
        if self.percent.any():
            texts, self.unit = pc.replace_substring_regex(texts, " ?%$", ""), "%"
        self.texts = texts

    def _take_off_unit(self, expected: bool) -> None:
        worded = self.texts.filter(matches(self.texts, r"\d.*[\pL°]")).sort()
        unit, _ = common_unit(worded[:: len(worded) // _SAMPLED + 1].to_pylist())
        stem = singular(unit)
        ending = rf" ?\Q{stem}\E{'s?' * (len(stem) > 1)}$"
        n_with_unit = int(matches(worded, rf"\d{ending}").sum())
        if unit and (expected or are_measures(n_with_unit, len(self.texts))):
            texts = pc.replace_substring_regex(self.texts, rf"(\d){ending}", r"\1")
            gap = f"^(?i:{'|'.join(NULL_WORDS)}|){ending}"  # As in: null bhp.
            self.texts = pc.replace_substring_regex(texts, gap, "nan")
            self.unit = stem if unit == "seconds" else unit  # That is the unit of durations.

    @cached_property
    def fits(self) -> dict[str, np.ndarray]:
        """For each decimal mark, which texts are numbers."""
        if self.plain is None:
            return {mark: matches(self.texts, pattern) for mark, pattern in _PATTERNS.items()}
        everything = np.ones(len(self.texts), dtype=bool)
        if b"." not in text_bytes(self.texts):
            return {".": everything, ",": everything}
        return {".": everything, ",": matches(self.texts, _PATTERNS[","])}

    def ambiguous(self) -> np.ndarray:
        """Which texts, such as 1.234, have another value under each mark."""
        data = text_bytes(self.texts)
        if b"." not in data and b"," not in data:
            return np.zeros(len(self.texts), dtype=bool)
        return self.fits["."] & self.fits[","] & matches(self.texts, "[.,]")

    def usual_style(self, delimiter: str | None) -> str | None:
        """The decimal mark that custom gives to ambiguous texts, if it gives one."""
        ambiguous = self.ambiguous()
        mark = "," if b"," in text_bytes(self.texts.filter(ambiguous)) else "."
        is_point_usual = delimiter == "," or (mark == "." and delimiter != ";")
        # Decimals come in all lengths or in one. 950 beside many like 1,250 shows thousands.
        # Against custom it takes several, as a few may be codes such as -99.
        n_short = matches(self.texts, r"^-?\d{2,3}$").sum()
        if ambiguous.sum() >= _SEVERAL and n_short >= (_SEVERAL if is_point_usual else 1):
            return "." if mark == "," else ","
        if is_point_usual:
            return "."
        return "," if mark == "," and delimiter == ";" else None

    def values(self, decimal: str) -> np.ndarray:
        """As float64. Every text must fit."""
        if self.plain is not None and decimal == ".":
            return self.plain
        thousands = "," if decimal == "." else "."
        texts = pc.replace_substring_regex(self.texts, f"[{thousands} ']", "")
        texts = pc.replace_substring(texts, ",", ".")
        values = pc.cast(texts, pa.float64()).to_numpy()
        if self.percent.any():
            # Moving the point keeps 1.1% equal to 0.011. Dividing would not.
            moved = pc.replace_substring_regex(texts, r"^([-+\d.]+)$", r"\1e-2")
            values = np.where(self.percent, pc.cast(moved, pa.float64()).to_numpy(), values)
        return values

    def spellings(self) -> tuple[str, ...]:
        return spellings_in(self.written, _SPELLINGS) if self.plain is None else ()

    def describe(self, decimal: str) -> str:
        data = text_bytes(self.texts)
        marks = [
            ("decimal comma", decimal == "," and b"," in data),
            ("thousands marks", any(m in data for m in (b" ", b"'", b",."[decimal == ","]))),
            ("1% is 0.01", self.percent.any()),
            (f"in {self.unit}", is_measure(self.unit)),
        ]
        return ", ".join(words for words, present in marks if present)
