"""Fit time beside trees, LightGBM, C5.0 and a random forest, all on one thread.

    python benchmarks/fit_speed.py DATA --rscript Rscript
    python benchmarks/fit_speed.py DATA --parts forest nearest

Our times include reading the raw frame. The peers get their input ready-made. Times are CPU
seconds on the training rows of the first fold, after compilation; only the comparison of thread
counts uses the wall clock. A speed-up is the peer's time over ours.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial

import pandas as pd
from peers import Timer, c50_timer, forest_seconds, lightgbm_seconds, tree_seconds
from suite import (
    SUITES,
    WARM_UP_ROWS,
    benchmark_parser,
    estimator,
    generated,
    geometric_mean,
    load_suite,
    print_table,
    seconds,
)

Table = tuple[str, pd.DataFrame, pd.Series, bool]  # The last says whether it is a regression.

PEERS: dict[str, Timer] = {
    "16-leaf tree": partial(tree_seconds, n_leaves=16),
    "unpruned tree": tree_seconds,
    "LightGBM": lightgbm_seconds,
}
SHAPES = {
    "two classes": {},
    "20 classes": {"n_classes": 20},
    "mostly nominal": {"n_symbols": 20, "nominal_share": 0.6},
    "8 classes, 29 columns": {
        "n_classes": 8,
        "n_columns": 29,
        "n_symbols": 4,
        "nominal_share": 0.8,
    },
    "regression": {"regression": True},
}


def our_seconds(
    model: str, settings: dict, X: pd.DataFrame, y: pd.Series, regression: bool
) -> float:
    ours = estimator(model, regression, **settings)
    ours.fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])  # Compiles the kernels off the clock.
    return seconds(lambda: ours.fit(X, y))


def _timed(
    tables: Iterable[Table], models: list[str], peers: dict[str, Timer], options: argparse.Namespace
) -> pd.DataFrame:
    timers = {model: partial(our_seconds, model, dict(options.set)) for model in models} | peers
    times = {
        name: {learner: timer(*table) for learner, timer in timers.items()}
        for name, *table in tables
    }
    return pd.DataFrame(times).T.dropna(axis=1, how="all")


def _print_times(title: str, times: pd.DataFrame, models: list[str]) -> None:
    """Print our times, and each peer's with the speed-up of each of our models."""

    def cell(row: pd.Series, learner: str) -> str:
        speed_ups = ", ".join(f"{row[learner] / row[model]:.2f}x" for model in models)
        return f"{1000 * row[learner]:,.1f}" + ("" if learner in models else f" ({speed_ups})")

    print_table(
        f"{title}: fit time in ms (speed-up of {', '.join(models)})",
        ["Table", *times],
        ([name, *(cell(row, learner) for learner in times)] for name, row in times.iterrows()),
    )


def stored_tables(suite: str, options: argparse.Namespace) -> Iterator[Table]:
    for dataset in load_suite(options.data, suite, options.tables):
        yield dataset.name, *dataset.split()[:2], dataset.regression


def generated_tables(n_rows: int, shapes: Iterable[str] = SHAPES) -> Iterator[Table]:
    for shape in shapes:
        table = generated(n_rows, **{"n_columns": 10} | SHAPES[shape])
        yield f"{n_rows:,} rows, {shape}", *table, shape == "regression"


def time_suites(options: argparse.Namespace) -> None:
    with ExitStack() as stack:
        c50 = {"C5.0": stack.enter_context(c50_timer(options.rscript))} if options.rscript else {}
        for suite in options.suites:
            times = _timed(stored_tables(suite, options), options.models, PEERS | c50, options)
            if len(times):
                overall = {"Geometric mean": times.apply(geometric_mean), "Total": times.sum()}
                shown = pd.concat([pd.DataFrame(overall).T, *[times] * options.per_table])
                _print_times(f"{suite}, {len(times)} tables", shown, options.models)


def time_large(options: argparse.Namespace) -> None:
    tables = [*stored_tables("large", options), *generated_tables(options.rows)]
    _print_times("Large tables", _timed(tables, options.models, PEERS, options), options.models)


def time_against_forest(model: str, options: argparse.Namespace) -> None:
    tables = [
        *stored_tables("large", options),
        *generated_tables(options.rows, ["two classes", "regression"]),
    ]
    times = _timed(tables, [model], {"random forest": forest_seconds}, options)
    _print_times("Large tables", times, [model])


def time_threads(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        tables = [
            *stored_tables("large", options),
            *generated_tables(10 * options.rows, ["two classes"]),
        ]
        for name, X, y, _ in tables:
            for model in options.models:
                pair = [estimator(model, **dict(options.set), n_jobs=n) for n in (1, 2)]
                one, two = (seconds(partial(m.fit, X, y), time.perf_counter, 3) for m in pair)
                same = "yes" if len({m.rules_.to_json() for m in pair}) == 1 else "NO"
                yield [name, model, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", same]

    header = ["Table", "Model", "One thread, s", "Two threads, s", "Speed-up", "Same rules"]
    print_table("Two threads against one", header, rows())


PARTS = {
    "suites": time_suites,
    "large": time_large,
    "threads": time_threads,
    "forest": partial(time_against_forest, "forest"),
    "nearest": partial(time_against_forest, "nearest"),
}


def main() -> None:
    parser = benchmark_parser(__doc__, models=["list", "scorecard"])
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=["suites", "large", "threads"])
    suites = ["classification", "applied", "applied-regression"]
    add("--suites", nargs="+", choices=SUITES, default=suites)
    add("--rscript", help="an Rscript that has the C50 package; C5.0 is left out without it")
    add("--rows", type=int, default=100_000, help="of generated tables; threads get ten times")
    add("--per-table", action="store_true", help="list the time on every table of the suites")
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
