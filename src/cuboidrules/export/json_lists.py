"""Rule lists and forests in JSON, with the checks that a schema cannot express."""

import math
import sys
from dataclasses import asdict, replace
from typing import Any

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.export.errors import excerpt
from cuboidrules.export.json_document import (
    Document,
    decode_symbols,
    require,
    stored_labels,
    write_document,
)
from cuboidrules.models.forest import RuleForest
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.provenance import ColumnScale, OneHot, Provenance
from cuboidrules.models.rule import ClassTally, Rule, ValueTally
from cuboidrules.models.rule_list import RuleList
from cuboidrules.tables.schema import Field, Kind, Symbol

_LATEST_TIME = 2.0**63  # Microseconds: as far as a time stamp reaches, either way.


def list_json(model: RuleList) -> str:
    stored = _encode_list(model)
    return write_document("list", stored, model.schema, model.target, model.classes, indent=2)


def forest_json(forest: RuleForest) -> str:
    stored = {"lists": list(map(_encode_list, forest))}
    return write_document("forest", stored, forest.schema, forest.target, forest.classes)


def read_list(document: Document) -> RuleList:
    return RuleReader(document).read(document.model)


def read_forest(document: Document) -> RuleForest:
    lists = tuple(map(RuleReader(document).read, document.model["lists"]))
    is_counted = all(rule.tally for member in lists for rule in member._all_rules)
    require(is_counted or document.classes is None, "a rule of the forest has no class shares")
    return RuleForest(lists)


def encode_fit(model: PrintedModel) -> dict[str, Any]:
    """The entries that lists and scorecards share. `RuleReader.fit` reads them."""
    facts = asdict(replace(model.provenance, band_rows=()))
    bands = model.provenance.band_rows
    facts["band_rows"] = [{"if": [encode_condition(band)], "rows": rows} for band, rows in bands]
    facts |= {name: dict(facts[name]) for name in ("monotonic", "importances")}
    entries: dict[str, Any] = {
        "provenance": {name: fact for name, fact in facts.items() if fact or name == "learned"}
    }
    if model.event is not None:
        entries["event"] = stored_labels(model.classes)[model.event]
    if model.class_weights is not None:
        entries["class_weights"] = list(model.class_weights)
    if model.recounted:
        entries["recounted"] = True
    return entries


def _encode_list(model: RuleList) -> dict[str, Any]:
    labels = stored_labels(model.classes)
    *rules, default = (
        encode_rule(rule, labels[rule.output] if labels else float(rule.output))
        for rule in model._all_rules
    )
    return {"rules": rules, "else": default, **encode_fit(model)}


def encode_rule(rule: Rule, output: Any) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    if rule.conditions:
        entries["if"] = [encode_condition(condition) for condition in rule.conditions]
    entries["then"] = output
    match rule.tally:
        case ClassTally(counts, shares, rows):
            entries |= {"counts": counts, "shares": shares, "rows": rows}
        case ValueTally(n_rows, mean, std, amount):
            entries |= {"rows": n_rows, "weight": amount}
            entries |= {} if math.isnan(mean) else {"mean": mean, "std": std}
    if rule.cluster is not None:
        entries["cluster"] = int(rule.cluster)
    return {name: entry for name, entry in entries.items() if entry is not None or name == "then"}


def encode_condition(condition: Condition) -> dict[str, Any]:
    entries: dict[str, Any] = {"column": condition.column}
    if isinstance(condition, Missing):
        return entries | {"missing": not condition.negated}
    if isinstance(condition, SymbolSet):
        entries["not_in" if condition.negated else "in"] = condition.symbols
    else:
        if math.isfinite(condition.lower):
            entries[">=" if condition.lower_inclusive else ">"] = float(condition.lower)
        if math.isfinite(condition.upper):
            entries["<=" if condition.upper_inclusive else "<"] = float(condition.upper)
    return entries | {"or_missing": True} if condition.or_missing else entries


class RuleReader:
    """Builds the rules of one document, and checks them against its columns and classes."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._fields = {field.name: field for field in document.schema.fields}
        self._symbols = {name: set(field.symbols) for name, field in self._fields.items()}

    def read(self, stored: dict[str, Any]) -> RuleList:
        rules = []
        for index, stored_rule in enumerate([*stored["rules"], stored["else"]]):
            try:
                rules.append(self.rule(stored_rule))
            except ValueError as error:
                place = f"rule {index}" if "if" in stored_rule else "ELSE"
                raise ValueError(f"in {place}, {error}") from None
        return RuleList(tuple(rules[:-1]), rules[-1], **self.fit(stored))

    def fit(self, stored: dict[str, Any]) -> dict[str, Any]:
        """The keywords that lists and scorecards share."""
        document, facts = self._document, stored.get("provenance", {})
        monotonic = tuple((name, int(way)) for name, way in facts.get("monotonic", {}).items())
        are_known = all(name in self._fields for name, _ in monotonic)
        require(are_known, "a monotonic column is not among the columns")
        facts = facts | {"notes": tuple(facts.get("notes", ())), "monotonic": monotonic}
        facts["grouped_by"] = tuple(facts.get("grouped_by", ()))
        facts["importances"] = tuple(facts.get("importances", {}).items())
        facts["scales"] = tuple(map(_decode_scale, facts.get("scales", ())))
        bands = facts.get("band_rows", ())
        facts["band_rows"] = tuple((self.condition(own["if"][0]), own["rows"]) for own in bands)
        facts["error_quantiles"] = tuple(map(tuple, facts.get("error_quantiles", ())))
        facts["one_hot"] = tuple(map(self._one_hot, facts.get("one_hot", ())))
        facts["costs"] = costs = tuple(self.per_class(c, "costs") for c in facts.get("costs", ()))
        require(len(costs) in (0, len(document.classes or ())), "costs do not match the classes")
        facts["cases"] = cases = tuple(map(float, facts.get("cases", ())))
        require(len(cases) in (0, len(document.classes or [0])), "cases do not match the classes")
        weights = stored.get("class_weights")
        return {
            "schema": document.schema,
            "classes": document.classes,
            "target": document.target,
            "class_weights": None if weights is None else self.per_class(weights, "class_weights"),
            "event": self.label(stored, "event"),
            "provenance": Provenance(**facts),
            "recounted": stored.get("recounted", False),
        }

    def _one_hot(self, stored: dict[str, Any]) -> OneHot:
        columns = tuple(stored["columns"])
        require(self._fields.keys() >= set(columns), "a one-hot column is not among the columns")
        return OneHot(columns, stored["is_complete"])

    def label(self, stored: dict[str, Any], name: str) -> Any:
        """The class under this key, or None if there is no such key."""
        labels = self._document.labels
        require(name not in stored or stored[name] in labels, f"{name} is not one of the classes")
        return labels.get(stored.get(name))

    def rule(self, stored: dict[str, Any]) -> Rule:
        conditions = tuple(map(self.condition, stored.get("if", ())))
        output = read_output(self._document, stored["then"])
        cluster = int(stored["cluster"]) if "cluster" in stored else None
        return Rule(conditions, output, self._tally(stored), cluster)

    def _tally(self, stored: dict[str, Any]) -> ClassTally | ValueTally | None:
        if "counts" in stored:
            counts, shares = (self.per_class(stored[key], key) for key in ("counts", "shares"))
            require(abs(sum(shares) - 1) < 1e-6, "the shares do not sum to 1")
            return ClassTally(counts, shares, stored.get("rows"))
        if "rows" in stored:
            require(self._document.classes is None, "a mean and deviation are only for regression")
            mean, std = (float(stored.get(key, math.nan)) for key in ("mean", "std"))
            return ValueTally(float(stored["rows"]), mean, std, stored.get("weight"))
        return None

    def per_class(self, stored: list[float], name: str) -> tuple[float, ...]:
        classes = self._document.classes
        fits = classes is not None and len(stored) == len(classes)
        require(fits, f"{name} must have one number for each class")
        return tuple(map(float, stored))

    def _can_hold(self, field: Field, symbols: tuple[Symbol, ...]) -> bool:
        if field.kind is Kind.ORDINAL:
            return self._symbols[field.name].issuperset(symbols)
        if field.kind is Kind.NUMBER:
            return all(map(_is_float, symbols))
        return field.kind is Kind.NOMINAL

    def condition(self, stored: dict[str, Any]) -> Condition:
        name, or_missing = stored["column"], "or_missing" in stored
        subject = f"column {excerpt(name)!r}"
        require(name in self._fields, f"{subject} is not among the columns")
        field = self._fields[name]
        if "missing" in stored:
            return Missing(name, negated=not stored["missing"])
        if "in" in stored or "not_in" in stored:
            symbols = decode_symbols(stored.get("in") or stored["not_in"])
            require(self._can_hold(field, symbols), f"{subject} cannot hold one of the symbols")
            return SymbolSet(name, symbols, "not_in" in stored, or_missing)

        require(field.kind is not Kind.NOMINAL, f"{subject} is nominal, so it takes no bounds")
        require(field.kind is not Kind.ORDINAL or bool(field.symbols), f"{subject} has no levels")
        lower = float(stored.get(">", stored.get(">=", -math.inf)))
        upper = float(stored.get("<", stored.get("<=", math.inf)))
        if field.kind is Kind.TIME:
            in_range = all(math.isinf(x) or abs(x) <= _LATEST_TIME for x in (lower, upper))
            require(in_range, f"a bound on {subject} is beyond any date")
        if field.order_unknown:
            are_levels = all(math.isinf(x) or 0 <= x < len(field.symbols) for x in (lower, upper))
            require(are_levels, f"a bound on {subject} is none of its levels")
        return Interval(name, lower, upper, ">=" in stored, "<" not in stored, or_missing)


def _decode_scale(stored: dict[str, Any]) -> ColumnScale:
    span, values = stored.get("span"), tuple(stored.get("values", ()))
    return replace(ColumnScale(**stored), span=span and (span[0], span[1]), values=values)


def read_output(document: Document, stored: Any) -> Any:
    """A THEN: one of the document's classes, or a number."""
    if document.classes is None:
        require(_is_float(stored), "the output of a regression must be a number")
        return float(stored)
    require(stored in document.labels, "the output is not one of the classes")
    return document.labels[stored]


def _is_float(stored: Any) -> bool:
    return type(stored) in (int, float) and abs(stored) <= sys.float_info.max
