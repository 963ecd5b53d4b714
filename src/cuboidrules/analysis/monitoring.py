"""Compares new rows with those that a model has counted: who comes, and how they turn out."""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import carried, is_counted, reported_class, warn_if_rough
from cuboidrules.analysis.cases import Weighing, weigh_rows
from cuboidrules.analysis.counting import by_parts, read_target
from cuboidrules.analysis.drift import compare_means, compare_rates, psi_parts
from cuboidrules.analysis.figures import shown_classes, whole_if_possible, wording
from cuboidrules.analysis.summing import Observed, sums_by_group
from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.sums import Sums, ratio, stacked
from cuboidrules.tables.frames import is_dask, open_frame
from cuboidrules.tables.naming import column_names, suggestion

N_BANDS = 10


class _Watched(NamedTuple):
    """A model's rules or score bands."""

    texts: list[str]
    sums: Sums  # Of the rows that the model has counted.
    shown: Any  # The class that each line's rate is of.
    starts: np.ndarray | None = None  # The score at which each band but the first starts.


def monitoring_frame(model: PrintedModel, X: Any, y: Any, by: Any, weights: Any) -> pd.DataFrame:
    watched, is_name = _watched(model), pd.api.types.is_scalar(by)
    if is_dask(X) and not is_name:
        raise TypeError("With a Dask DataFrame, by must be the name of one of its columns.")
    add_up = partial(_add_up, model, watched, X, y, by, weights)
    groups, arrivals, outcomes = add_up(with_evidence=weights is not None)
    lines = np.tile(np.arange(len(watched.texts)), len(groups))
    rows, trained = arrivals.n_rows.reshape(len(groups), -1), watched.sums.n_rows
    totals, trained_shares = rows.sum(axis=1, keepdims=True), trained / trained.sum()
    columns: dict[Any, Any] = {
        "conditions": np.array(watched.texts, dtype=object)[lines],
        "rows": whole_if_possible(rows).ravel(),
        "training_share": trained_shares[lines],
        "share": ratio(rows, totals).ravel(),
        "psi": psi_parts(trained_shares, ratio(rows, totals), trained.sum(), totals).ravel(),
    }
    if y is not None:
        compare: Any = partial(compare_rates, watched.shown) if model.classes else compare_means
        columns |= compare(watched.sums, outcomes, lines)
        # Copies can only take evidence away, so they are looked for only if they could matter.
        if weights is None and columns["drifted"].any():
            columns |= compare(watched.sums, add_up(with_evidence=True)[2], lines)
    index = pd.Index(lines, name="rule" if watched.starts is None else "band")
    frame = pd.DataFrame(columns, index)
    if by is not None:
        name = by if is_name else getattr(by, "name", None) or "group"
        name = f"{name} (value)" if name in columns or name == index.name else name
        frame.insert(0, name, groups.repeat(len(watched.texts)))
    return frame


def _watched(model: Any) -> _Watched:
    if not is_counted(model):
        raise ValueError(
            "monitor compares with the counts that the rules carry, and these have none. "
            "Count them first: rules = rules.recount(X, y)."
        )
    warn_if_rough(model, "the PSI")
    counts = carried(model)
    if counts.bands is None:
        return _Watched(wording(model)["conditions"], counts.by_line, shown_classes(model, counts))
    if model.classes is not None and model.points_for is None:
        every = np.arange(len(model.classes))
        sums = counts.bands.sums.grouped(counts.bands.scores.astype(np.intp), len(every))
        texts = [f"{value_text(label)} is likeliest" for label in model.classes]
        return _Watched(texts, sums, every, every[1:])
    bands = counts.bands.coarsened(N_BANDS)
    ends = list(map(number_text, bands.scores[1:]))
    texts = [f"{low} <= points < {high}" for low, high in pairwise(ends)]
    texts = [f"points < {ends[0]}", *texts, f"points >= {ends[-1]}"] if ends else ["all points"]
    shown = model.classes and np.full(len(texts), reported_class(model))
    return _Watched(texts, bands.sums, shown, bands.scores[1:])


def _add_up(
    model: Any, watched: _Watched, X: Any, y: Any, by: Any, weights: Any, with_evidence: bool
) -> tuple[pd.Index, Sums, Sums]:
    """The groups in order, and by group and line: all rows, and those with an outcome."""
    parts, factor = by_parts(partial(_sum_part, model, watched, by, with_evidence), X, y, weights)
    (first, *others), arrivals, outcomes = zip(*parts, strict=True)
    codes, groups = first.append(others).factorize(use_na_sentinel=False)
    try:
        order = groups.argsort()
    except TypeError:  # Text among numbers.
        order = groups.map(str).argsort()
    n_lines = len(watched.texts)
    cells = (order.argsort()[codes, np.newaxis] * n_lines + np.arange(n_lines)).ravel()
    arrived, known = (
        stacked(each).grouped(cells, len(groups) * n_lines).scaled(factor)
        for each in (arrivals, outcomes)
    )
    return groups[order], arrived, known if y is None else _over_own_classes(model, known)


def _sum_part(
    model: Any, watched: _Watched, by: Any, with_evidence: bool, X: Any, y: Any, weights: Any
) -> tuple[pd.Index, Sums, Sums]:
    if watched.starts is None:
        cells = model.apply(X)
    else:
        scores = model._scores(X)
        cells = np.zeros(len(scores), np.intp)
        for start in watched.starts:  # With few bands, far quicker than a binary search.
            cells += scores >= start
    groups, n_lines = pd.Index([0]), len(watched.texts)
    if by is not None:
        codes, groups = _groups(X, by, len(cells))
        cells = codes * n_lines + cells
    add_up = partial(sums_by_group, cells, len(groups) * n_lines)
    # Rows are counted as the model's own were, so that their shares compare.
    counted = Weighing(weights, None, weights is not None and model.provenance.has_amounts)
    arrivals = add_up(Observed(("any",), np.zeros(len(cells), np.int8), counted))
    if y is None:
        return groups, arrivals, arrivals
    classes, target, known = _outcomes(model, y, weights, len(cells))
    weighing = weigh_rows(model, X, target, known) if with_evidence else Weighing(known)
    return groups, arrivals, add_up(Observed(classes, target, weighing))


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
