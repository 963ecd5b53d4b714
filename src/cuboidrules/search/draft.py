"""The list under search, on one sample. Python steers it; `kernels.revising` does the work."""

import threading

import numpy as np

from cuboidrules.cuboids.merging import test_width
from cuboidrules.encoding.training import Sample
from cuboidrules.kernels import revising
from cuboidrules.kernels.bits import pack
from cuboidrules.kernels.bodies import MAX_TESTS
from cuboidrules.kernels.gaps import bound_gaps
from cuboidrules.kernels.losses import Targets, renew
from cuboidrules.kernels.placing import ELSE, Draft, Tally
from cuboidrules.kernels.revising import Listed, Price, revise
from cuboidrules.kernels.sharpening import N_SLICES
from cuboidrules.kernels.threads import Threads
from cuboidrules.kernels.tuning import Bench

MAX_RULES = 4000
NO_LIMIT = 1 << 40
_SPARE_RULES = 3  # Past `max_rules`, so that a better rule can push out a worse one.


class DraftList:
    """Starts as ELSE alone. Rows of weight 0 take no part."""

    def __init__(
        self,
        sample: Sample,
        targets: Targets,
        max_rules: int | None,
        max_conditions: int | None,
        threads: Threads,
    ) -> None:
        self.sample, self.targets, self.threads = sample, targets, threads
        self.regression = len(targets.moments) > 0
        self.max_rules = min(MAX_RULES if max_rules is None else max_rules, len(sample))
        self.max_conditions = max_conditions or NO_LIMIT
        n_slots = min(self.max_rules, MAX_RULES) + _SPARE_RULES + 2
        n_totals = 2 if self.regression else sample.n_outputs
        self.draft = draft = Draft(
            order=np.arange(n_slots),
            n_rules=np.zeros(1, np.int64),
            covers=np.empty((n_slots, sample.index.at_most.shape[1]), np.int64),
            owner=np.zeros(len(sample), np.uint32),
            n_owned=np.empty(n_slots, np.int64),
            totals=np.empty((n_slots, n_totals)),
            rates=np.empty((n_slots, n_totals)),
            losses=np.empty(n_slots),
            costs=np.zeros(n_slots),
        )
        draft.covers[ELSE] = pack(targets.weights > 0)
        draft.n_owned[ELSE] = np.count_nonzero(targets.weights)
        draft.totals[ELSE] = np.bincount(targets.labels, targets.weights, n_totals)
        if self.regression:
            draft.totals[ELSE, 1] = targets.moments.sum()
        draft.losses[ELSE] = renew(targets, draft.totals[ELSE], draft.rates[ELSE])
        self.loss_of_else = float(draft.losses[ELSE])
        self.width = test_width(sample.bins)
        self.listed = Listed(
            np.empty((n_slots, MAX_TESTS, self.width), np.int64),
            np.empty(n_slots, np.int64),
            np.empty(n_slots),
        )
        self._scratch: dict[int, tuple[Tally, Bench, np.ndarray, np.ndarray]] = {}

    @property
    def slots(self) -> np.ndarray:
        """The IF rules' slots, in order."""
        return self.draft.order[: self.draft.n_rules[0]].copy()

    @property
    def slots_with_else(self) -> np.ndarray:
        return self.draft.order[: self.draft.n_rules[0] + 1].copy()

    def rules(self) -> Listed:
        slots = self.slots
        return Listed(*(array[slots] for array in self.listed))

    def load(self, rules: Listed) -> None:
        """Append rules as they are, such as those found on a smaller sample."""
        self._revise(revising.LOAD, rules, np.arange(len(rules.bodies)), Price(0.0, 0.0, 0.0))

    def score(self, queue: Listed, items: np.ndarray, price: Price, n_words: int, polish: bool = False) -> None:
        """Set the worth of some candidates, after tuning them if `polish`. The list stays."""
        action = revising.POLISH if polish else revising.SCORE
        self.threads.spread(
            lambda first, end: self._revise(action, queue, items[first:end], price, n_words),
            len(items),
            len(items) * len(self.sample) * (len(self.sample.bins.nominal) if polish else 1),
        )

    def insert(self, queue: Listed, items: np.ndarray, price: Price, patience: int) -> None:
        """Tune and insert candidates, best first, until `patience` of them have not paid."""
        if len(items):
            self._revise(revising.INSERT, queue, items, price, patience)

    def sweep(self, price: Price) -> bool:
        """Take out, tune and put back or drop each rule, last first. True if any changed."""
        slots = self.slots[::-1].copy()
        changes: list[int] = []
        Threads().spread(
            lambda first, end: changes.append(
                self._revise(revising.SWEEP, self.listed, slots[first:end], price)
            ),
            len(slots),
            len(slots) * self.sample.index.codes.size,
        )
        return any(changes)

    def trim(self, price: Price) -> None:
        """Drop the least useful rules until `max_rules` holds."""
        while len(slots := self.slots) > self.max_rules:
            weakest = slots[[self.listed.worths[slots].argmin()]]
            self._revise(revising.REMOVE, self.listed, weakest, price)
            self.sweep(price)

    def gaps(self, bodies: np.ndarray) -> np.ndarray:
        """The leeway of each bound in the bodies: see `bound_gaps`."""
        gaps = np.empty((len(bodies), MAX_TESTS, 2, 2))
        gaps[:] = -np.inf, np.inf
        everyone = self.draft.covers[ELSE].copy()
        bench = self._own_scratch()[1]
        bound_gaps(self.sample.bins, self.sample.index, bodies, bench, everyone, gaps)
        return gaps

    def _revise(
        self, action: int, queue: Listed, items: np.ndarray, price: Price, patience: int = 0
    ) -> int:
        return revise(
            action,
            self.sample.bins,
            self.sample.index,
            self.targets,
            self.draft,
            self.listed,
            queue,
            items,
            price,
            self.max_conditions,
            len(self.draft.order) - 2,
            patience,
            *self._own_scratch(),
        )

    def _own_scratch(self) -> tuple[Tally, Bench, np.ndarray, np.ndarray]:
        thread = threading.get_ident()
        if thread not in self._scratch:
            n_rows, n_words = len(self.sample), self.draft.covers.shape[1]
            n_slots, n_totals = self.draft.totals.shape
            rows = np.empty(n_rows, np.uint32)
            self._scratch[thread] = (
                Tally(
                    rows,
                    np.zeros((n_slots, n_totals)),
                    np.zeros(n_slots, np.int64),
                    np.empty((4, n_totals)),
                ),
                Bench(
                    np.empty((MAX_TESTS, n_words), np.int64),
                    np.empty((MAX_TESTS + 1, n_words), np.int64),
                    np.empty((3, n_words), np.int64),
                    rows,
                    np.empty(n_rows),
                    np.empty(len(self.sample.bins.edges)),
                    np.empty((3, self.width), np.int64),
                ),
                np.empty((2, n_words), np.int64),
                np.empty((2, N_SLICES)),
            )
        return self._scratch[thread]
