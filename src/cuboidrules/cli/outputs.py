"""Where results are written."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from cuboidrules.cli.display import note, progress
from cuboidrules.saving.whole import whole_file
lazy from cuboidrules.files import writing
lazy from cuboidrules.files.data_file import DataFile
lazy from cuboidrules.tables.naming import suggestion
lazy from cuboidrules.views.report import page_html
lazy from cuboidrules.views.review import Review
lazy from cuboidrules.views.workbook import write_review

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

type Added = Mapping[str, Any]  # Columns of results, by name.
type Batch = tuple[Sequence[pa.Array], Added]  # Some rows' own cells, and their results.


def check_paths(outputs: Mapping[str, str | None], *inputs: str | None) -> None:
    """Refuse before the work starts, not after it. The keys say what each output will hold."""
    for given in filter(None, inputs):
        _check_input(given)
    paths = {form: Path(out) for form, out in outputs.items() if out and out != "-"}
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ValueError("Two outputs have the same path. Give each its own.")
    sources = [_STANDARD_INPUT if given == "-" else given for given in inputs if given]
    for form, path in paths.items():
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Name a file to write.")
        if not path.resolve().parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
        if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
            raise ValueError(f"Cannot write {path}: permission is denied.")
        if any(_is_same_file(path, source) for source in sources):
            raise ValueError(f"{path} is an input, and is never overwritten. Choose another name.")
        suffix, fitting = path.suffix.lower(), _SUFFIXES[form]
        if suffix in (*_TABLES, *_TEXTS, *_OTHERS) and suffix not in fitting:
            remedy = "another ending" if form == "text" else ", ".join(fitting[:4])
            raise ValueError(
                f"Cannot write {suffix} files: this output is {form}. Choose {remedy}."
            )


def _check_input(given: str) -> None:
    path = Path(given)
    if given != "-" and not path.exists():
        names = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        raise ValueError(f"There is no file {given!r}.{suggestion(path.name, names)}")
    # With `>> data.csv`, a command that streams would read its own output without end.
    if _is_same_file(path, _STANDARD_OUTPUT):
        raise ValueError(f"Standard output goes to the input, {given}. Send it elsewhere.")


def _is_same_file(path: Path, other: str | int) -> bool:
    try:
        return path.is_file() and os.path.samefile(path, other)
    except OSError:
        return False


@contextmanager
def destination(out: str | None) -> Iterator[BinaryIO]:
    """A file, which is written whole or not at all, or else standard output."""
    if out is None or out == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with whole_file(Path(out)) as stream:
        yield stream
    note(f"Wrote {out}.")


def save_text(text: str, out: str | None) -> None:
    text = text.rstrip("\n")
    if out in (None, "-"):
        print(text)
        return
    with destination(out) as stream:
        stream.write(f"{text}\n".encode())


def save_report(review: Review, out: str, size_path: Any = None) -> None:
    """A workbook if the name ends so, and otherwise the page."""
    if Path(out).suffix.lower() == ".xlsx":
        with destination(out) as stream:
            write_review(stream, review)
        return
    with progress("Drawing the report"):
        page = page_html(review, size_path=size_path)
    save_text(page, out)


def save_frame(frame: Any, out: str) -> None:
    """Write a small table of results."""
    with destination(out) as stream:
        write_table(stream, out, [([], frame)])


def write_table(
    stream: BinaryIO, out: str | None, batches: Iterable[Batch], file: DataFile | None = None
) -> None:
    """Write the cells of `file` as they were, with further columns on their right."""
    batches = iter(batches)
    # Asking for a second lets a table of one batch pass all its checks before a row is printed.
    first, *second = islice(batches, 2)
    names, header = (file.names, file.source.header) if file else ([], [])
    added, suffix = _beside(names, first[1]), Path(out or "").suffix.lower()

    def columns(spell: Callable[[pa.Array], pa.Array]) -> Iterator[list[pa.Array]]:
        for cells, results in chain([first, *second], batches):
            yield [*cells, *(spell(pa.array(results[name], from_pandas=True)) for name in results)]

    if suffix in (".parquet", ".pq"):
        writing.write_parquet(stream, [*names, *added], columns(_spelled_out))
    elif suffix == ".xlsx":
        writing.write_workbook(stream, [*header, *added], columns(_spelled_out), len(names))
    else:
        own = file.source.delimiter if file else None
        delimiter = {".tsv": "\t", ".csv": (own or ",").replace("\t", ",")}.get(suffix, own or ",")
        has_commas = file and own and file.habits.decimal == "," and delimiter != ","
        rows = columns(partial(_for_text, has_commas=bool(has_commas)))
        encoding = file.source.encoding if file and out not in (None, "-") else "utf-8"
        writing.write_delimited(stream, [*header, *added], rows, delimiter, encoding)


def _beside(taken: Sequence[str], names: Iterable[str]) -> list[str]:
    """The new columns' names. If the input has one already, all get a number: rule_2."""
    lowered = {name.lower() for name in taken}
    renamed, number = list(names), 1
    while lowered.intersection(map(str.lower, renamed)):
        number += 1
        renamed = [f"{name}_{number}" for name in names]
    return renamed


def _spelled_out(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _for_text(column: pa.Array, has_commas: bool) -> pa.Array:
    """Results repeat, so each distinct one is spelled only once."""
    column = column.dictionary_encode()
    if not (has_commas and pa.types.is_floating(column.type.value_type)):
        return column
    values = pc.replace_substring(column.dictionary.cast(pa.string()), ".", ",")
    return pa.DictionaryArray.from_arrays(column.indices, values)
