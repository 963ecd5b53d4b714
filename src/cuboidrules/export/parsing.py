"""Reads rule text into a list. Comments are dropped, so no count outlives an edit."""

import datetime
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.export.column_reader import ColumnReader, merged
from cuboidrules.export.errors import excerpt, nearest
from cuboidrules.export.grammar import Script, Test, Word, read_script
from cuboidrules.export.text import implied_classes, named_symbols
from cuboidrules.models.literals import read_number, read_time, value_text
from cuboidrules.models.model import Model
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import Rule
from cuboidrules.models.rule_list import RuleList
from cuboidrules.tables.cells import as_symbols, in_order
from cuboidrules.tables.reading import describe_columns
from cuboidrules.tables.schema import Field, Kind, Schema, Symbol
from cuboidrules.tables.symbols import spelled_alike

_NOTATIONS = (".", ",", "ymd", "dmy", "mdy", "?")


def parse_list(text: str, like: Any = None) -> RuleList:
    """`like` is None, a fitted estimator, a model of any kind, or a table."""
    reader = ScriptReader(read_script(text), like)
    outputs = map(reader.output, reader.script.outputs)
    *rules, default = map(Rule, reader.antecedents, outputs, strict=True)
    return RuleList(tuple(rules), default, **reader.shared_fit())


class ScriptReader:
    """Gives a text's names, values and labels their meaning, with what `like` knows of them."""

    def __init__(self, script: Script, like: Any) -> None:
        self.script, self.model = script, _model_of(like)
        self.antecedents, self.schema = _read_antecedents(script, self.model, like)
        self.fields = {field.name: field for field in self.schema.fields}
        # Finding a model's labels by their spelling gives back types that text lacks.
        known = getattr(self.model, "classes", None) or ()
        self._by_spelling = {value_text(label): label for label in known}

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        """None for regression."""
        if words := self.script.declared("classes"):
            return self.distinct(words)
        if self.script.declarations("numeric output"):
            return None
        if self.model is not None:
            return self.model.classes
        return implied_classes(list(map(self.label, self.script.outputs)))

    @cached_property
    def _own(self) -> dict[Any, Any]:
        return {label: label for label in self.classes or ()}

    def label(self, word: Word) -> Any:
        label = _label(word)
        spellings = (value_text(label), value_text(word.text))
        return next((self._by_spelling[s] for s in spellings if s in self._by_spelling), label)

    def distinct(self, words: Sequence[Word]) -> tuple[Any, ...]:
        classes = tuple(map(self.label, words))
        if len(set(classes)) < len(classes):
            raise words[0].error("a class is listed twice.")
        return classes

    def class_of(self, word: Word) -> Any:
        if (label := self.label(word)) not in self._own:
            raise word.error(
                f"{excerpt(word.text)!r} is not a class.{nearest(word.text, map(str, self._own))} "
                "A new class must be listed with the others in a last line: USING classes: a, b"
            )
        return self._own[label]

    def output(self, word: Word) -> Any:
        return self.class_of(word) if self.classes else read_finite(word, "the output")

    def shared_fit(self) -> dict[str, Any]:
        """The keywords that lists and scorecards share, from the text or the model it is like."""
        script, model, classes = self.script, self.model, self.classes
        event = getattr(model, "event", None)
        for word in script.declared("event"):
            if classes is None:
                raise word.error("a regression has no event.")
            event = self.class_of(word)
        weights = getattr(model, "class_weights", None)
        has_weights = model is not None and weights is not None and classes == model.classes
        provenance = Provenance(learned=False) if model is None else model.provenance.after_edit()
        # A column's range is no longer that of training once the text has set values apart.
        fields = model.schema.fields if model is not None else ()
        plain = (field.name for field in fields if not field.special_values)
        stale = {name for name in plain if script.declared("special values of", name)}
        scales = tuple(scale for scale in provenance.scales if scale.column not in stale)
        decision = next((word.text for word in script.declared("decision")), None)
        return {
            "schema": self.schema,
            "classes": classes,
            "target": getattr(model, "target", None),
            "class_weights": tuple(np.asarray(weights, float).tolist()) if has_weights else None,
            "event": self._own.get(event),
            "provenance": replace(provenance, decision=decision, scales=scales),
        }


def _model_of(like: Any) -> Model | None:
    rules = getattr(like, "rules_", like) if hasattr(type(like), "fit") else like
    if hasattr(type(rules), "fit"):
        raise ValueError("like must be a fitted cuboidrules model, its rules_, or a table.")
    return rules if isinstance(rules, Model) else None


def _read_antecedents(
    script: Script, model: Model | None, like: Any
) -> tuple[list[tuple[Condition, ...]], Schema]:
    """The conditions of each line, and the columns as the text and `like` tell them."""
    tests: dict[str, list[Test]] = {}
    for line in script.lines:
        for test in line.tests:
            tests.setdefault(test.column.text, []).append(test)
    known: dict[str, Field | None] = dict.fromkeys(tests)
    if model is not None:
        known = {field.name: field for field in model.schema.fields}
    elif like is not None:
        known = describe_columns(like, tests)
    _require_columns(script, known)
    for _, column, words in script.declarations("special values of"):
        known[column.text] = _with_special_values(column.text, words, known)

    readers = {
        name: ColumnReader(on_column, script.declared("levels of", name), known[name])
        for name, on_column in tests.items()
    }
    fields = {name: reader.field for name, reader in readers.items()}
    antecedents = [
        merged((readers[test.column.text].condition(test) for test in line.tests), fields)
        for line in script.lines
    ]
    for what, column, words in script.declarations("unit of", "century of", "notation of"):
        if column.text in fields:
            fields[column.text] = _with_reading(fields[column.text], what, *words)
    for name, named in named_symbols(antecedents).items():
        if fields[name].kind is Kind.NOMINAL:
            others = as_symbols([word.symbol for word in script.declared("other symbols of", name)])
            fields[name] = _listing(fields[name], {*others, *named}, keep_own=model is not None)
    if model is None:
        return antecedents, Schema(tuple(fields.values()))
    all_fields = tuple(fields.get(field.name, field) for field in model.schema.fields)
    return antecedents, replace(model.schema, fields=all_fields)


def _with_reading(field: Field, what: str, word: Word) -> Field:
    if what == "unit of":
        return replace(field, unit=word.text)
    if what == "century of":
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
    for index, line in enumerate(script.lines):
        for name in (test.column for test in line.tests):
            if name.text not in known:
                problem = f"rule {index} tests {excerpt(name.text)!r}, which is not a column."
                raise name.error(problem + nearest(name.text, known))


def _listing(field: Field, named: set[Symbol], keep_own: bool) -> Field:
    """A model's other symbols stay. A table's are its rows' data, and must not travel along."""
    own = field.symbols if keep_own else spelled_alike(field.symbols, named & set(field.symbols))
    return replace(field, symbols=tuple(in_order({*own, *named})))


def read_finite(word: Word, subject: str) -> float:
    number = None if word.quoted else read_number(word.text)
    if number is None or math.isinf(number):
        raise word.error(f"{subject} must be a finite number, not {excerpt(word.text)!r}.")
    return number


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
