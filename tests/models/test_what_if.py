"""`what_if`: the changes always work, none is nearer, and the new values make sense."""

import datetime
import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from policy_models import CARD, LIST, loans

from cuboidrules import (
    CuboidClassifier,
    CuboidScorecardClassifier,
    RuleList,
    Scorecard,
    from_json,
)
from cuboidrules.analysis.one_hot import one_hot_groups
from cuboidrules.models.printed import with_provenance
from cuboidrules.models.provenance import ColumnScale, OneHot

pytestmark = pytest.mark.slow  # The first call compiles a kernel.


def applied(X, frame):
    """The rows that have changes, with them. Cells go in as they are: no column changes type."""
    X = X.copy()
    for label, changes in frame.changes.dropna().items():
        for column, value in changes.items():
            X.loc[label, column] = value
    return X[frame.changes.notna()]


def assert_works(model, X, **question):
    frame = model.what_if(X, **question)
    changed = applied(X, frame)
    assert changed.dtypes.equals(X.dtypes)
    assert list(model.predict(changed)) == list(frame.to[changed.index])
    return frame


def random_model(rng, kind, flags=""):
    """Tangled rules on four columns of the digits 0 to 5, with weights and an exponent."""

    def bound(column):
        return 0.5 if column in flags else rng.integers(1, 5)

    def conditions():
        signs = ["<", "<=", ">", ">=", "<", ">"]
        columns = rng.choice(list("abcd"), rng.integers(1, 4), replace=False)
        return " AND ".join(f"{c} {rng.choice(signs)} {bound(c)}" for c in columns)

    if kind == "list":
        rules = [f"IF {conditions()} THEN {rng.choice(list('xyz'))}" for _ in range(8)]
        model = RuleList.from_text("\n".join([*rules, "ELSE x", "USING classes: x, y, z"]))
    else:
        size = rng.choice([9, 400])
        terms = [f"IF {conditions()} THEN {rng.integers(-size, size):+}" for _ in range(9)]
        line = "1 of b, from 0 to 1" if flags else "2 of b, from 1 to 5"
        terms.append(f"FOR EACH {line}, ADD {rng.integers(-size, size):+}")
        ending = f"PREDICT x IF points >= {rng.integers(-size, size)} ELSE y"
        model = Scorecard.from_text("\n".join(["START at 0 points for x", *terms, ending]))
    scales = tuple(ColumnScale(c, rng.random() + 0.1, 5.0, whole=True) for c in "abcd")
    facts = replace(model.provenance, scales=scales, p=float(rng.choice([1, 2])))
    return replace(model, provenance=facts)


def random_limits(rng, X, grid):
    """A question's limits, and the rows of the grid that each row of X may become under them."""
    limits = {"fixed": [], "directions": {}, "bounds": {}}
    is_open = np.ones((len(X), len(grid)), bool)
    for name in grid:
        old, new = X[[name]].to_numpy(), grid[name].to_numpy()
        if rng.random() < 0.1:
            limits["fixed"].append(name)
            is_open &= new == old
        if rng.random() < 0.4:
            way = limits["directions"][name] = rng.integers(-1, 2)
            is_open &= way * (new - old) >= 0
        if rng.random() < 0.3:
            low, high = limits["bounds"][name] = sorted(rng.choice(new, 2))
            is_open &= (new == old) | ((low <= new) & (new <= high))
    return limits, is_open


@pytest.mark.parametrize("kind", ["list", "scorecard"])
@pytest.mark.parametrize("is_limited", [False, True])
def test_no_row_of_that_class_is_nearer(kind, is_limited):
    rng = np.random.default_rng(0)
    grid = pd.DataFrame(itertools.product(range(6), repeat=4), columns=list("abcd"))
    for _ in range(40):
        model, X = random_model(rng, kind), grid.sample(40, random_state=rng)
        fixed, to = list("abcd"[: rng.integers(3)]), rng.choice([None, "x", "y"])
        gaps = abs(X.to_numpy()[:, np.newaxis] - grid.to_numpy()) / 5
        limits, is_allowed = {"fixed": fixed}, ~gaps[..., : len(fixed)].any(axis=2)
        if is_limited:
            limits, is_allowed = random_limits(rng, X, grid)
        frame = model.what_if(X, to=to, **limits)
        weights, p = [scale.weight for scale in model.provenance.scales], model.provenance.p
        everywhere = model.predict(grid)
        is_goal = everywhere == to if to else everywhere != model.predict(X)[:, np.newaxis]
        is_open = is_goal & is_allowed
        nearest = np.where(is_open, (gaps**p @ weights) ** (1 / p), np.inf).min(axis=1)
        assert list(frame.distance.fillna(np.inf)) == pytest.approx(list(nearest))
        assert list(frame.changes.isna()) == list(np.isinf(nearest))
        changed = applied(X, frame)
        assert changed.empty or list(model.predict(changed)) == list(frame.to[changed.index])
        places = changed.to_numpy() @ [216, 36, 6, 1]
        assert is_allowed[frame.changes.notna(), places].all()


def mixed(n_rows, seed):
    rng = np.random.default_rng(seed)
    u = rng.random((9, n_rows))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta((u[2] * 700).astype(int), "D")
    X = pd.DataFrame(
        {
            "count": (u[0] * 30).astype(int),
            "ratio": np.where(rng.random(n_rows) < 0.1, np.nan, u[1]).astype(np.float32),
            "opened": days,
            "grade": pd.cut(u[3], np.linspace(0, 1, 5), labels=list("DCBA")),
            "share": [f"{share:.1%}" for share in u[4]],
            "price": [f"${price:,.2f}" for price in u[5] * 4000],
            "town": [f"town {int(code)}" for code in u[6] ** 3 * 50],
            "owner": u[7] > 0.5,
            "wait": pd.to_timedelta((u[8] * 500).astype(int), "min"),
        }
    )
    risk = (u[[0, 1, 2, 3, 4, 5, 7, 8]] > 0.5).sum(axis=0) + 2 * (X.town == "town 0")
    return X, np.where(risk + X.ratio.isna() + rng.normal(0, 0.3, n_rows) > 4.5, "bad", "good")


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_changes_work_on_every_kind_of_column_in_rows_that_training_never_had(learner):
    rules = learner(pos_label="bad").fit(*mixed(3000, 0)).rules_.decide(threshold=0.3)
    X = mixed(60, 1)[0].set_axis(range(500, 560))
    X.loc[500:503, ["opened", "grade", "share", "wait"]] = None
    X.loc[504:507, "town"] = "a new town"
    for free in [X.columns, *([name] for name in X)]:
        frame = assert_works(rules, X, fixed=X.columns.difference(free))
        assert all(set(changes) <= set(free) for changes in frame.changes.dropna())
    frame = rules.what_if(X)
    assert frame.changes.notna().all()
    pd.testing.assert_frame_equal(from_json(rules.to_json()).what_if(X), frame)
    pd.testing.assert_series_equal(rules.what_if(X[:1]).distance, frame.distance[:1])


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
def test_the_distance_is_the_estimators_and_the_json_holds_no_rows_value(learner):
    X, y = loans(3000)
    X.loc[0, "income"], X.loc[1, "income"] = 0, 912_345
    estimator, new = learner().fit(X, y), loans(30, seed=1)[0]
    rules = estimator.rules_.decide(threshold=0.2)
    frame, metric = rules.what_if(new), estimator.metric_
    pairs = zip(metric.elementary(new), metric.elementary(applied(new, frame)), strict=True)
    assert list(frame.distance) == pytest.approx([metric.distance(*p) for p in pairs], rel=0.01)
    assert "912345" not in rules.to_json()


@pytest.mark.parametrize(
    ("condition", "cells", "new"),
    [
        ("x <= 100", [80] * 12, 101),
        ("x > 2.5", [7] * 12, 2),
        ("x <= 0.35", [0.1, 0.2, 0.31], 0.351),
        ("x > 0.355", [0.9, 0.8, 0.61], 0.355),
        ("x > 0.1", np.float32([0.9, 0.2]), np.float32(0.099)),
        ("x <= 1e20", [5.5], 1.0000000000000002e20),
        ("x < 2024-03-01", pd.to_datetime(["2024-01-05"]), pd.Timestamp("2024-03-01")),
        ("x >= 2024-03-01", [datetime.date(2024, 5, 1)], datetime.date(2024, 2, 29)),
        ("x >= 2024-03-01", ["25/05/2024"], "2024-02-29"),
        ("x > 1000.125", ["1.500,5", "2000,25"], "1000,1250"),
        ("x = yes", ["yes", "no"], "no"),
        ("x = yes", pd.Categorical(["yes"], ["yes", "no"]), "no"),
        ("x = yes", ["yes"], "other"),
        ("x = True", [True], False),
        ("x = 1", [1, 1], 0),
        ("x = 0", [0, 0], 1),
        ("x >= mid", pd.Categorical(["high"], ["low", "mid", "high"], ordered=True), "low"),
        ("x is missing", [np.nan], 0),
        ("x > 3 or missing", [np.inf, np.nan, *range(10)], 3),
    ],
)
def test_a_new_value_is_round_and_of_the_columns_type(condition, cells, new):
    model = RuleList.from_text(f"IF {condition} THEN bad ELSE good")
    value = assert_works(model, pd.DataFrame({"x": cells})).changes[0]["x"]
    assert value == new
    assert type(value) is type(new)


def test_no_whole_number_lies_in_a_narrow_rule():
    model = RuleList.from_text("IF 2.2 < x < 2.3 THEN good ELSE bad")
    assert model.what_if({"x": range(20)}).changes.isna().all()
    assert 2.2 < model.what_if({"x": [0.5, 900.5]}).changes[0]["x"] < 2.3


def test_a_value_is_removed_only_if_nothing_else_does_it():
    model = RuleList.from_text("IF a is missing THEN good IF b > 1000 THEN good ELSE bad")
    row = {"a": [1.5], "b": [0]}
    assert model.what_if(row).changes[0] == {"b": 1001}
    assert model.what_if(row, fixed="b").changes[0] == {"a": None}


def test_the_frame_says_what_is_needed():
    X = pd.DataFrame({"records": ["yes", "no"], "income": [80, 300], "seniority": [4, 0]})
    card = Scorecard.from_text(CARD)
    frame = card.what_if(X, to="good", fixed=["records", "seniority"])
    assert list(frame) == ["to", "changes", "description", "distance", "probability"]
    assert list(frame.description) == ["income from 80 to 101", "no change is needed"]
    assert list(frame.changes) == [{"income": 101}, {}]
    stuck = card.what_if(X, fixed=X.columns)
    assert list(stuck.to) == ["good", "bad"]
    assert list(stuck.changes) == [None, None]
    assert stuck.distance.isna().all()
    assert card.what_if(X[:0]).empty
    assert RuleList.from_text("ELSE good\nUSING classes: bad, good").what_if(X).changes.isna().all()


def test_an_arrays_columns_go_by_their_printed_names():
    X = np.random.default_rng(0).random((400, 3))
    rules = CuboidClassifier().fit(X, X[:, 1] > 0.5).rules_
    assert all(list(changes) == ["x1"] for changes in rules.what_if(X).changes)
    assert rules.what_if(X, fixed=[1]).changes.isna().all()
    assert_works(rules, pd.DataFrame(X[:9]))


def test_bad_questions_are_named():
    model, X = RuleList.from_text(LIST), loans(5)[0]
    with pytest.raises(ValueError, match=r"to names 'god'.*Did you mean 'good'"):
        model.what_if(X, to="god")
    with pytest.raises(ValueError, match=r"fixed names 'incme'.*Did you mean 'income'"):
        model.what_if(X, fixed=["incme"])
    with pytest.raises(ValueError, match="predicts a number"):
        RuleList.from_text("IF income > 1 THEN 2.5 ELSE 1.5").what_if(X)


def test_a_change_of_money_with_a_currency_code_reads_back():
    rules = RuleList.from_text("IF price > 100 THEN dear\nELSE cheap\nUSING unit of price: USD")
    [changes] = rules.what_if({"price": ["USD 150"]}).changes
    assert changes == {"price": "USD 100"}
    assert rules.predict(changes).tolist() == ["cheap"]


def test_the_probability_is_that_of_the_changed_row():
    X, y = loans(2000)
    for learner in (CuboidClassifier, CuboidScorecardClassifier):
        rules = learner().fit(X, y).rules_.decide(threshold=0.2)
        frame = rules.what_if(X[:200], to="good", fixed=["records", "income"])
        changed = applied(X[:200], frame)
        assert frame.probability.isna().equals(frame.changes.isna())
        assert list(frame.probability.dropna()) == list(rules.predict_proba(changed)[:, 1])
    assert RuleList.from_text(LIST).what_if(X[:5]).probability.isna().all()


# Directions and bounds

LEVELS = pd.Categorical(["mid"], ["low", "mid", "high", "top"], ordered=True)
MAY = pd.to_datetime(["2024-05-10"])


@pytest.mark.parametrize(
    ("condition", "cells", "direction", "bounds", "new"),
    [
        ("10 < x < 20", [12], 0, None, 10),
        ("10 < x < 20", [12], 1, None, 20),
        ("10 < x < 20", [12], 1, (None, 19), None),
        ("10 < x < 20", [12], 0, (24.5, 30), 25),
        ("10 < x < 20", [12.5], -1, (0, 7.125), 7.125),
        ("x > 0.1", np.float32([0.9]), 0, (0.05, 0.05), None),
        ("2024-05-01 <= x < 2024-06-01", MAY, 1, None, pd.Timestamp("2024-06-01")),
        ("x >= 2024-05-01", MAY, -1, (None, "2024-02-03"), pd.Timestamp("2024-02-03")),
        ("x >= 2024-05-01", MAY, 0, (datetime.date(2024, 5, 1), None), None),
        ("mid <= x <= high", LEVELS, 1, None, "top"),
        ("mid <= x <= high", LEVELS, 0, ("mid", "high"), None),
        ("x = True", [True], -1, None, False),
        ("x = True", [True], 1, None, None),
        ("x = True", ["True", "False"], -1, None, "False"),
        ("x = False", [False], 0, (True, None), True),
        ("x = False", [False], 0, (0, 0), None),
        ("x != 0", [3], -1, None, 0),
        ("x < 5 or missing", [np.nan], 1, None, None),
        ("x < 5 or missing", [np.nan], 0, (40, 50), 40),
        ("x is not missing", [1.5], 1, None, None),
        ("x is not missing", MAY, 1, None, None),
        ("x is not missing", [1.5], 0, (None, None), None),
        ("x is not missing", [1.5], 0, (0, None), None),
    ],
)
def test_limits_hold_for_every_kind_of_order(condition, cells, direction, bounds, new):
    model = RuleList.from_text(f"IF {condition} THEN bad ELSE good")
    limits = {"directions": {"x": direction}, "bounds": bounds and {"x": bounds}}
    changes = assert_works(model, pd.DataFrame({"x": cells}), **limits).changes[0]
    assert changes == (None if new is None else {"x": new})


def test_a_special_value_has_no_direction_to_move_in():
    model = RuleList.from_text("IF m > 5 THEN good ELSE bad\nUSING special values of m: -7")
    assert model.what_if({"m": [-7, 2]}, directions={"m": 1}).changes.tolist() == [None, {"m": 6}]
    assert model.what_if({"m": [-7]}, bounds={"m": (9, 9)}).changes[0] == {"m": 9}


def test_limits_name_an_arrays_columns_as_fixed_does():
    X = np.random.default_rng(0).random((400, 3))
    rules = CuboidClassifier().fit(X, X[:, 1] > 0.5).rules_
    for name in (1, "x1"):
        frame = rules.what_if(X, directions={name: 1}, bounds={name: (0.75, None), 0: (0, 1)})
        assert frame.changes.tolist() == [None if high else {"x1": 0.75} for high in X[:, 1] > 0.5]


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"directions": {"incme": 1}}, "directions names 'incme'.*Did you mean 'income'"),
        ({"bounds": {"incme": (0, 1)}}, "bounds names 'incme'"),
        ({"directions": {"records": 1}}, "'records', whose values have no order"),
        ({"bounds": {"town": ("a", "b")}}, "'town', whose values have no order"),
        ({"directions": {"income": "up"}}, "'income' 'up', but takes 1"),
        ({"directions": {"income": 2}}, "'income' 2, but takes 1"),
        ({"directions": ["income"]}, "directions must be a dict"),
        ({"bounds": {"income": 9000}}, "'income' 9000, but takes a pair"),
        ({"bounds": {"income": (9, 1)}}, "'income'.*low end is above"),
        ({"bounds": {"income": ("much", None)}}, "'income'.*cannot hold 'much'"),
        ({"bounds": {"income": (MAY[0], None)}}, "'income'.*cannot hold"),
        ({"bounds": {"income": (np.nan, 1)}}, "'income'.*None is an open end"),
        ({"bounds": {"grade": ("low", "best")}}, "'grade'.*'best'"),
    ],
)
def test_bad_limits_are_named(limits, message):
    X = loans(1)[0].assign(town="Bonn", grade=LEVELS)
    with pytest.raises((ValueError, TypeError), match=message):
        RuleList.from_text(LIST).what_if(X, **limits)


# Codes


def offered(model, X, name):
    return {changes[name] for changes in model.what_if(X).changes.dropna() if name in changes}


def without_codes_and_groups(model):
    scales = tuple(replace(scale, values=()) for scale in model.provenance.scales)
    return with_provenance(model, scales=scales, one_hot=())


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
@pytest.mark.parametrize("codes", [(36, 60), (1, 3, 5), (-2, -1, 0, 2, 3, 8), (0.1, 0.25, 0.7)])
def test_a_coded_column_keeps_to_its_codes(learner, codes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"code": rng.choice(codes, 1500), "income": rng.integers(20, 900, 1500)})
    risk = 0.1 + 0.8 * np.searchsorted(codes, X.code) / (len(codes) - 1)
    rules = from_json(learner().fit(X, rng.random(1500) < risk).rules_.to_json())
    assert set() < offered(rules, X[:3], "code") <= set(codes)
    assert set() < offered(without_codes_and_groups(rules), X, "code") <= set(codes)


def test_typed_rules_take_codes_from_rows_on_both_sides():
    rules = RuleList.from_text("IF term > 48 THEN bad ELSE good")
    assert offered(rules, {"term": [36, 60] * 10}, "term") == {36, 60}
    assert offered(rules, {"term": [60, 72] * 10}, "term") == {48}


@pytest.mark.parametrize("special_values", ["auto", None])
def test_the_gap_beside_a_negative_code_is_not_offered(special_values):
    rng = np.random.default_rng(0)
    months, never = rng.integers(0, 80, 3000), rng.random(3000) < 0.45
    X = pd.DataFrame({"months": np.where(never, -7, months)})
    y = rng.random(3000) < np.where(never, 0.05, 0.8 - months / 120)
    card = CuboidScorecardClassifier(special_values=special_values).fit(X, y).rules_
    typed = RuleList.from_text("IF -4 < months < 30 THEN bad ELSE good")
    for model in (card, typed):
        assert set() < offered(model, X, "months") <= set(range(80))


def test_a_column_that_was_never_negative_stays_so():
    X = loans(500)[0]
    text = "IF income >= 0 THEN bad ELSE good"
    assert RuleList.from_text(text).what_if(X).changes.isna().all()
    edited = RuleList.from_text(
        text, like=CuboidClassifier().fit(X, np.where(X.income > 100, "bad", "good"))
    )
    assert edited.what_if(X[:1]).changes[0] is None


def test_values_of_few_rows_are_not_saved():
    X = pd.DataFrame({"salary": [31_250] * 40 + [52_750] * 40 + [987_654]})
    [scale] = CuboidClassifier().fit(X, X.salary > 40_000).rules_.provenance.scales
    assert scale.values == (31_250, 52_750)
    tiny = pd.DataFrame({"salary": np.arange(16) * 1234 + 30_011})
    [scale] = CuboidClassifier().fit(tiny, tiny.salary > 40_000).rules_.provenance.scales
    assert scale.values == ()


# One-hot groups


def dummies(n_rows=3000, **options):
    rng = np.random.default_rng(0)
    home = rng.choice(["council", "family", "own", "rent"], n_rows)
    job = rng.choice(["clerk", "farmer", "nurse"], n_rows)
    X = pd.get_dummies(pd.DataFrame({"home": home, "job": job}), **options)
    z = -1.5 + 3 * (home == "rent") - 2 * (home == "own") + 2 * (job == "nurse")
    return X, np.where(rng.random(n_rows) < 1 / (1 + np.exp(-z)), "bad", "good")


@pytest.mark.parametrize("learner", [CuboidClassifier, CuboidScorecardClassifier])
@pytest.mark.parametrize("dtype", [int, float, bool])
@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_columns_stay_one_hot(learner, dtype, drop_first):
    X, y = dummies(dtype=dtype, drop_first=drop_first)
    rules = from_json(learner().fit(X, y).rules_.to_json())
    seen = set(X.itertuples(index=False))
    for model, rows in [(rules, X[:40]), (without_codes_and_groups(rules), X[:300])]:
        changed = applied(rows, assert_works(model, rows))
        assert len(changed) == len(rows)
        assert set(changed.itertuples(index=False)) <= seen
    rows = X.loc[:40, list(rules.columns)]
    changed = applied(rows, assert_works(rules, rows))
    assert set(changed.itertuples(index=False)) <= set(X[rows.columns].itertuples(index=False))


@pytest.mark.parametrize("kind", ["list", "scorecard"])
def test_no_allowed_member_is_nearer(kind):
    """`a` to `c` are tested members of a group, and `e` is an untested one."""
    rng = np.random.default_rng(0)
    for _ in range(60):
        is_complete = bool(rng.integers(2))
        states = np.eye(5, 4, dtype=int)[: 5 - is_complete]
        grid = pd.DataFrame([[*s, d] for s in states for d in range(6)], columns=list("abced"))
        model = random_model(rng, kind, flags="abc")
        model = with_provenance(model, one_hot=(OneHot(tuple("abce"), is_complete),))
        limits, is_open = random_limits(rng, grid, grid)
        weights = {s.column: s.weight for s in model.provenance.scales if s.column in model.columns}
        cells, p = grid.to_numpy(), model.provenance.p
        gaps = abs(cells[:, np.newaxis] - cells)
        costs = weights.pop("d", 0) * (gaps[..., 4] / 5) ** p
        costs += sum(weights.values()) * gaps[..., :4].any(axis=2)
        labels = model.predict(grid)
        nearest = np.where(is_open & (labels[:, np.newaxis] != labels), costs, np.inf).min(axis=1)
        frame = model.what_if(grid, **limits)
        assert list(frame.distance.fillna(np.inf)) == pytest.approx(list(nearest ** (1 / p)))
        for row, new in applied(grid, frame).iterrows():
            [place] = np.flatnonzero((cells == new.to_numpy()).all(axis=1))
            assert is_open[row, place]


def test_a_group_is_described_as_one_column():
    X = dummies(200, dtype=int)[0]
    rules = RuleList.from_text("IF home_own = 1 THEN good ELSE bad")
    renter = X.home_rent.idxmax()
    for rows in (X, X[X.home_own == 0]):
        answer = rules.what_if(rows).loc[renter]
        assert answer.description == "home from rent to own"
        assert answer.changes == {"home_rent": 0, "home_own": 1}
    rows = X.drop(columns="home_council")
    answer = rules.what_if(rows, fixed=["home_family", "home_rent"]).loc[X.home_own.idxmax()]
    assert answer.description == "home from own to none of 'family', 'own', 'rent'"


def test_members_may_come_as_text():
    X, y = dummies(dtype=bool)
    rules, limits = CuboidClassifier().fit(X, y).rules_, {"directions": {"job_nurse": 1}}
    frame = assert_works(rules, X[:40].astype(str), **limits)
    assert frame.description.equals(rules.what_if(X[:40], **limits).description)


def test_an_absent_member_can_be_fixed():
    X = dummies(200, dtype=int)[0]
    rules = RuleList.from_text(
        "IF home_own > 0 THEN good ELSE bad",
        CuboidClassifier().fit(X, X.home_own.map({0: "bad", 1: "good"})),
    )
    rows = {"home_own": [0, 1]}
    assert rules.what_if(rows).description.tolist() == [
        "home from another value to own",
        "home from own to council",
    ]
    frame = rules.what_if(rows, fixed="home_council")
    assert frame.description.tolist() == ["no change would do it", "home from own to family"]


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize(("n_levels", "is_shuffled"), [(3, True), (8, True), (60, False)])
def test_groups_are_told_apart_by_their_values(drop_first, n_levels, is_shuffled):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(n_levels, size=(4000, 2)), columns=["a", "b"]).astype(str)
    X = pd.get_dummies(table, drop_first=drop_first).assign(other=rng.random(4000) < 0.3)
    X = X.sample(frac=1, axis=1, random_state=rng) if is_shuffled else X
    groups = one_hot_groups({name: X[name].to_numpy() for name in X}, set(X))
    expected = {OneHot(tuple(X.filter(like=stem)), not drop_first) for stem in ("a_", "b_")}
    assert set(groups) == expected


@pytest.mark.parametrize(("n_flags", "share"), [(3, 0.01), (30, 0.003), (300, 0.005)])
def test_rare_flags_that_never_coincide_are_no_group(n_flags, share):
    rng = np.random.default_rng(0)
    ones = {f"flag{number}": rng.random(2000) < share for number in range(n_flags)}
    ones["flag1"] &= ~ones["flag0"]
    assert one_hot_groups(ones | {"common": rng.random(2000) < 0.5}, {*ones, "common"}) == ()
