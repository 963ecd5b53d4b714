"""Finds the columns of 0 and 1 that spell one symbol between them, by their values alone."""

import math
from collections.abc import Container, Mapping

import numpy as np

from cuboidrules.models.provenance import OneHot

_FEWEST_ROWS = 10  # In fewer, flags may share out the rows by chance.
_SURPRISE = math.log(1000)  # Chance may keep a flag clear of a group in one table of so many.


def one_hot_groups(ones: Mapping[str, np.ndarray], tested: Container[str]) -> tuple[OneHot, ...]:
    """The groups with a tested member. `ones` marks the rows of each flag, in the table's order."""
    n_rows = len(next(iter(ones.values()), ()))
    if n_rows < _FEWEST_ROWS:
        return ()
    flags = _Flags([int.from_bytes(np.packbits(marks)) for marks in ones.values()], n_rows)
    names, groups = list(ones), []
    seeds = [at for at, name in enumerate(names) if name in tested]
    # A flag may fit in two groups, and the fuller one has the better claim.
    for seed in sorted(seeds, key=lambda at: -flags.n_covered(flags.run_around(at))):
        if seed not in flags.taken and (members := flags.take_group(seed)):
            is_complete = flags.n_covered(members) == n_rows
            groups.append(OneHot(tuple(names[at] for at in members), is_complete))
    return tuple(groups)


class _Flags:
    """Flags by position. `rows` holds each one's rows as the bits of an integer."""

    def __init__(self, rows: list[int], n_rows: int) -> None:
        self.rows, self.n_rows = rows, n_rows
        self.counts = [bits.bit_count() for bits in rows]
        self.commonest_first = sorted(range(len(rows)), key=lambda at: -self.counts[at])
        self.taken: set[int] = set()

    def n_covered(self, members: list[int]) -> int:
        return sum(self.counts[at] for at in members)

    def take_group(self, seed: int) -> list[int]:
        """The seed's group, or nothing. Members mostly stand side by side, but need not."""
        run = self.run_around(seed)
        members = max(self._grown(run), self._grown([seed]), key=self.n_covered)
        if self.n_covered(members) < self.n_rows:
            # A member too rare to prove itself is known by standing beside those that do.
            proven = self._proven(members)
            beside = set(run).intersection(members) if len(proven.intersection(run)) > 1 else ()
            members = sorted(proven.union(beside))
        if len(members) < 2 or seed not in members:
            return []
        self.taken.update(members)
        return members

    def run_around(self, seed: int) -> list[int]:
        """Of the runs of neighbours that hold the seed and never coincide, that of most rows."""
        first, union = seed, self.rows[seed]
        while first > 0 and first - 1 not in self.taken and not union & self.rows[first - 1]:
            first -= 1
            union |= self.rows[first]
        best, most = range(first, seed + 1), union.bit_count()
        for last in range(seed + 1, len(self.rows)):
            if last in self.taken:
                break
            while union & self.rows[last]:
                union ^= self.rows[first]
                first += 1
            if first > seed:
                break
            union |= self.rows[last]
            if union.bit_count() >= most:
                best, most = range(first, last + 1), union.bit_count()
        return list(best)

    def _grown(self, start: list[int]) -> list[int]:
        """With every flag that fits. Common ones go first, as they seldom fit by chance."""
        members, union = list(start), sum(self.rows[at] for at in start)
        for at in self.commonest_first:
            if self.counts[at] and at not in self.taken and not union & self.rows[at]:
                members.append(at)
                union |= self.rows[at]
        return sorted(members)

    def _proven(self, members: list[int]) -> set[int]:
        """The members that chance would not have kept clear of all the others."""
        n_bare = self.n_rows - self.n_covered(members)
        needed = _SURPRISE + math.log(len(self.rows))
        return {
            at
            for at in members
            if self.counts[at] * math.log(self.n_rows / (n_bare + self.counts[at])) > needed
        }
