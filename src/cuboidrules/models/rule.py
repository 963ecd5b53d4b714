"""One IF-THEN rule, and the figures counted for it."""

from dataclasses import dataclass, field
from typing import Any

from cuboidrules.cuboids.conditions import Condition


@dataclass(frozen=True, slots=True)
class ClassTally:
    """The rows that a rule decided, in the order of the list's classes."""

    counts: tuple[float, ...]  # As observed: sample weights count, class weights do not.
    shares: tuple[float, ...]  # Weighted and smoothed: what `predict_proba` gives.
    rows: float | None = None  # If `counts` are sums of amounts.

    @property
    def weight(self) -> float:
        return sum(self.counts)

    @property
    def n_rows(self) -> float:
        return self.weight if self.rows is None else self.rows

    def rival_of(self, own: int) -> int | None:
        """The position of the highest class, if its share is above that of class `own`."""
        highest = max(self.shares)
        return self.shares.index(highest) if highest > self.shares[own] else None


@dataclass(frozen=True, slots=True)
class ValueTally:
    """The rows that a regression rule decided, and their target's mean and deviation."""

    n_rows: float
    mean: float  # NaN, as is `std`, if it would give away a few cases.
    std: float
    amount: float | None = None  # The rows' weight, if weights are amounts.

    @property
    def weight(self) -> float:
        return self.n_rows if self.amount is None else self.amount


@dataclass(frozen=True, slots=True)
class Rule:
    """IF all conditions hold THEN output. ELSE is a rule with no conditions.

    Parameters
    ----------
    conditions : tuple of Interval, SymbolSet or Missing
    output : label or float
        The THEN.
    tally : ClassTally or ValueTally, optional
        The figures of the rows that it decided. None until the rule has been counted.
    cluster : int, optional
        For a learned rule: its origin, as an index into the estimator's `clusters_`.
    """

    conditions: tuple[Condition, ...]
    output: Any
    tally: ClassTally | ValueTally | None = None
    cluster: int | None = None
    # Only a list knows how its columns' dates and levels are written, so it words its rules.
    _text: str = field(default="", init=False, repr=False, compare=False)

    def __str__(self) -> str:
        return self._text or (repr(self) if self.conditions else f"ELSE {self.output}")

    def _worded(self, text: str) -> Rule:
        """An equal rule that prints as `text`."""
        rule = Rule(self.conditions, self.output, self.tally, self.cluster)
        object.__setattr__(rule, "_text", text)
        return rule

    @property
    def n_conditions(self) -> int:
        """Each printed bound, listed symbol and missing test counts one."""
        return sum(condition.n_conditions for condition in self.conditions)
