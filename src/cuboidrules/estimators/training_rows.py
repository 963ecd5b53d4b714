"""Reads the arguments of `fit`, alike for a fit, its folds and its resamples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuboidrules.encoding.evidence import Evidence
from cuboidrules.encoding.groups import Groups
from cuboidrules.encoding.symbols import drop_absent
from cuboidrules.estimators.columns import declared_inputs
from cuboidrules.tables.reading import read_table
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import read_labels, read_raw_weights, read_values, read_weights


@dataclass(frozen=True)
class TrainingRows:
    """The rows whose weight is not zero."""

    table: Table
    classes: np.ndarray | None  # None for regression.
    target: np.ndarray  # Positions in `classes`, or values.
    weights: np.ndarray | None
    groups: Groups | None
    inputs: set[str]  # Columns that must not be taken for identifiers.

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def strata(self) -> np.ndarray:
        """Each row's class, or 0."""
        return self.target if self.n_classes else np.zeros(len(self.target), np.intp)

    def find_cases(self) -> Evidence:
        """Which rows folds and resamples must keep together."""
        if self.table.n_rows < 2:
            raise ValueError("Folds and resamples need at least two rows.")
        return Evidence(
            self.table, self.target, self.weights, self.n_classes, self.groups, self.inputs
        )


def read_rows(
    X: Any, y: Any, weights: Any, groups: Any, classifying: bool, categorical_features: Any
) -> TrainingRows:
    table = read_table(X, categorical_features)
    n_rows, inputs = table.n_rows, declared_inputs(X, table, categorical_features)
    classes, target = read_labels(y, n_rows) if classifying else (None, read_values(y, n_rows))
    weights = None if weights is None else read_raw_weights(weights, n_rows)
    groups = None if groups is None else Groups.given(groups, n_rows)
    if weights is not None and not weights.all():
        read_weights(weights, n_rows)  # Refuses weights that are all zero.
        kept = np.flatnonzero(weights)
        table, target, weights = drop_absent(table.take(kept)), target[kept], weights[kept]
        groups = groups and groups.take(kept)
        if classes is not None:
            present, target = np.unique(target, return_inverse=True)
            classes = classes[present]
    return TrainingRows(table, classes, target, weights, groups, inputs)
