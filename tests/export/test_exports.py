"""Every export is run, and must give what `predict`, `apply` and `predict_proba` give."""

import datetime
import math
import re
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sqlglot
from awkward_rules import AWKWARD, examples, seeded
from export_runners import (
    ENGINES,
    PARSED,
    RUN,
    SCORERS,
    connection,
    differing_rows,
    exported,
    is_column_name,
    run_sql,
    served,
)
from hypothesis import Phase, assume, given, settings
from sqlglot.optimizer.qualify import qualify

from cuboidrules import RuleList
from cuboidrules.cli.main import main
from cuboidrules.cuboids.conditions import Interval, Missing, SymbolSet
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import ClassTally, Rule
from cuboidrules.tables.cells import time_place
from cuboidrules.tables.reading import read_table
from cuboidrules.tables.schema import Field, Kind, Schema


def values(engine, rules, frame, output="label", label=None, types=None):
    return exported(engine, [(rules, output, label)], frame, types)[0]


def listing(frame, *conditions, categorical=None):
    """One rule for each condition, on the frame's schema."""
    rules = tuple(Rule((condition,), "yes") for condition in conditions)
    return RuleList(rules, Rule((), "no"), read_table(frame, categorical).schema, ("no", "yes"))


def comparisons(column, place):
    for inclusive in (False, True):
        yield Interval(column, lower=place, lower_inclusive=inclusive)
        yield Interval(column, upper=place, upper_inclusive=inclusive, or_missing=inclusive)


def assert_agrees(engine, rules, frame, types=None):
    assert values(engine, rules, frame, "rule", types=types) == rules.apply(frame).tolist()


def assert_each_agrees(engine, training, conditions, frame=None, types=None, stored=None):
    """Test each condition by itself. `stored` is the frame as the engine holds it."""
    frame = training if frame is None else frame
    lists = [listing(training, condition) for condition in conditions]
    requests = [(rules, "rule", None) for rules in lists]
    found = exported(engine, requests, frame if stored is None else stored, types)
    assert found == [rules.apply(frame).tolist() for rules in lists]


@pytest.mark.slow
@pytest.mark.parametrize("engine", [*ENGINES, *PARSED])
@settings(seeded, max_examples=40, phases=[Phase.generate])
@given(example=examples())
def test_awkward_lists_agree_with_predict(engine, example):
    rules, frame = example.ordered, example.frame
    assume(all(is_column_name(engine, name) for name in frame))
    assert rules.apply(frame).tolist() == example.deciding
    assert not differing_rows(engine, [rules], frame)


@pytest.mark.slow
@pytest.mark.parametrize("engine", [*RUN[:3], "python", served("pmml")])
@settings(seeded, max_examples=40)
@given(example=examples())
def test_lists_read_from_text_export_without_their_training_schema(engine, example):
    rules = RuleList.from_text(example.ordered.to_text())
    assert values(engine, rules, example.frame, "rule") == example.deciding


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_each_of_many_thresholds_parts_its_neighbouring_floats(engine, dtype):
    rng = np.random.default_rng(0)
    widest = 300 if dtype == np.float64 else 30
    exponents = [*rng.integers(-widest, widest, 150), *rng.integers(-4, 7, 150)]
    exponents += [*range(-widest - 7, -widest)] * 10
    texts = [f"{rng.uniform(-9, 9):.{rng.integers(17)}f}e{exponent}" for exponent in exponents]
    cuts = sorted(set(map(float, texts)) - {0})
    near = np.array(cuts, dtype)
    frame = pd.DataFrame({"x": [*np.nextafter(near, -np.inf), *near, *np.nextafter(near, np.inf)]})
    assert frame["x"].dtype == dtype
    tests = [Interval("x", upper=cut, upper_inclusive=b) for cut in cuts for b in (False, True)]
    assert_agrees(engine, listing(frame, *tests), frame)


@pytest.mark.parametrize("engine", ENGINES)
def test_large_whole_numbers_compare_as_float64(engine):
    frame = pd.DataFrame({"x": [2**53 + step for step in range(-2, 4)]})
    assert_each_agrees(engine, frame, comparisons("x", 2.0**53))


@pytest.mark.parametrize("engine", RUN)
def test_codes_too_long_for_a_double_still_take_nan_for_missing(engine):
    rules = RuleList.from_text(f"IF x != {2**60} THEN a IF x is missing THEN b ELSE c")
    frame = pd.DataFrame({"x": [1.0, math.nan, 2.0**60, math.nan]})
    assert values(engine, rules, frame) == ["a", "b", "c", "b"]


@pytest.mark.parametrize("engine", [*RUN[1:], "python"])
def test_decimal_columns_compare_as_float64(engine):
    frame = pd.DataFrame({"x": [Decimal("0.09"), Decimal("0.10"), Decimal("0.11"), None]})
    assert_each_agrees(engine, frame, comparisons("x", 0.1), types={"x": "DECIMAL(9, 2)"})


@pytest.mark.parametrize("engine", [*RUN[:3], *ENGINES[4:]])
def test_infinity_is_a_value_beyond_every_threshold(engine):
    frame = pd.DataFrame({"x": [-math.inf, math.inf, 1.0, math.nan]})
    assert_each_agrees(engine, frame[2:], comparisons("x", 1.0), frame)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("codes", [[1, 2, 3], [0.1, 2, 3.5]])
@pytest.mark.parametrize("negated", [False, True])
def test_numeric_codes_with_nan_and_unseen_values(engine, codes, negated):
    training = pd.DataFrame({"code": codes})
    frame = pd.DataFrame({"code": [*codes, 7.5, math.nan, math.nan]})
    for test in (SymbolSet("code", (codes[0], 2), negated), Missing("code", negated)):
        assert_agrees(engine, listing(training, test, categorical=["code"]), frame)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("cells", [[1.5, math.nan, math.nan], ["a", None, "nan"]])
def test_a_column_of_unknown_kind_can_be_tested_for_gaps(engine, cells):
    rules = listing(pd.DataFrame({"x": [None]}), Missing("x"))
    assert_agrees(engine, rules, pd.DataFrame({"x": cells}))


@pytest.mark.parametrize("engine", [*ENGINES, *PARSED, served("databricks")])
def test_every_awkward_symbol_and_label_stays_itself(engine):
    symbols = [*AWKWARD, "a ", "", "NaN", "NULL", "\\'", "?", ":name", "${java.version}", "a\\\nb"]
    frame = pd.DataFrame({"x": [*symbols, "unseen", None]})
    rules = tuple(Rule((SymbolSet("x", (symbol,)),), symbol) for symbol in symbols)
    schema = Schema((Field("x", Kind.NOMINAL, tuple(symbols)),))
    listed = RuleList(rules, Rule((), "other"), schema, (*symbols, "other"))
    assert values(engine, listed, frame) == [*symbols, "other", "other"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_column_called_true_is_not_the_boolean(engine):
    frame = pd.DataFrame({"flag": [True, False], "true": [0, 0]})
    assert_agrees(engine, listing(frame, SymbolSet("flag", (True,))), frame)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_unseen_level_fails_every_bound(engine):
    sizes = pd.DataFrame({"size": pd.Categorical(["S"], ["S", "M", "L"], ordered=True)})
    frame = pd.DataFrame({"size": ["S", "M", "L", "XL", None]})
    assert_each_agrees(
        engine, sizes, (*comparisons("size", 1.0), Interval("size", 2.0), Interval("size")), frame
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("day", ["2024-05-10", "2024-05-10 10:30:00.5", "2500-01-01", "1600-01-01"])
def test_times_beside_a_bound(engine, day):
    bound = np.datetime64(day, "us")
    frame = pd.DataFrame({"t": bound + np.arange(-4, 5)})
    place = time_place(bound)
    points = [SymbolSet("t", (place, place + 4), negated) for negated in (False, True)]
    assert_each_agrees(engine, frame, (*comparisons("t", place), *comparisons("t", 1e20), *points))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("day", ["2024-05-10 03:00:00.5", "1960-01-01", "2100-01-01"])
def test_zoned_times_compare_in_utc_whatever_the_session(engine, day):
    bound = np.datetime64(day, "us")
    in_utc = pd.Series(bound + np.arange(-2, 3)).dt.tz_localize("UTC")
    frame = pd.DataFrame({"t": in_utc.dt.tz_convert("Europe/Berlin")})
    conditions = [*comparisons("t", time_place(bound))]
    assert_each_agrees(engine, frame, conditions)
    if engine == "mysql" and day.startswith("2024"):
        assert_each_agrees(engine, frame, conditions, types={"t": "TIMESTAMP(6)"})


@pytest.mark.parametrize("engine", ["sqlite", "python", *map(served, SCORERS)])
def test_nanoseconds_are_dropped_as_in_predict(engine):
    bound = np.datetime64("2024-05-10", "ns")
    frame = pd.DataFrame({"t": bound + np.array([-1001, -1, 0, 1, 999, 1000])})
    assert_each_agrees(engine, frame, comparisons("t", time_place(bound)))


PLAIN = ["2024-05-01", "2024-05-01 00:00", "2024-05-01T00:00:00", "2024-05-01 00:00:00.000"]
IN_UTC = ["2024-05-01T00:00:00Z", "2024-05-01 00:00+00:00", "2024-05-01 00:00:00.0+00"]
OFFSET = [
    *("2024-05-01 02:00+02:00", "2024-04-30 19:00:00.000-05:00", "2024-05-01 02:00:00+02"),
    *("2024-05-01T05:30+0530", "2024-04-30 20:30:00 -03:30", "2024-05-01 00:00:00 UTC"),
]


@pytest.mark.parametrize("engine", ["sqlite", "python", *map(served, SCORERS)])
@pytest.mark.parametrize("spellings", [[*PLAIN, "2024-05"], IN_UTC, OFFSET])
def test_every_iso_spelling_of_an_instant_is_the_same(engine, spellings):
    stamps = pd.DataFrame({"t": [pd.Timestamp(spellings[0])] * len(spellings) + [pd.NaT]})
    conditions = [*comparisons("t", time_place(stamps["t"][0])), Missing("t")]
    stored = pd.DataFrame({"t": [*spellings, ""]})
    if engine in SCORERS and spellings is OFFSET:  # PMML has no zones.
        with pytest.raises(Exception, match="cannotRead"):
            assert_each_agrees(engine, stamps, conditions, stored=stored)
    else:
        assert_each_agrees(engine, stamps, conditions, stored=stored)


@pytest.mark.parametrize(
    ("engine", "declared"),
    [
        ("sqlite", "TEXT COLLATE NOCASE"),
        ("sqlite", "TEXT COLLATE RTRIM"),
        ("duckdb", "TEXT COLLATE NOCASE.NOACCENT"),
        *(
            pytest.param(*case, marks=pytest.mark.servers)
            for case in [
                ("postgres", "CITEXT"),
                ("postgres", "TEXT COLLATE any_case"),
                ("mysql", "VARCHAR(9) COLLATE latin1_swedish_ci"),
                ("spark", "STRING COLLATE UNICODE_CI_AI"),
                ("databricks", "STRING COLLATE UTF8_LCASE"),
            ]
        ),
    ],
)
def test_symbols_compare_exactly_under_any_collation(engine, declared):
    if engine == "postgres":
        connection(engine).execute(
            "CREATE EXTENSION IF NOT EXISTS citext; CREATE COLLATION IF NOT EXISTS any_case "
            "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    frame = pd.DataFrame({"plan": ["pro", "PRO", "pr\xf3", "pro ", "basic", None]})
    sets = [("pro",), ("pro", "basic")]
    conditions = [SymbolSet("plan", listed, negated) for listed in sets for negated in (0, 1)]
    for training in (frame, frame[:2]):
        assert_each_agrees(engine, training, conditions, frame, {"plan": declared})


@pytest.mark.servers
def test_postgres_reads_a_fixed_width_column_as_training_had_it():
    for cells in (["pro  ", "basic", None], ["pro", "basic", None]):
        conditions = [SymbolSet("plan", (cells[0],), negated) for negated in (False, True)]
        frame = pd.DataFrame({"plan": cells})
        assert_each_agrees("postgres", frame, conditions, types={"plan": "CHAR(5)"})


@pytest.mark.parametrize(
    ("cells", "texts", "conditions"),
    [
        ([-1.5, 0.0, 20.0], ["-1.5", "0", "2e1"], [*comparisons("x", 0.0)]),
        ([-math.inf, 0.5, math.inf], ["-inf", "0.5", "Inf"], [*comparisons("x", 0.0)]),
        (["a", "b"], ["a", "b"], [SymbolSet("x", ("a",), negated=True)]),
        ([True, False, True], ["True", "false", "1"], [SymbolSet("x", (True,), negated=True)]),
        ([1, 2, 2], ["1", "2", "2.0"], [SymbolSet("x", (2,), negated=True)]),
    ],
)
def test_a_file_loaded_into_sqlite_as_text_with_empty_cells(cells, texts, conditions):
    frame = pd.DataFrame({"x": [*cells, None]})
    if isinstance(conditions[0], SymbolSet):
        frame = frame.astype("category")
    stored = pd.DataFrame({"x": [*texts, ""]})
    assert_each_agrees("sqlite", frame, [*conditions, Missing("x")], stored=stored)


@pytest.mark.parametrize("engine", ENGINES)
def test_bands_match_although_a_missing_value_turned_their_edges_into_floats(engine):
    frame = pd.DataFrame({"band": pd.cut([20, 35, 50, np.nan], [0, 30, 45, 60])})
    as_floats = pd.DataFrame({"band": ["(0.0, 30.0]", "(30.0, 45.0]", "(45, 60]", None]})
    stored = frame if engine == "python" else as_floats
    assert_each_agrees(engine, frame, comparisons("band", 1.0), stored=stored)


def in_german(text):
    return text.replace(".", ",").replace("_", ".")


NUMBER_SPELLINGS = {
    "plain": "{:.2f}".format,
    "percent": "{:.1f}%".format,
    "dollars": "${:,.2f}".format,
    "euros": lambda value: in_german(f"{value:_.1f}\xa0\u20ac"),
    "decimal comma": lambda value: in_german(f"{value:_.1f}"),
    "spaced": lambda value: f"{value:,.1f}".replace(",", "\u202f").replace("-", "\u2212"),
    "apostrophes": lambda value: f"{value:,.1f}".replace(",", "'"),
    "brackets": lambda value: f"({-value:,})" if value < 0 else f" {value:,} ",
    "trailing minus": lambda value: f"{abs(value)}{'-' * (value < 0)}",
    "percent and minus": lambda value: f"{abs(value)}%{'-' * (value < 0)}",
    "unit": "{} CC".format,
    "plural unit": lambda value: f"{value} Month{'s' * (value != 7)}",
    "durations": lambda value: str(pd.Timedelta(minutes=round(value * 60), milliseconds=500)),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("spelling", NUMBER_SPELLINGS)
def test_quantities_may_be_stored_as_the_text_of_training_or_as_numbers(engine, spelling):
    amounts = (-1234.5, -3.5, 0, 1.1, 2.3, 7, 12.3, 999.9, 1234.5, *range(20, 28))
    texts = [*map(NUMBER_SPELLINGS[spelling], amounts)]
    frame = pd.DataFrame({"x": [*texts, "?", "", "   ", "#DIV/0!", None]})
    numbers = pd.DataFrame({"x": read_table(frame).columns[0]})
    assert numbers.x[:9].is_monotonic_increasing and numbers.x.count() == len(amounts)
    conditions = [Missing("x"), *(c for at in (1, 3, 8) for c in comparisons("x", numbers.x[at]))]
    assert_each_agrees(engine, frame, conditions, stored=numbers)
    assert_each_agrees(engine, frame, conditions)


TIME_SPELLINGS = [
    *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M UTC", "%Y/%m/%d", "%Y-%m", "%m/%Y"),
    *("%d/%m/%Y", "%-d.%-m.%Y", "%-m/%-d/%Y %-H:%M", "%d.%m.%y", "%m/%d/%y %-I:%M:%S %p"),
    *("%d-%b-%y", "%-d %B %Y", "%b %-d, %Y, %I:%M%p", "%B %Y", "%d%b%Y:%H:%M:%S"),
    *("%Y%m%dT%H%M%S", "%Y%m%d_%H%M"),
]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("spelling", TIME_SPELLINGS)
def test_times_may_be_stored_as_the_text_of_training_or_as_times(engine, spelling):
    """The years are those of birth dates, which the usual hundred from 1950 would tear apart."""
    stamps = pd.date_range("1938-12-25 00:30", periods=24, freq="24037h")
    frame = pd.DataFrame({"t": [*(f"{stamp:{spelling}}" for stamp in stamps), "", "  ", "?", None]})
    table = read_table(frame)
    times = pd.to_datetime(table.columns[0], unit="us", utc=table.fields[0].zoned)
    assert times.year[:24].tolist() == stamps.year.tolist()
    points = [Interval("t", place, place, True, True) for place in table.columns[0][:24]]
    # Each row is found by its own rule. Two at a time keep the query short.
    for chosen in (points[::6], [points[11], points[23], Missing("t")]):
        rules = listing(frame, *chosen)
        assert len(set(rules.apply(frame))) == len(chosen) + 1
        for stored in (frame, pd.DataFrame({"t": times})):
            assert values(engine, rules, stored, "rule") == rules.apply(frame).tolist()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("trained", "unread"),
    [
        (["1.5", "2,000"], "12 kg"),
        (["1.5", "2,000"], "3-4"),
        (["2024-01-31", "2024-02-01"], "01/02/03"),
        (["2024-01-31", "2024-02-01"], "45322"),
        (["31/01/2024", "01/02/2024"], "01/31/2024"),
    ],
)
def test_text_that_is_not_read_is_an_error_and_never_missing(engine, trained, unread):
    rules = listing(pd.DataFrame({"x": trained}), Interval("x", 0.0))
    assert values(engine, rules, pd.DataFrame({"x": trained})) == ["yes", "yes"]
    with pytest.raises(Exception, match=r"(?i)cannot ?read|convert|invalid|range|conversion|must"):
        values(engine, rules, pd.DataFrame({"x": [unread]}))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("cell", ["1,5", "-1,25", "0,125", "1,2345", "1.234,567"])
@pytest.mark.parametrize("marks", [".,", ",."])
def test_the_other_decimal_mark_is_read_or_an_error_but_never_dropped(engine, cell, marks):
    lakhs, cell = (text.translate(str.maketrans(".,", marks)) for text in ("$1,20,000.5", cell))
    training, frame = pd.DataFrame({"x": [lakhs]}), pd.DataFrame({"x": [f"${cell}"]})
    for rows in (training, frame):
        [[number]] = listing(training, Missing("x"))._read(rows).columns
        rules = listing(training, Interval("x", number, number, True, True))
        if rows is training or engine == "python":
            assert values(engine, rules, rows) == ["yes"]
        else:
            with pytest.raises(Exception, match=r"\?|cannot ?[Rr]ead"):
                values(engine, rules, rows)


@pytest.mark.parametrize("engine", ["sqlite", served("mysql")])
def test_engines_whose_casts_never_fail_take_no_mark_for_zero(engine):
    rules = RuleList.from_text("IF x < 1 THEN a ELSE b")
    assert values(engine, rules, pd.DataFrame({"x": ["0", "?", "#DIV/0!"]})) == ["a", "b", "b"]


@pytest.mark.parametrize("engine", [*map(served, SCORERS)])
def test_pmml_does_not_guess_whether_a_point_parts_thousands(engine):
    rules = listing(pd.DataFrame({"x": ["1.234", "0,5"]}), Interval("x", 2.0))
    assert values(engine, rules, pd.DataFrame({"x": ["1.234,0", 1.23, 0.125]})) == [
        "yes",
        "no",
        "no",
    ]
    with pytest.raises(Exception, match="cannotRead"):
        values(engine, rules, pd.DataFrame({"x": ["1.234"]}))


@pytest.mark.parametrize("engine", [*ENGINES, *PARSED])
@pytest.mark.parametrize(
    ("listed", "cells", "are_the_first"),
    [
        (["no", "yes"], ["No", " NO  ", "no\t", "\xa0no", "n o"], [1, 1, 0, 0, 0]),
        (["Caf\xe9", "bar"], ["CAF\xe9 ", "CAF\xc9", "cafe"], [1, 0, 0]),
        (["\xc9T\xc9", "x"], ["\xc9t\xc9", "\xe9t\xe9"], [1, 0]),
        (["kim", "lee"], ["KIM", "\u212aim", "k\u0130m", "k\u0131m"], [1, 0, 0, 0]),
        (["No", "no"], [" No ", "no", "NO"], [1, 0, 0]),
        (["no ", "no", "NO"], ["no ", "no", "no  ", " NO"], [1, 0, 0, 0]),
        (["", "a"], ["", "  "], [1, 1]),
        ([" ", ""], [" ", "", "  "], [1, 0, 0]),
        (["+", "a"], [" + ", "-"], [1, 0]),
    ],
)
def test_case_and_outer_spaces_count_only_where_they_part_symbols(
    engine, listed, cells, are_the_first
):
    frame = pd.DataFrame({"x": [*cells, *listed, "", "   ", None]})
    sets = [listed[:1], listed[1:], listed]
    tests = [SymbolSet("x", tuple(s), no, gap) for s in sets for no in (0, 1) for gap in (0, 1)]
    tests += [Missing("x"), Missing("x", negated=True)]
    schemas = {kind: Schema((Field("x", kind, tuple(listed)),)) for kind in Kind}
    lists = [replace(listing(frame, test), schema=schemas[Kind.NOMINAL]) for test in tests]
    for bound in comparisons("x", 0.0):
        lists.append(replace(listing(frame, bound), schema=schemas[Kind.ORDINAL]))
    found = exported(engine, [(rules, "rule", None) for rules in lists], frame)
    assert [1 - rule for rule in found[0][: len(cells)]] == are_the_first
    assert found == [rules.apply(frame).tolist() for rules in lists]


@pytest.mark.parametrize("engine", [*ENGINES, *PARSED])
@pytest.mark.parametrize(
    ("condition", "cells"),
    [
        ("x > -1", ["2", "-3"]),
        ("x != 2", ["3", "2"]),
        ("x in {0, 3}", ["3", "2"]),
        ("x = False", ["false", "True"]),
        ("x != a", ["b", "a"]),
        ("x is not missing", ["b"]),
    ],
)
def test_blank_text_is_missing_in_a_column_of_any_kind(engine, condition, cells):
    rules = RuleList.from_text(f"IF {condition} THEN 0 IF x is missing THEN 1 ELSE 2")
    frame = pd.DataFrame({"x": ["", " ", None, *cells]})
    expected = [1, 1, 1, 0, 2][: len(frame)]
    assert values(engine, rules, frame, "rule") == rules.apply(frame).tolist() == expected


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "cells", [[1, 0], [1.0, 0.0, math.nan, math.nan], [Decimal(1), Decimal(0)]]
)
def test_booleans_may_be_stored_as_numbers(engine, cells):
    rules = RuleList.from_text("IF x = True THEN 0 IF x = False THEN 1 ELSE 2")
    frame, types = stored_as(engine, cells)
    assert values(engine, rules, frame, "rule", types=types) == [0, 1, 2, 2][: len(cells)]


def stored_as(engine, cells):
    """The frame, and its SQL type if that is a decimal. Other engines get a decimal's text."""
    if not isinstance(cells[0], Decimal):
        return pd.DataFrame({"x": cells}), None
    if engine == "python":
        return pd.DataFrame({"x": cells}), None
    return pd.DataFrame({"x": [f"{cell:.2f}" for cell in cells]}), {"x": "DECIMAL(18, 2)"}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("number", [Decimal, float])
@pytest.mark.parametrize("codes", [["2", "20"], ["2.5", "007"], ["12345678", "1000000000000000"]])
def test_text_codes_may_be_stored_as_decimals_or_doubles(engine, number, codes):
    training = pd.DataFrame({"x": pd.Categorical(codes)})
    frame, types = stored_as(engine, [*map(number, [*codes, "3"])])
    tests = [SymbolSet("x", (code,), negated) for negated in (False, True) for code in codes]
    found = exported(engine, [(listing(training, t), "rule", None) for t in tests], frame, types)
    assert found == [[0, 1, 1], [1, 0, 1], [1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("trained", "scored"),
    [
        (["1", "2", "3"], [1, 2, 4]),
        (["1", "2", "3"], [1.0, 2.0, 4.0]),
        (["1", "2.0", "3"], ["1.0", "2", "4"]),
        (["001", "002", "003"], [1, 2, 4]),
        ([1, 2, "3+"], ["1", "2", "3+", "2.0"]),
        ([1, 2, 3], ["1", "2", "2.0", "4"]),
        (["False", "True"], ["true", "FALSE"]),
    ],
)
def test_codes_match_across_number_and_text(engine, trained, scored):
    training, frame = pd.DataFrame({"x": pd.Categorical(trained)}), pd.DataFrame({"x": scored})
    conditions = [SymbolSet("x", (trained[1],), negated) for negated in (False, True)]
    assert 0 in listing(training, conditions[0]).apply(frame)
    assert_each_agrees(engine, training, conditions, frame)


@pytest.mark.parametrize("engine", [*ENGINES, *PARSED])
def test_marks_that_the_training_file_had_for_missing_symbols(engine):
    field = Field("x", Kind.NOMINAL, ("a", "b"), had_missing=True, notation="?")
    rules = (Rule((SymbolSet("x", ("a",), negated=True),), 1), Rule((Missing("x"),), 2))
    listed = RuleList(rules, Rule((), 3), Schema((field,)), (1, 2, 3))
    frame = pd.DataFrame({"x": ["a", "b", "?", "", "NA", None]})
    assert values(engine, listed, frame) == listed.predict(frame).tolist() == [3, 1, 2, 2, 2, 2]


@pytest.mark.parametrize(
    ("engine", "codes"),
    [
        *((engine, ("1", "2")) for engine in ["sqlite", "duckdb", "python", *PARSED]),
        ("sqlite", (1, 2)),
        ("sqlite", (1, 2**60)),
        *(
            pytest.param(engine, ("1", "2"), marks=pytest.mark.servers)
            for engine in ["postgres", "mysql", "spark", "bigquery", *SCORERS]
        ),
    ],
)
def test_marks_are_missing_among_codes_although_training_had_none(engine, codes):
    rules = (Rule((SymbolSet("x", codes[:1], negated=True),), 1), Rule((Missing("x"),), 2))
    listed = RuleList(rules, Rule((), 3), Schema((Field("x", Kind.NOMINAL, codes),)), (1, 2, 3))
    frame = pd.DataFrame({"x": ["7", "?", " NA", "Unknown", "\u2013", None]})
    assert values(engine, listed, frame) == listed.predict(frame).tolist() == [1, 2, 2, 2, 2, 2]


def test_exports_say_what_each_column_must_hold():
    frame = pd.DataFrame(
        {
            "rate": ["1.5%", "20%"],
            "price": ["$1,200.50", "$3.00"],
            "wait": pd.to_timedelta(["1s", "2min"]),
            "due": ["31/12/2024", "01/02/2025"],
        }
    )
    rules = listing(frame, *map(Missing, frame))
    for text in (rules.to_sql("tsql"), rules.to_python(), rules.to_pmml()):
        for stated in ("as 0.12): rate", "in $: price", "in seconds: wait", "31/12/2024): due"):
            assert stated in text.replace("$ :", "$:")


def test_duckdb_drops_nanoseconds_as_predict_does():
    stamps = [f"2024-05-10 00:00:00.{nanoseconds:09}" for nanoseconds in (0, 1, 999, 1000)]
    frame = pd.DataFrame({"t": pd.to_datetime(stamps)})
    for condition in comparisons("t", time_place(frame["t"][0])):
        rules = listing(frame, condition)
        found = values("duckdb", rules, pd.DataFrame({"t": stamps}), types={"t": "TIMESTAMP_NS"})
        assert found == rules.predict(frame).tolist()


@pytest.mark.parametrize("engine", [*RUN[1:], "python"])
def test_date_columns(engine):
    frame = pd.DataFrame({"t": [datetime.date(2024, 5, day) for day in (9, 10, 11)]})
    for bound in ("2024-05-10", "2024-05-10 12:00"):
        conditions = comparisons("t", time_place(np.datetime64(bound)))
        assert_each_agrees(engine, frame, conditions, types={"t": "DATE"})


@pytest.mark.parametrize("engine", ENGINES)
def test_a_rule_with_many_conditions(engine):
    frame = pd.DataFrame(np.eye(600)[::150]).add_prefix("c")
    body = tuple(Interval(name, -1.0, 0.5) for name in frame.columns[1:])
    assert_agrees(engine, replace(listing(frame), rules=(Rule(body, "yes"),)), frame)


@pytest.fixture
def churn():
    schema = Schema((Field("age", Kind.NUMBER), Field("plan", Kind.NOMINAL, ("basic", "pro"))))
    body = (Interval("age", 50.0), SymbolSet("plan", ("basic",), or_missing=True))
    rule = Rule(body, "churn", ClassTally((3, 1), (0.7, 0.3)))
    return RuleList(
        (rule,), Rule((), "stay", ClassTally((0, 4), (0.1, 0.9))), schema, ("churn", "stay")
    )


def test_sql_reads_like_the_rules(churn):
    assert churn.to_sql("postgres", quote=False).splitlines() == [
        "CASE",
        "  /* The prediction.",
        "     Expects numbers: age.",
        "     Expects text: plan. */",
        "  WHEN NULLIF(CAST(CASE WHEN TRIM(CAST(age AS TEXT)) <> '' THEN age END AS FLOAT8), 'NaN')"
        """ > 50 AND (LOWER(TRIM(CAST(plan AS TEXT) COLLATE "C")) = 'basic' OR (plan IS NULL"""
        """ OR TRIM(CAST(plan AS TEXT) COLLATE "C") = '')) THEN 'churn'""",
        "  ELSE 'stay'",
        "END",
    ]


@pytest.mark.parametrize("engine", ["sqlite", "python"])
def test_proba_is_of_the_second_class_only_where_the_printed_rates_are(engine, churn):
    frame = pd.DataFrame({"age": [60, 20], "plan": "basic"})
    assert "75% churn" in str(churn).replace(".0", "")
    with pytest.raises(ValueError, match=r"needs label=.*printed rates are of 'churn'"):
        values(engine, churn, frame, "proba")
    recounted = churn.recount(frame.iloc[[0, 0, 1]], ["churn", "churn", "stay"])
    assert (
        values(engine, recounted, frame, "proba") == recounted.predict_proba(frame)[:, 1].tolist()
    )


def test_the_command_asks_for_a_label_and_can_leave_out_quotes(churn, tmp_path, capsys):
    (path := tmp_path / "m.json").write_text(churn.to_json(), encoding="utf-8")
    command = ["export", str(path), "--to", "sql", "--dialect", "snowflake"]
    assert main([*command, "--output", "proba"])
    assert "--label" in capsys.readouterr().err
    assert not main([*command, "--no-quote"])
    assert capsys.readouterr().out.strip() == churn.to_sql("snowflake", quote=False)


def test_without_quotes_the_engine_folds_the_case_of_plain_names():
    rules = RuleList.from_text('IF age > 1 AND date > 1 AND "a b" > 1 AND order > 1 THEN a ELSE b')
    query = sqlglot.parse_one(
        f"SELECT {rules.to_sql('snowflake', quote=False)} FROM t", "snowflake"
    )
    columns = dict.fromkeys(["AGE", "DATE", '"a b"', '"order"'], "int")
    found = qualify(query, dialect="snowflake", schema={"t": columns}).find_all(sqlglot.exp.Column)
    assert {column.name for column in found} == {"AGE", "DATE", "a b", "order"}


@pytest.mark.slow
@pytest.mark.parametrize("engine", RUN)
def test_without_quotes_every_keyword_is_still_a_column(engine):
    keywords = connection("duckdb").execute("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    names = sorted({word for (word,) in keywords} | {"current_user", "current_date", "t", "rowid"})
    for start in range(0, len(names), 100):
        frame = pd.DataFrame({name: [1.0, 3.0] for name in names[start : start + 100]})
        lists = [listing(frame[[name]], Interval(name, 2.0)) for name in frame]
        found = run_sql(engine, [rules.to_sql(engine, quote=False) for rules in lists], frame)
        assert found == [["no", "yes"]] * len(lists)


@pytest.mark.parametrize("name", ["a.b", "price ($)", "a,b", "why?", "_table_x", "x" * 301])
def test_bigquery_refuses_a_name_that_its_tables_cannot_have(name):
    with pytest.raises(ValueError, match="column name of BigQuery cannot hold"):
        listing(pd.DataFrame({name: [1.0]}), Missing(name)).to_sql("bigquery")


@pytest.mark.parametrize("engine", ["sqlite", "python"])
def test_proba_is_by_default_of_the_event(engine, churn):
    frame = pd.DataFrame({"age": [60, 20], "plan": "basic"})
    assert values(engine, replace(churn, event="churn"), frame, "proba") == [0.7, 0.1]


def test_exports_state_what_shaped_the_model(churn):
    facts = Provenance(notes=("Cut short.",), monotonic=(("age", 1),), decision="Cut-off 0.2.")
    rules = replace(churn, class_weights=(5.0, 1.0), event="churn", provenance=facts)
    for text in (rules.to_sql("bigquery"), rules.to_python(), rules.to_pmml()):
        for stated in ("5 for churn", "never falls with a higher age", "Cut short", "off 0.2"):
            assert stated in text


@pytest.mark.parametrize("engine", [*ENGINES, *PARSED])
def test_notes_stay_text(engine, churn):
    notes = ("coding: utf-16", *AWKWARD, "*/ + 1 /*", "/*/", "**//", "-->", "a\0b", "${x} ? :x \\")
    rules = replace(churn, provenance=Provenance(notes=notes))
    frame = pd.DataFrame({"age": [60, 20], "plan": "basic"})
    assert values(engine, rules, frame) == ["churn", "stay"]


def test_a_comment_holds_nothing_that_a_driver_takes_for_a_parameter(churn):
    rules = replace(churn, provenance=Provenance(notes=("5% of rows; why? :x $1 {{ y }}",)))
    assert not re.search(r"[%;?]|[:$]\S|\{\{", rules.to_sql("postgres"))


def test_dialects_have_other_names_too(churn):
    assert churn.to_sql("SQLServer") == churn.to_sql("tsql") != churn.to_sql("postgresql")


def test_an_absent_column_is_an_error_in_sqlite(churn):
    with pytest.raises(Exception, match="no such column: age"):
        values("sqlite", churn, pd.DataFrame({"plan": ["basic"]}))


def test_mistakes_name_the_remedy(churn):
    bare = replace(churn, default=Rule((), "stay"))
    cased = replace(churn, schema=Schema((*churn.schema.fields, Field("Age", Kind.NUMBER))))
    for message, call in {
        "dialect must be": lambda: churn.to_sql("oracle"),
        "output must be": lambda: churn.to_python("score"),
        "one of the classes": lambda: churn.to_sql(output="proba", label="gone"),
        "needs label=": lambda: replace(churn, classes=("a", "b", "c")).to_sql(output="proba"),
        "Pass both": lambda: churn.to_sql(label="churn"),
        "recount": lambda: bare.to_python("proba"),
        "no class shares": lambda: replace(churn, classes=None).to_sql(output="proba"),
        "cannot tell column 'age' from 'Age'": lambda: cased.to_sql("duckdb"),
        "SQL cannot hold": replace(churn, default=Rule((), "a\0")).to_sql,
        r"cannot hold '\$\{'": lambda: RuleList.from_text('IF "${x}" > 1 THEN a ELSE b').to_sql(
            "spark"
        ),
        "PMML cannot hold": replace(churn, target="a\x1b").to_pmml,
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_python_runs_on_the_standard_library_alone(churn):
    script = churn.to_python() + "\nprint(predict({'age': 51, 'plan': float('nan')}))"
    run = subprocess.run([sys.executable, "-I", "-S", "-c", script], capture_output=True, text=True)
    assert run.stdout == "churn\n"


def test_python_reads_the_cells_that_pandas_gives():
    frame = pd.DataFrame(
        {
            2024: pd.cut([1, 5, 9], [0, 4, 10]),
            "row": pd.to_timedelta(["1s", "2min", None]),
            "float": np.array([True, False, True]),
            "month": pd.PeriodIndex(["1970-01", "2024-02", None], freq="M"),
        }
    )
    for test in (
        SymbolSet("2024", ("(0, 4]",)),
        Interval("row", 60.0),
        Interval("month", 0.0),
        SymbolSet("float", (True,)),
    ):
        rules = listing(frame, test)
        assert len(set(rules.apply(frame))) == 2
        assert_agrees("python", rules, frame)
    unnamed = pd.DataFrame(np.eye(2))
    assert_agrees("python", listing(unnamed, Interval("x1", 0.5)), unnamed)


def test_python_refuses_a_percentage_that_has_lost_its_sign():
    rules = listing(pd.DataFrame({"rate": ["1.5%", "40%"]}), Interval("rate", 0.2))
    assert values("python", rules, pd.DataFrame({"rate": ["90%", 0.1]})) == ["yes", "no"]
    with pytest.raises(ValueError, match="'rate' needs 12% as"):
        values("python", rules, pd.DataFrame({"rate": [12]}))


def test_python_refuses_to_mix_zoned_and_plain_times():
    frame = pd.DataFrame({"t": pd.to_datetime(["2024-05-10"])})
    with pytest.raises(ValueError, match="'t' must not have a time zone"):
        values("python", listing(frame, Interval("t", 0.0)), frame.apply(pd.to_datetime, utc=True))


@settings(seeded, max_examples=30)
@given(example=examples())
def test_pmml_is_well_formed_and_keeps_names(example):
    rules = example.ordered
    root = ElementTree.fromstring(rules.to_pmml().encode())
    assert root.tag == "{http://www.dmg.org/PMML-4_4}PMML"
    assert tuple(f.get("name") for f in root.findall(".//{*}DataField"))[:-1] == rules.columns
    assert len(root.findall(".//{*}Node/{*}Node")) == len(rules) + 1


@pytest.mark.servers
def test_pmml_keeps_its_own_names_apart_from_the_columns():
    frame = pd.DataFrame({"rule": [0.0, 1.0], "target": [1.0, 0.0]})
    assert_agrees("pmml", listing(frame, Interval("rule", 0.5), Interval("target", 1.5)), frame)


@pytest.mark.parametrize(
    ("bound", "cell"),
    [
        *(("1000", cell) for cell in ("$1500", "1,200.50", "$0", "inf")),
        *((bound, "31/12/2023") for bound in ("2024-01-01", "2024-01-01 00:00 UTC")),
    ],
)
def test_sqlite_refuses_other_text_in_a_column_that_was_plain(bound, cell):
    rules = RuleList.from_text(f"IF x > {bound} THEN a ELSE b")
    with pytest.raises(Exception, match="cannot read"):
        values("sqlite", rules, pd.DataFrame({"x": [cell]}))


@pytest.mark.parametrize("engine", ["sqlite", served("mysql")])
def test_a_mark_among_booleans_is_not_false(engine):
    rules = RuleList.from_text("IF x = false THEN a ELSE b", like={"x": [True, False]})
    assert values(engine, rules, pd.DataFrame({"x": ["false", "0", "?", "NA"]})) == [*"aabb"]
