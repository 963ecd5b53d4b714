"""Rules and clusters as boxes in two chosen columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.terms import LinearTerm
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.reading import read_like, read_table
from cuboidrules.tables.schema import Field, Kind, Schema

MOST_BOXES = 500


class Box(NamedTuple):
    """A shadow on the plane of two columns."""

    output: Any  # None for a neutral colour.
    sides: tuple[Condition | None, ...]  # Across and up. None: any value of that column.
    label: str = ""
    is_whole: bool = True  # False if the rule also tests columns that are not shown.


def _sides(conditions: Iterable[Condition], names: Sequence[str]) -> tuple[Condition | None, ...]:
    tests = {condition.column: condition for condition in conditions}
    return (*map(tests.get, names), None)[:2]


def rule_boxes(model: Any, names: Sequence[str]) -> list[Box]:
    """The IF rules of a list or scorecard that test either column."""
    boxes = []
    for index, (rule, output) in enumerate(zip(model, _box_outputs(model), strict=True)):
        if any(sides := _sides(rule.conditions, names)) and not isinstance(rule, LinearTerm):
            is_whole = all(condition.column in names for condition in rule.conditions)
            boxes.append(Box(output, sides, str(index), is_whole))
    return boxes[:MOST_BOXES]


def _box_outputs(model: Any) -> list[Any]:
    """What each rule speaks for. THENs that are all the same class say nothing."""
    if isinstance(model, RuleList):
        is_telling = model.classes is None or len(set(model._output_codes)) > 1
        return [rule.output if is_telling else None for rule in model.rules]
    if model.classes is None:
        return [None] * len(model)
    if model.points_for is None:
        return [model.classes[np.argmax(term.points)] for term in model]
    place = model.classes.index(model.points_for)
    return [model.classes[place if term.points[0] > 0 else 1 - place] for term in model]


def cluster_boxes(clusters: Sequence[Any], names: Sequence[str]) -> list[Box]:
    """The clusters with most rows."""
    largest = sorted(clusters, key=lambda cluster: -cluster.n_rows)[:MOST_BOXES]
    return [Box(each.output, _sides(each.cuboid.conditions(), names)) for each in largest]


def telling_columns(model: Any) -> list[str]:
    """The two most important columns, or else most used, filled up with untested numbers."""
    rows = Counter(dict(model.provenance.importances))
    if not rows:
        rows.update(condition.column for own in model._antecedents for condition in own)
    spare = [field.name for field in model.schema.fields if field.kind is not Kind.NOMINAL]
    names = [*(name for name, _ in rows.most_common(2)), *spare] or model._fields
    return list(dict.fromkeys(names))[:2]


def chosen_names(columns: Sequence[Any], schema: Schema) -> list[str]:
    """The names of one or two columns, given by name or by position in training."""
    columns = [columns] if isinstance(columns, str) else list(columns)
    if len(columns) not in (1, 2):
        raise ValueError(f"Choose two columns to plot, not {len(columns)}.")
    known = [field.name for field in schema.fields]
    return [
        known[column]
        if isinstance(column, int | np.integer) and str(column) not in known and column < len(known)
        else str(column)
        for column in columns
    ]


def read_columns(X: Any, schema: Schema, names: Sequence[str]) -> list[tuple[Field, np.ndarray]]:
    """Each column as the model knows it or, if the model has kept nothing of it, afresh."""
    known = {f.name for f in schema.fields if f.kind is not Kind.NOMINAL or f.symbols}
    tables = [read_like(X, schema, [name for name in dict.fromkeys(names) if name in known])]
    if not known.issuperset(names):
        tables.insert(0, read_table(X))
    read = {f.name: (f, c) for t in tables for f, c in zip(t.fields, t.columns, strict=True)}
    for name in names:
        if name not in read:
            raise ValueError(f"X has no column {name!r} to plot.{suggestion(name, read)}")
    return [read[name] for name in names]
