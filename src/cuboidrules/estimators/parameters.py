"""Parameters that several estimators take. Each estimator's docstring describes them."""

from typing import Any

from cuboidrules.constructors import with_constructor


@with_constructor
class SharedParameters:
    """Of all estimators."""

    normalization: str = "range"
    feature_weights: Any = "mutual_info"
    p: float = 1
    pregrouping: Any = None
    categorical_features: Any = None
    n_jobs: int | None = None
    verbose: int = 0
    random_state: Any = 0


@with_constructor
class SizeParameters(SharedParameters):
    """Of lists, scorecards and forests."""

    penalty: float = 1.0
    max_rules: int | None = None
    max_conditions: int | None = None


@with_constructor
class PolicyParameters(SizeParameters):
    """Of lists and scorecards, which people read and sign."""

    min_rows: float | None = None
    monotonic_cst: Any = None
    fixed_rules: str | None = None
    special_values: Any = "auto"
