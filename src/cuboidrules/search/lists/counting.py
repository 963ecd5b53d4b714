"""Turns the conditions that a search found into a finished list, by counting the training rows."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cuboidrules import constants
from cuboidrules.analysis.carrying import tallies_of
from cuboidrules.analysis.summing import Observed, sums_by_group
from cuboidrules.cuboids.conditions import Condition
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.ordering import held_in_order
from cuboidrules.models.privacy import without_unused_symbols
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import Rule
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.sums import Sums
from cuboidrules.search.conditions.antecedents import are_pockets
from cuboidrules.search.conditions.thresholds import Wording
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.lists.state import ListState
from cuboidrules.search.lists.veto import Veto, first_breach
from cuboidrules.tables.schema import Schema
from cuboidrules.tables.table import Table

Antecedents = Sequence[tuple[Condition, ...]]


@dataclass(frozen=True)
class FoundList:
    """A list before it is counted. The sequences have the fixed rules first, and ELSE last."""

    antecedents: list[tuple[Condition, ...]]
    directions: list[int]  # See `veto`.
    priors: np.ndarray | None  # Each rule's pseudo-counts, if a smoother model gives any.
    places: list[int]  # Each rule's position in the search, or -1 for a fixed one.
    constraints: Constraints

    @classmethod
    def of(cls, state: ListState) -> FoundList:
        problem, n_fixed = state.problem, state.n_fixed
        fixed = problem.constraints.fixed_rules
        wording = Wording(problem)
        reaching = state.reaching()[n_fixed:-1]
        learned = map(wording.conditions, state.antecedents[state.learned], reaching, strict=True)
        directions = state.slots.directions[state.listed[n_fixed:]].tolist()
        priors = state.objective.priors(state.deciding, len(state) + 1)
        if priors is not None:
            pockets = n_fixed + np.flatnonzero(are_pockets(state.antecedents[state.learned]))
            priors[pockets] /= priors[pockets].sum(axis=1, keepdims=True)
            priors = np.vstack([np.zeros((len(fixed), priors.shape[1])), priors[n_fixed:]])
        return cls(
            [*(rule.conditions for rule in fixed), *learned, ()],
            [*(rule.direction for rule in fixed), *directions],
            priors,
            [*[-1] * len(fixed), *range(n_fixed, len(state) + 1)],
            problem.constraints,
        )

    def keep(self, kept: list[int]) -> FoundList:
        """Only these rules. The last becomes ELSE."""
        return FoundList(
            [*(self.antecedents[index] for index in kept[:-1]), ()],
            [self.directions[index] for index in kept],
            None if self.priors is None else self.priors[kept],
            [self.places[index] for index in kept],
            self.constraints,
        )


@dataclass(frozen=True)
class Labelling:
    """What a finished model says of its target and its fit."""

    classes: tuple[Any, ...] | None
    class_weights: np.ndarray | None
    target_name: str | None
    event: Any = None
    provenance: Provenance = field(default_factory=Provenance)
    has_clusters: bool = False


def sums_by_rule(table: Table, observed: Observed, antecedents: Antecedents) -> Sums:
    matcher = Matcher(antecedents[:-1], table.schema)
    return sums_by_group(matcher.match(matcher.read(table)), len(antecedents), observed)


def counted(
    found: FoundList, count: Callable[[Antecedents], Sums], counts_rows: bool
) -> tuple[FoundList, Sums]:
    """Count all rows, and drop the learned rules that have none, or break a constraint there.

    They can if the search saw only a sample. `counts_rows` says that no row has a weight.
    """
    constraints, n_fixed = found.constraints, len(found.constraints.fixed_rules)
    veto = Veto(float(constraints.least_rows * counts_rows), 0, n_fixed, 0, 0, 0)
    while True:
        sums, n_rules = count(found.antecedents), len(found.antecedents)
        reached = (np.flatnonzero(sums.n_rows[n_fixed:]) + n_fixed).tolist() or [n_rules - 1]
        kept = [*range(n_fixed), *reached]
        if n_fixed + 1 < n_rules == len(kept) and (veto.least_support or constraints.is_falling):
            directions = (np.arange(n_rules) >= n_fixed) * constraints.is_falling
            values = (
                sums.rates(constraints.event)
                if sums.classes and directions.any()
                else 0 * directions
            )
            notes = np.column_stack([values, values, sums.n_rows, directions, sums.n_rows])
            breach = first_breach(veto, notes)
            if breach >= 0:
                del kept[min(breach, n_rules - 2)]
        if len(kept) == n_rules:
            return found, sums
        found = found.keep(kept)


def finished_list(
    found: FoundList, sums: Sums, schema: Schema, labelling: Labelling, row_weight: float
) -> RuleList:
    """Give each rule its THEN. `row_weight` is what one row of evidence counts for in the sums."""
    classes, class_weights = labelling.classes, labelling.class_weights
    fixed = [rule.output for rule in found.constraints.fixed_rules]
    if classes is not None:
        shares = _shares(found, sums.weights / row_weight, class_weights)
        tallies = tallies_of(sums, shares)
        codes = shares[len(fixed) :].argmax(axis=1)
        if found.constraints.budget < math.inf:
            codes[:-1], codes[-1] = found.constraints.event, 1 - found.constraints.event
        outputs = [*fixed, *(classes[code] for code in codes)]
    else:
        tallies = tallies_of(sums)
        figures = (each[len(fixed) :].tolist() for each in (sums.means, sums.stds, sums.cases))
        means = list(map(_short_mean, *figures, strict=True))
        if fixed and (math.isnan(tallies[-1].mean) or not tallies[-1].n_rows):
            means[-1] = float(f"{sums.total().means[0]:.4g}")  # Fixed rules took the rest.
        outputs = held_in_order([*fixed, *means], found.directions)
    clusters: list[int | None] = [None] * len(tallies)
    if labelling.has_clusters:
        clusters[len(fixed) : -1] = range(len(tallies) - len(fixed) - 1)
    *rules, default = map(Rule, found.antecedents, outputs, tallies, clusters, strict=True)
    return RuleList(
        tuple(rules),
        default,
        without_unused_symbols(schema, found.antecedents),
        classes,
        labelling.target_name,
        None if class_weights is None else tuple(map(float, class_weights)),
        event=labelling.event,
        provenance=replace(labelling.provenance, has_amounts=sums.has_amounts),
    )


def _shares(found: FoundList, counts: np.ndarray, class_weights: np.ndarray | None) -> np.ndarray:
    """Counts, smoothed by their priors or else by one pseudo-row, and weighted."""
    priors = np.zeros_like(counts) if found.priors is None else found.priors
    factors = np.ones(counts.shape[1]) if class_weights is None else class_weights
    # No search chose a fixed rule's rows, or the none that such rules may leave, for differing.
    is_usual = (np.arange(len(counts)) < len(found.constraints.fixed_rules)) | ~counts.any(axis=1)
    priors = priors + np.outer(is_usual, counts.sum(axis=0) / counts.sum())
    shares = (counts + priors) * factors
    shares += ~priors.any(axis=1, keepdims=True) * (factors > 0) / counts.shape[1]
    shares /= shares.sum(axis=1, keepdims=True)
    if found.constraints.is_ordered and counts.shape[1] == 2:
        event, n_fixed = found.constraints.event, len(found.constraints.fixed_rules)
        rates = held_in_order(shares[n_fixed:, event].tolist(), found.directions[n_fixed:])
        for index in reversed(range(n_fixed)):  # A fixed rule's share gives way to the later ones.
            pick = {1: max, -1: min}.get(found.directions[index])
            rates.insert(0, pick(shares[index, event], *rates) if pick else shares[index, event])
        shares[:, event], shares[:, 1 - event] = rates, 1 - np.array(rates)
    return shares


def _short_mean(mean: float, std: float, n_cases: float) -> float:
    """The shortest number within 2% of the rows' deviation and a quarter of the mean's error."""
    if not n_cases:
        return 0.0
    slack = max(std * min(constants.ROUNDING_SLACK, 0.25 / math.sqrt(n_cases)), 2 * math.ulp(mean))
    if abs(mean) <= slack:
        return 0.0
    rounded = (float(f"{mean:.{decimals}e}") for decimals in itertools.count())
    return next(number for number in rounded if abs(number - mean) <= slack)
