"""A scorecard's exports are run, and must give its points, probabilities and predictions."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from awkward_rules import scorecards, seeded
from export_runners import ENGINES, PARSED, differing_rows, exported, is_column_name
from hypothesis import Phase, assume, given, settings
from policy_models import FLOORED, LENDER, PETS, PRICES, bureau

from cuboidrules.cuboids.conditions import Interval
from cuboidrules.models.rule import Rule
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule
from cuboidrules.tables.reading import read_table

everywhere = pytest.mark.parametrize("engine", [*ENGINES, *PARSED])


def scorecard(frame, terms, start, classes=None, **settings):
    if classes and len(classes) == 2:
        settings.setdefault("points_for", classes[1])
    return Scorecard(tuple(terms), start, read_table(frame).schema, classes, **settings)


@pytest.mark.slow
@everywhere
@settings(seeded, max_examples=40, phases=[Phase.generate])
@given(example=scorecards())
def test_awkward_scorecards_agree_with_predict(engine, example):
    card, frame = example
    assume(all(is_column_name(engine, name) for name in frame))
    assert not differing_rows(engine, [card], frame)


@everywhere
@pytest.mark.parametrize(
    "text", [LENDER, PRICES, FLOORED, PETS], ids=["two", "times", "floor", "3"]
)
def test_knock_outs_codes_scales_factors_and_floors_agree_with_predict(engine, text):
    card, frame = Scorecard.from_text(text), bureau(150)[0]
    cards = [card, card.scaled(double=15)] if text is LENDER else [card]
    assert not differing_rows(engine, cards, frame)


@everywhere
def test_factors_without_terms_and_knock_outs_among_mixed_labels(engine):
    frame = pd.DataFrame({"x": [0.0, 1.0, np.nan]})
    assert not differing_rows(engine, [scorecard(frame, [], (2.5,), loss="poisson")], frame)
    knock_outs = (Rule((Interval("x", 0.5),), 2),)
    card = scorecard(frame, [], (5, 0, 0), ("a", 2, "c"), knock_outs=knock_outs)
    [labels] = exported(engine, [(card, "label", None)], frame)
    assert list(map(str, labels)) == ["a", "2", "a"]


@everywhere
def test_even_odds_go_to_the_first_class_and_a_cut_off_is_reached_exactly(engine):
    frame = pd.DataFrame({"x": [0.0, 1.0, 2.0, 3.0]})
    card = scorecard(frame, [LinearTerm("x", 0, 3, 1, (1,))], (-1,), ("bad", "good"))
    cards = [card, replace(card, points_for="bad"), replace(card, points_for="bad", cutoff=2)]
    assert exported(engine, [(each, "label", None) for each in cards], frame) == [
        ["bad", "bad", "good", "good"],
        ["good", "bad", "bad", "bad"],
        ["good", "good", "good", "bad"],
    ]


@everywhere
def test_tied_classes_and_tied_costs_go_to_the_first(engine):
    frame = pd.DataFrame({"x": np.arange(-45.0, 46.0)})
    card = scorecard(frame, [LinearTerm("x", -45, 45, 1, (0, 1, 2))], (7, -38, -83), (1, 2, 3))
    by_class = tuple(tuple(c * (i != j) for j in range(3)) for i, c in enumerate([0.6, 0.3, 0.15]))
    by_distance = tuple(tuple(abs(i - j) / 10 for j in range(3)) for i in range(3))
    cards = [card, replace(card, costs=by_class), replace(card, costs=by_distance)]
    assert [card.predict({"x": [0, 1]}).tolist(), cards[1].predict({"x": [20, 21]}).tolist()] == [
        [1, 3],
        [1, 3],
    ]
    assert not differing_rows(engine, cards, frame)


@everywhere
def test_steps_are_whole_although_floats_fall_just_short(engine):
    frame = pd.DataFrame({"x": [*np.arange(-2, 33) / 10, 0.29999, np.nan, np.nan]})
    card = scorecard(frame, [LinearTerm("x", 0, 3, 0.1, (1.0,), missing_as=0.7)], (0.0,))
    [steps] = exported(engine, [(card, "label", None)], frame)
    assert steps == [0, 0, *range(31), 30, 30, 2, 7, 7]


@everywhere
@pytest.mark.parametrize(("lower", "step"), [(0, 0.03), (-2.1, 0.07), (1990.1, 0.1), (-0.5, 0.001)])
def test_float32_takes_the_steps_of_its_decimals(engine, lower, step):
    places = (lower + step * np.arange(61)).round(6)
    frame = pd.DataFrame({"x": [*places, *(places[1:] - step / 10)]})
    card = scorecard(frame, [LinearTerm("x", lower, places[-1], step, (1.0,))], (0.0,))
    for stored in (frame, frame.astype("float32")):
        [steps] = exported(engine, [(card, "label", None)], stored)
        assert steps == card.predict(stored).tolist() == [*range(61), *range(60)]


@everywhere
@pytest.mark.parametrize(
    ("step", "upper", "value", "steps"),
    [
        (1000, 1e9, 99_999_999, 99_999),
        (0.5, 1e7, 999_999.99, 1_999_999),
        (0.1, 1e8, 20_000_000, 200_000_000),
        (0.1, 1000, 0.09999999, 0),
    ],
)
def test_a_value_just_short_of_a_step_does_not_take_it(engine, step, upper, value, steps):
    frame = pd.DataFrame({"x": [value]})
    card = scorecard(frame, [term := LinearTerm("x", 0, upper, step, (1.0,))], (0.0,))
    [[found]] = exported(engine, [(card, "label", None)], frame)
    assert found == card.predict(frame)[0] == term.steps(value) == steps


@everywhere
def test_huge_points_overflow_nothing(engine):
    frame = pd.DataFrame({"x": [0.0, 50.0, 100.0]})
    two = scorecard(frame, [LinearTerm("x", 0, 100, 1, (1000,))], (-50_000,), ("a", "b"))
    line = LinearTerm("x", 0, 100, 1, (1000, 0, -1000))
    three = scorecard(frame, [line], (0, 50_001, 100_000), ("a", "b", "c"))
    costs = ((0, 1, 1), (2, 0, 2), (1, 1, 0))
    assert not differing_rows(engine, [two, three, replace(three, costs=costs)], frame)


@everywhere
def test_scorecards_without_terms_or_with_one_class(engine):
    frame = pd.DataFrame({"x": [0.0, 1.0]})
    starts = {None: (2.5,), ("a",): (0,), ("a", "b"): (3,), ("a", "b", "c"): (0, 4, 4)}
    cards = [scorecard(frame, [], start, classes) for classes, start in starts.items()]
    assert not differing_rows(engine, cards, frame)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_many_terms(engine):
    frame = pd.DataFrame({"x": np.arange(0.0, 1200.0, 37.0)})
    steps = [(Interval("x", float(bound)),) for bound in range(1100)]
    n_floats = 200 if engine == "bigquery" else 390  # ZetaSQL runs on WebAssembly's small stack.
    numbers = scorecard(frame, [PointsRule(step, (0.1,)) for step in steps[:n_floats]], (0.3,))
    two = scorecard(frame, [PointsRule(step, (1,)) for step in steps], (-500,), (0, 1))
    found = exported(engine, [(numbers, "label", None), (two, "label", None)], frame)
    assert found == [numbers.predict(frame).tolist(), two.predict(frame).tolist()]


def with_classes(n_classes):
    frame = pd.DataFrame({"x": np.arange(n_classes + 1.0)})
    own = np.eye(n_classes, dtype=int).tolist()
    terms = [PointsRule((Interval("x", k, k + 1.0),), tuple(own[k])) for k in range(n_classes)]
    card = scorecard(frame, terms, (0,) * n_classes, tuple(range(n_classes)))
    return card, replace(card, costs=tuple(map(tuple, 1 - np.eye(n_classes)))), frame


def test_sql_grows_no_faster_than_the_classes():
    def sizes(card, costed, _):
        return np.array(
            [*map(len, [card.to_sql(), card.to_sql("mysql", "proba", 0), costed.to_sql()])]
        )

    assert (sizes(*with_classes(80)) < 4.3 * sizes(*with_classes(20))).all()


@pytest.mark.parametrize("dialect", ["duckdb", "spark"])
def test_each_total_stands_once_where_the_engine_would_repeat_the_highest(dialect):
    card, _, _ = with_classes(26)
    assert card.to_sql(dialect).count("CASE") == len(card)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres"])
def test_terms_stand_once_however_many_classes_and_costs_use_them(dialect):
    frame = pd.DataFrame({"x": np.arange(30.0)})
    terms = [PointsRule((Interval("x", k + 0.5),), (*range(k, k + 26),)) for k in range(20)]
    costs = tuple(tuple(abs(true - given) for given in range(26)) for true in range(26))
    card = scorecard(frame, terms, (0,) * 26, tuple(range(26)), costs=costs)
    text = card.to_sql(dialect)
    assert (text.count("> 19.5"), text.count("THEN 44 ")) == (1, 1)
    if dialect != "postgres":
        assert exported(dialect, [(card, "label", None)], frame) == [card.predict(frame).tolist()]


@everywhere
def test_shared_values_hide_no_column(engine):
    frame = pd.DataFrame({"cell_0": [0.0, 2.0, 2.0], "_cell_0": ["a", "a", "b"]})
    text = """START at 0 for u, 1 for v, 0 for w
    IF cell_0 > 1 THEN +2 for u
    IF _cell_0 = b THEN +3 for w"""
    assert not differing_rows(engine, [Scorecard.from_text(text)], frame)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_subquery_keeps_apart_rows_that_a_collation_takes_for_equal(engine):
    text = "START at 0 for a, 1 for b, 0 for c\nIF p = pro THEN +9 for a\nIF p = PRO THEN +9 for c"
    card = replace(Scorecard.from_text(text), costs=((0, 1, 1), (1, 0, 1), (1, 1, 0)))
    frame, types = pd.DataFrame({"p": ["pro", "PRO", None]}), {"p": "TEXT COLLATE NOCASE"}
    assert exported(engine, [(card, "label", None)], frame, types) == [["a", "c", "b"]]


def test_more_terms_than_a_subquery_has_columns():
    frame = pd.DataFrame({"x": np.arange(0.0, 2200.0, 100.0)})
    terms = [PointsRule((Interval("x", float(k)),), (1, 0, 0)) for k in range(2100)]
    card = scorecard(frame, terms, (0, 1500, 0), ("a", "b", "c"))
    assert exported("sqlite", [(card, "label", None)], frame) == [card.predict(frame).tolist()]


def test_every_model_in_pmml_has_a_mining_field():
    card = scorecard(pd.DataFrame({"x": [0.0]}), [], (3,), ("a", "b"))
    schemas = ElementTree.fromstring(card.to_pmml()).findall(".//{*}MiningSchema")
    assert [len(schema) for schema in schemas] == [1, 1, 2]


def test_more_classes_than_a_function_takes_arguments():
    card, _, frame = with_classes(140)
    assert exported("sqlite", [(card, "label", None)], frame) == [[0, *range(140)]]


def test_sql_reads_like_the_scorecard():
    frame = pd.DataFrame({"debt": [1.5], "years": [2.5]})
    terms = [PointsRule((Interval("debt", 5.0),), (34,)), LinearTerm("years", 0, 15, 1, (-2,))]
    card = scorecard(frame, terms, (-31,), ("bad", "good"), points_for="bad")
    assert card.to_sql("mysql", "points", quote=False).splitlines() == [
        "(",
        "  /* The points for bad.",
        "     Points are for bad, which is predicted from 0 up.",
        "     Expects numbers: debt, years. */",
        "  -31",
        "  + CASE WHEN CAST(IF(debt REGEXP '^[^#]*[0-9]', debt, NULL) AS DOUBLE) > 5"
        " THEN 34 ELSE 0 END",
        "  + (-2 * CAST(FLOOR(LEAST(GREATEST(COALESCE(CAST(IF(years REGEXP '^[^#]*[0-9]', years,"
        " NULL) AS DOUBLE), 0e0), 0e0), 15e0) + 1e-09) AS SIGNED))",
        ")",
    ]


def test_mistakes_name_the_remedy():
    card, _, frame = with_classes(3)
    two = scorecard(frame, [], (1,), ("a", "b"))
    for message, call in {
        "one of .'label', 'proba', 'points'": lambda: card.to_sql(output="rule"),
        "output='points' needs label=": lambda: card.to_python("points"),
        "printed rates are of 'a'": lambda: replace(two, points_for="a").to_sql(output="proba"),
        "leave it out": lambda: two.to_sql(output="points", label="a"),
        "no class shares": lambda: scorecard(frame, [], (1.0,)).to_sql(output="proba"),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
