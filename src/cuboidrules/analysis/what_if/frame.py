"""Reads the question, searches, and words the answers."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import is_counted
from cuboidrules.analysis.deciding import class_position
from cuboidrules.analysis.what_if.asked import Asked
from cuboidrules.analysis.what_if.groups import group_options
from cuboidrules.analysis.what_if.guessing import guessed_groups, guessed_scale, with_guessed_codes
from cuboidrules.analysis.what_if.limits import Limit, read_limits
from cuboidrules.analysis.what_if.options import Options, column_options, step_cuts
from cuboidrules.analysis.what_if.searching import ListSearch, ScorecardSearch
from cuboidrules.cuboids.conditions import Missing
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.slots import SlotLayout, cut_into_slots
from cuboidrules.models.terms import LinearTerm
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array


def what_if_frame(
    model: Any, X: Any, to: Any, fixed: Any, directions: Any, bounds: Any
) -> pd.DataFrame:
    classes = model.classes
    if classes is None or (isinstance(model, Scorecard) and len(classes) != 2):
        found = f"is a scorecard of {len(classes)} classes" if classes else "predicts a number"
        raise ValueError(
            f"what_if is for lists of classes and scorecards of two, but this model {found}."
        )
    goal = None if to is None else class_position(to, classes, "to")
    asked = Asked(model, X)
    table, slots = asked.table, cut_into_slots([*model._antecedents, ()], model.schema)
    options = _options(asked, slots, read_limits(asked, fixed, directions, bounds))
    own = _codes(model, table)
    chosen = _choose(model, slots, options, own, goal)

    # The model itself has the last word on every answer.
    moved = {
        move.field.name: move.applied(picks)
        for each, picks in zip(options, chosen.T, strict=True)
        for move in each.moves
    }
    changed = Table(table.schema, [moved[name] for name in model.columns], table.n_rows)
    reached = _codes(model, changed)
    is_done = reached != own if goal is None else reached == goal

    changes: list[Any] = [{} if done else None for done in is_done.tolist()]
    phrases: list[list[str]] = [[] for _ in changes]
    gaps = np.zeros(chosen.shape)
    for column, each in enumerate(options):
        rows = np.flatnonzero((chosen[:, column] > 0) & is_done)
        picks = chosen[rows, column] - 1
        gaps[rows, column] = each.gaps(each.values[rows].astype(np.float64), each.places[picks])
        words = each.phrases(rows, picks)
        for row, pick, phrase in zip(rows.tolist(), picks.tolist(), words, strict=True):
            for name, cell in each.changes(row, pick).items():
                changes[row][asked.key_of(name)] = cell
            phrases[row].append(phrase)

    if goal is not None or len(classes) == 2:
        reached = 1 - own if goal is None else np.full(len(own), goal)
    labels = label_array(classes).take(reached)
    if goal is None and len(classes) != 2 and not is_done.all():
        labels = np.where(is_done, labels.astype(object), np.array(None))
    shares = np.full(table.n_rows, np.nan)
    if isinstance(model, Scorecard) or is_counted(model):
        shares = model.predict_proba(changed)[np.arange(table.n_rows), reached]
    columns = {
        "to": labels,
        "changes": np.fromiter(changes, dtype=object, count=len(changes)),
        "description": [
            "; ".join(words) or ("no change is needed" if done else "no change would do it")
            for words, done in zip(phrases, is_done.tolist(), strict=True)
        ],
        "distance": np.where(is_done, _distances(gaps, options, model.provenance.p or 1), np.nan),
        "probability": np.where(is_done, shares, np.nan),
    }
    return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)


def _options(asked: Asked, slots: SlotLayout, limits: Mapping[str, Limit]) -> list[Options]:
    """For each tested column, or once for all those of a one-hot group."""
    model, facts = asked.model, asked.model.provenance
    saved = {scale.column: scale for scale in facts.scales}
    weight = float(np.mean([s.weight for s in facts.scales] or 1 / max(len(model.columns), 1)))
    # A model that has neither codes nor groups may be from before they were saved.
    has_codes = facts.one_hot or any(scale.values for scale in facts.scales)
    unknown = {name for name in model.columns if not (has_codes and name in saved)}
    terms = model.terms if isinstance(model, Scorecard) else ()
    scales, cuts = {}, {}
    for column in slots.columns:
        name, values = column.field.name, asked.values[column.field.name]
        lines = [term for term in terms if isinstance(term, LinearTerm) and term.column == name]
        cuts[name] = [*(column.cuts or ()), *(cut for line in lines for cut in step_cuts(line))]
        scales[name] = saved.get(name) or guessed_scale(column, values, lines, weight)
        if name in unknown:
            scales[name] = with_guessed_codes(scales[name], column.field, values, cuts[name])

    groups = [*facts.one_hot, *guessed_groups(asked, unknown)]
    grouped = {name for group in groups for name in group.columns}
    tests = [test for conditions in model._antecedents for test in conditions]
    # Typed rules allow any value to be missing, but it is an option only where they speak of it.
    spoken_of = {
        t.column for t in tests if (not t.negated if isinstance(t, Missing) else t.or_missing)
    }
    found = []
    for field in (column.field for column in slots.columns if column.field.name not in grouped):
        name = field.name
        may_be_missing = (facts.learned and field.had_missing) or name in spoken_of
        rows = asked.values[name], asked.shown[name]
        found.append(
            column_options(field, scales[name], *rows, cuts[name], limits[name], may_be_missing)
        )
    tested = [group for group in groups if scales.keys() & group.columns]
    return [*found, *(group_options(group, asked, scales, limits) for group in tested)]


def _codes(model: RuleList | Scorecard, table: Table) -> np.ndarray:
    if isinstance(model, RuleList):
        return model._output_codes.take(model.apply(table))
    return model._predicted_codes(table).astype(np.intp)


def _choose(
    model: Any, slots: SlotLayout, options: list[Options], own: np.ndarray, goal: int | None
) -> np.ndarray:
    chosen = np.full((len(own), len(options)), -1)
    if not options:
        return chosen
    search = (ListSearch if isinstance(model, RuleList) else ScorecardSearch)(model, slots, options)
    every = np.arange(len(model.classes))
    has_last_resort = any(each.is_last_resort.any() for each in options)
    for code in set(np.unique(own).tolist()) - {goal}:
        rows = np.flatnonzero(own == code)
        is_wanted = every != code if goal is None else every == goal
        for last_resort in (False, True)[: 1 + has_last_resort]:
            chosen[rows] = search.run(rows, is_wanted, last_resort)
            rows = rows[chosen[rows, 0] < 0]
    if search.n_unsettled:
        warnings.warn(
            "These rules are too tangled to search in full. The changes give their class, but for "
            f"up to {search.n_unsettled:,} rows nearer ones, or any at all, may have been missed.",
            stacklevel=4,
        )
    return chosen


def _distances(gaps: np.ndarray, options: list[Options], p: float) -> np.ndarray:
    """Powers are taken relative to the largest gap, so that none overflows."""
    largest = gaps.max(axis=1, initial=1e-300)
    weights = np.array([each.scale.weight for each in options])
    return largest * ((gaps / largest[:, np.newaxis]) ** p @ weights) ** (1 / p)
