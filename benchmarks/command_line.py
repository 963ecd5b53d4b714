"""Times the command line as whole processes, beside a script with pandas and scikit-learn.

python benchmarks/command_line.py DATA_FOLDER [--megabytes 1000]

DATA_FOLDER holds large/flights.parquet. Needs Linux or macOS, and twice the megabytes on disk.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = [sys.executable, "-m", "cuboidrules"]

WRITE_CSV = """
import sys, pandas as pd
pd.read_parquet(sys.argv[1]).drop(columns="fold").to_csv("flights.csv", index=False)
"""
TREE_FIT = """
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
table = pd.read_csv("flights.csv")
y = table.pop("target")
DecisionTreeClassifier(random_state=0).fit(pd.get_dummies(table), y)
"""
# The least that any pandas script must do to add a column to a file, with no model at all.
PANDAS_COPY = """
import pandas as pd
pd.read_csv("flights.csv").assign(prediction="late").to_csv("copy.csv", index=False)
"""


def measure(command: list[str], folder: Path, repeats: int = 1) -> tuple[float, float]:
    """The best wall-clock seconds, and the peak resident megabytes."""
    seconds, peak = [], 0
    for _ in range(repeats):
        with tempfile.TemporaryFile() as notes:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=notes)
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - start)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                notes.seek(0)
                sys.exit(notes.read().decode())
        peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return min(seconds), peak / 1e6


def repeat_rows(source: Path, copy: Path, megabytes: int) -> int:
    header, _, body = source.read_bytes().partition(b"\n")
    n_copies = -(-megabytes * 10**6 // len(body))
    with copy.open("wb") as file:
        file.write(header + b"\n")
        for _ in range(n_copies):
            file.write(body)
    return n_copies * body.count(b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000, help="size of the large CSV")
    arguments = parser.parse_args()
    if search_path := os.environ.get("PYTHONPATH"):  # The processes run in another folder.
        entries = map(os.path.abspath, search_path.split(os.pathsep))
        os.environ["PYTHONPATH"] = os.pathsep.join(entries)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In a process of its own: a child's peak memory starts from its parent's.
        flights = arguments.data.resolve() / "large" / "flights.parquet"
        measure([sys.executable, "-c", WRITE_CSV, str(flights)], folder)
        fit = [*COMMAND, "fit", "flights.csv", "--target", "target", "--cv", "0", "-o", "m.json"]
        predict = [*COMMAND, "predict", "m.json", "--out", "scored.csv"]
        measure(fit, folder)  # Compiles the kernels.

        print("| Process | Seconds | Peak MB | Peer | Peer's seconds | Times as fast |")
        print("|---|---:|---:|---|---:|---:|")

        def row(
            name: str, command: list[str], repeats: int, peer: str = "", script: str = ""
        ) -> None:
            seconds, megabytes = measure(command, folder, repeats)
            beside = "| |"
            if script:
                theirs, _ = measure([sys.executable, "-c", script], folder, 2)
                beside = f"{peer} | {theirs:.2f} | {theirs / seconds:.1f}"
            print(f"| {name} | {seconds:.2f} | {megabytes:,.0f} | {beside} |", flush=True)

        row("`--help`", [*COMMAND, "--help"], 5)
        row("`export --to sql`", [*COMMAND, "export", "m.json", "--to", "sql"], 2)
        row("`fit --cv 0`, flights as CSV", fit, 2, "pandas and scikit-learn's tree", TREE_FIT)
        small = [*predict, "flights.csv"]
        row("`predict`, flights as CSV", small, 2, "pandas, only reading and writing", PANDAS_COPY)
        for command, *flags in (["evaluate"], ["evaluate", "--report", "r.html"], ["monitor"]):
            name = f"`{' '.join([command, *flags[:1]])}`, flights as CSV"
            row(name, [*COMMAND, command, "m.json", "flights.csv", *flags], 2)
        n_rows = repeat_rows(folder / "flights.csv", folder / "large.csv", arguments.megabytes)
        size = (folder / "large.csv").stat().st_size / 1e6
        row(f"`predict`, {size:,.0f} MB CSV of {n_rows:,} rows", [*predict, "large.csv"], 1)


if __name__ == "__main__":
    main()
