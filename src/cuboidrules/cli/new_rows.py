"""A later table, read as a saved model knew its columns."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from cuboidrules.analysis.explanation import can_tell_unseen
from cuboidrules.cli import flags
from cuboidrules.cli.display import note, progress
from cuboidrules.cli.inputs import InputFile, Rows, checked_weights
from cuboidrules.cli.models import SavedModel
from cuboidrules.cli.outputs import Added, Batch, destination, write_table
from cuboidrules.models.printed import PrintedModel
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.symbols import refuse_all_new
from cuboidrules.tables.words import counted, listed

_EXAMPLES = 3


def read_new_rows(
    saved: SavedModel, table: flags.Labelled, by: Field | None = None, is_strict: bool = True
) -> Rows:
    """Without --target, the model's own is read if the file has it, or else y is None.

    Unless `is_strict`, a column whose symbols are all new is only noted.
    """
    rules, target, weight = saved.rules, table.target, table.weight
    novelties = Novelties(rules)
    inputs = {field.name: field for field in rules.schema.fields}
    fields = {field.name: field for field in novelties.fields}
    with InputFile(table, saved.habits) as file:

        def also_read(name: str, kind: Kind, symbols: tuple[Any, ...] = ()) -> str:
            name = file.find(name)
            fields.setdefault(name, Field(name, kind, symbols))
            return name

        with suppress(ValueError):
            target = target or (rules.target and file.find(rules.target))
        if target:
            kind = Kind.NOMINAL if rules.classes else Kind.NUMBER
            if (target := also_read(target, kind, rules.classes or ())) in rules.columns:
                raise ValueError(f"The rules test {target!r}, so it cannot be their target.")
        weight = weight and also_read(weight, Kind.NUMBER)
        group = by and also_read(by.name, by.kind)
        frame = None
        if target and isinstance(rules, PrintedModel):
            # Untested inputs tell copies from separate cases. They are no reason to refuse a file.
            spare = set(file.names) - set(fields)
            for name in sorted(spare.intersection(rules.provenance.grouped_by)):
                inputs.setdefault(name, Field(name, Kind.NOMINAL, has_unlisted=True))
            untested = [field for name, field in inputs.items() if name in spare]
            with suppress(ValueError):
                frame = file.read_all([*fields.values(), *untested], inputs)
        if frame is None:
            frame = file.read_all(list(fields.values()), inputs)
    novelties.count(frame)
    if is_strict:
        novelties.check()
    novelties.report()
    X = frame[[name for name in frame if name in inputs and name != target]]
    weights = checked_weights(frame[weight]) if weight else None
    return Rows(X, frame.get(target), weights, frame.get(group))


def add_columns(
    saved: SavedModel,
    table: flags.File,
    out: str | None,
    results: Callable[[pd.DataFrame], Added],
    helpful: Sequence[Field] = (),
) -> None:
    """Write the table, with what `results` makes of the model's columns in each batch.

    Untested columns that are `helpful` are read too, if the file has them.
    """
    novelties = Novelties(saved.rules)
    known = {field.name for field in saved.rules.schema.fields}
    with InputFile(table, saved.habits) as file, destination(out) as stream:
        untested = set(file.names).difference(saved.rules.columns)
        others = [field for field in helpful if field.name in untested]

        def scored() -> Iterator[Batch]:
            shown = bool(out) or not sys.stdout.isatty()  # Rows on the screen would tear the bar.
            with progress("Predicting", file.source.estimated_rows, shown) as advance:
                for cells, frame in file.stream([*novelties.fields, *others], known):
                    novelties.count(frame)
                    yield cells.columns, results(frame)
                    advance(len(cells))
            novelties.check()

        write_table(stream, out, scored(), file)
        stream.flush()
        file.note_reading(novelties.n_rows)
        novelties.report()


class Novelties:
    """Counts the missing values and the symbols that training never had, in tested columns."""

    def __init__(self, rules: Any) -> None:
        used = set(rules.columns)
        self.fields = [field for field in rules.schema.fields if field.name in used]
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
