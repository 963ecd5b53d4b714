"""The population stability index of batches, with a verdict that allows for their size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import carried
from cuboidrules.analysis.drift import chance_of_shift, log_ratios
from cuboidrules.analysis.figures import whole_if_possible
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.sums import ratio
from cuboidrules.models.wording import name_text

SHIFTS = "a moderate shift", "a large shift"
_MODERATE, _LARGE = 0.1, 0.25  # The usual limits of the index.
_JUMP, _FEW_ROWS = 5, 0.01  # A factor on a band's share, and the least share of such bands.
_FALSE_SHIFTS = 0.01  # The chance that any view of a batch shows one, if nothing has changed.


class View(NamedTuple):
    """One way to cut rows into lines: by rule or score, or by the bands of a column."""

    column: str | None
    texts: list[str]
    rows: np.ndarray  # Those that the model has counted.


def shift_frames(
    model: PrintedModel, views: Sequence[View], rows: np.ndarray, squares: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first view's lines, and those of the columns. `rows` is by batch, and then by line."""
    sizes = [len(view.texts) for view in views]
    owners, trained = np.repeat(range(len(views)), sizes), np.concatenate([v.rows for v in views])
    n_trained, n_rows = views[0].rows.sum(), rows[:, : sizes[0]].sum(axis=1, keepdims=True)
    before, after = trained / n_trained, ratio(rows, n_rows)
    psi = (after - before) * log_ratios(before, after, n_trained, n_rows)

    # Copies, and the rows of one customer, are as common in a batch as they were in training.
    unit = _cases_per_row(model)
    cases = np.nan_to_num(after * ratio(n_rows**2, squares[:, np.newaxis])) * unit
    verdicts = np.empty((len(rows), len(views)), dtype=object)
    for batch, view in np.ndindex(verdicts.shape):
        own = owners == view
        samples = trained[own] * unit, cases[batch, own]
        verdicts[batch, view] = _verdict(psi[batch, own].sum(), *samples, len(views))
    for own in verdicts:
        pairs = zip(views[1:], own[1:], strict=True)
        names = [name_text(view.column) for view, verdict in pairs if verdict in SHIFTS]
        if names and own[0] not in SHIFTS:
            own[0] = f"a shift in {', '.join(names)}"

    def frame(is_shown: np.ndarray) -> pd.DataFrame:
        batches, lines = np.nonzero(np.broadcast_to(is_shown, rows.shape))
        columns: dict[str, Any] = {
            "group": batches,
            "column": np.array([view.column for view in views], dtype=object)[owners[lines]],
            "conditions": np.array([text for v in views for text in v.texts], dtype=object)[lines],
            "rows": whole_if_possible(rows[batches, lines]),
            "training_share": before[lines],
            "share": after[batches, lines],
            "psi": psi[batches, lines],
            "verdict": verdicts[batches, owners[lines]],
        }
        return pd.DataFrame(columns, lines)

    # Whole numbers leave some bands empty. That no value is missing is worth a line.
    is_gap = np.diff(owners, append=len(views)) > 0  # It is each column's last band.
    by_column = frame((owners > 0) & ((trained > 0) | (rows > 0) | is_gap))
    return frame(owners == 0).drop(columns="column"), by_column.reset_index(drop=True)


def _cases_per_row(model: PrintedModel) -> float:
    """Below 1 if the counted rows held copies, or several rows of one customer."""
    facts = model.provenance
    if facts.has_amounts or not facts.cases:  # With amounts, the cases tell how uneven those are.
        return 1.0
    return min(sum(facts.cases) / float(carried(model).whole.n_rows[0]), 1.0)


def _verdict(psi: float, before: np.ndarray, after: np.ndarray, n_views: int) -> str:
    """Small batches have a large index by chance alone, so a shift must also pass a test."""
    if not after.any():
        return "no rows"
    # Small bands that come or go hardly move the index, though a rule may depend on them.
    least, most = np.sort([before / before.sum(), after / after.sum()], axis=0)
    has_jumped = most[most > _JUMP * least].sum() >= _FEW_ROWS
    is_notable = psi >= _MODERATE or has_jumped
    if is_notable and chance_of_shift(before, after) <= _FALSE_SHIFTS / n_views:
        return SHIFTS[int(psi >= _LARGE)]
    return "stable" if psi < _MODERATE else "within chance"
