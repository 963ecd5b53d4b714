"""A later table, read as a model knew its columns, for `evaluate` and `monitor`."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.cli.display import progress
from cuboidrules.cli.examples import checked_weights
from cuboidrules.cli.inputs import note_reading, opened, require_rows
from cuboidrules.cli.models import is_printed, used_fields
from cuboidrules.cli.predict import Novelties
from cuboidrules.files.options import ReadOptions
from cuboidrules.tables.schema import Field, Kind


class NewRows(NamedTuple):
    X: pd.DataFrame
    y: pd.Series | None
    weights: np.ndarray | None
    by: pd.Series | None


def read_new_rows(
    rules: Any,
    data: str,
    options: ReadOptions,
    target: str | None,
    weight: str | None,
    by: Field | None = None,
) -> NewRows:
    """Without a `target`, the model's own is read if the file has it."""
    known = {field.name for field in rules.schema.fields}
    with opened(data, options) as file, progress("Reading"):
        with suppress(ValueError):
            target = target or (rules.target and file.find(rules.target))
        fields = {field.name: field for field in used_fields(rules)}
        if target:
            target = file.find(target)
            if target in fields:
                raise ValueError(f"The rules test {target!r}, so it cannot be their target.")
            kind = Kind.NUMBER if rules.classes is None else Kind.NOMINAL
            fields[target] = Field(target, kind, rules.classes or ())
        if weight:
            weight = file.find(weight)
            fields.setdefault(weight, Field(weight, Kind.NUMBER))
        name = by and file.find(by.name)
        if by and name:
            fields.setdefault(name, Field(name, by.kind))
        frame = None
        if target and is_printed(rules):
            # Untested inputs tell copies from separate cases. They are no reason to refuse a file.
            others = [f for f in rules.schema.fields if f.name in set(file.names) - set(fields)]
            beside = set(rules.provenance.grouped_by).intersection(file.names) - known - set(fields)
            others += [Field(name, Kind.NOMINAL, has_unlisted=True) for name in sorted(beside)]
            known |= beside
            with suppress(ValueError):
                frame = file.read([*fields.values(), *others], known)
        frame = file.read(list(fields.values()), known) if frame is None else frame
    require_rows(frame)
    note_reading(file, data, len(frame))
    novelties = Novelties(rules)
    novelties.count(frame)
    novelties.check()
    novelties.report()
    return NewRows(
        frame[[column for column in frame if column in known and column != target]],
        frame[target] if target else None,
        checked_weights(frame[weight]) if weight else None,
        frame[name] if name else None,
    )
