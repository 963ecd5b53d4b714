"""What a model knows about its input columns."""

from dataclasses import dataclass
from enum import StrEnum

Symbol = str | int | float | bool


class Kind(StrEnum):
    """How a column's values compare. All but NOMINAL lie on a line and take intervals."""

    NUMBER = "number"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"  # On the line as its level's rank: 0, 1, 2, ...
    TIME = "time"  # On the line as microseconds since 1970, in UTC if zoned.


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True, slots=True)
class Schema:
    """The input columns in training order. Unnamed ones are called x0, x1, ..."""

    fields: tuple[Field, ...]
    named: bool = True
