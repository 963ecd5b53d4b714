"""The list search: rounds of merging, shortening, inserting and sweeping."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cuboidrules.cuboids.cuboid import Cluster, Cuboid, take_cuboids
from cuboidrules.cuboids.merging import members_of
from cuboidrules.encoding.training import Sample
from cuboidrules.kernels.cuboids import Space
from cuboidrules.kernels.losses import Targets
from cuboidrules.kernels.merging import Merges
from cuboidrules.kernels.revising import Price, unit_price
from cuboidrules.kernels.threads import Threads
from cuboidrules.rules.conditions import Condition
from cuboidrules.search.candidates import Proposer
from cuboidrules.search.chance import beats_chance
from cuboidrules.search.draft import DraftList
from cuboidrules.search.pricing import LEAST_SHARPENING, Pricing
from cuboidrules.search.settings import Effort, Settings
from cuboidrules.search.thresholds import conditions_of
from cuboidrules.tables.schema import Field

_NODES_PER_ROUND = 1 << 32  # An origin is a round's number times this, plus a node.
_LOG_WEIGHT = 0.25
_LEAST_LOG_WEIGHT = 0.05
_AMPLE_GAIN = 1000  # Past this, rules that only refine class shares would crowd a list.


class ListSearch:
    """Grows one list, on one sample or on several of rising size with the same bins.

    `classes` is None for regression.
    """

    draft: DraftList

    def __init__(
        self,
        space: Space,
        fields: tuple[Field, ...],
        classes: tuple[Any, ...] | None,
        settings: Settings,
        rng: np.random.Generator,
        threads: Threads,
        report: Callable[[str], None] | None = None,
    ) -> None:
        self.space, self.fields, self.classes, self.settings = space, fields, classes, settings
        self.rng, self.threads, self.report = rng, threads, report
        self._rounds: list[tuple[Merges, np.ndarray]] = []  # With each merged row's target.
        self._log_weight = _LOG_WEIGHT

    def run(self, sample: Sample, weights: np.ndarray, groups: np.ndarray) -> None:
        """Improve the list on a sample. No bag mixes `groups`, and no group mixes outputs."""
        earlier = getattr(self, "draft", None)
        effort = self.settings.effort(len(sample), is_first=earlier is None)
        draft, pricing = self._start(sample, weights)
        if earlier:
            draft.continue_from(earlier, pricing.now(1))
            draft.sweep(pricing.now(1))
        self._grow(draft, pricing, groups, effort)

        if self.settings.is_read and len(draft.slots):
            if not earlier and _may_be_inside_out(draft):
                draft, pricing = self._best_of_both_sides(draft, pricing, groups)
            draft, pricing = self._exact_if_possible(draft, pricing)
            markup = 1.0
            while len(draft.slots) and not beats_chance(pricing):
                markup *= 1.5
                draft.sweep(pricing.now(markup))
        self.draft = draft
        gained = max(pricing.loss_of_else - draft.loss, _AMPLE_GAIN)
        self._log_weight = max(_LOG_WEIGHT * _AMPLE_GAIN / gained, _LEAST_LOG_WEIGHT)

    def bodies(self) -> list[tuple[Condition, ...]]:
        """The IF part of each rule."""
        return conditions_of(*self.draft.bodies_and_gaps(), self.draft.sample.bins, self.fields)

    def clusters(self) -> list[Cluster]:
        """The merged cluster that each rule was cut from."""
        return list(map(self._cluster, self.draft.listed.origins[self.draft.slots].tolist()))

    def _start(self, sample: Sample, weights: np.ndarray) -> tuple[DraftList, Pricing]:
        draft = DraftList(sample, self._targets(sample, weights), self.settings, self.threads)
        return draft, Pricing(draft, self.space.weights, self.settings, self.rng)

    def _best_of_both_sides(
        self, draft: DraftList, pricing: Pricing, groups: np.ndarray
    ) -> tuple[DraftList, Pricing]:
        """The best of this list and lists whose rules all aim at one of two classes."""
        price = unit_price(pricing.now(1), draft.cost)
        for label in [label for label in (0, 1) if draft.thens != {label}]:
            rival, rival_pricing = self._start(draft.sample.with_own_edges(), draft.targets.weights)
            self._grow(rival, rival_pricing, groups, self.settings.small, only=label)
            if rival.loss + price * rival.cost < draft.loss + price * draft.cost - 1e-6:
                draft, pricing = rival, rival_pricing
        return draft, pricing

    def _exact_if_possible(self, draft: DraftList, pricing: Pricing) -> tuple[DraftList, Pricing]:
        """A few errors may be no noise, but only thresholds that were held to their bins."""
        if draft.regression or not 0 < draft.n_errors <= draft.cost * pricing.row_weight:
            return draft, pricing
        price = pricing.now(1)
        if price.sharpening < 2 * LEAST_SHARPENING:
            return draft, pricing
        rival, rival_pricing = self._start(draft.sample.with_own_edges(), draft.targets.weights)
        rival.continue_from(draft, price)
        rival.sweep(price._replace(sharpening=LEAST_SHARPENING))
        return (rival, rival_pricing) if rival.n_errors < 1e-6 else (draft, pricing)

    def _grow(
        self, draft: DraftList, pricing: Pricing, groups: np.ndarray, effort: Effort, only: int = -1
    ) -> None:
        proposer = Proposer(draft, self.space, groups, effort, self.settings.merge_precision)
        swept_at = None
        for markup in effort.markups:
            has_grown = self._add_rules(proposer, pricing.now(markup), only)
            if has_grown or markup != swept_at:
                draft.sweep(pricing.now(markup))
                swept_at = markup
            if self.report:
                sizes = f"{len(draft.slots)} rules on {len(draft.sample):,} rows"
                self.report(f"round {len(self._rounds)}: {sizes}")

    def _add_rules(self, proposer: Proposer, price: Price, only: int) -> bool:
        candidates = proposer.propose(self.rng, only)
        if candidates is None:
            return False
        draft, queue = proposer.draft, candidates.queue
        queue.origins[:] += len(self._rounds) * _NODES_PER_ROUND
        self._rounds.append((candidates.merges, draft.sample.target[candidates.rows]))
        return draft.insert(queue, candidates.n_words, price, proposer.effort.patience)

    def _cluster(self, origin: int) -> Cluster:
        number, node = divmod(origin, _NODES_PER_ROUND)
        merges, target = self._rounds[number]
        members = members_of(merges, node)
        output = self.classes[target[members[0]]] if self.classes else float(target[members].mean())
        cuboid = Cuboid(self.fields, take_cuboids(merges.cuboids, [node]), 0)
        return Cluster(output, cuboid, len(members))

    def _targets(self, sample: Sample, weights: np.ndarray) -> Targets:
        if self.classes:
            return Targets(sample.outputs, weights, np.empty(0), self._log_weight)
        # Shifted and scaled before any sum, so that equal, huge and tiny targets survive.
        standard = sample.target - sample.target[weights.argmax()]
        standard /= np.abs(standard).max() or 1
        standard -= standard @ weights / weights.sum()
        standard /= np.sqrt(standard**2 @ weights / weights.sum()) or 1
        return Targets(np.zeros(len(sample), np.uint32), weights, weights * standard, 0.0)


def _may_be_inside_out(draft: DraftList) -> bool:
    """Whether rules for one of two classes alone could say the same in fewer conditions.

    A list that starts with the wrong class cannot mend that one rule at a time. On a small, noisy
    table more searching would only fit more noise.
    """
    if draft.regression or draft.sample.n_outputs != 2 or not 2 <= len(draft.slots) <= 12:
        return False
    n_rows = len(draft.sample)
    return n_rows >= 2000 or draft.n_errors <= 0.005 * n_rows
