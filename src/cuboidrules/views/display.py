"""The rules as an HTML table, for notebooks and the report. Templates escape every value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cuboidrules.cuboids.conditions import Condition, Interval
from cuboidrules.export.score_text import TIMES, how_to_read, per_step_text, points_text
from cuboidrules.export.text import SPECIAL_VALUES
from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm
from cuboidrules.models.wording import condition_texts, count_text, name_text, term_text
from cuboidrules.tables.schema import Kind
from cuboidrules.views.panels import FIGURE, TEXT, Column
from cuboidrules.views.rule_figures import line_evidence, printed_lines, rule_figures
from cuboidrules.views.summary import SOURCES, Summary, summarize, term_reaches

type Line = tuple[str, str]  # A keyword, and what follows it.

TEMPLATES = Environment(
    loader=PackageLoader("cuboidrules.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def notebook_html(model: Any) -> str:
    """A fragment that takes its colours from the page, so it suits light and dark themes."""
    summary = summarize(model)
    remarks = [*model.notes(), SOURCES[summary.source][1]]
    table = rule_table(summary, rule_figures(summary))
    return TEMPLATES.get_template("rules.html").render(table=table, remarks=remarks)


def rule_table(summary: Summary, figures: Mapping[str, Column]) -> dict[str, Any]:
    """What `rules.html` shows. Lines go by their places among the figures."""
    model = summary.model
    return {
        "numbers": printed_lines(model),
        "n_knock_outs": len(getattr(model, "knock_outs", ())),
        "wordings": list(_wordings(summary)),
        "doubts": summary.doubts,
        "points": _points_column(model) if summary.is_card else {},
        "figures": figures,
        "evidence": line_evidence(summary),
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
    if summary.is_card:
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


def _wordings(summary: Summary) -> Iterator[list[Line]]:
    model = summary.model
    spell = summary.class_name if model.classes else value_text
    for rule in model.knock_outs if summary.is_card else model._all_rules:
        yield _if_lines(model, rule.conditions, spell(rule.output))
    if not summary.is_card:
        return
    for term in model:
        if isinstance(term, LinearTerm):
            text = term_text(term, model._fields).removeprefix("FOR ")
            yield [("FOR", text), ("" if model._multiplies else "ADD", per_step_text(model, term))]
        else:
            yield _if_lines(model, term.conditions, points_text(model, term.points))
    subject = "" if model.points_for is None else f" points for {spell(model.points_for)}"
    yield [("START", points_text(model, model.start).lstrip(f"+{TIMES} ") + subject)]


def _points_column(card: Scorecard) -> dict[str, Column]:
    """Its bars start in the middle."""
    if len(card.start) > 1 or not len(card):
        return {}
    reaches = term_reaches(card)[:, 0]
    widest = 2 * abs(reaches).max() or 1
    texts, bars = [""] * len(card.knock_outs), {}
    for term, reach in zip(card, reaches, strict=True):
        first, text = "0", f"{'+' * int(reach > 0)}{FIGURE.text(reach)}"
        if card._multiplies:
            first, text = f"{TIMES} 1", f"{TIMES} {FIGURE.text(math.exp(reach))}"
        bars[len(texts)] = sorted([0.5, 0.5 + reach / widest])
        texts.append(f"{first} to {text}" if isinstance(term, LinearTerm) else text)
    return {"Factor" if card._multiplies else "Points": Column([*texts, ""], TEXT, bars=bars)}
