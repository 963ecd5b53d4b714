"""The outputs that an export can be asked for: each as a formula, and in words."""

from typing import Any

from cuboidrules.export.checks import line_checks, plain_label
from cuboidrules.export.formulas import Cases, Constant, Formula
from cuboidrules.export.score_formulas import ScoreFormulas
from cuboidrules.models.figures import own_counts
from cuboidrules.models.literals import value_text
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard


def output_formula(model: PrintedModel, output: str, label: Any = None) -> Formula:
    """The formula of a row's label, probability, deciding rule or points."""
    outputs = ("label", "proba", "points" if isinstance(model, Scorecard) else "rule")
    if output not in outputs:
        raise ValueError(f"output must be one of {outputs}, not {output!r}.")
    if label is not None and not _is_by_class(model, output):
        raise ValueError(
            f"label chooses a class, which this model's output={output!r} does not need. "
            "Pass both label and output='proba', or leave it out."
        )
    if isinstance(model, RuleList):
        return list_formula(model, output, label)
    assert isinstance(model, Scorecard)
    formulas = ScoreFormulas(model)
    if output == "label":
        return formulas.label()
    position = _shown_class(model, output, label) if _is_by_class(model, output) else 0
    return formulas.probability(position) if output == "proba" else formulas.totals[position]


def list_formula(rules: RuleList, output: str, label: Any = None) -> Cases:
    """One branch for each IF rule."""
    results: list[Any]
    if output == "proba":
        position = _shown_class(rules, output, label)
        results = rules.shares[:, position].tolist()
    elif output == "rule":
        results = list(range(len(rules) + 1))
    else:
        plain = float if rules.classes is None else plain_label
        results = [plain(rule.output) for rule in rules.all_rules]
    *thens, otherwise = map(Constant, results)
    return Cases(tuple(zip(line_checks(rules), thens, strict=True)), otherwise)


def output_text(model: PrintedModel, output: str, label: Any) -> str:
    """The output in words, such as "The probability of churn"."""
    about = getattr(model, "points_for", None)
    if model.classes and _is_by_class(model, output):
        about = model.classes[_shown_class(model, output, label)]
    if output == "proba":
        return f"The probability of {value_text(about)}"
    if output == "points" and about is not None:
        return f"The points for {value_text(about)}"
    return "The index of the deciding rule" if output == "rule" else "The prediction"


def _is_by_class(model: PrintedModel, output: str) -> bool:
    return output == "proba" or (output == "points" and len(model.classes or ()) not in (0, 2))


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
    if isinstance(model, RuleList):
        return model.reported_class(own_counts(model).sum(axis=0)) != 1
    assert isinstance(model, Scorecard)
    return model.reported_class() != 1
