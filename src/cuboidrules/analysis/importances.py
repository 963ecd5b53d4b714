"""How much worse a model is without each column: the rise in its loss when that is shuffled."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cuboidrules.encoding.training import Sample
from cuboidrules.models.rule_list import RuleList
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
    rows, others = table.take(sample.rows[drawn]), table.take(sample.rows[partners])
    target = sample.target[drawn]

    def loss(answers: np.ndarray) -> float:
        if is_regression:
            return float(weights @ (answers - target) ** 2)
        return float(-weights @ np.log(answers.clip(_LEAST_PROBABILITY)))

    answers = [_answers(member, rows, target) for member in members]
    average, losses = np.mean(answers, axis=0), np.zeros(len(table.fields))
    unshuffled = loss(average)
    for position, field in enumerate(table.fields):
        users = [index for index, member in enumerate(members) if field.name in member.columns]
        if users:
            columns = list(rows.columns)
            columns[position] = others.columns[position]
            shuffled = Table(rows.schema, columns, rows.n_rows)
            change = sum(_answers(members[i], shuffled, target) - answers[i] for i in users)
            losses[position] = loss(average + change / len(members)) - unshuffled
    return losses


def _drawn(weights: np.ndarray) -> np.ndarray:
    """Rows at even steps of their running weight."""
    ends = weights.cumsum()
    return np.searchsorted(ends, (np.arange(_N_ROWS) + 0.5**0.5) / _N_ROWS * ends[-1])


def _answers(model: Any, table: Table, target: np.ndarray) -> np.ndarray:
    """Each row's prediction, or the probability of its true class."""
    if model.classes is None:
        return model.predict(table)
    if isinstance(model, RuleList):
        return model._shares[model.apply(table), target]
    return model.predict_proba(table)[np.arange(len(target)), target]
