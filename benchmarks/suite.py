"""What the benchmarks share: the suites, our models, generated tables, timing and output.

The data folder has a folder for each suite, with Parquet files of inputs, `target` and `fold`,
and the peers' scores on the same folds in the CSV files that `SUITES` names.
"""

import argparse
import ast
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

import cuboidrules

N_FOLDS = 5
WARM_UP_ROWS = 50_000  # Enough to reach the kernels that only large tables use.
SUITES = {
    "classification": "peers.csv",
    "regression": "peers-regression.csv",
    "applied": "peers-applied.csv",
    "applied-regression": "peers-applied-regression.csv",
    "large": "peers.csv",
}
MODELS = {
    "list": "Cuboid",
    "scorecard": "CuboidScorecard",
    "forest": "CuboidForest",
    "nearest": "NearestCuboid",
}


@dataclass(frozen=True)
class Dataset:
    name: str
    X: pd.DataFrame
    y: pd.Series
    fold: np.ndarray
    regression: bool
    n_folds: int

    @property
    def two_classes(self) -> bool:
        return not self.regression and self.y.nunique() == 2

    def split(self, fold: int = 0) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame, pd.Series]:
        """The training inputs and target, then the test inputs and target."""
        test = self.fold == fold
        return self.X[~test], self.y[~test], self.X[test], self.y[test]


def load_suite(data: Path, suite: str, names: list[str] | None = None) -> list[Dataset]:
    """The suite's tables in order of name, or those of them that are in `names`."""
    paths = sorted((data / suite).glob("*.parquet"))
    if not paths:
        raise SystemExit(f"There are no Parquet files in {data / suite}.")
    return [_load(path, suite) for path in paths if not names or path.stem in names]


def _load(path: Path, suite: str) -> Dataset:
    X = pd.read_parquet(path)
    y, fold = X.pop("target"), X.pop("fold").to_numpy()
    n_folds = 1 if suite == "large" else N_FOLDS
    return Dataset(path.stem, X, y, fold, suite.endswith("regression"), n_folds)


def estimator(model: str, regression: bool = False, **settings: object) -> BaseEstimator:
    """One of `MODELS`, on one thread unless the settings say otherwise."""
    kind = getattr(cuboidrules, MODELS[model] + ("Regressor" if regression else "Classifier"))
    return kind(**{"n_jobs": 1} | settings)


def benchmark_parser(
    description: str | None, data: bool = True, models: list[str] | None = None
) -> argparse.ArgumentParser:
    """The options that benchmarks share. With default `models`, also --models and --set.

    From here on, the process keeps BLAS and OpenMP to one thread.
    """
    threadpool_limits(1)
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    if data:
        add("data", type=Path, help="the folder of the suites")
        add("--tables", nargs="+", metavar="NAME", help="only these tables")
    if models:
        add("--models", nargs="+", choices=MODELS, default=models)
        add(
            "--set",
            type=setting,
            nargs="+",
            action="extend",
            default=[],
            metavar="NAME=VALUE",
            help="parameters for every model",
        )
    return parser


def setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except ValueError, SyntaxError:
        return name, value


def generated(
    n_rows: int,
    n_columns: int = 20,
    n_symbols: int = 8,
    n_classes: int = 2,
    nominal_share: float = 0.2,
    regression: bool = False,
) -> tuple[pd.DataFrame, pd.Series]:
    """A table of numeric and nominal columns, with three planted boxes and 10% random labels.

    The boxes hold class 0. Other rows are banded by the first column into the other classes.
    A regression's target is the class plus a slope and noise.
    """
    rng = np.random.default_rng(0)
    symbols = [f"s{code}" for code in range(n_symbols)]
    columns = {
        f"c{index}": pd.Categorical.from_codes(rng.integers(n_symbols, size=n_rows), symbols)
        if index == 4 or index >= max(5, n_columns * (1 - nominal_share) + 1)
        else rng.random(n_rows)
        for index in range(n_columns)
    }
    first, second, third, fourth, nominal = (columns[f"c{index}"] for index in range(5))
    labels = 1 + (first * (n_classes - 1)).astype(np.int16)
    labels[(second > 0.7) & (third < 0.4)] = 0
    labels[(nominal.codes < n_symbols // 4) & (fourth > 0.5)] = 0
    labels[(first < 0.3) & (fourth < 0.3)] = 0
    noisy = np.flatnonzero(rng.random(n_rows) < 0.1)
    labels[noisy] = rng.integers(n_classes, size=len(noisy))
    if regression:
        labels = labels + second + rng.normal(scale=0.5, size=n_rows)
    return pd.DataFrame(columns, copy=False), pd.Series(labels, name="target")


def seconds(
    call: Callable[[], object], clock: Callable[[], float] = time.process_time, budget: float = 0.3
) -> float:
    """The least time of up to five calls. No new call starts once `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget:
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"### {title}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
