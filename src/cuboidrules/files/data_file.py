"""One table in a file, read whole or in batches."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from cuboidrules.files import columns
from cuboidrules.files.decoding import as_utf8, local_file, unknown_encoding
from cuboidrules.files.delimited import open_delimited
from cuboidrules.files.options import Habits, ReadOptions
from cuboidrules.files.source import Cells, Source
from cuboidrules.files.statistical import open_statistical
from cuboidrules.tables.frames import REMARKS
from cuboidrules.tables.kinds import (
    READERS,
    ColumnKind,
    Notation,
    Reading,
    find_kind,
    may_hold_values,
)
from cuboidrules.tables.numbers import Numbers
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.symbols import KnownSymbols
from cuboidrules.tables.texts import Texts, UnclearCellError, as_text
from cuboidrules.tables.words import MISSING_VALUES, find_name, listed, unique_names
lazy from cuboidrules.files.arff import open_arff
lazy from cuboidrules.files.parquet import open_parquet
lazy from cuboidrules.files.workbook import open_workbook

_MARK_BYTES = 256
_KINDS: dict[Kind, ColumnKind] = {Kind.NUMBER: "number", Kind.TIME: "date"}


def read_file(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, ARFF, SAS or Stata file as the command line does.

    The header, the delimiter and each column's kind are worked out from the file. Where it is
    ambiguous, a `ValueError` names the cell and the option that settles it.

    Parameters
    ----------
    path : str or path-like
        A file, perhaps compressed; a folder of Parquet files; or "-" for standard input.
    **options
        Named like the command line's flags: `delimiter`, `encoding`, `sheet`, `header_row`,
        `decimal`, `date_order`, `missing`, `text`, `number`, `date`, `ordered` and `ignore`.

    Returns
    -------
    pandas.DataFrame
        Text columns are categories. `attrs` tells a model how the columns were written.
    """
    with DataFile(path, ReadOptions(**options)) as file:
        return file.read().reset_index(drop=True)


class DataFile:
    """An opened table, as a context manager. The frames' index is the row number in the file."""

    def __init__(self, path: str | os.PathLike[str], options: ReadOptions | None = None) -> None:
        options = options or ReadOptions()
        self._missing = [*options.missing, *options.habits.missing]
        self.readings: dict[str, Reading] = {}
        self._known: dict[str, KnownSymbols] = {}
        self._scratch = tempfile.TemporaryDirectory(prefix="cuboidrules-")
        try:
            self.source = _open(os.fspath(path), options, Path(self._scratch.name))
            self.names = unique_names(self.source.header)
            if self.source.typed and len(set(self.source.header)) == len(self.names):
                self.names = list(self.source.header)
            self._ignored = set(self._find_all(options.ignore))
            self._levels = {self.find(name): levels for name, levels in options.ordered.items()}
            self.given_kinds = self._given_kinds(options)
        except BaseException as error:
            self._scratch.cleanup()
            if isinstance(error, UnicodeError):
                raise unknown_encoding() from error
            raise
        self._places = {name: place for place, name in enumerate(self.names)}
        habits, delimiter = options.habits, self.source.delimiter
        self.notation = Notation(
            "," if self.source.typed else delimiter,
            {"numbers": options.decimal, "dates": options.date_order},
            # Another delimiter shows another program or country, which may have another mark.
            {
                "numbers": habits.decimal if habits.delimiter == delimiter else None,
                "dates": habits.date_order,
            },
            lambda name: (self._texts(cells, name) for cells in self.source.batches()),
            takes_day_counts=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._scratch.cleanup()

    @property
    def notes(self) -> list[str]:
        """What was skipped or adjusted in the rows that have been read."""
        notes = list(self.source.notes.values())
        for name, known in self._known.items():
            if known.respelled:
                texts, symbols = listed(known.respelled, 3), listed(known.respelled.values(), 3)
                notes.append(f"Column {name!r}: read {texts} as {symbols}.")
        return notes

    @property
    def habits(self) -> Habits:
        """How the columns that have been read were written."""
        return Habits(
            delimiter=self.source.delimiter,
            decimal=self.notation.common_style("numbers"),
            date_order=self.notation.common_style("dates"),
            missing=self._missing,
        )

    def find(self, name: str) -> str:
        """The file's spelling of a column's name."""
        if len(self.names) == 1 and self.source.delimiter and name in self.names[0].split()[1:]:
            raise ValueError(f"The file reads as one column, {self.names[0]!r}. Pass --delimiter.")
        return find_name(name, self.names)

    def read(self, like: Sequence[Field] | None = None, known: Container[str] = ()) -> pd.DataFrame:
        """Every column; or with `like`, those columns as a model knew them among all `known`."""
        cells = Cells.join(list(self.source.batches()))
        if like is not None:
            return self._frame(cells, self._find_fields(like, known))
        try:
            frame = self._frame(cells, {n: None for n in self.names if n not in self._ignored})
        except UnclearCellError as error:
            raise ValueError(f"{error} If the column holds symbols, name it in --text.") from None
        # A separator at the end of each row makes a column with no name and no cells.
        unnamed = [n for n, cell in zip(self.names, self.source.header, strict=True) if not cell]
        empty = [name for name, reading in self.readings.items() if reading.kind == "empty"]
        return frame.drop(columns=[name for name in unnamed if name in empty])

    def stream(
        self, like: Sequence[Field], known: Container[str] = ()
    ) -> Iterator[tuple[Cells, pd.DataFrame]]:
        """Batches of all cells as they were written, each with a frame of the model's columns."""
        fields = self._find_fields(like, known)
        return ((cells, self._frame(cells, fields)) for cells in self.source.batches())

    def _find_all(self, entries: Iterable[str]) -> Iterator[str]:
        """An entry is a name, or names with commas between them."""
        for entry in entries:
            yield from map(self.find, [entry] if entry in self.names else entry.split(","))

    def _given_kinds(self, options: ReadOptions) -> dict[str, ColumnKind]:
        kinds: dict[str, ColumnKind] = {}
        for kind in ("text", "number", "date", "ordered"):
            for name in self._find_all(getattr(options, kind)):
                if kinds.setdefault(name, kind) != kind:
                    raise ValueError(f"Column {name!r} cannot be both {kinds[name]} and {kind}.")
        return kinds

    def _find_fields(
        self, fields: Sequence[Field], known: Container[str]
    ) -> dict[str, Field | None]:
        try:
            found: dict[str, Field | None] = {self.find(field.name): field for field in fields}
        except ValueError as error:
            raise ValueError(f"The model needs a column that the file lacks. {error}") from None
        if len(found) < len(fields):
            raise ValueError("The model has columns that differ only in case; the file lacks one.")
        header = [cell.strip() for cell in self.source.header]
        for name, cell in zip(self.names, header, strict=True):
            if name != cell and cell in found and name not in known and header.count(cell) > 1:
                raise ValueError(
                    f"The file has several columns named {cell!r}. Rename all but one."
                )
        return found

    def _texts(self, cells: Cells, name: str) -> Texts:
        written = as_text(cells.columns[self._places[name]])
        return Texts(name, written.dictionary_encode("encode"), cells.rows, self._missing)

    def _frame(self, cells: Cells, fields: Mapping[str, Field | None]) -> pd.DataFrame:
        texts = cache(lambda name: self._texts(cells, name))
        untyped = (n for n in self.names if not columns.own_kind(cells.columns[self._places[n]]))
        valued = cache(lambda: [t for t in map(texts, untyped) if may_hold_values(t.values)])
        self.notation.look_at(valued)
        self._null_words = cache(lambda: columns.null_words(valued()))
        converted, remarks = {}, {}
        for name, field in fields.items():
            values, reading = self._column(cells, name, field, texts)
            key = field.name if field else name
            converted[key] = values
            if remark := self._remark(name, reading):
                remarks[key] = remark
            if not (field or reading.detail or self.source.typed or name in self.given_kinds):
                reading = reading._replace(detail=columns.doubt(values, reading))
            if reading.detail or name not in self.readings:
                self.readings[name] = reading
        frame = pd.DataFrame(converted, index=pd.Index(cells.rows), copy=False)
        if remarks:
            frame.attrs[REMARKS] = json.dumps(remarks)
        return frame

    def _remark(self, name: str, reading: Reading) -> dict[str, Any]:
        """What a model should know of a column, and its values do not show."""
        role = "index" if name in self.source.aside else None
        remark = {"role": "input" if name in self.given_kinds else role, **reading.remark}
        if remark.get("unit") == "plain":
            del remark["unit"]
        is_plain = not any(map(remark.get, ("unit", "spellings"))) and not reading.detail
        if is_plain and not self.source.typed and reading.kind != "text":
            remark["notation"] = None
        return {key: value for key, value in remark.items() if value or key == "marks"}

    def _column(
        self, cells: Cells, name: str, field: Field | None, texts: Callable[[str], Texts]
    ) -> tuple[Any, Reading]:
        if problem := self.source.unreadable.get(self._places[name]):
            raise ValueError(f"Column {name!r}, {problem}")
        written = cells.columns[self._places[name]]
        own = columns.own_kind(written)
        kind = _KINDS.get(field.kind, "text") if field else self.given_kinds.get(name, own)
        if kind == "text" and field:
            is_boolean = {type(symbol) for symbol in field.symbols} == {bool}
            reading = Reading("boolean" if is_boolean else "text")
            return self._known_symbols(texts(name), field), reading
        if name in self._levels and not field:
            return self._ordered(texts(name)), Reading("ordered")
        if own and kind == own and not (self._missing and own in ("number", "text")):
            return columns.read_typed(written), Reading(own)
        if own == "number":
            self.notation.settled["numbers", name] = "."
        reading = Reading(kind) if kind else find_kind(texts(name), self.source.typed)
        if kind == "number" and not field:
            texts(name).numbers = Numbers(texts(name).values, expected=True)
        if reading.kind in READERS:
            values, reading = READERS[reading.kind](texts(name), self.notation, field)
        elif reading.kind == "boolean":
            values = columns.read_booleans(texts(name))
        elif reading.kind == "empty":
            values = np.full(len(cells), np.nan)
        else:
            symbols, remark = columns.new_symbols(texts(name), self.source.typed, self._null_words)
            return symbols, reading._replace(remark=remark)
        # A model may know the column as symbols, and NA as one of them.
        if marks := columns.marks_of(texts(name), texts(name).missing(MISSING_VALUES)):
            reading = reading._replace(remark={**reading.remark, "marks": marks})
        return values, reading

    def _known_symbols(self, column: Texts, field: Field) -> pd.Categorical:
        known = KnownSymbols(field, loosely=not self.source.typed)
        return columns.known_symbols(column, self._known.setdefault(column.name, known))

    def _ordered(self, column: Texts) -> pd.Categorical:
        levels = tuple(dict.fromkeys(self._levels[column.name]))
        field = Field(column.name, Kind.ORDINAL, levels, had_missing=True)
        symbols = self._known_symbols(column, field)
        if others := list(symbols.categories[len(levels) :]):
            raise ValueError(
                f"Column {column.name!r} also holds {listed(others)}. Add each to --ordered."
            )
        return symbols.as_ordered()


def _open(path: str, options: ReadOptions, scratch: Path) -> Source:
    """Go by the first bytes, since standard input has no name and names can mislead."""
    file, start = Path(path), b"PAR1"
    if not file.is_dir():
        with (file := local_file(path, scratch)).open("rb") as stream:
            start = stream.read(_MARK_BYTES)
    if start.startswith(b"PAR1"):
        return open_parquet(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return open_workbook(file, options)
    if source := open_statistical(file, start, options.encoding):
        return source
    if not start:
        raise ValueError("The file is empty.")
    file, encoding = as_utf8(file, options.encoding, scratch)
    with file.open(encoding="utf-8-sig") as text:
        first = next((line for line in text if line.strip()[:1] not in ("", "%")), "")
    if re.match(r"\s*@relation\s", first, re.IGNORECASE):
        return open_arff(file)
    if re.match(r'\s*(\[\s*)?\{\s*("|$)|\s*\[\s*$|\s*<[?!]?(xml|doctype|html|table)', first, re.I):
        raise ValueError("This is JSON or markup. Save the table as CSV, Excel, Parquet or ARFF.")
    return open_delimited(file, encoding, options, scratch)
