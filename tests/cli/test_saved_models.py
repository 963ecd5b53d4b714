from pathlib import Path

import pandas as pd
import pytest
from policy_models import LENDER, PRICES, bureau

from cuboidrules import RuleList, Scorecard, from_json

CARD = """\
# Churn
START at -40 points for yes
IF age > 50 AND plan = trial THEN +90
FOR EACH 1000 of spend, from 0 to 4000, ADD -3
PREDICT yes IF points >= 0 ELSE no"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [CARD, "IF age > 50 AND plan = trial THEN yes\nELSE no"])
def test_text_opens_as_shells_save_it(run, customers, text, encoding):
    Path("rules.txt").write_text(text, encoding=encoding, newline="\r\n")
    predicted = run("predict rules.txt customers.csv").table()["prediction"]
    assert ((predicted == "yes") == ((customers.age > 50) & (customers.plan == "trial"))).all()


def test_a_scorecard_is_evaluated_recounted_and_printed(run, customers):
    Path("card.txt").write_text(CARD)
    printed = run("evaluate card.txt customers.csv --target churn --recount card.json").out
    n_covered = ((customers.age > 50) & (customers.plan == "trial")).sum()
    assert ["0", "90", str(n_covered), "100.0%"] in [
        row.split()[:4] for row in printed.splitlines()
    ]
    card = from_json(Path("card.json").read_text())
    assert run("export card.json --to text").out.strip() == str(card)
    sql = run("export card.json --to sql --output points").out
    assert sql.strip() == card.to_sql(output="points").strip()


def test_a_scorecard_with_knock_outs_is_scaled_tabulated_and_applied(run):
    X, y = bureau(600)
    X.assign(status=y).to_csv("loans.csv", index=False)
    Path("card.txt").write_text(LENDER)
    assert "with evaluate --recount" in run("by-column card.txt", code=1).err
    printed = run("evaluate card.txt loans.csv --target status --recount card.json").out
    assert ["-2", "bad", "0", str((X.age < 21).sum())] in [
        r.split()[:4] for r in printed.split("\n")
    ]
    printed = run("scale card.json --points 500 --odds 20 --double 40 --out scaled.json").out
    scaled = Scorecard.from_text(LENDER).recount(X, y).scaled(500, 20, 40)
    assert printed.strip() == str(scaled)
    scored = run("predict scaled.json loans.csv --explain").table()
    assert scored.points.astype(int).tolist() == scaled.points(X).tolist()
    assert scored.prediction.tolist() == scaled.predict(X).tolist()
    assert set(scored.reason_1[X.age < 21]) == {"age < 21 (knock-out)"}
    assert (
        run("what-if scaled.json loans.csv --to good")
        .table()
        .changes[X.age < 21]
        .str.contains("age")
        .all()
    )
    stored = run("by-column scaled.json").out
    assert stored == run("by-column scaled.json loans.csv --target status --out bands.csv").out
    pd.testing.assert_frame_equal(pd.read_csv("bands.csv"), scaled.by_column())
    assert "double must be" in run("scale card.json --double 0", code=1).err


def test_factors_and_a_condition_for_flagged_rows_are_exported(run):
    Path("prices.txt").write_text(PRICES, encoding="utf-8")
    assert run("export prices.txt").out.startswith(PRICES)
    Path("rules.txt").write_text(text := "IF age > 50 THEN yes\nELSE no")
    where = RuleList.from_text(text).to_sql(output="where")
    assert run("export rules.txt --to sql --output where").out.strip() == where
    for command in ("scale", "by-column"):
        assert "needs a scorecard" in run(f"{command} rules.txt", code=1).err
