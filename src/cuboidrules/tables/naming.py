"""Names a table's columns, and finds a model's columns in a new table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from cuboidrules.tables.frames import Frame
from cuboidrules.tables.schema import Schema

_NUMBERED = re.compile(r"x\d+")


def column_names(frame: Frame) -> tuple[list[str], bool]:
    """The names for training, and whether they are the table's own. Labels 0, 1, ... are not."""
    if frame.labels is None or frame.labels == list(range(frame.n_columns)):
        return _numbered(range(frame.n_columns)), False
    names = list(map(str, frame.labels))
    _refuse_repeats(names, names)
    return names, True


def chosen_positions(
    chosen: Any, frame: Frame, names: list[str], option: str = "categorical_features"
) -> set[int]:
    """The positions of the columns that an option chooses: names, positions or a boolean mask."""
    if chosen is None:
        return set()
    chosen = [chosen] if isinstance(chosen, str | int) else list(chosen)
    if chosen and all(isinstance(choice, bool | np.bool_) for choice in chosen):
        if len(chosen) != len(names):
            raise ValueError(
                f"{option} is a mask of {len(chosen)} values, "
                f"but X has {len(names)} columns. Give one value for each."
            )
        return {position for position, choice in enumerate(chosen) if choice}
    positions = set()
    for choice in chosen:
        if frame.labels is not None and choice in frame.labels:
            positions.add(frame.labels.index(choice))
        elif choice in names:
            positions.add(names.index(choice))
        elif isinstance(choice, int | np.integer) and -len(names) <= choice < len(names):
            positions.add(int(choice) % len(names))
        else:
            raise ValueError(
                f"{option} lists {choice!r}, which is none of the {len(names)} "
                f"columns of X.{suggestion(str(choice), names)}"
            )
    return positions


class AbsentColumnError(ValueError):
    """A table lacks a column that the model needs."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def find_columns(
    frame: Frame, schema: Schema, wanted: Sequence[str], by_position: bool = True
) -> list[int]:
    """Where the wanted columns are: by name if both sides have names, else as in training."""
    labels = frame.labels
    if labels and by_position and not schema.named and not _are_its_own(labels, schema, wanted):
        labels = None  # As in scikit-learn, a model that learned no names goes by position.
    if labels is not None:
        names = list(map(str, labels))
        are_numbers = all(isinstance(label, int) for label in labels)
        if are_numbers and not (schema.named and set(wanted) <= set(names)):
            names = _numbered(labels)
        if set(wanted) <= set(names) or (schema.named and labels != list(range(len(labels)))):
            return _by_name(names, wanted, labels, is_typed=not by_position)
    elif not by_position and all(map(_NUMBERED.fullmatch, wanted)):
        # Rules that were fitted to an array, printed and read back.
        return _by_name(_numbered(range(frame.n_columns)), wanted, None)
    if schema.named and wanted and not by_position:
        raise ValueError(
            "X has no column names, and these rules do not record an order of columns. "
            f"Pass a data frame with the columns {', '.join(map(repr, wanted))}."
        )
    if frame.n_columns != len(schema.fields) and (wanted or by_position):
        raise ValueError(
            f"X has {frame.n_columns} features, but the model is expecting {len(schema.fields)} "
            "features as input. Without names to go by, pass all columns in training order."
        )
    positions = {field.name: position for position, field in enumerate(schema.fields)}
    return [positions[name] for name in wanted]


def _are_its_own(labels: list[Any], schema: Schema, wanted: Sequence[str]) -> bool:
    """Whether labels are the x0, x1, ... or 0, 1, ... of unnamed columns. x1, x2, x3 are not."""
    names = {f"x{label}" if isinstance(label, int) else str(label) for label in labels}
    own = {field.name for field in schema.fields}
    if len(labels) == len(own):
        return names == own
    return names.issuperset(wanted) and not any(map(_NUMBERED.fullmatch, names - own))


def suggestion(name: str, known: Iterable[str]) -> str:
    """` Did you mean 'age'?`, or nothing if no known name is close."""
    folded = {other.casefold(): other for other in known}
    close = get_close_matches(name.casefold(), folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""


def _by_name(
    names: list[str], wanted: Sequence[str], labels: list[Any] | None, is_typed: bool = False
) -> list[int]:
    positions = {name: position for position, name in enumerate(names)}
    absent = [name for name in wanted if name not in positions]
    if absent:
        others = f" (nor {', '.join(map(repr, absent[1:6]))})" if absent[1:] else ""
        # A typed name may be a slip for one that another rule spells right. A learned one is not.
        spare = set(map(str, labels or ())) - set(() if is_typed else wanted)
        remedy = suggestion(absent[0], sorted(spare)) or " Add it, as missing if it is unknown."
        raise AbsentColumnError(f"X has no column {absent[0]!r}{others}.{remedy}", absent[0])
    _refuse_repeats(names, wanted)
    return [positions[name] for name in wanted]


def _numbered(numbers: Iterable[int]) -> list[str]:
    return [f"x{number}" for number in numbers]


def _refuse_repeats(names: list[str], wanted: Sequence[str]) -> None:
    counts = Counter(names)
    for name in wanted:
        if counts[name] > 1:
            raise ValueError(f"X has {counts[name]} columns named {name!r}. Rename or drop one.")
