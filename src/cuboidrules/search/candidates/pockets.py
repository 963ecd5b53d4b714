"""Finds pockets: small boxes that are dense with rows which a model does not expect.

A pocket hardly shows in any one column, so no split leads to it. But its rows lie near each other,
so a cluster that starts there stays narrow in the pocket's columns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from cuboidrules import constants
from cuboidrules.encoding.conditions import COLUMN
from cuboidrules.jit.bits import pack, unpack
from cuboidrules.search.candidates.covers import covers_of
from cuboidrules.search.candidates.merging import merged_clusters
from cuboidrules.search.candidates.narrowing import narrow
from cuboidrules.search.chance import beats_chance
from cuboidrules.search.conditions.antecedents import CLUSTER_ROWS, conditions_in, set_origin
from cuboidrules.search.conditions.tuning import RowGains
from cuboidrules.search.lists.loss import Rows
from cuboidrules.search.problem import Problem

_MOST_TUNINGS = 3  # The rate and the box depend on each other.
_SURE = 1e-6  # No probability is taken to be nearer to 0 or 1.


class Surprises(NamedTuple):
    """One kind of row that a pocket may be dense with. The arrays are by row."""

    is_hit: np.ndarray
    expected: np.ndarray  # The probability of a hit, under the model.
    lowers: bool  # Whether such a pocket lowers the prediction: see `Constraints`.


def class_surprises(problem: Problem, label: int, shares: np.ndarray) -> Surprises:
    """The rows of one class, to which the model gives these shares."""
    return Surprises(problem.sample.outputs == label, shares, label != problem.constraints.event)


def value_surprises(problem: Problem, errors: np.ndarray) -> Iterator[Surprises]:
    """The rows furthest above the prediction, and those furthest below. No tail can mislead."""
    errors = errors.round(4)  # Of a target whose scale is 1. Smaller ones may be mere rounding.
    for sign in (1, -1):
        is_hit = sign * errors > max(np.quantile(sign * errors, 1 - constants.FAR_SHARE), 0)
        share = problem.weights @ is_hit / problem.n_rows
        yield Surprises(is_hit, np.full(len(errors), share), sign < 0)


def find_pockets(problem: Problem, surprises: Surprises) -> np.ndarray:
    """Tuned antecedents, best first. Those that are dense and beat chance are marked as pockets."""
    is_hit, expected, lowers = surprises
    rows = np.flatnonzero(is_hit & (expected < 0.5) & (problem.weights > 0))
    if len(rows) < CLUSTER_ROWS or min(len(problem.fields), problem.constraints.max_conditions) < 2:
        return problem.blank_antecedents(0)
    rows = rows[: constants.MOST_SURPRISES]
    n_clusters = len(rows) // constants.ROWS_PER_SEED
    clusters = merged_clusters(problem, rows, np.zeros(len(rows)), n_clusters, len(rows))
    scan = _Scan(problem, is_hit, expected.clip(_SURE, 1 - _SURE), lowers)
    narrowest, sums = narrow(problem, clusters, scan.amounts, lowers)
    merits = _evidence(sums).T.round(constants.TIE_DECIMALS)
    patience = most_tries = min(constants.POCKET_PATIENCE, len(rows) // CLUSTER_ROWS)
    found = []
    for cluster in np.argsort(-merits.max(axis=1), kind="stable"):
        if not patience:
            break
        if scan.is_free[clusters[cluster]].mean() > 0.5:
            depth, antecedent = 2 + merits[cluster].argmax(), problem.blank_antecedents()
            antecedent[:depth], antecedent[depth, COLUMN] = narrowest[cluster, :depth], -1
            is_pocket = scan.tune_and_test(antecedent)
            set_origin(antecedent, problem.sample.index.source[clusters[cluster]], is_pocket)
            found.append(antecedent)
            patience = most_tries if is_pocket else patience - 1
    return np.array(found)


def _evidence(sums: np.ndarray) -> np.ndarray:
    """The log-likelihood ratio of a raised rate, in nats. See `_Scan.amounts`."""
    weight, hits, expected, squares = sums.T + 1e-9
    nats = rel_entr(hits, expected) + rel_entr(np.abs(weight - hits), weight - expected + 1e-9)
    return nats * (hits > expected) * weight / np.maximum(squares, weight)


class _Scan:
    """Tunes boxes for a rate of their own, on the rows that no pocket has taken yet."""

    def __init__(
        self, problem: Problem, is_hit: np.ndarray, expected: np.ndarray, lowers: bool
    ) -> None:
        self.problem, self.lowers, weights = problem, lowers, problem.weights
        hits, squares = weights * is_hit, weights**2 / problem.sample.observations
        # The last, over the first, is what a row of evidence weighs in a box.
        self.amounts = np.column_stack([weights, hits, weights * expected, squares])
        losses = -weights * np.log(np.where(is_hit, expected, 1 - expected))
        zeros = np.zeros(len(weights), np.uint32)
        self.rows = Rows(zeros, np.column_stack([hits, weights - hits, losses]))
        self.is_free, self.free = weights > 0, problem.everyone

    def tune_and_test(self, antecedent: np.ndarray) -> bool:
        """Improve a box, and tell whether it is a pocket. One column alone makes a mere band."""
        problem = self.problem
        price = constants.POCKET_PRICE * problem.breadth * problem.row_weight
        rows, size, sums = self._covered(antecedent)
        for _ in range(_MOST_TUNINGS):
            rate = (sums[1] + 0.5) / (sums[0] + 1)
            own = -np.log([rate, 1 - rate, 1])
            gains = RowGains(self.rows, self.rows.first, np.array([[0, 0, 1.0]]), own)
            if has_changed := problem.improve(
                antecedent, gains, self.free, self.lowers, price, np.inf
            ):
                rows, size, sums = self._covered(antecedent)
            nats = float(_evidence(sums))
            if nats * sums[3] <= constants.DENSE * sums[0] ** 2:
                return False
            if not has_changed:
                break
        # A second bound or symbol chooses no column, so it has far fewer chances.
        n_columns = len(conditions_in(antecedent))
        if not beats_chance(problem, nats, (size + n_columns) / 2):
            return False
        self.is_free[rows] = False
        self.free = pack(self.is_free)
        return n_columns > 1 and sums[0] < constants.FAR_SHARE * problem.n_rows

    def _covered(self, antecedent: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        """The free rows that pass, the printed size, and the sums of `amounts`."""
        covers, measures = covers_of(self.problem, antecedent[np.newaxis], self.free)
        rows = np.flatnonzero(unpack(covers[0]).view(bool))
        return rows, measures[0, 0], self.amounts.take(rows, axis=0).sum(axis=0)
