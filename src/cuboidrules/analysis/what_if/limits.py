"""Reads `fixed`, `directions` and `bounds` as one limit for each column."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.what_if.asked import Asked
from cuboidrules.tables.reading import describe_columns, read_like
from cuboidrules.tables.schema import Field, Kind, Schema


@dataclass
class Limit:
    """The ends are as in a `Table`. Those of a fixed column have nothing between them."""

    direction: int = 0
    low: float = -math.inf
    high: float = math.inf
    order: Field | None = None  # It ranks the values of a column with a direction or bounds.

    def admits(self, ranks: Any) -> Any:
        """Whether new values are within bounds. A missing one is only if nothing is limited."""
        return (self.low <= ranks) & (ranks <= self.high) | (self == Limit())


def read_limits(asked: Asked, fixed: Any, directions: Any, bounds: Any) -> dict[str, Limit]:
    """By the model's name of the column. Any other column gives a limit that allows all."""
    limits: dict[str, Limit] = defaultdict(Limit)
    for label, direction in _items(directions, "directions", "{'age': 1}"):
        name = asked.name_of(label, "directions")
        if not isinstance(direction, Real) or direction not in (1, -1, 0):
            raise ValueError(
                f"directions gives {label!r} {direction!r}, but takes 1 (only rise), "
                "-1 (only fall) or 0."
            )
        if direction:
            limits[name] = Limit(int(float(direction)), order=_order(asked, name, "directions"))
    for label, ends in _items(bounds, "bounds", "{'income': (0, 9000)}"):
        name = asked.name_of(label, "bounds")
        order = _order(asked, name, "bounds")
        limits[name] = Limit(limits[name].direction, *_ends(order, ends), order)
    for label in fixed if pd.api.types.is_list_like(fixed) else [] if fixed is None else [fixed]:
        limits[asked.name_of(label, "fixed")] = Limit(low=math.inf, high=-math.inf)
    return limits


def read_cells(cells: Any, field: Field) -> np.ndarray:
    """One column's cells, as a `Table` with this field holds them."""
    return read_like({field.name: cells}, Schema((field,))).columns[0].astype(np.float64)


def read_ranks(cells: Any, field: Field) -> np.ndarray:
    """Numbers in the cells' order. What has no place in it is NaN, so neither above nor below."""
    ranks = read_cells(cells, field)
    return np.where(ranks < 0, np.nan, ranks) if field.symbols else ranks


def flag_field(name: str) -> Field:
    """It ranks 0 and 1, however they are spelled."""
    return Field(name, Kind.NOMINAL, (False, True))


def _items(given: Any, option: str, example: str) -> Iterable[tuple[Any, Any]]:
    if given is not None and not isinstance(given, Mapping | pd.Series):
        raise TypeError(f"{option} must be a dict such as {example}, not {given!r}.")
    return () if given is None else given.items()


def _order(asked: Asked, name: str, option: str) -> Field:
    """The field that gives a column's values their order."""
    model = asked.model
    field = model._fields.get(name, Field(name, Kind.NOMINAL))
    if field.kind is Kind.NOMINAL and not field.symbols and name in asked.positions:
        # The model keeps nothing of some columns that it does not test.
        field = describe_columns({name: asked.array(name)}, [name])[name] or field
    if field.kind is not Kind.NOMINAL:
        return field
    if any(isinstance(symbol, bool) for symbol in field.symbols):
        return flag_field(name)
    # Typed rules that only ask `late = 0` take the number for a symbol.
    are_numbers = not model.provenance.learned and all(isinstance(s, Real) for s in field.symbols)
    if are_numbers or set(field.symbols) <= {0, 1}:
        return Field(name, Kind.NUMBER)
    raise ValueError(
        f"{option} names {name!r}, whose values have no order. List it in fixed, or fit it as an "
        "ordered category."
    )


def _ends(field: Field, ends: Any) -> tuple[float, float]:
    given = f"bounds gives {field.name!r} {ends!r}"
    if not isinstance(ends, tuple | list | np.ndarray | pd.Series) or len(ends) != 2:
        raise ValueError(f"{given}, but takes a pair (low, high), where None is an open end.")
    places = []
    for end, open_end in zip(ends, (-math.inf, math.inf), strict=True):
        try:
            place = open_end if end is None else float(read_ranks([end], field)[0])
        except (TypeError, ValueError) as error:
            raise ValueError(f"{given}, but it cannot hold {end!r}. {error}") from None
        if math.isnan(place):
            raise ValueError(f"{given}, but {end!r} is none of its values. None is an open end.")
        places.append(place)
    if places[0] > places[1]:
        raise ValueError(f"{given}, whose low end is above its high end.")
    return places[0], places[1]
