"""Which spellings of a text are one symbol. `predict` and every export go by this.

Letter case is that of ASCII and padding is the plain space, as every engine can match those.
"""

from collections import Counter
from collections.abc import Iterable
from enum import Enum
from string import ascii_lowercase, ascii_uppercase

_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)


class Match(Enum):
    """How a cell is compared with a symbol, loosest first."""

    FOLDED = "folded"  # Without outer spaces, and in lower case.
    TRIMMED = "trimmed"  # Without outer spaces.
    EXACT = "exact"

    def key(self, text: str) -> str:
        """A cell is the symbol if their keys are equal."""
        if self is Match.EXACT:
            return text
        return text.strip(" ") if self is Match.TRIMMED else text.strip(" ").translate(_LOWER_CASE)


def matches_of(symbols: Iterable[object]) -> dict[str, Match]:
    """For each text among a column's symbols, the loosest match that tells it from the others."""
    texts = {symbol for symbol in symbols if isinstance(symbol, str)}
    shared = {match: Counter(map(match.key, texts)) for match in Match}
    return {
        text: next(match for match in Match if shared[match][match.key(text)] == 1)
        for text in texts
    }


def is_blank(text: str) -> bool:
    """Blank text is missing, unless it matches a symbol that the column lists."""
    return not text.strip(" ")
