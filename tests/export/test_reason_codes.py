"""PMML's reason codes are the columns that `explain` gives, for the rarer class."""

import re
from xml.etree import ElementTree

import pytest
from export_runners import run_jpmml, run_pypmml
from policy_models import LENDER, bureau

from cuboidrules import Scorecard

X, Y = bureau(600)
JOINT = "IF age >= 40 AND home = owner AND months > 20 THEN -31\nPREDICT"
TYPED = Scorecard.from_text(LENDER.replace("PREDICT", JOINT))
COUNTED = TYPED.recount(X, Y)


@pytest.mark.parametrize(
    ("card", "algorithm"), [(COUNTED, "pointsAbove"), (COUNTED.scaled(), "pointsBelow")]
)
def test_the_scorecard_element_has_standard_reason_codes(card, algorithm):
    root = ElementTree.fromstring(card.to_pmml())
    [element] = root.findall(".//{*}Scorecard")
    assert element.get("useReasonCodes") == "true"
    assert element.get("reasonCodeAlgorithm") == algorithm
    codes = {own.get("reasonCode") for own in element.findall(".//{*}Characteristic")}
    assert codes == {*card.columns, "no reason"}
    ranks = [own.get("rank") for own in root.findall(".//{*}OutputField[@feature='reasonCode']")]
    assert ranks == ["1", "2", "3"]


def test_an_uncounted_scorecard_has_no_codes_that_would_name_a_declines_merits():
    card = Scorecard.from_text("""
        START at 500 points for good
        IF age > 30 THEN +40
        IF home = owner THEN +60
        PREDICT good IF points >= 560 ELSE bad""")
    assert "reasonCode" not in card.to_pmml()
    assert "Reason codes say what speaks for bad." in card.recount(X, Y).to_pmml()


@pytest.mark.servers
@pytest.mark.parametrize("run", [run_jpmml, run_pypmml])
@pytest.mark.parametrize(
    "card", [TYPED, COUNTED, COUNTED.scaled()], ids=["typed", "counted", "scaled"]
)
def test_scorers_give_the_reasons_of_explain(run, card):
    scored, explained = run(card.to_pmml(), X), card.explain(X)
    assert (scored["points"] == explained["points"]).all()
    declined = explained["prediction"] == "bad"
    assert declined.sum() > 50
    for name in ("reason_1", "reason_2", "reason_3"):
        columns = [re.search("age|months|home|$", text)[0] for text in explained[name][declined]]
        assert scored[name][declined].fillna("").tolist() == columns
