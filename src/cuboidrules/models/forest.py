"""Several rule lists that predict together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cuboidrules.models.model import Model
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule_list import RuleList
from cuboidrules.tables.schema import Field, Schema
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.export.json_lists import forest_json
lazy from cuboidrules.export.text import forest_text

_BLOCK_ROWS = 32_768  # Every list takes its turn on one block while that is in the cache.


@dataclass(frozen=True, repr=False)
class RuleForest(Model):
    """Lists that predict together: the mean of their class shares, or of their outputs.

    It is the `rules_` of the forest estimators, and a sequence of its lists.

    Parameters
    ----------
    lists : tuple of RuleList
        They have the same columns and classes.
    """

    lists: tuple[RuleList, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "lists", tuple(self.lists))
        if not self.lists:
            raise ValueError("A forest needs at least one list.")
        shapes = {
            (member.classes, tuple((field.name, field.kind) for field in member.schema.fields))
            for member in self.lists
        }
        if len(shapes) > 1:
            raise ValueError("The lists of a forest must have the same columns and classes.")

    def __len__(self) -> int:
        return len(self.lists)

    def __iter__(self) -> Iterator[RuleList]:
        return iter(self.lists)

    def __getitem__(self, index: int) -> RuleList:
        return self.lists[index]

    @property
    def classes(self) -> tuple[Any, ...] | None:
        """The labels, or None for regression."""
        return self.lists[0].classes

    @property
    def target(self) -> str | None:
        """The name of the predicted column."""
        return self.lists[0].target

    @property
    def provenance(self) -> Provenance:
        """Where the lists came from."""
        return self.lists[0].provenance

    @property
    def n_conditions(self) -> int:
        """The size of all lists together."""
        return sum(member.n_conditions for member in self.lists)

    @cached_property
    def schema(self) -> Schema:
        """The lists' schemas united: each keeps only the symbols of the columns that it tests."""
        tested: dict[str, Field] = {}
        for member in self.lists:
            for field in member._tested_fields:
                known = tested.setdefault(field.name, field)
                if known.symbols != field.symbols:
                    symbols = tuple(dict.fromkeys(known.symbols + field.symbols))
                    tested[field.name] = replace(known, symbols=symbols)
        first = self.lists[0].schema
        return Schema(tuple(tested.get(field.name, field) for field in first.fields), first.named)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that any list tests, in training order."""
        used = {name for member in self.lists for name in member.columns}
        return tuple(field.name for field in self.schema.fields if field.name in used)

    def _predict(self, X: Any) -> np.ndarray:
        if self.classes is None:
            return self._average(X, [member._outputs for member in self.lists])
        return label_array(self.classes).take(self._predict_proba(X).argmax(axis=1))

    def _predict_proba(self, X: Any) -> np.ndarray:
        return self._average(X, [member._shares for member in self.lists])

    def _apply(self, X: Any) -> np.ndarray:
        table = self._read(X)
        return np.column_stack([member.apply(table) for member in self.lists])

    def _average(self, X: Any, by_rule: list[np.ndarray]) -> np.ndarray:
        table = self._read(X)
        totals = np.zeros((table.n_rows, *by_rule[0].shape[1:]))
        for start in range(0, table.n_rows, _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = table.take(rows)
            for member, values in zip(self.lists, by_rule, strict=True):
                totals[rows] += values.take(member.apply(block), axis=0)
        totals /= len(self.lists)
        return totals

    def to_text(self) -> str:
        """Print every list in turn.

        Returns
        -------
        str
            Each list in it reads back as a `RuleList`.
        """
        return forest_text(self)

    def to_json(self) -> str:
        """Save the whole model.

        Returns
        -------
        str
            Versioned JSON, which `cuboidrules.from_json` loads.
        """
        return forest_json(self)
