"""Lays out a model and its columns' options as the arrays that the kernels search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cuboidrules.analysis.what_if import kernels
from cuboidrules.analysis.what_if.options import Options
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.slots import ColumnSlots, SlotLayout
from cuboidrules.models.terms import LinearTerm, count_steps

_BLOCK_CELLS = 2**18
_HIGHEST_POWER = 20  # Higher ones would underflow, and hardly change which row is nearest.
_PREFERENCE = 1e-10  # Each later option costs this much more, which only settles ties.


class Block(NamedTuple):
    """Rows that one call of a kernel searches."""

    rows: np.ndarray
    costs: list[np.ndarray]  # For each column: (n_rows, n_options).
    own_slots: np.ndarray
    chosen: np.ndarray  # The kernel fills it in.


class Search(ABC):
    """Finds each row's option in each column: 0 keeps its value, and 1 is the first new one."""

    def __init__(self, model: PrintedModel, slots: SlotLayout, options: Sequence[Options]) -> None:
        self.power, self.n_unsettled = min(model.provenance.p or 1, _HIGHEST_POWER), 0
        n_bytes = (slots.size + 7) // 8
        packed = b"".join(rule.to_bytes(n_bytes, "little") for rule in slots.passing)
        bits = np.frombuffer(packed, np.uint8).reshape(-1, n_bytes)
        self.passes = np.unpackbits(bits, 1, slots.size, "little").astype(bool)
        named = ({condition.column for condition in tests} for tests in model._antecedents)
        tests = np.array([[name in own for name in model.columns] for own in named])
        self.sequence = self._sequence(tests, options)
        self.tests = tests[:, self.sequence]
        self.columns = [(slots.columns[column], options[column]) for column in self.sequence]
        self.first = np.cumsum([0, *(len(new.places) + 1 for _, new in self.columns)])
        self.slots = _joined(_slots(column, new.places) for column, new in self.columns)

    def run(self, rows: np.ndarray, is_wanted: np.ndarray, last_resort: bool) -> np.ndarray:
        """`is_wanted` marks classes. A row that can get none of them has -1 in every column."""
        chosen = np.full((len(rows), len(self.columns)), -1)
        n_block = max(_BLOCK_CELLS // int(self.first[-1]), 1)
        for start in range(0, len(rows), n_block):
            part = rows[start : start + n_block]
            own_slots = np.column_stack([_slots(c, new.values[part]) for c, new in self.columns])
            costs = [self._costs(new, part, last_resort) for _, new in self.columns]
            block = Block(part, costs, own_slots, chosen[start : start + n_block])
            self.n_unsettled = self._solve(block, is_wanted)
        return np.where(chosen < 0, -1, chosen - self.first[:-1])[:, np.argsort(self.sequence)]

    def _costs(self, new: Options, rows: np.ndarray, last_resort: bool) -> np.ndarray:
        gaps = new.gaps(new.values[rows, np.newaxis].astype(np.float64), new.places)
        weights = new.scale.weight * (1 + _PREFERENCE * np.arange(len(new.places)))
        weights[new.is_last_resort & (not last_resort)] = np.inf
        costs = np.zeros((len(rows), len(weights) + 1))
        # No change is free, or a row could be told to take the value that it has.
        np.multiply(gaps.clip(1e-14, 1e14) ** self.power, weights, out=costs[:, 1:])
        return costs

    def _sequence(self, tests: np.ndarray, options: Sequence[Options]) -> np.ndarray:
        return np.arange(len(options))

    @abstractmethod
    def _solve(self, block: Block, is_wanted: np.ndarray) -> int: ...


class ListSearch(Search):
    def __init__(self, model: RuleList, slots: SlotLayout, options: Sequence[Options]) -> None:
        super().__init__(model, slots, options)
        self.codes = model._output_codes
        self.first_slot = np.array([*(column.first for column in slots.columns), slots.size])
        self.tested = _listed(np.pad(self.tests, ((0, 1), (0, 0))))  # ELSE tests nothing.

    def _solve(self, block: Block, is_wanted: np.ndarray) -> int:
        return kernels.change_for_list(
            np.hstack(block.costs),
            block.own_slots,
            self.first,
            self.slots,
            self.first_slot,
            self.passes,
            self.tested,
            is_wanted[self.codes],
            np.empty_like(self.passes),
            np.empty((len(self.passes), 2), np.int64),
            np.empty(len(self.columns), np.int64),
            block.chosen,
            self.n_unsettled,
        )


class ScorecardSearch(Search):
    def __init__(self, card: Scorecard, slots: SlotLayout, options: Sequence[Options]) -> None:
        self.card, self.points = card, _deciding_points(card)
        super().__init__(card, slots, options)
        passes, self.is_joint = self.passes[:-1], self.tests.sum(axis=1) > 1
        self.joint_passes = passes[self.is_joint]
        self.groups, self.slot_gains = np.empty(slots.size, np.int64), np.empty(slots.size)
        is_single = ~self.is_joint & [not isinstance(term, LinearTerm) for term in card._lines]
        for (column, _), tests in zip(self.columns, self.tests.T, strict=True):
            own = slice(column.first, column.first + column.size)
            kinds = np.unique(self.joint_passes[:, own].T, axis=0, return_inverse=True)[1]
            self.groups[own] = kinds.ravel()
            self.slot_gains[own] = (self.points * (is_single & tests)) @ passes[:, own]
        self.gains = _joined(self._gains(column, new.places) for column, new in self.columns)

    def _sequence(self, tests: np.ndarray, options: Sequence[Options]) -> np.ndarray:
        """The bound is exact once the columns that rules share are chosen, so those come first."""
        shared = (abs(self.points) * (tests.sum(axis=1) > 1)) @ tests
        return np.lexsort((-shared, [len(new.places) > 0 for new in options]))

    def _gains(self, column: ColumnSlots, values: np.ndarray) -> np.ndarray:
        """The points of the terms that test this column alone."""
        gains = self.slot_gains[_slots(column, values)]
        for term in self.card:
            if isinstance(term, LinearTerm) and term.column == column.field.name:
                steps = count_steps(
                    term, values, np.empty(len(values)), column.field.special_values
                )
                gains += term.points[0] * steps
        return gains

    def _solve(self, block: Block, is_wanted: np.ndarray) -> int:
        rows, costs, own_slots, chosen = block
        card, n_options, n_columns = self.card, self.first[-1], len(costs)
        # Points are turned so that more of them lead to the wanted class.
        sign = 1 if is_wanted[(card.classes or ()).index(card.points_for)] else -1
        needed = sign * (card._least_total - (sign < 0) - card.start[0])
        own_gains = [self._gains(c, new.values[rows].astype(np.float64)) for c, new in self.columns]
        order = [own.argsort() + start for own, start in zip(costs, self.first, strict=False)]
        least_costs = np.full((n_columns + 1, kernels.N_LEVELS), np.inf)
        least_costs[:, 0] = 0
        scratch = kernels.Workspace(
            kept=np.empty(n_options, np.int64),
            n_kept=np.empty(n_columns, np.int64),
            most_gain=np.empty(len(self.groups)),
            counted_from=np.empty(len(self.joint_passes), np.int64),
            failed_at=np.empty(len(self.joint_passes), np.int64),
            least_costs=least_costs,
            bounds=np.empty(n_options),
            after=np.empty(n_options),
            spent=np.zeros(n_columns),
            picked=np.empty(n_columns, np.int64),
        )
        return kernels.change_for_scorecard(
            np.hstack(costs),
            np.hstack(order),
            own_slots,
            sign * np.column_stack(own_gains),
            self.first,
            self.slots,
            sign * self.gains,
            self.groups,
            self.joint_passes,
            sign * self.points[self.is_joint],
            _listed(self.tests[self.is_joint]),
            _listed(self.tests[self.is_joint].T),
            float(needed),
            scratch,
            chosen,
            self.n_unsettled,
        )


def _deciding_points(card: Scorecard) -> np.ndarray:
    """Each line's points. A knock-out gets so many that nothing after it could outweigh them."""
    points, start = card._points_matrix[:-1, 0].copy(), card.start[0]
    enough = card._reach - abs(start) + abs(start - card._least_total) + 1
    for index, rule in reversed(list(enumerate(card.knock_outs))):
        sign = 1 if rule.output == card.points_for else -1
        against = (-sign * points[index : len(card.knock_outs)]).clip(0).sum()
        points[index] = sign * (enough + against)
    return points


def _slots(column: ColumnSlots, values: np.ndarray) -> np.ndarray:
    return column.first + column.slots_of(values)


def _joined(by_column: Iterable[np.ndarray]) -> np.ndarray:
    """One entry for each option. The kernel fills in that of the row's own value."""
    return np.concatenate([np.insert(entries, 0, 0) for entries in by_column])


def _listed(marks: np.ndarray) -> np.ndarray:
    """Each line's marked positions, and then -1."""
    listed = np.full((len(marks), marks.shape[1] + 1), -1)
    for line, own in zip(listed, marks, strict=True):
        line[: own.sum()] = own.nonzero()[0]
    return listed
