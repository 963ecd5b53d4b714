"""Follows a table's noise: pure or mixed clusters, whichever do better on held-out rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cuboidrules.constants import TINY_TABLE
from cuboidrules.models.nearest import ClusterRules
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.voting import estimate
from cuboidrules.search.nearest import constants
from cuboidrules.search.nearest.mixed import mixed_clusters
from cuboidrules.search.nearest.task import Cases, Task, draw_cases
from cuboidrules.search.nearest.whole import whole_clusters

_N_FOLDS = 4
_ENOUGH_HELD_OUT = 4000
_LEAST_SKILL = 0.1  # Below it, pure clusters can lead just by ignoring a very rare class.
_TOO_SMALL = "The table is too small to tell signal from noise, so these clusters only describe it."
_NO_SIGNAL = "No clusters predicted held-out rows better than chance, so every row gets the same."


def clusters_for_noise(task: Task) -> ClusterRules:
    distinct = task.training.distinct
    if not task.outputs.any():  # There is only one output.
        return whole_clusters(task, distinct)
    if task.training.evidence.n_cases < TINY_TABLE:
        return replace(whole_clusters(task, distinct), provenance=Provenance(notes=(_TOO_SMALL,)))
    cases = draw_cases(task)
    trust, is_pure = _cross_validate(replace(task, report=None), cases)
    if task.report:
        task.report(f"{'pure' if is_pure else 'mixed'} clusters do best on held-out rows")
    if is_pure:
        return whole_clusters(task, distinct)
    model = mixed_clusters(task, cases, distinct, trust)
    return model if trust else replace(model, provenance=Provenance(notes=(_NO_SIGNAL,)))


def _cross_validate(task: Task, cases: Cases) -> tuple[float, bool]:
    """How far mixed clusters can be trusted, from 0 to 1, and whether pure ones are to be kept.

    Folds are tried until both are plain. A large table's first fold mostly settles them.
    """
    by_target = np.argsort(task.training.target[cases.rows], kind="stable")
    folds, mean, scores = by_target.argsort() % _N_FOLDS, task.mean(*cases), _Scores()
    if (groups := task.training.evidence.groups) is not None:
        folds = pd.factorize(groups.codes[cases.rows])[0] % _N_FOLDS
    spread = cases.weights @ task.values[cases.rows] ** 2 - cases.weights.sum() * mean @ mean
    for fold in range(_N_FOLDS):
        scores.add_fold(task, cases.take(folds != fold), cases.take(folds == fold))
        # A fold that lacks a very rare class flatters any model that ignores it.
        if scores.are_plain and scores.spread.sum() > spread / (2 * _N_FOLDS):
            break
    margin = constants.LEAD if scores.trust else constants.SIGNIFICANT
    is_better = scores.lead > margin and scores.pure_skill > _LEAST_SKILL
    return round(scores.trust, 2), scores.is_clean or is_better


class _Scores:
    """How both kinds of clusters did on the held-out rows so far."""

    def __init__(self) -> None:
        # For each row, weighted products of differences from the learned rows' mean: the truth's
        # squared, the truth's times the mixed estimate's, and that estimate's squared.
        self.spread = self.agreement = self.boldness = np.empty(0)
        self.pure_errors = np.empty(0)
        self.had_records: list[bool] = []
        self.lead = 0.0  # Of the pure clusters over the mixed, in standard errors.
        self.pure_skill = 0.0  # The share of the squared error that they remove.

    def add_fold(self, task: Task, learned: Cases, held_out: Cases) -> None:
        distinct, table = learned.joined(), task.training.table.take(held_out.rows)
        (centre, scale), mean = task.unit, task.mean(*learned)

        def differences(model: ClusterRules) -> np.ndarray:
            return estimate(model, table) / scale - centre / scale - mean

        def extended(earlier: np.ndarray, products: np.ndarray) -> np.ndarray:
            return np.append(earlier, held_out.weights * products.sum(axis=1))

        truth = task.totals(held_out.rows) - mean
        mixed = differences(mixed_clusters(task, learned, distinct))
        self.spread = extended(self.spread, truth**2)
        self.agreement = extended(self.agreement, truth * mixed)
        self.boldness = extended(self.boldness, mixed**2)
        if self.lead < -constants.SIGNIFICANT and not self.is_clean:
            return  # The pure clusters have lost, and on such a table they are slow to make.
        pure = whole_clusters(task, distinct)
        self.pure_errors = extended(self.pure_errors, (truth - differences(pure)) ** 2)
        self.had_records.append(bool(pure.is_record.any()))
        self.pure_skill = 1 - float(self.pure_errors.sum() / max(self.spread.sum(), 1e-300))
        mixed_errors = self.spread - 2 * self.trust * self.agreement + self.trust**2 * self.boldness
        self.lead = _z_score(mixed_errors - self.pure_errors)

    @property
    def trust(self) -> float:
        """The best factor for the mixed estimates' differences, or 0 if they may be chance."""
        if _z_score(self.agreement) <= constants.SIGNIFICANT:
            return 0.0
        return min(float(self.agreement.sum() / self.boldness.sum()), 1.0)

    @property
    def is_clean(self) -> bool:
        are_tidy = 2 * sum(self.had_records) <= len(self.had_records)
        return self.pure_skill > constants.CLEAN_SKILLS[are_tidy]

    @property
    def are_plain(self) -> bool:
        has_signal = max(_z_score(self.agreement), self.lead) > 2 * constants.SIGNIFICANT
        has_winner = self.is_clean or abs(self.lead) > constants.SIGNIFICANT
        return has_signal and (has_winner or len(self.spread) >= _ENOUGH_HELD_OUT)


def _z_score(terms: np.ndarray) -> float:
    """How many standard errors the sum of independent terms is above zero."""
    return float(terms.sum() / max(np.sqrt(terms @ terms), 1e-300))
