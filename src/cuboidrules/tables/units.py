"""Units that follow a number, as in 1200 CC, 12kg and 23.4 km/h."""

import re
from collections import Counter
from collections.abc import Sequence

from cuboidrules.tables.words import CURRENCY

_WORD = r"[^\x00-@\[-`{-\xaf]{1,12}[23]?\.?"  # Letters of any script, and the degree sign.
_MEASURE = re.compile(
    rf"\s*[-+\N{{MINUS SIGN}}]?(?!0\d)[\d.,'\s]*\d\s?(?![eE]\d)({_WORD}(?:[ /]{_WORD})?)\s*"
)
FEW_MEASURES = 12  # So few, as in 3G and 4G, are names.


def common_unit(texts: Sequence[str]) -> tuple[str, int]:
    """The unit that most texts end in, and how many do. It is empty if none has a unit."""
    units = Counter(found[1] for found in map(_MEASURE.fullmatch, texts) if found)
    unit = max(units, key=lambda unit: (units[unit], unit), default="")
    return unit, sum(count for other, count in units.items() if singular(other) == singular(unit))


def may_share_unit(sample: Sequence[str]) -> bool:
    return len(sample) > FEW_MEASURES and 2 * common_unit(sample)[1] > len(sample)


def are_measures(n_with_unit: int, n_texts: int) -> bool:
    """Whether distinct texts are quantities. Among many bare numbers, 12A and 14A are codes."""
    return n_with_unit > FEW_MEASURES and n_with_unit >= 0.8 * n_texts


def singular(unit: str) -> str:
    """Months and month are one unit, but ms and m are two."""
    return unit.removesuffix("s") if len(unit) > 2 else unit


def is_measure(unit: str | None) -> bool:
    """Whether a field's unit is a word after its numbers."""
    return unit not in (None, "plain", "%", "seconds") and not re.fullmatch(CURRENCY, unit or "")
