"""Text that is plainly a quantity or a date, row ids and infinity, as training reads them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cuboidrules import read_file
from cuboidrules.tables.reading import read_like, read_table
from cuboidrules.tables.schema import Kind
from cuboidrules.tables.table import UNLISTED

pytestmark = pytest.mark.filterwarnings("error")

NAN = float("nan")
DAY = 86_400e6


@pytest.mark.parametrize(
    ("cells", "kind", "unit", "values"),
    [
        (["1.5", "2", "-3.25"], Kind.NUMBER, "plain", [1.5, 2, -3.25]),
        (["7", "?", " ", "12"], Kind.NUMBER, "plain", [7, NAN, NAN, 12]),
        (["1,200", "15"], Kind.NUMBER, "plain", [1200, 15]),
        (["1,5", "1.200,25"], Kind.NUMBER, "plain", [1.5, 1200.25]),
        (["1.1%", "50 %", "n/a"], Kind.NUMBER, "%", [0.011, 0.5, NAN]),
        (["$1,200.50", "($3)"], Kind.NUMBER, "$", [1200.5, -3]),
        (["USD 1,200.50", "-3 USD"], Kind.NUMBER, "USD", [1200.5, -3]),
        (["US$12", "US$ 7.5"], Kind.NUMBER, "US$", [12, 7.5]),
        (["Jan-70", "Mar-70"], Kind.TIME, None, [0, 59 * DAY]),
        (["0 days 00:01:00", "1 days"], Kind.NUMBER, "seconds", [60, 86_400]),
        (["1970-01-02", "", "1970-01-03T12:00"], Kind.TIME, None, [DAY, NAN, 2.5 * DAY]),
        (["31/01/1970", "02/01/1970"], Kind.TIME, None, [30 * DAY, DAY]),
        (["19700102T000000", "19700102T1200"], Kind.TIME, None, [DAY, 1.5 * DAY]),
        (["19700102 120000", "19700103_000000"], Kind.TIME, None, [1.5 * DAY, 2 * DAY]),
        (["19700102T130000+0100", "19700103T000000Z"], Kind.TIME, None, [1.5 * DAY, 2 * DAY]),
        (["02JAN1970:12:00:00"], Kind.TIME, None, [1.5 * DAY]),
        *(
            ([f"{n}{unit}" for n in range(20)], Kind.NUMBER, unit.strip(), range(20))
            for unit in (" CC", "kg", " km/h", " sq. ft.", "°C")
        ),
        (
            ["null bhp", "0", *(f"{n}.5 bhp" for n in range(20))],
            Kind.NUMBER,
            "bhp",
            [NAN, 0, *np.arange(20) + 0.5],
        ),
        (["1970-01", "Feb 1970", "03/1970"], Kind.TIME, None, [0, 31 * DAY, 59 * DAY]),
    ],
)
def test_the_same_cells_give_the_same_column(tmp_path, cells, kind, unit, values):
    columns = {"c": cells, "other": ["a"] * len(cells)}
    frame = pd.DataFrame(columns)
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    frames = [frame, frame.astype(object), pl.DataFrame(columns), pa.table(columns)]
    tables = [*frames, read_file(tmp_path / "t.csv"), read_file(tmp_path / "t.parquet")]
    for X in tables:
        table = read_table(X)
        assert (table.fields[0].kind, table.fields[0].unit) == (kind, unit)
        np.testing.assert_array_equal(table.columns[0], values)
        for other in tables:
            np.testing.assert_array_equal(read_like(other, table.schema).columns[0], values)


@pytest.mark.parametrize(
    "cells",
    [
        ["107", "121", None],
        ["1.0", "2.0"],
        ["01067", "10115", "?"],
        ["10-14", "15-19"],
        ["USD100", "USD101"],
        ["USD", "EUR"],
        ["2G", "3G", "4G", "5G"],
        ["36 months", "60 months"],
        [*(f"{n} kmpl" for n in range(40)), "17 km/kg"],
        [f"{n:03}A" for n in range(40)],
        [f"{n}{seat}" for n in range(40) for seat in "AB"],
        ["2009-10", "2010-11"],
        ["08:30:00", "09:00:00"],
        [*map(str, range(9)), "9+"],
        pd.Categorical(["1.5", "2.5"]),
    ],
)
def test_codes_stay_symbols(cells):
    assert read_table({"c": cells}).fields[0].kind is Kind.NOMINAL


@pytest.mark.parametrize(
    ("cells", "spellings"),
    [
        (["1.5", "1,200.5", "$3"], ()),
        (["2024-01-31", "2024-01-31T08:30:00"], ()),
        (["(1.5)", "2-"], ("brackets", "trailing minus")),
        (["\N{MINUS SIGN}1.5"], ("non-ASCII signs",)),
        (["1\xa0200.5", "1'200.5"], ("spaced thousands", "apostrophes")),
        (["2 days 01:00:00"], ("durations",)),
        (["31/01/2024"], ("not ISO",)),
        (["Jan-24"], ("not ISO", "short years", "month names", "no day")),
        (["20240131T083000"], ("not ISO", "compact")),
        (["2024-01-31 8:30 PM UTC"], ("not ISO", "12-hour clock", "zone words")),
    ],
)
def test_a_field_says_what_its_text_needed(tmp_path, cells, spellings):
    frame = pd.DataFrame({"c": cells, "other": "a"})
    frame.to_csv(tmp_path / "t.csv", index=False)
    for X in (frame, read_file(tmp_path / "t.csv")):
        assert read_table(X).fields[0].spellings == spellings


@pytest.mark.parametrize(
    "years", [range(1939, 1982), range(1905, 1961), range(1985, 2021), range(2022, 2031)]
)
def test_short_years_stay_together(years):
    table = read_table({"c": [f"16-Mar-{year % 100:02}" for year in years]})
    assert table.columns[0].astype("datetime64[us]").tolist() == [
        pd.Timestamp(year, 3, 16) for year in years
    ]


def test_full_years_show_the_century_of_short_ones():
    table = read_table({"c": ["16 Mar 1921", "16 Mar 22"]})
    assert np.diff(table.columns[0]) == 365 * DAY


@pytest.mark.parametrize("kind", [list, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize("declared", [None, ["c"]])
@pytest.mark.parametrize(
    ("counts", "symbols"),
    [
        ({"no": 200, "No": 3, " no ": 1, "yes": 200}, ("no", "yes")),
        ({"a": 200, "A": 100, "A ": 2}, ("A", "a")),
        ({"b": 3, "B": 3, "c": 400}, ("B", "c")),
        ({"a": 4, "A": 4}, ("A", "a")),
        ({"": 50, "  ": 50, "a": 50}, ("a",)),
    ],
)
def test_rare_spellings_join_and_blanks_are_missing(counts, symbols, kind, declared):
    cells = np.repeat(list(counts), list(counts.values())).tolist()
    for ordered in (cells, cells[::-1]):
        column = kind(ordered)
        X = pa.table({"c": column}) if kind is pa.array else {"c": column}
        table = read_table(pl.DataFrame(X) if kind is pl.Series else X, declared)
        assert (table.fields[0].symbols, table.fields[0].had_missing) == (symbols, "" in counts)
        assert read_like({"c": ordered}, table.schema).columns[0].tolist() == [*table.columns[0]]


def test_a_blank_is_no_ordered_level():
    table = read_table({"c": pd.Categorical(["", "L", "S"], ["", "S", "L"], ordered=True)})
    np.testing.assert_array_equal(table.columns[0], [NAN, 1, 0])


def test_binary_cells_are_text():
    table = read_table(pa.table({"a": [b"web", "é".encode(), None], "b": [b"1.5", b"2", b""]}))
    assert table.fields[0].symbols == ("web", "é")
    np.testing.assert_array_equal(table.columns[1], [1.5, 2, NAN])


def test_declared_symbols_are_not_parsed():
    assert read_table({"c": ["1.5", "2%"]}, ["c"]).fields[0].symbols == ("1.5", "2%")


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ([*range(18, 80), "refused"], "row 62: 'refused' is not a number"),
        (["01/02/2024", "03/04/2024"], "day or the month first"),
        (["12%", "15%", "14"], "'14' is not a percentage"),
    ],
)
def test_an_unclear_column_is_pointed_out(cells, doubt):
    with pytest.warns(UserWarning, match=f"Column 'c'.*{doubt}"):
        assert read_table({"c": cells}).fields[0].kind is Kind.NOMINAL


@pytest.mark.parametrize(
    "name", ["id", "ID", "customer_id", "PassengerId", "Unnamed: 0", "", "index", "row", "#"]
)
def test_row_ids_are_left_out(name):
    X = pd.DataFrame({"x": np.arange(50), name: np.random.default_rng(0).permutation(5000)[:50]})
    with pytest.warns(UserWarning, match=f"Left out '{name}'"):
        table = read_table(X)
    assert [field.kind for field in table.fields] == [Kind.NUMBER, Kind.NOMINAL]
    assert (table.columns[1] == UNLISTED).all()
    assert (read_like(X, table.schema).columns[1] == UNLISTED).all()


@pytest.mark.parametrize(
    "X",
    [
        {"shop_id": np.arange(50) % 7},
        {"id": np.arange(50) / 2},
        {"paid": np.arange(50) * 37},
        {"price index": np.arange(50) * 37},
        np.arange(50).reshape(-1, 1),
    ],
)
def test_quantities_that_resemble_ids_stay(X):
    assert read_table(X).fields[0].kind is Kind.NUMBER


def test_a_stored_index_is_left_out_whatever_it_holds(tmp_path):
    frame = pd.DataFrame({"x": [1.5, 2.5]}, index=pd.Index([0.25, 0.5], name="key"))
    frame.to_parquet(tmp_path / "t.parquet")
    for X in (pa.table(frame), read_file(tmp_path / "t.parquet")):
        with pytest.warns(UserWarning, match="Left out 'key'"):
            read_table(X)


@pytest.mark.parametrize("finite", [[0.5, 3], [7], [0], [], [-1e308, 1e308]])
def test_the_learner_gets_infinity_as_a_value_just_beyond_the_others(finite):
    X = pd.DataFrame({"c": [-np.inf, *finite, np.inf, NAN]})
    table = read_table(X)
    values = table.columns[0][:-1]
    assert np.isfinite(values).all()
    assert (values[:-1] < values[1:]).all()
    assert values[1:-1].tolist() == finite
    scored = read_like(X, table.schema)
    np.testing.assert_array_equal(scored.columns[0], X["c"])
    np.testing.assert_array_equal(scored.finite().columns[0], table.columns[0])


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("id", [0, *range(99)]), ("SK_ID_CURR", range(100)), ("Obs", range(100)), ("pk", range(100))],
)
def test_ids_with_a_repeat_or_a_database_name_are_left_out(name, numbers):
    with pytest.warns(UserWarning, match=f"Left out '{name}'"):
        assert read_table({name: list(numbers)}).fields[0].kind is Kind.NOMINAL


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("matures", 0, 13), ("due_date", -12, 30), ("DOB", -100, -87), ("birth", -98, -93)],
)
def test_a_name_shows_the_century_of_short_years(name, first, last):
    years = pd.Timestamp.now().year + np.arange(first, last + 1)
    table = read_table({name: [f"15/01/{year % 100:02}" for year in years]})
    assert pd.to_datetime(table.columns[0], unit="us").year.tolist() == years.tolist()


def test_short_years_that_may_be_of_either_century_are_pointed_out():
    years = pd.Timestamp.now().year + np.arange(14)
    with pytest.warns(UserWarning, match="'c' has years of two digits.* 13 years from now"):
        table = read_table({"c": [f"15/01/{year % 100:02}" for year in years]})
    assert pd.to_datetime(table.columns[0], unit="us").year.tolist() == years.tolist()


@pytest.mark.parametrize("name", ["amount_paid", "AmountPaid", "valid", "max bid", "casino"])
def test_a_word_that_ends_like_an_id_is_an_input(name):
    with pytest.warns(UserWarning, match="Left out 'movieid':"):
        table = read_table({name: np.arange(300), "movieid": np.arange(300)})
    assert table.columns[0].tolist() == [*range(300)]


def test_many_clock_times_are_seconds_unless_a_model_has_them_as_symbols(tmp_path):
    frame = pd.DataFrame({"c": [f"{hour}:30:05" for hour in range(0, 120, 6)], "other": "a"})
    frame.to_csv(tmp_path / "t.csv", index=False)
    nominal = read_table(frame, ["c"])
    for X in (frame, read_file(tmp_path / "t.csv")):
        table = read_table(X)
        assert table.columns[0].tolist() == [3600 * hour + 1805 for hour in range(0, 120, 6)]
        assert read_like(X[:1], table.schema).columns[0].tolist() == [1805]
        assert read_like(X, nominal.schema).columns[0].tolist() == nominal.columns[0].tolist()


def test_dots_part_thousands_beside_smaller_numbers_and_else_are_pointed_out():
    numbers = range(100, 5000, 100)
    cells = [f"{number:,}".replace(",", ".") for number in numbers]
    assert read_table({"c": cells}).columns[0].tolist() == [*numbers]
    with pytest.warns(UserWarning, match="'1.000' and the like are read as decimals"):
        assert read_table({"c": [*cells[9:], "-99"]}).columns[0][0] == 1
    assert read_table({"c": cells[9:], "other": ["0.5"] * 40}).columns[0][0] == 1
