"""Gives PMML's Scorecard of two classes its reason codes, which are the names of columns.

A scorer adds up, by code, how far each characteristic's points lie beyond its baseline. The
baselines and shares are those of `analysis/pushes.py`, and the total stays exactly what it was.
"""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from cuboidrules.analysis.carrying import reported_class
from cuboidrules.export.checks import Check, line_checks
from cuboidrules.export.pmml_fields import Fields, element
from cuboidrules.models.ordering import rarer_class
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import most_multiples


def coded_class(card: Scorecard) -> int | None:
    """The position of the rarer class, which the codes speak for. None if there can be no codes."""
    if card.points_for is None or not card.columns:
        return None
    if card.counts:
        return rarer_class(card.counts.whole.weights[0])
    # Without counts it is taken to be the event, unless a row in the middle is likely to have that.
    middle = card.start[0] + sum(term.points[0] * most_multiples(term) for term in card) / 2
    event = reported_class(card)
    return event if card._shares(np.array([[middle]]))[0, event] <= 0.5 else None


class ReasonCodes:
    def __init__(self, card: Scorecard, outcome: int, fields: Fields) -> None:
        self.card, self.outcome, self.fields, self.checks = card, outcome, fields, line_checks(card)
        self.sign = 1 if (card.classes or ())[self.outcome] == card.points_for else -1
        self.lead = self.sign * (2 * int(card._reach) + 1)  # More than all terms could give.
        self.no_reason = fields.new_name("no reason")  # Its baseline is too far for any row.

    def add_to(self, scorecard: Element) -> None:
        """The element has a characteristic for each term that gives points."""
        card, characteristics = self.card, scorecard[-1]
        algorithm = "pointsAbove" if self.sign > 0 else "pointsBelow"
        scorecard.attrib.update(useReasonCodes="true", reasonCodeAlgorithm=algorithm)
        scoring = (index for index, line in enumerate(card._lines) if line.points[0])
        parts: list[Element] = []
        for whole, line in zip(list(characteristics), scoring, strict=False):
            if card._pushes.is_joint[line]:
                parts += self._shares(line)
            else:
                parts.append(_characteristic(card._lines[line].conditions[0].column, 0, *whole))
        baselines = self.sign * card._pushes.usual.own[:, self.outcome]
        codes = [*zip(card.columns, baselines, strict=True), (self.no_reason, self.lead)]
        parts += (_characteristic(*coded, self._attribute((), 0)) for coded in codes)
        characteristics[:] = [*parts, *self._knock_outs()]

    def _shares(self, line: int) -> Iterator[Element]:
        """A rule of several columns becomes a characteristic for each."""
        card, pushes, checks = self.card, self.card._pushes, self.checks[line]
        for name, share in zip(card.columns, pushes.shares[:, line].tolist(), strict=True):
            if share:
                own = [check for check in checks if check.field.name == name]
                yield _characteristic(
                    name,
                    self.sign * share * pushes.usual.joint[line, self.outcome],
                    self._attribute(checks, share * card._lines[line].points[0]),
                    self._attribute(own, 0, reasonCode=self.no_reason),
                    self._attribute((), 0),
                )

    def _knock_outs(self) -> Iterator[Element]:
        """One that decides gives its first column a lead over all others, and takes it back."""
        giving, taking = [], []
        for checks, code in zip(self.checks, self.card._knock_out_codes, strict=False):
            points = self.lead * (code == self.outcome)
            giving.append(self._attribute(checks, points, reasonCode=checks[0].field.name))
            taking.append(self._attribute(checks, -points))
        for attributes in filter(None, (giving, taking)):
            yield _characteristic(self.no_reason, 0, *attributes, self._attribute((), 0))

    def _attribute(self, checks: Sequence[Check], points: float, **code: str) -> Element:
        return element("Attribute", self.fields.predicate(checks), partialScore=points, **code)


def _characteristic(code: str, baseline: float, *attributes: Element) -> Element:
    """Its first attribute that holds counts."""
    return element("Characteristic", *attributes, reasonCode=code, baselineScore=float(baseline))
