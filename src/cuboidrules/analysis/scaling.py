"""Puts a scorecard of two classes on a lender's scale."""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from cuboidrules.analysis.carrying import ROUGH_COUNTS, reported_class
from cuboidrules.models.column_bands import column_bands
from cuboidrules.models.printed import with_provenance
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Bands, Unscaled, rescaled
from cuboidrules.models.terms import LinearTerm, Term, most_multiples
from cuboidrules.tables.cells import is_number

_LARGEST = 1e9
# So many of a line's steps may be joined into one.
_STRIDES = sorted(digit * 10**power for digit in (1, 2, 3, 4, 5) for power in range(4))


class _Rounded(NamedTuple):
    """A term in whole points."""

    term: Term
    stride: int = 1
    lowest: float = 0.0  # The least and the most that rounding adds to a row.
    highest: float = 0.0


def scaled_scorecard(card: Scorecard, points: Any, odds: Any, double: Any) -> Scorecard:
    if card.classes is None or card.points_for is None:
        found = "predicts a number" if card.classes is None else f"has {len(card.classes)}"
        raise ValueError(f"scaled is for two classes, but this scorecard {found}.")
    scale = _number("points", points, -_LARGEST), _number("odds", odds), _number("double", double)
    event = reported_class(card)
    new = replace(card, _scale=scale, event=card.classes[event], cutoff=None)
    new = replace(new, points_for=card.classes[1 - event])
    slope = new._double / card._double * (1 if new.points_for == card.points_for else -1)
    rounded = [_rounded(term, slope) for term in card]
    # START takes back the middle of what rounding adds along each line.
    lines = (own for own in rounded if isinstance(own.term, LinearTerm))
    added = sum(own.lowest + own.highest for own in lines) / 2
    start = round(new._even + slope * (card.start[0] - card._even) - added)
    new = replace(new, terms=tuple(own.term for own in rounded), start=(start,))

    # An old total becomes `shift + slope * total`, but for the terms' rounding.
    shift = start + added - slope * card.start[0]
    if (least := math.ceil(shift + slope * (card._least_total - 0.5))) != new._least_total:
        new = replace(new, cutoff=least)
    return _with_moved_counts(card, new, rounded, shift, slope)


def _number(name: str, value: Any, above: float = 0) -> float:
    if not (is_number(value) and above < float(value) < _LARGEST):
        limits = f"between {above:g} and {_LARGEST:g}"
        raise ValueError(f"{name} must be a number {limits}, not {value!r}.")
    return float(value)


def _rounded(term: Term, slope: float) -> _Rounded:
    """Rounding adds up over a line's steps, so it may do better in longer ones: 3 in 4 for 0.75."""
    exact, n_steps = term.points[0] * slope, most_multiples(term)

    def in_strides(stride: int) -> _Rounded:
        points, last = round(exact * stride), n_steps - n_steps % stride
        extremes = (0, stride - 1, max(last - 1, 0), last, n_steps)
        errors = [round(points * (n // stride) - exact * n, 9) for n in extremes]
        new = replace(term, points=(points,))
        if isinstance(new, LinearTerm):
            new = replace(new, step=float(Decimal(repr(float(new.step))) * stride))
        return _Rounded(new, stride, min(errors), max(errors))

    choices = (in_strides(stride) for stride in _STRIDES if stride <= max(n_steps, 1))
    return min(choices, key=lambda own: own.highest - own.lowest)


def _with_moved_counts(
    old: Scorecard, new: Scorecard, rounded: list[_Rounded], shift: float, slope: float
) -> Scorecard:
    if old.counts is None or old.counts.bands is None:
        return new

    def moved(bands: Bands) -> Bands:
        scores = rescaled(bands.scores, shift, slope)
        return Bands(scores, bands.sums).joined(scores)

    strides = np.array([*[1] * len(old.knock_outs), *(own.stride for own in rounded), 1])
    before, after = ([own.conditions for own in column_bands(card)] for card in (old, new))
    counts = replace(
        old.counts,
        by_line=old.counts.by_line.divided(strides),
        bands=moved(old.counts.bands),
        by_knock_out=tuple(map(moved, old.counts.by_knock_out)),
        by_column=old.counts.by_column if before == after else None,
    )
    if not (old.counts.unscaled or any(own.lowest or own.highest for own in rounded)):
        return replace(new, counts=counts)
    start, terms, scalings = old.counts.unscaled or Unscaled(old.start[0], old.terms)
    counts = replace(counts, unscaled=Unscaled(start, terms, (*scalings, (shift, slope))))
    notes = dict.fromkeys([*new.provenance.notes, ROUGH_COUNTS])
    return with_provenance(replace(new, counts=counts), notes=tuple(notes))
