"""`cuboidrules cluster`."""

from collections.abc import Iterator
from typing import Annotated, Any
lazy import json

lazy import numpy as np

from cuboidrules.cli import flags
from cuboidrules.cli.display import note, note_list, progress
from cuboidrules.cli.flags import option
from cuboidrules.cli.outputs import Batch, check_paths, destination, write_table
lazy from cuboidrules.classical import Clustering, cluster_table
lazy from cuboidrules.cli.inputs import InputFile
lazy from cuboidrules.cli.learners import clusterer
lazy from cuboidrules.tables.words import counted, listed

_MOST_LISTED = 30


def cluster(
    table: flags.Table,
    method: Annotated[
        str,
        option("NAME", "kmeans, kmedoids, dbscan, agglomerative, divisive, zahn, cure or tvtree."),
    ],
    clusters: Annotated[
        int | None, option("N", "How many to find.", "--clusters", "-k", min=1)
    ] = None,
    settings: Annotated[
        list[str] | None, option("NAME=VALUE", "A setting of the method: eps=0.4.", "--set")
    ] = None,
    out: flags.TableOut = None,
) -> None:
    """Group a table's rows by a classical method, and add each row's cluster."""
    check_paths({"a table": out}, table.data)
    estimator = clusterer(method, clusters, **dict(map(_setting, settings or ())))
    if clusters and "n_clusters" not in estimator.get_params():
        raise ValueError(f"{method} finds the number of clusters itself. Try --set eps=VALUE.")
    with InputFile(table) as file, destination(out) as stream:
        frame = file.usable_inputs(file.read_all())
        with progress("Clustering"):
            found = cluster_table(frame, estimator)

        def labelled() -> Iterator[Batch]:
            start = 0
            for cells, _ in file.stream([]):
                yield cells.columns, {"cluster": found.labels[start : start + len(cells)]}
                start += len(cells)

        _summarize(found)
        write_table(stream, out, labelled(), file)


def _setting(entry: str) -> tuple[str, Any]:
    name, equals, value = entry.partition("=")
    if not equals:
        raise ValueError(f"--set takes a form like linkage=single, not {entry!r}.")
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError:
        return name.replace("-", "_"), value


def _summarize(found: Clustering) -> None:
    if found.ignored_columns:
        note(f"Left out {listed(found.ignored_columns)}: constant, empty or ids.")
    if found.n_sampled < len(found.labels):
        note(f"Clustered a sample of {found.n_sampled:,} rows, and assigned the others.")
    n_noise, *sizes = np.bincount(found.labels + 1).tolist()
    noise = f", and {counted(n_noise, 'row')} of noise (-1)" if n_noise else ""
    note(f"Found {counted(len(sizes), 'cluster')}{noise}.")
    if sizes:
        note_list("rows", [f"{n:,} in {number}" for number, n in enumerate(sizes)], _MOST_LISTED)
