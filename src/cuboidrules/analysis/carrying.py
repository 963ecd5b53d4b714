"""The counts that a model carries: reading them as sums, and putting fresh ones on it."""

from dataclasses import replace
from typing import Any

import numpy as np

from cuboidrules.analysis.intervals import effective_sizes, with_carried_evidence
from cuboidrules.models.column_bands import column_bands
from cuboidrules.models.ordering import directions_of, pooled_in_order, rarer_class
from cuboidrules.models.printed import PrintedModel, with_provenance
from cuboidrules.models.privacy import are_too_few
from cuboidrules.models.rule import ClassTally, ValueTally
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Counts, Moment, Sums, ratio, stacked

_STORED_BANDS = 20  # Of a regression's scores.
ROUGH_COUNTS = "The rows by total were counted before scaling, whose rounding may have moved some."


def carried(model: PrintedModel) -> Counts:
    """The model's own counts, with the evidence in them. Lines that are not counted are NaN."""
    if isinstance(model, Scorecard) and model.counts is not None:
        counts = model.counts
    elif isinstance(model, RuleList):
        counts = Counts(_sums_of_tallies(model, [rule.tally for rule in model._all_rules]))
    else:
        counts = Counts(_sums_of_tallies(model, [None] * (len(model._antecedents) + 1)))
    return with_carried_evidence(model, counts)


def is_counted(model: PrintedModel) -> bool:
    return not np.isnan(carried(model).by_line.weights).any()


def is_own_table(model: PrintedModel, counts: Counts) -> bool:
    """Whether these are the rows that the model's own counts are of."""
    own = carried(model)
    if own.unscaled and own.by_column and counts.by_column:
        # Scaling may have changed a line's steps, and so its sums.
        return Counts(own.by_column).is_like(Counts(counts.by_column))
    return own.is_like(counts)


def answered_bands(card: Scorecard, counts: Counts) -> tuple[Sums, np.ndarray, np.ndarray]:
    """Rows that share a score and a prediction: their sums, the score and the class's code."""
    assert counts.bands
    parts = counts.by_knock_out or [counts.bands]
    scores = np.concatenate([part.scores for part in parts])
    codes = (
        scores.astype(np.intp) if card.points_for is None else card._codes(scores[:, np.newaxis])
    )
    knock_outs = np.repeat(range(len(parts)), [len(part.scores) for part in parts])
    return stacked([part.sums for part in parts]), scores, card._overruled(codes, knock_outs)


def reported_class(model: PrintedModel, counts: Counts | None = None) -> int:
    """The position of the class that rates are about, of two.

    It is the event, or else the one that points are for, or else the rarer one in the model's own
    counts, so that it stays the same from one table to the next. Last comes the rarer in `counts`.
    """
    classes = (counts.by_line.classes if counts else model.classes) or ()
    for label in (model.event, getattr(model, "points_for", None)):
        if label is not None:
            return classes.index(label)
    totals = np.nansum(carried(model).by_line.weights, axis=0)
    if counts and not (totals.any() and classes == model.classes):
        totals = np.nansum(counts.by_line.weights, axis=0)
    return rarer_class(totals)


def tallies_of(sums: Sums, shares: Any = None) -> list[Any]:
    """What each rule of a list keeps of its sums. It keeps no mean of a few cases."""
    n_rows, weights = sums.n_rows.tolist(), sums.line_weights.tolist()
    if sums.classes is not None:
        rows = n_rows if sums.has_amounts else [None] * len(sums)
        counts, own = (map(tuple, each.tolist()) for each in (sums.weights, shares))
        return list(map(ClassTally, counts, own, rows, strict=True))
    is_private = are_too_few(sums.cases, sums.cases.sum())
    means, stds = np.where(is_private, np.nan, np.nan_to_num([sums.means, sums.stds])).tolist()
    amounts = weights if sums.has_amounts else [None] * len(sums)
    return list(map(ValueTally, n_rows, means, stds, amounts, strict=True))


def recounted(model: Any, counts: Counts) -> Any:
    """The same conditions, THENs and points, with the figures of these counts."""
    own, sums = carried(model), counts.by_line
    is_same = is_own_table(model, counts)
    is_stale = own.unscaled or (counts.by_column and not own.by_column)
    if is_same and not is_stale and np.allclose(own.by_line.n_rows, sums.n_rows):
        return model
    if not is_same:
        cases = effective_sizes(counts.whole.weights[0], counts.whole.squares[0])
        model = with_provenance(replace(model, recounted=True), cases=cases)
    if isinstance(model, Scorecard):
        return with_counts(model, counts)
    if sums.classes is None:
        tallies = tallies_of(sums)
    else:
        if model.class_weights is not None:
            weight_of = dict(zip(model.classes, model.class_weights, strict=True))
            weights = tuple(weight_of.get(label, 1.0) for label in sums.classes)
            model = replace(model, class_weights=weights)
        if sums.classes != model.classes:
            model = with_provenance(replace(model, classes=sums.classes), costs=())
        # Learned shares hold more than the counts can give back.
        tallies = tallies_of(sums, model._shares if is_same else _smoothed_shares(model, sums))
    *rules, default = (replace(r, tally=tallies[i]) for i, r in enumerate(model._all_rules))
    model = replace(model, rules=tuple(rules), default=default)
    return with_provenance(model, has_amounts=sums.has_amounts)


def with_counts(card: Scorecard, counts: Counts) -> Scorecard:
    """A regression keeps no figure of its target that comes from too few cases."""
    by_term, bands = counts.by_line, counts.bands
    if card.classes is None and bands:
        cases, total = by_term.cases, by_term.cases[-1]
        # The few that a rule leaves out show as well, and a line's last step may hold one row.
        is_private = are_too_few(cases, total) | are_too_few(total - cases, total) | card._is_line
        by_term = replace(by_term, moments=by_term.blanked(is_private).moments)
        bands, keys, held, left = bands.coarsened(_STORED_BANDS), [0], 0.0, total
        for own in bands.sums.cases[:-1].tolist():
            held, left = held + own, left - own
            is_enough = not are_too_few(np.array([held, left]), total).any()
            keys, held = [*keys, keys[-1] + is_enough], 0.0 if is_enough else held
        bands = bands.joined(np.array(keys))
    by_column = counts.by_column and without_small_bands(card, counts.by_column)
    card = replace(card, counts=Counts(by_term, None, bands, counts.by_knock_out, by_column))
    notes = tuple(note for note in card.provenance.notes if note != ROUGH_COUNTS)
    return with_provenance(card, has_amounts=by_term.has_amounts, notes=notes)


def without_small_bands(card: Scorecard, by_column: Sums) -> Sums:
    """A regression shows no mean of too few cases, nor lets the column's other bands imply one."""
    if card.classes is not None:
        return by_column
    ends = np.cumsum([len(bands.conditions) for bands in column_bands(card)])
    is_private = []
    for cases in np.split(by_column.cases, ends[:-1]):
        hidden = are_too_few(cases, cases.sum())
        if are_too_few(cases[hidden].sum(), cases.sum()):
            hidden[np.where(hidden | (cases == 0), np.inf, cases).argmin()] = True
        is_private.append(hidden)
    return replace(by_column, moments=by_column.blanked(np.concatenate(is_private)).moments)


@np.errstate(over="ignore", invalid="ignore")  # An edited file may hold any number.
def _sums_of_tallies(model: Any, tallies: list[Any]) -> Sums:
    n_lines, has_amounts = len(tallies), model.provenance.has_amounts
    weights = np.full((n_lines, len(model.classes or [0])), np.nan)
    rows, means, stds = np.full((3, n_lines), np.nan)
    for line, tally in enumerate(tallies):
        if isinstance(tally, ClassTally):
            weights[line], rows[line] = tally.counts, tally.n_rows
        elif isinstance(tally, ValueTally):
            weights[line], rows[line] = tally.weight, tally.n_rows
            means[line], stds[line] = tally.mean, tally.std
    moments = np.full((n_lines, 0 if model.classes else len(Moment)), np.nan)
    if model.classes is None and isinstance(model, RuleList):
        errors = model._outputs - means
        moments[:, Moment.TARGET], moments[:, Moment.SQUARED_TARGET] = 0 * means, stds**2
        moments[:, Moment.ERROR], moments[:, Moment.SQUARED_ERROR] = errors, errors**2 + stds**2
        moments *= weights
    origins = np.nan_to_num(means)
    return Sums(model.classes, weights, weights, rows, rows, moments, origins, has_amounts)


def _smoothed_shares(model: RuleList, sums: Sums) -> np.ndarray:
    """Each rule gets one more case, which is like the whole table. Constraints still hold."""
    totals, provenance = sums.weights.sum(axis=0), model.provenance
    n_cases = sum(provenance.cases) or sums.n_rows.sum()
    counts = sums.weights * (n_cases / totals.sum())
    counts += (counts.sum(axis=0) + 1 / len(totals)) / (n_cases + 1)
    counts *= model.class_weights or 1
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / sizes
    if not (provenance.is_falling or provenance.monotonic):
        return shares
    signs, fields = dict(provenance.monotonic), model._tested_fields
    directions = [sum(directions_of(own, signs, fields)) for own in model._antecedents]
    if provenance.is_falling:
        directions[provenance.n_fixed_rules :] = [1] * (len(model) - provenance.n_fixed_rules)
    event = -1 if model.event is None else (sums.classes or ()).index(model.event)
    rates = pooled_in_order(shares[:, event], sizes[:, 0], [*directions, 0])
    shares[:, event] = 0
    shares *= ratio(1 - rates, shares.sum(axis=1))[:, np.newaxis]
    shares[:, event] = rates
    return np.nan_to_num(shares)
