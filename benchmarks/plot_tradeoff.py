"""Draws accuracy against conditions on the open suite, over penalties, with the peers beside.

python benchmarks/plot_tradeoff.py DATA --out docs/images/tradeoff.png
"""

from pathlib import Path

import pandas as pd
from accuracy import measure
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, PercentFormatter
from suite import load_suite, mean_conditions, peer_scores, print_table, suite_parser

from cuboidrules import CuboidClassifier

PEERS = {
    "jrip": "RIPPER (JRip)",
    "c50": "C5.0 rules",
    "part": "PART",
    "j48": "C4.5 (J48)",
    "cart": "scikit-learn tree",
    "figs": "FIGS",
}
OURS, THEIRS = "#1f5fa8", "#555555"

Point = tuple[float, float]  # Conditions and accuracy.


def _point(tables: pd.DataFrame) -> Point:
    return mean_conditions(tables["conditions"]), tables["score"].mean()


def draw(ours: dict[float, Point], peers: dict[str, Point], forest: float, n_tables: int) -> Figure:
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(*zip(*ours.values(), strict=True), "o-", color=OURS, label="CuboidClassifier")
    for penalty, point in ours.items():
        name = "default" if penalty == 1 else f"penalty {penalty:g}"
        offset = (-2, -13) if penalty < 1 else (0, 7)
        axes.annotate(
            name, point, offset, textcoords="offset points", ha="right", color=OURS, size=8
        )
    for name, point in peers.items():
        axes.plot(*point, "s", color=THEIRS)
        axes.annotate(name, point, (7, 0), textcoords="offset points", va="center", size=9)
    axes.axhline(forest, linestyle=":", color=THEIRS, label="Random forest (no rules)")
    axes.set_xscale("log")
    axes.margins(0.2, 0.1)
    axes.set(xlabel="Conditions to read (geometric mean)", ylabel="Cross-validated accuracy")
    axes.set_title(f"Accuracy against size on {n_tables} public tables", loc="left")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    return figure


def main() -> None:
    parser = suite_parser(__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=Path("tradeoff.png"))
    add("--penalty", type=float, nargs="+", default=[0.5, 0.7, 1, 1.5, 2, 3])
    add("--seeds", type=int, default=1, help="average over this many seeds")
    add("--jobs", type=int, default=1, help="processes that share the fits")
    options = parser.parse_args()

    datasets = list(load_suite(options.data / "classification", options.tables))
    ours = {
        penalty: _point(
            measure(CuboidClassifier(penalty=penalty), datasets, options.seeds, options.jobs)
        )
        for penalty in sorted(options.penalty)
    }
    scores = peer_scores(options.data)
    by_learner = scores[scores["table"].isin([d.name for d in datasets])].groupby("learner")
    peers = {name: _point(by_learner.get_group(learner)) for learner, name in PEERS.items()}
    forest = by_learner.get_group("forest")["score"].mean()
    draw(ours, peers, forest, len(datasets)).savefig(options.out, dpi=130)

    points = {f"**CuboidClassifier, penalty={p:g}**": point for p, point in ours.items()} | peers
    rows = ([name, f"{score:.2%}", f"{size:.1f}"] for name, (size, score) in points.items())
    print_table("Accuracy against size", ["Learner", "Accuracy", "Conditions"], rows)


if __name__ == "__main__":
    main()
