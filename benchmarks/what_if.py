"""How fast `what_if` is on the applied tables, and whether its answers hold.

    python benchmarks/what_if.py DATA

Each model is fitted on its whole table, and asked for another class for 10,000 rows, so every row
needs a search. Small tables repeat their rows, which flatters nothing, as each row is searched by
itself. With two classes, the model is also asked with its cut-off at the rarer class's share. The
limited question lets numeric columns only rise or fall, by turns, and within their middle 90%.
"""

from functools import partial

import numpy as np
import pandas as pd
from suite import Dataset, benchmark_parser, estimator, load_suite, print_table, seconds

from cuboidrules import RuleList, Scorecard

N_ROWS = 10_000


def limits_for(X: pd.DataFrame) -> dict[str, dict]:
    numbers = X.select_dtypes("number")
    return {
        "directions": {name: (-1) ** position for position, name in enumerate(numbers)},
        "bounds": {name: tuple(numbers[name].quantile([0.05, 0.95])) for name in numbers},
    }


def n_faults(rules: RuleList | Scorecard, X: pd.DataFrame, limits: dict[str, dict]) -> int:
    """The answers that miss their class, break a limit, or make a column negative that never is."""
    answers = rules.what_if(X, **limits).dropna(subset="changes")
    old = X.loc[answers.index]
    rows = zip(old.to_dict("records"), answers.changes, strict=True)
    new = pd.DataFrame([row | changes for row, changes in rows], old.index, X.columns)
    is_wrong = rules.predict(new) != answers.to
    for name in X.select_dtypes("number"):
        values = new[name].astype(float)
        is_right = ~(values < 0) | (X[name].min() < 0)
        if limits:
            is_right &= limits["directions"][name] * (values - old[name]) > 0
            is_right &= values.between(*limits["bounds"][name])
        is_wrong |= ~is_right & np.array([name in changes for changes in answers.changes], bool)
    return int(is_wrong.sum())


def measured(dataset: Dataset, model: str, settings: dict) -> tuple[float, float, int]:
    """Seconds without limits and with them, each at the slower cut-off, and the faults."""
    X, y = dataset.X, dataset.y
    policies = [estimator(model, **settings).fit(X, y).rules_]
    if dataset.two_classes:
        policies.append(policies[0].decide(threshold=y.value_counts(normalize=True).min()))
    order = np.random.default_rng(0).permutation(len(X))
    rows = X.iloc[np.resize(order, N_ROWS)].reset_index(drop=True)
    policies[0].what_if(rows[:100])  # Loads the kernels.
    questions = [{}, limits_for(X)]
    free, limited = (
        max(seconds(partial(rules.what_if, rows, **limits)) for rules in policies)
        for limits in questions
    )
    faults = sum(n_faults(rules, rows, limits) for rules in policies for limits in questions)
    return free, limited, faults


def main() -> None:
    options = benchmark_parser(__doc__, models=["list", "scorecard"]).parse_args()
    datasets = load_suite(options.data, "applied", options.tables)
    for model in options.models:
        asked = [each for each in datasets if model == "list" or each.two_classes]
        results = ((each.name, *measured(each, model, dict(options.set))) for each in asked)
        print_table(
            f"{model.capitalize()}s, {N_ROWS:,} rows",
            ["Table", "Seconds", "With limits", "Faults"],
            ([name, f"{free:.2f}", f"{limited:.2f}", n] for name, free, limited, n in results),
        )


if __name__ == "__main__":
    main()
