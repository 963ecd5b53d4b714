"""Small dense pockets, planted in generated and in applied tables; and alerts under a budget.

    python benchmarks/pockets.py DATA
    python benchmarks/pockets.py DATA --parts generated --without-merging

generated  Average precision in telling the pockets' new rows from the rest.
applied    The risk given to held-out rows of three pockets with about 45 training rows each, whose
           true risk is 0.9; and the skill on the other rows, in percent.
alerts     Events caught under budgets of 2% and 5%, as a share of what LightGBM's defaults catch.
           Alerts past the budget are scaled back.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from suite import Dataset, benchmark_parser, estimator, geometric_mean, load_suite, print_table

RATE, NEW_ROWS = 0.9, 40_000
# Rows, columns, a pocket's columns and rows, the rate outside, and the number of pockets.
SHAPES = [
    (10_000, 10, 3, 30, 0.05, 5),
    (10_000, 12, 4, 50, 0.1, 4),
    (10_000, 8, 4, 60, 0.2, 4),
    (30_000, 20, 3, 40, 0.02, 6),
    (5_000, 10, 5, 60, 0.1, 3),
]
KINDS = ("even", "skewed, correlated", "symbols", "regression")
UNMERGED = "cuboidrules.search.candidates.merging.merge_nearest"  # Without it, rows stay alone.


def learner(model: str, regression: bool = False):
    if model != "LightGBM":
        return estimator(model, regression)
    return (lightgbm.LGBMRegressor if regression else lightgbm.LGBMClassifier)(n_jobs=1, verbose=-1)


def planted(kind: str, shape: tuple, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The inputs, the target, and the rows of the pockets."""
    n_rows, n_columns, depth, size, rate, n_pockets = shape
    rng, width = np.random.default_rng(seed), (size / n_rows) ** (1 / depth)
    values = rng.normal(size=(n_rows + NEW_ROWS, n_columns))
    if kind == "skewed, correlated":
        values[:, 1::2] += values[:, :-1:2] / 2
    X = pd.DataFrame(np.exp(values)).add_prefix("x")
    ranks, inside = X.rank(pct=True), np.zeros(len(X), bool)
    if kind != "skewed, correlated":
        X = ranks.copy()
    n_symbols = round(1 / width)
    if kind == "symbols":
        X = (ranks * n_symbols).apply(np.ceil).astype(str).astype("category")
    for _ in range(n_pockets):
        lows = rng.uniform(0, 1 - width, depth)
        highs = lows + width
        if kind == "symbols":
            lows = rng.integers(n_symbols, size=depth) / n_symbols
            highs = lows + 1 / n_symbols
        own = ranks.iloc[:, rng.choice(n_columns, depth, replace=False)].to_numpy()
        inside |= ((own > lows) & (own <= highs)).all(axis=1)
    if kind == "regression":
        return X, 3 * inside + ranks.x0.to_numpy() + rng.normal(size=len(X)), inside
    return X, rng.random(len(X)) < np.where(inside, RATE, rate), inside


def precision(model: str, kind: str, n_seeds: int) -> float:
    scores, is_regression = [], kind == "regression"
    for shape in SHAPES:
        for seed in range(100, 100 + n_seeds):
            (X, y, inside), n_rows = planted(kind, shape, seed), shape[0]
            fitted = learner(model, is_regression).fit(X[:n_rows], y[:n_rows])
            new = X[n_rows:]
            risk = fitted.predict(new) if is_regression else fitted.predict_proba(new)[:, 1]
            scores.append(average_precision_score(inside[n_rows:], risk))
    return float(np.mean(scores))


def events_of(dataset: Dataset) -> tuple[pd.DataFrame, np.ndarray]:
    X = dataset.X.set_axis([f"x{column}" for column in range(dataset.X.shape[1])], axis=1)
    return X, (dataset.y == dataset.y.value_counts().idxmin()).to_numpy()


def quiet_box(X: pd.DataFrame, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """60 to 120 rows of low risk, which are like one row in three or four columns."""
    ranks = X.select_dtypes("number").rank(pct=True)
    for _ in range(2000):
        row, reach, likes = rng.integers(len(X)), rng.uniform(0.05, 0.2), []
        for name in rng.choice(X.columns, rng.integers(3, 5), replace=False):
            own = ranks[name] if name in ranks else X[name]
            like = (own - own.iloc[row]).abs() <= reach if name in ranks else own == own.iloc[row]
            likes.append(like.to_numpy(bool, na_value=False))
        inside, shares = np.all(likes, axis=0), np.mean(likes, axis=1)
        is_telling = shares.min() > 0.05 and shares.max() < 0.5
        if is_telling and 60 <= inside.sum() <= 120 and y[inside].mean() < 0.25:
            return inside
    return np.zeros(len(X), bool)


def applied_pockets(datasets: list[Dataset], n_seeds: int) -> Iterator[tuple]:
    for dataset in datasets:
        X, y = events_of(dataset)
        for seed in range(100, 100 + n_seeds) if len(X) >= 5000 else ():
            rng = np.random.default_rng(seed)
            rows = rng.permutation(len(X))[:24_000]
            inside = np.any([quiet_box(X.iloc[rows], y[rows], rng) for _ in range(3)], axis=0)
            if inside.any():
                yield X.iloc[rows], np.where(inside, rng.random(len(rows)) < RATE, y[rows]), inside


def risk_and_skill(model: str, X: pd.DataFrame, y: np.ndarray, inside: np.ndarray) -> list[float]:
    half = len(X) // 2
    risk = learner(model).fit(X[:half], y[:half]).predict_proba(X[half:])[:, 1]
    y, inside = y[half:], inside[half:]
    return [risk[inside].mean(), 100 * (1 - np.mean((risk - y)[~inside] ** 2) / y[~inside].var())]


def alerts(datasets: list[Dataset], rules_for: Callable) -> list[str]:
    lines = []
    for dataset in datasets:
        X, y = events_of(dataset)
        for fold in range(3) if len(X) >= 3000 and y.mean() <= 0.25 else ():
            test = dataset.fold == fold
            risk = learner("LightGBM").fit(X[~test], y[~test]).predict_proba(X[test])[:, 1]
            for budget in (0.02, 0.05):
                rules = rules_for(X[~test], y[~test], budget)
                flags = rules.predict(X[test]), risk >= np.quantile(risk, 1 - budget)
                used = [own.mean() / budget for own in flags]
                caught = [y[test][own].sum() for own in flags] / np.maximum(used, 1)
                lines.append((dataset.name, budget, *caught, used[0], max(rules.n_conditions, 1)))
    names = ["table", "budget", "ours", "theirs", "used", "size"]
    means = pd.DataFrame(lines, columns=names).groupby(["table", "budget"]).mean()
    shares = (means.ours / means.theirs).mean(), means.used.mean(), means.used.max()
    return [*(f"{share:.2f}" for share in shares), f"{geometric_mean(means['size']):.1f}"]


def learned_for(X: pd.DataFrame, y: np.ndarray, budget: float):
    return estimator("list", pos_label=True, budget=budget).fit(X, y).rules_


def decided_for(model: str, X: pd.DataFrame, y: np.ndarray, budget: float):
    return estimator(model, pos_label=True).fit(X, y).rules_.decide(budget=budget)


def main() -> None:
    parser, parts = benchmark_parser(__doc__), ["generated", "applied", "alerts"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--models", nargs="+", default=["list", "scorecard", "nearest", "LightGBM"])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--without-merging", action="store_true")
    options = parser.parse_args()
    datasets = [d for d in load_suite(options.data, "applied", options.tables) if d.two_classes]
    with patch(UNMERGED) if options.without_merging else nullcontext():
        if "generated" in options.parts:
            rows = (
                [model, *(f"{precision(model, kind, options.seeds):.2f}" for kind in KINDS)]
                for model in options.models
            )
            print_table("Pockets in generated tables", ["Model", *KINDS], rows)
        if "applied" in options.parts:
            tables = list(applied_pockets(datasets, options.seeds))
            rows = (
                [model, *np.mean([risk_and_skill(model, *t) for t in tables], axis=0).round(2)]
                for model in options.models
            )
            print_table("Pockets in applied tables", ["Model", "Risk", "Skill outside"], rows)
        if "alerts" in options.parts:
            ways = {"list, learned for the budget": learned_for} | {
                f"{model}, then decide": partial(decided_for, model)
                for model in ("list", "scorecard")
            }
            rows = ([name, *alerts(datasets, way)] for name, way in ways.items())
            print_table("Alerts", ["Model", "Caught", "Used", "Most used", "Conditions"], rows)


if __name__ == "__main__":
    main()
