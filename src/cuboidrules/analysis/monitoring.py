"""Compares new rows with those that a model has counted: who comes, and how they turn out."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import is_counted
from cuboidrules.analysis.cases import Weighing, weigh_rows
from cuboidrules.analysis.counting import by_parts, read_target, rows_as_counted
from cuboidrules.analysis.drift import compare_means, compare_rates
from cuboidrules.analysis.segments import Segments, segments_of
from cuboidrules.analysis.shifts import View, shift_frames
from cuboidrules.analysis.summing import Observed, sums_by_group
from cuboidrules.cuboids.conditions import Condition
from cuboidrules.models.column_bands import bands_of_rows
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.sums import Sums, stacked
from cuboidrules.models.wording import condition_text
from cuboidrules.tables.frames import is_dask, open_frame
from cuboidrules.tables.naming import column_names, suggestion


class _Batches(NamedTuple):
    """The rows of each value of `by`."""

    groups: pd.Index
    rows: np.ndarray  # By group, and then by the lines of all views.
    squares: np.ndarray  # By group: the sum of the squares of what each row counts for.
    outcomes: Any  # Sums by group and rule or score band, if outcomes were given.


def monitoring_frames(
    model: PrintedModel, X: Any, y: Any, by: Any, weights: Any, needs_columns: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By rule or score band, and by column. The latter is empty until the columns are counted."""
    if needs_columns and model.columns and not model.provenance.band_rows:
        raise ValueError(
            "These rules carry no counts by column. Count them first: rules = rules.recount(X, y)."
        )
    model = model._with_levels_of(X)
    if not is_counted(model):
        raise ValueError(
            "monitor compares with the counts that the rules carry, and these have none. "
            "Count them first: rules = rules.recount(X, y)."
        )
    segments, is_name = segments_of(model), pd.api.types.is_scalar(by)
    if is_dask(X) and not is_name:
        raise TypeError("With a Dask DataFrame, by must be the name of one of its columns.")
    views, columns = [View(None, segments.texts, segments.sums.n_rows)], []
    for name in model.columns:
        if counted := [pair for pair in model.provenance.band_rows if pair[0].column == name]:
            bands, rows = zip(*counted, strict=True)
            texts = [condition_text(band, model._fields[name]) for band in bands]
            views.append(View(name, texts, np.array(rows)))
            columns.append(bands)
    batches = _Question(segments, by, columns, weights is not None).add_up(X, y, weights)
    by_line, by_column = shift_frames(model, views, batches.rows, batches.squares)
    by_line.index.name = "rule" if segments.starts is None else "band"
    if y is not None:
        lines = by_line.index.to_numpy()
        compare: Any = partial(compare_rates, segments.shown) if model.classes else compare_means
        found = compare(segments.sums, batches.outcomes, lines)
        # Copies can only take evidence away, so they are looked for only if they could matter.
        if weights is None and found["drifted"].any():
            again = _Question(segments, by, columns=[], with_evidence=True)
            found = compare(segments.sums, again.add_up(X, y, None).outcomes, lines)
        by_line = by_line.assign(**found)
    name = by if is_name else getattr(by, "name", None) or "group"
    taken = {*by_line, *by_column, by_line.index.name} - {"group"}
    for frame in (by_line, by_column):
        groups = batches.groups.take(frame.pop("group"))
        if by is not None:
            frame.insert(0, f"{name} (value)" if name in taken else name, groups)
    return by_line, by_column


def verdict_text(frame: pd.DataFrame) -> str:
    """The verdict on one batch, by rule or score band, or on one of its columns."""
    text = f"PSI {frame['psi'].sum():.3f}: {frame['verdict'].iloc[0]}."
    if "drifted" in frame and (n_drifted := int(frame["drifted"].sum())):
        text += f" Outcomes have drifted in {n_drifted} of {len(frame)} lines."
    return text


def column_totals(by_band: pd.DataFrame) -> pd.DataFrame:
    """Each column's PSI and verdict in one batch, with the most shifted first."""
    totals = by_band.groupby("column", sort=False).agg({"psi": "sum", "verdict": "first"})
    return totals.sort_values("psi", ascending=False, kind="stable")


class _Question(NamedTuple):
    """What is counted of the new rows."""

    segments: Segments
    by: Any
    columns: list[tuple[Condition, ...]]  # The bands of each.
    with_evidence: bool

    def add_up(self, X: Any, y: Any, weights: Any) -> _Batches:
        """Of all parts of the table, with the groups in order."""
        model, n_lines = self.segments.model, len(self.segments.texts)
        if is_dask(X) and self.by is None and (y is None or not self.with_evidence):
            X = model._read(X)  # So that Dask reads only the tested columns.
        parts, factor = by_parts(self._sum_part, X, y, weights)
        (first, *others), rows, squares, outcomes = zip(*parts, strict=True)
        codes, groups = first.append(others).factorize(use_na_sentinel=False)
        try:
            order = groups.argsort()
        except TypeError:  # Text among numbers.
            order = groups.map(str).argsort()
        places, known = order.argsort()[codes], None
        all_rows = np.zeros((len(groups), rows[0].shape[1]))
        np.add.at(all_rows, places, np.vstack(rows))
        if y is not None:
            cells = (places[:, np.newaxis] * n_lines + np.arange(n_lines)).ravel()
            known = stacked(outcomes).grouped(cells, len(groups) * n_lines).scaled(factor)
            known = _over_own_classes(model, known)
        unit = 1 if model.provenance.has_amounts else factor
        all_squares = np.bincount(places, np.concatenate(squares))
        return _Batches(groups[order], all_rows * unit, all_squares * unit * unit, known)

    def _sum_part(self, X: Any, y: Any, weights: Any) -> _Batches:
        model, n_lines = self.segments.model, len(self.segments.texts)
        table = model._read(X, is_strict=False)  # Respelled symbols are a finding here.
        lines, counted = self.segments.of_rows(table), rows_as_counted(model, weights)
        codes, groups = np.zeros_like(lines), pd.Index([0])
        if self.by is not None:
            codes, groups = _groups(X, self.by, table.n_rows)

        def by_group(bands: np.ndarray, n_bands: int) -> np.ndarray:
            cells = bands if self.by is None else codes * n_bands + bands
            return np.bincount(cells, counted, len(groups) * n_bands).reshape(-1, n_bands)

        by_column = (by_group(bands_of_rows(own, table), len(own)) for own in self.columns)
        rows, outcomes = np.hstack([by_group(lines, n_lines), *by_column]), None
        squares = np.bincount(codes, None if counted is None else counted**2, len(groups))
        if y is not None:
            classes, target, known = _outcomes(model, y, weights, table.n_rows)
            weighing = (
                weigh_rows(model, X, target, known) if self.with_evidence else Weighing(known)
            )
            observed = Observed(classes, target, weighing)
            outcomes = sums_by_group(codes * n_lines + lines, len(groups) * n_lines, observed)
        return _Batches(groups, rows, squares, outcomes)


def _groups(X: Any, by: Any, n_rows: int) -> tuple[np.ndarray, pd.Index]:
    if pd.api.types.is_scalar(by):
        frame = open_frame(X)
        labels = frame.labels or column_names(frame)[0]
        if by not in labels:
            advice = suggestion(str(by), map(str, labels))
            raise ValueError(f"by is {by!r}, which is no column of X.{advice}")
        by = frame.array(labels.index(by))
    if np.shape(by) != (n_rows,):
        raise ValueError(f"by must be one column's name, or one value for each of {n_rows:,} rows.")
    values = pd.Series(by.to_pandas() if hasattr(by, "to_pandas") else by, copy=False)
    return values.factorize(use_na_sentinel=False)


def _outcomes(model: PrintedModel, y: Any, weights: Any, n_rows: int) -> tuple[Any, ...]:
    """The classes, the target, and the weights, which are 0 where the outcome is not yet known."""
    try:
        return *read_target(model, y, n_rows), weights
    except ValueError:
        if np.shape(y) != (n_rows,) or (is_known := pd.notna(np.asarray(y))).all():
            raise
    classes, target = model.classes, np.zeros(n_rows, np.intp if model.classes else np.float64)
    if is_known.any():
        classes, target[is_known] = read_target(model, np.asarray(y)[is_known], int(is_known.sum()))
    return classes, target, is_known * (1.0 if weights is None else weights)


def _over_own_classes(model: PrintedModel, sums: Sums) -> Sums:
    """Among many classes a rare one may be new. Beside two, it is a slip that bends the rate."""
    known, found = model.classes or (), sums.classes or ()
    new = [label for label in found if label not in known]
    if new and (len(known) == 2 or len(new) == len(found)):
        raise ValueError(
            f"The target holds {new[0]!r}, which is none of the classes "
            f"{', '.join(map(repr, known[:20]))}. Convert it, or leave it missing."
        )
    return sums.over(model.classes and (*known, *new))
