from dataclasses import replace

import pandas as pd
from policy_models import CARD, LENDER, bureau, counted, loans

from cuboidrules import CuboidClassifier, CuboidScorecardRegressor, Scorecard, from_json
from cuboidrules.views.fingerprint import fingerprint


def test_saving_and_loading_keep_it(classifier, regressor, spending):
    lender = Scorecard.from_text(LENDER).recount(*bureau(500)).scaled().decide(costs={"bad": 5})
    card = CuboidScorecardRegressor().fit(*spending).rules_
    for model in (classifier.rules_, regressor.rules_, lender, card):
        assert fingerprint(from_json(model.to_json())) == fingerprint(model)
    assert fingerprint(lender) in lender.to_html()


def test_counts_change_it_only_where_they_change_probabilities(regressor, spending):
    assert fingerprint(counted("card", seed=1)) == fingerprint(Scorecard.from_text(CARD))
    assert fingerprint(counted("list", seed=1)) != fingerprint(counted("list"))
    X, y = spending
    for model in (regressor.rules_, CuboidScorecardRegressor().fit(X, y).rules_):
        assert fingerprint(model.recount(X[:99], y[:99])) == fingerprint(model)


def test_every_edit_and_cut_off_changes_it():
    edits = [
        ("age < 21", "age <= 21"),
        ("-7 THEN good", "-7 THEN bad"),
        ("at -10", "at -11"),
        ("+25", "+26"),
        ("as 30", "as 31"),
        ("= rent", "= other"),
        (">= 0", ">= 1"),
        ("-7, -8", "-7"),
    ]
    card, rules = Scorecard.from_text(LENDER), counted("list")
    models = [Scorecard.from_text(LENDER.replace(*edit)) for edit in edits]
    models += [card, card.scaled(), card.decide(threshold=0.2), replace(card, knock_outs=())]
    models += [rules, rules.drop(1), rules.move(0, 1), rules.decide(threshold=0.01)]
    assert len(set(map(fingerprint, models))) == len(models)


def test_labels_that_json_cannot_hold_leave_the_report_without_one():
    X, _ = loans(200)
    rules = CuboidClassifier().fit(X, pd.cut(X.income, 2)).rules_
    assert "Fingerprint" not in rules.to_html()
