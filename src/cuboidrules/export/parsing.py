"""Reads rule text into a list. Comments are dropped, so no count outlives an edit."""

import datetime
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.cuboids.conditions import Condition, SymbolSet
from cuboidrules.export.column_reader import ColumnReader, merged
from cuboidrules.export.errors import excerpt, nearest
from cuboidrules.export.grammar import Script, Test, Word, read_script
from cuboidrules.export.text import implied_classes
from cuboidrules.models.literals import read_number, read_time, value_text
from cuboidrules.models.model import Model
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import Rule
from cuboidrules.models.rule_list import RuleList
from cuboidrules.tables.cells import as_symbols, in_order
from cuboidrules.tables.reading import describe_columns
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.symbols import spelled_alike

_NOTATIONS = (".", ",", "ymd", "dmy", "mdy", "?")


def parse_list(text: str, like: Any = None) -> RuleList:
    """`like` is None, a fitted estimator, a model of any kind, or a table."""
    script, model = read_script(text), model_of(like)
    antecedents, schema = read_antecedents(script, like)
    classes, outputs = _outputs(script, model)
    *rules, default = map(Rule, [*antecedents, ()], outputs, strict=True)
    return RuleList(tuple(rules), default, schema, classes, **shared_fit(script, model, classes))


def read_antecedents(script: Script, like: Any) -> tuple[list[tuple[Condition, ...]], Schema]:
    """The conditions of each rule, and the columns as the text and `like` tell them."""
    tests: dict[str, list[Test]] = {}
    for typed in script.antecedents:
        for test in typed:
            tests.setdefault(test.column.text, []).append(test)

    model = model_of(like)
    known: dict[str, Field | None] = dict.fromkeys(tests)
    if model is not None:
        known = {field.name: field for field in model.schema.fields}
    elif like is not None:
        known = describe_columns(like, tests)
    _require_columns(script, known)
    for name, words in script.special_values.items():
        known[name] = _with_special_values(name, words, known)

    readers = {
        name: ColumnReader(on_column, script.levels.get(name, ()), known[name])
        for name, on_column in tests.items()
    }
    fields = {name: reader.field for name, reader in readers.items()}
    antecedents = [
        merged((readers[test.column.text].condition(test) for test in typed), fields)
        for typed in script.antecedents
    ]
    for (what, name), word in script.reading.items():
        if name in fields:
            fields[name] = _with_reading(fields[name], what, word)
    fields = _listing_named_symbols(fields, antecedents, script, keep_others=model is not None)
    if model is None:
        return antecedents, Schema(tuple(fields.values()))
    all_fields = tuple(fields.get(field.name, field) for field in model.schema.fields)
    return antecedents, replace(model.schema, fields=all_fields)


def shared_fit(script: Script, model: Any, classes: tuple[Any, ...] | None) -> dict[str, Any]:
    """The event, and what else a list or scorecard takes from the model that it is like."""
    event = getattr(model, "event", None)
    if script.event:
        if classes is None:
            raise script.event.error("a regression has no event.")
        event = Labels(model).among(script.event, classes)
    weights = getattr(model, "class_weights", None)
    has_weights = weights is not None and classes == model.classes
    provenance = Provenance(learned=False) if model is None else model.provenance.after_edit()
    # A column's range is no longer that of training if the text is the first to set values apart.
    fields = model.schema.fields if model is not None else ()
    stale = {f.name for f in fields if f.name in script.special_values and not f.special_values}
    scales = tuple(scale for scale in provenance.scales if scale.column not in stale)
    return {
        "target": getattr(model, "target", None),
        "class_weights": tuple(np.asarray(weights, float).tolist()) if has_weights else None,
        "event": event if event in (classes or ()) else None,
        "provenance": replace(provenance, decision=script.decision, scales=scales),
    }


def model_of(like: Any) -> Model | None:
    rules = getattr(like, "rules_", like) if hasattr(type(like), "fit") else like
    if hasattr(type(rules), "fit"):
        raise ValueError("like must be a fitted cuboidrules model, its rules_, or a table.")
    return rules if isinstance(rules, Model) else None


def _with_reading(field: Field, what: str, word: Word) -> Field:
    if what == "unit":
        return replace(field, unit=word.text)
    if what == "century":
        if not (type(word.symbol) is int and 1 <= word.symbol <= 9900):
            raise word.error("give the first of the hundred years, such as 1930.")
        return replace(field, first_year=word.symbol)
    if word.text not in _NOTATIONS:
        raise word.error(f"{excerpt(word.text)!r} is no notation.{nearest(word.text, _NOTATIONS)}")
    return replace(field, notation=word.text)


def _with_special_values(name: str, words: Sequence[Word], known: dict[str, Field | None]) -> Field:
    if name not in known:
        raise words[0].error(f"no rule tests {excerpt(name)!r}.{nearest(name, known)}")
    field = known[name]
    if field is None or (field.kind is Kind.NOMINAL and not field.symbols):
        field = Field(name, Kind.NUMBER, had_missing=True)
    if field.kind is not Kind.NUMBER:
        raise words[0].error(f"only numbers have special values, and {excerpt(name)!r} has none.")
    values = dict.fromkeys(read_finite(word, "a special value") for word in words)
    return replace(field, special_values=tuple(values))


def _require_columns(script: Script, known: Collection[str]) -> None:
    for index, typed in enumerate(script.antecedents):
        for name in (test.column for test in typed):
            if name.text not in known:
                problem = f"rule {index} tests {excerpt(name.text)!r}, which is not a column."
                raise name.error(problem + nearest(name.text, known))


def _listing_named_symbols(
    fields: dict[str, Field], antecedents: list[Any], script: Script, keep_others: bool
) -> dict[str, Field]:
    """A model's other symbols stay. A table's are its rows' data, and must not travel along."""
    symbols = {
        name: set(field.symbols if keep_others else ())
        for name, field in fields.items()
        if field.kind is Kind.NOMINAL
    }
    for name in symbols.keys() & script.symbols.keys():
        symbols[name].update(as_symbols([word.symbol for word in script.symbols[name]]))
    for conditions in antecedents:
        for condition in conditions:
            if isinstance(condition, SymbolSet) and condition.column in symbols:
                symbols[condition.column].update(condition.symbols)
    for name, listed in symbols.items():
        listed.update(spelled_alike(fields[name].symbols, listed & set(fields[name].symbols)))
    return fields | {
        name: replace(fields[name], symbols=tuple(in_order(listed)))
        for name, listed in symbols.items()
    }


class Labels:
    """Reads typed labels. Finding a model's by spelling gives back types that text lacks."""

    def __init__(self, model: Model | None) -> None:
        classes = None if model is None else model.classes
        self._known = {value_text(label): label for label in classes or ()}
        self._classes: tuple[Any, ...] = ()
        self._own: dict[Any, Any] = {}

    def read(self, word: Word) -> Any:
        label = _label(word)
        spellings = (value_text(label), value_text(word.text))
        return next((self._known[each] for each in spellings if each in self._known), label)

    def distinct(self, words: Sequence[Word]) -> tuple[Any, ...]:
        classes = tuple(map(self.read, words))
        if len(set(classes)) < len(classes):
            raise words[0].error("a class is listed twice.")
        return classes

    def among(self, word: Word, classes: tuple[Any, ...]) -> Any:
        label = self.read(word)
        if classes is not self._classes:
            self._classes, self._own = classes, {known: known for known in classes}
        if label not in self._own:
            raise word.error(
                f"{excerpt(word.text)!r} is not a class.{nearest(word.text, map(str, classes))} "
                "A new class must be listed with the others in a last line: USING classes: a, b"
            )
        return self._own[label]


def read_finite(word: Word, subject: str) -> float:
    number = None if word.quoted else read_number(word.text)
    if number is None or math.isinf(number):
        raise word.error(f"{subject} must be a finite number, not {excerpt(word.text)!r}.")
    return number


def _outputs(script: Script, model: Model | None) -> tuple[tuple[Any, ...] | None, list[Any]]:
    """The classes, or None for regression, and the output of each rule."""
    labels, classes = Labels(model), None
    if script.classes:
        classes = labels.distinct(script.classes)
    elif model is not None and not script.numeric:
        classes = model.classes
    elif not script.numeric:
        classes = implied_classes(list(map(labels.read, script.outputs)))
    if classes is None:
        return None, [read_finite(word, "the output") for word in script.outputs]
    return classes, [labels.among(word, classes) for word in script.outputs]


def _label(word: Word) -> Any:
    time = None if word.quoted else read_time(word.text)
    if time is None:
        return word.symbol
    try:
        if time[1]:
            return pd.Timestamp(word.text)
        if ":" in word.text:
            return np.datetime64(word.text)
        return datetime.date.fromisoformat(word.text)
    except ValueError, OverflowError:
        raise word.error("write a time that is a label as 2024-01-31 08:30:00.") from None
