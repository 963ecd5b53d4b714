"""The tables from which the cut-off of two classes is chosen."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from cuboidrules.analysis.carrying import answered_bands
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Counts, Sums, ratio
from cuboidrules.views.panels import FINE_PERCENT, TEXT, Column, Panel
from cuboidrules.views.summary import Summary, score_bands

_STRICT_SHARES = np.array([0.01, 0.02, 0.05])  # Of the rows, that further cut-offs flag at most.


def cutoff_panels(summary: Summary) -> list[Panel]:
    if (event := summary.event) is None or not len(summary.model):
        return []
    if summary.is_card:
        return [_by_points(summary, event), _bands_panel(summary, event)]
    return [_by_rule(summary, event)]


def _by_points(summary: Summary, event: int) -> Panel:
    card, counts = summary.model, summary.counts
    is_higher_safer = card.points_for != card.classes[event]
    wording = "points < {}" if is_higher_safer else "points >= {}"
    edges: Any = score_bands(card, counts)[0].starts
    totals = {*map(int, edges), *_strict_totals(card, counts, is_higher_safer), card._least_total}
    flags = {
        wording.format(least): answered_bands(replace(card, cutoff=least), counts)[2] == event
        for least in sorted(totals, reverse=not is_higher_safer)
    }
    caption = "Knock-outs decide their rows at every cut-off." * bool(card.knock_outs)
    sums = answered_bands(card, counts)[0]
    return _cutoff_panel(summary, sums, flags, wording.format(card._least_total), caption)


def _strict_totals(card: Scorecard, counts: Counts, is_higher_safer: bool) -> list[int]:
    """The best cut-off for a rare event lies inside the riskiest of the score bands."""
    bands = (card.counts or counts).bands
    assert bands
    below = bands.sums.n_rows.cumsum() / bands.sums.n_rows.sum()
    shares = _STRICT_SHARES if is_higher_safer else 1 - _STRICT_SHARES
    places = np.searchsorted(below, shares) + (not is_higher_safer)
    return [int(bands.scores[place]) for place in places if place < len(bands.scores)]


def _by_rule(summary: Summary, event: int) -> Panel:
    outcome: Any = summary.shown and summary.shown.outcome
    own, n_fixed = outcome.predicted == event, summary.model.provenance.n_fixed_rules
    sums = summary.counts.by_line
    if outcome.shares is None:
        risks, caption = sums.rates(event), "Rules are added by their rate in these same rows."
    else:
        risks, caption = outcome.shares[:, event], "Rules are added by their probability."
    caption += " Fixed rules keep their THENs." * bool(n_fixed)
    choices = [own & (np.arange(len(own)) < n_fixed)]
    for rule in np.lexsort([~own, -risks]):
        if rule >= n_fixed:
            choices.append(choices[-1] | (np.arange(len(own)) == rule))
    flags = {_rules_text(each): each for each in sorted([*choices, own], key=np.sum)}
    return _cutoff_panel(summary, sums, flags, _rules_text(own), caption)


def _rules_text(flags: np.ndarray) -> str:
    """`rules 0 to 3, 5, ELSE`."""
    if flags.all() or not flags.any():
        return "all rows" if flags.all() else "no row"
    parts = []
    for is_flagged, run in groupby(range(len(flags) - 1), key=flags.item):
        numbers = list(map(str, run)) if is_flagged else []
        parts += [f"{numbers[0]} to {numbers[-1]}"] if len(numbers) > 2 else numbers
    noun = ["", "rule ", "rules "][min(flags[:-1].sum(), 2)]
    return noun + ", ".join([*parts, "ELSE"] if flags[-1] else parts)


def _cutoff_panel(
    summary: Summary, sums: Sums, cutoffs: dict[str, np.ndarray], own: str, remark: str
) -> Panel:
    """By its wording, a cut-off says which lines of `sums` it flags. `own` is the model's."""
    event, flags = summary.event or 0, np.array(list(cutoffs.values()))
    flagged, rest = flags @ sums.weights, ~flags @ sums.weights
    (caught, alarms), (missed, passed) = flagged.T[[event, 1 - event]], rest.T[[event, 1 - event]]
    columns = {
        "Flags": Column(cutoffs, TEXT),
        "Flagged share": Column(flags @ sums.n_rows / sums.n_rows.sum(), FINE_PERCENT),
        "Share of events caught": Column(ratio(caught, caught + missed), FINE_PERCENT),
        "Events caught": Column(caught),
        "False alarms": Column(alarms),
        "Events missed": Column(missed),
        "Rate among flagged": Column(ratio(caught, caught + alarms), FINE_PERCENT),
        "Rate among the rest": Column(ratio(missed, missed + passed), FINE_PERCENT),
    }
    if (costs := summary.policy.costs) is not None:
        total = flagged @ costs[:, event] + rest @ costs[:, 1 - event]
        columns["Cost"] = Column(total)
        columns["Cost per row"] = Column(total / sums.weights.sum())
    columns["Note"] = Column(("in use" * (each == own) for each in cutoffs), TEXT)
    caption = (
        f"What each cut-off does in {summary.rows_name}. "
        f"A flagged row is predicted {summary.event_name}. {remark}"
    )
    return Panel("Cut-offs", caption.rstrip(), columns, [list(cutoffs).index(own)])


def _bands_panel(summary: Summary, event: int) -> Panel:
    card, by_score = summary.model, summary.counts.bands
    assert by_score
    segments, bands = score_bands(card, summary.counts)
    sums = by_score.sums.grouped(bands, len(segments.texts))
    expected = card._shares(by_score.scores[:, np.newaxis])[:, event] * by_score.sums.line_weights
    predicted = ratio(np.bincount(bands, expected, len(sums)), sums.line_weights)
    columns = {
        "Band": Column(segments.texts, TEXT),
        "Rows": Column(sums.n_rows),
        "Events": Column(sums.weights[:, event]),
        "Rate": Column(sums.rates(event), FINE_PERCENT),
        "Predicted": Column(predicted, FINE_PERCENT),
    }
    caption = f"The rate of {summary.event_name} in {summary.rows_name}, and its mean probability."
    caption += " Rows that a knock-out decides are among them." * bool(card.knock_outs)
    return Panel("Score bands", caption, columns)
