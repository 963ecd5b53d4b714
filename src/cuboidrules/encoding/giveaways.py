"""Finds the columns that alone nearly decide the target. Most were filled in after the outcome."""

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.groups import Groups
from cuboidrules.encoding.training import Binned
from cuboidrules.tables.table import Table

_MOST_NAMED = 4
_MOST_CASES = 16_384


def giveaways(table: Table, binned: Binned, n_classes: int, groups: Groups | None) -> list[str]:
    """In the order of such a column, neighbouring rows have nearly the same target."""
    shares = np.bincount(binned.outputs, binned.weights) / binned.weights.sum()
    entropy = -shares @ np.log(shares.clip(1e-300))
    suspects = [c for c in binned.columns[:_MOST_NAMED] if binned.information[c] > entropy / 4]
    if not suspects or len(table.fields) < 2 or not entropy > 0:
        return []
    # One row of each case, since a case's rows agree in any column.
    cases = binned.rows if groups is None else groups.codes[binned.rows]
    kept = np.sort(np.unique(cases, return_index=True)[1])
    # In a table of few distinct rows, each is many cases.
    repeats = binned.observations[kept] * min(_MOST_CASES / binned.observations.sum(), 1)
    kept = np.random.default_rng(0).permutation(kept.repeat(repeats.round().clip(1).astype(int)))
    if len(kept) < constants.TINY_TABLE:
        return []
    target = binned.target[kept]
    if not n_classes:
        target = np.searchsorted(np.sort(target), target).astype(np.float64)  # Ranks.

    def disagreement(ordered: np.ndarray) -> float:
        steps = np.diff(ordered)
        return float(np.count_nonzero(steps) if n_classes else steps @ steps)

    allowed = constants.GIVEAWAY * disagreement(target)
    orders = {c: table.columns[c][binned.rows[kept]].argsort(kind="stable") for c in suspects}
    return [table.fields[c].name for c, at in orders.items() if disagreement(target[at]) < allowed]
