"""The table that is asked about, with its columns under the model's names."""

from typing import Any

from cuboidrules.analysis.explanation import read_in_memory
from cuboidrules.tables.display import shown_columns
from cuboidrules.tables.frames import open_frame
from cuboidrules.tables.naming import find_columns, suggestion


class Asked:
    """`values` are the tested columns as the model reads them, and `shown` the user's own cells."""

    def __init__(self, model: Any, X: Any) -> None:
        self.model, self.table, self.frame = model, read_in_memory(model, X), open_frame(X)
        lookup = model.schema, model.columns, model._knows_column_order
        self.values = dict(zip(model.columns, self.table.columns, strict=True))
        self.shown = dict(zip(model.columns, shown_columns(X, *lookup), strict=True))
        self.labels = self.frame.labels or list(range(self.frame.n_columns))
        # The other columns go by whichever naming finds the tested ones where the model did.
        tested = find_columns(self.frame, *lookup)
        namings = [*map(str, self.labels)], [f"x{at}" for at in self.labels], [*model._fields]
        self.names = next(n for n in namings if tuple(n[at] for at in tested) == model.columns)
        self.positions = {name: position for position, name in enumerate(self.names)}

    def array(self, name: str) -> Any:
        return self.frame.array(self.positions[name])

    def key_of(self, name: str) -> Any:
        """What `changes` calls a column: the table's label, if it has labels."""
        return self.labels[self.positions[name]] if self.frame.labels else name

    def name_of(self, label: Any, option: str) -> str:
        """The model's name for a column that an option names."""
        if label in self.labels:
            return self.names[self.labels.index(label)]
        if label in self.model._fields:
            return label
        advice = suggestion(str(label), [*self.model._fields, *self.names])
        raise ValueError(f"{option} names {label!r}, which is not a column.{advice}")
