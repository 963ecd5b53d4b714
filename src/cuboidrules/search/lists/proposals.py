"""Candidate rules for a list: from the rows that it serves badly, and from its large rules."""

from collections.abc import Iterator

import numpy as np

from cuboidrules.constants import Effort
from cuboidrules.encoding.lots import GOLDEN
from cuboidrules.jit.bits import count_bits
from cuboidrules.search.candidates.merged import Wanted, propose
from cuboidrules.search.candidates.pockets import (
    Surprises,
    class_surprises,
    find_pockets,
    value_surprises,
)
from cuboidrules.search.candidates.splitting import Region, split_regions
from cuboidrules.search.conditions.antecedents import are_pockets
from cuboidrules.search.lists.placing import ELSE, Price
from cuboidrules.search.lists.state import ListState


def merged_candidates(state: ListState, effort: Effort, only: int | None) -> tuple[np.ndarray, int]:
    """Rules cut from merged clusters, and the words of rows that they were cut on."""
    problem, objective = state.problem, state.objective
    if not effort.n_clusters:
        return problem.blank_antecedents(0), 0
    (n_weights, value, _), totals = objective.ordered_totals, objective.output_totals
    weights = totals[:, :n_weights].sum(axis=1) + 1e-9  # An output may have no rows.
    values, sizes = totals[:, value] / weights, count_bits(objective.of_output) + 1e-9
    others = (weights.sum() - weights + 1e-9) / (sizes.sum() - sizes + 1e-9)
    is_falling, standing, deciding = problem.constraints.is_falling, state.standing, state.deciding

    if only is not None:
        standing.totals[-1, only] = 0  # As if ELSE gave the other class.
    positives, negatives, seeds = objective.examples(standing, deciding)
    if only is not None:
        seeds &= objective.outputs == only
    elif is_falling:
        seeds &= objective.outputs != values.argmin()
    wanted = Wanted(
        outputs=objective.outputs,
        seeds=seeds & (deciding >= state.n_fixed),
        positives=positives,
        negatives=negatives,
        negative_weight=others * sizes / weights,
        lowers=(values < values @ weights / weights.sum()) & (not is_falling),
        reaching=state.reaching(),
        deciding=deciding,
    )
    start = (problem.first_lot + GOLDEN * state.n_rounds) % 1
    return propose(problem, wanted, effort.n_clusters, start)


def pocket_candidates(state: ListState) -> np.ndarray:
    """Pockets of the rows that the list does not expect."""
    problem, totals, deciding = state.problem, state.standing.totals, state.deciding
    kinds: Iterator[Surprises]
    if problem.n_classes:
        shares = (totals + 1 / problem.n_classes) / (totals.sum(axis=1, keepdims=True) + 1)
        labels = (
            [problem.constraints.event]
            if problem.constraints.is_falling
            else range(problem.n_classes)
        )
        kinds = (class_surprises(problem, k, shares[:, k].take(deciding)) for k in labels)
    else:
        means = (totals[:, 1] / totals[:, 0].clip(1e-9)).take(deciding)
        kinds = value_surprises(problem, means, problem.standard_target - means)
    found = np.concatenate([find_pockets(problem, kind) for kind in kinds])
    return found[are_pockets(found)]


def split_candidates(state: ListState, most: int, only: int | None, price: Price) -> np.ndarray:
    """The rules that decide most rows, each with one more condition."""
    problem, slots, found = state.problem, state.slots, [state.problem.blank_antecedents(0)]
    side = problem.constraints.event if problem.constraints.is_falling else only
    sides = (1.0, -1.0) if side is None else (2.0 * side - 1,)
    listed, reaching, regions = state.listed.tolist(), state.reaching(), []
    largest = np.argsort(-slots.support[listed[state.n_fixed :]], kind="stable")[:most]
    for position in (state.n_fixed + largest).tolist():
        slot = listed[position]
        rows = slots.covers[slot] & reaching[position]
        parent = None if slot == ELSE else state.antecedents[slot]
        regions.append(Region(rows, parent, slots.costs[slot], sides))
    for derivatives in state.objective.derivatives(state.standing, state.deciding) if most else ():
        found.append(
            split_regions(problem, regions, derivatives, 0.5, price.at(state.cost), most)[0]
        )
    return np.concatenate(found)
