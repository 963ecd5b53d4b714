"""The list under search. `rounds` changes it, through the few steps here."""

import math
import threading
from typing import NamedTuple

import numpy as np

from cuboidrules.jit.bits import pack
from cuboidrules.search.candidates.covers import SIZE, covers_of
from cuboidrules.search.lists.objective import Objective, Standing
from cuboidrules.search.lists.placing import ELSE, Price, Scratch, Slots, assess, hand_over
from cuboidrules.search.lists.veto import NOTES, Veto, first_breach, note_rule

_SPARE_RULES = 4  # Past `max_rules`, so that a better rule can push out a worse one.
_NO_PRICE = Price(0.0, 0.0, 0.0)


class Placement(NamedTuple):
    """Where an antecedent would go. Its arrays hold only until the next one is assessed."""

    position: int
    unit_price: float
    size: int  # As printed.
    cost: float
    direction: int
    gain: float  # Net of its cost; -inf if it is vetoed everywhere.
    cover: np.ndarray
    reaching: np.ndarray
    totals: np.ndarray
    rates: np.ndarray


class Snapshot(NamedTuple):
    """The learned rules. They can be restored on any sample with the same bins, under any loss."""

    antecedents: np.ndarray
    gains: np.ndarray


class ListState:
    """Starts as the user's fixed rules, if any, and ELSE."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.problem = objective, objective.problem
        problem, constraints = self.problem, self.problem.constraints
        sample, n_totals = problem.sample, objective.n_totals
        n_slots = min(constraints.max_rules, len(sample)) + len(constraints.fixed_rules)
        n_slots += _SPARE_RULES + 1
        # Support is counted in whole parts of a row, so that its sums are exact.
        support, parts = (
            np.ones(len(sample), np.uint32),
            2.0 ** (30 - math.frexp(constraints.least_rows)[1]),
        )
        if constraints.least_rows:
            support = np.ceil(constraints.row_support(sample) * parts).clip(1, 2**31)
        self.slots = Slots(
            order=np.arange(n_slots),
            n_rules=np.zeros(1, np.int64),
            covers=np.empty((n_slots, len(problem.everyone)), np.int64),
            owner=np.empty(len(sample), np.uint32),
            row_support=support.astype(np.uint32, copy=False),
            support=np.empty(n_slots, np.int64),
            totals=np.empty((n_slots, n_totals)),
            rates=np.zeros((n_slots, n_totals)),
            losses=np.zeros(n_slots),
            costs=np.zeros(n_slots),
            directions=np.zeros(n_slots, np.int64),
        )
        self.antecedents, self.gains = problem.blank_antecedents(n_slots), np.empty(n_slots)
        self.sizes = np.empty(n_slots, np.int64)
        self._scratch: dict[int, Scratch] = {}
        self._gain, self.scratch = np.empty(1), self._own_scratch()
        self._views = self.scratch.masks[0], *self.scratch.sums[2:]
        self.clear()
        self.loss_of_start, self.n_rounds = self.loss, 0
        rest = self.slots.totals[ELSE, -1] - (constraints.budget + 1e-9) * problem.n_rows
        self.veto = Veto(
            float(constraints.least_rows * parts),
            int(constraints.is_falling),
            self.n_fixed,
            *objective.ordered_totals,
            least_rest=rest,
            applies=bool(constraints.least_rows or constraints.is_ordered or self.n_fixed),
        )
        self._fixed = objective.loss, objective.rows, self.slots, self.veto

    def __len__(self) -> int:
        """The number of IF rules, fixed ones included."""
        return self.slots.n_rules.item()

    @property
    def learned(self) -> np.ndarray:
        """The slots of the learned rules, in order."""
        return self.slots.order[self.n_fixed : len(self)].copy()

    @property
    def listed(self) -> np.ndarray:
        """The slots of all rules, in order, and last that of ELSE."""
        return self.slots.order[: len(self) + 1]

    @property
    def is_full(self) -> bool:
        return len(self) + 1 == len(self.slots.order)

    @property
    def loss(self) -> float:
        return float(self.slots.losses[self.listed].sum() - self.objective.least_loss)

    @property
    def cost(self) -> float:
        return float(self.slots.costs[self.listed].sum())

    @property
    def standing(self) -> Standing:
        loss, listed = max(self.loss, 0.0), self.listed
        gained = max(self.loss_of_start - loss, 0.0)
        return Standing(loss, gained, self.slots.totals[listed])

    @property
    def deciding(self) -> np.ndarray:
        """The position of the rule that decides each row."""
        positions = np.zeros(self.listed.max() + 1, np.intp)
        positions[self.listed] = np.arange(len(self) + 1)
        return positions.take(self.slots.owner)

    def reaching(self) -> np.ndarray:
        """The rows that reach each position, as bitsets."""
        covers = self.slots.covers
        taken = np.bitwise_or.accumulate(covers[self.listed[:-1]])
        return np.vstack([covers[ELSE], covers[ELSE] & ~taken])

    def price(self, markup: float = 1.0) -> Price:
        """The price for the list as it stands."""
        return self.objective.price(self.standing, markup)

    def under(self, objective: Objective) -> ListState:
        """The same rules under another objective, on any sample with the same bins."""
        state = ListState(objective)
        state.restore(self.snapshot())
        state.repair()
        state.n_rounds = self.n_rounds
        return state

    def snapshot(self) -> Snapshot:
        return Snapshot(self.antecedents[self.learned], self.gains[self.learned])

    def restore(self, snapshot: Snapshot) -> None:
        """Hold these rules, as they are. Those that decide no row here are left out."""
        if len(self.learned):
            self.clear()
        for antecedent, gain in zip(*snapshot, strict=True):
            placement = self.place(antecedent, _NO_PRICE)
            rest = pack(self.slots.owner == ELSE) & self.problem.everyone
            self.put_in(
                antecedent, placement._replace(position=len(self), reaching=rest, gain=gain)
            )

    def clear(self) -> None:
        """Drop all learned rules."""
        slots, problem = self.slots, self.problem
        slots.order[: len(self) + 1], slots.n_rules[0] = np.sort(self.listed), 0
        slots.owner[:], slots.covers[ELSE] = ELSE, problem.everyone
        slots.support[ELSE] = slots.row_support.sum(where=problem.weights > 0)
        slots.totals[ELSE] = self.objective.output_totals.sum(axis=0)
        self._hand_over(np.zeros_like(problem.everyone), 0)
        for rule in problem.constraints.fixed_rules:
            cover = pack(rule.covers[problem.sample.rows]) & problem.everyone
            # A class share can give way to the learned rules, but a written number cannot.
            direction = 0 if problem.n_classes else rule.direction
            self._insert(len(self), cover, pack(slots.owner == ELSE), 0.0, direction)
        self.n_fixed = len(self)

    def score(self, antecedents: np.ndarray, n_words: int, price: Price) -> np.ndarray:
        """The net gain of some candidates, as the first `n_words` words of rows tell it."""
        problem, gains = self.problem, np.empty(len(antecedents))
        rows = problem.everyone[:n_words]

        def score_span(first: int, end: int) -> None:
            covers, measures = covers_of(problem, antecedents[first:end], rows)
            own, sizes = gains[first:end], measures[:, SIZE]
            assess(*self._fixed, price, covers, measures, self._own_scratch(), own)
            own[(sizes == 0) | (sizes > problem.constraints.max_conditions)] = -np.inf

        problem.threads.spread(score_span, len(gains), len(gains) * n_words * 64)
        return gains

    def place(self, antecedent: np.ndarray, price: Price) -> Placement:
        """Find the best position of an antecedent that is not in the list."""
        covers, measures = covers_of(self.problem, antecedent[np.newaxis], self.problem.everyone)
        position, unit = assess(*self._fixed, price, covers, measures, self.scratch, self._gain)
        [[size, cost, direction]] = measures.tolist()
        gain = self._gain.item() if 0 < size <= self.problem.constraints.max_conditions else -np.inf
        return Placement(
            position, unit, int(size), cost, int(direction), gain, covers[0], *self._views
        )

    def put_in(self, antecedent: np.ndarray, placement: Placement) -> None:
        """Insert a rule. Later ones that it leaves with no rows go."""
        slot = self.slots.order[len(self) + 1]
        self.antecedents[slot], self.gains[slot] = antecedent, placement.gain
        self.sizes[slot] = placement.size
        direction = placement.direction or self.problem.constraints.is_falling
        self._insert(
            placement.position, placement.cover, placement.reaching, placement.cost, direction
        )

    def take_out(self, position: int) -> None:
        """Remove a rule. Its rows fall to the rules after it."""
        slots = self.slots
        earlier = np.bitwise_or.reduce(slots.covers[slots.order[:position]])
        self._hand_over(slots.covers[slots.order[position]] & ~earlier, position + 1)

    def repair(self) -> None:
        """Drop learned rules until no constraint is broken, as it may be once a rule has gone."""
        while len(self) > self.n_fixed and (breach := self.first_breach()) >= 0:
            self.take_out(breach if self.n_fixed <= breach < len(self) else len(self) - 1)

    def first_breach(self) -> int:
        """The position of the first rule that breaks a constraint, or -1."""
        if not self.veto.applies:
            return -1
        slots, notes = self.slots, self.scratch.notes[: len(self) + 1]
        for slot, note in zip(self.listed.tolist(), notes, strict=True):
            support, direction = float(slots.support[slot]), int(slots.directions[slot])
            note_rule(self.veto, slots.totals[slot], support, direction, note)
        return first_breach(self.veto, notes)

    def _insert(
        self, position: int, cover: np.ndarray, reaching: np.ndarray, cost: float, direction: int
    ) -> None:
        slots, end = self.slots, len(self) + 1
        slot = slots.order[end]
        slots.order[position + 1 : end + 1] = slots.order[position:end]
        slots.order[position], slots.n_rules[0], slots.covers[slot] = slot, end, cover
        slots.support[slot], slots.totals[slot] = 0, 0.0
        slots.costs[slot], slots.directions[slot] = cost, direction
        self._hand_over(cover & reaching, position)

    def _hand_over(self, rows: np.ndarray, position: int) -> None:
        objective = self.objective
        hand_over(objective.loss, objective.rows, self.slots, rows, position, self.scratch)

    def _own_scratch(self) -> Scratch:
        thread, (n_slots, n_totals) = threading.get_ident(), self.slots.totals.shape
        if thread not in self._scratch:
            self._scratch[thread] = Scratch(
                rows=np.empty(len(self.slots.owner), np.uint32),
                taken=np.zeros((n_slots, n_totals)),
                support_taken=np.zeros(n_slots, np.int64),
                sums=np.zeros((4, n_totals)),
                masks=np.empty((2, self.slots.covers.shape[1]), np.int64),
                notes=np.empty((n_slots + 1, len(NOTES))),
            )
        return self._scratch[thread]
