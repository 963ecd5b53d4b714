"""The losses of a scorecard, as functions of each row's score."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy.special import kl_div

from cuboidrules import constants
from cuboidrules.models.terms import POINTS_TO_DOUBLE
from cuboidrules.search.problem import standardized


class Link(ABC):
    """Arrays are float32, and in the sample's order."""

    longest_step: float  # Of Newton's method. Infinite if one step is exact.
    unit = 1.0  # What a score of 1 is printed as: in points, an amount, or a factor's logarithm.

    def __init__(self, target: np.ndarray, weights: np.ndarray) -> None:
        self.target, self.weights = target.astype(np.float32), weights.astype(np.float32)

    def loss(self, scores: np.ndarray) -> float:
        return float(np.sum(self.weights * self.losses(scores), dtype=np.float64))

    @abstractmethod
    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Each row's loss, before its weight."""

    @abstractmethod
    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's negative gradient, and its curvature."""

    @abstractmethod
    def gains(self, scores: np.ndarray, points: float) -> np.ndarray:
        """How much each row's loss falls if it gets more points."""

    @abstractmethod
    def noise(self, scores: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The loss that a nat of evidence is worth, for each term. The first has all rows."""


class Logistic(Link):
    """Log loss of one class against the rest. Scores are log odds.

    `log1p` would take four times as long, for digits that no sum keeps.
    """

    longest_step = 2.0
    unit = POINTS_TO_DOUBLE / math.log(2)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        against = scores * (1 - 2 * self.target)
        return against.clip(0) + np.log(1 + np.exp(-np.abs(against)))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares = expit(scores)
        return self.weights * (self.target - shares), self.weights * shares * (1 - shares)

    def gains(self, scores: np.ndarray, points: float) -> np.ndarray:
        return self.weights * (self.target * points - np.log(1 + expit(scores) * _growth(points)))

    def noise(self, scores: np.ndarray, features: np.ndarray) -> np.ndarray:
        return np.ones(len(features))


class Identity(Link):
    """Half the squared error. Scores are values, with the target's deviation as the unit."""

    longest_step = np.inf
    variance = 1.0  # Of the target.

    def __init__(self, target: np.ndarray, weights: np.ndarray, unit: float = 1.0) -> None:
        super().__init__(target, weights)
        self.unit = unit

    def errors(self, scores: np.ndarray) -> np.ndarray:
        return self.target - scores

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return self.errors(scores) ** 2 / 2

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.weights * self.errors(scores), self.weights

    def gains(self, scores: np.ndarray, points: float) -> np.ndarray:
        return self.weights * (self.errors(scores) - points / 2) * points

    def noise(self, scores: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The variance about the fit: that of a term's own rows, if they scatter more."""
        gradients, curvatures = self.derivatives(scores)
        amounts = np.array([curvatures, gradients, gradients * self.errors(scores)])
        weight, total, squares = (features @ amounts.T).T
        own = (squares - total**2 / (weight + 1e-9)) / (weight + 1e-9)
        return np.maximum(own, own[0]) + constants.LEAST_VARIANCE * self.variance


class Poisson(Identity):
    """Half the Poisson deviance, of a target whose mean is 1. Scores are logarithms."""

    longest_step = 1.0

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        values = values / values.max()  # So that no sum overflows.
        values /= np.average(values, weights=weights)
        super().__init__(values, weights)
        # Not of `target`, in whose float32 a small spread around a large mean is lost.
        self.variance = float(np.average((values - 1) ** 2, weights=weights)) or 1.0

    def errors(self, scores: np.ndarray) -> np.ndarray:
        return self.target - _exp(scores)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return kl_div(self.target, _exp(scores))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = _exp(scores)
        return self.weights * (self.target - means), self.weights * means

    def gains(self, scores: np.ndarray, points: float) -> np.ndarray:
        return self.weights * (self.target * points - _exp(scores) * _growth(points))


def value_link(values: np.ndarray, weights: np.ndarray, multiplies: bool) -> Identity:
    if multiplies:
        return Poisson(values, weights)
    standard, unit = standardized(values, weights)
    return Identity(standard, weights, unit)


def expit(scores: np.ndarray) -> np.ndarray:
    """SciPy's takes several times as long on float32."""
    return 1 / (1 + np.exp(np.minimum(-scores, 64)))


def _exp(scores: np.ndarray) -> np.ndarray:
    return np.exp(scores.clip(-32, 32))


def _growth(points: float) -> np.float32:
    return np.float32(np.expm1(min(max(points, -16), 16)))
