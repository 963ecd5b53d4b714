"""Bagged lists: the accuracy that a single list gives up."""

from dataclasses import field, replace

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from cuboidrules.constructors import with_constructor
from cuboidrules.encoding.training import Training
from cuboidrules.estimators.base import Classifier, Job, require_number
from cuboidrules.estimators.parameters import SizeParameters
from cuboidrules.estimators.searching import SearchingEstimator
from cuboidrules.jit.threads import Threads
from cuboidrules.models.forest import RuleForest
from cuboidrules.search.lists.members import Bagging, grow_member


class _Forest(SearchingEstimator, SizeParameters):
    n_estimators: int
    max_samples: float
    oob_score: bool
    rules_: RuleForest

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_number("n_estimators", self.n_estimators, 1, whole=True)
        require_number("max_samples", self.max_samples, 0)
        if not 0 < self.max_samples <= 1 or (self.oob_score and self.max_samples == 1):
            raise ValueError(
                "max_samples must be a share of the rows: above 0 and at most 1, or below 1 for "
                f"oob_score. It is {self.max_samples!r}."
            )

    def _learn(self, job: Job) -> None:
        constraints, sample = self._constraints(job), job.training.draw()
        self._fit_metric(job, sample)
        problem = replace(
            self._problem(job, sample, constraints, self.penalty), threads=Threads(), report=None
        )
        labelling, schema = self._labelling(job, constraints, []), job.training.table.schema
        groups = job.training.evidence.groups
        units = np.arange(len(sample)) if groups is None else groups.take(sample.rows).codes
        bagging = Bagging(problem, schema, labelling, float(self.max_samples), units)
        seeds = job.rng.integers(2**62, size=self.n_estimators).tolist()
        self.estimators_ = Parallel(self.n_jobs, prefer="threads", verbose=self.verbose)(
            delayed(grow_member)(bagging, seed) for seed in seeds
        )
        self.rules_ = RuleForest(tuple(self.estimators_))
        self._set_importances(self.estimators_, job, sample)
        self.__dict__.pop("oob_score_", None)
        if self.oob_score:
            self.oob_score_ = self._score_out_of_bag(bagging, seeds, job.training)

    def _score_out_of_bag(self, bagging: Bagging, seeds: list[int], training: Training) -> float:
        sample, is_regression = bagging.problem.sample, not training.n_classes
        rows = training.table.take(sample.rows)
        totals = np.zeros((len(sample), 1 if is_regression else sample.n_outputs))
        n_votes = np.zeros(len(sample))
        for member, seed in zip(self.estimators_, seeds, strict=True):
            # A row that was copied for its weight has been seen if any copy has.
            unseen = ~np.isin(sample.rows, sample.rows[bagging.bag(seed)])
            votes = member.predict(rows)[:, None] if is_regression else member.predict_proba(rows)
            totals[unseen] += votes[unseen]
            n_votes += unseen
        scored = n_votes > 0
        if not scored.any():
            raise ValueError("No row was left out of a bag. Lower max_samples, or add rows.")
        totals, target, weights = totals[scored], sample.target[scored], sample.weights[scored]
        if is_regression:
            return float(r2_score(target, totals[:, 0] / n_votes[scored], sample_weight=weights))
        return float(accuracy_score(target, totals.argmax(axis=1), sample_weight=weights))


@with_constructor
class CuboidForestClassifier(Classifier, _Forest):
    """Averages the class shares of lists, each fitted to a random part of the rows.

    Parameters
    ----------
    n_estimators : int, default=28
        The number of lists.
    max_samples : float, default=0.8
        The share of the rows in each bag, drawn without replacement.
    oob_score : bool, default=False
        Whether to score each row with the lists that did not see it.
    penalty : float, default=1.0
        Multiplies the price of a condition, which starts lower than in a single list.
    max_rules : int or None, default=None
        A hard limit on the IF rules of each list.
    max_conditions : int or None, default=None
        A hard limit on the conditions in one rule.
    normalization : "range", "quarter_std" or "four_std", default="range"
        Each column's scale in the distance that decides which clusters merge: see `CuboidMetric`.
    feature_weights : "mutual_info", "uniform", sequence or mapping, default="mutual_info"
        Each column's weight in the distance.
    p : float, default=1
        The distance's Minkowski exponent.
    pregrouping : clusterer or None, default=None
        Groups the rows of each class before merging.
    categorical_features : names, positions, a mask or None, default=None
        Columns to treat as nominal whatever their dtype.
    class_weight : None, "balanced" or dict, default=None
        Shifts weight between the classes, and so the probabilities too.
    n_jobs : int or None, default=None
        Workers: threads, unless `joblib.parallel_config` names another backend.
    verbose : int, default=0
        If set, progress goes to standard error.
    random_state : int, generator or None, default=0
        Seeds the bags. With one seed, the same table gives the same lists in any row order.

    Attributes
    ----------
    rules_ : RuleForest
        The model. It predicts and saves by itself.
    estimators_ : list of RuleList
        The lists.
    oob_score_ : float
        Accuracy out of bag, if `oob_score` is set.
    feature_importances_ : ndarray of shape (n_features_in_,)
        The rise in the training loss when each column is shuffled. They sum to 1, or are all 0.
    metric_ : CuboidMetric
        The fitted distance.
    feature_weights_ : ndarray of shape (n_features_in_,)
        The columns' weights in it.
    classes_ : ndarray
        The labels.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had names.
    """

    n_estimators: int = field(default=28, kw_only=False)
    max_samples: float = 0.8
    oob_score: bool = False


@with_constructor
class CuboidForestRegressor(RegressorMixin, _Forest):
    """Averages the outputs of lists, each fitted to a random part of the rows.

    Parameters
    ----------
    n_estimators : int, default=40
        The number of lists.
    max_samples : float, default=0.7
        The share of the rows in each bag, drawn without replacement.
    oob_score : bool, default=False
        Whether to score each row with the lists that did not see it.
    penalty : float, default=1.0
        Multiplies the price of a condition, which starts lower than in a single list.
    max_rules : int or None, default=None
        A hard limit on the IF rules of each list.
    max_conditions : int or None, default=None
        A hard limit on the conditions in one rule.
    normalization : "range", "quarter_std" or "four_std", default="range"
        Each column's scale in the distance that decides which clusters merge: see `CuboidMetric`.
    feature_weights : "mutual_info", "uniform", sequence or mapping, default="mutual_info"
        Each column's weight in the distance.
    p : float, default=1
        The distance's Minkowski exponent.
    pregrouping : clusterer or None, default=None
        Groups the rows of each band of the target before merging.
    categorical_features : names, positions, a mask or None, default=None
        Columns to treat as nominal whatever their dtype.
    n_jobs : int or None, default=None
        Workers: threads, unless `joblib.parallel_config` names another backend.
    verbose : int, default=0
        If set, progress goes to standard error.
    random_state : int, generator or None, default=0
        Seeds the bags. With one seed, the same table gives the same lists in any row order.

    Attributes
    ----------
    rules_ : RuleForest
        The model. It predicts and saves by itself.
    estimators_ : list of RuleList
        The lists.
    oob_score_ : float
        R² out of bag, if `oob_score` is set.
    feature_importances_ : ndarray of shape (n_features_in_,)
        The rise in the training loss when each column is shuffled. They sum to 1, or are all 0.
    metric_ : CuboidMetric
        The fitted distance.
    feature_weights_ : ndarray of shape (n_features_in_,)
        The columns' weights in it.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had names.
    """

    n_estimators: int = field(default=40, kw_only=False)
    max_samples: float = 0.7
    oob_score: bool = False
