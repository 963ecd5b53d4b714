"""Cross-validated score and size on the open suite, beside the peers' on the same folds.

python benchmarks/accuracy.py DATA --seeds 3 --per-table --flights --weights
python benchmarks/accuracy.py DATA --penalty 1 3
python benchmarks/accuracy.py DATA --estimator NearestCuboidRegressor
"""

import argparse
import ast
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone, is_regressor
from suite import (
    N_FOLDS,
    Dataset,
    load,
    load_suite,
    mean_conditions,
    peer_scores,
    print_table,
    suite_parser,
)

import cuboidrules

ESTIMATORS = [
    f"{model}{task}"
    for model in ("Cuboid", "NearestCuboid", "CuboidForest")
    for task in ("Classifier", "Regressor")
]


class UnmergedClassifier(cuboidrules.CuboidClassifier):
    """No merge passes its test, so every rule is cut from a single row."""

    _plan = replace(cuboidrules.CuboidClassifier._plan, merge_precision=math.inf)


def measure(
    estimator: BaseEstimator,
    datasets: Iterable[Dataset],
    n_seeds: int,
    n_jobs: int = 1,
    n_folds: int = N_FOLDS,
) -> pd.DataFrame:
    """Each table's `score`, `conditions` and fit `seconds`, as means over folds and seeds."""
    fits = Parallel(n_jobs)(
        delayed(_fit_fold)(clone(estimator).set_params(random_state=seed), dataset, fold)
        for dataset in datasets
        for seed in range(n_seeds)
        for fold in range(n_folds)
    )
    return pd.DataFrame(fits).groupby("table").mean()


def _fit_fold(model: BaseEstimator, dataset: Dataset, fold: int, weigh_by: str = "") -> dict:
    X, y, X_test, y_test = dataset.split(fold)
    weights = X[weigh_by].round() if weigh_by else None
    start = time.process_time()
    model.fit(X, y, sample_weight=weights)
    return {
        "table": dataset.name,
        "seconds": time.process_time() - start,
        "score": model.score(X_test, y_test),
        "conditions": model.rules_.n_conditions,
    }


def _score(score: float, regression: bool = False) -> str:
    return f"{score:.3f}" if regression else f"{score:.2%}"


def _summary_row(name: str, tables: pd.DataFrame, regression: bool) -> list[object]:
    sized = tables["conditions"].notna().all()
    size = f"{mean_conditions(tables['conditions']):,.1f}" if sized else ""
    return [name, len(tables), _score(tables["score"].mean(), regression), size]


def _summary(
    results: dict[str, pd.DataFrame], peers: pd.DataFrame, regression: bool
) -> Iterator[list[object]]:
    for name, tables in results.items():
        yield _summary_row(f"**{name}**", tables, regression)
    name, ours = next(iter(results.items()))
    by_learner = peers[peers["table"].isin(ours.index)].groupby("learner")
    for learner, tables in sorted(by_learner, key=lambda peer: -peer[1]["score"].mean()):
        yield _summary_row(learner, tables, regression)
        if len(tables) < len(ours):
            shared = ours.loc[tables["table"]]
            yield _summary_row(f"{name}, on the tables of {learner}", shared, regression)


def _print_per_table(ours: pd.DataFrame, peers: pd.DataFrame, regression: bool) -> None:
    learner = "cart16" if regression else "jrip"
    both = ours.join(peers[peers["learner"] == learner].set_index("table").add_suffix("_peer"))
    both["lead"] = 100 * (both["score"] - both["score_peer"])
    print_table(
        f"Each table against {learner}, worst first",
        ["Table", "Ours", learner, "Lead, points", "Our conditions", f"{learner} conditions"],
        (
            [
                row.Index,
                _score(row.score, regression),
                _score(row.score_peer, regression),
                f"{row.lead:+.1f}",
                f"{row.conditions:,.1f}",
                f"{row.conditions_peer:,.1f}",
            ]
            for row in both.sort_values("lead").itertuples()
        ),
    )


def _print_flights(estimator: BaseEstimator, data: Path, n_seeds: int) -> None:
    ours = measure(estimator, [load(data / "large" / "flights.parquet")], n_seeds, n_folds=1)
    results = {type(estimator).__name__: ours}
    rows = ([name, *rest] for name, _, *rest in _summary(results, peer_scores(data), False))
    print_table("flights, fold 0", ["Learner", "Accuracy", "Conditions"], rows)


def _print_weights(estimator: BaseEstimator, data: Path) -> None:
    credit = load(data / "classification" / "credit-g.parquet")
    rows = []
    for name, column in [("none", ""), ("loan amounts", "credit_amount")]:
        fits = pd.DataFrame(_fit_fold(estimator, credit, fold, column) for fold in range(N_FOLDS))
        rows.append([name, _score(fits["score"].mean()), f"{fits['conditions'].mean():.1f}"])
    print_table("credit-g with sample weights", ["Weights", "Accuracy", "Conditions"], rows)


def _setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


def _variants(estimator: BaseEstimator, options: argparse.Namespace) -> dict[str, BaseEstimator]:
    name = type(estimator).__name__
    settings = [("penalty", penalty) for penalty in options.penalty] + options.also
    unmerged = {f"{name}, no merging": UnmergedClassifier()} if options.no_merging else {}
    return (
        {name: estimator}
        | unmerged
        | {
            f"{name}, {key}={value!r}": clone(estimator).set_params(**{key: value})
            for key, value in settings
        }
    )


def main() -> None:
    parser = suite_parser(__doc__)
    add = parser.add_argument
    add("--estimator", choices=ESTIMATORS, default=ESTIMATORS[0])
    add("--seeds", type=int, default=1, help="average over this many seeds")
    add("--penalty", type=float, nargs="+", default=[], help="also run these penalties")
    add("--also", type=_setting, nargs="+", default=[], help="also run each NAME=VALUE setting")
    add("--no-merging", action="store_true", help="also run the classifier with merging off")
    add("--per-table", action="store_true", help="list every table against one peer")
    add("--flights", action="store_true", help="also score the large table")
    add("--weights", action="store_true", help="also weigh credit-g by its loan amounts")
    add("--jobs", type=int, default=1, help="processes that share the fits")
    options = parser.parse_args()

    estimator = getattr(cuboidrules, options.estimator)()
    regression = is_regressor(estimator)
    folder = options.data / ("regression" if regression else "classification")
    datasets = list(load_suite(folder, options.tables))
    results = {
        name: measure(variant, datasets, options.seeds, options.jobs)
        for name, variant in _variants(estimator, options).items()
    }
    peers = peer_scores(options.data, regression)
    print_table(
        f"Open suite, {N_FOLDS} folds, {options.seeds} seed(s)",
        ["Learner", "Tables", "R²" if regression else "Accuracy", "Conditions"],
        _summary(results, peers, regression),
    )
    if options.per_table:
        _print_per_table(results[options.estimator], peers, regression)
    if options.flights:
        _print_flights(estimator, options.data, options.seeds)
    if options.weights:
        _print_weights(estimator, options.data)


if __name__ == "__main__":
    main()
