"""What every kind of model has: the interface that estimators, exports and commands use."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from cuboidrules.models.provenance import Provenance
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.naming import AbsentColumnError
from cuboidrules.tables.reading import read_like
from cuboidrules.tables.schema import Field, Schema
lazy from cuboidrules.distributed import partitions


class Model(ABC):
    """A fitted model that predicts, prints and saves without its estimator or training rows.

    A subclass is a frozen dataclass with `repr=False`. It has the attributes below, as fields or
    properties, and implements the abstract methods for tables in memory.

    Attributes
    ----------
    schema : Schema
        The input columns.
    classes : tuple or None
        The labels, or None for regression.
    target : str or None
        The name of the predicted column.
    columns : tuple of str
        The columns that predicting needs, in training order.
    n_conditions : int
        The size: each printed bound, listed symbol and missing test counts one.
    provenance : Provenance
        Where the model came from.
    """

    _applied: ClassVar[str] = "rule"  # The name of a lazy result of `apply`.

    if TYPE_CHECKING:

        @property
        def schema(self) -> Schema: ...
        @property
        def classes(self) -> tuple[Any, ...] | None: ...
        @property
        def target(self) -> str | None: ...
        @property
        def columns(self) -> tuple[str, ...]: ...
        @property
        def n_conditions(self) -> int: ...
        @property
        def provenance(self) -> Provenance: ...
    else:
        provenance = Provenance()

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row's class or number.

        Parameters
        ----------
        X : table
            Only the model's `columns` are needed. A Dask DataFrame gives a lazy result.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self._by_row(X, self._predict, "prediction")

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each row's class probabilities, with any class weights in them.

        Parameters
        ----------
        X : table
            As in `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes`.
        """
        if self.classes is None:
            raise ValueError("These rules predict a number, so they have no class shares.")
        return self._by_row(X, self._predict_proba, self.classes)

    def apply(self, X: Any) -> np.ndarray:
        """Find what decides each row.

        Parameters
        ----------
        X : table
            As in `predict`.

        Returns
        -------
        ndarray
            For a list, the index of the row's rule, where ELSE is `len(self)`. For a forest, that
            index in each list. For a scorecard, how many times each term adds its points to the
            row. For clusters, the index of the deciding one.
        """
        return self._by_row(X, self._apply, self._applied)

    def _read(self, X: Any, is_strict: bool = True) -> Any:
        """The columns that the model needs: a Table, or a narrower Dask DataFrame."""
        schema, by_position = self._reading_schema, self._knows_column_order
        try:
            if is_dask(X):
                return partitions.narrowed(X, schema, self.columns, by_position)
            return read_like(X, schema, self.columns, by_position, is_strict)
        except AbsentColumnError as error:
            raise AbsentColumnError(f"{error}{self._needs(error.column)}", error.column) from None

    @property
    def _knows_column_order(self) -> bool:
        """Whether an array's columns can be matched. Typed rules name only those they test."""
        return self.provenance.learned or not self.schema.named

    @property
    def _tested_fields(self) -> list[Field]:
        """The fields of `columns`, each listing every symbol that a rule names."""
        tested = set(self.columns)
        return [field for field in self._reading_schema.fields if field.name in tested]

    @abstractmethod
    def to_text(self) -> str:
        """The model as people read it."""

    @abstractmethod
    def to_json(self) -> str:
        """The whole model as versioned JSON, which `cuboidrules.from_json` loads."""

    @abstractmethod
    def _predict(self, X: Any) -> np.ndarray: ...

    @abstractmethod
    def _predict_proba(self, X: Any) -> np.ndarray: ...

    @abstractmethod
    def _apply(self, X: Any) -> np.ndarray: ...

    @property
    def _reading_schema(self) -> Schema:
        return self.schema

    def _needs(self, column: str) -> str:
        """A sentence that says what needs an absent column."""
        return ""

    def _by_row(self, X: Any, function: Callable[[Any], np.ndarray], labels: Any) -> Any:
        """`function(X)`, or lazily of each partition, under the name or column `labels`."""
        return partitions.map_rows(self._read(X), function, labels) if is_dask(X) else function(X)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self.to_text()

    def __getstate__(self) -> dict[str, Any]:
        # Derived arrays are rebuilt on first use, so a pickle is the same before and after it.
        own: Any = self
        return {field.name: getattr(self, field.name) for field in fields(own)}
