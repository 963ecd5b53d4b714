"""Adds up new rows by group and line, and sets them beside the baseline."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.models.cases import weigh_rows
from cuboidrules.models.figures import whole_if_possible
from cuboidrules.models.intervals import ratio
from cuboidrules.models.measuring import by_parts
from cuboidrules.models.monitoring.baseline import Baseline
from cuboidrules.models.monitoring.drift import compare_means, compare_rates, psi_parts
from cuboidrules.tables.frames import is_dask, open_frame
from cuboidrules.tables.naming import column_names, suggestion
from cuboidrules.tables.targets import label_tuple, read_labels, read_values
lazy from cuboidrules.models.printed import PrintedModel

# The groups, then by group and line: sums and squares. The sums are the rows and, with outcomes,
# those without and with the shown class, or the rows and two moments about the training mean.
_Sums = tuple[pd.Index, np.ndarray, np.ndarray]


def monitoring_frame(
    model: PrintedModel, baseline: Baseline, X: Any, y: Any, by: Any, sample_weight: Any
) -> pd.DataFrame:
    is_name = pd.api.types.is_scalar(by)
    if is_dask(X) and not is_name:
        raise TypeError("With a Dask DataFrame, by must be the name of one of its columns.")
    add_up = partial(_add_up, model, baseline, X, y, by, sample_weight)
    groups, sums, squares = add_up(with_evidence=sample_weight is not None)
    n_groups, n_lines = sums.shape[:2]
    rows, trained = sums[..., 0], baseline.rows
    totals = rows.sum(axis=1, keepdims=True)
    shares, trained_shares = ratio(rows, totals), trained / trained.sum()
    columns: dict[Any, Any] = {
        "conditions": np.array(baseline.texts, dtype=object),
        "rows": whole_if_possible(rows),
        "training_share": trained_shares,
        "share": shares,
        "psi": psi_parts(trained_shares, shares, trained.sum(), totals),
    }
    if y is not None:
        compare = compare_means if baseline.shown is None else compare_rates
        columns |= compare(model, baseline, sums[..., 1:], squares)
        # Copies can only take evidence away, so they are looked for only if they could matter.
        if sample_weight is None and columns["drifted"].any():
            columns |= compare(model, baseline, sums[..., 1:], add_up(with_evidence=True)[2])
    frame = pd.DataFrame(
        {name: np.broadcast_to(values, rows.shape).ravel() for name, values in columns.items()},
        index=pd.Index(np.tile(np.arange(n_lines), n_groups), name=baseline.name),
    )
    if by is not None:
        name = by if is_name else getattr(by, "name", None) or "group"
        name = f"{name} (value)" if name in columns or name == baseline.name else name
        frame.insert(0, name, groups.repeat(n_lines))
    return frame


def _add_up(
    model: PrintedModel,
    baseline: Baseline,
    X: Any,
    y: Any,
    by: Any,
    weights: Any,
    with_evidence: bool,
) -> _Sums:
    parts, factor = by_parts(partial(_sum_part, model, baseline, by, with_evidence), X, y, weights)
    first, *others = (part[0] for part in parts)
    codes, groups = first.append(others).factorize(use_na_sentinel=False)
    totals = []
    for position in (1, 2):
        stacked = np.concatenate([part[position] for part in parts])
        totals.append(np.zeros((len(groups), *stacked.shape[1:])))
        np.add.at(totals[-1], codes, stacked * factor**position)
    if model.provenance.has_amounts:
        totals[0][..., 0] = (totals[0][..., 0] / factor).round()
    try:
        order = groups.argsort()
    except TypeError:  # Text among numbers.
        order = groups.map(str).argsort()
    return groups[order], totals[0][order], totals[1][order]


def _sum_part(
    model: PrintedModel,
    baseline: Baseline,
    by: Any,
    with_evidence: bool,
    X: Any,
    y: Any,
    weights: Any,
) -> _Sums:
    lines, n_lines = baseline.lines(model, X), len(baseline.texts)
    cells, groups = lines, pd.Index([0])
    if by is not None:
        codes, groups = _groups(X, by, len(lines))
        cells = codes * n_lines + lines

    def total(values: Any, sides: np.ndarray | None = None) -> np.ndarray:
        width = 1 if sides is None else 2
        places = cells if sides is None else cells * 2 + sides
        sums = np.bincount(places, values, len(groups) * n_lines * width)
        return sums.reshape(len(groups), n_lines, width)

    # Rows are counted as the model's own were, so that their shares compare.
    counted = np.sign(weights) if weights is not None and model.provenance.has_amounts else weights
    if y is None:
        rows = total(counted)
        return groups, rows, rows
    target, known = _outcomes(model, y, weights, len(lines))
    if baseline.shown is None:
        sides, offsets = None, target - np.nan_to_num(baseline.means).take(lines)
        weighted = offsets if known is None else offsets * known
        sums = [total(known), total(weighted), total(weighted * offsets)]
    else:
        is_one = (baseline.shown == baseline.shown[0]).all()
        sides = target == (baseline.shown[0] if is_one else baseline.shown.take(lines))
        sums = [total(known, sides)]
    rows = sums[0].sum(axis=2, keepdims=True) if known is counted else total(counted)
    squares = sums[0]
    if with_evidence and squares.any():
        squares = total(weigh_rows(model, X, target, known).squares, sides)
    return groups, np.concatenate([rows, *sums], axis=2), squares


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


def _outcomes(model: PrintedModel, y: Any, weights: Any, n_rows: int) -> tuple[np.ndarray, Any]:
    """Class codes or values, and the weights, which are 0 where the outcome is not yet known."""
    try:
        return _target(model, y, n_rows), weights
    except ValueError:
        if np.shape(y) != (n_rows,) or (is_known := pd.notna(np.asarray(y))).all():
            raise
    target = np.zeros(n_rows, dtype=np.float64 if model.classes is None else np.intp)
    if is_known.any():
        target[is_known] = _target(model, np.asarray(y)[is_known], int(is_known.sum()))
    return target, is_known * (1.0 if weights is None else weights)


def _target(model: PrintedModel, y: Any, n_rows: int) -> np.ndarray:
    if model.classes is None:
        return read_values(y, n_rows)
    labels, codes = read_labels(y, n_rows)
    found, code_of = label_tuple(labels), {label: code for code, label in enumerate(model.classes)}
    new = [label for label in found if label not in code_of]
    # Among many classes a rare one may be new. Beside two, it is a slip that would bend the rate.
    if new and (len(model.classes) == 2 or len(new) == len(found)):
        raise ValueError(
            f"The target holds {new[0]!r}, which is none of the classes "
            f"{', '.join(map(repr, model.classes[:20]))}. Convert it, or leave it missing."
        )
    lookup = [code_of.get(label, len(code_of)) for label in found]
    return codes if lookup == list(range(len(lookup))) else np.take(lookup, codes)
