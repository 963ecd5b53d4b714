"""Scores each classical method, inside ClusterClassifier, beside the cuboid learners.

Methods that need a number of clusters get --per-class of them for each class. The others run at
their defaults. Size and fit time are geometric means over the tables. The default is a quick
run on one fold: report figures from --folds 5.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import cross_validate
from suite import (
    N_FOLDS,
    Dataset,
    geometric_mean,
    load_suite,
    mean_conditions,
    print_table,
    suite_parser,
)
from threadpoolctl import threadpool_limits

import cuboidrules
from cuboidrules.classical import METHODS, ClusterClassifier, make_clusterer

LEARNERS = ["CuboidClassifier", "NearestCuboidClassifier"]
FIND_THEIR_OWN_NUMBER = ("dbscan", "zahn", "tvtree")


def baseline(method: str, per_class: int, dataset: Dataset) -> BaseEstimator:
    clusterer = make_clusterer(method)
    if method not in FIND_THEIR_OWN_NUMBER:
        clusterer.set_params(n_clusters=per_class * dataset.y.nunique())
    return ClusterClassifier(clusterer)


def learner(name: str, dataset: Dataset) -> BaseEstimator:
    return getattr(cuboidrules, name)()


def figures(
    make: Callable[[Dataset], BaseEstimator], datasets: list[Dataset], n_folds: int
) -> list[str]:
    make(datasets[0]).fit(datasets[0].X, datasets[0].y)  # Loads the kernels.
    means = []
    for dataset in datasets:
        tests = [dataset.fold == fold for fold in range(n_folds)]
        folds = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
        fits = cross_validate(
            make(dataset),
            dataset.X,
            dataset.y,
            cv=folds,
            return_estimator=True,
            error_score="raise",
        )
        has_rules = hasattr(fits["estimator"][0], "rules_")
        sizes = [
            fit.rules_.n_conditions if has_rules else fit.n_clusters_ for fit in fits["estimator"]
        ]
        means.append([fits["test_score"].mean(), np.mean(sizes), fits["fit_time"].mean()])
    scores, mean_sizes, times = np.transpose(means)
    size = f"{mean_conditions(mean_sizes):,.1f} {'conditions' if has_rules else 'clusters'}"
    return [f"{scores.mean():.2%}", size, f"{1000 * geometric_mean(times):,.0f}"]


def main() -> None:
    parser = suite_parser(__doc__)
    parser.add_argument("--methods", nargs="*", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--estimators", nargs="*", default=LEARNERS, metavar="CLASS")
    parser.add_argument("--per-class", type=int, default=4)
    parser.add_argument("--folds", type=int, choices=range(1, N_FOLDS + 1), default=1)
    options = parser.parse_args()
    threadpool_limits(1)
    datasets = list(load_suite(options.data / "classification", options.tables))
    makers = {
        METHODS[method].__name__: partial(baseline, method, options.per_class)
        for method in options.methods
    } | {name: partial(learner, name) for name in options.estimators}
    print_table(
        f"Classical baselines on {len(datasets)} tables, {options.folds} fold(s)",
        ["Learner", "Accuracy", "Size", "Fit, ms"],
        ([name, *figures(make, datasets, options.folds)] for name, make in makers.items()),
    )


if __name__ == "__main__":
    main()
