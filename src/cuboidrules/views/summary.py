"""The figures that every view shows, and an honest account of where they come from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.analysis import carrying
from cuboidrules.analysis.by_column import bands_frame
from cuboidrules.analysis.counting import count_table
from cuboidrules.analysis.figures import evaluation_frame, printed_frame
from cuboidrules.analysis.segments import Segments, segments_of
from cuboidrules.cuboids.conditions import Interval, is_about_special
from cuboidrules.models.column_bands import column_bands
from cuboidrules.models.privacy import are_too_few
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Counts
from cuboidrules.models.terms import most_multiples
from cuboidrules.models.wording import class_text, condition_text
from cuboidrules.tables.frames import is_dask
from cuboidrules.tables.targets import read_weights
from cuboidrules.views.scores import ClassOutcome, Outcome, Policy, outcome_of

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


class Counted(NamedTuple):
    """One table under a model."""

    figures: pd.DataFrame  # By rule, as `evaluate` gives them.
    outcome: Outcome | None
    counts: Counts


@dataclass(frozen=True)
class Summary:
    """A list or scorecard, with the figures of one table."""

    model: Any
    shown: Counted | None  # None if the model has not been counted.
    earlier: Counted | None  # The model's own counts, if `shown` is another table.
    source: str  # A key of SOURCES.
    table: tuple[Any, Any, Any]  # X, y and the weights, each None if it was not given.

    @property
    def is_card(self) -> bool:
        return isinstance(self.model, Scorecard)

    @cached_property
    def doubts(self) -> dict[int, str]:
        """By its place, why to look at a list's rule again."""
        if self.is_card:
            return {}
        model = self.model if self.table[0] is None else carrying.recounted(self.model, self.counts)
        notes = printed_frame(model)["note"]
        return {place: note for place, note in enumerate(notes) if note != "not counted"}

    @property
    def counts(self) -> Counts:
        assert self.shown
        return self.shown.counts

    @cached_property
    def event(self) -> int | None:
        """Of two classes, the position of the one that rates are about."""
        if not (self.shown and self.shown.outcome and len(self.classes) == 2):
            return None
        return carrying.reported_class(self.model, self.counts)

    @property
    def classes(self) -> tuple[Any, ...]:
        """The model's, and any others that the shown table has."""
        return self.counts.by_line.classes or ()

    @property
    def event_name(self) -> str:
        return self.class_name(self.classes[self.event or 0])

    @cached_property
    def policy(self) -> Policy:
        """Costs count only if they cover all classes."""
        facts = self.model.provenance
        has_costs = facts.costs and self.classes == self.model.classes
        return Policy(
            self.event, np.array(facts.costs) if has_costs else None, bool(facts.decision)
        )

    def class_name(self, label: Any) -> str:
        return class_text(label, self.model.target or "y")

    @cached_property
    def bands(self) -> pd.DataFrame | None:
        """What `by_column` gives, with each `condition`, and whether it `is_range` of values."""
        card, counts = self.model, self.shown and self.shown.counts
        if not (counts and counts.by_column and len(card.classes or ()) != 1):
            return None
        counts = replace(counts, by_column=carrying.without_small_bands(card, counts.by_column))
        frame = bands_frame(card, counts)
        tests = {
            condition_text(test, own.field): test
            for own in column_bands(card)
            for test in own.conditions
        }
        frame["condition"] = frame["band"].map(tests)
        frame["is_range"] = [
            isinstance(test, Interval) and not is_about_special(test, card._fields[test.column])
            for test in frame["condition"]
        ]
        return frame

    @property
    def unit(self) -> str:
        """What the shown table's shares are of."""
        return "weight" if self.counts.by_line.has_amounts else "rows"

    @property
    def rows_name(self) -> str:
        names = {"training": "the training rows", "held out": "the held-out rows"}
        return names.get(self.source, "this table")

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
    shown = None
    if X is not None:
        model, counts = count_table(model, X, y, sample_weight)
        figures = without_small_lines(evaluation_frame(model, counts), counts.by_line.cases)
        shown = Counted(figures, _outcome(model, counts), counts)
        if counts.bands and len(model.classes or ()) > 2 and not is_dask(X):
            # Of more than two classes, bands hold only the likeliest one, and no shares.
            table = model._read(X)
            weights = read_weights(sample_weight, table.n_rows)
            shown = shown._replace(outcome=outcome_of(model, table, y, weights, model.classes))
    own, given = None, (X, y, sample_weight)
    if (counts := carrying.carried(model)).whole.n_rows[0] > 0:
        own = Counted(evaluation_frame(model, counts), _outcome(model, counts), counts)
    if (shown := shown or own) is None:
        return Summary(model, None, None, "none", given)
    is_own = own is not None and carrying.is_own_table(model, shown.counts)
    is_training = is_own and not model.recounted
    if held_out:
        source = "doubtful" if is_training else "held out"
    else:
        source = "other" if held_out is None and not is_training else "training"
    return Summary(model, shown, None if is_own or source == "training" else own, source, given)


def score_bands(card: Scorecard, counts: Counts) -> tuple[Segments, np.ndarray]:
    """The bands that `monitor` uses for every table, and the band of each counted score."""
    segments = segments_of(card if card.counts else replace(card, counts=counts))
    assert counts.bands and segments.starts is not None
    return segments, np.searchsorted(segments.starts, counts.bands.scores, side="right")


def without_small_lines(frame: pd.DataFrame, cases: np.ndarray) -> pd.DataFrame:
    """A regression's figures by line, with none that would give away a few cases."""
    if "mean" not in frame:
        return frame
    is_card = "points" in frame
    total = cases[-1] if is_card else cases.sum()
    is_private = are_too_few(cases, total) | (is_card & are_too_few(total - cases, total))
    figures = frame.filter(regex="^(mean|bias|mae|rmse)")
    return frame.assign(**figures.where(pd.Series(~is_private, frame.index), axis=0))


def _outcome(model: Any, counts: Counts) -> Outcome | None:
    """The model's own answers are judged, not those that this table would give it."""
    sums, bands = counts.by_line, counts.bands
    if sums.classes is None:
        is_known = ~np.isnan(sums.means)  # A list keeps no mean of a few cases.
        if bands or not is_known.any():
            return counts.whole if bands else None
        return sums.take(is_known).total()
    if bands is None:
        places, shares = np.array([sums.classes.index(label) for label in model.classes]), None
        if carrying.is_counted(model):
            shares = np.zeros(sums.weights.shape)
            shares[:, places] = model._shares
        return ClassOutcome(sums.classes, sums.weights, places[model._output_codes], shares)
    if model.costs is not None:
        return None
    by_answer, scores, codes = carrying.answered_bands(model, counts)
    shares = None if model.points_for is None else model._shares(scores[:, np.newaxis])
    return ClassOutcome(sums.classes, by_answer.weights, codes, shares)


def term_reaches(card: Scorecard) -> np.ndarray:
    """The most that each term can add or take away, as `_effects`: (n_terms, len(start))."""
    steps = np.array([*map(most_multiples, card)]).reshape(-1, 1)
    return card._effects[len(card.knock_outs) : -1] * steps
