"""Reads the question, searches, and words the answers."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.deciding import class_position
from cuboidrules.analysis.explanation import read_in_memory
from cuboidrules.analysis.what_if.options import Options, column_options, guessed_scale
from cuboidrules.analysis.what_if.searching import ListSearch, ScorecardSearch
from cuboidrules.cuboids.conditions import Missing
from cuboidrules.models.literals import value_text
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.slots import SlotLayout, cut_into_slots
from cuboidrules.models.terms import LinearTerm
from cuboidrules.tables.display import shown_columns
from cuboidrules.tables.frames import open_frame
from cuboidrules.tables.naming import find_columns, suggestion
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array


def what_if_frame(
    model: Any, X: Any, to: Any, fixed: Any, directions: Any, bounds: Any
) -> pd.DataFrame:
    classes = model.classes
    if classes is None or (isinstance(model, Scorecard) and len(classes) != 2):
        found = (
            "predicts a number" if classes is None else f"is a scorecard of {len(classes)} classes"
        )
        raise ValueError(
            f"what_if is for lists of classes and scorecards of two, but this model {found}."
        )
    goal = None if to is None else class_position(to, classes, "to")
    table, frame = read_in_memory(model, X), open_frame(X)
    positions = find_columns(frame, model.schema, model.columns, model._knows_column_order)
    keys = [frame.labels[at] for at in positions] if frame.labels else model.columns
    kept = _fixed_columns(model, fixed, frame.labels or [], keys)
    shown = shown_columns(X, model.schema, model.columns, model._knows_column_order)
    slots = cut_into_slots([*model._antecedents, ()], model.schema)
    options = _options(model, slots, table, shown, kept)
    own = _codes(model, table)
    chosen = _choose(model, slots, options, own, goal)

    # The model itself has the last word on every answer.
    changed = [each.applied(picks) for each, picks in zip(options, chosen.T, strict=True)]
    reached = _codes(model, Table(table.schema, changed, table.n_rows))
    is_done = reached != own if goal is None else reached == goal

    changes: list[Any] = [{} if done else None for done in is_done.tolist()]
    phrases: list[list[str]] = [[] for _ in changes]
    gaps = np.zeros(chosen.shape)
    for column, each in enumerate(options):
        rows = np.flatnonzero((chosen[:, column] > 0) & is_done)
        picks = chosen[rows, column] - 1
        gaps[rows, column] = each.gaps(each.values[rows].astype(np.float64), each.places[picks])
        for row, pick, phrase in zip(
            rows.tolist(), picks.tolist(), _phrases(each, shown[column], rows, picks), strict=True
        ):
            changes[row][keys[column]] = each.cells[pick]
            phrases[row].append(phrase)

    if goal is not None or len(classes) == 2:
        reached = 1 - own if goal is None else np.full(len(own), goal)
    labels = label_array(classes).take(reached)
    if goal is None and len(classes) != 2 and not is_done.all():
        labels = np.where(is_done, labels.astype(object), np.array(None))
    columns = {
        "to": labels,
        "changes": np.fromiter(changes, dtype=object, count=len(changes)),
        "description": [
            "; ".join(words) or ("no change is needed" if done else "no change would do it")
            for words, done in zip(phrases, is_done.tolist(), strict=True)
        ],
        "distance": np.where(is_done, _distances(gaps, options, model.provenance.p or 1), np.nan),
    }
    return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)


def _fixed_columns(model: Any, fixed: Any, labels: list[Any], keys: Sequence[Any]) -> set[str]:
    """`keys` are the table's labels of the tested columns. The result has the model's names."""
    names, kept = dict(zip(keys, model.columns, strict=True)), set()
    for name in fixed if pd.api.types.is_list_like(fixed) else [] if fixed is None else [fixed]:
        if not labels and isinstance(name, int | np.integer) and model._knows_column_order:
            name = dict(enumerate(model._fields)).get(int(name), name)
        if name not in labels and name not in model._fields:
            advice = suggestion(str(name), [*model._fields, *map(str, labels)])
            raise ValueError(f"fixed names {name!r}, which is not a column.{advice}")
        kept.add(names.get(name, name))
    return kept


def _options(
    model: Any, slots: SlotLayout, table: Table, shown: list[Any], kept: set[str]
) -> list[Options]:
    scales = {scale.column: scale for scale in model.provenance.scales}
    weight = float(np.mean([scale.weight for scale in scales.values()] or 1 / max(len(shown), 1)))
    terms = model.terms if isinstance(model, Scorecard) else ()
    tests = [test for conditions in model._antecedents for test in conditions]
    # Typed rules allow any value to be missing, but it is an option only where they speak of it.
    spoken_of = {
        t.column for t in tests if (not t.negated if isinstance(t, Missing) else t.or_missing)
    }
    found = []
    for column, values, cells in zip(slots.columns, table.columns, shown, strict=True):
        name = column.field.name
        lines = [term for term in terms if isinstance(term, LinearTerm) and term.column == name]
        scale = scales.get(name) or guessed_scale(column, values, lines, weight)
        if name in kept:
            found.append(Options(column.field, scale, values, np.empty(0), [], np.empty(0, bool)))
        else:
            was_missing = model.provenance.learned and column.field.had_missing
            may_be_missing = was_missing or name in spoken_of
            found.append(column_options(column, scale, values, cells, lines, may_be_missing))
    return found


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


def _phrases(options: Options, shown: Any, rows: np.ndarray, picks: np.ndarray) -> list[str]:
    """`income from 80 to 101`, for each of the rows."""
    name = value_text(options.field.name)
    news = {pick: options.new_text(pick) for pick in np.unique(picks).tolist()}
    values, codes = np.unique(options.values[rows], return_inverse=True)
    olds = [options.text(value) for value in values.tolist()]
    return [
        f"{name} from {olds[code] or value_text(shown[row])} to {news[pick]}"
        for row, code, pick in zip(rows.tolist(), codes.tolist(), picks.tolist(), strict=True)
    ]


def _distances(gaps: np.ndarray, options: list[Options], p: float) -> np.ndarray:
    """Powers are taken relative to the largest gap, so that none overflows."""
    largest = gaps.max(axis=1, initial=1e-300)
    weights = np.array([each.scale.weight for each in options])
    return largest * ((gaps / largest[:, np.newaxis]) ** p @ weights) ** (1 / p)
