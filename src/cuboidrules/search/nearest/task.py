"""What clusters are learned from, and the class shares that they vote for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuboidrules import constants
from cuboidrules.cuboids.metric import CuboidMetric
from cuboidrules.encoding.training import Training


@dataclass(frozen=True)
class Task:
    """One fit."""

    training: Training
    metric: CuboidMetric
    classes: tuple[Any, ...] | None
    # From some rows and their outputs, the groups that merging starts within.
    groups_of: Callable[[np.ndarray, np.ndarray], np.ndarray]
    report: Callable[[str], None] | None = None

    def shrunk(
        self, totals: np.ndarray, sizes: np.ndarray, prior: np.ndarray, is_pocket: Any = False
    ) -> np.ndarray:
        """Each cluster's `totals` over its size in evidence, drawn towards the table's `prior`."""
        rarity = max(1 - prior.max(), 1e-9) if self.classes else 0.5
        prior_rows = np.where(is_pocket, 1, constants.CLUSTER_PRIOR / rarity)[..., np.newaxis]
        return (totals + prior_rows * prior) / (sizes[:, np.newaxis] + prior_rows)


def printable_shares(shares: np.ndarray) -> np.ndarray:
    """Three digits for each share but a row's largest, which makes up the rest."""
    shares = three_digits(np.maximum(shares, 1e-9))
    largest = np.arange(len(shares)), shares.argmax(axis=1)
    shares[largest] = 0
    shares[largest] = (1 - shares.sum(axis=1)).round(12)
    return shares


def three_digits(numbers: np.ndarray) -> np.ndarray:
    rounded = [float(f"{number:.3g}") for number in numbers.ravel().tolist()]
    return np.reshape(rounded, numbers.shape)
