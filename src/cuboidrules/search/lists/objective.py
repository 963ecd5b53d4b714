"""What a list minimizes: a loss, and a price for each condition. docs/method.md explains both."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.encoding.training import quantile_bands, rows_by_group
from cuboidrules.jit.bits import pack
from cuboidrules.search.conditions.antecedents import RULE_COST
from cuboidrules.search.lists.loss import CLASSES, SQUARED, Loss, Rows
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.problem import Problem

LEAST_REFINEMENT = 0.01  # What a threshold must gain to leave its bin's edge, on a clean table.


class Standing(NamedTuple):
    """How a list does, as far as its prices and its next candidates depend on that."""

    loss: float
    gained: float  # Over ELSE alone.
    totals: np.ndarray  # Of each rule, and last of ELSE.
    rates: np.ndarray


class Objective(ABC):
    """A loss on a problem's rows. Rows with one of its `outputs` may merge."""

    loss: Loss
    rows: Rows
    n_totals: int
    outputs: np.ndarray
    n_outputs: int
    least_loss = 0.0  # What the kernels' loss comes to when every row is right.
    taught: np.ndarray | None = None

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def price(self, standing: Standing) -> Price:
        """The price at a penalty of 1."""

    @abstractmethod
    def least_refinement(self, standing: Standing) -> float:
        """What a threshold must gain to leave its bin's edge."""

    @abstractmethod
    def examples(self, standing: Standing, deciding: np.ndarray) -> tuple[np.ndarray, ...]:
        """Bitsets of each output's positives and negatives, and flags on the rows to merge."""

    def derivatives(self, standing: Standing, deciding: np.ndarray) -> Iterator[np.ndarray]:
        """If the loss is smooth: each row's gradient and curvature, for each score in turn."""
        return iter(())

    def priors(self, deciding: np.ndarray, n_rules: int) -> np.ndarray | None:
        """The pseudo-counts that smooth each rule's class shares, unless one pseudo-row will do."""
        return None

    @property
    def ordered_totals(self) -> tuple[int, int, int]:
        """The totals that ordering constraints read: see `Veto`."""
        n_classes, event = self.problem.n_classes, self.problem.constraints.event
        n_own = n_classes or 3
        value = event if n_classes > 1 else int(not n_classes)
        return n_classes or 1, value, n_own if self.n_totals > n_own else value

    def totals_by(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """The totals of each group of rows."""
        cells = groups.astype(np.intp) * self.n_totals + self.rows.first
        totals = sum(
            np.bincount(cells + place, amounts, n_groups * self.n_totals)
            for place, amounts in enumerate(self.rows.amounts.T)
        )
        return np.reshape(totals, (n_groups, self.n_totals))

    @cached_property
    def output_totals(self) -> np.ndarray:
        return self.totals_by(self.outputs, self.n_outputs)

    @cached_property
    def of_output(self) -> np.ndarray:
        return rows_by_group(self.outputs, self.n_outputs) & self.problem.everyone


class Errors(Objective):
    """Errors, and some log loss: for classes that the columns mostly decide."""

    def __init__(self, problem: Problem, log_weight: float | None = None) -> None:
        super().__init__(problem)
        n_classes = problem.n_classes
        self.loss = Loss(
            CLASSES,
            log_weight or constants.LOG_WEIGHT,
            constants.ERROR_WEIGHT * problem.error_costs,
            np.full(n_classes, 1 / n_classes),
        )
        self.outputs, self.n_outputs, self.n_totals = problem.sample.outputs, n_classes, n_classes
        self.rows = Rows(self.outputs, problem.weights.reshape(-1, 1))

    def price(self, standing: Standing) -> Price:
        problem, n_rows = self.problem, self.problem.n_rows
        noise = min(n_errors(standing) / n_rows / constants.NOISY_ERROR_RATE, 1.0)
        rarity = (2 / min(problem.n_classes, 16)) ** constants.MANY_CLASSES_POWER
        floor = constants.ERROR_FLOOR * (1 + noise) * rarity * problem.breadth * problem.row_weight
        # Tied to the gain, it spares rare classes; tied to the loss, small pure pockets.
        relative = min(constants.ERROR_PER_ROW * n_rows, constants.ERROR_PER_GAIN * standing.gained)
        relative = max(relative, constants.LEAST_RELATIVE)
        relative = min(relative, constants.ERROR_PER_LOSS * standing.loss)
        return Price(floor, relative, constants.ERROR_CEILING * (n_rows / 1000) ** 0.1)

    def least_refinement(self, standing: Standing) -> float:
        noise = min(20 * n_errors(standing) / self.problem.n_rows, 1.0)
        return LEAST_REFINEMENT + noise * self.problem.row_weight

    def examples(self, standing: Standing, deciding: np.ndarray) -> tuple[np.ndarray, ...]:
        """A class's misjudged rows, against the other classes' rows that are right."""
        others = self.problem.everyone & ~self.of_output
        if len(standing.totals) == 1:  # The largest class may be the easiest to describe.
            return self.of_output, others, self.problem.weights > 0
        winners = (standing.totals * self.loss.error_costs).argmax(axis=1).astype(np.uint32)
        is_wrong = (winners.take(deciding) != self.outputs) & (self.problem.weights > 0)
        wrong = pack(is_wrong)
        return self.of_output & wrong, others & ~wrong, is_wrong


def n_errors(standing: Standing) -> float:
    return max(float(standing.totals.sum() - standing.totals.max(axis=1).sum()), 0.0)


class Graded(Objective):
    """A loss whose outputs are bands of something continuous, so that no row is simply wrong.

    The target may be blended with a teacher's predictions. Candidates then go by those alone.
    """

    guide: np.ndarray  # Like `rows.amounts`.

    def examples(self, standing: Standing, deciding: np.ndarray) -> tuple[np.ndarray, ...]:
        """The rows that a band's own output would serve better, against all others."""
        band_losses, own_losses, least_losses = self._losses
        rates = self._rates(standing.totals).take(deciding, axis=0)
        losses = np.einsum("ij,ij->i", self.guide, rates)
        positives = pack(band_losses < losses - 1e-9)
        is_much_better = own_losses - least_losses < (losses - least_losses) / 4
        return positives, self.problem.everyone & ~positives, is_much_better

    @abstractmethod
    def _rates(self, totals: np.ndarray) -> np.ndarray:
        """The rates of some outputs, without the cost of errors."""

    @abstractmethod
    def _least_losses(self) -> np.ndarray:
        """What each row would lose under an output of its own."""

    @cached_property
    def _losses(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's loss under each band's output, under its own band's, and at least."""
        totals = [np.bincount(self.outputs, amounts, self.n_outputs) for amounts in self.guide.T]
        losses = np.einsum("bj,ji->bi", self._rates(np.transpose(totals)), self.guide.T.copy())
        return losses, losses[self.outputs, np.arange(len(self.outputs))], self._least_losses()


class LogLoss(Graded):
    """For classes that the columns only make more or less likely. The unit is a nat."""

    def __init__(self, problem: Problem, taught: np.ndarray | None = None) -> None:
        """`taught` holds a teacher's probabilities, (n_classes, n_rows)."""
        super().__init__(problem)
        n_classes, weights, labels = problem.n_classes, problem.weights, problem.sample.outputs
        observed = (labels == np.arange(n_classes, dtype=np.uint32)[:, np.newaxis]) * weights
        self.shares = (observed.sum(axis=1) + 1e-9) / (problem.n_rows + 1e-9 * n_classes)
        self.taught, self.outputs, self.n_outputs = taught, labels, n_classes
        guide = amounts = observed
        costs = np.zeros(n_classes)
        if taught is not None:
            guide, trust = taught * weights, constants.TRUST
            amounts = trust * guide + (1 - trust) * observed
            if problem.constraints.is_ordered:
                amounts = np.vstack([amounts, observed[problem.constraints.event]])
            self.outputs, self.n_outputs = _bands_of_lift(taught, self.shares)
            costs = constants.TAUGHT_ERROR_WEIGHT * problem.error_costs
        self.loss, self.n_totals = Loss(CLASSES, 1.0, costs, self.shares), len(amounts)
        self.rows = Rows(np.zeros(len(weights), np.uint32), amounts.T.copy())
        self.guide = guide.T.copy()

    def price(self, standing: Standing) -> Price:
        problem = self.problem
        floor = constants.NOISY_FLOOR if self.taught is None else constants.TAUGHT_FLOOR
        # Ranking grows with the root of the gain, so a weak signal pays relatively more.
        at_stake = -problem.n_rows * self.shares @ np.log(self.shares)
        relative = constants.NOISY_RELATIVE * (at_stake * standing.gained) ** 0.5
        ceiling = constants.NOISY_CEILING * (problem.n_rows / 1000) ** 0.3
        # Under a teacher chance pays for little, so only what is printed costs.
        rebate = 0.0 if self.taught is None else RULE_COST
        if self.taught is not None and problem.constraints.is_ordered:
            floor *= constants.ORDERED_FLOOR
        return Price(floor * problem.breadth * problem.row_weight, relative, ceiling, rebate)

    def least_refinement(self, standing: Standing) -> float:
        return constants.NOISY_REFINEMENT * self.problem.row_weight

    def priors(self, deciding: np.ndarray, n_rules: int) -> np.ndarray:
        """A rule is chosen where its rows were lucky, so its shares lean on the teacher's."""
        if self.taught is None:
            return np.tile(self.shares, (n_rules, 1))
        sums = np.column_stack([np.bincount(deciding, own, n_rules) for own in self.guide.T])
        sums += 1e-9 * self.shares
        # Rounded, because the order of the rows shows in a sum's last digits.
        means = (sums / sums.sum(axis=1, keepdims=True)).astype(np.float32)
        return constants.TEACHER_ROWS * means.astype(np.float64)

    def derivatives(self, standing: Standing, deciding: np.ndarray) -> Iterator[np.ndarray]:
        totals = standing.totals[:, : len(self.shares)] + self.shares
        shares, weights = totals / totals.sum(axis=1, keepdims=True), self.problem.weights
        for label in range(len(self.shares)) if len(self.shares) > 2 else [1]:
            own = shares[:, label]
            yield self.rows.amounts[:, label] + weights * (1j * own * (1 - own) - own).take(
                deciding
            )

    def _rates(self, totals: np.ndarray) -> np.ndarray:
        counts = totals[:, : len(self.shares)] + self.shares
        return np.log(counts.sum(axis=1, keepdims=True) / counts)

    def _least_losses(self) -> np.ndarray:
        shares = self.guide / self.problem.weights[:, np.newaxis]
        return -np.einsum("ij,ij->i", self.guide, np.log(shares.clip(1e-300)))


def _bands_of_lift(shares: np.ndarray, overall: np.ndarray) -> tuple[np.ndarray, int]:
    """Rows by the class that is most over-represented in them, and by how much it is."""
    lifts = shares / overall[:, np.newaxis]
    highest, per_class = lifts.max(axis=0), max(-(-constants.N_BANDS // len(overall)), 2)
    bands = np.zeros(len(highest), np.uint32)
    for label, own in enumerate(lifts):
        if len(rows := np.flatnonzero(own == highest)):
            within = quantile_bands(highest[rows], per_class).clip(0, per_class - 1)
            bands[rows] = label * per_class + within
    return bands, len(overall) * per_class


class SquaredError(Graded):
    """For values. The unit is the target's variance."""

    def __init__(
        self, problem: Problem, taught: np.ndarray | None = None, errors: np.ndarray | None = None
    ) -> None:
        """`taught` holds a teacher's predictions, and `errors` the noise in each row."""
        super().__init__(problem)
        weights, observed = problem.weights, problem.standard_target
        self.taught, self.outputs, values = taught, problem.sample.outputs, observed
        self._guided = observed if taught is None else taught
        self.noise, scatter = 0.0, weights
        if errors is not None:
            self.noise = float(weights @ errors**2 / problem.n_rows) + constants.LEAST_VARIANCE
            scatter = weights * errors**2 / self.noise
        if taught is not None:
            values = observed + constants.VALUE_TRUST * (taught - observed)
            self.outputs = quantile_bands(taught, constants.N_BANDS).astype(np.uint32)
        amounts = [weights, weights * values, scatter]
        if taught is not None and problem.constraints.is_ordered:
            amounts.append(weights * observed)
        self.loss, self.n_totals = Loss(SQUARED, 0.0, np.empty(0), np.empty(0)), len(amounts)
        self.rows = Rows(np.zeros(len(weights), np.uint32), np.column_stack(amounts))
        self.guide = np.column_stack([weights, weights * self._guided])
        self.n_outputs, self.least_loss = int(self.outputs.max()) + 1, -weights @ values**2

    def price(self, standing: Standing) -> Price:
        problem, n_rows = self.problem, self.problem.n_rows
        floor = constants.VALUE_FLOOR * (0.01 + standing.loss / n_rows)
        relative = constants.VALUE_RELATIVE * min(n_rows, 4 * standing.gained, 20 * standing.loss)
        if self.taught is not None:
            floor = constants.TAUGHT_VALUE_FLOOR * self.noise
            relative = constants.TAUGHT_VALUE_RELATIVE * (n_rows * standing.gained) ** 0.5
        ceiling = constants.VALUE_CEILING * (n_rows / 1000) ** 0.1
        return Price(floor * problem.breadth * problem.row_weight, relative, ceiling)

    def least_refinement(self, standing: Standing) -> float:
        return LEAST_REFINEMENT + standing.loss / self.problem.n_rows * self.problem.row_weight

    def derivatives(self, standing: Standing, deciding: np.ndarray) -> Iterator[np.ndarray]:
        means = standing.totals[:, 1] / standing.totals[:, 0].clip(1e-9)
        yield 2 * (self.rows.amounts[:, 1] + self.problem.weights * (1j - means).take(deciding))

    def _rates(self, totals: np.ndarray) -> np.ndarray:
        means = totals[:, 1] / totals[:, 0].clip(1e-9)
        return np.column_stack([means * means, -2 * means])

    def _least_losses(self) -> np.ndarray:
        return -self.guide[:, 1] * self._guided
