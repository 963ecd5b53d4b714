"""Times each classical method that we wrote beside its peers, in CPU seconds on one thread.

The peers are optional: `pip install kmedoids pyclustering`, and R with its `cluster` package. Each
runs in a process of its own, and is stopped after --patience seconds or four times our time,
whichever is longer. On an idle machine its ratio is then a lower bound.

The rows are overlapping Gaussian blobs. 20,000 rows need about 10 GB of memory.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from multiprocessing.connection import Connection

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from suite import print_table, seconds
from threadpoolctl import threadpool_limits

from cuboidrules.classical import CURE, Divisive, KMedoids, TVTree, ZahnMST, dissimilarity_matrix

# Takes the rows and the patience. Gives the seconds, or None if it ran out of patience.
Peer = Callable[[np.ndarray, float], float | None]


def pyclustering_cure(rows: np.ndarray) -> object:
    from pyclustering.cluster.cure import cure

    return cure(rows.tolist(), 10, 5, 0.3, ccore=True).process()


def scipy_tree(rows: np.ndarray) -> object:
    """From the upper triangle as a sparse graph, which spares SciPy a dense matrix."""
    n_rows = len(rows)
    others = np.concatenate([np.arange(row + 1, n_rows, dtype=np.int32) for row in range(n_rows)])
    starts = np.cumsum([0, *range(n_rows - 1, -1, -1)], dtype=np.int32)
    return minimum_spanning_tree(csr_array((pdist(rows), others, starts)), overwrite=True)


def fasterpam(matrix: np.ndarray, k: int, n_runs: int) -> float:
    import kmedoids

    return min(
        kmedoids.fasterpam(matrix, k, random_state=run, n_cpu=1).loss for run in range(n_runs)
    )


def _report_seconds(
    call: Callable[[np.ndarray], object], rows: np.ndarray, pipe: Connection
) -> None:
    call(rows[:50])
    pipe.send(seconds(partial(call, rows)))


def in_python(
    call: Callable[[np.ndarray], object], rows: np.ndarray, patience: float
) -> float | None:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_report_seconds, args=(call, rows, theirs))
    process.start()
    theirs.close()
    result = ours.recv() if ours.poll(patience) else None
    process.kill()
    process.join()
    return result


def in_r(call: str, rows: np.ndarray, patience: float) -> float | None:
    with tempfile.TemporaryDirectory() as folder:
        rows.tofile(os.path.join(folder, "rows"))
        script = (
            f"library(cluster); x <- matrix(readBin('rows', 'double', {rows.size}), {len(rows)}, "
            f"byrow=TRUE); cat(sum(system.time({call})[1:2]))"
        )
        try:
            return float(
                subprocess.check_output(["Rscript", "-e", script], cwd=folder, timeout=patience)
            )
        except subprocess.TimeoutExpired:
            return None


def contests() -> list[tuple[str, Callable[[np.ndarray], object], str, Peer | None]]:
    has_r = shutil.which("Rscript")
    cure = partial(in_python, pyclustering_cure) if find_spec("pyclustering") else None
    diana = partial(in_r, "diana(x, keep.diss=FALSE)") if has_r else None
    daisy = partial(in_r, "daisy(x, 'gower')") if has_r else None
    return [
        ("CURE", CURE(10).fit, "pyclustering, C++ core", cure),
        ("Divisive", Divisive(10).fit, "R `cluster::diana`", diana),
        ("ZahnMST", ZahnMST().fit, "SciPy, the tree alone", partial(in_python, scipy_tree)),
        ("Mixed matrix", dissimilarity_matrix, "R `cluster::daisy`", daisy),
        ("TVTree", TVTree().fit, "none", None),
    ]


def against_peers(rows: np.ndarray, patience: float) -> Iterator[list[object]]:
    for name, call, peer_name, peer in contests():
        call(rows[:50])
        ours = seconds(partial(call, rows))
        wait = round(max(patience, 4 * ours))
        if peer is None:
            figures = ["", ""]
        elif (theirs := peer(rows, wait)) is None:
            figures = [f"> {wait}", f"> {wait / ours:.1f}"]
        else:
            figures = [f"{theirs:.3f}", f"{theirs / ours:.1f}"]
        yield [name, f"{len(rows):,}", f"{ours:.3f}", peer_name, *figures]


def against_fasterpam(rows: np.ndarray) -> Iterator[list[object]]:
    matrix = dissimilarity_matrix(rows, "euclidean")
    KMedoids(metric="precomputed").fit(matrix[:50, :50])
    fasterpam(matrix[:50, :50], 2, 1)
    for k, n_runs in [(3, 1), (10, 1), (100, 1)] + [(10, 10)] * (len(rows) <= 5_000):
        model = KMedoids(k, metric="precomputed", n_init=n_runs)
        ours = seconds(partial(model.fit, matrix))
        start, loss = time.process_time(), fasterpam(matrix, k, n_runs)
        theirs = time.process_time() - start
        if theirs < 0.3:
            theirs = seconds(partial(fasterpam, matrix, k, n_runs))
        figures = f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}"
        yield [f"{len(rows):,}", k, n_runs, *figures, f"{model.inertia_ / loss:.4f}"]


def peak_memory(tables: list[np.ndarray]) -> Iterator[list[object]]:
    for model in ZahnMST(), CURE(), TVTree():
        peaks = []
        for rows in tables:
            tracemalloc.start()
            model.fit(rows)
            peaks.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}")
            tracemalloc.stop()
        yield [type(model).__name__, *peaks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--columns", type=int, default=10)
    parser.add_argument("--patience", type=float, default=15)
    options = parser.parse_args()
    threadpool_limits(1)
    tables = [
        make_blobs(n_rows, options.columns, centers=10, cluster_std=3, random_state=0)[0]
        for n_rows in options.rows
    ]
    print_table(
        f"Classical methods on {options.columns} columns",
        ["Method", "Rows", "Ours, s", "Peer", "Peer, s", "Times as fast"],
        (line for rows in tables for line in against_peers(rows, options.patience)),
    )
    if find_spec("kmedoids"):
        print_table(
            "KMedoids beside FasterPAM of the `kmedoids` package, on one precomputed matrix",
            ["Rows", "k", "Starts", "Ours, s", "Peer, s", "Times as fast", "Our cost / peer's"],
            (line for rows in tables for line in against_fasterpam(rows)),
        )
    print_table(
        "Peak memory of a fit, MB",
        ["Method", *(f"{n_rows:,} rows" for n_rows in options.rows)],
        peak_memory(tables),
    )


if __name__ == "__main__":
    main()
