"""What makes a scorecard sound: one shape for each column, and no terms that cancel or idle."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from cuboidrules import constants
from cuboidrules.jit.bits import count_bits
from cuboidrules.search.conditions.antecedents import each_without_one
from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.terms import FixedTerm, LineTerm, RuleTerm, Term, TermMaker

_LEAST_SPREAD = 2**-6  # Of a term's values. It outweighs the rounding of float32 sums.


def clash(term: Term, other: Term) -> bool:
    """Whether two terms would give one column two shapes.

    Lines that share an end only add a knot, and are printed as pieces that do not overlap.
    """
    if term.shaped is None or term.shaped != other.shaped:
        return False
    if isinstance(term, LineTerm) and isinstance(other, LineTerm):
        overlap = max(term.first, other.first) < min(term.last, other.last)
        return overlap and term.first != other.first and term.last != other.last
    return type(term) is not type(other)


def lines_by_column(terms: Iterable[Term]) -> list[list[LineTerm]]:
    by_column: dict[int, list[LineTerm]] = {}
    for term in terms:
        if isinstance(term, LineTerm):
            by_column.setdefault(term.column, []).append(term)
    return list(by_column.values())


def pieces_of(lines: list[LineTerm]) -> list[tuple[int, int]]:
    """The spans between the knots of one column's lines, that some line covers."""
    knots = sorted({end for line in lines for end in (line.first, line.last)})
    return [(a, b) for a, b in pairwise(knots) if any(t.first <= a < t.last for t in lines)]


def without_idle(maker: TermMaker, rule: RuleTerm) -> list[RuleTerm]:
    """The rule, if it is admitted, less the conditions that shut out few of the others' rows."""
    while len(rule.columns) > 1:
        shorter = each_without_one(rule.antecedent)
        sizes = count_bits(maker.covers(shorter)[0])
        if count_bits(rule.cover) < (1 - constants.LEAST_SHUT_OUT) * sizes.min():
            break
        if not (admitted := maker.rules(shorter[[sizes.argmin()]])):
            return []
        [rule] = admitted
    return [rule]


def unsupported(additive: Additive, maker: TermMaker) -> Iterator[int]:
    """The lines of a column that would print a piece which tells of too few cases."""
    for lines in lines_by_column(additive.terms) if maker.problem.constraints.least_cases else ():
        if len(lines) > 1 and not all(
            maker.has_line_support(lines[0].column, *span) for span in pieces_of(lines)
        ):
            yield from map(additive.terms.index, lines)


def turning(additive: Additive, nominal: np.ndarray) -> Iterator[int]:
    """The terms without which their column's shape would change direction less often."""
    by_column: dict[int, dict[int, np.ndarray]] = {}
    for index, (term, weight) in enumerate(zip(additive.terms, additive.weights[1:], strict=True)):
        if term.shaped is not None and term.profile is not None and not nominal[term.shaped]:
            by_column.setdefault(term.shaped, {})[index] = weight * term.profile
    for effects in by_column.values():
        if n_turns := _n_turns(total := sum(effects.values(), np.zeros(1))):
            yield from (index for index, own in effects.items() if _n_turns(total - own) < n_turns)


def _n_turns(shape: np.ndarray) -> int:
    rises = shape[1:] - shape[:-1]
    is_rising = rises[np.abs(rises) > 1e-9] > 0
    return int(np.count_nonzero(is_rising[1:] != is_rising[:-1]))


def cancelling(additive: Additive) -> int | None:
    """The weaker of two terms, not of one column, whose points mostly undo each other."""
    if len(terms := additive.terms) < 2:
        return None
    features = additive.features[:, : constants.RANKED_ROWS]
    products = (features @ features.T).astype(np.float64)
    products = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:]) / products[0, 0]
    units = np.sign(additive.weights[1:]) / np.sqrt(products.diagonal().clip(0) + _LEAST_SPREAD)
    is_cancelling = np.triu(products * np.outer(units, units) < -constants.MOST_CANCELLING)
    for pair in np.argwhere(is_cancelling).tolist():
        learned = [index for index in pair if not isinstance(terms[index], FixedTerm)]
        if learned and len({column for index in pair for column in terms[index].columns}) > 1:
            return min(learned, key=lambda index: additive.gains[index])
    return None
