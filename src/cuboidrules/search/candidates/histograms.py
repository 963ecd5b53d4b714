"""Proposes splits and straight lines from histograms of the loss's gradient and curvature."""

import numpy as np

from cuboidrules.encoding.conditions import BITS, COLUMN, allow, allows, start_condition, toggle
from cuboidrules.encoding.index import FIRST_SYMBOL_CODE, Bins
from cuboidrules.jit.bits import as_int, list_bits
from cuboidrules.jit.compiling import favour_size, helper, lean_kernel
from cuboidrules.search.conditions.antecedents import EXTRA_COST

_MOST_SYMBOLS = 8  # Tuning may list more.


@lean_kernel
def fill_histogram(
    start: np.ndarray,
    codes: np.ndarray,
    region: np.ndarray,
    derivatives: np.ndarray,
    rows: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Add a bitset of rows to `histogram`. Each complex number is a gradient and a curvature."""
    for found in range(list_bits(region, rows)):
        row = rows[found]
        both = derivatives[row]
        for column in range(codes.shape[1]):
            histogram[start[column] + codes[row, column]] += both


@helper
def _split_gain(part: complex, whole: complex, ridge: float) -> float:
    """What a part of a region gains by points of its own, beside the region's."""
    excess = part.real - part.imag * whole.real / whole.imag
    return excess * excess / (2 * (part.imag * (1 - part.imag / whole.imag) + ridge))


@helper
def _best_symbols(
    cells: np.ndarray, whole: complex, ridge: float, extra: float, condition: np.ndarray
) -> tuple[float, complex]:
    """List symbols, strongest first, if they beat "is missing". Gives the gain and their sums."""
    favour_size()
    mean, best, part = whole.real / whole.imag, _split_gain(cells[0], whole, ridge), cells[0]
    best_sign = n_best = 0
    for attempt in range(3):  # Each sign, and then the better again, to keep its symbols.
        sign, own = 2 * attempt - 1 if attempt < 2 else best_sign, 0j
        start_condition(condition, condition[COLUMN])
        for n_listed in range(min(len(cells) - 2, _MOST_SYMBOLS) if attempt < 2 else n_best):
            strongest, most = as_int(FIRST_SYMBOL_CODE), -np.inf
            for code in range(FIRST_SYMBOL_CODE, len(cells)):
                excess = sign * (cells[code].real - mean * cells[code].imag)
                strength = excess / (cells[code].imag + 4 * ridge + whole.imag / 64)
                if strength > most and not allows(condition, code):
                    strongest, most = code, strength
            allow(condition, strongest, strongest)
            own += cells[strongest]
            gain = _split_gain(own, whole, ridge) - extra * n_listed
            if gain > best + 1e-9:
                best, part, best_sign, n_best = gain, own, sign, n_listed + 1
    condition[BITS] |= best_sign == 0
    return best, part


@lean_kernel
def best_splits(
    bins: Bins,
    histogram: np.ndarray,
    ridge: float,
    price: float,
    side: float,
    conditions: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Write each column's best condition, and its gain net of any further symbols.

    Of the two sides of a split it takes the one whose gradient has the sign `side`, or the lighter.
    """
    favour_size()
    for column in range(len(gains)):
        cells = histogram[bins.start[column] : bins.start[column + 1]]
        condition = conditions[column]
        lowest, last, whole = bins.lowest[column], len(cells) - 1, 1e-12j
        for code in range(last + 1):
            whole += cells[code]
        mean, missing = whole.real / whole.imag, cells[0]
        start_condition(condition, column)
        if bins.nominal[column]:
            best, part = _best_symbols(cells, whole, ridge, price * EXTRA_COST, condition)
        else:
            best, part = _split_gain(missing, whole, ridge), missing
            below, cut, or_missing, special = 0j, 0, False, 0
            ranged = whole  # Special values lie on neither side of a cut.
            for code in range(1, lowest):
                ranged -= cells[code]
                gain = _split_gain(cells[code], whole, ridge)
                if gain > best + 1e-9 and side * (cells[code].real - mean * cells[code].imag) >= 0:
                    best, special = gain, code
            for code in range(lowest, last if ranged.imag > 0 else 0):
                below += cells[code]
                for joins in range(1 + (missing.imag > 0)):
                    gain = _split_gain(below + joins * missing, ranged, ridge)
                    if gain > best + 1e-9:
                        best, part, cut, or_missing = gain, below + joins * missing, code, joins > 0
            if cut:
                condition[BITS], whole, mean = or_missing, ranged, ranged.real / ranged.imag
                allow(condition, lowest, cut)
            elif special:
                gains[column] = best
                allow(condition, special, special)
                continue
            else:
                condition[BITS], lowest = 1, 1
        gains[column] = best
        # A side without the missing values is the shorter to print.
        leaning = side * (part.real - mean * part.imag) if side else whole.imag - 2 * part.imag
        if side == 0 and missing.imag > 0 and part != missing:
            leaning = 0.5 - (condition[BITS] & 1)
        if leaning < 0:
            condition[BITS] ^= missing.imag > 0
            for code in range(lowest, last + 1):
                toggle(condition, code)


@lean_kernel
def best_line(
    cells: np.ndarray, places: np.ndarray, ridge: float, sums: tuple[np.ndarray, ...]
) -> tuple[float, int, int]:
    """The gain, and the first and last bin, of the best clipped straight line in one column.

    `places` has each code's mean value, and the first is what a missing one counts as.
    """
    favour_size()
    last = len(cells) - 1
    # Running sums of the gradient and the curvature, times powers of the place. All start at 0.
    gradients, moments, curvatures, masses, inertias = sums
    for code in range(1, last + 1):
        gradient, curvature, place = cells[code].real, cells[code].imag, places[code]
        if place == places[0]:
            gradient, curvature = gradient + cells[0].real, curvature + cells[0].imag
        gradients[code] = gradients[code - 1] + gradient
        moments[code] = moments[code - 1] + gradient * place
        curvatures[code] = curvatures[code - 1] + curvature
        masses[code] = masses[code - 1] + curvature * place
        inertias[code] = inertias[code - 1] + curvature * place * place
    best, best_first, best_last = 0.0, 0, 0
    gradient, curvature, stride = gradients[last], curvatures[last] + 1e-12, 1 + last // 24
    for first in range(1, last - 1, stride):
        for end in range(last, first + 1, -stride):
            if first > 1 and end < last and 4 * (end - first) < last:
                break  # So steep a line is a threshold, blurred by noise.
            low, high = places[first], places[end]
            under, over = curvatures[first], curvature - curvatures[end]
            moment = low * gradients[first] + high * (gradient - gradients[end])
            moment += moments[end] - moments[first]
            mass = low * under + high * over + masses[end] - masses[first]
            squares = low * low * under + high * high * over + inertias[end] - inertias[first]
            excess = moment - mass * gradient / curvature
            spread = max(squares - mass * mass / curvature, 0.0)
            spread += ridge * (high - low) * (high - low)
            if excess * excess > 2 * spread * (best + 1e-9) and high - low > 1e-6:
                best, best_first, best_last = excess * excess / (2 * spread), first, end
    return best, best_first, best_last
