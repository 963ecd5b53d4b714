"""Reads the parameters that shape a model, and refuses those that contradict the table."""

import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.cuboids.conditions import Condition, SymbolSet
from cuboidrules.estimators.base import Job
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.ordering import directions_of
from cuboidrules.models.rule import Rule
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.wording import percent_text
from cuboidrules.search.constraints import Constraints, FixedRule
from cuboidrules.tables.cells import in_order
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.table import Table

_QUOTED_OR_COMMENT = re.compile(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`]*`|#.*""")


def event_code(pos_label: Any, classes: tuple[Any, ...] | None) -> int | None:
    """The position of the event among the classes."""
    if pos_label is None or classes is None:
        return None
    if len(classes) > 2:
        raise ValueError(
            f"pos_label needs two classes, but the target has {len(classes)}. "
            f"Leave it out, or fit to y == {pos_label!r}."
        )
    if pos_label not in classes:
        recoded = (
            " scikit-learn recodes labels to 0 and 1 in cross_val_predict, stacking, voting and "
            f"bagging. There, pass y == {pos_label!r} as the target, with pos_label=1."
        )
        raise ValueError(
            f"pos_label is {pos_label!r}, but the classes are {list(classes)}."
            + recoded * (classes == (0, 1))
        )
    return classes.index(pos_label)


def least_rows(min_rows: Any, n_rows: float) -> float:
    """`min_rows` as a number of rows."""
    is_number = isinstance(min_rows, Real) and not isinstance(min_rows, bool)
    if not is_number or not 0 < min_rows < np.inf or (min_rows > 1 and min_rows % 1):
        raise ValueError(
            f"min_rows must be a whole number of rows, or a share below 1, not {min_rows!r}."
        )
    return float(np.ceil(min_rows * n_rows - 1e-9) if min_rows < 1 else min_rows)


def with_budget(constraints: Constraints, budget: Any, job: Job) -> Constraints:
    """The same wishes for a list whose rules flag. Fixed rules that flag spend the budget too."""
    classes = job.classes
    if isinstance(budget, bool) or not isinstance(budget, Real) or not 0 < float(budget) < 1:
        raise ValueError(f"budget must be a share between 0 and 1, such as 0.05, not {budget!r}.")
    if classes is not None and len(classes) != 2:
        raise ValueError(f"budget needs two classes, but the target has {len(classes)}.")
    if classes and not constraints.is_falling:
        constraints = constraints.falling_for(job.rarer_class)
    is_flagged = np.zeros(job.table.n_rows, bool)
    for rule in reversed(constraints.fixed_rules):
        is_flagged[rule.covers] = not classes or rule.output == classes[constraints.event]
    spent = np.average(is_flagged, weights=job.weighing.rows)
    if spent > budget:
        raise ValueError(
            f"budget is {budget:g}, but the fixed_rules alone flag {percent_text(spent)} of the "
            "rows. Raise the budget."
        )
    return replace(constraints, budget=float(budget - spent))


def monotonic_directions(
    choice: Any, fields: tuple[Field, ...], classes: tuple[Any, ...] | None, has_event: bool
) -> np.ndarray:
    """1, -1 or 0 for each column."""
    names = [field.name for field in fields]
    if choice is None:
        return np.zeros(len(names), np.int64)
    if isinstance(choice, Mapping | pd.Series):
        by_name = {str(name): direction for name, direction in choice.items()}
        for name in sorted(by_name.keys() - set(names)):
            hint = suggestion(name, names)
            raise ValueError(f"monotonic_cst names {name!r}, but X has no such column.{hint}")
        choice = [by_name.get(name, 0) for name in names]
    if np.ndim(choice) != 1 or len(choice) != len(names):
        raise ValueError(
            f"monotonic_cst must be a dict, or have one value for each of the {len(names)} columns."
        )
    for field, sign in zip(fields, choice, strict=True):
        if sign not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst of {field.name!r} must be 1, -1 or 0, not {sign!r}.")
        if sign and field.kind is Kind.NOMINAL and not set(field.symbols) <= {False, True}:
            raise ValueError(
                f"monotonic_cst names {field.name!r}, whose symbols have no order. "
                "Make it an ordered category, or leave it out."
            )
    if any(choice) and classes is not None:
        if len(classes) > 2:
            raise ValueError(f"monotonic_cst needs two classes, but the target has {len(classes)}.")
        if not has_event and not (set(classes) <= {0, 1} or set(classes) <= {-1, 1}):
            raise ValueError(
                f"monotonic_cst needs pos_label, to say which of {list(classes)} is the event."
            )
    return np.array(choice, np.int64)


def fixed_text(given: Any, model: type, example: str) -> str:
    """`fixed_rules` as text, which is empty if there are none. It may be lines, or a `model`."""
    if isinstance(given, list | tuple):
        given = "\n".join(map(str, given))
    if given is not None and not isinstance(given, str | model):
        raise ValueError(f"fixed_rules must be text such as {example!r}, not {given!r}.")
    return "" if given is None else str(given).rstrip()


def read_fixed_rules(
    text: Any, table: Table, classes: tuple[Any, ...] | None, monotonic: np.ndarray
) -> tuple[FixedRule, ...]:
    """The IF rules of some text. An ELSE in it is ignored, as the rest is to be learned."""
    if not (text := fixed_text(text, RuleList, "IF age < 21 THEN bad")):
        return ()
    like = RuleList((), Rule((), classes[0] if classes else 0.0), table.schema, classes)
    rules = _parsed(text, like)
    if unknown := [rule.output for rule in rules if classes and rule.output not in classes]:
        raise ValueError(
            f"fixed_rules give {unknown[0]!r}, but the classes are {list(classes or ())}."
        )
    signs = dict(zip((field.name for field in table.fields), monotonic.tolist(), strict=True))
    fixed = []
    for rule in rules:
        directions = directions_of(rule.conditions, signs, rules.schema.fields)
        if len(directions) > 1:
            raise ValueError(
                f"fixed_rules and monotonic_cst contradict each other: a row can both enter and "
                f"leave this rule by moving one way. {rule}"
            )
        matcher = Matcher([rule.conditions], rules.schema)
        covers = matcher.match(matcher.read(table)) == 0
        fixed.append(FixedRule(rule.conditions, rule.output, sum(directions), covers, rules.schema))
    return tuple(fixed)


def schema_with(pooled: Schema, tests: list[Condition], written: Schema) -> Schema:
    """The training columns, for fixed rules too. These may name a symbol too rare to learn from."""
    fields = []
    for field, known in zip(pooled.fields, written.fields, strict=True):
        own = [test for test in tests if test.column == field.name]
        if own and known.kind is Kind.NOMINAL:
            named = (test.symbols for test in own if isinstance(test, SymbolSet))
            field = replace(field, symbols=tuple(in_order(set(field.symbols).union(*named))))
        if known.kind is Kind.NUMBER and own and {*known.special_values} != {*field.special_values}:
            raise ValueError(
                f"fixed_rules and special_values contradict each other: they give {field.name!r} "
                f"the special values {list(known.special_values)} and {list(field.special_values)}."
            )
        fields.append(known if own and known.kind is not Kind.NOMINAL else field)
    return replace(pooled, fields=tuple(fields))


def _parsed(text: str, like: RuleList) -> RuleList:
    has_else = re.search(r"\bELSE\b(?!\s*IF\b)", _QUOTED_OR_COMMENT.sub("", text), re.IGNORECASE)
    try:
        return RuleList.from_text(text if has_else else f"{text}\n{like}", like)
    except ValueError as error:
        raise ValueError(f"fixed_rules cannot be read. {error}") from None


def check_fixed_directions(
    fixed: tuple[FixedRule, ...], values: np.ndarray, weights: np.ndarray | None, event: Any
) -> None:
    """Refuse fixed rules that move the prediction against `monotonic_cst` by themselves.

    `values` is the target or, if `event` is a label, whether each row has it.
    """
    if not any(rule.direction for rule in fixed):
        return
    deciding = np.argmax([*(rule.covers for rule in fixed), np.ones(len(values), bool)], axis=0)
    weights = np.ones(len(values)) if weights is None else weights
    with np.errstate(invalid="ignore"):
        sums = np.bincount(deciding, weights * values, len(fixed) + 1)
        means: Any = sums / np.bincount(deciding, weights, len(fixed) + 1)
    if event is None:
        means[:-1] = [rule.output for rule in fixed]
    for index, rule in enumerate(fixed):
        if event is not None and (rule.output == event) == (rule.direction > 0):
            continue  # Its THEN is on the right side, whatever its few rows say.
        if (rule.direction * (means[index] - means[index + 1 :]) < 0).any():
            raise ValueError(
                f"fixed_rules and monotonic_cst contradict each other: fixed rule {index} predicts "
                f"{'less' if rule.direction > 0 else 'more'} than the rules or rows after it."
            )
