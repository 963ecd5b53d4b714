"""What falling lists and monotone constraints cost, and how fast `monitor` is.

    python benchmarks/policy.py DATA

On the applied tables with two classes, where the event is the rarer class. A numeric column has
an evident direction if, on the training rows, its rank correlation with the event is four
standard errors from zero, and the event's rate moves one way through its fifths.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scores import measure, print_figures
from sklearn.base import BaseEstimator
from suite import N_FOLDS, Dataset, benchmark_parser, estimator, load_suite, print_table, seconds

MONITOR_ROWS = 200_000


def evident_directions(X: pd.DataFrame, y: pd.Series) -> dict[str, int]:
    directions = {}
    for name, column in X.select_dtypes("number").items():
        if column.nunique() > 1:
            score = column.corr(y, method="spearman") * np.sqrt(column.count())
            rates = y.groupby(np.ceil(5 * column.rank(pct=True))).mean()
            if abs(score) > 4 and (np.sign(score) * rates).is_monotonic_increasing:
                directions[name] = int(np.sign(score))
    return directions


def monotone(model: str, settings: dict, X: pd.DataFrame, y: pd.Series) -> BaseEstimator:
    return estimator(model, monotonic_cst=evident_directions(X, y) or None, **settings)


def print_constraints(datasets: list[Dataset], options: argparse.Namespace) -> None:
    free, learners = dict(options.set), {}
    for model in options.models:
        learners[model] = estimator(model, **free)
        learners[f"{model}, monotone"] = partial(monotone, model, free)
        if model == "list":
            falling = free | {"pos_label": True}
            learners["list, falling"] = estimator(model, **falling)
            learners["list, falling and monotone"] = partial(monotone, model, falling)
    results = {
        name: measure(learner, datasets, options.seeds, options.jobs, options.folds)
        for name, learner in learners.items()
    }
    n_constrained = np.mean([len(evident_directions(one.X, one.y)) for one in datasets])
    print_figures(f"Constraints, on {n_constrained:.1f} columns a table", "Learner", results)


def print_monitoring(datasets: list[Dataset], options: argparse.Namespace) -> None:
    def ratios(model: str) -> Iterator[float]:
        for dataset in datasets:
            X, y, X_test, _ = dataset.split()
            fitted = estimator(model, pos_label=True, **dict(options.set)).fit(X, y)
            rules = fitted.rules_.decide(threshold=y.mean())  # So that both outcomes occur.
            rows = X_test.sample(MONITOR_ROWS, replace=True, random_state=0)
            calls = [rules.monitor, rules.predict]
            for call in calls:
                call(X_test[:100])  # Loads the kernels.
            monitor, predict = (seconds(partial(call, rows)) for call in calls)
            yield monitor / predict

    def row(model: str) -> list[str]:
        figures = list(ratios(model))
        return [model, f"{np.median(figures):.2f}", f"{max(figures):.2f}"]

    header = ["Model", "monitor / predict", "Slowest"]
    print_table("The median table, and the slowest", header, map(row, options.models))


PARTS = {"constraints": print_constraints, "monitoring": print_monitoring}


def main() -> None:
    parser = benchmark_parser(__doc__, models=["list", "scorecard"])
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--seeds", type=int, default=1, help="average over this many seeds")
    add("--folds", type=int, default=N_FOLDS)
    add("--jobs", type=int, default=1, help="processes that share the fits")
    options = parser.parse_args()
    datasets = [
        replace(dataset, y=dataset.y == dataset.y.value_counts().idxmin())
        for dataset in load_suite(options.data, "applied", options.tables)
        if dataset.two_classes
    ]
    for part in options.parts:
        PARTS[part](datasets, options)


if __name__ == "__main__":
    main()
