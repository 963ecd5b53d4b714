"""The rows that antecedents cover."""

import numpy as np

from cuboidrules.encoding.index import Bins, Index
from cuboidrules.jit.compiling import favour_size, lean_kernel
from cuboidrules.search.conditions.antecedents import covered_rows, measure
from cuboidrules.search.problem import Problem

SIZE, COST, DIRECTION = range(3)


def covers_of(
    problem: Problem, antecedents: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each antecedent's cover among a bitset of rows; and its size, cost and direction."""
    covers = np.empty((len(antecedents) + 1, len(rows)), np.int64)
    measures = np.empty((len(antecedents), 3))
    cover_all(
        problem.sample.bins, problem.sample.index, problem.column_costs,
        problem.constraints.monotonic, antecedents, rows, covers, measures,
    )  # fmt: skip
    return covers[:-1], measures


@lean_kernel
def cover_all(
    bins: Bins,
    index: Index,
    column_costs: np.ndarray,
    monotonic: np.ndarray,
    antecedents: np.ndarray,
    everyone: np.ndarray,
    covers: np.ndarray,
    measures: np.ndarray,
) -> None:
    """Write each antecedent's cover, and what `measure` gives. `covers` has one spare row."""
    favour_size()
    for item in range(len(antecedents)):
        size, cost, direction = measure(bins, column_costs, monotonic, antecedents[item])
        own = measures[item]
        own[SIZE], own[COST], own[DIRECTION] = size, cost, direction
        covered_rows(bins.start, index, antecedents[item], everyone, covers[-1], covers[item])
