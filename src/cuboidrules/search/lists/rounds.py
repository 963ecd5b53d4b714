"""Grows a list in rounds: candidates are tuned and inserted, and then every rule is revised.

Each step leaves a list that keeps to the constraints.
"""

import heapq
from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import Effort
from cuboidrules.encoding.conditions import COLUMN
from cuboidrules.search.conditions.antecedents import are_pockets, conditions_in, nudged
from cuboidrules.search.conditions.tuning import RowGains
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.lists.proposals import merged_candidates, split_candidates
from cuboidrules.search.lists.state import ListState, Placement

_RESCORED = 8  # Stale candidates are scored again so many at a time.


class Demand(NamedTuple):
    """What a change must earn."""

    price: Price
    least_refinement: float  # For a threshold to leave its bin's edge. It may be infinite.
    is_exact: bool = False  # Thresholds go anywhere, and a rule sheds all rows of other classes.


def grow(state: ListState, effort: Effort, only: int | None = None) -> None:
    """One round for each markup. With `only` one of two classes, ELSE is for the other."""
    problem, swept_at = state.problem, None
    for markup in effort.markups:
        demand = _demand(state, markup, effort.refines)
        merged, n_probed = merged_candidates(state, effort, only)
        split = split_candidates(state, effort.n_splits, only, demand.price)
        n_words = min(max(n_probed, constants.RANKED_ROWS // 64), len(problem.everyone))
        has_grown = insert(state, np.concatenate([merged, split]), n_words, demand, effort.patience)
        if has_grown or markup != swept_at:
            sweep(state, markup, effort.refines)
            swept_at = markup
        state.n_rounds += 1
        if problem.report:
            sizes = f"{len(state)} rules on {len(problem.sample):,} rows"
            problem.report(f"round {state.n_rounds}: {sizes}")


def add_pockets(state: ListState, pockets: np.ndarray) -> None:
    if insert(state, pockets, len(state.problem.everyone), _demand(state, 1.0), len(pockets)):
        sweep(state)


def sweep(
    state: ListState, markup: float = 1.0, refines: bool = True, is_exact: bool = False
) -> None:
    """Revise every rule, at the list's present price."""
    revise(state, _demand(state, markup, refines, is_exact))


def insert(
    state: ListState, candidates: np.ndarray, n_words: int, demand: Demand, patience: int
) -> bool:
    """Tune and insert candidates, best first, until `patience` have not paid. True if any has.

    They are ranked on `n_words` words of rows. Scores go stale as the list grows, so a candidate
    must be the best once it has been scored again.
    """
    stale, n_inserted = list(range(len(candidates))), 0
    heap: list[tuple[float, int, int]] = []
    while patience and not state.is_full and (stale or heap):
        if stale:
            gains = state.score(candidates[stale], n_words, demand.price)
            for gain, item in zip(gains.round(constants.TIE_DECIMALS).tolist(), stale, strict=True):
                if gain > -np.inf:
                    heapq.heappush(heap, (-gain, item, n_inserted))
        stale = []
        while heap and heap[0][2] < n_inserted and len(stale) < _RESCORED:
            stale.append(heapq.heappop(heap)[1])
        if heap and not stale:
            gain = _offer(state, candidates[heapq.heappop(heap)[1]], demand)
            n_inserted += gain > 0
            # A part of the rows cannot tell what is vetoed, so such a candidate was no fair try.
            patience -= -np.inf < gain <= 0
    return n_inserted > 0


def revise(state: ListState, demand: Demand) -> None:
    """Take each rule out, last first, tune it, and put it back where it pays most, if it pays."""
    while True:
        for slot in state.learned[::-1].tolist():
            order = state.slots.order[: len(state)].tolist()
            if slot in order:  # Else another rule has taken all its rows.
                replace_rule(state, order.index(slot), state.antecedents[slot].copy(), demand)
        learned = state.learned
        if len(learned) <= state.problem.constraints.max_rules:
            return
        state.take_out(state.n_fixed + int(state.gains[learned].argmin()))
        state.repair()


def replace_rule(
    state: ListState, position: int, antecedent: np.ndarray, demand: Demand | None = None
) -> None:
    """Take a rule out, and offer another: by default, one that is to be exact."""
    demand = demand or _demand(state, 1.0, is_exact=True)
    state.take_out(position)
    if _offer(state, antecedent, demand) <= 0:
        state.repair()


def _demand(
    state: ListState, markup: float, refines: bool = True, is_exact: bool = False
) -> Demand:
    objective, standing = state.objective, state.standing
    least_refinement = 1e-6 if is_exact else objective.least_refinement(standing)
    return Demand(
        objective.price(standing, markup), least_refinement if refines else np.inf, is_exact
    )


def _offer(state: ListState, antecedent: np.ndarray, demand: Demand) -> float:
    """Tune an antecedent, and insert it if it pays. Gives its net gain, or -inf if it is vetoed."""
    if are_pockets(antecedent):
        demand = demand._replace(price=state.objective.pocket_price(demand.price))
    placement, untuned = state.place(antecedent, demand.price), antecedent.copy()
    if placement.gain > -np.inf and _tune(state, antecedent, placement, demand):
        least_gain = placement.gain - placement.unit_price
        placement = state.place(antecedent, demand.price)
        # In an ordered list, a rule that is vetoed at its position may be admitted at a worse one.
        is_spoiled = state.problem.constraints.is_ordered and placement.gain < least_gain
        if is_spoiled or (placement.gain == -np.inf and state.veto.applies):
            antecedent[:] = _admitted(state, antecedent, untuned, demand.price)
            placement = state.place(antecedent, demand.price)
    if placement.gain > 0:
        state.put_in(antecedent, placement)
    return placement.gain


def _admitted(state: ListState, tuned: np.ndarray, untuned: np.ndarray, price: Price) -> np.ndarray:
    """Tuning has spoiled a rule. Often it is a near tie, which one bin on a bound would break."""
    options = np.array([untuned, *nudged(state.problem.sample.bins, tuned)])
    gains = state.score(options, len(state.problem.everyone), price)
    return options[gains.round(constants.TIE_DECIMALS).argmax()]


def _tune(state: ListState, antecedent: np.ndarray, placement: Placement, demand: Demand) -> bool:
    """Improve the conditions for the rule's position and output. True if they have changed."""
    problem, slots, objective = state.problem, state.slots, state.objective
    direction, rates = placement.direction, placement.rates
    if problem.constraints.is_monotone and not direction:
        n_weights, value, _ = objective.ordered_totals
        own, rest = placement.totals, slots.totals[state.listed[placement.position :]].sum(axis=0)
        is_high = own[value] * rest[:n_weights].sum() >= rest[value] * own[:n_weights].sum()
        direction = 1 if is_high or problem.constraints.is_falling else -1
    if demand.is_exact:
        rates += rates > rates.min()
    gains = RowGains(objective.rows, slots.owner, slots.rates, rates)
    return problem.improve(
        antecedent,
        gains,
        placement.reaching,
        lowers=direction < 0,
        price=placement.unit_price,
        least_refinement=demand.least_refinement,
        is_unbounded=demand.is_exact,
        # At the list's low price, a pocket would pick up further columns by chance.
        columns=conditions_in(antecedent)[:, COLUMN].tolist() if are_pockets(antecedent) else None,
    )
