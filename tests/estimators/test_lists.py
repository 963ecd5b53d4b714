import numpy as np
import pandas as pd
import pytest
from generated_tables import customers, defaults, losses, uniform, without_rows
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine

from cuboidrules import (
    CuboidClassifier,
    CuboidForestClassifier,
    CuboidRegressor,
    size_path,
)


def text(X, y, weights=None, estimator=CuboidClassifier, **settings):
    return estimator(**settings).fit(X, y, sample_weight=weights).rules_.to_text()


def antecedents(model):
    return [rule.conditions for rule in model.rules_]


@pytest.fixture(scope="module")
def cancer():
    return load_breast_cancer(return_X_y=True, as_frame=True)


@pytest.mark.parametrize("estimator", [CuboidClassifier, CuboidRegressor, CuboidForestClassifier])
@pytest.mark.parametrize("weighted", [False, True])
def test_row_order_does_not_matter(cancer, estimator, weighted):
    X, y = cancer
    weights = np.random.default_rng(0).random(len(X)) if weighted else np.ones(len(X))
    order = np.random.default_rng(1).permutation(len(X))
    shuffled = text(X.iloc[order], y.iloc[order], weights[order], estimator)
    assert shuffled == text(X, y, weights, estimator)


TABLES = {
    "noisy classes": (CuboidClassifier, lambda seed=0: defaults(2000, seed)),
    "noisy values": (CuboidRegressor, lambda seed=0: losses(2000, seed)),
    "clean classes": (CuboidClassifier, lambda: load_breast_cancer(return_X_y=True, as_frame=True)),
    "three classes": (CuboidClassifier, lambda: load_wine(return_X_y=True, as_frame=True)),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_seed_and_the_order_of_columns_do_not_matter(name):
    estimator, table = TABLES[name]
    X, y = table()
    expected = text(X, y, estimator=estimator)
    assert text(X, y, estimator=estimator, random_state=9) == expected
    assert text(X[X.columns[::-1]], y, estimator=estimator) == expected


@pytest.mark.parametrize("name", TABLES)
def test_the_units_of_columns_do_not_matter(name):
    estimator, table = TABLES[name]
    X, y = table()
    rescaled = X.assign(**{column: X[column] * 1000 + 7 for column in X.select_dtypes("number")})
    deciding = [estimator().fit(each, y).apply(each) for each in (X, rescaled)]
    np.testing.assert_array_equal(*deciding)


@pytest.mark.parametrize("name", TABLES)
def test_a_rules_cluster_has_its_then(name):
    estimator, table = TABLES[name]
    model = estimator().fit(*table())
    clusters = [model.clusters_[rule.cluster] for rule in model.rules_]
    assert [cluster.output for cluster in clusters] == [rule.output for rule in model.rules_]
    assert min(cluster.n_rows for cluster in clusters) > 0


@pytest.mark.slow
def test_threads_do_not_matter():
    X = uniform(80_000, 12)
    y = X.x0 + X.x1 * X.x2 + X.pop("x3") > 1.2
    assert text(X, y, n_jobs=2) == text(X, y)


def test_whole_weights_are_repeated_rows_and_zero_weights_no_rows():
    X, y = customers(500, noise=0.1)
    X.loc[0, "plan"], y[0] = "only here", "and only here"
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    weights[0] = 0
    rows = np.repeat(np.arange(len(X)), weights)
    assert without_rows(text(X, y, weights)) == without_rows(text(X.iloc[rows], y.iloc[rows]))


def test_equal_weights_that_sum_to_one_change_nothing(cancer):
    X, y = cancer
    assert text(X, y, np.full(len(X), 1 / len(X))) == text(X, y)


def test_amounts_as_weights_do_not_make_every_row_worth_a_rule():
    X, y = customers(1000, noise=0.2)
    amounts = np.random.default_rng(0).lognormal(8, 0.8, len(X)).round()
    X["id"] = [f"loan{number}" for number in range(len(X))]
    weighted = CuboidClassifier().fit(X, y, sample_weight=amounts)
    assert 2 <= weighted.rules_.n_conditions <= 3 * CuboidClassifier().fit(X, y).rules_.n_conditions


def test_id_constant_and_empty_columns_are_harmless():
    X, y = customers(800, noise=0.1)
    padded = X.assign(id=[f"row{number}" for number in range(len(X))], same=3.5, empty=np.nan)
    model = CuboidClassifier().fit(padded, y)
    assert antecedents(model) == antecedents(CuboidClassifier().fit(X, y))
    assert model.feature_weights_[-3:].max() < 0.01


def test_class_weights_move_predictions_but_not_printed_counts():
    X = uniform(5000, 3)
    y = np.random.default_rng(1).random(5000) < np.where(X.x0 > 0.7, 0.2, 0.01)
    assert not CuboidClassifier().fit(X, y).predict(X).any()
    balanced = CuboidClassifier(class_weight="balanced").fit(X, y)
    assert (balanced.predict(X) == (X.x0 > 0.7)).mean() > 0.97
    counts = [rule.tally.counts for rule in [*balanced.rules_, balanced.rules_.default]]
    assert np.sum(counts, axis=0).tolist() == [(~y).sum(), y.sum()]


@pytest.mark.parametrize("estimator", [CuboidClassifier, CuboidRegressor])
@pytest.mark.parametrize(("max_rules", "max_conditions"), [(1, 1), (3, 2), (9, 3)])
def test_size_limits_are_hard(estimator, max_rules, max_conditions):
    X, y = load_digits(return_X_y=True)
    X[::7, ::3] = np.nan
    rules = (
        estimator(
            max_rules=max_rules, max_conditions=max_conditions, categorical_features=range(20, 40)
        )
        .fit(X, y)
        .rules_
    )
    assert len(rules) == max_rules
    assert max(rule.n_conditions for rule in rules) <= max_conditions


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("max_conditions", [1, 2])
@pytest.mark.parametrize("name", ["noisy classes", "noisy values"])
def test_the_limit_on_conditions_holds_on_noisy_tables(name, max_conditions, seed):
    estimator, table = TABLES[name]
    X, y = table(seed)
    X["shop"] = np.random.default_rng(seed).integers(0, 30, len(X)).astype(str)
    rules = estimator(max_conditions=max_conditions, penalty=0.3).fit(X, y).rules_
    assert max(rule.n_conditions for rule in rules) == max_conditions


def test_a_limit_below_the_planted_rule_holds():
    X = uniform(800, 5) > 0.5
    y = X.x0 & X.x1 & X.x2
    model = CuboidClassifier(max_conditions=2).fit(X, y)
    assert max(rule.n_conditions for rule in model.rules_) <= 2
    assert model.score(X, y) == 1  # Rules for the other class can say it.


def test_a_higher_penalty_gives_fewer_conditions():
    X, y = load_digits(return_X_y=True)
    sizes = [CuboidClassifier(penalty=p).fit(X, y).rules_.n_conditions for p in (0.5, 2, 8)]
    assert sizes[0] > sizes[1] > sizes[2] > 0


def test_every_rule_decides_rows_and_names_a_column_once():
    X, y = load_digits(return_X_y=True)
    model = CuboidClassifier().fit(X, y)
    assert set(model.apply(X)) == set(range(len(model.rules_) + 1))
    for conditions in antecedents(model):
        assert len({condition.column for condition in conditions}) == len(conditions)


def test_rules_trace_back_to_merged_clusters(cancer):
    """A rule's cluster is the least cuboid of the few merged rows that it still gets right."""
    X, y = cancer
    model = CuboidClassifier().fit(X, y)
    rows, deciding = model.metric_.elementary(X), model.apply(X)
    assert len(model.rules_) > 1
    for position, rule in enumerate(model.rules_):
        cluster, is_own = model.clusters_[rule.cluster], (deciding == position) & (y == rule.output)
        inside = np.array([model.metric_.distance(cluster.cuboid, row) == 0 for row in rows])
        assert 1 <= cluster.n_rows <= min(inside.sum(), 12)
        assert cluster.output == rule.output and is_own[inside].sum() >= cluster.n_rows
    assert model.clusters_[0].n_rows < (deciding == 0).sum()


@pytest.mark.parametrize(
    "setting", [{"normalization": "quarter_std"}, {"feature_weights": "uniform"}, {"p": 3}]
)
def test_the_metric_changes_which_clusters_merge(setting):
    X, y = load_digits(return_X_y=True)
    changed, default = CuboidClassifier(**setting).fit(X, y), CuboidClassifier().fit(X, y)
    assert repr(changed.clusters_) != repr(default.clusters_)


def test_a_row_is_predicted_by_itself():
    X, y = customers(300)
    model = CuboidClassifier().fit(X, y)
    rows = [5, 5, 5, 9, 5, 200]
    assert model.predict(X.iloc[rows]).tolist() == model.predict(X)[rows].tolist()


def test_any_column_names_and_labels():
    X = uniform(200, 3).set_axis([3, "class", ("net", "change")], axis=1)
    y = pd.Series(np.where(X["class"] > 0.5, 7, -1), dtype="int8")
    predicted = CuboidClassifier().fit(X, y).predict(X)
    assert predicted.dtype == np.int8
    assert predicted.tolist() == y.tolist()


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_regression_does_not_depend_on_the_unit(scale):
    X, y = load_diabetes(return_X_y=True)
    assert CuboidRegressor().fit(X, y * scale).score(X, y * scale) > 0.4


def test_thousands_of_classes_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"5,000 classes.*regressor"):
        CuboidClassifier().fit(uniform(5000, 2), np.arange(5000))


def test_a_constant_target_gives_else_alone():
    model = CuboidRegressor().fit(uniform(50, 2), np.full(50, 0.1))
    assert (len(model.rules_), model.rules_.default.output) == (0, 0.1)


def test_verbose_reports_to_standard_error(capsys):
    CuboidClassifier(verbose=1).fit(*customers(200))
    printed = capsys.readouterr()
    assert "round 1" in printed.err
    assert not printed.out


def test_size_path_trades_score_for_size():
    X, y = load_digits(return_X_y=True)
    path = size_path(CuboidClassifier(), X, y, penalties=[1, 10], cv=3)
    assert path.penalty.tolist() == [1, 10]
    assert path.n_conditions[0] > path.n_conditions[1]
    assert path.score[0] > path.score[1] > 0.5
