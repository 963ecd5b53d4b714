"""Runs every export on every row of the suites, and counts the rows that differ from predict.

    python benchmarks/export_agreement.py DATA
    .ci/servers python benchmarks/export_agreement.py DATA --exports postgres mysql pmml pypmml

Each model is fitted on four folds and scores all five, so some rows are new to it. A row agrees
if its label, its deciding rule or its points, and its last class's probability all do. Only the
probability may be rounded otherwise, in the twelfth digit.
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from suite import SUITES, benchmark_parser, estimator, load_suite, print_table

from cuboidrules import RuleList, Scorecard, from_json

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from export_runners import PARSED, exported

LOCAL = ["text", "json", "python", "sqlite", "duckdb"]
SERVED = ["postgres", "mysql", "spark", "bigquery", "pmml", "pypmml"]

Model = RuleList | Scorecard
Request = tuple[str, object]  # The output, and the class that it is about.


def own_results(model: Model, X: pd.DataFrame) -> dict[Request, np.ndarray]:
    results = {("label", None): model.predict(X)}
    if isinstance(model, RuleList):
        results["rule", None] = model.apply(X)
    elif (points := model.points(X)).ndim == 1:
        results["points", None] = points
    else:
        results["points", model.classes[-1]] = points[:, -1]
    # A list's text holds no probabilities.
    if model.classes and (isinstance(model, Scorecard) or model.default.tally):
        results["proba", model.classes[-1]] = model.predict_proba(X)[:, -1]
    return results


def exported_results(export: str, model: Model, X: pd.DataFrame, requests: list[Request]) -> dict:
    if export == "text":
        return own_results(type(model).from_text(model.to_text()), X)
    if export == "json":
        return own_results(from_json(model.to_json()), X)
    X = X[list(model.columns) or X.columns[:1]]
    found = exported(export, [(model, *request) for request in requests], X)
    return dict(zip(requests, found, strict=True))


def n_differing(export: str, model: Model, X: pd.DataFrame) -> int:
    expected, differs = own_results(model, X), np.zeros(len(X), bool)
    for request, found in exported_results(export, model, X, list(expected)).items():
        if request[0] == "proba":
            differs |= ~np.isclose(np.array(found, float), expected[request], rtol=1e-12, atol=0)
        else:
            differs |= np.array(found, dtype=object) != expected[request]
    return int(differs.sum())


def main() -> None:
    parser = benchmark_parser(__doc__, models=["list", "scorecard"])
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--exports", nargs="+", choices=LOCAL + SERVED + PARSED, default=LOCAL)
    options = parser.parse_args()
    datasets = [
        dataset
        for suite in options.suites
        for dataset in load_suite(options.data, suite, options.tables)
    ]
    differing = Counter()
    for dataset, model in product(datasets, options.models):
        learner = estimator(model, dataset.regression, **dict(options.set))
        rules = learner.fit(*dataset.split()[:2]).rules_
        for export in options.exports:
            if count := n_differing(export, rules, dataset.X):
                print(f"{dataset.name}, {model}: {export} differs on {count} rows", file=sys.stderr)
                differing[export, model] += count
    n_rows = sum(len(dataset.X) for dataset in datasets)
    print_table(
        f"Rows that differ from predict: {len(datasets)} tables, {n_rows:,} rows",
        ["Export", *options.models],
        ([name, *(differing[name, model] for model in options.models)] for name in options.exports),
    )
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
