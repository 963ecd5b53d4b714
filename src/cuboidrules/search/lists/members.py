"""Grows and counts one list of a forest. Workers of any joblib backend run this."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cuboidrules import constants
from cuboidrules.analysis.cases import Weighing
from cuboidrules.analysis.summing import Observed, sums_by_group
from cuboidrules.models.rule_list import RuleList
from cuboidrules.search.lists.counting import FoundList, Labelling, finished_list
from cuboidrules.search.lists.plan import plain_objective
from cuboidrules.search.lists.rounds import grow
from cuboidrules.search.lists.state import ListState
from cuboidrules.search.problem import Problem
from cuboidrules.tables.schema import Schema


@dataclass(frozen=True)
class Bagging:
    """The table, encoded once, and all else that growing a member needs."""

    problem: Problem
    schema: Schema
    labelling: Labelling
    bag_share: float
    units: np.ndarray  # By row of the sample: 0, 1, 2, ... A bag takes all of a unit or none.

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays reach another process read-only, and the kernels take only writable ones.
        vars(self).update(deepcopy(state))

    def bag(self, seed: int) -> np.ndarray:
        """Marks the sample's rows that the member with this seed learns from."""
        n_units = int(self.units.max()) + 1
        in_bag = np.random.default_rng(seed).permutation(n_units) < self.bag_share * n_units
        return in_bag[self.units]


def grow_member(bagging: Bagging, seed: int) -> RuleList:
    problem, rng = bagging.problem, np.random.default_rng(seed + 1)
    sample, markups = problem.sample, np.ones(len(problem.fields))
    effort, penalty = constants.VALUE_MEMBER_ROUNDS, constants.VALUE_MEMBER_PENALTY
    if problem.n_classes:
        effort, penalty = constants.CLASS_MEMBER_ROUNDS, constants.CLASS_MEMBER_PENALTY
        is_dear = rng.random(len(markups)) < constants.DEAR_SHARE
        markups[sample.columns[is_dear]] = constants.DEAR_COST
    if len(sample) > constants.LARGE_MEMBER:
        effort, penalty = effort._replace(n_clusters=max(effort.n_clusters, 128)), 4 * penalty
    weights = sample.weights * bagging.bag(seed)
    own = replace(
        problem, weights=weights, penalty=problem.penalty * penalty, column_markups=markups
    )
    state = ListState(plain_objective(replace(own, first_lot=rng.random(), is_read=False)))
    grow(state, effort)
    classes = bagging.labelling.classes
    deciding = state.deciding
    n_rules = int(deciding[weights > 0].max()) + 1  # The last rule may leave nothing for ELSE.
    weighing = Weighing(weights, sample.observations * (weights > 0))
    observed = Observed(classes, sample.target, weighing)
    sums = sums_by_group(deciding.clip(0, n_rules - 1), n_rules, observed)
    found = FoundList.of(state).keep(list(range(n_rules)))
    return finished_list(found, sums, bagging.schema, bagging.labelling, 1.0)
