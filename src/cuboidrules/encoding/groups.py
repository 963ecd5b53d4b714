"""Finds the rows of one customer: by an identifier's name, or by traits that repeat.

A customer's rows share their luck. If each counted as a case, any trait that tells customers apart
would seem to explain the target. docs/method.md says how the table shows such groups.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.constants import FEWEST_CASES, TIE_DECIMALS
from cuboidrules.encoding.distinct import fingerprints, gather
from cuboidrules.jit.bits import count_bits, pack
from cuboidrules.jit.threads import Threads
from cuboidrules.tables.row_ids import FEWEST_IDS, names_a_person, names_a_place, names_an_id
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.table import Table, missing_in

_NEARLY_ALL = 0.9
_SURE = 3.0  # Standard errors.
_HARDLY_VARIES = 0.7  # The correlation within a lone column's groups. A branch's is lower.
_LEAST_LUCK = 0.25  # Of the target's variance. Real effects of traits can pass for less.
_MOST_ROWS = 36  # Of a lone column's group: three years of months.
_N_SEEDS = 4


class Groups(NamedTuple):
    """Which rows are one customer's."""

    codes: np.ndarray  # By row: 0, 1, 2, ...
    columns: tuple[str, ...] = ()  # What their rows share, as far as it has a name.

    @classmethod
    def given(cls, groups: Any, n_rows: int) -> Groups:
        """A row whose group is missing stands alone."""
        if np.shape(groups) != (n_rows,):
            raise ValueError(
                f"groups has shape {np.shape(groups)}, but X has {n_rows} rows. "
                "Give one value for each row, such as a column of customer numbers."
            )
        name = getattr(groups, "name", None)
        codes = pd.factorize(groups if isinstance(groups, pd.Series) else pd.Series(groups))[0]
        return cls(_numbered(codes, codes < 0), (name,) if name and isinstance(name, str) else ())

    @classmethod
    def by(cls, table: Table, positions: list[int]) -> Groups:
        """Rows that agree in these columns. A row that has none of them stands alone."""
        fields = [table.fields[position] for position in positions]
        columns = [table.columns[position] for position in positions]
        prints = fingerprints(Table(table.schema, columns, table.n_rows), Threads())
        is_blank = np.all(list(map(missing_in, fields, columns, strict=True)), axis=0)
        return cls(_numbered(prints, is_blank), tuple(field.name for field in fields))

    def take(self, rows: np.ndarray) -> Groups:
        return self._replace(codes=pd.factorize(self.codes[rows])[0])

    @property
    def n_groups(self) -> int:
        return int(self.codes.max()) + 1


def named_identifiers(table: Table, inputs: Collection[str]) -> list[Groups]:
    """The groups of each column whose name or e-mail addresses show that it tells people apart.

    Any other id may be a branch's, unless its values have too few rows for a rule.
    `inputs` are the columns that the user has declared to be no identifiers.
    """
    found = []
    for position, (field, values) in enumerate(zip(table.fields, table.columns, strict=True)):
        is_person = names_a_person(field.name) or _holds_addresses(field)
        is_id = names_an_id(field.name) and not names_a_place(field.name)
        if field.name in inputs or not (is_person or is_id):
            continue
        if field.kind is Kind.NOMINAL or (field.kind is Kind.NUMBER and not (values % 1 > 0).any()):
            sizes = np.unique(values[~missing_in(field, values)], return_counts=True)[1]
            if _are_small(sizes, table.n_rows / 16 if is_person else FEWEST_CASES):
                found.append(Groups.by(table, [position]))
    return found


def trait_groups(
    table: Table, rows: np.ndarray, target: np.ndarray, n_classes: int, inputs: Collection[str]
) -> Groups | None:
    """Small groups that some columns pick out, and whose rows have alike targets.

    `rows` are the distinct ones, in random order.
    """
    if len(rows) < 2 * FEWEST_IDS:
        return None
    probed = rows[: max(4096, int(32 * len(rows) ** 0.5))]
    probe = _Probe(table, probed, target[probed], n_classes)
    for seed in probe.seeds():
        traits = probe.traits_of(seed)
        codes = [trait for trait in traits if probe.is_code_for(trait, traits)]
        if any(name in inputs or names_a_place(name) for name in probe.names[codes].tolist()):
            continue
        # A branch has a region too, so the other traits must do without a code.
        others = [trait for trait in traits if trait not in codes]
        if not probe.recur_together(others, traits):
            traits = codes[:1] or [seed]
        likeness = probe.likeness(traits)
        if not likeness.shows_customers(len(traits), probe.is_ordered[traits[0]]):
            continue
        groups = Groups.by(table, traits)
        sizes = np.bincount(groups.codes[rows])
        is_repeated = sizes[sizes > 1].sum() >= (0.75 if likeness.is_plain else 0.95) * len(rows)
        most_rows = _MOST_ROWS if len(traits) == 1 else len(rows) / 16
        if is_repeated and _are_small(sizes, most_rows):
            return groups
    return None


class _Likeness(NamedTuple):
    """How alike the targets of one group are."""

    luck: float  # The share of the variance that groups have, and do not share with neighbours.
    correlation: float  # That, over itself and the variance within groups.
    errors: float  # The luck in standard errors: at most the root of the groups that show it.

    @property
    def is_plain(self) -> bool:
        """Whether so many groups have luck of their own that no real effect would explain it."""
        return self.errors >= 2 * _SURE

    def shows_customers(self, n_traits: int, is_ordered: bool) -> bool:
        """The less that the columns themselves show, the more the target must."""
        is_pure = self.correlation >= _HARDLY_VARIES and self.luck >= 2 * _LEAST_LUCK
        if n_traits > 1:
            return (is_pure and self.errors >= 2) or (self.is_plain and self.luck >= _LEAST_LUCK)
        return is_pure and (self.is_plain or (self.errors >= _SURE and not is_ordered))


class _Probe:
    """A sample of rows, on which columns are tried as traits."""

    def __init__(self, table: Table, rows: np.ndarray, target: np.ndarray, n_classes: int) -> None:
        values = gather(table, rows)
        values[np.isnan(values)] = np.inf
        self.values = values
        self._keys: dict[tuple[int, ...], np.ndarray] = {}
        self.is_ordered = [
            f.kind is not Kind.NOMINAL and not names_an_id(f.name) for f in table.fields
        ]
        self.names = np.array([field.name for field in table.fields])
        # The chance that two rows agree in a column. Sorted, a row agrees with those in its run.
        ordered, places = np.sort(values), np.arange(1, len(rows))
        starts = np.maximum.accumulate((ordered[:, 1:] != ordered[:, :-1]) * places, axis=1)
        self.chances = (places - starts).sum(axis=1) / places.sum()
        if n_classes:
            scores = (target == np.bincount(target).argmax()) * 1.0
        else:
            scores = np.sort(target).searchsorted(target) * 1.0
        self.scores = (scores - scores.mean()) / (scores.std() or 1)
        self.squares = self.scores**2

    def seeds(self) -> list[int]:
        """The columns whose values have most luck of their own, as a customer's traits must."""
        tried = np.flatnonzero((self.chances > 0) & (self.chances < 0.5))
        errors = np.array([self.likeness([column]).errors for column in tried.tolist()])
        best = np.lexsort((self.names[tried], -errors.round(TIE_DECIMALS)))[:_N_SEEDS]
        return tried[best[errors[best] > 1]].tolist()

    def traits_of(self, seed: int) -> list[int]:
        """Add the column that rows of one group agree in most, while that brings out more luck."""
        traits, luck = [seed], self.likeness([seed]).luck
        while True:
            kappas, least = self._agreements(self._key(traits))
            least[traits] = 0
            best = int(np.lexsort((self.names, -least))[0])
            if least[best] <= 0:
                return traits
            finer = self.likeness([*traits, best]).luck
            if not finer or (kappas[best] < _NEARLY_ALL and _NEARLY_ALL * finer <= luck):
                return traits
            traits, luck = [*traits, best], finer

    def is_code_for(self, column: int, traits: list[int]) -> bool:
        """Whether a column of symbols alone tells apart the groups of all traits."""
        return not self.is_ordered[column] and self._tell_as_much([column], traits)

    def recur_together(self, columns: list[int], traits: list[int]) -> bool:
        """Whether columns tell the traits' groups apart, and agree far more than by chance."""
        if len(columns) < 2 or not self._tell_as_much(columns, traits):
            return False
        sizes, n_rows = np.bincount(self._key(columns)), len(self.scores)
        return bool(sizes @ (sizes - 1) >= 4 * n_rows**2 * self.chances[columns].prod())

    def likeness(self, traits: list[int]) -> _Likeness:
        key, has_neighbours = self._key(traits), len(traits) > 1 or self.is_ordered[traits[0]]
        sizes, sums = np.bincount(key), np.bincount(key, self.scores)
        squares, is_paired = np.bincount(key, self.squares), sizes > 1
        # Each row's score, times the mean of its group's other rows.
        shared = (sums**2 - squares) / np.maximum(sizes - 1, 1)
        within, n_paired = float((squares - shared) @ is_paired), int(sizes @ is_paired)
        if has_neighbours and len(sizes) > 1:  # What the next groups have too is a real effect.
            means = sums / sizes
            means = np.concatenate([means[1:2], means, means[-2:-1]])
            shared -= sums * (means[:-2] + means[2:]) / 2 * is_paired
        luck = float(shared.sum())
        if luck <= 1e-9:
            return _Likeness(0, 0, 0)
        return _Likeness(luck / n_paired, luck / (luck + within), luck / np.sqrt(shared @ shared))

    def _key(self, columns: list[int]) -> np.ndarray:
        """A number for each group, such that groups with close numbers are neighbours."""
        if tuple(columns) not in self._keys:
            values = self.values[columns[0]]
            if len(columns) > 1:
                values = self._key(columns[:-1]) * len(values) + self._key(columns[-1:])
            self._keys[tuple(columns)] = np.unique(values, return_inverse=True)[1]
        return self._keys[tuple(columns)]

    def _tell_as_much(self, columns: list[int], traits: list[int]) -> bool:
        return bool(self._key(columns).max() >= _NEARLY_ALL * self._key(traits).max())

    def _agreements(self, key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cohen's kappa of each column between rows of one group, and the least that it may be."""
        order = np.argsort(key.astype(np.min_scalar_type(len(key))), kind="stable")  # By radix.
        is_pair, ordered = np.diff(key[order]) == 0, self.values.take(order, axis=1)
        n_pairs, room = max(int(is_pair.sum()), 1), np.maximum(1 - self.chances, 1e-9)
        agreeing = count_bits(pack((ordered[:, 1:] == ordered[:, :-1]) & is_pair))
        kappas = (agreeing / n_pairs - self.chances) / room
        return kappas, kappas - _SURE * np.sqrt((self.chances + 1 / n_pairs) / room / n_pairs)


def _are_small(sizes: np.ndarray, most_rows: float) -> bool:
    """Whether there are many groups, and nearly all rows are in one of at most this size."""
    is_most = sizes[sizes <= most_rows].sum() >= _NEARLY_ALL * sizes.sum()
    return len(sizes) >= FEWEST_IDS and bool(is_most)


def _holds_addresses(field: Field) -> bool:
    some = field.symbols[:: len(field.symbols) // 16 + 1]
    return 2 * sum(isinstance(s, str) and s.find("@") > 0 for s in some) > len(some)


def _numbered(keys: np.ndarray, is_alone: np.ndarray) -> np.ndarray:
    codes = np.empty(len(keys), np.intp)
    codes[~is_alone], distinct = pd.factorize(keys[~is_alone])
    codes[is_alone] = len(distinct) + np.arange(is_alone.sum())
    return codes
