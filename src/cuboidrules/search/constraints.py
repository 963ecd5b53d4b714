"""What the user asks of a model's shape."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.encoding.conditions import HAS_LOWER, HAS_UPPER
from cuboidrules.encoding.training import Sample
from cuboidrules.tables.schema import Schema

MOST_RULES = 10_000
NO_LIMIT = int(np.iinfo(np.int32).max)


@dataclass(frozen=True)
class FixedRule:
    """A rule that the user wrote, which stays before all learned ones."""

    conditions: tuple[Condition, ...]
    output: object
    direction: int  # See `veto`.
    covers: np.ndarray  # bool: the rows of the training table that pass it
    schema: Schema  # It lists the symbols that the fixed rules name.


@dataclass(frozen=True)
class Constraints:
    """The mask of allowed conditions and the veto both come from these."""

    monotonic: np.ndarray  # int64, (n_columns,): how the event's probability, or the value, moves
    max_rules: int = MOST_RULES
    max_conditions: int = NO_LIMIT
    least_rows: float = 0  # That each learned rule decides.
    least_cases: float = 0  # Among those rows. It is no more than `least_rows`.
    event: int = 1  # The class whose probability is ordered.
    is_falling: bool = False
    fixed_rules: tuple[FixedRule, ...] = ()
    budget: float = np.inf  # The share of the rows that the learned rules may decide.

    @cached_property
    def is_monotone(self) -> bool:
        return bool(self.monotonic.any())

    @property
    def is_ordered(self) -> bool:
        return self.is_falling or self.is_monotone

    @cached_property
    def allowed_bounds(self) -> np.ndarray:
        """For a rule of direction 1, and then of -1: the flags of each column's allowed bounds."""
        flags = np.array([HAS_LOWER | HAS_UPPER, HAS_LOWER, HAS_UPPER])
        return flags[np.array([self.monotonic, -self.monotonic])]

    def falling_for(self, event: int) -> Constraints:
        """The same wishes, and a list whose rates of this class fall."""
        sign = 1 if event == self.event else -1
        fixed = tuple(replace(rule, direction=sign * rule.direction) for rule in self.fixed_rules)
        monotonic = sign * self.monotonic
        return replace(self, monotonic=monotonic, event=event, is_falling=True, fixed_rules=fixed)

    def row_support(self, sample: Sample) -> np.ndarray:
        """What each row counts for towards `least_rows`."""
        rows = np.maximum(sample.copies, sample.observations)
        if not self.least_cases:
            return rows
        return np.minimum(rows, sample.observations * (self.least_rows / self.least_cases))
