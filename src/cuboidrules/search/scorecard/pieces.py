"""Words one column's lines as pieces that do not overlap, with round ends and natural steps."""

import math
from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from cuboidrules.models.terms import STEP_TOLERANCE, LinearTerm
from cuboidrules.search.conditions.thresholds import roundest
from cuboidrules.search.scorecard.shapes import pieces_of
from cuboidrules.search.scorecard.terms import LineTerm, Term, TermMaker

_DEVIATION_POINTS = 16  # In choosing a step, a regression's typical error counts as so many.
_MOSTLY = 0.75  # A step is natural if it is a multiple of what this share of the values are.


class Pieces:
    """Making one rounds the lines' ends, and renews their values from the raw ones."""

    def __init__(self, maker: TermMaker, lines: list[LineTerm]) -> None:
        column, sample = lines[0].column, maker.problem.sample
        self.lines, self.name = lines, maker.problem.fields[column].name
        self.spans, means = pieces_of(lines), maker.means[column].tolist()
        self.knots = {knot: means[knot] for span in self.spans for knot in span}
        self.missing_as = means[0]
        # A column's own values are natural ends, unless they are written with many digits.
        if sample.bins.coarse[column] or any(float(f"{mean:.6g}") != mean for mean in means):
            self.missing_as = _near(means[0], max(self.knots.values()) - min(self.knots.values()))
            for knot in self.knots:
                others = [abs(means[other] - means[knot]) for other in self.knots if other != knot]
                self.knots[knot] = _near(means[knot], min(others))
        self.values = sample.index.values[column].take(sample.index.source)
        is_special = np.isin(self.values, maker.problem.fields[column].special_values)
        self.grain = _grain(self.values[~is_special & ~np.isnan(self.values)])
        self.values[is_special] = -np.inf
        filled = np.where(np.isnan(self.values), self.missing_as, self.values)
        for line in lines:
            lower, upper = self.knots[line.first], self.knots[line.last]
            line.values = ((filled.clip(lower, upper) - lower) / (upper - lower)).astype(np.float32)

    def stairs(
        self, effects: Mapping[Term, np.ndarray], deviation: float | None
    ) -> Iterator[tuple[LinearTerm, np.ndarray]]:
        """Each piece, without points, and what it adds in all. A regression has a `deviation`."""
        for first, last in self.spans:
            lower, upper = self.knots[first], self.knots[last]
            over = [line for line in self.lines if line.first <= first < line.last]
            lengths = np.array([self.knots[line.last] - self.knots[line.first] for line in over])
            rise = (upper - lower) / lengths @ np.array([effects[line] for line in over])
            step = self._step(rise, upper - lower, deviation)
            missing_as = min(max(self.missing_as, lower), upper)
            yield LinearTerm(self.name, lower, upper, step, (), missing_as), rise

    def _step(self, rise: np.ndarray, span: float, deviation: float | None) -> float:
        """The round step whose stairs stay nearest the line. Errors are in squared points."""
        power = math.floor(math.log10(span))
        if deviation is not None:
            rise = _DEVIATION_POINTS * (np.abs(rise) / deviation).clip(1, 64)
        best, least_error = float(f"1e{power}"), math.inf
        for exponent, digit in product(range(power, power - 4, -1), range(5, 0, -1)):
            step = float(f"{digit}e{exponent}")
            n_steps = math.floor(span / step + STEP_TOLERANCE)
            if n_steps and step >= self.grain:
                left_over = max(span - n_steps * step, 0)
                error = rise @ rise * (step**2 - self.grain**2 + 4 * left_over**2) / span**2
                error += 4.0 * (digit in (3, 4)) + 2.0 * (
                    left_over > step / 1000
                )  # Less easy to count in.
                if deviation is None:
                    error += np.sum(((rise / n_steps).round() * n_steps - rise) ** 2)
                else:
                    error += 2.0 * (digit != 1) + n_steps / _DEVIATION_POINTS
                if error < least_error:
                    best, least_error = step, error
        return best


def _grain(values: np.ndarray) -> float:
    """The largest of 1, 0.5, 0.1, ... that most values are multiples of, or 0. Likewise above 1."""
    values = values[values != 0][:1024]
    top = math.floor(math.log10(np.abs(values).max(initial=1e-300)))
    for grain in (
        float(f"{digit}e{power}") for power in range(top, top - 4, -1) for digit in (5, 1)
    ):
        if (
            np.mean(
                np.abs((steps := values / grain) - steps.round()) < 1e-4 * np.abs(steps).clip(0, 1)
            )
            >= _MOSTLY
        ):
            return grain
    return float((values == np.floor(values)).all())


def _near(place: float, length: float) -> float:
    return roundest(place - length / 32, place + length / 32)
