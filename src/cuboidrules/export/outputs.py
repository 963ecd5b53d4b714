"""The outputs that an export can be asked for: each as a formula, and in words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cuboidrules.analysis.carrying import is_counted, reported_class
from cuboidrules.cuboids.conditions import not_special
from cuboidrules.export.checks import Check, as_check, line_checks, plain_label, tested_fields
from cuboidrules.export.formulas import Best, Call, Cases, Formula, Total
from cuboidrules.export.readings import Input
from cuboidrules.models.literals import value_text
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import STEP_TOLERANCE, LinearTerm, Term, rounding_allowance
from cuboidrules.models.wording import class_text, name_text
from cuboidrules.tables.schema import Symbol

# Engines raise errors where NumPy overflows or underflows. Odds that double so often never do.
_SAFE_DOUBLINGS = 500
# Equal expected costs may round apart. A handicap far above rounding keeps the first class ahead.
_HANDICAP = 1e-12
_SUBJECTS = {
    "label": "The prediction",
    "proba": "The probability of {}",
    "rule": "The index of the deciding rule",
    "points": "The points for {}",
}


def output_formula(model: PrintedModel, output: str, label: Any) -> tuple[Formula, str]:
    """The formula of a row's label, probability, deciding rule or points, and that in words."""
    outputs = ("label", "proba", "points" if isinstance(model, Scorecard) else "rule")
    if output == "where":
        raise ValueError(
            "output='where' is for the SQL of a list: a condition for its flagged rows."
        )
    if output not in outputs:
        raise ValueError(f"output must be one of {outputs}, not {output!r}.")
    classes, position, about = model.classes or (), 0, getattr(model, "points_for", None)
    if output == "proba" or (output == "points" and len(classes) not in (0, 2)):
        position = _shown_class(model, output, label)
        about = classes[position]
    elif label is not None:
        raise ValueError(
            f"label chooses a class, which this model's output={output!r} does not need. "
            "Pass both label and output='proba', or leave it out."
        )
    output = output if classes or output == "rule" else "label"  # A regression predicts its points.
    subject = _SUBJECTS[output].format(class_text(about))
    if isinstance(model, RuleList):
        return _list_formula(model, output, position), subject
    assert isinstance(model, Scorecard)
    formulas = ScoreFormulas(model)
    if output == "points":
        return formulas.totals[position], subject
    return formulas.probability(position) if output == "proba" else formulas.label(), subject


def _list_formula(rules: RuleList, output: str, position: int) -> Cases:
    results: Iterable[Symbol] = range(len(rules) + 1)
    if output == "proba":
        results = rules._shares[:, position].tolist()
    elif output == "label":
        plain = float if rules.classes is None else plain_label
        results = [plain(rule.output) for rule in rules._all_rules]
    *thens, otherwise = results
    return Cases(tuple(zip(line_checks(rules), thens, strict=True)), otherwise)


def flagging(rules: RuleList, label: Any) -> tuple[list[bool], str]:
    """Whether each rule, and last ELSE, flags its rows. And those rows in words."""
    if label is not None:
        raise ValueError("output='where' flags the event, and takes no label. Leave it out.")
    if rules.classes is None:
        return [True] * len(rules) + [False], "The rows that any rule matches"
    if len(rules.classes) != 2:
        raise ValueError(
            "output='where' is for two classes and for regression, but these rules have "
            f"{len(rules.classes)}. Compare output='label' with a class instead."
        )
    # With no event and no counts to tell the rarer class, ELSE is taken for the usual one.
    is_known = rules.event is not None or is_counted(rules)
    event = reported_class(rules) if is_known else 1 - rules._output_codes[-1]
    flags = (rules._output_codes == event).tolist()
    return flags, f"The rows that are predicted as {name_text(rules.classes[event])}"


def _shown_class(model: PrintedModel, output: str, label: Any) -> int:
    """The position of the class that is asked about: by default the event, or the second of two."""
    if model.classes is None:
        raise ValueError("Regression rules have no class shares. Use output='label'.")
    label = model.event if label is None else label
    if label is None and not needs_label(model):
        return len(model.classes) - 1
    if label not in model.classes:
        labels = [plain_label(known) for known in model.classes]
        given = "" if label is None else f", not {label!r}"
        if label is None and len(labels) == 2:
            given = f": the printed rates are of {labels[0]!r}, but the default is {labels[1]!r}"
        raise ValueError(
            f"output={output!r} needs label= to be one of the classes {labels}{given}."
        )
    return model.classes.index(label)


def needs_label(model: PrintedModel) -> bool:
    """Whether no class is both the default of a probability and that of the printed rates."""
    n_classes = len(model.classes or ())
    if model.event is not None or n_classes != 2:
        return model.event is None and n_classes > 2
    return reported_class(model) != 1


def header(model: PrintedModel, subject: str = "") -> list[str]:
    """Printable lines that state the subject, the model's notes, and what each column must hold."""
    columns = defaultdict(list)
    for field in tested_fields(model).values():
        columns[field.expectation()].append(value_text(field.name))
    lines = [f"{subject}."] if subject else []
    if isinstance(model, Scorecard) and model.points_for is not None:
        winner = class_text(model.points_for)
        lines.append(f"Points are for {winner}, which is predicted from {model._least_total} up.")
    if isinstance(model, Scorecard) and model.knock_outs:
        lines.append("Knock-outs set the prediction first, and change no points or probability.")
    lines += model.notes()
    lines += [f"Expects {what}: {', '.join(names)}." for what, names in columns.items()]
    return ["".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines]


class ScoreFormulas:
    """The formulas of one scorecard, which share its `totals`."""

    def __init__(self, card: Scorecard) -> None:
        self.card = card
        self.labels = tuple(map(plain_label, card.classes or ()))
        checks, n_knock_outs = line_checks(card), len(card.knock_outs)
        outcomes = (self.labels[code] for code in card._knock_out_codes)
        self.knock_outs = tuple(zip(checks[:n_knock_outs], outcomes, strict=True))
        self._checks = checks[n_knock_outs:]
        self._nothing = 0 if card.classes else float(card._multiplies)
        self._safe_points = _SAFE_DOUBLINGS * card._double
        self.totals = tuple(map(self._total, range(len(card.start))))

    def label(self) -> Formula:
        """What `predict` gives."""
        by_points, knock_outs = self.label_by_points(), self.knock_outs
        if isinstance(by_points, Cases):
            return Cases((*knock_outs, *by_points.branches), by_points.otherwise)
        return Cases(knock_outs, by_points) if knock_outs else by_points

    def label_by_points(self) -> Formula:
        """The prediction of a row that no knock-out decides."""
        card, labels, total = self.card, self.labels, self.totals[0]
        if card.classes is None:
            return total if card.floor is None else _call("max", total, float(card.floor))
        if len(labels) == 1:
            return Cases((), labels[0])
        if len(labels) == 2:
            winner = card.classes.index(card.points_for)
            reaches = _call(">=", total, card._least_total)
            return Cases(((reaches, labels[winner]),), labels[1 - winner])
        return Best(self.totals if card.costs is None else self._savings(card.costs), labels)

    def probability(self, position: int) -> Formula:
        """One class's column of `predict_proba`."""
        card = self.card
        if len(self.labels) == 1:
            return Cases((), 1.0)
        if card.classes is None or len(card.classes) > 2:
            odds = self._class_odds()
            return _call("/", odds[position], _call("+", *odds))
        lead = _call("-", self.totals[0], card._even) if card._even else self.totals[0]
        if card._reach + abs(card._even) > self._safe_points:
            lead = _call("min", _call("max", lead, -self._safe_points), self._safe_points)
        sign = -1 if card.classes[position] == card.points_for else 1
        return _call("/", 1.0, _call("+", 1.0, self._odds(lead, sign)))

    def _total(self, position: int) -> Total:
        card = self.card
        number = float if card.classes is None else int
        terms = tuple(
            self._term(term, checks, number(term.points[position]))
            for term, checks in zip(card.terms, self._checks, strict=True)
            if term.points[position] != self._nothing
        )
        name = "points" if len(card.start) == 1 else f"points({self.labels[position]})"
        return Total(name, number(card.start[position]), terms, "*" if card._multiplies else "+")

    def _term(self, term: Term, checks: tuple[Check, ...], points: float) -> Formula:
        if not isinstance(term, LinearTerm):
            return Cases(((checks, points),), self._nothing)
        field = checks[0].field
        line = _call("pow" if self.card._multiplies else "*", points, _steps(term, field))
        if not field.special_values:
            return line
        is_on_line = as_check(not_special(field, field.special_values), field)
        return Cases((((is_on_line,), line),), self._nothing)

    def _odds(self, points: Formula, sign: int = 1) -> Formula:
        return _call("pow", 2.0, _call("/", points, float(sign * self.card._double)))

    def _class_odds(self) -> list[Formula]:
        """Each class's probability, times one common factor."""
        if self.card._reach <= self._safe_points:
            return [*map(self._odds, self.totals)]
        # Only here is the highest total taken off, as SQL must repeat it for each class.
        behind = (_call("-", total, Call("max", self.totals)) for total in self.totals)
        return [self._odds(_call("max", points, -self._safe_points)) for points in behind]

    def _savings(self, costs: Sequence[Sequence[float]]) -> tuple[Formula, ...]:
        """What each prediction saves on the worst, in expectation, times one common factor.

        Where a class's errors all cost the same, it takes part in just one of these sums.
        """
        savings = np.max(costs, axis=1, keepdims=True) - np.array(costs)
        savings = savings * (1 - _HANDICAP * np.arange(len(costs)))
        odds = self._class_odds()
        products = (
            [_call("*", saved, of) for saved, of in zip(column, odds, strict=True) if saved]
            for column in savings.T.tolist()
        )
        return tuple(_call("+", *parts) if parts else 0.0 for parts in products)


def _steps(term: LinearTerm, cell: Input) -> Formula:
    """`LinearTerm.steps`, without the operations that change nothing."""
    lower, upper, step = float(term.lower), float(term.upper), float(term.step)
    value = _call("default", cell, lower if term.missing_as is None else float(term.missing_as))
    value = _call("min", _call("max", value, lower), upper)
    if allowance := rounding_allowance(term):
        raised = _call("*", value, 1 + allowance)
        value = raised if lower >= 0 else _call("max", raised, _call("*", value, 1 - allowance))
    value = _call("-", value, lower) if lower else value
    value = _call("/", value, step) if step != 1 else value
    return _call("floor", _call("+", value, STEP_TOLERANCE))


def _call(function: str, *arguments: Formula) -> Call:
    return Call(function, arguments)
