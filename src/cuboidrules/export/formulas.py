"""What a model computes, as one small tree that SQL, Python and PMML each spell their own way."""

from dataclasses import dataclass

from cuboidrules.export.checks import Check
from cuboidrules.tables.schema import Field, Symbol


@dataclass(frozen=True, slots=True)
class Constant:
    """A label or a number. Arithmetic with a float is in float64."""

    value: Symbol


@dataclass(frozen=True, slots=True)
class Cell:
    """The row's value in a numeric column. It may be missing."""

    field: Field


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
    results: tuple[Constant, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Total:
    """A start and terms, added or multiplied in order. Formats with variables compute it once."""

    name: str
    start: float
    terms: tuple[Formula, ...]
    operator: str = "+"


Formula = Constant | Cell | Call | Cases | Best | Total
