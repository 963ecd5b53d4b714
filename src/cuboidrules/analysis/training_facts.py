"""What a model keeps about its training table, so that it can be questioned without it."""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from cuboidrules.analysis.intervals import effective_sizes
from cuboidrules.encoding.training import Training
from cuboidrules.models.printed import PrintedModel, with_provenance
from cuboidrules.models.provenance import ColumnScale
from cuboidrules.tables.schema import Field, Kind

_PROBED_ROWS = 4096
_TIME_STEPS = (86_400e6, 3600e6, 60e6, 1e6)  # In microseconds.
_LARGEST_P = 1e6  # JSON has no infinity.


def with_training_facts[Printed: PrintedModel](
    model: Printed, metric: Any, training: Training
) -> Printed:
    """Add the tested columns' part of a fitted `CuboidMetric`, and the size of the evidence."""
    table, distinct, tested = training.table, training.distinct, set(model.columns)
    probed = distinct.rows[:_PROBED_ROWS]
    columns = zip(table.fields, table.columns, metric.feature_weights_, metric.scales_, strict=True)
    scales = tuple(
        replace(column_scale(field, values[probed], weight, scale), span=_span(field, values))
        for field, values, weight, scale in columns
        if field.name in tested
    )
    labels = training.target[distinct.rows] if training.n_classes else np.zeros_like(distinct.rows)
    cases = effective_sizes(
        np.bincount(labels, distinct.weights),
        np.bincount(labels, distinct.weights**2 / distinct.observations),
    )
    p = min(float(metric.p), _LARGEST_P)
    return with_provenance(model, scales=scales, p=p, cases=cases)


def column_scale(field: Field, values: np.ndarray, weight: float, scale: float) -> ColumnScale:
    """Figures are rounded, since an exact range or median would give away a row's value."""
    column = ColumnScale(field.name, _short(weight, 6), _short(scale, 3))
    values = quantities(field, values)
    if field.kind in (Kind.NOMINAL, Kind.ORDINAL) or not len(values):
        return column
    values.sort()
    low, median, high = values[[round(q * (len(values) - 1)) for q in (0.05, 0.5, 0.95)]].tolist()
    spread = high - low or float(np.ptp(values)) or abs(median) or 1.0
    magnitude = math.floor(math.log10(min(max(spread, 1e-290), 1e290)))
    if field.kind is Kind.TIME:
        step = next((step for step in _TIME_STEPS if not (values % step).any()), _TIME_STEPS[-1])
        coarse = step if spread < _TIME_STEPS[0] else _TIME_STEPS[0]
        return replace(column, step=step, whole=True, typical=round(median / coarse) * coarse)
    if (values == np.floor(values)).all():
        return replace(column, whole=True, typical=round(median, min(1 - magnitude, 0)))
    # As fine as the values are written, but about a hundredth of their spread will do.
    most = max(2 - magnitude, 0)
    leeway = 1e-6 * np.abs(values)
    fewer = (n for n in range(most) if (np.abs(values.round(n) - values) <= leeway).all())
    decimals = next(fewer, most)
    typical = round(median, min(1 - magnitude, decimals))
    return replace(column, step=float(f"1e{-decimals}"), typical=typical)


def quantities(field: Field, values: np.ndarray) -> np.ndarray:
    """The values that are finite and not special, as float64."""
    return values[np.isfinite(values) & ~np.isin(values, field.special_values)].astype(np.float64)


def _span(field: Field, values: np.ndarray) -> tuple[float, float] | None:
    """A number column's range, widened to its first digit.

    Beside special values it is narrowed instead, so that it takes in none of the gap up to them.
    """
    values = quantities(field, values) if field.special_values else values
    if field.kind is not Kind.NUMBER or not len(values):
        return None
    low, high = (Decimal(repr(float(end(values)))) for end in (np.nanmin, np.nanmax))
    unit = Decimal(1).scaleb((high - low).adjusted())
    ends = math.floor(low / unit) * unit, math.ceil(high / unit) * unit
    if field.special_values:
        below, above = (min(unit, Decimal(1).scaleb(end.adjusted())) / 10 for end in (low, high))
        ends = math.ceil(low / below) * below, math.floor(high / above) * above
    return max(float(ends[0]), -1e308), min(float(ends[1]), 1e308)


def _short(number: float, digits: int) -> float:
    return float(f"{min(number, 1e300):.{digits}g}")
