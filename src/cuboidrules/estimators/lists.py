"""The short ordered list, for classes and for numbers."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from cuboidrules import constants
from cuboidrules.analysis.deciding import under_budget
from cuboidrules.analysis.summing import Observed
from cuboidrules.constructors import with_constructor
from cuboidrules.estimators.base import Classifier, Job, weigh_classes
from cuboidrules.estimators.constraints import schema_with, with_budget
from cuboidrules.estimators.parameters import PolicyParameters
from cuboidrules.estimators.searching import SearchingEstimator
from cuboidrules.models.rule_list import RuleList
from cuboidrules.search.conditions.antecedents import members_of
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.lists.clusters import clusters_of
from cuboidrules.search.lists.counting import FoundList, counted, finished_list, sums_by_rule
from cuboidrules.search.lists.plan import search_alerts, search_list
from cuboidrules.search.lists.state import ListState
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.reading import read_like
from cuboidrules.tables.table import Table


class _SingleList(SearchingEstimator, PolicyParameters):
    budget: float | None
    rules_: RuleList
    _fits_partitions = True

    def predict(self, X: Any) -> np.ndarray:
        """Predict the THEN of the first rule that each row matches.

        Parameters
        ----------
        X : table
            The training columns, in their order.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        if not hasattr(self, "classes_") or is_dask(X):
            return super().predict(X)
        # Converting a million labels to NumPy text would take longer than finding them.
        deciding = self.apply(X)
        return self.classes_.take(self.rules_._output_codes).take(deciding)

    def _learn(self, job: Job) -> None:
        constraints = self._constraints(job, is_list=True)
        if self.budget is not None:
            constraints = with_budget(constraints, self.budget, job)
        state = self._search(job, constraints)
        rules, found = self._count(job, constraints, FoundList.of(state))
        self.rules_ = self._described(rules, job, state.problem.sample)

        n_fixed = len(found.constraints.fixed_rules)
        outputs = [rule.output for rule in self.rules_.rules[n_fixed:]]
        codes = self.rules_._output_codes[n_fixed:-1] if job.classes else None
        numbers = np.full(len(state) + 1, len(outputs))
        numbers[found.places[n_fixed:-1]] = np.arange(len(outputs))
        members = members_of(state.antecedents[state.listed[found.places[n_fixed:-1]]])
        deciding = numbers[state.deciding]
        self.clusters_ = clusters_of(state.problem, deciding, outputs, codes, members)

    def _search(self, job: Job, constraints: Constraints) -> ListState:
        training = job.training
        sample = training.draw(constants.FIRST_SAMPLE)
        self._fit_metric(job, sample)
        if self.budget is not None:
            return search_alerts(self._problem(job, sample, constraints, self.penalty))
        whole = None
        if sample.index.values.shape[1] > constants.FIRST_SAMPLE:
            whole = self._problem(job, training.draw(), constraints, self.penalty)
        return search_list(self._problem(job, sample, constraints, self.penalty), whole)

    def _count(
        self, job: Job, constraints: Constraints, found: FoundList
    ) -> tuple[RuleList, FoundList]:
        """The finished list, and which of the found rules it has."""
        training, partitions, table = job.training, job.partitions, _table_to_count(job, found)
        weights = training.weights
        count = partial(sums_by_rule, table, Observed(job.classes, training.target, job.weighing))
        if partitions is not None:
            weights = partitions.sample_weight
            provenance = self._labelling(job, constraints, []).provenance
            count = partial(partitions.sums, table.schema, job.classes, provenance)
        found, sums = counted(found, count, counts_rows=weights is None)
        if partitions is not None and sums.classes:
            factors = weigh_classes(self.class_weight, sums.classes, sums.weights.sum(axis=0))
            job = replace(job, class_weights=factors)
        learned = found.antecedents[len(found.constraints.fixed_rules) : -1]
        sizes = [sum(condition.n_conditions for condition in each) for each in learned]
        labelling = replace(self._labelling(job, constraints, sizes), has_clusters=True)
        rules = finished_list(found, sums, table.schema, labelling, training.printed_unit)
        if partitions is not None:
            rules = replace(rules, schema=partitions.schema_of(rules))
        if self.budget is not None:
            rules = under_budget(rules, self.budget)
        return rules, found


def _table_to_count(job: Job, found: FoundList) -> Table:
    """The training table. A fixed rule may name a symbol that is too rare to learn from."""
    fixed, pooled = found.constraints.fixed_rules, job.training.table
    if not fixed:
        return pooled
    tests = [c for rule in fixed for c in rule.conditions]
    return read_like(job.table, schema_with(pooled.schema, tests, fixed[0].schema))


@with_constructor
class CuboidClassifier(Classifier, _SingleList):
    """Learns a short ordered list of IF-THEN rules. The first that a row matches decides.

    Parameters
    ----------
    penalty : float, default=1.0
        Multiplies the price of a condition. Higher gives fewer, more general rules.
    max_rules : int or None, default=None
        A hard limit on the IF rules, fixed ones included.
    max_conditions : int or None, default=None
        A hard limit on the conditions in one rule.
    min_rows : int, float or None, default=None
        Each learned rule decides at least this many training rows, or this share if below 1. So
        does ELSE.
    monotonic_cst : dict, sequence or None, default=None
        1 or -1 by column name, or 1, -1 or 0 for each column. The event's probability never moves
        against it, for any row. Two classes only; labels other than 0/1 or booleans need
        `pos_label`.
    fixed_rules : str or None, default=None
        Rule text that stays first and as written. The rest is learned from the rows that it leaves.
    budget : float or None, default=None
        A share of the rows, such as 0.05. The list is then learned to hold as many events as that
        share allows: all its learned rules flag, and ELSE is the rest. Two classes only. The event
        is `pos_label`, or else the rarer class.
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
        The event, of two classes. The list then falls: its rules describe the event, their rates
        fall from the first to ELSE, and printed rates are the event's. Without it, the list of a
        noisy table falls for the rarer class.
    n_jobs : int or None, default=None
        Threads. None follows `joblib.parallel_config`. The rules do not depend on it.
    verbose : int, default=0
        If set, progress goes to standard error.
    random_state : int, generator or None, default=0
        Seeds `pregrouping`, and the sample of a Dask DataFrame. All else depends on the rows alone.

    Attributes
    ----------
    rules_ : RuleList
        The model. It prints, predicts and exports by itself.
    clusters_ : list of Cluster
        `clusters_[rule.cluster]` is the merged cluster that a learned rule was cut from. If the
        rule has lost all of that cluster's rows, it is merged again from the rule's own. For a rule
        from a split, it is the cuboid around the training rows that it decides with their class.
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

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"x": range(200)})
    >>> CuboidClassifier().fit(X, X.x >= 90).rules_.n_conditions
    1
    """

    budget: float | None = None
    pos_label: Any = None


@with_constructor
class CuboidRegressor(RegressorMixin, _SingleList):
    """Learns a short ordered list of IF-THEN rules with a number in each THEN.

    Parameters
    ----------
    penalty : float, default=1.0
        Multiplies the price of a condition. Higher gives fewer, more general rules.
    max_rules : int or None, default=None
        A hard limit on the IF rules, fixed ones included.
    max_conditions : int or None, default=None
        A hard limit on the conditions in one rule.
    min_rows : int, float or None, default=None
        Each learned rule decides at least this many training rows, or this share if below 1. So
        does ELSE. From 20 cases on, each also has five cases, unless this is 1 to 4.
    monotonic_cst : dict, sequence or None, default=None
        1 or -1 by column name, or 1, -1 or 0 for each column. The prediction never moves against
        it, for any row.
    fixed_rules : str or None, default=None
        Rule text that stays first and as written. The rest is learned from the rows that it leaves.
    budget : float or None, default=None
        A share of the rows, such as 0.05. The IF rules are then learned to fill it with rows of as
        high a mean as they can, and ELSE is the rest.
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
    rules_ : RuleList
        The model. It prints, predicts and exports by itself.
    clusters_ : list of Cluster
        `clusters_[rule.cluster]` is the merged cluster that a learned rule was cut from. If the
        rule has lost all of that cluster's rows, it is merged again from the rule's own. For a rule
        from a split, it is the cuboid around the training rows that it decides.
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

    budget: float | None = None
