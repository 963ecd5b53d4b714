import csv
import io

import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from cuboidrules.files.writing import whole_file, write_delimited, write_workbook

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
    write_workbook(file, ["a", "b", "c"], [columns])
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[1:] == [[cell, f"0{n}", n] for n, cell in enumerate(FORMULAS)]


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
