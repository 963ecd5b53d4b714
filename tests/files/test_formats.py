import datetime as dt
import gzip
import struct
import zipfile
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from cuboidrules import read_file

ARFF = """% A comment
@RELATION\tsample
@ATTRIBUTE\t'net change'\tINTEGER
@attribute grade {1, 2, 'très bon'}
@attribute seen date "dd/MM/yyyy"
@data
1.5, 1, 01/02/2024
?, 'très bon', ?
{0 7, 1 2, 2 03/02/2024}
"""


def test_arff_keeps_its_declared_kinds(tmp_path):
    (path := tmp_path / "t.arff").write_text(ARFF, encoding="utf-8")
    frame = read_file(path)
    assert frame["net change"].fillna(0).tolist() == [1.5, 0, 7]
    assert frame["grade"].tolist() == ["1", "très bon", "2"]
    assert frame["seen"].dropna().tolist() == [dt.datetime(2024, 2, 1), dt.datetime(2024, 2, 3)]


def test_a_damaged_arff_names_the_line(tmp_path):
    (path := tmp_path / "t.arff").write_text(ARFF + "1, 9, ?\n", encoding="utf-8")
    with pytest.raises(ValueError, match="line 10"):
        read_file(path)


def test_parquet_keeps_its_declared_kinds(tmp_path):
    columns = {
        "code": ["12", "7", None],
        "size": pd.Categorical(["L", None, "S"], ["S", "L"], ordered=True),
        "price": [Decimal("1.10"), None, Decimal("2.25")],
        "day": [dt.date(2024, 1, 31), None, None],
        "flag": [True, None, False],
        "tags": [["a"], None, ["b"]],
    }
    pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    frame = read_file(path)
    assert frame.iloc[0].tolist() == ["12", "L", 1.1, pd.Timestamp("2024-01-31"), True, "['a']"]
    assert frame["size"].min() == "S"
    assert frame.isna().sum().tolist() == [1, 1, 1, 2, 1, 1]
    assert read_file(path, number="code")["code"][0] == 12


def test_a_workbook_is_read_from_its_table(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet("Read me").write(0, 0, "Exported in January")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Customers")
        rows = [
            ["code", "age", "joined", "active"],
            ["007", 31, dt.date(2024, 1, 31), True],
            [120, "n/a", "2024-02-01", False],
            ["015", 1.234, dt.datetime(2024, 2, 2, 8, 30), None],
            ["Total", 32.234],
        ]
        for number, row in enumerate(rows, start=2):
            sheet.write_row(number, 1, row)
            if row[2:] and isinstance(row[2], dt.date):
                sheet.write(number, 3, row[2], book.add_format({"num_format": "yyyy-mm-dd"}))
    frame = read_file(path)
    assert frame["code"].tolist() == ["007", "120", "015"]
    assert frame["age"].fillna(0).tolist() == [31, 0, 1.234]
    assert frame["joined"].dt.day.tolist() == [31, 1, 2]
    assert frame["active"].tolist() == [True, False, pd.NA]
    assert frame.equals(read_file(path, sheet="2"))
    with pytest.raises(ValueError, match="Did you mean 'Data'"):
        read_file(path, sheet="Dta")


def test_a_cell_merged_over_rows_counts_in_each(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B3", ["region", "sales"])
        sheet.merge_range("B4:B5", "north")
        sheet.merge_range("B6:B8", "south")
        sheet.write_column("C4", [1, 2, 3, 4, 5, 6])
    assert read_file(path)["region"].dropna().tolist() == ["north"] * 2 + ["south"] * 3


def test_an_opendocument_sheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = f"<table:table-row>{cell * 2}</table:table-row>"
    table = f'<table:table table:name="S">{row * 3}</table:table>'.format(*"ab1x2y")
    with zipfile.ZipFile(path := tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    assert read_file(path).to_dict("list") == {"a": [1, 2], "b": ["x", "y"]}


def test_arff_as_weka_allows_it(tmp_path):
    lines = [
        "@relation 'a b' % Comments may end any line.",
        "@attribute 'it\\'s' real [0, 9] % 5%",
        "@attribute tag{a,'b, c','50%',",
        "   '?'}",
        "@attribute seen date \"MMM d yy 'at' HH:mm\"",
        "@attribute bag relational",
        "  @attribute inner numeric",
        "@end bag",
        "@data",
        "1\t'b, c'\t'Feb 3 24 at 08:30'\t'1\\n2', {2.5} % A weight.",
        "2,'?',?,?",
        "{2 ?, 3 '3'}, {4}",
    ]
    (path := tmp_path / "t.arff").write_text("\n".join(lines))
    frame = read_file(path)
    assert frame["it's"].tolist() == [1, 2, 0]
    assert frame["tag"].tolist() == ["b, c", "?", "a"]
    assert frame["seen"].dropna().tolist() == [dt.datetime(2024, 2, 3, 8, 30)]
    assert frame["bag"].dropna().tolist() == ["1\n2", "3"]
    assert frame["instance_weight"].tolist() == [2.5, 1, 4]


def test_a_parquet_folder_is_one_table_in_the_order_of_its_parts(tmp_path):
    for number in range(12):
        (folder := tmp_path / f"year={2020 + number // 11}").mkdir(exist_ok=True)
        part = pa.table({"n": [number], "note": ["late" if number else None]})
        pyarrow.parquet.write_table(part, folder / f"part.{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    frame = read_file(tmp_path)
    assert frame["n"].tolist() == list(range(12))
    assert frame.iloc[-1].tolist() == [11, "late", 2021]


def test_parquet_cells_have_their_values(tmp_path):
    cells = {
        "until": dt.datetime(9999, 12, 31),
        "wait": dt.timedelta(minutes=90),
        "opens": dt.time(8, 30),
        "raw": b"abc",
    }
    table = pa.Table.from_pylist([cells])
    pyarrow.parquet.write_table(table, path := tmp_path / "t", use_deprecated_int96_timestamps=True)
    (packed := tmp_path / "t.parquet.GZ").write_bytes(gzip.compress(path.read_bytes()))
    assert read_file(packed).iloc[0].tolist() == [cells["until"], cells["wait"], "08:30:00", "abc"]


def test_a_formula_without_a_saved_value_is_refused(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["x", "twice"])
        sheet.write_column("A2", [1, 2])
        sheet.write_formula("B2", "=2*A2", value=2)
        sheet.write_formula("B3", "=2*A3", value="")
    with pytest.raises(ValueError, match="'twice', row 3: a formula has no saved value"):
        read_file(path)
    assert list(read_file(path, ignore="twice")) == ["x"]


@pytest.mark.parametrize(("results", "expected"), [([0, 0], None), ([0, 2], [0, 2])])
def test_formulas_that_are_all_zero_were_never_calculated(tmp_path, results, expected):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["x", "twice"])
        for row, result in enumerate(results, start=1):
            sheet.write(row, 0, row - 1)
            sheet.write_formula(row, 1, f"=2*A{row + 1}", value=result)
    if expected:
        assert read_file(path)["twice"].tolist() == expected
    else:
        with pytest.raises(ValueError, match="'twice', row 2: a formula"):
            read_file(path)


def test_arff_as_weka_reads_its_data(tmp_path):
    year = dt.date.today().year - 78
    header = "@relation r\n@attribute born date yy-MM-dd\n@attribute n numeric\n"
    (path := tmp_path / "t.arff").write_text(f"{header}@data {year % 100:02}-02-01,NaN\n?,2.5,\n")
    frame = read_file(path)
    assert frame["born"].tolist() == [dt.datetime(year, 2, 1), pd.NaT]
    assert frame["n"].fillna(0).tolist() == [0, 2.5]


@pytest.mark.parametrize("in_files", [False, True])
@pytest.mark.parametrize("keys", [[7, 2024], ["01067", "80331"], ["a b", "c"]])
def test_a_folder_s_key_keeps_its_values(tmp_path, keys, in_files):
    for key in keys:
        (folder := tmp_path / f"key={key}".replace(" ", "%20")).mkdir()
        part = pa.table({"x": [1.5], **({"key": [key]} if in_files else {})})
        pyarrow.parquet.write_table(part, folder / "0.parquet")
    assert read_file(tmp_path).to_dict("list") == {"x": [1.5, 1.5], "key": keys}


@pytest.mark.parametrize("given", ["", "table", "table/year=2024"])
def test_a_delta_table_is_refused(tmp_path, given):
    for folder in ("_delta_log", "year=2024"):
        (tmp_path / "table" / folder).mkdir(parents=True)
    pyarrow.parquet.write_table(pa.table({"x": [1]}), tmp_path / "table/year=2024/0.parquet")
    with pytest.raises(ValueError, match="Delta Lake"):
        read_file(tmp_path / given)


@pytest.mark.parametrize(("name", "value"), [("flag_bits", 1), ("compress_type", 9)])
def test_an_archive_that_zipfile_cannot_open_is_named(tmp_path, name, value):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "a,b\n1,2\n")
        setattr(archive.getinfo("t.csv"), name, value)
    with pytest.raises(ValueError, match="password, or a method such as Deflate64"):
        read_file(path)


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_gives_labels_dates_and_gaps(tmp_path, version):
    frame = pd.DataFrame(
        {
            "answer": [1, 2, 3],
            "age": [30, 99, 41],
            "town": ["Köln", "", "007"],
            "day": pd.to_datetime(["1959-12-31", None, "2024-01-31"]),
            "pay": [1.5, None, 0],
        }
    )
    labels = {"answer": {1: "yes", 2: "no", 3: "no"}, "age": {99: "99 or more"}}
    settings = {"value_labels": labels, "convert_dates": {"day": "td"}, "version": version}
    frame.to_stata(path := tmp_path / "t", write_index=False, **settings)
    found = read_file(path)
    assert found.iloc[0].tolist() == ["yes", 30, "Köln", dt.datetime(1959, 12, 31), 1.5]
    assert found.iloc[2].tolist() == ["no", 41, "007", dt.datetime(2024, 1, 31), 0]
    assert found.iloc[1].isna().tolist() == [False, False, True, True, True]


def sas_transport(columns, rows):
    """Version 5, for columns of (name, 1 for a number or 2 for text, format) and 8-byte cells."""

    def heading(name, digits="0" * 30):
        return f"HEADER RECORD*******{name:8}HEADER RECORD!!!!!!!{digits}".encode()

    stamp = b"01JAN24:00:00:00"
    described = b"".join(
        struct.pack(">4h8s40s8s", kind, 0, 8, 0, name.ljust(8), b"", form.ljust(8)).ljust(
            140, b"\0"
        )
        for name, kind, form in columns
    )
    parts = [
        *(heading("LIBRARY"), b"SAS     SAS     SASLIB".ljust(64) + stamp, stamp),
        *(heading("MEMBER", "000000000000000001600000000140"), heading("DSCRPTR")),
        *(b"SAS     T       SASDATA".ljust(64) + stamp, stamp),
        *(heading("NAMESTR", f"{len(columns):010}".ljust(30, "0")), described),
        *(heading("OBS"), b"".join(rows)),
    ]
    return b"".join(part + b" " * (-len(part) % 80) for part in parts)


def test_a_sas_transport_file_keeps_its_zeros_dates_and_last_rows(tmp_path):
    zero, one, gap = (start.ljust(8, b"\0") for start in (b"", b"\x41\x10", b"A"))
    columns = [(b"n", 1, b""), (b"day", 1, b"DATE"), (b"town", 2, b"")]
    rows = [zero + one + "Köln".encode().ljust(8), gap + gap + b" " * 8, one + zero + b" " * 8]
    (path := tmp_path / "t.xpt").write_bytes(sas_transport(columns, rows))
    found = read_file(path)
    assert found.iloc[0].tolist() == [0, dt.datetime(1960, 1, 2), "Köln"]
    assert found.isna().sum(axis=1).tolist() == [0, 3, 1]


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"$FL2@(#) IBM", "SPSS"),
        (b"$FL3@(#) IBM", "SPSS"),
        (b" " * 40 + b"ASCII SPSS PORT FILE", "SPSS"),
        (bytes(12) + b"\xc2\xea\x81\x60", "This SAS file cannot be read"),
        (b"<stata_dta><header>", "This Stata file cannot be read"),
    ],
)
def test_a_statistics_program_s_file_that_cannot_be_read_is_named(tmp_path, start, message):
    (path := tmp_path / "t").write_bytes(start + bytes(40))
    with pytest.raises(ValueError, match=message):
        read_file(path)
