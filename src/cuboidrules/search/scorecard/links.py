"""The two losses of a scorecard, as functions of each row's score."""

from abc import ABC, abstractmethod

import numpy as np

from cuboidrules import constants


class Link(ABC):
    """Arrays are float32, and in the sample's order."""

    longest_step: float  # Of Newton's method. Infinite if one step is exact.

    def __init__(self, target: np.ndarray, weights: np.ndarray) -> None:
        self.target, self.weights = target.astype(np.float32), weights

    @abstractmethod
    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's negative gradient, and its curvature."""

    @abstractmethod
    def gains(self, scores: np.ndarray, points: float) -> np.ndarray:
        """How much each row's loss falls if it gets more points."""

    @abstractmethod
    def noise(self, scores: np.ndarray, features: np.ndarray) -> np.ndarray | float:
        """The loss that a nat of evidence is worth, for each of these terms."""


class Logistic(Link):
    """Log loss of one class against the rest. Scores are log odds."""

    longest_step = 2.0

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares = expit(scores)
        return self.weights * (self.target - shares), self.weights * shares * (1 - shares)

    def gains(self, scores: np.ndarray, points: float) -> np.ndarray:
        growth = np.float32(np.expm1(min(max(points, -16), 16)))
        return self.weights * (self.target * points - np.log1p(expit(scores) * growth))

    def noise(self, scores: np.ndarray, features: np.ndarray) -> float:
        return 1.0


class Identity(Link):
    """Half the squared error. Scores are values, with the target's deviation as the unit."""

    longest_step = np.inf

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.weights * (self.target - scores), self.weights

    def gains(self, scores: np.ndarray, points: float) -> np.ndarray:
        return self.weights * (self.target - scores - points / 2) * points

    def noise(self, scores: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The variance about the fit: that of a term's own rows, if they scatter more."""
        errors = self.target - scores
        weighted = self.weights * errors
        weight, total, squares = (
            features @ np.array([self.weights, weighted, weighted * errors]).T
        ).T
        own = (squares - total**2 / (weight + 1e-9)) / (weight + 1e-9)
        return np.maximum(own, own[0]) + constants.LEAST_VARIANCE


def expit(scores: np.ndarray) -> np.ndarray:
    """SciPy's takes several times as long on float32."""
    return 1 / (1 + np.exp(np.minimum(-scores, 64)))
