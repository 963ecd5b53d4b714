"""Shaping, deciding, asking why and validating, from the command line."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuboidrules import (
    CuboidClassifier,
    CuboidScorecardClassifier,
    from_json,
    read_file,
    rule_stability,
)


def applicants(seed, n_rows=1500):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": rng.uniform(20, 200, n_rows).round(2),
            "debt, total": rng.uniform(0, 50, n_rows).round(2),
            "records": rng.choice(["no", "yes"], n_rows, p=[0.8, 0.2]),
        }
    )
    risk = 0.04 + 0.4 * (table["income"] < 60) + 0.4 * (table["records"] == "yes")
    return table.assign(loan=np.where(rng.random(n_rows) < risk, "bad", "good"))


@pytest.fixture
def loans(run):
    applicants(0).to_csv("loans.csv", index=False)
    table = read_file("loans.csv")
    return table.drop(columns="loan"), table["loan"]


def saved(name="m.json"):
    return from_json(Path(name).read_text(encoding="utf-8"))


def accuracy(printed):
    return float(re.search(r"# rules +([\d.]+)%", printed)[1])


@pytest.mark.parametrize("in_file", [True, False])
def test_flags_shape_a_list_as_its_parameters_do(run, loans, in_file):
    rule = "IF records = yes THEN bad"
    Path("fixed.txt").write_text(rule, encoding="utf-16")
    flags = [
        "--monotone",
        "INCOME=down,debt, total=+1",
        "--fixed-rules",
        "fixed.txt" if in_file else rule,
    ]
    run("fit loans.csv -t loan --cv 0 -o m.json --pos-label BAD --min-rows 200", *flags)
    directions = {"income": -1, "debt, total": 1}
    model = CuboidClassifier(
        pos_label="bad", min_rows=200, monotonic_cst=directions, fixed_rules=rule
    )
    assert str(saved()) == str(model.fit(*loans).rules_)


def test_a_scorecard_is_fitted_and_its_file_has_points_reasons_and_the_events_risk(run, loans):
    run(
        "fit loans.csv -t loan --cv 0 -o m.json --model scorecard --no-linear-terms --threshold 0.1"
    )
    card = CuboidScorecardClassifier(linear_terms=False).fit(*loans).rules_.decide(threshold=0.1)
    assert str(saved()) == str(card)
    table, explained = run("predict m.json loans.csv --reasons").table(), card.explain(loans[0])
    for name in ("prediction", "points", "reason_1", "reason_3"):
        assert table[name].tolist() == explained[name].astype(str).tolist()
    assert (
        table["probability_bad"].astype(float).tolist()
        == card.predict_proba(loans[0])[:, 0].tolist()
    )


@pytest.mark.parametrize("kind", ["list", "forest --lists 3", "nearest --include-rows"])
def test_every_kind_of_model_scores_the_rarer_class(run, loans, kind):
    run(f"fit loans.csv -t loan --cv 0 -o m.json --model {kind}")
    scored = run("predict m.json loans.csv").table()["probability_bad"].astype(float)
    np.testing.assert_allclose(scored, saved().predict_proba(loans[0])[:, 0])


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--budget 0.1", {"budget": 0.1}),
        ("--threshold 0", {"threshold": 0}),
        ("--costs bad=5,good=1", {"costs": {"bad": 5, "good": 1}}),
        (
            "--costs bad:good=5 --costs good:bad=0.5",
            {"costs": {("bad", "good"): 5, ("good", "bad"): 0.5}},
        ),
    ],
)
def test_decide_saves_the_librarys_cut_off(run, loans, flags, keywords):
    run("fit loans.csv -t loan --cv 0 -o m.json")
    printed = run(f"decide m.json {flags} -o d.json").out
    assert printed.strip() == str(saved("d.json")) == str(saved().decide(**keywords))


def test_the_report_leads_with_held_out_scores_under_the_cut_off(run, loans):
    out = run(
        "fit loans.csv -t loan --pos-label bad --threshold 0 --report r.html --importances"
    ).out
    assert re.search(r"flagged +caught +AUC.*\n# rules +100.0% +100.0%", out)
    area, ks = re.search(r"# rules +\S+ +\S+ +(\S+) +(\S+)", out).groups()
    page = Path("r.html").read_text(encoding="utf-8")
    assert f"AUC</dt><dd>{area}" in page and f"KS</dt><dd>{ks}" in page
    assert "Held-out scores: 5-fold" in page and "Threshold 0" in page
    assert re.search(r"# income +\d+\.\d%", out)


@pytest.mark.parametrize("kind", ["list", "scorecard"])
def test_printed_scores_lead_with_the_cost_that_was_asked_for(run, loans, kind):
    fitted = run(f"fit loans.csv -t loan --cv 2 -o m.json --costs bad=5 --model {kind}").out
    evaluated = run("evaluate m.json loans.csv").out
    for out in (fitted, evaluated):
        assert re.search("cost per row +flagged +caught +AUC", out) and "accuracy" not in out
    is_flagged, is_bad = saved().predict(loans[0]) == "bad", loans[1] == "bad"
    cost = np.mean((is_flagged != is_bad) * np.where(is_bad, 5, 1))
    own, baseline = (line.split()[-4:] for line in evaluated.splitlines()[1:3])
    assert float(own[0]) == pytest.approx(cost, rel=1e-3)
    assert own[1:3] == [f"{is_flagged.mean():.1%}", f"{is_flagged[is_bad].mean():.1%}"]
    assert float(baseline[0]) == pytest.approx(min(5 * is_bad.mean(), 1 - is_bad.mean()), rel=1e-3)


def test_a_class_of_no_weight_does_not_stop_the_scores_of_a_cut_off(run):
    table = applicants(0, 300).assign(n=1)
    table.loc[:9, ["loan", "n"]] = "apart", 0
    table.to_csv("t.csv", index=False)
    assert "cost per row" in run("fit t.csv -t loan --weight n --cv 2 --costs bad=5").out


@pytest.mark.parametrize("flag", ["", "--group customer"])
def test_copies_and_customers_do_not_flatter_the_score(run, flag):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((150, 4)).round(3), columns=[*"abcd"])
    table = table.assign(y=rng.choice([*"pq"], 150)).loc[np.repeat(range(150), 6)]
    if flag:
        table = table.assign(customer=table.index, visit=rng.random(900))
    table.to_csv("t.csv", index=False)
    out = run(f"fit t.csv -t y --penalty 0.1 {flag}").out
    assert accuracy(out) < 62
    assert "customer" not in out.partition("-fold")[0]


def test_monitor_finds_the_month_that_drifted(run, loans):
    run("fit loans.csv -t loan --cv 0 -o m.json")
    later = applicants(1, 2000).assign(
        day=np.repeat(["2025-01-03", "2025-01-20", "2025-02-01", "2025-02-09"], 500)
    )
    later.loc[1000:, "loan"] = "bad"
    later.loc[1900:, "loan"] = None
    later.to_csv("later.csv", index=False)
    january, february = run("monitor m.json later.csv --by day --period month -o m.csv").out.split(
        "\n\n"
    )
    assert january.startswith("day 2025-01") and "have drifted" not in january
    assert february.startswith("day 2025-02") and "have drifted" in february
    expected = saved().monitor(later, later["loan"], later["day"].str[:7])
    np.testing.assert_allclose(pd.read_csv("m.csv")[["psi", "rate"]], expected[["psi", "rate"]])
    later.drop(columns="loan").to_csv("blind.csv", index=False)
    assert "rate" not in run("monitor m.json blind.csv").out


@pytest.mark.parametrize("kind", ["list", "scorecard"])
def test_what_if_adds_the_librarys_changes(run, loans, kind):
    run(f"fit loans.csv -t loan --cv 0 -o m.json --threshold 0.3 --model {kind}")
    table = run("what-if m.json loans.csv --to GOOD --fixed Records").table()
    expected = saved().what_if(loans[0], "good", ["records"])
    assert table["changes"].tolist() == expected["description"].tolist()
    assert table["changes"].str.startswith("income from").any()


@pytest.mark.slow
def test_stability_is_printed_and_reported(run, loans):
    out = run("fit loans.csv -t loan --cv 0 --stability --report r.html").out
    first = rule_stability(CuboidClassifier(), *loans)["stability"][0]
    assert re.search(rf"# 0 +{first:.1%}", out)
    assert f'"Recurs">{first:.0%}' in Path("r.html").read_text(encoding="utf-8")


def test_evaluate_sets_the_training_rate_beside_the_new_one(run, loans):
    run("fit loans.csv -t loan --cv 0 -o m.json --pos-label bad")
    applicants(1).assign(loan="good", n=2).to_csv("later.csv", index=False)
    out = run("evaluate m.json later.csv --weight n --report r.html").out
    first = saved().evaluate(applicants(1), ["good"] * 1500).iloc[0]
    assert re.search(rf"0  bad +{first.rows} +0.0% .* {first.training_rate:.1%}", out)
    assert "precision" not in out


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--pos-label bda", 1, "Did you mean 'bad'?"),
        ("--monotone income", 1, "form like income=-1"),
        ("--monotone incme=1", 1, "Did you mean 'income'?"),
        ("--monotone income=-1", 1, "--monotone needs --pos-label"),
        ("--monotone income=2", 1, "not '2'"),
        ("--costs bad=much", 1, "takes numbers"),
        ("--budget 0.1 --threshold 0.5", 2, "only one of"),
        ("--threshold 0 --model forest", 1, "--threshold needs --model list or scorecard"),
        ("--no-linear-terms", 1, "does not apply"),
        ("--fixed-rules nowhere.txt", 1, "no file"),
        ("--group loan", 1, "both the --target and the --group"),
    ],
)
def test_a_wrong_setting_is_named(run, loans, flags, code, message):
    result = run(f"fit loans.csv -t loan {flags}", code=code)
    assert message in result.err and not result.out


def test_fit_learns_a_list_for_its_budget(run, loans):
    printed = run("fit loans.csv -t loan --budget 0.1 --pos-label bad -o m.json").out
    assert "Budget 0.1: the rules were learned to fill it." in printed
    assert {rule.output for rule in saved()} == {"bad"}
    assert 0.08 < 1 - saved().default.tally.n_rows / saved().to_frame()["rows"].sum() <= 0.1


@pytest.mark.parametrize("codes", ["months=-7,40", "-7,40"])
def test_fit_takes_codes_a_loss_and_bands_for_a_scorecard(run, codes):
    months = [-7, *range(50)] * 20
    pd.DataFrame({"months": months, "cost": [9 if m < 0 else 2 + (m > 24) for m in months]}).to_csv(
        "costs.csv", index=False
    )
    Path("bands.txt").write_text("IF months > 24", encoding="utf-8")
    flags = f"--special-values={codes} --loss poisson --fixed-rules bands.txt --cv 0"
    run(f"fit costs.csv -t cost --task regression --model scorecard {flags} -o m.json")
    assert (saved().loss, saved().schema.fields[0].special_values) == ("poisson", (-7, 40))
    assert saved().predict({"months": [-7, 3, 30]}) == pytest.approx([9, 2, 3], rel=0.02)


def test_monitor_names_an_emptied_and_a_renamed_column(run, loans):
    run("fit loans.csv -t loan --cv 0 -o m.json --model scorecard")
    later = applicants(1, 600).drop(columns="loan")
    later.assign(income=np.nan, records=later.records + " (new)").to_csv("later.csv", index=False)
    result = run("monitor m.json later.csv")
    assert re.findall(r"(\w+) +[\d.]+ +a large shift", result.out) == ["records", "income"]
    assert "income is missing" in result.out
    table = run("monitor m.json later.csv --columns -o -").table()
    assert set(table["column"]) == set(saved().columns)


def test_monitor_sees_no_shift_in_small_weeks(run, loans):
    run("fit loans.csv -t loan --cv 0 -o m.json --model scorecard")
    applicants(1, 1000).assign(week=np.arange(1000) // 50).to_csv("later.csv", index=False)
    text = run("monitor m.json later.csv --by week").out
    assert text.count("\nweek ") == 19
    assert "within chance" in text
    assert sum("shift" in week for week in text.split("\n\n")) <= 1


@pytest.mark.parametrize("kind", ["list", "scorecard"])
def test_fit_says_how_to_ignore_a_column_that_gives_the_target_away(run, loans, kind):
    X, y = loans
    X.assign(**{"written off": X.income * (y == "bad")}, loan=y).to_csv("t.csv", index=False)
    command = f"fit t.csv -t loan --cv 0 --model {kind}"
    [advice] = re.findall(r"written off alone nearly .* with (--ignore .*)", run(command).out)
    assert "nearly decides" not in run(command, *shlex.split(advice)).out


def test_predict_adds_as_many_reasons_as_asked(run, loans):
    run("fit loans.csv -t loan --cv 0 -o m.json --model scorecard")
    table = run("predict m.json loans.csv --n-reasons 2").table()
    added = ["prediction", "probability_bad", "points", "reason_1", "reason_2", "flags"]
    assert list(table)[4:] == added


def test_predict_adds_a_regressions_intervals(run, loans):
    run("fit loans.csv -t income --cv 0 -o m.json")
    table = run("predict m.json loans.csv --interval 0.8").table()
    assert list(table)[4:] == ["prediction", "low", "high", "rule"]
    expected = saved().predict_interval(loans[0].assign(loan=loans[1]), 0.8)
    np.testing.assert_allclose(table[["low", "high"]].astype(float), expected)
