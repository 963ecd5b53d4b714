"""The workbook, and through its unrounded numbers the tables that it shares with the page."""

import json
import re
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import workbooks
from policy_models import CARD, FLOORED, LENDER, LIST, PETS, PRICES, bureau, counted, loans
from sklearn import metrics

from cuboidrules import CuboidClassifier, RuleList, Scorecard, from_json


@pytest.fixture
def book(tmp_path):
    """Writes a model's workbook, and reads its sheets back."""

    def book(model, *table):
        model.to_excel(tmp_path / "book.xlsx", *table)
        return workbooks.sheets(tmp_path / "book.xlsx")

    return book


def check_cutoff(line, flagged, is_bad):
    (passed, alarms), (missed, caught) = metrics.confusion_matrix(is_bad, flagged)
    expected = {
        "Flagged share": flagged.mean(),
        "Share of events caught": caught / is_bad.sum(),
        "Events caught": caught,
        "False alarms": alarms,
        "Events missed": missed,
        "Rate among flagged": is_bad[flagged].mean() if flagged.any() else "",
        "Rate among the rest": missed / (missed + passed) if not flagged.all() else "",
        "Cost": 5 * missed + alarms,
        "Cost per row": (5 * missed + alarms) / len(is_bad),
    }
    assert line[list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("is_scaled", [False, True])
def test_a_scorecard_s_cut_offs_are_counted_as_it_would_decide(book, is_scaled):
    card, (X, y) = Scorecard.from_text(LENDER).recount(*bureau()), bureau(1000, seed=1)
    card = (card.scaled().recount(*bureau()) if is_scaled else card).decide(costs={"bad": 5})
    sheets, is_bad = book(card, X, y), y == "bad"
    rows = X.assign(points=card.points(X))
    is_young, is_spared = X.age < 21, (X.home == "owner") & (X.months == -7)
    cutoffs = sheets["Cut-offs"]
    for _, line in cutoffs.iterrows():
        check_cutoff(line, is_young | (rows.eval(line["Flags"]) & ~is_spared), is_bad)
    [(_, own)] = cutoffs.query("Note == 'in use'").iterrows()
    check_cutoff(own, card.predict(X) == "bad", is_bad)
    assert cutoffs["Flagged share"].is_monotonic_increasing

    bands = sheets["Score bands"]
    assert bands.Band.tolist() == card.monitor(X).conditions.tolist()
    assert bands.Band.tolist() == sheets["Population stability"].Band.tolist()
    edges = set(re.findall(r"-?\d+", " ".join(bands.Band)))
    is_further = ~cutoffs.Flags.str.split().str[-1].isin(edges) & (cutoffs.Note != "in use")
    assert len(cutoffs) == len(edges) + 4
    by_points = [rows.eval(flags).mean() for flags in cutoffs.Flags[is_further]]
    assert by_points == pytest.approx([0.01, 0.02, 0.05], abs=0.015)
    risks = card.predict_proba(X)[:, 0]
    for band, n_rows, _, rate, predicted in bands.to_numpy():
        inside = rows.eval(band)
        expected = inside.sum(), is_bad[inside].mean(), risks[inside].mean()
        assert (n_rows, rate, predicted) == pytest.approx(expected)

    summary = sheets["Summary"].set_index("Item")
    assert summary["This table"]["Cost per row"] == pytest.approx(own["Cost per row"])
    assert summary["This table"]["Gini"] == pytest.approx(
        2 * metrics.roc_auc_score(is_bad, risks) - 1
    )
    single = min(5 * is_bad.mean(), 1 - is_bad.mean())
    assert float(summary.Details["Cost per row"].split()[-1]) == pytest.approx(single, abs=1e-4)
    assert sheets["Rules"]["Knock-out to"].tolist()[:3] == ["bad", "good", ""]


def test_a_list_s_cut_offs_add_one_rule_at_a_time(book):
    rules, (X, y) = counted("list").decide(costs={"bad": 5}), loans(1000, seed=1)
    cutoffs, risks = book(rules, X, y)["Cut-offs"], rules.predict_proba(X)[:, 0]
    for (_, line), least in zip(cutoffs.iterrows(), [2, *np.unique(risks)[::-1]], strict=True):
        check_cutoff(line, risks >= least, y == "bad")
    assert cutoffs.Flags.tolist()[:2] == ["no row", "rule 0"]
    [(_, own)] = cutoffs.query("Note == 'in use'").iterrows()
    check_cutoff(own, rules.predict(X) == "bad", y == "bad")


def test_thens_that_follow_no_cut_off_have_a_line_of_their_own(book):
    rules = RuleList.from_text(LIST.replace("2 THEN good", "2 THEN bad"))
    cutoffs = book(rules, *loans(2000))["Cut-offs"]
    assert cutoffs.query("Note == 'in use'").Flags.tolist() == ["rules 0, 3"]
    assert "rules 0 to 2" in set(cutoffs.Flags) and "Cost" not in cutoffs


def test_bands_hold_the_evidence_of_their_rows(book):
    card, (X, y) = counted("card"), loans(3000, seed=1)
    sheets, is_bad = book(card, X, y), y == "bad"
    bands = sheets["Bands"].query("Column != 'records'")
    assert len(bands) == 13
    for _, band, _, *figures in bands.to_numpy():
        inside = X.eval(band)
        bad, good = inside[is_bad].mean(), inside[~is_bad].mean()
        woe = np.log(good / bad)
        expected = inside.sum(), is_bad[inside].mean(), woe, (good - bad) * woe
        assert figures == pytest.approx(expected)
    note = sheets["Rules"].Note.iloc[-1]
    assert f"Rate {is_bad[X.seniority < 1].mean():.0%} where 0 <= seniority < 1" in note


def test_drift_names_the_column_that_was_rescaled(book):
    card, (X, y) = counted("card"), loans(1000, seed=1)
    X["seniority"] *= 12
    sheets = book(card, X, y)
    drift = sheets["Drift by column"].set_index("Column")
    expected = card.monitor(X, columns=True).groupby("column").psi.sum()
    assert drift.PSI.to_dict() == pytest.approx(expected.to_dict())
    assert drift.Verdict.tolist() == ["a large shift", "stable", "stable"]
    assert set(sheets["Shifted columns"].Column) == {drift.index[0]} == {"seniority"}
    assert "Drift by column" not in book(card)


def test_a_line_of_many_classes_gives_the_mean_steps_of_its_classes(book):
    card, (X, _) = Scorecard.from_text(PETS), bureau(600)
    y = card.predict(X)
    steps, rules = card.apply(X)[:, 1], book(card, X, y)["Rules"]
    assert re.findall(r"\d\.\d+", rules.Note.iloc[-1]) == [
        f"{mean:.3g}" for mean in (steps.mean(), steps[y == "fish"].mean())
    ]
    assert rules["Points for fish"].tolist() == [0, -10, 0, 4]


@pytest.mark.parametrize("text", [LENDER, PETS, PRICES, FLOORED, "START at 3"])
def test_every_kind_of_scorecard_has_a_workbook_counted_or_not(book, text):
    card, (X, _) = Scorecard.from_text(text), bureau(300)
    y = card.predict(X)
    assert list(book(card)) == ["Summary", "Rules"]
    for sheets in (book(card, X, y), book(card.recount(X[:150], y[:150]), X, y)):
        assert sorted(sheets["Rules"].Rule) == sorted(card.to_frame().conditions)
        assert ("Bands" in sheets) == (text in (LENDER, PRICES, FLOORED))
    if text == PRICES:
        assert sheets["Rules"].Factor.tolist() == [120, 1.12, 0.95, 2]


def test_a_scorecard_without_counts_by_column_asks_for_them(book):
    document = json.loads(counted("card").to_json()) | {"version": 2}
    del document["model"]["counts"]["by_column"], document["model"]["provenance"]["band_rows"]
    card = from_json(json.dumps(document))
    sheets = book(card)
    assert "Bands" not in sheets and "Cut-offs" in sheets
    assert "recount" in sheets["Summary"].set_index("Item").Details["Bands"]
    assert "recount" in card.to_html()
    assert {"Bands", "Population stability"} <= set(book(card, *loans(500, seed=1)))


@pytest.mark.parametrize(
    "model",
    [
        RuleList.from_text("IF x > 100 THEN 90000.5 ELSE 20.5"),
        Scorecard.from_text("START at 20\nIF x > 100 THEN +90000"),
    ],
    ids=["list", "scorecard"],
)
def test_no_mean_of_one_customer_is_shown_however_many_rows_it_has(book, model):
    model = model.recount(pd.DataFrame({"x": np.arange(200.0)}), np.arange(200.0))
    who = np.r_[np.arange(60), 150].repeat(9)
    new_X = pd.DataFrame({"customer_id": who + 1000, "x": who + np.linspace(0, 0.5, len(who))})
    new_y = np.where(who == 150, 987654.0, new_X.x)
    sheets = book(model, new_X, new_y)
    assert 9 in set(sheets["Population stability"].Rows)
    assert not any("98765" in sheet.to_csv() for sheet in sheets.values())
    assert "987,654" not in model.to_html(new_X, new_y)


@pytest.mark.parametrize(
    "text",
    ["=1+1", "+34", "@x", "https://example.com", "007", "{=A1}", "<r>a</r>", "_x0041_", "a\x01b"],
)
def test_text_stays_text(book, tmp_path, text):
    quoted = json.dumps(text)
    rules = RuleList.from_text(f"IF {quoted} = a THEN {quoted} ELSE z")
    X, y = pd.DataFrame({text: ["a", "b"] * 20}), [text, "z"] * 20
    sheets = book(rules.recount(X, y), X[1:], y[1:])
    assert sheets["Drift by column"].Column.tolist() == [text]
    assert sheets["Rules"].Then[0].endswith(text if text.isprintable() else '"')
    with ZipFile(tmp_path / "book.xlsx") as archive:
        pages = [archive.read(name) for name in archive.namelist() if "/sheet" in name]
    assert len(pages) == len(sheets)
    for page in pages:
        assert not re.search(rb"<f[ >]|<hyperlink|<r>", page)
        assert all(part in page for part in (b"<autoFilter", b'state="frozen"', b"customWidth"))


def test_a_workbook_is_written_whole_or_not_at_all(tmp_path):
    (path := tmp_path / "book.xlsx").write_text("old")
    with pytest.raises(ValueError, match="too long"):
        RuleList.from_text(f"IF a = {'x' * 40_000} THEN b ELSE c").to_excel(path)
    with pytest.raises(ValueError, match=r"must end in \.xlsx"):
        Scorecard.from_text(CARD).to_excel(tmp_path / "book.csv")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("book.xlsx", "old")]


def test_unused_columns_are_listed(book, customers):
    rules = CuboidClassifier().fit(*customers).rules_
    assert book(rules)["Summary"].query("Item == 'Unused column'").Details.tolist() == ["region"]
    assert "Unused columns (1): region." in rules.to_html()
