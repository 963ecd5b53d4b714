"""Codes in numeric columns, from finding them to the conditions that are learned."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cuboidrules import (
    CuboidClassifier,
    CuboidRegressor,
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
    from_json,
)
from cuboidrules.estimators import lists
from cuboidrules.tables.reading import read_table
from cuboidrules.tables.special_values import with_special_values

MONTHS = list(range(80)) * 10


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (MONTHS + [-7] * 300 + [-8] * 40 + [-9] * 20, (-9, -8, -7)),
        (MONTHS + [-7] * 300 + [-8], (-7,)),  # One row is not frequent.
        (MONTHS + [-1] * 300, (-1,)),  # A spike, with no gap.
        (MONTHS + [-1] * 10, ()),
        (MONTHS + [999] * 30 + [np.nan] * 30, (999,)),
        (MONTHS + [998] * 30, ()),
        (list(range(100)) * 10, ()),
        (list(range(-6, 6)) * 50, ()),
        (list(range(-40, 40)) * 10 + [-999] * 30, (-999,)),
        ([-1, 0, 1] * 100, ()),
        ([1, 2, 3, 4, 5, 9] * 100, (9,)),
        ([np.nan] * 9, ()),
        ([99, 199, 299, 399, 499, 599, 999] * 100, ()),
        ([49, 79, 100, 149, 199, 250, 999] * 100, ()),
        ([0.99, 1.99, 2.99, 3.99, 4.99, 9.99] * 100, ()),
        ([-0.99, -1.99, -2.99, -3.99, -4.99, -9.99] * 100, ()),
        ([7, 7.5, 8, 8.5, 9.5] * 10 + [9.99] * 200, ()),
        ([0.5, 1.2, 1.7, 2.4, 3.1, 9.99] * 100, (9.99,)),
        (list(range(9)) * 10 + [9] * 200, ()),
        (list(range(8)) * 10 + [9] * 200, (9,)),
        (list(range(99)) * 10 + [99] * 200, (99,)),
        ([-0.12] * 900 + [5.24, 10.6, 15.96, 21.32] * 10, ()),
    ],
)
def test_which_values_are_taken_for_codes(values, codes):
    table = with_special_values(read_table(pd.DataFrame({"x": values})), "auto")
    assert table.fields[0].special_values == codes


def bureau(seed=0):
    """Months since a late payment, where -7 means never and 999 unknown."""
    rng, n_rows = np.random.default_rng(seed), 6000
    months = rng.choice([-7, 999, np.nan, 0], n_rows, p=[0.35, 0.1, 0.05, 0.5])
    months += (months == 0) * rng.integers(0, 80, n_rows)
    X = pd.DataFrame({"months": months, "debt": rng.random(n_rows)})
    effect = np.select(
        [months == -7, months == 999, np.isnan(months)], [-2.5, 1, 0], 1 - months / 20
    )
    return X, effect + X.debt.to_numpy(), rng


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_a_code_stands_outside_a_monotone_range(learner):
    X, log_odds, rng = bureau()
    y = rng.logistic(size=len(X)) < log_odds
    model = learner(monotonic_cst={"months": -1}, pos_label=True).fit(X, y)
    assert "USING special values of months: -7, 999" in str(model.rules_)
    risk = model.predict_proba(X)[:, 1]
    assert roc_auc_score(y, risk) > roc_auc_score(y, log_odds) - 0.02
    swept = model.predict_proba(pd.DataFrame({"months": range(-6, 200), "debt": 0.5}))[:, 1]
    assert np.diff(swept).max() <= 0 < swept[0] - swept[-1]
    assert (from_json(model.rules_.to_json()).predict_proba(X)[:, 1] == risk).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidRegressor])
def test_the_printed_list_decides_the_rows_that_the_search_did(learner, seed, monkeypatch):
    states, search = [], lists.search_list
    monkeypatch.setattr(lists, "search_list", lambda *a: states.append(search(*a)) or states[0])
    X, effect, rng = bureau(seed)
    y = effect + rng.normal(0, seed / 3, len(X))
    codes = {"months": [-7, 999, 40][: 2 + seed % 2]}
    model = learner(special_values=codes).fit(X, y > 0 if learner is CuboidClassifier else y)
    assert (model.apply(X)[states[0].problem.sample.rows] == states[0].deciding).all()


def test_a_line_runs_through_the_quantities_alone():
    X, effect, rng = bureau()
    model = CuboidScorecardRegressor().fit(X, effect + rng.normal(0, 0.2, len(X)))
    assert model.score(X, effect) > 0.995
    assert "IF months = -7 THEN" in str(model.rules_)
    assert "special" not in str(model.set_params(special_values=None).fit(X, effect).rules_)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"month": [-7]}, "names 'month', but X has no such column.*months"),
        ({"kind": [-7]}, "names 'kind', which does not hold numbers"),
        ({"months": ["never"]}, "must be 'auto', None, a list of numbers"),
        ("all", "must be 'auto'"),
        ([np.nan], "must be 'auto'"),
        (range(99), "at most 32"),
    ],
)
def test_bad_special_values_are_named(choice, message):
    X = pd.DataFrame({"months": range(50), "kind": list("ab") * 25})
    with pytest.raises(ValueError, match=f"special_values.*{message}"):
        CuboidClassifier(special_values=choice).fit(X, X.months > 9)
