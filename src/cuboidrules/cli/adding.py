"""Adds a model's answers to a table as further columns, a batch of rows at a time."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from cuboidrules.cli.display import progress
from cuboidrules.cli.inputs import note_reading, opened
from cuboidrules.cli.models import used_fields
from cuboidrules.cli.new_rows import Novelties
from cuboidrules.cli.outputs import Added, note_written, save_table
from cuboidrules.files.options import ReadOptions
from cuboidrules.files.source import Cells
from cuboidrules.tables.schema import Field


def add_columns(
    rules: Any,
    data: str,
    options: ReadOptions,
    out: str | None,
    results: Callable[[pd.DataFrame], Added],
    helpful: Sequence[Field] = (),
) -> None:
    """Write the table, with what `results` makes of the model's columns in each batch.

    Untested columns that are `helpful` are read too, if the file has them.
    """
    novelties = Novelties(rules)
    known = {field.name for field in rules.schema.fields}
    with opened(data, options) as file:
        untested = set(file.names).difference(rules.columns)
        others = [field for field in helpful if field.name in untested]

        def scored() -> Iterator[tuple[Cells, Added]]:
            shown = bool(out) or not sys.stdout.isatty()  # Rows on the screen would tear the bar.
            with progress("Predicting", file.source.estimated_rows, shown) as advance:
                for cells, frame in file.stream([*used_fields(rules), *others], known):
                    novelties.count(frame)
                    yield cells, results(frame)
                    advance(len(cells))
            novelties.check()

        save_table(file, scored(), out)
        note_reading(file, data, novelties.n_rows)
    novelties.report()
    note_written(out)
