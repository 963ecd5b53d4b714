"""Finds the gap in the raw values around each bound."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cuboidrules.encoding.conditions import COLUMN, set_thresholds, thresholds_of
from cuboidrules.jit.bits import list_set
from cuboidrules.search.candidates.covers import covers_of
from cuboidrules.search.conditions.antecedents import conditions_in, passing_bits, without_one
from cuboidrules.search.problem import Problem


class Gap(NamedTuple):
    """A bound's leeway, among the rows that reach the rule and pass the rest of it."""

    below: float  # The nearest value under the bound.
    bound: float
    above: float  # The nearest from the bound on.


def bound_gaps(
    problem: Problem, antecedent: np.ndarray, reaching: np.ndarray
) -> Iterator[tuple[Gap, ...]]:
    """For each condition, the gaps at its lower and upper bound, if it is a range.

    The thresholds can move anywhere in their gaps, all at once, and decide the same rows.
    """
    bins, index, antecedent = problem.sample.bins, problem.sample.index, antecedent.copy()
    for position, condition in enumerate(conditions_in(antecedent)):
        column, present = condition[COLUMN], passing_bits(condition) >> 1
        first_code = (present & -present).bit_length()
        if bins.nominal[column] or first_code < bins.lowest[column]:
            yield ()
            continue
        others = covers_of(problem, without_one(antecedent, position)[np.newaxis], reaching)[0]
        values = index.values[column].take(index.source.take(list_set(others[0])))
        if special_values := problem.fields[column].special_values:
            values = values[~np.isin(values, special_values)]
        edges = bins.edges[bins.start[column] : bins.start[column + 1]]
        lower, upper = (_gap(values, bound) for bound in thresholds_of(edges, condition))
        yield lower, upper
        # Later bounds must shut out the rows that these could now let in.
        set_thresholds(edges, condition, np.nextafter(lower.below, np.inf), upper.above)


def _gap(values: np.ndarray, bound: float) -> Gap:
    if abs(bound) == np.inf:
        return Gap(-np.inf, bound, np.inf)
    below, above = values.compress(values < bound), values.compress(values >= bound)
    return Gap(float(below.max(initial=-np.inf)), bound, float(above.min(initial=np.inf)))
