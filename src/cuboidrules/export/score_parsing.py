"""Reads a scorecard's text. Its conditions, columns and labels are read as a list's are."""

import math
from dataclasses import replace
from typing import Any

from cuboidrules.export.errors import RuleTextError, excerpt
from cuboidrules.export.grammar import Points, Range, Script, Word, read_script
from cuboidrules.export.parsing import Labels, model_of, read_antecedents, read_finite, shared_fit
from cuboidrules.export.score_text import WEIGHT_DIGITS
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule, Term
from cuboidrules.tables.cells import in_order
from cuboidrules.tables.schema import Field, Kind


def parse_scorecard(text: str, like: Any = None) -> Scorecard:
    """`like` is None, a fitted estimator, a model of any kind, or a table."""
    script, model = read_script(text, "scorecard"), model_of(like)
    antecedents, schema = read_antecedents(script, like)
    labels = Labels(model)
    classes = _classes(script, labels, model)
    start, *points = script.points
    points_for = None
    if classes is not None and len(classes) == 2:
        named = script.verdict.chosen if script.verdict else start[0].label
        points_for = labels.among(named, classes) if named else classes[1]

    def read(typed: Points) -> tuple[float, ...]:
        # Points with no class of their own are for the one that START names.
        usual = start[0].label if points_for is not None else None
        typed = tuple(part._replace(label=part.label or usual) for part in typed)
        return _points(typed, labels, classes, points_for)

    fields = {field.name: field for field in schema.fields}
    terms: list[Term] = [
        _linear_term(script.ranges[index], read(typed), fields)
        if index in script.ranges
        else PointsRule(conditions, read(typed))
        for index, (conditions, typed) in enumerate(zip(antecedents, points, strict=True))
    ]
    fit = shared_fit(script, model, classes) | {"costs": _costs(script, labels, classes)}
    if script.weights:
        fit["class_weights"] = _weights(script, labels, classes or (), fit["class_weights"])
    first = read(start)
    try:
        card = Scorecard(tuple(terms), first, schema, classes, points_for=points_for, **fit)
    except ValueError as error:
        raise _at(start[0].number, error) from None
    if script.verdict is None:
        return card
    sign, number = script.verdict.sign, read_finite(script.verdict.number, "the cut-off")
    least = math.ceil(number) if sign == ">=" else math.floor(number) + 1
    return card if least == card._least_total else replace(card, cutoff=least)


def _classes(script: Script, labels: Labels, model: Any) -> tuple[Any, ...] | None:
    verdict, start = script.verdict, script.points[0]
    named = [part.label for part in start if part.label]
    if script.classes:
        classes = labels.distinct(script.classes)
    elif not named and not verdict:
        return None
    elif model is not None and model.classes is not None:
        classes = model.classes
    elif verdict:
        classes = tuple(in_order(labels.distinct([verdict.chosen, verdict.other])))
    elif len(named) > 1:
        classes = labels.distinct(named)
    else:
        raise named[0].error(
            "the other class has no name. After the terms, add a line such as "
            "PREDICT bad IF points >= 0 ELSE good"
        )
    if verdict:
        both = {labels.among(word, classes) for word in (verdict.chosen, verdict.other)}
        if not len(both) == len(classes) == 2:
            raise verdict.chosen.error("PREDICT is for two classes, and names both.")
    return classes


def _points(
    typed: Points, labels: Labels, classes: tuple[Any, ...] | None, points_for: Any
) -> tuple[float, ...]:
    by_class: dict[Any, float] = {}
    for word, label in typed:
        number = read_finite(word, "points")
        if classes is None:
            if label or len(typed) > 1:
                raise word.error("a regression's line adds one number, and names no class.")
            return (number,)
        if not number.is_integer():
            raise word.error(f"the points of a class are whole, not {excerpt(word.text)}.")
        if label is None and points_for is None:
            raise word.error(f"say which class gets them, as in {excerpt(word.text)} for cat.")
        own = labels.among(label, classes) if label else points_for
        if own in by_class:
            raise word.error("this line gives points to one class twice.")
        by_class[own] = int(number)
    if points_for is None:
        return tuple(by_class.get(label, 0) for label in classes or ())
    return (sum(n if label == points_for else -n for label, n in by_class.items()),)


def _linear_term(typed: Range, points: tuple[float, ...], fields: dict[str, Field]) -> LinearTerm:
    name = typed.column.text
    if fields[name].kind is not Kind.NUMBER:
        raise typed.column.error(f"FOR EACH needs numbers, which column {excerpt(name)!r} lacks.")
    lower, upper = (read_finite(word, "a bound") for word in (typed.lower, typed.upper))
    step = read_finite(typed.step, "the step")
    missing_as = read_finite(typed.missing_as, "the value") if typed.missing_as else None
    try:
        return LinearTerm(name, lower, upper, step, points, missing_as)
    except ValueError as error:
        raise _at(typed.step, error) from None


def _costs(script: Script, labels: Labels, classes: tuple[Any, ...] | None) -> Any:
    if not script.costs:
        return None
    rows = {
        labels.among(label, classes or ()): tuple(read_finite(word, "a cost") for word in words)
        for label, words in script.costs
    }
    if len(rows) < len(classes or ()) or min(map(min, rows.values())) < 0:
        raise script.costs[0][0].error("every class needs a line of costs, none of them negative.")
    return tuple(rows[label] for label in classes or ())


def _weights(script: Script, labels: Labels, classes: tuple[Any, ...], known: Any) -> Any:
    """A class with no line weighs 1. A model's own weights stay if the text just rounds them."""
    typed = {}
    for label, word in script.weights:
        typed[labels.among(label, classes)] = weight = read_finite(word, "a weight")
        if weight < 0:
            raise word.error("a class weight cannot be negative.")
    weights = tuple(typed.get(label, 1.0) for label in classes)
    is_rounded = known and weights == tuple(float(f"{w:.{WEIGHT_DIGITS}g}") for w in known)
    return known if is_rounded else weights


def _at(word: Word, error: ValueError) -> RuleTextError:
    return word.error(str(error)[0].lower() + str(error)[1:])
