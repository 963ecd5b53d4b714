"""What a model keeps about its training table, so that it can be questioned without it."""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.intervals import effective_sizes
from cuboidrules.analysis.one_hot import one_hot_groups
from cuboidrules.constants import FEWEST_CASES
from cuboidrules.encoding.evidence import DistinctRows
from cuboidrules.encoding.training import Training
from cuboidrules.models.printed import PrintedModel, with_provenance
from cuboidrules.models.provenance import ColumnScale, OneHot
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.special_values import with_special_values
from cuboidrules.tables.table import UNLISTED, Table

_PROBED_ROWS = 4096
_FIRST_ROWS = 256  # These show of most columns that they are no flags.
_MOST_CODES = 30
_STRAY_SHARE = 0.05  # Of a coded column, at most so much lies on values too rare to be saved.
_TIME_STEPS = (86_400e6, 3600e6, 60e6, 1e6)  # In microseconds.
_LARGEST_P = 1e6  # JSON has no infinity.


def with_training_facts[Printed: PrintedModel](
    model: Printed, metric: Any, training: Training
) -> Printed:
    """Add the tested columns' part of a fitted `CuboidMetric`, and the size of the evidence."""
    table, distinct, tested = training.table, training.distinct, set(model.columns)
    columns = zip(table.fields, table.columns, metric.feature_weights_, metric.scales_, strict=True)
    cases_by_row, probed = np.zeros(table.n_rows), _probed_rows(distinct)
    cases_by_row[distinct.rows] = distinct.observations
    scales = tuple(
        replace(
            column_scale(field, values[probed], weight, scale),
            span=value_span(with_found_codes(field, values[probed]), values),
            values=coded_values(field, values, cases_by_row),
        )
        for field, values, weight, scale in columns
        if field.name in tested
    )
    labels = training.target[distinct.rows] if training.n_classes else np.zeros_like(distinct.rows)
    cases = effective_sizes(
        np.bincount(labels, distinct.weights),
        np.bincount(labels, distinct.weights**2 / distinct.observations),
    )
    p = min(float(metric.p), _LARGEST_P)
    return with_provenance(model, scales=scales, p=p, cases=cases, one_hot=_groups(table, tested))


def _probed_rows(distinct: DistinctRows) -> np.ndarray:
    """Rows at even steps of their running cases, so that a frequent row stays frequent."""
    ends = distinct.observations.cumsum()
    n_rows = min(max(len(ends), round(ends[-1])), _PROBED_ROWS)
    return distinct.rows[ends.searchsorted((np.arange(n_rows) + 0.5) / n_rows * ends[-1])]


def column_scale(field: Field, values: np.ndarray, weight: float, scale: float) -> ColumnScale:
    """Figures are rounded, since an exact range or median would give away a row's value."""
    column = ColumnScale(field.name, _short(weight, 6), _short(scale, 3))
    if field.kind in (Kind.NOMINAL, Kind.ORDINAL) or not len(values := quantities(field, values)):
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
    return values[_is_quantity(field, values)].astype(np.float64)


def _is_quantity(field: Field, values: np.ndarray) -> np.ndarray:
    is_finite = np.isfinite(values)
    return is_finite & ~np.isin(values, field.special_values) if field.special_values else is_finite


def coded_values(field: Field, values: np.ndarray, cases: np.ndarray) -> tuple[float, ...]:
    """The values of a boolean, or of a number that has few. Those of few cases stay private."""
    if _is_boolean(field):
        return (0.0, 1.0)
    most = _MOST_CODES + len(field.special_values) + 1  # One is for missing.
    if field.kind is not Kind.NUMBER or len(np.unique(values[:_PROBED_ROWS])) > most:
        return ()
    codes, found = pd.factorize(values)
    is_quantity = _is_quantity(field, found)
    found, counts = found[is_quantity], np.bincount(codes + 1, cases)[1:][is_quantity]
    is_common = counts.round(3) >= FEWEST_CASES
    has_strays = counts[~is_common].sum() > _STRAY_SHARE * counts.sum()
    # As text, a float32 has the digits that were meant.
    common = sorted(float(str(value)) + 0.0 for value in found[is_common])
    return tuple(common) if len(common) > 1 and len(found) <= _MOST_CODES and not has_strays else ()


def with_found_codes(field: Field, values: np.ndarray) -> Field:
    """Even where the rules take -7 for a quantity, the gap between it and 0 is no advice."""
    if field.kind is not Kind.NUMBER or field.special_values or not (values < 0).any():
        return field
    return with_special_values(Table(Schema((field,)), [values], len(values)), "auto").fields[0]


def value_span(field: Field, values: np.ndarray) -> tuple[float, float] | None:
    """A number column's range, widened to its first digit.

    Beside special values it is narrowed instead, so that it takes in none of the gap up to them.
    """
    values = quantities(field, values) if field.special_values else values
    if field.kind is not Kind.NUMBER or not len(values):
        return None
    low, high = (Decimal(repr(float(end.reduce(values)))) for end in (np.fmin, np.fmax))
    unit = Decimal(1).scaleb((high - low).adjusted())
    ends = math.floor(low / unit) * unit, math.ceil(high / unit) * unit
    if field.special_values:
        below, above = (min(unit, Decimal(1).scaleb(end.adjusted())) / 10 for end in (low, high))
        ends = math.ceil(low / below) * below, math.floor(high / above) * above
    return max(float(ends[0]), -1e308), min(float(ends[1]), 1e308)


def _groups(table: Table, tested: set[str]) -> tuple[OneHot, ...]:
    columns = list(zip(table.fields, table.columns, strict=True))
    if not any(_ones(field, values).any() for field, values in columns if field.name in tested):
        return ()
    ones = {field.name: _ones(field, values) for field, values in columns}
    return one_hot_groups({name: marks for name, marks in ones.items() if marks.any()}, tested)


def _ones(field: Field, values: np.ndarray) -> np.ndarray:
    """Where a flag is set. Any other column has no such rows."""
    if _is_boolean(field):
        return values == (field.symbols.index(1) if 1 in field.symbols else UNLISTED)
    parts = values[:_FIRST_ROWS], values
    if field.kind is Kind.NUMBER and all((np.isnan(v) | (v == 0) | (v == 1)).all() for v in parts):
        return values == 1
    return np.zeros(0, bool)


def _is_boolean(field: Field) -> bool:
    is_pair = field.kind is Kind.NOMINAL and 0 < len(field.symbols) <= 2
    return is_pair and set(field.symbols) <= {0, 1}


def _short(number: float, digits: int) -> float:
    return float(f"{min(number, 1e300):.{digits}g}")
