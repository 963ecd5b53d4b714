"""How much worse a model is without each column: the rise in its loss when that is shuffled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cuboidrules.encoding.training import Sample
from cuboidrules.models.rule_list import RuleList
from cuboidrules.tables.reading import read_like
from cuboidrules.tables.table import Table

_N_ROWS = 4096  # A smaller table's rows are taken several times, each with another partner.
_LEAST_PROBABILITY = 1e-6


def permutation_losses(
    members: Sequence[Any], table: Table, sample: Sample, class_weights: np.ndarray | None
) -> np.ndarray:
    """By column of the training table: log loss, or squared error, of the members' average."""
    is_regression = members[0].classes is None
    labels = np.zeros(len(sample), np.intp) if is_regression else sample.target
    totals = np.bincount(labels, sample.weights)
    # Classes are drawn equally often, or a rare one's few rows would make the figures rough.
    drawn = _drawn(sample.weights / totals[labels])
    weights = (totals if class_weights is None else totals * class_weights)[labels[drawn]]
    partners = np.random.default_rng(0).permutation(_drawn(sample.weights))
    tested = list(dict.fromkeys(name for member in members for name in member.columns))
    narrow = read_like(table, table.schema, tested)
    rows, others = narrow.take(sample.rows[drawn]), narrow.take(sample.rows[partners])
    target = sample.target[drawn]

    def loss(answers: np.ndarray) -> float:
        if is_regression:
            return float(weights @ (answers - target) ** 2)
        return float(-weights @ np.log(answers.clip(_LEAST_PROBABILITY)))

    changes, average = np.zeros((len(tested), _N_ROWS)), np.zeros(_N_ROWS)
    for member in members:
        own, partner = member._read(rows), member._read(others)
        answers = _answers(member, own, target)
        average += answers / len(members)
        for position, name in enumerate(member.columns):
            columns = list(own.columns)
            columns[position] = partner.columns[position]
            shuffled = _answers(member, replace(own, columns=columns), target)
            changes[tested.index(name)] += (shuffled - answers) / len(members)
    losses, unshuffled = {field.name: 0.0 for field in table.fields}, loss(average)
    for name, change in zip(tested, changes, strict=True):
        losses[name] = loss(average + change) - unshuffled
    return np.array(list(losses.values()))


def _drawn(weights: np.ndarray) -> np.ndarray:
    """Rows at even steps of their running weight."""
    ends = weights.cumsum()
    return np.searchsorted(ends, (np.arange(_N_ROWS) + 0.5**0.5) / _N_ROWS * ends[-1])


def _answers(model: Any, table: Table, target: np.ndarray) -> np.ndarray:
    """Each row's prediction, or the probability of its true class."""
    if model.classes is None:
        return model.predict(table)
    if isinstance(model, RuleList):
        return model._shares.take(model._matcher.match(table) * len(model.classes) + target)
    return model.predict_proba(table).take(np.arange(_N_ROWS) * len(model.classes) + target)
