"""A one-hot group as one nominal column, whose symbols are its members."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.what_if.asked import Asked
from cuboidrules.analysis.what_if.limits import Limit, flag_field, read_cells, read_ranks
from cuboidrules.analysis.what_if.options import Move, Options, plain
from cuboidrules.models.literals import value_text
from cuboidrules.models.provenance import ColumnScale, OneHot
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.words import listed

_MARKS = "_ =:."  # What parts a column's name from a symbol's.


@dataclass(frozen=True)
class GroupOptions(Options):
    """Each of `cells` is the member to set, or None to clear all. `shown` has each row's words."""

    held: list[list[str]]  # By row: the members that are not 0.
    flags: dict[str, tuple[Any, Any]]  # By member in the table: its cells for 0 and 1.

    def changes(self, row: int, option: int) -> dict[str, Any]:
        new = self.cells[option]
        cleared = {name: self.flags[name][0] for name in self.held[row]}
        return cleared | ({new: self.flags[new][1]} if new in self.flags else {})

    def phrases(self, rows: np.ndarray, picks: np.ndarray) -> list[str]:
        name, news = value_text(self.field.name), self.field.symbols
        pairs = zip(rows.tolist(), picks.tolist(), strict=True)
        return [f"{name} from {self.shown[row]} to {news[pick]}" for row, pick in pairs]


def group_options(
    group: OneHot, asked: Asked, scales: Mapping[str, ColumnScale], limits: Mapping[str, Limit]
) -> GroupOptions:
    """The group weighs as much as its tested members together."""
    n_rows = asked.table.n_rows
    present = [name for name in group.columns if name in asked.positions]
    absent = [name for name in group.columns if name not in asked.positions]
    held: list[list[str]] = [[] for _ in range(n_rows)]
    flags, floors, is_missing = {}, np.zeros(n_rows), np.zeros(n_rows, bool)
    for name in present:
        cells, limit = asked.array(name), limits[name]
        numbers = read_ranks(cells, flag_field(name))
        for row in np.flatnonzero(numbers).tolist():
            held[row].append(name)
        flags[name] = _flag_cells(cells, numbers)
        floors[(numbers != 0) & (not _may_become(0, limit))] = np.inf
        floors[np.isnan(numbers) & bool(limit.direction)] = np.inf
        is_missing |= np.isnan(numbers)
    if not all(_may_become(0, limits[name]) for name in absent):
        floors[[not names for names in held]] = np.inf  # Such a row may hold that member.

    # The model cannot tell the untested members apart, so one of them will do.
    settable = [name for name in [*present, *absent] if _may_become(1, limits[name])]
    news: list[Any] = [name for name in settable if name in scales]
    news += [name for name in settable if name not in scales][:1]
    news += [] if group.is_complete else [None]
    tested = []
    for field in (field for field in asked.table.fields if field.name in flags):
        off, on = read_cells(list(flags[field.name]), field)
        places = np.array([on if new == field.name else off for new in news])
        tested.append(Move(field, asked.values[field.name], places))

    stem = shared_stem(group.columns)
    words: dict[Any, str] = {name: value_text(name.removeprefix(stem)) for name in group.columns}
    words[None] = f"none of {listed((name.removeprefix(stem) for name in group.columns), 3)}"
    unseen = "another value" if absent else words[None]
    olds = [" and ".join(words[name] for name in names) or unseen for names in held]
    title = stem.rstrip(_MARKS) or "category"
    return GroupOptions(
        field=Field(title, Kind.NOMINAL, tuple(words[new] for new in news)),
        scale=ColumnScale(title, sum(scales[move.field.name].weight for move in tested), 1.0),
        values=np.zeros(n_rows),
        shown=["missing" if gap else old for gap, old in zip(is_missing, olds, strict=True)],
        places=np.arange(len(news)),
        cells=news,
        is_last_resort=np.zeros(len(news), bool),
        heights=np.ones(len(news)),
        floors=floors,
        moves=tested,
        held=held,
        flags=flags,
    )


def shared_stem(names: Sequence[str]) -> str:
    """`home_`, of `home_own` and `home_other`. Each name has more to it."""
    stems = (names[0][: mark.end()] for mark in re.finditer(f"[{_MARKS}]", names[0]))
    shared = (stem for stem in stems if all(name[:-1].startswith(stem) for name in names))
    return max(shared, default="")


def _may_become(flag: int, limit: Limit) -> bool:
    return limit.admits(flag) and limit.direction != (-1 if flag else 1)


def _flag_cells(cells: Sequence[Any], numbers: np.ndarray) -> tuple[Any, Any]:
    """0 and 1, of the type that the column has."""
    known = np.flatnonzero(~np.isnan(numbers))
    kind = type(plain(pd.Series(cells).iloc[known[0]])) if len(known) else int
    return kind(0), kind(1)
