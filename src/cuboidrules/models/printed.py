"""What lists and scorecards share: their printed lines are exactly the model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.models import levels, wording
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.model import Model
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.schema import Field, Schema
lazy from cuboidrules.analysis.carrying import is_counted, is_own_table, recounted
lazy from cuboidrules.analysis.counting import count_table
lazy from cuboidrules.analysis.deciding import decided, restated
lazy from cuboidrules.analysis.figures import evaluation_frame, printed_frame
lazy from cuboidrules.analysis.monitoring import monitoring_frames
lazy from cuboidrules.analysis.prediction_intervals import interval_frame
lazy from cuboidrules.analysis.profiling import profiled
lazy from cuboidrules.analysis.what_if.frame import what_if_frame
lazy from cuboidrules.export.pmml import model_pmml
lazy from cuboidrules.export.python import model_python
lazy from cuboidrules.export.sql import model_sql
lazy from cuboidrules.views.display import notebook_html
lazy from cuboidrules.views.report import report_html
lazy from cuboidrules.views.workbook import save_workbook


class PrintedModel(Model):
    """A model of IF lines that can be read back, recounted and exported.

    Attributes
    ----------
    class_weights : tuple of float, or None
        The weights in the probabilities, in the order of `classes`.
    event : label or None
        The class that printed rates, reports and `output="proba"` are about.
    """

    class_weights: tuple[float, ...] | None
    event: Any
    recounted: bool

    def __post_init__(self) -> None:
        if self.event is not None and self.event not in (self.classes or ()):
            raise ValueError(f"The event {self.event!r} is none of the classes.")

    @property
    @abstractmethod
    def _antecedents(self) -> Sequence[tuple[Condition, ...]]:
        """The conditions of each line but ELSE or START, in printed order."""

    @abstractmethod
    def _with_antecedents(self, antecedents: Sequence[Any], schema: Schema) -> Self: ...

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the rules test, in training order."""
        used = {condition.column for conditions in self._antecedents for condition in conditions}
        return tuple(field.name for field in self.schema.fields if field.name in used)

    @cached_property
    def _fields(self) -> dict[str, Field]:
        """The fields of `schema`, by name."""
        return {field.name: field for field in self.schema.fields}

    @cached_property
    def _unordered_fields(self) -> tuple[Field, ...]:
        """The tested columns that typed rules bound by levels, without giving their order."""
        return tuple(
            self._fields[name] for name in self.columns if self._fields[name].order_unknown
        )

    def _with_levels_of(self, X: Any) -> Self:
        """Take the order of any levels that typed rules leave open from X's ordered categories."""
        if not self._unordered_fields:
            return self
        self._read(X)  # For its error, if a column is absent.
        rows = X._meta if is_dask(X) else X
        return self._with_antecedents(*levels.reranked(self._antecedents, self.schema, rows))

    def notes(self) -> list[str]:
        """State what a reader must know besides the rules: weights, constraints and cut-off.

        Returns
        -------
        list of str
            Sentences of one line each, which text, exports and the report show.
        """
        return wording.fit_notes(self.provenance, self.classes, self.class_weights, self.event)

    def to_frame(self) -> pd.DataFrame:
        """Tabulate the rules and their printed figures.

        Returns
        -------
        DataFrame
            One row for each rule or term, and last for ELSE or START. A list has a `note` where a
            rule is in doubt. Knock-outs come first, with numbers below 0 and a `then`.
        """
        return printed_frame(self)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Measure each rule on a labelled table.

        The rows of a list's rule are those that it decides. Those of a scorecard's are all that
        it covers; START covers every row, and a straight line has no figures.

        Parameters
        ----------
        X : table
            With all the inputs, so that copies can be told.
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        DataFrame
            One row for each rule: `rows`, `coverage`, and the `rate` and `lift` of the event, or
            else of the rarer of two classes. A list also has the `precision` and `recall` of the
            event, or else of the THEN. For regression: `mean`, and the model's `bias`, `mae` and
            `rmse` on those rows. Columns in `_low` and `_high` are 95% intervals, in which copies
            and amounts as weights are no evidence. Those in `_alone` are for all rows that meet
            the rule, as if it stood first. Those in `training_` are what the model carries.
        """
        return evaluation_frame(*count_table(self, X, y, sample_weight))

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take the figures from another table. No THEN and no points change.

        A list also takes its class shares from there. If it is monotone, or falls for an event, it
        stays so: rules whose rates are out of order share a probability.

        Parameters
        ----------
        X : table
        y : array-like of shape (n_rows,)
            Labels that are new join a list's `classes`.
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        RuleList or Scorecard
            A list's text flags a THEN that is not the majority, and a rule that cannot fire.
        """
        model, counts = count_table(self, X, y, sample_weight)
        counted, facts = recounted(model, counts), model.provenance
        if counted is model and (facts.band_rows if model.classes else facts.error_quantiles):
            return model
        is_unseen = is_counted(model) and not is_own_table(model, counts)
        counted = model if counted is model else restated(counted)
        return profiled(counted, X, y, sample_weight, is_unseen)

    def decide(
        self, *, threshold: float | None = None, costs: Any = None, budget: float | None = None
    ) -> Self:
        """Choose the outcomes by one cut-off. Conditions, points and probabilities stay.

        The event is `event`, or else the class that the printed rates are about. A list's fixed
        rules, rules that no counted row reached, and a scorecard's knock-outs keep their THENs.

        Parameters
        ----------
        threshold : float, optional
            A row gets the event if `predict_proba` gives it at least this probability.
        costs : dict, optional
            From a class to the cost of misjudging one of its rows, or from `(true, predicted)` to
            a cost. A mistake that is left out costs 1. A row gets the class of least expected
            cost, by its probabilities without class weights. A tie does not get the event, and
            among more than two classes goes to the first.
        budget : float, optional
            The riskiest rules, or scores, that together hold at most this share of the counted
            rows get the event.

        Returns
        -------
        RuleList or Scorecard
            Its text, JSON and exports state the choice.
        """
        return decided(self, threshold, costs, budget)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> pd.DataFrame:
        """Give a range for each row's own value, in a regression.

        It comes from the errors of the counted rows that had the same rule, or a like score.

        Parameters
        ----------
        X : table
            As in `predict`.
        coverage : float, default=0.9
            The share of new rows whose value is to lie in their range.

        Returns
        -------
        DataFrame
            With the index of X: `low` and `high`. The prediction lies between them.
        """
        return interval_frame(self, X, coverage)

    def what_if(
        self,
        X: Any,
        to: Any = None,
        fixed: Any = (),
        directions: Any = None,
        bounds: Any = None,
    ) -> pd.DataFrame:
        """Find, for each row, the nearest row under the cuboid metric that gets another class.

        New values are round, and of the type that X has. A value is removed, or taken beyond the
        range of training, only where nothing else does it. No column is given a special value, a
        coded column keeps to its codes, and one-hot columns stay one-hot. Typed rules carry no
        metric, so their columns weigh the same and are scaled by their range in X.

        Parameters
        ----------
        X : table
        to : label, optional
            The class to get. By default, any other than the row's own.
        fixed : column names, optional
            Columns that must stay as they are.
        directions : dict, optional
            `{"age": 1}` lets a column only rise, and -1 only fall.
        bounds : dict, optional
            `{"income": (0, 9000)}` keeps a column's new values in this range. None is an open end.

        Returns
        -------
        DataFrame
            With the index of X: `to`, `changes` (a dict from column to new value), their
            `description`, `distance`, and the `probability` of `to` once they are made. A row that
            has the class already needs no changes, and `changes` is None where none would do.
        """
        return what_if_frame(self._with_levels_of(X), X, to, fixed, directions, bounds)

    def monitor(
        self,
        X: Any,
        y: Any = None,
        by: Any = None,
        sample_weight: Any = None,
        columns: bool = False,
    ) -> pd.DataFrame:
        """Compare new rows with the counts that the model carries.

        Parameters
        ----------
        X : table
        y : array-like of shape (n_rows,), optional
            The outcomes. Those that are not yet known may be missing.
        by : column name, or array-like of shape (n_rows,), optional
            Each of its values, such as a month, is compared by itself.
        sample_weight : array-like of shape (n_rows,), optional
        columns : bool, default=False
            Give a line for each band of each tested `column`, missing included. These lines have
            no outcomes.

        Returns
        -------
        DataFrame
            A line for each rule, or each of up to ten score bands, and each value of `by`: `rows`,
            `training_share`, `share`, and `psi`, which adds up to the population stability index.
            The `verdict` on that sum allows for the batch's size, and names any shifted columns.
            With `y` also `training_rate`, `rate` (for regression `training_mean`, `mean`) and
            `drifted`. If nothing has changed, under 1 batch in 20 has a shift or a drifted line.
        """
        if columns:
            return monitoring_frames(self, X, None, by, sample_weight, needs_columns=True)[1]
        return monitoring_frames(self, X, y, by, sample_weight)[0]

    def to_sql(
        self, dialect: str = "sqlite", output: str = "label", label: Any = None, quote: bool = True
    ) -> str:
        """Write the model as one SQL expression over the table's own column names.

        Parameters
        ----------
        dialect : str, default="sqlite"
            "sqlite", "duckdb", "postgres", "mysql", "spark", "databricks", "snowflake", "bigquery"
            or "tsql" (also "sqlserver").
        output : {"label", "proba", "rule", "points", "where"}, default="label"
            What `predict` gives, one class's probability, a list's deciding rule as `apply` gives
            it, or a scorecard's points. "where" is a condition, never NULL, for the rows that a
            list flags: of two classes those that get the event, and in a regression those that
            any IF rule matches.
        label : label, optional
            The class for "proba", and for "points" of more than two classes. By default the event,
            or else the second of two classes. It must be given if the printed rates are of the
            first.
        quote : bool, default=True
            With False, names that need no quotes have none, so that the engine folds their case.

        Returns
        -------
        str
            The expression. A comment in it says what it expects of each column.
        """
        return model_sql(self, dialect, output, label, quote)

    def to_python(self, output: str = "label", label: Any = None) -> str:
        """Write the model as Python source that needs only the standard library.

        Parameters
        ----------
        output, label
            As in `to_sql`, but for "where".

        Returns
        -------
        str
            A module with the function `predict(row)`, which takes a dict by column name.
        """
        return model_python(self, output, label)

    def to_pmml(self) -> str:
        """Write the model as PMML 4.4.

        Returns
        -------
        str
            A document that gives the prediction, class probabilities, and a list's deciding rule
            or a scorecard's points.
        """
        return model_pmml(self)

    def to_html(
        self,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        held_out: bool | None = None,
        title: str | None = None,
        feature_weights: Any = None,
        size_path: Any = None,
        stability: Any = None,
    ) -> str:
        """Write the report for a model review: one HTML page, offline, with no rows of data.

        Parameters
        ----------
        X, y, sample_weight : optional
            The table that the figures come from, which are shown beside those of training. By
            default they are those that the model carries.
        held_out : bool, optional
            Whether the rules were fitted without these rows. The training table is known by its
            counts.
        title : str, optional
        feature_weights : array-like or dict, optional
            The estimator's `feature_weights_`, to have the metric's weights plotted too.
        size_path, stability : DataFrame, optional
            What `size_path` and `rule_stability` give, to have them shown.

        Returns
        -------
        str
        """
        return report_html(
            self,
            X,
            y,
            sample_weight=sample_weight,
            held_out=held_out,
            title=title,
            feature_weights=feature_weights,
            size_path=size_path,
            stability=stability,
        )

    def to_excel(self, path: Any, X: Any = None, y: Any = None) -> None:
        """Write the report's tables as a workbook: the rules, the bands by column, and cut-offs.

        Parameters
        ----------
        path : str or path-like
            The .xlsx file. It is written whole or not at all.
        X, y : optional
            The table that the figures come from. By default they are those that the model carries.
        """
        save_workbook(self, path, X, y)

    def _repr_html_(self) -> str:
        return notebook_html(self)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._antecedents, self.schema)

    @property
    def _reading_schema(self) -> Schema:
        return self._matcher.schema

    def _first_line_on(self, column: str) -> int:
        return [any(test.column == column for test in own) for own in self._antecedents].index(True)


def with_provenance[Printed: PrintedModel](model: Printed, **facts: Any) -> Printed:
    """A copy that shares the derived arrays, since none of them depends on these facts."""
    changed = object.__new__(type(model))
    vars(changed).update(vars(model), provenance=replace(model.provenance, **facts))
    return changed
