import sqlite3
from pathlib import Path

import pandas as pd
import pytest

import cuboidrules
from cuboidrules import read_file
from cuboidrules.files import delimited


def test_predict_adds_the_library_s_answers_in_any_batch_size(run, model, customers, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1024)
    table = run("predict model.json customers.csv").table()
    rules = cuboidrules.from_json(Path("model.json").read_text())
    assert list(table) == [*customers, "prediction", "probability_yes", "rule"]
    assert table["prediction"].tolist() == rules.predict(customers).tolist()
    assert (table["probability_yes"].astype(float) == rules.predict_proba(customers)[:, 1]).all()
    assert table["rule"].astype(int).tolist() == rules.apply(customers).tolist()


def test_cells_stay_as_written_and_are_read_as_the_model_knew_them(run, model):
    lines = [
        "PLAN;note;Age;spend;zip",
        ' Trial ;"a;b";070;1.234,50;90210',
        "pro;NA;30;12,5;1234",
        "pro;;30;2.500;01234",
    ]
    Path("new.csv").write_text("\n".join(lines))
    result = run("predict model.json new.csv")
    for line, written in zip(lines, result.out.splitlines(), strict=True):
        assert written.startswith(line + ";")
    assert result.table(";")["prediction"].tolist() == ["yes", "yes", "no"]
    assert result.table(";")["probability_yes"][0].startswith("0,9")
    assert "read '1234' as '01234'" in result.err


def test_the_training_file_s_habits_settle_a_short_file(run):
    days = pd.date_range("2024-01-01", periods=120)
    table = pd.DataFrame({"day": days.strftime("%m/%d/%Y"), "y": days.month > 2})
    table.to_csv("days.csv", index=False)
    run("fit days.csv -t y --cv 0 -o m.json --missing 01/01/1900")
    Path("one.csv").write_text("day\n04/01/2024\n01/04/2024\n01/01/1900\n")
    result = run("predict m.json one.csv")
    assert result.table()["prediction"].tolist()[:2] == ["true", "false"]
    assert "'day' is missing in 1 row" in result.err
    Path("serial.csv").write_text("day\n45383\n45295\n")
    assert run("predict m.json serial.csv").table()["prediction"].tolist() == ["true", "false"]


def test_gaps_and_new_symbols_are_reported(run, model):
    Path("new.csv").write_text("zip,age,spend,plan\n90210,?,1,gold\n90210,60,1,gold\n")
    result = run("predict model.json new.csv --explain")
    assert "'age' is missing in 1 row, which training never had" in result.err
    assert "'plan' has symbols that training never had in 2 rows: 'gold'" in result.err
    assert "age is missing" in result.table()["flags"][0]
    assert result.table()["reason"][0].startswith("ELSE")


def test_formulas_stay_text_and_added_names_do_not_clash(run, model):
    Path("new.csv").write_text("zip,age,spend,plan,rule\n90210,60,-1,trial,=1+1\n")
    table = run("predict model.json new.csv").table()
    assert list(table)[4:] == ["rule", "prediction_2", "probability_yes_2", "rule_2"]
    assert table.loc[0, ["spend", "rule"]].tolist() == ["-1", "'=1+1"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_each_output_format_reads_back(run, model, customers, suffix):
    assert run(f"predict model.json customers.csv --out scored.{suffix}").out == ""
    scored = read_file(f"scored.{suffix}")
    assert scored["zip"].tolist() == customers["zip"].tolist()
    assert scored["prediction"].tolist() == customers["churn"].tolist()


def test_a_header_alone_gives_a_header(run, model):
    Path("new.csv").write_text("zip,age,spend,plan\n")
    assert (
        run("predict model.json new.csv").out
        == "zip,age,spend,plan,prediction,probability_yes,rule\n"
    )


def test_a_late_error_leaves_no_output(run, model, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1024)
    with open("customers.csv", "a") as file:
        file.write("90210,old,1,pro,no\n")
    result = run("predict model.json customers.csv --out scored.csv", code=1)
    assert "Column 'age', row 302: 'old' is not a number" in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["customers.csv", "model.json"]


def test_typed_rules_predict_and_can_be_recounted(run, customers):
    Path("rules.txt").write_text("IF age > 70 AND plan = trial THEN yes\nELSE no\n")
    table = run("predict rules.txt customers.csv").table()
    fires = (customers.age > 70) & (customers.plan == "trial")
    assert (table["prediction"] == "yes").tolist() == fires.tolist()
    assert "share" not in table
    run("evaluate rules.txt customers.csv -t churn --recount counted.json")
    assert f"# {fires.sum()} rows, 100% yes" in run("export counted.json").out


def test_evaluate_scores_the_model_and_each_rule(run, model, customers):
    customers.loc[:29, "churn"] = customers["churn"][:30].map({"yes": "no", "no": "yes"})
    customers.assign(churn=customers["churn"].str.upper()).to_csv("later.csv", index=False)
    lines = run("evaluate model.json later.csv --target churn --report r.html").out.splitlines()
    assert lines[1].split()[:2] == ["rules", "90.0%"]
    assert sum(int(line.split()[2]) for line in lines[5:]) == 300
    assert "trial" in Path("r.html").read_text(encoding="utf-8")


def test_exports_run_and_agree(run, model, customers):
    assert run("export model.json --to text").out == model.out
    with sqlite3.connect(":memory:") as database:
        customers.to_sql("customers", database)
        query = f"SELECT {run('export model.json --to sql').out} FROM customers"
        assert [label for (label,) in database.execute(query)] == customers["churn"].tolist()
    run("export model.json --to python --label yes --out share.py")
    exec(Path("share.py").read_text(), names := {})
    shares = pd.Series(map(names["predict"], customers.to_dict("records")))
    assert (shares > 0.5).tolist() == (customers["churn"] == "yes").tolist()
    assert "<PMML" in run("export model.json --to pmml").out


def test_a_table_in_the_models_place_is_named(run, model):
    assert "Name the model first" in run("predict customers.csv model.json", code=1).err


HEADER, BODY = "name,age,spend\n", "Ann,30,10\nBo,40,20\nCy,50,40\n"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f"{HEADER}Di,pending,none yet\n{BODY}", "Di Ann Bo Cy"),
        (f"{HEADER},-,-\n{BODY}", " Ann Bo Cy"),
        (f"{HEADER},,\n\n{BODY},,\n\n", " Ann Bo Cy "),
        (f"{HEADER}{BODY}\nTotal,35,5\n", "Ann Bo Cy Total"),
        (f"{HEADER}Subtotal,35,\n{BODY}", "Subtotal Ann Bo Cy"),
        (f"{HEADER}{BODY}\nDi Ray,,\n", "Ann Bo Cy Di Ray"),
        (f"{HEADER}{BODY}# 12,,\n", "Ann Bo Cy # 12"),
        ('name\nAnn\n\nBo\n""\n\n', "Ann  Bo  "),
        (f"{HEADER},years,(k$)\n{BODY}", "Ann Bo Cy"),
        (f"{HEADER}{BODY}\n{HEADER}{BODY}", "Ann Bo Cy Ann Bo Cy"),
        (f"{HEADER}{BODY}Subtotal,,70\n{BODY}", "Ann Bo Cy Ann Bo Cy"),
        (f"{HEADER}{BODY},,\nTotal,,70\n,,\nSource: sales,,\n", "Ann Bo Cy"),
    ],
)
def test_only_rows_that_cannot_be_data_are_left_out(run, text, names):
    Path("rules.txt").write_text("IF name = Bo THEN yes ELSE no")
    Path("new.csv").write_text(text)
    assert " ".join(run("predict rules.txt new.csv").table()["name"]) == names


@pytest.mark.parametrize(
    "line",
    [
        "fit customers.csv -t churn --report r.xls",
        "fit customers.csv -t churn --report r.json",
        "fit customers.csv -t churn --out m.pmml",
        "evaluate model.json customers.csv --report r.PDF",
        "evaluate model.json customers.csv --recount m.html",
        "export model.json --to sql --out m.xlsx",
        "predict model.json customers.csv --out t.dta",
    ],
)
def test_nothing_is_written_under_another_format_s_name(run, model, line):
    result = run(line, code=1)
    assert ("Cannot write" in result.err, result.out) == (True, "")
    assert not Path(line.split()[-1]).exists()
