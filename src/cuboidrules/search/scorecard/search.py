"""The plan of a scorecard's search. With more than two classes, each takes its turn."""

from collections.abc import Callable, Iterator

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import CardEffort
from cuboidrules.encoding.training import quantile_bands
from cuboidrules.jit.threads import one_blas_thread
from cuboidrules.search.chance import beats_chance, surprise_of, surprise_of_groups
from cuboidrules.search.problem import Problem, damped
from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.factors import sum_or_product
from cuboidrules.search.scorecard.links import Logistic, Poisson, expit, value_link
from cuboidrules.search.scorecard.prices import TermPrices
from cuboidrules.search.scorecard.proposals import Proposer
from cuboidrules.search.scorecard.rounds import LOOSE_FIT, Turn
from cuboidrules.search.scorecard.terms import FixedTerm, RuleTerm, Term, TermMaker
from cuboidrules.search.scorecard.wishes import Wishes

_MANY_WAYS = 1.3  # A sum of many terms has more ways to be lucky than its size says.
_MOST_SCORE = 64  # Its odds still fit a float32.
_FEW_CLASSES = 8  # With more, a class's features are made again at each turn, to spare memory.


class CardSearch:
    """Holds one sum of terms for each class, or one in all for two classes or for values."""

    def __init__(self, problem: Problem, effort: CardEffort, wishes: Wishes | None = None) -> None:
        self.problem, self.effort, n_classes = problem, effort, problem.n_classes
        self.wishes = wishes = wishes or Wishes()
        self.maker = TermMaker(problem, wishes.has_lines)
        self.proposer, self.n_rounds = Proposer(self.maker), 0
        self._listed: dict[object, Term] = {}  # The terms that any class has, by key.
        target, weights = problem.sample.target, problem.weights
        self.labels = (
            range(n_classes) if n_classes > 2 else [problem.constraints.event % (n_classes or 2)]
        )
        if n_classes:
            logs = np.log(np.bincount(target, weights, n_classes) + 1e-12)
            logs -= logs[self.labels[0] - 1] if n_classes <= 2 else logs.mean()
            self.sums = [Additive(Logistic(target == k, weights), logs[k]) for k in self.labels]
        else:
            link = value_link(damped(target), weights, multiplies=wishes.loss == "poisson")
            self.sums = [Additive(link, 0.0)]
        self.loss = self.loss_of_start = self._measure_loss()
        if wishes.given is not None:
            for additive, given in zip(self.sums, wishes.given, strict=True):
                additive.given = given
                additive.weights -= np.average(given, weights=weights) / additive.link.unit
                additive.start_with(wishes.fitted)
            self._prune()
        self._loss_of_fixed = self.loss

    @property
    def terms(self) -> list[Term]:
        """The distinct terms."""
        return list(dict.fromkeys(term for additive in self.sums for term in additive.terms))

    @property
    def pockets(self) -> np.ndarray:
        found = [
            term.antecedent for term in self.terms if isinstance(term, RuleTerm) and term.is_pocket
        ]
        return np.array(found) if found else self.problem.blank_antecedents(0)

    @property
    def cost(self) -> float:
        return sum(term.cost for term in self.terms)

    @property
    def shrinkage(self) -> float:
        """The share of the gain that is no luck, if each unit of cost has had `TERM_LUCK`."""
        gained = (self.loss_of_start - self.loss) / self.problem.row_weight
        return max(1 - constants.TERM_LUCK * self.cost / gained, 0.0) if gained > 0 else 0.0

    @property
    def unexplained(self) -> float:
        """The share of the start's loss that is left."""
        return self.loss / (self.loss_of_start or 1)

    def run(self, offered: np.ndarray | None = None) -> None:
        """Rounds of adding, pruning and tuning. `offered` antecedents are candidates too."""
        if self.loss_of_start >= 1e-9 and self.problem.n_classes != 1:
            with one_blas_thread():
                self._run([] if offered is None else self.maker.rules(offered))

    def _run(self, offered: list[RuleTerm]) -> None:
        # The columns' shapes come first, so that a rule of several gets only what they leave.
        self._rounds(self.effort.n_shape_rounds, is_for_shapes=True)
        if self.wishes.loss == "auto":
            self.sums = [additive := sum_or_product(self.problem, self.sums[0])]
            self.loss_of_start = additive.link.loss(0 * additive.link.target)
            self._prune()
        self._round(lambda turn: turn.split(False, [*turn.merged(), *offered]))
        self._rounds(self.effort.n_rounds, is_for_shapes=False)
        for turn in self.turns():
            turn.confirm_pockets()
            if self.effort.is_thorough:
                turn.reshape()
                turn.tune()
        self.loss = self._measure_loss()
        if not self._beats_chance():
            for turn in self.turns():
                turn.additive.keep(
                    np.array([isinstance(t, FixedTerm) for t in turn.additive.terms], bool)
                )
            self._prune()

    def _rounds(self, most: int, is_for_shapes: bool) -> None:
        for _ in range(most):
            before = self.loss
            n_added = self._round(lambda turn: turn.split(is_for_shapes))
            at_stake = min(self.loss_of_start - self.loss, self.loss)
            if not n_added or before - self.loss < constants.LEAST_PROGRESS * at_stake:
                break

    def _round(self, grow: Callable[[Turn], int]) -> int:
        """Gives the number of new terms."""
        n_added = sum(map(grow, self.turns()))
        self._trim()
        self.loss = self._measure_loss()
        self.n_rounds += 1
        if self.problem.report:
            self.problem.report(f"round {self.n_rounds}: {len(self.terms)} terms")
        return n_added

    def _prune(self) -> None:
        self.loss = self._measure_loss()
        for turn in self.turns():
            turn.prune()
        self.loss = self._measure_loss()

    def turns(self) -> Iterator[Turn]:
        """Each sum, at the present prices."""
        problem, first = self.problem, self.sums[0]
        noise = (
            1.0
            if problem.n_classes
            else float(first.link.noise(first.scores(), first.features[:1])[0])
        )
        prices = TermPrices(problem, self.effort, self.loss_of_start - self.loss, self.loss, noise)
        total = self._total_odds() if len(self.sums) > 1 else None
        for label, additive in zip(self.labels, self.sums, strict=True):
            additive.ridge = self._ridge(noise)
            if total is not None:
                others = np.maximum(total - _odds(additive), 1e-12 * total)
                additive.offset = -np.log(others).astype(np.float32)
            before, is_thorough = additive.terms, self.effort.is_thorough
            yield Turn(
                additive, label, self.n_rounds, self._listed,
                self.proposer, prices, is_thorough, self.wishes.shaped,
            )  # fmt: skip
            for term in before:
                if not term.n_users:
                    self._listed.pop(term.key, None)
            self._listed.update((term.key, term) for term in additive.terms)
            if total is not None:
                total, additive.offset = others + _odds(additive), 0.0
            if len(self.sums) > _FEW_CLASSES:
                additive.free_features()

    def _ridge(self, noise: float) -> float:
        """It fades as the fit becomes exact, and under a price that asks for such a fit."""
        problem = self.problem
        if problem.n_classes:
            ridge = constants.RIDGE * max(self.unexplained**2, constants.LEAST_RIDGE)
        elif isinstance(self.sums[0].link, Poisson):
            ridge = constants.RIDGE * noise
        else:
            ridge = max(self.unexplained**2, 1e-6)
        return ridge * problem.row_weight * min(4 * problem.price_factor, 1)

    def predictions(self) -> np.ndarray:
        """For the sample's rows: class probabilities, (n_classes, n_rows), or values."""
        if len(self.sums) > 1:
            return np.array(list(map(_odds, self.sums))) / self._total_odds()
        scores = self.sums[0].own_scores()
        if not self.problem.n_classes:
            return scores.astype(np.float64)
        shares = expit(scores.astype(np.float64)).clip(1e-12, 1 - 1e-12)
        return np.array([1 - shares, shares][:: 1 if self.problem.constraints.event else -1])

    def _trim(self) -> None:
        """Enforce `max_rules`, dropping the terms that gain least over all classes."""
        most = self.problem.constraints.max_rules
        while (excess := sum(not isinstance(t, FixedTerm) for t in self.terms) - most) > 0:
            gains = {t: gain for t, gain in self.gains().items() if not isinstance(t, FixedTerm)}
            weakest = set(sorted(gains, key=gains.__getitem__)[: 1 + excess // 4])
            for additive in (turn.additive for turn in self.turns()):
                additive.keep(np.array([term not in weakest for term in additive.terms], bool))
                additive.prune(lambda term: 0.0, LOOSE_FIT)

    def gains(self) -> dict[Term, float]:
        """What the loss would rise by without each term."""
        gains: dict[Term, float] = {}
        for additive in self.sums:
            for term, gain in zip(additive.terms, additive.gains.tolist(), strict=True):
                gains[term] = gains.get(term, 0.0) + gain
        return gains

    def _total_odds(self) -> np.ndarray:
        return sum(map(_odds, self.sums), np.zeros(len(self.problem.sample)))

    def _measure_loss(self) -> float:
        first = self.sums[0]
        if len(self.sums) == 1:
            return first.link.loss(first.own_scores())
        own = sum(additive.link.target * additive.own_scores() for additive in self.sums)
        return float(self.problem.weights @ (np.log(self._total_odds()) - own))

    def _beats_chance(self) -> bool:
        """Whether the whole sum does, or any one term by itself."""
        problem, terms = self.problem, [t for t in self.terms if not isinstance(t, FixedTerm)]
        sample, nats = problem.sample, self._loss_of_fixed - self.loss
        n_weights, size = sum(term.n_users for term in terms), sum(term.size for term in terms)
        if problem.n_classes:
            surprise = surprise_of(nats / problem.row_weight, max(n_weights, 1))
        else:  # By ranks, as a few large errors may have paid for it all.
            bands = quantile_bands(self.predictions(), constants.N_BANDS)
            surprise = surprise_of_groups(sample, bands, 0)
        if beats_chance(problem, surprise / _MANY_WAYS, size):
            return True
        for term in terms:
            groups = term.values[: len(sample)] > 0.5
            surprise = surprise_of_groups(sample, groups, problem.n_classes)
            if beats_chance(problem, surprise, term.size):
                return True
        return not terms


def _odds(additive: Additive) -> np.ndarray:
    return np.exp(additive.own_scores().clip(-_MOST_SCORE, _MOST_SCORE)).astype(np.float64)
