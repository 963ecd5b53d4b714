"""Typed rules such as `size >= medium` take the order of their levels from the table they meet."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cuboidrules.cuboids.conditions import Condition, Interval, SymbolSet
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.reading import describe_columns
from cuboidrules.tables.schema import Field, Kind, Schema, Symbol
from cuboidrules.tables.symbols import find_symbols


def reranked(
    antecedents: Sequence[Sequence[Condition]], schema: Schema, X: Any
) -> tuple[list[tuple[Condition, ...]], Schema]:
    """The same conditions, with each unknown order replaced by that of X's ordered category."""
    tested = {condition.column for conditions in antecedents for condition in conditions}
    typed = {f.name: f for f in schema.fields if f.order_unknown and f.name in tested}
    found = describe_columns(X, typed)
    fields = {name: _ordered_field(field, found.get(name)) for name, field in typed.items()}

    def rerank(condition: Condition) -> Condition:
        if condition.column not in typed:
            return condition
        named, field = typed[condition.column].symbols, fields[condition.column]
        if isinstance(condition, SymbolSet):
            levels = (field.symbols[_rank(symbol, field)] for symbol in condition.symbols)
            return replace(condition, symbols=tuple(levels))
        if isinstance(condition, Interval):
            lower, upper = (
                float(_rank(named[int(bound)], field)) if math.isfinite(bound) else bound
                for bound in (condition.lower, condition.upper)
            )
            return replace(condition, lower=lower, upper=upper)
        return condition

    schema = replace(schema, fields=tuple(fields.get(f.name, f) for f in schema.fields))
    return [tuple(map(rerank, conditions)) for conditions in antecedents], schema


def unknown_order_error(field: Field) -> ValueError:
    return ValueError(
        f"The rules bound column {field.name!r} by a level, not a number or date, and the order of "
        f"its levels ({', '.join(map(repr, field.symbols[:8]))}) is not known. Use a table in "
        "which it is an ordered category, as in recount(X, y), or end the text with a line like "
        f"USING levels of {field.name}: low < mid < high"
    )


def _ordered_field(typed: Field, found: Field | None) -> Field:
    if found is None or found.kind is not Kind.ORDINAL:
        raise unknown_order_error(typed)
    return found


def _rank(level: Symbol, field: Field) -> int:
    [found] = find_symbols([level], field)
    if found not in field.symbols:
        raise ValueError(
            f"A rule names the level {level!r}, which column {field.name!r} lacks."
            f"{suggestion(str(level), map(str, field.symbols))}"
        )
    return field.symbols.index(found)
