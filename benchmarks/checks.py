"""Whether intervals, the verdicts of `monitor` and importances mean what they say.

    python benchmarks/checks.py DATA
    python benchmarks/checks.py DATA --only intervals

Each is measured on rows that the model was not fitted on.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance
from suite import Dataset, benchmark_parser, estimator, load_suite, print_table

COVERAGE = 0.9
BATCH_SIZES = (30, 100, 500, 2000, 5000)
N_BATCHES = 20
SPOILED_ROWS = 500
NEAR = 0.85  # Of the first column's loss under permutation.


def interval_figures(model: str, dataset: Dataset) -> np.ndarray:
    """Coverage, and the mean width against two single widths for all rows."""
    by_fold = []
    for fold in range(dataset.n_folds):
        X, y, X_test, y_test = dataset.split(fold)
        rules = estimator(model, regression=True).fit(X, y).rules_
        low, high = rules.predict_interval(X_test, COVERAGE).to_numpy().T
        errors = y - rules.predict(X), y_test - rules.predict(X_test)
        single = [2 * np.quantile(abs(own), COVERAGE) for own in errors]
        by_fold.append([y_test.between(low, high).mean(), np.mean(high - low), *single])
    covered, width, *single = np.mean(by_fold, axis=0)
    return np.array([covered, *(width / single)])


def print_intervals(options: argparse.Namespace) -> None:
    datasets = load_suite(options.data, "applied-regression", options.tables)

    def row(model: str) -> list[str]:
        covered, *widths = np.transpose([interval_figures(model, one) for one in datasets])
        shares = (f"{share:.1%}" for share in (covered.mean(), covered.min(), covered.max()))
        return [model, *shares, *(f"{own.mean():.2f} ({(own < 1).sum()})" for own in widths)]

    header = ["Model", "Covered", "Least", "Most"]
    header += [f"Width over one from {rows} (tables below 1)" for rows in ("training", "the test")]
    print_table(f"Intervals of {COVERAGE:.0%}", header, map(row, options.models))


def spoiled(X: pd.DataFrame, name: str) -> Iterator[tuple[str, pd.Series]]:
    column = X[name]
    yield "emptied", column.where(np.zeros(len(X), dtype=bool))
    if isinstance(column.dtype, pd.CategoricalDtype):
        yield "renamed", column.cat.rename_categories(lambda symbol: f"new {symbol}")
    elif column.dtype.kind in "iuf":
        yield from (("rescaled", column * factor) for factor in (0.01, 12.0))


def monitor_figures(model: str, dataset: Dataset) -> Iterator[tuple[object, bool, str]]:
    """A batch's size and whether it got a false verdict, or a fault and whether it was named."""
    rng = np.random.default_rng(0)
    is_new = rng.random(len(dataset.y)) < 0.5
    rules = estimator(model, dataset.regression).fit(dataset.X[~is_new], dataset.y[~is_new]).rules_
    X, y = dataset.X[is_new], dataset.y[is_new]
    for size in (size for size in BATCH_SIZES if size <= len(X)):
        n_batches = min(N_BATCHES, len(X) // size)
        rows, batches = rng.permutation(len(X))[: size * n_batches], np.arange(size * n_batches)
        frame = rules.monitor(X.iloc[rows], y.iloc[rows], by=batches // size)
        is_flagged = frame["verdict"].str.contains("shift") | frame["drifted"]
        yield from ((size, flag, "") for flag in is_flagged.groupby(frame["group"]).any())
    batch = X.sample(min(SPOILED_ROWS, len(X)), random_state=0)
    for name in rules.columns:
        for fault, column in spoiled(batch, name):
            frame = rules.monitor(batch.assign(**{name: column}), columns=True)
            yield fault, "shift" in frame["verdict"][frame["column"] == name].iloc[0], name


def print_monitor(options: argparse.Namespace) -> None:
    suites = ("applied", "applied-regression")
    datasets = [one for suite in suites for one in load_suite(options.data, suite, options.tables)]
    kinds = [*BATCH_SIZES, "emptied", "rescaled", "renamed"]

    def row(model: str) -> list[str]:
        found = [each for one in datasets for each in monitor_figures(model, one)]
        flags = ([flag for own, flag, _ in found if own == kind] for kind in kinds)
        return [model, *(f"{sum(own)} of {len(own)}" for own in flags)]

    title = f"False verdicts by batch size, and columns named in {SPOILED_ROWS} rows"
    print_table(title, ["Model", *map(str, kinds)], map(row, options.models))


def agrees_with_permutation(model: str, dataset: Dataset, scoring: str) -> bool:
    X, y, X_test, y_test = dataset.split()
    fitted = estimator(model, dataset.regression).fit(X, y)
    found = permutation_importance(fitted, X_test, y_test, scoring=scoring, random_state=0)
    losses = found.importances_mean
    return bool(losses[fitted.feature_importances_.argmax()] >= NEAR * losses.max())


def print_importances(options: argparse.Namespace) -> None:
    measures = [("applied", "roc_auc_ovr"), ("applied", "neg_log_loss")]
    measures.append(("applied-regression", "r2"))

    def cell(model: str, suite: str, scoring: str) -> str:
        datasets = load_suite(options.data, suite, options.tables)
        n_agreeing = sum(agrees_with_permutation(model, one, scoring) for one in datasets)
        return f"{n_agreeing} of {len(datasets)}"

    rows = ([model, *(cell(model, *own) for own in measures)] for model in options.models)
    header = ["Model", "By AUC", "By log loss", "By R²"]
    print_table("Tables whose first column is first, or near it, under permutation", header, rows)


def main() -> None:
    parts = {"intervals": print_intervals, "monitor": print_monitor}
    parts["importances"] = print_importances
    parser = benchmark_parser(__doc__, models=["list", "scorecard"])
    parser.add_argument("--only", choices=parts, help="one part alone")
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options)


if __name__ == "__main__":
    main()
