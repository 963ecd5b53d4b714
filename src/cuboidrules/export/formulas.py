"""What a model computes, as one small tree that SQL, Python and PMML each spell their own way."""

from dataclasses import dataclass

from cuboidrules.export.checks import Check
from cuboidrules.export.readings import Input
from cuboidrules.tables.schema import Symbol


@dataclass(frozen=True, slots=True)
class Call:
    """`+`, `-`, `*`, `/`, `>=`, `pow`, `max`, `min`, `floor`, or `default` for a missing cell."""

    function: str
    arguments: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Cases:
    """The result of the first branch whose checks all hold, or whose comparison does."""

    branches: tuple[tuple[tuple[Check, ...] | Call, Formula], ...]
    otherwise: Formula


@dataclass(frozen=True, slots=True)
class Best:
    """The result that belongs to the first of the highest scores."""

    scores: tuple[Formula, ...]
    results: tuple[Symbol, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Total:
    """A start and terms, added or multiplied in order. Formats with variables compute it once."""

    name: str
    start: float
    terms: tuple[Formula, ...]
    operator: str = "+"


# A symbol is a constant, and an input the row's number in that column, which may be missing.
# Arithmetic with a float is in float64.
Formula = Symbol | Input | Call | Cases | Best | Total
