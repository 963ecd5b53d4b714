"""Opens a table, says how it was read, and splits it into inputs and a target."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.cli.display import note, note_list, progress
from cuboidrules.cli.flags import Learning
from cuboidrules.files.data_file import DataFile
from cuboidrules.files.options import Habits, ReadOptions
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.row_ids import is_row_id
from cuboidrules.tables.targets import label_tuple, read_labels
from cuboidrules.tables.words import NULL_WORDS, counted, listed

_MOST_LISTED = 200
_MOST_NUMBERED_CLASSES = 10


def opened(data: str, options: ReadOptions) -> DataFile:
    require_file(data)
    return DataFile(data, options)


def require_file(path: str) -> None:
    if path != "-" and not Path(path).exists():
        folder = Path(path).parent
        names = [entry.name for entry in folder.iterdir()] if folder.is_dir() else []
        raise ValueError(f"There is no file {path!r}.{suggestion(Path(path).name, names)}")


def note_reading(file: DataFile, data: str, n_rows: int) -> None:
    name = "standard input" if data == "-" else data
    note(f"Read {counted(n_rows, 'row')} from {name} ({file.source.description}).")
    by_kind = defaultdict(list)
    for column, reading in file.readings.items():
        by_kind[reading.kind].append(f"{column} ({reading.detail})" if reading.detail else column)
    for kind, columns in by_kind.items():
        rest = [f"and {len(columns) - _MOST_LISTED:,} more"] if len(columns) > _MOST_LISTED else []
        note_list(kind, columns[:_MOST_LISTED] + rest)
    for text in file.notes:
        note(text)


def usable_inputs(frame: pd.DataFrame, file: DataFile) -> pd.DataFrame:
    """Leave out stored indexes and row ids here, where the remedy is a flag and folds agree."""
    aside = {name: file.source.aside[name] for name in frame if name in file.source.aside}
    for name, column in frame.items():
        if column.dtype.kind in "iuf" and is_row_id(name, column.to_numpy(), file.names):
            aside.setdefault(name, "a row number or id (--number keeps it)")
    aside = {name: why for name, why in aside.items() if name not in file.given_kinds}
    for name, why in aside.items():
        note(f"Left out {name!r}, {why}.")
    frame = frame.drop(columns=list(aside))
    if not frame.shape[1]:
        raise ValueError("No column is left to learn from.")
    return frame


def require_rows(frame: pd.DataFrame) -> None:
    if not len(frame):
        raise ValueError("The table has a header but no rows.")


@dataclass(frozen=True)
class LabelledRows:
    X: pd.DataFrame
    y: pd.Series
    weights: np.ndarray | None
    classifying: bool
    groups: pd.Series | None = None  # Rows with the same value are one case.

    @property
    def classes(self) -> tuple[Any, ...] | None:
        return label_tuple(read_labels(self.y, len(self.y))[0]) if self.classifying else None

    def take(self, rows: np.ndarray) -> LabelledRows:
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups.iloc[rows]
        return LabelledRows(self.X.iloc[rows], self.y.iloc[rows], weights, self.classifying, groups)


def read_examples(
    data: str, options: ReadOptions, learning: Learning
) -> tuple[LabelledRows, Habits]:
    roles = {"--target": learning.target, "--weight": learning.weight, "--group": learning.group}
    with opened(data, options) as file, progress("Reading"):
        roles = {flag: file.find(name) for flag, name in roles.items() if name is not None}
        frame = file.read()
    require_rows(frame)
    taken: dict[Any, str] = {}
    for flag, name in roles.items():
        if name in taken or name not in frame:
            raise ValueError(
                f"Column {name!r} cannot be both {taken.get(name, 'ignored')} and the {flag}."
            )
        taken[name] = f"the {flag}"
    note_reading(file, data, len(frame))
    X = usable_inputs(frame.drop(columns=list(taken)), file)
    weights = checked_weights(frame[roles["--weight"]]) if "--weight" in roles else None
    groups = frame[roles["--group"]] if "--group" in roles else None
    examples = with_targets(LabelledRows(X, frame[roles["--target"]], weights, False, groups))
    classifying = _choose_task(examples.y, learning.task)
    y = _labels(examples.y) if classifying else examples.y.astype(float)
    return replace(examples, y=y, classifying=classifying), file.habits


def with_targets(examples: LabelledRows) -> LabelledRows:
    """Skip the rows that have no target, and say how many."""
    known = examples.y.notna().to_numpy()
    if not known.any():
        raise ValueError(f"The target {examples.y.name!r} is empty in every row.")
    if known.all():
        return examples
    note(f"Skipped {counted(int((~known).sum()), 'row')} with no {examples.y.name!r}.")
    return examples.take(np.flatnonzero(known))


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
