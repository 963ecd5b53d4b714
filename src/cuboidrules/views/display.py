"""The rules as an HTML table, for notebooks and the report. Templates escape every value."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from cuboidrules.cuboids.conditions import Condition, Interval
from cuboidrules.export.score_text import TIMES, how_to_read, per_step_text, points_text
from cuboidrules.export.text import SPECIAL_VALUES
from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm
from cuboidrules.models.wording import (
    condition_texts,
    count_text,
    figure_text,
    name_text,
    term_text,
)
from cuboidrules.tables.schema import Kind
from cuboidrules.views.panels import DASH
from cuboidrules.views.rule_figures import Figures, line_evidence, printed_lines, rule_figures
from cuboidrules.views.summary import SOURCES, Summary, summarize, term_reaches

Line = tuple[str, str]  # A keyword, and what follows it.


class Cell(NamedTuple):
    text: str
    aside: str = ""
    bar: tuple[float, float] | None = None  # Where it starts and ends, from 0 to 1.
    kind: str = ""  # A class of the bar, in the style sheet.


def notebook_html(model: Any) -> str:
    """A fragment that takes its colours from the page, so it suits light and dark themes."""
    summary = summarize(model)
    remarks = [*model.notes(), SOURCES[summary.source][1]]
    table = rule_table(summary, rule_figures(summary, None))
    return render("rules.html", table=table, remarks=remarks)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def rule_table(summary: Summary, figures: Sequence[Figures]) -> dict[str, Any]:
    """What `rules.html` shows."""
    model, is_card = summary.model, isinstance(summary.model, Scorecard)
    wordings = list(_scorecard_lines(summary) if is_card else _list_lines(summary))
    points = _points_column(model) if is_card else {}
    columns = {own.heading: _cells(own) for own in figures}
    evidence = line_evidence(summary)
    rows = [
        {
            "number": number,
            "is_knock_out": is_card and place < len(model.knock_outs),
            "lines": wordings[place],
            "doubt": summary.doubts[place] if summary.doubts else "",
            "cells": {heading: cells[place] for heading, cells in (points | columns).items()},
            "evidence": evidence.get(place),
        }
        for place, number in printed_lines(model).items()
    ]
    return {
        "rows": rows,
        # A straight line's evidence stands in the place of these.
        "counted": [heading for heading in columns if heading != "Recurs"],
        "size": size_text(model),
        "reading": reading_text(summary),
    }


def size_text(model: Any) -> str:
    n_knock_outs = len(getattr(model, "knock_outs", ()))
    size = [count_text(n_knock_outs, "knock-out")] if n_knock_outs else []
    size.append(count_text(len(model), "term" if isinstance(model, Scorecard) else "rule"))
    return ", ".join([*size, count_text(model.n_conditions, "condition")])


def reading_text(summary: Summary) -> str:
    return " ".join(_reading(summary))


def _reading(summary: Summary) -> Iterator[str]:
    model = summary.model
    missing = "A missing value fails a condition unless the condition names it."
    if isinstance(model, Scorecard):
        verb = "Multiply" if model._multiplies else "Add up"
        yield f"{verb} START and every line that holds. {missing}"
        yield from how_to_read(model)
        if model.points_for is not None:
            least = model._least_total
            yield f"A total of {least} or more predicts {summary.class_name(model.points_for)}."
    else:
        yield f"Read from the top: the first rule that holds decides. {missing}"
    bounded = {c.column for own in model._antecedents for c in own if isinstance(c, Interval)}
    for field in model.schema.fields:
        if field.kind is Kind.ORDINAL and field.name in bounded and not field.order_unknown:
            levels = " < ".join(map(value_text, field.symbols))
            yield f"Levels of {name_text(field.name)}: {levels}."
    coded = [field for field in model._tested_fields if field.special_values]
    for field in coded:
        listed = ", ".join(map(number_text, field.special_values))
        yield f"Special values of {name_text(field.name)}: {listed}."
    if coded:
        yield SPECIAL_VALUES


def _if_lines(model: Any, conditions: Sequence[Condition], then: str) -> list[Line]:
    texts = condition_texts(conditions, model._fields)
    lines = [("AND" if index else "IF", text) for index, text in enumerate(texts)]
    return [*lines, ("THEN" if lines else "ELSE", then)]


def _list_lines(summary: Summary) -> Iterator[list[Line]]:
    model = summary.model
    spell = summary.class_name if model.classes else value_text
    return (_if_lines(model, rule.conditions, spell(rule.output)) for rule in model._all_rules)


def _scorecard_lines(summary: Summary) -> Iterator[list[Line]]:
    card = summary.model
    for rule in card.knock_outs:
        yield _if_lines(card, rule.conditions, summary.class_name(rule.output))
    for term in card:
        if isinstance(term, LinearTerm):
            text = term_text(term, card._fields).removeprefix("FOR ")
            yield [("FOR", text), ("" if card._multiplies else "ADD", per_step_text(card, term))]
        else:
            yield _if_lines(card, term.conditions, points_text(card, term.points))
    label = card.points_for
    subject = "" if label is None else f" points for {summary.class_name(label)}"
    yield [("START", points_text(card, card.start).lstrip(f"+{TIMES} ") + subject)]


def _points_column(card: Scorecard) -> dict[str, list[Cell]]:
    if len(card.start) > 1 or not len(card):
        return {}
    reaches = term_reaches(card)[:, 0]
    widest, cells = 2 * abs(reaches).max() or 1, [Cell("")] * len(card.knock_outs)
    for term, reach in zip(card, reaches, strict=True):
        first, text = "0", f"{'+' * int(reach > 0)}{figure_text(reach)}"
        if card._multiplies:
            first, text = f"{TIMES} 1", f"{TIMES} {figure_text(math.exp(reach))}"
        bar = (0.5 + min(reach, 0) / widest, 0.5 + max(reach, 0) / widest)
        text = f"{first} to {text}" if isinstance(term, LinearTerm) else text
        cells.append(Cell(text, "", bar, "up" if reach > 0 else "down"))
    return {"Factor" if card._multiplies else "Points": [*cells, Cell("")]}


def _cells(figures: Figures) -> list[Cell]:
    cells, beside = [], [column.texts for column in figures.beside.values()]
    for place, text in enumerate(figures.column.texts):
        cell = Cell(text)
        if beside and text != DASH:
            aside = figures.aside.format(*(texts[place] for texts in beside))
            aside = aside.replace(f"%{DASH}", DASH)  # An interval needs one percent sign.
            bar = None if figures.bars is None else tuple(figures.bars[place])
            cell = Cell(text, aside, bar)
        cells.append(cell)
    return cells


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("cuboidrules.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
