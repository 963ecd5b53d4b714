"""What a counted model keeps to judge new rows by: how its columns and its errors were spread."""

from functools import partial
from typing import Any

import numpy as np

from cuboidrules.analysis.cases import Weighing
from cuboidrules.analysis.counting import by_parts, rows_as_counted
from cuboidrules.analysis.prediction_intervals import with_error_quantiles
from cuboidrules.models.column_bands import bands_of_rows, tested_bands
from cuboidrules.models.printed import PrintedModel, with_provenance


def profiled[Printed: PrintedModel](
    model: Printed,
    X: Any,
    y: Any,
    weights: Any,
    is_unseen: bool = False,
    weighing: Weighing | None = None,
) -> Printed:
    """The model has been counted on this table.

    `is_unseen` says that it was surely not made from it. A fit knows the rows' `weighing` already.
    """
    columns = list(tested_bands(model, model.provenance.scales))
    parts, factor = by_parts(partial(_rows_by_band, model, columns), model._read(X), y, weights)
    rows = np.sum(parts, axis=0) * (1 if model.provenance.has_amounts else factor)
    bands = [band for own in columns for band in own.conditions]
    # Row order shows in the later digits.
    pairs = ((band, float(f"{n:.10g}")) for band, n in zip(bands, rows, strict=True))
    model = with_provenance(model, band_rows=tuple(pairs))
    if model.classes:
        return model
    return with_error_quantiles(model, X, y, weights, is_unseen, weighing)


def _rows_by_band(model: Any, columns: list[Any], X: Any, y: Any, weights: Any) -> list[float]:
    table, counted = model._read(X), rows_as_counted(model, weights)
    rows: list[float] = []
    for own in columns:
        bands = bands_of_rows(own.conditions, table)
        rows += np.bincount(bands, counted, len(own.conditions)).tolist()
    return rows
