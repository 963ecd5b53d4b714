"""CSV and its relatives, streamed as text cells."""

import codecs
import csv
import io
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cuboidrules.files.layout import HEAD_ROWS, find_layout, looks_like_value, table_rows
from cuboidrules.files.options import ReadOptions
from cuboidrules.files.source import Cells, Source
from cuboidrules.tables.words import counted, quoted, text_bytes

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_ONE_COLUMN_OF_DECIMALS = re.compile(r"[^,\t|\n]++(?=[^,]*,)(\n(-?\d[\d.]*+(,\d++)?)?)++")
_ONE_VALUE = re.compile(
    r"\S+ (\d+:\d\d.*|0\d\d|\W|days?\b.*)|\W \S+|\S+ \S+ \d{4}(?<=[a-z,] \d{4})"
)
_SPACED_CELL = re.compile(r'"(?:[^"]|"")*"|\S+')
_HEAD_CHARACTERS = 1 << 20
_BLOCK_BYTES = 4 << 20  # Arrow reads up to 32 blocks ahead. A row must fit in one.


def open_delimited(path: Path, encoding: str, options: ReadOptions, scratch: Path) -> Source:
    """`path` is in UTF-8; `encoding` is what the user's file had."""
    with path.open(encoding="utf-8", newline="") as file:
        sample = file.read(_HEAD_CHARACTERS) + file.readline(_BLOCK_BYTES)
    marked = sample.startswith(codecs.BOM_UTF8.decode())
    sample = sample[marked:]
    if re.search("[\x01-\x08]", sample[:1000]) or sample[:1000].count("\0") > 200:
        raise ValueError("This is no table in a known format. If it is text, pass --encoding.")
    declared = re.match(r'"?sep=(.)"?[\r\n]', sample)
    delimiter = options.delimiter or (declared[1] if declared else _find_delimiter(sample))
    head = _records(sample, delimiter, HEAD_ROWS + (options.header_row or 0))
    if delimiter == " " and not options.delimiter:
        path, head = _single_spaced(path, scratch), _spaced_records(sample, len(head))
    if declared:
        head[0] = []
    elif _has_row_names(head, delimiter, sample):
        head[0].insert(0, "")
    layout = find_layout(head, options)
    # Arrow is quick on rows of one width, so take the commonest: it may end in empty cells.
    widths = Counter(len(record) for record in head[layout.first_row - 1 :] if record)
    width = max([len(layout.header), *(width for width, _ in widths.most_common(1))])
    notes = dict(layout.notes)
    written = "utf-8-sig" if marked or encoding != "utf-8" else "utf-8"
    if encoding == "cp1252" and not options.encoding:
        # It may be a neighbouring code page. Written back as it was read, no cell is harmed.
        written = encoding
        if word := re.search(r"\w*[^\x00-\x7f]\w*", sample):
            notes["encoding"] = f"If {quoted(word[0])} is misspelled, pass --encoding."

    name = "spaces" if delimiter == " " else _DELIMITERS.get(delimiter, repr(delimiter))

    def batches() -> Iterator[Cells]:
        rows = _Parser(delimiter, width, len(layout.header), layout.first_row, notes).parse(path)
        return table_rows(rows, layout, notes, cache(lambda: _blank_lines(path, delimiter)))

    return Source(
        f"{encoding.upper()} text split at {name}",
        layout.header,
        batches,
        notes,
        delimiter=delimiter,
        encoding=written,
        estimated_rows=path.stat().st_size * (sample.count("\n") + 1) // len(sample.encode()),
    )


def _records(text: str, delimiter: str, limit: int | None = None) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _BLOCK_BYTES))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return list(islice(reader, limit))


def _blank_lines(path: Path, delimiter: str) -> list[int] | None:
    """The rows without even a delimiter, which Arrow gives as empty cells. None if all are such."""
    mark = re.escape(delimiter)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not re.search(rf'[\r\n][ "]*{mark}[ "{mark}]*(?![^\r\n])'.encode(), data):
            return None
    with path.open(encoding="utf-8", newline="") as text:
        records = csv.reader(text, delimiter=delimiter)
        return [row for row, record in enumerate(records, 1) if len(record) < 2]


def _find_delimiter(sample: str) -> str:
    """The delimiter that gives rows of one width, and leaves fewest others inside cells."""
    if _ONE_COLUMN_OF_DECIMALS.fullmatch("\n".join(sample.splitlines()[:50])):
        return ";"

    def score(delimiter: str) -> float:
        records = [record for record in _records(sample, delimiter, 50) if record]
        widths = Counter(len(record) for record in records if len(record) > 1)
        if 2 * widths.total() < len(records) or not widths:
            return 0
        cells = [cell for record in records if len(record) > 1 for cell in record]
        n_clean = sum(not set(cell) & set(_DELIMITERS) or looks_like_value(cell) for cell in cells)
        return max(widths.values()) / len(records) * (0.1 + n_clean / len(cells))

    scores = {delimiter: score(delimiter) for delimiter in _DELIMITERS if delimiter in sample}
    best = max(scores, key=scores.__getitem__) if any(scores.values()) else None
    # Spaces must give rows of one width, with a number or many cells: names hold spaces too.
    first, *rows = [row for row in _spaced_records(sample, 50) if row] or [[]]
    width = len(rows[0]) if len(set(map(len, rows))) == 1 else 0
    if not 1 < len(first) <= width <= len(first) + 1:
        return best or ","
    has_numbers = any(all(map(looks_like_value, column)) for column in zip(*rows, strict=True))
    if best:  # It may be a decimal comma, or a tab among the spaces.
        top = sample.partition("\n")[0]
        is_stray = (best not in top and rows[0][0][-1:] != best) or (best == "\t" and "  " in top)
        return " " if has_numbers and is_stray else best
    is_one_value = all(_ONE_VALUE.fullmatch(" ".join(row)) for row in rows)
    return " " if (has_numbers or width > 2) and not is_one_value else ","


def _single_spaced(path: Path, scratch: Path) -> Path:
    """A copy of a table whose columns are aligned with runs of spaces."""
    with path.open(encoding="utf-8") as text, (copy := scratch / "spaced").open("wb") as out:
        while lines := text.readlines(_BLOCK_BYTES):
            out.write("".join(map(_one_space, lines)).encode())
    return copy


def _one_space(line: str) -> str:
    cells = _SPACED_CELL.findall(line) if '"' in line else line.split()
    return "\n" if line.startswith("# ") else " ".join(cells) + "\n"


def _spaced_records(sample: str, limit: int) -> list[list[str]]:
    return _records("".join(map(_one_space, sample.splitlines()[:limit])), " ")


def _has_row_names(head: list[list[str]], delimiter: str, sample: str) -> bool:
    """R writes a name before each row, and no header above them."""
    body = [row for row in head[1:] if row]
    if len(body) < 2 or any(len(row) != len(head[0]) + 1 for row in body):
        return False
    names = [row[0] for row in body]
    if not head[0] or len(set(names)) < len(names) or not any(row[-1].strip() for row in body):
        return False
    # A title is short too, and so is a header above numbers with decimal commas.
    if sample.startswith('"'):
        return True
    is_split = all(re.search(r",\d+,\d+(,|$)", ",".join(row)) for row in body)
    is_counted = names == [str(number + 1) for number in range(len(names))] and not is_split
    return (is_counted or delimiter != ",") and any(map(looks_like_value, body[0]))


class _Parser:
    """Arrow's reader, with the rows of another width put back in their places."""

    def __init__(
        self, delimiter: str, width: int, n_columns: int, first_row: int, notes: dict[str, str]
    ) -> None:
        self.delimiter, self.width, self.n_columns = delimiter, width, n_columns
        self.first_row, self.notes = first_row, notes
        self.ragged: dict[int, str] = {}
        self.n_short = self.first_short = 0

    def parse(self, path: Path) -> Iterator[Cells]:
        last = None
        for cells in self._numbered(path):
            last = cells[-1:] if len(cells) else last
            yield cells
        if last is not None:
            self._check_last_quote(path, last)

    def _numbered(self, path: Path) -> Iterator[Cells]:
        next_row = 1
        for batch in self._batches(path):
            # Number the rows around the ragged ones, which Arrow may have reported far ahead.
            ragged = np.fromiter(self.ragged, np.int64)
            numbers = np.arange(next_row, next_row + len(batch) + len(ragged))
            rows = numbers[~np.isin(numbers, ragged)][: len(batch)]
            if len(rows):
                next_row = int(rows[-1]) + 1
                yield self._with_ragged(Cells(batch.columns, rows), ragged[ragged < next_row])
        yield self._with_ragged(Cells.of_texts([], [], self.width), np.array(list(self.ragged)))
        if self.n_short:
            self.notes["short"] = (
                f"Filled {counted(self.n_short, 'short row')} with missing values, from row "
                f"{self.first_short} on."
            )

    def _batches(self, path: Path) -> Iterator[pa.RecordBatch]:
        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            self.ragged[row.number] = row.text
            return "skip"

        names = [str(place) for place in range(self.width)]
        try:
            with pyarrow.csv.open_csv(
                pa.input_stream(path, compression=None),
                # Rows have numbers only on one thread, and only while empty ones count.
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=_BLOCK_BYTES
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ) as reader:
                yield from reader
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise UnicodeError from error
            if "straddl" in str(error):
                raise ValueError("A row is longer than 4 MB. Is a quote left open?") from error
            raise

    def _with_ragged(self, cells: Cells, ragged: np.ndarray) -> Cells:
        if len(ragged):
            numbers = ragged.tolist()
            records = [self._record(row, self.ragged.pop(row)) for row in numbers]
            cells = Cells.join([cells, Cells.of_texts(records, numbers, self.width)])
            cells = cells.take(np.argsort(cells.rows, kind="stable"))
        for column in cells.columns:
            if b"\n" in text_bytes(column):
                self._check_quotes(column, cells.rows)
        for column in cells.columns[self.n_columns :]:
            if text_bytes(column).strip():
                for row, cell in zip(cells.rows, column.to_pylist(), strict=True):
                    self._check_surplus(row, [cell])
        return Cells(cells.columns[: self.n_columns], cells.rows)

    def _record(self, row: int, text: str) -> list[str]:
        record = (_records(text, self.delimiter) or [[]])[0]
        self._check_surplus(row, record[self.n_columns :])
        if row >= self.first_row and 1 < len(record) < self.n_columns and any(record):
            self.n_short += 1
            self.first_short = self.first_short or row
        return record

    def _check_surplus(self, row: int, cells: list[str]) -> None:
        if row >= self.first_row and any(cell.strip() for cell in cells):
            raise ValueError(
                f"Row {row} has more cells than the header's {self.n_columns}. Put quotes around "
                f"cells that hold {self.delimiter!r}, or pass --delimiter or --header-row."
            )

    def _check_last_quote(self, path: Path, last: Cells) -> None:
        """A cell of several lines that ends with the file was never closed."""
        for cell in (column[0].as_py() for column in last.columns):
            if "\n" in cell.strip():
                written = ('"' + cell.replace('"', '""')).encode()
                with path.open("rb") as file:
                    file.seek(max(0, path.stat().st_size - len(written) - 2))
                    if file.read().rstrip(b"\r\n").endswith(written.rstrip(b"\r\n")):
                        raise _open_quote(last.rows[0])

    def _check_quotes(self, column: pa.Array, rows: np.ndarray) -> None:
        """A quote that is left open swallows the rows below it into one cell."""
        long = np.flatnonzero(pc.count_substring(column, "\n").to_numpy() > 1)
        for row, cell in zip(rows[long], column.take(long).to_pylist(), strict=True):
            counts = [line.count(self.delimiter) for line in cell.split("\n")[1:-1]]
            n_whole = counts.count(self.width - 1)
            if n_whole >= 0.9 * len(counts) and n_whole * (self.width - 1) >= 4:
                raise _open_quote(row)


def _open_quote(row: int) -> ValueError:
    return ValueError(
        f'Row {row} opens a quote (") that runs over the rows below it. Close or remove it.'
    )
