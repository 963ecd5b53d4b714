"""One sum of terms, and the moves that change it: add, refit, prune and tune."""

from collections.abc import Callable, Sequence

import numpy as np

from cuboidrules import constants
from cuboidrules.search.scorecard.links import Link
from cuboidrules.search.scorecard.terms import Term

_MOST_STEPS = 16
_BLOCK_ROWS = 4096  # Products are taken in blocks that stay in the cache.


class Additive:
    """The score of one class, or of a regression. `weights[0]` is the intercept."""

    def __init__(self, link: Link, intercept: float) -> None:
        self.link, self.ridge = link, 1.0
        self.terms: list[Term] = []
        self.weights, self.gains = np.array([intercept]), np.empty(0)
        self.offset: np.ndarray | float = 0.0  # What the other classes take from the log odds.
        self.given: np.ndarray | None = None  # The user's own points for each row, as printed.
        self._features: np.ndarray | None = None
        self._scores: np.ndarray | None = None
        self._fitted: np.ndarray | None = None  # The curvature, if `add` has left nothing to refit.

    @property
    def features(self) -> np.ndarray:
        """Each term's value in each row, after a row of ones."""
        if self._features is None:
            self._features = self._values_of(self.terms)
        return self._features

    def free_features(self) -> None:
        """Spare their memory until they are needed again."""
        self._features = None

    def renew(self) -> None:
        """Forget all that was worked out from the terms' values, as these have changed."""
        self._features = self._scores = None

    def own_scores(self) -> np.ndarray:
        if self._scores is None:
            self._scores = self.weights.astype(np.float32) @ self.features
            if self.given is not None:
                self._scores += self.given / self.link.unit
        return self._scores

    def scores(self) -> np.ndarray:
        return self.own_scores() + self.offset

    def add(
        self,
        pool: Sequence[Term],
        price_of: Callable[[Term], float],
        most: int,
        excludes: Callable[[Term, Term], bool] | None = None,
    ) -> int:
        """Add up to `most` terms, best first, by their gain once all weights are refitted."""
        n_own, scores = len(self.weights), self.scores()
        features = self._values_of(pool, self.features)
        gradient, curvature = self._newton(features, scores)
        noise = self.link.noise(scores, features)[n_own:]
        prices = noise * np.array([price_of(term) for term in pool])
        directions = np.array([term.direction for term in pool])
        # What is left of each candidate's gradient and curvature, beside the terms that are in.
        explained = np.linalg.solve(curvature[:n_own, :n_own], curvature[:n_own, n_own:]).T
        left = gradient[n_own:] - explained @ gradient[:n_own]
        spread = curvature[n_own:, n_own:] - explained @ curvature[:n_own, n_own:]
        added: list[int] = []
        while len(added) < most:
            gains = left * left / (2 * np.maximum(spread.diagonal(), self.ridge / 2)) - prices
            gains[left * directions < 0] = -np.inf
            best = int(gains.argmax())
            if gains[best] <= 0:
                break
            added.append(best)
            along = spread[best] / max(spread[best, best], self.ridge / 2)
            left, spread = left - along * left[best], spread - np.outer(along, spread[best])
            prices[best] = np.inf
            if excludes:
                prices[[excludes(pool[best], term) for term in pool]] = np.inf
        if added:
            kept = [*range(n_own), *(n_own + best for best in added)]
            self._set([*self.terms, *(pool[best] for best in added)], features[kept])
            self.weights = np.append(self.weights, np.zeros(len(added)))
            self.gains = np.append(self.gains, np.zeros(len(added)))
            curvature = curvature[np.ix_(kept, kept)]
            self._step(gradient[kept], curvature)
            self._fitted = curvature if self.link.longest_step == np.inf else None
        return len(added)

    def start_with(self, terms: Sequence[Term]) -> None:
        self._set(list(terms), self._values_of(terms))
        self.weights, self.gains = np.r_[self.weights[0], [0.0] * len(terms)], np.zeros(len(terms))

    def refit(self, tolerance: float) -> np.ndarray:
        """Newton's method, until no weight moves further. Gives the last curvature."""
        fitted, self._fitted = self._fitted, None
        if fitted is not None:
            return fitted
        for _ in range(1 if self.link.longest_step == np.inf else _MOST_STEPS):
            gradient, curvature = self._newton(self.features, self.scores())
            if self._step(gradient, curvature) <= tolerance:
                break
        return curvature

    def prune(self, price_of: Callable[[Term], float], tolerance: float) -> None:
        """Refit, and drop the terms that do not pay or that have the wrong sign, worst first."""
        while not self._prune_nearby(price_of, tolerance):
            pass

    def _prune_nearby(self, price_of: Callable[[Term], float], tolerance: float) -> bool:
        """Prune by the loss's quadratic model. False if the weights leave where that holds.

        Far away it underrates terms that nearly separate the classes, and would drop them all.
        """
        covariance = np.linalg.inv(self.refit(tolerance))
        noise = self.link.noise(self.scores(), self.features)
        prices = noise * np.array([-np.inf, *map(price_of, self.terms)])
        directions = np.array([0, *(term.direction for term in self.terms)])
        is_kept, weights = np.ones(len(prices), bool), self.weights
        while True:
            gains = weights * weights / (2 * np.maximum(covariance.diagonal(), 1e-300))
            net = np.where(weights * directions < 0, -1e-9 - gains - prices.clip(0), gains - prices)
            worst = int(np.where(is_kept, net, np.inf).argmin())
            is_near = bool(np.abs(weights - self.weights).max() <= self.link.longest_step)
            if net[worst] >= 0 or not is_near:
                break
            along = covariance[worst] / covariance[worst, worst]
            weights = weights - along * weights[worst]
            covariance = covariance - np.outer(along, covariance[worst])
            is_kept[worst] = False
        self.weights, self.gains = weights, gains[1:]
        if not is_kept.all():
            self.keep(is_kept[1:])
        return is_near

    def keep(self, is_kept: np.ndarray) -> None:
        rows = np.append(True, is_kept)
        terms = [term for term, kept in zip(self.terms, is_kept, strict=True) if kept]
        self._set(terms, self.features[rows])
        self.weights, self.gains = self.weights[rows], self.gains[is_kept]

    def replace(self, position: int, term: Term) -> None:
        terms, features = self.terms.copy(), self.features
        terms[position], features[position + 1] = term, term.values[: features.shape[1]]
        self._set(terms, features)

    def _set(self, terms: list[Term], features: np.ndarray) -> None:
        for term in self.terms:
            term.n_users -= 1
        for term in terms:
            term.n_users += 1
        self.terms, self._features, self._scores = terms, features, None

    def _values_of(self, terms: Sequence[Term], first: np.ndarray | None = None) -> np.ndarray:
        n_first, n_rows = 1 if first is None else len(first), len(self.link.target)
        features = np.empty((n_first + len(terms), n_rows), np.float32)
        features[:n_first] = 1 if first is None else first
        for row, term in zip(features[n_first:], terms, strict=True):
            row[:] = term.values[:n_rows]
        return features

    def _newton(self, features: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The negative gradient and the curvature of the loss, with its ridge, in the weights."""
        gradients, curvatures = self.link.derivatives(scores)
        gradient = (features @ gradients).astype(np.float64)
        roots, curvature = np.sqrt(curvatures), np.zeros((len(features), len(features)))
        for start in range(0, len(roots), _BLOCK_ROWS):
            scaled = features[:, start : start + _BLOCK_ROWS] * roots[start : start + _BLOCK_ROWS]
            curvature += scaled @ scaled.T
        ridges = np.full(len(features), self.ridge)
        own = ridges[1 : len(self.weights)]
        # A Cauchy prior, by reweighting: small effects are shrunk, and a pocket's is left alone.
        own[:] = np.maximum(
            own / (1 + self.weights[1:] ** 2), min(self.ridge, constants.FIRM_RIDGE)
        )
        gradient[1 : len(self.weights)] -= own * self.weights[1:]
        ridges += 1e-6 * curvature.diagonal()  # This outweighs the rounding of float32 sums.
        ridges[0] = 1e-9
        curvature.flat[:: len(curvature) + 1] += ridges
        return gradient, curvature

    def _step(self, gradient: np.ndarray, curvature: np.ndarray) -> float:
        step = np.linalg.solve(curvature, gradient)
        length = float(np.abs(step).max())
        self.weights = self.weights + step * min(1.0, self.link.longest_step / (length or 1))
        self._scores = None
        return length
