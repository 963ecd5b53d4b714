"""`cuboidrules what-if`."""

import re
from typing import Annotated, Any

lazy import pandas as pd
lazy import pyarrow as pa

from cuboidrules.cli import flags
from cuboidrules.cli.flags import file_flags, option, with_flags
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.analysis.what_if.limits import flag_field
lazy from cuboidrules.cli.adding import add_columns
lazy from cuboidrules.cli.learners import read_directions
lazy from cuboidrules.cli.models import find_label, load_model, require_printed
lazy from cuboidrules.cli.outputs import Added, check_table_output
lazy from cuboidrules.models.literals import read_bare, read_time
lazy from cuboidrules.tables.words import find_name


@with_flags(options=file_flags)
def what_if(
    model: flags.Model,
    data: flags.Data,
    to: Annotated[str | None, option("CLASS", "The class to get; by default any other.")] = None,
    fixed: Annotated[
        list[str] | None, option("COLUMNS", "Columns that cannot change: a,b.")
    ] = None,
    directions: Annotated[
        list[str] | None, option("COLUMN=1|-1", "Columns that only rise or fall: age=1,debt=down.")
    ] = None,
    bounds: Annotated[
        list[str] | None, option("COLUMN=LOW:HIGH", "Limits of new values: income=0:9000,age=:70.")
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
    limits = read_directions(directions, known, "--directions"), _bounds(bounds or [], known)

    def results(frame: pd.DataFrame) -> Added:
        found = rules.what_if(frame, label, kept, *limits)
        predictions = pa.array(rules.predict(frame))
        return {
            "prediction": predictions,
            "to": pa.array(found["to"], predictions.type, from_pandas=True),
            "changes": pa.array(found["description"].astype(object), pa.string(), from_pandas=True),
            "distance": pa.array(found["distance"], from_pandas=True),
            "probability": pa.array(found["probability"], from_pandas=True),
        }

    members = [flag_field(name) for group in rules.provenance.one_hot for name in group.columns]
    add_columns(rules, data, options, out, results, helpful=members)


def _bounds(entries: list[str], names: list[str]) -> dict[str, list[Any]]:
    found = {}
    for entry in entries:
        # A name may hold commas.
        for part in re.findall(r"(.+?=[^=,]*|.+)(?:,|$)", entry):
            name, _, span = part.rpartition("=")
            splits = [(span[: at.start()], span[at.end() :]) for at in re.finditer(":", span)]
            if len(splits) > 1:  # A clock has colons of its own.
                splits = [ends for ends in splits if all(map(read_time, filter(None, ends)))]
            if not name or len(splits) != 1:
                raise ValueError(f"--bounds takes a form like income=0:9000, not {entry!r}.")
            ends = [read_bare(end) if end else None for end in map(str.strip, splits[0])]
            found[find_name(name.strip(), names, "input column")] = ends
    return found
