"""A table as the rest of the package sees it: one plain array per column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cuboidrules.tables.schema import Field, Kind, Schema

MISSING = -1  # The code of a missing value in a nominal column.
UNLISTED = -2  # The code of a symbol that the field does not list.


@dataclass(frozen=True, slots=True)
class Table:
    """Typed columns. They may be strided, read-only views of the user's data.

    A nominal column holds signed integers: positions in `field.symbols`, MISSING or UNLISTED.
    Any other column holds numbers (see `Kind`) in any real dtype, with NaN where it is
    missing. Widen it to float64 before comparing. A level that training lacked is UNLISTED.
    """

    schema: Schema
    columns: Sequence[np.ndarray]
    n_rows: int

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.schema.fields

    def take(self, rows: np.ndarray | slice) -> Table:
        columns = [column[rows] for column in self.columns]
        n_rows = len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)
        return Table(self.schema, columns, n_rows)

    def finite(self) -> Table:
        """With infinity as training took it. Distances need this; conditions do not."""
        columns = [
            np.where(np.isinf(values), values.clip(*field.extent), values)
            if field.extent
            else values
            for field, values in zip(self.fields, self.columns, strict=True)
        ]
        return Table(self.schema, columns, self.n_rows)


def missing_in(field: Field, values: np.ndarray) -> np.ndarray:
    """Where a table's column is missing."""
    return values == MISSING if field.kind is Kind.NOMINAL else np.isnan(values)
