"""Looks up the kinds of a few columns, for rules that were typed and not learned."""

from collections.abc import Container
from typing import Any

from cuboidrules.tables.cells import as_symbols
from cuboidrules.tables.columns import read_column
from cuboidrules.tables.frames import open_frame
from cuboidrules.tables.naming import column_names
from cuboidrules.tables.schema import Field, Kind


def describe_columns(X: Any, wanted: Container[str]) -> dict[str, Field | None]:
    """Every column's name, with a field for the wanted ones. The others are not read.

    The table is no training table, so the fields allow for gaps and further symbols.
    """
    frame = open_frame(X)
    fields: dict[str, Field | None] = {}
    for position, name in enumerate(column_names(frame)[0]):
        fields[name] = None
        if name in wanted:
            column = read_column(frame.array(position))
            symbols = tuple(dict.fromkeys(as_symbols(list(column.levels))))
            # A reader gives a column of nothing but gaps any dtype, so that says nothing.
            is_empty = not symbols and column.gaps().all()
            kind = Kind.NOMINAL if is_empty else column.kind
            fields[name] = Field(name, kind, symbols, column.zoned, True, kind is Kind.NOMINAL)
    return fields
