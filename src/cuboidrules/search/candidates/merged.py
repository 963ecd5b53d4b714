"""Candidate rules: clusters of badly served rows, cut down to the bounds that tell most."""

from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.conditions import COLUMN
from cuboidrules.jit.bits import count_bits
from cuboidrules.search.candidates.merging import merged_clusters
from cuboidrules.search.candidates.shortening import (
    MAX_BOUNDS,
    PER_CLUSTER,
    Bounds,
    Examples,
    shorten,
)
from cuboidrules.search.conditions.antecedents import CLUSTER_ROWS, set_origin
from cuboidrules.search.problem import Problem

_FEWEST_WORDS = 16


class Wanted(NamedTuple):
    """What the next rules should cover. The arrays are by output, or by row of the sample."""

    outputs: np.ndarray  # By row.
    seeds: np.ndarray  # By row: the flags of those to merge.
    positives: np.ndarray
    negatives: np.ndarray
    negative_weight: np.ndarray
    lowers: np.ndarray  # Whether an output's rules lower the prediction: see `Constraints`.
    reaching: np.ndarray  # The bitset of the rows that reach each position of a list.
    deciding: np.ndarray  # By row: the position that decides it.


def propose(
    problem: Problem, wanted: Wanted, n_clusters: int, start: float
) -> tuple[np.ndarray, int]:
    """Antecedents, and how many words of rows hold enough of their positives.

    Clusters start at the seed rows as they come, from the share `start` of the sample on.
    """
    sample, constraints, all_words = problem.sample, problem.constraints, len(problem.everyone)
    rows, n_outputs = np.flatnonzero(wanted.seeds), len(wanted.positives)
    if not len(rows):
        return problem.blank_antecedents(0), 1
    rows = np.roll(rows, -rows.searchsorted(int(start * len(sample))))
    fewest = int(np.clip(constants.ROUND_CLUSTERS // n_outputs, *constants.OUTPUT_CLUSTERS))
    n_each = max(n_clusters // n_outputs, fewest)
    # Few rows lie far apart, which makes wide clusters, as general rules need.
    grown = merged_clusters(
        problem, problem.space.weights, rows, wanted.outputs[rows], n_each, n_each
    )
    clusters = _stopped_early(grown, n_each * n_outputs)
    outputs = wanted.outputs[clusters[:, 0]].astype(np.intp)

    n_positives = count_bits(wanted.positives) + 1
    n_words = np.clip(all_words * constants.PROBED_POSITIVES // n_positives, _FEWEST_WORDS, None)
    n_words = np.minimum(n_words, all_words)
    allowed = constraints.allowed_bounds[wanted.lowers.astype(np.intp)]
    least_share = constraints.least_rows / problem.total_support if constraints.least_rows else 0.0
    examples = Examples(
        wanted.positives, wanted.negatives, wanted.negative_weight,
        n_words, wanted.reaching, allowed, least_share,
    )  # fmt: skip
    positions = wanted.deciding[clusters].min(axis=1).astype(np.intp)
    antecedents = problem.blank_antecedents(len(clusters), PER_CLUSTER)
    antecedents[:, :, 0, COLUMN] = -1
    set_origin(antecedents, sample.index.source[clusters[:, np.newaxis]])
    n_bounds, width = 2 * len(problem.fields) + 1, problem.condition_width
    probed, prints = int(n_words[outputs].max()), np.zeros(antecedents.shape[:2], np.int64)

    def shorten_span(first: int, end: int) -> None:
        scratch = Bounds(
            np.empty((n_bounds, width), np.int64),
            np.empty((n_bounds + 2, probed), np.int64),
            np.empty((MAX_BOUNDS + 1, MAX_BOUNDS + 1, width), np.int64),
            np.empty(MAX_BOUNDS, np.int64),
        )
        own = slice(first, end)
        shorten(
            sample.bins, sample.index, sample.columns, clusters[own], outputs[own], positions[own],
            examples, constraints.max_conditions, scratch, antecedents[own], prints[own],
        )  # fmt: skip

    problem.threads.spread(shorten_span, len(clusters), 4 * len(clusters) * n_bounds * probed)
    is_made = antecedents[:, :, 0, COLUMN] >= 0
    firsts = np.unique(prints[is_made], return_index=True)[1]
    return antecedents[is_made][np.sort(firsts)], probed


def _stopped_early(grown: np.ndarray, most: int) -> np.ndarray:
    """Small clusters fit into small rules, so some stop at half their rows, a quarter, and so on.

    Where there are fewer than `most`, each is taken at several sizes.
    """
    n_sizes = CLUSTER_ROWS.bit_length()
    laps, which = np.divmod(np.arange(min(most, n_sizes * len(grown))), len(grown))
    sizes = CLUSTER_ROWS >> (laps + which)[:, np.newaxis] % n_sizes
    return np.where(np.arange(CLUSTER_ROWS) < sizes, grown[which], grown[which, :1])
