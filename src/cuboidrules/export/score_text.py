"""Prints a scorecard. Everything after a `#` is for the reader; the rest is the model."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from cuboidrules.analysis.carrying import carried
from cuboidrules.analysis.figures import line_figures
from cuboidrules.export.text import column_declarations, note_lines, with_comments
from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import POINTS_TO_DOUBLE, LinearTerm, Term
from cuboidrules.models.wording import (
    class_text,
    count_text,
    figure_text,
    percent_text,
    rule_text,
    term_text,
)
from cuboidrules.tables.cells import in_order

WEIGHT_DIGITS = 4
TIMES = "\N{MULTIPLICATION SIGN}"


def scorecard_text(card: Scorecard) -> str:
    """Knock-outs, START, one line for each term, what decides, then declarations and notes."""
    *figures, of_all = _figures(card)
    figures.insert(len(card.knock_outs), of_all)
    lines = [rule_text(rule, card._fields) for rule in card.knock_outs]
    lines += [_start_line(card), *(_term_line(card, term) for term in card)]
    notes = note_lines(card, how_to_read(card))
    return "\n".join([*with_comments(lines, figures), *_endings(card), *notes])


def _term_line(card: Scorecard, term: Term) -> str:
    """`IF records = yes THEN +34`, or `FOR EACH 1 of seniority, from 0 to 15, ADD -2`."""
    text = term_text(term, card._fields)
    if not isinstance(term, LinearTerm):
        return f"IF {text} THEN {points_text(card, term.points)}"
    return f"{text}, {'' if card._multiplies else 'ADD '}{per_step_text(card, term)}"


def per_step_text(card: Scorecard, line: LinearTerm) -> str:
    """`-2 (missing as 15)`."""
    missing = "" if line.missing_as is None else f" (missing as {number_text(line.missing_as)})"
    return points_text(card, line.points) + missing


def points_text(card: Scorecard, points: Sequence[float]) -> str:
    """`+34`, a factor or, with more than two classes, `+12 for cat, -5 for dog`."""
    if card._multiplies:
        return f"{TIMES} {number_text(points[0])}"
    signed = [f"{'+' if number >= 0 else ''}{number_text(number)}" for number in points]
    if card.classes is None or card.points_for is not None:
        return signed[0]
    named = [index for index, number in enumerate(points) if number] or [0]
    return ", ".join(f"{signed[index]} for {_label(card.classes[index])}" for index in named)


def how_to_read(card: Scorecard) -> Iterator[str]:
    """Sentences that say what the points mean."""
    if card.knock_outs:
        yield "The first rule before START that holds sets the prediction, whatever the points."
    if card.floor is not None:
        yield f"The prediction is the sum, but at least {number_text(card.floor)}."
    elif card.classes is None:
        yield f"The prediction is the {'product' if card._multiplies else 'sum'}."
    elif card._scale:
        points, odds, double = map(number_text, card._scale)
        label = class_text(card.points_for)
        yield f"{points} points are odds of {odds} to 1 for {label}, and each {double} double them."
    elif card.points_for is not None:
        yield f"0 points are even odds, and each {POINTS_TO_DOUBLE} double them."
    else:
        winner = "most points" if card.costs is None else "least expected cost"
        yield (
            f"The class with the {winner} wins, and of equals the first. "
            f"Each {POINTS_TO_DOUBLE} points double a class's odds."
        )
    if any(isinstance(term, LinearTerm) for term in card):
        yield "FOR EACH counts whole steps in its range. A missing value has none, unless stated."
        if card._multiplies:
            yield "Each step multiplies by the factor once."


def _label(label: Any) -> str:
    text = value_text(label)
    return f'"{text}"' if text.lower().startswith("each ") else text  # Not `for each 2`.


def _start_line(card: Scorecard) -> str:
    first, *others = map(number_text, card.start)
    if card.classes is None:
        return f"START at {first}"
    labels = map(_label, card.classes if card.points_for is None else [card.points_for])
    pairs = zip([f"{first} points", *others], labels, strict=True)
    return "START at " + ", ".join(f"{points} for {label}" for points, label in pairs)


def _endings(card: Scorecard) -> Iterator[str]:
    classes = card.classes or ()
    if card.points_for is not None:
        other = value_text(card._other)
        yield f"PREDICT {value_text(card.points_for)} IF points >= {card._least_total} ELSE {other}"
    if card._scale:
        points, odds, double = map(number_text, card._scale)
        yield f"USING scale: {points} points at odds of {odds}, {double} to double"
    if card.floor is not None:
        yield f"USING floor: {number_text(card.floor)}"
    if card._multiplies and not card.terms:
        yield "USING factors"
    yield from column_declarations(card)
    if len(classes) == 1 or (len(classes) == 2 and classes != tuple(in_order(classes))):
        yield f"USING classes: {', '.join(map(value_text, classes))}"
    if card.event is not None:
        yield f"USING event: {value_text(card.event)}"
    # The points include class weights, so decide must know them to take them out again.
    if len(set(weights := card.class_weights or ())) > 1:
        for label, weight in zip(classes, weights, strict=True):
            yield f"USING weight of {value_text(label)}: {weight:.{WEIGHT_DIGITS}g}"
    for label, costs in zip(classes, card.costs or (), strict=False):
        yield f"USING costs for {value_text(label)}: {', '.join(map(number_text, costs))}"


def _figures(card: Scorecard) -> Iterator[str]:
    figures = line_figures(card, carried(card))
    for index, n_rows in enumerate(figures["rows"]):
        if not n_rows > 0:
            yield "0 rows" if n_rows == 0 else ""
        elif card.classes is None:
            mean = figures["mean"][index]
            yield count_text(n_rows, "row") + f", mean {figure_text(mean)}" * (not math.isnan(mean))
        else:
            rate = f"{percent_text(figures['rate'][index])} {class_text(figures['rate_of'][index])}"
            yield f"{count_text(n_rows, 'row')}, {rate}"
