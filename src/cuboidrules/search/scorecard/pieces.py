"""Words one column's lines as pieces that do not overlap, with round ends and natural steps."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from cuboidrules.models.terms import LinearTerm
from cuboidrules.search.conditions.thresholds import roundest
from cuboidrules.search.scorecard.shapes import pieces_of
from cuboidrules.search.scorecard.terms import LineTerm, Term, TermMaker

_MOSTLY = 0.75  # A step is natural if it is a multiple of what this share of the values are.


class Pieces:
    """Making one rounds the lines' ends, and renews their values from the raw ones."""

    def __init__(self, maker: TermMaker, lines: list[LineTerm]) -> None:
        column, sample = lines[0].column, maker.problem.sample
        self.lines, self.name = lines, maker.problem.fields[column].name
        self.spans, means = pieces_of(lines), maker.means[column].tolist()
        self.knots = {knot: means[knot] for span in self.spans for knot in span}
        self.missing_as = means[0]
        if sample.bins.coarse[column]:
            for knot, place in self.knots.items():
                others = [abs(means[other] - place) for other in self.knots if other != knot]
                self.knots[knot] = _near(place, min(others))
            self.missing_as = _near(means[0], float(np.ptp([*self.knots.values()])))
        self.values = sample.index.values[column].take(sample.index.source)
        is_special = np.isin(self.values, maker.problem.fields[column].special_values)
        self.grain = _grain(self.values[~is_special & ~np.isnan(self.values)])
        self.values[is_special] = -np.inf
        filled = np.where(np.isnan(self.values), self.missing_as, self.values)
        for line in lines:
            lower, upper = self.knots[line.first], self.knots[line.last]
            line.values = ((filled.clip(lower, upper) - lower) / (upper - lower)).astype(np.float32)

    def stairs(
        self, effects: Mapping[Term, np.ndarray], has_whole_points: bool
    ) -> Iterator[tuple[LinearTerm, np.ndarray]]:
        """Each piece, without points, and its slopes. It starts where the one before has ended."""
        upper, previous = -math.inf, None
        for first, last in self.spans:
            lower, end = self.knots[first], self.knots[last]
            over = [line for line in self.lines if line.first <= first < line.last]
            lengths = [self.knots[line.last] - self.knots[line.first] for line in over]
            slopes = np.reciprocal(lengths) @ np.array([effects[line] for line in over])
            step = self._step(slopes, end - lower, has_whole_points)
            lower = upper if first == previous else max(_on_grid(math.floor(lower / step + 0.5), step), upper)
            upper, previous = _on_grid(max(round((end - lower) / step), 1), step, lower), last
            missing_as = min(max(self.missing_as, lower), upper)
            yield LinearTerm(self.name, lower, upper, step, (), missing_as), slopes

    def _step(self, slopes: np.ndarray, span: float, has_whole_points: bool) -> float:
        """A round step. For whole points, the one whose stairs stay nearest the line."""
        power = math.floor(math.log10(span))
        if not has_whole_points:
            return max(float(f"1e{math.floor(math.log10(span / 16))}"), min(self.grain, float(f"1e{power}")))
        best, least_error = float(f"1e{power}"), math.inf
        for exponent in range(power, power - 4, -1):
            for digit in range(5, 0, -1):
                step = float(f"{digit}e{exponent}")
                if self.grain <= step <= span:
                    tilts = ((slopes * step).round() / step - slopes) * span
                    error = tilts @ tilts + slopes @ slopes * (step**2 - self.grain**2)
                    error += 4.0 * (digit in (3, 4))  # These are less easy to count in.
                    if error < least_error:
                        best, least_error = step, error
        return best


def _grain(values: np.ndarray) -> float:
    """The largest of 1, 0.5, 0.1, ... that most values are multiples of, or 0. Likewise above 1."""
    values = values[values != 0][:1024]
    top = math.floor(math.log10(np.abs(values).max(initial=1e-300)))
    for grain in (float(f"{digit}e{power}") for power in range(top, top - 4, -1) for digit in (5, 1)):
        if np.mean(np.abs((steps := values / grain) - steps.round()) < 1e-4 * np.abs(steps).clip(0, 1)) >= _MOSTLY:
            return grain
    return float((values == np.floor(values)).all())


def _near(place: float, length: float) -> float:
    return roundest(place - length / 32, place + length / 32)


def _on_grid(count: int, step: float, start: float = 0.0) -> float:
    """start + count * step, without the dust of binary fractions."""
    return float(f"{start + count * step:.15g}")
