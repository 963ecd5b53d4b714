"""A list's rules as frames: with the figures that it carries, or with those from a new table."""

from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.models.intervals import (
    carried_squares,
    effective_rows,
    mean_interval,
    one_against_rest,
    rate_interval,
    ratio,
)
from cuboidrules.models.literals import value_text
from cuboidrules.models.measuring import Measures
from cuboidrules.models.reachability import unreachable_rules
from cuboidrules.models.rule import ClassTally, Rule, ValueTally
from cuboidrules.models.sums import ClassSums, Sums, ValueSums
from cuboidrules.models.wording import conditions_text
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.models.printed import PrintedModel
lazy from cuboidrules.models.rule_list import RuleList


def rules_frame(model: RuleList) -> pd.DataFrame:
    """One row for each rule and for ELSE. Figures are NaN until the rules are counted."""
    rules = model.all_rules
    columns = wording(model)
    columns["n_conditions"] = [rule.n_conditions for rule in rules]
    columns["rows"] = [np.nan if rule.tally is None else rule.tally.n_rows for rule in rules]
    if model.classes is None:
        for name in ("mean", "std"):
            columns[name] = [
                getattr(tally, name) if isinstance(tally, ValueTally) and tally.n_rows else np.nan
                for tally in (rule.tally for rule in rules)
            ]
    else:
        figures = _class_figures(model, ClassSums(model.classes, own_counts(model)), None)
        shown = ("precision", "rate_of", "rate", "lift")
        columns |= {name: figures[name] for name in shown if name in figures}
    columns["cluster"] = pd.array([rule.cluster for rule in rules], dtype="Int64")
    dead = unreachable_rules(model)
    columns["note"] = [
        "can never fire" if index in dead else doubt(rule, model)
        for index, rule in enumerate(rules)
    ]
    return by_rule(model, columns)


def evaluation_frame(model: RuleList, sums: Sums, measures: Measures | None = None) -> pd.DataFrame:
    """One row for each rule and for ELSE. Without `measures`, the sums are the list's own."""
    columns = wording(model)
    columns |= {"rows": sums.n_rows, "coverage": ratio(sums.n_rows, sums.n_rows.sum())}
    if isinstance(sums, ClassSums):
        return by_rule(model, columns | _class_figures(model, sums, measures))
    return by_rule(model, columns | _value_figures(model, sums, measures))


def wording(model: RuleList) -> dict[str, Any]:
    return {
        "conditions": [
            conditions_text(r.conditions, model.fields) or "ELSE" for r in model.all_rules
        ],
        "then": label_array([rule.output for rule in model.all_rules]),
    }


def by_rule(model: PrintedModel, columns: dict[str, Any]) -> pd.DataFrame:
    """The frame's `attrs["notes"]` state class weights, constraints and a chosen cut-off."""
    for name in columns.keys() & {"rows", "rows_alone", "training_rows"}:
        columns[name] = whole_if_possible(np.asarray(columns[name]))
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(columns["rows"]), name="rule"))
    frame.attrs["notes"] = model.notes()
    return frame


def whole_if_possible(rows: np.ndarray) -> np.ndarray:
    return rows.astype(np.int64) if np.all(rows % 1 == 0) and rows.max() < 2**53 else rows


def own_counts(model: RuleList) -> np.ndarray:
    uncounted = [0.0] * len(model.classes or ())
    tallies = (rule.tally for rule in model.all_rules)
    return np.array([t.counts if isinstance(t, ClassTally) else uncounted for t in tallies])


def own_rows(model: RuleList) -> np.ndarray:
    return np.array([rule.tally.n_rows if rule.tally else 0.0 for rule in model.all_rules])


def _class_figures(model: RuleList, sums: ClassSums, measures: Measures | None) -> dict[str, Any]:
    code_of = {label: code for code, label in enumerate(sums.classes)}
    counts, rows, totals = sums.counts, sums.weights, sums.counts.sum(axis=0)
    squares = line_squares(model, counts, totals, measures)
    trained = ClassSums(model.classes or (), own_counts(model)).over(sums.classes).counts
    judged = shown = np.array([code_of[rule.output] for rule in model.all_rules])
    if model.event is not None:
        judged = shown = np.full(len(rows), code_of[model.event])
    elif len(sums.classes) == 2:
        # The class that the printed rules report on stays the same from one table to the next.
        is_known = sums.classes == model.classes and trained.any()
        shown = np.full(
            len(rows), model.reported_class(trained.sum(axis=0) if is_known else totals)
        )

    figures = rate_figures("precision", counts, squares, judged)
    figures["recall"] = ratio(one_against_rest(counts, judged)[:, 1], totals[judged])
    rates = rate_figures("rate", counts, squares, shown)
    if len(sums.classes) == 2 or model.event is not None:
        figures |= {"rate_of": label_array(sums.classes).take(shown), **rates}
    figures["lift"] = ratio(rates["rate"] * totals.sum(), totals[shown])
    if measures is None:
        return figures
    figures["rows_alone"] = measures.rows_alone
    figures["rate_alone"] = rate_of(measures.alone, shown)
    if trained.any():
        figures |= _training_rows(own_rows(model)) | {"training_rate": rate_of(trained, shown)}
    return figures


def rate_of(counts: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Each line's share of its shown class."""
    return ratio(counts[np.arange(len(counts)), shown], counts.sum(axis=1))


def rate_figures(name: str, counts: np.ndarray, squares: np.ndarray, shown: Any) -> dict[str, Any]:
    low, high = rate_interval(one_against_rest(counts, shown), one_against_rest(squares, shown))
    rate = rate_of(counts, shown)
    return {
        name: rate,
        f"{name}_low": np.minimum(low, rate),
        f"{name}_high": np.maximum(high, rate),
    }


def line_squares(
    model: PrintedModel, weights: np.ndarray, totals: np.ndarray, measures: Measures | None
) -> np.ndarray:
    """The measured squares. Those of the counted table know of groups that X may not show."""
    carried = carried_squares(model, weights, totals)
    if measures is None:
        return carried
    own = model._baseline().counts.sum(axis=0) if model.provenance.cases else ()
    is_own = len(own) == len(totals) and np.allclose(own, totals, 1e-9, 0)
    shows_groups = np.nansum(carried) < 1.5 * measures.squares.sum()
    return carried if is_own and not shows_groups else measures.squares


def mean_figures(
    weights: Any, squares: np.ndarray, means: Any, stds: Any, measures: Measures | None
) -> dict[str, Any]:
    cases = effective_rows(weights[:, np.newaxis], squares)
    low, high = mean_interval(means, stds, cases, measures.skew if measures else 0.0)
    return {"mean": means, "mean_low": low, "mean_high": high}


def _training_rows(rows: np.ndarray) -> dict[str, Any]:
    return {"training_rows": rows, "training_coverage": ratio(rows, rows.sum())}


def _value_figures(model: RuleList, sums: ValueSums, measures: Measures | None) -> dict[str, Any]:
    rows, variances = sums.weights, ratio(sums.squares, sums.weights)
    means = np.where(rows > 0, sums.means, np.nan)
    squares = line_squares(model, rows[:, np.newaxis], rows.sum(keepdims=True), measures)
    bias = model.outputs - means
    figures = mean_figures(rows, squares, means, np.sqrt(variances), measures) | {
        "bias": bias,
        "mae": ratio(sums.absolute_errors, rows),
        "rmse": np.sqrt(variances + bias**2),
    }
    if measures is None:
        return figures
    alone, total = measures.alone.T
    figures |= {"rows_alone": measures.rows_alone, "mean_alone": ratio(total, alone)}
    tallies = [rule.tally for rule in model.all_rules if isinstance(rule.tally, ValueTally)]
    if len(tallies) == len(rows):
        figures |= _training_rows(own_rows(model))
        figures["training_mean"] = [tally.mean if tally.n_rows else np.nan for tally in tallies]
    return figures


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
            return f"the majority is {value_text(classes[rival])}"
    return ""
