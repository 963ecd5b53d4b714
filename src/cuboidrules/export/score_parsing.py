"""Reads a scorecard's text. Its conditions, columns and labels are read as a list's are."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.export.errors import excerpt, nearest
from cuboidrules.export.grammar import Part, Points, Range, Script, Word, read_script
from cuboidrules.export.parsing import Labels, model_of, read_antecedents, read_finite, shared_fit
from cuboidrules.export.score_text import WEIGHT_DIGITS
from cuboidrules.models.rule import Rule
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule, Term
from cuboidrules.tables.cells import in_order
from cuboidrules.tables.schema import Field, Kind, Schema


def parse_scorecard(text: str, like: Any = None) -> Scorecard:
    """`like` is None, a fitted estimator, a model of any kind, or a table."""
    script, model = read_script(text, "scorecard"), model_of(like)
    antecedents, schema = read_antecedents(script, like)
    labels = Labels(model)
    classes, start = _classes(script, labels, model), script.start
    points_for = None
    if classes is not None and len(classes) == 2:
        named = script.verdict.chosen if script.verdict else start[0].label
        points_for = labels.among(named, classes) if named else classes[1]
    knock_outs, terms = _lines(script, antecedents, schema, labels, classes, points_for)
    fit = shared_fit(script, model, classes) | {"costs": _costs(script, labels, classes)}
    fit |= {"points_for": points_for, "knock_outs": knock_outs, "loss": _loss(script)}
    if script.weights:
        fit["class_weights"] = _weights(script, labels, classes or (), fit["class_weights"])
    first = _points(start, labels, classes, points_for)
    with _blaming(start[0].number):
        card = Scorecard(terms, first, schema, classes, **fit)
    card = _with_settings(card, script)
    if script.verdict is None:
        return card
    sign, number = script.verdict.sign, read_finite(script.verdict.number, "the cut-off")
    least = math.ceil(number) if sign == ">=" else math.floor(number) + 1
    return card if least == card._least_total else replace(card, cutoff=least)


def parse_fixed_terms(
    text: str, like: Scorecard
) -> tuple[tuple[Rule, ...], tuple[Term, ...], Schema]:
    """The knock-outs and terms that a fit is given, and `like`'s columns with what they add.

    A term whose points are left out has `points=()`. The others' are for `like.points_for`.
    """
    script = read_script(text, "fixed_terms")
    if "scale" in script.settings:
        raise script.settings["scale"][0].error("give the points as they were before scaling.")
    antecedents, schema = read_antecedents(script, like)
    labels, classes = Labels(like), like.classes or ()
    for index, typed in enumerate(script.points):
        # A class such as 1 reads as points until the classes are known. One such as -1 is quoted.
        match typed:
            case (Part(word, None, False),) if index not in script.ranges:
                is_class = word.text[0].isdigit() and labels.read(word) in classes
                if is_class or index < script.n_before_start:
                    script.points[index] = word
            case Word() if labels.read(typed) not in classes:
                script.points[index] = typed._replace(quoted=False)
    _loss(script)  # For its error, if amounts and factors are mixed.
    return *_lines(script, antecedents, schema, labels, like.classes, like.points_for), schema


def loss_of_fixed_terms(text: str) -> str | None:
    """Of a regression: "poisson" for factors, "squared_error" for amounts, or None for neither."""
    return _loss(read_script(text, "fixed_terms"))


def _lines(
    script: Script,
    antecedents: list[tuple[Condition, ...]],
    schema: Schema,
    labels: Labels,
    classes: tuple[Any, ...] | None,
    points_for: Any,
) -> tuple[tuple[Rule, ...], tuple[Term, ...]]:
    """The knock-outs, and the terms."""
    fields = {field.name: field for field in schema.fields}
    # Points with no class of their own are for the one that START names.
    usual = script.start[0].label if script.start and points_for is not None else None
    knock_outs: list[Rule] = []
    terms: list[Term] = []
    for index, (conditions, typed) in enumerate(zip(antecedents, script.points, strict=True)):
        if isinstance(typed, Word):
            knock_outs.append(Rule(conditions, _knock_out_class(typed, labels, classes)))
            continue
        typed = tuple(part._replace(label=part.label or usual) for part in typed)
        points = _points(typed, labels, classes, points_for) if typed else ()
        line = script.ranges.get(index)
        terms.append(_linear_term(line, points, fields) if line else PointsRule(conditions, points))
    return tuple(knock_outs), tuple(terms)


def _knock_out_class(word: Word, labels: Labels, classes: tuple[Any, ...] | None) -> Any:
    if classes is None or labels.read(word) not in classes:
        hint = nearest(word.text, map(str, classes)) if classes else " A regression has none."
        raise word.error(f"{excerpt(word.text)!r} is not a class, which a knock-out needs.{hint}")
    return labels.among(word, classes)


def _loss(script: Script) -> str | None:
    """What the terms' points show. All must be factors, or none."""
    parts = [typed[0] for typed in script.points if typed and not isinstance(typed, Word)]
    multiplies = "factors" in script.settings or any(part.is_factor for part in parts[:1])
    for part in parts:
        if part.is_factor != multiplies:
            raise part.number.error("a scorecard adds amounts or multiplies factors, but not both.")
    return "poisson" if multiplies else "squared_error" if parts else None


def _with_settings(card: Scorecard, script: Script) -> Scorecard:
    for name, (keyword, *words) in script.settings.items():
        numbers: Any = tuple(read_finite(word, f"the {name}") for word in words)
        with _blaming(keyword):
            if name == "floor":
                card = replace(card, floor=numbers[0])
            elif name == "scale":
                card = replace(card, _scale=numbers)
    # On a lender's scale, points speak against the event.
    return replace(card, event=card._other) if card._scale and card.event is None else card


def _classes(script: Script, labels: Labels, model: Any) -> tuple[Any, ...] | None:
    verdict, start = script.verdict, script.start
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
    for word, label, is_factor in typed:
        number = read_finite(word, "points")
        if is_factor and (classes is not None or number <= 0):
            raise word.error("factors are above 0, and only a regression has them.")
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
    with _blaming(typed.step):
        return LinearTerm(name, lower, upper, step, points, missing_as)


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


@contextmanager
def _blaming(word: Word) -> Iterator[None]:
    """Give a model's own error its place in the text."""
    try:
        yield
    except ValueError as error:
        first, rest = str(error).split(" ", 1)
        raise word.error(f"{first if first == 'START' else first.lower()} {rest}") from None
