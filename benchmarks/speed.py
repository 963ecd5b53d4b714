"""The headline ratios of speed, each beside its peer in one run and on one thread.

    python benchmarks/speed.py DATA --rscript Rscript --beside OTHER_CHECKOUT

`fit_speed.py`, `predict_speed.py` and `scaling.py` have the method, and more detail.
"""

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from fit_speed import PEERS, Table, generated_tables, our_seconds, stored_tables
from peers import Timer, c50_timer
from predict_speed import TRAINING_ROWS, make_table, make_tree, predict_seconds
from scaling import start_up_seconds
from suite import benchmark_parser, estimator, geometric_mean, print_table

LARGE_ROWS, PREDICTED_ROWS = 100_000, 1_000_000
Line = tuple[str, str, float, float]  # What is timed, the peer, our seconds and the peer's.


def fits(
    title: str, tables: Iterable[Table], models: list[str], peer: str, timer: Timer | None = None
) -> Iterator[Line]:
    timers = [timer or PEERS[peer], *(partial(our_seconds, model, {}) for model in models)]
    times = [[each(*table) for each in timers] for _, *table in tables]
    theirs, *ours = map(geometric_mean, zip(*times, strict=True))
    for model, own in zip(models, ours, strict=True):
        yield f"Fit, {model}, {title}", peer, own, theirs


def lines(options: argparse.Namespace) -> Iterator[Line]:
    stored = partial(stored_tables, options=options)
    yield from fits("applied", stored("applied"), ["list", "scorecard", "nearest"], "LightGBM")
    regression = stored("applied-regression")
    yield from fits("applied regression", regression, ["list", "scorecard"], "LightGBM")
    two_classes = (table for table in stored("applied") if table[2].nunique() == 2)
    yield from fits("applied, two classes", two_classes, ["nearest"], "LightGBM")
    if options.rscript:
        with c50_timer(options.rscript) as c50:
            yield from fits("classic", stored("classification"), ["list"], "C5.0", c50)
    for table in [*stored("large"), *generated_tables(LARGE_ROWS)]:
        yield from fits(table[0], [table], ["list", "scorecard"], "16-leaf tree")

    X, y = make_table(PREDICTED_ROWS, None, regression=False)
    models = estimator("scorecard"), make_tree(X, regression=False)
    fitted = (model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS]) for model in models)
    ours, theirs = (predict_seconds(model, X)[1] for model in fitted)
    yield f"Predict, scorecard, {PREDICTED_ROWS:,} rows of numbers", "unpruned tree", ours, theirs

    for model in ["list", "scorecard"] if options.beside else []:
        checkouts = Path(__file__).parents[1], options.beside
        # In turns, as a machine's speed drifts.
        turns = [[start_up_seconds(model, each)[0] for each in checkouts] for _ in range(2)]
        ours, theirs = map(min, zip(*turns, strict=True))
        yield f"First fit after installing, {model}", "the other checkout", ours, theirs


def main() -> None:
    parser = benchmark_parser(__doc__)
    add = parser.add_argument
    add("--rscript", help="an Rscript that has the C50 package; C5.0 is left out without it")
    add("--beside", type=Path, help="a checkout of another release, for the first fit")
    rows = (
        [title, f"{1000 * ours:,.0f}", peer, f"{1000 * theirs:,.0f}", f"{theirs / ours:.2f}"]
        for title, peer, ours, theirs in lines(parser.parse_args())
    )
    print_table("Speed", ["", "Ours, ms", "Peer", "Peer, ms", "Times as fast"], rows)


if __name__ == "__main__":
    main()
