"""Holds an estimator's input to scikit-learn's contract: the training columns, in their order."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from cuboidrules.tables.frames import Frame, open_frame
from cuboidrules.tables.naming import chosen_positions
from cuboidrules.tables.table import Table


def remember_columns(estimator: Any, X: Any, n_columns: int) -> None:
    """Set `n_features_in_` and, if X has names, `feature_names_in_`."""
    estimator.n_features_in_ = n_columns
    estimator.__dict__.pop("feature_names_in_", None)
    if names := _text_names(X):
        estimator.feature_names_in_ = np.array(names, dtype=object)


def declared_inputs(X: Any, table: Table, categorical_features: Any) -> set[str]:
    """The columns whose kind the user has named. None of them is taken for an identifier."""
    names = [field.name for field in table.fields]
    if categorical_features is None and not getattr(X, "attrs", None):
        return set()
    is_read = isinstance(X, Table)
    frame = Frame(X.n_rows, len(names), names, X.columns.__getitem__) if is_read else open_frame(X)
    flagged = {name for name, remark in frame.remarks.items() if remark.get("role") == "input"}
    return flagged | {names[at] for at in chosen_positions(categorical_features, frame, names)}


def check_columns(estimator: Any, X: Any) -> None:
    """Refuse other columns than in training. Where one side lacks names, they go by position."""
    if not hasattr(estimator, "rules_"):
        check_is_fitted(estimator)
    names, trained = _text_names(X), getattr(estimator, "feature_names_in_", None)
    if names and trained is not None:
        if names != trained.tolist():
            validate_data(estimator, X, reset=False, skip_check_array=True)
        return
    title = type(estimator).__name__
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {shape[1]} features, but {title} is expecting "
            f"{estimator.n_features_in_} features as input."
        )
    if names and not estimator.rules_.schema.named:
        own = [field.name for field in estimator.rules_.schema.fields]
        if names != own and sorted(names) == sorted(own):
            raise ValueError(
                f"{title} was fitted without feature names, and X has its x0, x1, ... in another "
                "order. Put them in order, or pass X.to_numpy() to go by position."
            )
        warnings.warn(
            f"X has feature names, but {title} was fitted without feature names", stacklevel=3
        )
    elif trained is not None and not _has_keys(X):
        warnings.warn(
            f"X does not have valid feature names, but {title} was fitted with feature names",
            stacklevel=3,
        )


def _has_keys(X: Any) -> bool:
    """Dicts and structured arrays are matched by name, though scikit-learn sees none."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, Mapping | Table) or bool(
        getattr(getattr(X, "dtype", None), "names", None)
    )


def _text_names(X: Any) -> list[str] | None:
    is_pandas = hasattr(X, "iloc") and hasattr(X, "columns")
    names = X.columns.tolist() if is_pandas else getattr(X, "column_names", None)
    names = list(getattr(X, "columns", ())) if names is None else names
    return names if names and all(isinstance(name, str) for name in names) else None
