"""Chooses a model's outcomes by a threshold, by costs or by a budget. No probability changes."""

import math
import re
import warnings
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import ROUGH_COUNTS, answered_bands, carried, reported_class
from cuboidrules.models.literals import number_text
from cuboidrules.models.printed import PrintedModel, with_provenance
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import COST_TOLERANCE, Scorecard, cheapest
from cuboidrules.models.wording import class_text, percent_text
from cuboidrules.tables.cells import is_number
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.targets import label_tuple

_BUDGET_TOLERANCE = 1e-12  # 0.29 times 100 rows falls just short of 29.
_COUNT_FIRST = "Count it first: card = card.recount(X, y)."
_EARLIER = "That was chosen before the rows were recounted."


@dataclass(frozen=True)
class _Cutoff:
    """The user's choice, checked. It is a threshold, costs or a budget."""

    wording: str
    threshold: float | None = None
    costs: np.ndarray | None = None  # [true, predicted], for probabilities with class weights.
    budget: float | None = None
    given_costs: tuple[tuple[float, ...], ...] = ()  # The user's own, which the model keeps.

    def flags(self, shares: np.ndarray, event: int) -> np.ndarray:
        """Of two classes: which probabilities get the event. Equal costs do not."""
        if self.costs is None:
            return shares[:, event] >= (self.threshold or 0)
        expected = shares @ self.costs
        return expected[:, event] * (1 + COST_TOLERANCE) < expected[:, 1 - event]


def decided(model: Any, threshold: Any, costs: Any, budget: Any) -> Any:
    event = reported_class(model) if len(_classes(model)) == 2 else 0
    cutoff = _read_cutoff(model, event, threshold, costs, budget)
    if isinstance(model, RuleList):
        model, remarks = _decided_list(model, event, cutoff)
    else:
        model, remarks = _decided_scorecard(model, event, cutoff), []
    is_counted = isinstance(model, RuleList) or model.counts is not None
    reach = [_reach_text(model)] if len(model.classes) == 2 and is_counted else []
    decision = " ".join([cutoff.wording, *reach, *remarks])
    return with_provenance(model, decision=decision, costs=cutoff.given_costs)


def _decided_list(model: RuleList, event: int, cutoff: _Cutoff) -> tuple[RuleList, list[str]]:
    """With sentences on the rules whose THEN may surprise."""
    classes, shares, sums = _classes(model), model._shares, carried(model).by_line
    rows, sentences = sums.n_rows, []
    # A fixed rule is the user's own decision, and a rule without rows has nothing to go by.
    is_kept = (np.arange(len(rows)) < model.provenance.n_fixed_rules) | (rows == 0)
    if len(classes) > 2:
        codes = cheapest(shares, cutoff.costs)
    elif cutoff.budget is None:
        flags = cutoff.flags(shares, event)
        codes = np.where(flags, event, 1 - event)
        weighted = sums.weights * (model.class_weights or 1)
        printed = weighted / weighted.sum(axis=1, keepdims=True).clip(1e-300)
        for index in np.flatnonzero((cutoff.flags(printed, event) != flags) & ~is_kept)[:3]:
            name = "ELSE" if index == len(model) else f"Rule {index}"
            sentences.append(f"{name} has the smoothed probability {shares[index, event]:.4g}.")
    else:
        spent = rows[is_kept & (model._output_codes == event)].sum() / rows.sum()
        left = _budget_left(cutoff.budget, spent, "fixed_rules", classes[event])
        free = np.where(is_kept, 0, rows) / rows.sum()
        flags = _riskiest(shares[:, event], free, left)
        if model.provenance.monotonic and model.event is None:
            # Unless the list falls, parting equal risks could flag a row and not a worse one.
            flags &= shares[:, event] > shares[~flags & ~is_kept, event].max(initial=-1)
        codes = np.where(flags, event, 1 - event)
    if overruled := np.flatnonzero(is_kept & (codes != model._output_codes)).tolist():
        listed = ", ".join("ELSE" if i == len(model) else f"rule {i}" for i in overruled)
        sentences.append(f"Kept as written, being fixed or without rows: {listed}.")
    codes = np.where(is_kept, model._output_codes, codes)
    pairs = zip(model._all_rules, codes.tolist(), strict=True)
    *rules, default = (replace(rule, output=classes[code]) for rule, code in pairs)
    return replace(model, rules=tuple(rules), default=default), sentences


def under_budget(model: RuleList, budget: float) -> RuleList:
    """A list that was learned for a budget, with the sentence that says so."""
    wording = f"Budget {number_text(budget)}: the rules were learned to fill it."
    if model.classes:
        return with_provenance(model, decision=f"{wording} {_reach_text(model)}")
    rows = carried(model).by_line.n_rows
    note = f"{wording} They held {percent_text(rows[:-1].sum() / rows.sum())} of the training rows."
    return with_provenance(model, notes=(*model.provenance.notes, note))


def _decided_scorecard(card: Scorecard, event: int, cutoff: _Cutoff) -> Scorecard:
    classes = _classes(card)
    if len(classes) > 2 and cutoff.costs is not None:
        return replace(card, costs=tuple(map(tuple, cutoff.costs.tolist())))

    # Risk is the total, or its negative if the points speak for the other class.
    sign, counts = 1 if card.points_for == classes[event] else -1, carried(card)
    bands = counts.bands
    if cutoff.budget is None:
        risks = range(-int(card._reach), int(card._reach) + 1)
        least = risks.start + bisect_left(
            risks, True, key=lambda r: cutoff.flags(card._shares(np.array([[sign * r]])), event)[0]
        )
    elif bands is None:
        raise ValueError(
            "A budget is a share of the counted rows, and this scorecard has no counts. "
            f"{_COUNT_FIRST}"
        )
    else:
        if counts.unscaled:
            doubt = f"{ROUGH_COUNTS} So the flagged share may be far off."
            warnings.warn(f"{doubt} {_COUNT_FIRST}", stacklevel=4)
        *knocked_out, free = counts.by_knock_out or [bands]
        pairs = zip(knocked_out, card._knock_out_codes, strict=True)
        n_rows = bands.sums.n_rows.sum()
        spent = sum(own.sums.n_rows.sum() for own, code in pairs if code == event) / n_rows
        left = _budget_left(cutoff.budget, spent, "knock-outs", classes[event])
        counted = sign * free.scores
        flags = _riskiest(counted, free.sums.n_rows / n_rows, left)
        least = int(counted[flags].min() if flags.any() else (sign * bands.scores).max() + 1)
    return replace(card, cutoff=least if sign > 0 else 1 - least)


def restated[Printed: PrintedModel](model: Printed) -> Printed:
    """A recounted model, whose sentence about the cut-off speaks of its present counts."""
    has_two_classes = len(model.classes or ()) == 2
    if not model.provenance.decision or (isinstance(model, Scorecard) and not has_two_classes):
        return model
    reach = _reach_text(model) if has_two_classes else ""
    said = model.provenance.decision or ""
    if reach and reach in said:
        return model
    choice = re.split(rf" (?:{_EARLIER}|That flagged |Kept as written, )", said)[0]
    return with_provenance(model, decision=f"{choice} {_EARLIER} {reach}".rstrip())


def _budget_left(budget: float, spent: float, spender: str, event: Any) -> float:
    if spent > budget + _BUDGET_TOLERANCE:
        raise ValueError(
            f"budget is {budget:g}, but the {spender} alone give {event!r} to "
            f"{percent_text(spent)} of the rows. Raise the budget."
        )
    return budget - spent


def _riskiest(risks: np.ndarray, shares: np.ndarray, budget: float) -> np.ndarray:
    """Flag from the highest risk down, until the next would not fit. Of equals, the first."""
    order = np.argsort(-risks, kind="stable")
    flags = np.empty(len(risks), dtype=bool)
    flags[order] = shares[order].cumsum() <= budget + _BUDGET_TOLERANCE
    return flags


def _reach_text(model: Any) -> str:
    own, event = carried(model), reported_class(model)
    if own.bands is None:
        sums, codes = own.by_line, model._output_codes
    else:
        sums, _, codes = answered_bands(model, own)
    rows, counts, flags = sums.n_rows, sums.weights, codes == event
    if not rows[flags].any():
        return "That flagged none of the counted rows."
    caught = percent_text(counts[flags, event].sum() / (counts[:, event].sum() or 1))
    whole = "the weight of those" if model.provenance.has_amounts else "those"
    return (
        f"That flagged {percent_text(rows[flags].sum() / rows.sum())} of the counted rows, "
        f"and {caught} of {whole} that were {class_text(_classes(model)[event])}."
    )


def _classes(model: PrintedModel) -> tuple[Any, ...]:
    if model.classes is None:
        raise ValueError("decide chooses between classes, but these rules predict a number.")
    first, *others = model.classes
    if not others:
        raise ValueError(f"decide chooses between classes, but {first!r} is the only one.")
    return model.classes


def _read_cutoff(
    model: PrintedModel, event: int, threshold: Any, costs: Any, budget: Any
) -> _Cutoff:
    keywords = {"threshold": threshold, "costs": costs, "budget": budget}
    given = [name for name, value in keywords.items() if value is not None]
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise ValueError(f"decide takes one of threshold, costs and budget, but got {found}.")
    classes = _classes(model)
    weights = np.array(model.class_weights or [1.0] * len(classes))
    if costs is not None:
        return _cost_cutoff(costs, classes, weights, event)
    name, value = given[0], keywords[given[0]]
    if len(classes) > 2:
        raise ValueError(
            f"{name} is for two classes, but there are {len(classes)}. Give costs instead."
        )
    if not (is_number(value) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, such as 0.2, not {value!r}.")
    value, label = float(value), class_text(classes[event])
    if budget is not None:
        wording = f"Budget {number_text(value)}: the riskiest rows that fit in it got {label}."
        return _Cutoff(wording, budget=value)
    wording = f"Threshold {number_text(value)}: rows of that probability or more got {label}."
    if weights[0] != weights[1] and weights.all():
        rate = value / weights[event] / (value / weights[event] + (1 - value) / weights[1 - event])
        wording += f" It includes the class weights, so it is a rate of {percent_text(rate)}."
    return _Cutoff(wording, threshold=value)


def _cost_cutoff(costs: Any, classes: tuple[Any, ...], weights: np.ndarray, event: int) -> _Cutoff:
    if not isinstance(costs, Mapping | pd.Series) or not len(costs):
        raise ValueError(
            f"costs must be a dict such as {{{classes[0]!r}: 5, {classes[1]!r}: 1}}, or one from "
            f"(true, predicted) to a cost, not {costs!r}."
        )
    if not weights.all():
        raise ValueError(
            f"costs need real probabilities, but class_weight is 0 for "
            f"{classes[weights.argmin()]!r}. Fit without it."
        )
    matrix = np.full((len(classes), len(classes)), np.nan)
    parts = []
    for key, cost in costs.items():
        if not (is_number(cost) and 0 <= float(cost) < math.inf):
            raise ValueError(f"costs must be finite and not negative, but {key!r} has {cost!r}.")
        labels = key if isinstance(key, tuple) and len(key) == 2 else (key,)
        true, *predicted = (class_position(label, classes, "costs") for label in labels)
        cells = true, predicted or [other for other in range(len(classes)) if other != true]
        if not np.isnan(matrix[cells]).all():
            raise ValueError(f"costs gives two costs for misjudging {classes[true]!r}.")
        matrix[cells] = cost
        names = [class_text(classes[code]) for code in (true, *predicted)]
        case = " taken for ".join(names) if predicted else f"a misjudged {names[0]}"
        parts.append(f"{number_text(cost)} for {case}")
    is_mistake = ~np.eye(len(classes), dtype=bool)
    if np.isnan(matrix[is_mistake]).any():
        parts.append("1 for any other mistake")
    matrix = np.where(np.isnan(matrix), is_mistake, matrix)
    regrets = matrix - matrix.diagonal()[:, np.newaxis]
    if regrets.min() < 0:
        true, other = (classes[code] for code in np.argwhere(regrets < 0)[0])
        raise ValueError(f"costs make it cheaper to take {true!r} for {other!r} than to be right.")
    if not regrets.any():
        raise ValueError("costs are the same whatever is predicted. Let some mistake cost more.")
    outcome = "the cheapest class wins"
    if len(classes) == 2:
        even = percent_text(regrets[1 - event, event] / regrets.sum())
        outcome = f"{class_text(classes[event])} above a risk of {even}"
    # Class weights are a cost already, and must not count twice.
    is_weighted = len(set(weights)) > 1
    wording = f"Costs of {', '.join(parts)}: {outcome}{', without class weights' * is_weighted}."
    unweighted = matrix / weights[:, np.newaxis] if is_weighted else matrix
    return _Cutoff(wording, costs=unweighted, given_costs=tuple(map(tuple, matrix.tolist())))


def class_position(label: Any, classes: tuple[Any, ...], parameter: str) -> int:
    """Where a label is in `classes`. A command line gives it as text."""
    [label] = label_tuple([label])
    if pd.api.types.is_hashable(label) and label in classes:
        return classes.index(label)
    spelled = list(map(str, classes))
    if isinstance(label, str) and label in spelled:
        return spelled.index(label)
    raise ValueError(
        f"{parameter} names {label!r}, which is none of the classes "
        f"{', '.join(map(repr, classes[:20]))}.{suggestion(str(label), spelled)}"
    )
