"""How hard the search works, and the size limits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """The work on one sample."""

    # One round for each. A price that starts high and falls lets the strongest rules in first.
    markups: tuple[float, ...] = (2, 1.5, 1, 1)
    n_bags: int = 2  # In a round, shared among the groups. Every output gets at least one.
    bag_size: int = 16
    merge_precision: float = 0.85
    with_elementary: bool = False  # Also shorten the rows that were merged, each by itself.
    per_cluster: int = 2  # Candidates cut from each cluster.
    patience: int = 6  # A round ends once this many tuned candidates have not paid.


@dataclass(frozen=True)
class Settings:
    """An estimator's plan: `small` or `large` by the size of its first sample, then `late`."""

    penalty: float = 1.0
    max_rules: int | None = None
    max_conditions: int | None = None
    small: Effort = Effort()
    # A bag is a tiny share of a large sample, so its cuboids are wide and miss small pockets.
    large: Effort = Effort((2, 1, 1), n_bags=12, with_elementary=True, per_cluster=3)
    late: Effort = Effort((1, 1), n_bags=12, with_elementary=True, per_cluster=3)

    def effort(self, n_rows: int, is_first: bool) -> Effort:
        if not is_first:
            return self.late
        return self.small if n_rows <= 20_000 else self.large
