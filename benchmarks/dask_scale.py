"""Fits and scores Parquet files larger than the workers' memory, on two local processes.

    python benchmarks/dask_scale.py [--rows 24000000] [--memory 700MB]

The files go to a temporary folder, which is removed afterwards.
"""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.utils import parse_bytes
from distributed import Client, LocalCluster

from cuboidrules import CuboidClassifier

ROWS_PER_FILE = 200_000
INPUTS = [f"x{number}" for number in range(20)]


def write_files(folder, n_files):
    """Returns the table's size in memory. One row in twenty has the wrong label."""
    rng = np.random.default_rng(0)
    for number in range(n_files):
        part = pd.DataFrame({name: rng.integers(100, size=ROWS_PER_FILE) for name in INPUTS})
        planted = ((part["x0"] > 60) & (part["x1"] <= 30)) | (part["x2"] > 94)
        part["y"] = planted ^ (rng.random(ROWS_PER_FILE) < 0.05)
        part.to_parquet(folder / f"{number}.parquet")
    return int(part.memory_usage().sum()) * n_files


@contextmanager
def timed(step):
    started = time.perf_counter()
    yield
    print(f"| {step} | {time.perf_counter() - started:.1f} s |", flush=True)


def run(folder, n_files, memory):
    size = write_files(folder, n_files)
    print("| Measure | Result |\n|---|---|")
    print(f"| Rows | {n_files * ROWS_PER_FILE:,} |")
    print(f"| In memory | {size / 1e9:.1f} GB, {size / memory:.1f} times a worker's limit |")
    table = dd.read_parquet(folder)
    with timed("Fit"):
        rules = CuboidClassifier().fit(table[INPUTS], table["y"]).rules_
    with timed("Evaluate"):
        rules.evaluate(table, table["y"])
    with timed("Predict"):
        accuracy = (rules.predict(table) == table["y"]).mean().compute()
    print(f"| Accuracy (the planted rules have 95%) | {accuracy:.2%} |")
    print(f"| Conditions (3 planted) | {rules.n_conditions} |")
    local = pd.read_parquet(folder, columns=[*rules.columns, "y"])
    print(f"| Counts equal a one-process recount | {rules == rules.recount(local, local['y'])} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=24_000_000)
    parser.add_argument("--memory", type=parse_bytes, default="700MB", help="for each worker")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=options.memory,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster),
    ):
        run(Path(folder), max(options.rows // ROWS_PER_FILE, 1), options.memory)


if __name__ == "__main__":
    main()
