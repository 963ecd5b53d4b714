import re
from pathlib import Path
from zipfile import ZipFile

import pytest
from workbooks import sheets


def test_fit_leads_the_workbook_with_held_out_scores(run, customers):
    out = run("fit customers.csv -t churn --cv 2 --costs yes=5 --stability --report r.xlsx").out
    book = sheets("r.xlsx")
    summary = book["Summary"].set_index("Item")
    cost, _, _, area = re.search(r"# rules +(.*)", out)[1].split()
    assert f"{summary['Held out']['AUC']:.3f}" == area
    assert summary["Held out"]["Cost per row"] == pytest.approx(float(cost), rel=1e-3)
    assert "Recurs" in book["Rules"] and "Cost" in book["Cut-offs"]


def test_evaluate_weighs_the_workbook_s_rows(run, customers, model):
    later = customers[:200].assign(n=[1, 3] * 100)
    later.to_csv("later.csv", index=False)
    result = run("evaluate model.json later.csv --weight n --report r.xlsx")
    assert "rate of churn = yes" in result.out and "Wrote r.xlsx" in result.err
    every_row = sheets("r.xlsx")["Cut-offs"].iloc[-1]
    assert every_row["Events caught"] == later.n[later.churn == "yes"].sum()


def test_export_writes_the_carried_counts(run, customers, model):
    assert run("export model.json --to excel --out m.xlsx").out == ""
    assert sheets("m.xlsx")["Rules"].Rows.sum() == len(customers)


@pytest.mark.parametrize(
    ("flags", "said"),
    [("", "needs --out"), ("--out -", "needs --out"), ("--out m.csv", "Choose .xlsx")],
)
def test_export_to_excel_needs_a_workbook_s_name(run, model, flags, said):
    assert said in run(f"export model.json --to excel {flags}", code=1).err
    assert not Path("m.csv").exists()


def test_a_scored_workbook_has_a_filter_and_percentages(run, customers, model):
    run("predict model.json customers.csv --out scored.xlsx")
    with ZipFile("scored.xlsx") as archive:
        assert re.search(rb'autoFilter ref="A1:\w301"', archive.read("xl/worksheets/sheet1.xml"))
        assert b'formatCode="0.00%"' in archive.read("xl/styles.xml")
