"""`cuboidrules what-if`, with directions and bounds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuboidrules import RuleList, from_json

pytestmark = pytest.mark.slow  # The first call compiles a kernel.


@pytest.fixture
def ask(run):
    rules = RuleList.from_text("""
        IF 10 < "debt, total" < 20 AND opened >= 2024-05-01 THEN bad
        ELSE good""")
    Path("m.json").write_text(rules.to_json(), encoding="utf-8")
    Path("row.csv").write_text('"debt, total",opened\n12,2024-05-10\n', encoding="utf-8")
    return lambda *flags, code=0: run("what-if m.json row.csv", *flags, code=code)


@pytest.mark.parametrize(
    ("flags", "ending"),
    [
        (["--directions", "debt, total=up,Opened=1"], "from 12 to 20"),
        (["--fixed", "opened", "--bounds", "debt, total=-5:3"], "from 12 to 3"),
        (["--bounds", "debt, total=11:19,opened=:2024-03-02"], "to 2024-03-02"),
        (["--bounds", "opened=2024-01-01 08:00:2024-04-02 12:30,debt, total=12:12"], "04-02"),
        (["--bounds", "opened=2024-05-02:", "--bounds", "debt, total=11:19"], "would do it"),
    ],
)
def test_limits_are_read(ask, flags, ending):
    assert ask(*flags).table().changes[0].endswith(ending)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--directions", "opened=later"], "--directions takes 1 (or up)"),
        (["--directions", "opend=1"], "Did you mean 'opened'"),
        (["--bounds", "opened"], "--bounds takes a form like"),
        (["--bounds", "opened=1:2:3"], "--bounds takes a form like"),
        (["--bounds", "opened=0:9"], "bounds gives 'opened'"),
        (["--bounds", "debt, total=9:0"], "low end is above"),
    ],
)
def test_bad_limits_are_named(ask, flags, message):
    assert message in ask(*flags, code=1).err


def test_the_new_probability_is_written(run, model, customers):
    table = run("what-if model.json customers.csv --to no --directions age=1").table()
    rules = from_json(Path("model.json").read_text(encoding="utf-8"))
    expected = rules.what_if(customers, "no", directions={"age": 1})
    assert table.changes.tolist() == expected.description.tolist()
    np.testing.assert_allclose(table.probability.astype(float), expected.probability, atol=1e-4)


@pytest.mark.parametrize("dtype", [int, bool])
def test_a_one_hot_group_changes_as_one_column(run, dtype):
    home = pd.Series(["family", "own", "rent"] * 50)
    table = pd.get_dummies(home, prefix="home", dtype=dtype).assign(y=home == "rent")
    table.to_csv("homes.csv", index=False)
    run("fit homes.csv --target y --cv 0 --out m.json")
    changes = run("what-if m.json homes.csv --directions home_family=down").table().changes
    assert changes[2] == "home from rent to own"


@pytest.mark.parametrize("dtype", [int, bool])
def test_a_one_hot_member_that_no_rule_tests_is_named(run, dtype):
    rng = np.random.default_rng(0)
    home = pd.Series(rng.choice(["own", "rent", "family"], 900))
    table = pd.get_dummies(home, "home", dtype=dtype)
    table["loan"] = np.where(rng.random(900) < np.where(home == "own", 0.05, 0.9), "bad", "good")
    table.to_csv("homes.csv", index=False)
    run("fit homes.csv -t loan --cv 0 -o m.json")
    changes = run("what-if m.json homes.csv --to good").table()["changes"]
    assert set(changes[home == "rent"]) == {"home from rent to own"}
