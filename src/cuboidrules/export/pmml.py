"""Writes a model as PMML 4.4.

A list is a tree of depth one: a child for each IF rule, in order, then one that is always true.
A RuleSetModel would say the same, but scorers give it neither shares nor regression.

A scorecard is a Scorecard element. For classes there is one for each total, in a chain that ends
with a tree, which turns the totals into the label and the probabilities. Factors add up as
logarithms, and there a chain ends with the model that takes their exponential, or applies a floor.

Of two classes, the Scorecard also gives reason codes, which name columns as `explain` does.
"""

import math
from collections.abc import Iterable
from functools import partial, reduce
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from cuboidrules import __version__
from cuboidrules.analysis.explanation import N_REASONS
from cuboidrules.export.checks import line_checks, plain_label, tested_fields
from cuboidrules.export.formulas import Best, Call, Cases, Formula, Total
from cuboidrules.export.outputs import ScoreFormulas, header
from cuboidrules.export.pmml_fields import Fields, add, apply, constant, declare, element, spelled
from cuboidrules.export.pmml_reasons import ReasonCodes, coded_class
from cuboidrules.export.readings import Input
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule import ClassTally
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.wording import class_text
from cuboidrules.tables.schema import Symbol


def model_pmml(model: PrintedModel) -> str:
    """A document that gives the prediction, class probabilities, and the rule or the points."""
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    heading = add(root, "Header")
    add(heading, "Application", name="cuboidrules", version=__version__)
    for line in header(model):
        add(heading, "Annotation").text = line
    if isinstance(model, Scorecard) and (outcome := coded_class(model)) is not None:
        label = class_text((model.classes or ())[outcome])
        add(heading, "Annotation").text = f"Reason codes say what speaks for {label}."
    writer = _Writer(model, root)
    if isinstance(model, RuleList):
        root.append(writer.rule_tree(model))
    elif isinstance(model, Scorecard):
        root.append(writer.scorecard(ScoreFormulas(model)))
    if not len(writer.fields.derived):
        root.remove(writer.fields.derived)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


class _Writer:
    """Declares a model's inputs and target in the document, and builds models over them."""

    def __init__(self, model: PrintedModel, root: Element) -> None:
        self.fields = Fields(tested_fields(model), root)
        classes = [*map(plain_label, model.classes or ())]
        self.label_type = _label_type(classes) if classes else "double"
        self.labels = [spelled(label, self.label_type) for label in classes]
        self.function = "classification" if classes else "regression"
        self.target = self.fields.new_name(str(model.target or "target"))
        listed = (element("Value", value=label) for label in self.labels)
        optype = "categorical" if classes else "continuous"
        target = declare("DataField", self.target, self.label_type, *listed, optype=optype)
        self.fields.dictionary.append(target)
        self.fields.dictionary.set("numberOfFields", str(len(self.fields.dictionary)))
        self.totals: dict[Total, str] = {}  # The field in which each is handed along the chain.

    def rule_tree(self, rules: RuleList) -> Element:
        tree = self.model("TreeModel", self.fields.inputs, missingValueStrategy="none")
        tallies = [rule.tally for rule in rules._all_rules if isinstance(rule.tally, ClassTally)]
        counted = len(tallies) > len(rules)
        outputs = add(tree, "Output")
        for label in self.labels if counted else ():
            self.output(outputs, f"probability({label})", feature="probability", value=label)
        self.prediction(outputs)
        self.output(outputs, "rule", "string", feature="entityId")

        top = add(tree, "Node", Element("True"), id="root")
        for index, checks in enumerate([*line_checks(rules), ()]):
            score = self.score(rules._all_rules[index].output)
            node = add(top, "Node", self.fields.predicate(checks), id=index, score=score)
            if counted:
                figures = zip(self.labels, tallies[index].counts, rules._shares[index], strict=True)
                for label, count, p in figures:
                    add(node, "ScoreDistribution", value=label, recordCount=count, probability=p)
        return tree

    def scorecard(self, formulas: ScoreFormulas) -> Element:
        if formulas.card.loss == "squared_error" and formulas.card.floor is None:
            card = self.regression("Scorecard", self.fields.inputs)
            return self.with_terms(card, *formulas.totals)
        links = []
        for total in formulas.totals:
            self.totals[total] = self.fields.new_name(f"sum of {total.name}")
            card = element("Scorecard", functionName="regression")
            add(card, "MiningSchema", *_mining_fields(self.fields.inputs))
            if not self.fields.inputs:  # There must be at least one.
                add(card[0], "MiningField", name=self.target, usageType="supplementary")
            how = {"feature": "predictedValue", "isFinalResult": "false"}
            add(card, "Output", declare("OutputField", self.totals[total], "double", **how))
            links.append(self.with_terms(card, total))
        chain = self.model("MiningModel", self.fields.inputs)
        segments = add(chain, "Segmentation", multipleModelMethod="modelChain")
        last = self.decision_tree(formulas) if self.labels else self.number(formulas.label())
        if (outcome := coded_class(formulas.card)) is not None:
            ReasonCodes(formulas.card, outcome, self.fields).add_to(links[0])
            self.hand_on_reasons(links[0], last)
        for index, link in enumerate([*links, last]):
            add(segments, "Segment", Element("True"), link, id=index)
        return chain

    def hand_on_reasons(self, card: Element, last: Element) -> None:
        """Scorers show only the outputs of a chain's last model."""
        for rank in range(1, N_REASONS + 1):
            code = self.output(card[1], f"code {rank}", "string", feature="reasonCode")
            code.attrib.update(rank=str(rank), isFinalResult="false")
            add(last[0], "MiningField", name=code.attrib["name"])
            reason = self.output(last[1], f"reason_{rank}", "string", feature="transformedValue")
            add(reason, "FieldRef", field=code.attrib["name"])

    def regression(self, tag: str, inputs: Iterable[str]) -> Element:
        model = self.model(tag, inputs)
        self.prediction(outputs := add(model, "Output"))
        self.output(outputs, "points", feature="predictedValue")
        return model

    def number(self, formula: Formula) -> Element:
        """A model that predicts this formula of the totals."""
        model = self.regression("RegressionModel", self.totals.values())
        name = self.fields.new_name("result")
        add(model, "LocalTransformations", self.derived(name, formula))
        table = add(model, "RegressionTable", intercept=0)
        add(table, "NumericPredictor", name=name, coefficient=1)
        return model

    def derived(self, name: str, formula: Formula) -> Element:
        return declare("DerivedField", name, "double", self.expression(formula))

    def with_terms(self, card: Element, total: Total) -> Element:
        start, terms = total.start, total.terms
        if isinstance(start, float):  # pypmml adds the initial score last, which rounds otherwise.
            start, terms = 0.0, (start, *terms)
        card.attrib.update(initialScore=repr(start), useReasonCodes="false")
        characteristics = add(card, "Characteristics")
        for term in terms or [0]:  # There must be at least one.
            [(checks, points)] = term.branches if isinstance(term, Cases) else [((), term)]
            assert isinstance(checks, tuple)
            points = _logarithm(points) if total.operator == "*" else points
            characteristic = add(characteristics, "Characteristic")
            attribute = add(characteristic, "Attribute", self.fields.predicate(checks))
            if isinstance(points, int | float) and checks:
                attribute.set("partialScore", repr(points))
            else:
                add(attribute, "ComplexPartialScore", self.expression(points))
            if checks:
                add(characteristic, "Attribute", Element("True"), partialScore=0)
        return card

    def decision_tree(self, formulas: ScoreFormulas) -> Element:
        knock_outs = formulas.knock_outs
        tested = dict.fromkeys(check.field.name for checks, _ in knock_outs for check in checks)
        tree = self.model("TreeModel", [*self.totals.values(), *tested])
        outputs = add(tree, "Output")
        results = {f"probability({c})": formulas.probability(i) for i, c in enumerate(self.labels)}
        for name, formula in [*results.items(), *((total.name, total) for total in self.totals)]:
            self.output(outputs, name, feature="transformedValue").append(self.expression(formula))
        self.prediction(outputs)

        # A predicate compares a field with a constant, so each class gets a field for its lead.
        leads: list[tuple[Formula, Any]]
        otherwise: Any
        match formulas.label_by_points():
            case Best(scores, (*labels, otherwise)):
                pairs = zip(scores, labels, strict=False)
                leads = [(Call("-", (s, Call("max", scores))), label) for s, label in pairs]
            case Cases(branches, otherwise):
                leads = [(Call("-", t.arguments), c) for t, c in branches if isinstance(t, Call)]
        derived, top = add(tree, "LocalTransformations"), add(tree, "Node", Element("True"))
        for checks, label in knock_outs:
            add(top, "Node", self.fields.predicate(checks), score=self.score(label))
        for lead, label in leads:
            score = self.score(label)
            derived.append(self.derived(name := self.fields.new_name(f"lead({score})"), lead))
            node = add(top, "Node", score=score)
            add(node, "SimplePredicate", field=name, operator="greaterOrEqual", value=0)
        add(top, "Node", Element("True"), score=self.score(otherwise))
        return tree

    def expression(self, formula: Formula) -> Element:
        match formula:
            case ((int() | float()) as number) | Cases((), float() as number):
                return constant(number)
            case Input(name):
                return element("FieldRef", field=self.fields.read_from[name])
            case Total():
                added = element("FieldRef", field=self.totals[formula])
                return apply("exp", added) if formula.operator == "*" else added
            case Call("default", (cell, stand_in)):
                is_missing = apply("isMissing", self.expression(cell))
                return apply("if", is_missing, self.expression(stand_in), self.expression(cell))
            case Call("+", arguments):
                return reduce(partial(apply, "+"), map(self.expression, arguments))
        assert isinstance(formula, Call)
        return apply(formula.function, *map(self.expression, formula.arguments))

    def model(self, tag: str, inputs: Iterable[str], **attributes: object) -> Element:
        """A model that predicts the target."""
        model = element(tag, functionName=self.function, **attributes)
        add(model, "MiningSchema", *_mining_fields(inputs))
        add(model[0], "MiningField", name=self.target, usageType="target")
        return model

    def score(self, output: Any) -> str:
        return spelled(plain_label(output), self.label_type)

    def prediction(self, outputs: Element) -> None:
        """Where a model names its outputs, pypmml leaves out the target."""
        self.output(outputs, "prediction", self.label_type, feature="predictedValue")

    def output(self, outputs: Element, name: str, data_type: str = "double", **how: str) -> Element:
        field = declare("OutputField", self.fields.new_name(name), data_type, **how)
        outputs.append(field)
        return field


def _logarithm(factor: Formula) -> Formula:
    return math.log(factor) if isinstance(factor, float) else Call("ln", (factor,))


def _mining_fields(names: Iterable[str]) -> list[Element]:
    return [element("MiningField", name=name) for name in names]


def _label_type(labels: list[Symbol]) -> str:
    """The PMML type that keeps them all apart. Scorers hold an integer in 32 bits."""
    kinds = set(map(type, labels))
    if kinds == {bool}:
        return "boolean"
    if not kinds <= {int, float} or any(float(label) != label for label in labels):
        return "string"
    return "integer" if kinds == {int} and all(abs(int(s)) < 2**31 for s in labels) else "double"
