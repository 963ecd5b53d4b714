"""Decides which symbols of a nominal column a learner may name."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cuboidrules.constants import FEWEST_PRIVATE
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.table import MISSING, UNLISTED, Table

MAX_SYMBOLS = 4000
FEW_SYMBOLS = 12  # A column with no more than these holds no ids, even in a table of a few cases.


def drop_absent(table: Table) -> Table:
    """Forget the symbols and gaps that no row holds, as after leaving rows out."""
    fields, columns = [], []
    for field, column in zip(table.fields, table.columns, strict=True):
        if field.kind is Kind.NOMINAL:
            field, column = _keep_symbols(field, column, _count(field, column, None) > 0)
            has_gaps = (column == MISSING).any()
        else:
            has_gaps = np.isnan(column).any()
        fields.append(replace(field, had_missing=bool(has_gaps)))
        columns.append(column)
    return Table(replace(table.schema, fields=tuple(fields)), columns, table.n_rows)


def without_columns(table: Table, names: Collection[str]) -> Table:
    """These columns keep their place, and say nothing."""
    fields, columns = list(table.fields), list(table.columns)
    for position, field in enumerate(table.fields):
        if field.name in names:
            fields[position] = Field(field.name, Kind.NOMINAL, has_unlisted=True)
            columns[position] = np.full(table.n_rows, UNLISTED, np.int8)
    return Table(replace(table.schema, fields=tuple(fields)), columns, table.n_rows)


def unlist_rare(
    table: Table, target: np.ndarray, weights: np.ndarray | None, groups: np.ndarray | None = None
) -> Table:
    """Pool the symbols that only one case has, so that an id column becomes constant.

    `weights` count each row's cases, unless `groups` tells them apart.
    Past MAX_SYMBOLS, the symbols that say least about the target are pooled too.
    """
    n_cases = table.n_rows if weights is None else weights.sum()
    is_private = (n_cases if groups is None else groups.max() + 1) >= FEWEST_PRIVATE
    fields, columns = list(table.fields), list(table.columns)
    for position, (field, column) in enumerate(zip(table.fields, table.columns, strict=True)):
        if field.kind is not Kind.NOMINAL or len(field.symbols) <= FEW_SYMBOLS * (not is_private):
            continue
        counts = _count(field, column, weights)
        keep = counts >= 2 if groups is None else _is_shared(field, column, groups)
        if keep.sum() > MAX_SYMBOLS:
            strength = _strength(field, column, target, weights, counts) * keep
            keep = np.zeros_like(keep)
            keep[np.argsort(-strength, kind="stable")[:MAX_SYMBOLS]] = True
        if not keep.all():
            field, columns[position] = _keep_symbols(field, column, keep)
            fields[position] = replace(field, has_unlisted=True)
    return Table(replace(table.schema, fields=tuple(fields)), columns, table.n_rows)


def _count(field: Field, column: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    shifted = np.subtract(column, UNLISTED, dtype=np.intp)
    return np.bincount(shifted, weights, len(field.symbols) - UNLISTED)[-UNLISTED:]


def _is_shared(field: Field, column: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether more than one group has each symbol."""
    examples = np.zeros(len(field.symbols) - UNLISTED, groups.dtype)
    examples[column] = groups
    return _count(field, column, groups != examples[column]) > 0


def _strength(
    field: Field,
    column: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray | None,
    counts: np.ndarray,
) -> np.ndarray:
    """Each symbol's squared z-score for the target's mean (of class codes, for classes)."""
    centred = target - np.average(target, weights=weights)
    sums = _count(field, column, centred if weights is None else centred * weights)
    # Rounded, because the order of the rows shows in a sum's last digits.
    return (sums**2 / np.maximum(counts, 1)).astype(np.float32) + 1e-30


def _keep_symbols(field: Field, column: np.ndarray, keep: np.ndarray) -> tuple[Field, np.ndarray]:
    recoded = np.append(np.where(keep, np.cumsum(keep) - 1, UNLISTED), [UNLISTED, MISSING])
    symbols = tuple(field.symbols[position] for position in np.flatnonzero(keep))
    return replace(field, symbols=symbols), recoded.astype(np.int32)[column]
