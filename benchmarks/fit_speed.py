"""Fit time beside scikit-learn's tree and random forest and Weka's JRip, on one thread.

    python benchmarks/fit_speed.py DATA --weka /usr/share/java/weka.jar
    python benchmarks/fit_speed.py DATA --parts forest nearest

Our times include reading the raw frame. The peers get their input ready-made: one-hot float32 for
scikit-learn, a loaded ARFF file for JRip. Times are CPU seconds on the training rows of fold 0,
after compilation; only the comparison of thread counts uses the wall clock.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd
from peers import jrip_timer, sklearn_seconds
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from suite import (
    WARM_UP_ROWS,
    generated,
    geometric_mean,
    load,
    load_suite,
    print_table,
    seconds,
    suite_parser,
)
from threadpoolctl import threadpool_limits

import cuboidrules


def our_seconds(estimator: BaseEstimator, X: pd.DataFrame, y: pd.Series) -> float:
    estimator.fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])  # Compiles the kernels off the clock.
    return seconds(lambda: estimator.fit(X, y))


def _list_and_tree() -> dict:
    return {
        "CuboidClassifier": partial(our_seconds, cuboidrules.CuboidClassifier(n_jobs=1)),
        "DecisionTreeClassifier": partial(sklearn_seconds, DecisionTreeClassifier(random_state=0)),
    }


def _against_forest(name: str) -> dict:
    return {
        name: partial(our_seconds, getattr(cuboidrules, name)(n_jobs=1)),
        "RandomForestClassifier": partial(sklearn_seconds, RandomForestClassifier(random_state=0)),
    }


def _print_suite(timers: dict, options: argparse.Namespace) -> None:
    """The first timer is ours. Speed-up is a peer's time over our time."""
    times = pd.DataFrame(
        {
            dataset.name: {name: timer(*dataset.split(0)[:2]) for name, timer in timers.items()}
            for dataset in load_suite(options.data / "classification", options.tables)
        }
    )
    total, typical = times.sum(axis=1), times.apply(geometric_mean, axis=1)
    print_table(
        f"Fit time on the open suite, {times.shape[1]} tables",
        ["Learner", "Total, s", "Our speed-up", "Geometric mean, ms", "Our speed-up"],
        (
            [
                name,
                f"{total[name]:.2f}",
                f"{total[name] / total.iloc[0]:.2f}",
                f"{1000 * typical[name]:.1f}",
                f"{typical[name] / typical.iloc[0]:.2f}",
            ]
            for name in timers
        ),
    )
    if options.per_table:
        rows = ([table, *(f"{1000 * t:.1f}" for t in column)] for table, column in times.items())
        print_table("Fit time on each table, ms", ["Table", *timers], rows)


def _large_tables(data: Path, sizes: list[int]) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    yield "flights", *load(data / "large" / "flights.parquet").split(0)[:2]
    for n_rows in sizes:
        yield "generated, 10 columns", *generated(n_rows, n_columns=10)


def _print_large(timers: dict, data: Path, sizes: list[int]) -> None:
    def rows() -> Iterator[list[str]]:
        for name, X, y in _large_tables(data, sizes):
            ours, peer = (timer(X, y) for timer in timers.values())
            yield [name, f"{len(X):,}", f"{ours:.2f}", f"{peer:.2f}", f"{peer / ours:.1f}"]

    print_table("Fit time on large tables, s", ["Table", "Rows", *timers, "Our speed-up"], rows())


def time_suite(options: argparse.Namespace) -> None:
    with ExitStack() as stack:
        jrip = {"JRip": stack.enter_context(jrip_timer(options.weka))} if options.weka else {}
        _print_suite(_list_and_tree() | jrip, options)


def time_large(options: argparse.Namespace) -> None:
    _print_large(_list_and_tree(), options.data, options.rows)


def time_forest(options: argparse.Namespace) -> None:
    _print_suite(_against_forest("CuboidForestClassifier"), options)


def time_nearest(options: argparse.Namespace) -> None:
    _print_large(_against_forest("NearestCuboidClassifier"), options.data, [])


def time_threads(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for name, X, y in _large_tables(options.data, options.rows[-1:]):
            models = [cuboidrules.CuboidClassifier(n_jobs=n_jobs) for n_jobs in (1, 2)]
            one, two = (seconds(partial(m.fit, X, y), time.perf_counter, budget=3) for m in models)
            same = "yes" if len({model.rules_.to_json() for model in models}) == 1 else "NO"
            yield [name, f"{len(X):,}", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", same]

    header = ["Table", "Rows", "One thread, s", "Two threads, s", "Speed-up", "Same rules"]
    print_table("Two threads against one", header, rows())


PARTS = {
    "suite": time_suite,
    "large": time_large,
    "threads": time_threads,
    "forest": time_forest,
    "nearest": time_nearest,
}


def main() -> None:
    parser = suite_parser(__doc__)
    add = parser.add_argument
    add("--weka", type=Path, metavar="JAR", help="Weka's jar; JRip is left out without it")
    add("--parts", nargs="+", choices=PARTS, default=["suite", "large", "threads"])
    add("--rows", type=int, nargs="+", default=[60_000, 250_000, 1_000_000], help="generated sizes")
    add("--per-table", action="store_true", help="list the time on every table of the suite")
    options = parser.parse_args()
    with threadpool_limits(1):
        for part in options.parts:
            PARTS[part](options)


if __name__ == "__main__":
    main()
