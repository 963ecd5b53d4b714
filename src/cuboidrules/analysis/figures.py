"""A model's lines as frames: with the figures that it carries, or with those of a new table."""

from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import carried, reported_class
from cuboidrules.analysis.intervals import mean_interval, rate_interval, with_carried_evidence
from cuboidrules.analysis.reachability import unreachable_rules
from cuboidrules.models.literals import value_text
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule import ClassTally, Rule
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Counts, Moment, Sums, ratio
from cuboidrules.models.wording import conditions_text, name_text, term_text
from cuboidrules.tables.targets import label_array


def printed_frame(model: Any) -> pd.DataFrame:
    """What `to_frame` gives. Figures are NaN until the model is counted."""
    figures, is_list = line_figures(model, carried(model)), isinstance(model, RuleList)
    lines = model._all_rules if is_list else [*model._lines, None]
    columns = wording(model) | {
        "n_conditions": [getattr(each, "n_conditions", 0) for each in lines]
    }
    shown = ("rows", "mean", "precision", "rate_of", "rate", "lift")
    columns |= {name: figures[name] for name in shown if name in figures}
    if is_list and model.classes is None:
        columns["std"] = carried(model).by_line.stds
    columns["cluster"] = pd.array([getattr(each, "cluster", None) for each in lines], dtype="Int64")
    if is_list:
        dead = unreachable_rules(model)
        notes = (doubt(rule, model) for rule in model._all_rules)
        columns["note"] = ["can never fire" if i in dead else note for i, note in enumerate(notes)]
    return _frame(model, columns)


def evaluation_frame(model: PrintedModel, counts: Counts) -> pd.DataFrame:
    """What `evaluate` gives. Counts that the model carries have no more than their own figures."""
    own = carried(model)
    if counts.alone is None:
        return _frame(model, wording(model) | line_figures(model, counts))
    figures = line_figures(model, _with_known_groups(model, counts, own))
    name, shown = "rate" if model.classes else "mean", shown_classes(model, counts)

    def level(sums: Sums) -> np.ndarray:
        return sums.rates(shown) if model.classes else sums.means

    alone = _rules_only(model, counts.alone)
    figures |= {"rows_alone": alone.n_rows, f"{name}_alone": level(alone)}
    if own.whole.line_weights[0] > 0:
        trained = _rules_only(model, own.by_line).over(counts.by_line.classes)
        figures["training_rows"] = trained.n_rows
        figures["training_coverage"] = ratio(trained.n_rows, own.whole.n_rows)
        figures[f"training_{name}"] = level(trained)
    return _frame(model, wording(model) | figures)


def line_figures(model: PrintedModel, counts: Counts) -> dict[str, Any]:
    """The figures of each line's rows."""
    sums, whole = _rules_only(model, counts.by_line), counts.whole
    figures = {"rows": sums.n_rows, "coverage": ratio(sums.n_rows, whole.n_rows)}
    if sums.classes is None:
        low, high = mean_interval(sums, whole)
        return figures | {
            "mean": sums.means,
            "mean_low": low,
            "mean_high": high,
            "bias": sums.average(Moment.ERROR),
            "mae": sums.average(Moment.ABSOLUTE_ERROR),
            "rmse": np.sqrt(sums.average(Moment.SQUARED_ERROR)),
        }
    totals, shown = whole.weights[0], shown_classes(model, counts)
    if is_list := isinstance(model, RuleList):
        judged = shown if model.event is not None else _thens(model, sums.classes)
        figures |= _rate_figures("precision", sums, judged)
        figures["recall"] = ratio(sums.weights[np.arange(len(sums)), judged], totals[judged])
    if not is_list or len(sums.classes) == 2 or model.event is not None:
        figures["rate_of"] = label_array(sums.classes).take(shown)
        figures |= _rate_figures("rate", sums, shown)
    return figures | {"lift": ratio(sums.rates(shown) * totals.sum(), totals[shown])}


def shown_classes(model: Any, counts: Counts) -> Any:
    """The position of the class that each line's rate is of."""
    if (classes := counts.by_line.classes) is None:
        return None
    if len(classes) == 2 or model.event is not None:
        return np.full(len(counts.by_line), reported_class(model, counts))
    if isinstance(model, RuleList):
        return _thens(model, classes)
    most_moved = abs(model._points_matrix[len(model.knock_outs) :]).argmax(axis=1)
    return np.array([*model._knock_out_codes, *most_moved])


def wording(model: Any) -> dict[str, Any]:
    if isinstance(model, RuleList):
        rules = model._all_rules
        texts = [conditions_text(rule.conditions, model._fields) or "ELSE" for rule in rules]
        return {"conditions": texts, "then": label_array([rule.output for rule in rules])}
    names, points = ["points"], model._points_matrix.astype(np.int64 if model.classes else float)
    if model.classes and model.points_for is None:
        names = [f"points for {value_text(label)}" for label in model.classes]
    texts = [*(term_text(term, model._fields) for term in model._lines), "START"]
    columns: dict[str, Any] = {"conditions": texts}
    if model.knock_outs:
        thens = [rule.output for rule in model.knock_outs] + [None] * (len(model) + 1)
        columns["then"] = np.array(thens, dtype=object)
    return columns | dict(zip(names, points.T, strict=True))


def whole_if_possible(rows: np.ndarray) -> np.ndarray:
    return rows.astype(np.int64) if np.all(rows % 1 == 0) and rows.max(initial=0) < 2**53 else rows


def doubt(rule: Rule, model: RuleList) -> str:
    """Why a reader should look at this rule again, if there is a reason."""
    tally, classes = rule.tally, model.classes or ()
    if tally is None:
        return "not counted"
    if not tally.n_rows:
        return "no rows reached it"
    if isinstance(tally, ClassTally) and not model.provenance.decision:
        rival = tally.rival_of(classes.index(rule.output))
        if rival is not None:
            return f"the majority is {name_text(classes[rival])}"
    return ""


def _frame(model: PrintedModel, columns: dict[str, Any]) -> pd.DataFrame:
    """The frame's `attrs["notes"]` state class weights, constraints and a chosen cut-off."""
    for name in columns.keys() & {"rows", "rows_alone", "training_rows"}:
        columns[name] = whole_if_possible(np.asarray(columns[name]))
    first = -len(getattr(model, "knock_outs", ()))  # So that the terms keep their numbers.
    frame = pd.DataFrame(columns, pd.RangeIndex(first, first + len(columns["rows"]), name="rule"))
    frame.attrs["notes"] = model.notes()
    return frame


def _rules_only(model: PrintedModel, sums: Sums) -> Sums:
    """A scorecard's straight lines have no figures."""
    return sums.blanked(model._is_line) if isinstance(model, Scorecard) else sums


def _thens(model: Any, classes: tuple[Any, ...]) -> np.ndarray:
    code_of = {label: code for code, label in enumerate(classes)}
    return np.array([code_of[rule.output] for rule in model._all_rules])


def _rate_figures(name: str, sums: Sums, shown: np.ndarray) -> dict[str, Any]:
    low, high = rate_interval(sums, shown)
    return {name: sums.rates(shown), f"{name}_low": low, f"{name}_high": high}


def _with_known_groups(model: PrintedModel, counts: Counts, own: Counts) -> Counts:
    """If this is the counted table, the model knows of groups that X may not show."""
    whole, known = counts.whole, own.whole
    is_own = whole.classes == known.classes and np.allclose(known.weights, whole.weights, 1e-9, 0)
    if not is_own or known.squares.sum() < 1.5 * whole.squares.sum():
        return counts
    return with_carried_evidence(model, counts)
