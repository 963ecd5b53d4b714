"""The cluster behind each rule: the one that it was cut from, or else a box round its rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cuboidrules.cuboids.cuboid import Cluster, Cuboid, blank_cuboids
from cuboidrules.cuboids.geometry import Cuboids, Space
from cuboidrules.jit.bits import mask_of, word_of
from cuboidrules.jit.compiling import favour_size, lean_kernel
from cuboidrules.search.candidates.merging import merged_clusters
from cuboidrules.search.conditions.antecedents import NO_CLUSTER
from cuboidrules.search.problem import Problem
from cuboidrules.tables.table import MISSING


def clusters_of(
    problem: Problem,
    deciding: np.ndarray,
    outputs: Sequence[Any],
    codes: np.ndarray | None,
    members: np.ndarray,
) -> list[Cluster]:
    """One for each of `outputs`. `deciding` gives each row's, and `codes` their classes, if any.

    A merged cluster keeps those of its `members` that the finished rule still gets right. If none
    is left, it is merged again from the rule's rows.
    """
    space, fields, sample = problem.space, problem.fields, problem.sample
    n_rules, owners = len(outputs), np.minimum(deciding, len(outputs))
    if codes is not None:
        agrees = np.append(codes, -1).take(owners) == sample.target
        has_none = np.bincount(owners, agrees, n_rules + 1) == 0
        owners = np.where(agrees | has_none.take(owners), owners, n_rules)
    n_values = sample.index.values.shape[1]
    pairs = (members + n_values * np.arange(n_rules)[:, np.newaxis])[members != NO_CLUSTER]
    is_member = np.isin(sample.index.source + n_values * owners, pairs)
    is_merged = np.append(members[:, 0] != NO_CLUSTER, False)
    is_lost = is_merged & (np.bincount(owners, is_member, n_rules + 1) == 0)
    if len(rows := np.flatnonzero(is_lost.take(owners))):
        is_member[merged_clusters(problem, space.weights, rows, owners[rows], 1, len(rows))] = True
    owners = np.where(is_member | ~is_merged.take(owners), owners, n_rules)
    n_rows = np.bincount(owners, sample.copies, n_rules).round().astype(int).tolist()
    by_source = np.full(n_values, n_rules, np.uint32)
    by_source[sample.index.source] = owners
    rows = np.flatnonzero(by_source < n_rules)
    store = blank_cuboids(n_rules, len(fields), space.word_start[-1])
    ordered = space.word_start[1:] == space.word_start[:-1]
    store.lower[:, ordered], store.upper[:, ordered] = np.inf, -np.inf
    _take_in(space, sample.index.values, rows, by_source[rows], store)
    return [Cluster(outputs[i], Cuboid(fields, store, i), n_rows[i]) for i in range(n_rules)]


@lean_kernel
def _take_in(
    space: Space, values: np.ndarray, rows: np.ndarray, owners: np.ndarray, cuboids: Cuboids
) -> None:
    """Grow each row's cuboid, by min, max and OR, until it holds the row."""
    favour_size()
    lower, upper, words, missing = cuboids
    for column in range(len(values)):
        first_word = space.word_start[column]
        is_nominal = first_word < space.word_start[column + 1]
        for found in range(len(rows)):
            value, owner = values[column, np.uint64(rows[found])], owners[found]
            if value != value or (is_nominal and value == MISSING):
                missing[owner, column] = True
            elif is_nominal:
                bit = space.unlisted_bit[column] if value < 0 else int(value)
                words[owner, first_word + word_of(bit)] |= np.uint64(mask_of(bit))
            else:
                lower[owner, column] = min(lower[owner, column], value)
                upper[owner, column] = max(upper[owner, column], value)
