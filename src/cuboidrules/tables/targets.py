"""Reads what comes with a table: class labels, numeric targets and row weights."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
lazy from sklearn.exceptions import DataConversionWarning

from cuboidrules.tables.cells import CellError, in_order, is_number
from cuboidrules.tables.columns import Column, as_numeric, library_of, read_column
from cuboidrules.tables.frames import as_array, open_frame, unwrapped
from cuboidrules.tables.schema import Kind

_LARGEST_VALUE = 1e140  # Sums of squares must stay finite.
_NUMPY_LABELS = (int, float, np.number, np.bool_, np.datetime64)


class ContinuousTargetError(ValueError):
    """Class labels were expected, and fractions were found."""


@dataclass(frozen=True)
class WeightTotals:
    """What decides how weights are rescaled. Totals of a table's parts add up."""

    total: float
    n_positive: int
    are_whole: bool

    @classmethod
    def of(cls, weights: np.ndarray) -> WeightTotals:
        are_whole = bool((weights == np.floor(weights)).all())
        # Only `fsum` adds fractions to the same total in any order.
        total = float(weights.sum()) if are_whole else math.fsum(weights.data)
        return cls(total, int(np.count_nonzero(weights)), are_whole)

    def __add__(self, other: WeightTotals) -> WeightTotals:
        are_whole = self.are_whole and other.are_whole
        return WeightTotals(self.total + other.total, self.n_positive + other.n_positive, are_whole)

    @property
    def rescaling(self) -> float:
        if not self.n_positive:
            raise ValueError(
                "Every sample weight is zero. Give at least one row a positive weight."
            )
        return 1.0 if self.are_whole else self.n_positive / self.total


def target_name(y: Any) -> str | None:
    """The name of a series or of a one-column frame."""
    if isinstance(y, pd.Series) or (library_of(y) == "polars" and hasattr(y, "name")):
        labels = [y.name]
    else:
        labels = list(getattr(y, "column_names" if library_of(y) == "pyarrow" else "columns", ()))
    return labels[0] if len(labels) == 1 and isinstance(labels[0], str) and labels[0] else None


def read_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, in the user's own type, and each row's position in them (int32)."""
    array, title = _one_column(y, n_rows), _title(y)
    dtype = array.dtype if isinstance(array, np.ndarray) and array.dtype != object else None
    if dtype is not None and dtype.kind == "f":
        _refuse_fractions(array, title)  # Early, before each distinct value becomes a level.
    column = _read(array, title, coded=True)
    present, has_missing = column.present()
    if has_missing:
        raise _missing_target(title, column.missing())
    labels = [column.levels[position] for position in present]
    floats = [label for label in labels if is_number(label) and not isinstance(label, int)]
    if floats and not isinstance(array, pd.Categorical):
        _refuse_fractions(np.array(floats, dtype=np.float64), title)
    classes = in_order(dict.fromkeys(labels))
    code_of = {label: code for code, label in enumerate(classes)}
    lookup = np.array([code_of.get(level, 0) for level in column.levels], dtype=np.int32)
    typed = label_array(classes) if dtype is None else np.array(classes, dtype=dtype)
    return typed, lookup.take(column.values)


def label_array(labels: Sequence[Any]) -> np.ndarray:
    """Labels as an array: of numbers or booleans if all are, else of the objects themselves."""
    types = set(map(type, labels))
    if len(types) == 1 and isinstance(labels[0], _NUMPY_LABELS) and not isinstance(labels[0], Enum):
        array = np.array(labels)
        if array.dtype.kind != "f" or types != {int}:  # Floats would round the largest integers.
            return array
    return np.fromiter(labels, dtype=object, count=len(labels))


def label_tuple(classes: Any) -> tuple[Any, ...]:
    """Labels as plain Python values, where there is one that keeps their meaning."""
    return tuple(
        label.item() if isinstance(label, np.generic) and label.dtype.kind not in "Mm" else label
        for label in classes
    )


def read_values(y: Any, n_rows: int) -> np.ndarray:
    """A numeric target as float64."""
    title = _title(y)
    values = _numbers(_one_column(y, n_rows), title, "Convert it, or use a classifier.")
    if n_rows and not -_LARGEST_VALUE <= values.min() <= values.max() <= _LARGEST_VALUE:
        if np.isnan(values).any():
            raise _missing_target(title, np.isnan(values))
        raise ValueError(
            f"{title} contains infinity or a value beyond {_LARGEST_VALUE:g}, first in row "
            f"{(abs(values) > _LARGEST_VALUE).argmax()}. Drop such rows, or rescale the target."
        )
    return values


def read_raw_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Weights as given, checked to be finite and not negative."""
    if is_number(sample_weight):
        sample_weight = np.full(n_rows, float(sample_weight))
    array = _unwrapped(sample_weight)
    shape = array.shape if isinstance(array, np.ndarray) else (len(array),)
    if shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {shape}, but X has {n_rows} rows. Give one weight per row."
        )
    weights = _numbers(array, "sample_weight", "Give one number per row.")
    if n_rows and not 0 <= weights.min() <= weights.max() < np.inf:
        row = (~np.isfinite(weights) | (weights < 0)).argmax()
        raise ValueError(
            f"sample_weight is {weights[row]} in row {row}. Negative values, NaN and infinity are "
            "not allowed; use 0 to leave a row out."
        )
    return weights


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Whole numbers count as repeated rows. Other weights get mean 1 over the rows that count."""
    if sample_weight is None:
        return None
    weights = read_raw_weights(sample_weight, n_rows)
    totals = WeightTotals.of(weights)
    if totals.rescaling == 1:
        return weights
    if ((weights == weights.max()) | (weights == 0)).all():
        return np.sign(weights)  # Exactly 1, where the product could miss it.
    return weights * totals.rescaling


def _title(y: Any) -> str:
    name = target_name(y)
    return "The target y" if name is None else f"The target {name!r}"


def _unwrapped(values: Any) -> Any:
    if isinstance(values, pd.Series | pd.Index):
        return unwrapped(values)
    is_foreign = library_of(values) in ("polars", "pyarrow") and not hasattr(values, "columns")
    return values if is_foreign or isinstance(values, ExtensionArray) else as_array(values)


def _one_column(y: Any, n_rows: int) -> Any:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise ValueError(
            f"y must hold the target's values, not its name. Pass table[{y!r}] as y, and the "
            "other columns as X."
        )
    if library_of(y) == "scipy":
        raise TypeError("y is sparse, but dense data is required. Convert it with y.toarray().")
    is_frame = not isinstance(y, pd.Series) and hasattr(y, "columns")
    array = y if is_frame else _unwrapped(y)
    shape = array.shape if is_frame or isinstance(array, np.ndarray) else (len(array),)
    if shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected. Pass y as 1d."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        array = open_frame(array).array(0)
    elif len(shape) != 1:
        raise ValueError(
            f"y should be a 1d array, got an array of shape {shape} instead. "
            "Pass the values of one target column."
        )
    if shape[0] != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{n_rows}, {shape[0]}]. "
            "Give one target value for each row of X."
        )
    return array


def _read(array: Any, title: str, coded: bool) -> Column:
    try:
        return read_column(array, coded)
    except (CellError, ValueError) as error:
        raise ValueError(f"{title} {error}") from None


def _numbers(array: Any, title: str, remedy: str) -> np.ndarray:
    column = _read(array, title, coded=False)
    if column.is_coded:
        column = as_numeric(column, booleans=True)
    if column.kind is not Kind.NUMBER:
        found = next((repr(cell) for cell in column.levels if not is_number(cell)), "dates")
        raise ValueError(f"{title} must hold numbers, but it holds {found}. {remedy}")
    return np.ascontiguousarray(column.values, dtype=np.float64)


def _refuse_fractions(values: np.ndarray, title: str) -> None:
    if np.isinf(values).any():
        raise ValueError(f"{title} contains infinity, which is no class. Drop those rows.")
    fractions = values > np.floor(values)
    if fractions.any():
        raise ContinuousTargetError(
            f"Unknown label type: continuous. {title} holds fractions such as "
            f"{values[fractions.argmax()]:g}. Use a regressor, or turn the classes into text."
        )


def _missing_target(title: str, missing: np.ndarray) -> ValueError:
    return ValueError(
        f"{title} is missing (NaN or None) in {missing.sum():,} of {len(missing):,} rows, first in "
        f"row {missing.argmax()}. Drop those rows, or fill them in."
    )
