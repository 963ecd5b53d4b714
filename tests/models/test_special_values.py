from dataclasses import replace

import numpy as np
import pytest
from policy_models import LENDER, bureau

from cuboidrules import RuleList, Scorecard, from_json
from cuboidrules.analysis.training_facts import value_span
from cuboidrules.models.ordering import directions_of
from cuboidrules.models.printed import with_provenance
from cuboidrules.models.provenance import ColumnScale

USING = "\nUSING special values of months: -7, -8"
MONTHS = {"months": [-7, -8, -7.5, 3, 50, np.nan]}


def rules_of(test):
    return RuleList.from_text(f"IF {test} THEN bad ELSE good{USING}")


@pytest.mark.parametrize(
    ("test", "passing"),
    [
        ("months < 10", [2, 3]),
        ("months >= -7", [3, 4]),
        ("months < 10 or missing", [2, 3, 5]),
        ("months between -7 and -7", []),
        ("months = -7 AND months < 10", []),
        ("months = -7", [0]),
        ("months = -7 or missing", [0, 5]),
        ("months != -7", [1, 2, 3, 4]),
        ("months in {-7, -8}", [0, 1]),
        ("months is missing", [5]),
        ("months is not missing", [0, 1, 2, 3, 4]),
    ],
)
def test_what_each_condition_lets_in(test, passing):
    rules = rules_of(test)
    edited = rules.add("IF months > 99 THEN good")
    for each in (rules, RuleList.from_text(str(rules)), from_json(rules.to_json()), edited):
        assert np.flatnonzero(each.apply(MONTHS) == 0).tolist() == passing


def test_they_reach_rules_that_ranges_leave():
    text = "IF months < 9 or missing THEN a IF months >= 9 THEN b IF months = -7 THEN c ELSE a"
    assert RuleList.from_text(text).unreachable() == [2, 3]
    assert RuleList.from_text(text + USING).unreachable() == []
    assert RuleList.from_text(text + USING.removesuffix(", -8")).unreachable() == [3]


def test_they_have_no_direction():
    rules = [rules_of(test) for test in ("months = -7", "months != -8", "months = 3", "months < 3")]
    found = [directions_of(r[0].conditions, {"months": 1}, r.schema.fields) for r in rules]
    assert found == [set(), set(), {1, -1}, {-1}]


def test_reasons_name_them_and_call_them_neither_high_nor_low():
    reasons = rules_of("months < 10").explain({"months": [-7, 50, None]}).reason
    facts = ["months = -7", "months >= 10", "months is missing"]
    assert reasons.tolist() == [f"ELSE good, as {fact}" for fact in facts]
    reasons = rules_of("months = -7").explain({"months": [-8, 50]}).reason
    assert reasons.tolist() == ["ELSE good, as months = -8", "ELSE good, as months != -7"]
    card = Scorecard.from_text(LENDER).recount(*bureau())
    explained = card.explain({"age": [50, 50], "months": [-8, 9], "home": ["rent"] * 2})
    assert explained.reason_1.str.split(" \\(").str[0].tolist() == ["months = -8", "months < 10"]


def test_what_if_offers_neither_them_nor_the_gap_beside_them():
    X = bureau(400)[0]
    for model in (Scorecard.from_text(LENDER), rules_of("months >= 0"), rules_of("months = -7")):
        changes = model.what_if(X).changes.dropna()
        offered = {change["months"] for change in changes if "months" in change}
        assert offered
        assert offered <= {*range(80), None}


def test_what_if_stays_in_the_range_of_training():
    rules = rules_of("months > 2")
    span = value_span(rules.schema.fields[0], np.array([-7, -8, 5, 30, 79, np.nan]))
    assert span == (5, 79)
    scale = ColumnScale("months", 1, 74, whole=True, typical=30, span=span)
    changes = with_provenance(rules, scales=(scale,)).what_if({"months": [40, -7]}).changes
    assert changes.tolist() == [None, {"months": 30}]


def test_what_if_forgets_a_range_that_held_them():
    scale = ColumnScale("months", 1, 87, whole=True, span=(-10, 80))
    like = with_provenance(RuleList.from_text("IF months >= 0 THEN bad ELSE good"), scales=(scale,))
    assert like.what_if({"months": [5]}).changes[0] == {"months": -1}
    assert RuleList.from_text(f"{like}{USING}", like).what_if({"months": [5]}).changes[0] is None


def test_a_model_lends_them_and_only_numbers_have_them():
    rules = rules_of("months < 10")
    assert RuleList.from_text("IF months < 10 THEN bad ELSE good", like=rules) == rules
    with pytest.raises(ValueError, match="only numbers have special values"):
        RuleList.from_text(f"IF months = a THEN b ELSE c{USING}", like={"months": ["a"]})
    plain = replace(rules.schema.fields[0], special_values=())
    assert "special" not in str(replace(rules, schema=replace(rules.schema, fields=(plain,))))
