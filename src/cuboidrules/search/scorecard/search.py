"""The plan of a scorecard's search. With more than two classes, each takes its turn."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import CardEffort
from cuboidrules.encoding.training import quantile_bands
from cuboidrules.jit.threads import one_blas_thread
from cuboidrules.search.chance import beats_chance, surprise_of, surprise_of_groups
from cuboidrules.search.problem import Problem
from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.links import Identity, Logistic, expit
from cuboidrules.search.scorecard.proposals import Proposer
from cuboidrules.search.scorecard.terms import RuleTerm, Term, TermMaker

_LOOSE_FIT = 0.25  # While terms come and go, weights need be no nearer their best.
_MANY_WAYS = 1.3  # A sum of many terms has more ways to be lucky than its size says.
_MOST_SHARED = 64  # Other classes' terms that a class looks at in a round.
_FEW_CLASSES = 8  # With more, a class's features are made again at each turn, to spare memory.


class CardSearch:
    """Holds one sum of terms for each class, or one in all for two classes or for values."""

    def __init__(self, problem: Problem, effort: CardEffort, has_lines: bool = True) -> None:
        self.problem, self.effort, n_classes = problem, effort, problem.n_classes
        self.maker = TermMaker(problem, has_lines)
        self.proposer, self.n_rounds = Proposer(self.maker), 0
        self._listed: dict[object, Term] = {}  # The terms that any class has, by key.
        target, weights = problem.sample.target, problem.weights.astype(np.float32)
        if n_classes:
            logs = np.log(np.bincount(target, problem.weights, n_classes) + 1e-12)
            labels = range(n_classes) if n_classes > 2 else [problem.constraints.event % n_classes]
            logs -= logs[(labels[0] + 1) % n_classes] if n_classes <= 2 else logs.mean()
            self.sums = [Additive(Logistic(target == k, weights), logs[k]) for k in labels]
        else:
            self.sums = [Additive(Identity(problem.standard_target, weights), 0.0)]
        self.loss = self.loss_of_start = self._measure_loss()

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
        """The share of the gain that is no luck, if each unit of cost has gained a nat by luck."""
        gained = (self.loss_of_start - self.loss) / self.problem.row_weight
        return max(1 - self.cost / gained, 0.0) if gained > 0 else 0.0

    @property
    def unexplained(self) -> float:
        """The share of the start's loss that is left."""
        return self.loss / (self.loss_of_start or 1)

    def run(self, offered: np.ndarray | None = None) -> None:
        """Rounds of adding, pruning and tuning. The first also considers `offered` antecedents."""
        if self.loss_of_start >= 1e-9 and self.problem.n_classes != 1:
            with one_blas_thread():
                self._run([] if offered is None else self.maker.rules(offered))

    def _run(self, offered: list[RuleTerm]) -> None:
        n_rounds, quiet = self.effort.n_rounds, 0
        while self.n_rounds < n_rounds and quiet < 2:
            n_added = sum(
                self._round(additive, offered * (self.n_rounds == 1)) for additive in self.turns()
            )
            self._trim()
            self.loss = self._measure_loss()
            quiet = 0 if n_added > len(self.terms) // 8 else quiet + 1
            self.n_rounds += 1
            if self.problem.report:
                self.problem.report(f"round {self.n_rounds}: {len(self.terms)} terms")
        if self.effort.is_thorough:
            for additive in self.turns():
                self._tune(additive)
                additive.prune(self._price_of, _LOOSE_FIT)
            self.loss = self._measure_loss()
        if not self._beats_chance():
            for additive in self.turns():
                additive.keep(np.zeros(len(additive.terms), bool))
                additive.refit(_LOOSE_FIT)
            self.loss = self._measure_loss()

    def turns(self) -> Iterator[Additive]:
        """Each sum, ready to be changed while the other classes' scores stay."""
        problem, is_many = self.problem, len(self.sums) > _FEW_CLASSES
        ridge = constants.RIDGE if problem.n_classes else constants.VALUE_RIDGE
        total = self._total_odds() if len(self.sums) > 1 else None
        self._renew_price()
        least = constants.LEAST_RIDGE if problem.n_classes else 1e-6
        ridge *= max(self._ridge_share * self.unexplained**2, least)
        for additive in self.sums:
            additive.ridge = ridge * problem.row_weight * min(problem.price_factor, 1)
            if total is not None:
                others = np.maximum(total - _odds(additive), 1e-12 * total)
                additive.offset = -np.log(others).astype(np.float32)
            before = additive.terms
            yield additive
            for term in before:
                if not term.n_users:
                    self._listed.pop(term.key, None)
            self._listed.update((term.key, term) for term in additive.terms)
            if total is not None:
                total, additive.offset = others + _odds(additive), 0.0
            if not is_many:
                self._renew_price()
            if is_many:
                additive.forget_features()

    def predictions(self) -> np.ndarray:
        """For the sample's rows: class probabilities, (n_classes, n_rows), or values."""
        if len(self.sums) > 1:
            return np.array(list(map(_odds, self.sums))) / self._total_odds()
        scores = self.sums[0].own_scores()
        if not self.problem.n_classes:
            return scores.astype(np.float64)
        shares = expit(scores.astype(np.float64)).clip(1e-12, 1 - 1e-12)
        return np.array([1 - shares, shares][:: 1 if self.problem.constraints.event else -1])

    def _round(self, additive: Additive, offered: list[RuleTerm]) -> int:
        effort, proposer, own = self.effort, self.proposer, set(additive.terms)
        rules = [i for i, term in enumerate(additive.terms) if isinstance(term, RuleTerm)]
        # Each round splits other rules, if there are many.
        turn = self.n_rounds * constants.CARD_PARENTS % max(len(rules), 1)
        parents = (rules[turn:] + rules[:turn])[: constants.CARD_PARENTS]
        price = self._unit_price * self._noise
        pool = [
            *proposer.splits_and_lines(additive, parents, price, constants.CARD_SPLITS),
            *offered,
        ]
        if self.n_rounds == 1:
            label = (
                self.sums.index(additive) if len(self.sums) > 1 else self.problem.constraints.event
            )
            found = proposer.cuboids(additive, label)
            if pockets := [t for t in found if t.is_pocket and t.key not in self._listed]:
                additive.add(pockets, self._price_to_add, len(pockets))
                additive.prune(self._price_of, _LOOSE_FIT)
                own = set(additive.terms)
                self._listed.update((t.key, t) for t in additive.terms)
            pool += [t for t in found if not t.is_pocket]
        listed = self._listed
        step = len(listed) // _MOST_SHARED + 1
        if shared := [
            t for t in list(listed.values())[self.n_rounds % step :: step] if t not in own
        ]:
            derivatives = additive.link.derivatives(additive.scores())
            pool += proposer.most_promising(
                shared, *derivatives, additive.ridge, constants.CARD_SPLITS
            )
        firsts = {term.key: listed.get(term.key, term) for term in pool[::-1]}
        pool = [
            term for term in dict.fromkeys(firsts[term.key] for term in pool) if term not in own
        ]
        most = constants.CARD_ADDED if len(self.sums) == 1 else constants.CARD_ADDED // 2
        is_added = pool and additive.add(pool, self._price_to_add, most)
        if is_added or len(self.sums) > 1:
            additive.prune(self._price_of, _LOOSE_FIT)
        n_added = len(set(additive.terms) - own)
        if effort.is_thorough and n_added:
            self._tune(additive, skipped=own if self.n_rounds % 2 == 0 else set())
            additive.prune(self._price_of, _LOOSE_FIT)
        return n_added

    def _tune(self, additive: Additive, skipped: Any = ()) -> None:
        """Take each term out, improve it, and put it back. One that classes share stays."""
        price, scores = constants.TUNE_MARKUP * self._unit_price * self._noise, additive.scores()
        least = constants.REFINEMENT * self.unexplained * self.problem.row_weight + 1e-6
        keys, is_kept = {term.key for term in additive.terms}, np.ones(len(additive.terms), bool)
        for position, term in enumerate(additive.terms):
            if term.n_users == 1 and not term.is_pocket and term not in skipped:
                weight, values = np.float32(additive.weights[position + 1]), additive.features
                scores -= weight * values[position + 1]
                better = self.proposer.improved(additive, position, scores, price, least)
                if better and (better.key == term.key or not self._is_listed(better, keys)):
                    additive.replace(position, better)
                    keys ^= {term.key} ^ {better.key}
                elif better:  # It only repeats another, to escape the ridge.
                    is_kept[position] = better.key not in keys
                scores += weight * values[position + 1]
        if not is_kept.all():
            additive.keep(is_kept)

    def _is_listed(self, term: Term, own_keys: set[object]) -> bool:
        known = self._listed.get(term.key)
        return term.key in own_keys or (known is not None and known.n_users > 0)

    def _trim(self) -> None:
        """Enforce `max_rules`, dropping the terms that gain least over all classes."""
        while (excess := len(self.terms) - self.problem.constraints.max_rules) > 0:
            gains = self.gains()
            weakest = set(sorted(gains, key=gains.__getitem__)[: 1 + excess // 4])
            for additive in self.turns():
                additive.keep(np.array([term not in weakest for term in additive.terms], bool))
                additive.prune(lambda term: 0.0, _LOOSE_FIT)

    def gains(self) -> dict[Term, float]:
        """What the loss would rise by without each term."""
        gains: dict[Term, float] = {}
        for additive in self.sums:
            for term, gain in zip(additive.terms, additive.gains.tolist(), strict=True):
                gains[term] = gains.get(term, 0.0) + gain
        return gains

    def _renew_price(self) -> None:
        """The price of a unit of cost, in nats: a floor against chance, and a part for length."""
        problem, effort = self.problem, self.effort
        self._noise = 1.0 if problem.n_classes else self.unexplained + constants.LEAST_VARIANCE
        gains, nat = self.gains(), problem.breadth * problem.row_weight
        # Where many modest effects are beyond doubt, the weaker ones are likely to be real too.
        sure = constants.SURE_FLOOR * nat * self._noise
        n_modest = sum(
            1 < gain / term.cost / sure < constants.MODEST for term, gain in gains.items()
        )
        doubt = 1 / (1 + n_modest**2)
        floor = nat * (effort.floor + (constants.SURE_FLOOR - effort.floor) * doubt)
        self._ridge_share = 1 - constants.LONE_RIDGE * doubt
        if problem.n_classes:
            noise = min(self.unexplained / (2 * constants.NOISY_SHARE), 1)
            floor *= constants.CLEAN_FLOOR + (1 - constants.CLEAN_FLOOR) * noise
        # Tied to the loss as well, it spares the last terms of a nearly exact sum.
        gained = min(self.loss_of_start - self.loss, 8 * self.loss) / self._noise
        for_length = effort.length * gained / (4 + self.cost)
        self._unit_price = problem.price_factor * (floor + for_length)

    def _price_of(self, term: Term) -> float:
        return self._unit_price_of(term) * (
            term.cost if term.n_users <= 1 else constants.NAMING_COST
        )

    def _price_to_add(self, term: Term) -> float:
        return self._unit_price_of(term) * (constants.NAMING_COST if term.n_users else term.cost)

    def _unit_price_of(self, term: Term) -> float:
        """A pocket has passed its test, and only has to stay of use beside the other terms."""
        problem = self.problem
        return problem.price_factor * problem.row_weight if term.is_pocket else self._unit_price

    def _total_odds(self) -> np.ndarray:
        total = np.zeros(len(self.problem.sample))
        for additive in self.sums:
            total += _odds(additive)
            if len(self.sums) > _FEW_CLASSES:
                additive.forget_features()
        return total

    def _measure_loss(self) -> float:
        problem, first = self.problem, self.sums[0]
        if not problem.n_classes:
            return float(problem.weights @ (first.link.target - first.own_scores()) ** 2) / 2
        if len(self.sums) == 1:
            against = first.own_scores() * (1 - 2 * first.link.target)
            return float(problem.weights @ (against.clip(0) + np.log1p(np.exp(-np.abs(against)))))
        own = np.zeros(len(problem.sample), np.float32)
        for additive in self.sums:
            own += additive.link.target * additive.own_scores()
            if len(self.sums) > _FEW_CLASSES:
                additive.forget_features()
        return float(problem.weights @ (np.log(self._total_odds()) - own))

    def _beats_chance(self) -> bool:
        """Whether the whole sum does, or any one term by itself."""
        problem, terms = self.problem, self.terms
        sample, nats = problem.sample, self.loss_of_start - self.loss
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
    return np.exp(additive.own_scores(), dtype=np.float64)
