"""What the rows at hand tell of their columns, for typed rules and models saved without it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cuboidrules.analysis.one_hot import one_hot_groups
from cuboidrules.analysis.training_facts import (
    coded_values,
    column_scale,
    quantities,
    value_span,
    with_found_codes,
)
from cuboidrules.analysis.what_if.asked import Asked
from cuboidrules.analysis.what_if.groups import shared_stem
from cuboidrules.analysis.what_if.limits import flag_field, read_ranks
from cuboidrules.analysis.what_if.options import TELLING_ROWS, written_bound
from cuboidrules.models.provenance import ColumnScale, OneHot
from cuboidrules.models.slots import ColumnSlots
from cuboidrules.models.terms import LinearTerm
from cuboidrules.tables.schema import Field, Kind


def guessed_scale(
    slots: ColumnSlots, values: np.ndarray, lines: Sequence[LinearTerm], weight: float
) -> ColumnScale:
    """For rules that carry no metric: the range of the rows at hand and of the rules' bounds."""
    field = slots.field
    if slots.cuts is None:
        n_gaps = len(field.symbols) - 1 if field.kind is Kind.ORDINAL else 1
        return ColumnScale(field.name, weight, max(n_gaps, 1))
    known = quantities(field, values)
    ends = [end for term in lines for end in (term.lower, term.upper)]
    both = quantities(field, np.append(known, [*map(written_bound, slots.cuts), *ends]))
    spread = (both.max() / 2 - both.min() / 2) * 2 if len(both) else 0.0
    is_telling = len(known) >= TELLING_ROWS
    scale = column_scale(field, known if is_telling else both, weight, spread or 1.0)
    if field.kind is Kind.NUMBER:
        # The true range is not known. Negative codes mark a column that is otherwise not negative.
        special = field.special_values
        shows_sign = is_telling or min(special, default=0) < 0
        low = 0.0 if shows_sign and both.min(initial=0) >= 0 else -math.inf
        high = min((at for at in special if at > both.max(initial=0)), default=math.inf)
        scale = replace(scale, span=(low, high))
    is_whole = field.kind is Kind.TIME or (scale.whole and values.dtype.kind != "f")
    if is_telling or is_whole:
        return scale
    step = float(f"1e{math.floor(math.log10(scale.scale)) - 2}")
    return replace(scale, step=min(step, scale.step), whole=False)


def with_guessed_codes(
    scale: ColumnScale, field: Field, values: np.ndarray, cuts: Sequence[float]
) -> ColumnScale:
    """The rows may be a selection, such as the declined. Then their few values prove nothing."""
    known = quantities(field, values)
    if field.kind is not Kind.NUMBER or len(known) < TELLING_ROWS:
        return scale
    is_open = scale.span is None or math.inf in scale.span
    fills_range = is_open or scale.span == value_span(field, values)
    bounds = [cut for cut in cuts if written_bound(cut) not in field.special_values]
    straddles = all(known.min() <= cut < known.max() for cut in bounds)
    if fills_range and straddles and coded_values(field, values, np.ones(len(values))):
        # Nothing is saved here, so the rare values need not stay private.
        codes = np.unique(values[np.isin(values, known)])
        return replace(scale, values=tuple(float(str(code)) for code in codes))
    found = with_found_codes(field, values)
    return scale if found == field else replace(scale, span=value_span(found, values))


def guessed_groups(asked: Asked, unknown: Collection[str]) -> tuple[OneHot, ...]:
    """The one-hot groups of the `unknown` columns, among those that no saved group has."""
    if not any(_is_flag(asked, name) for name in unknown):
        return ()
    saved = {name for group in asked.model.provenance.one_hot for name in group.columns}
    flags = [name for name in asked.positions if name not in saved and _is_flag(asked, name)]
    ones = {name: read_ranks(asked.array(name), flag_field(name)) == 1 for name in flags}
    # Only its name can tie in a member that none of these rows has.
    stems = {shared_stem([name]) for name in flags if ones[name].any()} - {""}
    kept = [name for name in flags if ones[name].any() or shared_stem([name]) in stems]
    return one_hot_groups({name: ones[name] for name in kept}, unknown)


def _is_flag(asked: Asked, name: str) -> bool:
    return bool(pd.Series(asked.array(name)).isin([0, 1, False, True]).all())
