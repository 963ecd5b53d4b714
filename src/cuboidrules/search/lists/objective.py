"""What a list minimizes: a loss, and a price for each condition. docs/method.md explains both."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import Prices
from cuboidrules.encoding.training import quantile_bands, rows_by_group
from cuboidrules.jit.bits import pack
from cuboidrules.search.lists.loss import CLASSES, SQUARED, Loss, Rows
from cuboidrules.search.lists.placing import Price
from cuboidrules.search.problem import Problem


class Standing(NamedTuple):
    """How a list does, as far as its prices and its next candidates depend on that."""

    loss: float
    gained: float  # Over ELSE alone.
    totals: np.ndarray  # Of each rule, and last of ELSE.

    @property
    def n_errors(self) -> float:
        """The weight of the rows that are not of their rule's largest class."""
        return max(float(self.totals.sum() - self.totals.max(axis=1).sum()), 0.0)

    @property
    def errors_mended(self) -> float:
        """The share of the errors of ELSE alone that the rules mend."""
        return 1 - self.n_errors / (self.totals.sum() - self.totals.sum(axis=0).max())


class Objective(ABC):
    """A loss on a problem's rows. Rows with one of its `outputs` may merge."""

    loss: Loss
    rows: Rows
    n_totals: int
    outputs: np.ndarray
    n_outputs: int
    least_loss = 0.0  # What the kernels' loss comes to when every row is right.
    prices: Prices

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def price(self, standing: Standing, markup: float) -> Price:
        """What a unit of cost must gain, for a list that stands so."""
        problem, (floor, length, ceiling) = self.problem, self.prices
        factor = problem.price_factor * markup
        # Tied to the gain, it spares rare classes. Tied to the loss, it spares small pure pockets.
        at_stake = (standing.gained * standing.loss) ** 0.5 * problem.is_read
        return Price(
            floor=factor * floor * self._luck(standing),
            length=factor * length * at_stake,
            ceiling=factor * ceiling * problem.row_weight,
        )

    def pocket_price(self, price: Price) -> Price:
        """A pocket has passed a test of its own, and pays nothing for the list's length."""
        return price._replace(length=0.0)

    def least_refinement(self, standing: Standing) -> float:
        """What a threshold must gain to leave its bin's edge: next to nothing on a clean table."""
        left = standing.loss / (standing.loss + standing.gained + 1e-9)
        return self.prices.floor * self._luck(standing) * left / 4 + 1e-4

    def _luck(self, standing: Standing) -> float:
        """The scale of what a condition gains by chance."""
        return self.problem.breadth * self.problem.row_weight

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
        value = event if n_classes > 1 else int(not n_classes)
        return n_classes or 1, value, n_classes if 0 < n_classes < self.n_totals else value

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

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        n_classes, self.prices = problem.n_classes, constants.ERROR_PRICES
        costs, pseudo_counts = constants.ERROR_WEIGHT * problem.error_costs, 1 / n_classes
        self.loss = Loss(CLASSES, constants.LOG_WEIGHT, costs, np.full(n_classes, pseudo_counts))
        self.outputs, self.n_outputs, self.n_totals = problem.sample.outputs, n_classes, n_classes
        self.rows = Rows(self.outputs, problem.weights.reshape(-1, 1))

    def _luck(self, standing: Standing) -> float:
        rarity = (2 / self.problem.n_classes) ** constants.MANY_CLASSES_POWER
        return rarity * super()._luck(standing)

    def priors(self, deciding: np.ndarray, n_rules: int) -> np.ndarray | None:
        """Class weights must reach the pseudo-row too, or a pure rule would escape them."""
        if self.problem.class_weights is None:
            return None
        totals = self.output_totals.sum(axis=0) + 1e-9  # A bag may lack a class.
        return np.tile(totals / totals.sum(), (n_rules, 1))

    def examples(self, standing: Standing, deciding: np.ndarray) -> tuple[np.ndarray, ...]:
        """A class's misjudged rows, against the other classes' rows that are right."""
        others = self.problem.everyone & ~self.of_output
        if len(standing.totals) == 1:  # The largest class may be the easiest to describe.
            return self.of_output, others, self.problem.weights > 0
        winners = (standing.totals * self.loss.error_costs).argmax(axis=1).astype(np.uint32)
        is_wrong = (winners.take(deciding) != self.outputs) & (self.problem.weights > 0)
        wrong = pack(is_wrong)
        return self.of_output & wrong, others & ~wrong, is_wrong


class Graded(Objective):
    """A loss whose outputs are bands of something continuous, so that no row is simply wrong."""

    guide: np.ndarray  # Like `rows.amounts`. Candidates go by these.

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

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        n_classes, labels = problem.n_classes, problem.sample.outputs
        self.guide = (labels[:, np.newaxis] == np.arange(n_classes)) * problem.weights[
            :, np.newaxis
        ]
        self.shares = (self.guide.sum(axis=0) + 1e-9) / (problem.n_rows + 1e-9 * n_classes)
        self.outputs, self.n_outputs, self.n_totals = labels, n_classes, n_classes
        self.loss = Loss(CLASSES, 1.0, np.zeros(n_classes), self.shares)
        self.rows, self.prices = Rows(np.zeros_like(labels), self.guide), constants.LABEL_PRICES

    def pocket_price(self, price: Price) -> Price:
        """That test was in nats too, so about one for a unit of cost will do."""
        return price._replace(floor=price.floor / self.prices.floor, length=0.0)

    def priors(self, deciding: np.ndarray, n_rules: int) -> np.ndarray:
        return np.tile(self.shares, (n_rules, 1))

    def derivatives(self, standing: Standing, deciding: np.ndarray) -> Iterator[np.ndarray]:
        totals = standing.totals[:, : len(self.shares)] + self.shares
        shares, weights = totals / totals.sum(axis=1, keepdims=True), self.problem.weights
        for label in range(len(self.shares)) if len(self.shares) > 2 else [1]:
            own = shares[:, label]
            by_rule = 1j * own * (1 - own) - own
            yield self.rows.amounts[:, label] + weights * by_rule.take(deciding)

    def _rates(self, totals: np.ndarray) -> np.ndarray:
        counts = totals[:, : len(self.shares)] + self.shares
        return np.log(counts.sum(axis=1, keepdims=True) / counts)

    def _least_losses(self) -> np.ndarray:
        shares = self.guide / self.problem.weights[:, np.newaxis]
        return -np.einsum("ij,ij->i", self.guide, np.log(shares.clip(1e-300)))


class Taught(LogLoss):
    """The same and errors, on a blend of the labels and a teacher's probabilities."""

    def __init__(self, problem: Problem, taught: np.ndarray, shrinkage: float = 1.0) -> None:
        """`taught` is (n_classes, n_rows). See `CardSearch.shrinkage`."""
        super().__init__(problem)
        self.shrinkage = shrinkage
        observed, self.guide = self.guide, np.ascontiguousarray((taught * problem.weights).T)
        amounts = constants.TRUST * self.guide + (1 - constants.TRUST) * observed
        if problem.constraints.is_ordered:  # The printed rates must keep the order too.
            amounts = np.column_stack([amounts, observed[:, problem.constraints.event]])
        self.outputs, self.n_outputs = _bands_of_lift(taught, self.shares)
        self.rows, self.n_totals = self.rows._replace(amounts=amounts), amounts.shape[1]
        self.loss = self.loss._replace(error_costs=problem.error_costs)
        self.prices = constants.TAUGHT_PRICES

    def least_refinement(self, standing: Standing) -> float:
        return np.inf  # Under smooth rates, finer thresholds gain nothing.

    def priors(self, deciding: np.ndarray, n_rules: int) -> np.ndarray:
        """A rule is chosen where its rows were lucky, so its shares lean on the teacher's."""
        sums = np.column_stack([np.bincount(deciding, own, n_rules) for own in self.guide.T])
        sums += 1e-9 * self.shares
        lifts = sums / sums.sum(axis=1, keepdims=True) - self.shares
        # Rounded, because the order of the rows shows in a sum's last digits.
        means = (self.shares + self.shrinkage * lifts).astype(np.float32)
        return constants.TEACHER_ROWS * means.astype(np.float64)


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

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        weights, values = problem.weights, problem.standard_target
        amounts = np.column_stack([weights, weights * values, weights * values**2])
        self.outputs, self.n_outputs = problem.sample.outputs, problem.sample.n_outputs
        self.rows, self.n_totals = Rows(np.zeros_like(self.outputs), amounts), amounts.shape[1]
        self.guide, self.least_loss = amounts[:, :2].copy(), -amounts[:, 2].sum()
        self.loss = Loss(SQUARED, 0.0, np.empty(0), np.empty(0))
        self.prices = constants.VALUE_PRICES

    def price(self, standing: Standing, markup: float) -> Price:
        return super().price(standing, markup)._replace(noise=self._variance(standing))

    def _luck(self, standing: Standing) -> float:
        return self._variance(standing) * super()._luck(standing)

    def _variance(self, standing: Standing) -> float:
        return standing.loss / self.problem.n_rows + constants.LEAST_VARIANCE

    def derivatives(self, standing: Standing, deciding: np.ndarray) -> Iterator[np.ndarray]:
        means = standing.totals[:, 1] / standing.totals[:, 0].clip(1e-9)
        yield 2 * (self.rows.amounts[:, 1] + self.problem.weights * (1j - means).take(deciding))

    def _rates(self, totals: np.ndarray) -> np.ndarray:
        means = totals[:, 1] / totals[:, 0].clip(1e-9)
        return np.column_stack([means * means, -2 * means])

    def _least_losses(self) -> np.ndarray:
        return -self.guide[:, 1] * self.problem.standard_target
