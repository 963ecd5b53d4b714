"""Keeps the training table's names, addresses and single cases' targets out of a model."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from cuboidrules.constants import FEWEST_CASES, FEWEST_PRIVATE
from cuboidrules.cuboids.conditions import Condition, SymbolSet
from cuboidrules.tables.schema import Field, Kind, Schema, Symbol
from cuboidrules.tables.symbols import symbols_to_keep

FEW_SYMBOLS = 30  # A tested column keeps up to so many, so that new ones can be flagged.


def are_too_few(cases: np.ndarray, total: float) -> np.ndarray:
    """Where a figure of a numeric target would give cases away. A tiny table is only described."""
    whole = np.round(cases, 3)
    return (whole > 0) & (whole < FEWEST_CASES) & (round(total) >= FEWEST_PRIVATE)


def without_unused_symbols(schema: Schema, antecedents: Iterable[Iterable[Condition]]) -> Schema:
    """Of an untested or many-valued column, keep only the symbols that conditions name."""
    named: dict[str, set[Symbol]] = {}
    for conditions in antecedents:
        for condition in conditions:
            symbols = named.setdefault(condition.column, set())
            symbols.update(condition.symbols if isinstance(condition, SymbolSet) else ())

    def stripped(field: Field) -> Field:
        if field.extent and field.name not in named:
            return replace(field, extent=None)  # It lies close to two rows' values.
        is_small = field.name in named and len(field.symbols) <= FEW_SYMBOLS
        if field.kind is not Kind.NOMINAL or is_small or not field.symbols:
            return field
        wanted = named.get(field.name)
        kept = symbols_to_keep(field.symbols, wanted) if wanted else ()
        if len(kept) == len(field.symbols):
            return field
        return replace(field, symbols=kept, has_unlisted=True, withheld=True)

    return Schema(tuple(map(stripped, schema.fields)), schema.named)
