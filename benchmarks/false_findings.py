"""How often a model finds a rule in noise, and how often it finds a planted one.

    python benchmarks/false_findings.py --quick
    python benchmarks/false_findings.py --models list --kinds amounts skewed

The columns are continuous, whole, skewed, nominal, flags and partly missing. In noise, the target
depends on none. The planted effect lies in the top tenth of the first column, of 2,000 rows.
A customer has 1 to 12 rows, which differ in two further columns; sizes then count customers.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.random import Generator
from suite import benchmark_parser, estimator, print_table

# Rows and columns, with the number of fits.
NOISE = {
    (50, 5): 20,
    (50, 50): 15,
    (200, 20): 20,
    (200, 500): 4,
    (1000, 10): 20,
    (1000, 100): 8,
    (5000, 20): 8,
    (2000, 500): 1,
    (20_000, 20): 2,
    (100_000, 10): 2,
}
QUICK_NOISE = {(50, 5): 10, (200, 20): 10, (1000, 10): 10, (1000, 100): 2, (5000, 20): 3}
PLANTED = (2000, 10)

COLUMNS = [
    lambda rng, n: rng.random(n),
    lambda rng, n: rng.integers(18, 80, n),
    lambda rng, n: pd.Categorical.from_codes(rng.integers(4, size=n), list("abcd")),
    lambda rng, n: rng.lognormal(8, 1, n).round(2),
    lambda rng, n: rng.random(n) < 0.2,
    lambda rng, n: np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
    lambda rng, n: pd.Categorical((rng.zipf(1.5, n) % 30).astype(str)),
]

Target = Callable[[Generator, np.ndarray], np.ndarray]  # Of whether each row has the effect.


def risk(usual: float, raised: float) -> Target:
    def target(rng: Generator, affected: np.ndarray) -> np.ndarray:
        events = rng.random(len(affected)) < np.where(affected, raised, usual)
        events[0] = True  # Even the smallest table has both classes.
        return events

    return target


def many_classes(rng: Generator, affected: np.ndarray) -> np.ndarray:
    return rng.integers(5, size=len(affected)) * ~(affected & (rng.random(len(affected)) < 0.3))


def normal(rng: Generator, affected: np.ndarray) -> np.ndarray:
    return rng.normal(55 + 6 * affected, 10)


def skewed(rng: Generator, affected: np.ndarray) -> np.ndarray:
    return rng.lognormal(7 + np.log(3) * affected, 1.5)


def sparse_counts(rng: Generator, affected: np.ndarray) -> np.ndarray:
    return rng.poisson(0.05 + 0.2 * affected)


def with_outliers(rng: Generator, affected: np.ndarray) -> np.ndarray:
    values = normal(rng, affected)
    values[: 1 + len(values) // 1000] = 9999
    return values


def amounts(rng: Generator, y: np.ndarray) -> np.ndarray:
    return 100 * rng.integers(5, 200, len(y))


def small_weights(rng: Generator, y: np.ndarray) -> np.ndarray:
    return rng.integers(1, 6, len(y))


def months(rng: Generator, y: np.ndarray) -> np.ndarray:
    return rng.integers(1, 13, len(y))


class Kind(NamedTuple):
    target: Target
    effect: str
    regression: bool = False
    weights: Callable[[Generator, np.ndarray], np.ndarray] | None = None
    copies: Callable[[Generator, np.ndarray], np.ndarray] | None = None
    told_by: str | None = None  # The copies are a customer's months: "traits", "id" or "groups".
    is_coarse: bool = False  # The table has only a few small columns.


_COMMON = risk(0.3, 0.6), "30% against 60%"
_RARE = risk(0.05, 0.25), "5% against 25%"
_SHIFT = normal, "0.6 standard deviations", True
KINDS = {
    "plain": Kind(*_COMMON),
    "five-classes": Kind(many_classes, "20% against 44%"),
    "amounts": Kind(*_COMMON, weights=amounts),
    "lognormal-weights": Kind(*_COMMON, weights=lambda rng, y: rng.lognormal(0, 1, len(y))),
    "copied": Kind(*_COMMON, copies=lambda rng, y: rng.poisson(1, len(y))),  # A bootstrap sample.
    "oversampled": Kind(*_RARE, copies=lambda rng, y: 1 + 18 * y),
    "imbalanced": Kind(risk(0.01, 0.08), "1% against 8%"),
    "normal": Kind(*_SHIFT),
    "normal-amounts": Kind(*_SHIFT, weights=amounts),
    "normal-copied": Kind(*_SHIFT, copies=lambda rng, y: rng.integers(1, 5, len(y))),
    "skewed": Kind(skewed, "three times the amount", True),
    "sparse-counts": Kind(sparse_counts, "0.05 against 0.25", True),
    "outliers": Kind(with_outliers, "0.6 standard deviations", True),
    "customers": Kind(*_COMMON, copies=months, told_by="traits"),
    "customers-with-id": Kind(*_COMMON, copies=months, told_by="id"),
    "customers-as-groups": Kind(*_COMMON, copies=months, told_by="groups"),
    "normal-customers": Kind(*_SHIFT, copies=months, told_by="traits"),
    "small-weights": Kind(*_COMMON, weights=small_weights, is_coarse=True),
    "normal-small-weights": Kind(*_SHIFT, weights=small_weights, is_coarse=True),
}


def columns_used(
    model: str, settings: dict, name: str, shape: tuple[int, int], seed: int, planted: bool
) -> set[str]:
    """Fit one table of this kind, and give the columns that the rules test."""
    kind, (n_rows, n_columns) = KINDS[name], shape
    rng = np.random.default_rng([seed, *shape, list(KINDS).index(name)])
    X = pd.DataFrame(
        {f"c{index}": COLUMNS[index % len(COLUMNS)](rng, n_rows) for index in range(n_columns)}
    )
    y = kind.target(rng, (X["c0"].to_numpy() > 0.9) & planted)
    if kind.is_coarse:
        codes = {f"c{index}": rng.integers(index + 1, size=n_rows) for index in (1, 2, 3)}
        X = pd.DataFrame({"c0": X["c0"] * 10 // 1, **codes})
    rows = np.arange(n_rows)
    if kind.copies:
        rows = rng.permutation(np.repeat(rows, kind.copies(rng, y)))
        X, y = X.iloc[rows], y[rows]
    if kind.told_by:
        X = X.assign(month=rng.integers(12, size=len(X)), spend=rng.lognormal(4, 1, len(X)))
    if kind.told_by == "id":
        X = X.assign(customer_id=rows)
    weights = kind.weights(rng, y) if kind.weights else None
    groups = rows if kind.told_by == "groups" else None
    fitted = estimator(model, kind.regression, **settings).fit(X, y, weights, groups)
    return set(fitted.rules_.columns)


def report(model: str, options: argparse.Namespace) -> None:
    shapes = QUICK_NOISE if options.quick else NOISE
    n_planted = options.repeat * (20 if options.quick else 50)
    by_shape: dict[tuple[int, int], list[bool]] = {shape: [] for shape in shapes}

    def fits(kind: str, shape: tuple[int, int], n_fits: int, planted: bool) -> list[set[str]]:
        fit = delayed(columns_used)
        calls = (
            fit(model, dict(options.set), kind, shape, seed, planted) for seed in range(n_fits)
        )
        return Parallel(options.jobs)(calls)

    def row(kind: str) -> list[object]:
        false = []
        for shape, n_fits in shapes.items():
            found = [bool(used) for used in fits(kind, shape, options.repeat * n_fits, False)]
            by_shape[shape] += found
            false += found
        planted = fits(kind, PLANTED, n_planted, True)
        power = np.mean(["c0" in used for used in planted])
        extra = np.mean([bool(used - {"c0"}) for used in planted])
        return [kind, _share(false), KINDS[kind].effect, f"{power:.0%}", f"{extra:.0%}"]

    header = ["Kind", "Fits of noise with a rule", "Planted effect", "Found", "With a noise column"]
    print_table(f"{model}: false findings and power", header, map(row, options.kinds))
    print_table(
        f"{model}: false findings by size",
        ["Rows", "Columns", "Fits of noise with a rule"],
        ([f"{rows:,}", columns, _share(found)] for (rows, columns), found in by_shape.items()),
    )


def _share(found: list[bool]) -> str:
    return f"{np.mean(found):.1%} of {len(found)}"


def main() -> None:
    parser = benchmark_parser(__doc__, data=False, models=["list", "scorecard"])
    add = parser.add_argument
    add("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    add("--quick", action="store_true", help="fewer fits, of 5,000 rows at most")
    add("--repeat", type=int, default=1, help="this many times the fits")
    add("--jobs", type=int, default=1, help="processes that share the fits")
    options = parser.parse_args()
    for model in options.models:
        report(model, options)


if __name__ == "__main__":
    main()
