"""Adds up a labelled table by deciding rule."""

from functools import partial
from typing import Any

import numpy as np

from cuboidrules.models.cases import Weighing, weigh_rows
from cuboidrules.models.editing import as_regression
from cuboidrules.models.measuring import add_up
from cuboidrules.models.sums import ClassSums, Sums, ValueSums
from cuboidrules.tables.cells import in_order, is_number
from cuboidrules.tables.targets import (
    ContinuousTargetError,
    label_tuple,
    read_labels,
    read_values,
)
lazy from cuboidrules.models.rule_list import RuleList

# More whole numbers than this, that no typed THEN names, are quantities and not further classes.
_MOST_NEW_NUMBERS = 20


def sums_by_rule(model: RuleList, X: Any, y: Any, sample_weight: Any) -> Sums:
    """Class sums list the rules' classes and any that only y has."""
    sums = add_up(model, partial(_sum_table, model), X, y, sample_weight)
    return sums.over(_all_classes(model, sums.classes)) if isinstance(sums, ClassSums) else sums


def _sum_table(model: RuleList, X: Any, y: Any, weights: np.ndarray | None) -> Sums:
    deciding, n_rules = model.apply(X), len(model.rules) + 1
    if model.classes is None:
        values = read_values(y, len(deciding))
        weighing = weigh_rows(model, X, values, weights)
        return ValueSums.of(deciding, n_rules, values, weighing, model.outputs)
    classes, codes = read_labels(y, len(deciding))
    weighing = Weighing() if weights is None else weigh_rows(model, X, codes, weights)
    return ClassSums.of(deciding, n_rules, label_tuple(classes), codes, weighing)


def _all_classes(model: RuleList, found: tuple[Any, ...]) -> tuple[Any, ...]:
    known = model.classes or ()
    new = set(found) - set(known)
    if not new:
        return known
    if (
        len(new) > _MOST_NEW_NUMBERS
        and all(map(is_number, new))
        and as_regression(model) is not None
    ):
        raise ContinuousTargetError("The target holds quantities, not classes.")
    is_other_type = isinstance(found[0], str) != isinstance(known[0], str)
    if len(new) == len(found) and (is_other_type or (len(new) > 1 and len(known) > 1)):
        raise ValueError(
            f"The target holds labels such as {found[0]!r}, and none of the rules' classes, such "
            f"as {known[0]!r}. Convert the target to the rules' own labels."
        )
    return tuple(in_order([*known, *new]))
