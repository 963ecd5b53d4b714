"""Times `predict` beside scikit-learn's tree, and `explain` and `evaluate` beside `predict`.

    python benchmarks/predict_speed.py [--rows 1000000]

Both models start from the same pandas frame, so the tree's time includes its one-hot encoding.
Times are the least CPU time of several runs, on one thread.
"""

import argparse
import time
import timeit
from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from cuboidrules import CuboidClassifier, CuboidRegressor

TRAINING_ROWS = 30_000

# Name, nominal columns among the 14, their dtype, the task, and the list's penalty.
CASES = [
    ("numbers", 0, None, "classes", 1.0),
    ("numbers and categories", 5, "category", "classes", 1.0),
    ("numbers and text", 5, "str", "classes", 1.0),
    ("numbers, regression", 0, None, "values", 1.0),
    ("numbers, long list", 0, None, "classes", 0.05),
]


def make_table(n_rows, n_nominal, dtype, task):
    rng = np.random.default_rng(0)
    columns, signal = {}, rng.normal(scale=0.3, size=n_rows)
    for number in range(14 - n_nominal):
        columns[f"number{number}"] = values = rng.normal(size=n_rows)
        signal += np.sin(2 * values) / (1 + number)
    for number in range(n_nominal):
        codes = rng.integers(12, size=n_rows)
        symbols = pd.Categorical.from_codes(codes, [f"symbol {code}" for code in range(12)])
        columns[f"nominal{number}"] = pd.Series(symbols).astype(dtype)
        signal += rng.normal(size=12)[codes] / (1 + number)
    y = signal if task == "values" else (signal > np.median(signal)).astype(int)
    return pd.DataFrame(columns), pd.Series(y)


def fit_tree(X, y, task):
    tree = (DecisionTreeRegressor if task == "values" else DecisionTreeClassifier)(random_state=0)
    nominal = [name for name in X if name.startswith("nominal")]
    if nominal:
        encoder = OneHotEncoder(handle_unknown="ignore", dtype=np.float32)
        encoding = make_column_transformer((encoder, nominal), remainder="passthrough")
        tree = make_pipeline(encoding, tree)
    return tree.fit(X, y)


def seconds(function, *arguments, calls=1):
    runs = timeit.repeat(
        partial(function, *arguments), timer=time.process_time, repeat=3, number=calls
    )
    return min(runs) / calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows
    print(
        f"| Table | Rules | One row | Tree / ours | {n_rows:,} rows | Tree / ours "
        "| explain / predict | evaluate / predict |"
    )
    print("|---" * 8 + "|")
    for name, n_nominal, dtype, task, penalty in CASES:
        X, y = make_table(n_rows, n_nominal, dtype, task)
        training = X[:TRAINING_ROWS], y[:TRAINING_ROWS]
        estimator = CuboidRegressor if task == "values" else CuboidClassifier
        model, tree = estimator(penalty=penalty).fit(*training), fit_tree(*training, task)
        one, tree_one = (seconds(each.predict, X[:1], calls=50) for each in (model, tree))
        many, tree_many = (seconds(each.predict, X) for each in (model, tree))
        explain, evaluate = seconds(model.rules_.explain, X), seconds(model.rules_.evaluate, X, y)
        print(
            f"| {name} | {len(model.rules_)} | {one * 1e6:.0f} µs | {tree_one / one:.1f} "
            f"| {many * 1e3:.0f} ms | {tree_many / many:.1f} "
            f"| {explain / many:.1f} | {evaluate / many:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
