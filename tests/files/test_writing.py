import csv
import datetime as dt
import io
import re
from zipfile import ZipFile

import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from cuboidrules.files.writing import write_delimited, write_workbook
from cuboidrules.saving.whole import whole_file

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@now", "\t=1", " =1", "{=1+1}"]
HARMLESS = ["-1.5", "-1,5", "+3", "-1e-5", "-", "-$4", "a=b", 'say "hi"', "two\nlines", "007", ""]


def test_formulas_become_text_and_other_cells_stay_as_written():
    file = io.BytesIO()
    cells = pa.array(FORMULAS + HARMLESS)
    write_delimited(file, ["=name", "b"], [[cells, cells.dictionary_encode()]], ",")
    rows = list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))
    expected = [*("'" + cell for cell in FORMULAS[:-1]), FORMULAS[-1], *HARMLESS]
    assert rows == [["'=name", "b"], *([cell, cell] for cell in expected)]


def test_a_workbook_holds_formulas_and_codes_as_text():
    file = io.BytesIO()
    numbers = [str(n) for n in range(len(FORMULAS))]
    columns = [pa.array(FORMULAS), pa.array(["0" + n for n in numbers]), pa.array(numbers)]
    write_workbook(file, ["a", "b", "c"], [columns], 3)
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[1:] == [[cell, f"0{n}", n] for n, cell in enumerate(FORMULAS)]


def test_a_workbook_keeps_text_as_it_is_in_headers_too():
    texts = [*FORMULAS, "+34", "https://example.com", "007", "<r>a</r>", "_x0041_", "a\x01\rb"]
    file = io.BytesIO()
    write_workbook(file, texts, [[pa.array([text]) for text in texts]], 5)
    file.seek(0)
    assert CalamineWorkbook.from_filelike(file).get_sheet_by_index(
        0, load_merged_cells=False
    ).to_python() == [texts, texts]
    assert not re.search(rb"<f[ >]|<hyperlink", ZipFile(file).read("xl/worksheets/sheet1.xml"))


@pytest.mark.parametrize(
    ("name", "value", "n_given", "number_format"),
    [
        ("share", 0.123456, 1, None),
        ("amount", 1234567.891234, 1, "0.000000"),
        ("tiny", 1.23456789e-9, 1, "0.00000000E+00"),
        ("prediction", 123.456789, 0, "#,##0.0"),
        ("distance", 0.00123456, 0, "#,##0.000000"),
    ],
)
def test_only_added_figures_are_shown_rounded(name, value, n_given, number_format):
    file = io.BytesIO()
    write_workbook(file, [name], [[pa.array([value, None])]], n_given)
    found = re.findall(r'formatCode="(.*?)"', ZipFile(file).read("xl/styles.xml").decode())
    assert found == ([number_format] if number_format else [])
    file.seek(0)
    assert CalamineWorkbook.from_filelike(file).get_sheet_by_index(
        0, load_merged_cells=False
    ).to_python()[1] == [value]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_replaced_file_stays_private(tmp_path):
    (path := tmp_path / "out.csv").touch(mode=0o600)
    with whole_file(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_workbook_keeps_what_a_sheet_has_no_number_for():
    file = io.BytesIO()
    days = pa.array([dt.date(1850, 5, 1), dt.date(2024, 1, 31)])
    write_workbook(file, ["a", "b"], [[days, pa.array([float("inf"), 1.5])]], 2)
    file.seek(0)
    sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[1:] == [["1850-05-01", "inf"], [dt.date(2024, 1, 31), 1.5]]


def test_a_failed_workbook_leaves_no_rows_in_the_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(ValueError, match="too long"):
        write_workbook(
            io.BytesIO(), ["a"], [[pa.array(["private"])], [pa.array(["x" * 40_000])]], 1
        )
    assert not list(tmp_path.iterdir())
