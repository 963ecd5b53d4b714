"""How many independent cases a table holds. Fits, intervals and folds all ask here.

Equal rows are joined first, so row order, and the choice between repeating a row and giving it a
weight, end here. A joined row may count separate cases, as in an aggregated table. Or it is one
case that matters more, as with an amount or a copy. Or it is part of one, as a customer's month is.
docs/method.md says how the table tells which.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cuboidrules.encoding.distinct import fingerprints, runs_of_equal_rows
from cuboidrules.encoding.groups import Groups, named_identifiers, trait_groups
from cuboidrules.encoding.symbols import FEW_SYMBOLS, unlist_rare, without_columns
from cuboidrules.jit.threads import Threads
from cuboidrules.tables.row_ids import names_an_id
from cuboidrules.tables.schema import Kind
from cuboidrules.tables.table import Table, missing_in

# Each pair is a ramp: the first value means "not at all", and the second "fully".
_MIXING = (0.25, 0.6)  # Equal inputs whose outputs differ, over those that chance would give.
_OCCUPANCY = (0.2, 0.5)  # The share of all possible inputs that occur.
_CLUMP_SHARE = (0.02, 0.05)  # One row's share of the table, if it is to recur in new data.
_CLUMP_SIZE = (4.0, 8.0)  # And its copies, over those of a typical row of its class.
_HEAVIEST = 10  # A class's heaviest rows weigh as much as this one of them.
_FEW_VALUES = 100
_PROBED_ROWS = 4096


@dataclass(frozen=True)
class DistinctRows:
    """A table's distinct rows, in an order that looks random and depends on their content alone."""

    rows: np.ndarray  # Positions in the table.
    weights: np.ndarray  # In rows of evidence: a sum of them varies as a count of so many would.
    copies: np.ndarray  # How many of the table's rows each one stands for.
    n_rows: np.ndarray  # The same, or an aggregated table's counts.
    observations: np.ndarray  # How many independent cases each one is.


class Evidence:
    """A table's cases. `n_classes` is 0 for values, and no weight is zero.

    `inputs` names the columns that are no identifiers, whatever they look like.

    Attributes
    ----------
    table : Table
        Without identifiers, and with the symbols of single cases pooled.
    groups : Groups or None
        As given, or as the table shows them.
    has_given_groups : bool
    identifiers : list of str
        The columns that were left out for their names, of those whose values repeat.
    has_counts : bool
        Whether the weights count cases, as those of an aggregated table do.
    distinct : DistinctRows
    """

    table: Table
    _rows: np.ndarray  # One of each run of equal rows.

    def __init__(
        self,
        table: Table,
        target: np.ndarray,
        weights: np.ndarray | None,
        n_classes: int,
        groups: Groups | None = None,
        inputs: Collection[str] = (),
        threads: Threads | None = None,
    ) -> None:
        self._target, self._weights, self._threads = target, weights, threads or Threads()
        self._labels = target if n_classes else np.zeros(len(target), np.int8)
        named = named_identifiers(table, inputs)
        repeated = [each for each in named if each.n_groups < table.n_rows]
        self.identifiers = sorted(each.columns[0] for each in repeated)
        table = without_columns(table, {each.columns[0] for each in named})
        self.has_given_groups = groups is not None
        self.groups = groups or min(repeated, key=lambda g: (g.n_groups, g.columns), default=None)

        self.has_counts = False
        if self.groups is None:
            self._join(unlist_rare(table, target, None if weights is None else weights.clip(1)))
            self.has_counts = weights is not None and self._is_aggregated()
        if self.groups is None and not self.has_counts:
            self.groups = trait_groups(table, self._rows, target, n_classes, inputs)
        if self.groups is not None:
            ids = {name for name in self.groups.columns if names_an_id(name)}.difference(inputs)
            self._join(unlist_rare(without_columns(table, ids), target, None, self.groups.codes))

        self.distinct = self._weighed()
        if self.groups is None and (weights is not None or len(self._rows) < table.n_rows):
            # An id is no less an id for being copied.
            observed = np.zeros(table.n_rows)
            observed[self._rows] = self.distinct.observations
            self.table = unlist_rare(self.table, target, observed)

    @cached_property
    def observations(self) -> np.ndarray:
        """How many cases each of the table's rows is: a fraction, if it is a copy or in a group.

        Any set of rows has the effective size (sum of w)² / sum of (w² / observations).
        """
        if self.groups is not None:
            # A customer who has both classes is a case of each, which keeps rare events in sight.
            cases = pd.factorize(self.groups.codes * (self._labels.max() + 1) + self._labels)[0]
            return self._scaled / np.bincount(cases, self._scaled)[cases]
        per_weight = self.distinct.observations / self._by_run(self._scaled)
        return self._scaled * self._by_row(per_weight)

    @cached_property
    def units(self) -> np.ndarray:
        """A number for each row. Rows that share it may not be parted by a fold or a resample."""
        if self.groups is not None:
            return self.groups.codes
        # Equal inputs are one unit if their repeats are nearer to one case than to many.
        is_copied = self.distinct.observations < np.sqrt(self._copies)
        is_unit = np.bincount(self._inputs, is_copied)[self._inputs] > 0
        own = len(self._rows) + np.arange(len(self._target))
        return np.where(self._by_row(is_unit), self._by_row(self._inputs), own)

    @property
    def n_cases(self) -> float:
        return self.groups.n_groups if self.groups else float(self.distinct.observations.sum())

    def _join(self, table: Table) -> None:
        self.table, self._prints = table, fingerprints(table, self._threads)
        self._order, self._starts = runs_of_equal_rows(self._prints, self._target)
        self._rows = self._order[self._starts]
        self._copies = np.diff(self._starts, append=table.n_rows).astype(np.float64)

    def _by_run(self, values: np.ndarray) -> np.ndarray:
        return rounded(np.add.reduceat(values[self._order], self._starts))

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        spread = np.empty(len(self._order), values.dtype)
        spread[self._order] = values.repeat(self._copies.astype(np.intp))
        return spread

    @cached_property
    def _scaled(self) -> np.ndarray:
        """The weights, scaled exactly, by a power of two, so that their squares stay in range."""
        if self._weights is None:
            return np.ones(len(self._target))
        return np.maximum(np.ldexp(self._weights, -np.frexp(self._weights.max())[1]), 1e-30)

    @cached_property
    def _inputs(self) -> np.ndarray:
        """A number for each distinct row, which is equal for equal inputs."""
        return pd.factorize(self._prints[self._rows])[0]

    @cached_property
    def _outputs(self) -> np.ndarray:
        return pd.factorize(self._target[self._rows])[0]

    def _is_aggregated(self) -> bool:
        """Whether equal inputs differ in their output, where rows of one case each would not."""
        sizes, n_rows = np.bincount(self._inputs, self._copies), len(self._target)
        if sizes.max() < 2:
            return False
        by_output = np.bincount(self._outputs, self._copies)
        agreeing = by_output @ (by_output - 1) / (n_rows * (n_rows - 1))
        expected_repeats = (sizes - 1).sum() * agreeing
        if expected_repeats < 0.25 or 16 * (n_rows - len(self._rows)) > expected_repeats:
            return False
        return self._reality_of_repeats(self._counts) >= 0.5 and self._counts.max() > 1

    @property
    def _counts(self) -> np.ndarray:
        """The cases of each distinct row, if the weights count them."""
        assert self._weights is not None
        return np.maximum(self._copies, self._by_run(self._weights))

    def _weighed(self) -> DistinctRows:
        rows, copies = self._rows, self._copies
        if self._weights is None and self.groups is None and len(rows) == len(self._target):
            return DistinctRows(rows, copies, copies, copies, copies)
        summed, labels = self._by_run(self._scaled), self._labels[rows]
        if self.groups is not None:
            cases = rounded(summed**2 / self._by_run(self._scaled**2 / self.observations))
        elif self.has_counts:
            cases = self._counts
        else:
            cases = self._cases_of_repeats(summed, labels)

        evidence = _without_outliers(summed / cases, labels) * cases
        evidence *= (np.bincount(labels, summed) / _positive(np.bincount(labels, evidence)))[labels]
        evidence /= design_effect(evidence, cases, labels)
        return DistinctRows(
            rows, rounded(evidence), copies, cases if self.has_counts else copies, cases
        )

    def _cases_of_repeats(self, summed: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Between one case for each distinct row, and Kish's effective size of its repeats."""
        counts = self._copies
        if counts.max() == 1:
            return counts
        if self._weights is not None:
            counts = rounded(summed**2 / self._by_run(self._scaled**2)).clip(1)
        real = self._reality_of_repeats(counts)
        as_copies = _as_copies(self.table, self._rows, self._copies, counts, labels)
        return as_copies ** (1 - real) * counts**real

    def _reality_of_repeats(self, counts: np.ndarray) -> float:
        """From 0 if a row's repeats are copies, to 1 if they are separate cases.

        Copies share their output. Separate cases differ in it, or are too many for the inputs to
        tell them apart.
        """
        inputs, shares = self._inputs, np.bincount(self._outputs, counts) / counts.sum()
        sizes = np.bincount(inputs, counts)
        sizes = sizes[sizes > 1]
        agreeing = (shares @ shares) ** (sizes - 1).clip(max=1) * shares.max() ** (sizes - 2).clip(
            0
        )
        mixing = np.count_nonzero(np.bincount(inputs) > 1) / max((1 - agreeing).sum(), 1e-9)
        if mixing >= _MIXING[1]:
            return 1.0
        examples = np.empty(inputs.max() + 1, np.intp)
        examples[inputs] = self._rows
        return max(_ramp(mixing, _MIXING), _ramp(_occupancy(self.table, examples), _OCCUPANCY))


def design_effect(weights: np.ndarray, cases: np.ndarray, labels: np.ndarray) -> float:
    """The weight that one row of evidence has: Kish's unit, with rare classes counting most.

    This is Rao and Scott's correction of a test for class shares. `cases` are observations.
    """
    totals = np.bincount(labels, weights)
    variances = (1 - totals / totals.sum()) ** 2 + 1e-12
    return float(variances @ np.bincount(labels, weights**2 / cases) / (variances @ totals))


def _as_copies(
    table: Table, rows: np.ndarray, copies: np.ndarray, counts: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """One case for each row, but for a clump that is a large part of the table by itself."""
    cases, shares = np.ones(len(copies)), copies / copies.sum()
    for row in np.flatnonzero((shares > _CLUMP_SHARE[0]) & (copies > _CLUMP_SIZE[0])):
        size = copies[row] / np.median(counts[labels == labels[row]])
        columns = zip(table.fields, table.take(rows[[row]]).columns, strict=True)
        if all(missing_in(field, cell)[0] or cell[0] == 0 for field, cell in columns):
            size = copies[row] / np.median(counts)  # Blank rows recur, even as a whole class.
        cases[row] = copies[row] ** (_ramp(shares[row], _CLUMP_SHARE) * _ramp(size, _CLUMP_SIZE))
    return cases


def _occupancy(table: Table, rows: np.ndarray) -> float:
    """How much of the space of inputs these distinct inputs fill, if columns are independent."""
    probed, occupancy, varying = rows[:_PROBED_ROWS], float(len(rows)), []
    for field, column in zip(table.fields, table.columns, strict=True):
        values, counts = np.unique(column[probed], return_counts=True)
        # Measurements of many digits recur only as copies, however few of them there are.
        is_measured = len(values) > 8 and not _are_short(values)
        # A value that only one row has must not explain that row's repeats.
        own = is_measured or len(counts) > FEW_SYMBOLS
        occupancy *= float(counts @ (counts - own)) / len(probed) ** 2
        varying += [None if is_measured else field.kind] * (len(counts) > 1)
        if len(varying) > 1 and occupancy < _OCCUPANCY[0]:
            break
    is_one_code = varying == [Kind.NOMINAL] or (
        len(varying) == 1 and varying[0] is not None and len(rows) <= _FEW_VALUES
    )
    return 1.0 if is_one_code else float(occupancy)


def _are_short(values: np.ndarray) -> bool:
    """Whether they have at most two decimals."""
    with np.errstate(over="ignore"):
        return np.allclose(values.round(2), values, 1e-6, 0, equal_nan=True)


def _without_outliers(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Cap each class's heaviest cases, so that none can pay for a rule alone."""
    if weights.min() == weights.max():
        return weights
    sizes = np.bincount(labels)
    by_class = np.split(weights[np.argsort(labels, kind="stable")], sizes.cumsum()[:-1])
    ranks = np.clip(sizes // 5, 1, _HEAVIEST)
    pairs = zip(by_class, ranks, strict=True)
    caps = [np.partition(own, -rank)[-rank] if len(own) else 0 for own, rank in pairs]
    return np.minimum(weights, np.array(caps)[labels])


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max((value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


def _positive(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1.0)


def rounded(values: np.ndarray) -> np.ndarray:
    """To seven digits, because the order of the rows shows in a sum's last ones."""
    mantissas, exponents = np.frexp(values)
    return np.ldexp(mantissas.astype(np.float32).astype(np.float64), exponents)
