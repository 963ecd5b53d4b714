"""The wording of one cell, condition, rule or figure, wherever rules are shown."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cuboidrules.cuboids.conditions import Condition, Interval, Missing, SymbolSet
from cuboidrules.models.literals import number_text, time_text, value_text
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import Rule
from cuboidrules.models.terms import LinearTerm, Term
from cuboidrules.tables.schema import Field, Kind

Fields = Mapping[str, Field]

_ANSWERS = ("yes", "no", "y", "n", "true", "false")


def rule_text(rule: Rule, fields: Fields) -> str:
    """`IF age > 50 THEN churn`, or `ELSE stay` for a rule with no conditions."""
    if not rule.conditions:
        return f"ELSE {value_text(rule.output)}"
    return f"IF {conditions_text(rule.conditions, fields)} THEN {value_text(rule.output)}"


def term_text(term: Term, fields: Fields) -> str:
    """A scorecard's term without its points: conditions, or `FOR EACH 1 of age, from 18 to 70`."""
    if not isinstance(term, LinearTerm):
        return conditions_text(term.conditions, fields)
    step, lower, upper = map(number_text, (term.step, term.lower, term.upper))
    return f"FOR EACH {step} of {value_text(term.column)}, from {lower} to {upper}"


def conditions_text(conditions: Sequence[Condition], fields: Fields) -> str:
    """`(age > 50 or missing) AND plan in {basic, trial}`."""
    return " AND ".join(condition_texts(conditions, fields))


def condition_texts(conditions: Sequence[Condition], fields: Fields) -> list[str]:
    """Each condition of one rule. Among others, one with `or missing` is in brackets."""
    texts = [condition_text(test, fields[test.column]) for test in conditions]
    return [
        f"({text})" if len(texts) > 1 and getattr(test, "or_missing", False) else text
        for test, text in zip(conditions, texts, strict=True)
    ]


def condition_text(condition: Condition, field: Field) -> str:
    """`30 < age <= 50`, `plan != basic or missing`, `income is missing`."""
    name = value_text(condition.column)
    if isinstance(condition, Missing):
        return f"{name} is not missing" if condition.negated else f"{name} is missing"
    if isinstance(condition, SymbolSet):
        test = _symbols_text(name, condition, field)
    else:
        test = _interval_text(name, condition, field)
    return f"{test} or missing" if condition.or_missing else test


def place_text(place: float, field: Field) -> str:
    """A numeric column's value (see `Kind`) as the number, level or time that it stands for."""
    if field.kind is Kind.TIME:
        return time_text(place, field.zoned)
    if field.kind is Kind.ORDINAL:
        return value_text(field.symbols[int(place)])
    return number_text(place)


def name_text(value: Any) -> str:
    """A name or label in a sentence, where it needs no quotes to be read back."""
    is_plain = isinstance(value, str) and value.isprintable() and value == value.strip() != ""
    return str(value) if is_plain else value_text(value)


def class_text(label: Any, target: str | None = None) -> str:
    """`fraud`. A bare number would not read as a class, so it is `class 1`, or `default = 1`."""
    text = name_text(label)
    is_word = any(map(str.isalpha, text))
    if target and (not is_word or text.lower() in _ANSWERS):
        return f"{name_text(target)} = {text}"
    return text if is_word else f"class {text}"


def percent_text(share: float) -> str:
    """Two significant digits, and as many more as keep it from reading as 100%."""
    percent = 100 * share
    if not 0 < percent < 100:
        return f"{percent:.0f}%"
    if percent > 99:
        return f"{percent:.{-math.floor(math.log10(100 - percent))}f}%"
    return f"{figure_text(percent, digits=2)}%"


def figure_text(figure: float, digits: int = 4) -> str:
    """A measured figure, rounded for reading. Thresholds and outputs never go through this."""
    if not 1e-9 < abs(figure) < 1e15:
        return f"{figure:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(figure))))
    text = f"{figure:,.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if decimals else text


def count_text(count: float, noun: str) -> str:
    """`1 row`, `2,500 rows`; `3.5 rows` under fractional weights."""
    figure = figure_text(count, digits=3)
    return f"{figure} {noun}" if figure == "1" else f"{figure} {noun}s"


def groups_text(n_rows: int, n_groups: int, columns: Sequence[str]) -> str:
    """What a fit took for one case."""
    unit = "group" if not columns else ", ".join(map(name_text, columns))
    unit = f"combination of {unit}" if len(columns) > 1 else unit
    cases = count_text(n_groups, "case")
    return f"In training, {count_text(n_rows, 'row')} counted as {cases}: one for each {unit}."


def giveaway_text(column: str) -> str:
    name = name_text(column)
    return (
        f"{name} alone nearly decides the target. "
        f"If it is not known beforehand, fit again without the column {name}."
    )


def fit_notes(
    provenance: Provenance,
    classes: Sequence[Any] | None,
    class_weights: Sequence[float] | None,
    event: Any,
) -> list[str]:
    """One sentence for each thing that shaped a model and that its rules do not show."""
    notes = list(provenance.notes)
    if classes and class_weights and len(set(class_weights)) > 1:
        pairs = zip(classes, class_weights, strict=True)
        listed = ", ".join(f"{figure_text(w, 3)} for {class_text(c)}" for c, w in pairs)
        notes.append(f"Class weights: {listed}. Probabilities include them; printed rates do not.")
    if provenance.has_amounts:
        figures = "rates" if classes else "means"
        notes.append(f"The weights are amounts: {figures} go by them, and rows count once each.")
    if n_fixed := provenance.n_fixed_rules:
        first = "rule was" if n_fixed == 1 else f"{n_fixed} rules were"
        notes.append(f"The first {first} given, not learned.")
    if least := provenance.min_rows:
        rows = f"{percent_text(least)} of the rows" if least < 1 else count_text(least, "row")
        notes.append(f"Every learned rule had at least {rows} in training.")
    subject = "prediction"
    if classes:
        subject = f"probability of {class_text(classes[-1] if event is None else event)}"
    for sign, verb in ((1, "falls"), (-1, "rises")):
        if names := [name_text(name) for name, way in provenance.monotonic if way == sign]:
            notes.append(f"The {subject} never {verb} with a higher {', '.join(names)}.")
    if provenance.decision:
        notes.append(provenance.decision)
    # A line break would end the comment that holds the note, and the rest would be read as code.
    return [" ".join(note.split()) for note in notes]


def _symbols_text(name: str, condition: SymbolSet, field: Field) -> str:
    spell: Any = number_text if field.kind is Kind.NUMBER else value_text
    listed = ", ".join(map(spell, condition.symbols))
    if len(condition.symbols) == 1:
        return f"{name} {'!=' if condition.negated else '='} {listed}"
    return f"{name} {'not in' if condition.negated else 'in'} {{{listed}}}"


def _interval_text(name: str, interval: Interval, field: Field) -> str:
    has_lower, has_upper = math.isfinite(interval.lower), math.isfinite(interval.upper)
    lower, lower_inclusive = interval.lower, interval.lower_inclusive
    upper, upper_inclusive = interval.upper, interval.upper_inclusive
    if field.kind is Kind.ORDINAL:
        # A bound between two levels is worded by the first level that it lets through.
        last = len(field.symbols) - 1
        if has_lower and not (lower == int(lower) and 0 <= lower <= last):
            lower, lower_inclusive = min(max(math.ceil(lower), 0), last), lower < last
        if has_upper and not (upper == int(upper) and 0 <= upper <= last):
            upper, upper_inclusive = min(max(math.floor(upper), 0), last), upper > 0

    if interval.lower == interval.upper == lower == upper and lower_inclusive and upper_inclusive:
        return f"{name} = {place_text(lower, field)}"
    below = f" {'<=' if upper_inclusive else '<'} {place_text(upper, field)}" if has_upper else ""
    if has_lower and has_upper:
        return f"{place_text(lower, field)} {'<=' if lower_inclusive else '<'} {name}{below}"
    if has_lower:
        return f"{name} {'>=' if lower_inclusive else '>'} {place_text(lower, field)}"
    return f"{name}{below}" if has_upper else f"{name} is not missing"
