"""The plan of a scorecard's search. With more than two classes, each takes its turn."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from cuboidrules import constants
from cuboidrules.constants import CardEffort
from cuboidrules.encoding.training import quantile_bands
from cuboidrules.jit.threads import one_blas_thread
from cuboidrules.search.chance import beats_chance, surprise_of, surprise_of_groups
from cuboidrules.search.problem import Problem, damped
from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.links import Identity, Logistic, Poisson, expit, value_link
from cuboidrules.search.scorecard.proposals import Proposer
from cuboidrules.search.scorecard.shapes import cancelling, clash
from cuboidrules.search.scorecard.terms import FixedTerm, LineTerm, RuleTerm, Term, TermMaker
from cuboidrules.search.scorecard.wishes import Wishes

_LOOSE_FIT = 0.25  # While terms come and go, weights need be no nearer their best.
_MANY_WAYS = 1.3  # A sum of many terms has more ways to be lucky than its size says.
_MOST_SHARED = 64  # Other classes' terms that a class looks at in a round.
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
        if n_classes:
            logs = np.log(np.bincount(target, weights, n_classes) + 1e-12)
            labels = range(n_classes) if n_classes > 2 else [problem.constraints.event % n_classes]
            logs -= logs[(labels[0] + 1) % n_classes] if n_classes <= 2 else logs.mean()
            self.sums = [Additive(Logistic(target == k, weights), logs[k]) for k in labels]
        else:
            self.sums = [Additive(value_link(damped(target), weights, wishes.loss == "poisson"), 0)]
        self.loss = self.loss_of_start = self._measure_loss()
        if wishes.given is not None or wishes.fitted:
            for place, additive in enumerate(self.sums):
                additive.given = None if wishes.given is None else wishes.given[place]
                additive.start_with(wishes.fitted)
            self._prune_all()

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
        """Rounds of adding, pruning and tuning. `offered` antecedents are candidates too."""
        if self.loss_of_start >= 1e-9 and self.problem.n_classes != 1:
            with one_blas_thread():
                self._run([] if offered is None else self.maker.rules(offered))

    def _run(self, offered: list[RuleTerm]) -> None:
        # The columns' shapes come first, so that a rule of several gets only what they leave.
        for _ in range(self.effort.n_shape_rounds):
            if not self._round(is_for_shapes=True):
                break
        if self.wishes.loss == "auto":
            self._choose_loss()
        for additive in self.turns():
            self._add_merged(additive, offered)
        for _ in range(self.effort.n_rounds):
            if self._round(is_for_shapes=False) <= len(self.terms) // 8 * constants.QUIET:
                break
        if self.effort.is_thorough:
            for additive in self.turns():
                self._tune(additive)
                self._prune(additive)
        self.loss = self._measure_loss()
        if not self._beats_chance():
            for additive in self.turns():
                additive.keep(np.array([isinstance(t, FixedTerm) for t in additive.terms], bool))
                additive.refit(_LOOSE_FIT)
            self.loss = self._measure_loss()

    def _round(self, is_for_shapes: bool) -> int:
        """Gives the number of new terms."""
        n_added = sum(self._grow(additive, is_for_shapes) for additive in self.turns())
        self._trim()
        self.loss = self._measure_loss()
        self.n_rounds += 1
        if self.problem.report:
            self.problem.report(f"round {self.n_rounds}: {len(self.terms)} terms")
        return n_added

    def _choose_loss(self) -> None:
        """Go on with factors, if the present terms fit clearly better as such."""
        additive, weights = self.sums[0], self.problem.weights
        values = damped(self.problem.sample.target)
        product = Additive(link := Poisson(values, weights), 0.0)
        product.start_with(additive.terms)
        product.ridge = additive.ridge
        product.refit(_LOOSE_FIT / 8)
        assert isinstance(additive.link, Identity)
        of_product = link.errors(product.scores())
        of_sum = additive.link.errors(additive.scores()) * link.variance**0.5
        of_sum = np.minimum(of_sum, link.target)  # A sum has a floor.
        # Vuong's test, on squared errors over the mean, so that a few large rows cannot decide.
        means = link.target - (of_sum + of_product) / 2
        lead = weights * (of_sum**2 - of_product**2) / (means + constants.EPS) ** constants.POW
        is_better = lead.sum() > constants.CLEAR_LEAD * np.sqrt(lead**2 @ (1 / self.problem.sample.observations))
        (additive if is_better else product).start_with([])
        if is_better:
            self.sums, self.loss_of_start = [product], float(weights @ link.losses(0 * link.target))
            self._prune_all()

    def _prune_all(self) -> None:
        self.loss = self._measure_loss()
        for additive in self.turns():
            additive.prune(self._price_of, _LOOSE_FIT)
        self.loss = self._measure_loss()

    def _prune(self, additive: Additive) -> None:
        additive.prune(self._price_of, _LOOSE_FIT)
        while self.effort.is_thorough and (weaker := cancelling(additive)) is not None:
            additive.keep(np.arange(len(additive.terms)) != weaker)
            additive.prune(self._price_of, _LOOSE_FIT)

    def turns(self) -> Iterator[Additive]:
        """Each sum, ready to be changed while the other classes' scores stay."""
        problem, is_many = self.problem, len(self.sums) > _FEW_CLASSES
        ridge = constants.RIDGE if problem.n_classes else constants.VALUE_RIDGE
        total = self._total_odds() if len(self.sums) > 1 else None
        self._renew_price()
        least = constants.LEAST_RIDGE if problem.n_classes else 1e-6
        ridge *= max(self._ridge_share * self.unexplained**2, least)
        if isinstance(self.sums[0].link, Poisson):
            ridge = constants.FRIDGE * self._noise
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

    def _add_merged(self, additive: Additive, offered: list[RuleTerm]) -> None:
        label = self.sums.index(additive) if len(self.sums) > 1 else self.problem.constraints.event
        merged = self.proposer.cuboids(additive, label)
        # Pockets go first, or rules that hold parts of them would take their place.
        if pockets := [rule for rule in merged if rule.is_pocket]:
            self._offer(additive, pockets, len(pockets))
        self._offer(additive, [*(r for r in merged if not r.is_pocket), *offered], constants.CARD_ADDED)

    def _grow(self, additive: Additive, is_for_shapes: bool) -> int:
        proposer, own = self.proposer, set(additive.terms)
        rules = [i for i, term in enumerate(additive.terms) if isinstance(term, RuleTerm)]
        # Each round splits other rules, if there are many.
        turn = self.n_rounds * constants.CARD_PARENTS % max(len(rules), 1)
        parents = [] if is_for_shapes else (rules[turn:] + rules[:turn])[: constants.CARD_PARENTS]
        price = self._unit_price * self._noise
        pool = proposer.splits_and_lines(additive, parents, price, constants.CARD_SPLITS)
        listed = list(self._listed.values())
        step = len(listed) // _MOST_SHARED + 1
        others = [term for term in listed[self.n_rounds % step :: step] if term not in own]
        derivatives = additive.link.derivatives(additive.scores())
        pool += proposer.most_promising(others, *derivatives, additive.ridge, constants.CARD_SPLITS)
        if self.effort.is_thorough:
            lines = sorted((t for t in additive.terms if isinstance(t, LineTerm)), key=lambda t: t.column)
            bends = [b for _, own_lines in groupby(lines, lambda t: t.column) for b in proposer.bends(list(own_lines))]
            pool += proposer.most_promising(bends, *derivatives, additive.ridge, constants.CARD_SPLITS // 2)
        most = constants.CARD_ADDED if len(self.sums) == 1 else constants.CARD_ADDED // 2
        return self._offer(additive, pool, most)

    def _offer(self, additive: Additive, pool: Sequence[Term], most: int) -> int:
        """Add the candidates that pay, prune and tune. Gives the number that stay."""
        own, is_thorough = set(additive.terms), self.effort.is_thorough
        if is_thorough:
            pool = [term for term in self.proposer.sound(pool) if not self._clashes(term, additive)]
        known = self._listed | {term.key: term for term in own}
        firsts = {term.key: term for term in pool[::-1]} | known
        pool = [t for t in dict.fromkeys(firsts[term.key] for term in pool) if t not in own]
        is_added = pool and additive.add(pool, self._price_to_add, most, clash if is_thorough else lambda a, b: False)
        if is_added or len(self.sums) > 1:
            self._prune(additive)
        n_added = len(set(additive.terms) - own)
        if is_thorough and n_added:
            self._tune(additive, skipped=own if self.n_rounds % 2 == 0 else set())
            self._prune(additive)
        return n_added

    def _clashes(self, term: Term, additive: Additive, replaced: Term | None = None) -> bool:
        if term.shaped is None:
            return False
        others = (t for t in (*additive.terms, *self._listed.values()) if t.n_users and t is not replaced)
        return term.shaped in self.wishes.shaped or any(clash(term, t) for t in others if t.key != term.key)

    def _tune(self, additive: Additive, skipped: Any = ()) -> None:
        """Take each term out, improve it, and put it back. One that classes share stays."""
        price, scores = constants.TUNE_MARKUP * self._unit_price * self._noise, additive.scores()
        share = self.unexplained if self.problem.n_classes else self._noise
        least = constants.REFINEMENT * share * self.problem.row_weight + 1e-6
        keys, is_kept = {term.key for term in additive.terms}, np.ones(len(additive.terms), bool)
        for position, term in enumerate(additive.terms):
            is_settled = term.is_pocket or isinstance(term, FixedTerm) or term in skipped
            if term.n_users == 1 and not is_settled:
                weight, values = np.float32(additive.weights[position + 1]), additive.features
                scores -= weight * values[position + 1]
                better = self.proposer.improved(additive, position, scores, price, least)
                if better and self._clashes(better, additive, term):
                    better = None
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
        while (excess := len(self.terms) - len(self.wishes.fitted) - self.problem.constraints.max_rules) > 0:
            gains = {t: gain for t, gain in self.gains().items() if not isinstance(t, FixedTerm)}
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
        first = self.sums[0]
        self._noise = 1.0 if problem.n_classes else float(first.link.noise(first.scores(), first.features[:1])[0])
        gains, nat = self.gains(), problem.breadth * problem.row_weight
        # Where many modest effects are beyond doubt, the weaker ones are likely to be real too.
        sure = constants.SURE_FLOOR * nat * self._noise
        n_modest = sum(
            1 < gain / (term.cost or np.inf) / sure < constants.MODEST for term, gain in gains.items()
        )
        doubt = 1 / (1 + n_modest**2)
        floor = nat * (effort.floor + (constants.SURE_FLOOR - effort.floor) * doubt)
        self._ridge_share = 1 - constants.LONE_RIDGE * doubt
        self._noisiness = noise = min(self.unexplained / (2 * constants.NOISY_SHARE), 1) if problem.n_classes else 1
        if problem.n_classes:
            floor *= constants.CLEAN_FLOOR + (1 - constants.CLEAN_FLOOR) * noise
        # Tied to the loss as well, it spares the last terms of a nearly exact sum.
        gained = min(self.loss_of_start - self.loss, 8 * self.loss) / self._noise
        for_length = effort.length * gained / (4 + self.cost)
        self._unit_price = problem.price_factor * (floor + for_length)

    def _price_of(self, term: Term) -> float:
        if isinstance(term, FixedTerm):
            return 0.0
        return self._unit_price_of(term) * (
            term.cost if term.n_users <= 1 else constants.NAMING_COST
        )

    def _price_to_add(self, term: Term) -> float:
        return self._unit_price_of(term) * (constants.NAMING_COST if term.n_users else term.cost)

    def _unit_price_of(self, term: Term) -> float:
        """A pocket has passed its test, and only has to stay of use beside the other terms."""
        problem = self.problem
        if term.is_pocket:
            return problem.price_factor * problem.row_weight
        is_dear = self.effort.is_thorough and len(term.columns) > 1
        return self._unit_price * (1 + (constants.RULE_MARKUP - 1) * is_dear * self._noisiness)

    def _total_odds(self) -> np.ndarray:
        total = np.zeros(len(self.problem.sample))
        for additive in self.sums:
            total += _odds(additive)
            if len(self.sums) > _FEW_CLASSES:
                additive.forget_features()
        return total

    def _measure_loss(self) -> float:
        problem, first = self.problem, self.sums[0]
        if len(self.sums) == 1:
            return float(problem.weights @ first.link.losses(first.own_scores()))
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
