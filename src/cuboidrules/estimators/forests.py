"""Bagged lists: the accuracy that a single list gives up."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import accuracy_score, r2_score

from cuboidrules.encoding.training import Sample
from cuboidrules.estimators.base import Classifier, Job, Regressor, require_number
from cuboidrules.estimators.lists import ListEstimator, most_rows
from cuboidrules.kernels.cuboids import Space
from cuboidrules.kernels.threads import Threads
from cuboidrules.rules.counting import learned_list
from cuboidrules.rules.forest import RuleForest
from cuboidrules.rules.rule_list import RuleList
from cuboidrules.search.rounds import ListSearch
from cuboidrules.search.settings import Settings
from cuboidrules.tables.table import Table


@dataclass(frozen=True)
class _Grove:
    """The table, encoded once, and all else that a worker needs to grow a member."""

    sample: Sample
    table: Table  # The sample's rows.
    loss_weights: np.ndarray
    groups: np.ndarray
    space: Space
    settings: Settings
    classes: tuple[Any, ...] | None
    class_weights: np.ndarray | None
    target_name: str | None

    def bootstrap(self, rng: np.random.Generator) -> np.ndarray:
        n_rows = len(self.sample)
        return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)

    def grow(self, seed: int) -> RuleList:
        rng = np.random.default_rng(seed)
        draws = self.bootstrap(rng)
        search = ListSearch(
            self.space, self.table.fields, self.classes, self.settings, rng, Threads()
        )
        search.run(self.sample, self.loss_weights * draws, self.groups)
        bodies = search.bodies()
        return learned_list(
            bodies,
            [None] * len(bodies),
            self.table,
            self.sample.target,
            self.sample.weights * draws,
            self.classes,
            self.class_weights,
            self.target_name,
        )


class _Forest(ListEstimator):
    n_estimators: int
    oob_score: bool
    rules_: RuleForest

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_number("n_estimators", self.n_estimators, 1, whole=True)

    def _learn(self, job: Job) -> None:
        sample = job.training.draw(most_rows(job), job.rng)
        self._fit_metric(job, sample)
        # Members share the index, so none may move its edges.
        fixed_bins = sample.bins._replace(coarse=np.zeros_like(sample.bins.coarse))
        grove = _Grove(
            replace(sample, bins=fixed_bins),
            job.training.table.take(sample.rows),
            job.loss_weights(sample),
            self._groups(job, sample),
            self.metric_.space,
            self._settings(),
            job.classes,
            job.class_weights,
            job.target_name,
        )
        seeds = job.rng.integers(2**62, size=self.n_estimators).tolist()
        grown = Parallel(self.n_jobs, prefer="threads", verbose=self.verbose)(
            delayed(_Grove.grow)(grove, seed) for seed in seeds
        )
        self.estimators_ = list(grown)
        self.rules_ = RuleForest(self.estimators_)


class CuboidForestClassifier(Classifier, _Forest):
    """Averages the class shares of lists fitted to bootstrap samples."""

    _plan: ClassVar[Settings] = Settings(penalty=0.15)

    def __init__(
        self,
        n_estimators: int = 20,
        *,
        oob_score: bool = False,
        penalty: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        normalization: str = "range",
        feature_weights: Any = "mutual_info",
        p: float = 1,
        pregrouping: Any = None,
        categorical_features: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())


class CuboidForestRegressor(Regressor, _Forest):
    """Averages the outputs of lists fitted to bootstrap samples."""

    _plan: ClassVar[Settings] = Settings(penalty=0.1)

    def __init__(
        self,
        n_estimators: int = 20,
        *,
        oob_score: bool = False,
        penalty: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        normalization: str = "range",
        feature_weights: Any = "mutual_info",
        p: float = 1,
        pregrouping: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())
