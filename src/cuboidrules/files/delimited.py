"""CSV and its relatives, streamed as text cells."""

import csv
import io
import mmap
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from cuboidrules.files.decoding import unknown_encoding
from cuboidrules.files.layout import HEAD_ROWS, find_layout, looks_like_value, table_rows
from cuboidrules.files.options import ReadOptions
from cuboidrules.files.source import Cells, Source, numbered
from cuboidrules.tables.words import counted, matches, quoted, text_bytes

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_ONE_COLUMN_OF_DECIMALS = re.compile(r"[^,\t|\n]++(?=[^,]*,)(\n(-?\d[\d.]*+(,\d++)?)?)++")
_ONE_VALUE = re.compile(
    r"\S+ (\d+:\d\d.*|0\d\d|\W|days?\b.*)|\W \S+|\S+ \S+ \d{4}(?<=[a-z,] \d{4})"
)
_SPACED_CELL = re.compile(r'"(?:[^"]|"")*"|\S+')
_HEAD_CHARACTERS = 1 << 20
_MOST_SURPLUS = 256  # Empty cells beyond the header. Each costs memory in every row of a block.
_BLOCK_BYTES = 4 << 20  # Arrow reads up to 32 blocks ahead. A row must fit in one.


def open_delimited(path: Path, encoding: str, options: ReadOptions, scratch: Path) -> Source:
    """`path` is in UTF-8; `encoding` is what the user's file had."""
    with path.open(encoding="utf-8", newline="") as file:
        sample = file.read(_HEAD_CHARACTERS) + file.readline(_BLOCK_BYTES)
    is_marked, sample = sample.startswith("\ufeff"), sample.removeprefix("\ufeff")
    if re.search("[\x01-\x08]", sample[:1000]) or sample[:1000].count("\0") > 200:
        raise ValueError("This is no table in a known format. If it is text, pass --encoding.")
    declared = re.match(r'"?sep=(.)"?[\r\n]', sample)
    delimiter = options.delimiter or (declared[1] if declared else _find_delimiter(sample))
    is_aligned = delimiter == " " and not options.delimiter
    head = _head(sample, delimiter, HEAD_ROWS + (options.header_row or 0), is_aligned)
    if declared:
        head[0] = []
    elif _has_row_names(head, delimiter, sample):
        head[0].insert(0, "")
    notes: dict[str, str] = {}
    layout = find_layout(head, options, notes)
    written = "utf-8-sig" if is_marked or encoding != "utf-8" else "utf-8"
    if encoding == "cp1252" and not options.encoding:
        # It may be a neighbouring code page. Written back as it was read, no cell is harmed.
        written = encoding
        if word := re.search(r"\w*[^\x00-\x7f]\w*", sample):
            notes["encoding"] = f"If {quoted(word[0])} is misspelled, pass --encoding."
    path = _single_spaced(path, scratch) if is_aligned else path
    strict, n_columns = _unpadded(path, delimiter, scratch), len(layout.header)

    def batches() -> Iterator[Cells]:
        padded = _padded_rows(strict, delimiter, layout.first_row, n_columns + 2)
        closed = _with_quotes_closed(padded, path, delimiter, n_columns)
        return table_rows(_fitted(closed, delimiter, n_columns, notes), layout, notes)

    name = "spaces" if delimiter == " " else _DELIMITERS.get(delimiter, repr(delimiter))
    return Source(
        f"{encoding.upper()} text split at {name}",
        layout.header,
        batches,
        notes,
        delimiter=delimiter,
        encoding=written,
        estimated_rows=path.stat().st_size * (sample.count("\n") + 1) // len(sample.encode()),
    )


def _records(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _BLOCK_BYTES))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _head(sample: str, delimiter: str, n_rows: int, is_aligned: bool = False) -> list[list[str]]:
    """With `is_aligned`, columns are parted by runs of spaces and tabs."""
    lines = io.StringIO(sample, newline="")
    records = _records(map(_one_space, lines) if is_aligned else lines, delimiter)
    return list(islice(records, n_rows))


def _one_space(line: str) -> str:
    cells = _SPACED_CELL.findall(line) if '"' in line else line.split()
    return "\n" if line.startswith("# ") else " ".join(cells) + "\n"


def _single_spaced(path: Path, scratch: Path) -> Path:
    """A copy of a table whose columns are aligned with runs of spaces."""
    copy = scratch / "spaced"
    with path.open(encoding="utf-8-sig") as text, copy.open("w", encoding="utf-8") as out:
        out.writelines(map(_one_space, text))
    return copy


def _unpadded(path: Path, delimiter: str, scratch: Path) -> Path:
    """The file or, if a space before a quote would hide that from Arrow, a copy without it."""
    space = re.escape(f"{delimiter} ")
    # Passes over quoted cells, up to a quote that opens after a space.
    padded_quote = f'(?:[^"]*+(?<!{space})"[^"]*+")*+[^"]*+(?<={space})"'.encode()
    with path.open(encoding="utf-8-sig", newline="") as text:
        with mmap.mmap(text.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if not re.match(padded_quote, data):
                return path
        with (copy := scratch / "unpadded").open("w", encoding="utf-8", newline="") as out:
            csv.writer(out, delimiter=delimiter).writerows(_records(text, delimiter))
    return copy


def _find_delimiter(sample: str) -> str:
    """The delimiter that gives rows of one width, and leaves fewest others inside cells."""
    if _ONE_COLUMN_OF_DECIMALS.fullmatch("\n".join(sample.splitlines()[:50])):
        return ";"

    def score(delimiter: str) -> float:
        records = [record for record in _head(sample, delimiter, 50) if record]
        widths = Counter(len(record) for record in records if len(record) > 1)
        if 2 * widths.total() < len(records) or not widths:
            return 0
        cells = [cell for record in records if len(record) > 1 for cell in record]
        n_clean = sum(not set(cell) & set(_DELIMITERS) or looks_like_value(cell) for cell in cells)
        return max(widths.values()) / len(records) * (0.1 + n_clean / len(cells))

    scores = {delimiter: score(delimiter) for delimiter in _DELIMITERS if delimiter in sample}
    best = max(scores, key=scores.__getitem__) if any(scores.values()) else None
    # Spaces must give rows of one width, with a number or many cells: names hold spaces too.
    first, *rows = [row for row in _head(sample, " ", 50, is_aligned=True) if row] or [[]]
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


def _padded_rows(path: Path, delimiter: str, first_row: int, width: int) -> Iterator[Cells]:
    """The rows from `first_row` on, with nulls for the cells that they lack of `width` or more."""
    names = list(map(str, range(width)))
    # Rows have numbers only on one thread, and only while empty ones count.
    reading = arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES)
    parsing = arrow_csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, pad_short_rows=True
    )
    as_text = arrow_csv.ConvertOptions(default_column_type=pa.string())
    try:
        with arrow_csv.open_csv(pa.OSFile(str(path)), reading, parsing, as_text) as reader:
            for cells in numbered(reader, reader.schema):
                cells = cells[int(np.searchsorted(cells.rows, first_row)) :]
                first_row += len(cells)
                yield cells
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise unknown_encoding() from error
        if "straddl" in str(error):
            raise ValueError("A row is longer than 4 MB. Is a quote left open?") from error
        if not (wider := re.search(r"Row #(\d+): Expected \d+ columns, got (\d+)", str(error))):
            raise
        row, n_cells = map(int, wider.groups())
        if row >= first_row and n_cells > width + _MOST_SURPLUS:
            raise _surplus(row, delimiter) from None
        yield from _padded_rows(path, delimiter, first_row, n_cells + 1)


def _fitted(
    batches: Iterable[Cells], delimiter: str, n_columns: int, notes: dict[str, str]
) -> Iterator[Cells]:
    """The padded rows, with a text for each of the header's columns, and without blank lines."""
    n_blank = n_short = first_short = 0
    for cells in batches:
        surplus = [column for column in cells.columns[n_columns:] if text_bytes(column).strip()]
        if surplus:
            raise _surplus(cells.rows[matches(surplus[0].fill_null(""), r"\S")][0], delimiter)
        is_alone, is_short, is_padded = (
            np.asarray(cells.columns[place].is_null()) for place in (1, n_columns - 1, -1)
        )
        cells = Cells([column.fill_null("") for column in cells.columns[:n_columns]], cells.rows)
        is_empty = cells.equal([""] * n_columns)
        if len(short := cells.rows[is_short & ~is_alone & ~is_empty]):
            n_short, first_short = n_short + len(short), first_short or short[0]
            filled = counted(n_short, "short row")
            notes["short"] = f"Filled {filled} with missing values, from row {first_short} on."
        # Arrow gives an empty line a text in every column. In one column, it is a missing value.
        is_blank = is_empty & (is_alone | ~is_padded)
        if n_columns > 1 and is_blank.any():
            n_blank, cells = n_blank + int(is_blank.sum()), cells.without(np.flatnonzero(is_blank))
            notes["blank"] = f"Skipped {counted(n_blank, 'blank line')}."
        yield cells


def _with_quotes_closed(
    batches: Iterable[Cells], path: Path, delimiter: str, n_columns: int
) -> Iterator[Cells]:
    """An open quote swallows the rows below it, up to the next quote or the end of the file."""
    for cells in batches:
        for column in (column for column in cells.columns if b"\n" in text_bytes(column)):
            long = np.flatnonzero(pc.count_substring(column, "\n").fill_null(0))
            for row, cell in zip(cells.rows[long], column.take(long).to_pylist(), strict=True):
                counts = [line.count(delimiter) for line in cell.split("\n")[1:-1]]
                n_whole = counts.count(n_columns - 1)
                holds_rows = n_whole >= 0.9 * len(counts) and n_whole * (n_columns - 1) >= 4
                if holds_rows or (row == cells.rows[-1] and _ends_file(cell, path)):
                    raise ValueError(
                        f'Row {row} opens a quote (") that runs over the rows below it. '
                        "Close or remove it."
                    )
        yield cells


def _ends_file(cell: str, path: Path) -> bool:
    written = ('"' + cell.replace('"', '""')).encode()
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(written) - 2))
        return not cell.isspace() and file.read().rstrip().endswith(written.rstrip())


def _surplus(row: int, delimiter: str) -> ValueError:
    return ValueError(
        f"Row {row} has more cells than the header. Put quotes around cells that hold "
        f"{delimiter!r}, or pass --delimiter or --header-row."
    )
