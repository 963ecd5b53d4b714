"""Finds the first rule that each row matches, or all of them.

Every value falls into one slot of its column, and every slot has a bit for each rule that lets
it through. A row matches the rules whose bits survive the AND of its slots.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cuboidrules.jit.compiling import lean_kernel
from cuboidrules.models.slots import Body, cut_into_slots, unpacked
from cuboidrules.tables.reading import read_like
from cuboidrules.tables.schema import Schema
from cuboidrules.tables.table import Table

_BLOCK_ROWS = 8192  # So that a column's values, codes and bits stay in the cache.
_BLOCK_CELLS = 2**19  # A block of many rules has fewer rows.


class Matcher:
    """Finds the antecedents that each row matches. After the last comes one that all rows match.

    A table must have the tested columns as `read` gives them, and may have others.
    """

    def __init__(self, antecedents: Sequence[Body], schema: Schema) -> None:
        self._slots = cut_into_slots([*antecedents, ()], schema)
        tested = {column.field.name: column.field for column in self._slots.columns}
        self.names = tuple(tested)
        self.schema = Schema(
            tuple(tested.get(field.name, field) for field in schema.fields), schema.named
        )
        self._n_rules = len(antecedents) + 1
        self._words = _rules_by_slot(self._slots.passing, self._slots.size)

    def read(self, X: Any, by_position: bool = True) -> Table:
        """The tested columns of any table."""
        return read_like(X, self.schema, self.names, by_position)

    def match(self, table: Table) -> np.ndarray:
        """The index of each row's first match."""
        deciding = np.empty(table.n_rows, dtype=np.intp)
        for rows, _, alive in self._blocks(table):
            deciding[rows] = _first_bits(alive)
        return deciding

    def match_all(
        self, table: Table, wanted: np.ndarray | None = None
    ) -> Iterator[tuple[slice, dict[str, np.ndarray], np.ndarray]]:
        """For each block of rows: its values by column, and by antecedent 1.0 for a match.

        Only the `wanted` antecedents are filled in. The next block overwrites the matches.
        """
        wanted = np.arange(self._n_rules) if wanted is None else wanted
        holds = np.empty((0, 0))
        for rows, values, alive in self._blocks(table):
            if alive.shape[1] != holds.shape[1]:
                holds = np.empty((self._n_rules, alive.shape[1]))
            _spread_bits(alive, wanted, holds)
            yield rows, values, holds

    def _blocks(self, table: Table) -> Iterator[tuple[slice, dict[str, np.ndarray], np.ndarray]]:
        """The last array has, by word of 64 rules and by row, the bits of those that match."""
        step = min(_BLOCK_ROWS, _BLOCK_CELLS // self._n_rules + 256)
        for start in range(0, table.n_rows, step):
            rows = slice(start, min(start + step, table.n_rows))
            columns = zip(table.fields, table.columns, strict=True)
            values = {field.name: column[rows] for field, column in columns}
            alive = np.full((len(self._words), rows.stop - start), 2**64 - 1, np.uint64)
            for column in self._slots.columns:
                _sift(column.codes_of(values[column.field.name]), column.origin, self._words, alive)
            yield rows, values, alive


def _first_bits(alive: np.ndarray) -> np.ndarray:
    *earlier, last = np.bitwise_count(~alive & (alive - np.uint64(1)))  # Trailing zeros.
    first = last.astype(np.intp)
    for zeros in reversed(earlier):
        first = zeros + first * (zeros == 64)
    return first


@lean_kernel
def _sift(codes: np.ndarray, origin: int, words: np.ndarray, alive: np.ndarray) -> None:
    for word in range(len(words)):
        for row in range(len(codes)):
            alive[word, row] &= words[word, np.uint64(origin + codes[row])]


@lean_kernel
def _spread_bits(alive: np.ndarray, rules: np.ndarray, holds: np.ndarray) -> None:
    for rule in rules:
        word, bit = np.uint64(rule // 64), np.uint64(1) << np.uint64(rule % 64)
        for row in range(holds.shape[1]):
            holds[rule, row] = 1.0 if alive[word, row] & bit else 0.0


def _rules_by_slot(passing: list[int], n_slots: int) -> np.ndarray:
    """Transpose one integer of slots per rule into words of 64 rules per slot."""
    words = np.zeros(((len(passing) + 63) // 64, n_slots, 8), dtype=np.uint8)
    for word in range(len(words)):
        bits = unpacked(passing[64 * word : 64 * word + 64], n_slots)
        words[word, :, : (len(bits) + 7) // 8] = np.packbits(bits.T, 1, "little")
    return words.view("<u8").reshape(len(words), n_slots)
