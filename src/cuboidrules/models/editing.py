"""Fits a new rule into a list's schema and classes."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cuboidrules.cuboids.conditions import Condition, Interval, SymbolSet
from cuboidrules.models.rule import Rule
from cuboidrules.tables.cells import as_symbols, in_order, is_number
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.schema import Field, Kind, Schema
lazy from cuboidrules.models.rule_list import RuleList


def position_of(index: int, n_places: int) -> int:
    """A rule's position, counted from 0 or, if negative, from the end."""
    if not -n_places <= operator.index(index) < n_places:
        places = f"positions run from 0 to {n_places - 1}" if n_places else "the list has no rules"
        raise IndexError(f"There is no position {index}: {places}. ELSE always stays last.")
    return index % n_places


def with_rules(model: RuleList, rules: Sequence[Rule]) -> RuleList:
    """One change can send rows to any later rule, so no count or constraint survives it."""
    *uncounted, default = (replace(rule, tally=None) for rule in (*rules, model.default))
    provenance = model.provenance.after_edit()
    edited = replace(model, rules=tuple(uncounted), default=default, provenance=provenance)
    if model._knows_column_order:
        return edited
    # A typed list's schema stays what its text would give.
    return replace(edited, schema=Schema(tuple(edited._fields[name] for name in edited.columns)))


def with_rule_first(model: RuleList, rule: Rule | str) -> RuleList:
    """The list with a new first rule, and with any column or symbol that the rule brings."""
    if isinstance(rule, str):
        return _with_text_first(model, rule)
    if not isinstance(rule, Rule):
        raise TypeError(f"A rule is a Rule, or text such as 'IF age > 70 THEN stay', not {rule!r}.")
    if not rule.conditions:
        raise ValueError("A rule needs at least one condition: only ELSE has none.")
    fields = {field.name: field for field in model.schema.fields}
    for condition in rule.conditions:
        if condition.column not in fields and model._knows_column_order:
            raise ValueError(
                f"The model has no column {condition.column!r}."
                f"{suggestion(condition.column, fields)}"
            )
        fields[condition.column] = _field_for(condition, fields.get(condition.column))
    schema = Schema(tuple(fields.values()), model.schema.named)
    rule = Rule(tuple(rule.conditions), _own_output(model, rule.output))
    return replace(model, rules=(rule, *model.rules), schema=schema)


def _with_text_first(model: RuleList, text: str) -> RuleList:
    # The whole list is read again, since one more test can settle what kind a typed column is.
    like = model if model._knows_column_order else None
    parsed = model.from_text(f"{text}\n{model}", like)
    if len(parsed.rules) != len(model.rules) + 1:
        raise ValueError("Give one rule at a time, such as 'IF age > 70 THEN stay'.")
    origins = [None, *(rule.cluster for rule in model.rules)]
    rules = (replace(r, cluster=origin) for r, origin in zip(parsed.rules, origins, strict=True))
    return replace(
        model,
        rules=tuple(rules),
        default=parsed.default,
        schema=parsed.schema,
        classes=parsed.classes,
    )


def as_regression(model: RuleList) -> RuleList | None:
    """Uncounted rules with whole-number THENs may have been meant as a regression."""
    rules = model._all_rules
    if model.provenance.learned or not all(r.tally is None and is_number(r.output) for r in rules):
        return None
    *numeric, default = (replace(rule, output=float(rule.output)) for rule in rules)
    return replace(
        model, rules=tuple(numeric), default=default, classes=None, class_weights=None, event=None
    )


def _own_output(model: RuleList, output: Any) -> Any:
    if model.classes is None:
        if not is_number(output) or not math.isfinite(output):
            raise ValueError(f"These rules predict a number, so THEN cannot be {output!r}.")
        return float(output)
    if output not in model.classes:
        raise ValueError(
            f"THEN {output!r} is none of the classes {', '.join(map(repr, model.classes[:20]))}."
            f"{suggestion(str(output), map(str, model.classes))}"
        )
    return model.classes[model.classes.index(output)]


def _field_for(condition: Condition, field: Field | None) -> Field:
    name = condition.column
    if field is None:
        kind = Kind.NUMBER if isinstance(condition, Interval) else Kind.NOMINAL
        field = Field(name, kind, had_missing=True, has_unlisted=kind is Kind.NOMINAL)
    if isinstance(condition, Interval):
        if field.kind is Kind.NOMINAL:
            raise ValueError(f"Column {name!r} has no order. Test it with =, != or in.")
        if math.isnan(condition.lower) or math.isnan(condition.upper):
            raise ValueError(f"A bound on {name!r} is NaN. Test for that with `is missing`.")
    elif isinstance(condition, SymbolSet):
        symbols = as_symbols(list(condition.symbols))
        if field.kind is Kind.NOMINAL:
            return replace(field, symbols=tuple(in_order({*field.symbols, *symbols})))
        for symbol in symbols:
            if not (symbol in field.symbols if field.kind is Kind.ORDINAL else is_number(symbol)):
                raise ValueError(
                    f"Column {name!r} cannot hold {symbol!r}."
                    f"{suggestion(str(symbol), map(str, field.symbols))}"
                )
    return field
