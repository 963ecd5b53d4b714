"""One round's candidate rules: bags of badly served rows, merged, then shortened."""

from dataclasses import dataclass

import numpy as np

from cuboidrules.cuboids.merging import merge_rows
from cuboidrules.kernels.bits import pack
from cuboidrules.kernels.bodies import MAX_TESTS
from cuboidrules.kernels.cuboids import Space
from cuboidrules.kernels.merging import Merges, MergeTest
from cuboidrules.kernels.placing import ELSE
from cuboidrules.kernels.revising import Listed
from cuboidrules.kernels.shortening import Aim, shorten
from cuboidrules.search.draft import DraftList
from cuboidrules.search.settings import Settings

_MAX_BAGS = 400
_MAX_FAILURES = 4
_MAX_FACES = 8


def propose(
    draft: DraftList,
    space: Space,
    groups: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Merges, np.ndarray, Listed] | None:
    """The merged clusters, their rows, and bodies whose origins are nodes among the clusters."""
    sample, state = draft.sample, draft.draft
    slots = draft.slots_with_else
    everyone = state.covers[ELSE]
    of_output = sample.of_output & everyone
    weights = draft.targets.weights
    sizes = np.maximum(np.bitwise_count(of_output).sum(axis=1), 1)
    masses = np.bincount(sample.outputs, weights, sample.n_outputs) + 1e-12
    if draft.regression:
        values = draft.targets.moments / np.maximum(weights, 1e-300)
        means = np.bincount(sample.outputs, draft.targets.moments, sample.n_outputs) / masses
        errors = np.abs(values + state.rates[:, 1][state.owner] / 2)
        better = np.abs(values - means[:, np.newaxis]) < errors
        wrong = np.abs(values - means[sample.outputs]) < errors / 2
        wanted = pack(better) & everyone
        unwanted = everyone & ~wanted
    else:
        winners = np.empty(len(state.order), np.uint32)
        winners[slots] = state.totals[slots].argmax(axis=1)
        wrong = winners[state.owner] != sample.outputs if len(slots) > 1 else weights > 0
        wrong_bits = pack(wrong)
        wanted = of_output & wrong_bits
        unwanted = everyone & ~of_output
        if len(slots) > 1 and settings.only_right:
            unwanted &= ~wrong_bits
    seeds = np.flatnonzero(wrong & (weights > 0))
    if not len(seeds):
        return None
    rows, bounds = _draw_bags(seeds, groups, settings, rng)

    n_wanted = np.maximum(np.bitwise_count(wanted).sum(axis=1), 1)
    n_words = np.minimum(
        np.maximum(len(everyone) * settings.probe // n_wanted, 32), len(everyone)
    ).astype(np.int64)
    other_weight = (
        (masses.sum() - masses + 1e-12) / np.maximum(sizes.sum() - sizes, 1) / (masses / sizes)
    )
    strays = (1 / settings.merge_precision - 1) / other_weight
    merge_test = MergeTest(of_output, n_words, strays, _MAX_FAILURES)
    merges = merge_rows(space, sample, rows, bounds, merge_test, draft.threads)

    n_leaves = len(rows)
    is_leaf = np.arange(2 * n_leaves) < n_leaves
    nodes = np.flatnonzero((merges.n_rows > 0) & (~is_leaf | (merges.parent < 0) | settings.leaves))[::-1]
    places = np.zeros(len(state.order), np.int64)
    if settings.context:
        places[slots] = np.arange(len(slots))
    position = np.full(2 * n_leaves + 1, len(slots) - 1)
    position[:n_leaves] = places[state.owner[rows]]
    parents = merges.parent.tolist()
    position = position.tolist()
    for node, parent in enumerate(parents):
        if position[node] < position[parent]:
            position[parent] = position[node]
    seed_table = np.column_stack(
        (nodes, np.tile(sample.outputs[rows], 2)[nodes], np.array(position)[nodes])
    )
    reaching = np.empty((len(slots), n_words.max()), np.int64)
    reaching[0] = 0
    np.bitwise_or.accumulate(state.covers[slots[:-1], : n_words.max()], out=reaching[1:])
    aim = Aim(wanted, unwanted, n_words, other_weight, ~reaching)

    bodies = np.empty((len(nodes), _MAX_FACES, MAX_TESTS, draft.width), np.int64)
    merits = np.full((len(nodes), _MAX_FACES), -np.inf)
    prints = np.zeros((len(nodes), _MAX_FACES), np.int64)

    def shorten_span(first: int, end: int) -> None:
        span = slice(first, end)
        shorten(
            space, sample.bins, sample.index.at_most, merges.cuboids, aim, seed_table[span],
            draft.max_conditions, bodies[span], merits[span], prints[span],
        )  # fmt: skip

    draft.threads.spread(
        shorten_span, len(nodes), len(nodes) * len(space.weights) * n_words.mean() * 10
    )
    keep = merits > -np.inf
    if settings.n_prefixes < 8:
        last = keep.sum(axis=1) - 1
        chosen = np.arange(8) == merits.argmax(axis=1)[:, None]
        if settings.n_prefixes > 1:
            chosen |= np.arange(8) == last[:, None]
        if settings.n_prefixes == 3:
            chosen |= np.arange(8) == (merits.argmax(axis=1)[:, None] + last[:, None]) // 2
        if settings.n_prefixes == 4:
            chosen |= np.arange(8) >= merits.argmax(axis=1)[:, None]
        keep &= chosen
    kept = np.flatnonzero(keep)
    items = kept[np.unique(prints.ravel()[kept], return_index=True)[1]]
    queue = Listed(
        bodies.reshape(-1, MAX_TESTS, draft.width)[items],
        nodes[items // _MAX_FACES],
        np.empty(len(items)),
    )
    return merges, rows, queue, int(n_words.max())


def _draw_bags(
    seeds: np.ndarray, groups: np.ndarray, settings: Settings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Random bags of the seeds, each within one group: their rows, and their bounds."""
    seeds = rng.permutation(seeds)
    seeds = seeds[np.argsort(groups[seeds], kind="stable")]
    sizes = np.bincount(groups[seeds])
    rank = np.arange(len(seeds)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    drawn = rank < settings.bag_size * max(settings.n_bags // np.count_nonzero(sizes), 1)
    starts = np.flatnonzero(rank[drawn] % settings.bag_size == 0)
    return seeds[drawn], np.append(starts, np.count_nonzero(drawn))
