"""What every file format gives: named columns of cells, as they were written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Cells:
    """A run of rows. Columns are text, unless the format itself has types."""

    columns: Sequence[pa.Array]
    rows: np.ndarray  # Each row's number in the file, as a spreadsheet would show it.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Cells:
        return Cells([column[rows] for column in self.columns], self.rows[rows])

    def without(self, positions: Sequence[int] | np.ndarray) -> Cells:
        if not len(positions):
            return self
        kept = np.delete(np.arange(len(self)), positions)
        return Cells([column.take(kept) for column in self.columns], self.rows[kept])

    def texts(self, position: int) -> list[str]:
        values = (column[position].as_py() for column in self.columns)
        return ["" if value is None else str(value).strip() for value in values]

    def equal(self, texts: Sequence[str]) -> np.ndarray:
        """Which rows hold just these texts. A null is an empty one."""
        equal = np.ones(len(self), dtype=bool)
        for column, text in zip(self.columns, texts, strict=True):
            if not equal.any():
                break
            if pa.types.is_string(column.type):
                same = pc.equal(pc.utf8_trim_whitespace(column), text.strip()).fill_null(not text)
            else:
                same = column.is_null()
            equal &= np.asarray(same)
        return equal

    @staticmethod
    def join(runs: Sequence[Cells]) -> Cells:
        if len(runs) == 1:
            return runs[0]
        parts = zip(*(run.columns for run in runs), strict=True)
        columns = [pa.chunked_array(part).combine_chunks() for part in parts]
        return Cells(columns, np.concatenate([run.rows for run in runs]))


def numbered(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[Cells]:
    """The batches, with their rows counted from 1. A table without rows gives an empty one."""
    filled, row = filter(len, batches), 1
    for batch in chain([next(filled, pa.RecordBatch.from_pylist([], schema))], filled):
        yield Cells(batch.columns, np.arange(row, row + len(batch)))
        row += len(batch)


@dataclass
class Source:
    """An opened file. `batches` starts from the first row each time that it is called."""

    description: str
    header: list[str]
    batches: Callable[[], Iterator[Cells]]
    notes: dict[str, str] = field(default_factory=dict)  # By topic, so a second pass adds none.
    delimiter: str | None = None
    encoding: str = "utf-8"  # The one to write in, so that the file's own program can read it.
    typed: bool = False  # The format declares its types: text is read as in a frame.
    aside: dict[str, str] = field(default_factory=dict)  # Columns that are no inputs, and why.
    unreadable: dict[int, str] = field(default_factory=dict)  # By position, the error of a column.
    estimated_rows: int | None = None

    @staticmethod
    def of_cells(description: str, header: list[str], cells: Cells, **more: Any) -> Source:
        """A file that has been read whole."""
        return Source(description, header, lambda: iter([cells]), estimated_rows=len(cells), **more)
