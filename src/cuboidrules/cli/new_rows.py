"""A later table, read as a model knew its columns, and what is new in it."""

from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.analysis.explanation import can_tell_unseen
from cuboidrules.cli.display import note, progress
from cuboidrules.cli.inputs import checked_weights, note_reading, opened, require_rows
from cuboidrules.cli.models import used_fields
from cuboidrules.files.options import ReadOptions
from cuboidrules.models.printed import PrintedModel
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.symbols import refuse_all_new
from cuboidrules.tables.words import counted, listed

_EXAMPLES = 3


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
    is_strict: bool = True,
) -> NewRows:
    """Without a `target`, the model's own is read if the file has it.

    Unless `is_strict`, a column whose symbols are all new is only noted.
    """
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
        if target and isinstance(rules, PrintedModel):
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
    if is_strict:
        novelties.check()
    novelties.report()
    return NewRows(
        frame[[column for column in frame if column in known and column != target]],
        frame[target] if target else None,
        checked_weights(frame[weight]) if weight else None,
        frame[name] if name else None,
    )


class Novelties:
    """Counts the missing values and the symbols that training never had, in tested columns."""

    def __init__(self, rules: Any) -> None:
        self.fields = used_fields(rules)
        self.knows_training = rules.provenance.learned
        self.n_rows = 0
        self.missing, self.unseen = Counter[str](), Counter[str]()
        self.examples: dict[str, dict[str, None]] = defaultdict(dict)

    def count(self, frame: pd.DataFrame) -> None:
        self.n_rows += len(frame)
        for field in self.fields:
            column = frame[field.name]
            self.missing[field.name] += int(column.isna().sum())
            if field.kind in (Kind.NOMINAL, Kind.ORDINAL):
                self.unseen[field.name] += int((column.cat.codes >= len(field.symbols)).sum())
                if len(self.examples[field.name]) <= _EXAMPLES:
                    others = column.cat.categories[len(field.symbols) :][: _EXAMPLES + 1]
                    self.examples[field.name] |= dict.fromkeys(others)

    def check(self) -> None:
        """Judged on the whole file, as one batch of a sorted file may be all new."""
        for field in self.fields:
            n_new = self.unseen[field.name]
            if n_new == self.n_rows - self.missing[field.name]:
                try:
                    refuse_all_new(field, list(self.examples[field.name]), n_new)
                except ValueError as error:
                    raise ValueError(f"Column {field.name!r} {error}") from None

    def report(self) -> None:
        for field in self.fields:
            name = field.name
            if self.missing[name] and not field.had_missing:
                never = ", which training never had" if self.knows_training else ""
                note(f"Column {name!r} is missing in {counted(self.missing[name], 'row')}{never}.")
            if self.unseen[name] and can_tell_unseen(field, self.knows_training):
                examples, never = list(self.examples[name]), "training never had"
                if field.has_unlisted:
                    never = "were rare or unseen in training"
                note(
                    f"Column {name!r} has symbols that {never} in "
                    f"{counted(self.unseen[name], 'row')}: {listed(examples[:_EXAMPLES])}"
                    f"{' and others' if examples[_EXAMPLES:] else ''}."
                )
