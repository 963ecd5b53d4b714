"""Cuts merged cuboids down to the few bounds that matter."""

from typing import NamedTuple

import numpy as np

from cuboidrules.encoding.conditions import COLUMN, HAS_LOWER, HAS_UPPER, passing_codes, run_of
from cuboidrules.encoding.index import Bins, Index
from cuboidrules.jit.bits import as_int, copy, count_both, intersect
from cuboidrules.jit.compiling import favour_size, helper, lean_kernel
from cuboidrules.search.candidates.merging import component_of
from cuboidrules.search.conditions.antecedents import describe, open_bounds

MAX_BOUNDS = 8
PER_CLUSTER = 2  # Candidates: its best prefix, and its longest.
_HALF_ROW = 0.5  # Added to every count, so that no ratio is 0 / 0.
_ODD = 0x2545F4914F6CDD1D


class Examples(NamedTuple):
    """The rows that a new rule for each output should cover, and those that it should not."""

    positives: np.ndarray  # int64, (n_outputs, n_words)
    negatives: np.ndarray  # the same
    negative_weight: np.ndarray  # float64, (n_outputs,): a negative's weight, over a positive's
    n_words: np.ndarray  # int64, (n_outputs,): how many words of rows to look at
    reaching: np.ndarray  # int64, (n_rules + 1, n_words): the rows that reach each position
    allowed_bounds: np.ndarray  # int64, (n_outputs, n_columns): see `Allowed.bounds`
    least_share: float  # Of all rows, that a rule must cover.


class Bounds(NamedTuple):
    """One thread's scratch space: a cuboid's one-sided bounds and symbol sets."""

    conditions: np.ndarray  # int64, (2 * n_columns, condition width)
    masks: np.ndarray  # int64, (2 * n_columns + 2, n_words): the rows that pass each
    prefixes: np.ndarray  # int64, (MAX_BOUNDS + 1, MAX_BOUNDS + 1, condition width)
    prints: np.ndarray  # int64, (MAX_BOUNDS,): equal for equal sets of rows


@helper
def _grow_prefixes(
    bins: Bins,
    bounds: Bounds,
    n_bounds: int,
    positives: np.ndarray,
    negatives: np.ndarray,
    negative_weight: float,
    max_conditions: int,
    least_covered: float,
) -> tuple[int, int]:
    """Add the bound with the best FOIL gain, again and again.

    Returns how many prefixes there are, and the one that gains most information net of its size.
    """
    favour_size()
    conditions, masks, prefixes, prints = bounds
    n_good = count_both(positives, positives) + _HALF_ROW
    n_bad = count_both(negatives, negatives) * negative_weight + _HALF_ROW
    prior = precision = np.log(n_good / (n_good + n_bad))
    n_prefixes, best_prefix, best_merit, size = 0, 0, -np.inf, 0
    growing = prefixes[MAX_BOUNDS]
    while n_prefixes < MAX_BOUNDS and n_bad > _HALF_ROW:
        # Until something is gained, any narrowing will do: in XOR no single bound gains.
        best_gain, best = 0.0 if precision > prior + 1e-9 else -np.inf, -1
        wider_bad = n_bad
        for bound in range(n_bounds):
            good = count_both(positives, masks[bound]) + _HALF_ROW
            if -good * precision > best_gain:
                n_negatives = count_both(negatives, masks[bound])
                bad = n_negatives * negative_weight + _HALF_ROW
                gain = good * (np.log(good / (good + bad)) - precision)
                if (
                    gain > best_gain + 1e-9
                    and bad < wider_bad
                    and good + n_negatives > least_covered
                ):
                    best_gain, best, n_good, n_bad = gain, bound, good, bad
        if best < 0:
            break
        position = 0
        while position < size and growing[position, COLUMN] != conditions[best, COLUMN]:
            position += 1
        if position == size:
            copy(conditions[best], growing[size])
            size += 1
        intersect(conditions[best], growing[position])
        n_conditions = 0
        for position in range(size):
            copy(growing[position], prefixes[n_prefixes, position])
            n_conditions += describe(bins, growing[position])[0]
        prefixes[n_prefixes, size, COLUMN] = -1
        if n_conditions > max_conditions:
            break
        fingerprint = 0
        for word in range(len(positives)):
            positives[word] &= masks[best, word]
            negatives[word] &= masks[best, word]
            fingerprint = (fingerprint + (positives[word] | negatives[word])) * _ODD
            fingerprint ^= fingerprint >> 32
        prints[n_prefixes] = fingerprint
        precision = np.log(n_good / (n_good + n_bad))
        merit = n_good * (precision - prior) - n_conditions
        if merit > best_merit:
            best_merit, best_prefix = merit, n_prefixes
        n_prefixes += 1
    return n_prefixes, best_prefix


@lean_kernel
def shorten(
    bins: Bins,
    index: Index,
    columns: np.ndarray,
    clusters: np.ndarray,
    outputs: np.ndarray,
    positions: np.ndarray,
    examples: Examples,
    max_conditions: int,
    bounds: Bounds,
    antecedents: np.ndarray,
    prints: np.ndarray,
) -> None:
    """Cut candidates from clusters. Those with equal `prints` cover the same examples.

    `positions` holds the first rule that decides one of a cluster's rows. Rows that earlier rules
    decide are ignored, as a new rule can go just before that one.
    """
    favour_size()
    conditions, masks, prefixes, _ = bounds
    for cluster in range(len(clusters)):
        output = outputs[cluster]
        n_words = examples.n_words[output]
        positives, negatives = masks[-1][:n_words], masks[-2][:n_words]
        for word in range(n_words):
            reaching = examples.reaching[positions[cluster], word]
            positives[word] = examples.positives[output, word] & reaching
            negatives[word] = examples.negatives[output, word] & reaching
        n_bounds, n_negatives = as_int(0), count_both(negatives, negatives)
        for column in columns:
            low, high = conditions[n_bounds], conditions[n_bounds + 1]
            component_of(bins, index.codes, clusters[cluster], column, low)
            two_sided = not bins.nominal[column] and run_of(low)[0] >= bins.lowest[column]
            if two_sided:
                copy(low, high)
                open_bounds(bins, as_int(HAS_UPPER), low)
                open_bounds(bins, as_int(HAS_LOWER), high)
            for bound in range(n_bounds, n_bounds + 1 + two_sided):
                mask, condition = masks[n_bounds][:n_words], conditions[bound]
                if describe(bins, condition)[2] & ~examples.allowed_bounds[output, column]:
                    continue
                passing_codes(bins.start, index.at_most, condition, mask)
                if count_both(negatives, mask) < n_negatives:
                    copy(condition, conditions[n_bounds])
                    n_bounds += 1

        weight = examples.negative_weight[output]
        least_covered = examples.least_share * n_words * 64
        n_prefixes, best = _grow_prefixes(
            bins, bounds, n_bounds, positives, negatives, weight, max_conditions, least_covered
        )
        for place in range(PER_CLUSTER if n_prefixes else 0):
            prefix = n_prefixes - 1 if place else best
            prints[cluster, place] = bounds.prints[prefix]
            for position in range(MAX_BOUNDS + 1):
                copy(prefixes[prefix, position], antecedents[cluster, place, position])
