"""How fitting grows with the table, and what starting up costs. Needs Linux for peak memory.

    python benchmarks/scaling.py
    python benchmarks/scaling.py --parts flights --data DATA --estimator NearestCuboidClassifier

Each table is fitted in a new process. Its memory figure is the peak resident size during `fit`,
less the resident size just before, when the input and the compiled kernels are already loaded.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from suite import WARM_UP_ROWS, generated, load, print_table, seconds

import cuboidrules

BASE = {"n_rows": 100_000, "n_columns": 20, "n_symbols": 50, "n_classes": 3}
MEGABYTE = 2**20

START_UP = """
import time
import pandas, sklearn.base, sklearn.datasets
X, y = sklearn.datasets.load_wine(return_X_y=True, as_frame=True)
start = time.perf_counter()
import cuboidrules
cuboidrules.{estimator}().fit(X, y).predict(X)
print(time.perf_counter() - start)
"""

MakeTable = Callable[[], tuple[pd.DataFrame, pd.Series]]


class Cost(NamedTuple):
    seconds: float
    input_bytes: int
    added_bytes: int
    peak_bytes: int  # Of the whole process.


def cost(estimator: str, make_table: MakeTable) -> Cost:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(_cost_here, estimator, make_table).result()


def _cost_here(estimator: str, make_table: MakeTable) -> Cost:
    X, y = make_table()
    model = getattr(cuboidrules, estimator)(n_jobs=1)
    model.fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])
    ctypes.CDLL(None).malloc_trim(0)  # Or `fit` would reuse freed pages unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _peak_bytes()
    elapsed = seconds(lambda: model.fit(X, y))
    peak = _peak_bytes()
    return Cost(elapsed, int(X.memory_usage().sum() + y.nbytes), peak - before, peak)


def _peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def _flights(data: Path) -> tuple[pd.DataFrame, pd.Series]:
    return load(data / "large" / "flights.parquet").split(0)[:2]


def print_growth(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        base = cost(options.estimator, partial(generated, **BASE))
        for grown in [None, *BASE]:
            shape = {name: size * (10 if name == grown else 1) for name, size in BASE.items()}
            fit = cost(options.estimator, partial(generated, **shape)) if grown else base
            yield [
                *(f"{size:,}" for size in shape.values()),
                f"{fit.seconds:.2f}",
                f"{fit.seconds / base.seconds:.1f}",
                f"{fit.added_bytes / MEGABYTE:.0f}",
                f"{fit.added_bytes / base.added_bytes:.1f}",
            ]

    header = ["Rows", "Columns", "Symbols", "Classes", "Fit, s", "Growth", "Memory, MB", "Growth"]
    print_table(f"{options.estimator}: ten times the table", header, rows())


def _print_peak(estimator: str, table: str, make_table: MakeTable) -> None:
    fit = cost(estimator, make_table)
    sizes = [f"{size / MEGABYTE:,.0f}" for size in fit[1:]]
    header = ["Table", "Fit, s", "Input, MB", "Added by fit, MB", "Process peak, MB", "Peak/input"]
    row = [table, f"{fit.seconds:.1f}", *sizes, f"{fit.peak_bytes / fit.input_bytes:.2f}"]
    print_table(f"{estimator}: peak memory", header, [row])


def print_memory(options: argparse.Namespace) -> None:
    table = f"{options.rows:,} rows, 20 columns"
    _print_peak(options.estimator, table, partial(generated, options.rows))


def print_flights(options: argparse.Namespace) -> None:
    _print_peak(options.estimator, "flights", partial(_flights, options.data))


def print_start_up(options: argparse.Namespace) -> None:
    command = [sys.executable, "-c", START_UP.format(estimator=options.estimator)]
    with tempfile.TemporaryDirectory() as empty_cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty_cache}
        rows = []
        for run in ("First, compiling", "Later"):
            start = time.perf_counter()
            own = float(subprocess.check_output(command, env=environment))
            rows.append([run, f"{own:.2f}", f"{time.perf_counter() - start:.2f}"])
    header = ["Process", "Beyond importing scikit-learn, s", "Whole process, s"]
    print_table(f"{options.estimator}: import, fit and predict on a small table", header, rows)


PARTS = {
    "growth": print_growth,
    "memory": print_memory,
    "start-up": print_start_up,
    "flights": print_flights,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=["growth", "memory", "start-up"])
    add("--estimator", default="CuboidClassifier")
    add("--rows", type=int, default=10_000_000, help="the size of the table in the memory part")
    add("--data", type=Path, help="the folder of the open suite, for the flights part")
    options = parser.parse_args()
    if "flights" in options.parts and options.data is None:
        parser.error("the flights part needs --data")
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
