"""The list search: rounds of merging, shortening, inserting and sweeping."""

from collections.abc import Callable

import numpy as np

from cuboidrules.cuboids.cuboid import Cluster, Cuboid, take_cuboids
from cuboidrules.cuboids.merging import members_of
from cuboidrules.encoding.training import Sample
from cuboidrules.kernels.cuboids import Space
from cuboidrules.kernels.losses import Targets
from cuboidrules.kernels.merging import Merges
from cuboidrules.kernels.threads import Threads
from cuboidrules.rules.conditions import Condition
from cuboidrules.search.candidates import propose
from cuboidrules.search.draft import DraftList
from cuboidrules.search.pricing import price_of
from cuboidrules.search.settings import Settings
from cuboidrules.search.thresholds import conditions_of
from cuboidrules.tables.schema import Field

_NODES_PER_ROUND = 1 << 32  # An origin is a round's number times this, plus a node.


class ListSearch:
    """Grows one list, on one sample or on several of rising size with the same bins.

    `classes` is None for regression.
    """

    def __init__(
        self,
        space: Space,
        fields: tuple[Field, ...],
        classes: tuple | None,
        settings: Settings,
        rng: np.random.Generator,
        threads: Threads,
        report: Callable[[str], None] | None = None,
    ) -> None:
        self.space, self.fields, self.classes, self.settings = space, fields, classes, settings
        self.rng, self.threads, self.report = rng, threads, report
        self._rounds: list[tuple[Merges, np.ndarray]] = []  # With each merged row's target.
        self._draft: DraftList | None = None

    def run(self, sample: Sample, weights: np.ndarray, groups: np.ndarray) -> None:
        """Improve the list on a sample. No bag mixes `groups`, and no group mixes outputs."""
        settings, earlier = self.settings, self._draft
        import dataclasses
        if len(sample) > 20000: settings = self.settings = dataclasses.replace(settings, leaves=True, n_bags=8)
        if earlier:
            import dataclasses; settings = dataclasses.replace(settings, log_weight=settings.late_log)
        draft = self._draft = DraftList(
            sample,
            _targets(sample, weights, settings, regression=self.classes is None),
            settings.max_rules,
            settings.max_conditions,
            self.threads,
        )
        markups = settings.late_markups if earlier else settings.markups
        if earlier:
            draft.load(earlier.rules())
            draft.sweep(price_of(draft, settings, markups[0]))
        for markup in markups:
            self._add_rules(draft, groups, markup)
            for _ in range(settings.n_sweeps):
                price = price_of(draft, settings, markup)
                if not draft.sweep(price):
                    break
            draft.trim(price)
            if self.report:
                self.report(
                    f"round {len(self._rounds)}: {len(draft.slots)} rules on {len(sample):,} rows"
                )

    def bodies(self) -> list[tuple[Condition, ...]]:
        """The IF part of each rule."""
        assert self._draft
        bodies, bins = self._draft.rules().bodies, self._draft.sample.bins
        pairs = zip(bodies, self._draft.gaps(bodies), strict=True)
        return [conditions_of(body, gaps, bins, self.fields) for body, gaps in pairs]

    def clusters(self) -> list[Cluster]:
        """The merged cluster that each rule was cut from."""
        assert self._draft
        return [self._cluster(origin) for origin in self._draft.rules().origins.tolist()]

    def _add_rules(self, draft: DraftList, groups: np.ndarray, markup: float) -> None:
        settings = self.settings
        proposal = propose(draft, self.space, groups, settings, self.rng)
        if proposal is None:
            return
        merges, rows, queue, n_words = proposal
        queue.origins[:] += len(self._rounds) * _NODES_PER_ROUND
        self._rounds.append((merges, draft.sample.target[rows]))
        price = price_of(draft, settings, markup)
        items = np.arange(len(queue.bodies))
        draft.score(queue, items, price, max(settings.score_words, n_words))
        if settings.n_polished:
            best = np.argsort(-queue.worths, kind="stable")[: settings.n_polished]
            draft.score(queue, best, price, 0, polish=True)
        draft.insert(queue, items, price, settings.patience)

    def _cluster(self, origin: int) -> Cluster:
        number, node = divmod(origin, _NODES_PER_ROUND)
        merges, target = self._rounds[number]
        members = members_of(merges, node)
        output = self.classes[target[members[0]]] if self.classes else float(target[members].mean())
        cuboid = Cuboid(self.fields, take_cuboids(merges.cuboids, [node]), 0)
        return Cluster(output, cuboid, len(members))


def _targets(sample: Sample, weights: np.ndarray, settings: Settings, regression: bool) -> Targets:
    if not regression:
        return Targets(sample.outputs, weights, np.empty(0), settings.error_weight, settings.log_weight)
    # Scaled before squaring, so that huge and tiny targets survive.
    standard = sample.target / (np.abs(sample.target).max() or 1)
    if np.ptp(standard[weights > 0]) == 0:
        standard[:] = 0
    standard -= np.average(standard, weights=weights)
    standard /= np.sqrt(np.average(standard**2, weights=weights)) or 1
    return Targets(np.zeros(len(sample), np.uint32), weights, weights * standard, 0.0, 0.0)
