"""`cuboidrules compare`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

lazy import numpy as np
lazy import pandas as pd
lazy from sklearn import ensemble, impute, linear_model, preprocessing, tree
lazy from threadpoolctl import threadpool_limits

from cuboidrules.cli import flags
from cuboidrules.cli.display import note, progress, table_text
from cuboidrules.cli.flags import Learning
from cuboidrules.cli.outputs import check_paths
lazy from cuboidrules.classical import METHODS, ClusterClassifier
lazy from cuboidrules.cli import scoring
lazy from cuboidrules.cli.inputs import Rows, read_examples
lazy from cuboidrules.cli.learners import CUBOID_MODELS, clusterer, cuboid_learner, fixed_rules_file
lazy from cuboidrules.estimators.folds import Fold, Part, fit_on, quietly

_MOST_SYMBOLS = 100  # In the trees' one-hot columns. Ids would give one for each row.
_WARM_UP_ROWS = 200
_SMALL_TREE = 16  # Leaves.

type _Entrant = tuple[str, Any, Rows]  # A name, an estimator, and its rows.


def compare(learning: Learning, table: flags.Table, cv: flags.Folds = None) -> None:
    """Table the cuboid learners and their rivals by score, size and time."""
    if cv == 0:
        raise ValueError("compare scores on unseen rows, so --cv must be 2 or more.")
    check_paths({}, table.data, fixed_rules_file(learning))
    examples, _ = read_examples(table, learning)
    if len(examples.y) < 2:
        raise ValueError("compare needs at least two rows.")
    folds, method = scoring.choose_folds(examples, cv, learning.seed)
    classical = list(_classical_baselines(examples, learning))
    entrants = [*_models(examples, learning), *classical]
    # On a busy machine, OpenMP's and BLAS's threads mostly wait for each other.
    with threadpool_limits(1), progress("Comparing", len(entrants) * len(folds)) as advance:
        results = {name: _results(name, own, rows, folds, advance) for name, own, rows in entrants}
    outcomes = {name: own for name, (own, _) in results.items()}
    if not any(outcomes.values()):
        raise ValueError("No learner could be fitted.")
    scores = scoring.score_frame(outcomes, examples, learning.pos_label is not None)
    costs = [own for _, own in results.values()]
    scores[["size", "clusters", "seconds to fit"]] = [*costs, [""] * 3]
    below = [name for name, *_ in classical]
    scores = scores.sort_values("name", key=lambda names: names.isin(below), kind="stable")
    lines = table_text(scores, name=method, size="conditions").splitlines()
    if below:
        lines.insert(-len(below), "\nClassical baselines, which give each cluster its majority:")
    print(*lines, sep="\n")


def _classical_baselines(examples: Rows, learning: Learning) -> Iterator[_Entrant]:
    if examples.classes and examples.weights is None:
        # Room for two clusters a class, within what the smallest training set can hold.
        n_clusters = max(1, min(max(8, 2 * len(examples.classes)), len(examples.y) // 2))
        for method in METHODS:
            baseline = ClusterClassifier(clusterer(method, n_clusters), random_state=learning.seed)
            yield f"{method} clusters", baseline, examples
    else:
        note("The classical baselines are left out: they label clusters by unweighted classes.")


def _models(examples: Rows, learning: Learning) -> Iterator[_Entrant]:
    for model in CUBOID_MODELS:
        yield f"cuboid {model}", cuboid_learner(model, examples, learning)[0], examples
    settings: dict[str, Any] = {"random_state": learning.seed}
    if examples.classes:
        settings["class_weight"] = "balanced" if learning.balanced else None
        linear = linear_model.LogisticRegression(max_iter=200, **settings)
    else:
        linear = linear_model.Ridge()
    task = "Classifier" if examples.classes else "Regressor"
    single = getattr(tree, f"DecisionTree{task}")
    forest = getattr(ensemble, f"RandomForest{task}")(n_jobs=learning.jobs, **settings)
    boosting = getattr(ensemble, f"HistGradientBoosting{task}")(**settings)
    encoded = examples._replace(X=_one_hot(examples.X))
    yield "scikit-learn linear", linear, encoded._replace(X=_standardized(encoded.X))
    yield "scikit-learn small tree", single(max_leaf_nodes=_SMALL_TREE, **settings), encoded
    yield "scikit-learn tree", single(**settings), encoded
    yield "scikit-learn forest", forest, encoded
    yield "scikit-learn boosting", boosting, encoded


def _results(
    name: str, estimator: Any, examples: Rows, folds: list[Fold], advance: Callable[[int], None]
) -> tuple[list[Any], list[str]]:
    """The outcome of each fold, and cells for the mean sizes and time."""
    # The first fit in a process also loads compiled code, which is no part of the method.
    rows = folds[0].train.rows
    sample = Part(rows[:: max(1, len(rows) // _WARM_UP_ROWS)], None).of(examples.X, examples.y)
    if not name.startswith("scikit-learn"):
        with suppress(ValueError):  # A sample can be too small for a method. The folds will show.
            quietly(fit_on, estimator, *sample)
    outcomes, figures = [], []
    try:
        for trial in scoring.trials(estimator, examples, folds, advance):
            outcomes.append(trial.outcome)
            figures.append((*_size(trial.model), trial.seconds))
    except (ValueError, MemoryError) as error:
        note(f"No result for {name}: {error}")
        return [], ["-"] * 3
    conditions, clusters, seconds = np.mean(figures, axis=0)
    sizes = ["" if np.isnan(size) else f"{size:,.0f}" for size in (conditions, clusters)]
    return outcomes, [*sizes, f"{seconds:,.3f}"]


def _size(model: Any) -> tuple[float, float]:
    """Conditions and clusters, each NaN if the model has none."""
    if hasattr(model, "rules_"):
        return model.rules_.n_conditions, np.nan
    if isinstance(model, ClusterClassifier):
        return np.nan, model.n_clusters_
    if hasattr(model, "coef_"):
        return int(np.count_nonzero(model.coef_)), np.nan
    if not hasattr(model, "apply"):  # Boosting does not show its trees.
        return np.nan, np.nan
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    return sum(map(_tree_conditions, trees)), np.nan


def _tree_conditions(nodes: Any) -> int:
    """Of its leaves written as rules, with one bound for each side of a column."""
    left, right, columns = (
        a.tolist() for a in (nodes.children_left, nodes.children_right, nodes.feature)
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
    encoded = pd.concat(columns, axis=1, ignore_index=True).astype(np.float64)
    return encoded.where(encoded.abs() < np.finfo(np.float32).max).astype(np.float32)


def _standardized(X: pd.DataFrame) -> np.ndarray:
    """For a linear model: the median for a missing value, and a column that marks it."""
    filled = impute.SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return preprocessing.StandardScaler().fit_transform(filled.fit_transform(X.astype(float)))
