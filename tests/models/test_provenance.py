"""What a model remembers of its fit, and what it must not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cuboidrules import CuboidClassifier, CuboidForestClassifier, RuleList, from_json
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import ClassTally

X = pd.DataFrame({"age": range(100)})
Y = np.where(X.age > 19, "churn", "stay")
TEXT = "IF age > 29 THEN churn ELSE stay"


def test_rates_are_about_the_event_and_else_the_rarer_class():
    plain = RuleList.from_text(TEXT).recount(X, Y)
    rules = RuleList.from_text(f"{TEXT}\nUSING event: churn").recount(X, Y)
    assert "30 rows, 67% stay" in str(plain)
    assert "30 rows, 33% churn" in str(rules)
    assert rules.evaluate(X, Y).rate.tolist() == rules.to_frame().rate.tolist() == [1, 1 / 3]
    assert RuleList.from_text(str(rules)).event == RuleList.from_text(TEXT, rules).event == "churn"
    assert rules.add("IF age > 90 THEN stay").event == "churn"


def test_constraints_are_stated_until_an_edit_voids_them():
    provenance = Provenance(False, ("Cut\nshort.",), 0.05, (("age", 1),), 1)
    rules = replace(RuleList.from_text(TEXT), event="churn", provenance=provenance)
    assert str(rules).splitlines()[3:] == [
        "# Cut short.",
        "# The first rule was given, not learned.",
        "# Every learned rule had at least 5% of the rows in training.",
        "# The probability of churn never falls with a higher age.",
    ]
    assert rules.add("IF age > 90 THEN stay", 0).notes() == []


def test_only_the_training_table_keeps_learned_shares():
    rules = RuleList.from_text(TEXT).recount(X, Y)
    shrunk = replace(rules.default, tally=ClassTally((10.0, 20.0), (0.4, 0.6)))
    rules = replace(rules, default=shrunk, recounted=False)
    assert from_json(rules.to_json()).recount(X, Y)._shares[1].tolist() == [0.4, 0.6]
    usual = (np.sum(np.asarray(Y[1:]) == rules.classes[0]) + 0.5) / len(Y)
    assert rules.recount(X[1:], Y[1:])._shares[1, 0] == pytest.approx((10 + usual) / 30)


def test_or_missing_is_in_brackets_among_other_conditions():
    rules = RuleList.from_text(
        "IF a > 1 or missing AND b = 1 THEN x IF a < 0 or missing THEN y ELSE z"
    )
    assert list(map(str, rules)) == [
        "IF (a > 1 or missing) AND b = 1 THEN x",
        "IF a < 0 or missing THEN y",
    ]


def test_units_and_notations_survive_text_and_json():
    lines = ['USING unit of price: "$"', 'USING notation of price: ","']
    rules = RuleList.from_text("\n".join(["IF price > 5 THEN a ELSE b", *lines]))
    (field,) = from_json(rules.to_json()).schema.fields
    assert (field.unit, field.notation) == ("$", ",")
    assert str(rules).splitlines()[2:] == lines


def test_a_forest_member_takes_an_array_when_every_column_has_missing_values():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    y = (table.a > 0) & (table.b > 0)
    table.loc[0] = np.nan
    forest = CuboidForestClassifier(n_estimators=5).fit(table, y)
    for member in (*forest.estimators_, *from_json(forest.rules_.to_json())):
        assert (member.predict(table.to_numpy()) == member.predict(table)).all()


@pytest.mark.parametrize(
    "estimator",
    [CuboidClassifier(), CuboidForestClassifier(n_estimators=3)],
    ids=["list", "forest"],
)
def test_a_many_valued_column_keeps_only_the_symbols_that_rules_name(estimator):
    table = pd.DataFrame({"doctor": [f"Dr {number % 60:02}" for number in range(3000)]})
    y = table.doctor.isin(["Dr 07", "Dr 21"])
    saved = estimator.fit(table, y).rules_.to_json()
    assert {name for name in set(table.doctor) if name in saved} == {"Dr 07", "Dr 21"}
    loaded = from_json(saved)
    assert (loaded.predict(table[~y]) == y[~y]).all()
    assert (loaded.predict(table) == y).all()
    rules = loaded if isinstance(loaded, RuleList) else loaded[0]
    assert set(rules.explain(table)["flags"]) == {""}
