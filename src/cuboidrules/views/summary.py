"""The figures that every view shows, and an honest account of where they come from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.models import figures, score_frames
from cuboidrules.models.editing import with_counts
from cuboidrules.models.literals import value_text
from cuboidrules.models.privacy import are_too_few
from cuboidrules.models.rule import ClassTally, ValueTally
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.score_counts import Moment, ScoreCounts
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import ClassSums, Sums, ValueSums
from cuboidrules.models.terms import LinearTerm
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.targets import label_tuple, read_weights
from cuboidrules.views.scores import ClassOutcome, Outcome, ValueOutcome, outcome_of

SOURCES = {
    "training": (
        "Training data",
        "The figures come from the rows that the rules were fitted on, so they flatter the rules. "
        "Expect less on new rows.",
    ),
    "held out": (
        "Held-out data",
        "The figures come from rows that were not used to fit the rules.",
    ),
    "doubtful": (
        "Probably training data",
        "The table was given as unseen, but under every rule its counts are the training table's.",
    ),
    "other": (
        "Other data",
        "The figures come from a table given after fitting. They count as held-out figures only "
        "if none of its rows were used to make the rules.",
    ),
    "none": ("Not counted", "These rules have no figures. Call recount(X, y) to get them."),
}


class Rows(NamedTuple):
    """A labelled table."""

    X: Any
    y: Any
    sample_weight: Any


class Counted(NamedTuple):
    """One table under a model."""

    figures: pd.DataFrame  # By rule, as `evaluate` gives them.
    outcome: Outcome | None
    counts: Any  # A list's `Sums`, or a scorecard's `ScoreCounts`.

    def is_like(self, other: Counted) -> bool:
        """Equal counts under every rule are a table's fingerprint."""
        names = ["rows", "mean", "rate", "precision"]
        own, others = (c.figures.filter(names).to_numpy(float) for c in (self, other))
        # Privacy may have left a gap in either.
        return own.shape == others.shape and not (abs(own - others) > 1e-9 * abs(others)).any()


@dataclass(frozen=True)
class Summary:
    """A list or scorecard, with the figures of one table."""

    model: Any
    shown: Counted | None  # None if the model has not been counted.
    earlier: Counted | None  # The model's own counts, if `shown` is another table.
    source: str  # A key of SOURCES.
    doubts: list[str]  # For each rule of a list: why to look at it again, or "".

    @property
    def event(self) -> int | None:
        """Of two classes, the position of the one that rates are about."""
        outcome = self.shown and self.shown.outcome
        if not (self.shown and isinstance(outcome, ClassOutcome) and len(outcome.classes) == 2):
            return None
        return outcome.classes.index(self.shown.figures["rate_of"].iloc[-1])

    @property
    def event_name(self) -> str:
        """`fraud`, or `default = 1`, as a bare number would not read as a class."""
        assert self.shown
        label = label_tuple(self.shown.figures["rate_of"])[-1]
        if isinstance(label, str) and label.lower() not in ("yes", "no", "y", "n"):
            return value_text(label)
        return f"{self.model.target or 'y'} = {value_text(label)}"

    @property
    def has_amounts(self) -> bool:
        """Whether the shown table's weights are no counts of rows."""
        counts = self.shown and self.shown.counts
        if isinstance(counts, ScoreCounts):
            return counts.has_amounts
        return counts is not None and counts.rows is not None

    @property
    def n_rows(self) -> float:
        assert self.shown
        rows = self.shown.figures["rows"]
        return float(rows.iloc[-1] if isinstance(self.model, Scorecard) else rows.sum())

    @property
    def earlier_name(self) -> str:
        return "earlier" if self.model.recounted else "training"


def summarize(
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    held_out: bool | None = None,
) -> Summary:
    """Summarize a labelled table or, without one, the counts that the model carries."""
    if (X is None) != (y is None):
        raise ValueError("Pass both X and y, or neither to use the counts that the rules carry.")
    rows = None if X is None else Rows(X, y, sample_weight)
    count = _count_list if isinstance(model, RuleList) else _count_scorecard
    model, own, new, doubts = count(model, rows)
    new = new and new._replace(figures=without_small_lines(new.figures))
    shown = new or own
    if shown is None:
        return Summary(model, None, None, "none", doubts)
    is_own = own is not None and own.is_like(shown)
    is_training = is_own and not model.recounted
    if held_out:
        source = "doubtful" if is_training else "held out"
    else:
        source = "other" if held_out is None and not is_training else "training"
    return Summary(model, shown, None if is_own or source == "training" else own, source, doubts)


def without_small_lines(frame: pd.DataFrame) -> pd.DataFrame:
    """A regression's figures by line, with none that would give away a few rows."""
    if "mean" not in frame:
        return frame
    rows, is_card = frame["rows"].to_numpy(float), "points" in frame
    total = rows[-1] if is_card else rows.sum()
    is_private = are_too_few(rows, total) | (is_card & are_too_few(total - rows, total))
    figures = frame.filter(regex="^(mean|bias|mae|rmse)")
    return frame.assign(**figures.where(pd.Series(~is_private, frame.index), axis=0))


_Counts = tuple[Any, Counted | None, Counted | None, list[str]]


def _count_list(model: RuleList, rows: Rows | None) -> _Counts:
    model, new = (model, None) if rows is None else model._sums(*rows)
    notes = figures.rules_frame(model if new is None else with_counts(model, new))["note"]
    own = _own_sums(model)
    doubts = ["" if note == "not counted" else note for note in notes]
    carried = _counted_list(model, own, figures.evaluation_frame(model, own)) if own else None
    if rows is None or new is None:
        return model, carried, None, doubts
    return model, carried, _counted_list(model, new, model.evaluate(*rows)), doubts


def _own_sums(model: RuleList) -> Sums | None:
    tallies: list[Any] = [rule.tally for rule in model.all_rules]
    if not any(tally and tally.n_rows for tally in tallies):
        return None
    n_rows = figures.own_rows(model)
    rows = n_rows if model.provenance.has_amounts else None
    if all(isinstance(tally, ClassTally) for tally in tallies):
        return ClassSums(model.classes or (), figures.own_counts(model), rows)
    if all(isinstance(tally, ValueTally) for tally in tallies):
        weights, means, stds = np.array([(t.weight, t.mean, t.std) for t in tallies]).T
        return ValueSums(
            weights, means, weights * stds**2, np.full(len(stds), np.nan), n_rows, rows
        )
    return None


def _counted_list(model: RuleList, sums: Sums, frame: pd.DataFrame) -> Counted:
    if isinstance(sums, ValueSums):
        errors = sums.squares + sums.weights * (model.outputs - sums.means) ** 2
        by_rule = zip(
            sums.weights, sums.means, sums.squares, errors, sums.absolute_errors, strict=True
        )
        parts = [ValueOutcome(*own) for own in by_rule if own[0] and not np.isnan(own[1])]
        return Counted(frame, ValueOutcome.pooled(parts) if parts else None, sums)
    # The model's own shares are judged, not those that this table would give it.
    places, shares = np.array([sums.classes.index(c) for c in model.classes or ()]), None
    if all(rule.tally for rule in model.all_rules):
        shares = np.zeros(sums.counts.shape)
        shares[:, places] = model.shares
    outcome = ClassOutcome(sums.classes, sums.counts, places[model.output_codes], shares)
    return Counted(frame, outcome, sums)


def _count_scorecard(card: Scorecard, rows: Rows | None) -> _Counts:
    new = None
    if rows is not None:
        card = card.with_levels_of(rows.X)
        new = _counted_scorecard(card, card.count(*rows), card.evaluate(*rows))
        if card.classes and card.points_for is None and not is_dask(rows.X):
            # Of more than two classes, counts hold only the likeliest one, and no shares.
            table = card.read(rows.X)
            weights = read_weights(rows.sample_weight, table.n_rows)
            new = new._replace(outcome=outcome_of(card, table, rows.y, weights, card.classes))
    own = card.counts
    carried = (
        _counted_scorecard(card, own, score_frames.evaluation_frame(card, own)) if own else None
    )
    return card, carried, new, []


def _counted_scorecard(card: Scorecard, counts: ScoreCounts, frame: pd.DataFrame) -> Counted:
    outcome: Outcome | None = None
    if card.classes is None:
        sums = counts.by_term[-1]
        offset = sums[Moment.TARGET] / sums[Moment.ROWS]
        squares = sums[Moment.SQUARED_TARGET] - offset * sums[Moment.TARGET]
        errors = sums[Moment.SQUARED_ERROR], sums[Moment.ABSOLUTE_ERROR]
        outcome = ValueOutcome(sums[Moment.ROWS], card.start[0] + offset, squares, *errors)
    elif card.points_for is not None:
        totals = counts.scores[:, np.newaxis]
        answers = card._codes(totals), card._shares(totals)
        outcome = ClassOutcome(card.classes, counts.by_score, *answers)
    elif card.costs is None:
        outcome = ClassOutcome(card.classes, counts.by_score, counts.scores.astype(np.intp))
    return Counted(frame, outcome, counts)


def term_reaches(card: Scorecard) -> np.ndarray:
    """The most that each term can add or take away: (n_terms, len(start))."""
    steps = [term.steps(term.upper) if isinstance(term, LinearTerm) else 1 for term in card]
    return card.points_matrix[:-1] * np.array(steps).reshape(-1, 1)


def shift_text(monitored: pd.DataFrame) -> str:
    """The verdict on one table or period of `monitor`, by the usual limits of 0.1 and 0.25."""
    psi = monitored["psi"].sum()
    size = "stable" if psi < 0.1 else "a moderate shift" if psi < 0.25 else "a large shift"
    text = f"PSI {psi:.3f}: {size}."
    if "drifted" in monitored and (n_drifted := int(monitored["drifted"].sum())):
        text += f" Outcomes have drifted in {n_drifted} of {len(monitored)} lines."
    return text
