"""The method in its original form: rows merge into clusters, and the nearest decide."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from cuboidrules import constants
from cuboidrules.constructors import with_constructor
from cuboidrules.estimators.base import Classifier, CuboidEstimator, Job
from cuboidrules.estimators.columns import check_columns
from cuboidrules.models.nearest import ClusterRules, without_unnamed_symbols
from cuboidrules.models.provenance import Provenance
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.nearest.plan import clusters_for_noise
from cuboidrules.search.nearest.task import Task
from cuboidrules.search.nearest.whole import whole_clusters


class _Nearest(CuboidEstimator):
    purity: float | str
    rules_: ClusterRules

    def explain(self, X: Any) -> pd.DataFrame:
        """Say which cluster decides each row, and how far away it is.

        Parameters
        ----------
        X : table

        Returns
        -------
        DataFrame
            As from `ClusterRules.explain`.
        """
        check_columns(self, X)
        return self.rules_.explain(X)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        purity = self.purity
        is_share = (
            isinstance(purity, Real) and not isinstance(purity, bool) and 0 < float(purity) <= 1
        )
        if not (is_share or (isinstance(purity, str) and purity == "auto")):
            raise ValueError(f"purity must be 'auto', or above 0 and at most 1, not {purity!r}.")

    def _learn(self, job: Job) -> None:
        training = job.training
        sample = training.draw(constants.NEAREST_SAMPLE)
        self._fit_metric(job, sample)
        task = Task(training, self.metric_, job.classes, partial(self._groups, job), job.report)
        if isinstance(self.purity, str):
            unconstrained, least = np.zeros(len(sample.columns), np.int64), constants.FEWEST_CASES
            constraints = Constraints(unconstrained, least_rows=least, least_cases=least)
            rules = clusters_for_noise(
                task, self._problem(replace(job, class_weights=None), sample, constraints)
            )
        else:
            rules = whole_clusters(task, float(self.purity))
        provenance = Provenance(notes=(*job.notes, *rules.provenance.notes))
        rules = replace(
            rules, class_weights=job.class_weights, target=job.target_name, provenance=provenance
        )
        if rules.fitted_votes and job.class_weights is not None:
            rules = replace(rules, targets=(rules.estimates * job.class_weights).argmax(axis=1))
        self.rules_ = without_unnamed_symbols(rules)
        self.metric_, self.clusters_ = self.rules_.metric, list(self.rules_)


@with_constructor
class NearestCuboidClassifier(Classifier, _Nearest):
    """Merges rows into cuboid clusters. Those that cover a row, or the nearest, give its class.

    Parameters
    ----------
    purity : "auto" or float, default="auto"
        How mixed a merged cluster may be. "auto" follows the table's noise: a clean table gets pure
        clusters, and a noisy one a few mixed ones, whose weights are fitted. A number above 0 and
        up to 1 merges every training row, while at least that share of the rows in a cluster have
        its class. With 1.0 all clusters are pure.
    normalization : "range", "quarter_std" or "four_std", default="range"
        Each column's scale in the distance: see `CuboidMetric`.
    feature_weights : "mutual_info", "uniform", sequence or mapping, default="mutual_info"
        Each column's weight in the distance.
    p : float, default=1
        The distance's Minkowski exponent.
    pregrouping : clusterer or None, default=None
        Groups each output's rows before merging.
    categorical_features : names, positions, a mask or None, default=None
        Columns to treat as nominal whatever their dtype.
    class_weight : None, "balanced" or dict, default=None
        Multiplies each class's share of the vote. It does not change the cuboids.
    n_jobs : int or None, default=None
        Threads for merging. The clusters do not depend on it.
    verbose : int, default=0
        If set, progress goes to standard error.
    random_state : int, generator or None, default=0
        Seeds `pregrouping`. All else depends on the rows alone.

    Attributes
    ----------
    rules_ : ClusterRules
        The model. It prints, predicts, explains and saves by itself.
    clusters_ : list of Cluster
        Largest first.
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
    >>> model = NearestCuboidClassifier().fit(X, X.x >= 90)
    >>> model.clusters_[0]
    Cluster(output=True, cuboid=Cuboid(x: [90.0, 199.0]), n_rows=110)
    """

    purity: float | str = "auto"


@with_constructor
class NearestCuboidRegressor(RegressorMixin, _Nearest):
    """Merges rows into cuboid clusters, within bands of the target. Each stands for its mean.

    Parameters
    ----------
    purity : "auto" or float, default="auto"
        How mixed a merged cluster may be. "auto" follows the table's noise: a clean table gets pure
        clusters, and a noisy one a few mixed ones, whose weights are fitted. A number above 0 and
        up to 1 merges every training row, while at least that share of the rows in a cluster have
        its band. With 1.0 all clusters are pure.
    normalization : "range", "quarter_std" or "four_std", default="range"
        Each column's scale in the distance: see `CuboidMetric`.
    feature_weights : "mutual_info", "uniform", sequence or mapping, default="mutual_info"
        Each column's weight in the distance.
    p : float, default=1
        The distance's Minkowski exponent.
    pregrouping : clusterer or None, default=None
        Groups each output's rows before merging.
    categorical_features : names, positions, a mask or None, default=None
        Columns to treat as nominal whatever their dtype.
    n_jobs : int or None, default=None
        Threads for merging. The clusters do not depend on it.
    verbose : int, default=0
        If set, progress goes to standard error.
    random_state : int, generator or None, default=0
        Seeds `pregrouping`. All else depends on the rows alone.

    Attributes
    ----------
    rules_ : ClusterRules
        The model. It prints, predicts, explains and saves by itself.
    clusters_ : list of Cluster
        Largest first.
    metric_ : CuboidMetric
        The fitted distance.
    feature_weights_ : ndarray of shape (n_features_in_,)
        The columns' weights in it.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had names.
    """

    purity: float | str = "auto"
