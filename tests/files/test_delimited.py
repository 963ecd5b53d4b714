import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuboidrules import read_file
from cuboidrules.files import delimited
from cuboidrules.files.data_file import DataFile

HEADER = "name,age,plan\n"
BODY = "Ann,31,basic\nBo,45,café\nCy,27,basic\nDi,62,pro\n"
CLEAN = HEADER + BODY
EXPECTED = {
    "name": ["Ann", "Bo", "Cy", "Di"],
    "age": [31, 45, 27, 62],
    "plan": ["basic", "café", "basic", "pro"],
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "spaces": CLEAN.replace(",", ", ").replace("basic", '"basic"'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the body": HEADER + BODY.replace("\n", ",\n"),
    "empty rows": "\n" + CLEAN.replace("Cy", "\n  \n,,\nCy") + ",,\n\n",
    "title": "Customers, by plan\n\n" + CLEAN,
    "padded title": "Customers,,\n,,\n" + CLEAN,
    "details": "Exported,2024-01-31\nBy,sales\n\n" + CLEAN,
    "title as wide as the table": "Customers, by plan, 2024 edition\n\n" + CLEAN,
    "title wider than the table": "Sales, by plan, age, town, year, 2024, draft\n\n" + CLEAN,
    "comments": "# Exported: 2024-01-31\n# Source: sales\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Person,,Contract\n" + CLEAN,
    "units": HEADER + ",years,\n" + BODY,
    "total": CLEAN + "Total,165,\n",
    "footnote": CLEAN + "\nFigures are provisional\n",
    "fence": "```csv\n" + CLEAN + "```\n",
    "header again": CLEAN.replace("Cy", HEADER + "Cy"),
    "split accents": CLEAN.replace("é", "e\u0301"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(save, form):
    assert read_file(save(SAME_TABLE[form])).to_dict("list") == EXPECTED


def test_compressed_files_and_standard_input(save, monkeypatch):
    assert read_file(save(gzip.compress(CLEAN.encode()), "t.csv.gz")).to_dict("list") == EXPECTED
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert read_file("-").to_dict("list") == EXPECTED


def test_an_accent_late_in_a_large_file_sets_the_encoding(save):
    text = "word,n\n" + "plain,1\n" * 200_000 + "café,2\n"
    assert read_file(save(text.encode("cp1252")))["word"].iloc[-1] == "café"


def test_one_column_is_not_split_and_keeps_its_gaps(save):
    frame = read_file(save("size\n10\n\n30\n\n"))
    assert frame["size"].fillna(-1).tolist() == [10, -1, 30]


def test_delimiters_inside_cells_do_not_mislead(save):
    assert read_file(save("id,tags\n1,a;b;c\n2,d;e;f\n3,g;h;i\n")).shape == (3, 2)
    assert read_file(save("a;b\n1,5;2,5\n3,5;4,5\n"))["b"].tolist() == [2.5, 4.5]


def test_names_may_be_numbers_blank_or_repeated(save):
    frame = read_file(save(",2019,2020,a,a\nx,1,2,u,v\ny,3,4,u,v\n"))
    assert list(frame) == ["column1", "2019", "2020", "a", "a_2"]


def test_a_file_without_a_header_loses_no_row(save):
    frame = read_file(save("5.1,3.5,setosa\n4.9,3.0,setosa\n6.2,2.9,virginica\n"))
    assert frame["column1"].tolist() == [5.1, 4.9, 6.2]
    assert len(read_file(save(CLEAN), header_row=0)) == 5


def test_rows_of_data_are_not_taken_for_units_or_totals(save):
    frame = read_file(save("kind,x,y\nsum,?,?\nmax,1,2\nsum,3,4\nmax,1,5\nsum,6,7\n"))
    assert len(frame) == 5


def test_short_rows_keep_their_places_across_batches(save, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 512)
    lines = [f"{n},x" if n % 7 == 0 or 300 < n < 500 else f"{n},x,{n}" for n in range(1, 1002)]
    with DataFile(save("a,b,c\n" + "\n".join(lines))) as file:
        frame = file.read()
    assert frame["a"].tolist() == list(range(1, 1002))
    assert frame.index.tolist() == list(range(2, 1003))
    assert frame["c"].isna().tolist() == [line.endswith("x") for line in lines]
    assert "short rows with missing values, from row 8" in file.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,price\n1,5,25\n2,7,5\n", "Row 2 has more cells"),
        ("\n\n", "empty"),
        (CLEAN + "Ed,50,pro,extra\n", "Row 6 has more cells"),
        (HEADER + 'Ed,50,"pro\n' + BODY, "Row 2 opens a quote"),
        (HEADER + '"Ed,50,pro\n' + BODY, "Row 2 opens a quote"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\x02", "--encoding"),
        ('[{"a": 1}]', "JSON"),
        (b"PK\x03\x04 cut short", "workbook"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_file(save(content))


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.lists(st.lists(st.text('ab,;"\n é', max_size=5), min_size=3, max_size=3), max_size=8),
    st.sampled_from(",;\t"),
)
def test_cells_equal_what_the_csv_module_wrote(tmp_path_factory, rows, delimiter):
    rows = [[f"r{number}", *row] for number, row in enumerate(rows)]
    path = tmp_path_factory.mktemp("cells") / "table.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "x", "y", "z"], *rows])
    with DataFile(path) as file:
        [(cells, _)] = file.stream([])
    read = pd.DataFrame(dict(enumerate(column.to_pylist() for column in cells.columns)))
    assert read.to_numpy().tolist() == rows


@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
@pytest.mark.parametrize("row", ['Di,62,"pro', 'Di,"62,pro', '"Di,62,pro'])
def test_a_quote_left_open_near_the_end_is_refused(save, row, ending):
    with pytest.raises(ValueError, match="Row 6 opens a quote"):
        read_file(save(f"{CLEAN}{row}\nEd,50,pro{ending}"))


def test_a_closed_last_cell_may_have_several_lines(save):
    assert read_file(save(CLEAN + 'Ed,50,"pro\nplus"\n'))["plan"].iloc[-1] == "pro\nplus"


def test_a_quote_left_open_in_the_last_row_is_refused(save):
    with pytest.raises(ValueError, match="Row 6 opens a quote"):
        read_file(save(CLEAN + '"Ed,50,pro\n'))


def test_a_quote_left_open_among_spaces_is_refused(save):
    with pytest.raises(ValueError, match="Row 6 opens a quote"):
        read_file(save(f'{CLEAN}Di,62,"pro\nEd,50,pro\n'.replace(",", "  ")))


def test_a_quoted_cell_after_a_space_may_hold_the_delimiter(save):
    assert read_file(save(CLEAN + 'Ed, 50, "pro, plus"\n'))["plan"].iloc[-1] == "pro, plus"


def test_empty_cells_beyond_the_header_may_come_late(save, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 512)
    lines = [f"{n},x" + "," * (n // 300 * 5) for n in range(1000)]
    with DataFile(save("a,b\n" + "\n".join(lines))) as file:
        frame = file.read()
    assert frame["a"].tolist() == list(range(1000))
    assert frame.index.tolist() == list(range(2, 1002))


@pytest.mark.parametrize("text", ["a,b", "a,b\n"])
def test_a_header_alone_gives_no_rows(save, text):
    assert read_file(save(text)).shape == (0, 2)


@pytest.mark.parametrize("label", ["Subtotal", "SUB-TOTAL:", "Bo Total", "Zwischensumme"])
def test_subtotals_are_skipped(save, label):
    with DataFile(save(CLEAN.replace("Cy,", f"{label},76,\nCy,"))) as file:
        assert file.read().to_dict("list") == EXPECTED
        assert file.notes == ["Skipped 1 subtotal, from row 4 on."]


@pytest.mark.parametrize("row", ["Subtotal,76,pro", "Cholesterol Total,76,"])
def test_data_that_resembles_a_subtotal_stays(save, row):
    assert len(read_file(save(CLEAN.replace("Cy,", f"{row}\nCy,")))) == 5


def test_an_end_of_file_mark_is_no_row(save):
    assert read_file(save(CLEAN + "\x1a")).to_dict("list") == EXPECTED


def test_one_column_with_decimal_commas(save):
    assert read_file(save("price\n1,5\n2,25\n3\n")).to_dict("list") == {"price": [1.5, 2.25, 3]}


@pytest.mark.parametrize("pack", [gzip, bz2, lzma])
def test_compression_is_known_from_the_content(save, pack):
    packed = pack.compress(CLEAN.encode())
    assert read_file(save(packed, "T.DAT")).to_dict("list") == EXPECTED
    with pytest.raises(ValueError, match="cannot be unpacked"):
        read_file(save(packed[:-12]))


def test_an_archive_of_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("data/t.csv", CLEAN)
        archive.writestr("__MACOSX/data/._t.csv", "")
    assert read_file(path).to_dict("list") == EXPECTED
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(ValueError, match="holds 2 files"):
        read_file(path)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1250", "Łódź"), ("cp1251", "Москва"), ("gbk", "北京"), ("shift_jis", "東京")],
)
def test_another_code_page_is_refused_until_it_is_named(save, encoding, word):
    path = save(CLEAN.replace("café", word).encode(encoding))
    with pytest.raises(ValueError, match="--encoding"):
        read_file(path)
    assert read_file(path, encoding=encoding)["plan"][1] == word


@pytest.mark.parametrize("word", ["Größe", "£20", "m²", "¿Qué?", "“ação”", "5 €", "½kg", "£bn"])
def test_western_text_is_not_taken_for_another_code_page(save, word):
    assert read_file(save(CLEAN.replace("café", word).encode("cp1252")))["plan"][1] == word


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '  x  city\n1.5  "New York"\n12.0 Oslo \n',
            {"x": [1.5, 12], "city": ["New York", "Oslo"]},
        ),
        ("# A comment\nx y\n1,5 2\n3,5 4\n", {"x": [1.5, 3.5]}),
        ('18.0  8\t"a b"\n15.5  6\t"c d"\n17.0  8\t"a b"\n', {"column2": [8, 6, 8]}),
        ("Ann,71.5,55\nBo,65.2,12\nCy,87.1,70\n", {"column1": ["Ann", "Bo", "Cy"]}),
        ("a b\n1 200\n2 300\n", {"a": [1, 2], "b": [200, 300]}),
        ('"x" "y"\n"7" 5 "a"\n"9" 6 "b"\n', {"x": [5, 6], "y": ["a", "b"]}),
        ("x,y\n1,5,a\n2,6,b\n", {"x": [5, 6], "y": ["a", "b"]}),
        ("full name\nAnn Lee\nBo Ek\n", {"full name": ["Ann Lee", "Bo Ek"]}),
        ("unit price\n12 €\n13 €\n", {"unit price": [12, 13]}),
        ("sold at\n2024-01-31 08:00\n", {"sold at": [pd.Timestamp("2024-01-31 08:00")]}),
        ("34,61,3\n30,65,1\n38,60,9\n41,69,0\n", {"column1": [34, 30, 38, 41]}),
        ("0,1,2\n1,0,1\n0,1,2\n", {"0": [1, 0]}),
        ("2019,2020\n1500,2300\n2100,1900\n", {"2019": [1500, 2100]}),
        ("400,410,420\n1,5,3\n2,4,4\n", {"400": [1, 2]}),
    ],
)
def test_spaces_row_names_and_numbers_for_names(save, text, expected):
    assert read_file(save(text))[list(expected)].to_dict("list") == expected


@pytest.mark.parametrize("last", ["average,41.25,", "mean,3,", "total,12,", "Source A,,"])
def test_a_last_row_stays_unless_it_shows_itself_a_total(save, last):
    assert len(read_file(save(f"{CLEAN}{last}\n"))) == 5


def test_a_total_of_signed_figures_is_skipped(save):
    frame = read_file(save("name,gain\nAnn,31\nBo,-45\nCy,27\nDi,-62\nTotal,-49\n"))
    assert frame["gain"].tolist() == [31, -45, 27, -62]


def test_a_total_is_found_below_many_batches(save, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1024)
    text = HEADER + BODY * 300 + f"Total,{165 * 300},\nAverage,41.25,\n"
    assert len(read_file(save(text))) == 1200


def test_a_first_row_of_excuses_is_not_skipped_as_units(save):
    path = save("name,x,y\nAnn,absent,absent\nBo,1,2\nCy,3,4\nDi,5,6\n")
    assert read_file(path)["name"][0] == "Ann"
