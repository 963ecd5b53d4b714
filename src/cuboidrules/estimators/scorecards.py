"""Rules whose points add up, for classes and for numbers."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from cuboidrules import constants
from cuboidrules.analysis.carrying import with_counts
from cuboidrules.analysis.counting import count_rows, count_table
from cuboidrules.analysis.summing import Observed
from cuboidrules.constructors import with_constructor
from cuboidrules.estimators.base import Classifier, Job
from cuboidrules.estimators.columns import check_columns
from cuboidrules.estimators.constraints import schema_with
from cuboidrules.estimators.fixed_terms import Written, chosen_loss, read_written, with_written
from cuboidrules.estimators.parameters import PolicyParameters
from cuboidrules.estimators.searching import SearchingEstimator
from cuboidrules.jit.threads import one_blas_thread
from cuboidrules.models.privacy import without_unused_symbols
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.search.lists.counting import Labelling
from cuboidrules.search.scorecard.points import PrintedPoints
from cuboidrules.search.scorecard.search import CardSearch
from cuboidrules.search.scorecard.terms import FixedTerm
from cuboidrules.search.scorecard.wishes import Wishes


class _Scorecard(SearchingEstimator, PolicyParameters):
    linear_terms: bool
    rules_: Scorecard
    _fits_partitions = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not isinstance(self.linear_terms, bool | np.bool_):
            raise ValueError(f"linear_terms must be True or False, not {self.linear_terms!r}.")

    def _learn(self, job: Job) -> None:
        training, classes, constraints = job.training, job.classes, self._constraints(job)
        points_for = constraints.event
        if training.n_classes == 2 and self.pos_label is None:
            points_for = job.rarer_class
        written = read_written(self.fixed_rules, job, points_for)
        loss = chosen_loss(getattr(self, "loss", None), written, job)
        wishes = Wishes(bool(self.linear_terms), loss)
        n_fixed = len(written.knock_outs) + len(written.terms)
        if n_fixed > constraints.max_rules:
            raise ValueError(f"fixed_rules has {n_fixed} rules, but max_rules={self.max_rules}.")
        constraints = replace(constraints, max_rules=constraints.max_rules - n_fixed)

        n_sums = training.n_classes if training.n_classes > 2 else 1
        sample = training.draw(most_binned=constants.CARD_SAMPLE / n_sums**0.5)
        self._fit_metric(job, sample)
        wishes = with_written(wishes, written, job, sample, constraints)
        problem = self._problem(job, sample, constraints, self.penalty)
        effort = constants.CARD if classes else constants.VALUE_CARD
        with one_blas_thread():
            search = CardSearch(problem, effort, wishes)
            search.run()
            points = PrintedPoints(search, points_for)
        sizes = [term.size for term in search.terms if not isinstance(term, FixedTerm)]
        card = _scorecard(job, written, points, self._labelling(job, constraints, sizes))
        if job.partitions is None:
            observed = Observed(classes, training.target, job.weighing)
            table = job.table if n_fixed else training.table  # It may name a pooled symbol.
            counts = count_rows(card, card._read(table), observed, in_full=False)
        else:
            counts = count_table(card, *job.partitions, in_full=False)[1]
            card = replace(card, schema=job.partitions.schema_of(card))
        self.rules_ = self._described(with_counts(card, counts), job, sample)


def _scorecard(
    job: Job, written: Written, points: PrintedPoints, labelling: Labelling
) -> Scorecard:
    tests = [test for rule in (*written.knock_outs, *written.terms) for test in rule.conditions]
    schema = schema_with(job.training.table.schema, tests, written.blank.schema)
    used = [term.conditions for term in (*written.knock_outs, *points.terms)]
    has_floor = not job.classes and not points.multiplies and job.training.target.min() >= 0
    return replace(
        written.blank,
        terms=tuple(points.terms),
        start=points.start,
        schema=without_unused_symbols(schema, used),
        target=job.target_name,
        class_weights=None if job.class_weights is None else tuple(job.class_weights.tolist()),
        event=labelling.event,
        provenance=labelling.provenance,
        loss="poisson" if points.multiplies else None,
        floor=0.0 if has_floor else None,
        knock_outs=written.knock_outs,
    )


@with_constructor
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
    fixed_rules : str or None, default=None
        Rules that stay as written. With a class as THEN, a knock-out, which sets the prediction.
        With points, a given term. With no THEN, a term whose points are fitted: the column of such
        a band gets no other steps or lines.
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
    special_values : "auto", list, dict or None, default="auto"
        Codes in numeric columns that are no quantities, such as -7 for "never": by column, or one
        list for all. A code is in no range or line, and may get a condition of its own. "auto"
        takes up to three frequent negative or all-nines values that are set off from the rest.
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

    linear_terms: bool = True
    pos_label: Any = None

    def decision_function(self, X: Any) -> np.ndarray:
        """Give the log odds that the points stand for. Knock-outs do not change them.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (n_rows,), or with more than two classes (n_rows, n_classes)
            Of two classes, they are those of `classes_[1]`, whatever the event.
        """
        check_columns(self, X)
        card = self.rules_
        is_turned = len(self.classes_) == 2 and card.points_for == self.classes_[0]
        return (card.points(X) - card._even) * (
            (-1 if is_turned else 1) * math.log(2) / card._double
        )


@with_constructor
class CuboidScorecardRegressor(RegressorMixin, _Scorecard):
    """Learns a scorecard: rules whose THENs add up, or multiply, to a number.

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
    fixed_rules : str or None, default=None
        Terms that stay as written. With no THEN, a term's points are fitted: the column of such a
        band gets no other steps or lines.
    loss : "auto", "squared_error" or "poisson", default="auto"
        "squared_error" adds amounts. "poisson" multiplies factors, for prices, counts and claims;
        exposure is `sample_weight` on a rate. "auto" multiplies only if no target is below 0 and
        factors fit clearly better. `rules_.loss` names the choice.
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
    special_values : "auto", list, dict or None, default="auto"
        Codes in numeric columns that are no quantities, such as -7 for "never": by column, or one
        list for all. A code is in no range or line, and may get a condition of its own. "auto"
        takes up to three frequent negative or all-nines values that are set off from the rest.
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

    linear_terms: bool = True
    loss: str = "auto"
