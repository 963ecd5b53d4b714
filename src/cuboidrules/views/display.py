"""The rules as an HTML table, for notebooks and the report. Templates escape every value."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import pandas as pd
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
    percent_text,
    term_text,
)
from cuboidrules.tables.schema import Kind
from cuboidrules.views.summary import SOURCES, Summary, summarize, term_reaches

DASH = "\N{EN DASH}"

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
    return render("rules.html", table=rule_table(summary), remarks=remarks)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def rule_table(summary: Summary, stability: pd.DataFrame | None = None) -> dict[str, Any]:
    """What `rules.html` shows."""
    model, is_card = summary.model, isinstance(summary.model, Scorecard)
    wordings = list(_scorecard_lines(model) if is_card else _list_lines(model))
    columns = _points_column(model) if is_card else {}
    n_knock_outs = len(model.knock_outs) if is_card else 0
    if summary.shown:
        columns |= _figure_columns(summary, summary.shown.figures)
    if stability is not None:
        columns["Recurs"] = [Cell("")] * n_knock_outs + _recurrence(stability, len(model))
    n_numbered = len(model) + (not is_card)
    rows = [
        {
            "index": index - n_knock_outs if 0 <= index - n_knock_outs < n_numbered else "",
            "lines": lines,
            "doubt": summary.doubts[index] if summary.doubts else "",
            "cells": {heading: cells[index] for heading, cells in columns.items()},
        }
        for index, lines in enumerate(wordings)
    ]
    if is_card:
        rows.insert(n_knock_outs, rows.pop())
    size = [count_text(n_knock_outs, "knock-out")] if n_knock_outs else []
    size.append(count_text(len(model), "term" if is_card else "rule"))
    return {
        "rows": rows,
        "size": ", ".join([*size, count_text(model.n_conditions, "condition")]),
        "reading": " ".join(_reading(model)),
    }


def shown(figure: float, spell: Callable[[float], str] = figure_text) -> str:
    """A figure, or a dash where no row gave one."""
    return DASH if math.isnan(figure) else spell(figure)


def _reading(model: Any) -> Iterator[str]:
    missing = "A missing value fails a condition unless the condition names it."
    if isinstance(model, Scorecard):
        verb = "Multiply" if model._multiplies else "Add up"
        yield f"{verb} START and every line that holds. {missing}"
        yield from how_to_read(model)
        if model.points_for is not None:
            least = model._least_total
            yield f"A total of {least} or more predicts {value_text(model.points_for)}."
    else:
        yield f"Read from the top: the first rule that holds decides. {missing}"
    bounded = {c.column for own in model._antecedents for c in own if isinstance(c, Interval)}
    for field in model.schema.fields:
        if field.kind is Kind.ORDINAL and field.name in bounded and not field.order_unknown:
            levels = " < ".join(map(value_text, field.symbols))
            yield f"Levels of {value_text(field.name)}: {levels}."
    coded = [field for field in model._tested_fields if field.special_values]
    for field in coded:
        listed = ", ".join(map(number_text, field.special_values))
        yield f"Special values of {value_text(field.name)}: {listed}."
    if coded:
        yield SPECIAL_VALUES


def _if_lines(model: Any, conditions: Sequence[Condition], then: str) -> list[Line]:
    texts = condition_texts(conditions, model._fields)
    lines = [("AND" if index else "IF", text) for index, text in enumerate(texts)]
    return [*lines, ("THEN" if lines else "ELSE", then)]


def _list_lines(model: Any) -> Iterator[list[Line]]:
    return (_if_lines(model, r.conditions, value_text(r.output)) for r in model._all_rules)


def _scorecard_lines(card: Scorecard) -> Iterator[list[Line]]:
    for rule in card.knock_outs:
        yield _if_lines(card, rule.conditions, value_text(rule.output))
    for term in card:
        if isinstance(term, LinearTerm):
            text = term_text(term, card._fields).removeprefix("FOR ")
            yield [("FOR", text), ("" if card._multiplies else "ADD", per_step_text(card, term))]
        else:
            yield _if_lines(card, term.conditions, points_text(card, term.points))
    subject = "" if card.points_for is None else f" points for {value_text(card.points_for)}"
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


def _figure_columns(summary: Summary, figures: pd.DataFrame) -> dict[str, list[Cell]]:
    def plain(values: pd.Series, spell: Callable[[float], str]) -> list[Cell]:
        return [Cell(shown(value, spell)) for value in values]

    columns = {
        "Rows": [
            Cell(figure_text(n), percent_text(share), (0, share)) if n >= 0 else Cell(DASH)
            for n, share in zip(figures["rows"], figures["coverage"], strict=True)
        ]
    }
    spell: Callable[[float], str]
    name, spell = "mean", figure_text
    if "mean" in figures:
        columns["Mean"] = plain(figures["mean"], figure_text)
    elif "rate" in figures:
        name, spell, labels = "rate", percent_text, figures["rate_of"].map(value_text)
        if summary.event is not None:
            columns[f"Rate of {summary.event_name}"] = _with_intervals(figures, "rate")
        else:
            cells = zip(_with_intervals(figures, "rate"), labels, figures["rows"], strict=True)
            columns["Rate"] = [
                cell._replace(text=f"{cell.text} {label}") if n > 0 else cell
                for cell, label, n in cells
            ]
    else:
        name, spell = "precision", percent_text
        columns["Precision"] = _with_intervals(figures, "precision")
        columns["Recall"] = plain(figures["recall"], percent_text)
    if summary.earlier and name in summary.earlier.figures:
        earlier = summary.earlier.figures
        columns[f"{summary.earlier_name.capitalize()} {name}"] = [
            Cell(shown(value, spell), f"in {figure_text(n)}" if n > 0 else "")
            for value, n in zip(earlier[name], earlier["rows"], strict=True)
        ]
    for name, heading in {"lift": "Lift", "bias": "Bias", "mae": "MAE", "rmse": "RMSE"}.items():
        if name in figures and figures[name].notna().any():
            digits = 2 if name == "lift" else 3
            columns[heading] = plain(figures[name], partial(figure_text, digits=digits))
    return columns


def _with_intervals(figures: pd.DataFrame, name: str) -> list[Cell]:
    """The bar is the 95% interval, on a scale that spreads the rates of a rare event."""
    ends = figures[[name, f"{name}_low", f"{name}_high"]]
    scale = ends.max(axis=None) or 1
    return [
        Cell(DASH)
        if math.isnan(share)
        else Cell(
            percent_text(share),
            f"{percent_text(low).removesuffix('%')}{DASH}{percent_text(high)}",
            (low / scale, high / scale),
        )
        for share, low, high in ends.to_numpy()
    ]


def _recurrence(stability: pd.DataFrame, n_rules: int) -> list[Cell]:
    if "stability" not in getattr(stability, "columns", ()) or len(stability) != n_rules:
        raise ValueError("stability must be the frame that rule_stability gives for these rules.")
    return [*(Cell(shown(share, percent_text)) for share in stability["stability"]), Cell("")]


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("cuboidrules.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
