"""The conditions on one column, which make up a rule and a cuboid alike.

A missing value fails every condition, except `Missing` and one with `or_missing`.
A column's special values pass no range. To all other conditions they are values like any.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from cuboidrules.tables.schema import Field, Symbol


@dataclass(frozen=True, slots=True)
class Interval:
    """Bounds on a number, a time or an ordered category.

    Parameters
    ----------
    column : str
    lower, upper : float
        Numbers, microseconds since 1970, or ranks of levels. An infinite bound excludes nothing.
    lower_inclusive, upper_inclusive : bool
        Whether a value equal to the bound passes. By default only the upper one does.
    or_missing : bool, default=False
        Whether a missing value passes.
    """

    column: str
    lower: float = -math.inf
    upper: float = math.inf
    lower_inclusive: bool = False
    upper_inclusive: bool = True
    or_missing: bool = False

    @property
    def missing(self) -> bool:
        """Whether a missing value passes."""
        return self.or_missing

    @property
    def n_conditions(self) -> int:
        """Each finite bound counts one, and so does `or missing`."""
        if self.lower == self.upper:  # Printed as one `=`.
            return 1 + self.or_missing
        return math.isfinite(self.lower) + math.isfinite(self.upper) + self.or_missing


@dataclass(frozen=True, slots=True)
class SymbolSet:
    """The symbols that pass, or those that do not.

    Parameters
    ----------
    column : str
    symbols : tuple
    negated : bool, default=False
        False for `in`, true for `not in`. A symbol unseen in training passes only the latter.
    or_missing : bool, default=False
        Whether a missing value passes.
    """

    column: str
    symbols: tuple[Symbol, ...]
    negated: bool = False
    or_missing: bool = False

    @property
    def missing(self) -> bool:
        """Whether a missing value passes."""
        return self.or_missing

    @property
    def n_conditions(self) -> int:
        """Each symbol counts one, and so does `or missing`."""
        return len(self.symbols) + self.or_missing


@dataclass(frozen=True, slots=True)
class Missing:
    """Whether a column has a value.

    Parameters
    ----------
    column : str
    negated : bool, default=False
        False for `is missing`, true for `is not missing`.
    """

    column: str
    negated: bool = False

    @property
    def missing(self) -> bool:
        """Whether a missing value passes."""
        return not self.negated

    @property
    def lower(self) -> float:
        """NaN: as a cuboid's component, this has no bounds."""
        return math.nan

    upper = lower

    @property
    def n_conditions(self) -> int:
        """Always one."""
        return 1


Condition = Interval | SymbolSet | Missing


def is_about_special(condition: Condition, field: Field) -> bool:
    """Whether it names nothing but special values, as `months = -7` and `months != -7` do."""
    if isinstance(condition, SymbolSet):
        return set(condition.symbols) <= set(field.special_values)
    return condition.lower == condition.upper and condition.lower in field.special_values


def not_special(field: Field, values: Iterable[float]) -> SymbolSet:
    """The condition that only these special values fail."""
    return SymbolSet(field.name, tuple(values), negated=True, or_missing=True)


def spelled_out(
    conditions: Iterable[Condition], fields: Mapping[str, Field]
) -> Iterator[Condition]:
    """The same test for a reader that knows of no special values: a range excludes them by name."""
    for test in conditions:
        yield test
        # With no bound, an interval is printed and meant as `is not missing`.
        if isinstance(test, Interval) and (test.lower, test.upper) != (-math.inf, math.inf):
            field = fields[test.column]
            inside = [value for value in field.special_values if test.lower <= value <= test.upper]
            if inside and not is_about_special(test, field):
                yield not_special(field, inside)
