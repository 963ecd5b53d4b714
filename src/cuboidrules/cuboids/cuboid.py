"""One stored cuboid as users see it, and the way from cuboids to conditions and back."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from bitarray import frozenbitarray

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.cuboids.geometry import JOINS, UNBOUNDED, Cuboids
from cuboidrules.jit.bits import pack, unpack
from cuboidrules.tables.schema import Field, Kind


@dataclass(frozen=True, slots=True, kw_only=True)
class SymbolComponent(SymbolSet):
    """A cuboid's `SymbolSet`, which always lists the symbols that are covered.

    Attributes
    ----------
    bits : frozenbitarray
        One bit for each of the column's symbols, set where it is covered.
    unlisted : bool
        Whether it also covers the symbols that the column does not list: rare and unseen ones.
    """

    bits: frozenbitarray
    unlisted: bool = False


Component = Interval | SymbolComponent | Missing


def word_starts(fields: tuple[Field, ...]) -> np.ndarray:
    """Where each column's symbol bits start, in words. One spare bit is for unlisted symbols."""
    sizes = [len(f.symbols) // 64 + 1 if f.kind is Kind.NOMINAL else 0 for f in fields]
    return np.cumsum([0, *sizes], dtype=np.int64)


def blank_cuboids(n_cuboids: int, n_columns: int, n_words: int) -> Cuboids:
    return Cuboids(
        np.zeros((n_cuboids, n_columns)),
        np.zeros((n_cuboids, n_columns)),
        np.zeros((n_cuboids, n_words), np.uint64),
        np.zeros((n_cuboids, n_columns), bool),
    )


def take_cuboids(cuboids: Cuboids, positions: np.ndarray | list[int]) -> Cuboids:
    return Cuboids(*(array[positions] for array in cuboids))


class Cuboid(Mapping[str, Component]):
    """A box with one component per column, found by name. `a | b` is the smallest holding both.

    Get one from `CuboidMetric.elementary`, or from a fitted model's `clusters_`. A component is
    an `Interval` with inclusive bounds, or a `SymbolSet` with `bits` and `unlisted`. An interval
    that covers only the missing value is a `Missing`.

    Parameters
    ----------
    fields : tuple of Field
        The columns.
    store : Cuboids
        The arrays that hold this cuboid among others.
    position : int
        Its place in them.
    """

    def __init__(self, fields: tuple[Field, ...], store: Cuboids, position: int) -> None:
        self.fields, self.store, self.position = fields, store, position

    def __len__(self) -> int:
        return len(self.fields)

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in self.fields)

    def __getitem__(self, column: str | int) -> Component:
        """The component of the column with this name or, failing that, this position."""
        names = list(self)
        if str(column) in names:
            return self._component(names.index(str(column)))
        if isinstance(column, int | np.integer) and 0 <= column < len(names):
            return self._component(int(column))
        raise KeyError(f"No column {column!r}. The columns are {names}.")

    def __or__(self, other: Cuboid) -> Cuboid:
        if not isinstance(other, Cuboid):
            return NotImplemented
        other.require_fields(self.fields)
        arrays = zip(JOINS, self.store, other.store, strict=True)
        merged = (join(own[[self.position]], its[[other.position]]) for join, own, its in arrays)
        return Cuboid(self.fields, Cuboids(*merged), 0)

    def __repr__(self) -> str:
        parts = []
        for position, field in enumerate(self.fields):
            part = self._component(position)
            shown = []
            if isinstance(part, SymbolComponent):
                listed = [*map(repr, part.symbols), *["..."] * part.unlisted]
                if listed or not part.missing:
                    shown.append(f"{{{', '.join(listed)}}}")
            elif part.lower <= part.upper:
                shown.append(f"[{_end_text(part.lower, field)}, {_end_text(part.upper, field)}]")
            text = " or ".join(shown + ["missing"] * part.missing)
            parts.append(f"{field.name}: {text if _condition(field, part) else 'any'}")
        return f"Cuboid({', '.join(parts)})"

    def conditions(self) -> tuple[Condition, ...]:
        """Give the cuboid as the conditions of a rule.

        Returns
        -------
        tuple of Interval, SymbolSet or Missing
            They all hold for just the rows that it covers. An unbounded component gives none.
        """
        found = (_condition(f, self._component(j)) for j, f in enumerate(self.fields))
        return tuple(filter(None, found))

    def require_fields(self, fields: tuple[Field, ...]) -> None:
        """Raise a ValueError if the cuboid is over other columns or symbols.

        Parameters
        ----------
        fields : tuple of Field
        """
        if self.fields is not fields and self.fields != fields:
            raise ValueError("These cuboids have different columns or symbols. Use one metric.")

    def _component(self, column: int) -> Component:
        field, cell = self.fields[column], (self.position, column)
        missing = bool(self.store.missing[cell])
        if field.kind is not Kind.NOMINAL:
            lower, upper = float(self.store.lower[cell]), float(self.store.upper[cell])
            if lower > upper and missing:
                return Missing(field.name)
            lower = -math.inf if lower == -UNBOUNDED else lower
            upper = math.inf if upper == UNBOUNDED else upper
            return Interval(field.name, lower, upper, True, True, missing)
        first, end = word_starts(self.fields)[column : column + 2]
        words = self.store.words[self.position, first:end]
        bits = frozenbitarray(buffer=words.tobytes(), endian="little")
        listed, unlisted = bits[: len(field.symbols)], bool(bits[len(field.symbols)])
        symbols = tuple(field.symbols[bit] for bit in listed.search(1))
        return SymbolComponent(field.name, symbols, False, missing, bits=listed, unlisted=unlisted)


def _end_text(place: float, field: Field) -> str:
    if math.isinf(place) or field.kind is Kind.NUMBER:
        return repr(place)
    if field.kind is Kind.TIME:
        stamp = np.datetime_as_string(np.datetime64(int(place), "us"), "auto")
        return f"{stamp} UTC" if field.zoned else str(stamp)
    return repr(field.symbols[int(place)])


@dataclass(frozen=True, slots=True)
class Cluster:
    """A cuboid, and the output that it stands for.

    Parameters
    ----------
    output : label or float
    cuboid : Cuboid
    n_rows : int
        The training rows that were merged into it or, if its vote was fitted, that it covers.
    """

    output: Any
    cuboid: Cuboid
    n_rows: int


def conditions_by_column(
    fields: tuple[Field, ...], cuboids: Cuboids, within_hull: bool = False
) -> Iterator[tuple[list[Condition | None], np.ndarray]]:
    """For each column, its distinct conditions, and the position among them of each cuboid's.

    If `within_hull`, the union of the cuboids is added as a last one, and the others say only how
    they are smaller than that.
    """
    starts = word_starts(fields)
    for column, field in enumerate(fields):
        lower, upper, missing = (
            a[:, [column]] for a in (cuboids.lower, cuboids.upper, cuboids.missing)
        )
        words = np.ascontiguousarray(cuboids.words[:, starts[column] : starts[column + 1]])
        alone = Cuboids(lower, upper, words, missing)
        keys = np.hstack([lower.view(np.uint64), upper.view(np.uint64), words, missing])
        as_bytes = keys.view(f"V{8 * keys.shape[1]}").ravel()
        _, firsts, chosen = np.unique(as_bytes, return_index=True, return_inverse=True)
        whole = (join.reduce(own, keepdims=True) for join, own in zip(JOINS, alone, strict=True))
        hull = Cuboid((field,), Cuboids(*whole), 0)._component(0) if within_hull else None
        parts = (Cuboid((field,), alone, first)._component(0) for first in firsts)
        conditions = [_condition(field, part, hull) for part in parts]
        if hull:
            conditions.append(_condition(field, hull))
            chosen = np.append(chosen, len(firsts))
        yield conditions, chosen


def _condition(field: Field, part: Component, hull: Any = None) -> Condition | None:
    """What picks out `part` from the values in the component `hull`, or from all values."""
    if part == hull:
        return None
    if isinstance(part, Missing):
        return part
    if isinstance(part, Interval):
        narrower: Condition | None = _interval(part, hull)
    elif part.symbols or part.unlisted:
        narrower = _symbols(field, part, hull)
    else:
        return Missing(field.name)
    return narrower or (None if part.missing else Missing(field.name, negated=True))


def _interval(part: Interval, hull: Interval | None) -> Interval | None:
    lowest, highest = (hull.lower, hull.upper) if hull else (-math.inf, math.inf)
    if (part.lower, part.upper) == (lowest, highest):
        return None
    if hull is None or part.lower == part.upper:
        return part
    lower = -math.inf if part.lower == lowest else part.lower
    return replace(part, lower=lower, upper=math.inf if part.upper == highest else part.upper)


def _symbols(field: Field, part: SymbolComponent, hull: SymbolComponent | None) -> SymbolSet | None:
    others = ~part.bits & hull.bits if hull else ~part.bits
    # `not in` lets unlisted symbols through, so it is right only if the hull stops them or they
    # are covered.
    may_negate = part.unlisted or (hull is not None and not hull.unlisted)
    if may_negate and not others.any():
        return None
    if part.unlisted or (may_negate and others.count() < len(part.symbols)):
        return SymbolSet(field.name, tuple(compress(field.symbols, others)), True, part.missing)
    return SymbolSet(field.name, part.symbols, False, part.missing)


def cuboids_of(fields: tuple[Field, ...], antecedents: Sequence[Iterable[Condition]]) -> Cuboids:
    """The cuboids that these conditions describe: one a column at most, with inclusive bounds."""
    starts, columns = word_starts(fields), {field.name: j for j, field in enumerate(fields)}
    bits_of = [{symbol: bit for bit, symbol in enumerate(field.symbols)} for field in fields]
    everything = np.zeros(64 * starts[-1], bool)
    lower, upper, _, missing = blank_cuboids(len(antecedents), len(fields), 0)
    missing[:] = True
    for column, field in enumerate(fields):
        if field.kind is Kind.NOMINAL:
            everything[64 * starts[column] :][: len(field.symbols) + 1] = True
        else:
            lower[:, column], upper[:, column] = -UNBOUNDED, UNBOUNDED
    words = np.empty((len(antecedents), starts[-1]), np.int64)
    for cuboid, conditions in enumerate(antecedents):
        covered = everything.copy()
        for condition in conditions:
            column = columns[condition.column]
            cell, bits = (cuboid, column), covered[64 * starts[column] : 64 * starts[column + 1]]
            missing[cell] = condition.missing
            if isinstance(condition, Interval):
                lower[cell] = max(condition.lower, -UNBOUNDED)
                upper[cell] = min(condition.upper, UNBOUNDED)
            elif isinstance(condition, SymbolSet):
                bits &= condition.negated
                bits[[bits_of[column][s] for s in condition.symbols]] = not condition.negated
            elif condition.missing and len(bits):
                bits[:] = False
            elif condition.missing:
                lower[cell], upper[cell] = np.inf, -np.inf
        words[cuboid] = pack(covered)
    return Cuboids(lower, upper, words.view(np.uint64), missing)


def with_fewer_symbols(
    cuboids: Cuboids, fields: tuple[Field, ...], fewer: tuple[Field, ...]
) -> Cuboids:
    """The same cuboids over `fewer`, where the symbols that are gone count as unlisted."""
    starts, columns = word_starts(fields), [cuboids.words[:, :0]]
    for column, (field, kept) in enumerate(zip(fields, fewer, strict=True)):
        words = cuboids.words[:, starts[column] : starts[column + 1]]
        if kept.symbols != field.symbols:
            wanted = set(kept.symbols)
            bits = np.flatnonzero([*(symbol in wanted for symbol in field.symbols), True])
            words = pack(unpack(np.ascontiguousarray(words))[:, bits]).view(np.uint64)
        columns.append(words)
    return cuboids._replace(words=np.ascontiguousarray(np.hstack(columns)))
