"""Gives PMML's Scorecard of two classes its reason codes, which are the names of columns.

A scorer adds up, by code, how far each characteristic's points lie beyond its baseline.
"""

from copy import deepcopy
from xml.etree.ElementTree import Element

from cuboidrules.analysis.carrying import reported_class
from cuboidrules.export.outputs import ScoreFormulas
from cuboidrules.export.pmml_fields import Fields, add, element
from cuboidrules.models.ordering import rarer_class


def add_reason_codes(scorecard: Element, formulas: ScoreFormulas, fields: Fields) -> None:
    """They speak for the rarer class. The total stays exactly what it was."""
    card, pushes, characteristics = formulas.card, formulas.card._pushes, scorecard[-1]
    outcome = rarer_class(card.counts.whole.weights[0]) if card.counts else reported_class(card)
    sign = 1 if (card.classes or ())[outcome] == card.points_for else -1
    algorithm = "pointsAbove" if sign > 0 else "pointsBelow"
    scorecard.attrib.update(useReasonCodes="true", reasonCodeAlgorithm=algorithm, baselineScore="0")

    whole, parts = list(characteristics), []
    scoring = (index for index, line in enumerate(card._lines) if line.points[0])
    for characteristic, line in zip(whole, scoring, strict=False):
        for column in pushes.shares[:, line].nonzero()[0].tolist():
            parts.append(part := deepcopy(characteristic))
            part.attrib.update(element("Characteristic", reasonCode=card.columns[column]).attrib)
            if (share := float(pushes.shares[column, line])) < 1:
                part[0].set("partialScore", repr(share * card._lines[line].points[0]))
    for name, baseline in zip(card.columns, pushes.baselines[:, outcome].tolist(), strict=True):
        parts.append(_baseline(name, sign * baseline))
    if card.knock_outs:
        parts += _knock_outs(formulas, fields, outcome, sign * (2 * int(card._reach) + 1))
    characteristics[:] = parts


def _baseline(code: str, baseline: float) -> Element:
    """A characteristic that gives no points."""
    characteristic = element("Characteristic", reasonCode=code, baselineScore=repr(baseline))
    add(characteristic, "Attribute", Element("True"), partialScore=0)
    return characteristic


def _knock_outs(formulas: ScoreFormulas, fields: Fields, outcome: int, lead: int) -> list[Element]:
    """One that decides puts its first column ahead of all others, and then takes the lead back."""
    card, unused = formulas.card, fields.new_name("no reason")
    giving, taking = _baseline(unused, 0), _baseline(unused, lead)
    rules = zip(card.knock_outs, formulas.knock_outs(), card._knock_out_codes, strict=True)
    for place, (rule, (checks, _), code) in enumerate(rules):
        points, name = lead * (code == outcome), rule.conditions[0].column
        given = element("Attribute", fields.predicate(checks), reasonCode=name, partialScore=points)
        giving.insert(place, given)
        taking.insert(place, element("Attribute", fields.predicate(checks), partialScore=-points))
    return [giving, taking]
