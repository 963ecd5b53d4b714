"""The terms of a scorecard under search, and their values in each row."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cuboidrules.encoding.conditions import BITS, COLUMN, LOWER, UPPER
from cuboidrules.jit.bits import unpack
from cuboidrules.models.terms import Term as PrintedTerm
from cuboidrules.search.candidates.covers import covers_of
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
    columns: list[int]
    shaped: int | None  # The column whose steps or line it is part of, if any.
    profile: np.ndarray | None = field(default=None, kw_only=True)  # If so: its values, by bin.
    n_users: int = field(default=0, kw_only=True)
    is_pocket: bool = field(default=False, kw_only=True)


@dataclass(eq=False)
class RuleTerm(_Term):
    antecedent: np.ndarray
    cover: np.ndarray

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


@dataclass(eq=False)
class FixedTerm(_Term):
    """The user's, whose points are to be fitted. Its values rise to 1 in `n_steps`."""

    written: PrintedTerm
    n_steps: int
    values: np.ndarray


Term = RuleTerm | LineTerm | FixedTerm


class TermMaker:
    """Makes the terms that a problem's constraints admit.

    Lines number a column's bins from 1, and take special values for the lowest.
    """

    def __init__(self, problem: Problem, has_lines: bool) -> None:
        self.problem, sample = problem, problem.sample
        self.start, self.lowest = sample.bins.start.tolist(), sample.bins.lowest.tolist()
        self.line_columns = [
            column
            for column in sample.columns.tolist()
            if has_lines
            and problem.fields[column].kind is Kind.NUMBER
            and len(self._edges(column)) > 3
            and self._has_room(column)
        ]

    def covers(self, antecedents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return covers_of(self.problem, antecedents, self.problem.everyone)

    def rules(self, antecedents: np.ndarray) -> list[RuleTerm]:
        problem, constraints, rules = self.problem, self.problem.constraints, []
        covers, measures = self.covers(antecedents)
        # Beside the intercept, a rule and its opposite say the same.
        keys = covers ^ problem.everyone * (covers[:, :1] & 1)
        for antecedent, cover, key, (size, cost, direction), is_pocket in zip(
            antecedents,
            covers,
            keys,
            measures.tolist(),
            are_pockets(antecedents).tolist(),
            strict=True,
        ):
            if 0 < size <= constraints.max_conditions and direction != MIXED:
                columns = conditions_in(antecedent)[:, COLUMN].tolist()
                profile = self._profile(antecedent[0]) if len(columns) == 1 else None
                shaped = None if profile is None else columns[0]
                facts = key.tobytes(), int(size), cost, int(direction), columns, shaped
                is_pocket &= len(columns) > 1
                rules.append(
                    RuleTerm(*facts, antecedent, cover, profile=profile, is_pocket=is_pocket)
                )
        return list(filter(self._has_support, rules)) if constraints.least_rows else rules

    def _profile(self, condition: np.ndarray) -> np.ndarray | None:
        """The bins that pass, unless it tells only missing and special values from the others."""
        column = condition[COLUMN]
        passing = unpack(condition[BITS:])[self.lowest[column] :][: len(self._edges(column)) - 1]
        return (
            passing
            if condition[LOWER] or condition[UPPER] or passing.min() < passing.max()
            else None
        )

    def line(self, column: int, first: int, last: int) -> LineTerm:
        [ramp], problem = self.ramps(column, [(first, last)]), self.problem
        values = ramp.astype(np.float32).take(self.codes[column])
        cost = RULE_COST + problem.column_costs[column]
        direction = int(problem.constraints.monotonic[column])
        facts = (column, first, last), 1, cost, direction, [column], column
        return LineTerm(*facts, column, first, last, values, profile=ramp[1:])

    def ramps(self, column: int, spans: list[tuple[int, int]]) -> np.ndarray:
        """For each line from a first bin to a last, its value in each bin."""
        places = self.places[column]
        ends = places.take(spans)
        return ((places - ends[:, :1]) / (ends[:, 1:] - ends[:, :1])).clip(0, 1)

    def cells_of(self, column: int, histogram: np.ndarray) -> np.ndarray:
        """A column's part of a histogram, as lines number its bins."""
        cells, lowest = histogram[self.start[column] : self.start[column + 1]], self.lowest[column]
        return (
            np.r_[cells[0], cells[1 : lowest + 1].sum(), cells[lowest + 1 :]]
            if lowest > 1
            else cells
        )

    @cached_property
    def codes(self) -> dict[int, np.ndarray]:
        all_codes, codes = self.problem.sample.index.codes, {}
        for column in self.line_columns:
            own = all_codes[:, column].astype(np.intp)
            codes[column] = np.maximum(own - (self.lowest[column] - 1), own > 0)
        return codes

    @cached_property
    def means(self) -> dict[int, np.ndarray]:
        """By column, each bin's mean value. For missing values, that of the median's bin."""
        index, means = self.problem.sample.index, {}
        for column, codes in self.codes.items():
            own, values = self._edges(column).copy(), index.values[column].take(index.source)
            if self.lowest[column] > 1:
                codes = codes * (index.codes[:, column] >= self.lowest[column])
            counts = np.bincount(codes, minlength=len(own))
            if self.problem.sample.bins.coarse[column]:
                np.divide(np.bincount(codes, values, len(own)), counts, out=own, where=counts > 0)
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
        if not (least := self.problem.constraints.least_cases):
            return True
        upto = self._cases_upto[column]
        return min(upto[-1] - upto[first], upto[last - 1] - upto[0]) >= least - 1e-6

    @cached_property
    def _cases_upto(self) -> dict[int, list[float]]:
        cases = self.problem.sample.observations
        return {
            column: np.bincount(codes, cases, len(self.means[column])).cumsum().tolist()
            for column, codes in self.codes.items()
        }

    def _has_room(self, column: int) -> bool:
        """Whether the column's values differ in digits that a printed step can show."""
        highest = abs(float(self._edges(column)[-1]))
        return max(1e-9 * highest, 1e-100) < self._span(column) < 1e100

    def _span(self, column: int) -> float:
        return float(self._edges(column)[-1]) - float(self._edges(column)[2])

    def _edges(self, column: int) -> np.ndarray:
        first = self.start[column] + self.lowest[column] - 1
        return self.problem.sample.bins.edges[first : self.start[column + 1]]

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
