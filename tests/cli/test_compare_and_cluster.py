import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from cuboidrules.classical import METHODS
from cuboidrules.cli.compare import _tree_conditions


def rows(text):
    cells = (re.split(r"\s{2,}", line) for line in text.splitlines()[1:])
    return {name: figures for name, *figures in cells}


def test_compare_scores_every_learner_on_fit_s_folds(run, customers):
    result = run("compare customers.csv -t churn --cv 2")
    table, classical = map(rows, result.out.split("\n\n"))
    sources = [name.split()[0] for name in table]
    assert sources == ["cuboid"] * 4 + ["scikit-learn"] * 5 + ["majority"]
    assert list(classical) == [f"{method} clusters" for method in METHODS]
    assert "No result" not in result.err
    fitted = run("fit customers.csv -t churn --cv 2").out.splitlines()[-2].split()[2:]
    assert table["cuboid list"][:3] == fitted
    for name in ("cuboid scorecard", "scikit-learn small tree", "scikit-learn boosting"):
        assert float(table[name][2]) > 0.9
    assert 0.7 < float(table["scikit-learn linear"][2]) < float(table["cuboid list"][2])


def test_compare_regresses_on_dates_booleans_and_gaps(run):
    x = np.arange(80)
    days = pd.date_range("2024-01-01", periods=80).where(x % 9 > 0)
    flags = pd.array(x % 2 == 0, dtype="boolean")
    flags[3] = None
    pd.DataFrame({"day": days, "flag": flags, "x": x, "y": x * 1.5}).to_csv("t.csv", index=False)
    table = rows(run("compare t.csv -t y --cv 2").out)
    assert table.pop("mean baseline")
    assert [float(figures[0]) > 0.7 for figures in table.values()] == [True] * 9


def test_compare_holds_openmp_and_blas_to_one_thread(run, customers, monkeypatch):
    def results(*arguments):
        threads.update(pool["num_threads"] for pool in threadpool_info())
        return [], []

    threads = set()
    monkeypatch.setattr("cuboidrules.cli.compare._results", results)
    with threadpool_limits(2):
        assert "No learner" in run("compare customers.csv -t churn", code=1).err
    assert threads == {1}


def test_a_tree_s_conditions_are_those_of_its_leaves():
    # x <= 0.5; 0.5 < x <= 1.5; 1.5 < x <= 2.5; x > 2.5
    tree = DecisionTreeClassifier().fit([[0], [1], [2], [3]], [0, 1, 0, 1])
    assert _tree_conditions(tree.tree_) == 6


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_two_far_groups(run, method):
    x = np.r_[np.arange(20), 1000 + np.arange(20)] / 10
    table = pd.DataFrame({"x": [f"{value:.2f}" for value in x], "side": ["07"] * 20 + ["08"] * 20})
    table.to_csv("t.csv", index=False)
    result = run(
        f"cluster t.csv --method {method} {'--set eps=0.5' if method == 'dbscan' else '-k 2'}"
    )
    assert result.table().equals(table.assign(cluster=["0"] * 20 + ["1"] * 20))
    assert "Found 2 clusters" in result.err
