import numpy as np
import pandas as pd
import pytest
from awkward_rules import examples, seeded
from hypothesis import given, settings
from matplotlib import pyplot

import cuboidrules
from cuboidrules import (
    CuboidClassifier,
    CuboidForestClassifier,
    CuboidMetric,
    RuleList,
    Scorecard,
    plot_cuboids,
    plot_feature_weights,
    plot_importances,
    plot_rules,
    plot_size_path,
)


def texts(labels):
    return [label.get_text() for label in labels]


def boxed_points(ax):
    points = ax.collections[0].get_offsets()
    return sum(any(box.get_bbox().contains(*point) for box in ax.patches) for point in points)


@pytest.mark.parametrize(
    "test",
    [
        "age > 50.5 AND plan in {basic, trial}",
        "30.5 < age <= 40.5 or missing",
        "plan != pro or missing AND age is not missing",
        "age is missing AND plan = pro",
    ],
)
def test_a_box_holds_just_the_rows_that_its_rule_covers(customers, test):
    X, y = customers
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    rules = RuleList.from_text(f"IF {test} THEN churn\nELSE stay")
    ax = plot_cuboids(rules, X, y, ["age", "plan"])
    assert boxed_points(ax) == (rules.apply(X) == 0).sum() > 0
    assert texts(ax.get_yticklabels())[0] == "missing"


def test_typed_levels_take_their_order_from_the_table():
    X = pd.DataFrame({"size": pd.Categorical([*"SMLL"], [*"SML"], ordered=True)})
    rules = RuleList.from_text("IF size >= M THEN big\nELSE small")
    ax = plot_cuboids(rules, X)
    assert texts(ax.get_xticklabels()) == [*"SML"]
    assert boxed_points(ax) == 3
    assert "Levels of" not in rules._repr_html_()


def test_a_rule_with_hidden_conditions_is_dashed(classifier, customers):
    shown = plot_cuboids(classifier, *customers, ["age", "plan"])
    partial = plot_cuboids(classifier.rules_, *customers, [0, 2])
    assert {box.get_linestyle() for box in shown.patches} == {"solid"}
    assert "solid" not in {box.get_linestyle() for box in partial.patches}
    assert texts(partial.get_yticklabels()) == ["north", "south"]


def test_clusters_are_drawn_at_their_own_bounds():
    X = np.random.default_rng(0).random((200, 2))
    model = CuboidClassifier().fit(X, X[:, 0] > 0.5)
    ax = plot_cuboids(model, X, columns=[0, 1], show="clusters")
    largest = max(model.clusters_, key=lambda cluster: cluster.n_rows).cuboid
    corners = [largest[0].lower, largest[1].lower, largest[0].upper, largest[1].upper]
    assert len(ax.patches) == len(model.clusters_)
    np.testing.assert_allclose(ax.patches[0].get_bbox().extents, corners, atol=0.01)


@pytest.mark.parametrize("name", ["NearestCuboidClassifier", "NearestCuboidRegressor"])
def test_a_nearest_model_shows_clusters_that_cover_every_row(name, customers, spending):
    X, y = customers if "Classifier" in name else spending
    X = X.assign(age=X["age"] + np.linspace(0, 0.9, len(X)))
    ax = plot_cuboids(getattr(cuboidrules, name)().fit(X, y), X, y, ["age", "plan"])
    assert boxed_points(ax) == len(X)


def test_rule_bars_show_the_figures_of_evaluate(classifier, customers):
    X, y = (part[:100] for part in customers)
    coverage, rate = plot_rules(classifier, X, y, held_out=True)
    figures = classifier.rules_.evaluate(X, y)
    assert [bar.get_width() for bar in coverage.patches] == figures["coverage"].tolist()
    assert rate.collections[1].get_offsets()[:, 0].tolist() == figures["rate"].tolist()
    assert rate.get_xlabel().startswith("Rate of churn")
    assert "held-out" in coverage.get_xlabel()


def test_regression_rules_show_their_error(regressor, spending):
    _, error = plot_rules(regressor.rules_)
    widths = [bar.get_width() for bar in error.patches]
    np.testing.assert_allclose(widths, regressor.rules_.evaluate(*spending)["rmse"])


def test_a_scorecard_shows_what_each_term_can_add_and_boxes_for_its_rules(customers):
    card = Scorecard.from_text(
        "START at -40 points for churn\nIF age > 50.5 AND plan != pro THEN +90\n"
        "FOR EACH 10 of age, from 20 to 60, ADD -3\nPREDICT churn IF points >= 0 ELSE stay"
    )
    points, _ = plot_rules(card, *customers)
    assert [bar.get_width() for bar in points.patches] == [90, -12]
    assert boxed_points(plot_cuboids(card, *customers)) == card.apply(customers[0])[:, 0].sum()


def test_importances_outlive_saving(classifier):
    expected = sorted(classifier.feature_importances_[:2], reverse=True)
    for model in (classifier, cuboidrules.from_json(classifier.rules_.to_json())):
        ax = plot_importances(model)
        assert [bar.get_width() for bar in ax.patches] == pytest.approx(expected, abs=1e-4)
        assert set(texts(ax.get_yticklabels())) == {"age", "plan"}
    with pytest.raises(ValueError, match="edited"):
        plot_importances(classifier.rules_.drop(0))


def test_weights_are_sorted_and_named(classifier, customers):
    ax = plot_feature_weights(classifier, top=2)
    assert texts(ax.get_yticklabels()) == ["age", "plan"]
    assert [bar.get_width() for bar in ax.patches] == classifier.feature_weights_[:2].tolist()
    assert len(plot_feature_weights(CuboidMetric().fit(*customers)).patches) == 3


def test_the_size_path_runs_from_short_to_long(path):
    ax = pyplot.subplots()[1]
    assert plot_size_path(path, ax=ax) is ax
    assert ax.lines[0].get_xydata().tolist() == [[3, 0.8], [9, 0.88], [90, 0.9]]
    assert texts(ax.texts) == ["2", "1", "0.5"]


def test_dollar_signs_stay_text():
    formula = "$a_$ $^$"  # As a formula it would fail to draw.
    X = pd.DataFrame({formula: [formula, "b"] * 20})
    y = [formula, "_hidden"] * 20
    model = CuboidClassifier().fit(X, y)
    ax = plot_cuboids(model, X, y)
    for drawn in (ax, plot_rules(model)[0], plot_feature_weights(model)):
        drawn.figure.canvas.draw()
    assert ax.get_xlabel() == formula
    assert texts(ax.get_legend().get_texts()) == [formula, "_hidden"]


@pytest.mark.filterwarnings("ignore:Glyph")
@settings(seeded, max_examples=25)
@given(example=examples())
def test_awkward_lists_draw_every_row(example):
    ax = plot_cuboids(example.ordered, example.frame, example.outputs)
    ax.figure.canvas.draw()
    assert all(ax.viewLim.contains(*point) for point in ax.collections[0].get_offsets())
    pyplot.close(ax.figure)


def test_mistakes_name_the_remedy(classifier, customers, path):
    forest = CuboidForestClassifier(n_estimators=2).fit(*customers)
    for message, call in {
        "Did you mean 'age'": lambda: plot_cuboids(classifier, *customers, ["agee", "plan"]),
        "two columns": lambda: plot_cuboids(classifier, *customers, [0, 1, 2]),
        "clusters_": lambda: plot_cuboids(classifier.rules_, *customers, show="clusters"),
        "estimators_": lambda: plot_cuboids(forest, *customers),
        "Fit it first": lambda: plot_rules(CuboidClassifier()),
        "no counts": lambda: plot_rules(RuleList.from_text("ELSE stay")),
        "both X and y": lambda: plot_rules(classifier, customers[0]),
        "fitted estimator": lambda: plot_feature_weights(classifier.rules_),
        "size_path returns": lambda: plot_size_path(path[["score"]]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
