import io
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from cuboidrules.cli.main import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def table(self, delimiter=","):
        return pd.read_csv(io.StringIO(self.out), sep=delimiter, dtype=str, keep_default_na=False)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, code=0):
        result = Result(main([*line.split(), *more]), *capsys.readouterr())
        assert result.code == code, result.err
        return result

    return run


@pytest.fixture
def customers(run):
    """customers.csv, in which two rules decide churn."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "zip": rng.choice(["01234", "02134", "90210"], 300),
            "age": rng.integers(18, 80, 300),
            "spend": rng.integers(0, 20, 300) * 250.25,
            "plan": rng.choice(["basic", "trial", "pro"], 300),
        }
    )
    leaves = (table.age > 50) & (table.plan == "trial")
    leaves |= (table.zip == "01234") & (table.spend < 2000)
    table["churn"] = np.where(leaves, "yes", "no")
    table.to_csv("customers.csv", index=False)
    return table


@pytest.fixture
def model(run, customers):
    """model.json, fitted on customers.csv."""
    return run("fit customers.csv --target churn --cv 0 --out model.json")
