"""What the benchmarks share: the open suite's tables, generated tables and Markdown output.

The data folder holds `classification/`, `regression/` and `large/`, each with Parquet files of
inputs, `target` and `fold`, and the peers' scores in `peers.csv` and `peers-regression.csv`.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

N_FOLDS = 5
WARM_UP_ROWS = 50_000  # Enough to reach the kernels that only large tables use.


@dataclass(frozen=True)
class Dataset:
    name: str
    X: pd.DataFrame
    y: pd.Series
    fold: np.ndarray

    def split(self, fold: int) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame, pd.Series]:
        """The training inputs and target, then the test inputs and target."""
        test = self.fold == fold
        return self.X[~test], self.y[~test], self.X[test], self.y[test]


def suite_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of the open suite")
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="only these tables")
    return parser


def load(path: Path) -> Dataset:
    frame = pd.read_parquet(path)
    inputs = frame.drop(columns=["target", "fold"])
    return Dataset(path.stem, inputs, frame["target"], frame["fold"].to_numpy())


def load_suite(folder: Path, names: list[str] | None = None) -> Iterator[Dataset]:
    paths = [folder / f"{name}.parquet" for name in names or []] or sorted(folder.glob("*.parquet"))
    if not paths:
        raise SystemExit(f"There are no Parquet files in {folder}.")
    return map(load, paths)


def peer_scores(data: Path, regression: bool = False) -> pd.DataFrame:
    """One row for each table and learner, with its `score` and `conditions`."""
    frame = pd.read_csv(data / ("peers-regression.csv" if regression else "peers.csv"))
    return frame.rename(columns={"accuracy": "score", "r2": "score"})


def generated(
    n_rows: int, n_columns: int = 20, n_symbols: int = 8, n_classes: int = 2
) -> tuple[pd.DataFrame, pd.Series]:
    """A table with a nominal column in every five, three planted boxes and 10% random labels.

    The boxes hold class 0. Other rows are banded by the first column into the other classes.
    """
    rng = np.random.default_rng(0)
    symbols = [f"s{code}" for code in range(n_symbols)]
    columns = {
        f"c{index}": pd.Categorical.from_codes(rng.integers(n_symbols, size=n_rows), symbols)
        if index % 5 == 4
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


def mean_conditions(conditions: Iterable[float]) -> float:
    """The suite's size figure: a geometric mean, with at least one condition a table."""
    return geometric_mean(np.maximum(list(conditions), 1))


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"### {title}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
