import os
import subprocess
import sys
from pathlib import Path

import pytest

import cuboidrules
from cuboidrules.cli.advice import PARAMETERS, REMEDIES, in_flags


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("fit customers.csv -t chrun", 1, "Did you mean 'churn'?"),
        ("fit customers.csv -t churn --ignore aeg", 1, "Did you mean 'age'?"),
        ("fit customer.csv -t churn", 1, "Did you mean 'customers.csv'?"),
        ("fit customers.csv -t churn --ignore churn", 1, "both ignored"),
        ("fit customers.csv -t churn --ignore zip,age,spend,plan", 1, "No column is left"),
        ("fit customers.csv -t churn --task regression", 1, "needs numbers"),
        ("fit customers.csv -t churn --number plan", 1, "is not a number"),
        ("fit customers.csv -t churn --lists 3", 1, "--lists does not apply"),
        ("fit customers.csv -t churn --cv 1", 2, "--cv"),
        ("fit customers.csv -t churn --out ./customers.csv", 1, "never overwritten"),
        ("fit customers.csv -t churn --out nowhere/m.json", 1, "no folder"),
        ("fit customers.csv -t churn --out a --report a", 1, "same path"),
        ("fit . -t churn", 1, "Parquet files"),
        ("fit customers.csv", 2, "--target"),
        ("fti", 2, "Did you mean 'fit'?"),
        ("predict model.json customers.csv --out model.json", 1, "never overwritten"),
        ("predict model.json customers.csv --out scored.xls", 1, "Choose .csv"),
        ("predict customers.csv model.json", 1, "customers.csv"),
        ("evaluate model.json customers.csv -t plan", 1, "cannot be their target"),
        ("export model.json --to pmml --dialect mysql", 1, "does not apply"),
        ("export model.json --to sql --label yse", 1, "Did you mean 'yes'?"),
        ("export model.json --to word", 2, "'sql'"),
        ("cluster customers.csv --method kmeans --set colour=3", 1, "takes no colour"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(run, model, line, code, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line, code=code)
    assert result.out == ""
    assert result.err.splitlines()[-1].startswith("Error: ")
    assert message in result.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_input_is_not_overwritten_through_a_link(run, model):
    Path("link.csv").symlink_to("customers.csv")
    assert "never overwritten" in run("predict model.json customers.csv -o link.csv", code=1).err


def test_infinity_is_learned_from(run):
    Path("t.csv").write_text("x,y\n" + "1,a\n-inf,b\n2,a\n" * 20)
    run("fit t.csv -t y --cv 0 -o m.json")
    assert run("predict m.json t.csv").table()["prediction"].tolist() == [*"aba"] * 20


def test_version_and_help(run):
    assert cuboidrules.__version__ in run("--version").out
    assert "predict" in run("").out


@pytest.mark.parametrize(
    ("line", "unloaded"),
    [("--help", {"numpy", "pyarrow"}), ("predict model.json customers.csv", {"sklearn"})],
)
def test_a_process_loads_only_what_its_command_needs(model, line, unloaded):
    source = str(Path(cuboidrules.__file__).parents[1])
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "cuboidrules", *line.split()],
        env=os.environ | {"PYTHONPATH": source},
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {entry.rpartition("|")[2].strip() for entry in process.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & unloaded


@pytest.mark.parametrize("words", [*REMEDIES, *PARAMETERS])
def test_the_library_still_says_what_the_command_turns_into_flags(words):
    files = Path(cuboidrules.__file__).parent.rglob("*.py")
    assert any(words in path.read_text("utf-8") for path in files if path.parent.name != "cli")


def test_advice_leaves_the_names_of_columns_alone():
    advice = "monotonic_cst names 'min_rows', which is beside max_rows and old_max_rules."
    assert in_flags(advice) == advice.replace("monotonic_cst", "--monotone")
