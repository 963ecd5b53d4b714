"""The terms of a scorecard under search, and their values in each row."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cuboidrules.encoding.conditions import COLUMN
from cuboidrules.jit.bits import unpack
from cuboidrules.search.candidates.histograms import cover_all
from cuboidrules.search.conditions.antecedents import MIXED, RULE_COST, are_pockets, conditions_in
from cuboidrules.search.problem import Problem
from cuboidrules.tables.schema import Kind


@dataclass(eq=False)
class _Term:
    """A rule or a straight line. Several classes may give it points."""

    key: object  # Equal for terms with equal values.
    size: int
    cost: float
    direction: int  # The sign that its points must have, or 0.
    n_users: int = field(default=0, kw_only=True)
    is_pocket: bool = field(default=False, kw_only=True)


@dataclass(eq=False)
class RuleTerm(_Term):
    antecedent: np.ndarray
    cover: np.ndarray

    @property
    def columns(self) -> list[int]:
        return conditions_in(self.antecedent)[:, COLUMN].tolist()

    @property
    def values(self) -> np.ndarray:
        return unpack(self.cover)


@dataclass(eq=False)
class LineTerm(_Term):
    """It rises from 0 at the mean of the bin `first` to 1 at that of the bin `last`."""

    column: int
    first: int
    last: int
    values: np.ndarray

    @property
    def columns(self) -> list[int]:
        return [self.column]


Term = RuleTerm | LineTerm


class TermMaker:
    """Makes the terms that a problem's constraints admit."""

    def __init__(self, problem: Problem, has_lines: bool) -> None:
        self.problem, sample = problem, problem.sample
        self.start = sample.bins.start.tolist()
        self.line_columns = [
            column
            for column in sample.columns.tolist()
            if has_lines
            and problem.fields[column].kind is Kind.NUMBER
            and self.start[column + 1] - self.start[column] > 3
            and self._has_room(column)
        ]

    def rules(self, antecedents: np.ndarray) -> list[RuleTerm]:
        problem, constraints = self.problem, self.problem.constraints
        covers = np.empty((len(antecedents) + 1, len(problem.everyone)), np.int64)
        measures = np.empty((len(antecedents), 3))
        cover_all(
            problem.sample.bins, problem.sample.index, problem.column_costs,
            constraints.monotonic, antecedents, problem.everyone, covers, measures,
        )  # fmt: skip
        # Beside the intercept, a rule and its opposite say the same.
        keys = covers ^ problem.everyone * (covers[:, :1] & 1)
        rules = (
            RuleTerm(
                key.tobytes(),
                int(size),
                cost,
                int(direction),
                antecedent,
                cover,
                is_pocket=bool(are_pockets(antecedent)),
            )
            for antecedent, cover, key, (size, cost, direction) in zip(
                antecedents, covers, keys, measures.tolist(), strict=False
            )
            if 0 < size <= constraints.max_conditions and direction != MIXED
        )
        if not constraints.least_rows:
            return list(rules)
        return list(filter(self._has_support, rules))

    def line(self, column: int, first: int, last: int) -> LineTerm:
        problem, places = self.problem, self.places[column]
        by_code = ((places - places[first]) / (places[last] - places[first])).clip(0, 1)
        values = by_code.astype(np.float32).take(self.codes[column])
        cost = RULE_COST + problem.column_costs[column]
        direction = int(problem.constraints.monotonic[column])
        return LineTerm((column, first, last), 1, cost, direction, column, first, last, values)

    @cached_property
    def codes(self) -> dict[int, np.ndarray]:
        codes = self.problem.sample.index.codes
        return {column: codes[:, column].astype(np.intp) for column in self.line_columns}

    @cached_property
    def means(self) -> dict[int, np.ndarray]:
        """By column, each bin's mean value. For missing values, that of the median's bin."""
        index, edges, means = self.problem.sample.index, self.problem.sample.bins.edges, {}
        for column, codes in self.codes.items():
            own = edges[self.start[column] : self.start[column + 1]].copy()
            counts = np.bincount(codes, minlength=len(own))
            if self.problem.sample.bins.coarse[column]:
                sums = np.bincount(codes, index.values[column].take(index.source), len(own))
                np.divide(sums, counts, out=own, where=counts > 0)
            own[0] = own[1 + counts[1:].cumsum().searchsorted(counts[1:].sum() / 2)]
            means[column] = own
        return means

    @cached_property
    def places(self) -> dict[int, np.ndarray]:
        """The same, on a scale that does not depend on the column's unit."""
        return {
            c: ((own - own[0]) / self._span(c)).clip(-1e9, 1e9) for c, own in self.means.items()
        }

    def has_line_support(self, column: int, first: int, last: int) -> bool:
        """Whether enough cases lie above a line's lower end, and below its upper one."""
        least, codes = self.problem.constraints.least_cases, self.codes[column]
        if not least:
            return True
        cases = np.bincount(codes, self.problem.sample.observations)
        return bool(min(cases[first + 1 :].sum(), cases[1:last].sum()) >= least - 1e-6)

    def _has_room(self, column: int) -> bool:
        """Whether the column's values differ in digits that a printed step can show."""
        highest = abs(float(self.problem.sample.bins.edges[self.start[column + 1] - 1]))
        return max(1e-9 * highest, 1e-100) < self._span(column) < 1e100

    def _span(self, column: int) -> float:
        edges = self.problem.sample.bins.edges
        return float(edges[self.start[column + 1] - 1]) - float(edges[self.start[column] + 2])

    def _has_support(self, rule: RuleTerm) -> bool:
        constraints, cases = self.problem.constraints, self.problem.sample.observations
        least, n_covered = constraints.least_rows, int.from_bytes(rule.cover).bit_count()
        # Points for all but a few cases would tell of those few as well.
        if (len(cases) - n_covered) * self._least_cases < constraints.least_cases:
            left = cases @ (1 - rule.values[: len(cases)])
            if left < constraints.least_cases - 1e-6:
                return False
        if n_covered * self._least_support >= least:
            return True
        return bool(self._support @ rule.values[: len(self._support)] >= least - 1e-6)

    @cached_property
    def _least_cases(self) -> float:
        return float(self.problem.sample.observations.min())

    @cached_property
    def _support(self) -> np.ndarray:
        return self.problem.constraints.row_support(self.problem.sample)

    @cached_property
    def _least_support(self) -> float:
        return float(self._support.min())
