"""What all estimators share: reading the training data, the metric, and predicting."""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import Tags, check_random_state

from cuboidrules.analysis.cases import Weighing
from cuboidrules.constructors import with_constructor
from cuboidrules.cuboids.metric import CuboidMetric
from cuboidrules.cuboids.sampled_clustering import pregroup
from cuboidrules.distributed.counting import Partitions
from cuboidrules.distributed.sampling import draw_sample
from cuboidrules.encoding.giveaways import giveaways
from cuboidrules.encoding.training import Sample, Training
from cuboidrules.estimators.columns import check_columns, remember_columns
from cuboidrules.estimators.parameters import SharedParameters
from cuboidrules.estimators.training_rows import read_rows
from cuboidrules.jit.threads import Threads
from cuboidrules.models.ordering import rarer_class
from cuboidrules.models.wording import giveaway_text, groups_text, name_text
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.problem import Problem
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.special_values import with_special_values
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_tuple, read_labels, target_name

_N_SEEDS = 2**31  # What scikit-learn takes.


@dataclass(frozen=True)
class Job:
    """One call of `fit`, with its input read and checked."""

    table: Table  # With all its symbols, which `training` pools.
    training: Training
    classes: tuple[Any, ...] | None  # None for regression.
    class_weights: np.ndarray | None  # Scaled to keep the total weight.
    target_name: str | None
    rng: np.random.Generator
    report: Callable[[str], None] | None  # Takes a line of progress, if the user wants them.
    partitions: Partitions | None = None  # All rows, if `table` is a sample of a Dask DataFrame.

    @property
    def weighing(self) -> Weighing:
        return Weighing.of(self.training.evidence, self.training.weights)

    @property
    def rarer_class(self) -> int:
        return rarer_class(np.bincount(self.training.target, self.training.weights))

    @property
    def notes(self) -> list[str]:
        """What was taken for one case, and which columns are identifiers or too good to trust."""
        training = self.training
        evidence, notes = training.evidence, []
        if evidence.groups and evidence.n_cases < self.table.n_rows:
            shared = () if evidence.has_given_groups else evidence.groups.columns
            notes.append(groups_text(self.table.n_rows, evidence.groups.n_groups, shared))
        if names := list(map(name_text, evidence.identifiers)):
            notes.append(f"Left out as an identifier: {', '.join(names)}.")
        for name in giveaways(training.table, training.pool, training.n_classes, evidence.groups):
            notes.append(giveaway_text(name))
        return notes


class CuboidEstimator(BaseEstimator, SharedParameters):
    """Subclasses declare their parameters, and set `rules_` in `_learn`."""

    rules_: Any
    _fits_partitions = False

    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from a raw table.

        Parameters
        ----------
        X : table
            A frame or array, with text, categories, dates and missing values as they are.
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            How much each row matters. It is still one case, unless the table is an aggregated one
            whose weights count cases.
        groups : array-like of shape (n_rows,), optional
            Rows with the same value are one customer's, and count as one case. By default such
            groups are found from the table, and the model says what it took.

        Returns
        -------
        self
        """
        self._check_parameters()
        report = _progress_printer(type(self).__name__) if self.verbose else None
        partitions = None
        if self._fits_partitions and is_dask(X):
            partitions, seed = Partitions(X, y, sample_weight), _seed(self.random_state)
            drawn = draw_sample(X, y, sample_weight, groups, is_classifier(self), seed)
            X, y, sample_weight, groups = drawn
        rows = read_rows(
            X, y, sample_weight, groups, is_classifier(self), self.categorical_features
        )
        table = with_special_values(rows.table, getattr(self, "special_values", None))
        labels, class_weights = None, None
        if rows.classes is not None:
            self.classes_, labels = rows.classes, label_tuple(rows.classes)
            sizes = np.bincount(rows.target, rows.weights)
            class_weights = weigh_classes(self.class_weight, labels, sizes)
        remember_columns(self, X, len(table.fields))
        with Threads(effective_n_jobs(self.n_jobs)) as threads:
            training = Training(
                table, rows.target, rows.weights, rows.n_classes, threads, rows.groups, rows.inputs
            )
            if report:
                report(f"read {table.n_rows:,} rows and {len(table.fields):,} columns")
            name, rng = target_name(y), np.random.default_rng(_seed(self.random_state))
            self._learn(Job(table, training, labels, class_weights, name, rng, report, partitions))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict what `rules_` gives.

        Parameters
        ----------
        X : table
            The training columns, in their order.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        check_columns(self, X)
        predicted = self.rules_.predict(X)
        if is_classifier(self) and isinstance(predicted, np.ndarray):
            return predicted.astype(self.classes_.dtype, copy=False)
        return predicted

    def apply(self, X: Any) -> np.ndarray:
        """Find what decides each row.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
            What `rules_.apply` gives. For a list, the rule's index, where ELSE is `len(rules_)`.
        """
        check_columns(self, X)
        return self.rules_.apply(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rules_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, job: Job) -> None:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        if self.pregrouping is not None and not hasattr(self.pregrouping, "fit"):
            raise ValueError(
                f"pregrouping must be None or a clusterer, such as KMeans(), "
                f"not {self.pregrouping!r}."
            )

    def _fit_metric(self, job: Job, sample: Sample) -> None:
        metric = CuboidMetric(
            self.normalization, self.feature_weights, self.p, self.categorical_features
        )
        self.metric_ = metric.fit_sample(job.training.table.schema, sample)
        self.feature_weights_ = metric.feature_weights_

    def _groups(self, job: Job, rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """The groups that merging starts within. None mixes outputs."""
        if self.pregrouping is None:
            return outputs
        table = job.training.table.take(rows)
        return pregroup(self.pregrouping, table, outputs, int(job.rng.integers(_N_SEEDS)))

    def _problem(
        self, job: Job, sample: Sample, constraints: Constraints, penalty: float = 1.0
    ) -> Problem:
        is_pregrouped = self.pregrouping is not None
        return Problem(
            sample,
            job.training.table.fields,
            sample.weights,
            job.training.n_classes,
            job.class_weights,
            self.metric_.space,
            constraints,
            float(penalty),
            job.training.threads,
            self._groups(job, sample.rows, sample.outputs) if is_pregrouped else None,
            isinstance(self.feature_weights, str),
            report=job.report,
        )


@with_constructor
class Classifier(ClassifierMixin):
    """Adds class shares to a `CuboidEstimator`."""

    class_weight: Any = None

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict class probabilities, with any class weights in them.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`.
        """
        check_columns(self, X)
        return self.rules_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure accuracy.

        Parameters
        ----------
        X : table
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        float
        """
        # scikit-learn's own sorts text labels, which takes far longer than `predict`.
        if is_dask(X):
            return super().score(X, y, sample_weight)
        predicted = self.predict(X)
        labels, codes = read_labels(y, len(predicted))
        is_other_type = isinstance(labels[0], str) != isinstance(self.classes_[0], str)
        if is_other_type and not set(labels.tolist()) & set(self.classes_.tolist()):
            raise ValueError(
                f"y holds {label_tuple(labels)[0]!r}, but the classes are like "
                f"{label_tuple(self.classes_)[0]!r}. Give labels as in training: strings or not."
            )
        return float(np.average(predicted == labels.take(codes), weights=sample_weight))


def require_number(name: str, value: Any, least: float, whole: bool = False) -> None:
    """Refuse a parameter that is not a finite number of at least `least`."""
    kind = Integral if whole else Real
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= float(value) < np.inf:
        wanted = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {wanted} of at least {least}, not {value!r}.")


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_N_SEEDS))
    return int(check_random_state(random_state).randint(_N_SEEDS))


def weigh_classes(choice: Any, classes: tuple[Any, ...], sizes: np.ndarray) -> np.ndarray | None:
    if choice is None:
        return None
    if isinstance(choice, Mapping):
        unknown = [label for label in choice if label not in classes]
        # A fold can lack a class, so an unknown label is refused only if it looks like a slip.
        if unknown and any(label not in choice for label in classes):
            raise ValueError(f"class_weight names {unknown}, but the classes are {list(classes)}.")
        factors = np.array([choice.get(label, 1.0) for label in classes], dtype=np.float64)
        if not (np.isfinite(factors).all() and factors.min() >= 0 and factors.max() > 0):
            raise ValueError("class_weight must be finite, not negative, and not all zero.")
    elif isinstance(choice, str) and choice == "balanced":
        factors = 1 / sizes
    else:
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {choice!r}.")
    # Rounded, because the order of the rows shows in a sum's last digits.
    return (factors * (sizes.sum() / (factors @ sizes))).astype(np.float32).astype(np.float64)


def _progress_printer(name: str) -> Callable[[str], None]:
    started = time.perf_counter()
    return lambda line: print(
        f"[{name} {time.perf_counter() - started:.1f} s] {line}", file=sys.stderr, flush=True
    )
