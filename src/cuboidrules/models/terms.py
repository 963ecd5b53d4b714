"""The terms that a scorecard adds up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Missing
from cuboidrules.jit.compiling import lean_kernel
from cuboidrules.models.cuts import kernel_input

POINTS_TO_DOUBLE = 20  # So many points double a class's odds.
STEP_TOLERANCE = 1e-9  # Without it, 0.3 would hold only two whole steps of 0.1.
FLOAT32_ERROR = 2.0**-24  # The largest share of a number that float32 rounds away.


@dataclass(frozen=True, slots=True)
class PointsRule:
    """IF all conditions hold THEN add the points.

    Parameters
    ----------
    conditions : tuple of Interval, SymbolSet or Missing
    points : tuple of numbers
        One for regression and for two classes, else one for each class. In a scorecard that
        multiplies, it is a factor.
    cluster : int, optional
        For a learned rule: its origin, as an index into the estimator's `clusters_`.
    """

    conditions: tuple[Condition, ...]
    points: tuple[float, ...]
    cluster: int | None = None

    def __post_init__(self) -> None:
        if not self.conditions:
            raise ValueError("A rule needs at least one condition: only START has none.")

    @property
    def n_conditions(self) -> int:
        """Each printed bound, listed symbol and missing test counts one."""
        return sum(condition.n_conditions for condition in self.conditions)


@dataclass(frozen=True, slots=True)
class LinearTerm:
    """Add the points for each whole step by which a number lies above `lower`.

    Parameters
    ----------
    column : str
        A numeric column.
    lower, upper : float
        Values are clipped to this range.
    step : float
    points : tuple of numbers
        As in `PointsRule`.
    missing_as : float, optional
        What a missing value counts as. By default it adds nothing.
    """

    column: str
    lower: float
    upper: float
    step: float
    points: tuple[float, ...]
    missing_as: float | None = None

    def __post_init__(self) -> None:
        subject = f"The linear term on {self.column!r} needs"
        if not (math.isfinite(self.upper - self.lower) and self.lower < self.upper):
            raise ValueError(f"{subject} a finite range, from a lower to a higher number.")
        if not (0 < self.step < math.inf and (self.upper - self.lower) / self.step < 2**53):
            raise ValueError(f"{subject} a positive step that is not lost in its range.")
        if self.missing_as is not None and not math.isfinite(self.missing_as):
            raise ValueError(f"{subject} a finite number for a missing value, or none.")

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The test that a row has a value to take steps on."""
        return (Missing(self.column, negated=True),)

    @property
    def n_conditions(self) -> int:
        """A linear term counts as one."""
        return 1

    def steps(self, value: float | None) -> int:
        """Count the whole steps of one value.

        Parameters
        ----------
        value : float or None
            None and NaN are missing.

        Returns
        -------
        int
            How many times the term adds its points.
        """
        if value is None or math.isnan(value):
            value = self.lower if self.missing_as is None else self.missing_as
        clipped, allowance = min(max(value, self.lower), self.upper), rounding_allowance(self)
        clipped = max(clipped * (1 + allowance), clipped * (1 - allowance))
        return math.floor((clipped - self.lower) / self.step + STEP_TOLERANCE)


Term = PointsRule | LinearTerm


def most_multiples(term: Term) -> int:
    """The most times that a row can get the term's points."""
    return term.steps(term.upper) if isinstance(term, LinearTerm) else 1


@lru_cache(maxsize=1024)
def rounding_allowance(term: LinearTerm) -> float:
    """The share by which a value is raised, as float32 holds 0.09 just short of 3 steps of 0.03.

    It is 0 for steps such as 1000 or 0.5, which need none, and for those that are too fine for
    float32, where it would lift true neighbours.
    """
    written = [Decimal(repr(float(number))).normalize() for number in (term.lower, term.step)]
    last_digit = 10.0 ** min(int(number.as_tuple().exponent) for number in written)
    is_exact = written == [Decimal(float(term.lower)), Decimal(float(term.step))]
    largest_lift = FLOAT32_ERROR * max(-term.lower, term.upper)
    is_too_fine = largest_lift >= min(last_digit / 2, term.step / 100)
    return 0.0 if is_exact or is_too_fine else FLOAT32_ERROR


def count_steps(
    term: LinearTerm,
    values: np.ndarray,
    steps: np.ndarray | None = None,
    special_values: Sequence[float] = (),
) -> np.ndarray:
    """What `term.steps` gives for each value, in `steps` if given. Special ones take none."""
    steps = np.empty(len(values)) if steps is None else steps
    values = kernel_input(values)
    missing_as = term.lower if term.missing_as is None else term.missing_as
    line = float(term.lower), float(term.upper), float(term.step), float(missing_as)
    _count_steps(values, line, rounding_allowance(term), steps)
    for special in special_values:
        steps *= values != special
    return steps


@lean_kernel
def _count_steps(
    values: np.ndarray, line: tuple[float, ...], allowance: float, steps: np.ndarray
) -> None:
    lower, upper, step, missing_as = line
    for row in range(len(values)):
        value = values[row] if values[row] == values[row] else missing_as
        value = lower if value < lower else upper if value > upper else value
        value *= 1 + allowance if value > 0 else 1 - allowance
        steps[row] = np.floor((value - lower) / step + STEP_TOLERANCE)
