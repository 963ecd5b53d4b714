"""`decide` changes outcomes, and nothing else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from policy_models import CARD, LIST, counted, loans

from cuboidrules import CuboidClassifier, RuleList, Scorecard, from_json

NEW = loans(1000, seed=1)[0]
both = pytest.mark.parametrize("kind", ["list", "scorecard"])


@both
def test_a_threshold_flags_that_probability_and_above(kind):
    model = counted(kind)
    risks = model.predict_proba(NEW)[:, 0]
    for threshold in [0, 0.03, 0.2, 0.5, 1, *np.unique(risks)[::3]]:
        decided = model.decide(threshold=threshold)
        assert ((decided.predict(NEW) == "bad") == (risks >= threshold)).all()
        assert (decided.predict_proba(NEW)[:, 0] == risks).all()


@both
def test_the_event_may_be_the_other_class(kind):
    model = replace(counted(kind), event="good")
    flagged = model.decide(threshold=0.9).predict(NEW) == "good"
    assert (flagged == (model.predict_proba(NEW)[:, 1] >= 0.9)).all()
    assert 0.3 < (model.decide(budget=0.7).predict(loans(4000)[0]) == "good").mean() <= 0.7


@both
@pytest.mark.parametrize(
    "costs", [{"bad": 5, "good": 1}, {"bad": 5}, {("bad", "good"): 10, ("good", "bad"): 2}]
)
def test_costs_flag_where_that_is_cheaper(kind, costs):
    model = counted(kind)
    bad, good = model.predict_proba(NEW).T
    assert ((model.decide(costs=costs).predict(NEW) == "bad") == (5 * bad > good)).all()


def test_equal_costs_do_not_get_the_event():
    card = Scorecard.from_text(CARD.replace("-50", "-20"))
    row = {"records": "no", "income": 200, "seniority": 0}  # Odds of 1 to 2.
    assert card.decide(costs={"bad": 2, "good": 1}).predict(row) == "good"
    assert card.decide(costs={"bad": 2.01, "good": 1}).predict(row) == "bad"


def test_class_weights_are_not_paid_twice_or_hidden():
    plain = counted("list")
    weighted = replace(RuleList.from_text(LIST), class_weights=(5.0, 1.0)).recount(*loans(4000))
    costs = {"bad": 5, "good": 1}
    assert list(weighted.decide(costs=costs)._outputs) == list(plain.decide(costs=costs)._outputs)
    assert "so it is a rate of 17%" in str(weighted.decide(threshold=0.5))


@both
@pytest.mark.parametrize("budget", [0, 0.02, 0.1, 0.35, 1])
def test_a_budget_is_filled_from_the_top(kind, budget):
    model, X = counted(kind), loans(4000)[0]
    risks = model.predict_proba(X)[:, 0]
    flagged = model.decide(budget=budget).predict(X) == "bad"
    assert flagged.mean() <= budget
    if not flagged.all():
        highest_left = risks[~flagged].max()
        assert (risks[flagged] > highest_left).all()
        assert (risks >= highest_left).mean() > budget


def test_fixed_rules_keep_their_thens_and_use_up_budget():
    model = RuleList.from_text("IF seniority > 17 THEN bad" + LIST).recount(*loans(4000))
    model = replace(model, provenance=replace(model.provenance, n_fixed_rules=1))
    decided = model.decide(threshold=0.9)
    assert list(decided._outputs) == ["bad"] + ["good"] * 5
    assert "Kept as written, being fixed or without rows: rule 0." in decided.notes()[-1]
    assert list(model.decide(budget=0.2)._outputs) == ["bad"] * 2 + ["good"] * 4
    with pytest.raises(ValueError, match=r"budget is 0\.05, but the fixed_rules"):
        model.decide(budget=0.05)


def test_a_rule_without_rows_keeps_its_then():
    model = RuleList.from_text("IF income > 9000 THEN good" + LIST).recount(*loans(500))
    assert model.decide(threshold=0.2)[0].output == "good"


@pytest.mark.parametrize("kind", [RuleList, Scorecard])
def test_costs_choose_among_three_classes(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(0, 9, 900)})
    y = np.array(list("abc"))[np.clip(X.x // 3 + rng.integers(-1, 2, 900), 0, 2)]
    text = {
        RuleList: "IF x < 3 THEN a IF x < 6 THEN b ELSE c",
        Scorecard: "START at 30 points for a, 20 for b, 0 for c\n"
        "FOR EACH 1 of x, from 0 to 8, ADD +4 for b, +7 for c",
    }
    model = kind.from_text(text[kind]).recount(X, y)
    decided = model.decide(costs={("c", "a"): 20, ("c", "b"): 4})
    expected = model.predict_proba(X) @ [[0, 1, 1], [1, 0, 1], [20, 4, 0]]
    assert (decided.predict(X) == np.array(list("abc"))[expected.argmin(axis=1)]).all()
    assert (decided.predict(X) != model.predict(X)).any()
    with pytest.raises(ValueError, match="threshold is for two classes"):
        model.decide(threshold=0.2)


@both
@pytest.mark.parametrize("choice", [{"threshold": 0.1}, {"costs": {"bad": 4}}, {"budget": 0.3}])
def test_every_form_keeps_and_states_the_choice(kind, choice):
    decided = counted(kind).decide(**choice)
    sentence, predicted = decided.provenance.decision, decided.predict(NEW)
    assert next(iter(choice)).capitalize() in sentence
    retyped = type(decided).from_text(str(decided)).recount(*loans(4000))
    for copy in (from_json(decided.to_json()), retyped):
        assert str(copy) == str(decided)
        assert (copy.predict(NEW) == predicted).all()
    assert "majority" not in str(decided)
    assert sentence in decided.to_frame().attrs["notes"]
    for text in (str(decided), decided.to_sql(), decided.to_python(), decided.to_pmml()):
        assert sentence[:12] in text


@pytest.mark.slow
def test_an_estimator_predicts_by_its_decided_rules():
    estimator = CuboidClassifier().fit(*loans(2000))
    estimator.rules_ = estimator.rules_.decide(threshold=0.15)
    assert ((estimator.predict(NEW) == "bad") == (estimator.predict_proba(NEW)[:, 0] >= 0.15)).all()


@both
@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({}, "but got none"),
        ({"threshold": 0.2, "budget": 0.1}, "but got threshold and budget"),
        ({"threshold": 20}, "threshold must be a number from 0 to 1"),
        ({"threshold": float("nan")}, "threshold must be"),
        ({"budget": "2%"}, "budget must be"),
        ({"costs": 5}, "costs must be a dict"),
        ({"costs": {"bda": 5}}, "costs names 'bda'.*Did you mean 'bad'"),
        ({"costs": {"bad": -1}}, "not negative"),
        ({"costs": {"bad": 0, "good": 0}}, "the same whatever"),
        ({"costs": {"bad": 2, ("bad", "good"): 3}}, "two costs"),
        ({"costs": {("bad", "bad"): 3}}, "cheaper to take 'bad' for 'good'"),
    ],
)
def test_bad_choices_are_named(kind, choice, message):
    with pytest.raises(ValueError, match=message):
        counted(kind, 200).decide(**choice)


def test_models_that_cannot_decide_say_why():
    with pytest.raises(ValueError, match="recount"):
        RuleList.from_text(LIST).decide(threshold=0.2)
    with pytest.raises(ValueError, match="recount"):
        Scorecard.from_text(CARD).decide(budget=0.2)
    with pytest.raises(ValueError, match="predict a number"):
        RuleList.from_text("IF x > 1 THEN 2.5 ELSE 1.5").decide(threshold=0.2)
