"""`cuboidrules what-if`."""

from typing import Annotated

lazy import pandas as pd
lazy import pyarrow as pa

from cuboidrules.cli import flags
from cuboidrules.cli.flags import file_flags, option, with_flags
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.cli.adding import add_columns
lazy from cuboidrules.cli.models import find_label, load_model, require_printed
lazy from cuboidrules.cli.outputs import Added, check_table_output
lazy from cuboidrules.tables.words import find_name


@with_flags(options=file_flags)
def what_if(
    model: flags.Model,
    data: flags.Data,
    to: Annotated[str | None, option("CLASS", "The class to get; by default any other.")] = None,
    fixed: Annotated[
        list[str] | None, option("COLUMNS", "Columns that cannot change: a,b.")
    ] = None,
    out: flags.TableOut = None,
    *,
    options: ReadOptions,
) -> None:
    """Add the least change that would give each row another class."""
    check_table_output(out, data, model)
    rules, options = load_model(model, options)
    require_printed(rules, "what-if")
    label = None if to is None else find_label(to, rules.classes, "--to")
    known = list(rules._fields)
    entries = ([entry] if entry in known else entry.split(",") for entry in fixed or ())
    kept = [find_name(name, known) for names in entries for name in names]

    def results(frame: pd.DataFrame) -> Added:
        found, predictions = rules.what_if(frame, label, kept), pa.array(rules.predict(frame))
        return {
            "prediction": predictions,
            "to": pa.array(found["to"], predictions.type, from_pandas=True),
            "changes": pa.array(found["description"].astype(object), pa.string(), from_pandas=True),
            "distance": pa.array(found["distance"], from_pandas=True),
        }

    add_columns(rules, data, options, out, results)
