import csv
import math

import pandas as pd
import pytest

from cuboidrules import read_file
from cuboidrules.files import delimited
from cuboidrules.files.data_file import DataFile
from cuboidrules.tables.schema import Field, Kind


@pytest.fixture
def save(tmp_path):
    def save(cells, delimiter=",", beside=None):
        path = tmp_path / "table.csv"
        rows = zip(["x", *cells], ["other", *(beside or "a" * len(cells))], strict=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return path

    return save


def values(frame):
    return [None if pd.isna(value) else value for value in frame["x"]]


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1", "?", "NA", "", "n/a", "#DIV/0!", "-", "2.5"], ",", [1, *[None] * 6, 2.5]),
        (["1,5", "-2,25", "3"], ";", [1.5, -2.25, 3]),
        (["1.234,5", "7"], ";", [1234.5, 7]),
        (["1\xa0234,5", "12 000"], ";", [1234.5, 12000]),
        (["1,234.5", "1,000,000"], ",", [1234.5, 1e6]),
        (["1,234", "12"], ",", [1234, 12]),
        (["1,234", "2,500"], ";", [1.234, 2.5]),
        (["1.234", "2.500"], ",", [1.234, 2.5]),
        (
            ["950", "1.250", "2.000", "3.100", "4.700", "5.050"],
            ";",
            [950, 1250, 2000, 3100, 4700, 5050],
        ),
        (["1'234.50", "12,34,567"], ",", [1234.5, 1234567]),
        (["(12.5)", "3-", "\N{MINUS SIGN}4", "+5", "1E3"], ",", [-12.5, -3, -4, 5, 1000]),
        (["$1,200.50", "-$3", "($4)"], ",", [1200.5, -3, -4]),
        (["12,5 €", "3 €"], ";", [12.5, 3]),
        (["1.1%", "50 %"], ",", [0.011, 0.5]),
        (["inf", "1.5"], ",", [math.inf, 1.5]),
        (["01234", "90210", ""], ",", ["01234", "90210", None]),
        (["9007199254740993", "9007199254740992"], ",", ["9007199254740993", "9007199254740992"]),
        (["NA", "None", " DE ", "?"], ",", ["NA", "None", "DE", None]),
        (["2", "3", "4", "2", "3", "5more"], ",", ["2", "3", "4", "2", "3", "5more"]),
        (["$5", "€5", "£5"], ",", ["$5", "€5", "£5"]),
        (["1.2.10", "1.3.11"], ",", ["1.2.10", "1.3.11"]),
        (["TRUE", "false", ""], ",", [True, False, None]),
        (["yes", "no"], ",", ["yes", "no"]),
    ],
)
def test_cells_get_their_right_values(save, cells, delimiter, expected):
    assert values(read_file(save(cells, delimiter))) == expected


def test_a_decimal_far_down_is_kept(save):
    assert values(read_file(save(["1"] * 30_000 + ["1.5"])))[-1] == 1.5


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((day, "2024-01-31") for day in ("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24")),
        *((day, "2024-01-31") for day in ("31 Jan 2024", "31-JAN-24", "January 31st, 2024")),
        ("01.02.2024", "2024-02-01"),
        ("2024-01-31T08:05:09.25", "2024-01-31 08:05:09.25"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("1/31/2024 1:05:09 PM", "2024-01-31 13:05:09"),
        ("2024-01-31 08:00:00-05:30", "2024-01-31 13:30Z"),
        ("2024-01-31T08:00Z", "2024-01-31 08:00Z"),
    ],
)
def test_dates_get_their_right_values(save, cell, expected):
    assert values(read_file(save([cell, "NA"]))) == [pd.Timestamp(expected), None]


def test_other_columns_settle_what_one_leaves_open(save):
    assert values(read_file(save(["1.234", "2.500"], ";", ["0,5", "1,5"]))) == [1234, 2500]
    assert values(read_file(save(["1.234", "2.500"], ";", ["0.5", "1.5"]))) == [1.234, 2.5]
    path = save(["01/02/2024"], beside=["1/31/2024"])
    assert values(read_file(path)) == [pd.Timestamp("2024-01-02")]


@pytest.mark.parametrize(
    ("cells", "message", "option", "first"),
    [
        (["1.234", "2.500"], "row 2: '1.234'.*--decimal", {"decimal": ","}, 1234),
        (["01/02/2024"], "--date-order", {"date_order": "dmy"}, pd.Timestamp("2024-02-01")),
        ([*"123456789", "about 3"], "row 11: 'about 3'.*--missing", {"missing": "about 3"}, 1),
        ([*"123456789", "about 3"], "--text", {"text": "X"}, "1"),
        (["1.5", "2.5", "3,5"], "row 4: '3,5' .* decimal point", {"text": "x"}, "1.5"),
        (["2024-01-01 10:00Z", "2024-01-01"], "no time zone", {"text": "x"}, "2024-01-01 10:00Z"),
    ],
)
def test_an_open_question_names_the_option_that_settles_it(save, cells, message, option, first):
    path = save(cells, ";")
    with pytest.raises(ValueError, match=message):
        read_file(path)
    assert values(read_file(path, **option))[0] == first


def test_options_overrule_kinds(save):
    assert values(read_file(save(["007"]), number="x")) == [7]
    assert values(read_file(save(["1", "-999"]), missing=["-999"])) == [1, None]
    assert values(read_file(save(["45322.5", "20240131"]), date="x")) == [
        pd.Timestamp("2024-01-31 12:00"),
        pd.Timestamp("2024-01-31"),
    ]
    sizes = read_file(save(["L", "S"]), ordered={"x": ["S", "M", "L"]}, ignore="other")
    assert list(sizes) == ["x"]
    assert (sizes["x"] > "M").tolist() == [True, False]
    with pytest.raises(ValueError, match="also holds 'XL'"):
        read_file(save(["XL", "S"]), ordered={"x": ["S", "L"]})
    with pytest.raises(ValueError, match="Did you mean 'other'"):
        read_file(save(["1"]), ignore="ohter")


@pytest.mark.parametrize(
    ("symbols", "cells", "expected"),
    [
        (
            ("01234", "90210"),
            ["90210", "1234", "90210.0", "555"],
            ["90210", "01234", "90210", "555"],
        ),
        (("Basic", "NA", "?"), ["BASIC ", "NA", "?", ""], ["Basic", "NA", "?", None]),
        (("ab", "AB"), ["ab", "AB", "Ab"], ["ab", "AB", "Ab"]),
        ((False, True), ["TRUE", "0", "NA"], [True, False, None]),
        ((1, 2), ["1.0", "2", "NA"], [1, 2, None]),
    ],
)
def test_cells_are_read_as_the_model_knew_them(save, symbols, cells, expected):
    with DataFile(save(cells)) as file:
        frame = file.read([Field("X", Kind.NOMINAL, symbols)])
    assert values(frame.rename(columns=str.lower)) == expected


def test_a_later_batch_settles_the_order_of_earlier_dates(save, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1024)
    with DataFile(save(["01/02/2024"] * 500 + ["01/13/2024"])) as file:
        frames = [frame for _, frame in file.stream([Field("x", Kind.TIME)])]
    assert len(frames) > 2
    assert set(pd.concat(frames)["x"].dt.month) == {1}


@pytest.mark.parametrize(("had_missing", "expected"), [(True, None), (False, "NA")])
def test_na_is_a_gap_if_training_had_gaps_and_no_such_symbol(save, had_missing, expected):
    with DataFile(save(["DE", "NA"])) as file:
        frame = file.read([Field("x", Kind.NOMINAL, ("DE", "FR"), had_missing=had_missing)])
    assert values(frame) == ["DE", expected]


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [(map(str, range(45_000, 45_030)), "pass --date"), (["Yes", "yes", "no"], "only in case")],
)
def test_a_doubtful_column_is_pointed_out(save, cells, doubt):
    with DataFile(save(list(cells))) as file:
        file.read()
    assert doubt in file.readings["x"].detail


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['="007"', '="012"', '=""'], ["007", "012", None]),
        (["89490200001234567890", "89490200001234567891"], None),
        (["2024-01-31", "0000-00-00"], [pd.Timestamp("2024-01-31"), None]),
        (["31/01/55", "13/02/24"], [pd.Timestamp("1955-01-31"), pd.Timestamp("2024-02-13")]),
    ],
)
def test_cells_as_databases_export_them(save, cells, expected):
    assert values(read_file(save(cells))) == (expected or cells)


@pytest.mark.parametrize(
    ("cells", "numbers", "expected"),
    [
        (["male", "NA", "None"], ["1", "NA", "None"], ["male", None, "None"]),
        (["male", "NULL", "NA"], ["1", "NULL", "2"], ["male", None, "NA"]),
        (["male", "NA"], ["1", "2"], ["male", "NA"]),
        (["DE", "NA"], ["1", "NA"], ["DE", "NA"]),
        (["EMEA", "NA"], ["1", "NA"], ["EMEA", "NA"]),
    ],
)
def test_a_word_for_missing_numbers_is_missing_among_symbols(save, cells, numbers, expected):
    assert values(read_file(save(cells, ",", numbers))) == expected
