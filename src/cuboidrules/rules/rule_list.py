"""An ordered list of IF-THEN rules that predicts by itself."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from cuboidrules.extras import needs_extra
from cuboidrules.formats.pmml import list_pmml
from cuboidrules.formats.python import list_python
from cuboidrules.formats.text import list_text
from cuboidrules.formats.wording import rule_text
from cuboidrules.rules.matcher import Matcher
from cuboidrules.rules.ordered import OrderedRules
from cuboidrules.rules.rule import ClassTally, Rule
from cuboidrules.tables.naming import AbsentColumnError
from cuboidrules.tables.schema import Field
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array


class RuleList(OrderedRules):
    """IF-THEN rules in order. The first rule that holds decides a row; `default` is ELSE."""

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, index: Any) -> Any:
        return self.rules[index]

    def __getstate__(self) -> dict[str, Any]:
        # Derived arrays are rebuilt on first use, so a pickle is the same before and after it.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    # Predicting

    def predict(self, X: Any) -> np.ndarray:
        """Each row's THEN. Only the columns that the rules test are needed."""
        return self.outputs.take(self.apply(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's class shares, weighted and smoothed, in the order of `classes`."""
        return self.shares.take(self.apply(X), axis=0)

    def apply(self, X: Any) -> np.ndarray:
        """The index of the rule that decides each row. ELSE is `len(self)`."""
        return self._matcher.match(self._read(X))

    @cached_property
    def outputs(self) -> np.ndarray:
        """The THEN of each rule, and last of ELSE."""
        outputs = [rule.output for rule in self.all_rules]
        if self.classes is None:
            return np.array(outputs, dtype=np.float64)
        return label_array(self.classes).take(self.output_codes)

    @cached_property
    def output_codes(self) -> np.ndarray:
        """The position in `classes` of each rule's THEN, and last of ELSE's."""
        code_of = {label: code for code, label in enumerate(self.classes or ())}
        return np.array([code_of[rule.output] for rule in self.all_rules])

    @cached_property
    def shares(self) -> np.ndarray:
        """The class shares of each rule, and last of ELSE."""
        if self.classes is None:
            raise ValueError("These rules predict a number, so they have no class shares.")
        shares = [r.tally.shares for r in self.all_rules if isinstance(r.tally, ClassTally)]
        if len(shares) <= len(self):
            raise ValueError(
                "These rules have no counts to take class shares from. "
                "Count them first: rules = rules.recount(X, y)."
            )
        return np.array(shares)

    @property
    def tested_fields(self) -> list[Field]:
        """The fields of `columns`, each listing every symbol that a rule names."""
        return [field for field in self._matcher.schema.fields if field.name in self._matcher.names]

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher([rule.conditions for rule in self.rules], self.schema)

    @cached_property
    def _knows_column_order(self) -> bool:
        # Text names only the tested columns, in no set order. Only fitting sees a whole table.
        is_learned = any(rule.cluster is not None for rule in self.rules)
        return is_learned or not self.schema.named or len(self.columns) < len(self.schema.fields)

    def _read(self, X: Any) -> Table:
        try:
            return self._matcher.read(X, self._knows_column_order)
        except AbsentColumnError as error:
            index, rule = next(
                (index, rule)
                for index, rule in enumerate(self.rules)
                if any(condition.column == error.column for condition in rule.conditions)
            )
            words = rule_text(rule, {field.name: field for field in self.schema.fields})
            raise ValueError(f"{error} Rule {index} needs it: {words}") from None

    # Questioning

    # Editing

    # Text and JSON

    def to_text(self) -> str:
        """The rules as people read them. `from_text` reads them back."""
        return list_text(self)

    __str__ = __repr__ = to_text

    # Exports and views

    def to_sql(self, dialect: str = "sqlite", output: str = "label", label: Any = None) -> str:
        """One flat CASE expression for "sqlite", "duckdb", "postgres" or "mysql".

        It gives the `output`: the "label", the deciding "rule" as `apply` does, or the "proba" of
        the class `label`. Of two classes that is by default the second, `predict_proba(X)[:, 1]`.
        """
        with needs_extra("sql", "to_sql"):
            from cuboidrules.formats.sql import list_sql
        return list_sql(self, dialect, output, label)

    def to_python(self, output: str = "label", label: Any = None) -> str:
        """The source of `predict(row)` over a dict. `output` and `label` are as in `to_sql`."""
        return list_python(self, output, label)

    def to_pmml(self) -> str:
        """A PMML 4.4 document that gives the prediction, class shares and the deciding rule."""
        return list_pmml(self)
