"""The one test by which constraints refuse a list.

Each rule has a *direction*. At 1, its value must be at least that of every later rule, at -1 at
most, and at 0 it is free. A falling list gives every rule the direction 1. A monotone list gives
each rule the direction of its antecedent. That holds for any row at all: one that moves up a
constrained column can only enter a rule of direction 1, or leave one of direction -1.
"""

from typing import NamedTuple

import numpy as np

from cuboidrules.jit.compiling import favour_size, lean_kernel

VALUE, OBSERVED, SUPPORT, DIRECTION, ROWS = NOTES = range(5)
_TIE = 1e-12  # Equal values differ by this much once rows have come and gone.


class Veto(NamedTuple):
    least_support: float  # Of each learned rule, and of ELSE.
    direction: int  # Of a rule whose antecedent has none.
    n_fixed: int  # So many first rules are the user's.
    # A rule's value is a total over the sum of the first `n_weights`. The search may go by
    # smoothed labels, and the observed ones must keep the order too.
    n_weights: int
    value: int
    observed: int
    least_rest: float = -np.inf  # Of the last total, for ELSE. Under a budget, that counts rows.
    applies: bool = True  # Else nothing is constrained, and no list need be tested.


@lean_kernel
def note_rule(
    veto: Veto, totals: np.ndarray, support: float, direction: int, note: np.ndarray
) -> None:
    """Write what `first_breach` needs to know of a rule."""
    favour_size()
    weight = 0.0
    for total in range(veto.n_weights):
        weight += totals[total]
    weight = max(weight, 1e-300)
    note[VALUE], note[OBSERVED] = totals[veto.value] / weight, totals[veto.observed] / weight
    note[SUPPORT], note[DIRECTION], note[ROWS] = support, direction, totals[-1]


@lean_kernel
def first_breach(veto: Veto, notes: np.ndarray) -> int:
    """The position of the first rule that breaks a constraint, or -1. The last note is ELSE's."""
    favour_size()
    is_exhausted = notes[-1, SUPPORT] == 0 or notes[-1, ROWS] < veto.least_rest
    breach = len(notes) - 1 if is_exhausted else -1
    for measure in range(2):
        lowest, highest = np.inf, -np.inf
        for position in range(len(notes) - 1, -1, -1):
            value, support = notes[position, measure], notes[position, SUPPORT]
            if support == 0:  # The rule is about to go.
                continue
            direction = notes[position, DIRECTION]
            is_out_of_order = (direction > 0 and value < highest - _TIE) or (
                direction < 0 and value > lowest + _TIE
            )
            is_small = support < veto.least_support and position >= veto.n_fixed
            if (is_out_of_order or is_small) and (breach < 0 or position < breach):
                breach = position
            lowest, highest = min(lowest, value), max(highest, value)
    return breach
