"""`cuboidrules compare`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from cuboidrules.classical import METHODS, ClusterClassifier
from cuboidrules.cli import scoring
from cuboidrules.cli.display import fixed, note, progress, table_text
from cuboidrules.cli.examples import Examples, read_examples
from cuboidrules.cli.flags import Learning
from cuboidrules.cli.learners import CUBOID_MODELS, clusterer, cuboid_learner
from cuboidrules.files.options import ReadOptions

_MOST_SYMBOLS = 100  # In the trees' one-hot columns. Ids would give one for each row.
_WARM_UP_ROWS = 200


def run(data: str, options: ReadOptions, learning: Learning, cv: int | None) -> None:
    if cv == 0:
        raise ValueError("compare scores on unseen rows, so --cv must be 2 or more.")
    examples, _ = read_examples(data, options, learning)
    if len(examples.y) < 2:
        raise ValueError("compare needs at least two rows.")
    splits, method = scoring.choose_splits(examples, cv, learning.seed)
    entrants = list(_entrants(examples, learning))
    with progress("Comparing", len(entrants) * len(splits)) as advance:
        rows = [_row(*entrant, splits, advance) for entrant in entrants]
    rows.append([*scoring.baseline_row(examples, splits), "", "", ""])
    scores = scoring.score_names(examples.classifying)
    print(table_text([method, *scores, "conditions", "clusters", "seconds to fit"], rows))


def _entrants(examples: Examples, learning: Learning) -> Iterator[tuple[str, Any, Examples]]:
    for model in CUBOID_MODELS:
        yield f"cuboid {model}", cuboid_learner(model, examples.classifying, learning)[0], examples
    if examples.classifying and examples.weights is None:
        # Room for two clusters a class, within what the smallest training set can hold.
        n_clusters = max(1, min(max(8, 2 * examples.y.nunique()), len(examples.y) // 2))
        for method in METHODS:
            baseline = ClusterClassifier(clusterer(method, n_clusters), random_state=learning.seed)
            yield f"{method} clusters", baseline, examples
    else:
        note("The classical baselines are left out: they label clusters by unweighted classes.")
    settings: dict[str, Any] = {"random_state": learning.seed}
    if examples.classifying:
        settings["class_weight"] = "balanced" if learning.balanced else None
        tree, forest = DecisionTreeClassifier, RandomForestClassifier
    else:
        tree, forest = DecisionTreeRegressor, RandomForestRegressor
    encoded = replace(examples, X=_one_hot(examples.X))
    yield "scikit-learn tree", tree(**settings), encoded
    yield "scikit-learn forest", forest(n_jobs=learning.jobs, **settings), encoded


def _row(
    name: str,
    estimator: Any,
    examples: Examples,
    splits: list[scoring.Split],
    advance: Callable[[int], None],
) -> list[str]:
    outcomes, figures = [], []
    try:
        # The first fit in a process also loads compiled code, which is no part of the method.
        train = splits[0][0]
        scoring.fit_on(estimator, examples.take(train[:: max(1, len(train) // _WARM_UP_ROWS)]))
    except ValueError:
        pass  # A sample can be too small for a method. The folds will show.
    try:
        for trial in scoring.trials(estimator, examples, splits, advance):
            outcomes.append(trial.outcome)
            figures.append((*_size(trial.model), trial.seconds))
    except (ValueError, MemoryError) as error:
        note(f"No result for {name}: {error}")
        return [name, *"-" * (len(scoring.score_names(examples.classifying)) + 3)]
    conditions, clusters, seconds = np.mean(figures, axis=0)
    sizes = ["" if np.isnan(size) else fixed(size, 0) for size in (conditions, clusters)]
    return [name, *scoring.scores(outcomes), *sizes, fixed(seconds)]


def _size(model: Any) -> tuple[float, float]:
    """Conditions and clusters, each NaN if the model has none."""
    if hasattr(model, "rules_"):
        return model.rules_.n_conditions, np.nan
    if isinstance(model, ClusterClassifier):
        return np.nan, model.n_clusters_
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    return sum(map(_tree_conditions, trees)), np.nan


def _tree_conditions(tree: Any) -> int:
    """Of its leaves written as rules, with one bound for each side of a column."""
    left, right, columns = (
        a.tolist() for a in (tree.children_left, tree.children_right, tree.feature)
    )
    total, open_nodes = 0, [(0, 0)]  # A node, and a bit for each side that is bounded above it.
    while open_nodes:
        node, sides = open_nodes.pop()
        if left[node] < 0:
            total += sides.bit_count()
        else:
            side = 1 << 2 * columns[node]
            open_nodes += [(left[node], sides | side), (right[node], sides | side << 1)]
    return total


def _one_hot(X: pd.DataFrame) -> pd.DataFrame:
    columns = []
    for _, column in X.items():
        if column.dtype.kind == "M":
            columns.append((column - column.min()).dt.total_seconds())
        elif not isinstance(column.dtype, pd.CategoricalDtype):
            columns.append(column)
        elif column.cat.ordered:
            columns.append(column.cat.codes.where(column.notna()))
        else:
            codes = column.cat.codes
            columns += [codes == code for code in codes.value_counts().index[:_MOST_SYMBOLS]]
    return pd.concat(columns, axis=1, ignore_index=True).astype(np.float32)
