"""Draws the rows that a search runs on from a Dask DataFrame."""

from collections import Counter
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
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")

    def sizes_of(number: int, X: pd.DataFrame, y: pd.Series, weights: Any) -> dict[Any, int]:
        strata, codes, weights = _strata(by_class, y, weights)
        found = np.bincount(codes[weights > 0], minlength=len(strata))
        return dict(zip(strata, found.tolist(), strict=True))

    sizes: Counter = Counter()
    for part in summarize(sizes_of, X[[]], y, sample_weight):
        sizes.update(part)
    limit = max(min(MOST_ROWS, MOST_CELLS // max(len(X.columns), 1)), _FEWEST_ROWS)
    all_sizes = np.array(list(sizes.values()))
    rates = sampling_rates(all_sizes, limit)
    shares = np.maximum(limit / max(sizes.total(), 1), _LEAST_CLASS_WEIGHT / all_sizes.clip(1))
    factors = shares.clip(max=1) / rates
    place_of = {stratum: place for place, stratum in enumerate(sizes)}

    def draw(number: int, X: pd.DataFrame, y: pd.Series, weights: Any, groups: Any) -> Drawn:
        strata, codes, weights = _strata(by_class, y, weights)
        places = np.take([place_of[stratum] for stratum in strata], codes)
        # Seeded by the partition, so a task that is run again after a crash draws the same rows.
        rows = np.flatnonzero(np.random.default_rng([seed, number]).random(len(y)) < rates[places])
        groups = None if groups is None else groups.take(rows)
        return Drawn(X.take(rows), y.take(rows), weights[rows] * factors[places[rows]], groups)

    parts = summarize(draw, X, y, sample_weight, groups)
    frames, targets, weights, owners = zip(*parts, strict=True)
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
