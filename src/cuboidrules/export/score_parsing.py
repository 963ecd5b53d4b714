"""Reads a scorecard's text. Its conditions, columns and labels are read as a list's are."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from cuboidrules.export.errors import excerpt, nearest
from cuboidrules.export.grammar import Line, Part, Range, Script, Word, read_script
from cuboidrules.export.parsing import ScriptReader, read_finite
from cuboidrules.export.score_text import WEIGHT_DIGITS
from cuboidrules.models.rule import Rule
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule, Term
from cuboidrules.tables.cells import in_order
from cuboidrules.tables.schema import Kind, Schema


def parse_scorecard(text: str, like: Any = None) -> Scorecard:
    """`like` is None, a fitted estimator, a model of any kind, or a table."""
    script = read_script(text, "scorecard")
    reader = _CardReader(script, like)
    points_for, (knock_outs, terms) = reader.points_for, reader.lines()
    fit = reader.shared_fit()
    fit |= {"costs": reader.costs(), "class_weights": reader.weights(fit["class_weights"])}
    fit |= {"points_for": points_for, "knock_outs": knock_outs, "loss": _loss(script)}
    start = reader.points(script.start)
    with _blaming(script.start[0].number):
        card = Scorecard(terms, start, **fit)
    for what, keyword, words in script.declarations("floor", "scale"):
        numbers: Any = tuple(read_finite(word, f"the {what}") for word in words)
        with _blaming(keyword):
            card = replace(card, _scale=numbers) if numbers[1:] else replace(card, floor=numbers[0])
    if card._scale and card.event is None:  # On a lender's scale, points speak against the event.
        card = replace(card, event=card._other)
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
    for scale in script.declarations("scale"):
        raise scale.subject.error("give the points as they were before scaling.")
    reader, classes = _CardReader(script, like), like.classes or ()
    reader.classes, reader.points_for = like.classes, like.points_for
    for index, line in enumerate(script.lines):
        # A class such as 1 reads as points until the classes are known. One such as -1 is quoted.
        match line:
            case Line(tests, [Part(word, None, False)], None):
                is_class = word.text[0].isdigit() and reader.label(word) in classes
                if is_class or index < script.n_before_start:
                    script.lines[index] = Line(tests, word)
            case Line(tests, Word() as word) if reader.label(word) not in classes:
                script.lines[index] = Line(tests, word._replace(quoted=False))
    _loss(script)  # For its error, if amounts and factors are mixed.
    return *reader.lines(), reader.schema


def loss_of_fixed_terms(text: str) -> str | None:
    """Of a regression: "poisson" for factors, "squared_error" for amounts, or None for neither."""
    return _loss(read_script(text, "fixed_terms"))


def _loss(script: Script) -> str | None:
    """What the terms' points show. All must be factors, or none."""
    parts = [line.then[0] for line in script.lines if isinstance(line.then, list)]
    multiplies = bool(script.declarations("factors")) or any(p.is_factor for p in parts[:1])
    for part in parts:
        if part.is_factor != multiplies:
            raise part.number.error("a scorecard adds amounts or multiplies factors, but not both.")
    return "poisson" if multiplies else "squared_error" if parts else None


class _CardReader(ScriptReader):
    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        verdict, named = self.script.verdict, [p.label for p in self.script.start if p.label]
        if words := self.script.declared("classes"):
            return self.distinct(words)
        if not named and not verdict:
            return None
        if self.model is not None and self.model.classes is not None:
            return self.model.classes
        if verdict:
            return tuple(in_order(self.distinct([verdict.chosen, verdict.other])))
        if len(named) > 1:
            return self.distinct(named)
        raise named[0].error(
            "the other class has no name. After the terms, add a line such as "
            "PREDICT bad IF points >= 0 ELSE good"
        )

    @cached_property
    def points_for(self) -> Any:
        classes, named = self.classes or (), self.script.start[0].label
        if verdict := self.script.verdict:
            named = verdict.chosen
            if self.class_of(named) == self.class_of(verdict.other) or len(classes) != 2:
                raise named.error("PREDICT is for two classes, and names both.")
        if len(classes) != 2:
            return None
        return self.class_of(named) if named else classes[1]

    def lines(self) -> tuple[tuple[Rule, ...], tuple[Term, ...]]:
        """The knock-outs, and the terms."""
        knock_outs: list[Rule] = []
        terms: list[Term] = []
        for conditions, (_, then, span) in zip(self.antecedents, self.script.lines, strict=True):
            if isinstance(then, Word):
                knock_outs.append(Rule(conditions, self._knock_out_class(then)))
                continue
            points = self.points(then) if then else ()
            terms.append(self._line(span, points) if span else PointsRule(conditions, points))
        return tuple(knock_outs), tuple(terms)

    def _knock_out_class(self, word: Word) -> Any:
        if self.label(word) not in (classes := self.classes or ()):
            hint = nearest(word.text, map(str, classes)) if classes else " A regression has none."
            problem = f"{excerpt(word.text)!r} is not a class, which a knock-out needs."
            raise word.error(problem + hint)
        return self.class_of(word)

    def _line(self, typed: Range, points: tuple[float, ...]) -> LinearTerm:
        name = typed.column.text
        if self.fields[name].kind is not Kind.NUMBER:
            raise typed.column.error(f"FOR EACH needs numbers, but {excerpt(name)!r} has none.")
        lower, upper = (read_finite(word, "a bound") for word in (typed.lower, typed.upper))
        step = read_finite(typed.step, "the step")
        missing_as = read_finite(typed.missing_as, "the value") if typed.missing_as else None
        with _blaming(typed.step):
            return LinearTerm(name, lower, upper, step, points, missing_as)

    def points(self, typed: list[Part]) -> tuple[float, ...]:
        classes, points_for, start = self.classes, self.points_for, self.script.start
        # Points with no class of their own are for the one that START names.
        usual = start[0].label if start and points_for is not None else None
        by_class: dict[Any, float] = {}
        for word, label, is_factor in typed:
            number, label = read_finite(word, "points"), label or usual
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
            own = self.class_of(label) if label else points_for
            if own in by_class:
                raise word.error("this line gives points to one class twice.")
            by_class[own] = int(number)
        if points_for is None:
            return tuple(by_class.get(label, 0) for label in classes or ())
        return (sum(n if label == points_for else -n for label, n in by_class.items()),)

    def costs(self) -> Any:
        if not (lines := self.script.declarations("costs for")):
            return None
        rows = {
            self.class_of(label): tuple(read_finite(word, "a cost") for word in words)
            for _, label, words in lines
        }
        if len(rows) < len(self.classes or ()) or min(map(min, rows.values())) < 0:
            raise lines[0].subject.error("every class needs a line of costs, none negative.")
        return tuple(rows[label] for label in self.classes or ())

    def weights(self, known: Any) -> Any:
        """A class with no line weighs 1. A model's own weights stay if the text rounds them."""
        typed = {}
        for _, label, (word,) in self.script.declarations("weight of"):
            typed[self.class_of(label)] = weight = read_finite(word, "a weight")
            if weight < 0:
                raise word.error("a class weight cannot be negative.")
        weights = tuple(typed.get(label, 1.0) for label in self.classes or ())
        is_rounded = known and weights == tuple(float(f"{w:.{WEIGHT_DIGITS}g}") for w in known)
        return known if is_rounded or not typed else weights


@contextmanager
def _blaming(word: Word) -> Iterator[None]:
    """Give a model's own error its place in the text."""
    try:
        yield
    except ValueError as error:
        first, rest = str(error).split(" ", 1)
        raise word.error(f"{first if first == 'START' else first.lower()} {rest}") from None
