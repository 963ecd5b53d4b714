"""Finishes a list from given conditions, as the learner does with those that it finds."""

from functools import partial

import numpy as np

from cuboidrules.models.cases import Weighing
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.lists.counting import (
    FoundList,
    Labelling,
    count_table,
    counted,
    finished_list,
)
from cuboidrules.tables.targets import label_tuple


def learned_list(
    antecedents, table, target, weights=None, classes=None, class_weights=None, name=None
):
    classes = None if classes is None else label_tuple(classes)
    n_lines, free = len(antecedents) + 1, Constraints(np.zeros(len(table.fields), np.int64))
    found = FoundList([*map(tuple, antecedents), ()], [0] * n_lines, None, [*range(n_lines)], free)
    found, sums = counted(
        found, partial(count_table, table, classes, target, Weighing(weights)), False
    )
    factors = None if class_weights is None else np.array(class_weights)
    labelling = Labelling(classes, factors, name, has_clusters=True)
    return finished_list(found, sums, table.schema, labelling, 1.0)
