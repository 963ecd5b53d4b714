"""What a counted model keeps to judge new rows by: how its columns were spread."""

from functools import partial
from typing import Any

import numpy as np

from cuboidrules.analysis.counting import by_parts
from cuboidrules.models.column_bands import bands_of_rows, watched_bands
from cuboidrules.models.printed import PrintedModel, with_provenance


def profiled[Printed: PrintedModel](model: Printed, X: Any, y: Any, weights: Any) -> Printed:
    """The model has been counted on this table."""
    columns = list(watched_bands(model))
    parts, factor = by_parts(partial(_rows_by_band, model, columns), model._read(X), y, weights)
    rows = np.sum(parts, axis=0) * (1 if model.provenance.has_amounts else factor)
    bands = [band for _, own in columns for band in own]
    # Row order shows in the later digits.
    pairs = ((band, float(f"{n:.10g}")) for band, n in zip(bands, rows, strict=True))
    return with_provenance(model, band_rows=tuple(pairs))


def rows_as_counted(model: PrintedModel, weights: np.ndarray | None) -> np.ndarray | None:
    """What each row counts for, as in the model's own counts, or None for 1."""
    return np.sign(weights) if weights is not None and model.provenance.has_amounts else weights


def _rows_by_band(model: Any, columns: list[Any], X: Any, y: Any, weights: Any) -> list[float]:
    table, counted, rows = model._read(X), rows_as_counted(model, weights), []
    for field, bands in columns:
        rows += np.bincount(bands_of_rows(field, bands, table), counted, len(bands)).tolist()
    return rows
