"""Rules and straight lines whose points add up."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import Rule
from cuboidrules.models.sums import Counts
from cuboidrules.models.terms import (
    POINTS_TO_DOUBLE,
    LinearTerm,
    PointsRule,
    Term,
    count_steps,
    most_multiples,
)
from cuboidrules.models.wording import term_text
from cuboidrules.tables.schema import Kind, Schema
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.analysis.by_column import by_column_frame
lazy from cuboidrules.analysis.pushes import Pushes
lazy from cuboidrules.analysis.reasons import reasons_frame
lazy from cuboidrules.analysis.scaling import scaled_scorecard
lazy from cuboidrules.export.json_scorecards import scorecard_json
lazy from cuboidrules.export.score_parsing import parse_scorecard
lazy from cuboidrules.export.score_text import scorecard_text

COST_TOLERANCE = 1e-9  # Expected costs this close are tied, however an export rounds them.
_LARGEST = 1e150  # A regression's errors are squared.
_GRID_CELLS = 2000  # A regression's scores tell at least so many parts of its range apart.


@dataclass(frozen=True, repr=False)
class Scorecard(PrintedModel):
    """Terms whose points add up. It is the `rules_` of the scorecard estimators.

    A regression predicts the sum, or the product of factors. Class points are whole numbers: 0
    are even odds and each 20 double them, until `scaled`. A scorecard is a sequence of its terms.

    Parameters
    ----------
    terms : tuple of PointsRule and LinearTerm
    start : tuple of numbers
        The points of every row. Like each term's, they are one number for regression and for two
        classes, else one for each class.
    schema : Schema
        The input columns.
    classes : tuple or None
        The labels, or None for regression.
    target : str or None
        The name of the predicted column.
    class_weights : tuple of float, or None
        The weights that the points were fitted under, in the order of `classes`.
    points_for : label or None
        Of two classes, the one that points speak for. None for other scorecards.
    event : label or None
        The class that printed rates, reasons, reports and `output="proba"` are about. By default
        `points_for`, but `output="proba"` is then the second class's, as for a list.
    provenance : Provenance
        Whether the scorecard was learned or typed, and under which constraints.
    cutoff : int or None
        Of two classes, the least total that gets `points_for`. By default the likelier class wins.
    costs : tuple of tuples, or None
        Of more classes, `costs[true][predicted]`: the class of least expected cost is predicted.
    counts : Counts or None
        The rows by term and by score. None until the scorecard has been counted.
    recounted : bool
        True once the counts are no longer those of the training rows.
    loss : {"squared_error", "poisson"} or None
        Of a regression, where it is "squared_error" by default. Under "poisson", `start` and each
        term's points are factors above 0.
    floor : float or None
        The least prediction of a regression that adds.
    knock_outs : tuple of Rule
        The first that a row matches sets its class. Its points and probabilities stay.

    Examples
    --------
    >>> card = Scorecard.from_text('''
    ... START at -30 points for bad
    ... IF records = yes THEN +50
    ... FOR EACH 1 of seniority, from 0 to 15, ADD -2
    ... PREDICT bad IF points >= 0 ELSE good''')
    >>> card.points({"records": ["yes", "no"], "seniority": [3, 20]}).tolist()
    [14, -60]
    """

    terms: tuple[Term, ...]
    start: tuple[float, ...]
    schema: Schema
    classes: tuple[Any, ...] | None = None
    target: str | None = None
    class_weights: tuple[float, ...] | None = None
    points_for: Any = None
    event: Any = None
    provenance: Provenance = field(default=Provenance(), compare=False)
    cutoff: int | None = None
    costs: tuple[tuple[float, ...], ...] | None = None
    counts: Counts | None = field(default=None, compare=False)
    recounted: bool = field(default=False, compare=False)
    loss: str | None = None
    floor: float | None = None
    knock_outs: tuple[Rule, ...] = ()
    _scale: tuple[float, float, float] | None = None  # The arguments of `scaled`.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.loss not in (None, "squared_error", "poisson"):
            raise ValueError(f"loss is 'squared_error' or 'poisson', not {self.loss!r}.")
        if not self._multiplies:
            object.__setattr__(self, "loss", None if self.classes else "squared_error")
        self._check_points()
        self._check_outcomes()

    def _check_points(self) -> None:
        classes = self.classes or ()
        is_binary = len(classes) == 2
        if self.points_for not in (classes if is_binary else (None,)):
            raise ValueError("points_for names one of two classes, and is otherwise None.")
        width = 1 if is_binary else max(len(classes), 1)
        if any(len(points) != width for points in (self.start, *(t.points for t in self.terms))):
            raise ValueError(f"START and each term of this scorecard need {width} points each.")
        for term in self.terms:
            if isinstance(term, LinearTerm):
                known = self._fields.get(term.column)
                if known is None or known.kind is not Kind.NUMBER:
                    raise ValueError(f"A linear term needs a numeric column, not {term.column!r}.")
        if self._multiplies and (classes or not (self._points_matrix > 0).all()):
            raise ValueError("Factors and their START are above 0, and only a regression has them.")
        if self._multiplies and not self._reach < math.log(_LARGEST):
            raise ValueError("The factors are too far from 1 to multiply.")
        if not self._reach < (2**53 if classes else _LARGEST):
            raise ValueError("The points are too large to add up.")
        if classes and (self._points_matrix % 1).any():
            raise ValueError("The points of classes must be whole numbers.")

    def _check_outcomes(self) -> None:
        width = len(self.start)
        if self.cutoff is not None and self.points_for is None:
            raise ValueError("Only a scorecard of two classes takes a cut-off.")
        lengths = [len(row) for row in self.costs or ()]
        if self.costs is not None and (width < 3 or lengths != [width] * width):
            raise ValueError("Costs are for three classes or more, with one for each pair of them.")
        if self.floor is not None and not (
            self.loss == "squared_error" and abs(self.floor) < _LARGEST
        ):
            raise ValueError("A floor is a finite number, and only a regression that adds has one.")
        if not all(r.conditions and r.output in (self.classes or ()) for r in self.knock_outs):
            raise ValueError("A knock-out needs a condition, and one of the classes as its THEN.")
        if self._scale and not (self.points_for is not None and min(self._scale[1:]) > 0):
            raise ValueError(
                "A scale is for two classes. Its odds and doubling points are above 0."
            )
        if not abs(self._even) < 2**53:
            raise ValueError("The points are too large to add up.")

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms)

    def __getitem__(self, index: Any) -> Any:
        return self.terms[index]

    @cached_property
    def _lines(self) -> tuple[Term, ...]:
        """The knock-outs, as rules without points, and then the terms. Arrays by line follow it."""
        nothing = (0,) * len(self.start)
        return *(PointsRule(rule.conditions, nothing) for rule in self.knock_outs), *self.terms

    @property
    def _antecedents(self) -> list[tuple[Condition, ...]]:
        return [line.conditions for line in self._lines]

    def _with_antecedents(self, antecedents: Sequence[Any], schema: Schema) -> Self:
        lines: list[Any] = [
            line if isinstance(line, LinearTerm) else replace(line, conditions=conditions)
            for line, conditions in zip((*self.knock_outs, *self.terms), antecedents, strict=True)
        ]
        knock_outs, terms = lines[: len(self.knock_outs)], lines[len(self.knock_outs) :]
        return replace(self, knock_outs=tuple(knock_outs), terms=tuple(terms), schema=schema)

    @property
    def n_conditions(self) -> int:
        """The size: each printed bound, listed symbol, missing test and linear term counts one."""
        return sum(line.n_conditions for line in self._lines)

    @property
    def _multiplies(self) -> bool:
        return self.loss == "poisson"

    @cached_property
    def _points_matrix(self) -> np.ndarray:
        """The points of each line, and last of START, as an array (n_lines + 1, len(start))."""
        return np.array([*(line.points for line in self._lines), self.start], dtype=np.float64)

    @cached_property
    def _effects(self) -> np.ndarray:
        """The same as numbers that add up: of factors, their logarithms."""
        return np.log(self._points_matrix) if self._multiplies else self._points_matrix

    @cached_property
    def _reach(self) -> float:
        """No sum of effects lies further from 0."""
        with np.errstate(over="ignore", invalid="ignore"):
            return float(([*map(most_multiples, self._lines), 1.0] @ abs(self._effects)).max())

    @cached_property
    def _is_line(self) -> np.ndarray:
        """Whether each line, and last START, is a straight line."""
        return np.array([*(isinstance(line, LinearTerm) for line in self._lines), False])

    @property
    def _double(self) -> float:
        """The points that double a class's odds."""
        return self._scale[2] if self._scale else POINTS_TO_DOUBLE

    @property
    def _even(self) -> float:
        """The total that stands for even odds."""
        return self._scale[0] - self._double * math.log2(self._scale[1]) if self._scale else 0

    @property
    def _other(self) -> Any:
        """Of two classes, the one that points speak against."""
        return next(label for label in self.classes or () if label != self.points_for)

    @property
    def _least_total(self) -> int:
        """Of two classes, the least total that gets `points_for`. Even odds go to the first."""
        if self.classes is None or self.points_for is None:
            raise ValueError("Only a scorecard of two classes has a cut-off.")
        if self.cutoff is not None:
            return self.cutoff
        is_first = self.points_for == self.classes[0]
        return math.ceil(self._even) if is_first else math.floor(self._even) + 1

    # Predicting

    def points(self, X: Any) -> np.ndarray:
        """Add up each row's points, or multiply its factors.

        Parameters
        ----------
        X : table
            As in `predict`.

        Returns
        -------
        ndarray of shape (n_rows,), or with more than two classes (n_rows, n_classes)
            Whole numbers, or a regression's predictions.
        """
        is_one = self.classes is None or self.points_for is not None
        return self._by_row(X, self._points, "points" if is_one else self.classes)

    def _points(self, X: Any) -> np.ndarray:
        totals = self._all_totals(X)
        if self.classes is None:
            return totals[:, 0]
        return (totals if self.points_for is None else totals[:, 0]).astype(np.int64)

    def _predict(self, X: Any) -> np.ndarray:
        if self.classes is None:
            return self._points(X)
        card = self._with_levels_of(X)
        return label_array(self.classes).take(card._predicted_codes(card._read(X)))

    def _predict_proba(self, X: Any) -> np.ndarray:
        return self._shares(self._all_totals(X))

    def _apply(self, X: Any) -> np.ndarray:
        card = self._with_levels_of(X)
        table = card._read(X)
        applied = np.empty((table.n_rows, len(self)), dtype=np.int64)
        for rows, multiples in card._multiples(table):
            applied[rows] = multiples[len(self.knock_outs) : -1].T
        return applied

    def _needs(self, column: str) -> str:
        index = self._first_line_on(column)
        number = index - len(self.knock_outs)
        name = f"Rule {number}" if number >= 0 else "A knock-out"
        return f" {name} needs it: {term_text(self._lines[index], self._fields)}"

    def _multiples(self, table: Table) -> Iterator[tuple[slice, np.ndarray]]:
        """For each block of rows: how many times each line, and last START, applies to each."""
        lines = [(i, term) for i, term in enumerate(self._lines) if isinstance(term, LinearTerm)]
        for rows, values, multiples in self._matcher.match_all(
            table, np.flatnonzero(~self._is_line)
        ):
            for index, line in lines:
                special = self._fields[line.column].special_values
                count_steps(line, values[line.column], multiples[index], special)
            yield rows, multiples

    @cached_property
    def _matcher(self) -> Matcher:
        """A straight line tests nothing, since its steps take the place of its matches."""
        tests = [() if isinstance(line, LinearTerm) else line.conditions for line in self._lines]
        return Matcher(tests, self.schema)

    def _totals(self, multiples: np.ndarray) -> np.ndarray:
        if self.classes is not None:
            return multiples.T @ self._points_matrix  # Whole numbers add exactly, in any order.
        # In printed order, so that exports round alike.
        totals = np.full(multiples.shape[1], self.start[0], dtype=np.float64)
        for term, times in zip(self.terms, multiples, strict=False):
            points = float(term.points[0])
            if not self._multiplies:
                totals += times * points
            elif isinstance(term, LinearTerm):
                totals *= points**times
            else:
                totals *= times * points + (1 - times)  # Far quicker than a power.
        if self.floor is not None:
            np.maximum(totals, self.floor, out=totals)
        return totals[:, np.newaxis]

    def _all_totals(self, X: Any) -> np.ndarray:
        card = self._with_levels_of(X)
        table = card._read(X)
        totals = np.empty((table.n_rows, len(self.start)))
        for rows, multiples in card._multiples(table):
            totals[rows] = self._totals(multiples)
        return totals

    def _shares(self, totals: np.ndarray) -> np.ndarray:
        if self.classes is not None and self.points_for is not None:
            signs = [-1, 1] if self.points_for == self.classes[0] else [1, -1]
            with np.errstate(over="ignore"):
                doublings = (totals[:, 0] - self._even) / self._double
                odds = [np.exp2(sign * doublings) for sign in signs]
            return np.column_stack([1 / (1 + against) for against in odds])
        odds = np.exp2((totals - totals.max(axis=1, keepdims=True)) / POINTS_TO_DOUBLE)
        return odds / odds.sum(axis=1, keepdims=True)

    def _codes(self, totals: np.ndarray) -> np.ndarray:
        """The position in `classes` of the class that each total gets."""
        if self.classes is not None and self.points_for is not None:
            is_second = (totals[:, 0] >= self._least_total) == self.classes.index(self.points_for)
            return is_second.view(np.uint8)
        if self.costs is None:
            return totals.argmax(axis=1)
        return cheapest(self._shares(totals), self.costs)

    def _predicted_codes(self, table: Table) -> np.ndarray:
        """The position in `classes` of each row's prediction."""
        codes = self._codes(self._all_totals(table))
        return self._overruled(codes, self._knock_outs_of(table)) if self.knock_outs else codes

    def _knock_outs_of(self, table: Table) -> np.ndarray:
        """The index of each row's first knock-out, or their number if it matches none."""
        return self._knock_out_matcher.match(table)

    @cached_property
    def _knock_out_matcher(self) -> Matcher:
        return Matcher([rule.conditions for rule in self.knock_outs], self._reading_schema)

    @cached_property
    def _knock_out_codes(self) -> list[int]:
        return [(self.classes or ()).index(rule.output) for rule in self.knock_outs]

    def _overruled(self, codes: np.ndarray, knock_outs: np.ndarray) -> np.ndarray:
        """The classes that totals get, but where `_knock_outs_of` names a knock-out."""
        forced = np.take([*self._knock_out_codes, -1], knock_outs)
        return np.where(forced < 0, codes, forced)

    def _scores(self, X: Any) -> np.ndarray:
        return self._scores_of(self._all_totals(X))

    def _scores_of(self, totals: np.ndarray) -> np.ndarray:
        """What rows are banded by: the total, the likeliest of many classes, or a rounded value."""
        if self.classes is not None:
            return totals.argmax(axis=1) * 1.0 if self.points_for is None else totals[:, 0]
        # The grid follows from the terms alone, so that the parts of a table share it.
        values, of_terms = totals[:, 0], self._reach - abs(self._effects[-1, 0])
        cell = max(of_terms, self._reach * 1e-9, 1e-9 if self._multiplies else 1e-280) / _GRID_CELLS
        digits: Any = -math.floor(math.log10(cell))
        if self._multiplies:  # A product keeps significant digits, and not decimals.
            digits -= np.floor(np.log10(values))
        cells = np.floor(values * 10.0**digits + 1e-6)
        return cells / 10.0 ** np.maximum(digits, 0) * 10.0 ** np.maximum(-digits, 0)

    # Questioning

    @cached_property
    def _pushes(self) -> Pushes:
        return Pushes(self)

    def explain(self, X: Any, n_reasons: int = 3) -> pd.DataFrame:
        """Give each row's points, and the columns that gave it its prediction.

        A reason is a column whose terms push the row towards its prediction, further than they
        push the average counted row. A rule of several columns is shared equally among them, but a
        column that meets its part is not blamed for missing the rule. In a regression the push is
        upwards for a row above the average, and else downwards. A knock-out that decides the row is
        its first reason.

        Parameters
        ----------
        X : table
        n_reasons : int, default=3

        Returns
        -------
        DataFrame
            With the index of X: `prediction`, `points`, the prediction's `share`, `reason_1` and so
            on, `flags` for the missing values and symbols that training never had, and the row's
            own values. A reason reads `debt >= 0.6 (23 points)`. The strongest comes first, and the
            last are empty where there are no more.
        """
        return reasons_frame(self._with_levels_of(X), X, n_reasons)

    def by_column(self, X: Any = None, y: Any = None) -> pd.DataFrame:
        """Tabulate the bands of each column that has terms of its own.

        A column's bands hold every row once. It is for two classes, and for regression.

        Parameters
        ----------
        X : table, optional
        y : array-like of shape (n_rows,), optional
            Without both, the figures are those that the scorecard carries.

        Returns
        -------
        DataFrame
            A line for each band that has rows here or in the carried counts: `column`, `band`, the
            `points` that the column's own terms give (along a straight line, in the middle of the
            band) and `rows`. Then the event's `rate`, the weight of evidence `woe`, which is higher
            where the event is rarer, and `iv`, which adds up to the column's information value.
            A regression has `mean` instead.
        """
        return by_column_frame(self, X, y)

    def scaled(self, points: float = 600, odds: float = 50, double: float = 20) -> Scorecard:
        """Put a scorecard of two classes on a lender's scale, where higher is safer.

        Points stay whole, so probabilities move by their rounding. A straight line takes longer
        steps where that keeps it closer to its slope.

        Parameters
        ----------
        points : float, default=600
            The total at these `odds`.
        odds : float, default=50
            Against the event, or else against the class that the printed rates are about.
        double : float, default=20
            So many more points double the odds.

        Returns
        -------
        Scorecard
            Its points are for the other class than the event. Its cut-off and counts follow them.
        """
        return scaled_scorecard(self, points, odds, double)

    # Text and JSON

    def to_text(self) -> str:
        """Print the scorecard as people read it.

        Returns
        -------
        str
            Text that adds up to `predict`, and that `from_text` reads back.
        """
        return scorecard_text(self)

    @classmethod
    def from_text(cls, text: str, like: Any = None) -> Scorecard:
        """Read a printed or typed scorecard. Comments are dropped: `recount` gives fresh figures.

        Parameters
        ----------
        text : str
        like : fitted estimator, model or table, optional
            Names and values are then checked against its columns at once. A model also lends its
            classes, class weights and event.

        Returns
        -------
        Scorecard

        Raises
        ------
        RuleTextError
            With the line and column of the fault.
        """
        return parse_scorecard(text, like)

    def to_json(self) -> str:
        """Save the whole model.

        Returns
        -------
        str
            Versioned JSON, which `cuboidrules.from_json` loads.
        """
        return scorecard_json(self)


def cheapest(shares: np.ndarray, costs: Any) -> np.ndarray:
    """The class of least expected cost for each line of probabilities, and of equals the first."""
    expected = shares @ np.asarray(costs)
    return (expected <= expected.min(axis=1, keepdims=True) * (1 + COST_TOLERANCE)).argmax(axis=1)
