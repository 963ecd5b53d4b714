import re
import subprocess
import sys
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from awkward_rules import examples, seeded
from hypothesis import given, settings
from policy_models import FLOORED, LENDER, PETS, PRICES, bureau, counted, loans
from sklearn import metrics

from cuboidrules import (
    CuboidClassifier,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    RuleList,
    Scorecard,
    from_json,
)


class Page(HTMLParser):
    """What a browser would find in the page, and in its pictures."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.words, self.pictures, self.addresses = set(), [], [], []
        self.feed(html)
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        if tag == "img":
            svg = ElementTree.fromstring(b64decode(dict(attributes)["src"].partition(",")[2]))
            self.pictures.append(" ".join(svg.itertext()))

    def handle_data(self, data):
        if data.strip() and self.lasttag != "style":
            self.words.append(data.strip())

    def after(self, heading):
        return self.words[self.words.index(heading) + 1]


def test_the_report_is_whole_offline_and_repeatable(classifier, customers, path):
    extras = {"feature_weights": classifier.feature_weights_, "size_path": path}
    html = classifier.rules_.to_html(*customers, **extras)
    page = Page(html)
    assert len(page.pictures) == 6
    assert all(address.startswith("data:") for address in page.addresses)
    assert not re.search(r"https?:|url\(|<script|<link", html)
    assert html == classifier.rules_.to_html(*customers, **extras)


def test_class_figures_equal_scikit_learns(classifier, customers):
    X, y = customers[0], np.roll(customers[1], 1)
    weights = np.arange(len(y)) % 3
    page, predicted = (
        Page(classifier.rules_.to_html(X, y, sample_weight=weights)),
        classifier.predict(X),
    )
    for name, score in [
        ("Accuracy", metrics.accuracy_score),
        ("Balanced accuracy", metrics.balanced_accuracy_score),
    ]:
        assert page.after(name) == f"{score(y, predicted, sample_weight=weights):.1%}"
    matrix = metrics.confusion_matrix(y, predicted, sample_weight=weights)
    assert "churn {} {} stay {} {}".format(*matrix.astype(int).ravel()) in page.text


def claims(n_rows, seed, worst=0.12):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"amount": rng.random(n_rows), "shop": rng.choice([*"abcd"], n_rows)})
    is_fraud = rng.random(n_rows) < np.where(X["amount"] > 0.8, worst, 0.01)
    return X, np.where(is_fraud, "fraud", "honest")


@pytest.mark.parametrize("estimator", [CuboidClassifier, CuboidScorecardClassifier])
def test_two_classes_are_about_the_event_with_training_beside_new_rows(estimator):
    (X, y), (new_X, new_y) = claims(4000, 0), claims(4000, 1, worst=0.4)
    model = estimator().fit(X, y)
    page = Page(from_json(model.rules_.to_json()).to_html(new_X, new_y, held_out=True))
    areas = [
        metrics.roc_auc_score(labels == "fraud", model.predict_proba(rows)[:, 0])
        for rows, labels in [(new_X, new_y), (X, y)]
    ]
    assert "AUC {:.3f} training: {:.3f}".format(*areas) in page.text
    assert "Precision" not in page.text + " ".join(page.pictures)
    assert {"KS", "Rate of fraud", "Training rate", "Gains", "Calibration"} <= set(page.words)
    assert "Importances" in page.words and "Feature weights" not in page.words
    assert "Outcomes have drifted" in page.after("Population stability")


@pytest.mark.parametrize("kind", ["list", "card"])
def test_a_decided_model_is_headed_by_what_it_was_decided_for(kind):
    X, y = loans(1000, seed=1)
    for choice, first in [({"costs": {"bad": 5}}, "Cost per row"), ({"budget": 0.3}, "Flagged")]:
        model = counted(kind).decide(**choice)
        html, flagged = model.to_html(X, y), model.predict(X) == "bad"
        page = Page(html)
        assert re.search("<dt>(.*?)<", html)[1] == first and "Accuracy" not in page.words
        assert page.after("Flagged") == f"{flagged.mean():.1%}"
        assert page.after("Caught") == f"{flagged[y == 'bad'].mean():.1%}"


def test_many_classes_are_headed_by_their_cost():
    card, (X, _) = Scorecard.from_text(PETS), bureau(300)
    y, card = np.roll(card.predict(X), 1), card.decide(costs={"fish": 4})
    cost = np.mean((card.predict(X) != y) * np.where(y == "fish", 4, 1))
    assert float(Page(card.to_html(X, y)).after("Cost per row")) == pytest.approx(cost, rel=1e-3)


@pytest.mark.parametrize(
    ("labels", "name"),
    [((1, 0), "default = 1"), (("1", "0"), "default = 1"), (('a "bad" one', "ok"), 'a "bad" one')],
)
def test_labels_read_without_quotes(labels, name):
    X, y = claims(2000, 0, worst=0.6)
    y = pd.Series(np.where(y == "fraud", *labels), name="default")
    page = Page(CuboidClassifier().fit(X, y).rules_.to_html())
    assert {f"Rate of {name}", f"The event is {name}."} <= set(page.words)
    assert "\\" not in page.text and '"1"' not in page.text


def test_a_column_s_chart_follows_its_points_and_rates():
    card = counted("card")
    chart = re.findall("<svg.*?</svg>", card.to_html(), re.DOTALL)[-1]
    bands = card.by_column().query("column == 'seniority'")
    dots = np.array(re.findall(r'cy="(.*?)"', chart), float)
    bars = np.array(re.findall(r"V([\d.]+)", chart), float).reshape(2, -1)
    for downwards, figures in zip([dots, *bars], ["rate", "points", "rows"], strict=True):
        assert np.corrcoef(downwards, bands[figures])[0, 1] == pytest.approx(-1, abs=1e-3)


def test_the_settings_are_stated_whether_set_or_not():
    X, y = claims(4000, 0)
    plain = Page(CuboidClassifier().fit(X, y).rules_.to_html()).text
    assert all(f"No {what}" in plain for what in ("class weights", "monotone", "cut-off"))
    model = CuboidClassifier(
        pos_label="fraud", class_weight="balanced", monotonic_cst={"amount": 1}
    )
    rules = model.fit(X, y).rules_.decide(budget=0.3)
    page = Page(rules.to_html())
    assert len(rules.notes()) == 3 and set(rules.notes()) <= set(page.words)
    assert "No cut-off" not in page.text and "on purpose" in page.text


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_scorecard_has_its_points_and_true_scores(spending, n_classes):
    X, y = spending
    y = np.digitize(y, [50, 0][: n_classes - 1][::-1]) if n_classes else y
    model = (CuboidScorecardClassifier if n_classes else CuboidScorecardRegressor)().fit(X, y)
    card, score = model.rules_, model.score(X, y)
    for page in (Page(card.to_html()), Page(card.to_html(X, y))):
        assert "Training data." in page.words
        if n_classes:
            assert float(page.after("Accuracy")[:-1]) == pytest.approx(100 * score, abs=0.1)
        else:
            assert page.after("R²") == f"{score:.3f}"
        assert ("svg" in page.tags) == (n_classes < 3)
        assert ("Score bands" in page.words) == (n_classes == 2)
    text = Page(card._repr_html_()).text
    assert all(wording in text for wording in card.to_frame()["conditions"])


def test_a_scaled_scorecard_shows_its_knock_outs_special_values_and_bands():
    X, y = bureau(900)
    X, text = X.rename(columns={"home": "<i>"}), LENDER.replace("home", '"<i>"')
    card = Scorecard.from_text(text).recount(X, y).scaled()
    for page in (Page(card.to_html()), Page(card.to_html(X, y))):
        accuracy = np.mean(card.predict(X) == y)
        assert float(page.after("Accuracy")[:-1]) == pytest.approx(100 * accuracy, abs=0.1)
        assert page.words.index("age < 21") < page.words.index("START")
        assert "600 points are odds of 50 to 1 for good" in page.text
        assert "Special values of months: -7, -8." in page.text
        value = card.by_column().query("column == 'months'").iv.sum()
        assert f"months Information value {value:.3f}." in page.text
        assert page.words.count("Knock-out: decides whatever the points") == 2
        assert "i" not in page.tags
    assert "2 knock-outs, 5 terms, 9 conditions" in Page(card._repr_html_()).text


@pytest.mark.parametrize(
    ("text", "said"),
    [(PRICES, "Multiply START"), (FLOORED, "but at least 0"), (PETS, "1 knock-out")],
    ids=["factors", "floor", "three"],
)
def test_the_report_says_how_a_scorecard_predicts(text, said):
    card, (X, _) = Scorecard.from_text(text), bureau(300)
    y = card.predict(X)
    page = Page(card.recount(X[:99], y[:99]).to_html(X, y))
    assert page.after("Accuracy" if card.classes else "R²") in ("100%", "1.000")
    assert said in page.text
    assert said in Page(card._repr_html_()).text


def test_regression_figures_equal_scikit_learns(regressor, spending):
    X, y = spending[0], spending[1] * 1.3
    page, predicted = Page(regressor.rules_.to_html(X, y)), regressor.predict(X)
    for name, score in [
        ("R²", metrics.r2_score),
        ("RMSE", metrics.root_mean_squared_error),
        ("MAE", metrics.mean_absolute_error),
    ]:
        assert float(page.after(name)) == pytest.approx(score(y, predicted), rel=1e-3)
    assert "Actual minus predicted" in " ".join(page.pictures)


@pytest.mark.slow
@pytest.mark.parametrize("task", [("classifier", "customers"), ("regressor", "spending")])
def test_the_source_of_the_figures_is_told_truthfully(task, request):
    model, (X, y) = map(request.getfixturevalue, task)
    rules, other = model.rules_, (X[:150], y[:150])
    recounted = from_json(rules.recount(*other).to_json())
    for source, html in [
        ("Training data.", rules.to_html()),
        ("Training data.", rules.to_html(X[::-1], y[::-1])),
        ("Training data.", rules.recount(X, y).to_html()),
        ("Training data.", rules.to_html(*other, held_out=False)),
        ("Held-out data.", rules.to_html(*other, held_out=True)),
        ("Probably training data.", rules.to_html(X, y, held_out=True)),
        ("Other data.", rules.to_html(*other)),
        ("Other data.", recounted.to_html()),
        ("Other data.", recounted.to_html(*other)),
        ("Not counted.", rules.drop(0).to_html()),
    ]:
        assert source in Page(html).words


def test_no_row_can_be_read_from_the_report(customers):
    """Moving a lone row, even far out, or renaming its symbol, changes nothing on the page."""
    X, y = customers
    rules = RuleList.from_text("IF age > 50 AND plan != pro THEN churn\nELSE stay")

    def report(age, plan):
        row = pd.DataFrame({"age": [age], "plan": [plan]})
        return rules.to_html(pd.concat([X, row]), [*y, "churn"])

    assert report(987.0, "Ada Lovelace") == report(654.0, "Alan Turing")


def test_markup_stays_text():
    name, label = "<script>alert(1)</script>\n$x_$", '"><img src=x> &amp;'
    X = pd.DataFrame({name: ["</style><i>", "b", "b"] * 20})
    y = pd.Series([label, "fine", "fine"] * 20, name="<u>")
    model = CuboidClassifier().fit(X, y)
    report = Page(model.rules_.to_html(X, y, feature_weights=model))
    card = CuboidScorecardClassifier().fit(X, y).rules_
    charted = Page(card.to_html(X[1:], y[1:]))
    assert "svg" in charted.tags
    for page in (report, charted, Page(model.rules_._repr_html_())):
        assert not page.tags & {"script", "i", "u"}
        assert "x" not in page.addresses
        assert "<script>alert(1)</script>\\n$x_$" in page.text
    assert "<script>alert(1)</script>" in " ".join(report.pictures)


@pytest.mark.slow
@settings(seeded, max_examples=15)
@given(example=examples())
def test_awkward_lists_show_every_condition(example):
    rules = example.ordered
    for html in (rules._repr_html_(), rules.to_html(example.frame, example.outputs)):
        text = Page(html).text
        assert all(wording in text for wording in rules.to_frame()["conditions"])


def test_many_classes_list_the_worst_mistakes():
    X, y = pd.DataFrame({"x": np.arange(200)}), np.arange(200) // 10
    rules = CuboidClassifier().fit(X, y).rules_
    page = Page(rules.to_html(X, np.where(y == 3, 7, y)))
    assert "With 20 classes" in page.text
    assert "Actual Predicted Rows 7 3 10 " in page.text


def test_the_notebook_flags_a_then_that_lost_its_majority(customers):
    rules = RuleList.from_text("IF age > 50 AND plan != pro THEN stay\nELSE churn")
    assert "the majority is churn" in Page(rules.recount(*customers)._repr_html_()).words


def test_the_plain_install_gives_the_display_and_a_report_without_plots():
    script = """
import sys
sys.modules["matplotlib"] = None
import cuboidrules
rules = cuboidrules.RuleList.from_text("IF age > 50 THEN churn\\nELSE stay")
print("age &gt; 50" in rules._repr_html_(), "Plots are left out" in rules.to_html())
try:
    cuboidrules.plot_rules(rules)
except ImportError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    shown, plot = run.stdout.splitlines()
    assert shown == "True True"
    assert "'plot' extra" in plot
