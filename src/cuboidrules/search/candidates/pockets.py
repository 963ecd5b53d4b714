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
from cuboidrules.encoding.training import quantile_bands
from cuboidrules.jit.bits import list_set, pack
from cuboidrules.search.candidates.covers import SIZE, covers_of
from cuboidrules.search.candidates.merging import merged_clusters
from cuboidrules.search.candidates.narrowing import narrow
from cuboidrules.search.chance import beats_chance, chance_bar
from cuboidrules.search.conditions.antecedents import (
    CLUSTER_ROWS,
    conditions_in,
    each_without_one,
    is_two_sided,
    set_origin,
)
from cuboidrules.search.conditions.tuning import RowGains
from cuboidrules.search.lists.loss import Rows
from cuboidrules.search.problem import Problem

_LENIENCY = 2  # Even times this, the evidence of a useless box would not beat chance.
_MOST_TUNINGS = 3  # The rate and the box depend on each other.
_WEIGHT, _HITS, _EXPECTED, _SQUARES, _LOSS = range(5)
_SURE = 1e-6  # No probability is taken to be nearer to 0 or 1.


class Surprises(NamedTuple):
    """One kind of row that a pocket may be dense with. The arrays are by row."""

    is_hit: np.ndarray
    expected: np.ndarray  # The probability of a hit, under the model.
    lowers: bool  # Whether such a pocket lowers the prediction: see `Constraints`.


def class_surprises(problem: Problem, label: int, shares: np.ndarray) -> Surprises:
    """The rows of one class, to which the model gives these shares."""
    return Surprises(problem.sample.outputs == label, shares, label != problem.constraints.event)


def value_surprises(
    problem: Problem, predicted: np.ndarray, errors: np.ndarray
) -> Iterator[Surprises]:
    """The rows furthest above the prediction, and those furthest below. No tail can mislead.

    Errors grow or shrink with the prediction, so each band of it has its own share of hits.
    """
    errors = errors.round(4)  # Of a target whose scale is 1. Smaller ones may be mere rounding.
    bands = quantile_bands(predicted.round(4), constants.N_BANDS)
    for sign in (1, -1):
        limits = [
            np.quantile(sign * errors[bands == band], 1 - constants.FAR_SHARE)
            for band in range(bands.max() + 1)
        ]
        is_hit = sign * errors > np.maximum(limits, 0).take(bands)
        shares = np.bincount(bands, problem.weights * is_hit) / np.bincount(bands, problem.weights)
        yield Surprises(is_hit, shares.take(bands), sign < 0)


def find_pockets(problem: Problem, surprises: Surprises) -> np.ndarray:
    """Tuned antecedents, best first. Those that are dense and beat chance are marked as pockets."""
    is_hit, expected, lowers = surprises
    rows = np.flatnonzero(is_hit & (expected < 0.5) & (problem.weights > 0))
    if len(rows) < CLUSTER_ROWS or min(len(problem.fields), problem.constraints.max_conditions) < 2:
        return problem.blank_antecedents(0)
    rows = rows[: constants.MOST_SURPRISES]
    n_clusters = len(rows) // constants.ROWS_PER_SEED
    weights = problem.space.weights
    if problem.has_learned_weights:  # The model has used up what single columns tell.
        weights = np.where(problem.sample.information != 0, 1.0, 0.0)
    clusters = merged_clusters(problem, weights, rows, np.zeros(len(rows)), n_clusters, len(rows))
    scan = _Scan(problem, is_hit, expected.clip(_SURE, 1 - _SURE), lowers)
    # A large table's boxes are ranked on the rows up to the last that was merged.
    narrowest, sums = narrow(problem, clusters, scan.amounts[: 64 * (rows[-1] // 64 + 1)], lowers)
    nats = _evidence(sums)
    merits = (nats * (_density(nats, sums) > constants.WORTH_TUNING)).T.round(
        constants.TIE_DECIMALS
    )
    patience = most_tries = min(constants.POCKET_PATIENCE, len(rows) // CLUSTER_ROWS)
    found = [problem.blank_antecedents(0)]
    best, least = merits.max(axis=1), chance_bar(problem, 1) * min(problem.penalty, 1) / _LENIENCY
    for cluster in np.argsort(-best, kind="stable"):
        if not patience or best[cluster] < least:
            break
        if scan.is_free[clusters[cluster]].mean() > 0.5:
            depth, antecedent = 2 + merits[cluster].argmax(), problem.blank_antecedents()
            antecedent[:depth], antecedent[depth, COLUMN] = narrowest[cluster, :depth], -1
            box = scan.tuned(antecedent)
            is_pocket = box.is_dense and scan.stands_out(box) and scan.take(box)
            set_origin(antecedent, problem.sample.index.source[clusters[cluster]], is_pocket)
            # A weaker box may still pay as a plain rule, unless any search would find its like.
            if scan.beats_chance(box, _LENIENCY):
                found.append(antecedent[np.newaxis])
            patience = most_tries if is_pocket else patience - 1
    return np.concatenate(found)


def beats_chance_as_box(problem: Problem, antecedent: np.ndarray, size: float, nats: float) -> bool:
    """A range's second bound chooses no column, so it has far fewer chances."""
    bins = problem.sample.bins
    n_ranges = sum(is_two_sided(bins, condition) for condition in conditions_in(antecedent))
    return beats_chance(problem, nats, size - n_ranges / 2)


def _evidence(sums: np.ndarray) -> np.ndarray:
    """The log-likelihood ratio of a raised rate, in nats. See `_Scan.amounts`.

    The model's rate may be raised by a factor, or be replaced by one rate for the whole box.
    """
    weight, hits, expected, squares, loss = sums.T + 1e-9
    misses = np.abs(weight - hits)
    raised = rel_entr(hits, expected) + rel_entr(misses, weight - expected + 1e-9)
    replaced = loss + rel_entr(hits, weight) + rel_entr(misses, weight)
    return np.maximum(raised, replaced) * (hits > expected) * weight / np.maximum(squares, weight)


def _density(nats: np.ndarray | float, sums: np.ndarray) -> np.ndarray:
    """The evidence for each of a box's rows."""
    return nats * sums.T[_SQUARES] / (sums.T[_WEIGHT] ** 2 + 1e-18)


class _Box(NamedTuple):
    """An antecedent, and what it covers of the free rows."""

    antecedent: np.ndarray
    size: float
    rows: np.ndarray
    sums: np.ndarray
    nats: float

    @property
    def is_dense(self) -> bool:
        return bool(_density(self.nats, self.sums) > constants.DENSE)


class _Scan:
    """Tunes boxes for a rate of their own, on the rows that no pocket has taken yet."""

    def __init__(
        self, problem: Problem, is_hit: np.ndarray, expected: np.ndarray, lowers: bool
    ) -> None:
        self.problem, self.lowers, weights = problem, lowers, problem.weights
        hits, squares = weights * is_hit, weights**2 / problem.sample.observations
        losses = -weights * np.log(np.where(is_hit, expected, 1 - expected))
        # The squares, over the weight, are what a row of evidence weighs in a box.
        self.amounts = np.column_stack([weights, hits, weights * expected, squares, losses])
        zeros = np.zeros(len(weights), np.uint32)
        self.rows = Rows(zeros, np.column_stack([hits, weights - hits, losses]))
        self.is_free, self.free = weights > 0, problem.everyone

    def tuned(self, antecedent: np.ndarray) -> _Box:
        box = self._box(antecedent)
        for _ in range(_MOST_TUNINGS):
            if not self._improve(box, constants.POCKET_PRICE * self.problem.breadth, np.inf):
                break
            if not (box := self._box(antecedent)).is_dense:
                break
        return box

    def beats_chance(self, box: _Box, leniency: float = 1) -> bool:
        return beats_chance_as_box(self.problem, box.antecedent, box.size, leniency * box.nats)

    def stands_out(self, box: _Box) -> bool:
        """Whether it beats chance, even if the model is too low all around it."""
        if not self.beats_chance(box):
            return False
        wider = covers_of(self.problem, each_without_one(box.antecedent), self.free)[0]
        around = list_set(np.bitwise_or.reduce(wider))
        totals = self.amounts[around].sum(axis=0) - box.sums + 1
        lift = max(totals[_HITS] / totals[_EXPECTED], 1)
        sums = box.sums.copy()
        sums[_EXPECTED] = min(sums[_EXPECTED] * lift, sums[_WEIGHT])
        sums[_LOSS] -= sums[_HITS] * np.log(lift)
        return self.beats_chance(box._replace(nats=float(_evidence(sums))))

    def take(self, box: _Box) -> bool:
        """Set a dense box's rows aside. It is a pocket if it is small and has several columns."""
        self.is_free[box.rows] = False
        columns = conditions_in(box.antecedent)[:, COLUMN].tolist()
        is_small = box.sums[_WEIGHT] < constants.FAR_SHARE * self.problem.n_rows
        if is_pocket := bool(is_small and len(columns) > 1):
            self._improve(box, 1, 1, columns)  # Its columns are beyond doubt, so bounds are cheap.
        self.free = pack(self.is_free)
        return is_pocket

    def _improve(
        self, box: _Box, price: float, least: float, columns: list[int] | None = None
    ) -> bool:
        """The price of a unit of cost, and of a threshold inside a bin, are in nats."""
        rate, nat = (box.sums[_HITS] + 0.5) / (box.sums[_WEIGHT] + 1), self.problem.row_weight
        own = -np.log([rate, 1 - rate, 1])
        gains = RowGains(self.rows, self.rows.first, np.array([[0, 0, 1.0]]), own)
        return self.problem.improve(
            box.antecedent, gains, self.free, self.lowers, price * nat, least * nat, columns=columns
        )

    def _box(self, antecedent: np.ndarray) -> _Box:
        covers, measures = covers_of(self.problem, antecedent[np.newaxis], self.free)
        rows = list_set(covers[0])
        sums = self.amounts.take(rows, axis=0).sum(axis=0)
        return _Box(antecedent, measures[0, SIZE], rows, sums, float(_evidence(sums)))
