"""Counts a labelled table under a model, in memory or one Dask partition at a time."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.cases import Weighing, weigh_rows
from cuboidrules.analysis.summing import Observed, sums_by_cover, sums_by_group
from cuboidrules.models.column_bands import column_bands
from cuboidrules.models.editing import as_regression
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Bands, Counts, Sums, added, stacked
from cuboidrules.tables.cells import in_order, is_number
from cuboidrules.tables.frames import is_dask, open_frame
from cuboidrules.tables.table import Table
from cuboidrules.tables.targets import (
    ContinuousTargetError,
    WeightTotals,
    label_tuple,
    read_labels,
    read_raw_weights,
    read_values,
)
lazy from cuboidrules.distributed.partitions import summarize

_FETCHED_ROWS = 100_000  # At most so many rows of a Dask DataFrame are brought together.
_PROBED_PARTITIONS = 5
# More whole numbers than this, that no typed THEN names, are quantities and not further classes.
_MOST_NEW_NUMBERS = 20


def count_table(
    model: PrintedModel, X: Any, y: Any, sample_weight: Any, in_full: bool = True
) -> tuple[Any, Counts]:
    """The model as it reads this table, and the counts.

    Unless `in_full`, no rule is counted alone, and unweighted classes are not searched for copies.
    """
    model = model._with_levels_of(X)
    needs_evidence = in_full or sample_weight is not None or model.classes is None

    def count(X: Any, y: Any, weights: np.ndarray | None) -> Counts:
        table = model._read(X)
        classes, target = read_target(model, y, table.n_rows)
        weighing = weigh_rows(model, X, target, weights) if needs_evidence else Weighing()
        return count_rows(model, table, Observed(classes, target, weighing), in_full)

    try:
        source, needs_evidence = columns_to_count(model, X, y, sample_weight, needs_evidence)
        parts, factor = by_parts(count, source, y, sample_weight)
        counts = _added(parts)
        classes = model.classes and _all_classes(model, counts)
    except ContinuousTargetError:
        if not (isinstance(model, RuleList) and (numeric := as_regression(model)) is not None):
            raise
        return count_table(numeric, X, y, sample_weight, in_full)
    return model, counts.each(lambda sums: sums.over(classes).scaled(factor))


def columns_to_count(
    model: PrintedModel, X: Any, y: Any, sample_weight: Any, needs_evidence: bool = True
) -> tuple[Any, bool]:
    """X, and whether its rows must be weighed. If not, Dask reads only the tested columns."""
    if not is_dask(X):
        return X, needs_evidence
    tested = model._read(X)  # Also for its error, if a column is absent.
    if needs_evidence and (sample_weight is not None or _may_have_copies(model, X, y)):
        return X, True
    return tested, False


def _may_have_copies(model: PrintedModel, X: Any, y: Any) -> bool:
    """Copies show only in all columns. So a few partitions are read in full first."""
    if X.npartitions <= 2 * _PROBED_PARTITIONS or model.provenance.grouped_by:
        return True
    most_fetched = _FETCHED_ROWS // X.npartitions

    def has_copies(number: int, X: Any, y: Any) -> bool:
        target = read_target(model, y, len(X))[1]
        return len(X) <= most_fetched or weigh_rows(model, X, target, None).cases is not None

    found = summarize(has_copies, X, y, most=_PROBED_PARTITIONS)
    return any(found) or len(found) < _PROBED_PARTITIONS


def read_target(model: PrintedModel, y: Any, n_rows: int) -> tuple[Any, np.ndarray]:
    """The labels that y has, and each row's position in them. Or None, and the values."""
    if model.classes is None:
        return None, read_values(y, n_rows)
    labels, codes = read_labels(y, n_rows)
    return label_tuple(labels), codes


def rows_as_counted(model: PrintedModel, weights: np.ndarray | None) -> np.ndarray | None:
    """What each row counts for, as in the model's own counts, or None for 1."""
    return np.sign(weights) if weights is not None and model.provenance.has_amounts else weights


def count_rows(model: Any, table: Table, observed: Observed, in_full: bool) -> Counts:
    """`table` has the model's columns."""
    if isinstance(model, Scorecard):
        return _count_scorecard(model, table, observed)
    deciding = model.apply(table)
    if model.classes is None:
        observed = observed._replace(predicted=model._outputs.take(deciding))
    by_rule = sums_by_group(deciding, len(model) + 1, observed)
    if not in_full:
        return Counts(by_rule)
    covers = ((rows, holds) for rows, _, holds in model._matcher.match_all(table))
    return Counts(by_rule, sums_by_cover(covers, observed, float(by_rule.total().origins[0])))


def _count_scorecard(card: Scorecard, table: Table, observed: Observed) -> Counts:
    origin, totals = 0.0, card._all_totals(table)
    if card.classes is None:
        origin, observed = card.start[0], observed._replace(predicted=totals[:, 0])
    by_line = sums_by_cover(card._multiples(table), observed, origin)
    cells, scores = pd.factorize(card._scores_of(totals), sort=True)
    n_deciders = len(card.knock_outs) + 1
    if card.knock_outs:
        cells += card._knock_outs_of(table) * len(scores)
    by_cell = sums_by_group(cells, n_deciders * len(scores), observed, origin)
    parts = []
    for own in map(by_cell.take, np.arange(len(by_cell)).reshape(n_deciders, -1)):
        occurs = own.line_weights > 0  # A row of weight 0 is no row.
        parts.append(Bands(scores[occurs], own.take(occurs)))
    by_column = _count_columns(card, table, observed, origin) if len(card.start) == 1 else None
    bands, by_knock_out = (_all_bands(parts), tuple(parts)) if card.knock_outs else (parts[0], ())
    return Counts(by_line, by_line, bands, by_knock_out, by_column)


def _count_columns(card: Scorecard, table: Table, observed: Observed, origin: float) -> Sums | None:
    # No interval is given by column, and only a regression must know where cases are few.
    weighing = observed.weighing._replace(cases=None) if card.classes else observed.weighing
    observed = Observed(observed.classes, observed.target, weighing)
    parts = [
        sums_by_group(bands.of_rows(table), len(bands.conditions), observed, origin)
        for bands in column_bands(card)
    ]
    return stacked(parts) if parts else None


def by_parts(
    count: Callable[..., Any], X: Any, y: Any, sample_weight: Any
) -> tuple[list[Any], float]:
    """`count(X, y, weights)` of a table or of each Dask partition, and what rescales weights.

    It hands over every column and the weights as given, as evidence needs.
    """
    count = partial(_count_part, count)
    if is_dask(X):
        parts = _count_partitions(count, X, y, sample_weight)
    else:
        parts = [count(X, y, sample_weight, is_all=True)]
    results, totals = zip(*parts, strict=True)
    return list(results), reduce(operator.add, totals).rescaling


def _count_partitions(count: Callable[..., Any], X: Any, *beside: Any) -> list[Any]:
    """Copies can be told only within a part, so small partitions are counted together."""
    most_fetched = _FETCHED_ROWS // X.npartitions

    def visit(number: int, X: Any, *beside: Any) -> Any:
        return [X, *beside] if len(X) <= most_fetched else count(X, *beside)

    found = summarize(visit, X, *beside)
    parts = [part for part in found if not isinstance(part, list)]
    if small := [part for part in found if isinstance(part, list)]:
        by_argument = zip(*small, strict=True)
        parts.append(count(*(None if own[0] is None else pd.concat(own) for own in by_argument)))
    return parts


def _count_part(count: Any, X: Any, y: Any, sample_weight: Any, is_all: bool = False) -> Any:
    n_rows = X.n_rows if isinstance(X, Table) else open_frame(X).n_rows
    if not n_rows:
        raise ValueError("X has no rows, but a minimum of 1 is required.")
    if sample_weight is None:
        return count(X, y, None), WeightTotals(n_rows, n_rows, True)
    weights = read_raw_weights(sample_weight, n_rows)
    if is_all and 0 < weights.max() < 1e-100:
        weights = weights / weights.max() / 2  # Their squares would vanish.
    return count(X, y, weights), WeightTotals.of(weights)


def _added(parts: list[Counts]) -> Counts:
    if len(parts) == 1:
        return parts[0]

    def joined(join: Callable[[Any], Any], name: str) -> Any:
        return getattr(parts[0], name) and join([getattr(part, name) for part in parts])

    return Counts(
        joined(added, "by_line"),
        joined(added, "alone"),
        joined(_all_bands, "bands"),
        tuple(map(_all_bands, zip(*(part.by_knock_out for part in parts), strict=True))),
        joined(added, "by_column"),
    )


def _all_bands(parts: Sequence[Bands]) -> Bands:
    scores = np.concatenate([own.scores for own in parts])
    return Bands(scores, stacked([own.sums for own in parts])).joined(scores)


def _all_classes(model: PrintedModel, counts: Counts) -> tuple[Any, ...]:
    """A list takes in labels that only the table has. A scorecard has no points for them."""
    known, found = model.classes or (), counts.by_line.classes or ()
    if not (new := set(found) - set(known)):
        return known
    if not isinstance(model, RuleList):
        for label, weight in zip(found, counts.whole.weights[0], strict=True):
            if label in new and weight:
                raise ValueError(
                    f"The target holds {label!r}, which is none of the scorecard's classes "
                    f"{', '.join(map(repr, known[:20]))}. "
                    "Convert the target to those labels, or drop such rows."
                )
        return known
    are_quantities = len(new) > _MOST_NEW_NUMBERS and all(map(is_number, new))
    if are_quantities and as_regression(model) is not None:
        raise ContinuousTargetError("The target holds quantities, not classes.")
    is_other_type = isinstance(found[0], str) != isinstance(known[0], str)
    if len(new) == len(found) and (is_other_type or (len(new) > 1 and len(known) > 1)):
        raise ValueError(
            f"The target holds labels such as {found[0]!r}, and none of the rules' classes, such "
            f"as {known[0]!r}. Convert the target to the rules' own labels."
        )
    return tuple(in_order([*known, *new]))
