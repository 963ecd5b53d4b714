"""The lines that are watched, rules or score bands, with the figures that a model carries."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from cuboidrules.models.figures import own_counts, own_rows, wording
from cuboidrules.models.intervals import (
    ratio,
)
from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.rule import ValueTally
from cuboidrules.models.score_counts import Moment
lazy from cuboidrules.models.rule_list import RuleList
lazy from cuboidrules.models.scorecard import Scorecard

N_BANDS = 10


@dataclass(frozen=True)
class Baseline:
    """A model's lines, and what its counted rows gave in each."""

    name: str
    texts: list[str]
    rows: np.ndarray
    counts: np.ndarray  # By line and class. A regression has one column.
    shown: Any = None  # The class that each line's rate is of.
    means: Any = None
    stds: Any = None
    starts: np.ndarray | None = None  # The score at which each band but the first starts.

    def lines(self, model: Any, X: Any) -> np.ndarray:
        if self.starts is None:
            return model.apply(X)
        scores = model.scores(X)
        lines = np.zeros(len(scores), dtype=np.int32)
        for start in self.starts:  # With few bands, far quicker than a binary search.
            lines += scores >= start
        return lines


def list_baseline(model: RuleList) -> Baseline:
    if not all(rule.tally for rule in model.all_rules):
        raise _uncounted()
    texts = wording(model)["conditions"]
    if model.classes is None:
        tallies = [r.tally for r in model.all_rules if isinstance(r.tally, ValueTally)]
        rows, means, stds = np.array([(t.weight, t.mean, t.std) for t in tallies]).T
        return Baseline("rule", texts, own_rows(model), rows[:, np.newaxis], None, means, stds)
    counts, shown = own_counts(model), model.output_codes
    if len(model.classes) == 2 or model.event is not None:
        shown = np.full(len(counts), model.reported_class(counts.sum(axis=0)))
    return Baseline("rule", texts, own_rows(model), counts, shown)


def scorecard_baseline(card: Scorecard) -> Baseline:
    if card.counts is None:
        raise _uncounted()
    if card.classes is not None and card.points_for is None:
        every = np.arange(len(card.classes))
        counts = np.zeros((len(every), len(every)))
        likeliest = card.counts.scores.astype(np.intp)
        counts[likeliest] = card.counts.by_score
        sizes = np.bincount(likeliest, card.counts.score_rows, len(every))
        texts = [f"{value_text(label)} is likeliest" for label in card.classes]
        return Baseline("band", texts, sizes, counts, every, starts=every[1:])
    bands = card.counts.banded(N_BANDS)
    starts, sums = bands.scores[1:], bands.by_score
    ends = list(map(number_text, starts))
    texts = [f"{low} <= points < {high}" for low, high in pairwise(ends)]
    texts = [f"points < {ends[0]}", *texts, f"points >= {ends[-1]}"] if ends else ["all points"]
    if card.classes is not None:
        shown = np.full(len(sums), card.reported_class())
        return Baseline("band", texts, bands.score_rows, sums, shown, starts=starts)
    rows = sums[:, [Moment.ROWS]]
    offsets, squares = ratio(sums[:, [Moment.TARGET, Moment.SQUARED_TARGET]], rows).T
    stds = np.sqrt(np.maximum(squares - offsets**2, 0))
    means = offsets + card.start[0]
    return Baseline("band", texts, bands.score_rows, rows, None, means, stds, starts)


def _uncounted() -> ValueError:
    return ValueError(
        "monitor compares with the counts that the rules carry, and these have none. "
        "Count them first: rules = rules.recount(X, y)."
    )
