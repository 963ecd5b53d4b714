"""What a user can say about a file, to overrule what is worked out from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Habits:
    """How an earlier file was written. They settle what a later, shorter one leaves open."""

    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `read_file`. All but the last two are flags of the command line."""

    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None  # A name, or a position counted from 1.
    header_row: int | None = None  # Counted from 1. With 0, the file has no header.
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"
    missing: Sequence[str] = ()  # Further cell texts that stand for a missing value.
    text: Sequence[str] = ()  # Columns to read as symbols.
    number: Sequence[str] = ()
    date: Sequence[str] = ()
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Levels, lowest first.
    ignore: Sequence[str] = ()
    habits: Habits = Habits()
    scored: bool = False  # A model scores the file, so a row that might be data is kept.

    def __post_init__(self) -> None:
        for name in ("missing", "text", "number", "date", "ignore"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise ValueError(f"--date-order takes dmy or mdy, not {self.date_order!r}.")
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1):
            raise ValueError(f"--delimiter takes one plain character, not {self.delimiter!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise ValueError("--header-row counts from 1, and takes 0 for no header.")
