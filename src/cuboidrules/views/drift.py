"""How a new table differs from the one that the model counted, as `monitor` finds it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cuboidrules.analysis.carrying import is_counted
from cuboidrules.analysis.monitoring import column_totals, monitoring_frames, verdict_text
from cuboidrules.analysis.shifts import SHIFTS
from cuboidrules.models.wording import count_text
from cuboidrules.views.panels import FIGURE, FINE_PERCENT, NAME, TEXT, THREE_PLACES, Column, Panel
from cuboidrules.views.summary import Summary, score_bands, without_small_lines


def drift_panels(summary: Summary) -> Iterator[Panel]:
    X, y, sample_weight = summary.table
    if X is None or summary.earlier is None or not is_counted(summary.model):
        return
    by_line, by_band = monitoring_frames(summary.model, X, y, None, sample_weight)
    if summary.model.classes is None:
        by_line = without_small_lines(by_line, _cases(summary, len(by_line)))
    yield _by_line(summary, by_line)
    if by_band.empty:
        return
    yield _by_column(summary, by_band)
    if len(shifted := by_band[by_band["verdict"].isin(SHIFTS)]):
        columns = {"Column": Column(shifted["column"], NAME)}
        columns |= {"Band": Column(shifted["conditions"], TEXT), **_shares(summary, shifted)}
        yield Panel("Shifted columns", "Every band of the columns that have shifted.", columns)


def _cases(summary: Summary, n_lines: int) -> np.ndarray:
    """Those of a regression's new table, by rule or score band."""
    counts = summary.counts
    if counts.bands is None:
        return counts.by_line.cases
    return np.bincount(score_bands(summary.model, counts)[1], counts.bands.sums.cases, n_lines)


def _by_line(summary: Summary, frame: pd.DataFrame) -> Panel:
    model = summary.model
    name, form = ("mean", FIGURE) if "mean" in frame else ("rate", FINE_PERCENT)
    if summary.is_card:
        columns = {"Band": Column(frame["conditions"], TEXT)}
    else:
        columns = {"Rule": Column([*(f"rule {n}" for n in frame.index[:-1]), "ELSE"], TEXT)}
    columns |= _shares(summary, frame) | {
        f"{summary.earlier_name.capitalize()} {name}": Column(frame[f"training_{name}"], form),
        name.capitalize(): Column(frame[name], form),
    }
    drifted = np.flatnonzero(frame["drifted"]).tolist()
    caption = verdict_text(frame)
    caption += " They are marked." if drifted else f" No {name} has moved by more than chance."
    if model.columns and not model.provenance.band_rows:
        caption += " For drift by column, call recount(X, y) on the training rows."
    return Panel("Population stability", caption, columns, drifted)


def _by_column(summary: Summary, by_band: pd.DataFrame) -> Panel:
    totals = column_totals(by_band)["psi"]
    most_moved = by_band.sort_values("psi", ascending=False).drop_duplicates("column")
    lines = most_moved.set_index("column").loc[totals.index]
    earlier = summary.earlier_name
    columns = {
        "Column": Column(totals.index, NAME),
        "PSI": Column(totals, THREE_PLACES),
        "Verdict": Column(lines["verdict"], TEXT),
        "Band that moved most": Column(lines["conditions"], TEXT),
        f"Its {earlier} share": Column(lines["training_share"], FINE_PERCENT),
        "Its share": Column(lines["share"], FINE_PERCENT),
    }
    shifted = np.flatnonzero(lines["verdict"].isin(SHIFTS)).tolist()
    caption = (
        f"Shifted: {len(shifted) or 'none'} of {count_text(len(totals), 'tested column')}. "
        "A verdict allows for the number of rows."
    )
    return Panel("Drift by column", caption, columns, shifted)


def _shares(summary: Summary, frame: pd.DataFrame) -> dict[str, Column]:
    earlier = summary.earlier_name.capitalize()
    return {
        "Rows": Column(frame["rows"]),
        f"{earlier} share": Column(frame["training_share"], FINE_PERCENT),
        "Share": Column(frame["share"], FINE_PERCENT),
        "PSI": Column(frame["psi"], THREE_PLACES),
    }
