"""What the user asks of a scorecard, beyond the constraints that lists have too."""

from dataclasses import dataclass

import numpy as np

from cuboidrules.models.terms import Term as PrintedTerm
from cuboidrules.search.scorecard.terms import FixedTerm


@dataclass(frozen=True)
class Wishes:
    """Arrays are in the sample's order."""

    has_lines: bool = True
    loss: str | None = None  # Of a regression. "auto" only if the target may be multiplied.
    fitted: tuple[FixedTerm, ...] = ()
    written: tuple[PrintedTerm, ...] = ()  # The terms whose points are given.
    given: np.ndarray | None = None  # Their total, (n_sums, n_rows). Of factors, its logarithm.
    shaped: frozenset[int] = frozenset()  # The columns whose bands the user has set.
