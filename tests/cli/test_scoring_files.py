"""A table gives the same predictions in every form, or is refused with the column's name."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from export_runners import ENGINES, exported

from cuboidrules import CuboidClassifier, RuleList, from_json, read_file

N_ROWS = 120
START = pd.Timestamp("2024-01-01")
WORDS = np.array(["NA", "None", "a b", "it's", "é", "x,y", "pro", "PRO"])

# For each kind, the cells for ranks 0 to 7 and, if those are text, the values that exports take.
KINDS = {
    "float": (lambda n: n * 0.1 - 0.3, None),
    "infinite": (lambda n: (n * 1.0).replace({0: -np.inf, 7: np.inf}), None),
    "whole": (lambda n: n.astype("Int64") * 1000, None),
    "boolean": (lambda n: (n > 3).astype("boolean"), None),
    "word": (lambda n: n.map(WORDS.__getitem__), None),
    "zip": (lambda n: n.map("0{}067".format), None),
    "mixed code": (lambda n: n.astype(object).where(n < 4, "4+"), None),
    "category": (lambda n: n.astype("category"), None),
    "band": (lambda n: pd.cut(n, [-1, 1, 3, 5, 7]), None),
    "date": (lambda n: START + pd.to_timedelta(n * 20, unit="D"), None),
    "duration": (lambda n: pd.to_timedelta(n * 7, unit="h"), lambda n: n * 7 * 3600.0),
    "decimal text": (lambda n: n.map("{}.25".format), lambda n: n + 0.25),
    "percent": (lambda n: n.map("{}5%".format), lambda n: (10 * n + 5) / 100),
    "money": (lambda n: n.map("$1,{}00.50".format), lambda n: 1000.5 + 100 * n),
    "date text": (
        lambda n: n.map("2024-01-1{}".format),
        lambda n: START + pd.to_timedelta(n + 9, "D"),
    ),
}


def generated(seed):
    """A table of two kinds, its clean values, and labels that two rules decide."""
    rng = np.random.default_rng(seed)
    names = [list(KINDS)[seed % len(KINDS)], rng.choice(list(KINDS))]
    table, clean, high = {}, {}, []
    for name, kind in zip("ab", names, strict=True):
        ranks, known = pd.Series(rng.integers(8, size=N_ROWS)), rng.random(N_ROWS) > 0.1
        cells, values = KINDS[kind]
        table[name], clean[name] = cells(ranks).where(known), (values or cells)(ranks).where(known)
        high.append((ranks > 3) & known)
    table["row"] = clean["row"] = "filled"
    return pd.DataFrame(table), pd.DataFrame(clean), np.where(high[0] | high[1], "yes", "no")


def storable(table):
    """Parquet and SQL have no column of mixed types, or of intervals."""
    odd = [n for n, c in table.items() if c.dtype == object or "interval" in repr(c.dtype)]
    return table.assign(**{name: table[name].map(str, na_action="ignore") for name in odd})


def save_all(table):
    table.to_csv("t.csv", index=False)
    storable(table).to_parquet("t.parquet")
    spans = table.select_dtypes("timedelta")  # pandas would write them as bare counts of days.
    sheet = table.assign(**{name: table[name].map(str, na_action="ignore") for name in spans})
    sheet.to_excel("t.xlsx", index=False, engine="xlsxwriter")
    return ["t.csv", "t.parquet", "t.xlsx"]


@pytest.mark.parametrize("seed", range(2 * len(KINDS)))
def test_a_frame_and_its_files_give_the_same_predictions(run, seed):
    table, _, y = generated(seed)
    files = save_all(table)
    for trained_on in (table, *map(read_file, files)):
        text = CuboidClassifier(random_state=0).fit(trained_on, y).rules_.to_json()
        assert from_json(text).predict(table).tolist() == y.tolist()
        Path("m.json").write_text(text)
        for file in files:
            assert run(f"predict m.json {file}").table()["prediction"].tolist() == y.tolist()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_export_gives_them_too(seed, engine):
    table, clean, y = generated(seed)
    if engine == "mysql":  # It cannot store infinity.
        clean = clean.replace([-np.inf, np.inf], [-1e300, 1e300])
    rules = CuboidClassifier(random_state=0).fit(table, y).rules_
    given = clean if engine == "python" else storable(clean)
    assert exported(engine, [(rules, "label", None)], given) == [y.tolist()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rate,plan\n12,a\n", "'rate' held percentages"),
        ("rate,plan,rate\n12%,a,90%\n", "several columns named 'rate'"),
        ("rate,plan\n" + "12%,gold\n" * 30, "'plan' holds only symbols"),
    ],
)
def test_a_file_that_means_something_else_is_refused_before_any_row(run, text, message):
    rows = [f"{n}%,{p},{n > 40 and p == 'a'}" for n in range(90) for p in "ab"]
    Path("t.csv").write_text("\n".join(["rate,plan,y", *rows]))
    run("fit t.csv -t y --cv 0 -o m.json")
    Path("new.csv").write_text(text)
    result = run("predict m.json new.csv", code=1)
    assert (message in result.err, result.out) == (True, "")


def test_marks_for_missing_symbols_are_remembered(run):
    Path("t.csv").write_text("job,y\n" + "?,no\nclerk,yes\ncook,yes\nchef,yes\n" * 20)
    run("fit t.csv -t y --cv 0 -o m.json")
    explained = from_json(Path("m.json").read_text()).explain(pd.read_csv("t.csv"))
    assert explained["prediction"][:2].tolist() == ["no", "yes"]
    assert not explained["flags"].astype(str).any()


def test_a_guessed_code_page_is_written_back_as_it_was(run):
    Path("rules.txt").write_text("IF x > 1 THEN yes ELSE no")
    Path("new.csv").write_bytes("city,x\nPlzeň,2\n".encode("cp1250"))
    assert "--encoding" in run("predict rules.txt new.csv -o out.csv").err
    assert "Plzeň,2,yes" in Path("out.csv").read_text("cp1250")


def test_a_shuffled_index_is_left_out_unless_it_is_asked_for(run):
    table = pd.DataFrame({"x": 1.5, "y": np.repeat(["a", "b"], 50)})
    table.sample(frac=0.8, random_state=0).to_csv("t.csv")
    result = run("fit t.csv -t y --cv 0")
    assert "Left out 'column1'" in result.err
    assert "column1" not in result.out
    assert "IF column1" in run("fit t.csv -t y --cv 0 --number column1").out


def by_every_way(run, rules, cells):
    """The predictions for a column `x`, in one batch and row by row, from JSON and from text."""
    for model, saved in [(rules, rules.to_json()), (RuleList.from_text(str(rules)), str(rules))]:
        Path("model").write_text(saved, encoding="utf-8")
        found = [[] for _ in range(7)]
        for batch in [cells, *([cell] for cell in cells)]:
            columns = {"x": batch, "other": ["filled"] * len(batch)}
            frame = pd.DataFrame(columns)
            frame.to_csv("new.csv", index=False)
            tables = [columns, frame.astype("category"), pl.DataFrame(columns), pa.table(columns)]
            for answers, X in zip(found, [*tables, frame, read_file("new.csv")], strict=False):
                answers += model.predict(X).tolist()
            found[-1] += run("predict model new.csv").table()["prediction"].tolist()
        yield from found


BIRTHS = [f"16-Mar-{year}" for year in range(39, 82)]


@pytest.mark.parametrize(
    ("yes", "no", "expected"),
    [
        (["ok"], ["é", "b", "c"], {"OK": "yes", " ok ": "yes", "B": "no"}),
        (["é"], ["a", "b", "c"], {"é ": "yes", "É": "no"}),
        (["a"], ["A", "b", "c"], {"a ": "yes", "A": "no", " A": "no"}),
        ([""], ["a", "b", "c"], {"": "yes", "  ": "yes", "A": "no"}),
        (BIRTHS[:9], BIRTHS[9:], {"01-Jan-25": "yes", "01-Jan-45": "yes", "01-Jan-05": "no"}),
        (["9 kg", "8 kg"], [f"{n} kg" for n in range(20, 40)], {"7kg": "yes", "25": "no"}),
    ],
)
def test_an_answer_depends_on_neither_the_batch_nor_the_way_in(run, yes, no, expected):
    X = pd.DataFrame({"x": (yes + no) * 30, "other": "filled"})
    X.to_csv("t.csv", index=False)
    for table in (X, read_file("t.csv")):
        rules = CuboidClassifier().fit(table, np.where(X.x.isin(yes), "yes", "no")).rules_
        for answers in by_every_way(run, rules, list(expected)):
            assert answers == [*expected.values()] * 2


def test_a_file_s_words_for_a_gap_mean_the_same_to_the_command_and_read_file(run):
    X = pd.DataFrame({"x": [None, "a", "b"] * 30})
    rules = CuboidClassifier().fit(X, np.where(X.x.isna(), "yes", "no")).rules_
    Path("m.json").write_text(rules.to_json())
    Path("new.csv").write_text("x,other\nNA,1\n?,2\na,3\n")
    assert run("predict m.json new.csv").table()["prediction"].tolist() == ["yes", "yes", "no"]
    assert rules.predict(read_file("new.csv")).tolist() == ["yes", "yes", "no"]
