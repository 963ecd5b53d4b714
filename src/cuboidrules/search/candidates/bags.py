"""Merges small groups of rows with the same output, closest first."""

from typing import NamedTuple

import numpy as np

from cuboidrules.cuboids.binned_purity import BinnedRows
from cuboidrules.cuboids.cuboid import blank_cuboids
from cuboidrules.cuboids.geometry import Space, fill_elementary
from cuboidrules.cuboids.merging import Merges, merge_groups
from cuboidrules.encoding.binning import condition_width
from cuboidrules.encoding.training import Sample
from cuboidrules.jit.threads import Threads


class MergeTest(NamedTuple):
    """When a merge stands: see `BinnedRows`."""

    positives: np.ndarray
    negatives: np.ndarray
    n_words: np.ndarray
    tolerance: np.ndarray
    max_failures: int  # A cluster retires after this many failed tests.


def merge_rows(
    space: Space,
    sample: Sample,
    outputs: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    test: MergeTest,
    threads: Threads,
) -> Merges:
    """Make each of the sample's `rows` an elementary cluster, and merge within each bag.

    Bag b is rows[bounds[b]:bounds[b + 1]]. Its rows are equal in `outputs`.
    """
    n_leaves, n_columns, index = len(rows), len(space.weights), sample.index
    cuboids = blank_cuboids(2 * n_leaves, n_columns, space.word_start[-1])
    fill_elementary(space, index.values, index.source[rows].astype(np.intp), cuboids)
    n_rows = np.zeros(2 * n_leaves, np.int64)
    n_rows[:n_leaves] = 1
    of_bags = outputs[rows[bounds[:-1]]].astype(np.int64)
    merges = Merges(cuboids, bounds, of_bags, n_rows, np.full(2 * n_leaves, -1))
    width = condition_width(sample.bins)

    def merge_span(first: int, end: int) -> None:
        scratch = np.empty(width, np.int64), np.empty((2, index.at_most.shape[1]), np.int64)
        binned = BinnedRows(sample.bins, index.at_most, *test[:-1], *scratch)
        merge_groups(space, binned, None, test.max_failures, merges, first, end)

    threads.spread(merge_span, len(of_bags), n_leaves * n_columns * (128 + test.n_words.mean()))
    return merges
