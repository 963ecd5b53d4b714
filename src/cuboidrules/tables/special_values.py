"""Finds the codes in numeric columns that are no quantities, such as -7 for "never"."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cuboidrules.tables.cells import is_number
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.schema import Kind
from cuboidrules.tables.table import Table

_MOST_FOUND, _MOST_GIVEN = 3, 32
_FEWEST_ROWS, _LEAST_SHARE = 5, 0.005
_FEWEST_OTHERS = 4  # Distinct values. With fewer, nothing can be set off from them.
_GAP, _SPIKE = 2.5, 4  # Times the neighbours' widest spacing, and their largest count.
_GLANCE = 200  # So many rows show most signed columns for what they are.
_NEARBY = 20  # So many values show whether ending in 9 is the custom of a column.
_NINES = re.compile(r"-?9+(\.9+)?")


def with_special_values(table: Table, choice: Any) -> Table:
    """The table, with each field's special values as the parameter `special_values` asks."""
    if choice is None:
        return table
    numeric = {
        field.name: values
        for field, values in zip(table.fields, table.columns, strict=True)
        if field.kind is Kind.NUMBER
    }
    if isinstance(choice, str) and choice == "auto":
        chosen = {name: _found(values) for name, values in numeric.items()}
    elif isinstance(choice, Mapping):
        chosen = {_numeric_name(str(key), table): _checked(own) for key, own in choice.items()}
    else:
        chosen = dict.fromkeys(numeric, _checked(choice))
    fields = (
        replace(f, special_values=own) if (own := chosen.get(f.name)) else f for f in table.fields
    )
    return replace(table, schema=replace(table.schema, fields=tuple(fields)))


def _checked(codes: Any) -> tuple[float, ...]:
    listed = list(codes) if np.iterable(codes) and not isinstance(codes, str) else [codes]
    if not all(is_number(code) and math.isfinite(code) for code in listed):
        raise ValueError(
            "special_values must be 'auto', None, a list of numbers, or a dict from a column to "
            f"such a list, but it has {codes!r}."
        )
    if len(listed) > _MOST_GIVEN:
        raise ValueError(f"special_values takes at most {_MOST_GIVEN} values for a column.")
    return tuple(sorted(set(map(float, listed))))


def _numeric_name(name: str, table: Table) -> str:
    kinds = {field.name: field.kind for field in table.fields}
    if name not in kinds:
        hint = suggestion(name, list(kinds))
        raise ValueError(f"special_values names {name!r}, but X has no such column.{hint}")
    if kinds[name] is not Kind.NUMBER:
        raise ValueError(f"special_values names {name!r}, which does not hold numbers.")
    return name


def _found(column: np.ndarray) -> tuple[float, ...]:
    """The frequent negative or all-nines values at a column's ends, if they are set off."""
    lowest, highest = float(np.fmin.reduce(column)), float(np.fmax.reduce(column))
    least_rows = max(_FEWEST_ROWS, _LEAST_SHARE * len(column))
    # Sorting is dear, so columns that cannot have a code are turned away first.
    start = column[:_GLANCE]
    has_low = lowest < 0 and (_is_nines(lowest) or len(set(start[start < 0])) <= _MOST_FOUND)
    has_high = _is_nines(highest) and np.count_nonzero(column == highest) >= least_rows
    if not (has_low or has_high):
        return ()
    values, counts = np.unique(column[~np.isnan(column)].astype(np.float64), return_counts=True)
    n_low = int(np.count_nonzero(values < 0))
    if n_low > _MOST_FOUND:  # A signed column.
        n_low = int(_starts_with_odd_nines(values))
    n_high = int(highest > 0 and _starts_with_odd_nines(values[::-1]))
    if len(values) - n_low - n_high < _FEWEST_OTHERS:
        return ()
    low = _set_off(values[: len(values) - n_high], counts, n_low, least_rows)
    high = _set_off(values[n_low:][::-1], counts[::-1], n_high, least_rows)
    # Nobody picks -0.1218 as a code. It is the zero of a count that has been standardised.
    codes = [value for value in (*high, *low) if value.is_integer() or _is_nines(value)]
    return tuple(sorted(codes[:_MOST_FOUND]))


def _starts_with_odd_nines(values: np.ndarray) -> bool:
    """Whether the outermost value is all nines, and the values beside it do not explain that.

    They do if they are prices such as 499 and 599, or run right up to a cap such as 9 or 9.99.
    """
    end, *others = values[:_NEARBY].tolist()
    are_prices = 2 * sum(f"{other:.12g}".endswith("9") for other in others) >= len(others)
    if are_prices or not _is_nines(end):
        return False
    return abs(end - others[0]) > 1 or (end.is_integer() and abs(end) > 9)


def _set_off(
    values: np.ndarray, counts: np.ndarray, n_suspects: int, least_rows: float
) -> list[float]:
    """The frequent ones of the first few values, if a gap or a spike parts them from the next."""
    neighbours = slice(n_suspects, n_suspects + _FEWEST_OTHERS)
    spacing = np.abs(np.diff(values[neighbours])).max()
    has_gap = n_suspects and abs(values[n_suspects] - values[n_suspects - 1]) > _GAP * spacing
    least = least_rows if has_gap else max(least_rows, _SPIKE * counts[neighbours].max())
    return values[:n_suspects][counts[:n_suspects] >= least].tolist()


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.12g}"))
