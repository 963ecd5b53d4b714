"""A scored column means what it meant in training, or is refused."""

import numpy as np
import pandas as pd
import pytest

from cuboidrules import read_file
from cuboidrules.tables.reading import read_like, read_table
from cuboidrules.tables.schema import Field, Kind, Schema
from cuboidrules.tables.symbols import symbols_to_keep
from cuboidrules.tables.table import MISSING, UNLISTED

HOUR = pd.to_timedelta([1], unit="h")
MONTHS = [f"{n} months" for n in range(2, 40)]
BINS = [0, 30, 60]


def scored(trained, given):
    schema = read_table({"c": trained}).schema
    return read_like(pd.DataFrame({"c": given}), schema, ["c"]).columns[0].tolist()


@pytest.mark.parametrize(
    ("trained", "given", "expected"),
    [
        (["1", "2"], [2, 1, 3], [1, 0, UNLISTED]),
        (["1", "2"], ["2.0", "nan"], [1, MISSING]),
        (pd.Categorical([1, 2]), ["2", "1.0", "?"], [1, 0, MISSING]),
        ([0, 2, "3+"], ["2", "3+", "0"], [1, 2, 0]),
        (["01067", "10115"], [1067, 10115], [0, 1]),
        (["007", "7"], [7, "7"], [UNLISTED, 1]),
        ([True, False], ["TRUE", "false", "1"], [1, 0, 1]),
        (
            ["a", "b"],
            ["A", " b ", "?", "", "  ", "a\t"],
            [0, 1, UNLISTED, MISSING, MISSING, UNLISTED],
        ),
        (["é", "b"], ["É", "B"], [UNLISTED, 0]),
        (["ab", "AB"], [" ab", "AB ", "Ab"], [1, 0, UNLISTED]),
        (["a", "a "], ["a ", "a", " a"], [1, 0, UNLISTED]),
        ([True, False], [" TRUE ", ""], [1, MISSING]),
        (pd.Categorical(["S"], ["S", "L"], ordered=True), ["l ", "s"], [1, 0]),
        (pd.cut([20, 50], BINS), pd.cut([50, 20], np.array(BINS, float)), [1, 0]),
        (pd.cut([20, 50], BINS), ["(30.0, 60.0]", "[0, 30)"], [1, UNLISTED]),
        ([1.5], ["2", "1,000.5"], [2, 1000.5]),
        (["1,5", "2,5"], ["1,250"], [1.25]),
        (["01/13/1970"], ["01/02/1970"], [86_400e6]),
        (["10%", "80%"], [0.12, np.inf], [0.12, np.inf]),
        (["10%", "80%"], ["12%", 0.5], [0.12, 0.5]),
        (["$5", "$7"], [6], [6]),
        (HOUR, ["0 days 00:01:00"], [60]),
        (MONTHS, ["1 month", "7", "1,200months"], [1, 7, 1200]),
        (MONTHS, [6], [6]),
        ([f"{n} seconds" for n in range(20)], ["3 seconds", 4], [3, 4]),
        (["01/13/1970"], ["31/01/1970"], [30 * 86_400e6]),
    ],
)
def test_equal_values_match(trained, given, expected):
    assert scored(trained, given) == expected


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        (["10%", "80%"], [0.5, 12], "has 12 with no percent sign"),
        (["0.1%", "0.9%"], [0.5], "no percent sign"),
        (["10%", "80%"], ["12%", "12"], "'12' is not a percentage"),
        ([10, 80], ["12%"], "percentages, but training had plain numbers"),
        ([10, 80], HOUR, "durations, but training had plain numbers"),
        (HOUR, [1], "plain numbers, but training had durations"),
        (["$5", "$7"], ["€6"], "amounts in €"),
        (MONTHS, ["2 years"], "amounts in years, but training had amounts in months"),
        (MONTHS, ["2 months", "3 months", "2 years"], "'2 years' is not a number"),
        (MONTHS, ["12%"], "percentages"),
        ([1.5], ["2 kg"], "'2 kg' is not a number"),
        ([1.5], MONTHS, "amounts in months, but training had plain numbers"),
        (["1,5", "2,5"], ["1.250", "0.5"], "'1.250' may have .* reads a decimal comma"),
        ([1.5], ["1.250", "0,5"], "'1.250' may have .* reads a decimal point"),
        (["01/13/1970"], ["01/02/1970", "31/01/1970"], "reads the month first"),
        ([1.5], ["2", "c"], "row 1: 'c' is not a number"),
        (["basic", "pro"], ["B", "P"] * 15, "only symbols that training never had"),
        (pd.cut([20, 50], BINS), pd.cut([20] * 30, [0, 25, 60]), "only symbols"),
    ],
)
def test_a_change_of_meaning_is_refused(trained, given, message):
    with pytest.raises(ValueError, match=f"Column 'c'.*{message}"):
        scored(trained, given)


def test_new_symbols_pass_in_small_batches_and_beside_known_ones():
    assert scored(["a", "b"], ["z"] * 29) == [UNLISTED] * 29
    assert scored(["a", "b"], ["z"] * 99 + ["a"])[-1] == 0
    assert scored(["a", "b"], pd.Categorical(["z"] * 99, ["a", "z"])) == [UNLISTED] * 99


def test_a_field_of_unknown_unit_takes_any():
    schema = Schema((Field("c", Kind.NUMBER),))
    for given in (HOUR, [3600], ["360000%"]):
        assert read_like({"c": given}, schema).columns[0].tolist() == [3600]


def test_look_alikes_of_named_symbols_are_kept():
    symbols = ("007", "7", "Jones", "NA", "Smith", "smith")
    assert symbols_to_keep(symbols, {"Smith", "7"}) == ("007", "7", "NA", "Smith", "smith")


@pytest.mark.parametrize("given", [["NY", "QUÉBEC"] * 15, [1, 2] * 15])
def test_a_recoded_column_is_noticed_though_most_symbols_are_withheld(given):
    schema = Schema((Field("c", Kind.NOMINAL, ("Québec",), has_unlisted=True, withheld=True),))
    assert read_like({"c": ["NY", "TX"] * 15}, schema, ["c"]).columns[0][0] == UNLISTED
    with pytest.raises(ValueError, match="Column 'c'"):
        read_like({"c": given}, schema, ["c"])


@pytest.mark.parametrize("spelling", ["café\xa0", "CAFÉ", "cafe\u0301"])
def test_one_symbol_respelled_in_many_rows_is_refused(spelling):
    trained = ["bar", "café"]
    with pytest.raises(ValueError, match=r"Column 'c' holds .* in 30 rows.*'café'"):
        scored(trained, ["bar", *[spelling] * 30])
    assert scored(trained, ["bar", *[spelling] * 29])[-1] == UNLISTED
    assert scored(trained, ["café", *[spelling] * 30])[-1] == UNLISTED


@pytest.mark.parametrize("mark", ["?", " ", "#N/A"])
def test_a_mark_means_the_same_in_a_frame_and_in_its_file(tmp_path, mark):
    frame = pd.DataFrame({"c": ["a", mark, "b"], "other": [1, 2, 3]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    saved = read_file(tmp_path / "t.csv")
    for trained, given in [(frame, saved), (saved, frame)]:
        table = read_table(trained)
        assert read_like(given, table.schema, ["c"]).columns[0].tolist() == [*table.columns[0]]


def test_a_symbol_that_read_file_made_one_with_gaps_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_text("c,other\na,1\n?,2\n,3\n")
    with pytest.raises(ValueError, match=r"Column 'c' had the symbol .* takes for missing"):
        read_like(read_file(path), read_table({"c": ["a", "?"]}).schema, ["c"])


def test_symbols_that_differ_in_padding_are_refused_once_read_file_has_dropped_it(tmp_path):
    (path := tmp_path / "t.csv").write_text("c,other\na ,1\n")
    with pytest.raises(ValueError, match=r"Column 'c' .* differ in padding"):
        read_like(read_file(path), read_table({"c": ["a", "a "] * 20}).schema, ["c"])


def test_a_notation_that_read_file_guessed_otherwise_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_text("c,other\n1.250,1\n")
    schema = read_table({"c": ["1,5", "2,5"]}).schema
    with pytest.raises(ValueError, match=r"Column 'c' .* Pass `decimal`"):
        read_like(read_file(path), schema)
    assert read_like(read_file(path, decimal=","), schema).columns[0].tolist() == [1250]


@pytest.mark.parametrize("form", ["{} CC", "{}.5kg", "{}%", "20{}-01", "201410{}T083000"])
def test_quantities_that_a_model_has_as_symbols_stay_symbols(tmp_path, form):
    cells = [form.format(n) for n in range(10, 30)]
    pd.DataFrame({"c": cells, "other": "x"}).to_csv(path := tmp_path / "t.csv", index=False)
    schema = Schema((Field("c", Kind.NOMINAL, tuple(cells[1:])),))
    assert read_like(read_file(path), schema).columns[0].tolist() == [UNLISTED, *range(19)]


@pytest.mark.parametrize("cells", [["NA"], ["?"], ["1", "unknown"], ["true", "NA"]])
def test_a_symbol_is_no_gap_because_its_file_is_short(tmp_path, cells):
    pd.DataFrame({"c": cells, "other": "x"}).to_csv(path := tmp_path / "t.csv", index=False)
    schema = Schema((Field("c", Kind.NOMINAL, (*cells, "z")),))
    assert read_like(read_file(path), schema).columns[0].tolist() == [*range(len(cells))]


def test_a_listed_blank_stays_a_symbol(tmp_path):
    (path := tmp_path / "t.csv").write_text("c,other\n,1\n ,2\na,3\n")
    schema = Schema((Field("c", Kind.NOMINAL, ("", "a")),))
    for X in ({"c": ["", " ", "a"]}, read_file(path)):
        assert read_like(X, schema).columns[0].tolist() == [0, 0, 1]


def test_respelled_and_blank_cells_are_found_among_very_many_ids():
    found = scored(["a", "b"], [" B", " ", *(f"id{n}" for n in range(40_000))])
    assert found[:3] == [1, MISSING, UNLISTED]
