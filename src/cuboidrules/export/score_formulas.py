"""A scorecard's points, probabilities and prediction as formulas."""

from collections.abc import Sequence

import numpy as np

from cuboidrules.export.checks import line_checks, plain_label
from cuboidrules.export.formulas import Best, Call, Cases, Cell, Constant, Formula, Total
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import (
    POINTS_TO_DOUBLE,
    STEP_TOLERANCE,
    LinearTerm,
    rounding_allowance,
)

# Engines raise errors where NumPy overflows or underflows. Odds within this many points never do.
_SAFE_POINTS = 10_000
# Equal expected costs may round apart. A handicap far above rounding keeps the first class ahead.
_HANDICAP = 1e-12


class ScoreFormulas:
    """The formulas of one scorecard, which share its `totals`."""

    def __init__(self, card: Scorecard) -> None:
        self.card = card
        self.labels = tuple(Constant(plain_label(label)) for label in card.classes or ())
        self._checks = line_checks(card)
        self.totals = tuple(map(self._total, range(len(card.start))))

    def label(self) -> Formula:
        """What `predict` gives."""
        card, labels = self.card, self.labels
        if card.classes is None:
            return self.totals[0]
        if len(labels) == 1:
            return Cases((), labels[0])
        if len(labels) == 2:
            winner = card.classes.index(card.points_for)
            reaches = _call(">=", self.totals[0], card.least_total)
            return Cases(((reaches, labels[winner]),), labels[1 - winner])
        return Best(self.totals if card.costs is None else self._savings(card.costs), labels)

    def probability(self, position: int) -> Formula:
        """One class's column of `predict_proba`."""
        card = self.card
        if len(self.labels) == 1:
            return Cases((), Constant(1.0))
        if card.classes is None or len(card.classes) > 2:
            odds = self._class_odds()
            return _call("/", odds[position], _call("+", *odds))
        total: Formula = self.totals[0]
        if card.reach > _SAFE_POINTS:
            total = _call("min", _call("max", total, -_SAFE_POINTS), _SAFE_POINTS)
        sign = -1 if card.classes[position] == card.points_for else 1
        return _call("/", 1.0, _call("+", 1.0, _odds(total, sign)))

    def _total(self, position: int) -> Total:
        card = self.card
        number = float if card.classes is None else int
        terms: list[Formula] = []
        for term, checks in zip(card.terms, self._checks, strict=True):
            points = number(term.points[position])
            if points and isinstance(term, LinearTerm):
                terms.append(_call("*", points, _steps(term, Cell(checks[0].field))))
            elif points:
                terms.append(Cases(((checks, Constant(points)),), Constant(number(0))))
        name = "points" if len(card.start) == 1 else f"points({self.labels[position].value})"
        return Total(name, number(card.start[position]), tuple(terms))

    def _class_odds(self) -> list[Formula]:
        """Each class's probability, times one common factor."""
        if self.card.reach <= _SAFE_POINTS:
            return [*map(_odds, self.totals)]
        # Only here is the highest total taken off, as SQL must repeat it for each class.
        behind = (_call("-", total, Call("max", self.totals)) for total in self.totals)
        return [_odds(_call("max", points, -_SAFE_POINTS)) for points in behind]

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
        return tuple(_call("+", *parts) if parts else Constant(0.0) for parts in products)


def _steps(term: LinearTerm, cell: Cell) -> Formula:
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


def _odds(points: Formula, sign: int = 1) -> Formula:
    return _call("pow", 2.0, _call("/", points, float(sign * POINTS_TO_DOUBLE)))


def _call(function: str, *arguments: Formula | float) -> Call:
    return Call(
        function, tuple(Constant(a) if isinstance(a, int | float) else a for a in arguments)
    )
