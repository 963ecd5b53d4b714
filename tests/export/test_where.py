"""A list's flagged rows, as one SQL condition."""

import numpy as np
import pytest
from awkward_rules import examples, seeded
from export_runners import PARSED, RUN, is_column_name, run_sql
from hypothesis import Phase, assume, given, settings
from policy_models import LENDER, bureau

from cuboidrules import RuleList, Scorecard
from cuboidrules.analysis.carrying import reported_class

everywhere = pytest.mark.parametrize("engine", [*RUN, *PARSED])


def flagged(engine, rules, frame):
    """1 or 0 for each row, and None where the condition is NULL."""
    where = rules.to_sql(engine, "where")
    return run_sql(engine, [f"CASE WHEN {where} THEN 1 WHEN NOT {where} THEN 0 END"], frame)[0]


@everywhere
@settings(seeded, max_examples=20, phases=[Phase.generate])
@given(example=examples())
def test_it_holds_for_the_flagged_rows_and_is_never_null(engine, example):
    rules, frame, deciding = example
    assume(len(rules.classes or "ab") == 2 and all(is_column_name(engine, name) for name in frame))
    expected = np.array(deciding) < len(rules)
    if rules.classes:
        expected = rules.predict(frame) == rules.classes[reported_class(rules)]
    assert flagged(engine, rules, frame) == expected.astype(int).tolist()


@everywhere
@pytest.mark.parametrize("last", ["ELSE good", "ELSE bad\nUSING event: bad"])
def test_an_earlier_rule_that_does_not_flag_comes_first(engine, last):
    text = f"IF age < 25 THEN bad IF months > 40 THEN good IF home = rent THEN bad {last}"
    rules, frame = RuleList.from_text(text), bureau(99)[0]
    assert flagged(engine, rules, frame) == (rules.predict(frame) == "bad").astype(int).tolist()


def test_rules_that_all_flag_are_joined_by_or():
    rules = RuleList.from_text("IF a > 1 AND b > 2 THEN bad IF b is missing THEN bad ELSE good")
    lines = rules.to_sql("duckdb", "where").splitlines()
    assert [line.split()[0] for line in lines[3:]] == ["WHEN", "OR", "ELSE", "END"]
    assert "predicted as bad" in lines[1]


def test_what_cannot_flag_refuses():
    two = RuleList.from_text("IF a > 1 THEN bad ELSE good")
    three = RuleList.from_text("IF a > 1 THEN x IF a > 0 THEN y ELSE z")
    for message, call in [
        ("for the SQL of a list", lambda: Scorecard.from_text(LENDER).to_sql(output="where")),
        ("for the SQL of a list", lambda: two.to_python("where")),
        ("these rules have 3", lambda: three.to_sql(output="where")),
        ("takes no label", lambda: two.to_sql(output="where", label="good")),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
