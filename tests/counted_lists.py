"""Finishes a list from given conditions, as the learner does with those that it finds."""

from functools import partial

import numpy as np

from cuboidrules.analysis.cases import Weighing
from cuboidrules.analysis.summing import Observed
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.lists.counting import (
    FoundList,
    Labelling,
    counted,
    finished_list,
    sums_by_rule,
)
from cuboidrules.tables.targets import label_tuple


def learned_list(
    antecedents, table, target, weights=None, classes=None, class_weights=None, name=None
):
    classes = None if classes is None else label_tuple(classes)
    n_lines, free = len(antecedents) + 1, Constraints(np.zeros(len(table.fields), np.int64))
    found = FoundList([*map(tuple, antecedents), ()], [0] * n_lines, None, [*range(n_lines)], free)
    observed = Observed(classes, target, Weighing(weights))
    found, sums = counted(found, partial(sums_by_rule, table, observed), False)
    factors = None if class_weights is None else np.array(class_weights)
    labelling = Labelling(classes, factors, name, has_clusters=True)
    return finished_list(found, sums, table.schema, labelling, 1.0)
