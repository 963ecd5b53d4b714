"""Rule lists and forests in JSON, with the checks that a schema cannot express."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.export.errors import excerpt, require
from cuboidrules.export.json_document import (
    Document,
    distinct,
    is_float,
    portable,
    stored_labels,
    without_none,
    write_document,
)
from cuboidrules.models.forest import RuleForest
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.provenance import ColumnScale, OneHot, Provenance
from cuboidrules.models.rule import ClassTally, Rule, ValueTally
from cuboidrules.models.rule_list import RuleList
from cuboidrules.tables.schema import Kind

_LATEST_TIME = 2.0**63  # Microseconds: as far as a time stamp reaches, either way.
_BY_COLUMN = ("monotonic", "importances")  # Pairs in a `Provenance`, and objects in JSON.


def list_json(model: RuleList) -> str:
    return write_document("list", _encode_list(model), model)


def forest_json(forest: RuleForest) -> str:
    return write_document("forest", {"lists": list(map(_encode_list, forest))}, forest)


def _encode_list(model: RuleList) -> dict[str, Any]:
    *rules, default = encode_rules(model._all_rules, stored_labels(model.classes))
    return {"rules": rules, "else": default, **encode_fit(model)}


def read_list(document: Document, stored: dict[str, Any]) -> RuleList:
    *rules, default = read_lines(read_rule, document, [*stored["rules"], stored["else"]])
    return RuleList(tuple(rules), default, **read_fit(document, stored))


def read_forest(document: Document, stored: dict[str, Any]) -> RuleForest:
    lists = tuple(read_list(document, member) for member in stored["lists"])
    is_counted = all(rule.tally for member in lists for rule in member._all_rules)
    require(is_counted or document.classes is None, "a rule of the forest has no class shares")
    return RuleForest(lists)


def read_lines[T](
    read: Callable[..., T], document: Document, lines: Iterable[Any]
) -> tuple[T, ...]:
    """Rules or terms. An error names the one that is at fault."""
    found = []
    for index, stored in enumerate(lines):
        try:
            found.append(read(document, stored))
        except ValueError as error:
            place = f"rule {index}" if "if" in stored or "points" in stored else "ELSE"
            raise ValueError(f"in {place}, {error}") from None
    return tuple(found)


def encode_fit(model: PrintedModel) -> dict[str, Any]:
    """The entries that lists and scorecards share."""
    facts = asdict(replace(model.provenance, band_rows=()))
    bands = model.provenance.band_rows
    facts["band_rows"] = [{"if": [encode_condition(band)], "rows": rows} for band, rows in bands]
    facts |= {name: dict(facts[name]) for name in _BY_COLUMN}
    entries = {
        "provenance": {name: fact for name, fact in facts.items() if fact or name == "learned"},
        "event": stored_labels(model.classes).get(model.event),
        "class_weights": model.class_weights,
        "recounted": model.recounted or None,
    }
    return without_none(entries)


def read_fit(document: Document, stored: dict[str, Any]) -> dict[str, Any]:
    """The keywords that lists and scorecards share."""
    weights = stored.get("class_weights")
    return {
        "schema": document.schema,
        "classes": document.classes,
        "target": document.target,
        "class_weights": None if weights is None else document.per_class(weights, "class_weights"),
        "event": document.label(stored.get("event"), "event"),
        "provenance": _read_provenance(document, stored.get("provenance", {})),
        "recounted": stored.get("recounted", False),
    }


def _read_provenance(document: Document, stored: dict[str, Any]) -> Provenance:
    bands = stored.get("band_rows", ())
    typed: dict[str, Any] = {
        "scales": tuple(ColumnScale(**own) for own in stored.get("scales", ())),
        "one_hot": tuple(OneHot(**own) for own in stored.get("one_hot", ())),
        "band_rows": tuple((*read_conditions(document, own), own["rows"]) for own in bands),
        "costs": tuple(document.per_class(own, "costs") for own in stored.get("costs", ())),
        **{name: tuple(stored.get(name, {}).items()) for name in _BY_COLUMN},
    }
    facts, classes = Provenance(**stored | typed), document.classes or ()
    for name in [*dict(facts.monotonic), *(name for own in facts.one_hot for name in own.columns)]:
        document.field(name)  # For its error.
    require(len(facts.costs) in (0, len(classes)), "costs do not match the classes")
    require(len(facts.cases) in (0, len(classes) or 1), "cases do not match the classes")
    return facts


def encode_rules(rules: Iterable[Rule], labels: dict[Any, Any]) -> Iterator[dict[str, Any]]:
    for rule in rules:
        entries: dict[str, Any] = {
            "if": list(map(encode_condition, rule.conditions)) or None,
            "then": labels[rule.output] if labels else float(rule.output),
        }
        match rule.tally:
            case ClassTally(counts, shares, rows):
                entries |= {"counts": counts, "shares": shares, "rows": rows}
            case ValueTally(n_rows, mean, std, amount):
                entries |= {"rows": n_rows, "weight": amount}
                entries |= {} if math.isnan(mean) else {"mean": mean, "std": std}
        yield without_none(entries | {"cluster": rule.cluster})


def read_rule(document: Document, stored: dict[str, Any]) -> Rule:
    conditions, output = read_conditions(document, stored), document.output(stored["then"])
    tally: ClassTally | ValueTally | None = None
    if "counts" in stored:
        counts, shares = (document.per_class(stored[key], key) for key in ("counts", "shares"))
        require(abs(sum(shares) - 1) < 1e-6, "the shares do not sum to 1")
        tally = ClassTally(counts, shares, stored.get("rows"))
    elif "rows" in stored:
        require(document.classes is None, "a mean and deviation are only for regression")
        mean, std = (float(stored.get(key, math.nan)) for key in ("mean", "std"))
        tally = ValueTally(float(stored["rows"]), mean, std, stored.get("weight"))
    return Rule(conditions, output, tally, int(stored["cluster"]) if "cluster" in stored else None)


def encode_condition(condition: Condition) -> dict[str, Any]:
    entries: dict[str, Any] = {"column": condition.column}
    if isinstance(condition, Missing):
        return entries | {"missing": not condition.negated}
    if isinstance(condition, SymbolSet):
        entries["not_in" if condition.negated else "in"] = portable(condition.symbols)
    else:
        if math.isfinite(condition.lower):
            entries[">=" if condition.lower_inclusive else ">"] = float(condition.lower)
        if math.isfinite(condition.upper):
            entries["<=" if condition.upper_inclusive else "<"] = float(condition.upper)
    return entries | {"or_missing": True} if condition.or_missing else entries


def read_conditions(document: Document, line: dict[str, Any]) -> tuple[Condition, ...]:
    """The IF of a rule, term, band or cluster."""
    return tuple(_read_condition(document, stored) for stored in line.get("if", ()))


def _read_condition(document: Document, stored: dict[str, Any]) -> Condition:
    name, or_missing = stored["column"], "or_missing" in stored
    field, subject = document.field(name), f"column {excerpt(name)!r}"
    if "missing" in stored:
        return Missing(name, negated=not stored["missing"])
    if "in" in stored or "not_in" in stored:
        symbols = distinct(stored.get("in") or stored["not_in"], "symbol")
        are_levels = field.kind is Kind.ORDINAL and document.symbols[name].issuperset(symbols)
        are_numbers = field.kind is Kind.NUMBER and all(map(is_float, symbols))
        can_hold = field.kind is Kind.NOMINAL or are_levels or are_numbers
        require(can_hold, f"{subject} cannot hold one of the symbols")
        return SymbolSet(name, symbols, "not_in" in stored, or_missing)

    require(field.kind is not Kind.NOMINAL, f"{subject} is nominal, so it takes no bounds")
    require(field.kind is not Kind.ORDINAL or field.symbols, f"{subject} has no levels")
    lower = float(stored.get(">", stored.get(">=", -math.inf)))
    upper = float(stored.get("<", stored.get("<=", math.inf)))
    for bound in filter(math.isfinite, (lower, upper)):
        if field.kind is Kind.TIME and abs(bound) > _LATEST_TIME:
            raise ValueError(f"a bound on {subject} is beyond any date")
        if field.order_unknown and not 0 <= bound < len(field.symbols):
            raise ValueError(f"a bound on {subject} is none of its levels")
    return Interval(name, lower, upper, ">=" in stored, "<" not in stored, or_missing)
