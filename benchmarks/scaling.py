"""How fitting grows with the table, and what starting up costs. Needs Linux for peak memory.

    python benchmarks/scaling.py
    python benchmarks/scaling.py --parts start-up --models list --beside OTHER_CHECKOUT

Each table is fitted in a new process. Its memory figure is the peak resident size during `fit`,
less the resident size just before, when the input and the compiled kernels are already loaded.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from peers import lightgbm_seconds
from suite import MODELS, WARM_UP_ROWS, benchmark_parser, estimator, generated, print_table, seconds

BASE = {"n_rows": 100_000, "n_columns": 20, "n_symbols": 50, "n_classes": 5}
GROWN = [*((name, BASE) for name in BASE), ("n_classes", BASE | {"n_classes": 50})]
MEGABYTE = 2**20

# The table is noisy, as most are, so that a list's fit compiles its teacher's kernels too.
START_UP = """
import time
import numpy as np, pandas as pd, sklearn.base
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(5000, 8))).add_prefix("x")
y = X.x0 + X.x1 / 2 + (X.x2 > 1) + rng.logistic(size=5000) > 1
X["region"] = rng.choice(["north", "south", "west"], 5000)
start = time.process_time()
import cuboidrules
cuboidrules.{}Classifier().fit(X, y).predict(X)
print(time.process_time() - start)
"""


class Cost(NamedTuple):
    seconds: float
    input_bytes: int
    added_bytes: int


def cost(model: str, shape: dict, options: argparse.Namespace) -> Cost:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(_cost_here, model, dict(options.set), shape).result()


def _cost_here(model: str, settings: dict, shape: dict) -> Cost:
    X, y = generated(**shape)
    ours = estimator(model, **settings)
    ours.fit(*generated(WARM_UP_ROWS, n_classes=min(y.nunique(), 5)))
    ctypes.CDLL(None).malloc_trim(0)  # Or `fit` would reuse freed pages unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _peak_bytes()
    elapsed = seconds(lambda: ours.fit(X, y))
    return Cost(elapsed, int(X.memory_usage().sum() + y.nbytes), _peak_bytes() - before)


def _peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def print_growth(model: str, options: argparse.Namespace) -> None:
    costs: dict[tuple, Cost] = {}

    def row(grown: str | None, base: dict) -> list[str]:
        shape = {name: size * (10 if name == grown else 1) for name, size in base.items()}
        fit = costs[*shape.values()] = cost(model, shape, options)
        before = costs[*base.values()]
        return [
            *(f"**{size:,}**" if name == grown else f"{size:,}" for name, size in shape.items()),
            f"{fit.seconds:.2f}",
            f"{fit.seconds / before.seconds:.1f}",
            f"{fit.added_bytes / MEGABYTE:.0f}",
            f"{fit.added_bytes / before.added_bytes:.1f}",
        ]

    header = ["Rows", "Columns", "Symbols", "Classes", "Fit, s", "Growth", "Memory, MB", "Growth"]
    rows = (row(*step) for step in [(None, BASE), *GROWN])
    print_table(f"{model}: ten times the table", header, rows)


def print_memory(model: str, options: argparse.Namespace) -> None:
    fit = cost(model, {"n_rows": options.rows}, options)
    figures = {
        "Table": f"{options.rows:,} rows, 20 columns",
        "Fit, s": f"{fit.seconds:.2f}",
        "LightGBM, s": f"{lightgbm_seconds(*generated(options.rows), False):.2f}",
        "Input, MB": f"{fit.input_bytes / MEGABYTE:,.0f}",
        "Added by fit, MB": f"{fit.added_bytes / MEGABYTE:,.0f}",
        "Added / input": f"{fit.added_bytes / fit.input_bytes:.2f}",
    }
    print_table(f"{model}: time and memory", list(figures), [figures.values()])


def start_up_seconds(model: str, checkout: Path) -> list[float]:
    """In a process that must compile the kernels, and in a later one."""
    command = [sys.executable, "-c", START_UP.format(MODELS[model])]
    with tempfile.TemporaryDirectory() as empty:
        settings = os.environ | {"NUMBA_CACHE_DIR": empty, "PYTHONPATH": str(checkout / "src")}
        return [float(subprocess.check_output(command, env=settings)) for _ in range(2)]


def print_start_up(model: str, options: argparse.Namespace) -> None:
    checkouts = 2 * [Path(__file__).parents[1], *options.beside]  # A machine's speed drifts.
    rows = ([each, *(f"{t:.2f}" for t in start_up_seconds(model, each))] for each in checkouts)
    title = f"{model}: CPU time to import, fit and predict, beyond importing scikit-learn"
    print_table(title, ["Checkout", "First process, s", "Later, s"], rows)


PARTS = {"growth": print_growth, "memory": print_memory, "start-up": print_start_up}


def main() -> None:
    parser = benchmark_parser(__doc__, data=False, models=["list", "scorecard"])
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--rows", type=int, default=1_000_000, help="the size of the table in the memory part")
    add("--beside", type=Path, nargs="+", default=[], help="other checkouts, for start-up")
    options = parser.parse_args()
    for part in options.parts:
        for model in options.models:
            PARTS[part](model, options)


if __name__ == "__main__":
    main()
