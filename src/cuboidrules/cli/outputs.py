"""Where results are written."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.cli.display import note, progress
from cuboidrules.files import writing
from cuboidrules.files.data_file import DataFile
from cuboidrules.files.source import Cells
from cuboidrules.saving.whole import whole_file
lazy from cuboidrules.views.report import report_html
lazy from cuboidrules.views.workbook import save_workbook

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".pq")
_TEXTS = (".json", ".html", ".htm", ".sql", ".py", ".pmml", ".xml", ".md", ".yaml", ".yml")
# Other programs take a file under such a name for their own, and none of these is ever written.
_OTHERS = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".arff", ".dta", ".sav", ".sas7bdat", ".xpt", ".feather"),
    *(".arrow", ".orc", ".jsonl", ".db", ".sqlite", ".pkl", ".pickle", ".joblib", ".onnx"),
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".pptx", ".png", ".jpg", ".jpeg", ".svg"),
    *(".gz", ".bz2", ".zst", ".zip", ".xz", ".7z"),
)
_SUFFIXES = {
    "text": _TEXTS,
    "a table": _TABLES,
    "JSON": (".json",),
    "a report": (".html", ".htm", ".xlsx"),
    "a workbook": (".xlsx",),
}
_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1  # File descriptors.

Added = Mapping[str, pa.Array]


def check_outputs(
    outputs: Sequence[str | None], inputs: Sequence[str], forms: Sequence[str] = ("text",)
) -> None:
    """Refuse before the work starts, not after it. `forms` says what each output will hold."""
    paths = [Path(output) for output in outputs if output not in (None, "-") and output]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("Two outputs have the same path. Give each its own.")
    sources = [_STANDARD_INPUT if given == "-" else given for given in inputs]
    for path in paths:
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Name a file to write.")
        if not path.resolve().parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
        if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
            raise ValueError(f"Cannot write {path}: permission is denied.")
        if path.is_file() and any(_is_same(path, source) for source in sources):
            raise ValueError(f"{path} is an input, and is never overwritten. Choose another name.")
    for output, form in zip(outputs, forms, strict=True):
        suffix, fitting = Path(output or "").suffix.lower(), _SUFFIXES[form]
        if suffix in (*_TABLES, *_TEXTS, *_OTHERS) and suffix not in fitting:
            remedy = "another ending" if form == "text" else ", ".join(fitting[:4])
            raise ValueError(
                f"Cannot write {suffix} files: this output is {form}. Choose {remedy}."
            )


def check_table_output(out: str | None, data: str, *others: str) -> None:
    check_outputs([out], [data, *others], ["a table"])
    # With `>> data.csv`, a command that streams would read its own output without end.
    if Path(data).is_file() and _is_same(_STANDARD_OUTPUT, data):
        raise ValueError(f"Standard output goes to the input, {data}. Send it elsewhere.")


def _is_same(output: Path | int, source: str | int) -> bool:
    try:
        return os.path.samefile(output, source)
    except OSError:
        return False


def note_written(out: str | None) -> None:
    if out not in (None, "-"):
        note(f"Wrote {out}.")


def save_text(text: str, out: str | None) -> None:
    text = text.rstrip("\n")
    if out in (None, "-"):
        print(text)
        return
    with whole_file(Path(str(out))) as file:
        file.write(f"{text}\n".encode())
    note_written(out)


def save_report(rules: Any, out: str, X: Any, y: Any, size_path: Any = None, **asked: Any) -> None:
    """A workbook if the name ends so, and otherwise the page. `asked` goes to `review_of`."""
    if Path(out).suffix.lower() == ".xlsx":
        save_workbook(rules, out, X, y, **asked)
        note_written(out)
        return
    with progress("Drawing the report"):
        page = report_html(rules, X, y, size_path=size_path, **asked)
    save_text(page, out)


def save_table(file: DataFile, batches: Iterable[tuple[Cells, Added]], out: str | None) -> None:
    """Write the input's own cells, with further columns on their right."""
    batches = iter(batches)
    # Asking for a second lets a table of one batch pass all its checks before a row is printed.
    first, *second = islice(batches, 2)
    suffix = Path(out or "").suffix.lower()
    names = _beside(file.names, first[1])
    header = [*file.source.header, *names]
    batches = chain([first, *second], batches)
    is_delimited = suffix not in (".parquet", ".pq", ".xlsx")
    if not is_delimited:
        batches = ((cells, _spelled_out(added)) for cells, added in batches)
    columns = ([*cells.columns, *added.values()] for cells, added in batches)
    own = file.source.delimiter or ","
    delimiter = {".tsv": "\t", ".csv": own.replace("\t", ",")}.get(suffix, own)
    if is_delimited and file.habits.decimal == "," and file.source.delimiter and delimiter != ",":
        columns = ([_with_decimal_comma(column) for column in batch] for batch in columns)
    header = [*file.names, *names] if suffix in (".parquet", ".pq") else header
    _write(out, header, columns, delimiter, file.source.encoding, len(header) - len(names))


def save_frame(frame: Any, out: str) -> None:
    """Write a small table of results."""
    plain = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
    columns = [pa.array(column, from_pandas=True) for _, column in plain.items()]
    _write(out, list(frame), [columns], "\t" if out.lower().endswith(".tsv") else ",", "utf-8")
    note_written(out)


def _write(
    out: str | None,
    header: list[str],
    batches: Any,
    delimiter: str,
    encoding: str,
    n_given: int = 0,
) -> None:
    if out in (None, "-"):
        sys.stdout.flush()
        writing.write_delimited(sys.stdout.buffer, header, batches, delimiter)
        sys.stdout.buffer.flush()
        return
    path = Path(str(out))
    with whole_file(path) as stream:
        if path.suffix.lower() in (".parquet", ".pq"):
            writing.write_parquet(stream, header, batches)
        elif path.suffix.lower() == ".xlsx":
            writing.write_workbook(stream, header, batches, n_given)
        else:
            writing.write_delimited(stream, header, batches, delimiter, encoding)


def _beside(taken: Sequence[str], names: Iterable[str]) -> list[str]:
    """The new columns' names. If the input has one already, all get a number: rule_2."""
    lowered = {name.lower() for name in taken}
    renamed, number = list(names), 1
    while lowered.intersection(map(str.lower, renamed)):
        number += 1
        renamed = [f"{name}_{number}" for name in names]
    return renamed


def _spelled_out(added: Added) -> Added:
    return {
        name: column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        for name, column in added.items()
    }


def _with_decimal_comma(column: Any) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        values = _with_decimal_comma(column.dictionary)
        return pa.DictionaryArray.from_arrays(column.indices, values)
    if pa.types.is_floating(column.type):
        return pc.replace_substring(pc.cast(column, pa.string()), ".", ",")
    return column
