"""Lays out a model and its columns' options as the arrays that the kernels search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from cuboidrules.analysis.what_if import kernels
from cuboidrules.analysis.what_if.options import Move, Options
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.slots import SlotLayout, unpacked
from cuboidrules.models.terms import LinearTerm, count_steps

_BLOCK_CELLS = 2**18
_HIGHEST_POWER = 20  # Higher ones would underflow, and hardly change which row is nearest.
_PREFERENCE = 1e-10  # Each later option costs this much more, which only settles ties.


class Search(ABC):
    """Finds each row's option in each column: 0 keeps its value, and 1 is the first new one."""

    def __init__(self, model: PrintedModel, slots: SlotLayout, options: Sequence[Options]) -> None:
        self.power, self.n_unsettled = min(model.provenance.p or 1, _HIGHEST_POWER), 0
        passes = unpacked(slots.passing, slots.size)
        named = [{condition.column for condition in tests} for tests in model._antecedents]
        moved = [{move.field.name for move in each.moves} for each in options]
        tests = np.array([[not own.isdisjoint(names) for names in moved] for own in named])
        self.sequence = self._sequence(tests, options)
        self.tests = tests[:, self.sequence]
        self.columns = [options[column] for column in self.sequence]
        self.first = np.cumsum([0, *(len(new.places) + 1 for new in self.columns)])
        found, passing = zip(*(_slots(new, slots, passes) for new in self.columns), strict=True)
        self.passes = np.ascontiguousarray(np.hstack(passing))
        self.first_slot = np.cumsum([0, *(own.shape[1] for own in passing)])
        self.found = [own + first for own, first in zip(found, self.first_slot, strict=False)]

    def run(self, rows: np.ndarray, is_wanted: np.ndarray, last_resort: bool) -> np.ndarray:
        """`is_wanted` marks classes. A row that can get none of them has -1 in every column."""
        chosen = np.full((len(rows), len(self.columns)), -1)
        n_block = max(_BLOCK_CELLS // int(self.first[-1]), 1)
        for start in range(0, len(rows), n_block):
            part = rows[start : start + n_block]
            costs = [self._costs(new, part, last_resort) for new in self.columns]
            self.n_unsettled = self._solve(part, costs, is_wanted, chosen[start : start + n_block])
        return np.where(chosen < 0, -1, chosen - self.first[:-1])[:, np.argsort(self.sequence)]

    def _costs(self, new: Options, rows: np.ndarray, last_resort: bool) -> np.ndarray:
        gaps = new.gaps(new.values[rows, np.newaxis].astype(np.float64), new.places)
        weights = new.scale.weight * (1 + _PREFERENCE * np.arange(len(new.places)))
        weights[new.is_last_resort & (not last_resort)] = np.inf
        costs = np.zeros((len(rows), len(weights) + 1))
        # No change is free, or a row could be told to take the value that it has.
        np.multiply(gaps.clip(1e-14, 1e14) ** self.power, weights, out=costs[:, 1:])
        costs[:, 1:][~(new.heights > new.floors[rows, np.newaxis])] = np.inf
        return costs

    def _by_option(self, by_column: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """Entries for `_everywhere`, by row and option. A column's first is the row's own."""
        parts = []
        for entries, new in zip(by_column, self.columns, strict=True):
            shared, own = np.split(entries, [len(new.places)])
            parts += [own[rows, np.newaxis], np.broadcast_to(shared, (len(rows), len(shared)))]
        return np.ascontiguousarray(np.hstack(parts))

    def _sequence(self, tests: np.ndarray, options: Sequence[Options]) -> np.ndarray:
        return np.arange(len(options))

    @abstractmethod
    def _solve(
        self, rows: np.ndarray, costs: list, is_wanted: np.ndarray, chosen: np.ndarray
    ) -> int:
        """Fill in `chosen` for one block of rows. Each column's costs are by row and option."""


class ListSearch(Search):
    def __init__(self, model: RuleList, slots: SlotLayout, options: Sequence[Options]) -> None:
        super().__init__(model, slots, options)
        self.codes = model._output_codes
        tested = _members(np.pad(self.tests, ((0, 1), (0, 0))))  # ELSE tests nothing.
        self.layout = kernels.Layout(self.first, self.first_slot, self.passes, *tested)

    def _solve(
        self, rows: np.ndarray, costs: list, is_wanted: np.ndarray, chosen: np.ndarray
    ) -> int:
        by_option = np.hstack(costs), self._by_option(self.found, rows)
        wanted = is_wanted[self.codes]
        return kernels.change_for_list(*by_option, self.layout, wanted, chosen, self.n_unsettled)


class ScorecardSearch(Search):
    def __init__(self, card: Scorecard, slots: SlotLayout, options: Sequence[Options]) -> None:
        self.card, self.points = card, _deciding_points(card)
        super().__init__(card, slots, options)
        passes, self.is_joint = self.passes[:-1], self.tests.sum(axis=1) > 1
        joint = self.tests[self.is_joint]
        tested, self.testing = _members(joint), _members(joint.T)
        self.layout = kernels.Layout(self.first, self.first_slot, passes[self.is_joint], *tested)
        helps = self.layout.passes == (self.points[self.is_joint, np.newaxis] > 0)
        self.is_no_lower = ~(~helps.T @ helps)  # [a, b]: no joint rule gives slot b more than a.
        own_points = self.points * ~self.is_joint * ~card._is_line[:-1]
        self.gains = [
            ((own_points * tests) @ passes)[found] + sum(map(self._line_points, new.moves))
            for tests, found, new in zip(self.tests.T, self.found, self.columns, strict=True)
        ]

    def _sequence(self, tests: np.ndarray, options: Sequence[Options]) -> np.ndarray:
        """The bound is exact once the columns that rules share are chosen, so those come first."""
        shared = (abs(self.points) * (tests.sum(axis=1) > 1)) @ tests
        return np.lexsort((-shared, [len(new.places) > 0 for new in options]))

    def _line_points(self, move: Move) -> np.ndarray:
        values, special = _everywhere(move), move.field.special_values
        points = np.zeros(len(values))
        for term in self.card:
            if isinstance(term, LinearTerm) and term.column == move.field.name:
                points += term.points[0] * count_steps(term, values, special_values=special)
        return points

    def _solve(
        self, rows: np.ndarray, costs: list, is_wanted: np.ndarray, chosen: np.ndarray
    ) -> int:
        card = self.card
        # Points are turned so that more of them lead to the wanted class.
        sign = 1 if is_wanted[(card.classes or ()).index(card.points_for)] else -1
        needed = float(sign * (card._least_total - (sign < 0) - card.start[0]))
        is_no_worse = self.is_no_lower if sign > 0 else self.is_no_lower.T.copy()
        joint = kernels.Points(
            sign * self.points[self.is_joint], needed, is_no_worse, *self.testing
        )
        slots, gains = self._by_option(self.found, rows), self._by_option(self.gains, rows)
        order = [own.argsort() + start for own, start in zip(costs, self.first, strict=False)]
        by_option = np.hstack(costs), slots, sign * gains, np.hstack(order)
        return kernels.change_for_scorecard(
            *by_option, self.layout, joint, chosen, self.n_unsettled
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


def _everywhere(move: Move) -> np.ndarray:
    """A column's value under each option, and then in each row."""
    return np.concatenate([move.places, move.values], dtype=np.float64)


def _slots(
    options: Options, layout: SlotLayout, passes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The slot of each of `_everywhere`, and the rules' passes by slot.

    A group has a slot for each combination of its members' slots that occurs.
    """
    columns = {column.field.name: column for column in layout.columns}
    members, joint = [], np.zeros(1, np.int64)
    for move in options.moves:
        column = columns[move.field.name]
        members.append(column.origin + column.codes_of(_everywhere(move)))
        keys = joint * layout.size + members[-1]
        _, firsts, joint = np.unique(keys, return_index=True, return_inverse=True)
    return joint, np.all([passes[:, slots[firsts]] for slots in members], axis=0)


def _members(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's positions, with the marked ones first, and the number of those."""
    return np.ascontiguousarray(np.argsort(~marks, kind="stable")), marks.sum(axis=1)
