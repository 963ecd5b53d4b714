"""How much worse a model is without each column: the rise in its loss when that is shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cuboidrules.encoding.training import Sample
from cuboidrules.models.column_bands import tested_by
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.tables.reading import read_like
from cuboidrules.tables.table import Table

_N_ROWS = 4096  # A smaller table's rows are taken several times, each with another partner.
_LEAST_PROBABILITY = 1e-6

# Each row's prediction, or the probability of its true class: first as the rows are, and then with
# each of the model's columns taken from their partners.
Answers = Iterator[np.ndarray]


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
        find = _scorecard_answers if isinstance(member, Scorecard) else _list_answers
        answers, *shuffled = find(member, member._read(rows), member._read(others), target)
        average += answers / len(members)
        for name, own in zip(member.columns, shuffled, strict=True):
            changes[tested.index(name)] += (own - answers) / len(members)
    losses, unshuffled = {field.name: 0.0 for field in table.fields}, loss(average)
    for name, change in zip(tested, changes, strict=True):
        losses[name] = loss(average + change) - unshuffled
    return np.array(list(losses.values()))


def _drawn(weights: np.ndarray) -> np.ndarray:
    """Rows at even steps of their running weight."""
    ends = weights.cumsum()
    return np.searchsorted(ends, (np.arange(_N_ROWS) + 0.5**0.5) / _N_ROWS * ends[-1])


def _list_answers(model: Any, rows: Table, partners: Table, target: np.ndarray) -> Answers:
    shuffled = (_with_column(rows, partners, column) for column in range(len(model.columns)))
    for deciding in map(model._matcher.match, [rows, *shuffled]):
        if model.classes is None:
            yield model._outputs.take(deciding)
        else:
            yield model._shares.take(deciding * len(model.classes) + target)


def _scorecard_answers(card: Any, rows: Table, partners: Table, target: np.ndarray) -> Answers:
    """Only the lines on a column change. Those on it alone count as they do for the partner."""

    def answers(sums: np.ndarray) -> np.ndarray:
        if card.classes is not None:
            return card._shares(sums.T).take(np.arange(_N_ROWS) * len(card.classes) + target)
        return np.exp(sums[0]) if card._multiplies else sums[0].clip(card.floor)

    before, after = np.empty((2, len(card._effects), _N_ROWS))
    for table, multiples in ((rows, before), (partners, after)):
        for block, own in card._multiples(table):
            multiples[:, block] = own
    sums, tested = card._effects.T @ before, list(map(tested_by, card._lines))
    yield answers(sums)
    for column, name in enumerate(card.columns):
        lines = [line for line, names in enumerate(tested) if name in names]
        if joint := [line for line in lines if len(tested[line]) > 1]:
            blocks = card._matcher.match_all(_with_column(rows, partners, column), np.array(joint))
            for block, _, holds in blocks:
                after[joint, block] = holds[joint]
        yield answers(sums + np.dot(card._effects[lines].T, after[lines] - before[lines]))


def _with_column(rows: Table, partners: Table, column: int) -> Table:
    columns = list(rows.columns)
    columns[column] = partners.columns[column]
    return replace(rows, columns=columns)
