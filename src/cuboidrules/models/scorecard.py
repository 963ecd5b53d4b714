"""Rules and straight lines whose points add up."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cuboidrules.cuboids.conditions import Condition
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.sums import Counts
from cuboidrules.models.terms import POINTS_TO_DOUBLE, LinearTerm, PointsRule, Term, count_steps
from cuboidrules.models.wording import term_text
from cuboidrules.tables.schema import Kind, Schema
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.analysis.deciding import decided_scorecard
lazy from cuboidrules.analysis.reasons import reasons_frame
lazy from cuboidrules.export.json_scorecards import scorecard_json
lazy from cuboidrules.export.score_parsing import parse_scorecard
lazy from cuboidrules.export.score_text import scorecard_text

COST_TOLERANCE = 1e-9  # Expected costs this close are tied, however an export rounds them.
_GRID_CELLS = 2000  # A regression's scores tell at least so many parts of its range apart.


@dataclass(frozen=True, repr=False)
class Scorecard(PrintedModel):
    """Terms whose points add up. It is the `rules_` of the scorecard estimators.

    A regression predicts the sum. Class points are whole numbers: 0 are even odds, and each 20
    double them. A scorecard is a sequence of its terms.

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

    def __post_init__(self) -> None:
        super().__post_init__()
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
        if not self._reach < (2**53 if classes else 1e150):
            raise ValueError("The points are too large to add up.")
        if classes and (self._points_matrix % 1).any():
            raise ValueError("The points of classes must be whole numbers.")
        if self.cutoff is not None and not is_binary:
            raise ValueError("Only a scorecard of two classes takes a cut-off.")
        lengths = [len(row) for row in self.costs or ()]
        if self.costs is not None and (width < 3 or lengths != [width] * width):
            raise ValueError("Costs are for three classes or more, with one for each pair of them.")

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms)

    def __getitem__(self, index: Any) -> Any:
        return self.terms[index]

    @property
    def _antecedents(self) -> list[tuple[Condition, ...]]:
        """The conditions of each term."""
        return [term.conditions for term in self.terms]

    def _with_antecedents(self, antecedents: Sequence[Any], schema: Schema) -> Self:
        terms = (
            replace(term, conditions=conditions) if isinstance(term, PointsRule) else term
            for term, conditions in zip(self.terms, antecedents, strict=True)
        )
        return replace(self, terms=tuple(terms), schema=schema)

    @property
    def n_conditions(self) -> int:
        """The size: each printed bound, listed symbol, missing test and linear term counts one."""
        return sum(term.n_conditions for term in self.terms)

    @cached_property
    def _points_matrix(self) -> np.ndarray:
        """The points of each term, and last of START, as an array (n_terms + 1, len(start))."""
        return np.array([*(term.points for term in self.terms), self.start], dtype=np.float64)

    @property
    def _least_total(self) -> int:
        """Of two classes, the least total that gets `points_for`. Even odds go to the first."""
        if self.classes is None or self.points_for is None:
            raise ValueError("Only a scorecard of two classes has a cut-off.")
        return self.classes.index(self.points_for) if self.cutoff is None else self.cutoff

    @cached_property
    def _is_line(self) -> np.ndarray:
        """Whether each term, and last START, is a straight line."""
        return np.array([*(isinstance(term, LinearTerm) for term in self), False])

    # Predicting

    def points(self, X: Any) -> np.ndarray:
        """Add up each row's points.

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
        return self._outcomes(self._all_totals(X))

    def _predict_proba(self, X: Any) -> np.ndarray:
        return self._shares(self._all_totals(X))

    def _apply(self, X: Any) -> np.ndarray:
        card = self._with_levels_of(X)
        table = card._read(X)
        applied = np.empty((table.n_rows, len(self)), dtype=np.int64)
        for rows, multiples in card._multiples(table):
            applied[rows] = multiples[:-1].T
        return applied

    def _decided(self, threshold: Any, costs: Any, budget: Any) -> Scorecard:
        return decided_scorecard(self, threshold, costs, budget)

    def _needs(self, column: str) -> str:
        index = self._lines_on(column)[0]
        return f" Rule {index} needs it: {term_text(self.terms[index], self._fields)}"

    def _multiples(self, table: Table) -> Iterator[tuple[slice, np.ndarray]]:
        """For each block of rows: how many times each term, and last START, applies to each."""
        lines = [(i, term) for i, term in enumerate(self.terms) if isinstance(term, LinearTerm)]
        for rows, block, multiples in self._matcher.match_all(table):
            for index, term in lines:
                count_steps(term, block[self.columns.index(term.column)], multiples[index])
            yield rows, multiples

    def _totals(self, multiples: np.ndarray) -> np.ndarray:
        if self.classes is not None:
            return multiples.T @ self._points_matrix  # Whole numbers add exactly, in any order.
        # In printed order, so that exports round alike.
        totals = np.full(multiples.shape[1], self.start[0], dtype=np.float64)
        for index, term in enumerate(self.terms):
            totals += multiples[index] * term.points[0]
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
                odds = [np.exp2(totals[:, 0] / (sign * POINTS_TO_DOUBLE)) for sign in signs]
            return np.column_stack([1 / (1 + against) for against in odds])
        odds = np.exp2((totals - totals.max(axis=1, keepdims=True)) / POINTS_TO_DOUBLE)
        return odds / odds.sum(axis=1, keepdims=True)

    def _codes(self, totals: np.ndarray) -> np.ndarray:
        """The position in `classes` of each row's prediction."""
        if self.classes is not None and self.points_for is not None:
            is_second = (totals[:, 0] >= self._least_total) == self.classes.index(self.points_for)
            return is_second.view(np.uint8)
        if self.costs is None:
            return totals.argmax(axis=1)
        return cheapest(self._shares(totals), self.costs)

    def _outcomes(self, totals: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return totals[:, 0]
        return label_array(self.classes).take(self._codes(totals))

    def _scores(self, X: Any) -> np.ndarray:
        """What rows are banded by: the total, the likeliest of many classes, or a rounded value."""
        totals = self._all_totals(X)
        if self.classes is not None:
            return totals.argmax(axis=1) * 1.0 if self.points_for is None else totals[:, 0]
        # The grid follows from the terms alone, so that the parts of a table share it.
        cell = max(self._reach - abs(self.start[0]), self._reach * 1e-9, 1e-280) / _GRID_CELLS
        digits = -math.floor(math.log10(cell))
        cells = np.floor(totals[:, 0] * 10.0**digits + 1e-6)
        return cells / 10.0**digits if digits > 0 else cells * 10.0**-digits

    @cached_property
    def _reach(self) -> float:
        """No total lies further from 0."""
        most = [term.steps(term.upper) if isinstance(term, LinearTerm) else 1 for term in self]
        with np.errstate(over="ignore", invalid="ignore"):
            return float(([*most, 1.0] @ abs(self._points_matrix)).max())

    # Questioning

    def explain(self, X: Any) -> pd.DataFrame:
        """Give each row's points, and the terms that drive them.

        A reason is a term that pushes the row towards the event, further than it pushes the
        average training row. With more than two classes the push is towards the predicted class,
        and in a regression it is upwards.

        Parameters
        ----------
        X : table

        Returns
        -------
        DataFrame
            With the index of X: `prediction`, `points`, the prediction's `share`, `reason_1` to
            `reason_3` (strongest first, and empty where there is no more), `flags` for the missing
            values and symbols that training never had, and the row's own values.
        """
        return reasons_frame(self._with_levels_of(X), X)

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
