"""An ordered list of IF-THEN rules that predicts by itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.models import editing
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import ClassTally, Rule
from cuboidrules.models.wording import name_text, rule_text
from cuboidrules.tables.schema import Schema
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.analysis.explanation import explanation_frame
lazy from cuboidrules.analysis.reachability import unreachable_rules
lazy from cuboidrules.export.json_lists import list_json
lazy from cuboidrules.export.parsing import parse_list
lazy from cuboidrules.export.text import list_text


@dataclass(frozen=True, repr=False)
class RuleList(PrintedModel):
    """IF-THEN rules in order. The first rule whose conditions all hold decides a row.

    It is the `rules_` of `CuboidClassifier` and `CuboidRegressor`, and a sequence of its IF rules.

    Parameters
    ----------
    rules : tuple of Rule
        The IF rules.
    default : Rule
        ELSE, which has no conditions.
    schema : Schema
        The input columns.
    classes : tuple or None
        The labels, or None for regression.
    target : str or None
        The name of the predicted column.
    class_weights : tuple of float, or None
        The weights in the class shares, in the order of `classes`.
    event : label or None
        The class that printed rates, reports and `output="proba"` are about.
    provenance : Provenance
        Whether the list was learned or typed, and under which constraints.
    recounted : bool
        True once the figures are no longer those of the training rows.

    Examples
    --------
    >>> rules = RuleList.from_text("IF age > 50 THEN churn ELSE stay")
    >>> rules.predict({"age": [30, 60]}).tolist()
    ['stay', 'churn']
    """

    rules: tuple[Rule, ...]
    default: Rule
    schema: Schema
    classes: tuple[Any, ...] | None = None
    target: str | None = None
    class_weights: tuple[float, ...] | None = None
    event: Any = None
    provenance: Provenance = field(default=Provenance(), compare=False)
    recounted: bool = field(default=False, compare=False)

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._worded)

    def __getitem__(self, index: Any) -> Any:
        return self._worded[index]

    @cached_property
    def _worded(self) -> tuple[Rule, ...]:
        return tuple(rule._worded(rule_text(rule, self._fields)) for rule in self.rules)

    @property
    def _all_rules(self) -> tuple[Rule, ...]:
        """The IF rules and then ELSE, whose index is therefore `len(self)`."""
        return (*self.rules, self.default)

    @property
    def _antecedents(self) -> list[tuple[Condition, ...]]:
        """The conditions of each IF rule."""
        return [rule.conditions for rule in self.rules]

    def _with_antecedents(self, antecedents: Sequence[Any], schema: Schema) -> Self:
        pairs = zip(self.rules, antecedents, strict=True)
        return replace(self, rules=tuple(replace(r, conditions=c) for r, c in pairs), schema=schema)

    @property
    def n_conditions(self) -> int:
        """The size of the list: each printed bound, listed symbol and missing test counts one."""
        return sum(rule.n_conditions for rule in self.rules)

    # Predicting

    @cached_property
    def _outputs(self) -> np.ndarray:
        """The THEN of each rule, and last of ELSE."""
        if self.classes is None:
            return np.array([rule.output for rule in self._all_rules], dtype=np.float64)
        return label_array(self.classes).take(self._output_codes)

    @cached_property
    def _output_codes(self) -> np.ndarray:
        """The position in `classes` of each rule's THEN, and last of ELSE's."""
        code_of = {label: code for code, label in enumerate(self.classes or ())}
        return np.array([code_of[rule.output] for rule in self._all_rules])

    @cached_property
    def _shares(self) -> np.ndarray:
        """The class shares of each rule, and last of ELSE."""
        if self.classes is None:
            raise ValueError("These rules predict a number, so they have no class shares.")
        shares = [r.tally.shares for r in self._all_rules if isinstance(r.tally, ClassTally)]
        if len(shares) <= len(self):
            raise ValueError(
                "These rules have no counts to take class shares from. "
                "Count them first: rules = rules.recount(X, y)."
            )
        return np.array(shares)

    def _predict(self, X: Any) -> np.ndarray:
        return self._outputs.take(self._apply(X))

    def _predict_proba(self, X: Any) -> np.ndarray:
        return self._shares.take(self._apply(X), axis=0)

    def _apply(self, X: Any) -> np.ndarray:
        model = self._with_levels_of(X)
        return model._matcher.match(model._read(X))

    def _needs(self, column: str) -> str:
        index = self._first_line_on(column)
        return f" Rule {index} needs it: {self[index]}"

    # Questioning

    def explain(self, X: Any) -> pd.DataFrame:
        """Say which rule decided each row, and on what values.

        Parameters
        ----------
        X : table

        Returns
        -------
        DataFrame
            With the index of X: `rule`, `prediction`, its `share`, the rule in words as `reason`,
            `flags` for the missing values and symbols that training never had, and the row's own
            value in each tested column. For ELSE, `reason` goes on with up to three facts that
            keep the row out of the nearest rules with another THEN.
        """
        return explanation_frame(self._with_levels_of(X), X)

    def unreachable(self) -> list[int]:
        """Find the rules that no row could ever reach.

        Returns
        -------
        list of int
            Their indices. ELSE is `len(self)`.
        """
        return unreachable_rules(self)

    def notes(self) -> list[str]:
        """State what a reader must know besides the rules: weights, constraints and cut-off.

        Returns
        -------
        list of str
            Sentences of one line each, which text, exports and the report show.
        """
        notes = super().notes()
        if not self.rules:
            return ["No rule was found that beats ELSE.", *notes]
        outputs = {name_text(rule.output) for rule in self._all_rules}
        is_counted = isinstance(self.default.tally, ClassTally)
        if len(outputs) > 1 or not is_counted or self.provenance.decision:
            return notes
        return [
            f"Every THEN is {outputs.pop()}, so these rules rank risk and do not pick a class.",
            "To flag the riskiest rows, use decide with a threshold, costs or a budget.",
            *notes,
        ]

    # Editing. Each method returns a new list, which has no figures until it is recounted.

    def drop(self, index: int, *others: int) -> RuleList:
        """Leave rules out.

        Parameters
        ----------
        index, *others : int
            Their indices.

        Returns
        -------
        RuleList
            Without figures, until it is recounted.
        """
        dropped = {editing.position_of(each, len(self)) for each in (index, *others)}
        return editing.with_rules(self, [r for i, r in enumerate(self) if i not in dropped])

    def move(self, index: int, to: int) -> RuleList:
        """Move one rule.

        Parameters
        ----------
        index, to : int
            Its index before and after.

        Returns
        -------
        RuleList
            Without figures, until it is recounted.
        """
        rules = list(self)
        moved = rules.pop(editing.position_of(index, len(self)))
        rules.insert(editing.position_of(to, len(self)), moved)
        return editing.with_rules(self, rules)

    def add(self, rule: Rule | str, at: int = -1) -> RuleList:
        """Add a rule.

        Parameters
        ----------
        rule : Rule or str
            Such as "IF age > 70 THEN stay".
        at : int, default=-1
            Its index: by default last, just before ELSE.

        Returns
        -------
        RuleList
            Without figures, until it is recounted.
        """
        return editing.with_rule_first(self, rule).move(0, at)

    def replace(self, index: int, rule: Rule | str) -> RuleList:
        """Put a new rule in the place of an old one.

        Parameters
        ----------
        index : int
        rule : Rule or str

        Returns
        -------
        RuleList
            Without figures, until it is recounted.
        """
        position = editing.position_of(index, len(self))
        return self.add(rule, position).drop(position + 1)

    # Text and JSON

    def to_text(self) -> str:
        """Print the rules as people read them.

        Returns
        -------
        str
            Text that `from_text` reads back.
        """
        return list_text(self)

    @classmethod
    def from_text(cls, text: str, like: Any = None) -> RuleList:
        """Read printed or typed rules. Comments are dropped: `recount` gives fresh figures.

        Parameters
        ----------
        text : str
        like : fitted estimator, model or table, optional
            Names and values are then checked against its columns at once. A model also lends its
            classes, class weights and event.

        Returns
        -------
        RuleList

        Raises
        ------
        RuleTextError
            With the line and column of the fault.
        """
        return parse_list(text, like)

    def to_json(self) -> str:
        """Save the whole model.

        Returns
        -------
        str
            Versioned JSON, which `cuboidrules.from_json` loads.
        """
        return list_json(self)
