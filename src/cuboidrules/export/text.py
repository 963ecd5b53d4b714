"""Prints rules. Everything after a `#` is for the reader; the rest is the model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from cuboidrules.analysis.carrying import carried, reported_class
from cuboidrules.analysis.figures import doubt
from cuboidrules.cuboids.conditions import Condition, Interval
from cuboidrules.models.forest import RuleForest
from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule import ClassTally, ValueTally
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.wording import class_text, count_text, figure_text, percent_text, rule_text
from cuboidrules.tables.cells import in_order
from cuboidrules.tables.centuries import USUAL_FIRST_YEAR
from cuboidrules.tables.schema import Field, Kind, Symbol
from cuboidrules.tables.spelling import is_blank
from cuboidrules.tables.symbols import spelled_alike
from cuboidrules.tables.units import is_measure

# Figures line up in a column, but one long rule does not push the others' off the screen.
_WIDEST_ALIGNED = 88
SPECIAL_VALUES = "A special value is not missing, lies in no range, and takes no steps."


def list_text(model: RuleList) -> str:
    """One line for each rule, then the declarations that reading it back needs, then notes."""
    fields = model._fields
    lines = [
        f"{'ELSE ' if index else ''}{rule_text(rule, fields)}"
        for index, rule in enumerate(model.rules)
    ]
    lines.append(rule_text(model.default, fields))
    comments = list(_figures(model))
    for index in model.unreachable():
        comments[index] = "; ".join(filter(None, [comments[index], "can never fire"]))
    return "\n".join([*with_comments(lines, comments), *_declarations(model), *note_lines(model)])


def note_lines(model: PrintedModel, first: Iterable[str] = ()) -> list[str]:
    """Notes are comments, but for a chosen cut-off, which must outlive reading the text back."""
    decision = " ".join((model.provenance.decision or "").split())
    if any(field.special_values for field in model._tested_fields):
        first = [*first, SPECIAL_VALUES]
    comments = [f"# {note}" for note in [*first, *model.notes()] if note != decision]
    return [f"USING decision: {value_text(decision)}", *comments] if decision else comments


def with_comments(lines: Sequence[str], comments: Sequence[str]) -> list[str]:
    width = max((len(line) for line in lines if len(line) <= _WIDEST_ALIGNED), default=0)
    return [
        f"{line:<{width}}    # {comment}" if comment else line
        for line, comment in zip(lines, comments, strict=True)
    ]


def forest_text(lists: RuleForest) -> str:
    """Each list in turn. Any one of them reads back as a list of its own."""
    averaged = "outputs" if lists[0].classes is None else "class shares"
    heading = f"# A forest of {count_text(len(lists), 'list')}. It averages their {averaged}."
    members = (
        f"# List {number} of {len(lists)}\n{list_text(model)}"
        for number, model in enumerate(lists, start=1)
    )
    return "\n\n".join([heading, *members])


def implied_classes(outputs: Sequence[Any]) -> tuple[Any, ...] | None:
    """The classes that text with these THENs stands for, unless it declares others.

    Numbers are a regression's outputs as soon as one of them is not written as a whole number.
    """
    are_floats = [isinstance(output, float | np.floating) for output in outputs]
    if any(are_floats) and all(isinstance(output, int | float | np.number) for output in outputs):
        return None
    return tuple(in_order(dict.fromkeys(outputs)))


def named_symbols(antecedents: Iterable[Sequence[Condition]]) -> dict[str, set[Symbol]]:
    """For each tested column, the symbols that its conditions list."""
    named: dict[str, set[Symbol]] = {}
    for test in chain.from_iterable(antecedents):
        named.setdefault(test.column, set()).update(getattr(test, "symbols", ()))
    return named


def column_declarations(model: PrintedModel) -> Iterator[str]:
    """The USING lines that say what the conditions do not show about their columns."""
    named, tests = named_symbols(model._antecedents), chain.from_iterable(model._antecedents)
    bounded = {test.column for test in tests if isinstance(test, Interval)}
    for field in model.schema.fields:
        if field.kind is Kind.ORDINAL and field.name in bounded and not field.order_unknown:
            levels = " < ".join(map(value_text, field.symbols))
            yield f"USING levels of {value_text(field.name)}: {levels}"
        elif field.name in named and (others := _other_symbols(field, named[field.name])):
            listed = ", ".join(map(value_text, others))
            yield f"USING other symbols of {value_text(field.name)}: {listed}"
    for field in model._tested_fields:
        # How a training file was spelled must not show in the rules, unless it sets the scale.
        is_typed, name = not model.provenance.learned, value_text(field.name)
        sets_scale = field.unit in ("%", "seconds") or is_measure(field.unit)
        if field.special_values:
            listed = ", ".join(map(number_text, field.special_values))
            yield f"USING special values of {name}: {listed}"
        if field.unit not in (None, "plain") and (sets_scale or is_typed):
            yield f"USING unit of {name}: {value_text(field.unit)}"
        if field.notation == "," or (is_typed and field.notation not in (None, ".", "ymd")):
            yield f"USING notation of {name}: {value_text(field.notation)}"
        if field.first_year != USUAL_FIRST_YEAR and ("short years" in field.spellings or is_typed):
            yield f"USING century of {name}: {field.first_year}"


def _other_symbols(field: Field, named: set[Symbol]) -> list[Symbol]:
    """The symbols that no rule names, but without which rows would be read differently."""
    others = spelled_alike(field.symbols, named)
    others += [s for s in field.symbols if is_blank(str(s)) and s not in (*named, *others)]
    # If a column mixes text and numbers, rows of the unnamed sort must not seem a mistake.
    are_text = {isinstance(symbol, str) for symbol in (*named, *others)}
    unlike = [s for s in field.symbols if are_text and isinstance(s, str) not in are_text]
    return others + unlike[:1]


def _declarations(model: RuleList) -> Iterator[str]:
    yield from column_declarations(model)
    implied = implied_classes([rule.output for rule in model._all_rules])
    if model.classes is None:
        if implied is not None:
            yield "USING numeric output"
    elif implied != tuple(model.classes):
        yield f"USING classes: {', '.join(map(value_text, model.classes))}"
    if model.event is not None:
        yield f"USING event: {value_text(model.event)}"


def _figures(model: RuleList) -> Iterator[str]:
    classes, totals = model.classes or (), np.nansum(carried(model).by_line.weights, axis=0)
    reported = reported_class(model) if len(totals) == 2 else None
    for rule in model._all_rules:
        if (tally := rule.tally) is None:
            yield ""
            continue
        text = count_text(tally.n_rows, "row")
        if tally.n_rows and isinstance(tally, ClassTally):
            shown = classes.index(rule.output) if reported is None else reported
            rate = tally.counts[shown] / tally.weight
            text += f", {percent_text(rate)} {class_text(classes[shown])}"
            if len(classes) == 2 and totals[shown]:
                text += f", lift {figure_text(rate * totals.sum() / totals[shown], digits=2)}"
            text = "; ".join(filter(None, [text, doubt(rule, model)]))
        elif tally.n_rows and isinstance(tally, ValueTally) and not np.isnan(tally.mean):
            text += f", mean {figure_text(tally.mean)}, std {figure_text(tally.std, digits=3)}"
        yield text
