"""What each pre-grouping does to the accuracy, size and fit time of the cuboid learners.

Every clusterer runs at its defaults. The gain is the mean difference from random groups over the
tables, with its standard error; a gain under twice that error may well be chance. Conditions and
fit time are geometric means. The default is a quick run on one fold: report figures from --folds 5.
"""

import argparse
from collections.abc import Iterator

from accuracy import measure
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
from cuboidrules.classical import METHODS

LEARNERS = ["CuboidClassifier", "NearestCuboidClassifier"]


def compare(
    learner: str, datasets: list[Dataset], options: argparse.Namespace
) -> Iterator[list[str]]:
    for clusterer in [None, *(METHODS[method]() for method in options.methods)]:
        estimator = getattr(cuboidrules, learner)(pregrouping=clusterer)
        measure(estimator, datasets[:1], n_seeds=1, n_folds=1)  # Loads the kernels.
        tables = measure(estimator, datasets, options.seeds, options.jobs, options.folds)
        if clusterer is None:
            name, gain, with_random_groups = "none (random groups)", "", tables["score"]
        else:
            gains = 100 * (tables["score"] - with_random_groups)
            name, gain = type(clusterer).__name__, f"{gains.mean():+.2f} ± {gains.sem():.2f}"
        yield [
            learner,
            name,
            f"{tables['score'].mean():.2%}",
            gain,
            f"{mean_conditions(tables['conditions']):,.1f}",
            f"{1000 * geometric_mean(tables['seconds']):,.0f}",
        ]


def main() -> None:
    parser = suite_parser(__doc__)
    add = parser.add_argument
    add("--estimators", nargs="+", choices=LEARNERS, default=LEARNERS)
    add("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    add("--folds", type=int, choices=range(1, N_FOLDS + 1), default=1)
    add("--seeds", type=int, default=1)
    add("--jobs", type=int, default=1, help="processes that share the fits")
    options = parser.parse_args()
    threadpool_limits(1)
    datasets = list(load_suite(options.data / "classification", options.tables))
    print_table(
        f"Pre-grouping on {len(datasets)} tables, {options.folds} fold(s), {options.seeds} seed(s)",
        ["Learner", "Pre-grouping", "Accuracy", "Gain, points", "Conditions", "Fit, ms"],
        (row for learner in options.estimators for row in compare(learner, datasets, options)),
    )


if __name__ == "__main__":
    main()
