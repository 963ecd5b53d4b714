"""Draws the rows that a search runs on from a Dask DataFrame."""

from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuboidrules.distributed.partitions import check_frame, summarize
from cuboidrules.encoding.training import sampling_rates
from cuboidrules.tables.targets import label_tuple, read_labels, read_raw_weights, read_values

MOST_ROWS = 500_000
MOST_CELLS = 5_000_000  # The workers hold the sample until all of it is drawn.
_FEWEST_ROWS = 10_000
# At its true share of a huge table, a rare class would weigh too little to pay for any rule.
_LEAST_CLASS_WEIGHT = 200


class Drawn(NamedTuple):
    """The arguments for `fit`, in memory."""

    X: pd.DataFrame
    y: pd.Series
    sample_weight: np.ndarray | None
    groups: pd.Series | None


def draw_sample(
    X: Any, y: Any, sample_weight: Any, groups: Any, by_class: bool, seed: int
) -> Drawn:
    """A table that fits is taken whole. Else rare classes are drawn more often, and weigh less."""
    check_frame(X)
    sizes: Counter = Counter()
    for part in summarize(partial(_stratum_sizes, by_class), X[[]], y, sample_weight):
        sizes.update(part)
    limit = max(min(MOST_ROWS, MOST_CELLS // max(len(X.columns), 1)), _FEWEST_ROWS)
    rate = min(limit / max(sizes.total(), 1), 1.0)
    by_stratum = sampling_rates(np.array(list(sizes.values())), limit).tolist()
    rates = dict(zip(sizes, by_stratum, strict=True))
    factors = {
        stratum: min(max(rate, _LEAST_CLASS_WEIGHT / max(size, 1)), 1.0) / rates[stratum]
        for stratum, size in sizes.items()
    }
    draw = partial(_draw, by_class, rates, factors, seed)
    frames, targets, weights, owners = zip(
        *summarize(draw, X, y, sample_weight, groups), strict=True
    )
    weight = np.concatenate(weights)
    # Where partitions have categories of their own, joining them gives plain values.
    categorical = dict.fromkeys(X._meta.select_dtypes("category").columns, "category")
    joined = pd.concat(frames).astype(categorical)
    groups = None if groups is None else pd.concat(owners)
    return Drawn(joined, pd.concat(targets), None if (weight == 1).all() else weight, groups)


def _strata(by_class: bool, y: pd.Series, sample_weight: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """The strata, each row's position in them, and its weight. Bad targets are refused here."""
    weights = read_raw_weights(1 if sample_weight is None else sample_weight, len(y))
    if by_class:
        classes, codes = read_labels(y, len(y))
        return label_tuple(classes), codes, weights
    read_values(y, len(y))
    return (None,), np.zeros(len(y), dtype=np.intp), weights


def _stratum_sizes(
    by_class: bool, number: int, X: pd.DataFrame, y: pd.Series, sample_weight: Any
) -> dict[Any, int]:
    strata, codes, weights = _strata(by_class, y, sample_weight)
    sizes = np.bincount(codes[weights > 0], minlength=len(strata))
    return dict(zip(strata, sizes.tolist(), strict=True))


def _draw(
    by_class: bool,
    rates: dict[Any, float],
    factors: dict[Any, float],
    seed: int,
    number: int,
    X: pd.DataFrame,
    y: pd.Series,
    sample_weight: Any,
    groups: Any,
) -> Drawn:
    strata, codes, weights = _strata(by_class, y, sample_weight)
    # Seeded by the partition, so a task that is run again after a crash draws the same rows.
    chances = np.random.default_rng([seed, number]).random(len(y))
    rate, factor = (np.array([table[stratum] for stratum in strata]) for table in (rates, factors))
    rows = np.flatnonzero(chances < rate[codes])
    groups = None if groups is None else groups.take(rows)
    return Drawn(X.take(rows), y.take(rows), weights[rows] * factor[codes[rows]], groups)
