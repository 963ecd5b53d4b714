"""How hard the search works, and what a condition costs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    penalty: float = 1.0
    max_rules: int | None = None
    max_conditions: int | None = None
    merge_precision: float = 0.85
    bag_size: int = 24
    n_bags: int = 2
    markups: tuple[float, ...] = (2, 1.5, 1, 1)
    late_markups: tuple[float, ...] = (1, 1)
    first_rows: int = 65536
    n_prefixes: int = 3
    n_polished: int = 0
    patience: int = 8
    n_sweeps: int = 1
    floor: float = 0.8
    noise: float = 1.0
    relative: float = 0.035
    gained: float = 0.3
    ceiling: float = 2.0
    context: bool = True
    leaves: bool = False
    only_right: bool = True
    probe: int = 1024
    regression_floor: float = 4.0
    regression_relative: float = 0.1
    width: float = 0.7
    classes: float = 0.25
    growth: float = 0.0
    late_log: float = 0.05
    score_words: int = 256
    error_weight: float = 0.5
    log_weight: float = 0.25
    least_relative: float = 0.0
