"""The moves of the list search. Each leaves a list that keeps to the constraints."""

import heapq
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from cuboidrules.encoding.conditions import COLUMN, set_thresholds, thresholds_of
from cuboidrules.search.conditions.antecedents import complements
from cuboidrules.search.conditions.refining import refine
from cuboidrules.search.conditions.tuning import RowGains, tune
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.lists.state import ListState, Placement

_WAVE = 24  # Candidates for each output.
_RESCORED = 6  # Stale candidates are scored again so many at a time.
_MOST_GENERALIZED = 4
_WARY_PASSES = 5  # Of tuning a rule, then renewing its position and output. Else one will do.
_SMALL_GAIN = 5.0  # In units of the price.
_CLEAN = 0.5


class Terms(NamedTuple):
    """What a change must earn."""

    price: Price
    least_refinement: float  # Infinite if thresholds stay on the bins' edges.
    is_free: bool = False  # Thresholds go anywhere, and a rule sheds all rows of other classes.


def insert(
    state: ListState, candidates: np.ndarray, n_words: int, terms: Terms, patience: int
) -> bool:
    """Tune and insert candidates, best first, until `patience` have not paid. True if any has.

    Candidates are ranked on `n_words` words of rows. Unless a teacher has smoothed those, they go
    on to all rows in waves, while they pay.
    """
    items, gains = np.arange(len(candidates)), np.empty(len(candidates))
    all_words = len(state.problem.everyone)
    if n_words == all_words or state.objective.taught is not None:
        return _insert_best(state, candidates, items, gains, n_words, terms, patience)
    size, has_paid = _WAVE * min(state.objective.n_outputs, state.problem.n_classes or 2), False
    while len(items):
        state.score(candidates, items, n_words, terms.price, gains)
        items = items[np.argsort(-gains[items].round(7), kind="stable")]
        wave, items = items[:size], items[size : size + len(items) // 2]
        if not _insert_best(state, candidates, wave, gains, all_words, terms, patience):
            break
        has_paid = True
    return has_paid


def sweep(state: ListState, terms: Terms) -> None:
    """Take each rule out, last first, tune it, and put it back where it pays most, if it pays."""
    while True:
        for slot in state.learned[::-1].tolist():
            order = state.slots.order[: len(state)].tolist()
            if slot in order:  # Else another rule has taken all its rows.
                replace(state, order.index(slot), state.antecedents[slot].copy(), terms)
        learned = state.learned
        if len(learned) <= state.problem.constraints.max_rules:
            return
        state.take_out(state.n_fixed + int(state.gains[learned].argmin()))
        repair(state)


def generalizations(state: ListState, few: float) -> list[tuple[np.ndarray, int]]:
    """Rules that also take in their class's stray rows, by min and max, and their positions.

    A stray row is misjudged, or is decided by a rule of only `few` rows.
    """
    sample, totals, deciding = state.problem.sample, state.standing.totals, state.deciding
    bins, (values, source, _, _), winners = sample.bins, sample.index, totals.argmax(axis=1)
    is_stray = (winners.take(deciding) != sample.outputs) | (totals.sum(axis=1) <= few)[deciding]
    found: list[tuple[np.ndarray, int]] = []
    for position in range(state.n_fixed, len(state)):
        is_own = sample.outputs == winners[position]
        if (
            len(found) == _MOST_GENERALIZED
            or not (is_stray & is_own & (deciding != position)).any()
        ):
            continue
        rows = source[is_own & (is_stray | (deciding == position))]
        antecedent = state.antecedents[state.listed[position]].copy()
        for condition in takewhile(lambda condition: condition[COLUMN] >= 0, antecedent):
            column = condition[COLUMN]
            if bins.coarse[column] and not np.isnan(own := values[column, rows]).all():
                edges = bins.edges[bins.start[column] : bins.start[column + 1]]
                low, high = thresholds_of(edges, condition)
                low = np.nanmin(own) if low > -np.inf else low
                high = np.nextafter(np.nanmax(own), np.inf) if high < np.inf else high
                set_thresholds(edges, condition, low, high)
        found.append((antecedent, position))
    return found


def replace(state: ListState, position: int, antecedent: np.ndarray, terms: Terms) -> None:
    """Take a rule out, and offer another."""
    state.take_out(position)
    if not _offer(state, antecedent, terms):
        repair(state)


def flip_last(state: ListState, terms: Terms) -> None:
    """Of two classes, swap the last rule and ELSE, if it then describes the rarer at no cost."""
    if not len(state.learned):
        return
    totals = state.standing.totals[:, :2]
    rare = int(totals[:, 1].sum() <= totals[:, 0].sum())
    rates = totals[:, rare] / totals.sum(axis=1)
    last = state.antecedents[state.learned[-1]].copy()
    if rates[-2] >= rates[-1] or last[1, COLUMN] >= 0:
        return
    size, loss = state.sizes[state.learned[-1]], state.loss
    state.take_out(len(state) - 1)
    for antecedent in [*complements(state.problem.sample.bins, last), last]:
        placement = state.place(antecedent, terms.price)._replace(position=len(state))
        if placement.size <= size:
            state.put_in(antecedent, placement._replace(reaching=state.reaching()[-1]))
            if antecedent is last or (state.loss < loss + 1e-6 and state.first_breach() < 0):
                return
            state.take_out(len(state) - 1)


def repair(state: ListState) -> None:
    """Drop learned rules until no constraint is broken, as it may be once a rule has gone."""
    while len(state) > state.n_fixed and (breach := state.first_breach()) >= 0:
        is_learned = state.n_fixed <= breach < len(state)
        state.take_out(breach if is_learned else len(state) - 1)


def _insert_best(
    state: ListState,
    candidates: np.ndarray,
    items: np.ndarray,
    gains: np.ndarray,
    n_words: int,
    terms: Terms,
    patience: int,
) -> bool:
    """Scores go stale as the list grows, so a candidate must be the best once scored again."""
    heap: list[tuple[float, int, int]] = []
    n_inserted = 0
    while patience and not state.is_full:
        if len(items):
            state.score(candidates, items, n_words, terms.price, gains)
            for gain, item in zip(gains[items].round(7).tolist(), items.tolist(), strict=True):
                if gain > -np.inf:
                    heapq.heappush(heap, (-gain, item, n_inserted))
        stale: list[int] = []
        while heap and heap[0][2] < n_inserted and len(stale) < _RESCORED:
            stale.append(heapq.heappop(heap)[1])
        items = np.array(stale, np.int64)
        if stale:
            continue
        if not heap:
            break
        if _offer(state, candidates[heapq.heappop(heap)[1]], terms):
            n_inserted += 1
        else:
            patience -= 1
    return n_inserted > 0


def _offer(state: ListState, antecedent: np.ndarray, terms: Terms) -> bool:
    """Tune an antecedent and its position in turn, and insert it if it pays."""
    placement = state.place(antecedent, terms.price)
    # On clean data, a small gain may come from rows that a finer threshold would shut out for free.
    is_wary = terms.least_refinement < _CLEAN
    for attempt in range(_WARY_PASSES if is_wary else 1):
        if placement.gain == -np.inf:
            return False
        before = antecedent.copy()
        tuned, refined = _tune(state, antecedent, placement, terms, is_wary, 0.0)
        is_wary &= refined and attempt < _WARY_PASSES - 2
        if not (tuned or refined):
            break
        placement = state.place(antecedent, terms.price)
        if placement.gain == -np.inf and state.veto is not None:
            placement = _widened(state, antecedent, before, terms)
            break
    if placement.gain > 0:
        state.put_in(antecedent, placement)
    return placement.gain > 0


def _widened(
    state: ListState, antecedent: np.ndarray, admitted: np.ndarray, terms: Terms
) -> Placement:
    """Tuning was vetoed, so tune again with a bonus for each row covered, or else give it up."""
    constraints = state.problem.constraints
    is_shaped = constraints.least_rows > constraints.least_cases or constraints.is_ordered
    for bonus in (0.25, 1.0) if is_shaped else ():
        antecedent[:] = admitted
        placement = state.place(antecedent, terms.price)
        untuned_gain = placement.gain
        _tune(state, antecedent, placement, terms, False, bonus)
        if (placement := state.place(antecedent, terms.price)).gain > untuned_gain:
            return placement
    antecedent[:] = admitted
    return state.place(antecedent, terms.price)


def _tune(
    state: ListState,
    antecedent: np.ndarray,
    placement: Placement,
    terms: Terms,
    is_wary: bool,
    bonus: float,
) -> tuple[bool, bool]:
    """Tune, and refine the thresholds. `bonus` is in units of the rule's mean gain by a row."""
    problem, slots, objective = state.problem, state.slots, state.objective
    bins, index, histograms = problem.sample.bins, problem.sample.index, problem.histograms
    direction, unit, rates = placement.direction, placement.unit_price, placement.rates
    if bonus or problem.constraints.is_monotone:
        n_weights, value, _ = objective.ordered_totals
        weight = placement.totals[:n_weights].sum()
        rates[:n_weights] -= bonus * max(placement.gain + unit * placement.cost, 0) / weight
        rest = slots.totals[state.listed[placement.position :]].sum(axis=0)
        is_high = placement.totals[value] * rest[:n_weights].sum() >= rest[value] * weight
        direction = direction or (1 if is_high or problem.constraints.is_falling else -1)
    if terms.is_free:
        rates += rates > rates.min()
    gains, reaching = RowGains(objective.rows, slots.owner, slots.rates, rates), placement.reaching
    allowed, least_gain = problem.allowed[int(direction < 0)], _SMALL_GAIN * unit * is_wary
    tuned = tune(bins, index, gains, reaching, allowed, unit, least_gain, histograms, antecedent)
    if terms.least_refinement == np.inf:
        return tuned, False
    least, space = terms.least_refinement, problem.refining_space
    reach = len(bins.edges) if terms.is_free else 1
    return tuned, refine(bins, index, gains, reaching, least, reach, histograms, space, antecedent)
