"""What single cells stand for: a symbol, a number or a time."""

import datetime
import numbers
import re
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.tables.schema import Symbol


class CellError(TypeError):
    """A cell that is no single value. The message lacks the column, which the reader adds."""

    def __init__(self, found: str) -> None:
        super().__init__(
            f"holds {found}, but each cell of the argument must be a string, a number, a boolean "
            "or a date. Spread it over several columns, or drop it."
        )


def is_number(cell: Any) -> bool:
    return isinstance(cell, numbers.Real | Decimal) and not isinstance(cell, bool | np.timedelta64)


def is_time(cell: Any) -> bool:
    return isinstance(cell, datetime.date | np.datetime64)


def is_duration(cell: Any) -> bool:
    return isinstance(cell, datetime.timedelta | np.timedelta64)


def is_zoned(cell: Any) -> bool:
    return getattr(cell, "tzinfo", None) is not None


def microseconds(times: np.ndarray) -> np.ndarray:
    """NumPy times of any unit as float64 microseconds, with NaN for NaT."""
    # Nanoseconds are dropped: float64 would round them, and exports lack them.
    places = times.astype("datetime64[us]", copy=False).view(np.int64).astype(float)
    places[np.isnat(times)] = np.nan
    return places


def time_place(cell: Any) -> float:
    """A date or time stamp as microseconds since 1970, in UTC if it is zoned."""
    return float(pd.Timestamp(cell).as_unit("us").to_datetime64().view(np.int64))


def as_symbols(cells: Sequence[Any]) -> Sequence[Symbol]:
    """Cells as plain symbols. Equal cells give equal symbols: `1.0` becomes `1`."""
    if set(map(type, cells)) <= {str}:
        return cells
    symbols = list(map(_as_symbol, cells))
    if any(type(symbol) is int for symbol in symbols):
        # True equals 1, so one spelling must win, whichever row comes first.
        return [int(symbol) if isinstance(symbol, bool) else symbol for symbol in symbols]
    return symbols


def cell_text(cell: Any) -> str | None:
    """Any cell as it would stand in a text file."""
    if isinstance(cell, float):
        text = str(int(cell) if cell.is_integer() and abs(cell) < 1e16 else cell)
        # Among text cells, 1.234 could be taken for thousands.
        return f"{text}0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return None if cell is None else str(pd.Timedelta(cell) if is_duration(cell) else cell)


def in_order(values: Iterable[Any]) -> list[Any]:
    """Sort symbols or labels. Where types are mixed, numbers come first."""
    values = list(values)
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=lambda v: (0, v, "") if is_number(v) else (1, 0, str(v)))


def _as_symbol(cell: Any) -> Symbol:
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if is_number(cell):
        return str(cell) if abs(cell) == np.inf else int(cell) if cell == int(cell) else float(cell)
    if is_time(cell):
        stamp = pd.Timestamp(cell)
        return str(stamp.tz_convert("UTC") if stamp.tz else stamp).removesuffix(" 00:00:00")
    if isinstance(cell, Collection | complex) and not isinstance(cell, bytes):
        raise CellError(f"a {type(cell).__name__}")
    return cell_text(cell) or ""
