"""Rules whose points add up, for classes and for numbers."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from cuboidrules import constants
from cuboidrules.analysis.carrying import with_counts
from cuboidrules.analysis.counting import count_rows, count_table
from cuboidrules.analysis.summing import Observed
from cuboidrules.analysis.training_facts import with_training_facts
from cuboidrules.estimators.base import Classifier, Job
from cuboidrules.estimators.searching import SearchingEstimator
from cuboidrules.jit.threads import one_blas_thread
from cuboidrules.models.ordering import rarer_class
from cuboidrules.models.privacy import without_unused_symbols
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.search.lists.counting import Labelling
from cuboidrules.search.scorecard.points import PrintedPoints
from cuboidrules.search.scorecard.search import CardSearch


class _Scorecard(SearchingEstimator):
    rules_: Scorecard
    linear_terms: bool
    _fits_partitions = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not isinstance(self.linear_terms, bool | np.bool_):
            raise ValueError(f"linear_terms must be True or False, not {self.linear_terms!r}.")

    def _learn(self, job: Job) -> None:
        training, classes, constraints = job.training, job.classes, self._constraints(job)
        sample = training.draw(most_binned=constants.CARD_SAMPLE)
        self._fit_metric(job, sample)
        problem = self._problem(job, sample, constraints, self.penalty)
        points_for = constraints.event
        if training.n_classes == 2 and self.pos_label is None:
            points_for = rarer_class(np.bincount(training.target, training.weights))
        effort = constants.CARD if classes else constants.VALUE_CARD
        search = CardSearch(problem, effort, bool(self.linear_terms))
        search.run()
        with one_blas_thread():
            points = PrintedPoints(search, points_for)
        self._set_importances(points.column_gains)
        labelling = self._labelling(job, constraints, [term.n_conditions for term in points.terms])
        card, target = _scorecard(job, points, points_for, labelling), training.target
        if job.partitions is None:
            observed = Observed(classes, target, job.weighing)
            counts = count_rows(card, card._read(training.table), observed, in_full=False)
        else:
            counts = count_table(card, *job.partitions, in_full=False)[1]
            card = replace(card, schema=job.partitions.schema_of(card))
        card = with_counts(card, counts)
        self.rules_ = with_training_facts(card, self.metric_, training)
        self._carry_importances()


def _scorecard(job: Job, points: PrintedPoints, points_for: int, labelling: Labelling) -> Scorecard:
    classes, class_weights = job.classes, job.class_weights
    number = float if classes is None else round
    return Scorecard(
        tuple(replace(term, points=tuple(map(number, term.points))) for term in points.terms),
        tuple(map(number, points.start)),
        without_unused_symbols(job.training.table.schema, [t.conditions for t in points.terms]),
        classes,
        job.target_name,
        None if class_weights is None else tuple(map(float, class_weights)),
        classes[points_for] if classes and len(classes) == 2 else None,
        labelling.event,
        labelling.provenance,
    )


class CuboidScorecardClassifier(Classifier, _Scorecard):
    """Learns a scorecard: rules whose whole points add up to the log odds of a class.

    Parameters
    ----------
    penalty : float, default=1.0
        Multiplies the price of a condition. Higher gives fewer, more general rules.
    max_rules : int or None, default=None
        A hard limit on the terms, linear ones included.
    max_conditions : int or None, default=None
        A hard limit on the conditions in one rule.
    min_rows : int, float or None, default=None
        Each learned rule covers at least this many training rows, or this share if below 1.
    monotonic_cst : dict, sequence or None, default=None
        1 or -1 by column name, or 1, -1 or 0 for each column. The event's probability never moves
        against it, for any row. Two classes only; labels other than 0/1 or booleans need
        `pos_label`.
    linear_terms : bool, default=True
        Whether a numeric column may add points along a straight line. False leaves only IF rules.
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
        Shifts weight between the classes, and so the probabilities too. To choose a cut-off and
        keep the probabilities, use `rules_.decide`.
    pos_label : label or None, default=None
        The event, of two classes: points and printed rates are for it. By default points are for
        the rarer class.
    n_jobs : int or None, default=None
        Threads. None follows `joblib.parallel_config`. The rules do not depend on it.
    verbose : int, default=0
        If set, progress goes to standard error.
    random_state : int, generator or None, default=0
        Seeds `pregrouping`, and the sample of a Dask DataFrame. All else depends on the rows alone.

    Attributes
    ----------
    rules_ : Scorecard
        The model. It prints, predicts and exports by itself.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each term's gain, shared among the columns that it tests. They sum to 1, or are all 0.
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

    def __init__(
        self,
        *,
        penalty: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_rows: float | None = None,
        monotonic_cst: Any = None,
        linear_terms: bool = True,
        normalization: str = "range",
        feature_weights: Any = "mutual_info",
        p: float = 1,
        pregrouping: Any = None,
        categorical_features: Any = None,
        class_weight: Any = None,
        pos_label: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())


class CuboidScorecardRegressor(RegressorMixin, _Scorecard):
    """Learns a scorecard: rules whose THENs add up to a number, in the target's unit.

    Parameters
    ----------
    penalty : float, default=1.0
        Multiplies the price of a condition. Higher gives fewer, more general rules.
    max_rules : int or None, default=None
        A hard limit on the terms, linear ones included.
    max_conditions : int or None, default=None
        A hard limit on the conditions in one rule.
    min_rows : int, float or None, default=None
        Each learned rule covers at least this many training rows, or this share if below 1. From
        20 cases on, each also has five cases, unless this is 1 to 4.
    monotonic_cst : dict, sequence or None, default=None
        1 or -1 by column name, or 1, -1 or 0 for each column. The prediction never moves against
        it, for any row.
    linear_terms : bool, default=True
        Whether a numeric column may add points along a straight line. False leaves only IF rules.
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
        Threads. None follows `joblib.parallel_config`. The rules do not depend on it.
    verbose : int, default=0
        If set, progress goes to standard error.
    random_state : int, generator or None, default=0
        Seeds `pregrouping`, and the sample of a Dask DataFrame. All else depends on the rows alone.

    Attributes
    ----------
    rules_ : Scorecard
        The model. It prints, predicts and exports by itself.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each term's gain, shared among the columns that it tests. They sum to 1, or are all 0.
    metric_ : CuboidMetric
        The fitted distance.
    feature_weights_ : ndarray of shape (n_features_in_,)
        The columns' weights in it.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had names.
    """

    def __init__(
        self,
        *,
        penalty: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_rows: float | None = None,
        monotonic_cst: Any = None,
        linear_terms: bool = True,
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
