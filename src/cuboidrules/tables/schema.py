"""What a model knows about its input columns."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Symbol = str | int | float | bool


class Kind(StrEnum):
    """How a column's values compare. All but NOMINAL are numeric, and take intervals."""

    NUMBER = "number"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"  # As its level's rank: 0, 1, 2, ...
    TIME = "time"  # As microseconds since 1970, in UTC if zoned.


@dataclass(frozen=True)
class Field:
    """One input column, as it was in training."""

    name: str
    kind: Kind
    symbols: tuple[Symbol, ...] = ()  # NOMINAL and ORDINAL: in sorted or declared order.
    zoned: bool = False
    had_missing: bool = False
    # True if training also held symbols that are not listed: rare ones, such as ids.
    has_unlisted: bool = False
    # ORDINAL, in typed rules: `symbols` are just the levels named. The scored table orders them.
    order_unknown: bool = False
    # NUMBER: "plain", "%" (12% is 0.12), "seconds" (durations), a currency sign, or a word that
    # followed the numbers, such as "CC". None: unknown.
    unit: str | None = None
    # If the cells were text: the decimal mark, "." or ",", or the order "ymd", "dmy" or "mdy".
    # NOMINAL: "?" if a file wrote missing values as such marks.
    notation: str | None = None
    # Just beyond the finite values, for percentages and where infinity was learned as these ends.
    extent: tuple[float, float] | None = None
    # True if even common symbols of training are not listed, so that they stay private.
    withheld: bool = False
    # TIME: a year of two digits is one of the hundred years from this one on.
    first_year: int = 1950
    # If the cells were text: what it took to read them, beyond plain digits or ISO dates.
    spellings: tuple[str, ...] = ()
    # NUMBER: codes that are no quantities, such as -7 for "never". A table holds them as they are.
    special_values: tuple[float, ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, kind=Kind(state["kind"]))  # skops loads it as plain text.


@dataclass(frozen=True, slots=True)
class Schema:
    """The input columns in training order. Unnamed ones are called x0, x1, ..."""

    fields: tuple[Field, ...]
    named: bool = True
