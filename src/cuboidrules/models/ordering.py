"""Keeps the rates of a falling or monotone list in order. `lists/veto.py` explains directions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy from scipy.optimize import nnls

from cuboidrules.cuboids.conditions import Condition, Interval, SymbolSet, is_about_special
from cuboidrules.tables.schema import Field


def rarer_class(totals: np.ndarray) -> int:
    """Of two classes, the one that rules describe by default. Of equals, it is the second."""
    return int(totals[1] <= totals[0] * (1 + 1e-6))


def directions_of(
    conditions: Sequence[Condition], monotonic: Mapping[str, int], fields: Sequence[Field] = ()
) -> set[int]:
    """1 if a row that moves towards the event can enter the rule, and -1 if it can leave.

    No row moves to or from the special values of the `fields`.
    """
    coded = {field.name: field for field in fields if field.special_values}
    tests = (
        c for c in conditions if not (c.column in coded and is_about_special(c, coded[c.column]))
    )
    return {way * monotonic.get(c.column, 0) for c in tests for way in _bounds(c)} - {0}


def held_in_order(values: list[Any], directions: Sequence[int]) -> list[Any]:
    """Hold each value to the earlier rules' directions, which smoothing or rounding may offend."""
    lowest, highest, held = -math.inf, math.inf, []
    for value, direction in zip(values, directions, strict=True):
        held.append(min(max(value, lowest), highest))
        if direction:
            lowest, highest = (lowest, held[-1]) if direction > 0 else (held[-1], highest)
    return held


def pooled_in_order(rates: np.ndarray, sizes: np.ndarray, directions: Sequence[int]) -> np.ndarray:
    """Isotonic regression: rules that are out of order share their mean, so totals stay."""
    if held_in_order(rates.tolist(), directions) == rates.tolist():
        return rates
    # Each rule answers to the last one before it of either direction. The rest follows.
    latest: dict[int, int] = {}
    unit, constraints = np.eye(len(rates)), []
    for index, direction in enumerate(directions):
        constraints += [way * (unit[at] - unit[index]) for way, at in latest.items()]
        if direction:
            latest[direction] = index
    roots = np.sqrt(sizes / sizes.max())
    moves = np.transpose(constraints) / roots[:, np.newaxis]
    pooled = rates + moves @ nnls(moves, -roots * rates)[0] / roots
    return np.array(held_in_order(pooled.tolist(), directions))


def _bounds(condition: Condition) -> list[int]:
    """1 if a rising value can enter it, and -1 if it can leave."""
    if isinstance(condition, Interval):
        return [1] * (condition.lower > -np.inf) + [-1] * (condition.upper < np.inf)
    if not isinstance(condition, SymbolSet):
        return []
    if not all(isinstance(symbol, bool) for symbol in condition.symbols):
        return [1, -1]
    rises = (True in condition.symbols) - (False in condition.symbols)
    return [-rises if condition.negated else rises]
