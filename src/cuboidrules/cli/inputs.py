"""Opens a table, says how it was read, and splits it into inputs and a target."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import typer

from cuboidrules.cli import flags
from cuboidrules.cli.display import note, note_list, progress
from cuboidrules.files.data_file import DataFile
from cuboidrules.files.options import Habits, ReadOptions
from cuboidrules.tables.row_ids import is_row_id
from cuboidrules.tables.targets import label_tuple, read_labels
from cuboidrules.tables.words import NULL_WORDS, counted, listed

_MOST_LISTED = 200
_MOST_NUMBERED_CLASSES = 10


class InputFile(DataFile):
    """The table that a command was given. `habits` are those of a model that is to score it."""

    def __init__(self, table: flags.File, habits: Habits | None = None) -> None:
        options = flags.given({f.name: vars(table).get(f.name) for f in fields(ReadOptions)})
        if table.delimiter in ("tab", r"\t"):
            options["delimiter"] = "\t"
        options["ordered"] = dict(map(_levels, options.get("ordered", ())))
        if habits:
            options |= {"habits": habits, "scored": True}
        super().__init__(table.data, ReadOptions(**options))
        self._title = "standard input" if table.data == "-" else table.data

    def read_all(
        self, like: Sequence[Any] | None = None, known: Container[str] = ()
    ) -> pd.DataFrame:
        """As `read`, with a note on how."""
        with progress("Reading"):
            frame = self.read(like, known)
        if not len(frame):
            raise ValueError("The table has a header but no rows.")
        self.note_reading(len(frame))
        return frame

    def note_reading(self, n_rows: int) -> None:
        note(f"Read {counted(n_rows, 'row')} from {self._title} ({self.source.description}).")
        by_kind = defaultdict(list)
        for name, reading in self.readings.items():
            by_kind[reading.kind].append(f"{name} ({reading.detail})" if reading.detail else name)
        for kind, names in by_kind.items():
            note_list(kind, names, _MOST_LISTED)
        for text in self.notes:
            note(text)

    def usable_inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Leave out stored indexes and row ids here, where the remedy is a flag and folds agree."""
        for name, column in frame.items():
            why = self.source.aside.get(name)
            if column.dtype.kind in "iuf" and is_row_id(name, column.to_numpy(), self.names):
                why = why or "a row number or id (--number keeps it)"
            if why and name not in self.given_kinds:
                note(f"Left out {name!r}, {why}.")
                frame = frame.drop(columns=name)
        if not frame.shape[1]:
            raise ValueError("No column is left to learn from.")
        return frame


def _levels(entry: str) -> tuple[str, list[str]]:
    name, equals, levels = entry.partition("=")
    if not equals:
        raise typer.BadParameter(f"--ordered takes a form like size=S,M,L, not {entry!r}.")
    return name, [level.strip() for level in levels.split(",")]


class Rows(NamedTuple):
    """A table's inputs, and the columns that flags name."""

    X: pd.DataFrame
    y: pd.Series
    weights: np.ndarray | None
    groups: pd.Series | None  # By --group or --by.
    classes: tuple[Any, ...] | None = None

    def with_targets(self) -> Rows:
        """Skip the rows that have no target, and say how many."""
        known = self.y.notna().to_numpy()
        if not known.any():
            raise ValueError(f"The target {self.y.name!r} is empty in every row.")
        if known.all():
            return self
        note(f"Skipped {counted(int((~known).sum()), 'row')} with no {self.y.name!r}.")
        weights, groups = (
            own if own is None else own[known] for own in (self.weights, self.groups)
        )
        return Rows(self.X[known], self.y[known], weights, groups, self.classes)


def read_examples(table: flags.Table, learning: flags.Learning) -> tuple[Rows, Habits]:
    roles = {"--target": learning.target, "--weight": learning.weight, "--group": learning.group}
    with InputFile(table) as file:
        roles = {flag: file.find(name) for flag, name in flags.given(roles).items()}
        frame = file.read_all()
    taken: dict[Any, str] = {}
    for flag, name in roles.items():
        if name in taken or name not in frame:
            other = taken.get(name, "ignored")
            raise ValueError(f"Column {name!r} cannot be both {other} and the {flag}.")
        taken[name] = f"the {flag}"
    X, y = file.usable_inputs(frame.drop(columns=list(taken))), frame[roles["--target"]]
    weights = checked_weights(frame[roles["--weight"]]) if "--weight" in roles else None
    rows = Rows(X, y, weights, frame.get(roles.get("--group"))).with_targets()
    if not _choose_task(rows.y, learning.task):
        return rows._replace(y=rows.y.astype(float)), file.habits
    y = _labels(rows.y)
    return rows._replace(y=y, classes=label_tuple(read_labels(y, len(y))[0])), file.habits


def checked_weights(column: pd.Series) -> np.ndarray:
    if column.dtype.kind not in "iuf":
        raise ValueError(f"The --weight column {column.name!r} must hold numbers.")
    if (bad := ~(column >= 0)).any():
        raise ValueError(f"Column {column.name!r}, row {bad.idxmax()}: a weight must be 0 or more.")
    return column.to_numpy(float)


def _choose_task(y: pd.Series, asked: str | None) -> bool:
    """Whether to classify. Says which, and why."""
    name, n_values = repr(y.name), y.nunique()
    if y.dtype.kind in "mM":
        raise ValueError(f"The target {name} holds dates. To treat them as classes, add --text.")
    numeric = y.dtype.kind in "iuf"
    if asked == "regression" and not numeric and y.dtype.kind != "b":
        raise ValueError(f"Regression needs numbers, but {name} is text. Try --number {name}.")
    if not numeric and not asked and n_values > max(len(y) / 2, 20):
        raise ValueError(
            f"The target {name} has {n_values:,} different texts in {len(y):,} rows. If they are "
            f"numbers, pass --number {name}; if classes, --task classification."
        )
    few = n_values <= min(_MOST_NUMBERED_CLASSES, max(len(y) / 2, 2))
    classifying = not numeric or (few and (y % 1 == 0).all())
    if asked:
        classifying = asked == "classification"
    other = "regression" if classifying else "classification"
    hint = f" (--task {other} overrules)" if numeric and not asked else ""
    if classifying:
        labels = _labels(y).value_counts().index[:n_values]
        classes = f"{n_values:,} classes" if n_values > 1 else "one class"
        note(f"Classification: {name} has {classes}: {listed(labels)}{hint}.")
        if marks := [label for label in labels if str(label).lower() in NULL_WORDS - {"none"}]:
            note(f"{listed(marks)} counts as a class. If it is none, pass --missing {marks[0]}.")
    else:
        note(f"Regression: {name} has {counted(n_values, 'different number')}{hint}.")
    return bool(classifying)


def _labels(y: pd.Series) -> pd.Series:
    if y.dtype.kind == "f":
        return y.astype(np.int64) if (y % 1 == 0).all() else y.astype(str)
    if y.dtype.kind == "b":
        return y.astype(bool)
    return y.cat.remove_unused_categories() if isinstance(y.dtype, pd.CategoricalDtype) else y
