"""What the rows of a table that a model is given count for: weight, printed rows and cases."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.encoding.evidence import Evidence
from cuboidrules.encoding.groups import Groups
from cuboidrules.models.printed import PrintedModel
from cuboidrules.tables.cells import CellError
from cuboidrules.tables.columns import read_column
from cuboidrules.tables.frames import open_frame
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.table import Table

_MANY_ROWS = 20_000


class Weighing(NamedTuple):
    """A number for each row, or None for 1."""

    weights: np.ndarray | None = None
    cases: np.ndarray | None = None  # See `Evidence.observations`.
    are_amounts: bool = False  # If so, a row of any weight is printed as one.

    @property
    def rows(self) -> np.ndarray | None:
        """What is printed as rows, if it is not the weights."""
        return np.sign(self.weights) if self.are_amounts and self.weights is not None else None

    @property
    def squares(self) -> np.ndarray | None:
        """Each row's w² / cases."""
        weights, cases = self.weights, self.cases
        if cases is None:
            return None if weights is None else weights**2
        return 1 / cases if weights is None else weights * (weights / np.where(cases > 0, cases, 1))

    @classmethod
    def of(cls, evidence: Evidence, weights: np.ndarray | None) -> Weighing:
        if weights is None and evidence.n_cases == evidence.table.n_rows:
            return cls()
        are_amounts = weights is not None and not evidence.has_counts and (weights != 1).any()
        return cls(weights, evidence.observations, bool(are_amounts))


def weigh_rows(
    model: PrintedModel, X: Any, target: np.ndarray, weights: np.ndarray | None
) -> Weighing:
    """`target` holds class codes or values, and weights are as given."""
    kept = np.arange(len(target)) if weights is None else np.flatnonzero(weights)
    is_large = len(kept) > _MANY_ROWS and not model.provenance.grouped_by
    if weights is None:
        if is_large and not _shows_repeats(_probe(model, X, target, kept)):
            return Weighing()
        return Weighing.of(_evidence(model, X, target, None, None), None)
    cases = np.sign(weights)
    if not len(kept):
        return Weighing(weights, cases)
    # Whole numbers may be the counts of an aggregated table, which only all its rows can show.
    if is_large and (model.provenance.has_amounts or (weights != np.floor(weights)).any()):
        probe = _probe(model, X, target, kept)
        inputs = pd.DataFrame(dict(enumerate(probe.table.columns)))
        if len(inputs) and not (_shows_repeats(probe) or inputs.duplicated().any()):
            return Weighing(weights, cases, bool((weights != cases).any()))
    evidence = _evidence(model, X, target, weights, None if weights.all() else kept)
    cases[kept] = evidence.observations
    return Weighing.of(evidence, weights[kept])._replace(weights=weights, cases=cases)


def _shows_repeats(probe: Evidence) -> bool:
    return bool(probe.observations.min() < 0.999)


def _probe(model: PrintedModel, X: Any, target: np.ndarray, rows: np.ndarray) -> Evidence:
    """Of a sample of each class, in which to look for copies without sorting all rows.

    Among 16 √n of n rows, a copy of one row in forty would show nineteen times in twenty.
    """
    rng = np.random.default_rng(0)
    is_binary = len(model.classes or ()) == 2
    sides = [rows[target[rows] == code] for code in (0, 1)] if is_binary else [rows]
    probes = [rng.choice(own, min(len(own), int(16 * len(own) ** 0.5)), False) for own in sides]
    return _evidence(model, X, target, None, np.concatenate(probes))


def _evidence(
    model: PrintedModel, X: Any, target: np.ndarray, weights: np.ndarray | None, rows: Any
) -> Evidence:
    """Of these rows, or of all."""
    if rows is not None:
        target, weights = target[rows], None if weights is None else weights[rows]
    n_classes = 0
    if model.classes is not None:
        is_present = np.bincount(target) > 0
        target, n_classes = (is_present.cumsum() - 1).take(target), int(is_present.sum())
    table, groups = _all_inputs(model, X, target, rows), None
    names, grouped_by = [field.name for field in table.fields], model.provenance.grouped_by
    if grouped_by and set(grouped_by) <= set(names):
        groups = Groups.by(table, list(map(names.index, grouped_by)))
    return Evidence(table, target, weights, n_classes, groups, model.columns)


def _all_inputs(model: PrintedModel, X: Any, target: np.ndarray, rows: Any) -> Table:
    """Every input that X has, since rows that agree only in the tested ones are no copies."""
    if isinstance(X, Table):
        return X if rows is None else X.take(rows)
    frame = open_frame(X)
    names = list(map(str, frame.labels or range(frame.n_columns)))
    if not model.schema.named and len(names) == len(model.schema.fields):
        names = list(model._fields)
    known = model._fields.keys() & names if model.provenance.learned else None
    fields, columns = [], []
    for position, name in enumerate(names):
        if known and name not in known and name not in model.provenance.grouped_by:
            continue
        with suppress(CellError, ValueError):  # No model could learn from such a column.
            array = frame.array(position)
            if rows is not None:
                array = array.take(rows) if hasattr(array, "take") else array[rows]
            column = read_column(array)
            if name in model.columns or not _is_target(column.values, target):
                kind = Kind.NOMINAL if column.is_coded else column.kind
                fields.append(Field(name, kind, tuple(column.levels)))
                columns.append(column.values)
    return Table(Schema(tuple(fields)), columns, len(target))


def _is_target(values: np.ndarray, target: np.ndarray) -> bool:
    """Whether a column is the target itself, in any coding. It would hide that outputs differ."""
    for rows in (slice(256), slice(None)):
        both = pd.factorize(values[rows])[0], pd.factorize(target[rows])[0]
        if not np.array_equal(*both):
            return False
    return True
