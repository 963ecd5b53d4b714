import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated_tables import without_rows
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score

import cuboidrules
from cuboidrules import CuboidClassifier, RuleList, read_file
from cuboidrules.cli import scoring


def figures(text, label):
    line = next(line for line in text.splitlines() if line.lstrip("# ").startswith(label))
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", line.replace(",", ""))]


def test_fit_prints_the_library_s_rules_and_saves_them(model, customers):
    rules = CuboidClassifier().fit(customers.drop(columns="churn"), customers.churn).rules_
    assert model.out.strip() == rules.to_text()
    assert cuboidrules.from_json(Path("model.json").read_text()).to_text() == rules.to_text()
    assert "zip (codes with leading zeros)" in model.err
    assert "Classification" in model.err


def test_scores_equal_scikit_learn_s(run, customers):
    customers.loc[::7, "churn"] = "yes"
    customers = customers.drop_duplicates(customers.columns.drop("churn"))  # They share a fold.
    customers.to_csv("noisy.csv", index=False)
    out = run("fit noisy.csv -t churn --cv 3").out
    X, y = customers.drop(columns="churn"), customers.churn
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    right = cross_val_predict(CuboidClassifier(), X, y, cv=folds) == y
    area = cross_val_score(CuboidClassifier(), X, y, cv=folds, scoring="roc_auc").mean()
    accuracy, balanced, printed_area = figures(out, "rules")
    assert accuracy == round(100 * right.mean(), 1)
    assert balanced == round(100 * right.groupby(y).mean().mean(), 1)
    assert printed_area == round(area, 3)
    assert figures(out, "majority") == [round(100 * (y == "no").mean(), 1), 50, 0.5]
    assert len(RuleList.from_text(out)) >= 2


def test_a_number_is_regressed_unless_the_user_says_otherwise(run):
    x = np.arange(240)
    pd.DataFrame({"x": x, "y": x // 20 * 10}).to_csv("steps.csv", index=False)
    result = run("fit steps.csv -t y")
    assert "Regression" in result.err
    r2, error = figures(result.out, "rules")
    assert r2 > 0.9 and error < 10 < figures(result.out, "mean baseline")[1]
    assert "12 classes" in run("fit steps.csv -t y --task classification --cv 0").err


def test_a_large_table_gets_one_hold_out(run, customers, monkeypatch):
    monkeypatch.setattr(scoring, "_LARGE_ROWS", 100)
    assert figures(run("fit customers.csv -t churn").out, "One hold-out") == [
        pytest.approx(60, 0.1)
    ]
    assert "2-fold" in run("fit customers.csv -t churn --cv 2").out


def test_rows_without_a_target_are_counted_and_labels_stay_whole(run):
    Path("t.csv").write_text(
        "x,y\n" + "".join(f"{x},{int(x > 9)}\n" for x in range(20)) + "3,\n4,NA"
    )
    result = run("fit t.csv -t y")
    assert "Skipped 2 rows with no 'y'" in result.err
    assert set(RuleList.from_text(result.out).classes) == {0, 1}


@pytest.mark.parametrize("form", ["german", "xlsx", "parquet", "stdin"])
def test_every_form_of_a_table_gives_the_same_rules(run, model, customers, form, monkeypatch):
    if form == "german":
        spend = [f"{v:,.2f}".translate(str.maketrans(",.", ".,")) for v in customers.spend]
        text = "Kunden\n\n" + customers.assign(spend=spend).to_csv(sep=";", index=False)
        Path(form).write_text(text, encoding="utf-16")
    elif form == "xlsx":
        customers.to_excel(form := "t.xlsx", index=False, startrow=2, engine="xlsxwriter")
    elif form == "parquet":
        customers.to_parquet(form)
    else:
        form, stream = "-", io.BytesIO(Path("customers.csv").read_bytes())
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    notation = 'USING notation of spend: ","\n' * (form == "german")
    out = run(f"fit {form} -t CHURN --cv 0").out
    assert notation in out
    assert out.replace(notation, "") == model.out


def test_flags_limit_and_steer_the_rules(run, customers):
    out = run("fit customers.csv -t churn --cv 0 --max-rules 1 --max-conditions 1").out
    assert RuleList.from_text(out).n_conditions == 1
    result = run(
        "fit customers.csv -t churn --cv 0 --ignore zip,spend --ordered plan=pro,basic,trial"
    )
    assert "pro < basic < trial" in result.out
    assert "zip" not in result.out + result.err


def test_weights_give_the_rules_and_rates_of_repeated_rows(run, customers):
    weighted = customers.assign(n=np.arange(300) % 3)
    weighted.to_csv("weighted.csv", index=False)
    customers.loc[customers.index.repeat(weighted.n)].to_csv("repeated.csv", index=False)
    out = run("fit weighted.csv -t churn --cv 0 --weight n").out
    assert "weights are amounts" in out
    assert without_rows(out) == without_rows(run("fit repeated.csv -t churn --cv 0").out)


def test_a_row_counter_does_not_give_a_sorted_target_away(run, customers):
    customers.sort_values("churn", ignore_index=True).to_csv("sorted.csv")
    result = run("fit sorted.csv -t churn --cv 0")
    assert "column1" not in result.out
    assert "Left out 'column1'" in result.err
    assert "column1" in run("fit sorted.csv -t churn --cv 0 --number column1").out


def test_the_size_path_is_printed_and_reported(run, customers):
    out = run("fit customers.csv -t churn --cv 2 --size-path --report report.html").out
    assert figures(out, "0.5")[2] >= figures(out, "8 ")[2]
    page = Path("report.html").read_text(encoding="utf-8")
    assert "Score against size" in page and "trial" in page


@pytest.mark.parametrize("kind", ["forest --lists 5", "nearest --include-rows"])
@pytest.mark.parametrize("target", ["churn", "spend"])
def test_other_models_are_saved_and_used(run, customers, kind, target):
    run(f"fit customers.csv -t {target} --cv 2 --out m.json --model {kind}")
    expected = cuboidrules.from_json(Path("m.json").read_text()).predict(read_file("customers.csv"))
    predictions = run("predict m.json customers.csv").table()["prediction"]
    assert predictions.astype(expected.dtype).tolist() == expected.tolist()
    assert "baseline" in run("evaluate m.json customers.csv").out
    Path("header.csv").write_text(",".join(customers))
    assert run("predict m.json header.csv").table().empty


def test_a_nearest_model_gives_away_rows_only_when_asked(run):
    Path("t.csv").write_text("x,y\n1,a\n2,a\n3,a\n777,b\n")
    line = "fit t.csv -t y --cv 0 --model nearest"
    assert "777" not in run(line).out
    assert "--include-rows" in run(f"{line} --out m.json", code=1).err
    assert "777" in run(f"{line} --out m.json --include-rows").out
    assert "777" not in run("export m.json").out
    assert "777" in run("export m.json --include-rows").out


@pytest.mark.parametrize("rows", ["1,a", "1,a\n2,b", "1,a\n2,a\n3,a", "1,0.5\n2,1.5\n3,2.5"])
def test_tiny_tables_get_an_else(run, rows):
    Path("t.csv").write_text(f"x,y\n{rows}\n")
    result = run("fit t.csv -t y")
    assert "ELSE" in result.out
    assert "Warning" not in result.err
