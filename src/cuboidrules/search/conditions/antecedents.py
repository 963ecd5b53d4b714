"""A rule's IF part during the search, and what it costs.

An *antecedent* is an int64 array of MAX_COLUMNS packed conditions (see `encoding.conditions`), at
most one per column. The first whose column is -1 ends it. After them comes its *origin*: a line for
each row of the merged cluster that it was cut from. The kernels do not read these.
"""

from collections.abc import Iterator

import numpy as np

from cuboidrules.encoding.conditions import (
    BITS,
    COLUMN,
    HAS_LOWER,
    HAS_UPPER,
    LOWER,
    UPPER,
    allow,
    allows,
    passing_rows,
    run_of,
    set_thresholds,
    thresholds_of,
)
from cuboidrules.encoding.index import UNLISTED_CODE, Bins, Index
from cuboidrules.jit.bits import as_int, copy, intersect, pack, popcount, unpack
from cuboidrules.jit.compiling import favour_size, helper

MAX_COLUMNS = 16
CLUSTER_ROWS = 12  # A cluster merges until it has so many.
NO_CLUSTER = -1
RULE_COST = 0.5  # A bound or a symbol set costs 1, times its column's cost.
EXTRA_COST = 0.75  # Each further symbol, and "or missing".
NEGATION_COST = 1e-4  # So that `=` wins where it is no longer.
# These two have no threshold to fit by chance, and "is missing" is the easier to read.
MISSING_COST, PRESENT_COST = 0.7, EXTRA_COST
MIXED = 2  # The direction of an antecedent that rises in one column and falls in another.


@helper
def n_columns(antecedent: np.ndarray) -> int:
    count = 0
    while count < MAX_COLUMNS and antecedent[count, COLUMN] >= 0:
        count += 1
    return count


@helper
def describe(bins: Bins, condition: np.ndarray) -> tuple[int, float, int]:
    """How many conditions it prints as, its cost, and the flags of its bounds.

    All are 0 if everything passes. False counts as below True.
    """
    favour_size()
    column = condition[COLUMN]
    n_values = as_int(bins.start[column + 1] - bins.start[column]) - 1
    missing = condition[BITS] & 1
    n_allowed = -missing
    for word in range(BITS, len(condition)):
        n_allowed += popcount(condition[word])
    if n_allowed == 0:  # "is missing"
        return 1, MISSING_COST, 0
    if n_allowed == n_values and not condition[LOWER] | condition[UPPER]:  # "is not missing"
        return 1 - missing, PRESENT_COST * (1 - missing), 0
    nominal, lowest = bins.nominal[column], bins.lowest[column]
    if lowest > 1 and run_of(condition)[0] < lowest and n_allowed == 1:  # A special value.
        return 1 + missing, 1.0 + EXTRA_COST * missing, 0
    has_lower = condition[LOWER] != 0 or not allows(condition, lowest + nominal)
    has_upper = condition[UPPER] != 0 or not allows(condition, n_values)
    bounds = HAS_LOWER * has_lower + HAS_UPPER * has_upper
    if nominal:
        negated = allows(condition, as_int(UNLISTED_CODE))
        size = missing + (n_values - n_allowed if negated else n_allowed)
        return size, 1.0 + EXTRA_COST * (size - 1) + NEGATION_COST * negated, bounds
    is_equality = n_allowed == 1 and bins.stepped[column]
    size = 1 if is_equality else int(has_lower) + has_upper
    return size + missing, size + EXTRA_COST * missing, bounds


@helper
def open_bounds(bins: Bins, opened: int, condition: np.ndarray) -> None:
    """Drop these bounds of a range. With none left, it lets special values pass too."""
    column, (first, end) = condition[COLUMN], run_of(condition)
    lowest, highest = bins.lowest[column], bins.start[column + 1] - bins.start[column] - 1
    if first >= lowest:
        first = lowest if opened & HAS_LOWER else first
        last = highest if opened & HAS_UPPER else end - 1
        allow(condition, 1 if first == lowest and last == highest else first, last)


@helper
def measure(
    bins: Bins, column_costs: np.ndarray, monotonic: np.ndarray, antecedent: np.ndarray
) -> tuple[int, float, int]:
    """An antecedent's printed size, its cost, and its direction.

    The direction is 1 if a row can only enter it by moving as `monotonic` says that the prediction
    rises, and -1 if it can only leave. It is 0 if no constrained column matters, else MIXED.
    """
    favour_size()
    size, cost, enters, leaves = 0, RULE_COST, False, False
    for position in range(n_columns(antecedent)):
        column = antecedent[position, COLUMN]
        own_size, own_cost, bounds = describe(bins, antecedent[position])
        size, cost = size + own_size, cost + column_costs[column] * own_cost
        for bound, way in ((HAS_LOWER, monotonic[column]), (HAS_UPPER, -monotonic[column])):
            enters |= bounds & bound != 0 and way > 0
            leaves |= bounds & bound != 0 and way < 0
    return size, cost, MIXED if enters and leaves else int(enters) - int(leaves)


@helper
def covered_rows(
    start: np.ndarray,
    index: Index,
    antecedent: np.ndarray,
    everyone: np.ndarray,
    scratch: np.ndarray,
    cover: np.ndarray,
) -> None:
    """Write the bitset of those of `everyone` that pass, as far as `cover` is long."""
    favour_size()
    copy(everyone, cover)
    for position in range(n_columns(antecedent)):
        passing_rows(start, index, antecedent[position], scratch[: len(cover)])
        intersect(scratch, cover)


def conditions_in(antecedent: np.ndarray) -> np.ndarray:
    """The conditions before its end, as a view."""
    return antecedent[: [*antecedent[:, COLUMN].tolist(), -1].index(-1)]


def without_one(antecedent: np.ndarray, position: int) -> np.ndarray:
    """A copy of an antecedent that lacks one of its columns."""
    shorter, last = antecedent.copy(), len(conditions_in(antecedent)) - 1
    shorter[position] = shorter[last]
    shorter[last, COLUMN] = -1
    return shorter


def each_without_one(antecedent: np.ndarray) -> np.ndarray:
    return np.array([without_one(antecedent, at) for at in range(len(conditions_in(antecedent)))])


def set_origin(antecedents: np.ndarray, members: np.ndarray | int, is_pocket: bool = False) -> None:
    """`members` are places in `Index.values`, so that they hold for any sample."""
    origin = antecedents[..., MAX_COLUMNS:, :]
    origin[..., COLUMN], origin[..., LOWER], origin[..., UPPER] = -1, members, is_pocket


def members_of(antecedents: np.ndarray) -> np.ndarray:
    return antecedents[..., MAX_COLUMNS:, LOWER]


def are_pockets(antecedents: np.ndarray) -> np.ndarray:
    """A pocket has passed a test of its own, so it is neither shrunk nor priced for length."""
    return antecedents[..., MAX_COLUMNS, UPPER] != 0


def widen(bins: Bins, antecedent: np.ndarray, values: np.ndarray) -> None:
    """Move each threshold to the extreme of these rows' values, (n_columns, n_rows)."""
    for condition in conditions_in(antecedent):
        column = condition[COLUMN]
        if (
            bins.coarse[column]
            and bins.lowest[column] == 1
            and not np.isnan(own := values[column]).all()
        ):
            edges = bins.edges[bins.start[column] : bins.start[column + 1]]
            low, high = thresholds_of(edges, condition)
            low = np.nanmin(own) if low > -np.inf else low
            high = np.nextafter(np.nanmax(own), np.inf) if high < np.inf else high
            set_thresholds(edges, condition, low, high)


def nudged(bins: Bins, antecedent: np.ndarray) -> Iterator[np.ndarray]:
    """Copies of an antecedent, each with one bound moved by one bin, in or out."""
    for position, condition in enumerate(conditions_in(antecedent)):
        column, passing = condition[COLUMN], unpack(condition[BITS:]).astype(bool)
        n_codes = bins.start[column + 1] - bins.start[column]
        is_plain = not bins.nominal[column] and bins.lowest[column] == 1
        steps = np.flatnonzero(np.diff(passing[1:n_codes]) & is_plain)
        for code in (step + side for step in steps for side in (1, 2)):
            moved = antecedent.copy()
            moved[position, LOWER:BITS] = 0
            moved[position, BITS:] = pack(passing ^ (np.arange(len(passing)) == code))
            yield moved


def passing_bits(condition: np.ndarray) -> int:
    """One bit for each code that passes."""
    return int.from_bytes(condition[BITS:], "little")


def is_two_sided(bins: Bins, condition: np.ndarray) -> bool:
    column, lower, upper = condition[:BITS].tolist()
    lowest, last = int(bins.lowest[column]), int(bins.start[column + 1] - bins.start[column]) - 1
    passing = passing_bits(condition) >> lowest
    has_lower, has_upper = lower or not passing & 1, upper or not passing >> (last - lowest)
    return bool(passing and has_lower and has_upper and not bins.nominal[column])


def complements(bins: Bins, antecedent: np.ndarray) -> list[np.ndarray]:
    """The opposite of one condition, without and with missing values, if it has one."""
    column, lower, upper = antecedent[0, :BITS].tolist()
    n_codes = int(bins.start[column + 1] - bins.start[column])
    allowed = unpack(antecedent[0, BITS:]).astype(bool)
    codes = np.flatnonzero(allowed[1:]) + 1
    if len(codes) and not bins.nominal[column]:
        if is_two_sided(bins, antecedent[0]) or bins.lowest[column] > 1:
            return []
        allowed[codes[[0, -1]][[lower != 0, upper != 0]]] = False  # Both sides share that bin.
    allowed[:n_codes] ^= True
    opposites = np.array([antecedent, antecedent])
    opposites[:, 0, LOWER:BITS], opposites[:, 0, BITS:] = (upper, lower), pack(allowed)
    opposites[0, 0, BITS] &= ~1
    return [opposite for opposite in opposites if opposite[0, BITS:].any()]
