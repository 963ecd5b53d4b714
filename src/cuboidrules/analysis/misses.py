"""Says what keeps a row out of a rule, as facts about the row: `income <= 100`, not `NOT (...)`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cuboidrules.cuboids.conditions import (
    Condition,
    Interval,
    Missing,
    SymbolSet,
    is_about_special,
    not_special,
)
from cuboidrules.models.literals import value_text
from cuboidrules.models.matcher import Matcher
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.wording import condition_text
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.table import Table

_MOST_BITS = 40  # A pattern and its rule must fit in a float. Longer rules are told in part.


class Misses:
    """For some of a list's rules, each row's pattern: a bit for each test that it fails.

    A rule's tests are its single bounds, and whether their columns have a value to be bounded.
    """

    def __init__(self, model: RuleList, rules: Sequence[int]) -> None:
        self._fields, self.n_rules = model._fields, len(rules)
        self._tests: list[list[Condition]] = []
        self._n_own = []
        self._known: dict[int, list[Any]] = {}
        for conditions in map(model._antecedents.__getitem__, rules):
            own = [half for test in conditions for half in _halves(test, self._fields[test.column])]
            own = own[: _MOST_BITS // 3]
            while len(tests := [*own, *self._have_places(own)]) > _MOST_BITS:
                own.pop()
            self._tests.append(tests)
            self._n_own.append(len(own))
        distinct = list(dict.fromkeys(test for tests in self._tests for test in tests))
        place = {test: position for position, test in enumerate(distinct)}
        self._matcher = Matcher([(test,) for test in distinct], model._reading_schema)
        self._bits, self._counts = np.zeros((2, len(rules), len(distinct) + 1))
        for rule, tests in enumerate(self._tests):
            for bit, test in enumerate(tests):
                self._bits[rule, place[test]] += 2.0**bit
                self._counts[rule, place[test]] += bit < self._n_own[rule]

    def _have_places(self, tests: list[Condition]) -> Iterator[Condition]:
        """The tests that a value fails if it is missing, special or an unseen level."""
        for name in dict.fromkeys(test.column for test in tests):
            field = self._fields[name]
            yield Missing(name, negated=True)
            yield from (not_special(field, [value]) for value in field.special_values)
            if field.kind is Kind.ORDINAL:
                yield Interval(name, 0, lower_inclusive=True, or_missing=True)

    def find(self, table: Table) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each block of rows, by rule and row: a key for `words`, and the bounds failed."""
        for rows, _, holds in self._matcher.match_all(self._matcher.read(table)):
            fails = np.subtract(1, holds, out=holds)
            keys = (self._bits @ fails).astype(np.int64) * self.n_rules
            yield rows, keys + np.arange(self.n_rules)[:, np.newaxis], self._counts @ fails

    def words(self, keys: Iterable[int], most: int) -> str:
        """What holds for a row instead of these rules' conditions, with no bound said twice."""
        facts: dict[Any, tuple[float, str]] = {}
        for key in keys:
            if key not in self._known:
                self._known[key] = list(self._facts(key))
            for subject, fact in self._known[key]:
                facts[subject] = max(fact, facts.get(subject, fact))
        texts = [text for _, text in facts.values()][:most]
        return " AND ".join(texts) or "a later condition of a long rule fails"

    def _facts(self, key: int) -> Iterator[tuple[Any, tuple[float, str]]]:
        """For each failed test: what its fact is about, how much it says, and its words."""
        pattern, rule = divmod(key, self.n_rules)
        failed = [(bit, t) for bit, t in enumerate(self._tests[rule]) if pattern >> bit & 1]
        # A value that is missing, special or unseen is neither high nor low.
        unplaced = {test.column: test for bit, test in failed if bit >= self._n_own[rule]}
        for test in (test for bit, test in failed if bit < self._n_own[rule]):
            if isinstance(unplaced.get(test.column), Interval):
                yield test.column, (0, f"{value_text(test.column)} is an unseen level")
                continue
            fact = _opposite(unplaced.get(test.column, test))
            text = condition_text(fact, self._fields[test.column])
            if isinstance(fact, Interval):
                is_floor = math.isfinite(fact.lower)
                yield (test.column, is_floor), (fact.lower if is_floor else -fact.upper, text)
            else:
                yield fact, (0, text)


def _halves(condition: Condition, field: Field) -> list[Condition]:
    if isinstance(condition, Interval) and is_about_special(condition, field):
        return [SymbolSet(field.name, (condition.lower,), or_missing=condition.or_missing)]
    if isinstance(condition, Interval) and math.isfinite(condition.upper - condition.lower):
        return [replace(condition, upper=math.inf), replace(condition, lower=-math.inf)]
    return [condition]


def _opposite(test: Condition) -> Condition:
    """The opposite of one bound or set, for a value that is present."""
    if isinstance(test, Missing):
        return replace(test, negated=not test.negated)
    if isinstance(test, SymbolSet):
        return SymbolSet(test.column, test.symbols, not test.negated)
    if math.isinf(test.lower):
        return Interval(test.column, lower=test.upper, lower_inclusive=not test.upper_inclusive)
    return Interval(test.column, upper=test.lower, upper_inclusive=not test.lower_inclusive)
